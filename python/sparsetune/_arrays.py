"""Dense arrays behind one face, and NumPy's and CuPy's. Each is imported only when given."""

import ctypes
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib import import_module
from typing import Any

Array = Any
Shape = tuple[int, ...]

PER_THREAD_STREAM = 2  # CUDA's handle for the calling thread's own default stream

# Takes x, and y or None for a new one. If they are contiguous, row-major and need no further care,
# gives y, both addresses and the current stream. This is most of a product's overhead, so it looks
# nothing up.
Ready = tuple[Array, int, int, int] | None
Shortcut = Callable[[Array, Array], Ready]


@cache  # NumPy takes microseconds to print a type
def name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def type_name(array: Array) -> str:
    return name_of(array.dtype)


def row_major(shape: Shape, element: int = 1) -> Shape:
    """The strides of a contiguous vector or matrix."""
    return (element,) if len(shape) == 1 else (shape[1] * element, element)


def class_name(thing: object) -> str:
    package = type(thing).__module__.partition(".")[0]
    return f"{package}.{type(thing).__name__}".removeprefix("builtins.")


class Arrays(ABC):
    """One framework's arrays on one device. The defaults are for NumPy's manners and a CPU."""

    xp: Any  # the framework's module
    array_class: Any
    device = "cpu"
    sparse: str | None = None  # the module with SciPy's classes, and LinearOperator in its linalg
    csr_class: str

    @abstractmethod
    def shortcut(self, dtype: Any, x_shape: Shape, y_shape: Shape) -> Shortcut: ...

    @abstractmethod
    def address(self, array: Array) -> int: ...

    def device_of(self, array: Array) -> str:
        return "cpu"

    def check(self, name: str, array: Array) -> None:
        if not isinstance(array, self.array_class):
            wanted = f"{self.xp.__name__}.{self.array_class.__name__}"
            raise TypeError(
                f"{name} is a {class_name(array)}, but this plan takes a {wanted} on {self.device}"
            )
        if (device := self.device_of(array)) != self.device:
            raise ValueError(f"{name} is on {device}, but the plan is on {self.device}")

    def check_untracked(self, name: str, value: object) -> None:
        """Raises if the framework would miss a use of this value, such as for a derivative."""
        return

    def strides(self, array: Array) -> tuple[int, ...] | None:
        """In elements; None if the library cannot use the memory as it is."""
        if any(stride % array.itemsize for stride in array.strides):
            return None
        return tuple(stride // array.itemsize for stride in array.strides)

    def from_solver(self, operand: Any) -> Array:
        """What the framework's own LinearOperator would make of an operand."""
        return operand

    def will_write(self, array: Array) -> None:
        """Raises if the array may not be written."""
        return

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype)

    def dtype_named(self, name: str) -> Any:
        return self.xp.dtype(name)

    def arange(self, count: int) -> Array:
        return self.xp.arange(count, dtype=self.xp.int64)

    def convert(self, array: Array, dtype: Any) -> Array:
        return array.astype(dtype, copy=False)

    def copy(self, array: Array, dtype: Any = None) -> Array:
        """A row-major copy."""
        made = self.empty(tuple(array.shape), array.dtype if dtype is None else dtype)
        self.assign(made, array)
        return made

    def assign(self, target: Array, array: Array) -> None:
        target[...] = array

    def on_host(self, array: Array) -> Any:
        """As a NumPy array."""
        return array

    def packed(self, vector: Array) -> Array:
        return vector if self.strides(vector) == (1,) else self.copy(vector)

    def csr(self, values: Array, col_idx: Array, row_ptr: Array, shape: Shape) -> Any:
        """The framework's sparse matrix, sorted and with its repeats added up."""
        kind = getattr(import_module(str(self.sparse)), self.csr_class)
        made = kind((values, col_idx, row_ptr), shape=shape)
        made.sum_duplicates()
        return made

    def diagonal(self, csr: Any) -> Array:
        return csr.diagonal()

    def on_device(self) -> AbstractContextManager[object]:
        return nullcontext()

    def stream(self) -> int:
        return 0

    def capturing(self) -> bool:
        """Whether the current stream is capturing a graph."""
        return False

    def follow(self, earlier: Any) -> Any:
        """Orders the current stream, which is not capturing, after an earlier result of this, and
        returns what stands for it. An earlier stream that is capturing cannot be waited for."""
        return None

    def keeping(self, kept: list[Any]) -> AbstractContextManager[object]:
        """Adds to `kept` the memory that is taken for a graph, unless the graph will own that."""
        return nullcontext()


