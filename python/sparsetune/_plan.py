"""The operator for products."""

import ctypes
import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple, cast

from . import _matrix, _products, _torch
from ._arrays import Array, Ready, Shape, Shortcut
from ._family import VECTORS, Family, Form, Operand
from ._library import NO_TRANSPOSE, ORDERS, Dense, Epilogue, check
from ._operator import ArrayT, Operator, make_operator
from ._options import MatrixOptions, Settings, count, one_of, read_settings
from ._watch import Watch

NUMBERS = frozenset((int, float, complex))


class _BlockShortcut(NamedTuple):
    prepare: Shortcut
    handle: ctypes.c_void_p
    b: Dense  # these two change only under the family's lock
    c: Dense


class Plan(Operator):
    """A sparse matrix, converted for the kernel that was chosen for it. `plan` makes one.

    One made from a SciPy or CuPy matrix is also an instance of that framework's LinearOperator.
    A result comes from the framework's allocator, in the order of x. The caller orders its own
    arrays, and replays of graphs, across streams. Threads that share a plan on CuPy's per-thread
    default streams wait for the GPU at each change of thread.

    During a graph capture, a CuPy plan keeps the results and copies that it makes, other than a
    plain product's vector. Kernels planned after an update was captured fetch the values before
    each product. A `deterministic` plan keeps the kernel that an operand got during a capture.
    """

    def __init__(self, family: Family, form: Form) -> None:
        super().__init__(family, form)
        self._spmv = family.c.spt_spmv
        self._handle: ctypes.c_void_p | None = None
        self._prepare: Shortcut = lambda _x, _y: None
        self._blocks: dict[Shape, _BlockShortcut] = {}
        self._open_shortcut(self.shape[1:])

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

    def tocsr(self) -> Any:
        """The matrix that the plan now multiplies by, as a new CSR of its framework's.

        It is sorted and has no repeats. Waits for the GPU.
        """
        arrays = self._family.arrays
        with arrays.on_device():
            return arrays.csr(*self._family.read_matrix(self._form), self.shape)

    def diagonal(self) -> Any:
        """The main diagonal of `tocsr()`."""
        arrays = self._family.arrays
        with arrays.on_device():
            return arrays.diagonal(self.tocsr())

    def __matmul__(self, x: ArrayT) -> ArrayT:
        """The product with a vector or a dense matrix, on the current stream.

        Types are promoted as by the framework's own matrices: with SciPy and CuPy, not PyTorch.
        """
        if ready := self._prepare(x, None):
            y: ArrayT = self._run(ready, self._one, self._zero)
            return y
        if (product := self._run_block(x, None, self._one, self._zero)) is not None:
            return cast(ArrayT, product)
        return super().__matmul__(x)

    def _product(self, x: Array) -> Array:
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

    def _fused(
        self, x: Array, alpha: complex, b: Array, beta: complex, diagonal: Array | None = None
    ) -> Array:
        """diagonal (alpha A x + beta b) in one pass, for vectors that `_prepare` takes."""
        family, name = self._family, self._value_type
        y, source, target, stream = cast(tuple[Array, int, int, int], self._prepare(x, None))
        address = family.arrays.address
        terms = Epilogue(ctypes.sizeof(Epilogue), address(b))
        terms.diagonal = None if diagonal is None else address(diagonal)
        scalars = _products.scalar("alpha", alpha, name), _products.scalar("beta", beta, name)
        with family.lock:
            if stream != family.stream:
                family.change_stream(stream)
            operands = scalars[0], source, scalars[1], target, ctypes.byref(terms)
            check(family.c.spt_spmv_fused(self._handle, *operands))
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
    memory_limit: the most that `nbytes` may be; 0 means no limit. Each transpose has its own.
    dense_cols, dense_order: the dense matrices to plan for now; 0 columns means vectors.
        Other operands get their kernel at their first product.
    borrow: you leave the matrix's index arrays unchanged, so a sorted CSR's need not be copied.
        The plan keeps them alive, and refuses every use once `eliminate_zeros` has changed them.
    transposable: keep a copy of the matrix, from which `.T`, `.H` and further kernels are planned.
    threads: the most that the plan uses on a CPU; 0 leaves that to the library.
    constant_values: no update will come, so each kernel keeps less.
    symmetry, triangle: read only this triangle, and take its mirror image for the other.
    storage: round the matrix's values to this type. Vectors and sums keep theirs.
    """
    choices = (
        effort,
        expected_calls,
        variant,
        profile,
        exclude_vendor,
        deterministic,
        memory_limit,
        transposable,
        threads,
        constant_values,
        symmetry,
        triangle,
        storage,
        dense_cols,
        dense_order,
    )
    defer = _deferring(matrix.__class__) if expected_calls == 1 else None
    if defer is not None and (deferred := defer(matrix, choices)) is not None:
        return deferred
    settings = settings_of(*choices)
    if _torch.has_operators(matrix) and "sparse" in str(matrix.layout):
        from ._torch_plan import plan_tensor, uncompiled  # which imports PyTorch

        return uncompiled(plan_tensor, matrix, settings, borrow)
    return plan_with(matrix, settings, borrow)


def settings_of(*choices: Any) -> Settings:
    """From `plan`'s keywords, in the order in which it lists them as its `choices`."""
    names = ("effort", "expected_calls", "variant", "profile", "exclude_vendor", "deterministic")
    more = ("memory_limit", "transposable", "threads", "constant_values", "symmetry", "triangle")
    *general, dense_cols, dense_order = choices
    keywords = dict(zip((*names, *more, "storage"), general, strict=True))
    settings = read_settings(cast(MatrixOptions, keywords), MatrixOptions)
    options = settings.options
    options.dense_order = one_of("dense_order", dense_order, ORDERS)
    options.dense_cols = count("dense_cols", dense_cols)
    options.blocks_only = settings.transposable  # vectors can then be planned for when they come
    return settings


@cache
def _deferring(kind: type) -> Callable[[Any, tuple[Any, ...]], Plan | None] | None:
    """What makes a plan for one call of such a matrix, if there is a quick way."""
    torch = sys.modules.get("torch")
    if torch is None or kind is not torch.Tensor or not _torch.is_recent(str(torch.__version__)):
        return None
    from ._torch_once import defer

    return defer


def plan_with(matrix: Any, settings: Settings, borrow: bool) -> Plan:
    given = _matrix.read(matrix, halves=True)
    watch = Watch(matrix, given.arrays)
    settings.options.borrow = bool(borrow) and given.is_csr and not watch.is_sortable
    family = Family(given, watch, settings)
    form = Form(transposed=False, conjugated=False)
    return make_operator(Plan, family, form, settings.transposable)
