"""The user's own frame and the call that it made, from the stacks of real nvcc binaries."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from names_probe import SOURCES, answers, cuda_program, install, marked_lines, needs_helper

pytestmark = needs_helper

WATCHED = marked_lines("sites.cu", "WATCHED")
FAULTS = marked_lines("faults.cu", "FAULTS")
NAMELESS_ENTRY_POINTS = {
    "__cudaPushCallConfiguration",
    "__cudaPopCallConfiguration",
    "__cudaGetKernel",
}
BUILDS = [
    "",
    "-O3",
    "-cudart shared",
    "-O2 -cudart shared -Xcompiler -fPIC,-fno-plt --default-stream per-thread",
    "-O1 -rdc=true -Xcompiler -fno-pie,-no-pie",
]


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    return install(tmp_path_factory.mktemp("tree"))


def with_lines(flags):
    return cuda_program("sites.cu", "-g", *flags.split())


def copy_of(program, folder, *objcopy_flags):
    copy = folder / f"copy{''.join(objcopy_flags[:1])}"
    subprocess.run(["objcopy", *objcopy_flags, program, copy], check=True)
    return copy


def sites(probe, program, **options):
    found = answers(probe, program, **options)
    assert {site["watched"] for site in found} == set(WATCHED)
    return found


def assert_lines(found):
    for site in found:
        place = site["location"]
        assert (place["file"], place["line"]) == (str(SOURCES / "sites.cu"), site["watched"]), site
        assert (place["function"], site["call"]) == WATCHED[site["watched"]], site


@pytest.mark.parametrize("flags", BUILDS)
def test_line_function_and_call(probe, flags):
    found = sites(probe, with_lines(flags))
    assert_lines(found)
    assert all(site["advice"] is None for site in found)
    assert not any("libprobe" in frame["module"] for site in found for frame in site["frames"])


@pytest.mark.parametrize("flags", BUILDS)
def test_function_and_call_without_debug_info(probe, flags, tmp_path):
    for site in sites(probe, copy_of(with_lines(flags), tmp_path, "--strip-debug")):
        assert (site["location"]["function"], site["call"]) == WATCHED[site["watched"]], site
        assert site["location"]["file"] is None
        assert "-g" in site["advice"]


@pytest.mark.parametrize("flags", BUILDS)
def test_stripped_binary_gives_the_call_and_an_offset_in_the_users_code(probe, flags, tmp_path):
    program = with_lines(flags)
    bare = copy_of(program, tmp_path, "--strip-all")
    checked = set()
    for full, stripped in zip(sites(probe, program), sites(probe, bare), strict=True):
        functions = {frame["function"] or "": frame["offset"] for frame in full["frames"]}
        if "shared" not in flags and NAMELESS_ENTRY_POINTS & set(functions):
            continue
        assert stripped["call"] == full["call"], stripped
        # Only its name tells a C++ overload in cuda_runtime.h, or a stub that is called directly.
        lookalike = r"cuda\w+<.*" + ("|__device_stub_.*" if "-O" in flags else "")
        allowed = [offset for name, offset in functions.items() if re.fullmatch(lookalike, name)]
        assert stripped["location"]["offset"] in [full["location"]["offset"], *allowed], stripped
        checked.add(full["watched"])
    assert checked == set(WATCHED)


@pytest.mark.parametrize("flags", BUILDS[:2])
@pytest.mark.parametrize("logged", ["--strip-all", "--strip-dwo"])
def test_logged_stack_gets_lines_from_a_debug_file(probe, flags, logged, tmp_path):
    program = with_lines(flags)
    debug_file = copy_of(program, tmp_path, "--only-keep-debug")
    env = {"PROBE_DEBUG_FILE": str(debug_file)}
    found = sites(probe, copy_of(program, tmp_path, logged), env=env)
    assert_lines(found)
    depths = [len(site["frames"]) for site in sites(probe, program)]
    assert [len(site["frames"]) for site in found] == depths


def test_debug_file_of_another_build_is_refused(probe):
    assert answers(probe, with_lines(""), env={"PROBE_DEBUG_FILE": str(with_lines("-O3"))}) == []


def test_debug_link_is_followed(probe, tmp_path):
    program = with_lines("-O3")
    debug_file = copy_of(program, tmp_path, "--only-keep-debug", "--compress-debug-sections")
    linked = copy_of(program, tmp_path, "--strip-all", f"--add-gnu-debuglink={debug_file}")
    assert_lines(sites(probe, linked))


def test_any_path_survives(probe, tmp_path):
    program = shutil.copy(with_lines(""), tmp_path / "a b\tc\nd é")
    found = sites(probe, program)
    assert_lines(found)
    assert found[0]["location"]["module"] == str(program)


@pytest.mark.parametrize("level", ["-O0", "-O3"])
@pytest.mark.parametrize("line", FAULTS)
def test_faulting_instruction(probe, level, line):
    (site,) = answers(probe, cuda_program("faults.cu", "-g", level), line)
    function, call = FAULTS[line]
    place = site["location"]
    assert (place["file"], place["line"]) == (str(SOURCES / "faults.cu"), line), site
    assert place["function"] == function
    assert call == "*" or (site["call"] or "-") == call, site


@pytest.mark.parametrize("line", [n for n, (_, call) in FAULTS.items() if "::" in call])
def test_library_templates_are_known_by_namespace(probe, line, tmp_path):
    program = copy_of(cuda_program("faults.cu", "-g", "-O0"), tmp_path, "--strip-debug")
    (site,) = answers(probe, program, line)
    assert (site["location"]["function"], site["call"]) == FAULTS[line]


def test_toolkit_headers_are_known_wherever_they_lie(probe):
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    moves = [f"-fdebug-prefix-map={old}=/home/ada/sdk" for old in (toolkit, "/usr/local/cuda")]
    program = cuda_program("faults.cu", "-g", "-Xcompiler", ",".join(moves))
    line = next(number for number, (_, call) in FAULTS.items() if call == "*")
    (site,) = answers(probe, program, line)
    assert site["location"]["line"] == line
    assert "cuda_fp16" in site["frames"][0]["file"]


def test_call_into_a_vendor_library(probe):
    try:
        program = cuda_program("vendor.cu", "-g", "-lcublas")
    except subprocess.CalledProcessError:
        pytest.skip("the toolkit has no cuBLAS")
    found = answers(probe, program)
    assert found
    for site in found:
        assert (site["location"]["line"], site["call"]) == (site["watched"], "cublasCreate")
