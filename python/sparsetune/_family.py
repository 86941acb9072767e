"""The library's objects behind a plan and its transposes."""

import os
import threading
import weakref
from ctypes import byref, c_int64, c_void_p
from typing import Any, NamedTuple

from ._arrays import Array, NumPyArrays
from ._context import Context
from ._layout import Layout
from ._library import (
    CONJUGATE_TRANSPOSE,
    EFFORTS,
    INDEX_TYPES,
    NO_TRANSPOSE,
    ON_DEVICE,
    ORDERS,
    TRANSPOSE,
    Dense,
    Options,
    check,
)
from ._matrix import Matrix, entries_of
from ._options import Settings
from ._watch import Watch


class Form(NamedTuple):
    """What is done to the matrix before multiplying."""

    transposed: bool
    conjugated: bool
    converted: str = ""  # the type that its values get, if that is not their own

    def as_option(self) -> int:
        if not self.transposed:
            return NO_TRANSPOSE
        return CONJUGATE_TRANSPOSE if self.conjugated else TRANSPOSE


class Operand(NamedTuple):
    """What a plan of the library's is made for."""

    dense_cols: int  # 0 for vectors
    order: int


VECTORS = Operand(0, ORDERS["C"])

# Blocks share a kernel if they have the same order and round up to the same one of these widths.
# Each further kernel costs a copy of the values at least.
GPU_WIDTHS, CPU_WIDTHS = (8, 32, 128), (32,)

# On a CPU, a narrower column-major block is as quick column by column.
CPU_MIN_PACKED_COLUMNS = 4


class Converted(NamedTuple):
    """A plan of the library's."""

    handle: c_void_p
    form: Form
    operand: Operand
    missed_capture: bool  # a graph that updates values was captured without it


# A forked child has only the thread that forked, so no other may be in the middle of a call.
_families: "weakref.WeakSet[Family]" = weakref.WeakSet()
_families_lock = threading.Lock()
_held: list[threading.Lock] = []


def _hold_all() -> None:
    _families_lock.acquire()
    for lock in [family.lock for family in _families]:
        lock.acquire()
        _held.append(lock)


def _release_all() -> None:
    while _held:
        _held.pop().release()
    _families_lock.release()


os.register_at_fork(before=_hold_all, after_in_parent=_release_all, after_in_child=_release_all)


