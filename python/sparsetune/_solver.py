"""Solvers of linear systems."""

from typing import Any, Literal, Unpack

from . import _products
from ._arrays import Array, type_name
from ._callbacks import Monitor
from ._iterative import MAX_ITERATIONS, Iterative, SolveInfo, solver_options, tolerance
from ._layout import Layout
from ._library import KRYLOV_METHODS, ON_DEVICE, DeclinedError, check
from ._matrix import Matrix
from ._options import Settings, SymmetryOptions, count, one_of, read_settings
from ._watch import Watch

Method = Literal["cg", "bicgstab", "gmres"]


class Solver(Iterative):
    """Solves systems with one matrix. The keywords are those of `solve`, and:

    like: an array such as b will be. It says what a function takes, and promotes
        the solver's type. A more precise or complex b is then a TypeError.
    expected_solves: set-up must pay for itself within these; 0 means very many.
    constant_values: no update will come, so the solver keeps less.
    """

    _borrows = False
    _layout: Layout | None = None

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
        settings.options.borrow = self._borrows
        how = solver_options(one_of("method", method, KRYLOV_METHODS), rtol, atol, max_iterations)
        how.restart = count("restart", restart, bits=31)
        how.expected_solves = count("expected_solves", expected_solves)
        name = "b" if self._borrows else "like"
        super().__init__(matrix, preconditioner, callback, how, settings, like, name)

    def _create(self, matrix: Any, given: Matrix | None, settings: Settings) -> None:
        super()._create(matrix, given, settings)
        if given is not None and not settings.options.constant_values:
            self._layout = Layout(given, Watch(matrix, given.arrays))
            self._pattern = given.pattern()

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
        c, arrays, rows, how = self._context.c, self._context.arrays, self.shape[0], self._how
        rtol = how.rtol if rtol is None else tolerance("rtol", rtol)
        atol = how.atol if atol is None else tolerance("atol", atol)
        limit = how.max_iterations if max_iterations is None else max_iterations
        limit = count("max_iterations", limit, bits=31)
        self._check_type("b", b := _products.vector(arrays, "b", b, rows))
        with self._turn():
            check(c.spt_solver_set_tolerances(self._handle, rtol, atol, limit))
            x = arrays.empty(tuple(b.shape), self.dtype)
            b, rhs = _products.placed(arrays, arrays.convert(b, self.dtype))
            if x0 is not None:
                x0 = _products.vector(arrays, "x0", x0, rows)
                x0, _ = _products.placed(arrays, _products.rounded(arrays, "x0", x0, self.dtype))
            vectors = rhs.values, None if x0 is None else arrays.address(x0), arrays.address(x)
            return x, self._run(c.spt_solver_solve, *vectors)

    def update_values(self, values: Any) -> None:
        """New values for the matrix and a named preconditioner, as `Plan.update_values` takes them.

        If the preconditioner refuses them, it keeps its old ones, and the matrix is still new.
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
        Integers alone give float64.
    method: "cg" is for a Hermitian positive definite A; "bicgstab" and "gmres" are for any.
    preconditioner: "auto", None, a name that `sparsetune.preconditioner` takes, or an operator.
        A sparse matrix is multiplied by, as in SciPy. A function gets a copy of the vector.
        If A is a plan, a named one is made once from `A.tocsr()`, and "auto" is "jacobi".
    x0: the first guess; None means zeros.
    rtol, atol: it stops once |b - A x| is at most rtol |b| or atol. None means 1e-8, and 1e-5 in
        single precision. If both are 0, it runs max_iterations.
    restart: the iterations in a cycle of GMRES; 0 means 30.
    callback: is given each iteration's number, from 0, and residual. A true result stops the solve.
        Ctrl-C stops it within an iteration, if the main thread made the solver.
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
        return solver.solve(b, x0)
