#!/usr/bin/env python3
"""Print a text file as a C string literal."""

import json
import sys
from pathlib import Path

for line in Path(sys.argv[1]).read_text().splitlines(keepends=True):
    print(json.dumps(line))
