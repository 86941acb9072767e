"""Sees a framework's sparse matrix as the CSR or the triplets that the library takes.

Values keep the framework's order, so that `update_values` takes an array like the matrix's own.
"""

import sys
from dataclasses import dataclass, replace
from typing import Any

from ._arrays import Array, Arrays, CuPyArrays, NumPyArrays, class_name, type_name
from ._library import ALL_TYPES, INDEX_TYPES, ON_DEVICE, VALUE_TYPES, Sparse
from ._torch import TorchArrays


@dataclass
class Matrix:
    arrays: Arrays
    shape: tuple[int, int]
    is_csr: bool
    row_indices: Array  # row_ptr, or each entry's row
    col_idx: Array
    data: Array  # as the framework keeps it
    places: Array | None = None  # of the entries in flattened data; None if they are its start

    def described(self, values: Array) -> Sparse:
        return Sparse(
            *self.shape,
            len(self.col_idx),
            *map(self.arrays.address, (self.row_indices, self.col_idx, values)),
            ALL_TYPES[type_name(values)],
            INDEX_TYPES[type_name(self.row_indices), type_name(self.col_idx)],
            0,
            ON_DEVICE,
        )

    def copy(self, share_pattern: bool) -> "Matrix":
        made = replace(self, data=self.arrays.copy(self.data))
        if not share_pattern:
            narrow = self.arrays.xp.int32 if len(self.col_idx) < 2**31 else None
            made.row_indices = self.arrays.copy(self.row_indices, narrow)
            made.col_idx = self.arrays.copy(self.col_idx, narrow)
        return made

    def pattern(self) -> "Matrix":
        """A copy without the values."""
        return replace(self.copy(share_pattern=False), data=None)

    def has_pattern_of(self, other: "Matrix") -> bool:
        """Whether each value of the two matrices' data is for the same entry."""
        return (
            (self.shape, self.is_csr) == (other.shape, other.is_csr)
            and equal(self.row_indices, other.row_indices)
            and equal(self.col_idx, other.col_idx)
            and equal(self.places, other.places)
        )

    def _keys(self) -> Array:
        """A number for each entry's row and column."""
        arrays, rows = self.arrays, self.row_indices
        rows = _expanded(arrays, rows, len(self.col_idx)) if self.is_csr else rows
        return arrays.convert(rows, arrays.xp.int64) * self.shape[1] + self.col_idx

    def compressed(self) -> tuple["Matrix", Array]:
        """For triplets: the pattern as a sorted CSR, and each of its entries' triplet."""
        arrays, order = self.arrays, self._keys().argsort()
        rows = arrays.convert(self.row_indices[order], arrays.xp.int64)
        if bool(((rows < 0) | (rows >= self.shape[0])).any()):
            raise ValueError(f"a row index is out of range: the matrix has {self.shape[0]} rows")
        row_ptr = arrays.xp.searchsorted(rows, arrays.arange(self.shape[0] + 1))
        return Matrix(arrays, self.shape, True, row_ptr, self.col_idx[order], None), order

    def positions_of(self, other: "Matrix") -> Array | None:
        """Where each of the other's entries is among these, if it has the same ones in any order,
        or those with their repeats added up. None if it has not."""
        if self.shape != other.shape or self.places is not None or other.places is not None:
            return None
        keys, other_keys = self._keys(), other._keys()
        order, other_order = keys.argsort(), other_keys.argsort()
        if len(keys) > len(other_keys):
            ascending = keys[order]
            is_first = ascending == ascending
            is_first[1:] = ascending[1:] != ascending[:-1]
            order = order[is_first]
        if not equal(keys[order], other_keys[other_order]):
            return None
        positions = self.arrays.copy(order)
        positions[other_order] = order
        return positions if equal(self.col_idx[positions], other.col_idx) else None


def _expanded(arrays: Arrays, pointers: Array, count: int) -> Array:
    """Each entry's row, from the rows' pointers."""
    pointers = arrays.packed(arrays.convert(pointers, arrays.xp.int64))
    return arrays.xp.searchsorted(pointers, arrays.arange(count), side="right") - 1


def equal(a: Array | None, b: Array | None) -> bool:
    if a is None or b is None:
        return a is b
    return bool(a.shape == b.shape and (a == b).all())


def entries_of(arrays: Arrays, data: Array, places: Array | None) -> Array:
    """The values as the library takes them: `data` itself, if that will do."""
    flat = data if data.ndim == 1 else arrays.copy(data).reshape(-1)
    return arrays.packed(flat if places is None else flat[places])


