#include "names/libraries.h"

#include "base/span.h"
#include "names/pattern.h"

// clang-format off
static const char *const SYSTEM[] = {
    "libc", "libm", "libmvec", "libdl", "librt", "libpthread", "ld", "ld-linux*", "linux-vdso",
    "libstdc++", "libc++", "libc++abi", "libgcc_s", "libunwind", "libffi", "libgfortran",
    "libgomp", "libomp", "libiomp5", "libtbb", "libasan", "libtsan", "liblsan", "libubsan",
    "libclang_rt", "libjemalloc", "libtcmalloc*", "libmimalloc", "vgpreload_*", NULL,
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

LibraryKind library_kind(const char *path) {
  if (!path) return LIBRARY_OTHER;
  const char *name = file_name_of(path);
  char stem[64] = {0};
  size_t length = stem_length(name);
  if (length >= sizeof stem || !strstr(name, ".so")) return LIBRARY_OTHER;
  memcpy(stem, name, length);
  if (matches_any(stem, CUDA)) return LIBRARY_CUDA;
  if (matches_any(stem, SYSTEM)) return LIBRARY_SYSTEM;
  return matches_any(stem, VENDOR) ? LIBRARY_VENDOR : LIBRARY_OTHER;
}
