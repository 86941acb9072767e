"""Checks that each folder includes and imports only from the folders that it may use, and that no
modules among the files include each other in a circle.

Usage: layers.py FILE...   (paths relative to the repository's root)
"""

import posixpath
import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# What a folder uses directly; it may also use whatever those use.
USES: dict[str, set[str]] = {
    "include": set(),
    "core": {"include"},
    "kernels": {"core"},
    "runtime/operators": {"kernels"},
    "runtime/selector": {"runtime/operators"},
    "runtime/solvers": {"runtime/selector"},
    "runtime/api": {"runtime/solvers"},
    "datasets": {"core"},
    "results/store": {"core"},
    "results/compare": {"results/store"},
    "harness": {"runtime/api", "datasets", "results/compare"},
    "tuner": {"results/store", "runtime/api"},
    "cli": {"harness", "tuner"},
    "plots": set(),
    "python": {"include"},
    "adapters": {"include"},
    "examples": {"adapters"},
    "benchmarks": {"runtime/api", "datasets"},
    "cmake": set(),
    "scripts": {"cli", "plots"},
    "tests": {"scripts", "python", "examples"},
}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
IMPORT = re.compile(r"\s*(?:from|import)\s+(\w+)")


def allowed(folder: str) -> set[str]:
    return {folder}.union(*(allowed(used) for used in USES[folder]))


def folder_of(path: Path) -> str | None:
    return next((folder for folder in USES if path.is_relative_to(folder)), None)


def named_in(path: Path) -> dict[int, Path]:
    """What the file includes or imports, by line."""
    pattern = IMPORT if path.suffix == ".py" else INCLUDE
    lines = enumerate(path.read_text(encoding="utf-8").splitlines(), start=1)
    names = {number: match[1] for number, line in lines if (match := pattern.match(line))}
    return {
        number: Path(posixpath.normpath(path.parent / name if name.startswith(".") else name))
        for number, name in names.items()
    }


def faults(path: Path) -> list[str]:
    folder = folder_of(path)
    if folder is None:
        return [f"{path}: say in {Path(__file__).name} what {path.parent}/ may use"]
    forbidden = USES.keys() - allowed(folder)
    return [
        f"{path}:{number}: {folder}/ may not use {used}/"
        for number, name in named_in(path).items()
        if (used := folder_of(name)) in forbidden
    ]


def module_of(path: Path) -> str:
    """A module is a header, the sources of its name, and their loops: x.h, x.c and x_loops.h."""
    return str(path.with_suffix("")).removesuffix("_loops")


def circles(paths: list[Path]) -> list[str]:
    """The first, if there are any."""
    modules: TopologicalSorter[str] = TopologicalSorter()
    for path in paths:
        if path.suffix != ".py":
            included = set(map(module_of, named_in(path).values())) - {module_of(path)}
            modules.add(module_of(path), *sorted(included))
    try:
        modules.prepare()
    except CycleError as error:
        return [f"modules include each other in a circle: {' -> '.join(reversed(error.args[1]))}"]
    return []


def main() -> int:
    paths = [Path(name) for name in sys.argv[1:]]
    found = [fault for path in paths for fault in faults(path)] + circles(paths)
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
