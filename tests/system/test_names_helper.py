"""The helper process must not disturb its host, and a report must survive without it."""

import re
import shutil
import subprocess

import pytest
from names_probe import HELPER, answers, c_program, install, needs_helper


@pytest.fixture
def host():
    return c_program("host.c", "-g")


def assert_line(found):
    assert found
    for site in found:
        place = site["location"]
        assert (place["line"], place["function"], site["call"]) == (site["watched"], "ask", None)


def script(folder, body):
    path = folder / "fake-helper"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@needs_helper
@pytest.mark.parametrize(
    "way", ["plain", "ignoring-children", "reaping", "threads", "closed-streams"]
)
def test_host_notices_nothing(tmp_path, host, way):
    assert_line(answers(install(tmp_path), host, way))


@needs_helper
def test_host_is_process_one(tmp_path, host):
    unshare = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("no user namespaces")
    assert_line(answers(install(tmp_path), *unshare, host, "reaping"))


@needs_helper
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_sanitized_host(tmp_path, sanitizer):
    host = c_program("host.c", "-g", f"-fsanitize={sanitizer}")
    probe = install(tmp_path, flags=("-DWITHOUT_WATCHING",))
    assert_line(answers(probe, "setarch", "--addr-no-randomize", host, "reaping"))


@needs_helper
@pytest.mark.skipif(not shutil.which("valgrind"), reason="no valgrind")
def test_host_under_valgrind(tmp_path, host):
    assert_line(answers(install(tmp_path), "valgrind", "--error-exitcode=1", host))


@needs_helper
@pytest.mark.parametrize("way", ["deleted", "elsewhere"])
def test_relative_or_deleted_program(tmp_path, host, way):
    shutil.copy(host, tmp_path / "app")
    found = answers(install(tmp_path), "./app", way, cwd=tmp_path)
    assert_line(found)
    assert found[0]["location"]["module"] == str(tmp_path / "app")


@needs_helper
@pytest.mark.parametrize("flags", ["-gdwarf-4", "-g1", "-g -gz", "-g -O2 -flto"])
def test_kinds_of_debug_info(tmp_path, flags):
    assert_line(answers(install(tmp_path), c_program("host.c", *flags.split())))


@needs_helper
@pytest.mark.skipif(not shutil.which("clang"), reason="no clang")
def test_clang_with_no_address_index(tmp_path):
    assert_line(answers(install(tmp_path), c_program("host.c", "-g", "-O2", compiler="clang")))


@needs_helper
def test_debug_file_is_found_by_build_id(tmp_path):
    program = c_program("host.c", "-g", "-Wl,--build-id=0xabcdef0123456789")
    (tmp_path / "debug/.build-id/ab").mkdir(parents=True)
    shutil.copy(program, tmp_path / "debug/.build-id/ab/cdef0123456789.debug")
    subprocess.run(["objcopy", "--strip-all", program, tmp_path / "app"], check=True)
    with_debug_folder = [
        *("unshare", "--map-root-user", "--mount", "sh", "-c"),
        'mount --bind debug /usr/lib/debug && exec "$0"',
    ]
    if subprocess.run([*with_debug_folder, "true"], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("no user namespaces, or no /usr/lib/debug")
    assert_line(answers(install(tmp_path), *with_debug_folder, "./app", cwd=tmp_path))


def test_helper_inherits_nothing(tmp_path, host):
    seen = tmp_path / "seen"
    body = f"exec >{seen}; cat /proc/$$/environ; ls -l /proc/$$/fd /proc/$PPID/fd"
    probe = install(tmp_path, helper=script(tmp_path, body))
    with open(tmp_path / "private", "w") as private:
        env = {"LD_PRELOAD": str(probe), "DEBUGINFOD_URLS": "file:///nowhere"}
        answers(probe, host, env=env, pass_fds=[private.fileno()])
    assert "socket:" in seen.read_text()
    assert not re.search("LD_PRELOAD|DEBUGINFOD|/private|pipe:", seen.read_text())


@pytest.mark.parametrize(
    ("body", "advice"),
    [(None, "not installed"), ("exit 1", "failed"), ("echo nonsense >&0", "failed")],
)
def test_missing_or_broken_helper_leaves_module_offset_and_build_id(tmp_path, host, body, advice):
    (site,) = answers(install(tmp_path, helper=body and script(tmp_path, body)), host)
    place = site["location"]
    assert advice in site["advice"]
    assert place["module"] == str(host)
    assert f"Build ID: {place['build_id']}\n" in subprocess.check_output(
        ["readelf", "-n", host], text=True
    )
    line = subprocess.check_output(["addr2line", "-e", host, hex(place["offset"])], text=True)
    assert f"host.c:{site['watched']}" in line


def test_exported_function_is_named_without_the_helper(tmp_path):
    (site,) = answers(install(tmp_path, helper=None), c_program("host.c", "-rdynamic"))
    assert "main" in [frame["function"] for frame in site["frames"]]


@needs_helper
def test_helper_run_by_hand_says_what_it_is():
    done = subprocess.run([HELPER], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 2
    assert "started by cuwhy" in done.stderr
