#!/usr/bin/env python3
"""Write the parts of the interposer that follow from the toolkit's headers.

generate_hooks.py driver|runtime|harmless|statuses OUTPUT INCLUDE CUPTI_INCLUDE COMPILER...
"""

import re
import sys
from pathlib import Path

from driver_api import Entry, Parameter, entries, parse_parameters, preprocess, read_header
from driver_roles import RUNTIME_TABLE, UNLISTED, RoleError, Row, read_rows, row_of, rows_for

HANDLES = {
    "CUstream": "HANDLE_STREAM",
    "CUevent": "HANDLE_EVENT",
    "CUgraph": "HANDLE_GRAPH",
    "CUgraphExec": "HANDLE_GRAPH_EXEC",
    "CUmodule": "HANDLE_MODULE",
    "CUlibrary": "HANDLE_MODULE",
    "CUarray": "HANDLE_ARRAY",
}
# Arrays are not checked, since some belong to other objects and come and go unseen.
CHECKED_HANDLES = HANDLES.keys() - {"CUarray"}
ROUTES = {"linked": "ROUTE_LINKED", "found": "ROUTE_DLSYM", "asked": "ROUTE_PROC_ADDRESS"}
# Frameworks make these calls for nearly every launch, so their hooks share pages with the hot path.
FREQUENT = {
    "cuCtxGetCurrent",
    "cuCtxGetDevice",
    "cuDevicePrimaryCtxGetState",
    "cuLaunchKernel",
    "cuLaunchKernelEx",
    "cuStreamIsCapturing",
}


def shape(parameter: Parameter) -> str:
    """The ParameterType of a declaration."""
    kind = parameter.type.replace(" *", "*")
    if kind == "CUdeviceptr":
        return "TYPE_DEVICE_POINTER"
    if kind.removesuffix("*") in HANDLES and kind.endswith("*"):
        return "TYPE_NEW_HANDLE"
    if (
        "*" in kind
        or kind in HANDLES
        or kind.endswith(("context", "function", "kernel", "Stream_t"))
    ):
        return "TYPE_POINTER"
    return "TYPE_SIGNED" if kind in ("int", "CUdevice") or "enum" in kind else "TYPE_UNSIGNED"


def parameter_row(parameter: Parameter, offset: str = "0") -> str:
    handle = HANDLES.get(parameter.type.removesuffix("*").strip(), "HANDLE_NONE")
    name, size = parameter.name[:27], f"sizeof({parameter.type})"
    return f'  {{"{name}", {offset}, {size}, {shape(parameter)}, {handle}}},'


def parameter_bits(entry: Entry, types: set[str]) -> int:
    return sum(1 << index for index, p in enumerate(entry.parameters) if p.type in types)


def traits(row: Row) -> str:
    return " | ".join(f"TRAIT_{trait.upper()}" for trait in row.traits) or "0"


def quiet_condition(entry: Entry, role: str) -> str | None:
    """When a call matters only if it fails. Frameworks make a dozen such queries a launch."""
    handles = [p for p in entry.parameters if p.type.strip(" *") in HANDLES]
    if role != "query" or any(p.type != "CUstream" for p in handles):
        return None
    return " && ".join(["real_", *(f"is_default_stream({p.name})" for p in handles)])


def route_body(entry: Entry, index: int, role: str, route: str, caller: str) -> str:
    names = [p.name for p in entry.parameters]
    call = f"return call_{entry.symbol}({', '.join([*names, route, caller])}"
    condition = quiet_condition(entry, role)
    if not condition:
        return f"{call}, CUDA_SUCCESS);"
    real = f"Real_{entry.symbol} *"
    return f"""{real}real_ = ({real})entry_states[{index}].real[{route}];
  if (!({condition})) {call}, CUDA_SUCCESS);
  CUresult status_ = real_({", ".join(names)});
  if (status_) {call}, status_);
  return CUDA_SUCCESS;"""


def wrappers(entry: Entry, index: int, role: str) -> str:
    """`early_` is the status of a quiet call that has been made already, and has failed."""
    declared, symbol = entry.declared_parameters, entry.symbol
    names = ", ".join(p.name for p in entry.parameters)
    places = ", ".join(f"(void *)&{p.name}" for p in entry.parameters) or "NULL"
    more = f"{declared}, " if entry.parameters else ""
    hot = "HOT_PATH " if entry.base in FREQUENT else ""
    text = f"""#undef {symbol}
typedef CUresult Real_{symbol}({declared});
static {hot}OUT_OF_LINE CUresult call_{symbol}({more}Route route_, void *from_, CUresult early_) {{
  Real_{symbol} *real_ = (Real_{symbol} *)entry_real({index}, route_, from_);
  if (!real_) return NO_DRIVER_STATUS;
  void *arguments_[] = {{{places}}};
  Call call_;
  if (!call_begin(&call_, {index}, &role_{role}, route_, arguments_))
    return early_ ? early_ : real_({names});
  if (early_) call_.refused = true, call_.status = early_;
  do
    if (!call_.refused) call_.status = real_({names});
  while (call_end(&call_) == CALL_AGAIN);
  return call_.status;
}}
"""
    for prefix, route in ROUTES.items():
        linked = prefix == "linked"
        head = f"EXPORTED CUresult {symbol}" if linked else f"static CUresult {prefix}_{symbol}"
        caller = "__builtin_return_address(0)" if linked else "NULL"
        body = route_body(entry, index, role, route, caller)
        text += f"{hot}{head}({declared}) {{\n  {body}\n}}\n"
    return text


