"""A context of the library's, and what was made on it: their lifetime, lock and stream."""

import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from ctypes import byref, c_void_p
from typing import Any

from ._arrays import PER_THREAD_STREAM, Array, Arrays
from ._library import check, library
from ._options import Settings

Destroy = Callable[[int | None], None]

# Destroying waits for the GPU, which would ruin a graph that is being captured, and Python may
# collect a plan at any time. Such plans wait here, by device, until another is made or destroyed.
_doomed: dict[str, list[tuple[list[tuple[int | None, Destroy]], list[Array]]]] = {}


def _bury(arrays: Arrays) -> None:
    waiting = _doomed.get(arrays.device)
    while waiting and not arrays.capturing():
        try:
            objects, _lent = waiting.pop()
        except IndexError:  # another thread took it
            return
        for address, destroy in reversed(objects):
            destroy(address)


def _destroy(arrays: Arrays, owned: list[tuple[c_void_p, Destroy]], lent: list[Array]) -> None:
    """Leaves NULL in each handle, which the library refuses."""
    objects = [(handle.value, destroy) for handle, destroy in owned]
    _doomed.setdefault(arrays.device, []).append((objects, lent))
    for handle, _ in owned:
        handle.value = None
    _bury(arrays)


class Context:
    def __init__(self, arrays: Arrays, settings: Settings, noun: str) -> None:
        self.c, self.arrays, self._noun = library(), arrays, noun
        self.lock = threading.Lock()
        self.stream = -1  # the context's, if a call on it has nothing to wait for
        self._stream_object: Any = None  # where the last work outside a capture went
        self._owned: list[tuple[c_void_p, Destroy]] = []
        # What queued work, and graphs, may read or write for as long as the plans last.
        self.lent: list[Array] = []
        self._destroy = weakref.finalize(self, _destroy, arrays, self._owned, self.lent)
        self._destroy.atexit = False  # other threads may be multiplying still
        _bury(arrays)
        self.context = self.own(c_void_p(), self.c.spt_context_destroy)
        check(self.c.spt_context_create(byref(self.context), arrays.device.encode()))
        check(self.c.spt_context_set_threads(self.context, settings.threads))
        if settings.profile is not None:
            check(self.c.spt_context_load_profile(self.context, settings.profile))

    def own(self, handle: c_void_p, destroy: Destroy) -> c_void_p:
        self._owned.append((handle, destroy))
        return handle

    def check_open(self) -> None:
        if not self.context:
            raise ValueError(f"the {self._noun} is closed")

    def check_borrowed(self) -> None:
        """Raises if lent arrays have changed."""

    def keeping(self) -> AbstractContextManager[object]:
        return self.arrays.keeping(self.lent)

    def change_stream(self, stream: int) -> None:
        """Under the lock. Runs of one plan must not overlap, so the stream waits for the old."""
        self.check_open()
        if not (capturing := self.arrays.capturing()):
            self._stream_object = self.arrays.follow(self._stream_object)
        check(self.c.spt_context_set_stream(self.context, stream))
        self.stream = -1 if capturing or stream == PER_THREAD_STREAM else stream

    @contextmanager
    def turn(self) -> Iterator[None]:
        """The sole use of the context, on its device and the current stream."""
        with self.lock, self.arrays.on_device(), self.keeping():
            self.check_borrowed()
            if (stream := self.arrays.stream()) != self.stream:
                self.change_stream(stream)
            yield

    def close(self) -> None:
        with self.lock:
            self._destroy()
            self.stream = -1  # so that every later use comes to change_stream, which refuses
            self._stream_object, self.lent = None, []
