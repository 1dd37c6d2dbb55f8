// Fresh buffers are first written through a table, a struct, a symbol, a device copy, a 2D memset and the reading kernel itself.
// expect: clean
struct Outputs {
  int *first, *second;
};
__constant__ Outputs outputs;

__global__ void write_through_table(int **table) { table[blockIdx.x][threadIdx.x] = 1; }
__global__ void write_through_struct(Outputs to) { to.first[threadIdx.x] = to.second[threadIdx.x] = 1; }
__global__ void write_through_symbol() { outputs.second[threadIdx.x] = 1; }
__global__ void write_through_integer(unsigned long long address) { ((int *)address)[threadIdx.x] = 1; }

__global__ void write_then_read(int *scratch, int *out) {
  scratch[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = scratch[31 - threadIdx.x];
}

__global__ void accumulate(const int *in, const int *previous, int *out, bool is_first) { out[threadIdx.x] = in[threadIdx.x] + (is_first ? 0 : previous[threadIdx.x]); }

int main() {
  int *buffers[9], **table, *scratch, *sums[2], result = 0;
  for (int *&buffer : buffers) cudaMalloc(&buffer, 32 * sizeof(int));
  for (int **buffer : {&scratch, &sums[0], &sums[1]}) cudaMalloc(buffer, 32 * sizeof(int));
  cudaMalloc(&table, 2 * sizeof(int *));
  cudaMemcpy(table, buffers, 2 * sizeof(int *), cudaMemcpyHostToDevice);
  write_through_table<<<2, 32>>>(table);
  write_through_struct<<<1, 32>>>({buffers[2], buffers[3]});
  Outputs to{nullptr, buffers[4]};
  cudaMemcpyToSymbol(outputs, &to, sizeof to);
  write_through_symbol<<<1, 32>>>();
  write_through_integer<<<1, 32>>>((unsigned long long)buffers[5]);
  write_then_read<<<1, 32>>>(scratch, buffers[6]);
  cudaMemcpy(buffers[7], buffers[6], 32 * sizeof(int), cudaMemcpyDeviceToDevice);
  cudaMemset2D(buffers[8], 16, 0, 16, 8);
  for (int i = 0; i < 9; i++) accumulate<<<1, 32>>>(buffers[i], sums[(i + 1) % 2], sums[i % 2], i == 0);
  cudaMemcpy(&result, sums[0], sizeof result, cudaMemcpyDeviceToHost);
  return result != 8;
}
