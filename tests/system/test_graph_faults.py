"""Which node of a graph crashed, when its kernels have no PTX."""

import pytest
from harness import PROGRAMS, build, cuwhy, marked_line, said

SOURCE = PROGRAMS / "graph_faults.cu"


def crash(scene, launch, *flags, debug_info=True):
    """`launch` is the number of the kernel that the simulator lets crash."""
    program = build(SOURCE, "-w", "-gencode=arch=compute_90,code=sm_90", *["-g"] * debug_info)
    run = cuwhy(*flags, program, scene, env={"DRYRUN_FAULT": str(launch)})
    assert run.stdout.endswith("status 700\n")
    return run.findings[0]


def at(mark):
    return f"graph_faults.cu:{marked_line(SOURCE, mark)} "


@pytest.mark.parametrize(
    ("scene", "node"), [("freed", 3), ("freed_and_reused", 3), ("freed_in_many", 1001)]
)
def test_freed_memory_is_named_with_its_node(scene, node):
    finding = crash(scene, 2 * node + 1)
    assert (finding["check"], finding["kernel"]) == ("freed-pointer", "weigh(Operands)")
    assert finding["location"]["line"] == marked_line(SOURCE, "replayed")
    for words in (f"as node {node} ", at("weigh"), f"by cudaFree at {at('freed')}"):
        assert words in said(finding)


def test_a_word_of_no_known_type_counts_if_it_was_live_at_the_capture():
    finding = crash("freed", 7, debug_info=False)
    assert (finding["check"], finding["kernel"]) == ("freed-pointer", "weigh(Operands)")


@pytest.mark.parametrize(("scene", "launch"), [("old", 2), ("survived", 3)])
def test_a_freed_address_that_does_no_harm_is_not_blamed(scene, launch):
    finding = crash(scene, launch, debug_info=False)
    assert finding["check"] == "kernel-fault"
    assert finding["message"] == "A kernel of a graph used an illegal address."


@pytest.mark.parametrize(("scene", "launch"), [("branches", 4), ("updated", 9)])
def test_under_sync_a_fault_names_one_node(scene, launch):
    finding = crash(scene, launch, "--sync")
    assert (finding["check"], finding["kernel"]) == ("kernel-fault", "jump(int*, long)")
    assert at("far") in said(finding)
    assert f"argument 2 (long) = {1 << 40}" in said(finding)
    assert "one of" not in said(finding)


def test_a_cloned_node_gets_no_line_of_another_capture():
    finding = crash("cloned", 4, "--sync")
    assert finding["kernel"] == "jump(int*, long)"
    assert "last captured" not in said(finding)
    assert at("replayed") in said(finding)


@pytest.mark.parametrize("flags", [[], ["--sync"], ["--sync", "--deep"]])
def test_the_marks_of_sync_leave_graphs_and_their_updates_as_they_are(flags):
    run = cuwhy(*flags, build(SOURCE, "-w", "-arch=sm_90"), "correct")
    assert run.findings == []
    assert run.stdout.splitlines() == [
        "6 nodes, 1 root",
        "update 0",
        "set 0",
        "disable 0",
        "other shape 910",
        "3 nodes, 1 root",
        "sum 1142",
        "status 0",
    ]
