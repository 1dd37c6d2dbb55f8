// Stands in for PyTorch's operators, whose kernels have no PTX. The counts keep each call from
// becoming a jump, which would take this library off the stack.

__global__ void scale(char unused, float *values, int count) { values[threadIdx.x % count] *= 2; }

struct LongArguments {
  float *values;
  int sizes[100];
};

__global__ void negate(LongArguments arguments) { arguments.values[threadIdx.x] *= -1; }

extern "C" {
int operator_calls;

void operator_scale(float *values, cudaStream_t stream) {
  scale<<<1, 32, 0, stream>>>(1, values, 32);
  operator_calls++;
}

void operator_negate(float *values) {
  negate<<<1, 32>>>({values});
  operator_calls++;
}

void operator_copy(void *to, const void *from, size_t bytes, cudaStream_t stream) {
  cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
  operator_calls++;
}

void operator_zero(void *to, size_t bytes, cudaStream_t stream) {
  cudaMemsetAsync(to, 0, bytes, stream);
  operator_calls++;
}
}
