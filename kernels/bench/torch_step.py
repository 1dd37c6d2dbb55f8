"""Train a small transformer encoder: for each count read, print the median of so many steps."""

import os
import statistics
import sys
import time

import torch


def main() -> None:
    layer = torch.nn.TransformerEncoderLayer(256, 4, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(16, 64, 256, device="cuda")

    def step() -> float:
        start = time.perf_counter()
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
        torch.cuda.synchronize()
        return 1e6 * (time.perf_counter() - start)

    step()
    # Cores differ by more than cuwhy costs, so every run uses the same two.
    cores = sorted(os.sched_getaffinity(0))[-2:]
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), cores)
    for count in sys.stdin:
        print("took", statistics.median(step() for _ in range(int(count))), flush=True)


if __name__ == "__main__":
    main()
