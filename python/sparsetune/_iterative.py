"""What the linear solvers and the eigensolver share: the library's object, and its report."""

import ctypes
import numbers
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_void_p
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NoReturn, Self

from . import _inverse, _matrix
from ._arrays import Array, Arrays, NumPyArrays, class_name, name_of, type_name
from ._callbacks import Callbacks, Monitor, function_of
from ._context import Context
from ._library import (
    KRYLOV_METHODS,
    LOBPCG,
    NOT_CONVERGED,
    OUTCOMES,
    VALUE_TYPES,
    ConvergenceWarning,
    SolverOptions,
    c_string,
    check,
)
from ._matrix import Matrix
from ._operator import Operator
from ._options import Settings, count
from ._plan import Plan

MAX_ITERATIONS = 10_000


@dataclass(frozen=True)
class SolveInfo:
    """How a solve ended. Residuals are Euclidean norms, and not relative ones."""

    converged: bool
    """Whether the true residual meets the tolerance."""
    outcome: str
    """One of "converged", "not converged", "breakdown" and "inaccurate"."""
    reason: str
    """Empty if it converged."""
    iterations: int
    products: int
    """In those, without the preconditioner's and the checks of b - A x."""
    true_residual: float
    tolerance: float
    rhs_norm: float
    variant: str
    """The kernel that multiplied, or "callback"."""
    preconditioner: str
    """The one that was used, or "callback"."""
    fallback: str
    """Why "auto" passed over its first choice; else empty."""
    residuals: list[float] = field(repr=False)
    """The method's own: at the start, and after each iteration."""


def tolerance(name: str, value: float) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} is {value!r}; use a real number")
    if not value >= 0:
        raise ValueError(f"{name} is {value}; use 0 or more")
    return float(value)


def solver_options(method: int, rtol: float | None, atol: float, limit: int) -> SolverOptions:
    return SolverOptions(
        size=ctypes.sizeof(SolverOptions),
        method=method,
        rtol=-1 if rtol is None else tolerance("rtol", rtol),
        atol=tolerance("atol", atol),
        max_iterations=count("max_iterations", limit, bits=31),
        expected_solves=1,
    )


def _value_type(arrays: Arrays, dtypes: list[Any]) -> Any:
    """The framework's promotion, made a type that the library has."""
    xp = arrays.xp
    common = reduce(xp.promote_types, dtypes)
    is_integer = "int" in name_of(common) or "bool" in name_of(common)
    common = xp.promote_types(common, xp.float64 if is_integer else xp.float32)
    if (name := name_of(common)) not in VALUE_TYPES:
        raise TypeError(f"the system holds {name}; use one of {', '.join(VALUE_TYPES)}")
    return common


def _arrays_of(operator: Any, like: Any, keyword: str) -> Arrays:
    """For an operator that is no sparse matrix."""
    if isinstance(operator, Operator):
        return operator._family.arrays
    function_of("A", operator)
    if like is not None:
        return _matrix.arrays_like(like) or NumPyArrays()
    if (scipy := sys.modules.get("scipy.sparse.linalg")) and isinstance(
        operator, scipy.LinearOperator
    ):
        return NumPyArrays()
    raise TypeError(f"A is a {class_name(operator)}; give {keyword}, an array such as it takes")


