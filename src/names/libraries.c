#include "names/libraries.h"

#include "base/span.h"
#include "names/pattern.h"

#include <link.h>

// clang-format off
static const char *const SYSTEM[] = {
    "libc", "libm", "libmvec", "libdl", "librt", "libpthread", "ld", "ld-linux*", "linux-vdso",
    "libstdc++", "libc++", "libc++abi", "libgcc_s", "libunwind", "libffi", "libgfortran",
    "libgomp", "libomp", "libiomp5", "libtbb", "libasan", "libtsan", "liblsan", "libubsan",
    "libclang_rt", "libjemalloc", "libtcmalloc*", "libmimalloc", "vgpreload_*", "libcuwhy_heap",
    NULL,
};
static const char *const CUDA[] = {
    "libcuda", "libcudart", "libcupti", "libcudadebugger", "libnvidia-*", "libcuwhy", NULL,
};
static const char *const VENDOR[] = {
    "libcublas", "libcublas^*", "libnvblas", "libcudnn*", "libcufft", "libcufftw", "libcufftMp",
    "libcurand", "libcusolver", "libcusolver^*", "libcusparse", "libcusparseLt", "libcudss",
    "libcutensor*", "libcustatevec", "libcudensitymat", "libcufile*", "libnpp*", "libnvjpeg*",
    "libnvtiff", "libnvimgcodec", "libnvcomp*", "libnvcuvid", "libnvoptix", "libnvinfer*",
    "libnvonnxparser", "libnvrtc*", "libnvJitLink", "libnvfatbin", "libnvvm", "libnvperf_*",
    "libnvToolsExt", "libnvtx3interop", "libnvshmem*", "nvshmem_*", "libnccl", "libnccl-*",
    "libgdrapi", "libacccuda*", "libaccdevice", "libacchost", "libcudadevice", "libcudafor*",
    "libnvomp",
    // MPI and its transports
    "libmpi", "libmpi_cxx", "libmpi_mpifh", "libmpi_usempi*", "libmpi_gtl_*", "libmpi_gnu*",
    "libmpi_cray", "libmpi_intel", "libmpi_nvidia", "libmpi_ibm", "libmpich*", "libmpicxx",
    "libmpifort", "libopen-pal", "libopen-rte", "libmca_*", "mca_*", "liboshmem", "libucp",
    "libuct", "libuct_*", "libucs", "libucm", "libucm_*", "libucc", "libucc_*", "libhcoll",
    "libfabric", "libpsm2", "libpami*", NULL,
};
static const char *const FRAMEWORKS[] = {
    "libtorch", "libtorch_cpu", "libtorch_cuda*", "libtorch_python", "libtorch_nvshmem", "libc10",
    "libc10_cuda", "libtensorflow", "libtensorflow_cc", "libtensorflow_framework",
    "_pywrap_tensorflow*", "xla_cuda_plugin", "xla_extension", "libjax_common", "pjrt_c_api_*",
    "libtriton", "libonnxruntime", "libonnxruntime_providers_*", "libpaddle", "libphi", "libphi_*",
    "libmxnet", "libtvm", "libtvm_runtime", "libxgboost", "libcudf", "librmm", "libcuml*",
    "libraft", "libcuvs", "libdali*", "libarrow_cuda", "libggml-cuda", "libopencv_*", "libavutil",
    "libavcodec", "libhwloc", "hwloc_*", "libomptarget", "libgomp-plugin-nvptx", NULL,
};
// Python packages by their folders; an extension of the user's may be installed beside them.
static const char *const FRAMEWORK_PACKAGES[] = {
    "torch/*", "torchvision/*", "torchaudio/*", "triton/*", "tensorflow/*", "cupy/*", "cupyx/*",
    "numba/*", "numba_cuda/*", "warp/*", "taichi/*", "paddle/*", "onnxruntime/*", "tensorrt*",
    "vllm/*", "flashinfer/*", "transformer_engine/*", "bitsandbytes/*", "deepspeed/*", "cudf/*",
    "pylibcudf/*", "rmm/*", "cuml/*", "nvidia/*", "mpi4py/*", NULL,
};
// Folders that are a framework's wherever they are, and what Triton and Julia compile for themselves.
static const char *const FRAMEWORK_PATHS[] = {
    "*/torch/lib/*", "*/cupy/_core/*", "*/cupy/cuda/*", "*/cupy_backends/*", "*/jaxlib/*",
    "*/jax_plugins/*", "*/jax_cuda#*_plugin/*", "*/numba/core/*", "*/.triton/*",
    "*/triton/*/cuda_utils.*", "*/__triton_launcher.*", "*/.julia/compiled/*", NULL,
};
static const char *const BINDINGS[] = {"libffi", "_ctypes", "_cffi_backend", NULL};
static const char *const BINDING_PACKAGES[] = {"cuda/*", "pycuda/*", NULL};
// clang-format on

