"""The real PyTorch, where it is installed. Without a GPU, its own kernels do not run."""

import importlib.util
import sys

import pytest
from harness import HAS_GPU, LIBRARY, PROGRAMS, SIMULATOR, cuwhy, needs_gpu, run, said

pytestmark = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ("torch", "triton"))), reason="needs PyTorch"
)
needs_cupy = pytest.mark.skipif(not importlib.util.find_spec("cupy"), reason="needs CuPy")

MISTAKES = PROGRAMS / "pytorch/mistakes.py"
CORRECT = PROGRAMS / "pytorch/correct.py"
TENSORS = PROGRAMS / "pytorch/tensors.py"
POOLS = {"plain": {}, "expandable": {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}}

# The scenario, cuwhy's flags, the check, and words of the report.
EXPECTED = [
    ("store_without_mask", (), "overflow", "inside a tensor"),
    ("tail_without_mask", (), "overflow", "a tensor of 4000 bytes"),
    ("index_from_the_gpu", ("--deep",), "overflow", "read at mistakes.py:"),
    ("pointer_outlives_its_tensor", (), "freed-pointer", "freed     at mistakes.py:"),
    ("third_embedding_out_of_range", (), "kernel-fault", "Assertion `"),
    ("graph_keeps_replaced_weights", (), "freed-pointer", "freed     at mistakes.py:"),
    ("one_node_of_a_graph_faults", ("--postmortem",), "kernel-fault", "exp_kernel"),
    ("batch_used_before_its_upload", (), "stream-race", "wait_stream"),
    ("gradient_without_mask", (), "overflow", "backward pass"),
]
MARKS = {
    "index_from_the_gpu": [needs_gpu],
    "pointer_outlives_its_tensor": [needs_gpu, needs_cupy],
    "third_embedding_out_of_range": [needs_gpu],
    "graph_keeps_replaced_weights": [needs_gpu],
    "one_node_of_a_graph_faults": [needs_gpu],
}


def run_python(*words, flags=(), env=None):
    """PyTorch opens NVIDIA's runtime and CUPTI by their paths, so the simulated ones go first."""
    if HAS_GPU:
        return cuwhy(*flags, sys.executable, *words, env=env)
    simulated = [SIMULATOR / "libcudart.so", next(SIMULATOR.glob("libcupti.so.*"))]
    preloaded = " ".join(map(str, [LIBRARY, *simulated]))
    variables = {"LD_PRELOAD": preloaded, "LD_LIBRARY_PATH": str(SIMULATOR), **(env or {})}
    variables["TORCH_CUDA_EXPANDABLE_SEGMENTS_IPC"] = "0"  # or it calls NVML, which is absent
    return run(sys.executable, *words, env=variables)


def marked_line_of(scenario):
    lines = MISTAKES.read_text().splitlines()
    start = next(n for n, line in enumerate(lines) if line.startswith(f"def {scenario}("))
    return next(n + 1 for n in range(start, len(lines)) if lines[n].endswith("# <- here"))


@pytest.mark.parametrize(
    "expected", [pytest.param(row, id=row[0], marks=MARKS.get(row[0], ())) for row in EXPECTED]
)
@pytest.mark.parametrize("before", [(), ("training",)], ids=["at_once", "late"])
def test_mistake_has_its_check_and_its_python_line(expected, before):
    scenario, flags, check, words = expected
    done = run_python(MISTAKES, *before, scenario, flags=flags)
    print(done.stderr)
    finding = done.findings[0]
    assert finding["check"] == check
    assert words in said(finding)
    frames = [(frame["file"], frame["line"]) for frame in finding["python"]]
    assert (str(MISTAKES), marked_line_of(scenario)) in frames


@pytest.mark.parametrize("pool", POOLS)
def test_correct_uses_of_tensors_are_silent(pool):
    done = run_python(TENSORS, env=POOLS[pool])
    assert (done.status, done.findings) == (0, []), done.stderr
    assert "Traceback" not in done.stderr
    assert "in this PyTorch" not in done.stderr
    assert done.stdout.endswith("ok exceptions\n")
    assert done.summary["coverage"]["kernels_rehearsed"]


@needs_gpu
@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("flags", [(), ("--deep",)], ids=["default", "deep"])
def test_correct_programs_are_silent(flags, pool):
    done = cuwhy(*flags, sys.executable, CORRECT, "transformer", "compiled_graphs", env=POOLS[pool])
    assert (done.stdout, done.findings) == ("ok transformer\nok compiled_graphs\n", []), done.stderr
    summaries = [each for each in done.records if each["type"] == "summary"]  # compilers have some
    assert any(summary["coverage"]["kernels_rehearsed"] for summary in summaries)
