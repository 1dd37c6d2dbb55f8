__device__ void clear(int *at) { *at = 0; }
