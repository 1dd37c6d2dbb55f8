"""The PyTorch workloads. For each line "VERB NAME COUNT", print the mean time of so many steps.

The verb is `time`, or `warm` for steps that other processes take at the same time. One step that is
not timed comes first, since another process has had the caches.
"""

import functools
import os
import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention, silu

Step = Callable[[], None]

LAYERS, HEADS, HEAD_WIDTH, CONTEXT, VOCABULARY = 12, 12, 64, 256, 32000
WIDTH = HEADS * HEAD_WIDTH


def training() -> Step:
    layer = nn.TransformerEncoderLayer(256, 4, batch_first=True)
    model = nn.TransformerEncoder(layer, 4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(16, 64, 256, device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
        torch.cuda.synchronize()

    return step


def rotate(vectors: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    low, high = vectors.chunk(2, dim=-1)
    return vectors * cos + torch.cat((-high, low), dim=-1) * sin


class Block(nn.Module):  # type: ignore[misc, unused-ignore]
    """One layer of a Llama-like decoder, with its cache of keys and values."""

    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.mixer_norm = nn.RMSNorm(WIDTH), nn.RMSNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.merge = nn.Linear(WIDTH, WIDTH, bias=False)
        self.widen = nn.Linear(WIDTH, 6 * WIDTH, bias=False)
        self.narrow = nn.Linear(3 * WIDTH, WIDTH, bias=False)
        self.keys = nn.Buffer(torch.zeros(1, HEADS, CONTEXT, HEAD_WIDTH))
        self.values = nn.Buffer(torch.zeros(1, HEADS, CONTEXT, HEAD_WIDTH))

    def forward(self, state: Tensor, place: Tensor, turn: list[Tensor], mask: Tensor) -> Tensor:
        projected = self.project(self.attention_norm(state))
        query, key, value = projected.view(3, 1, HEADS, 1, HEAD_WIDTH)
        self.keys.index_copy_(2, place, rotate(key, *turn))
        self.values.index_copy_(2, place, value)
        attended = scaled_dot_product_attention(rotate(query, *turn), self.keys, self.values, mask)
        state = state + self.merge(attended.reshape(1, WIDTH))
        gate, signal = self.widen(self.mixer_norm(state)).chunk(2, dim=-1)
        return state + self.narrow(silu(gate) * signal)


class Decoder(nn.Module):  # type: ignore[misc, unused-ignore]
    """Each call replaces `token` with the one that is likeliest to follow it."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.head = nn.Sequential(nn.RMSNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY, bias=False))
        self.places = torch.arange(CONTEXT)
        rates = 10000 ** -torch.linspace(0, 1, HEAD_WIDTH // 2).repeat(2)
        self.angles = nn.Buffer(torch.outer(self.places, rates))
        self.token, self.place = torch.tensor([0]), torch.tensor([0])

    @torch.no_grad()  # type: ignore[untyped-decorator, unused-ignore]
    def forward(self) -> None:
        state, angles = self.embed(self.token), self.angles[self.place]
        turn = [angles.cos(), angles.sin()]
        mask = (self.places <= self.place).view(1, 1, 1, CONTEXT)
        for block in self.blocks:
            state = block(state, self.place, turn, mask)
        self.token.copy_(self.head(state).argmax(dim=-1))
        self.place.add_(1).remainder_(CONTEXT)


def decoding(as_graph: bool) -> Step:
    with torch.device("cuda"):
        decoder = Decoder().half()
    graph = torch.cuda.CUDAGraph()
    if as_graph:
        decoder()
        with torch.cuda.graph(graph):
            decoder()
    advance = graph.replay if as_graph else decoder

    def step() -> None:
        advance()
        decoder.token.item()

    return step


@functools.cache
def prepared(name: str) -> Step:
    return training() if name == "torch" else decoding(as_graph=name == "decode-graph")


def microseconds(step: Step) -> float:
    start = time.perf_counter()
    step()
    return 1e6 * (time.perf_counter() - start)


def use_cores(cores: list[int]) -> None:
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), cores)


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))
    for line in sys.stdin:
        verb, name, count = line.split()
        if verb == "warm":
            use_cores(cores)
        step = prepared(name)
        step()
        times = [microseconds(step) for _ in range(int(count))]
        if verb == "warm":
            # Cores differ by more than cuwhy costs, so all are timed on the same two.
            use_cores(cores[-2:])
        print("took", statistics.mean(times), flush=True)


if __name__ == "__main__":
    main()
