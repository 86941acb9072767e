"""Dense arrays of NumPy, CuPy and PyTorch behind one face. Each is imported only when given."""

import ctypes
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import import_module
from typing import Any

Array = Any

PER_THREAD_STREAM = 2  # CUDA's handle for the calling thread's own default stream

# Takes x, and y or None for a new one. If they are vectors that need no further care, gives y, both
# addresses and the current stream. This is most of a product's overhead, so it looks nothing up.
Ready = tuple[Array, int, int, int] | None
Shortcut = Callable[[Array, Array], Ready]


def type_name(array: Array) -> str:
    return str(array.dtype).removeprefix("torch.")


def class_name(thing: object) -> str:
    package = type(thing).__module__.partition(".")[0]
    return f"{package}.{type(thing).__name__}".removeprefix("builtins.")


class Arrays(ABC):
    """One framework's arrays on one device. The defaults are for NumPy's manners and a CPU."""

    xp: Any  # the framework's module
    array_class: Any
    device = "cpu"
    solvers: str | None = None  # the module with the framework's LinearOperator

    @abstractmethod
    def shortcut(self, dtype: Any, rows: int, cols: int) -> Shortcut: ...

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

    def arange(self, count: int) -> Array:
        return self.xp.arange(count, dtype=self.xp.int64)

    def convert(self, array: Array, dtype: Any) -> Array:
        return array.astype(dtype, copy=False)

    def copy(self, array: Array) -> Array:
        """A row-major copy."""
        made = self.empty(tuple(array.shape), array.dtype)
        self.assign(made, array)
        return made

    def assign(self, target: Array, array: Array) -> None:
        target[...] = array

    def packed(self, vector: Array) -> Array:
        return vector if self.strides(vector) == (1,) else self.copy(vector)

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
    solvers = "scipy.sparse.linalg"

    def __init__(self) -> None:
        self.xp = import_module("numpy")
        self.array_class = self.xp.ndarray

    def shortcut(self, dtype: Any, rows: int, cols: int) -> Shortcut:
        ndarray, empty = self.array_class, self.xp.empty
        x_layout, y_layout = ((cols,), dtype), ((rows,), dtype)
        address, view = ctypes.addressof, (ctypes.c_char * 0).from_buffer  # quicker than .ctypes

        def prepare(x: Array, y: Array) -> Ready:
            if type(x) is not ndarray or (x.shape, x.dtype) != x_layout or not x.flags.carray:
                return None
            if y is None:
                y = empty(rows, dtype)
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
    solvers = "cupyx.scipy.sparse.linalg"

    def __init__(self, like: Array) -> None:
        self.xp = import_module("cupy")
        self.array_class = self.xp.ndarray
        self.ordinal = like.device.id
        self.device = self.device_of(like)

    def shortcut(self, dtype: Any, rows: int, cols: int) -> Shortcut:
        ndarray, current, ordinal = self.array_class, self.xp.cuda.get_current_stream, self.ordinal
        x_layout, y_layout = (((length,), (dtype.itemsize,), dtype) for length in (cols, rows))

        def prepare(x: Array, y: Array) -> Ready:
            if type(x) is not ndarray or (x.shape, x.strides, x.dtype) != x_layout:
                return None
            if y is None:
                y = ndarray(y_layout[0], dtype)  # on the current device, which may be another
            elif type(y) is not ndarray or (y.shape, y.strides, y.dtype) != y_layout:
                return None
            source, target = x.data, y.data
            if source.device_id == ordinal == target.device_id:
                return y, source.ptr, target.ptr, current(ordinal).ptr
            return None

        return prepare

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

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


