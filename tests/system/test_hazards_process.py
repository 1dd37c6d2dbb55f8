"""Living in a process: fork, exit, descriptors, logs that fail, and odd machines and arguments."""

import json
import shutil
import signal

import pytest
from harness import LIBRARY
from hazards import MODES, checks, program, unharmed, watched


def process(*arguments, **options):
    return unharmed(program("process.c"), *arguments, **options)


def devices(*arguments, **options):
    return unharmed(program("devices.c"), *arguments, **options)


def summaries(done):
    return [record for record in done.records if record["type"] == "summary"]


def test_child_forked_before_cuda_starts_is_checked_by_itself():
    done = process("fork_before_start")
    child, parent = summaries(done)
    assert (child["errors"], parent["errors"]) == (1, 0)
    assert [finding["pid"] for finding in done.findings] == [child["pid"]]


def test_child_does_not_inherit_its_parents_errors():
    done = watched(program("process.c"), "fork_after_error", env={"CUWHY_EXITCODE": "9"})
    assert (done.status, done.stdout) == (9, "carried on\nchild 0\n")
    assert len(summaries(done)) == 1


def test_cuda_in_a_forked_child_is_explained():
    (finding,) = process("cuda_in_forked_child").findings
    assert "fork" in json.dumps(finding["details"] + [finding["message"]])


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_exit_handler_frees_before_leaks_are_counted(mode):
    done = process("free_in_exit_handler", env={"CUWHY_CHECKS": "+leak", **mode})
    assert (done.stdout, checks(done)) == ("freed: 0\n", [])


def test_error_in_a_destructor_sets_the_exit_code_and_output_is_flushed():
    done = watched(program("process.c"), "error_in_destructor", env={"CUWHY_EXITCODE": "9"})
    assert (done.status, done.stdout, done.summary["errors"]) == (9, "still in the buffer", 1)


def test_reused_descriptor_is_neither_written_nor_closed(tmp_path):
    done = process("reuse_descriptors", tmp_path / "data")
    assert set((tmp_path / "data").read_text()) == {"x"}
    assert checks(done) == ["bad-free"]


def test_relative_log_survives_closed_descriptors_and_a_new_directory(tmp_path):
    done = process("close_descriptors", env={"CUWHY_LOG": "log"}, cwd=tmp_path)
    assert "bad-free" in (tmp_path / "log").read_text()
    assert done.findings[0]["location"]["function"] == "free_twice"


@pytest.mark.parametrize("trouble", ["no_descriptor_left", "stderr_is_a_broken_pipe"])
def test_finding_reaches_the_json_log_despite(trouble):
    assert checks(process(trouble)) == ["bad-free"]


def test_file_size_limit_does_not_kill_the_program():
    assert "bad-free" in process("file_size_limit").stderr


@pytest.mark.parametrize("variable", ["CUWHY_LOG", "CUWHY_JSON"])
@pytest.mark.parametrize("path", ["/dev/full", "/dev/null/log"])
def test_log_that_cannot_be_written_is_named_once_and_nothing_is_lost(variable, path):
    done = process("faulty", env={variable: path})
    assert done.stderr.count(f"cannot write {path}") == 1
    assert "bad-free" in done.stderr


def test_library_without_its_helper_still_reports(tmp_path):
    (tmp_path / "lib").mkdir()
    alone = shutil.copy(LIBRARY, tmp_path / "lib")
    done = watched(program("process.c"), "faulty", preload=[alone])
    assert (done.status, done.stdout, checks(done)) == (0, "carried on\n", ["bad-free"])
    assert {"module", "offset"} <= done.findings[0]["location"].keys()


def test_sigkill_loses_no_finding():
    done = process("killed", status=-signal.SIGKILL)
    assert checks(done) == ["bad-free", "host-pointer"]
    assert done.stderr.endswith("\n")


@pytest.mark.parametrize(("pageable", "severity"), [("0", "error"), ("1", "warning")])
def test_pageable_access_makes_host_pointers_warnings(pageable, severity):
    done = devices("host_pointers", env={"DRYRUN_PAGEABLE_ACCESS": pageable})
    found = [(finding["check"], finding["severity"]) for finding in done.findings]
    assert found == [("shallow-copy", severity), ("host-pointer", severity)]


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_reset_of_one_device_leaves_the_other_alone(mode):
    done = devices("two_devices", env={"DRYRUN_DEVICE_COUNT": "2", **mode})
    assert (checks(done), done.summary["launches"]) == ([], 3)
    assert len({device["uuid"] for device in done.records[0]["devices"]}) == 2


def test_old_driver_is_enough():
    old = {"DRYRUN_DRIVER_VERSION": "12000"}
    assert checks(devices("host_pointers", env=old)) == ["shallow-copy", "host-pointer"]
    assert checks(process("keeps_errno", env=old)) == ["bad-free"]


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_fault_still_reaches_the_program(mode):
    done = devices("three_launches", env={"DRYRUN_FAULT": "follow", **mode})
    assert done.stdout == "0\n0\n700\n"
    assert done.findings[0]["check"] == "kernel-fault"
    assert "follow" in done.findings[0]["kernel"]


def test_pinned_memory_that_the_host_cannot_read():
    assert not devices("protected_pinned_memory").findings


def test_sandbox_that_denies_process_vm_readv():
    assert checks(devices("in_a_sandbox")) == ["shallow-copy", "host-pointer"]


@pytest.mark.parametrize("mode", [*MODES, {"CUWHY_VERBOSE": "1"}], ids=str)
def test_garbage_arguments_get_the_drivers_own_answers(mode):
    assert len(devices("garbage", env=mode).findings) > 20
