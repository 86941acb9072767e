"""What PyTorch's operators run: products with a plan's values or with others, and SDDMM."""

import ctypes
import math
import threading
from ctypes import byref, c_void_p
from dataclasses import replace
from typing import Any

import torch

from . import _products
from ._arrays import Array, name_of, type_name
from ._family import Family, Form
from ._library import DeclinedError, Options, check
from ._matrix import Matrix
from ._operator import make_operator
from ._options import Settings
from ._plan import Plan
from ._watch import Watch

HALVES = (torch.float16, torch.bfloat16)


def mixes(dtype: Any, other: Any) -> bool:
    """Whether a plan of one type takes operands of the other, as autocast would have it."""
    return all(each in HALVES or each == torch.float32 for each in (dtype, other))


def in_type(values: Array, dtype: Any) -> Array:
    """Other values are left to be refused."""
    return values.to(dtype) if mixes(values.dtype, dtype) else values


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
    """SDDMM on a matrix's pattern, with a plan of the library's for each type."""

    def __init__(self, family: Family, matrix: Matrix) -> None:
        self._family = family
        self._handles: dict[Any, c_void_p] = {}
        self._order: Array | None
        with family.turn():
            self._csr, self._order = (matrix, None) if matrix.is_csr else matrix.compressed()
            family.lent += [self._csr.row_indices, self._csr.col_idx]

    def _handle(self, x: Array) -> c_void_p:
        """Under `turn`."""
        family = self._family
        if x.dtype not in self._handles:
            options = Options(size=ctypes.sizeof(Options), dense_cols=x.shape[1], borrow=True)
            options.expected_calls = family.options.expected_calls
            handle, pattern = c_void_p(), self._csr.described(x)  # only its values' type counts
            inputs = family.context, byref(pattern), byref(options)
            check(family.c.spt_sddmm_plan_create(byref(handle), *inputs))
            self._handles[x.dtype] = family.own(handle, family.c.spt_sddmm_plan_destroy)
        return self._handles[x.dtype]

    def sample(self, x: Array, y: Array, out: Array) -> None:
        family = self._family
        ordered = out if self._order is None else out.new_empty(len(self._order))
        one, zero = (_products.scalar("alpha", number, type_name(out)) for number in (1, 0))
        (x, x_block), (y, y_block) = (_products.placed(family.arrays, each) for each in (x, y))
        blocks = byref(x_block), byref(y_block)
        with family.turn():
            check(family.c.spt_sddmm(self._handle(x), one, *blocks, zero, ordered.data_ptr()))
        if self._order is not None:
            out[self._order] = ordered

    def nbytes(self) -> int:
        csr, order = self._csr, self._order
        made = [] if order is None else [csr.row_indices, csr.col_idx, order]
        planned = map(self._family.c.spt_sddmm_plan_bytes, list(self._handles.values()))
        return int(sum(array.nbytes for array in made) + sum(planned))


class Kernels:
    """A product runs in the type of x. Values that come with it go to a second plan, so that the
    first keeps its own."""

    def __init__(self, own: Plan, settings: Settings) -> None:
        self.own, self.family, self.settings = own, own._family, settings
        self._seconds: dict[Any, Plan] = {}  # by type
        self._sampler: Sampler | None = None
        self._lock = threading.Lock()  # from writing a second's values until they are used
        # The types that a float32 plan converts x from, for want of a kernel, or of a quick one.
        self._is_single_on_cpu = own.dtype == torch.float32 and own.device == "cpu"
        is_bare = own.dtype == torch.float32 and self.family.matrix is None
        self._lacking = set(HALVES if is_bare or self._is_single_on_cpu else ())

    def matrix(self) -> Matrix:
        self.family.check_open()
        if self.family.matrix is None:
            raise ValueError("the plan was made with transposable=False, so it has no matrix")
        return self.family.matrix

    def _checked(self, name: str, x: Array) -> Array:
        dtype = x.dtype if mixes(x.dtype, self.own.dtype) else self.own.dtype
        _products.check_array(self.family.arrays, dtype, name, x := x.detach())
        return _flat(x).contiguous()

    def _with_own_values(self, dtype: Any, transposed: bool) -> Plan:
        own = self.own
        converted = "" if dtype == own.dtype else name_of(dtype)
        return own._relative(Form(transposed, False, converted)) if transposed or converted else own

    def _with_values(self, values: Array, dtype: Any, width: int) -> Plan:
        data = in_type(values.detach(), dtype).reshape(self.matrix().data.shape)
        _products.check_array(self.family.arrays, dtype, "values", data)
        if (second := self._seconds.get(dtype)) is not None:
            second._family.update(data)
            return second
        options = Options.from_buffer_copy(self.settings.options)
        options.constant_values = False
        if width > 1 and not options.dense_cols and options.variant is None:
            options.dense_cols, options.dense_order = width, 0  # no kernel for vectors to update
        settings = self.settings._replace(options=options)
        self._seconds[dtype] = plan_again(replace(self.matrix(), data=data), settings)
        return self._seconds[dtype]

    def _multiply(self, values: Array | None, x: Array, transposed: bool) -> Array:
        is_usual = x.ndim < 3 and (x.dtype == self.own.dtype or mixes(x.dtype, self.own.dtype))
        if values is None and is_usual and x.is_contiguous():  # so that the result is too
            return self._with_own_values(x.dtype, transposed) @ x.detach()
        flat = self._checked("x", x)
        y = x.new_empty((self.own.shape[transposed], *x.shape[1:]))
        operands = (flat.squeeze(1), _flat(y).squeeze(1))
        if values is None:
            self._with_own_values(x.dtype, transposed).multiply(*operands)
            return y
        with self._lock:
            plan = self._with_values(values, x.dtype, flat.shape[1])
            (plan.T if transposed else plan).multiply(*operands)
        return y

    def multiply(self, values: Array | None, x: Array, transposed: bool) -> Array:
        if x.dtype not in self._lacking:
            try:
                return self._multiply(values, x, transposed)
            except (DeclinedError, MemoryError):  # by a forced variant, or for the memory limit
                if self.own.dtype != torch.float32 or x.dtype not in HALVES:
                    raise
                self._lacking.add(x.dtype)
        return self._multiply(values, x.float(), transposed).to(x.dtype)

    def sample(self, x: Array, y: Array) -> Array:
        if self._is_single_on_cpu and x.dtype in HALVES:
            return self.sample(x.float(), y).to(x.dtype)
        matrix = self.matrix()
        x = self._checked("x", x)
        y = in_type(self._checked("y", y), x.dtype)
        if (len(x), len(y)) != matrix.shape:  # from a traced program
            raise ValueError(f"x and y have {len(x)} and {len(y)} rows, but need {matrix.shape}")
        with self._lock:
            self._sampler = self._sampler or Sampler(self.family, matrix)
        count = matrix.data.numel()  # the values may outnumber the entries
        out = x.new_empty(count) if count == self.family.nnz else x.new_zeros(count)
        self._sampler.sample(x, y, out)
        return out

    def further_nbytes(self) -> int:
        sampler, seconds = self._sampler, list(self._seconds.values())
        return sum(second.total_nbytes for second in seconds) + (sampler.nbytes() if sampler else 0)

    def close(self) -> None:
        with self._lock:
            for plan in (self.own, *self._seconds.values()):
                plan.close()
            self._seconds, self._sampler = {}, None
