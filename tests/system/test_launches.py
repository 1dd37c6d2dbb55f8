"""Every way of launching is checked, once for each place, and before the launch is made."""

import signal

import pytest
from harness import PROGRAMS, build_cuda, cuwhy, marked_line, said, with_driver
from hazards import toolkit_headers

SOURCE = PROGRAMS / "routes.cu"


def launch(route, *flags):
    return cuwhy(*flags, build_cuda(SOURCE, *with_driver()), route)


@pytest.mark.parametrize("route", ["chevrons", "extended", "cooperative", "extra", "loop"])
def test_each_route_is_checked(route):
    [finding] = [f for f in launch(route).findings if "caused_by" not in f]
    assert (finding["check"], finding["location"]["line"]) == (
        "host-pointer",
        marked_line(SOURCE, route),
    )
    assert "argument 2" in said(finding) and "host stack" in said(finding)


def test_a_launch_that_cannot_run_is_not_rehearsed():
    assert [f["check"] for f in launch("oversized").findings] == ["launch-config"]


@pytest.mark.parametrize("route", ["chevrons", "oversized"])
def test_halt_stops_before_the_call(route):
    run = launch(route, "--halt")
    assert (run.status, run.stdout, len(run.findings)) == (-signal.SIGABRT, "", 1)


def test_a_kernel_from_nvrtc_is_rehearsed():
    if not (toolkit_headers() / "nvrtc.h").exists():
        pytest.skip("this toolkit has no NVRTC")
    libraries = ("-lnvrtc", f"-Xlinker=-rpath={toolkit_headers().parent / 'lib'}", *with_driver())
    [finding] = cuwhy(build_cuda(PROGRAMS / "compiled_at_run_time.cu", *libraries)).findings
    assert finding["check"] == "shallow-copy" and "all 4 elements" in said(finding)
