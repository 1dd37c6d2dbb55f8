"""--guard finds stray writes, and the program does not notice it."""

import pytest
from harness import PROGRAMS, build_cuda, cuwhy, marked_line, needs_gpu, said, with_driver

SOURCE = PROGRAMS / "guarded.cu"
SIZES = [1001, 4 << 20]


def guarded(*arguments):
    return cuwhy("--guard", build_cuda(SOURCE, *with_driver()), *arguments)


@needs_gpu
@pytest.mark.parametrize("scene", ["direct", "pooled", "stored"])
@pytest.mark.parametrize(("size", "index"), [(1001, 1001), (1024, -1), (4 << 20, (4 << 20) + 300)])
def test_a_stray_write_names_its_launch_and_offset(scene, size, index):
    [finding] = guarded(scene, size, index).findings
    assert finding["check"] == "overflow"
    assert finding["location"]["line"] == marked_line(
        SOURCE, "stored" if scene == "stored" else "direct"
    )
    assert f"byte {index}," in said(finding)


@pytest.mark.parametrize("scene", ["direct", "pooled", "stored"])
def test_the_last_byte_is_no_overflow(scene):
    run = guarded(scene, 1001, 1000)
    assert (run.status, run.findings) == (0, [])


@pytest.mark.parametrize("size", SIZES)
def test_alignment_extent_and_oversized_copies_stay_as_they_were(size):
    run = guarded("observe", size)
    assert run.stdout == f"1 1 1 {size} 0 1 1 0\n"
    assert [f["check"] for f in run.findings] == ["copy-bounds"] * 2


@needs_gpu
@pytest.mark.parametrize("size", SIZES)
def test_another_process_sees_the_same_bytes(size):
    run = guarded("share", size)
    assert (run.stdout, run.findings) == ("42 0\n", [])
