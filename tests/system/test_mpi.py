"""Four ranks under a real mpirun, in a dry run, review to the one that is at fault."""

import json
import re
import shutil
import subprocess

import pytest
from harness import CUWHY, PROGRAMS, build, run

SOURCE = PROGRAMS / "ranks.cu"
LINE = next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if "the cause" in line)
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "4"]
pytestmark = pytest.mark.skipif(not shutil.which("mpicc"), reason="needs Open MPI")


@pytest.fixture(scope="module", params=["shared.jsonl", "one-a-rank/"])
def log(request, tmp_path_factory):
    wrapper = subprocess.check_output(["mpicc", "-show"], text=True).split()
    mpi = ["-DOMPI_SKIP_MPICXX", *(word for word in wrapper if word[:2] in ("-I", "-L", "-l"))]
    program = build(SOURCE, "-w", "-g", "-lineinfo", "-arch=sm_90", "-cudart", "shared", *mpi)
    path = f"{tmp_path_factory.mktemp('job')}/{request.param}"
    done = run(*MPIRUN, CUWHY, "--dry-run", program, env={"CUWHY_JSON": path})
    assert done.status == 0, done.stderr
    return path


def test_text(log):
    done = run(CUWHY, "report", log)
    assert (done.status, done.stderr) == (1, "")
    assert re.match(r"cuwhy\[\d+\] error 1: host-pointer \(rank 2\)\n", done.stdout)
    cause, echoes = done.stdout.split("may only be echoes")
    assert f"ranks.cu:{LINE}" in cause and "api-error (ranks 0-1, 3)" in echoes
    assert "never started" not in done.stdout and "without a summary" not in done.stdout


def test_sarif(log):
    first, *rest = json.loads(run(CUWHY, "report", "--format=sarif", log).stdout)["runs"][0][
        "results"
    ]
    assert first["ruleId"] == "host-pointer" and "rank 2" in first["message"]["text"]
    assert first["locations"][0]["physicalLocation"]["region"]["startLine"] == LINE
    assert [result["level"] for result in rest] == ["note"]


def test_html(log):
    first = run(CUWHY, "report", "--format=html", log).stdout.split("<article")[1]
    for part in ["host-pointer", "rank 2", "// the cause", "class=path"]:
        assert part in first
