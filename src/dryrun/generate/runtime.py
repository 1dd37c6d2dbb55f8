"""The exported side of the simulated runtime, and its table of driver calls."""

import re
from dataclasses import dataclass
from pathlib import Path

from driver_api import Entry, Parameter, parse_parameters
from toolkit import (
    OLDEST_DRIVER,
    SIMULATOR,
    DriverApi,
    Toolkit,
    arguments,
    simulated_calls,
    sources,
    status_names,
    stops,
)

PREAMBLE = """#pragma once
#include <cuda.h>
#include "dryrun/runtime/toolkit.h"
#include "dryrun/status.h"
"""
STRUCTS_BY_VALUE = {"CUmemLocation", "CUipcMemHandle", "CUipcEventHandle"}


@dataclass(frozen=True)
class Action:
    """What an exported call does once its need is met."""

    need: str
    expression: str


def read_entries(header: str) -> dict[str, Entry]:
    found = re.findall(r"\bcudaError_t\s+(_*cuda\w+)\s*\(([^()]*)\)\s*;", header)
    return {symbol: Entry(symbol, parse_parameters(parameters)) for symbol, parameters in found}


def read_forwards() -> dict[str, list[str]]:
    """For each runtime call: its need, the driver call and any further arguments."""
    forwards, need = {}, ""
    for line in (SIMULATOR / "runtime/forwarded.txt").read_text().splitlines():
        if line.startswith("["):
            need = line.strip("[]")
        elif line and not line.startswith("#"):
            name, *target = line.split()
            forwards[name] = [need, *(target or ["cu" + name.removeprefix("cuda")])]
    return forwards


def shape(parameters: tuple[Parameter, ...]) -> list[bool]:
    """Enough of a parameter list to tell the versions of one call apart."""
    return [parameter.type.endswith("emLocation") for parameter in parameters]


def convert(value: Parameter, wanted: str) -> str:
    if wanted in STRUCTS_BY_VALUE:
        return f"(union {{ {value.type} from; {wanted} to; }}){{{value.name}}}.to"
    return f"({wanted}){value.name}"


def forward(entry: Entry, api: DriverApi, base: str, further: list[str]) -> str:
    values = (*entry.parameters, *(Parameter("int", value) for value in further))
    fitting = [e for e in api.variants[base] if shape(e.parameters) == shape(values)]
    target = ([e for e in fitting if api.version[e.symbol] <= OLDEST_DRIVER] or fitting)[-1]
    converted = (convert(v, p.type) for v, p in zip(values, target.parameters, strict=True))
    return f"driver->{target.symbol}({', '.join(converted)})"


def find_actions(entries: list[Entry], api: DriverApi) -> dict[str, Action]:
    # CUDA 13 gave several _v2 calls their plain names, so the parameters tell which one is meant.
    calls = {
        (call.name.removesuffix("_v2"), call.parameter_count): call
        for call in simulated_calls("runtime")
    }
    forwards = read_forwards()
    actions = {}
    for entry in entries:
        if call := calls.get((entry.base, len(entry.parameters))):
            actions[entry.symbol] = Action(call.need, f"sim_{call.name}({arguments(entry)})")
        elif entry.base in forwards:
            need, base, *further = forwards[entry.base]
            actions[entry.symbol] = Action(need, forward(entry, api, base, further))
    return actions


def definition(entry: Entry, action: Action, callback_id: int) -> str:
    members = "".join(f"{p.type} {p.name}; " for p in entry.parameters) or "char none; "
    return f"""EXPORTED cudaError_t {entry.symbol}({entry.declared_parameters}) {{
  struct {{ {members}}} parameters_ = {{{arguments(entry) or 0}}};
  RuntimeCall call_ = {{.name = "{entry.symbol}", .callback_id = {callback_id},
                       .parameters = &parameters_, .per_thread = {int(entry.per_thread)}}};
  call_enter(&call_, NEED_{action.need});
  if (!call_.result) call_.result = {action.expression};
  return call_leave(&call_, NEED_{action.need});
}}
"""


def driver_table(api: DriverApi, code: str) -> tuple[str, str]:
    """The type of the table of driver calls that `code` makes, and the list that fills it."""
    names = set(re.findall(r"\bdriver->(\w+)", code))
    used = [entry for entry in api.entries if entry.symbol in names]
    undefs = "".join(f"#undef {entry.symbol}\n" for entry in used)
    members = "".join(f"  Status (*{e.symbol})({e.declared_parameters});\n" for e in used)
    slots = "".join(
        f'  {{"{e.base}", {api.version[e.symbol]}, offsetof(Driver, {e.symbol})}},\n' for e in used
    )
    return (
        f"{undefs}typedef struct Driver {{\n{members}}} Driver;\n",
        f"const DriverSlot driver_slots[] = {{\n{slots}}};\n"
        "const size_t driver_slot_count = COUNT_OF(driver_slots);\n",
    )


def unsimulated(toolkit: Toolkit, entries: list[Entry], actions: dict[str, Action]) -> str:
    """Also the graphics calls, whose headers need other libraries' to compile."""
    shown = {entry.symbol: entry.base for entry in entries if entry.symbol not in actions}
    for header in sorted(Path(toolkit.include).glob("cuda_*_interop.h")):
        shown |= {name: name for name in re.findall(r"CUDARTAPI (cuda\w+)\(", header.read_text())}
    return stops(shown)


def generate(toolkit: Toolkit, api: DriverApi, callback_ids: dict[str, int]) -> dict[str, str]:
    source = f'#include "{SIMULATOR}/runtime/toolkit.h"\n'
    header = toolkit.preprocess(source)
    twins = toolkit.preprocess(source, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM")
    entries = list((read_entries(header) | read_entries(twins)).values())
    actions = find_actions(entries, api)
    simulated = [entry for entry in entries if entry.symbol in actions]
    definitions = "".join(
        definition(entry, actions[entry.symbol], callback_ids.get(entry.symbol, 0))
        for entry in simulated
    )
    prototypes = "".join(
        f"Status {function[0]}({entry.declared_parameters});\n"
        for entry in simulated
        if not entry.per_thread
        and (function := re.match(r"sim_\w+", actions[entry.symbol].expression))
    )
    table_type, table_slots = driver_table(api, sources("runtime") + definitions)
    return {
        "runtime_calls.h": PREAMBLE + table_type + prototypes,
        "runtime_calls.c": '#include "dryrun/runtime/call.h"\n'
        + definitions
        + table_slots
        + status_names(header, "cudaError"),
        "runtime_stops.c": unsimulated(toolkit, entries, actions),
    }
