"""Products of two SciPy or CuPy sparse matrices, and Galerkin products."""

import ctypes
import os
from ctypes import byref, c_int64, c_void_p
from functools import cache
from importlib import import_module
from typing import Any, Self, TypedDict, Unpack, cast

from . import _matrix
from ._arrays import Array, CuPyArrays, NumPyArrays, class_name
from ._context import Context
from ._library import INDEX_TYPES, ON_DEVICE, VALUE_TYPES, SpgemmOptions, check, library
from ._matrix import Matrix
from ._options import CommonOptions, read_settings


class ProductOptions(TypedDict, total=False):
    """As `SparseProduct` describes them."""

    expected_calls: int
    variant: str | None
    profile: str | os.PathLike[str] | None
    memory_limit: int
    threads: int


def _read(name: str, matrix: Any, beside: Matrix | None = None) -> Matrix:
    arrays = _matrix.arrays_for(matrix)
    if not isinstance(arrays, NumPyArrays | CuPyArrays):
        raise TypeError(f"{name} is a {class_name(matrix)}; use a SciPy or CuPy sparse matrix")
    if beside is not None and arrays.device != beside.arrays.device:
        raise ValueError(f"{name} is on {arrays.device}, but the product on {beside.arrays.device}")
    with arrays.on_device():
        return _matrix.read(matrix.tocsr(), any_type=True)


@cache
def _keep_open(device: str) -> None:
    """A GPU's streams and pools go with its last context, and cost more than a small product."""
    check(library().spt_context_create(byref(c_void_p()), device.encode()))


def _common_type(a: Matrix, b: Matrix) -> Any:
    xp = a.arrays.xp
    dtype = xp.result_type(a.data.dtype, b.data.dtype)
    dtype = xp.dtype(xp.float64) if dtype.kind in "biu" else dtype
    if dtype.name not in VALUE_TYPES:
        raise TypeError(f"the product would hold {dtype.name}; use one of {', '.join(VALUE_TYPES)}")
    return dtype


class _Symbolic:
    """The library's object. It borrows the patterns, and calls hold the context's turn."""

    def __init__(self, a: Matrix, b: Matrix, dtype: Any, galerkin: bool, options: ProductOptions):
        settings = read_settings(cast(CommonOptions, options), ProductOptions)
        given = settings.options
        asked = SpgemmOptions(
            ctypes.sizeof(SpgemmOptions), given.expected_calls, given.variant, given.memory_limit, 1
        )
        arrays = a.arrays
        if arrays.device != "cpu":
            _keep_open(arrays.device)
        self.dtype, self.context = dtype, Context(arrays, settings, "product")
        self.context.lent += [a.row_indices, a.col_idx, b.row_indices, b.col_idx]
        c = self.context.c
        self.handle = self.context.own(c_void_p(), c.spt_spgemm_destroy)
        create = c.spt_spgemm_create_galerkin if galerkin else c.spt_spgemm_create
        with self.context.turn():
            no_values = arrays.empty((0,), dtype)
            left = byref(a.described(no_values))
            right = left if b is a else byref(b.described(no_values))
            arguments = (byref(self.handle), self.context.context, left, right, byref(asked))
            try:
                check(create(*arguments))
            except MemoryError:
                if arrays.device == "cpu" or not arrays.xp.get_default_memory_pool().free_bytes():
                    raise
                arrays.xp.get_default_memory_pool().free_all_blocks()
                check(create(*arguments))
        rows, cols, nnz = c_int64(), c_int64(), c_int64()
        check(c.spt_spgemm_size(self.handle, byref(rows), byref(cols), byref(nnz)))
        self.shape, self.nnz = (rows.value, cols.value), nnz.value

    def compute(self, a_values: Array, b_values: Array, out: Array | None = None) -> Array:
        arrays = self.context.arrays
        with self.context.turn():
            out = arrays.empty((self.nnz,), self.dtype) if out is None else out
            given = [arrays.packed(arrays.convert(v, self.dtype)) for v in (a_values, b_values)]
            addresses = map(arrays.address, (*given, out))
            check(self.context.c.spt_spgemm_compute(self.handle, *addresses))
        return out

    def matrix(self, values: Array, like: type) -> Any:
        arrays = self.context.arrays
        sparse = import_module(str(arrays.sparse))
        spelling = (INDEX_TYPES["int32", "int32"], 0, ON_DEVICE)
        kind = sparse.csr_matrix if issubclass(like, sparse.spmatrix) else sparse.csr_array
        with self.context.turn():
            row_ptr, col_idx = (arrays.empty((n,), "int32") for n in (self.shape[0] + 1, self.nnz))
            addresses = map(arrays.address, (row_ptr, col_idx))
            check(self.context.c.spt_spgemm_read_pattern(self.handle, *addresses, *spelling))
            made = kind((values, col_idx, row_ptr), shape=self.shape)
        made.has_canonical_format = True
        return made


