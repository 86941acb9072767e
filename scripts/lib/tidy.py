"""Runs clang-tidy on C, C++ and CUDA sources, several at a time.

Usage: tidy.py BUILD FILE...

Macros and include paths come from BUILD/compile_commands.json. The rest of those commands is for
gcc or nvcc and means nothing to clang.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# clang-tidy ships no omp.h. gcc's serves, but for the arguments of its __malloc__ attributes. It is
# copied here alone, because gcc's other headers would clash with clang's.
BORROWED = ROOT / "build-lint"
# Nested loops use up any budget of the analyser's states, so the default of 225,000 a function goes
# mostly on their later rounds, and in CUDA on each instantiation of a kernel anew.
BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=25000"]
# The wheel's command is a Python script that starts this one, for each file.
TIDY = next(ROOT.glob(".venv/lib/*/site-packages/clang_tidy/data/bin/clang-tidy"), "clang-tidy")
NEEDS_CUDA = re.compile(r"'(cuda|cusparse|cublas)\w*\.h' file not found")
NEEDS_MKL = re.compile(r"'mkl\w*\.h' file not found")
NEEDS_PETSC = re.compile(r"'petsc[\w/]*\.h' file not found")


def preprocessor_flags(command: str) -> list[str]:
    flags = []
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith("-isystem="):
            flags += word.split("=", 1)
        elif word.startswith(("-D", "-I", "-m")) and word != "-DNDEBUG":
            flags.append(word)
    return flags


def find_toolkit() -> Path | None:
    nvcc = shutil.which(os.environ.get("CUDACXX", "nvcc"))
    return Path(nvcc).resolve().parents[1] if nvcc else None


def language_flags(source: Path, toolkit: Path | None) -> list[str]:
    if source.suffix == ".cu":
        return [
            *("-x", "cuda", "-std=c++17", "--cuda-host-only", f"--cuda-path={toolkit}"),
            *("-nocudalib", "-Wno-unknown-cuda-version", "-isystem", f"{toolkit}/include/cccl"),
        ]
    flags = ["-fopenmp", "-idirafter", str(BORROWED), "-D__malloc__(...)=__malloc__"]
    if toolkit:
        flags += ["-idirafter", f"{toolkit}/include"]
    return [*flags, "-std=gnu11" if source.suffix == ".c" else "-std=c++17"]


def check(source: Path, flags: list[str] | None, toolkit: Path | None) -> bool:
    """Prints what there is to say of one file, and returns whether it passed."""
    left_out = f"{source}: left out of clang-tidy, because there is no CUDA toolkit"
    if source.suffix == ".cu" and not toolkit:
        print(left_out)
        return True
    if flags is None:  # not part of this build, as CUDA sources are not of a CPU build
        flags = [f"-I{ROOT}", f"-I{ROOT}/include", f"-DSPT_HAVE_CUDA={int(bool(toolkit))}"]
        flags += ["-D_GNU_SOURCE", '-DSPT_CUDA_ARCHITECTURES=""', '-DSPT_CUDA_LIBRARY_DIR=""']
        flags += [f"-I{ROOT}/adapters/eigen", "-idirafter", "/usr/include/eigen3"]
    command = [TIDY, "--quiet", source, "--", *language_flags(source, toolkit), *BUDGET, *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return True
    if NEEDS_MKL.search(result.stdout):
        print(f"{source}: left out of clang-tidy, because the build has no MKL")
        return True
    if NEEDS_PETSC.search(result.stdout):
        print(f"{source}: left out of clang-tidy, because the build has no PETSc")
        return True
    if not toolkit and NEEDS_CUDA.search(result.stdout):
        print(left_out)
        return True
    print(result.stdout or f"{source}: {result.stderr}", end="", flush=True)
    return False


def borrow_omp_header() -> None:
    header = subprocess.check_output(["gcc", "-print-file-name=include/omp.h"], text=True).strip()
    BORROWED.mkdir(exist_ok=True)
    shutil.copyfile(header, BORROWED / "omp.h")


def main() -> int:
    borrow_omp_header()
    entries = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    flags = {Path(e["file"]).resolve(): preprocessor_flags(e["command"]) for e in entries}
    toolkit = find_toolkit()
    # The slow ones first, so that no core is left alone with one at the end.
    sources = sorted(map(Path, sys.argv[2:]), key=lambda source: source.suffix == ".c")
    jobs = int(os.environ.get("SPARSETUNE_JOBS", len(os.sched_getaffinity(0))))
    with ThreadPoolExecutor(jobs) as pool:
        passed = list(pool.map(lambda s: check(s, flags.get(s.resolve()), toolkit), sources))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
