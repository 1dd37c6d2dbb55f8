"""A failure that the runtime or a framework handles is not the user's; a real one still is."""

import sys

import pytest
from harness import PROGRAMS, build, marked_line
from hazards import DRIVER, library, program, unharmed


def checks(run):
    return [finding["check"] for finding in run.findings]


@pytest.mark.parametrize(
    ("scenario", "in_program", "in_library"),
    [
        ("retry_without_context", [], []),
        ("try_a_kind_of_memory", ["api-error"], []),
        ("free_again", ["bad-free"], ["bad-free"]),
    ],
)
def test_whose_failure_it_is(scenario, in_program, in_library):
    assert checks(unharmed(program("probes.c"), scenario)) == in_program
    call = f"import ctypes; ctypes.CDLL({str(library('probes.c', *DRIVER))!r}).{scenario}()"
    assert checks(unharmed(sys.executable, "-c", call)) == in_library


def test_a_driver_that_is_too_old_is_named_but_asking_its_version_is_fine(tmp_path):
    driver = library("old_driver.c", "-Wl,-Bsymbolic", "-Wl,-soname,libcuda.so.1")
    (tmp_path / "libcuda.so.1").symlink_to(driver)
    source, env = PROGRAMS / "first_call.cu", {"LD_LIBRARY_PATH": str(tmp_path)}
    [finding] = unharmed(build(source, "-g"), env=env).findings
    assert finding["first_failure"] and "supports CUDA 11.8" in finding["message"]
    assert finding["location"]["line"] == marked_line(source, "first")
    assert unharmed(build(source, "-g"), "version", env=env).findings == []


def test_copies_of_hundreds_of_threads_are_all_seen():
    assert checks(unharmed(program("probes.c"), "crowd")) == []
