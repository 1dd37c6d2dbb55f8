"""Races between streams and with the host are found, and their correct twins are silent."""

import functools
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import CUWHY, PROGRAMS, Run, build_cuda, cuwhy, marked_line, run, said, with_driver

SOURCE = PROGRAMS / "stream_order.cu"
SCENARIOS = re.findall(r"^SCENARIO\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
WITHOUT_FAULTY_TWIN = {
    "pool_hands_one_address_to_two_streams",
    "host_function_wakes_another_thread",
    "host_polls_a_downloaded_atomic",
    "libraries_run_on_two_streams",
    "source_is_freed",
    "source_is_filled_by_a_host_function",
    "source_is_filled_by_a_download",
    "source_is_filled_by_a_kernel",
    "target_cannot_be_watched",
    "neighbours_of_a_target_are_used",
}
ONLY_UNDER_DEEP = {
    "another_thread_waits",
    "target_is_summed",
    "target_is_copied_out",
    "scalar_target_is_printed",
    "last_of_many_targets_is_not_waited_for",
}
MENTIONS = {
    "event_is_recorded_too_late": "its event had not been recorded yet",
    "pageable_upload_is_still_on_its_way": "returns before an upload from pageable memory",
    "parts_overlap_in_the_middle": "bytes 1332 to 1335 of the 4096 bytes",
    "kernels_share_a_variable": "`counter`",
    "indices_are_unknown": "some of the 4194304 bytes",
    "threads_have_their_own_default_streams": "the default stream of thread 2",
    "pool_memory_is_used_before_its_allocation": "that cudaMallocAsync allocates",
    "pool_memory_is_freed_under_its_reader": "cudaFreeAsync frees memory that kernel twice",
    "captured_branches_share_a_buffer": "in another branch of its graph",
    "graph_frees_under_another_branch": "A free node frees",
    "source_is_changed": "changed within bytes 2048 to 2559",
    "source_is_unregistered": "cudaHostUnregister unregisters the pinned source",
}
UNWATCHED = "host memory of some copies not watched"


@functools.cache
def binary() -> Path:
    return build_cuda(SOURCE, *with_driver())


def scenario(name: str, *words: str, flags: tuple[str, ...] = ()) -> Run:
    deep = ["--deep"] if name in ONLY_UNDER_DEEP else []
    done = cuwhy(*deep, *flags, "--error-exitcode=0", "--", binary(), name, *words)
    assert done.status == 0, done.stderr
    return done


def the_race(name: str, flags: tuple[str, ...] = ()) -> dict:
    done = scenario(name, "faulty", flags=flags)
    degraded = done.summary["coverage"]["degraded"]
    if (
        any(each["reason"] == UNWATCHED and "fix" in each for each in degraded)
        and not done.findings
    ):
        pytest.skip("this system forbids watchpoints, and the totals say so")
    assert [finding["check"] for finding in done.findings] == ["stream-race"], done.stderr
    return done.findings[0]


def related(finding: dict) -> set[tuple[str, int]]:
    return {(place["role"], place["line"]) for place in finding["related"]}


@pytest.mark.parametrize("flags", [(), ("--deep",)], ids=str)
@pytest.mark.parametrize("name", SCENARIOS)
def test_correct_program_is_silent(name: str, flags: tuple[str, ...]) -> None:
    done = scenario(name, flags=flags)
    assert not done.findings, done.stderr


@pytest.mark.parametrize("name", [name for name in SCENARIOS if name not in WITHOUT_FAULTY_TWIN])
def test_one_missing_wait_is_one_finding(name: str) -> None:
    assert MENTIONS.get(name, "fix") in said(the_race(name))


@pytest.mark.parametrize("flag", ["--sync", "--guard"])
def test_waits_of_cuwhy_hide_no_race(flag: str) -> None:
    assert "Kernel twice" in the_race("event_is_recorded_too_early", (flag,))["message"]


def test_report_names_both_sides_the_last_order_and_the_call_to_add() -> None:
    race = the_race("event_is_recorded_too_early")
    assert race["location"]["line"] == marked_line(SOURCE, "the launch of consume")
    assert related(race) >= {
        ("used", marked_line(SOURCE, "the load of twice")),
        ("conflicts", marked_line(SOURCE, "the launch of produce")),
        ("conflicts", marked_line(SOURCE, "the store of fill")),
        ("ordered", marked_line(SOURCE, "the wait for the early event")),
    }
    assert "call cudaEventRecord on stream 1" in said(race)
    assert "cudaStreamWaitEvent for that event on stream 2" in said(race)


def test_a_node_is_named_where_it_was_captured() -> None:
    assert related(the_race("captured_branches_share_a_buffer")) >= {
        ("conflicts", marked_line(SOURCE, "the launch of produce")),
        ("used", marked_line(SOURCE, "the launch of consume")),
    }


@pytest.mark.parametrize(
    ("name", "mark"),
    [("target_is_summed", "the early read"), ("target_is_copied_out", "the early memcpy")],
)
def test_an_early_read_is_named_by_its_line(name: str, mark: str) -> None:
    race = the_race(name)
    assert race["location"]["line"] == marked_line(SOURCE, "the download")
    assert ("conflicts", marked_line(SOURCE, mark)) in related(race)


def test_work_that_a_flag_may_order_is_counted_as_unchecked() -> None:
    degraded = scenario("stream_waits_for_a_value").summary["coverage"]["degraded"]
    assert "work behind a flag or a host function" in [each["reason"] for each in degraded]


def test_the_totals_say_how_to_allow_watchpoints() -> None:
    done = scenario("target_cannot_be_watched", flags=("--deep",))
    fixes = {each["reason"]: each.get("fix", "") for each in done.summary["coverage"]["degraded"]}
    assert "perf_event_open" in fixes[UNWATCHED]


def test_the_check_can_be_turned_off() -> None:
    assert not scenario("source_is_changed", "faulty", flags=("--checks=-stream-race",)).findings


def test_html_draws_the_lanes_and_the_missing_edge(tmp_path: Path) -> None:
    done = scenario("event_is_recorded_too_early", "faulty")
    done.findings[0]["race"]["lanes"][0]["name"] += " <b>"
    log = tmp_path / "log.jsonl"
    log.write_text("".join(json.dumps(record) + "\n" for record in done.records))
    page = run(CUWHY, "report", "--format=html", log).stdout
    drawing = ElementTree.fromstring(
        f"<svg>{re.search('<svg.*?>(.*)</svg>', page, re.DOTALL)[1]}</svg>"
    )
    groups = [(g.get("class"), [text.text for text in g.iter("text")]) for g in drawing.iter("g")]
    produce, consume, wait = (
        marked_line(SOURCE, mark)
        for mark in (
            "the launch of produce",
            "the launch of consume",
            "the wait for the early event",
        )
    )
    assert groups == [
        ("lane", ["stream 1 <b>", "fill writes", f"stream_order.cu:{produce}"]),
        ("lane", ["stream 2", "twice reads", f"stream_order.cu:{consume}"]),
        ("ordered", [f"cudaStreamWaitEvent, line {wait}"]),
        ("missing", ["missing:", "cudaStreamWaitEvent"]),
    ]


@pytest.mark.parametrize(("words", "checks"), [((), set()), (("faulty",), {"stream-race"})])
def test_work_that_overtakes_another_threads_is_still_ordered_behind_it(words, checks) -> None:
    program = build_cuda(PROGRAMS / "overtaken_thread.cu", "-Xlinker=--export-dynamic")
    done = cuwhy(program, *words, simulated=True)
    assert {finding["check"] for finding in done.findings} == checks, done.stderr
    assert done.summary["launches"] > 10
