"""A framework's routine launches, and its copies between them, hide and cause no finding."""

import re

import pytest
from harness import HAS_GPU, build, build_cuda, cuwhy, said
from pools import SOURCES, with_name

# The scenario, and its check.
MISTAKES = {
    "bad_index_in_a_copy": "overflow",
    "bad_index_beside_a_copy": "overflow",
    "bad_index_under_a_captured_memset": "overflow",
    "unwritten_beside_a_memset": "unwritten-memory",
    "race_with_a_copy": "stream-race",
}
CORRECT = re.findall(r"^SCENARIO\((correct\w+)\)", (SOURCES / "routine.cu").read_text(), re.M)


@pytest.fixture(scope="module")
def program():
    name = "libtorch_cuda_operators.so"
    runtime = () if HAS_GPU else ("-cudart", "shared")
    flags = ("-shared", "-Xcompiler=-fPIC", "-gencode=arch=compute_90,code=sm_90", *runtime)
    library = with_name(build(SOURCES / "operators.cu", *flags, f"-Xlinker=-soname={name}"), name)
    linked = (f"-Xlinker={library}", f"-Xlinker=-rpath={library.parent}")
    return build_cuda(SOURCES / "routine.cu", "--extended-lambda", *linked)


@pytest.mark.parametrize("scenario", MISTAKES)
def test_mistake_is_found(program, scenario):
    done = cuwhy("--execute=off", program, scenario)
    assert [finding["check"] for finding in done.findings] == [MISTAKES[scenario]], done.stderr


@pytest.mark.parametrize("scenario", CORRECT)
def test_correct_program_is_silent(program, scenario):
    done = cuwhy("--execute=off", program, scenario)
    assert (done.stdout, done.findings) == ("cudaSuccess\n", []), done.stderr


def test_fault_names_the_argument_of_a_routine_launch(program):
    done = cuwhy("--execute=off", program, "host_pointer", env={"DRYRUN_FAULT": "101"})
    assert done.findings[0]["check"] == "host-pointer", done.stderr
    assert "argument 2" in said(done.findings[0])


def test_postmortem_keeps_long_arguments(program):
    words = ("--execute=off", "--postmortem", program, "host_pointer_in_long_arguments")
    done = cuwhy(*words, env={"DRYRUN_FAULT": "101"})
    assert done.findings[0]["check"] == "host-pointer", done.stderr


def test_routine_launches_are_counted_as_unchecked(program):
    coverage = cuwhy("--execute=off", program, "correct_wait_for_a_copy").summary["coverage"]
    assert {each["reason"]: each["launches"] for each in coverage["degraded"]}["no PTX"] == 100
