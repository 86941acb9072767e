"""What products and triangular solves share as the operators that users hold."""

import ctypes
import os
from abc import ABC, abstractmethod
from functools import cache
from importlib import import_module
from typing import Any, NoReturn, Self, TypeVar, cast

from . import _products
from ._arrays import Array, name_of, type_name
from ._family import VECTORS, Family, Form
from ._library import ORDERS, VALUE_TYPES, DeclinedError, Dense, c_string, check

ArrayT = TypeVar("ArrayT")


class Operator(ABC):
    """One form of a family's matrix, or its inverse."""

    shape: tuple[int, int]
    dtype: Any
    """The framework's own."""
    nnz: int
    device: str
    """Either "cpu" or "cuda:N"."""
    variant: str
    """The kernel and its parameters: for vectors, or for the blocks that were hinted."""
    source: str
    """Where the choice came from: "forced", "profile", "model", "rule" or "measured"."""

    ndim = 2
    __array_ufunc__ = None  # so that `x @ plan` comes to __rmatmul__
    _operator: Any = None  # the framework's LinearOperator

    def __init__(self, family: Family, form: Form) -> None:
        self._family, self._form = family, form
        self._relatives: dict[Form, Self] = {}
        rows, cols = family.shape[::-1] if form.transposed else family.shape
        self.shape, self.dtype = (rows, cols), family.dtype_of(form)
        self.nnz, self.device = family.nnz, family.arrays.device
        with family.turn():
            handle = family.first(form).handle
            self.variant = family.c.spt_plan_variant(handle).decode()
            self.source = family.c.spt_plan_source(handle).decode()
        if self._operator is not None:
            self._operator.__init__(self, self.dtype, self.shape)
        self._value_type = name = type_name(self)
        self._scalars = (_products.scalar("alpha", 1, name), _products.scalar("beta", 0, name))
        self._one, self._zero = map(ctypes.addressof, self._scalars)

    @abstractmethod
    def _product(self, x: Array) -> Array:
        """Applies the operator to an array of its own type."""

    def _apply_at(self, source: int, target: int) -> None:
        """The same for contiguous vectors of the library's own, by their addresses."""
        family, (rows, cols) = self._family, self.shape
        x, y = Dense(cols, 1, 1, source, ORDERS["C"]), Dense(rows, 1, 1, target, ORDERS["C"])
        with family.turn():
            family.run(family.handle(self._form, VECTORS), self._one, x, self._zero, y)

    @property
    def nbytes(self) -> int:
        """What the library keeps for this plan. It grows with each further kernel."""
        with self._family.lock:
            return self._family.nbytes(self._form)

    @property
    def total_nbytes(self) -> int:
        """`nbytes` of this plan and all of its transposes, and the copy that they are made from."""
        with self._family.lock:
            return self._family.total_nbytes()

    def __matmul__(self, x: ArrayT) -> ArrayT:
        if self._operator is None:
            return cast(ArrayT, self._product(x))
        if isinstance(x, self._operator):
            return cast(ArrayT, self._operator.dot(self, x))
        return cast(ArrayT, self._promoted_product(x))

    def _promoted_product(self, x: Array) -> Array:
        family, arrays = self._family, self._family.arrays
        if not isinstance(x, arrays.array_class) or x.dtype == self.dtype:
            return self._product(x)
        arrays.check(family.operand_name, x)
        with arrays.on_device(), family.keeping():
            if type_name(x).startswith("complex") and not self._value_type.startswith("complex"):
                return self._promoted_product(x.real) + 1j * self._promoted_product(x.imag)
            common = arrays.xp.promote_types(x.dtype, self.dtype)
            if common == self.dtype:
                return self._product(arrays.convert(x, common))
            if name_of(common) in VALUE_TYPES and family.matrix is not None:
                wide = self._form._replace(converted=name_of(common))
                return self._relative(wide)._product(arrays.convert(x, common))
        return self._product(x)  # which refuses it

    def __rmatmul__(self, x: ArrayT) -> ArrayT:
        left: Array = x
        if self._operator is not None and isinstance(x, self._operator):
            return cast(ArrayT, left.dot(self))
        self._family.arrays.check("x", left)
        if left.ndim not in (1, 2) or left.shape[-1] != self.shape[0]:
            raise ValueError(
                f"x has shape {tuple(left.shape)}, and cannot multiply a plan of shape {self.shape}"
            )
        return cast(ArrayT, self.T @ left if left.ndim == 1 else (self.T @ left.T).T)

    def matmat(self, x: ArrayT) -> ArrayT:
        """Like `@`, but as solvers expect: types are always promoted, and SciPy's may be a list."""
        return cast(ArrayT, self._promoted_product(self._family.arrays.from_solver(x)))

    def matvec(self, x: ArrayT) -> ArrayT:
        """`matmat` for a vector or a single column."""
        x = self._family.arrays.from_solver(x)
        if (shape := getattr(x, "shape", ()))[1:] not in ((), (1,)):
            raise ValueError(f"x has shape {tuple(shape)}, but must be a vector or one column")
        return self.matmat(x)

    def rmatmat(self, x: ArrayT) -> ArrayT:
        """`matmat` of the conjugate transpose."""
        return self.H.matmat(x)

    def rmatvec(self, x: ArrayT) -> ArrayT:
        """`matvec` of the conjugate transpose."""
        return self.H.matvec(x)

    def _relative(self, form: Form) -> Self:
        if form not in self._relatives:
            self._relatives[form] = type(self)(self._family, form)
        return self._relatives[form]

    def transpose(self) -> Self:
        """The transpose, which is planned at its first use and shares this plan's values."""
        return self._relative(self._form._replace(transposed=not self._form.transposed))

    def adjoint(self) -> Self:
        """The conjugate transpose, likewise."""
        transposed, conjugated, converted = self._form
        is_complex = self._value_type.startswith("complex")
        return self._relative(Form(not transposed, conjugated ^ is_complex, converted))

    @property
    def T(self) -> Self:  # noqa: N802
        return self.transpose()

    @property
    def H(self) -> Self:  # noqa: N802
        return self.adjoint()

    # LinearOperator's other names for these.
    _matvec, _matmat, _rmatvec, _rmatmat = matvec, matmat, rmatvec, rmatmat
    _transpose, _adjoint = transpose, adjoint

    def update_values(self, values: Any) -> None:
        """Gives new values to the matrix that was planned, and so to its transposes too.

        `values` is a matrix with the same entries, or an array laid out as `A.data` or `A.values()`
        was. An array is refused once A's entries have moved, since it may be in either order.
        Checking for that waits for the GPU if A is an unsorted CuPy CSR or CSC. A matrix may have
        its repeats added up, and a DIA must have the same offsets.
        """
        family = self._family
        family.check_open()
        if family.options.constant_values:  # before the copy of the matrix changes
            raise DeclinedError("the plan was made with constant_values=True; plan the matrix anew")
        data = family.layout.data_from(values, family.matrix, family)
        _products.check_array(family.arrays, family.dtype, "values", data)
        family.update(data)

    def save_profile(self, path: str | os.PathLike[str]) -> None:
        """Adds the times of each kernel that was "measured" to a profile, which need not exist."""
        family = self._family
        with family.turn():
            handles = [each.handle for each in family.converted(self._form)]
            measured = [h for h in handles if family.c.spt_plan_source(h) == b"measured"]
            for handle in measured or handles[:1]:  # the library says why there is nothing
                check(family.c.spt_plan_save_profile(handle, c_string(path)))

    def close(self) -> None:
        """Frees the plan and its transposes now. Waits for the GPU.

        While the current stream is capturing, that is put off until another plan is made or freed.
        """
        self._family.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError("a plan cannot be pickled or copied; plan the matrix again")

    def __repr__(self) -> str:
        rows, cols = self.shape
        kind = f"{type(self).__name__} of {self._value_type}"
        return f"<{rows}x{cols} {kind} on {self.device}: {self.variant}>"


OperatorT = TypeVar("OperatorT", bound=Operator)


@cache
def _as_linear_operator(kind: type, sparse: str | None) -> type:
    if sparse is None:
        return kind
    base = import_module(f"{sparse}.linalg").LinearOperator
    members = {"_operator": base, "__doc__": kind.__doc__, "__module__": kind.__module__}
    return type(kind.__name__, (kind, base), members)


def make_operator(kind: type[OperatorT], family: Family, form: Form, keeps_copy: bool) -> OperatorT:
    """A family's first operator."""
    try:
        made: OperatorT = _as_linear_operator(kind, family.arrays.sparse)(family, form)
        family.keep_copy(keeps_copy)
    except BaseException:
        family.close()  # now, since a traceback may keep it for long
        raise
    return made
