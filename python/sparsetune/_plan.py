"""The operator that users hold."""

import ctypes
import operator
import os
from functools import cache
from importlib import import_module
from typing import Any, Literal, NamedTuple, NoReturn, Self, TypeVar, cast

from . import _matrix, _products
from ._arrays import Array, Ready, Shape, Shortcut, type_name
from ._family import VECTORS, Family, Form, Operand
from ._library import (
    EFFORTS,
    NO_TRANSPOSE,
    ORDERS,
    STORAGES,
    SYMMETRIES,
    TRIANGLES,
    DeclinedError,
    Dense,
    Options,
    c_string,
    check,
)
from ._watch import Watch

ArrayT = TypeVar("ArrayT")

NUMBERS = frozenset((int, float, complex))


class _BlockShortcut(NamedTuple):
    prepare: Shortcut
    handle: ctypes.c_void_p
    b: Dense  # these two change only under the family's lock
    c: Dense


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
    """The kernel and its parameters: for vectors, or for the blocks that were hinted."""
    source: str
    """Where the choice came from: "forced", "profile", "model", "rule" or "measured"."""

    ndim = 2
    __array_ufunc__ = None  # so that `x @ plan` comes to __rmatmul__
    _operator: Any = None  # the framework's LinearOperator

    def __init__(self, family: Family, form: Form, watch: Watch) -> None:
        self._family, self._form, self._watch = family, form, watch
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
        self._spmv = family.c.spt_spmv
        self._handle: ctypes.c_void_p | None = None
        self._prepare: Shortcut = lambda _x, _y: None
        self._blocks: dict[Shape, _BlockShortcut] = {}
        self._open_shortcut((cols,))

    def _shortcut(self, *width: int) -> Shortcut:
        family, (rows, cols) = self._family, self.shape
        prepare = family.arrays.shortcut(self.dtype, (cols, *width), (rows, *width))

        def prepare_borrowed(x: Array, y: Array) -> Ready:
            family.check_borrowed()
            return prepare(x, y)

        return prepare if family.borrowed_row_ptr is None else prepare_borrowed

    def _open_shortcut(self, shape: Shape) -> None:
        """Operands of this shape take the short way once their kernel is there."""
        family = self._family
        if len(shape) == 1 and self._handle is None:
            if (handle := family.final_handle(self._form, VECTORS)) is not None:
                self._handle, self._prepare = handle, self._shortcut()
        elif len(shape) == 2 and shape not in self._blocks and min(shape[1], *self.shape) > 1:
            width, order = shape[1], ORDERS["C"]
            if (handle := family.final_handle(self._form, Operand(width, order))) is not None:
                c, b = (Dense(rows, width, width, None, order) for rows in self.shape)
                self._blocks[shape] = _BlockShortcut(self._shortcut(width), handle, b, c)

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

    @property
    def variants(self) -> dict[tuple[int, str], str]:
        """The kernels so far, by the `dense_cols` and `dense_order` that each was chosen for."""
        family, found = self._family, {}
        orders = {number: name for name, number in ORDERS.items()}
        with family.lock:
            family.check_open()
            for handle, form, (dense_cols, order), _ in family.converted(self._form):
                if form == self._form:
                    found[dense_cols, orders[order]] = family.c.spt_plan_variant(handle).decode()
                    if not family.options.blocks_only:
                        found[0, "C"] = family.c.spt_plan_vector_variant(handle).decode()
        return found

    def __matmul__(self, x: ArrayT) -> ArrayT:
        """The product with a vector or a dense matrix, on the current stream.

        Types are promoted as by the framework's own matrices: with SciPy and CuPy, not PyTorch.
        """
        if ready := self._prepare(x, None):
            y: ArrayT = self._run(ready, self._one, self._zero)
            return y
        if (product := self._run_block(x, None, self._one, self._zero)) is not None:
            return cast(ArrayT, product)
        if self._operator is None:
            return self.multiply(x)
        if isinstance(x, self._operator):
            return cast(ArrayT, self._operator.dot(self, x))
        return cast(ArrayT, self._promoted_product(x))

    def _promoted_product(self, x: Array) -> Array:
        family, arrays = self._family, self._family.arrays
        if not isinstance(x, arrays.array_class) or x.dtype == self.dtype:
            return self.multiply(x)
        arrays.check("x", x)
        with arrays.on_device(), family.keeping():
            if type_name(x).startswith("complex") and not self._value_type.startswith("complex"):
                return self._promoted_product(x.real) + 1j * self._promoted_product(x.imag)
            common = arrays.xp.promote_types(x.dtype, self.dtype)
            if common == self.dtype:
                return self.multiply(arrays.convert(x, common))
            wide = self._form._replace(widened=True)
            if common == family.dtype_of(wide) and family.matrix is not None:
                return self._relative(wide).multiply(arrays.convert(x, common))
        return self.multiply(x)  # which refuses it

    def _run(self, ready: tuple[Array, int, int, int], alpha: int, beta: int) -> Array:
        y, source, target, stream = ready
        family = self._family
        with family.lock:
            if stream != family.stream:
                family.change_stream(stream)
            if status := self._spmv(self._handle, alpha, source, beta, target):
                check(status)
        return y

    def _run_block(self, x: Array, out: Array | None, alpha: int, beta: int) -> Array | None:
        """None unless there is a short way for these."""
        family = self._family
        block = self._blocks.get(x.shape) if type(x) is family.arrays.array_class else None
        if block is None or not (ready := block.prepare(x, out)):
            return None
        _, handle, b, c = block
        with family.lock:
            y, b.values, c.values, stream = ready
            if stream != family.stream:
                family.change_stream(stream)
            operands = ctypes.addressof(b), beta, ctypes.addressof(c)
            check(family.c.spt_spmm(handle, alpha, NO_TRANSPOSE, *operands))
        return y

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

    def multiply(
        self, x: ArrayT, out: ArrayT | None = None, *, alpha: complex = 1, beta: complex = 0
    ) -> ArrayT:
        """out = alpha A x + beta out. Returns `out`, or a new array if there is none.

        x and `out` have the plan's type.
        """
        scalars, name = self._scalars, self._value_type
        if type(alpha) not in NUMBERS or type(beta) not in NUMBERS:
            self._family.arrays.check_untracked("alpha", alpha)
            self._family.arrays.check_untracked("beta", beta)
        if alpha != 1 or beta != 0:
            scalars = (_products.scalar("alpha", alpha, name), _products.scalar("beta", beta, name))
            if out is None and beta != 0:
                raise ValueError("beta is not 0, so there must be an out for it to scale")
        y: ArrayT | None
        addresses = ctypes.addressof(scalars[0]), ctypes.addressof(scalars[1])
        if ready := self._prepare(x, out):
            y = self._run(ready, *addresses)
        elif (y := self._run_block(x, out, *addresses)) is None:
            y = _products.multiply(self._family, self._form, self.shape, x, out, scalars)
            self._open_shortcut(tuple(cast(Array, x).shape))
        return cast(ArrayT, y)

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
            self._relatives[form] = type(self)(self._family, form, self._watch)
        return self._relatives[form]

    def transpose(self) -> Self:
        """The transpose, which is planned at its first use and shares this plan's values."""
        return self._relative(self._form._replace(transposed=not self._form.transposed))

    def adjoint(self) -> Self:
        """The conjugate transpose, likewise."""
        transposed, conjugated, widened = self._form
        is_complex = self._value_type.startswith("complex")
        return self._relative(Form(not transposed, conjugated ^ is_complex, widened))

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

        `values` is a matrix with the same entries, or an array laid out as `A.data` or `A.values()`
        was. An array is refused once A's entries have moved, since it may be in either order.
        """
        family, arrays = self._family, self._family.arrays
        family.check_open()
        if family.options.constant_values:  # before the copy of the matrix changes
            raise DeclinedError("the plan was made with constant_values=True; plan the matrix anew")
        arrays.check_untracked("values", values)  # before a tracer meets the matrix's indices
        if (matrix := values if _matrix.arrays_for(values) else self._owner_of(values)) is not None:
            given = _matrix.read(matrix)
            arrays.check("the matrix's data", given.data)
            values = family.data_of(given)
        _products.check_array(arrays, family.dtype, "values", values)
        if tuple(values.shape) != family.data_shape:
            raise ValueError(
                f"values has shape {tuple(values.shape)}, but the matrix's had {family.data_shape}"
            )
        family.update(values)

    def _owner_of(self, values: Array) -> Any:
        """None if the planned order still holds; else the matrix that gives theirs."""
        if not self._watch.has_changed():
            return None
        matrix, can_compare = self._watch.matrix(), self._family.matrix is not None
        if can_compare and values is getattr(matrix, "data", None):
            return matrix
        raise ValueError(
            "the matrix's entries have moved since it was planned, so the order of these values is "
            "unknown (SciPy and CuPy sort a matrix in place, even in A.sum()); "
            + ("pass a matrix, as in update_values(2 * A), or " if can_compare else "")
            + "call A.sum_duplicates() before planning"
        )

    def save_profile(self, path: str | os.PathLike[str]) -> None:
        """Adds the times of each kernel that was "measured" to a profile, which need not exist."""
        family = self._family
        with family.turn():
            handles = [each.handle for each in family.converted(self._form)]
            measured = [h for h in handles if family.c.spt_plan_source(h) == b"measured"]
            for handle in measured or handles[:1]:  # the library says why there is nothing
                check(family.c.spt_plan_save_profile(handle, c_string(path)))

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


def _count(name: str, value: int, bits: int = 63) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; use an integer") from None
    if not 0 <= count < 2**bits:
        raise ValueError(f"{name} is {count}; use 0 to 2**{bits} - 1")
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
    threads: int = 0,
    constant_values: bool = False,
    symmetry: Literal["general", "symmetric", "hermitian"] = "general",
    triangle: Literal["both", "lower", "upper"] = "both",
    storage: Literal["given", "float32", "bfloat16"] = "given",
) -> Plan:
    """Chooses a kernel for a SciPy, CuPy or PyTorch sparse matrix, on the device that holds it.

    effort: "measure" times the likeliest variants, unless a profile knows the matrix.
    expected_calls: converting must pay for itself within these; 0 means very many.
    variant: forces one, such as "sellp:blocksize=64".
    profile: a file from `sparsetune tune`, in place of the one that SPARSETUNE_PROFILE names.
    exclude_vendor: never choose cuSPARSE.
    deterministic: bitwise equal results from run to run.
    memory_limit: the most that `nbytes` may be; 0 means no limit.
    dense_cols, dense_order: the dense matrices to plan for now; 0 columns means vectors.
        Other operands get their kernel at their first product.
    borrow: you leave the matrix's index arrays unchanged, so a sorted CSR's need not be copied.
    transposable: keep a copy of the matrix, from which `.T`, `.H` and further kernels are planned.
    threads: the most that the plan uses on a CPU; 0 leaves that to the library.
    constant_values: no update will come, so each kernel keeps less.
    symmetry, triangle: read only this triangle, and take its mirror image for the other.
    storage: round the matrix's values to this type. Vectors and sums keep theirs.
    """
    options = Options(
        size=ctypes.sizeof(Options),
        effort=_one_of("effort", effort, EFFORTS),
        expected_calls=_count("expected_calls", expected_calls),
        variant=None if variant is None else c_string(variant),
        exclude_vendor=bool(exclude_vendor),
        deterministic=bool(deterministic),
        memory_limit=_count("memory_limit", memory_limit),
        dense_order=_one_of("dense_order", dense_order, ORDERS),
        dense_cols=_count("dense_cols", dense_cols),
        blocks_only=bool(transposable),  # vectors can then be planned for when they come
        constant_values=bool(constant_values),
        symmetry=_one_of("symmetry", symmetry, SYMMETRIES),
        triangle=_one_of("triangle", triangle, TRIANGLES),
        storage=_one_of("storage", storage, STORAGES),
    )
    threads = _count("threads", threads, bits=31)
    given = _matrix.read(matrix)
    watch = Watch(matrix, given.arrays)
    options.borrow = bool(borrow) and given.is_csr and not watch.is_sortable
    family = Family(given, options, None if profile is None else c_string(profile), threads)
    try:
        form = Form(transposed=False, conjugated=False)
        made = _plan_class(given.arrays.solvers)(family, form, watch)
        family.keep_copy(bool(transposable))
    except BaseException:
        family.close()  # now, since a traceback may keep it for long
        raise
    return made
