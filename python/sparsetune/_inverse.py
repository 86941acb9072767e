"""Triangular solves, incomplete factorisations and preconditioners, as operators."""

import ctypes
import numbers
from importlib import import_module
from typing import Any, Literal, Self, TypeVar, Unpack, cast

from . import _matrix, _products
from ._arrays import Array, type_name
from ._family import VECTORS, Form
from ._inverse_family import InverseFamily
from ._library import (
    CONJUGATE_TRANSPOSE,
    IC,
    ILU,
    METHODS,
    NO_TRANSPOSE,
    ORDERINGS,
    TRANSPOSE,
    TRIANGLES,
    TRIANGULAR,
    DeclinedError,
    InverseOptions,
    check,
)
from ._operator import ArrayT, Operator, make_operator
from ._options import MatrixOptions, PlanOptions, count, one_of, read_settings
from ._watch import Watch

Method = Literal["exact", "jacobi", "isai"]
Ordering = Literal["natural", "multicolour"]

TRANSPOSES = {False: NO_TRANSPOSE, True: TRANSPOSE, "conjugate": CONJUGATE_TRANSPOSE}


class Inverse(Operator):
    """An inverse, or an approximation of it. `triangular` and `preconditioner` make one.

    One made from a SciPy or CuPy matrix is also an instance of that framework's LinearOperator.
    """

    _family: InverseFamily

    def __init__(self, family: InverseFamily, form: Form) -> None:
        super().__init__(family, form)
        self._handle = family.final_handle(form, VECTORS)
        self._prepare = family.arrays.shortcut(self.dtype, self.shape[1:], self.shape[:1])

    def solve(self, b: ArrayT, out: ArrayT | None = None) -> ArrayT:
        """Solves for a vector, or for each column of a matrix. Returns `out`, or a new array.

        `out` may be b itself. With it, both have the operator's type; without, this is `self @ b`.
        """
        if out is None and self._operator is not None:
            return cast(ArrayT, self._promoted_product(b))
        return cast(ArrayT, self._product(b, out))

    def _product(self, x: Array, out: Array | None = None) -> Array:
        family = self._family
        if self._handle is None or not (ready := self._prepare(x, out)):
            return _products.multiply(family, self._form, self.shape, x, out, self._scalars)
        y, source, target, stream = ready
        with family.lock:
            if stream != family.stream:
                family.change_stream(stream)
            check(family.c.spt_plan_solve(self._handle, self._one, source, target))
        return y

    def _relative(self, form: Form) -> Self:
        """Transposed factors are made from the transposed matrix, which suits only some methods."""
        if self._family.is_hermitian and form.transposed:  # so its transpose is its conjugate
            is_complex = self._value_type.startswith("complex")
            form = form._replace(transposed=False, conjugated=form.conjugated ^ is_complex)
        if self._family.is_one_sided and form.transposed != self._form.transposed:
            raise DeclinedError(
                "ILU with ISAI or by sweeps has no transpose, since it would approximate the "
                'transposed matrix differently; use method "exact" or "jacobi", and sweeps=0'
            )
        return super()._relative(form)


class Factors(Inverse):
    """The inverse of incomplete factors, with L U close to `A[order][:, order]`.

    `ilu` and `ic` make one. Each use of L, U or order copies it to the host.
    From `ilu` with "isai" or `sweeps`, the transposes raise DeclinedError.
    """

    @property
    def L(self) -> Any:  # noqa: N802
        """A SciPy CSR array. ILU's has a unit diagonal, which is stored."""
        factors = self._family.read_factors(self._form)
        if self._family.is_hermitian:
            return factors
        lower = import_module("scipy.sparse").tril(factors, format="csr")
        lower.setdiag(1)
        return lower

    @property
    def U(self) -> Any:  # noqa: N802
        """A SciPy CSR array. IC's is the conjugate transpose of L."""
        factors = self._family.read_factors(self._form)
        if self._family.is_hermitian:
            return factors.conj().T.tocsr()
        return import_module("scipy.sparse").triu(factors, format="csr")

    @property
    def order(self) -> Any:
        """A NumPy array with the row of A that each row of the factors stands for."""
        return self._family.read_order(self._form)


InverseT = TypeVar("InverseT", bound=Inverse)


def _solve_options(kind: int, lower: bool, method: Method, steps: int) -> InverseOptions:
    if lower not in (True, False):
        raise ValueError(f"lower is {lower!r}; use True or False")
    return InverseOptions(
        size=ctypes.sizeof(InverseOptions),
        kind=kind,
        triangle=TRIANGLES["lower" if lower else "upper"],
        method=one_of("method", method, METHODS),
        steps=count("steps", steps, bits=31),
    )