def _compressed(
    arrays: Arrays,
    shape: tuple[int, int],
    by_rows: bool,
    pointers: Array,
    minor: Array,
    data: Array,
) -> Matrix:
    """CSR, CSC, and their forms with blocks."""
    height, width = data.shape[1:] if data.ndim == 3 else (1, 1)
    lines = shape[0] // height if by_rows else shape[1] // width
    if len(pointers) != lines + 1:
        raise ValueError(f"the matrix has {len(pointers)} index pointers, and needs {lines + 1}")
    count = int(pointers[-1])
    if not 0 <= count <= min(len(minor), len(data)):
        raise ValueError(
            f"the matrix's index pointers end at {count}, "
            f"but it has {len(minor)} indices and {len(data)} values"
        )
    minor = minor[:count]
    if by_rows and data.ndim == 1:
        return Matrix(arrays, shape, True, pointers, minor, data)
    if int(pointers[0]) != 0 or bool((pointers[1:] < pointers[:-1]).any()):
        raise ValueError("the matrix's index pointers must start at 0 and never fall")
    major, minor = _expanded(arrays, pointers, count), arrays.convert(minor, arrays.xp.int64)
    rows, cols = (major, minor) if by_rows else (minor, major)
    if data.ndim == 3:
        within = arrays.arange(height * width)
        rows = (rows[:, None] * height + within // width).reshape(-1)
        cols = (cols[:, None] * width + within % width).reshape(-1)
    return Matrix(arrays, shape, False, rows, cols, data)


def _from_scipy(arrays: Arrays, a: Any) -> Matrix:
    """CuPy's matrices have SciPy's attributes."""
    shape = (int(a.shape[0]), int(a.shape[1]))
    if a.format == "coo":
        return Matrix(arrays, shape, False, a.row, a.col, a.data)
    if a.format == "dia":
        # Converting drops zeros, which an update may set. So convert the places' numbers instead.
        numbers = arrays.convert(arrays.arange(a.data.size) + 1, arrays.xp.float64)
        coo = type(a)((numbers.reshape(a.data.shape), a.offsets), shape=shape).tocoo()
        places = arrays.convert(coo.data, arrays.xp.int64) - 1
        return Matrix(arrays, shape, False, coo.row, coo.col, a.data, places)
    if a.format not in ("csr", "csc", "bsr"):
        a = a.tocsr()
    return _compressed(arrays, shape, a.format != "csc", a.indptr, a.indices, a.data)


def _from_torch(arrays: TorchArrays, a: Any) -> Matrix:
    torch, shape = arrays.xp, (int(a.shape[0]), int(a.shape[1]))
    if a.dense_dim() != 0:
        raise ValueError("the matrix has a dense dimension; both must be sparse")
    a = a.detach() if a.requires_grad else a
    if a.layout == torch.sparse_coo:
        rows, cols = a._indices()  # indices() refuses repeats
        return Matrix(arrays, shape, False, rows, cols, a._values())
    if a.layout in (torch.sparse_csr, torch.sparse_bsr):
        return _compressed(arrays, shape, True, a.crow_indices(), a.col_indices(), a.values())
    return _compressed(arrays, shape, False, a.ccol_indices(), a.row_indices(), a.values())


def arrays_for(a: Any) -> Arrays | None:
    """None unless `a` is a sparse matrix. Its framework is then loaded already."""
    if (scipy := sys.modules.get("scipy.sparse")) and scipy.issparse(a):
        return NumPyArrays()
    if (cupyx := sys.modules.get("cupyx.scipy.sparse")) and cupyx.issparse(a):
        return CuPyArrays(a.data)
    torch = sys.modules.get("torch")
    if torch and isinstance(a, torch.Tensor) and "sparse" in str(a.layout):
        return TorchArrays(a)
    return None


def arrays_like(array: Array) -> Arrays | None:
    """None unless it is a framework's dense array."""
    if (numpy := sys.modules.get("numpy")) and isinstance(array, numpy.ndarray):
        return NumPyArrays()
    if (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        return CuPyArrays(array)
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        return TorchArrays(array)
    return None


def read(a: Any, any_type: bool = False, halves: bool = False) -> Matrix:
    arrays = arrays_for(a)
    if arrays is None:
        hint = "; a dense one needs .to_sparse_csr()" if hasattr(a, "to_sparse_csr") else ""
        raise TypeError(
            f"expected a SciPy, CuPy or PyTorch sparse matrix, not a {class_name(a)}{hint}"
        )
    if len(a.shape) != 2:
        raise ValueError(f"the matrix has shape {tuple(a.shape)}, but must have two dimensions")
    types = ALL_TYPES if halves and isinstance(arrays, TorchArrays) else VALUE_TYPES
    if type_name(a) not in types and not any_type:
        raise TypeError(f"the matrix holds {type_name(a)}; use one of {', '.join(types)}")
    arrays.check_untracked("the matrix", a)
    with arrays.on_device():
        m = _from_torch(arrays, a) if isinstance(arrays, TorchArrays) else _from_scipy(arrays, a)
        indices = [m.row_indices, m.col_idx]
        if {type_name(index) for index in indices} != {"int32"}:
            keep = m.is_csr and type_name(m.col_idx) == "int32"
            indices[0] = arrays.convert(m.row_indices, arrays.xp.int64)
            indices[1] = m.col_idx if keep else arrays.convert(m.col_idx, arrays.xp.int64)
        m.row_indices, m.col_idx = map(arrays.packed, indices)
    counts = (len(m.row_indices), len(m.col_idx), len(m.data))
    if not m.is_csr and m.data.ndim == 1 and not counts[0] == counts[1] <= counts[2]:
        raise ValueError("the matrix has {} rows, {} columns and {} values".format(*counts))
    return m
