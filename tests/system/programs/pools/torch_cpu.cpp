// Stands in for libtorch_cpu. It aborts unless every argument arrives as it was given.
#include "torch_api.h"

#include <cassert>
#include <pthread.h>
#include <thread>

using namespace c10;

static at::Tensor make(long floats, Allocator *allocator, DispatchKeySet keys, ScalarType type) {
  assert(keys.bits == CUDA_KEYS && type == ScalarType::Float);
  if (floats > 1 << 20) throw std::bad_alloc();
  long bytes = 4 * floats;
  return {std::make_shared<at::Storage>(at::Storage{allocator->allocate(bytes), bytes})};
}

at::Tensor at::detail::empty_generic(ArrayRef<long> sizes, Allocator *allocator,
                                     DispatchKeySet keys, ScalarType type,
                                     std::optional<MemoryFormat> format) {
  assert(sizes.length == 1 && format == MemoryFormat::ChannelsLast);
  return make(sizes.data[0], allocator, keys, type);
}

at::Tensor at::detail::empty_strided_generic(ArrayRef<long> sizes, ArrayRef<long> strides,
                                             Allocator *allocator, DispatchKeySet keys,
                                             ScalarType type) {
  assert(sizes.length == 1 && strides.length == 1);
  return make((sizes.data[0] - 1) * strides.data[0] + 1, allocator, keys, type);
}

extern "C" int32_t aoti_torch_get_data_ptr(at::Tensor *tensor, void **data) {
  *data = tensor->storage->data;
  return 0;
}

extern "C" int32_t aoti_torch_get_storage_size(at::Tensor *tensor, int64_t *bytes) {
  *bytes = tensor->storage->bytes;
  return 0;
}

std::vector<at::Tensor>
torch::autograd::Engine::execute(const std::vector<Edge> &roots,
                                 const std::vector<at::Tensor> &inputs, bool keep_graph,
                                 bool create_graph, bool accumulate_grad,
                                 const std::vector<Edge> &outputs IF_NEWER(, bool is_explicit)) {
  IF_NEWER(assert(is_explicit));
  assert(keep_graph && !create_graph && accumulate_grad && outputs.size() == 2);
  if (!roots[0].run) throw std::bad_alloc();
  std::thread([&] {
    pthread_setname_np(pthread_self(), "pt_autograd_0");
    roots[0].run();
  }).join();
  return inputs;
}

std::vector<uint32_t> torch::jit::getAllSortedOperatorsFor(Symbol name) { return {1, name.value}; }