def _invert(
    kind: type[InverseT],
    matrix: Any,
    how: InverseOptions | str,
    transpose: int,
    options: PlanOptions,
) -> InverseT:
    allowed = MatrixOptions if isinstance(how, str) else PlanOptions
    settings, given = read_settings(options, allowed), _matrix.read(matrix)
    is_complex = type_name(given.data).startswith("complex")
    form = Form(transpose != NO_TRANSPOSE, transpose == CONJUGATE_TRANSPOSE and is_complex)
    family = InverseFamily(given, Watch(matrix, given.arrays), settings, how)
    return make_operator(kind, family, form, settings.transposable)


def _factorise(
    matrix: Any,
    solve: InverseOptions,
    fill_level: int,
    sweeps: int,
    ordering: Ordering,
    shift: float,
    options: PlanOptions,
) -> Factors:
    if not isinstance(shift, numbers.Real):
        raise TypeError(f"shift is {shift!r}; use a real number")
    solve.fill_level = count("fill_level", fill_level, bits=31)
    solve.sweeps = count("sweeps", sweeps, bits=31)
    solve.ordering = one_of("ordering", ordering, ORDERINGS)
    solve.shift = float(shift)
    return _invert(Factors, matrix, solve, NO_TRANSPOSE, options)


def triangular(
    matrix: Any,
    /,
    lower: bool = True,
    *,
    unit_diagonal: bool = False,
    transpose: bool | Literal["conjugate"] = False,
    method: Method = "exact",
    steps: int = 0,
    **options: Unpack[PlanOptions],
) -> Inverse:
    """Analyses one triangle T of a square sparse matrix for solves. The other is ignored.

    lower: which triangle of the given matrix, before any transpose.
    unit_diagonal: take ones for the diagonal, whatever is stored there.
    transpose: solve with the transpose of T, or with its "conjugate" transpose.
    method: "jacobi" and "isai" are approximate, and take only products.
    steps: Jacobi's sweeps, or the power of T whose pattern ISAI takes; 0 means 3 and 1.
    options: those of `plan`, from effort to memory_limit, and transposable, threads,
        constant_values and storage.
    """
    solve = _solve_options(TRIANGULAR, lower, method, steps)
    solve.unit_diagonal = bool(unit_diagonal)
    return _invert(Inverse, matrix, solve, one_of("transpose", transpose, TRANSPOSES), options)


def ilu(
    matrix: Any,
    /,
    *,
    fill_level: int = 0,
    sweeps: int = 0,
    ordering: Ordering = "natural",
    shift: float = 0,
    method: Method = "exact",
    steps: int = 0,
    **options: Unpack[PlanOptions],
) -> Factors:
    """The incomplete LU factorisation of a square sparse matrix, as a preconditioner.

    fill_level: the k of ILU(k).
    sweeps: of ParILU, which approximates the factors; 0 gives the exact ones.
    ordering: "multicolour" leaves as few levels as colours, and usually costs some iterations.
    shift: is added to each element of the diagonal, stored or not.
    method, steps, options: how each factor is inverted, as in `triangular`.
    """
    solve = _solve_options(ILU, True, method, steps)
    return _factorise(matrix, solve, fill_level, sweeps, ordering, shift, options)


def ic(
    matrix: Any,
    /,
    lower: bool = True,
    *,
    fill_level: int = 0,
    sweeps: int = 0,
    ordering: Ordering = "natural",
    shift: float = 0,
    method: Method = "exact",
    steps: int = 0,
    **options: Unpack[PlanOptions],
) -> Factors:
    """The incomplete Cholesky factorisation of a Hermitian sparse matrix, as a preconditioner.

    lower: which triangle is read. The other keywords are those of `ilu`.
    """
    solve = _solve_options(IC, lower, method, steps)
    return _factorise(matrix, solve, fill_level, sweeps, ordering, shift, options)


def preconditioner(matrix: Any, name: str, /, **options: Unpack[MatrixOptions]) -> Inverse:
    """One of the solvers' preconditioners alone, such as for `M=` in SciPy's and CuPy's solvers.

    name: "jacobi", "block-jacobi", "chebyshev", "sgs", "ilu0", "ic0" or "isai", with any
        parameters, as in "chebyshev:degree=5".
    options: those of `triangular`, and symmetry and triangle. "isai" suits CG only with a symmetry.
    """
    if not isinstance(name, str):
        raise TypeError(f"name is {name!r}; use a string, such as 'jacobi'")
    return _invert(Inverse, matrix, name, NO_TRANSPOSE, options)
