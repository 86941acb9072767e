"""The library's objects behind a plan and its transposes: their lifetime, lock and stream."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from ctypes import byref, c_void_p
from dataclasses import replace
from typing import Any, NamedTuple

from ._arrays import PER_THREAD_STREAM, Array, Arrays, NumPyArrays
from ._library import (
    CONJUGATE_TRANSPOSE,
    NO_TRANSPOSE,
    ON_DEVICE,
    ORDERS,
    TRANSPOSE,
    Dense,
    Options,
    check,
    library,
)
from ._matrix import Matrix, entries_of


class Form(NamedTuple):
    """What is done to the matrix before multiplying."""

    transposed: bool
    conjugated: bool
    widened: bool = False  # from single to double precision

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

# On a CPU, narrower blocks and column-major ones are as quick column by column.
CPU_MIN_BLOCK_COLUMNS = 4


class Converted(NamedTuple):
    """A plan of the library's."""

    handle: c_void_p
    form: Form
    operand: Operand
    missed_capture: bool  # a graph that updates values was captured without it


# Destroying waits for the GPU, which would ruin a graph that is being captured, and Python may
# collect a plan at any time. Such plans wait here, by device, until another is made or destroyed.
_doomed: dict[str, list[tuple[int | None, list[int | None], list[Array]]]] = {}


def _bury(arrays: Arrays) -> None:
    waiting = _doomed.get(arrays.device)
    while waiting and not arrays.capturing():
        try:
            context, plans, _lent = waiting.pop()
        except IndexError:  # another thread took it
            return
        for plan in plans:
            library().spt_plan_destroy(plan)
        library().spt_context_destroy(context)


def _destroy(
    arrays: Arrays, context: c_void_p, converted: list[Converted], lent: list[Array]
) -> None:
    """Leaves NULL in each handle, which the library refuses."""
    handles = [each.handle for each in converted]
    plans = [handle.value for handle in handles]
    _doomed.setdefault(arrays.device, []).append((context.value, plans, lent))
    for handle in (context, *handles):
        handle.value = None
    _bury(arrays)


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


