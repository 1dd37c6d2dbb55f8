// With linked_callee.cu, a program whose kernel calls into another unit.
__device__ void clear(int *at);
extern "C" __global__ void calls_across(int *out) { clear(out + threadIdx.x); }
