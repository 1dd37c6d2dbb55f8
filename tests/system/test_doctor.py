"""`cuwhy doctor`, with the simulator as the machine's driver."""

import re

from harness import CUWHY, ROOT, SIMULATOR, build, run

SOURCE = ROOT / "kernels/cases/bad/vector_data_passed_to_kernel.cu"


def facts_of(*arguments, **env):
    done = run(CUWHY, "doctor", *arguments, env={"LD_LIBRARY_PATH": str(SIMULATOR), **env})
    assert done.status == 0
    return dict(re.findall(r"^  (\S.*?)  +(.*)$", done.stdout, re.M)), done.stdout


def test_the_machine():
    facts, output = facts_of(DRYRUN_DEVICE="sm_86", CUWHY_CUPTI="off")
    assert "sm_86; cannot read pageable" in facts["GPU"]
    assert facts["CUPTI"].startswith("off") and "--cupti" in output
    assert "missing" not in output


def test_cupti_is_found_in_pips_folder(tmp_path):
    folder = tmp_path / "env [1]/lib/python3.12/site-packages/nvidia/cuda_cupti/lib"
    folder.mkdir(parents=True)
    (folder / "libcupti.so.12").symlink_to(next(SIMULATOR.glob("libcupti.so.*")))
    facts, _ = facts_of(VIRTUAL_ENV=str(tmp_path / "env [1]"))
    assert facts["CUPTI"] == str(folder / "libcupti.so.12")


def test_a_program_built_for_the_best_reports():
    facts, output = facts_of(
        build(SOURCE, "-w", "-g", "-lineinfo", "-arch=sm_90", "-cudart", "shared")
    )
    assert (facts["PTX"], facts["debug info"], facts["GPU lines"]) == ("sm_90", "yes", "yes")
    assert facts["dry run"] == "possible" and "Compile with" not in output


def test_a_release_build_gets_the_flags_that_would_help():
    program = build(SOURCE, "-w", "-gencode=arch=compute_80,code=sm_80", "-Xlinker", "-s")
    facts, output = facts_of(program)
    assert (facts["runtime"], facts["GPU code"], facts["PTX"]) == ("static", "sm_80", "none")
    for advice in ["no image for this GPU", "-arch=sm_90", "with -g", "-cudart shared"]:
        assert advice in output


def test_what_is_not_a_program():
    assert "not a 64-bit ELF" in facts_of(SOURCE)[0]["file"]
    assert run(CUWHY, "doctor", "no-such-program").status == 2
