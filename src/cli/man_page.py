"""Print the man page, with its options and checks filled in from their tables."""

import re
import sys
from pathlib import Path


def rows(table: str) -> list[list[str]]:
    """The arguments of each macro call in a .def file, without their quotes."""
    calls = re.findall(r"^[A-Z]+\((.*)\)$", Path(table).read_text(), re.M)
    return [[word.strip('"') for word in re.findall(r'"[^"]*"|\w+', call)] for call in calls]


def entry(term: str, meaning: str) -> str:
    return f".TP\n{term}\n{meaning}.".replace("-", r"\-")


def option(row: list[str]) -> str:
    _, variable, flag, _, value, meaning = row
    argument = "" if value == "NULL" else rf" \fI{value}\fR"
    return entry(rf"\fB--{flag}\fR{argument}, \fB{variable}\fR", meaning)


def check(row: list[str]) -> str:
    _, name, severity, on, meaning = row
    default = severity.lower() + ("" if on == "true" else "; off by default")
    return entry(rf"\fB{name}\fR ({default})", meaning)


def main(template: str, options: str, checks: str, version: str) -> None:
    page = Path(template).read_text().replace("@VERSION@", version)
    page = page.replace("@OPTIONS@", "\n".join(map(option, rows(options))))
    print(page.replace("@CHECKS@", "\n".join(map(check, rows(checks)))), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
