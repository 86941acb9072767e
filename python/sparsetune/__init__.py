"""Multiply by a SciPy, CuPy or PyTorch sparse matrix with the fastest kernel for it.

>>> P = sparsetune.plan(A)
>>> y = P @ x
"""

from ._inverse import Factors, Inverse, ic, ilu, triangular
from ._library import DeclinedError, DeviceError, Error, library_path, version
from ._plan import Plan, plan
from ._results import results

__version__ = "0.1.0"

__all__ = [
    "DeclinedError",
    "DeviceError",
    "Error",
    "Factors",
    "Inverse",
    "Plan",
    "ic",
    "ilu",
    "library_path",
    "plan",
    "results",
    "triangular",
    "version",
]
