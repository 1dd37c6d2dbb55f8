"""Builds the stand-ins for PyTorch's libraries."""

import functools
import shutil

from harness import CACHE, PROGRAMS, build, with_driver
from hazards import toolkit_headers

SOURCES = PROGRAMS / "pools"


def named_library(source, name, *flags):
    compiler = "gcc" if source.endswith(".c") else "g++"
    built = build(
        SOURCES / source, "-shared", "-fPIC", f"-Wl,-soname,{name}", *flags, compiler=compiler
    )
    return with_name(built, name)


def with_name(built, name):
    folder = CACHE / f"{built.name}.d"
    folder.mkdir(exist_ok=True)
    if not (folder / name).exists():
        shutil.copy(built, folder / name)
    return folder / name


@functools.cache
def allocator():
    """libc10_cuda.so, and the libc10.so that it needs."""
    c10 = named_library("c10.c", "libc10.so")
    flags = (f"-I{toolkit_headers()}", *linked_with(c10), *with_driver())
    return named_library("c10_cuda.c", "libc10_cuda.so", *flags), c10


def linked_with(*libraries):
    return [word for each in libraries for word in (each, f"-Wl,-rpath,{each.parent}")]


@functools.cache
def torch_library(part, *flags):
    """libtorch_cuda.so or libtorch_python.so, which need libtorch_cpu.so and the allocator."""
    cpu = named_library("torch_cpu.cpp", "libtorch_cpu.so", "-std=c++17", *flags)
    needed = linked_with(cpu, allocator()[0])
    return named_library(f"torch_{part}.cpp", f"libtorch_{part}.so", "-std=c++17", *flags, *needed)
