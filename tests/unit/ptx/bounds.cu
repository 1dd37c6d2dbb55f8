// Kernels whose addresses depend on the thread and on loop counters.
#include <cooperative_groups.h>

#define KERNEL extern "C" __global__ void

static __device__ int place() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL up_to(float *out, int last) {
  if (place() <= last) out[place()] = 1;
}

KERNEL grid_stride(float *out, size_t count) {
  for (size_t i = place(); i < count; i += gridDim.x * blockDim.x) out[i] *= 2;
}

KERNEL grid_stride_int(float *out, int last) {
  for (int i = place(); i <= last; i += gridDim.x * blockDim.x) out[i] = i;
}

KERNEL image(float *out, int pitch, int last_x, int last_y) {
  int x = place(), y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > last_x || y > last_y) return;
  out[y * pitch + x] = 0;
}

KERNEL volume(float *out, int side, int depth) {
  int x = place(), y = blockIdx.y * blockDim.y + threadIdx.y,
      z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x < side && y < side && z < depth) out[(z * side + y) * side + x] = 0;
}

KERNEL stencil(float *out, const float *in, int first, int end) {
  int i = place();
  if (i >= first && i < end) out[i] = in[i - 2] + in[i + 2];
}

KERNEL warp_rows(float *out, int last_row) {
  int row = place() / 32;
  if (row <= last_row && place() % 32 == 0) out[row] = 0;
}

KERNEL count_down(const float *in, float *out, int first, int last) {
  float sum = 0;
  for (int i = first; i >= last; i--) sum += in[i];
  *out = sum;
}

KERNEL between(int *begin, int *end) {
  for (int *at = begin; at != end; ++at) *at = 0;
}

KERNEL multiply(const float *a, const float *b, float *c, int n) {
  __shared__ float left[16][16], right[16][16];
  int x = place(), y = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (int tile = 0; tile < (n + 15) / 16; tile++) {
    int k = tile * 16;
    left[threadIdx.y][threadIdx.x] = y < n && k + threadIdx.x < n ? a[y * n + k + threadIdx.x] : 0;
    right[threadIdx.y][threadIdx.x] =
        x < n && k + threadIdx.y < n ? b[(k + threadIdx.y) * n + x] : 0;
    __syncthreads();
    for (int j = 0; j < 16; j++) sum += left[threadIdx.y][j] * right[j][threadIdx.x];
    __syncthreads();
  }
  if (x < n && y < n) c[y * n + x] = sum;
}

KERNEL three_loops(float *out, int n) {
  for (int z = 0; z < n; z++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++) out[(z * n + y) * n + x] = x;
}

static __device__ __noinline__ float polynomial(int order, float x) {
  if (x == 1) return x;
  for (int k = 1; k < order; k++) x = x * k / (k + 1);
  return x;
}

KERNEL after_float_loop(const float *x, float *out, int n) {
  int other;
  float sum = 0;
  if (blockIdx.x == blockIdx.y) return;
  for (other = 0; other < n; other++)
    for (int order = 0; order < 100; order++)
      if (fabsf(x[other]) < 8) sum += polynomial(order, cosf(x[other]));
  out[blockIdx.y * n + other] = sum;
}

KERNEL after_unknown_loop(float *out, int at) {
  float x = out[0];
  while (x > 1) x /= 3;
  out[at] = x;
}

KERNEL until_found(const float *in, int *out, int n) {
  int i;
  for (i = 0; i < n; i++)
    if (in[i] > 0) break;
  out[i] = 1;
}

KERNEL breaks_on_remainder(int *out, int n, int modulus) {
  for (int i = 0; i < n; i++) {
    if (i % modulus == modulus - 1) break;
    out[i] = i;
  }
}

KERNEL compacts(const float *in, float *out, int n) {
  int kept = 0;
  for (int i = 0; i < n; i++)
    if (in[i] > 0) out[kept++] = in[i];
  out[kept] = 0;
}

KERNEL sparse_rows(const int *starts, const int *columns, const float *x, float *y, int rows) {
  int row = place();
  if (row >= rows) return;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++) sum += x[columns[k]];
  y[row] = sum;
}

KERNEL scatter(const int *index, float *out, int n) {
  if (place() < n) out[index[place()]] = 1;
}

KERNEL in_groups(float *out) {
  namespace groups = cooperative_groups;
  auto warp = groups::tiled_partition<32>(groups::this_thread_block());
  float sum = warp.shfl_down(1.0f, 1);
  groups::this_thread_block().sync();
  if (warp.thread_rank() == 0)
    out[blockIdx.x * warp.meta_group_size() + warp.meta_group_rank()] = sum;
}