class Iterative:
    """A solver of the library's. `like` is an operand or None, and `name` is its keyword."""

    shape: tuple[int, int]
    dtype: Any
    """The framework's own."""
    device: str

    _order: Array  # of the triplets in the CSR that the library was given; None for a CSR

    def __init__(
        self,
        matrix: Any,
        preconditioner: Any,
        callback: Monitor | None,
        how: SolverOptions,
        settings: Settings,
        like: Any,
        name: str,
    ) -> None:
        self._how = how
        self._user: tuple[int, int] | None = None  # the process and thread that are solving
        self._made: dict[str, str] = {}  # what a preconditioner that was made here overrules
        given = self._read(matrix, settings, like, name)
        try:
            how.monitor = self._callbacks.monitor(callback)
            self._set_preconditioner(matrix, preconditioner, settings)
            if callback or how.precondition:  # which might sort the matrix
                settings.options.borrow = False
            with self._turn():
                self._create(matrix, given, settings)
        except BaseException:
            self.close()  # now, since a traceback may keep it for long
            raise

    def _read(self, matrix: Any, settings: Settings, like: Any, name: str) -> Matrix | None:
        """Finds the system's framework, size and type. Gives None for an operator."""
        given = None
        if _matrix.arrays_for(matrix):
            # That is quicker than `compressed`, but does not say where each value went.
            is_converted = settings.options.constant_values and hasattr(matrix, "tocsr")
            given = _matrix.read(matrix.tocsr() if is_converted else matrix, any_type=True)
        arrays = given.arrays if given else _arrays_of(matrix, like, name)
        if like is not None:
            arrays.check(name, like := arrays.from_solver(like))
        shape = tuple(getattr(matrix, "shape", None) or (*like.shape, 1)[:1] * 2)
        if len(shape) != 2 or shape[0] != shape[1]:
            raise ValueError(f"A has shape {shape}, but must be square")
        dtypes = [getattr(each, "dtype", None) for each in (matrix, like)]
        self.dtype = _value_type(arrays, [dtype for dtype in dtypes if dtype is not None])
        self.shape, self.device = (int(shape[0]), int(shape[0])), arrays.device
        self._context = context = Context(arrays, settings, "solver")
        self._handle = context.own(c_void_p(), context.c.spt_solver_destroy)
        self._callbacks = Callbacks(context, self.shape[0], self.dtype)
        return given

    def _set_preconditioner(self, matrix: Any, given: Any, settings: Settings) -> None:
        given = "none" if given is None else given
        if isinstance(matrix, Plan) and isinstance(given, str) and given != "none":
            given = self._preconditioner_of(matrix, given, settings)
        if isinstance(given, str):
            self._how.preconditioner = c_string(given)
        else:
            self._how.precondition = self._callbacks.operator("the preconditioner", given)

    def _preconditioner_of(self, plan: Plan, name: str, settings: Settings) -> Any:
        """The library knows a plan only as a callback."""
        is_hermitian = self._how.method in (KRYLOV_METHODS["cg"], LOBPCG) and name.startswith(
            "isai"
        )
        try:
            made = _inverse.preconditioner(
                plan.tocsr(),
                "jacobi" if name == "auto" else name,
                symmetry="hermitian" if is_hermitian else "general",
                threads=settings.threads,
            )
        except ValueError as error:
            if name != "auto":
                raise
            self._made = {"fallback": str(error)}
            return "none"
        self._made = {"preconditioner": made.variant}
        return made

    def _create(self, matrix: Any, given: Matrix | None, settings: Settings) -> None:
        context, how = self._context, byref(self._how)
        head = byref(self._handle), context.context
        if given is None:
            system = self.shape[0], VALUE_TYPES[type_name(self)]
            self._multiply = multiply = self._callbacks.operator("A", matrix)
            check(context.c.spt_solver_create_matrix_free(*head, *system, multiply, None, how))
            return
        csr, self._order = (given, None) if given.is_csr else given.compressed()
        values = self._entries(given, given.data)
        context.lent += [csr.row_indices, csr.col_idx] if settings.options.borrow else []
        described = csr.described(values)
        check(context.c.spt_solver_create(*head, byref(described), how, byref(settings.options)))

    def _entries(self, matrix: Matrix, data: Array) -> Array:
        entries = _matrix.entries_of(matrix.arrays, data, matrix.places)
        entries = entries if self._order is None else entries[self._order]
        return matrix.arrays.convert(entries, self.dtype)

    def _check_idle(self) -> None:
        """Waiting would never end in a callback, nor in a process forked during a solve."""
        user = self._user
        if user is not None and (user[0] != os.getpid() or user[1] == threading.get_ident()):
            raise ValueError("the solver is in the middle of a solve; make another")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        self._check_idle()
        if self._context.arrays.capturing():
            raise ValueError("a solver waits for the GPU, so a graph cannot capture it")
        with self._context.turn():
            try:
                self._user = os.getpid(), threading.get_ident()
                yield
            finally:
                self._user = None

    def _run(self, function: Callable[..., int], *arguments: Any) -> SolveInfo:
        """Under `_turn`."""
        status = self._callbacks.during(function, self._handle, *arguments)
        check(0 if status == NOT_CONVERGED else status)
        info = self._info()
        if status == NOT_CONVERGED and not self._callbacks.has_stopped:
            frame, level = sys._getframe(), 1
            while frame.f_back and frame.f_globals.get("__package__") == __package__:
                frame, level = frame.f_back, level + 1
            warnings.warn(f"the solve did not converge: {info.reason}", ConvergenceWarning, level)
        return info

    def _info(self) -> SolveInfo:
        report = self._context.c.spt_solver_last_report(self._handle).contents
        return SolveInfo(
            converged=OUTCOMES[report.outcome] == "converged",
            outcome=OUTCOMES[report.outcome],
            reason=report.reason.decode(),
            iterations=report.iterations,
            products=report.products,
            true_residual=report.true_residual,
            tolerance=report.tolerance,
            rhs_norm=report.rhs_norm,
            variant=report.product.decode(),
            preconditioner=self._made.get("preconditioner", report.preconditioner.decode()),
            fallback=self._made.get("fallback", os.fsdecode(report.fallback)),
            residuals=report.residuals[: report.iterations + 1],
        )

    @property
    def nbytes(self) -> int:
        """What the library keeps for the product, the preconditioners and the vectors."""
        self._check_idle()
        with self._context.lock:
            return int(self._context.c.spt_solver_bytes(self._handle))

    def close(self) -> None:
        """Frees the solver now. Waits for the GPU."""
        self._check_idle()
        self._context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError("a solver cannot be pickled or copied; make it again")
