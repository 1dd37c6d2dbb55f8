#include "track/code/modules.h"

#include "base/host_memory.h"
#include "base/numbers.h"
#include "track/code/nvrtc_output.h"

#include <stdlib.h>

#define PTX_TABLE_FULL "the table of PTX is full"

pthread_mutex_t module_lists_lock = PTHREAD_MUTEX_INITIALIZER;
static HandleSlot slots[2 * MOST_KERNELS];
static HandleMap modules = {.slots = slots, .capacity = 2 * MOST_KERNELS};
static Module *_Atomic first;
static atomic_size_t ptx_bytes;

static void close_ptx_locked(Module *module) {
  if (!module->ptx) return;
  ptx_bytes -= ptx_module_bytes(module->ptx);
  ptx_module_close(module->ptx);
  module->ptx = NULL;
  module->ptx_sm = 0;
}

// A module's unpacked text is needed only at a kernel's first launch, and can be unpacked again.
static void close_idle_ptx(void) {
  for (Module *module = first; module; module = module->next) {
    if (pthread_mutex_trylock(&module->lock)) continue;
    close_ptx_locked(module);
    pthread_mutex_unlock(&module->lock);
  }
}

static bool has_room(size_t bytes) {
  if (ptx_bytes + bytes > MOST_PTX_BYTES) close_idle_ptx();
  if (ptx_bytes + bytes <= MOST_PTX_BYTES) return true;
  coverage_reduce(REDUCED_PTX);
  return false;
}

// An image need not outlive its load call, unless it is part of a loaded file.
static void keep_image(Module *module, const void *image, bool preserved) {
  LoadedModule file;
  Image part;
  module->kept_in_file = !preserved && image_is_wrapper(image) && image_measure(image, &part, 1) &&
                         host_module_of((uintptr_t)image, &file) &&
                         host_module_of((uintptr_t)part.bytes, &file);
  if (preserved || module->kept_in_file) {
    module->kept_image = image;
  } else if (image_measure(image, &part, 1) != 1 || !image_may_hold_ptx(part)) {
    module->why_no_ptx = NO_PTX_IN_BINARY;
  } else if (has_room(part.size)) {
    unsigned char *bytes = calloc(1, part.size + 1);
    if (!bytes) return;
    module->copy = (Image){memcpy(bytes, part.bytes, part.size), part.size};
    ptx_bytes += part.size;
  }
}

// The PTX is looked for at the load, since NVRTC's output is remembered only for a while.
static void keep_nvrtc_ptx(Module *module, const void *image) {
  Image cubin;
  if (image_is_wrapper(image) || image_measure(image, &cubin, 1) != 1) return;
  char *ptx = image_may_hold_ptx(cubin) ? NULL : nvrtc_output_ptx_for(cubin);
  if (!ptx) return;
  size_t size = strlen(ptx);
  if (!has_room(size)) {
    module->why_no_ptx = PTX_TABLE_FULL;
    free(ptx);
    return;
  }
  module->nvrtc_ptx = (Image){(unsigned char *)ptx, size};
  ptx_bytes += size;
}

void module_loaded(void *handle, bool is_library, const void *image, bool preserved) {
  Module *module = calloc(1, sizeof *module);
  if (!module) return;
  const Context *context = is_library ? NULL : context_current();
  module->handle = handle;
  module->is_library = is_library;
  module->context = context ? context->owner : NULL;
  module->why_no_ptx = "its image was not kept";
  pthread_mutex_init(&module->lock, NULL);
  if (!handle_map_put(&modules, (uintptr_t)handle, (uintptr_t)module)) {
    coverage_reduce(REDUCED_KERNELS);
    free(module);
    return;
  }
  if (image) {
    keep_image(module, image, preserved);
    keep_nvrtc_ptx(module, image);
  }
  pthread_mutex_lock(&module_lists_lock);
  module->next = first;
  if (first) first->previous = module;
  first = module;
  pthread_mutex_unlock(&module_lists_lock);
}

void module_alias(Module *module, void *handle) {
  context_add_alias(context_current(), &modules, handle, module);
}

Module *module_find(const void *handle) {
  Module *module = handle_map_pointer(&modules, handle);
  return module && !module->unloaded ? module : NULL;
}

Module *modules_first(void) { return first; }

// Its own `next` stays, for a thread that is walking the list.
static void unlink_module(Module *module) {
  pthread_mutex_lock(&module_lists_lock);
  Module *next = module->next;
  if (next) next->previous = module->previous;
  if (module->previous)
    module->previous->next = next;
  else
    first = next;
  pthread_mutex_unlock(&module_lists_lock);
}

bool module_unload(Module *module) {
  if (atomic_exchange(&module->unloaded, true)) return false;
  handle_map_remove(&modules, (uintptr_t)module->handle, (uintptr_t)module);
  unlink_module(module);
  pthread_mutex_lock(&module->lock);
  close_ptx_locked(module);
  ptx_bytes -= module->copy.size + module->nvrtc_ptx.size;
  pthread_mutex_unlock(&module->lock);
  return true;
}

