"""Time a training step of a small transformer encoder: torch_step.py SCALE."""

import os
import statistics
import sys
import time

import torch


def main(scale: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-2:])
    layer = torch.nn.TransformerEncoderLayer(256, 4, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(16, 64, 256, device="cuda")
    times = []
    for _ in range(max(200 // scale, 6)):
        start = time.perf_counter()
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
        torch.cuda.synchronize()
        times.append(1e6 * (time.perf_counter() - start))
    print("torch-early", statistics.median(times[2:30]))
    print("torch", statistics.median(times[len(times) // 2 :]))


if __name__ == "__main__":
    main(int(sys.argv[1]))
