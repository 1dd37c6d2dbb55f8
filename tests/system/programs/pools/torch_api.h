// The part of PyTorch's C++ interface that cuwhy hooks. The compiler mangles the names and passes
// the values, as it does for PyTorch.
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

// As if a release had changed the function's name or parameters.
#ifdef RENAMED_EMPTY
#define empty_generic empty_renamed
#endif

namespace c10 {
template <class T> struct ArrayRef {
  const T *data;
  size_t length;
};
struct Allocator {
  void *(*allocate)(size_t bytes);
};
struct DispatchKeySet {
  uint64_t bits;
};
enum class ScalarType : int8_t { Float = 6 };
enum class MemoryFormat : int8_t { ChannelsLast = 2 };
struct Symbol {
  uint32_t value;
};
} // namespace c10

namespace at {
struct Storage {
  void *data;
  int64_t bytes;
};
struct Tensor {
  std::shared_ptr<Storage> storage;
};
namespace detail {
Tensor empty_generic(c10::ArrayRef<long> sizes, c10::Allocator *allocator, c10::DispatchKeySet keys,
                     c10::ScalarType type, std::optional<c10::MemoryFormat> format);
Tensor empty_strided_generic(c10::ArrayRef<long> sizes, c10::ArrayRef<long> strides,
                             c10::Allocator *allocator, c10::DispatchKeySet keys,
                             c10::ScalarType type);
} // namespace detail
} // namespace at

// Newer releases give Engine::execute one more bool.
#ifdef NEWER_ENGINE
#define IF_NEWER(...) __VA_ARGS__
#else
#define IF_NEWER(...)
#endif

namespace torch::autograd {
struct Edge {
  void (*run)();
};
struct Engine {
  std::vector<at::Tensor> execute(const std::vector<Edge> &roots,
                                  const std::vector<at::Tensor> &inputs, bool keep_graph,
                                  bool create_graph, bool accumulate_grad,
                                  const std::vector<Edge> &outputs IF_NEWER(, bool is_explicit));
};
} // namespace torch::autograd

namespace torch::jit {
std::vector<uint32_t> getAllSortedOperatorsFor(c10::Symbol name);
}

constexpr uint64_t CUDA_KEYS = 0x123456789abcdef;
