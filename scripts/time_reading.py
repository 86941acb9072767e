"""Times `sparsetune info` against scipy.io.mmread and tocsr, and prints a Markdown table.

Usage: time_reading.py PROGRAM ORDER:ENTRIES...   (ORDER is rows, columns or shuffled: rows:1e7)

Files have 10 entries a row on average, at random places, with values of 16 digits or so. They are
written under $TMPDIR, 36 bytes an entry. The readers take turns, and each one's best time counts.
Ours is the whole process; SciPy's leaves out starting Python.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3

# SciPy runs in other processes, because a child's peak memory starts from its parent's.
WRITE = """
import sys, numpy, scipy.io, scipy.sparse
path, count, order = sys.argv[1], int(sys.argv[2]), sys.argv[3]
rng, size = numpy.random.default_rng(1), count // 10
rows, cols = rng.integers(0, size, (2, count), dtype="i4")
matrix = scipy.sparse.coo_array((rng.uniform(-1, 1, count), (rows, cols)), (size, size))
layout = {"rows": "csr", "columns": "csc", "shuffled": "coo"}[order]
scipy.io.mmwrite(path, matrix.asformat(layout), symmetry="general")
"""
READ = """
import sys, time, scipy.io, scipy.sparse
start = time.perf_counter()
scipy.io.mmread(sys.argv[1]).tocsr()
print(time.perf_counter() - start)
"""


def run(command: list[str], **environment: str) -> tuple[float, int, bytes]:
    """Gives seconds, peak bytes and output."""
    start = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024, output


def measure(program: str, count: int, order: str, folder: Path) -> str:
    path = str(folder / "a.mtx")
    run([sys.executable, "-c", WRITE, path, str(count), order])
    info = [program, "info", path]
    times: list[list[float]] = []
    for turn in range(ROUNDS):
        cache = {"XDG_CACHE_HOME": str(folder / "cache"), "SPARSETUNE_CACHE_MIB": "65536"}
        shutil.rmtree(folder / "cache", ignore_errors=True)
        _, their_peak, theirs = run([sys.executable, "-c", READ, path])
        ours, our_peak, _ = run(info, SPARSETUNE_CACHE_MIB="0")
        times.append([float(theirs), ours, run(info, **cache)[0], run(info, **cache)[0]])
        print(f"round {turn + 1}: {times[-1]}", file=sys.stderr)
    csr_bytes = 12 * count + 4 * (count // 10)
    cells = [f"{min(column):.2f} s" for column in zip(*times, strict=True)]
    cells += [f"{peak / csr_bytes:.2f}" for peak in (our_peak, their_peak)]
    return f"| {count:,} | {order} | {' | '.join(cells)} |"


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    print("| Entries | Order | SciPy | No cache | First read | Cached | Peak / CSR | SciPy's |")
    print("|---" * 8 + "|")
    for case in sys.argv[2:]:
        order, count = case.split(":")
        with tempfile.TemporaryDirectory() as folder:
            print(measure(sys.argv[1], int(float(count)), order, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
