// The benchmark's workloads. `workloads SCALE NAME...` prints "NAME MICROSECONDS" for each turn of each:
// the time of one operation. After each line it waits for one on stdin, so that processes can take
// turns. SCALE divides the counts, for tools that are very slow.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sched.h>
#include <string>
#include <thread>
#include <vector>

enum { TURNS = 21 };

static int scale = 1;
static const char *workload;

__global__ void tiny(float *out, const float *in, int n) {
  if (threadIdx.x < n) out[threadIdx.x] = in[threadIdx.x] + 1;
}

__global__ void stencil(float *out, const float *in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < n - 1) out[i] = (in[i - 1] + in[i] + in[i + 1]) / 3;
}

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(status));
  exit(1);
}

static float *zeros(size_t count) {
  float *buffer;
  check(cudaMalloc(&buffer, count * sizeof(float)));
  check(cudaMemset(buffer, 0, count * sizeof(float)));
  return buffer;
}

static double microseconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

static void report_and_wait(const char *name, double value) {
  printf("%s %.4f\n", name, value);
  fflush(stdout);
  getchar();
}

// Each turn starts with an operation that is not timed, since another process has had the GPU.
template <class Operation> static void timed(int count, Operation operation, int parts = 1) {
  int batch = std::max(count / scale / TURNS, 1), done = 0;
  for (int turn = 0; turn < TURNS; turn++) {
    operation(done++);
    check(cudaDeviceSynchronize());
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < batch; i++) operation(done++);
    check(cudaDeviceSynchronize());
    report_and_wait(workload, microseconds_since(start) / batch / parts);
  }
}

static void launches(bool varied, int count = 100000) {
  float *in = zeros(32), *out = zeros(32);
  timed(count, [&](int i) { tiny<<<1, 32>>>(out, in, varied ? 32 + i : 32); });
}

static void stencil_steps() {
  const int n = 64 << 20;
  float *grids[] = {zeros(n), zeros(n)};
  timed(250, [&](int i) { stencil<<<n / 256, 256>>>(grids[i % 2], grids[1 - i % 2], n); });
}

static void uploads(size_t bytes, int count, bool pinned) {
  float *to = zeros(bytes / 4), *from = (float *)malloc(bytes);
  if (pinned) check(cudaMallocHost(&from, bytes));
  for (size_t i = 0; i < bytes / 4; i++) from[i] = 0.5f * i;
  timed(count, [&](int) { check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice)); });
}

static void allocations() {
  zeros(1); // keeps the driver's block alive
  timed(50000, [](int) {
    void *buffer;
    check(cudaMalloc(&buffer, 4096));
    check(cudaFree(buffer));
  });
}

static void replays() {
  float *in = zeros(32), *out = zeros(32);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 20; i++) tiny<<<1, 32, 0, stream>>>(out, in, 32);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&exec, graph, 0));
  timed(10000, [&](int) { check(cudaGraphLaunch(exec, stream)); });
}

static void threads() {
  const int count = 8, each = std::max(2000 / scale, 10);
  float *in = zeros(32), *outs[count];
  cudaStream_t streams[count];
  for (int t = 0; t < count; t++) outs[t] = zeros(32), check(cudaStreamCreate(&streams[t]));
  auto launch_on_all = [&](int) {
    std::vector<std::thread> workers;
    for (int t = 0; t < count; t++)
      workers.emplace_back([&, t] {
        for (int i = 0; i < each; i++) tiny<<<1, 32, 0, streams[t]>>>(outs[t], in, 32);
      });
    for (std::thread &worker : workers) worker.join();
  };
  timed(TURNS, launch_on_all, count * each);
}

// An upload on one stream and a launch on another, each of which waits for the other's event.
static void pipeline() {
  float *staging, *in = zeros(1024), *out = zeros(32);
  cudaStream_t streams[2];
  cudaEvent_t done;
  check(cudaMallocHost(&staging, 4096));
  check(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
  for (cudaStream_t &stream : streams) check(cudaStreamCreate(&stream));
  timed(20000, [&](int i) {
    cudaStream_t stream = streams[i % 2];
    check(cudaStreamWaitEvent(stream, done));
    if (i % 2) tiny<<<1, 32, 0, stream>>>(out, in, 32);
    if (i % 2 == 0) check(cudaMemcpyAsync(in, staging, 4096, cudaMemcpyHostToDevice, stream));
    check(cudaEventRecord(done, stream));
  });
}

// Launches that each use other buffers, among `live` allocations.
static void among(int live) {
  std::vector<float *> buffers(live);
  for (float *&buffer : buffers) check(cudaMalloc(&buffer, 128));
  for (float *buffer : buffers) tiny<<<1, 32>>>(buffer, buffer, 32);
  timed(100000, [&](int i) {
    float *buffer = buffers[i * 7919L % live];
    tiny<<<1, 32>>>(buffer, buffer, 32);
  });
}

// A kernel's first launch, once another has started the context.
static void first_launch() {
  float *in = zeros(1 << 20), *out = zeros(1 << 20);
  tiny<<<1, 32>>>(out, in, 32);
  check(cudaDeviceSynchronize());
  auto start = std::chrono::steady_clock::now();
  stencil<<<4096, 256>>>(out, in, 1 << 20);
  check(cudaDeviceSynchronize());
  report_and_wait(workload, microseconds_since(start));
}

static void run(const std::string &name) {
  if (name == "first-launch") return first_launch();
  if (name == "launch") return launches(false);
  if (name == "launch-varied") return launches(true);
  if (name == "launch-10M") return launches(true, 10000000);
  if (name == "stencil") return stencil_steps();
  if (name == "upload-4KB") return uploads(4 << 10, 20000, false);
  if (name == "upload-4MB") return uploads(4 << 20, 250, false);
  if (name == "upload-256MB") return uploads(256 << 20, 20, true);
  if (name == "malloc-free") return allocations();
  if (name == "graph") return replays();
  if (name == "pipeline") return pipeline();
  if (name == "threads") return threads();
  if (name.rfind("among-", 0) == 0) return among(atoi(name.c_str() + strlen("among-")));
  fprintf(stderr, "no workload is called %s\n", name.c_str());
  exit(2);
}

// getrusage would count the peak of the process that started this one.
static long peak_kilobytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  long kilobytes = 0;
  while (status >> word && word != "VmHWM:") continue;
  status >> kilobytes;
  return kilobytes;
}

int main(int argc, char **argv) {
  check(cudaFree(nullptr));
  if (argc > 1) scale = std::max(atoi(argv[1]), 1);
  report_and_wait("ready", 0);
  cpu_set_t all, one;
  sched_getaffinity(0, sizeof all, &all);
  CPU_ZERO(&one);
  for (int cpu = CPU_SETSIZE - 1; cpu >= 0 && !CPU_COUNT(&one); cpu--)
    if (CPU_ISSET(cpu, &all)) CPU_SET(cpu, &one);
  for (int i = 2; i < argc; i++) {
    // Cores differ by more than cuwhy costs, so every run uses the same one.
    sched_setaffinity(0, sizeof all, strcmp(argv[i], "threads") ? &one : &all);
    workload = argv[i];
    run(workload);
  }
  report_and_wait("peak-KB", peak_kilobytes());
}
