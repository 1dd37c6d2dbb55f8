"""A failure that the runtime or a framework handles is not the user's; a real one still is."""

import sys

import pytest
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
