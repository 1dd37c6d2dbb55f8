// The virtual memory calls. Physical memory is a file, so that two mappings of it share bytes.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dryrun/driver/memory.h"

typedef struct Reservation {
  Object object;
  Span span;
} Reservation;

typedef struct Physical {
  Object object;
  CUmemAllocationProp properties;
  size_t size, charged;
  int file;
  unsigned references; // handles and mappings
} Physical;

static void release_reservation(void *object) { space_give_back(((Reservation *)object)->span); }

static void release_physical(void *object) {
  Physical *physical = object;
  device_refund(physical->properties.location.id, physical->charged);
  close(physical->file);
}

static const ObjectType reservation_type = {sizeof(Reservation), CUDA_ERROR_INVALID_VALUE,
                                            release_reservation};
static const ObjectType physical_type = {sizeof(Physical), CUDA_ERROR_INVALID_VALUE,
                                         release_physical};
static ObjectList reservations;

static Reservation *reservation_at(CUdeviceptr address) {
  Object *object;
  LIST_FOREACH(object, &reservations, siblings) {
    Span span = ((Reservation *)object)->span;
    if (address - span.base < span.size) break;
  }
  return (Reservation *)object;
}

// A mapping may cross from one reservation into its neighbour.
static bool is_reserved(CUdeviceptr address, size_t size) {
  for (CUdeviceptr at = address; at - address < size;) {
    const Reservation *reservation = reservation_at(at);
    if (!reservation) return false;
    at = reservation->span.base + reservation->span.size;
  }
  return true;
}

static Status find_physical(CUmemGenericAllocationHandle handle, Physical **physical) {
  *physical = (Physical *)handle;
  return object_check(&physical_type, *physical);
}

static CUmemGenericAllocationHandle create_physical(Physical described) {
  Physical *physical = object_create(&physical_type, NULL);
  described.object = physical->object;
  described.references = 1;
  *physical = described;
  return (uintptr_t)physical;
}

AfterInit sim_cuMemGetAllocationGranularity(size_t *granularity,
                                            const CUmemAllocationProp *properties,
                                            CUmemAllocationGranularity_flags option) {
  REQUIRE(properties && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  return ANSWER(granularity, GRANULE);
}

AfterInit sim_cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment,
                                  CUdeviceptr hint, unsigned long long flags) {
  (void)hint;
  Span span;
  REQUIRE(address && size && size % GRANULE == 0 && !(alignment & (alignment - 1)) && flags == 0);
  if (!space_take(size, max_u64(alignment, GRANULE), &span)) return CUDA_ERROR_OUT_OF_MEMORY;
  Reservation *reservation = object_create(&reservation_type, &reservations);
  reservation->span = span;
  *address = span.base;
  return CUDA_SUCCESS;
}

AfterInit sim_cuMemAddressFree(CUdeviceptr address, size_t size) {
  Reservation *reservation = reservation_at(address);
  REQUIRE(reservation && reservation->span.base == address && reservation->span.size == size);
  for (size_t offset = 0; offset < size; offset += GRANULE) REQUIRE(!memory_find(address + offset));
  object_destroy(reservation);
  return CUDA_SUCCESS;
}

AfterInit sim_cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                          const CUmemAllocationProp *properties, unsigned long long flags) {
  REQUIRE(handle && size && size % GRANULE == 0 && properties && flags == 0);
  REQUIRE(properties->type == CU_MEM_ALLOCATION_TYPE_PINNED);
  if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    stop_not_simulated("cuMemCreate of host memory");
  TRY(device_check(properties->location.id));
  TRY(device_charge(properties->location.id, size));
  int file = space_create_file(size);
  if (file < 0) stop("cuMemCreate needs a file descriptor for each handle, and got none: %m.");
  *handle = create_physical(
      (Physical){.properties = *properties, .size = size, .charged = size, .file = file});
  return CUDA_SUCCESS;
}

AfterInit sim_cuMemRelease(CUmemGenericAllocationHandle handle) {
  Physical *physical;
  TRY(find_physical(handle, &physical));
  if (--physical->references == 0) object_destroy(physical);
  return CUDA_SUCCESS;
}

