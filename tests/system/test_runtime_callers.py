"""CUPTI waits while only PyTorch calls the runtime, and starts for any other code that does."""

import platform
import sys

import pytest
from harness import SIMULATOR
from hazards import checks, toolkit_headers, watched
from pools import SOURCES, linked_with, named_library

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="CUPTI never waits here")

RUNTIME = SIMULATOR / "libcudart.so"
UNNOTICED = "an extension loaded without CUPTI"


def library(source, name, *flags):
    return named_library(source, name, f"-I{toolkit_headers()}", *flags)


def extension(*flags):
    return library("bad_kind.c", "extension.so", *flags)


def run_script(scenario, other=None, torch_flags=(), **env):
    c10 = library("c10_device.c", "libc10_cuda.so", RUNTIME)
    cpu = library("torch_cpu.cpp", "libtorch_cpu.so", "-std=c++17", *torch_flags)
    flags = ("-std=c++17", *torch_flags, *linked_with(cpu))
    bindings = library("torch_python.cpp", "libtorch_python.so", *flags)
    words = (SOURCES / "runtime_callers.py", scenario, c10, bindings, other or extension(RUNTIME))
    done = watched(sys.executable, *words, env={"CUWHY_CUPTI": "", **env})
    assert done.status == 0, done.stderr
    return done


def coverage(done):
    """CUPTI's state, then the reasons for reduced checking."""
    totals = done.summary["coverage"]
    return [totals["cupti"], *(each["reason"] for each in totals["degraded"])]


@pytest.mark.parametrize(
    "scenario", ["start", "loaded_in_a_child", "fork_while_the_loader_is_locked"]
)
def test_pytorch_alone_needs_no_cupti(scenario):
    done = run_script(scenario)
    assert (done.findings, coverage(done)) == ([], ["not needed"])


def test_library_of_a_framework_starts_no_cupti():
    done = run_script("loaded_later", library("bad_kind.c", "libtorch_cuda.so", RUNTIME))
    assert coverage(done) == ["not needed"]


def test_pytorchs_missing_device_is_found_without_cupti():
    done = run_script("missing_device")
    assert (done.stdout, checks(done), coverage(done)) == ("101\n", ["api-error"], ["not needed"])
    assert done.findings[0]["call"] == "cudaSetDevice"


def test_pytorchs_missing_device_is_found_once_with_cupti():
    done = run_script("missing_device_beside_an_extension")
    assert checks(done) == ["copy-direction", "api-error"]
    assert "repeat" not in done.stderr


@pytest.mark.parametrize("linked", [(RUNTIME,), ()], ids=["linked", "not linked"])
@pytest.mark.parametrize("scenario", ["loaded_first", "loaded_later", "new_operator"])
def test_rejected_call_of_an_extension_is_found(scenario, linked):
    done = run_script(scenario, extension("-DAS_OPERATOR", *linked))
    assert (checks(done), coverage(done)) == (["copy-direction"], ["active"])


def test_rejected_call_through_ctypes_is_found():
    assert checks(run_script("runtime_through_ctypes", RUNTIME)) == ["copy-direction"]


@pytest.mark.parametrize("scenario", ["operator_that_was_found_before", "noticed_at_a_later_load"])
def test_totals_say_that_an_extension_went_unnoticed(scenario):
    done = run_script(scenario, extension("-DAS_OPERATOR", RUNTIME))
    assert UNNOTICED in coverage(done)


@pytest.mark.parametrize("scenario", ["loaded_in_a_capture", "loaded_behind_a_host_function"])
def test_cupti_does_not_start_when_that_could_do_harm_and_the_totals_say_so(scenario):
    done = run_script(scenario)
    assert (checks(done), coverage(done)) == (["copy-direction"], ["active", UNNOTICED])


def test_cupti_does_not_wait_in_a_pytorch_that_finds_operators_otherwise():
    done = run_script("start", torch_flags=["-DgetAllSortedOperatorsFor=renamed"])
    assert coverage(done) == ["active"]


@pytest.mark.parametrize(
    "env", [{"CUWHY_SYNC": "1"}, {"CUWHY_CUPTI": str(SIMULATOR / "libcupti.so")}], ids=str
)
def test_cupti_starts_at_once_when_it_is_named_or_its_cost_does_not_matter(env):
    assert coverage(run_script("start", **env)) == ["active"]