class Family(Context):
    """A context, and a plan for each form of one matrix and kind of operand that has come."""

    operand_name = "x"  # in messages

    def __init__(self, matrix: Matrix, watch: Watch, settings: Settings) -> None:
        super().__init__(matrix.arrays, settings, "plan")
        with _families_lock:
            _families.add(self)
        self.places, self.layout = matrix.places, Layout(matrix, watch)
        self.options = options = settings.options
        self.dtype, self.shape, self.nnz = matrix.data.dtype, matrix.shape, len(matrix.col_idx)
        self.matrix: Matrix | None = matrix  # what further plans are made from
        self._converted: list[Converted] = []
        self._chosen: dict[tuple[Form, Operand], Converted] = {}  # by kind of operand; for good
        cols = options.dense_cols
        self._hinted = Operand(cols, options.dense_order) if cols else VECTORS
        self._copy_bytes = 0
        self._has_captured_update = False
        # SciPy drops entries in place, which moves the last of these.
        is_numpy = isinstance(self.arrays, NumPyArrays)
        self.borrowed_row_ptr = matrix.row_indices if options.borrow and is_numpy else None
        self.lent += [matrix.row_indices, matrix.col_idx] if options.borrow else []

    def check_borrowed(self) -> None:
        if (row_ptr := self.borrowed_row_ptr) is not None and row_ptr[-1] != self.nnz:
            raise ValueError("the matrix has lost entries since it was borrowed; plan it anew")

    def keep_copy(self, wanted: bool) -> None:
        """Follows the first plan, and ends the use of the caller's arrays unless they are lent."""
        with self.turn():
            given, self.matrix = self.matrix, None
            if wanted and given is not None:
                self.matrix = given.copy(share_pattern=bool(self.options.borrow))
                pattern = [self.matrix.row_indices, self.matrix.col_idx]
                copied = [self.matrix.data, *([] if self.options.borrow else pattern)]
                self._copy_bytes = sum(array.nbytes for array in copied)
                self.lent += pattern
                self.options.borrow = True  # from the copy

    def dtype_of(self, form: Form) -> Any:
        return self.arrays.dtype_named(form.converted) if form.converted else self.dtype

    def converted(self, form: Form) -> list[Converted]:
        """All of the form's plans, in any precision, the oldest first."""
        return [each for each in self._converted if each.form[:2] == form[:2]]

    def nbytes(self, form: Form) -> int:
        return sum(self.c.spt_plan_bytes(each.handle) for each in self.converted(form))

    def total_nbytes(self) -> int:
        total = sum(self.c.spt_plan_bytes(each.handle) for each in self._converted)
        return int(total + self._copy_bytes) if self.context else 0

    def _values_for(self, form: Form, entries: Array) -> Array:
        """The library conjugates only while it transposes."""
        values = self.arrays.convert(entries, self.dtype_of(form)) if form.converted else entries
        conjugates = form.conjugated and not form.transposed
        return self.arrays.packed(values.conj()) if conjugates else values

    def _create(self, matrix: Matrix, values: Array, options: Options) -> c_void_p:
        create = self.c.spt_plan_create if matrix.is_csr else self.c.spt_plan_create_coo
        handle, described = c_void_p(), matrix.described(values)
        check(create(byref(handle), self.context, byref(described), byref(options)))
        return handle

    def run(self, handle: c_void_p, alpha: Any, b: Dense, beta: Any, c: Dense) -> None:
        """Under `turn`. Single columns are contiguous."""
        if b.cols == 1:
            check(self.c.spt_spmv(handle, alpha, b.values, beta, c.values))
        else:
            check(self.c.spt_spmm(handle, alpha, NO_TRANSPOSE, byref(b), beta, byref(c)))

    def _create_form(self, matrix: Matrix, form: Form, options: Options) -> c_void_p:
        options.transpose = form.as_option()
        values = self._values_for(form, entries_of(self.arrays, matrix.data, self.places))
        return self._create(matrix, values, options)

    def _convert(self, matrix: Matrix, form: Form, operand: Operand) -> Converted:
        options = Options.from_buffer_copy(self.options)
        options.dense_cols, options.dense_order = operand
        if options.memory_limit:
            options.memory_limit = max(options.memory_limit - self.nbytes(form), 1)
        handle = self.own(self._create_form(matrix, form, options), self.c.spt_plan_destroy)
        self._converted.append(Converted(handle, form, operand, self._has_captured_update))
        return self._converted[-1]

    def _read_csr(self, handle: c_void_p, dtype: Any) -> tuple[Array, Array, Array]:
        """Under `turn`. A plan's values, columns and row pointers."""
        arrays, rows, nnz = self.arrays, c_int64(), c_int64()
        check(self.c.spt_plan_size(handle, byref(rows), None, byref(nnz)))
        index = "int32" if nnz.value < 2**31 else "int64"
        row_ptr = arrays.empty((rows.value + 1,), getattr(arrays.xp, index))
        col_idx = arrays.empty((nnz.value,), row_ptr.dtype)
        values = arrays.empty((nnz.value,), dtype)
        addresses = map(arrays.address, (row_ptr, col_idx, values))
        check(self.c.spt_plan_read_csr(handle, *addresses, INDEX_TYPES[index, index], 0, ON_DEVICE))
        return values, col_idx, row_ptr

    def read_matrix(self, form: Form) -> tuple[Array, Array, Array]:
        """As `_read_csr`. A plan for one call mirrors and rounds the copy as the others did."""
        options = Options.from_buffer_copy(self.options)
        options.effort, options.variant, options.expected_calls = EFFORTS["predict"], None, 1
        options.memory_limit = options.dense_cols = 0
        options.readable = options.exclude_vendor = True
        with self.turn():
            if self.matrix is None:
                raise ValueError("the plan was made with transposable=False, so it has no matrix")
            if self.arrays.capturing():
                raise ValueError("a plan's matrix cannot be read during a graph capture")
            handle = self._create_form(self.matrix, form, options)
            try:
                return self._read_csr(handle, self.dtype_of(form))
            finally:
                self.c.spt_plan_destroy(handle)

    def _rounded(self, operand: Operand) -> Operand:
        if operand.dense_cols == 0:
            return VECTORS
        widths = CPU_WIDTHS if self.arrays.device == "cpu" else GPU_WIDTHS
        width = next((w for w in widths if operand.dense_cols <= w), widths[-1])
        return Operand(width, operand.order)

    def _kind(self, operand: Operand) -> Operand:
        """What stands for all the operands that share a kernel with this one."""
        rounded = self._rounded(operand)
        if self.arrays.device != "cpu" or rounded == self._rounded(self._hinted):
            return rounded
        is_narrow = operand.dense_cols < CPU_MIN_PACKED_COLUMNS
        return VECTORS if is_narrow and operand.order == ORDERS["F"] else rounded

    def first(self, form: Form) -> Converted:
        """Under `turn`. The form's plan for the hinted operand, which is made if need be."""
        key = form, self._kind(self._hinted)
        if key not in self._chosen:
            if self.matrix is None:
                raise ValueError("the plan was made with transposable=False")
            if self.arrays.capturing():
                raise ValueError(
                    "nothing can be planned during a graph capture; make the plan, its transpose "
                    "or its product in another precision once before"
                )
            self._chosen[key] = self._convert(self.matrix, form, self._hinted)
        return self._chosen[key]

    def _choose(self, form: Form, operand: Operand) -> Converted:
        """Any plan takes any operand, so where no other can be made, the first will do."""
        kind = self._kind(operand)
        key = form, kind
        if key in self._chosen:
            return self._chosen[key]
        options, chosen = self.options, self.first(form)
        # What a deterministic plan computes may depend neither on the memory that is left, nor on
        # the width that happened to come first.
        is_fixed = options.variant is not None or (options.deterministic and options.memory_limit)
        if self.arrays.capturing():
            if not options.deterministic:
                return chosen
        elif self.matrix is not None and not is_fixed:
            wanted = kind if options.deterministic or kind == VECTORS else operand
            try:
                chosen = self._convert(self.matrix, form, wanted)
            except MemoryError:
                if options.deterministic:
                    raise
        self._chosen[key] = chosen
        return chosen

    def handle(self, form: Form, operand: Operand) -> c_void_p:
        """Under `turn`. The plan for this operand, with the present values."""
        chosen = self._choose(form, operand)
        if chosen.missed_capture and self.matrix is not None:  # replays do update the copy
            self._write([chosen], self.matrix.data)
        return chosen.handle

    def final_handle(self, form: Form, operand: Operand) -> c_void_p | None:
        """What `handle` will always give, if that takes no work."""
        chosen = self._chosen.get((form, self._kind(operand)))
        return None if chosen is None or chosen.missed_capture else chosen.handle

    def _write(self, targets: list[Converted], data: Array) -> None:
        entries = entries_of(self.arrays, data, self.places)
        values = {form: self._values_for(form, entries) for form in {t.form for t in targets}}
        for target in targets:
            address = self.arrays.address(values[target.form])
            check(self.c.spt_plan_update_values(target.handle, address, ON_DEVICE))

    def _write_all(self, data: Array) -> None:
        self._write(self._converted, data)

    def update(self, data: Array) -> None:
        with self.turn():
            self._write_all(data)  # which may refuse them, so the copy comes second
            if self.matrix is not None:
                self._has_captured_update |= self.arrays.capturing()
                self.arrays.assign(self.matrix.data, data)

    def close(self) -> None:
        super().close()
        self.matrix = self.places = self.layout.reordering = self.borrowed_row_ptr = None