void modules_forget_gone(void) {
  for (const HandleSlot *slot = slots; modules.used && slot < slots + COUNT_OF(slots); slot++) {
    uint64_t handle = slot->key;
    const Module *module = (Module *)(uintptr_t)slot->value;
    if (module && module->unloaded) handle_map_remove(&modules, handle, (uintptr_t)module);
  }
}

void module_free(void *record) {
  Module *module = record;
  free((void *)module->copy.bytes);
  free((void *)module->nvrtc_ptx.bytes);
  free(module);
}

size_t module_image(const Module *module, Image parts[MOST_IMAGE_PARTS]) {
  if (module->unloaded) return 0;
  parts[0] = module->copy;
  if (!module->kept_image) return module->copy.size != 0;
  LoadedModule file; // a plugin may have been closed while its module stays loaded
  if (module->kept_in_file && !(host_module_of((uintptr_t)module->kept_image, &file) &&
                                image_is_wrapper(module->kept_image)))
    return 0;
  size_t count = image_measure(module->kept_image, parts, MOST_IMAGE_PARTS);
  return min_u64(count, MOST_IMAGE_PARTS);
}

static size_t parts_with_ptx(const Module *module, Image parts[MOST_IMAGE_PARTS]) {
  if (module->unloaded || !module->nvrtc_ptx.size) return module_image(module, parts);
  parts[0] = module->nvrtc_ptx;
  return 1;
}

static void open_ptx(Module *module, unsigned sm) {
  Image parts[MOST_IMAGE_PARTS];
  size_t count = parts_with_ptx(module, parts);
  if (!count) return;
  if (!has_room(0)) {
    module->why_no_ptx = PTX_TABLE_FULL;
    return;
  }
  module->ptx_sm = sm;
  module->ptx = ptx_module_open(parts, count, sm, &module->why_no_ptx);
  if (module->ptx) ptx_bytes += ptx_module_bytes(module->ptx);
}

// Returns why there is none, or NULL.
static const char *need_ptx_locked(Module *module, unsigned sm) {
  if (!module->ptx_sm) open_ptx(module, sm);
  if (!module->ptx) return module->why_no_ptx;
  return module->ptx_sm == sm ? NULL : "its module was first used on another kind of GPU";
}

bool module_has_ptx(Module *module, unsigned sm) {
  pthread_mutex_lock(&module->lock);
  bool has_ptx = !need_ptx_locked(module, sm);
  pthread_mutex_unlock(&module->lock);
  return has_ptx;
}

InstrumentedPtx *module_instrument_kernel(Module *module, const char *name, unsigned sm,
                                          InstrumentChoice choice, const char **why) {
  pthread_mutex_lock(&module->lock);
  *why = need_ptx_locked(module, sm);
  InstrumentedPtx *instrumented = *why ? NULL : ptx_instrument(module->ptx, name, choice, why);
  pthread_mutex_unlock(&module->lock);
  return instrumented;
}

PtxKernel *module_parse_kernel(Module *module, const char *name, unsigned sm,
                               const ParameterLayout *layout, const char **why) {
  PtxKernel *kernel = NULL;
  pthread_mutex_lock(&module->lock);
  const char *why_no_ptx = need_ptx_locked(module, sm);
  if (why_no_ptx)
    *why = why_no_ptx;
  else if (!has_room(0))
    *why = PTX_TABLE_FULL;
  else if (layout)
    kernel =
        ptx_kernel_parse_with_layout(module->ptx, name, layout->parameters, layout->count, why);
  else
    kernel = ptx_kernel_parse(module->ptx, name, why);
  pthread_mutex_unlock(&module->lock);
  if (kernel) ptx_bytes += ptx_kernel_bytes(kernel);
  return kernel;
}

void module_release_kernel(const PtxKernel *kernel) {
  if (kernel) ptx_bytes -= ptx_kernel_bytes(kernel);
}

bool module_cubin_kernel(Module *module, const char *name, unsigned sm, CubinKernel *kernel) {
  Image parts[MOST_IMAGE_PARTS];
  ImageEntry entry;
  size_t size;
  if (!image_entry_for(parts, module_image(module, parts), sm, &entry) || entry.kind != ENTRY_CUBIN)
    return false;
  char *cubin = image_unpack(&entry, &size);
  bool found = cubin && cubin_kernel((Image){(unsigned char *)cubin, size}, name, kernel);
  free(cubin);
  return found;
}

bool module_variable_is_blank(Module *module, const char *name) {
  pthread_mutex_lock(&module->lock);
  bool blank = module->ptx && ptx_module_variable_is_blank(module->ptx, name);
  pthread_mutex_unlock(&module->lock);
  return blank;
}
