"""Times `sparsetune.solve` beside SciPy's `cg` with Jacobi, and prints a table in Markdown.

Needs the package on PYTHONPATH. OMP_NUM_THREADS sets both sides' threads.
"""

import argparse
import time
from collections.abc import Callable
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, cg
from time_python import head, load, row

import sparsetune

# The positive definite matrices of @applications-small.
DEFINITE = (
    "gen:hpcg,n=16",
    "gen:elasticity,n=10",
    "gen:poisson_p2,n=50",
    "gen:poisson_p1,n=22,order=random",
    "gen:poisson_p1,n=22",
)
RTOL = 1e-8
SAMPLES = 21


def with_scipy(a: Any, b: Any) -> Any:
    inverse = 1 / a.diagonal()
    jacobi = LinearOperator(a.shape, lambda r: inverse * r, dtype=a.dtype)
    return cg(a, b, rtol=RTOL, M=jacobi)[0]


def with_sparsetune(a: Any, b: Any) -> Any:
    return sparsetune.solve(a, b, rtol=RTOL)[0]


def time_ms(solve: Callable[[Any, Any], Any], a: Any, b: Any) -> float:
    start = time.perf_counter()
    x = solve(a, b)
    elapsed = time.perf_counter() - start
    if not np.linalg.norm(b - a @ x) <= 2 * RTOL * np.linalg.norm(b):
        raise SystemExit(f"{solve.__name__} missed the tolerance")
    return elapsed * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="*", default=DEFINITE)
    head("Matrix", "Entries", "SciPy, ms", "Ours, ms", "Times")
    gains = []
    for source in parser.parse_args().matrices:
        a = scipy.sparse.csr_array(load(source))
        b = np.random.default_rng(0).uniform(-1, 1, a.shape[0])
        turns = [
            (time_ms(with_scipy, a, b), time_ms(with_sparsetune, a, b)) for _ in range(SAMPLES)
        ]
        theirs, ours = map(median, zip(*turns, strict=True))
        gains.append(theirs / ours)
        row(f"`{source}`", a.nnz, f"{theirs:.1f}", f"{ours:.1f}", f"{gains[-1]:.2f}")
    row("Geometric mean", "", "", "", f"**{geometric_mean(gains):.2f}**")


if __name__ == "__main__":
    main()
