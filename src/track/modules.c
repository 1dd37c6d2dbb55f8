#include "track/modules.h"

#include "base/handle_map.h"
#include "base/host_memory.h"
#include "base/numbers.h"
#include "track/allocations.h"

#include <stdlib.h>

static HandleSlot slots[MOST_KERNELS];
static HandleMap modules = {slots, MOST_KERNELS, 0};
static atomic_uint made;
static atomic_size_t ptx_bytes;

static bool holds_ptx(Image image) {
  ImageEntry entry;
  for (size_t cursor = 0; image_next_entry(image, &cursor, &entry);)
    if (entry.kind == ENTRY_PTX) return true;
  return false;
}

static bool has_room(size_t bytes) {
  if (ptx_bytes + bytes <= MOST_PTX_BYTES) return true;
  limit_reached(LIMIT_PTX);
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
  } else if (image_measure(image, &part, 1) != 1 || !holds_ptx(part)) {
    module->why_no_ptx = "the binary holds no PTX";
  } else if (has_room(part.size)) {
    unsigned char *bytes = calloc(1, part.size + 1);
    if (!bytes) return;
    module->copy = (Image){memcpy(bytes, part.bytes, part.size), part.size};
    ptx_bytes += part.size;
  }
}

void module_loaded(void *handle, bool is_library, const void *image, bool preserved) {
  Module *module = made < MOST_KERNELS ? calloc(1, sizeof *module) : NULL;
  if (module) {
    made++;
    module->handle = handle;
    module->is_library = is_library;
    module->context = is_library ? NULL : context_current();
    module->why_no_ptx = "its image was not kept";
    pthread_mutex_init(&module->lock, NULL);
    if (image) keep_image(module, image, preserved);
  }
  if (!handle_map_put(&modules, (uintptr_t)handle, (uintptr_t)module) || !module)
    limit_reached(LIMIT_KERNELS);
} // NOLINT(clang-analyzer-unix.Malloc): the map holds it

void module_alias(Module *module, void *handle) {
  handle_map_put(&modules, (uintptr_t)handle, (uintptr_t)module);
}

Module *module_find(const void *handle) {
  Module *module = handle_map_pointer(&modules, handle);
  return module && !module_is_gone(module) ? module : NULL;
}

void module_unloaded(Module *module) {
  pthread_mutex_lock(&module->lock);
  module->unloaded = true;
  ptx_bytes -= module->copy.size + (module->ptx ? ptx_module_bytes(module->ptx) : 0);
  if (module->ptx) ptx_module_close(module->ptx);
  free((void *)module->copy.bytes);
  module->ptx = NULL;
  module->kept_image = NULL;
  module->copy = (Image){0};
  pthread_mutex_unlock(&module->lock);
  Allocation gone;
  for (Variable *variable = module->variables; variable; variable = variable->next)
    if (!variable->context->ended && allocation_find(variable->address, &gone) &&
        gone.name == variable->name && allocation_take(variable->address, &gone))
      allocation_discard(&gone);
}

size_t module_image(const Module *module, Image parts[MOST_IMAGE_PARTS]) {
  parts[0] = module->copy;
  if (!module->kept_image) return module->copy.size != 0;
  LoadedModule file; // a plugin may have been closed while its module stays loaded
  if (module->kept_in_file && !(host_module_of((uintptr_t)module->kept_image, &file) &&
                                image_is_wrapper(module->kept_image)))
    return 0;
  size_t count = image_measure(module->kept_image, parts, MOST_IMAGE_PARTS);
  return min_u64(count, MOST_IMAGE_PARTS);
}

static void open_ptx(Module *module, unsigned sm) {
  Image parts[MOST_IMAGE_PARTS];
  size_t count = module_image(module, parts);
  module->ptx_sm = sm;
  if (!count || !has_room(0)) return;
  module->ptx = ptx_module_open(parts, count, sm, &module->why_no_ptx);
  if (module->ptx) ptx_bytes += ptx_module_bytes(module->ptx);
}

PtxKernel *module_parse_kernel(Module *module, const char *name, unsigned sm, const char **why) {
  PtxKernel *kernel = NULL;
  pthread_mutex_lock(&module->lock);
  if (!module->ptx_sm) open_ptx(module, sm);
  if (!module->ptx)
    *why = module->why_no_ptx;
  else if (module->ptx_sm != sm)
    *why = "its module was first used on another kind of GPU";
  else if (!has_room(0))
    *why = "the table of PTX is full";
  else
    kernel = ptx_kernel_parse(module->ptx, name, why);
  pthread_mutex_unlock(&module->lock);
  if (kernel) ptx_bytes += ptx_kernel_bytes(kernel);
  return kernel;
}

void module_release_kernel(PtxKernel *kernel) {
  if (!kernel) return;
  ptx_bytes -= ptx_kernel_bytes(kernel);
  ptx_kernel_free(kernel);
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