enum { WHEEL_HASH_DIGITS = 8 };

// The name without ".so", a version (libc-2.17.so) or a wheel's hash (libcudart-9335f6a2.so.12).
static size_t stem_length(const char *name) {
  size_t length = strcspn(name, ".");
  const char *dash = memrchr(name, '-', length);
  if (!dash) return length;
  size_t suffix = length - (dash + 1 - name);
  bool is_version = strspn(dash + 1, "0123456789") == suffix;
  bool is_hash = suffix == WHEEL_HASH_DIGITS && strspn(dash + 1, "0123456789abcdef") == suffix;
  return is_version || is_hash ? (size_t)(dash - name) : length;
}

static bool has_stem(const char *path, const char *const *patterns) {
  if (!path) return false;
  const char *name = file_name_of(path);
  char stem[64] = {0};
  size_t length = stem_length(name);
  if (length >= sizeof stem || !strstr(name, ".so")) return false;
  memcpy(stem, name, length);
  return matches_any(stem, patterns);
}

static bool is_in_package(const char *path, const char *const *patterns) {
  static const char folder[] = "-packages/"; // site-packages or dist-packages
  const char *found = path ? strstr(path, folder) : NULL;
  return found && matches_any(found + strlen(folder), patterns);
}

LibraryKind library_kind(const char *path) {
  if (has_stem(path, CUDA)) return LIBRARY_CUDA;
  if (has_stem(path, SYSTEM)) return LIBRARY_SYSTEM;
  return has_stem(path, VENDOR) ? LIBRARY_VENDOR : LIBRARY_OTHER;
}

bool library_is_framework(const char *path) {
  return has_stem(path, FRAMEWORKS) || is_in_package(path, FRAMEWORK_PACKAGES) ||
         matches_any(path, FRAMEWORK_PATHS);
}

bool library_may_be_users(const char *path) {
  return library_kind(path) == LIBRARY_OTHER && !library_is_framework(path);
}

bool library_is_binding(const char *path) {
  return has_stem(path, BINDINGS) || is_in_package(path, BINDING_PACKAGES);
}

bool library_is_built_by_user(const char *path) {
  static const char *const interpreters[] = {"python", "python#*", "libpython#*", NULL};
  return path && !library_is_framework(path) && !library_is_binding(path) &&
         !matches_any(file_name_of(path), interpreters) && !strstr(path, "/lib-dynload/");
}

bool library_is_python_extension(const char *path) {
  static const char *const patterns[] = {"*.cpython-*.so", "*.abi3.so", "*/torch_extensions/*",
                                         NULL};
  return matches_any(path, patterns);
}

static int is_framework_module(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)size, (void)unused;
  return library_kind(module->dlpi_name) == LIBRARY_OTHER &&
         library_is_framework(module->dlpi_name);
}

bool framework_is_loaded(void) { return dl_iterate_phdr(is_framework_module, NULL); }
