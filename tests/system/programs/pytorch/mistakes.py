"""Faulty PyTorch programs: `python3 mistakes.py NAME...`. A finding must hold the marked line."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def fill(out, value, BLOCK: tl.constexpr):
    tl.store(out + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), value)


@triton.jit
def gather(out, table, index, BLOCK: tl.constexpr):
    lane = tl.arange(0, BLOCK)
    tl.store(out + lane, tl.load(table + tl.load(index + lane)))


def store_without_mask() -> None:
    out, neighbour = torch.zeros(1500, device="cuda"), torch.zeros(1500, device="cuda")
    fill[(2,)](out, 9.0, BLOCK=1024)  # <- here
    print(neighbour.sum().item())


def index_from_the_gpu() -> None:
    table, out = torch.ones(256, device="cuda"), torch.zeros(128, device="cuda")
    index = torch.arange(128, device="cuda") * 3
    gather[(1,)](out, table, index, BLOCK=128)  # <- here
    print(out.sum().item())


def pointer_outlives_its_tensor() -> None:
    import cupy

    source = 'extern "C" __global__ void twice(float *v) { v[threadIdx.x] *= 2; }'
    twice = cupy.RawKernel(source, "twice")
    address = torch.ones(64, device="cuda").data_ptr()
    twice((1,), (64,), (cupy.uint64(address),))  # <- here
    torch.cuda.synchronize()


def third_embedding_out_of_range() -> None:
    words, places, kinds = (torch.nn.Embedding(n, 200).cuda() for n in (1000, 50, 2))
    zeros = torch.zeros(300, dtype=torch.long, device="cuda")
    for step in range(5):
        total = words(zeros)
        total = total + places(zeros)
        total = total + kinds(zeros + step // 3 * 2)  # <- here
        total.sum().item()


def graph_keeps_replaced_weights() -> None:
    weights = torch.randn(4096, 4096, device="cuda")
    (weights * 2).relu().sum()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = (weights * 2).relu().sum()
    graph.replay()
    weights = torch.randn(4096, 4096, device="cuda")
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    graph.replay()  # <- here
    print(out.item())


def one_node_of_a_graph_faults() -> None:
    class Wider:
        def __init__(self, tensor: torch.Tensor) -> None:
            self.__cuda_array_interface__ = {
                "shape": (1 << 26,),
                "typestr": "<f4",
                "data": (tensor.data_ptr(), False),
                "version": 2,
            }

    x = torch.ones(1 << 20, device="cuda")
    outside = torch.as_tensor(Wider(x), device="cuda")[-4096:]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.mul_(2).sin_()
        outside.exp_()
        x.cos_()
    graph.replay()  # <- here
    torch.cuda.synchronize()


def batch_used_before_its_upload() -> None:
    batch, out = torch.ones(1 << 22).pin_memory(), torch.zeros(128, device="cuda")
    index = torch.arange(128, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        on_device = batch.to("cuda", non_blocking=True)
    gather[(1,)](out, on_device, index, BLOCK=128)  # <- here
    print(out.sum().item())


def gradient_without_mask() -> None:
    class Nines(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x * 2

        @staticmethod
        def backward(context, gradient):
            out = torch.empty(1500, device="cuda")
            fill[(2,)](out, 9.0, BLOCK=1024)
            return out

    x = torch.ones(1500, device="cuda", requires_grad=True)
    y, gradient = Nines.apply(x), torch.ones_like(x)
    y.backward(gradient)  # <- here
    torch.cuda.synchronize()


def tail_without_mask() -> None:
    out = torch.zeros(1000, device="cuda")
    fill[(8,)](out, 9.0, BLOCK=128)  # <- here
    print(out.sum().item())


def training() -> None:
    """Has no mistake. What follows it meets routine launches, and memory that was used before."""
    weights = torch.ones(1000, device="cuda", requires_grad=True)
    for step in range(300):
        (weights[: 1000 - step].clone() * 2).relu().sum().backward()
    words = torch.nn.Embedding(1000, 200).cuda()
    for _ in range(50):
        (words(torch.zeros(300, dtype=torch.long, device="cuda") + 1) + 1).sum().item()


if __name__ == "__main__":
    for name in sys.argv[1:]:
        globals()[name]()
