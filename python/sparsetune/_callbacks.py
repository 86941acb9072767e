"""Lets a solver of the library's call Python, and brings out what that raises."""

import ctypes
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from . import _products
from ._arrays import Array, class_name, name_of, type_name
from ._context import Context
from ._library import ON_HOST, VALUE_TYPES, ApplyFunction, MonitorFunction, Vectors, check
from ._operator import Operator

Monitor = Callable[[int, float], object]


def hears_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


def function_of(name: str, operator: Any) -> Callable[[Array], Array]:
    """What applies a LinearOperator, a matrix or a callable."""
    function: Callable[[Array], Array] | None = getattr(operator, "matvec", None)
    if function is None and hasattr(operator, "shape"):
        function = getattr(operator, "__matmul__", None)
    if not callable(function := function or operator):
        raise TypeError(
            f"{name} is a {class_name(operator)}; use a matrix, a LinearOperator or a function"
        )
    return function


class Callbacks:
    """Makes those of one solver, which must keep each alive."""

    def __init__(self, context: Context, rows: int, dtype: Any) -> None:
        self._context, self._rows, self._dtype = context, rows, dtype
        self._value_type = name_of(dtype)
        self._error: BaseException | None = None
        self.has_stopped = False  # the last solve, at the monitor's wish

    def _enter(self, function: Callable[..., object], _user: object, *arguments: Any) -> int:
        if self._error is None:
            try:
                self.has_stopped = bool(function(*arguments)) or self.has_stopped
            except BaseException as error:
                self._error = error
        return self._error is not None

    def _listen(self, monitor: Monitor, *arguments: Any) -> int:
        return self._enter(monitor, *arguments) or self.has_stopped

    def _has_failed(self, *_: object) -> int:
        return self._error is not None

    def _catch(self, earlier: Callable[[Any], object], unraisable: Any) -> None:
        """A signal that came while the library ran is handled on the way into a callback, before
        any `try`. ctypes then passes its exception here."""
        trace = unraisable.exc_traceback
        if trace is not None and trace.tb_frame.f_globals is globals():
            self._error = self._error or unraisable.exc_value
        else:
            earlier(unraisable)

    def during(self, function: Callable[..., int], *arguments: Any) -> int:
        """Calls the library, and gives its status unless a callback raised."""
        self._error, self.has_stopped = None, False
        earlier, is_main = sys.unraisablehook, hears_signals()
        try:
            if is_main:
                sys.unraisablehook = partial(self._catch, earlier)
            status = function(*arguments)
        finally:
            if is_main:
                sys.unraisablehook = earlier
        if self._error is not None:
            try:
                raise self._error
            finally:
                self._error = None  # whose traceback holds the solver
        return status

    def monitor(self, monitor: Monitor | None) -> Any:
        """Even without the caller's, it lets Python handle signals in each iteration."""
        if monitor is None:
            return MonitorFunction(self._has_failed) if hears_signals() else MonitorFunction()
        if not callable(monitor):
            raise TypeError(f"callback is a {class_name(monitor)}; use a function")
        return MonitorFunction(partial(self._listen, monitor))

    def operator(self, name: str, operator: Any) -> Any:
        arrays, rows = self._context.arrays, self._rows
        function = partial(self._apply, name, function_of(name, operator))
        if (shape := tuple(getattr(operator, "shape", (rows, rows)))) != (rows, rows):
            raise ValueError(f"{name} has shape {shape}, but must have {(rows, rows)}")
        is_ours = isinstance(operator, Operator)
        if is_ours and (type_name(operator), operator.device) == (self._value_type, arrays.device):
            function = partial(operator._apply_at)
        return ApplyFunction(partial(self._enter, function))

    def _copy(self, source: int, target: int) -> None:
        context = self._context
        shape = Vectors(VALUE_TYPES[self._value_type], self._rows, 1, 0, ON_HOST)
        one = _products.scalar("alpha", 1, self._value_type)
        check(context.c.spt_vec_scal(context.context, ctypes.byref(shape), one, source, target))

    def _apply(self, name: str, function: Callable[..., Array], source: int, target: int) -> None:
        """The function gets a copy, which it may change or keep."""
        arrays, what = self._context.arrays, f"the result of {name}"
        x = arrays.empty((self._rows,), self._dtype)
        self._copy(source, arrays.address(x))
        y = _products.vector(arrays, what, function(x), self._rows)
        y, placed = _products.placed(arrays, _products.rounded(arrays, what, y, self._dtype))
        self._copy(placed.values, target)
