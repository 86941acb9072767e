"""The operator that users hold."""

import ctypes
import operator
import os
from functools import cache
from importlib import import_module
from typing import Any, Literal, NoReturn, Self, TypeVar, cast

from . import _matrix, _products
from ._arrays import Array, type_name
from ._family import Family, Form
from ._library import EFFORTS, ORDERS, Options, c_string, check

ArrayT = TypeVar("ArrayT")


class Plan:
    """A sparse matrix, converted for the kernel that was chosen for it. `plan` makes one.

    One made from a SciPy or CuPy matrix is also an instance of that framework's LinearOperator.
    """

    shape: tuple[int, int]
    dtype: Any
    """The framework's own."""
    nnz: int
    device: str
    """Either "cpu" or "cuda:N"."""
    variant: str
    """The kernel and its parameters."""
    source: str
    """Where the choice came from: "forced", "profile", "model", "rule" or "measured"."""
    nbytes: int
    """What the library keeps for this plan."""

    ndim = 2
    __array_ufunc__ = None  # so that `x @ plan` comes to __rmatmul__
    _operator: Any = None  # the framework's LinearOperator

    def __init__(self, family: Family, form: Form) -> None:
        self._family, self._form = family, form
        self._handle = handle = family.handle(form)
        self._relatives: dict[Form, Self] = {}
        rows, cols = family.shape[::-1] if form.transposed else family.shape
        self.shape, self.dtype = (rows, cols), family.dtype
        self.nnz, self.device = family.nnz, family.arrays.device
        with family.turn():
            self.variant = family.c.spt_plan_variant(handle).decode()
            self.source = family.c.spt_plan_source(handle).decode()
            self.nbytes = family.c.spt_plan_bytes(handle)
        if self._operator is not None:
            self._operator.__init__(self, self.dtype, self.shape)
        self._value_type = name = type_name(family)
        self._scalars = (_products.scalar("alpha", 1, name), _products.scalar("beta", 0, name))
        self._one, self._zero = map(ctypes.addressof, self._scalars)
        self._prepare = family.arrays.shortcut(self.dtype, rows, cols)
        self._spmv = family.c.spt_spmv

    def __matmul__(self, x: ArrayT) -> ArrayT:
        """The product with a vector or a dense matrix, on the current stream."""
        if ready := self._prepare(x, None):
            y: ArrayT = self._run(ready, self._one, self._zero)
            return y
        if self._operator is not None and isinstance(x, self._operator):
            return cast(ArrayT, self._operator.dot(self, x))
        return self.multiply(x)

    def _run(self, ready: tuple[Array, int, int, int], alpha: int, beta: int) -> Array:
        y, source, target, stream = ready
        family = self._family
        with family.lock:
            if stream != family.stream:
                family.change_stream(stream)
            if status := self._spmv(self._handle, alpha, source, beta, target):
                check(status)
        return y

    def __rmatmul__(self, x: ArrayT) -> ArrayT:
        left: Array = x
        if self._operator is not None and isinstance(x, self._operator):
            return cast(ArrayT, left.dot(self))
        _products.check_array(self._family, "x", left)
        if left.ndim not in (1, 2) or left.shape[-1] != self.shape[0]:
            raise ValueError(
                f"x has shape {tuple(left.shape)}, and cannot multiply a plan of shape {self.shape}"
            )
        return cast(ArrayT, self.T @ left if left.ndim == 1 else (self.T @ left.T).T)

    def multiply(
        self, x: ArrayT, out: ArrayT | None = None, *, alpha: complex = 1, beta: complex = 0
    ) -> ArrayT:
        """out = alpha A x + beta out. Returns `out`, or a new array if there is none."""
        scalars, name = self._scalars, self._value_type
        if alpha != 1 or beta != 0:
            scalars = (_products.scalar("alpha", alpha, name), _products.scalar("beta", beta, name))
            if out is None and beta != 0:
                raise ValueError("beta is not 0, so there must be an out for it to scale")
        y: ArrayT
        if ready := self._prepare(x, out):
            y = self._run(ready, ctypes.addressof(scalars[0]), ctypes.addressof(scalars[1]))
        else:
            y = _products.multiply(self._family, self._handle, self.shape, x, out, scalars)
        return y

    def matmat(self, x: ArrayT) -> ArrayT:
        """Like `@`, but as solvers expect: x may have a narrower type, or be complex."""
        arrays = self._family.arrays
        given: Array = arrays.from_solver(x)
        x = given
        if isinstance(x, arrays.array_class) and given.dtype != self.dtype:
            if type_name(x).startswith("complex") and not self._value_type.startswith("complex"):
                return cast(ArrayT, self.matmat(given.real) + 1j * self.matmat(given.imag))
            if arrays.xp.promote_types(given.dtype, self.dtype) == self.dtype:
                x = arrays.convert(x, self.dtype)
        return self @ x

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

    def _relative(self, conjugate: bool) -> Self:
        is_complex = self._value_type.startswith("complex")
        form = Form(not self._form.transposed, self._form.conjugated ^ (conjugate and is_complex))
        if form not in self._relatives:
            self._relatives[form] = type(self)(self._family, form)
        return self._relatives[form]

    def transpose(self) -> Self:
        """The transpose, which is planned at its first use and shares this plan's values."""
        return self._relative(conjugate=False)

    def adjoint(self) -> Self:
        """The conjugate transpose, likewise."""
        return self._relative(conjugate=True)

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
        """Gives new values to the matrix that `plan` was given, and so to its transposes too.

        `values` is laid out as `A.data` or `A.values()` was, or is a matrix of the same pattern.
        """
        family = self._family
        family.check_open()
        if not isinstance(values, family.arrays.array_class) or _matrix.arrays_for(values):
            values = self._data_of(values)
        _products.check_array(family, "values", values)
        if tuple(values.shape) != family.data_shape:
            raise ValueError(
                f"values has shape {tuple(values.shape)}, but the matrix's had {family.data_shape}"
            )
        family.update(values)

    def _data_of(self, matrix: Any) -> Array:
        family = self._family
        if _matrix.arrays_for(matrix) is None:
            return matrix
        given = _matrix.read(matrix)
        family.arrays.check("the matrix's data", given.data)
        with family.turn():
            if family.matrix is None:
                raise TypeError(
                    "with transposable=False there is no pattern to compare; pass the values alone"
                )
            if not family.matrix.has_pattern_of(given):
                raise ValueError("the matrix has another pattern or order of entries; plan it anew")
        return given.data

    def save_profile(self, path: str | os.PathLike[str]) -> None:
        """Adds the times of a "measured" plan to a profile, which need not exist."""
        with self._family.turn():
            check(self._family.c.spt_plan_save_profile(self._handle, c_string(path)))

    def close(self) -> None:
        """Frees the plan and its transposes now. Waits for the GPU."""
        self._family.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError("a plan cannot be pickled or copied; plan the matrix again")

    def __repr__(self) -> str:
        rows, cols = self.shape
        return f"<{rows}x{cols} Plan of {self._value_type} on {self.device}: {self.variant}>"


