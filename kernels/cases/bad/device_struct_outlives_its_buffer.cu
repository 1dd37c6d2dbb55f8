// A struct copied to the device keeps pointing at a buffer that its host-side owner freed on leaving scope.
// expect: freed-pointer
// mentions: sample_profile, heights
#include <cstdio>

struct Profile {
  int count;
  float *heights;
};
struct ProfileOwner {
  Profile view;
  explicit ProfileOwner(int n) : view{n, nullptr} {
    cudaMalloc(&view.heights, n * sizeof(float));
    cudaMemset(view.heights, 0, n * sizeof(float));
  }
  ~ProfileOwner() { cudaFree(view.heights); }
};

__global__ void sample_profile(const Profile *p, float *out) { out[threadIdx.x] = p->heights[threadIdx.x % p->count] + 1.0f; }

static void upload(Profile *d_profile) {
  ProfileOwner owner(256);
  cudaMemcpy(d_profile, &owner.view, sizeof(Profile), cudaMemcpyHostToDevice);
}

int main() {
  Profile *d_profile;
  float *d_out, out[64] = {};
  cudaMalloc(&d_profile, sizeof(Profile));
  cudaMalloc(&d_out, sizeof out);
  upload(d_profile);
  sample_profile<<<1, 64>>>(d_profile, d_out); // <- here
  cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  printf("height %.1f\n", out[0]);
  cudaFree(d_profile);
  cudaFree(d_out);
  return 0;
}
