// A list is built inside one array and uploaded whole; its links still lead into the host array.
// expect: shallow-copy
// mentions: walk, next
#include <cstdio>
#include <vector>

struct Node {
  int value;
  Node *next;
};

__global__ void walk(const Node *head, int *total) {
  int sum = 0;
  for (const Node *node = head; node; node = node->next) sum += node->value;
  *total = sum;
}

int main() {
  std::vector<Node> nodes(100);
  for (int i = 0; i < 100; i++) nodes[i] = {i, i < 99 ? &nodes[i + 1] : nullptr};
  Node *d_nodes;
  int *d_total;
  cudaMalloc(&d_nodes, 100 * sizeof(Node));
  cudaMalloc(&d_total, sizeof(int));
  cudaMemcpy(d_nodes, nodes.data(), 100 * sizeof(Node), cudaMemcpyHostToDevice); // <- here
  walk<<<1, 1>>>(d_nodes, d_total);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