AfterInit sim_cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                       CUmemGenericAllocationHandle handle, unsigned long long flags) {
  Physical *physical;
  TRY(find_physical(handle, &physical));
  REQUIRE(size && (address | size) % GRANULE == 0 && flags == 0 && is_reserved(address, size));
  if (offset || size != physical->size) return CUDA_ERROR_NOT_SUPPORTED;
  Span span = reservation_at(address)->span;
  Allocation *mapping = memory_adopt((Allocation){.base = address,
                                                  .size = size,
                                                  .bytes = span.shadow + (address - span.base),
                                                  .kind = MEMORY_MAPPED,
                                                  .device = physical->properties.location.id,
                                                  .source = physical});
  REQUIRE(mapping);
  if (!space_share(mapping->bytes, size, physical->file, 0)) stop("cuMemMap failed: %m.");
  physical->references++;
  return CUDA_SUCCESS;
}

static Status check_whole_mappings(CUdeviceptr address, size_t size) {
  size_t covered = 0;
  do {
    const Allocation *mapping = memory_find_start(address + covered, MEMORY_MAPPED);
    REQUIRE(mapping);
    covered += mapping->size;
  } while (covered < size);
  REQUIRE(covered == size);
  return CUDA_SUCCESS;
}

AfterInit sim_cuMemUnmap(CUdeviceptr address, size_t size) {
  TRY(check_whole_mappings(address, size));
  for (CUdeviceptr at = address; at < address + size;) {
    Allocation *mapping = memory_find(at);
    at += mapping->size;
    space_unshare(mapping->bytes, mapping->size);
    sim_cuMemRelease((uintptr_t)mapping->source);
    memory_free(mapping);
  }
  return CUDA_SUCCESS;
}

// A mapping's flags hold two bits of CUmemAccess_flags for each device.
AfterInit sim_cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *list,
                             size_t count) {
  REQUIRE(list && count);
  TRY(check_whole_mappings(address, size));
  for (size_t i = 0; i < count; i++) {
    TRY(device_check(list[i].location.id));
    unsigned shift = 2 * list[i].location.id;
    for (CUdeviceptr at = address; at < address + size;) {
      Allocation *mapping = memory_find(at);
      mapping->flags = (mapping->flags & ~(3u << shift)) | (list[i].flags & 3u) << shift;
      at += mapping->size;
    }
  }
  return CUDA_SUCCESS;
}

AfterInit sim_cuMemGetAccess(unsigned long long *flags, const CUmemLocation *from,
                             CUdeviceptr address) {
  const Allocation *mapping = memory_find(address);
  REQUIRE(from && mapping && mapping->kind == MEMORY_MAPPED);
  TRY(device_check(from->id));
  return ANSWER(flags, mapping->flags >> 2 * from->id & 3);
}

AfterInit sim_cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address) {
  const Allocation *mapping = memory_find((uintptr_t)address);
  REQUIRE(handle && mapping && mapping->kind == MEMORY_MAPPED);
  ((Physical *)mapping->source)->references++;
  *handle = (uintptr_t)mapping->source;
  return CUDA_SUCCESS;
}

AfterInit sim_cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                     CUmemGenericAllocationHandle handle) {
  Physical *physical;
  TRY(find_physical(handle, &physical));
  return ANSWER(properties, physical->properties);
}

AfterInit sim_cuMemExportToShareableHandle(void *out, CUmemGenericAllocationHandle handle,
                                           CUmemAllocationHandleType type,
                                           unsigned long long flags) {
  Physical *physical;
  TRY(find_physical(handle, &physical));
  REQUIRE(flags == 0 && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  REQUIRE(physical->properties.requestedHandleTypes & type);
  return ANSWER((int *)out, dup(physical->file));
}

AfterInit sim_cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shared,
                                             CUmemAllocationHandleType type) {
  struct stat file;
  REQUIRE(handle && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  REQUIRE(fstat((intptr_t)shared, &file) == 0);
  *handle = create_physical((Physical){.properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                      .requestedHandleTypes = type,
                                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE},
                                       .size = file.st_size,
                                       .file = fcntl((intptr_t)shared, F_DUPFD_CLOEXEC, 0)});
  return CUDA_SUCCESS;
}
