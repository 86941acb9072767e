"""What PyTorch's operators run: products with a plan's values or with others, and SDDMM."""

import ctypes
import math
import threading
from ctypes import byref, c_void_p
from dataclasses import replace

import torch

from . import _products
from ._arrays import Array, type_name
from ._family import Family, Form
from ._library import DeclinedError, Options, check
from ._matrix import Matrix
from ._operator import make_operator
from ._options import Settings
from ._plan import Plan
from ._watch import Watch

CHUNK_ELEMENTS = 1 << 22  # of X and of Y, gathered at once where the library has no SDDMM


def plan_again(matrix: Matrix, settings: Settings) -> Plan:
    """For index arrays that are ours: they are borrowed, and there is nothing to watch."""
    nothing = torch.zeros((0, 0), layout=torch.sparse_coo, device="cpu")
    settings.options.borrow = True
    family = Family(matrix, Watch(nothing, matrix.arrays), settings)
    return make_operator(Plan, family, Form(False, False), True)


def _flat(x: Array) -> Array:
    """All dimensions but the first become columns."""
    return x.reshape(x.shape[0], math.prod(x.shape[1:]))


class Sampler:
    """SDDMM on a matrix's pattern."""

    def __init__(self, family: Family, matrix: Matrix, width: int) -> None:
        self._family, self._handle = family, c_void_p()
        self._order: Array | None
        options = Options(size=ctypes.sizeof(Options), dense_cols=width, borrow=True)
        with family.turn():
            csr, self._order = (matrix, None) if matrix.is_csr else matrix.compressed()
            self._col_idx, self._rows = csr.col_idx, None
            inputs = byref(csr.described(matrix.data)), byref(options)
            try:
                check(family.c.spt_sddmm_plan_create(byref(self._handle), family.context, *inputs))
                family.own(self._handle, family.c.spt_sddmm_plan_destroy)
                family.lent += [csr.row_indices, csr.col_idx]
            except DeclinedError:
                lengths = csr.row_indices.diff().long()
                self._rows = torch.repeat_interleave(lengths, output_size=len(csr.col_idx))
        made = [self._rows, *([] if matrix.is_csr else [csr.row_indices, csr.col_idx, self._order])]
        self.nbytes: int = sum(array.nbytes for array in made if array is not None)

    def _by_library(self, x: Array, y: Array, out: Array) -> None:
        family = self._family
        one, zero = (_products.scalar("alpha", number, type_name(out)) for number in (1, 0))
        (x, x_block), (y, y_block) = (_products.placed(family.arrays, each) for each in (x, y))
        blocks = byref(x_block), byref(y_block)
        with family.turn():
            check(family.c.spt_sddmm(self._handle, one, *blocks, zero, out.data_ptr()))

    def _in_chunks(self, rows: Array, x: Array, y: Array, out: Array) -> None:
        step = max(CHUNK_ELEMENTS // max(x.shape[1], 1), 1)
        for first in range(0, len(rows), step):
            part = slice(first, min(first + step, len(rows)))
            terms = x.index_select(0, rows[part]).mul_(y.index_select(0, self._col_idx[part]))
            out[part] = terms.sum(1)

    def sample(self, x: Array, y: Array, out: Array) -> None:
        ordered = out if self._order is None else out.new_empty(len(self._order))
        if self._rows is None:
            self._by_library(x, y, ordered)
        else:
            self._in_chunks(self._rows, x, y, ordered)
        if self._order is not None:
            out[self._order] = ordered


class Kernels:
    """Values that come with a product go to a second plan, so that the first keeps its own."""

    def __init__(self, own: Plan, settings: Settings) -> None:
        self.own, self.family, self.settings = own, own._family, settings
        self._second: Plan | None = None
        self._sampler: Sampler | None = None
        self._lock = threading.Lock()  # from writing the second's values until they are used

    def matrix(self) -> Matrix:
        self.family.check_open()
        if self.family.matrix is None:
            raise ValueError("the plan was made with transposable=False, so it has no matrix")
        return self.family.matrix

    def _checked(self, name: str, x: Array) -> Array:
        _products.check_array(self.family.arrays, self.own.dtype, name, x := x.detach())
        return _flat(x).contiguous()

    def _with_values(self, values: Array, width: int) -> Plan:
        matrix = replace(self.matrix(), data=values.detach().reshape(self.matrix().data.shape))
        _products.check_array(self.family.arrays, self.own.dtype, "values", matrix.data)
        if self._second is not None:
            self._second._family.update(matrix.data)
            return self._second
        options = Options.from_buffer_copy(self.settings.options)
        options.constant_values = False
        if width > 1 and not options.dense_cols and options.variant is None:
            options.dense_cols, options.dense_order = width, 0  # no kernel for vectors to update
        self._second = plan_again(matrix, self.settings._replace(options=options))
        return self._second

    def multiply(self, values: Array | None, x: Array, transposed: bool) -> Array:
        flat = self._checked("x", x)
        y = x.new_empty((self.own.shape[transposed], *x.shape[1:]))
        operands = (flat.squeeze(1), _flat(y).squeeze(1))
        if values is None:
            (self.own.T if transposed else self.own).multiply(*operands)
            return y
        with self._lock:
            plan = self._with_values(values, flat.shape[1])
            (plan.T if transposed else plan).multiply(*operands)
        return y

    def sample(self, x: Array, y: Array) -> Array:
        matrix = self.matrix()
        x, y = self._checked("x", x), self._checked("y", y)
        if (len(x), len(y)) != matrix.shape:  # from a traced program; a GPU would assert
            raise ValueError(f"x and y have {len(x)} and {len(y)} rows, but need {matrix.shape}")
        with self._lock:
            self._sampler = self._sampler or Sampler(self.family, matrix, x.shape[1])
        out = x.new_zeros(matrix.data.numel())  # the values may outnumber the entries
        self._sampler.sample(x, y, out)
        return out

    def further_nbytes(self) -> int:
        second, sampler = self._second, self._sampler
        return (0 if second is None else second.total_nbytes) + (sampler.nbytes if sampler else 0)

    def close(self) -> None:
        with self._lock:
            self.own.close()
            if self._second is not None:
                self._second.close()
            self._second = self._sampler = None
