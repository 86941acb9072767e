"""Multiply by a SciPy, CuPy or PyTorch sparse matrix with the fastest kernel for it.

>>> P = sparsetune.plan(A)
>>> y = P @ x
>>> x, info = sparsetune.solve(A, b)
"""

from ._inverse import Factors, Inverse, ic, ilu, preconditioner, triangular
from ._library import ConvergenceWarning, DeclinedError, DeviceError, Error, library_path, version
from ._plan import Plan, plan
from ._results import results
from ._solver import SolveInfo, Solver, solve

__version__ = "0.1.0"

__all__ = [
    "ConvergenceWarning",
    "DeclinedError",
    "DeviceError",
    "Error",
    "Factors",
    "Inverse",
    "Plan",
    "SolveInfo",
    "Solver",
    "ic",
    "ilu",
    "library_path",
    "plan",
    "preconditioner",
    "results",
    "solve",
    "triangular",
    "version",
]