@cache
def _plan_class(solvers: str | None) -> type[Plan]:
    if solvers is None:
        return Plan
    base = import_module(solvers).LinearOperator
    return type("Plan", (Plan, base), {"_operator": base, "__doc__": Plan.__doc__})


def _one_of(name: str, value: str, choices: dict[str, int]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; use {' or '.join(map(repr, choices))}")
    return choices[value]


def _count(name: str, value: int) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; use an integer") from None
    if not 0 <= count < 2**63:
        raise ValueError(f"{name} is {count}; use 0 to 2**63 - 1")
    return count


def plan(
    matrix: Any,
    /,
    *,
    effort: Literal["predict", "measure"] = "predict",
    expected_calls: int = 0,
    variant: str | None = None,
    profile: str | os.PathLike[str] | None = None,
    exclude_vendor: bool = False,
    deterministic: bool = False,
    memory_limit: int = 0,
    dense_cols: int = 0,
    dense_order: Literal["C", "F"] = "C",
    borrow: bool = False,
    transposable: bool = True,
) -> Plan:
    """Chooses a kernel for a SciPy, CuPy or PyTorch sparse matrix, on the device that holds it.

    effort: "measure" times the likeliest variants, unless a profile knows the matrix.
    expected_calls: converting must pay for itself within these; 0 means very many.
    variant: forces one, such as "sellp:blocksize=64".
    profile: a file from `sparsetune tune`, in place of the one that SPARSETUNE_PROFILE names.
    exclude_vendor: never choose cuSPARSE.
    deterministic: bitwise equal results from run to run.
    memory_limit: the most that `nbytes` may be; 0 means no limit.
    dense_cols, dense_order: hints of the dense matrices to come; 0 columns means vectors.
    borrow: you leave the matrix's index arrays unchanged, so they need not be copied.
    transposable: keep a copy of the matrix, from which `.T` and `.H` are planned when wanted.
    """
    options = Options(
        size=ctypes.sizeof(Options),
        effort=_one_of("effort", effort, EFFORTS),
        expected_calls=_count("expected_calls", expected_calls),
        variant=None if variant is None else c_string(variant),
        exclude_vendor=bool(exclude_vendor),
        deterministic=bool(deterministic),
        memory_limit=_count("memory_limit", memory_limit),
        borrow=bool(borrow),
        dense_order=_one_of("dense_order", dense_order, ORDERS),
        dense_cols=_count("dense_cols", dense_cols),
    )
    given = _matrix.read(matrix)
    family = Family(given, options, None if profile is None else c_string(profile))
    try:
        made = _plan_class(given.arrays.solvers)(family, Form(transposed=False, conjugated=False))
        with family.turn():
            family.matrix = given.copy(share_pattern=borrow) if transposable else None
    except BaseException:
        family.close()  # now, since a traceback may keep it for long
        raise
    return made
