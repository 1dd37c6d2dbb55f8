// The per-matrix pointer arrays given to batched GEMM hold device pointers but live in host memory.
// expect: host-pointer
// needs: gpu
// mentions: cublasSgemmBatched
// flags: -lcublas
#include <cstdio>
#include <vector>
#include <cublas_v2.h>

int main() {
  const int dim = 16, joints = 6;
  const size_t bytes = dim * dim * sizeof(float);
  std::vector<float *> pose(joints), motion(joints), result(joints);
  for (int j = 0; j < joints; ++j) {
    cudaMalloc(&pose[j], bytes);
    cudaMemset(pose[j], 0, bytes);
    cudaMalloc(&motion[j], bytes);
    cudaMemset(motion[j], 0, bytes);
    cudaMalloc(&result[j], bytes);
  }
  cublasHandle_t blas;
  cublasCreate(&blas);
  const float one = 1, zero = 0;
  const cublasOperation_t N = CUBLAS_OP_N;
  cublasStatus_t s = cublasSgemmBatched(blas, N, N, dim, dim, dim, &one, pose.data(), dim, motion.data(), dim, &zero, result.data(), dim, joints); // <- here
  float corner = -1;
  cudaError_t e = cudaMemcpy(&corner, result[0], sizeof corner, cudaMemcpyDeviceToHost);
  printf("blas status %d, copy: %s, corner %f\n", (int)s, cudaGetErrorString(e), corner);
  cublasDestroy(blas);
  for (int j = 0; j < joints; ++j) {
    cudaFree(pose[j]);
    cudaFree(motion[j]);
    cudaFree(result[j]);
  }
  return 0;
}
