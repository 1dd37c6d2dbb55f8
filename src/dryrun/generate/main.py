#!/usr/bin/env python3
"""Write the simulator's exported functions: main.py OUTPUT CUDA_INCLUDE CUPTI_INCLUDE COMPILER...

Every call in the toolkit's headers is exported. One that has a hand-written sim_ function, or a
line in runtime/forwarded.txt, leads there; any other stops the run with its name.
"""

import sys
from pathlib import Path

import cupti
import driver
import runtime
from toolkit import DriverApi, Toolkit


def main(output: str, cuda_include: str, cupti_include: str, *compiler: str) -> None:
    toolkit = Toolkit(list(compiler), cuda_include)
    api = DriverApi(toolkit)
    files = (
        driver.generate(api)
        | runtime.generate(toolkit, api, cupti.callback_ids(cupti_include))
        | cupti.generate(cupti_include)
    )
    for name, text in files.items():
        Path(output, name).write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