class NumPyArrays(Arrays):
    sparse = "scipy.sparse"
    csr_class = "csr_array"

    def __init__(self) -> None:
        self.xp = import_module("numpy")
        self.array_class = self.xp.ndarray

    def shortcut(self, dtype: Any, x_shape: Shape, y_shape: Shape) -> Shortcut:
        ndarray, empty = self.array_class, self.xp.empty
        x_layout, y_layout = (x_shape, dtype), (y_shape, dtype)
        address, view = ctypes.addressof, (ctypes.c_char * 0).from_buffer  # quicker than .ctypes

        def prepare(x: Array, y: Array) -> Ready:
            if type(x) is not ndarray or (x.shape, x.dtype) != x_layout or not x.flags.carray:
                return None
            if y is None:
                y = empty(y_shape, dtype)
            elif type(y) is not ndarray or (y.shape, y.dtype) != y_layout or not y.flags.carray:
                return None
            return y, address(view(x)), address(view(y)), 0

        return prepare

    def address(self, array: Array) -> int:
        return int(array.ctypes.data)

    def check(self, name: str, array: Array) -> None:
        super().check(name, array)
        if hasattr(array, "mask"):
            raise TypeError(f"{name} is a masked array; pass {name}.filled(0)")

    def strides(self, array: Array) -> tuple[int, ...] | None:
        return super().strides(array) if array.flags.aligned else None

    def from_solver(self, operand: Any) -> Array:
        return self.xp.asarray(operand) if isinstance(operand, list | tuple) else operand

    def will_write(self, array: Array) -> None:
        if not array.flags.writeable:
            raise ValueError("out is read-only")


class CuPyArrays(Arrays):
    sparse = "cupyx.scipy.sparse"
    csr_class = "csr_matrix"

    def __init__(self, like: Array) -> None:
        self.xp = import_module("cupy")
        self.array_class = self.xp.ndarray
        self.ordinal = like.device.id
        self.device = self.device_of(like)

    def shortcut(self, dtype: Any, x_shape: Shape, y_shape: Shape) -> Shortcut:
        ndarray, current, ordinal = self.array_class, self.xp.cuda.get_current_stream, self.ordinal
        x_layout, y_layout = ((s, row_major(s, dtype.itemsize), dtype) for s in (x_shape, y_shape))

        def prepare(x: Array, y: Array) -> Ready:
            if type(x) is not ndarray or (x.shape, x.strides, x.dtype) != x_layout:
                return None
            if y is None:
                y = ndarray(y_shape, dtype)  # on the current device, which may be another
            elif type(y) is not ndarray or (y.shape, y.strides, y.dtype) != y_layout:
                return None
            source, target = x.data, y.data
            if source.device_id == ordinal == target.device_id:
                return y, source.ptr, target.ptr, current(ordinal).ptr
            return None

        if len(x_shape) == 1:
            return prepare
        return lambda x, y: None if self.capturing() else prepare(x, y)  # see `keeping`

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def on_host(self, array: Array) -> Any:
        return array.get()

    def device_of(self, array: Array) -> str:
        return f"cuda:{array.device.id}"

    def on_device(self) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = self.xp.cuda.Device(self.ordinal)
        return device

    def stream(self) -> int:
        return int(self.xp.cuda.get_current_stream(self.ordinal).ptr)

    def capturing(self) -> bool:
        return bool(self.xp.cuda.get_current_stream(self.ordinal).is_capturing())

    def follow(self, earlier: Any) -> Any:
        with self.on_device():
            now = stream, thread = self.xp.cuda.get_current_stream(), threading.current_thread()
            if earlier is not None and earlier != now:
                before, its_thread = earlier
                if before.ptr == PER_THREAD_STREAM and its_thread is not thread:
                    self.xp.cuda.runtime.deviceSynchronize()  # no handle reaches it from here
                elif not before.is_capturing():
                    stream.wait_event(before.record())
        return now

    def keeping(self, kept: list[Any]) -> AbstractContextManager[object]:
        if not self.capturing():
            return nullcontext()
        allocate = self.xp.cuda.get_allocator()

        def keep(size: int) -> Any:
            kept.append(allocate(size))
            return kept[-1]

        scope: AbstractContextManager[object] = self.xp.cuda.using_allocator(keep)
        return scope
