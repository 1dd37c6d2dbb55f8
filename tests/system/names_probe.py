"""Runs programs against src/names alone, through the library in programs/names/probe.c."""

import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PREFIX, PROGRAMS, ROOT, build

SOURCES = PROGRAMS / "names"
HELPER = PREFIX / "lib/cuwhy/cuwhy-symbolize"

needs_helper = pytest.mark.skipif(not HELPER.exists(), reason="built without libdw")
BASE_SOURCES = ("install_tree.c", "place.c", "proc_self.c", "span.c", "text.c")


@functools.cache
def library(*flags):
    """The probe, rebuilt when any of its sources changes."""
    base = [ROOT / "src/base" / name for name in BASE_SOURCES]
    parts = sorted([*base, *(ROOT / "src/names").glob("*.[ch]")])
    digest = hashlib.sha256(b"".join(part.read_bytes() for part in parts)).hexdigest()
    options = ["-shared", "-fPIC", "-O2", "-g", "-D_GNU_SOURCE", f"-DSOURCES={digest}"]
    code = [str(part) for part in parts if part.suffix == ".c"]
    includes = f"-I{ROOT / 'src'}"
    libraries = ["-pthread", "-ldl", "-Wl,-soname,libprobe.so"]
    return build(SOURCES / "probe.c", *options, includes, *code, *libraries, *flags, compiler="cc")


def install(folder, helper=HELPER, flags=()):
    """Lay out a tree like the installed one, and return the probe's path in it."""
    (folder / "lib/cuwhy").mkdir(parents=True)
    if helper:
        (folder / "lib/cuwhy/cuwhy-symbolize").symlink_to(helper)
    return Path(shutil.copy(library(*flags), folder / "lib/libprobe.so"))


@functools.cache
def stand_in():
    """What programs link to, so that they need no rebuild when the probe changes."""
    return build(SOURCES / "stand_in.c", "-shared", "-Wl,-soname,libprobe.so", compiler="cc")


def cuda_program(name, *flags):
    common = ["-w", "-arch=sm_90", "-std=c++17", "--extended-lambda"]
    return build(SOURCES / name, *common, "-Xlinker", str(stand_in()), *flags)


def c_program(name, *flags, compiler="cc"):
    return build(SOURCES / name, "-pthread", str(stand_in()), *flags, compiler=compiler)


def answers(probe, *command, env=None, **options):
    """The JSON lines that a command prints with the probe."""
    folders = [str(probe.parent), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    environment = {**os.environ, "LD_LIBRARY_PATH": ":".join(folders), **(env or {})}
    words = [str(word) for word in command]
    done = subprocess.run(words, env=environment, capture_output=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def marked_lines(name, macro):
    """{line: (function, call)} from the comments after each use of a macro."""
    lines = enumerate((SOURCES / name).read_text().splitlines(), 1)
    found = {number: re.search(rf" {macro}\(.*// (\S+) (.*)", text) for number, text in lines}
    return {number: match.groups() for number, match in found.items() if match}
