"""The driver's entry points, read from the toolkit's headers."""

import re
import subprocess
from dataclasses import dataclass

# With this macro cuda.h declares every exported variant under its exported name.
EVERY_VARIANT = "-D__CUDA_API_VERSION_INTERNAL"


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str


@dataclass(frozen=True)
class Entry:
    symbol: str  # cuMemcpyHtoD_v2_ptds
    parameters: tuple[Parameter, ...]

    @property
    def base(self) -> str:
        """The name that users write and cuGetProcAddress takes."""
        return re.sub(r"(_v\d+)?(_ptsz|_ptds)?$", "", self.symbol)

    @property
    def per_thread(self) -> bool:
        return self.symbol.endswith(("_ptsz", "_ptds"))

    @property
    def declared_parameters(self) -> str:
        return ", ".join(f"{p.type} {p.name}" for p in self.parameters) or "void"


def preprocess(compiler: list[str], include: str, source: str, *flags: str) -> str:
    command = [*compiler, "-E", "-P", "-isystem", include, *flags, "-x", "c", "-"]
    return subprocess.run(
        command, input=source, text=True, check=True, stdout=subprocess.PIPE
    ).stdout


def parse_parameters(text: str) -> tuple[Parameter, ...]:
    parameters = []
    for declaration in text.split(","):
        if match := re.fullmatch(r"(.*[ *])(\w+)", " ".join(declaration.split())):
            parameters.append(Parameter(match[1].strip(), match[2]))
        elif declaration.strip() != "void":
            raise ValueError(f"cannot read the parameter {declaration!r}")
    return tuple(parameters)


def read_header(compiler: list[str], include: str) -> str:
    return preprocess(compiler, include, "#include <cuda.h>\n", EVERY_VARIANT)


def entries(header: str) -> list[Entry]:
    """Every function that returns a status, sorted by symbol."""
    found = dict(re.findall(r"\bCUresult\s+(cu\w+)\s*\(([^()]*)\)\s*;", header))
    return [Entry(symbol, parse_parameters(found[symbol])) for symbol in sorted(found)]
