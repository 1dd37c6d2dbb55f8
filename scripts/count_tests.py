#!/usr/bin/env python3
"""Sum JUnit files into one closing line, and say how many tests were skipped for want of a GPU."""

import sys
from xml.etree import ElementTree


def main(paths: list[str]) -> None:
    cases = [case for path in paths for case in ElementTree.parse(path).iter("testcase")]
    skips = [
        f"{case.get('name')} {skip.get('message')}"
        for case in cases
        for skip in case.iter("skipped")
    ]
    failed = sum(any(part.tag in ("failure", "error") for part in case) for case in cases)
    print(f"GPU tests skipped: {sum('gpu' in skip.lower() for skip in skips)}")
    print(f"{len(cases) - failed - len(skips)} passed, {failed} failed, {len(skips)} skipped")


if __name__ == "__main__":
    main(sys.argv[1:])
