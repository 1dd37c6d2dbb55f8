"""The simulated CUPTI's callback names, and its calls that are not simulated."""

import re
from pathlib import Path

from toolkit import sources, stops


def callbacks(include: str) -> dict[str, int]:
    """CUPTI's number for each versioned name of a runtime call."""
    text = Path(include, "cupti_runtime_cbid.h").read_text()
    found = re.findall(r"CUPTI_RUNTIME_TRACE_CBID_(\w+_v\d+)\s*=\s*(\d+)", text)
    return {name: int(number) for name, number in found}


def callback_ids(include: str) -> dict[str, int]:
    """By exported symbol. Where a call has changed, its newest number comes last and stands."""
    return {name.rpartition("_v")[0]: number for name, number in callbacks(include).items()}


def generate(include: str) -> dict[str, str]:
    headers = sorted(Path(include).glob("cupti*.h"))
    declared = {n for h in headers for n in re.findall(r"CUPTIAPI (cupti\w+)\s*\(", h.read_text())}
    missing = declared - set(re.findall(r"EXPORTED CUptiResult (\w+)", sources("cupti")))
    names = "".join(f'  [{number}] = "{name}",\n' for name, number in callbacks(include).items())
    return {
        "cupti_names.c": '#include "dryrun/cupti/callbacks.h"\n'
        f"const char *const callback_names[CUPTI_RUNTIME_TRACE_CBID_SIZE] = {{\n{names}}};\n",
        "cupti_stops.c": stops({name: name for name in sorted(missing)}),
    }
