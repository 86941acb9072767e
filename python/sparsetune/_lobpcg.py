"""The eigensolver."""

from ctypes import byref, c_double
from typing import Any, Unpack

from . import _products
from ._callbacks import Monitor
from ._iterative import MAX_ITERATIONS, Iterative, SolveInfo, solver_options
from ._library import LOBPCG
from ._options import SymmetryOptions, count, read_settings


def _eigenpairs(solver: Iterative, k: int, guess: Any) -> tuple[Any, Any, SolveInfo]:
    arrays, rows, start = solver._context.arrays, solver.shape[0], None
    with solver._turn():
        if guess is not None:
            guess = arrays.from_solver(guess)
            if guess.ndim not in (1, 2) or guess.shape[0] != rows or (*guess.shape, 1)[1] > k:
                raise ValueError(
                    f"X0 has shape {tuple(guess.shape)}, "
                    f"but must have {rows} rows and at most {k} columns"
                )
            guess, block = _products.placed(arrays, arrays.convert(guess, solver.dtype))
            start = byref(block)
        vectors, block = _products.placed(arrays, arrays.empty((rows, k), solver.dtype))
        found = (c_double * k)()
        info = solver._run(solver._context.c.spt_solver_eigenpairs, start, found, byref(block))
        values = arrays.empty((k,), vectors.real.dtype)
        arrays.assign(values, arrays.xp.asarray(list(found), dtype=values.dtype))
        return values, vectors, info


def lobpcg(
    matrix: Any,
    /,
    k: int,
    preconditioner: Any = "auto",
    X0: Any = None,  # noqa: N803
    rtol: float | None = None,
    *,
    atol: float = 0,
    max_iterations: int = MAX_ITERATIONS,
    callback: Monitor | None = None,
    **options: Unpack[SymmetryOptions],
) -> tuple[Any, Any, SolveInfo]:
    """The k lowest eigenvalues of a Hermitian matrix, ascending; their vectors; and a `SolveInfo`.

    X0: up to k columns to start from. Seeded random ones make up the rest. A function needs it.
    rtol, atol: it stops once each |A x - lambda x| is at most rtol times the largest |lambda| of
        the k, or atol.
    The rest are as in `solve`.
    """
    settings = read_settings(options, SymmetryOptions)
    settings.options.constant_values = settings.options.borrow = True
    how = solver_options(LOBPCG, rtol, atol, max_iterations)
    how.eigenvalues = count("k", k, bits=31)
    if k == 0:
        raise ValueError("k is 0; use 1 or more")
    with Iterative(matrix, preconditioner, callback, how, settings, X0, "X0") as solver:
        return _eigenpairs(solver, how.eigenvalues, X0)
