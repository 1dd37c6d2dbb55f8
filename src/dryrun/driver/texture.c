// Texture and surface objects. Their handles are small numbers, as on a GPU.
#include "dryrun/driver/array.h"

static const ObjectType view_type = {sizeof(Object), CUDA_ERROR_INVALID_VALUE, NULL};

static Status check_linear(CUdeviceptr address, unsigned channels) {
  const Allocation *allocation = memory_find(address);
  REQUIRE(allocation && is_channel_count(channels));
  REQUIRE(address % device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) == 0);
  return CUDA_SUCCESS;
}

static Status check_resource(const CUDA_RESOURCE_DESC *resource) {
  switch (resource->resType) {
  case CU_RESOURCE_TYPE_ARRAY: return array_check(resource->res.array.hArray);
  case CU_RESOURCE_TYPE_LINEAR:
    return check_linear(resource->res.linear.devPtr, resource->res.linear.numChannels);
  case CU_RESOURCE_TYPE_PITCH2D:
    REQUIRE(resource->res.pitch2D.pitchInBytes %
                device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT) ==
            0);
    return check_linear(resource->res.pitch2D.devPtr, resource->res.pitch2D.numChannels);
  default: return CUDA_ERROR_INVALID_VALUE;
  }
}

static Status create_view(unsigned long long *handle, const CUDA_RESOURCE_DESC *resource) {
  REQUIRE(handle && resource);
  TRY(check_resource(resource));
  const Object *view = object_create(&view_type, &context_current()->objects);
  *handle = view->id;
  return CUDA_SUCCESS;
}

static Status destroy_view(uint64_t handle) {
  Object *object;
  LIST_FOREACH(object, &context_current()->objects, siblings) {
    if (object->id == handle) return object_check_and_destroy(&view_type, object);
  }
  return handle ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

InContext sim_cuTexObjectCreate(CUtexObject *texture, const CUDA_RESOURCE_DESC *resource,
                                const CUDA_TEXTURE_DESC *sampling,
                                const CUDA_RESOURCE_VIEW_DESC *view) {
  (void)view;
  REQUIRE(sampling);
  return create_view(texture, resource);
}

InContext sim_cuSurfObjectCreate(CUsurfObject *surface, const CUDA_RESOURCE_DESC *resource) {
  REQUIRE(resource && resource->resType == CU_RESOURCE_TYPE_ARRAY);
  return create_view(surface, resource);
}

InContext sim_cuTexObjectDestroy(CUtexObject texture) { return destroy_view(texture); }
InContext sim_cuSurfObjectDestroy(CUsurfObject surface) { return destroy_view(surface); }
