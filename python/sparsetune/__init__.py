"""Multiply by a SciPy, CuPy or PyTorch sparse matrix with the fastest kernel for it.

>>> P = sparsetune.plan(A)
>>> y = P @ x
>>> x, info = sparsetune.solve(A, b)
"""

from ._graph import plan_graph
from ._inverse import Factors, Inverse, ic, ilu, preconditioner, triangular
from ._iterative import SolveInfo
from ._library import ConvergenceWarning, DeclinedError, DeviceError, Error, library_path, version
from ._lobpcg import lobpcg
from ._plan import Plan, plan
from ._pyamg import accelerate_pyamg
from ._results import results
from ._solver import Solver, solve
from ._spgemm import SparseProduct, galerkin, spgemm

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
    "SparseProduct",
    "accelerate_pyamg",
    "galerkin",
    "ic",
    "ilu",
    "library_path",
    "lobpcg",
    "plan",
    "plan_graph",
    "preconditioner",
    "results",
    "solve",
    "spgemm",
    "triangular",
    "version",
]
