"""Times `sparsetune.solve` beside a framework's `cg` with Jacobi, and prints a table in Markdown.

With --eigenvalues, it times `sparsetune.lobpcg` beside the framework's `lobpcg` with Jacobi.
Needs the package on PYTHONPATH. OMP_NUM_THREADS sets both sides' threads.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from statistics import geometric_mean, median
from typing import Any

import numpy as np
from time_python import FRAMEWORKS, Framework, head, load, row

import sparsetune

# The positive definite matrices of @applications-small, and of @applications.
DEFINITE = {
    "scipy": (
        "gen:hpcg,n=16",
        "gen:elasticity,n=10",
        "gen:poisson_p2,n=50",
        "gen:poisson_p1,n=22,order=random",
        "gen:poisson_p1,n=22",
    ),
    "cupy": (
        "gen:hpcg",
        "gen:elasticity",
        "gen:poisson_p2",
        "gen:poisson_p1,order=random",
        "gen:poisson_p1",
    ),
}
SOLVERS = {"scipy": "scipy.sparse.linalg", "cupy": "cupyx.scipy.sparse.linalg"}
RTOL = 1e-8
MAX_ITERATIONS = 100_000


class OutOfTimeError(Exception):
    """The framework's solver had not converged by its deadline."""


def jacobi(linalg: Any, a: Any) -> Any:
    inverse = 1 / a.diagonal()
    return linalg.LinearOperator(a.shape, lambda r: inverse * r, dtype=a.dtype)


def jacobi_for_blocks(linalg: Any, a: Any, deadline: float) -> Any:
    inverse = 1 / a.diagonal()[:, None]

    def apply(r: Any) -> Any:
        if time.perf_counter() > deadline:
            raise OutOfTimeError
        return inverse * r.reshape(len(r), -1)

    return linalg.LinearOperator(a.shape, apply, matmat=apply, dtype=a.dtype)


def timed(fw: Framework, work: Callable[[], Any]) -> tuple[float, Any]:
    """Milliseconds, and the result."""
    fw.wait()
    start = time.perf_counter()
    result = work()
    fw.wait()
    return (time.perf_counter() - start) * 1e3, result


def time_solves(fw: Framework, linalg: Any, a: Any, b: Any) -> tuple[float, float, bool]:
    """The framework's time, ours, and whether both reached the tolerance."""
    theirs, (x, _) = timed(fw, lambda: linalg.cg(a, b, rtol=RTOL, M=jacobi(linalg, a)))
    ours, (y, _) = timed(fw, lambda: sparsetune.solve(a, b, rtol=RTOL))
    if not all(np.linalg.norm(b - a @ each) <= 2 * RTOL * np.linalg.norm(b) for each in (x, y)):
        raise SystemExit("a solve missed the tolerance")
    return theirs, ours, True


def time_eigenpairs(
    fw: Framework, linalg: Any, a: Any, start: Any, patience: float
) -> tuple[float, float, bool]:
    """The same. The framework gets our absolute tolerance, and `patience` times our time."""
    k = start.shape[1]
    ours, (values, _, info) = timed(fw, lambda: sparsetune.lobpcg(a, k, X0=start, rtol=RTOL))
    if not info.converged:
        raise SystemExit(f"lobpcg: {info.reason}")
    m = jacobi_for_blocks(linalg, a, time.perf_counter() + patience * ours / 1e3)
    how = {"M": m, "tol": info.tolerance, "maxiter": MAX_ITERATIONS, "largest": False}
    with suppress(OutOfTimeError):
        theirs, (found, _) = timed(fw, lambda: linalg.lobpcg(a, start.copy(), **how))
        np.testing.assert_allclose(np.sort(fw.host(found)), fw.host(values), rtol=1e-6)
        return theirs, ours, True
    return patience * ours, ours, False


def comparison(fw: Framework, given: argparse.Namespace, source: str) -> tuple[int, Any]:
    """The matrix's entries, and a function that takes one turn."""
    linalg = import_module(SOLVERS[given.framework])
    a = fw.matrix(load(source))
    b = np.random.default_rng(0).uniform(-1, 1, (a.shape[0], max(given.eigenvalues, 1)))
    if given.eigenvalues > 0:
        return a.nnz, partial(time_eigenpairs, fw, linalg, a, fw.array(b), given.patience)
    return a.nnz, partial(time_solves, fw, linalg, a, fw.array(b.ravel()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="*")
    parser.add_argument("--framework", choices=SOLVERS, default="scipy")
    parser.add_argument("--samples", type=int, default=21)
    parser.add_argument("--eigenvalues", type=int, default=0)
    parser.add_argument(
        "--patience", type=float, default=np.inf, help="stop lobpcg at this multiple of our time"
    )
    given = parser.parse_args()
    fw = FRAMEWORKS[given.framework]()
    warm_up = argparse.Namespace(**vars(given) | {"patience": np.inf})
    comparison(fw, warm_up, DEFINITE["scipy"][0])[1]()  # loads and compiles both sides' code
    head("Matrix", "Entries", f"{fw.name}, ms", "Ours, ms", "Times")
    gains, mean_bound = [], ""
    for source in given.matrices or DEFINITE[given.framework]:
        nnz, take_turn = comparison(fw, given, source)
        theirs, ours, have_ended = zip(*(take_turn() for _ in range(given.samples)), strict=True)
        gains.append(median(theirs) / median(ours))
        bound = "" if all(have_ended) else "over "
        mean_bound = mean_bound or bound
        times = f"{bound}{median(theirs):.1f}", f"{median(ours):.1f}", f"{bound}{gains[-1]:.2f}"
        row(f"`{source}`", nnz, *times)
    row("Geometric mean", "", "", "", f"**{mean_bound}{geometric_mean(gains):.2f}**")


if __name__ == "__main__":
    main()
