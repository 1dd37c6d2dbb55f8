"""CUPTI waits while only PyTorch calls the runtime, and no rejected call is lost by that."""

import sys

import pytest
from harness import SIMULATOR
from hazards import checks, toolkit_headers, watched
from pools import SOURCES, named_library

RUNTIME = SIMULATOR / "libcudart.so"


def with_runtime(source, name, *flags):
    return named_library(source, name, f"-I{toolkit_headers()}", RUNTIME, *flags)


def run_script(scenario, other=None, **env):
    torch = with_runtime("c10_device.c", "libc10_cuda.so")
    other = other or with_runtime("bad_kind.c", "extension.so")
    script = SOURCES / "runtime_callers.py"
    done = watched(sys.executable, script, scenario, torch, other, env={"CUWHY_CUPTI": "", **env})
    assert done.status == 0, done.stderr
    return done


def cupti_state(done):
    return done.summary["coverage"]["cupti"]


@pytest.mark.parametrize("scenario", ["alone", "loaded_in_a_child"])
def test_pytorch_alone_needs_no_cupti_and_loses_nothing(scenario):
    done = run_script(scenario)
    assert (done.findings, cupti_state(done)) == ([], "not needed")
    assert done.summary["coverage"]["degraded"] == []


def test_pytorchs_missing_device_is_found_without_cupti():
    done = run_script("missing_device")
    assert (done.stdout, checks(done), cupti_state(done)) == ("101\n", ["api-error"], "not needed")
    assert done.findings[0]["call"] == "cudaSetDevice"


def test_pytorchs_missing_device_is_found_once_with_cupti():
    done = run_script("missing_device_beside_an_extension")
    assert checks(done) == ["copy-direction", "api-error"]
    assert "repeat" not in done.stderr


@pytest.mark.parametrize("scenario", ["loaded_first", "loaded_later", "loaded_in_a_capture"])
def test_rejected_call_of_an_extension_is_found(scenario):
    done = run_script(scenario)
    assert (checks(done), cupti_state(done)) == (["copy-direction"], "active")


def test_extension_that_nothing_looks_into_shows_at_the_next_driver_call():
    extension = with_runtime("bad_kind.c", "extension.so", "-DIN_CONSTRUCTOR")
    assert checks(run_script("only_loaded", extension)) == ["copy-direction"]


def test_rejected_call_through_ctypes_is_found():
    assert checks(run_script("runtime_through_ctypes", RUNTIME)) == ["copy-direction"]


def test_library_of_a_framework_starts_no_cupti():
    library = with_runtime("bad_kind.c", "libtorch_cuda.so")
    assert cupti_state(run_script("only_loaded", library)) == "not needed"


@pytest.mark.parametrize(
    "env", [{"CUWHY_SYNC": "1"}, {"CUWHY_CUPTI": str(SIMULATOR / "libcupti.so")}], ids=str
)
def test_cupti_starts_at_once_when_it_is_named_or_its_cost_does_not_matter(env):
    assert cupti_state(run_script("alone", **env)) == "active"
