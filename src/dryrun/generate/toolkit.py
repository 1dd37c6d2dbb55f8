"""What the generators read: the toolkit's headers and the simulator's own sources."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import driver_api
from driver_api import Entry

SIMULATOR = Path(__file__).resolve().parents[1]
OLDEST_DRIVER = 12000


@dataclass(frozen=True)
class Toolkit:
    compiler: list[str]
    include: str

    def preprocess(self, source: str, *flags: str) -> str:
        return driver_api.preprocess(self.compiler, self.include, source, *flags)


@dataclass(frozen=True)
class Simulated:
    """A hand-written function: `NEED sim_NAME(PARAMETERS) {`."""

    need: str
    name: str
    parameter_count: int


def sources(folder: str) -> str:
    return "\n".join(path.read_text() for path in sorted((SIMULATOR / folder).glob("*.c")))


def simulated_calls(folder: str) -> list[Simulated]:
    pattern = r"^(AnyTime|AfterInit|InContext)\s+sim_(\w+)\(([^)]*)\) \{"
    return [
        Simulated(need, name, 0 if parameters == "void" else parameters.count(",") + 1)
        for need, name, parameters in re.findall(pattern, sources(folder), re.M)
    ]


def legacy_symbol(entry: Entry) -> str:
    return re.sub(r"_pt(sz|ds)$", "", entry.symbol)


def arguments(entry: Entry) -> str:
    return ", ".join(parameter.name for parameter in entry.parameters)


def stops(shown: dict[str, str]) -> str:
    """A C file in which each symbol stops the run with the name that users know it by."""
    return '#include "dryrun/stop.h"\n' + "".join(
        f'EXPORTED void {symbol}(void) {{ stop_not_simulated("{name}"); }}\n'
        for symbol, name in shown.items()
    )


def status_names(header: str, enum: str) -> str:
    """The C function that names each value of an error enum."""
    body = re.findall(rf"enum\s+{enum}\s*\{{([^}}]*)\}}", header)[0]
    names = {int(value): name for name, value in re.findall(r"(\w+)\s*=\s*(\d+)", body)}
    cases = "".join(f'  case {value}: return "{name}";\n' for value, name in names.items())
    return (
        "const char *status_name(Status status) {\n"
        f"  switch (status) {{\n{cases}  default: return NULL;\n  }}\n}}\n"
    )


class DriverApi:
    """The driver's entry points, each with the CUDA version that brought it."""

    def __init__(self, toolkit: Toolkit) -> None:
        self.header = toolkit.preprocess(
            "#include <cudaTypedefs.h>\n#include <cudaProfilerTypedefs.h>\n"
            "#include <cudaProfiler.h>\n",
            driver_api.EVERY_VARIANT,
        )
        self.entries = driver_api.entries(self.header)
        self.variants: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            if not entry.per_thread:
                self.variants[entry.base].append(entry)
        versions: dict[str, set[int]] = defaultdict(set)
        for base, version in re.findall(r"\*\s*PFN_(\w+)_v(\d+)\s*\)", self.header):
            versions[base].add(int(version))
        # A name's typedefs and its exported variants both run from oldest to newest.
        self.version = {
            entry.symbol: version
            for base, variants in self.variants.items()
            for entry, version in zip(variants, sorted(versions[base]), strict=False)
        }
