"""PyTorch's tensors, and what PyTorch may be recording of them that a plan would hide from it."""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from ._arrays import Array, Arrays, Ready, Shape, Shortcut, class_name, row_major


class TrackedError(ValueError):
    """PyTorch would miss this use. A plan's product then goes through an operator instead."""


def has_operators(array: Any) -> bool:
    """Whether it is a tensor, of a PyTorch in which the operators work. In 2.9, a weak reference to
    a storage may die while a tensor still uses it, which would lose a key's plan."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor) and torch.__version__ >= "2.10"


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

    def _allocator(self, dtype: Any, shape: Shape) -> Callable[[Array], Array]:
        """Makes a tensor on the device of a given one. The public calls spend most of their time
        on dispatch, so this takes the one that compiled PyTorch code uses, if it is there."""
        private, strides, index = self.xp._C, row_major(shape), self.place.index
        guards = getattr(getattr(private, "_dynamo", None), "guards", None)
        quick = getattr(guards, f"_empty_strided_{self.place.type}", None)
        # It allocates on the current device.
        current = (
            getattr(private, "_cuda_getDevice", None) if self.device != "cpu" else lambda: index
        )
        if quick is None or current is None:
            return lambda x: x.new_empty(shape)
        return lambda x: quick(shape, strides, dtype) if current() == index else x.new_empty(shape)

    def shortcut(self, dtype: Any, x_shape: Shape, y_shape: Shape) -> Shortcut:
        tensor, stream, empty = self.array_class, self.raw_stream, self._allocator(dtype, y_shape)
        x_layout, y_layout = (
            (shape, dtype, self.place, self.xp.strided, False) for shape in (x_shape, y_shape)
        )
        written, is_complex = self.xp.autograd.graph.increment_version, dtype.is_complex
        private, forward = self.xp._C, self.xp.autograd.forward_ad
        traces, transforms = private._is_tracing, private._are_functorch_transforms_active
        modes, overrides = private._len_torch_dispatch_stack, private._len_torch_function_stack

        def is_plain(v: Array, layout: tuple[Any, ...]) -> bool:
            return (
                type(v) is tensor
                and (v.shape, v.dtype, v.device, v.layout, v.requires_grad) == layout
                and v.is_contiguous()
                and not (v.is_neg() or (is_complex and v.is_conj()))
            )

        def prepare(x: Array, y: Array) -> Ready:
            if forward._current_level >= 0 or modes() or overrides() or traces() or transforms():
                self.check_untracked("x", x)
                self.check_untracked("out", y)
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
        self.check_untracked(name, array)

    def _tracer(self) -> str | None:
        private = self.xp._C
        keys = private._TorchDispatchModeKey
        if private._is_tracing():
            return "torch.jit.trace"
        if private._len_torch_dispatch_stack() or private._len_torch_function_stack():
            before_dispatch = self.xp._ops._get_dispatch_mode_pre_dispatch(keys.PROXY)
            if before_dispatch or private._get_dispatch_mode(keys.PROXY):
                return "make_fx or torch.export"
            if private._get_dispatch_mode(keys.FAKE):
                return "FakeTensorMode"
        return None

    def check_untracked(self, name: str, value: Any) -> None:
        torch = self.xp
        if tracer := self._tracer():
            raise TrackedError(
                f"{tracer} cannot see into this call, and would take its result for a constant; "
                "make it outside the traced function"
            )
        if not isinstance(value, torch.Tensor):
            return
        if type(value).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(f"{name} is a {class_name(value)}, but must be a plain tensor")
        if torch._C._functorch.is_functorch_wrapped_tensor(value):
            raise TrackedError(
                f"{name} belongs to a torch.func transform, such as vmap, grad or jvp, "
                "which this call does not support"
            )
        if value.requires_grad and torch.is_grad_enabled():
            raise TrackedError(
                f"{name} requires a gradient, and this call records none; "
                "use .detach() or torch.no_grad()"
            )
        is_dense = value.layout == torch.strided  # no other has a tangent
        if is_dense and torch.autograd.forward_ad.unpack_dual(value).tangent is not None:
            raise TrackedError(
                f"{name} has a forward-mode derivative, and this call carries none; use .detach()"
            )

    def strides(self, array: Array) -> tuple[int, ...] | None:
        return None if array.is_conj() or array.is_neg() else tuple(array.stride())

    def will_write(self, array: Array) -> None:
        if not array.is_inference():
            self.xp.autograd.graph.increment_version(array)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype=dtype, device=self.place)

    def on_host(self, array: Array) -> Any:
        return array.cpu().numpy()

    def arange(self, count: int) -> Array:
        return self.xp.arange(count, device=self.place)

    def convert(self, array: Array, dtype: Any) -> Array:
        return array.to(dtype)

    def assign(self, target: Array, array: Array) -> None:
        with self.xp.inference_mode():  # the target may have been made in that mode
            target.copy_(array)

    def csr(self, values: Array, col_idx: Array, row_ptr: Array, shape: Shape) -> Any:
        rows = self.xp.repeat_interleave(row_ptr.diff().long())
        indices = self.xp.stack([rows, col_idx.long()])
        triplets = self.xp.sparse_coo_tensor(indices, values, shape, check_invariants=False)
        return triplets.coalesce().to_sparse_csr()

    def diagonal(self, csr: Any) -> Array:
        rows, cols = self.xp.repeat_interleave(csr.crow_indices().diff()), csr.col_indices()
        diagonal = csr.values().new_zeros(min(csr.shape))
        diagonal[rows[rows == cols]] = csr.values()[rows == cols]
        return diagonal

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