class Family:
    """A context, and a plan for each form of one matrix and kind of operand that has come."""

    operand_name = "x"  # in messages

    def __init__(
        self, matrix: Matrix, options: Options, profile: bytes | None, threads: int
    ) -> None:
        self.c = library()
        self.arrays, self.places, self.options = matrix.arrays, matrix.places, options
        self.dtype, self.data_shape = matrix.data.dtype, tuple(matrix.data.shape)
        self.shape, self.nnz = matrix.shape, len(matrix.col_idx)
        self.matrix: Matrix | None = matrix  # what further plans are made from
        self.lock = threading.Lock()
        with _families_lock:
            _families.add(self)
        self.stream = -1  # the context's, if a call on it has nothing to wait for
        self._stream_object: Any = None  # where the last work outside a capture went
        self._context = c_void_p()
        self._converted: list[Converted] = []
        self._chosen: dict[tuple[Form, Operand], Converted] = {}  # by kind of operand; for good
        cols = options.dense_cols
        self._hinted = Operand(cols, options.dense_order) if cols else VECTORS
        self._copy_bytes = 0
        self._has_captured_update = False
        self._reordering: tuple[Matrix, Array] | None = None  # the last that an update brought
        # SciPy drops entries in place, which moves the last of these.
        is_numpy = isinstance(self.arrays, NumPyArrays)
        self.borrowed_row_ptr = matrix.row_indices if options.borrow and is_numpy else None
        # What queued work, and graphs, may read or write for as long as the plans last.
        self._lent = [matrix.row_indices, matrix.col_idx] if options.borrow else []
        self._destroy = weakref.finalize(
            self, _destroy, self.arrays, self._context, self._converted, self._lent
        )
        self._destroy.atexit = False  # other threads may be multiplying still
        _bury(self.arrays)
        check(self.c.spt_context_create(byref(self._context), self.arrays.device.encode()))
        check(self.c.spt_context_set_threads(self._context, threads))
        if profile is not None:
            check(self.c.spt_context_load_profile(self._context, profile))

    def check_open(self) -> None:
        if not self._context:
            raise ValueError("the plan is closed")

    def check_borrowed(self) -> None:
        if (row_ptr := self.borrowed_row_ptr) is not None and row_ptr[-1] != self.nnz:
            raise ValueError("the matrix has lost entries since it was borrowed; plan it anew")

    def keeping(self) -> AbstractContextManager[object]:
        return self.arrays.keeping(self._lent)

    def change_stream(self, stream: int) -> None:
        """Under the lock. Runs of one plan must not overlap, so the stream waits for the old."""
        self.check_open()
        if not (capturing := self.arrays.capturing()):
            self._stream_object = self.arrays.follow(self._stream_object)
        check(self.c.spt_context_set_stream(self._context, stream))
        self.stream = -1 if capturing or stream == PER_THREAD_STREAM else stream

    @contextmanager
    def turn(self) -> Iterator[None]:
        """The sole use of the context, on its device and the current stream."""
        with self.lock, self.arrays.on_device(), self.keeping():
            self.check_borrowed()
            if (stream := self.arrays.stream()) != self.stream:
                self.change_stream(stream)
            yield

    def keep_copy(self, wanted: bool) -> None:
        """Follows the first plan, and ends the use of the caller's arrays unless they are lent."""
        with self.turn():
            given, self.matrix = self.matrix, None
            if wanted and given is not None:
                self.matrix = given.copy(share_pattern=bool(self.options.borrow))
                pattern = [self.matrix.row_indices, self.matrix.col_idx]
                copied = [self.matrix.data, *([] if self.options.borrow else pattern)]
                self._copy_bytes = sum(array.nbytes for array in copied)
                self._lent += pattern
                self.options.borrow = True  # from the copy

    def dtype_of(self, form: Form) -> Any:
        xp = self.arrays.xp
        return xp.promote_types(self.dtype, xp.float64) if form.widened else self.dtype

    def converted(self, form: Form) -> list[Converted]:
        """All of the form's plans, in either precision, the oldest first."""
        return [each for each in self._converted if each.form[:2] == form[:2]]

    def nbytes(self, form: Form) -> int:
        return sum(self.c.spt_plan_bytes(each.handle) for each in self.converted(form))

    def total_nbytes(self) -> int:
        total = sum(self.c.spt_plan_bytes(each.handle) for each in self._converted)
        return int(total + self._copy_bytes) if self._context else 0

    def _values_for(self, form: Form, entries: Array) -> Array:
        """The library conjugates only while it transposes."""
        values = self.arrays.convert(entries, self.dtype_of(form)) if form.widened else entries
        conjugates = form.conjugated and not form.transposed
        return self.arrays.packed(values.conj()) if conjugates else values

    def _create(self, matrix: Matrix, values: Array, options: Options) -> c_void_p:
        create = self.c.spt_plan_create if matrix.is_csr else self.c.spt_plan_create_coo
        handle, described = c_void_p(), matrix.described(values)
        check(create(byref(handle), self._context, byref(described), byref(options)))
        return handle

    def run(self, handle: c_void_p, alpha: Any, b: Dense, beta: Any, c: Dense) -> None:
        """Under `turn`. Single columns are contiguous."""
        if b.cols == 1:
            check(self.c.spt_spmv(handle, alpha, b.values, beta, c.values))
        else:
            check(self.c.spt_spmm(handle, alpha, NO_TRANSPOSE, byref(b), beta, byref(c)))

    def _convert(self, matrix: Matrix, form: Form, operand: Operand) -> Converted:
        options = Options.from_buffer_copy(self.options)
        options.transpose = form.as_option()
        options.dense_cols, options.dense_order = operand
        if options.memory_limit:
            options.memory_limit = max(options.memory_limit - self.nbytes(form), 1)
        values = self._values_for(form, entries_of(self.arrays, matrix.data, self.places))
        handle = self._create(matrix, values, options)
        self._converted.append(Converted(handle, form, operand, self._has_captured_update))
        return self._converted[-1]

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
        is_narrow = operand.dense_cols < CPU_MIN_BLOCK_COLUMNS
        return VECTORS if is_narrow or operand.order == ORDERS["F"] else rounded

    def first(self, form: Form) -> Converted:
        """Under `turn`. The form's plan for the hinted operand, which is made if need be."""
        key = form, self._kind(self._hinted)
        if key not in self._chosen:
            if self.matrix is None:
                raise ValueError("the plan was made with transposable=False")
            if self.arrays.capturing():
                raise ValueError(
                    "nothing can be planned during a graph capture; make the plan, its transpose "
                    "or its product in double precision once before"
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

    def data_of(self, given: Matrix) -> Array:
        """Another matrix's values, laid out as the planned one's."""
        with self.turn():
            if self.matrix is None:
                raise TypeError(
                    "with transposable=False there is no pattern to compare; pass the values alone"
                )
            is_alike = self.matrix.has_pattern_of(given)
            if is_alike and (self.places is not None or tuple(given.data.shape) == self.data_shape):
                return given.data
            if self._reordering is None or not self._reordering[0].has_pattern_of(given):
                if (positions := self.matrix.positions_of(given)) is None:
                    raise ValueError(
                        "the matrix has another pattern, or as diagonals another order of entries; "
                        "plan it anew"
                    )
                self._reordering = replace(given.copy(share_pattern=False), data=None), positions
            positions = self._reordering[1]
            data = self.arrays.empty(self.data_shape, given.data.dtype)
            data[...] = 0  # in the repeats that were added up
            data.reshape(-1)[positions] = entries_of(self.arrays, given.data, None)[
                : len(positions)
            ]
            return data

    def close(self) -> None:
        with self.lock:
            self._destroy()
            self.stream = -1  # so that every later use comes to change_stream, which refuses
            self.matrix = self.places = self._stream_object = None
            self._reordering = self.borrowed_row_ptr = None
            self._lent = []
