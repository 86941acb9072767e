"""Krylov solvers."""

import ctypes
import numbers
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_void_p
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Literal, NoReturn, Self, Unpack

from . import _inverse, _matrix, _products
from ._arrays import Array, Arrays, NumPyArrays, class_name, type_name
from ._callbacks import Callbacks, Monitor, function_of
from ._context import Context
from ._layout import Layout
from ._library import (
    KRYLOV_METHODS,
    NOT_CONVERGED,
    ON_DEVICE,
    OUTCOMES,
    VALUE_TYPES,
    ConvergenceWarning,
    DeclinedError,
    SolverOptions,
    c_string,
    check,
)
from ._matrix import Matrix
from ._operator import Operator
from ._options import Settings, SymmetryOptions, count, one_of, read_settings
from ._plan import Plan
from ._watch import Watch

Method = Literal["cg", "bicgstab", "gmres"]

MAX_ITERATIONS = 10_000


@dataclass(frozen=True)
class SolveInfo:
    """How a solve ended. Residuals are the Euclidean norms of b - A x, not relative to b's."""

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


def _tolerance(name: str, value: float) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} is {value!r}; use a real number")
    if not value >= 0:
        raise ValueError(f"{name} is {value}; use 0 or more")
    return float(value)


def _value_type(arrays: Arrays, dtypes: list[Any]) -> Any:
    """The framework's promotion, made a type that the library has."""
    xp = arrays.xp
    common = reduce(xp.promote_types, dtypes)
    is_integer = "int" in str(common) or "bool" in str(common)
    common = xp.promote_types(common, xp.float64 if is_integer else xp.float32)
    if (name := str(common).removeprefix("torch.")) not in VALUE_TYPES:
        raise TypeError(f"the system holds {name}; use one of {', '.join(VALUE_TYPES)}")
    return common


def _arrays_of(operator: Any, like: Any) -> Arrays:
    """For an operator that is no sparse matrix."""
    if isinstance(operator, Operator):
        return operator._family.arrays
    function_of("A", operator)
    if like is None:
        raise TypeError(f"A is a {class_name(operator)}; give like=b, which says what it takes")
    return _matrix.arrays_like(like) or NumPyArrays()


