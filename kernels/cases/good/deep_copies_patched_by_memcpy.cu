// Structs are uploaded with host pointers and patched by copies, also again after each later upload.
// expect: clean
#include <vector>

struct Node {
  int value;
  Node *next;
};
struct Bucket {
  int count;
  int *items;
};

__global__ void walk(const Node *head, int *total) {
  for (const Node *node = head; node; node = node->next) *total += node->value;
}

__global__ void add_items(const Bucket *buckets, int n, int *total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  for (int k = 0; k < buckets[i].count; k++) atomicAdd(total, buckets[i].items[k]);
}

template <class T> T *upload(const T *host, int count) {
  T *device;
  cudaMalloc(&device, count * sizeof(T));
  cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

int main() {
  const int n = 5000;
  int total = 0, *d_total = upload(&total, 1);
  std::vector<int> ones(2 * n, 1);
  int *d_ones = upload(ones.data(), 2 * n);

  std::vector<Node> nodes(100);
  for (int i = 0; i < 100; i++) nodes[i] = {1, i < 99 ? &nodes[i + 1] : nullptr};
  Node *d_nodes = upload(nodes.data(), 100);
  for (int i = 0; i < 99; i++) {
    Node *next = d_nodes + i + 1;
    cudaMemcpy(&d_nodes[i].next, &next, sizeof next, cudaMemcpyHostToDevice);
  }
  walk<<<1, 1>>>(d_nodes, d_total);

  // One strided copy patches the same member of every element.
  std::vector<Bucket> buckets(n);
  std::vector<int *> targets(n);
  for (int i = 0; i < n; i++) buckets[i] = {2, &ones[2 * i]}, targets[i] = d_ones + 2 * i;
  Bucket *d_buckets = upload(buckets.data(), n);
  cudaMemcpy2D(&d_buckets->items, sizeof(Bucket), targets.data(), sizeof(int *), sizeof(int *), n, cudaMemcpyHostToDevice);
  add_items<<<(n + 127) / 128, 128>>>(d_buckets, n, d_total);

  // The patch may come from device memory, and on a stream.
  int **d_targets = upload(targets.data(), n);
  for (int step = 0; step < 3; step++) {
    cudaMemcpy(d_buckets, buckets.data(), sizeof(Bucket), cudaMemcpyHostToDevice);
    cudaMemcpyAsync(&d_buckets->items, d_targets + step, sizeof(int *), cudaMemcpyDeviceToDevice);
    add_items<<<1, 32>>>(d_buckets, 1, d_total);
  }

  // A pinned struct is repaired in place between its creation and the launch.
  Bucket *pinned;
  cudaMallocHost(&pinned, sizeof(Bucket));
  *pinned = buckets[0];
  pinned->items = d_ones;
  add_items<<<1, 32>>>(pinned, 1, d_total);

  cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
  return total != 100 + 2 * n + 6 + 2;
}
