"""The library's objects behind a plan and its transposes: their lifetime, lock and stream."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_void_p
from typing import Any, NamedTuple

from ._arrays import PER_THREAD_STREAM, Array, Arrays
from ._library import (
    CONJUGATE_TRANSPOSE,
    NO_TRANSPOSE,
    ON_DEVICE,
    TRANSPOSE,
    Options,
    check,
    library,
)
from ._matrix import Matrix, entries_of


class Form(NamedTuple):
    """What is done to the matrix before multiplying."""

    transposed: bool
    conjugated: bool

    def as_option(self) -> int:
        if not self.transposed:
            return NO_TRANSPOSE
        return CONJUGATE_TRANSPOSE if self.conjugated else TRANSPOSE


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
    arrays: Arrays, context: c_void_p, handles: dict[Form, c_void_p], lent: list[Array]
) -> None:
    """Leaves NULL in each handle, which the library refuses."""
    plans = [handle.value for handle in handles.values()]
    _doomed.setdefault(arrays.device, []).append((context.value, plans, lent))
    for handle in (context, *handles.values()):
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
    """A context, and a plan for each form of one matrix that has been asked for."""

    def __init__(self, matrix: Matrix, options: Options, profile: bytes | None) -> None:
        self.c = library()
        self.arrays, self.places, self.options = matrix.arrays, matrix.places, options
        self.dtype, self.data_shape = matrix.data.dtype, tuple(matrix.data.shape)
        self.shape, self.nnz = matrix.shape, len(matrix.col_idx)
        self.matrix: Matrix | None = matrix  # what further forms are made from
        self.lock = threading.Lock()
        with _families_lock:
            _families.add(self)
        self.stream = -1  # the context's, if a call on it has nothing to wait for
        self._stream_object: Any = None  # where the last work outside a capture went
        self._context = c_void_p()
        self._handles: dict[Form, c_void_p] = {}
        # What queued work, and graphs, may read or write for as long as the plans last.
        self._lent = [matrix.row_indices, matrix.col_idx] if options.borrow else []
        self._destroy = weakref.finalize(
            self, _destroy, self.arrays, self._context, self._handles, self._lent
        )
        self._destroy.atexit = False  # other threads may be multiplying still
        _bury(self.arrays)
        check(self.c.spt_context_create(byref(self._context), self.arrays.device.encode()))
        if profile is not None:
            check(self.c.spt_context_load_profile(self._context, profile))

    def check_open(self) -> None:
        if not self._context:
            raise ValueError("the plan is closed")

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
        with self.lock, self.arrays.on_device(), self.arrays.keeping(self._lent):
            if (stream := self.arrays.stream()) != self.stream:
                self.change_stream(stream)
            yield

    def _values_for(self, form: Form, values: Array) -> Array:
        """The library conjugates only while it transposes."""
        return self.arrays.packed(values.conj()) if form == (False, True) else values

    def handle(self, form: Form) -> c_void_p:
        with self.turn():
            if form not in self._handles:
                if (matrix := self.matrix) is None:
                    raise ValueError("the plan was made with transposable=False")
                values = self._values_for(form, entries_of(self.arrays, matrix.data, self.places))
                self.options.transpose = form.as_option()
                create = self.c.spt_plan_create if matrix.is_csr else self.c.spt_plan_create_coo
                made, described = c_void_p(), matrix.described(values)
                check(create(byref(made), self._context, byref(described), byref(self.options)))
                self._handles[form] = made
            return self._handles[form]

    def update(self, data: Array) -> None:
        with self.turn():
            if self.matrix is not None:
                self.arrays.assign(self.matrix.data, data)
            entries = entries_of(self.arrays, data, self.places)
            for form, handle in self._handles.items():
                values = self._values_for(form, entries)
                check(self.c.spt_plan_update_values(handle, self.arrays.address(values), ON_DEVICE))

    def close(self) -> None:
        with self.lock:
            self._destroy()
            self.stream = -1  # so that every later use comes to change_stream, which refuses
            self.matrix = self.places = self._stream_object = None
            self._lent = []