class Solver:
    """Solves systems with one matrix. The keywords are those of `solve`, and:

    like: an array such as b will be. A function or a LinearOperator needs it. With a matrix, it
        promotes the solver's type.
    expected_solves: set-up must pay for itself within these; 0 means very many.
    constant_values: no update will come, so the solver keeps less.
    """

    shape: tuple[int, int]
    dtype: Any
    """The framework's own."""
    device: str

    _borrows = False

    def __init__(
        self,
        matrix: Any,
        /,
        method: Method = "cg",
        preconditioner: Any = "auto",
        *,
        rtol: float | None = None,
        atol: float = 0,
        max_iterations: int = MAX_ITERATIONS,
        restart: int = 0,
        callback: Monitor | None = None,
        like: Any = None,
        expected_solves: int = 0,
        constant_values: bool = False,
        **options: Unpack[SymmetryOptions],
    ) -> None:
        settings = read_settings(options, SymmetryOptions)
        settings.options.constant_values = bool(constant_values)
        self._how = SolverOptions(
            size=ctypes.sizeof(SolverOptions),
            method=one_of("method", method, KRYLOV_METHODS),
            restart=count("restart", restart, bits=31),
            rtol=-1 if rtol is None else _tolerance("rtol", rtol),
            atol=_tolerance("atol", atol),
            max_iterations=count("max_iterations", max_iterations, bits=31),
            expected_solves=count("expected_solves", expected_solves),
        )
        self._user: tuple[int, int] | None = None  # the process and thread that are solving
        self._layout: Layout | None = None
        self._made: dict[str, str] = {}  # what a preconditioner that was made here overrules
        given = self._read(matrix, like, settings)
        try:
            self._how.monitor = self._callbacks.monitor(callback)
            self._set_preconditioner(matrix, preconditioner, settings)
            # The caller's code might sort the matrix that was lent.
            settings.options.borrow = self._borrows and not (callback or self._how.precondition)
            with self._turn():
                self._create(matrix, given, settings)
        except BaseException:
            self.close()  # now, since a traceback may keep it for long
            raise

    def _read(self, matrix: Any, like: Any, settings: Settings) -> Matrix | None:
        """Finds the system's framework, size and type. Gives None for an operator."""
        given = None
        if _matrix.arrays_for(matrix):
            # That is quicker than `compressed`, but does not say where each value went.
            is_converted = settings.options.constant_values and hasattr(matrix, "tocsr")
            given = _matrix.read(matrix.tocsr() if is_converted else matrix, any_type=True)
        arrays = given.arrays if given else _arrays_of(matrix, like)
        if like is not None:
            arrays.check("b", like := arrays.from_solver(like))
        shape = tuple(getattr(matrix, "shape", None) or (*like.shape, 1)[:1] * 2)
        if len(shape) != 2 or shape[0] != shape[1]:
            raise ValueError(f"A has shape {shape}, but must be square")
        if like is not None:
            _products.vector(arrays, "b", like, shape[0])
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
        is_hermitian = self._how.method == KRYLOV_METHODS["cg"] and name.startswith("isai")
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
        if not settings.options.constant_values:
            self._layout = Layout(given, Watch(matrix, given.arrays))
            self._pattern = given.pattern()

    def _entries(self, matrix: Matrix, data: Array) -> Array:
        entries = _matrix.entries_of(matrix.arrays, data, matrix.places)
        entries = entries if self._order is None else entries[self._order]
        return matrix.arrays.convert(entries, self.dtype)

    def _check_idle(self) -> None:
        """Waiting would never end in a callback, nor in a process that was forked during a solve."""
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

    def _check_type(self, name: str, array: Array) -> None:
        if self._context.arrays.xp.promote_types(array.dtype, self.dtype) != self.dtype:
            raise TypeError(
                f"{name} holds {type_name(array)}, but the solver holds {type_name(self)}; "
                "convert it, or make the solver with like= an array of that type"
            )

    def solve(
        self,
        b: Any,
        x0: Any = None,
        *,
        rtol: float | None = None,
        atol: float | None = None,
        max_iterations: int | None = None,
    ) -> tuple[Any, SolveInfo]:
        """As `sparsetune.solve`. The limits overrule the solver's own, for this solve alone."""
        how = self._how
        limits = (
            how.rtol if rtol is None else _tolerance("rtol", rtol),
            how.atol if atol is None else _tolerance("atol", atol),
            how.max_iterations
            if max_iterations is None
            else count("max_iterations", max_iterations, bits=31),
        )
        return self._solve(b, x0, limits)

    def _solve(
        self, b: Any, x0: Any, limits: tuple[float, float, int] | None
    ) -> tuple[Any, SolveInfo]:
        c, arrays, rows = self._context.c, self._context.arrays, self.shape[0]
        self._check_type("b", b := _products.vector(arrays, "b", b, rows))
        with self._turn():
            check(c.spt_solver_set_tolerances(self._handle, *limits) if limits else 0)
            x = arrays.empty(tuple(b.shape), self.dtype)
            b, rhs = _products.placed(arrays, arrays.convert(b, self.dtype))
            if x0 is not None:
                x0 = _products.vector(arrays, "x0", x0, rows)
                x0, _ = _products.placed(arrays, _products.rounded(arrays, "x0", x0, self.dtype))
            vectors = rhs.values, None if x0 is None else arrays.address(x0), arrays.address(x)
            status = self._callbacks.during(c.spt_solver_solve, self._handle, *vectors)
            check(0 if status == NOT_CONVERGED else status)
            info, was_stopped = self._info(), self._callbacks.has_stopped
        if status == NOT_CONVERGED and not was_stopped:
            warnings.warn(f"the solve did not converge: {info.reason}", ConvergenceWarning, 3)
        return x, info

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

    def update_values(self, values: Any) -> None:
        """New values for the matrix and a named preconditioner, as `Plan.update_values` takes them.

        If the preconditioner refuses them, the solver has the new matrix and the old preconditioner.
        """
        context = self._context
        context.check_open()
        self._check_idle()
        if self._layout is None:
            raise DeclinedError(
                "the solver was made with constant_values=True, or from an operator, so it takes "
                "no values; make it anew, or update the operator"
            )
        self._check_type("values", data := self._layout.data_from(values, self._pattern, context))
        with self._turn():
            entries = self._entries(self._pattern, data)
            address = context.arrays.address(entries)
            check(context.c.spt_solver_update_values(self._handle, address, ON_DEVICE))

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


class _SingleUse(Solver):
    _borrows = True


def solve(
    matrix: Any,
    /,
    b: Any,
    method: Method = "cg",
    preconditioner: Any = "auto",
    x0: Any = None,
    rtol: float | None = None,
    *,
    atol: float = 0,
    max_iterations: int = MAX_ITERATIONS,
    restart: int = 0,
    callback: Monitor | None = None,
    **options: Unpack[SymmetryOptions],
) -> tuple[Any, SolveInfo]:
    """Solves A x = b, and gives x with a `SolveInfo`. Falling short is a `ConvergenceWarning`.

    matrix: A, as a SciPy, CuPy or PyTorch sparse matrix, a plan, a LinearOperator or a function.
    b: a vector or one column. x has its shape, and the type that A's and b's promote to.
    method: "cg" is for a Hermitian positive definite A; "bicgstab" and "gmres" are for any.
    preconditioner: "auto", None, a name that `sparsetune.preconditioner` takes, or an operator.
    x0: the first guess; None means zeros.
    rtol, atol: it stops once |b - A x| is at most rtol |b| or atol. None means 1e-8, and 1e-5 in
        single precision. If both are 0, it runs max_iterations.
    restart: the iterations in a cycle of GMRES; 0 means 30.
    callback: is given each iteration's number, from 0, and residual. A true result stops the solve.
    options: those of `plan`, from effort to memory_limit, and threads, symmetry, triangle and
        storage.
    """
    if b is None:
        raise TypeError("b is None; use a vector")
    with _SingleUse(
        matrix,
        method,
        preconditioner,
        rtol=rtol,
        atol=atol,
        max_iterations=max_iterations,
        restart=restart,
        callback=callback,
        like=b,
        expected_solves=1,
        constant_values=True,
        **options,
    ) as solver:
        return solver._solve(b, x0, None)