class SparseProduct:
    """The symbolic phase of A B, or with `galerkin` of B^H A B, kept for new values.

    expected_calls: how often values will be computed; 0 means very many.
    memory_limit: most bytes for the object, its scratch memory and one result; 0 means no limit.
    variant, profile, threads: as in `plan`.
    """

    def __init__(
        self, a: Any, b: Any, /, *, galerkin: bool = False, **options: Unpack[ProductOptions]
    ) -> None:
        self._names, self._like = ("A", "P" if galerkin else "B"), type(a)
        left = _read("A", a)
        right = _read(self._names[1], b, left)
        with left.arrays.on_device():
            pattern = left.pattern()
            self._patterns = (pattern, pattern if b is a else right.pattern())
        self.dtype = _common_type(left, right)
        self._symbolic = symbolic = _Symbolic(*self._patterns, self.dtype, galerkin, options)
        self.shape, self.nnz = symbolic.shape, symbolic.nnz
        self.variant: str = symbolic.context.c.spt_spgemm_variant(symbolic.handle).decode()
        self.nbytes: int = symbolic.context.c.spt_spgemm_bytes(symbolic.handle)

    def _values_of(self, name: str, pattern: Matrix, matrix: Any) -> Array:
        arrays, xp = pattern.arrays, pattern.arrays.xp
        if isinstance(matrix, arrays.array_class):
            arrays.check(name, matrix)
            if matrix.shape != pattern.col_idx.shape:
                raise ValueError(f"{name} must be a sparse matrix or {len(pattern.col_idx)} values")
            given, data = None, matrix
        else:
            given = _read(name, matrix, pattern)
            data = given.data
        if not xp.can_cast(data.dtype, self.dtype, "same_kind"):
            raise TypeError(f"{name} holds {data.dtype}, but the product is in {self.dtype}")
        if given is None or pattern.has_pattern_of(given):
            return data
        if (positions := pattern.positions_of(given)) is None:  # SciPy sorts rows in place
            raise ValueError(f"{name} has another pattern than the product was made for")
        values = xp.zeros(len(pattern.col_idx), self.dtype)
        values[positions] = data[: len(positions)]
        return values

    def values(self, a: Any, b: Any, /, out: Array | None = None) -> Array:
        """The product's values alone, in `out` or a new array. `out` may be a result's `data`.

        In a matrix's place may stand its `data`, in the first order, which spares a GPU's waits.
        """
        arrays = self._patterns[0].arrays
        if out is not None:
            arrays.check("out", out)
            arrays.will_write(out)
            is_packed = self.nnz <= 1 or arrays.strides(out) == (1,)
            if (out.shape, out.dtype) != ((self.nnz,), self.dtype) or not is_packed:
                raise ValueError(f"out must be a contiguous array of {self.nnz} {self.dtype}")
        with arrays.on_device():
            left, right = map(self._values_of, self._names, self._patterns, (a, b))
        return self._symbolic.compute(left, right, out)

    def multiply(self, a: Any, b: Any, /) -> Any:
        """The product as a new sorted CSR, for matrices that have the first ones' patterns."""
        like = type(a) if _matrix.arrays_for(a) else self._like
        return self._symbolic.matrix(self.values(a, b), like)

    def close(self) -> None:
        """Frees its memory now."""
        self._symbolic.context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _multiply_once(a: Any, b: Any, galerkin: bool, options: ProductOptions) -> Any:
    left = _read("A", a)
    right = left if b is a else _read("P" if galerkin else "B", b, left)
    once: ProductOptions = {"expected_calls": 1, **options}
    symbolic = _Symbolic(left, right, _common_type(left, right), galerkin, once)
    return symbolic.matrix(symbolic.compute(left.data, right.data), type(a))


def spgemm(a: Any, b: Any, /, **options: Unpack[ProductOptions]) -> Any:
    """A B as a sorted CSR. Unlike SciPy's, it keeps the entries that come out as zero.

    The options are those of `SparseProduct`.
    """
    return _multiply_once(a, b, False, options)


def galerkin(a: Any, p: Any, /, **options: Unpack[ProductOptions]) -> Any:
    """P^H A P, as `spgemm` gives a product."""
    return _multiply_once(a, p, True, options)
