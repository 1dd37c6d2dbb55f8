// A module's variables. Each gets its memory when it is first asked for.
#include <stdlib.h>
#include <string.h>

#include "dryrun/driver/library.h"

typedef struct Variable {
  Object object;
  char *name;
  Allocation *allocation;
} Variable;

static void release_variable(void *object) {
  Variable *variable = object;
  memory_free(variable->allocation);
  free(variable->name);
}

static const ObjectType variable_type = {sizeof(Variable), CUDA_ERROR_NOT_FOUND, release_variable};

static Variable *find(const ObjectList *list, const char *name) {
  Object *object = LIST_FIRST(list);
  while (object && strcmp(((Variable *)object)->name, name) != 0)
    object = LIST_NEXT(object, siblings);
  return (Variable *)object;
}

// Without a module, the variable is a managed one.
static Status find_or_create(CUlibrary library, CUmodule module, const char *name,
                             Variable **variable) {
  REQUIRE(name);
  *variable = find(&library->managed_variables, name);
  if (!*variable && module) *variable = find(&module->variables, name);
  if (*variable) return CUDA_SUCCESS;
  CubinVariable facts;
  Allocation *allocation;
  TRY(code_variable(&library->code, name, &facts));
  TRY(memory_allocate(module ? MEMORY_VARIABLE : MEMORY_MANAGED, facts.size,
                      module ? module->context->device : 0, NULL, &allocation));
  *variable =
      object_create(&variable_type, module ? &module->variables : &library->managed_variables);
  (*variable)->name = must_have(strdup(name));
  (*variable)->allocation = allocation;
  allocation->source = *variable;
  allocation->written = true;
  if (facts.initial) memcpy(allocation->bytes, facts.initial, facts.size);
  return CUDA_SUCCESS;
}

static Status locate(CUlibrary library, CUmodule module, const char *name, CUdeviceptr *address,
                     size_t *size) {
  Variable *variable;
  REQUIRE(address || size);
  TRY(find_or_create(library, module, name, &variable));
  if (address) *address = variable->allocation->base;
  if (size) *size = variable->allocation->size;
  return CUDA_SUCCESS;
}

InContext sim_cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule module,
                                   const char *name) {
  TRY(object_check(&module_type, module));
  return locate(module->library, module, name, address, size);
}

InContext sim_cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library,
                                 const char *name) {
  CUmodule module;
  TRY(library_module(library, &module));
  return locate(library, module, name, address, size);
}

AfterInit sim_cuLibraryGetManaged(CUdeviceptr *address, size_t *size, CUlibrary library,
                                  const char *name) {
  TRY(object_check(&library_type, library));
  return locate(library, NULL, name, address, size);
}
