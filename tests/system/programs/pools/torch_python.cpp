// Stands in for libtorch_python, which starts a backward pass in libtorch_cpu.
#include "torch_api.h"

// Autograd's thread calls `node`; without one, the pass throws. Gives the number of gradients, or -1.
extern "C" int run_backward(void (*node)()) try {
  std::vector<at::Tensor> inputs(3);
  std::vector<torch::autograd::Edge> outputs(2);
  return (int)torch::autograd::Engine()
      .execute({{node}}, inputs, true, false, true, outputs IF_NEWER(, true))
      .size();
} catch (const std::bad_alloc &) {
  return -1;
}

extern "C" unsigned find_operator(unsigned name) {
  return torch::jit::getAllSortedOperatorsFor({name}).back();
}
