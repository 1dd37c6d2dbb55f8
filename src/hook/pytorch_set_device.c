#include "hook/pytorch_set_device.h"

#include "base/dynamic_section.h"
#include "base/host_memory.h"
#include "hook/runtime_call.h"

#include <cupti_runtime_cbid.h>
#include <generated_cuda_runtime_api_meta.h>

typedef int SetDevice(int device);
static SetDevice *_Atomic real_set_device;

static int set_device(int device) {
  const RuntimeEntry *entry = &runtime_entries[CUPTI_RUNTIME_TRACE_CBID_cudaSetDevice_v3020];
  runtime_call_begin(entry);
  int status = atomic_load(&real_set_device)(device);
  runtime_call_end(entry, &(cudaSetDevice_v3020_params){device}, NULL, status);
  return status;
}

static int hook_file(struct dl_phdr_info *file, size_t size, void *unused) {
  (void)size, (void)unused;
  DynamicSection section;
  if (!module_is(file->dlpi_name, "libc10_cuda.") || !dynamic_section_read(file, &section))
    return 0;
  void **slot = dynamic_section_call_slot(&section, "cudaSetDevice");
  LoadedModule target; // a slot that the loader has not bound yet does not lead to the runtime
  if (!slot || !host_module_of((uintptr_t)*slot, &target) || !module_is(target.path, "libcudart"))
    return 0;
  real_set_device = (SetDevice *)*slot;
  loaded_file_write_slot(file, slot, (void *)set_device);
  return 1;
}

bool pytorch_hook_set_device(void) { return dl_iterate_phdr(hook_file, NULL); }
