// NVRTC compiles a kernel that follows host pointers. Its PTX is gone by the time of the launch.
#include <cuda.h>
#include <nvrtc.h>
#include <vector>

struct Row {
  int length;
  float *values;
};

const char *source =
    "struct Row { int length; float *values; };\n"
    "extern \"C\" __global__ void clear(Row *rows) { rows[threadIdx.x].values[0] = 0; }";

static CUfunction compile() {
  nvrtcProgram program;
  size_t size;
  nvrtcCreateProgram(&program, source, "clear.cu", 0, nullptr, nullptr);
  nvrtcCompileProgram(program, 0, nullptr);
  nvrtcGetPTXSize(program, &size);
  std::vector<char> ptx(size);
  nvrtcGetPTX(program, ptx.data());
  CUmodule module;
  CUfunction kernel;
  cuModuleLoadData(&module, ptx.data());
  ptx.assign(size, 0);
  cuModuleGetFunction(&kernel, module, "clear");
  return kernel;
}

int main() {
  Row rows[4], *on_device;
  for (Row &row : rows) row = {1, new float};
  cudaMalloc(&on_device, sizeof rows);
  cudaMemcpy(on_device, rows, sizeof rows, cudaMemcpyHostToDevice);
  void *arguments[] = {&on_device};
  cuLaunchKernel(compile(), 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr);
}
