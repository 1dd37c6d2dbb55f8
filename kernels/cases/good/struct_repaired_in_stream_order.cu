// At each launch a struct still holds a host pointer, and work that is queued before the kernel's read replaces it.
// expect: clean
struct View {
  int *data;
};

__global__ void count(const View *view) { ++*view->data; }

__global__ void repair_and_count(View *view, int *data) {
  if (threadIdx.x == blockDim.x - 1) view->data = data;
  __syncthreads();
  if (threadIdx.x == 0) ++*view->data;
}

void CUDART_CB copy_first_to_second(void *views) { ((View *)views)[1] = ((View *)views)[0]; }

int main() {
  int result = 0, *counter;
  View *pinned, *on_device;
  cudaMalloc(&counter, sizeof(int));
  cudaMemset(counter, 0, sizeof(int));
  cudaMalloc(&on_device, sizeof(View));
  cudaMallocHost(&pinned, 3 * sizeof(View));
  pinned[0] = {counter};
  pinned[1] = pinned[2] = {&result};

  cudaMemcpy(on_device, pinned + 2, sizeof(View), cudaMemcpyHostToDevice);
  repair_and_count<<<1, 200>>>(on_device, counter);
  cudaLaunchHostFunc(0, copy_first_to_second, pinned);
  count<<<1, 1>>>(pinned + 1);
  cudaMemcpyAsync(pinned + 2, on_device, sizeof(View), cudaMemcpyDeviceToHost);
  count<<<1, 1>>>(pinned + 2);
  cudaMemcpy(&result, counter, sizeof result, cudaMemcpyDeviceToHost);
  return result != 3;
}
