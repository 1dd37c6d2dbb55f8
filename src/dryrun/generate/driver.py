"""The exported side of the simulated driver."""

from driver_api import Entry
from toolkit import (
    OLDEST_DRIVER,
    DriverApi,
    Simulated,
    arguments,
    legacy_symbol,
    simulated_calls,
    status_names,
)

PREAMBLE = """#pragma once
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cudaProfiler.h>
#include "dryrun/status.h"
"""


def types(entry: Entry) -> list[str]:
    return [parameter.type for parameter in entry.parameters]


def implementation(entry: Entry, api: DriverApi, calls: dict[str, Simulated]) -> Simulated | None:
    """The function of this symbol, or of another version with the same parameters."""
    alike = [other.symbol for other in api.variants[entry.base] if types(other) == types(entry)]
    return next((calls[name] for name in [legacy_symbol(entry), *alike] if name in calls), None)


def body(entry: Entry, call: Simulated | None) -> str:
    if not call:
        return f'{{ stop_not_simulated("{entry.base}"); }}\n'
    return (
        f"{{\n  Status status_ = call_enter(NEED_{call.need}, {int(entry.per_thread)});\n"
        f"  if (!status_) status_ = sim_{call.name}({arguments(entry)});\n"
        f'  return call_leave("{entry.symbol}", status_);\n}}\n'
    )


def is_optional(entry: Entry, api: DriverApi) -> bool:
    return api.version.get(legacy_symbol(entry), 0) > OLDEST_DRIVER


def function_name(entry: Entry, api: DriverApi) -> str:
    return f"optional_{entry.symbol}" if is_optional(entry, api) else entry.symbol


def definition(entry: Entry, api: DriverApi, call: Simulated | None) -> str:
    name, parameters = function_name(entry, api), entry.declared_parameters
    if not is_optional(entry, api):
        return f"EXPORTED CUresult {name}({parameters}) {body(entry, call)}"
    # An indirect function, so that dlsym finds nothing when an older driver is simulated.
    version = api.version[legacy_symbol(entry)]
    return (
        f"static CUresult {name}({parameters}) {body(entry, call)}"
        f"RESOLVER __typeof__({name}) *resolve_{entry.symbol}(void) {{\n"
        f"  return driver_is_older_than({version}) ? NULL : {name};\n}}\n"
        f"EXPORTED CUresult {entry.symbol}({parameters})"
        f' __attribute__((ifunc("resolve_{entry.symbol}")));\n'
    )


def entry_table(api: DriverApi) -> str:
    twins = {legacy_symbol(entry): entry for entry in api.entries if entry.per_thread}
    rows = [
        f'  {{"{entry.base}", {api.version[entry.symbol]},'
        f" (void (*)(void)){function_name(entry, api)},"
        f" (void (*)(void)){function_name(twins.get(entry.symbol, entry), api)}}},\n"
        for variants in api.variants.values()
        for entry in variants
        if entry.symbol in api.version
    ]
    return (
        f"const EntryPoint entry_points[] = {{\n{''.join(rows)}}};\n"
        "const size_t entry_point_count = COUNT_OF(entry_points);\n"
    )


def generate(api: DriverApi) -> dict[str, str]:
    calls = {call.name: call for call in simulated_calls("driver")}
    prototypes = [
        f"Status sim_{entry.symbol}({entry.declared_parameters});\n"
        for entry in api.entries
        if entry.symbol in calls
    ]
    source = [
        '#include "dryrun/driver/call.h"\n#include "dryrun/driver/resolver.h"\n',
        '#pragma GCC diagnostic ignored "-Wunused-parameter"\n',
        *(f"#undef {entry.symbol}\n" for entry in api.entries),
        *(definition(entry, api, implementation(entry, api, calls)) for entry in api.entries),
        entry_table(api),
        status_names(api.header, "cudaError_enum"),
    ]
    return {"driver_calls.h": PREAMBLE + "".join(prototypes), "driver_calls.c": "".join(source)}
