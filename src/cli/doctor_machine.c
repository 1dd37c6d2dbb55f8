#include "cli/doctor.h"

#include "base/cupti_path.h"
#include "base/install_tree.h"
#include "base/options.h"

#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

typedef struct Driver {
  __typeof__(cuInit) *init;
  __typeof__(cuDriverGetVersion) *version;
  __typeof__(cuGetErrorName) *error_name;
  __typeof__(cuDeviceGetCount) *count;
  __typeof__(cuDeviceGet) *device;
  __typeof__(cuDeviceGetName) *name;
  __typeof__(cuDeviceGetAttribute) *attribute;
} Driver;

static void check_part(const char *label, const char *relative, const char *advice) {
  Text path = {0};
  install_tree_path(relative, &path);
  bool present = access(text_string(&path), R_OK) == 0;
  doctor_fact(label, "%s%s", present ? "" : "missing: ", text_string(&path));
  if (!present) doctor_advice(advice);
  text_free(&path);
}

static bool load_driver(Driver *driver) {
  void *library = dlopen("libcuda.so.1", RTLD_LAZY);
  if (!library) return false;
  *driver = (Driver){dlsym(library, "cuInit"),
                     dlsym(library, "cuDriverGetVersion"),
                     dlsym(library, "cuGetErrorName"),
                     dlsym(library, "cuDeviceGetCount"),
                     dlsym(library, "cuDeviceGet"),
                     dlsym(library, "cuDeviceGetName"),
                     dlsym(library, "cuDeviceGetAttribute")};
  return driver->init && driver->version && driver->error_name && driver->count && driver->device &&
         driver->name && driver->attribute;
}

static unsigned check_device(const Driver *driver, int ordinal) {
  CUdevice device = 0;
  char name[128] = "";
  int major = 0, minor = 0, pageable = 0;
  driver->device(&device, ordinal);
  driver->name(name, sizeof name, device);
  driver->attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  driver->attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  driver->attribute(&pageable, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device);
  doctor_fact("GPU", "%d: %s, sm_%d%d; %s pageable host memory", ordinal, name, major, minor,
              pageable ? "can read" : "cannot read");
  if (pageable)
    doctor_advice("Host pointers work here, so they are warnings. To be strict: "
                  "--checks host-pointer=error,shallow-copy=error");
  return (unsigned)(10 * major + minor);
}

static unsigned check_driver(void) {
  Driver driver;
  if (!load_driver(&driver)) {
    const char *reason = dlerror();
    doctor_fact("driver", "none (%s)", reason ? reason : "libcuda.so.1 is incomplete");
    return 0;
  }
  int version = 0, count = 0;
  driver.version(&version);
  doctor_fact("driver", "CUDA %d.%d", version / 1000, version % 1000 / 10);
  CUresult result = driver.init(0);
  if (result == CUDA_SUCCESS) result = driver.count(&count);
  const char *error = NULL;
  if (result != CUDA_SUCCESS) driver.error_name(result, &error);
  if (!count) doctor_fact("GPU", "none (%s, %d)", error ? error : "no device", (int)result);
  unsigned first = count ? check_device(&driver, 0) : 0;
  for (int ordinal = 1; ordinal < count; ordinal++) check_device(&driver, ordinal);
  return first;
}

static void check_cupti(void) {
  const char *why_not = "";
  void *library = cupti_open(options.cupti, &why_not);
  struct link_map *map;
  if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0) {
    doctor_fact("CUPTI", "%s", map->l_name);
    return;
  }
  doctor_fact("CUPTI", "%s, so calls that the runtime rejects by itself go unseen", why_not);
  doctor_advice("Pass --cupti PATH. A Python program may still find one in its own packages.");
}

unsigned doctor_machine(void) {
  check_part("library", "lib/libcuwhy.so", "Run the bin/cuwhy of an installed tree.");
  check_part("symbolizer", "lib/cuwhy/cuwhy-symbolize",
             "Build cuwhy with libdw to get lines and member names.");
  check_part("simulator", "lib/cuwhy/dryrun", "Install cuwhy again to get --dry-run.");
  unsigned sm = check_driver();
  if (!sm) doctor_advice("Without a GPU, check programs with `cuwhy --dry-run`.");
  check_cupti();
  return sm;
}
