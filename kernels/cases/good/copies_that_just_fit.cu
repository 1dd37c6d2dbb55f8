// Symbol, pitched, volume and peer copies and memsets that end at the last byte, and the right free for each memory.
// expect: clean
#include <vector>

__constant__ float weights[25];

int main() {
  const int n = 16;
  int failures = 0;
  auto check = [&](cudaError_t status) { failures += status != cudaSuccess; };
  std::vector<float> volume(n * n * (n + 2), 7), back(n * n * n);
  check(cudaMemcpyToSymbol(weights, volume.data(), 5 * sizeof(float), 20 * sizeof(float)));
  check(cudaMemcpyFromSymbol(back.data(), weights, sizeof weights));
  failures += back[24] != 7;

  cudaMemcpy3DParms copy = {};
  copy.extent = make_cudaExtent(n * sizeof(float), n, n);
  check(cudaMalloc3D(&copy.dstPtr, copy.extent));
  check(cudaMemset3D(copy.dstPtr, 0, copy.extent));
  copy.srcPtr = make_cudaPitchedPtr(volume.data(), n * sizeof(float), n, n);
  copy.srcPos = make_cudaPos(0, 0, 1);
  copy.kind = cudaMemcpyHostToDevice;
  check(cudaMemcpy3D(&copy));
  check(cudaMemcpy2D(back.data(), n * sizeof(float), copy.dstPtr.ptr, copy.dstPtr.pitch, n * sizeof(float), n * n, cudaMemcpyDeviceToHost));
  failures += back.back() != 7;

  float *halo, *pinned;
  check(cudaMalloc(&halo, (n + 2) * sizeof(float)));
  halo += 2;
  check(cudaMemset(halo + n, 0, 0));
  check(cudaMemcpyPeer(halo, 0, copy.dstPtr.ptr, 0, n * sizeof(float)));
  check(cudaMallocHost(&pinned, n * sizeof(float)));
  check(cudaMemcpy(pinned, halo, n * sizeof(float), cudaMemcpyDeviceToHost));
  failures += pinned[n - 1] != 7;
  check(cudaFree(halo - 2));
  check(cudaFree(copy.dstPtr.ptr));
  check(cudaFree(nullptr));
  check(cudaFreeHost(pinned));
  return failures;
}
