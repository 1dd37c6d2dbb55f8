// One of 5000 tracks is refitted after the pointers were translated, and gets host memory again.
// expect: shallow-copy
// mentions: first_hits, hits, 3217
#include <cstdio>
#include <vector>

struct Track {
  int id, count;
  float *hits;
};

__global__ void first_hits(const Track *tracks, int n, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = tracks[i].hits[0];
}

int main() {
  const int n = 5000;
  float *pool, *out;
  cudaMalloc(&pool, n * 4 * sizeof(float));
  cudaMemset(pool, 0, n * 4 * sizeof(float));
  cudaMalloc(&out, n * sizeof(float));
  std::vector<Track> tracks(n);
  for (int i = 0; i < n; i++) tracks[i] = {i, 4, pool + 4 * i};
  tracks[3217].hits = new float[8]();
  Track *d_tracks;
  cudaMalloc(&d_tracks, n * sizeof(Track));
  cudaMemcpy(d_tracks, tracks.data(), n * sizeof(Track), cudaMemcpyHostToDevice); // <- here
  first_hits<<<(n + 127) / 128, 128>>>(d_tracks, n, out);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
