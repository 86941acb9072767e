"""A copy of a PyTorch matrix, and products with it that need no plan.

A mini-batch's product takes PyTorch under 30 us, nearly all of it on the host. So the copy is one
allocation and one call, the product is the same, and both look little up.
"""

import struct
from dataclasses import dataclass
from typing import Any

import torch
from torch.accelerator import current_stream
from torch.func import debug_unwrap

from ._arrays import Array, name_of
from ._context import Context
from ._library import ALL_TYPES, INDEX_TYPES, ON_DEVICE, ORDERS, Options, check
from ._options import Settings
from ._torch import TorchArrays, TrackedError, tracer
from ._torch_kernels import HALVES

TYPES = {t: ALL_TYPES[name_of(t)] for t in (torch.float32, torch.float64, *HALVES)}
INDICES = {(t, t): INDEX_TYPES[name_of(t), name_of(t)] for t in (torch.int32, torch.int64)}
NARROW, ROW_MAJOR = INDICES[torch.int32, torch.int32], ORDERS["C"]

# As `Sparse` and `Dense`, which take several times as long to fill.
sparse, dense = struct.Struct("3q3P4i").pack, struct.Struct("3qPi0q").pack

# The library leaves these as they are, so all threads and copies share them.
_contexts: dict[tuple[int, int], Context] = {}


def _context_key(ordinal: int, threads: int) -> tuple[int, int]:
    if ordinal < 0:
        return ordinal, threads or torch.get_num_threads()
    return ordinal, current_stream(ordinal).stream_id


def _open_context(key: tuple[int, int], like: Array) -> Context | None:
    arrays = TorchArrays(like)
    if arrays.capturing():
        return None
    threads = key[1] if key[0] < 0 else 0
    context = Context(arrays, Settings(Options(), None, threads, True), "plan")
    with context.turn():  # which sets its stream
        return _contexts.setdefault(key, context)


@dataclass(slots=True)
class Copy:
    buffer: Array  # the values, then 32-bit columns, then row pointers or rows
    columns_at: int  # in its elements
    addresses: tuple[int, int, int]  # of the rows, the columns and the values
    dtype: Any
    shape: tuple[int, int]
    nnz: int
    is_csr: bool
    key: tuple[int, int]
    context: Context
    settings: Settings

    def is_in_order(self) -> bool:
        """Whether the current stream is the one on which it was made."""
        ordinal, stream = self.key
        return ordinal < 0 or stream == current_stream(ordinal).stream_id

    def multiply(self, x: Array, transposed: bool) -> Array:
        """For a vector or matrix that fits, on that stream."""
        dtype, nnz, shape, arrays = x.dtype, self.nnz, x.shape, self.addresses
        if dtype in HALVES and (transposed or not self.is_csr or self.key[0] < 0):
            return self.multiply(x.float(), transposed).to(dtype)  # which the library lacks
        rows, width = self.shape[transposed], shape[1] if len(shape) == 2 else 1
        x = x.contiguous()
        y = x.new_empty(rows, width) if len(shape) == 2 else x.new_empty(rows)
        if type(y) is not torch.Tensor or debug_unwrap(y) is not y:
            raise TrackedError("a mode or a transform is active")
        if dtype is not self.dtype:
            values = self.buffer[:nnz].to(dtype)
            arrays = arrays[0], arrays[1], values.data_ptr()
        a = sparse(*self.shape, nnz, *arrays, TYPES[dtype], NARROW, 0, ON_DEVICE)
        b = dense(shape[0], width, width, x.data_ptr(), ROW_MAJOR)
        c = dense(rows, width, width, y.data_ptr(), ROW_MAJOR)
        context = self.context
        spmm = context.c.spt_csr_spmm if self.is_csr else context.c.spt_coo_spmm
        if status := spmm(context.context, transposed, a, b, c):
            check(status)
        return y

    def matrix(self) -> Array:
        """As a sparse tensor, which the current stream may read."""
        buffer, nnz = self.buffer, self.nnz
        if not self.is_in_order():
            torch.cuda.synchronize(buffer.device)
            buffer.record_stream(torch.cuda.current_stream(buffer.device))
        buffer = buffer.clone() if buffer.is_inference() else buffer
        indices = buffer[self.columns_at :].view(torch.int32)
        cols, rows = indices[:nnz], indices[nnz:][: self.shape[0] + 1 if self.is_csr else nnz]
        how = {"size": self.shape, "device": buffer.device, "check_invariants": False}
        if self.is_csr:
            return torch.sparse_csr_tensor(rows, cols, buffer[:nnz], **how)
        return torch.sparse_coo_tensor(torch.stack([rows, cols]), buffer[:nnz], **how)


def copy_of(matrix: Any, settings: Settings) -> Copy | None:
    """None for what is unusual or wrong, which a whole plan then takes or refuses.

    It must copy: a matrix shares the tensors that it was made of, but not their version counters,
    so nothing would show that they have changed.
    """
    layout, shape = matrix.layout, matrix.shape
    if matrix.requires_grad or tracer() or len(shape) != 2:
        return None
    if is_csr := layout is torch.sparse_csr:
        rows, cols, values = matrix.crow_indices(), matrix.col_indices(), matrix.values()
    elif layout is torch.sparse_coo and matrix.dense_dim() == 0:
        values = matrix._values()  # values() refuses repeats
        rows, cols = matrix._indices().unbind()
    else:
        return None
    dtype, nnz, size = values.dtype, cols.numel(), values.itemsize
    value_type, index_type = TYPES.get(dtype), INDICES.get((rows.dtype, cols.dtype))
    row_count = shape[0] + 1 if is_csr else nnz
    if value_type is None or index_type is None or values.shape != (nnz,) or values.is_neg():
        return None
    if rows.numel() != row_count or not (values.is_cuda or values.is_cpu):
        return None
    columns_at = (nnz + 7) // 8 * 8
    buffer = values.new_empty(columns_at + (nnz + row_count + 1) // 2 * 8 // size)
    if type(buffer) is not torch.Tensor or debug_unwrap(buffer) is not buffer:
        return None
    key = _context_key(values.get_device(), settings.threads)
    if (context := _contexts.get(key) or _open_context(key, values)) is None:
        return None
    rows, cols, values = rows.contiguous(), cols.contiguous(), values.contiguous()
    given = rows.data_ptr(), cols.data_ptr(), values.data_ptr()
    start = buffer.data_ptr()
    made = start + columns_at * size + 4 * nnz, start + columns_at * size, start
    copy = context.c.spt_csr_copy if is_csr else context.c.spt_coo_copy
    a = sparse(*shape, nnz, *given, value_type, index_type, 0, ON_DEVICE)
    if copy(context.context, a, *made):
        return None
    return Copy(buffer, columns_at, made, dtype, shape, nnz, is_csr, key, context, settings)
