// The legacy stream and a blocking one wait for each other, whichever thread gets there first. One
// thread sleeps after each unlock, so the other overtakes it inside cuwhy.
#include <atomic>
#include <dlfcn.h>
#include <thread>
#include <unistd.h>

static thread_local bool is_slow;

extern "C" int pthread_mutex_unlock(pthread_mutex_t *mutex) {
  static auto real = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_unlock");
  int status = real(mutex);
  if (is_slow) usleep(500);
  return status;
}

__global__ void add_one(int *value) { *value += 1; }

int main(int argc, char **) {
  int *value;
  cudaStream_t stream;
  cudaMalloc(&value, sizeof *value);
  cudaMemset(value, 0, sizeof *value);
  cudaStreamCreateWithFlags(&stream, argc > 1 ? cudaStreamNonBlocking : cudaStreamDefault);
  std::atomic<bool> is_done(false);
  std::thread quick([&] {
    do {
      add_one<<<1, 1, 0, stream>>>(value);
      usleep(100);
    } while (!is_done);
  });
  is_slow = true;
  for (int i = 0; i < 10; i++) add_one<<<1, 1>>>(value);
  is_slow = false;
  is_done = true;
  quick.join();
  return cudaDeviceSynchronize();
}
