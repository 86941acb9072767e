"""Checks that each folder includes only from the folders that it may use.

Usage: layers.py FILE...   (paths relative to the repository's root)
"""

import posixpath
import re
import sys
from pathlib import Path

# What a folder uses directly; it may also use whatever those use.
USES: dict[str, set[str]] = {
    "include": set(),
    "core": {"include"},
    "kernels": {"core"},
    "selector": {"kernels"},
    "datasets": {"core"},
    "results": {"core"},
    "harness": {"selector", "datasets", "results"},
    "tuner": {"results", "selector"},
    "cli": {"harness", "tuner"},
    "examples": {"include"},
}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def allowed(folder: str) -> set[str]:
    return {folder}.union(*(allowed(used) for used in USES[folder]))


def faults(path: Path) -> list[str]:
    folder = path.parts[0]
    if folder not in USES:
        return []
    found = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        match = INCLUDE.match(line)
        if not match:
            continue
        target = match[1]
        if target.startswith("."):
            target = posixpath.normpath(path.parent / target)
        used = target.split("/")[0]
        if (used in USES or used == "tests") and used not in allowed(folder):
            found.append(f"{path}:{number}: {folder}/ may not use {used}/")
    return found


def main() -> int:
    found = [fault for name in sys.argv[1:] for fault in faults(Path(name))]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
