"""Multiply by a SciPy, CuPy or PyTorch sparse matrix with the fastest kernel for it.

>>> P = sparsetune.plan(A)
>>> y = P @ x
"""

from ._library import DeclinedError, DeviceError, Error, library_path, version
from ._plan import Plan, plan
from ._results import results

__version__ = "0.1.0"

__all__ = [
    "DeclinedError",
    "DeviceError",
    "Error",
    "Plan",
    "library_path",
    "plan",
    "results",
    "version",
]
