#!/usr/bin/env python3
"""Print the folder of the cuda.h that the given nvcc compiles with."""

import re
import subprocess
import sys
from pathlib import Path


def main(nvcc: str) -> None:
    plan = subprocess.run([nvcc, "--dryrun", "-c", "probe.cu"], capture_output=True, text=True)
    folders = [*re.findall(r'"-I([^"]+)"', plan.stderr), "/usr/include"]
    for folder in folders:
        if (Path(folder) / "cuda.h").exists():
            print(Path(folder).resolve())
            return
    sys.exit(f"cuda.h is in none of {', '.join(folders)}. Pass -Dtoolkit_include=FOLDER.")


if __name__ == "__main__":
    main(sys.argv[1])