class TorchArrays(Arrays):
    def __init__(self, like: Array) -> None:
        self.xp = torch = import_module("torch")
        self.array_class = torch.Tensor
        self.place = place = like.device
        self.device = self.device_of(like)
        self.raw_stream: Callable[[], int] = int
        if place.type == "cuda":
            # The public call builds a Stream, which takes several microseconds.
            quick = getattr(torch._C, "_cuda_getCurrentRawStream", None)
            public = lambda index: torch.cuda.current_stream(index).cuda_stream  # noqa: E731
            self.raw_stream = partial(quick or public, place.index)
        elif place.type != "cpu":
            raise ValueError(f"the matrix is on {place}; move it to the CPU or a CUDA device")

    def _allocator(self, dtype: Any, length: int) -> Callable[[Array], Array]:
        """Makes a vector on the device of a given one. The public calls spend most of their time
        on dispatch, so this takes the one that compiled PyTorch code uses, if it is there."""
        private, shape, index = self.xp._C, (length,), self.place.index
        guards = getattr(getattr(private, "_dynamo", None), "guards", None)
        quick = getattr(guards, f"_empty_strided_{self.place.type}", None)
        # It allocates on the current device.
        current = (
            getattr(private, "_cuda_getDevice", None) if self.device != "cpu" else lambda: index
        )
        if quick is None or current is None:
            return lambda x: x.new_empty(length)
        return lambda x: quick(shape, (1,), dtype) if current() == index else x.new_empty(length)

    def shortcut(self, dtype: Any, rows: int, cols: int) -> Shortcut:
        tensor, stream, empty = self.array_class, self.raw_stream, self._allocator(dtype, rows)
        x_layout, y_layout = (
            ((n,), dtype, self.place, self.xp.strided, False) for n in (cols, rows)
        )
        written, is_complex = self.xp.autograd.graph.increment_version, dtype.is_complex

        def is_plain(v: Array, layout: tuple[Any, ...]) -> bool:
            return (
                type(v) is tensor
                and (v.shape, v.dtype, v.device, v.layout, v.requires_grad) == layout
                and v.is_contiguous()
                and not (v.is_neg() or (is_complex and v.is_conj()))
            )

        def prepare(x: Array, y: Array) -> Ready:
            if not is_plain(x, x_layout):
                return None
            if y is None:
                y = empty(x)
            elif not is_plain(y, y_layout):
                return None
            elif not y.is_inference():
                written(y)
            return y, x.data_ptr(), y.data_ptr(), stream()

        return prepare

    def address(self, array: Array) -> int:
        return int(array.data_ptr())

    def device_of(self, array: Array) -> str:
        return str(array.device) if array.device.type != "cpu" else "cpu"

    def check(self, name: str, array: Array) -> None:
        super().check(name, array)
        if array.layout != self.xp.strided:
            raise TypeError(f"{name} is {array.layout}, but must be dense")
        self.refuse_gradients(name, array)

    def refuse_gradients(self, name: str, array: Array) -> None:
        if array.requires_grad and self.xp.is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, and a plan records none; "
                "use .detach() or torch.no_grad()"
            )

    def strides(self, array: Array) -> tuple[int, ...] | None:
        return None if array.is_conj() or array.is_neg() else tuple(array.stride())

    def will_write(self, array: Array) -> None:
        if not array.is_inference():
            self.xp.autograd.graph.increment_version(array)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype=dtype, device=self.place)

    def arange(self, count: int) -> Array:
        return self.xp.arange(count, device=self.place)

    def convert(self, array: Array, dtype: Any) -> Array:
        return array.to(dtype)

    def assign(self, target: Array, array: Array) -> None:
        with self.xp.inference_mode():  # the target may have been made in that mode
            target.copy_(array)

    def stream(self) -> int:
        return self.raw_stream()

    def capturing(self) -> bool:
        if self.device == "cpu":
            return False
        with self.xp.cuda.device(self.place):
            return bool(self.xp.cuda.is_current_stream_capturing())

    def follow(self, earlier: Any) -> Any:
        if self.device == "cpu":
            return None
        cuda = self.xp.cuda
        with cuda.device(self.place):
            stream = cuda.current_stream()
            if earlier is not None:
                with cuda.stream(earlier):
                    capturing = cuda.is_current_stream_capturing()
                if not capturing:
                    stream.wait_stream(earlier)
        return stream