def driver(header: str) -> list[str]:
    found = entries(header)
    table = read_rows()
    rows = [row_of(entry, table) for entry in found]
    roles = [row.role for row in rows]
    lines = ['#include "base/inlining.h"', '#include "hook/call.h"']
    lines += [f"extern const Role role_{role};" for role in sorted(set(roles))]
    lines += [wrappers(entry, index, roles[index]) for index, entry in enumerate(found)]
    lines.append("const ParameterInfo driver_parameters[] = {")
    lines += [parameter_row(p) for entry in found for p in entry.parameters]
    lines.append("};\nconst Entry entries[] = {")
    first = 0
    for entry, row in zip(found, rows, strict=True):
        count = len(entry.parameters)
        makes_handles = any(shape(p) == "TYPE_NEW_HANDLE" for p in entry.parameters)
        columns = f"{traits(row)}, {first}, {count}, "
        columns += f"{parameter_bits(entry, CHECKED_HANDLES):#x}, "
        columns += f"{parameter_bits(entry, {'CUstream'}):#x}, "
        columns += f"{makes_handles:d}, {entry.per_thread:d}"
        lines.append(f'  {{"{entry.symbol}", "{entry.base}", {columns}}},')
        first += count
    lines.append(f"}};\nconst size_t entry_count = {len(found)};")
    lines.append(f"EntryState entry_states[{len(found)}];")
    # A switch needs no relocations, which every process that inherits the preload would pay for.
    lines.append("void *entry_hook(size_t index, Route route) {\n  switch (index) {")
    for index, entry in enumerate(found):
        pair = f"(void *)found_{entry.symbol} : (void *)asked_{entry.symbol}"
        lines.append(f"  case {index}: return route == ROUTE_DLSYM ? {pair};")
    return [*lines, "  default: return NULL;\n  }\n}"]


def runtime(header: str, includes: str) -> list[str]:
    parameters: list[str] = []
    rows = []
    table = read_rows(RUNTIME_TABLE)
    for name, body in re.findall(r"struct (cuda\w+)_params_st\s*\{([^{}]*)\}", header):
        if not re.search(rf"CUPTI_RUNTIME_TRACE_CBID_{name}\b", header):
            continue
        members = parse_parameters(body.strip().removesuffix(";").replace(";", ","))
        public = re.sub(r"(_v\d)?(_ptsz|_ptds)?_v\d+$", "", name)
        row = next(iter(rows_for(public, table)), UNLISTED)
        columns = f"{traits(row)}, {len(parameters)}, {len(members)}"
        rows.append(f'  [CUPTI_RUNTIME_TRACE_CBID_{name}] = {{"{public}", {columns}}},')
        parameters += [parameter_row(m, f"offsetof({name}_params, {m.name})") for m in members]
    return [
        f'#include "hook/runtime_entries.h"\n{includes}',
        "const ParameterInfo runtime_parameters[] = {",
        *parameters,
        "};\nconst RuntimeEntry runtime_entries[] = {",
        *rows,
        "};\nconst size_t runtime_entry_count = sizeof runtime_entries / sizeof *runtime_entries;",
    ]


def harmless() -> list[str]:
    rows = [row for row in read_rows() if row.role in ("harmless", "query")]
    return [f'"{name}",' for row in rows for name in row.names]


def statuses(header: str) -> list[str]:
    lines = []
    for table, prefix in (("driver", "CUDA_ERROR_"), ("runtime", "cudaError")):
        lines.append(f"static const StatusName {table}_statuses[] = {{")
        found = re.findall(rf"\b({prefix}\w+)\s*=\s*(\d+)", header)
        lines += [*(f'  {{{number}, "{name}"}},' for name, number in found), "};"]
    return lines


def main(part: str, output: str, include: str, cupti_include: str, *command: str) -> None:
    compiler = list(command)
    if part == "driver":
        lines = driver(read_header(compiler, include))
    elif part == "runtime":
        includes = "#include <cupti_runtime_cbid.h>\n#include <generated_cuda_runtime_api_meta.h>\n"
        lines = runtime(
            preprocess(compiler, include, includes, "-isystem", cupti_include), includes
        )
    elif part == "harmless":
        lines = harmless()
    else:
        lines = statuses(
            preprocess(compiler, include, "#include <cuda.h>\n#include <driver_types.h>")
        )
    Path(output).write_text("\n".join(["// Generated by generate_hooks.py.", *lines, ""]))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except RoleError as error:
        sys.exit(f"error: {error}")
