// The header turns this call into cublasCreate_v2, and cuBLAS has a runtime of its own inside.
#include "probe.h"

#include <cublas_v2.h>

int main() {
  cublasHandle_t handle;
  WATCHED(cublasCreate(&handle));
}
