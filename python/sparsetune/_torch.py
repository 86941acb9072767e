"""PyTorch's tensors, and what PyTorch may be recording of them that a plan would hide from it."""

import sys
from functools import cache
from importlib import import_module
from typing import Any

from ._arrays import Array, Arrays, Ready, Shape, Shortcut, class_name


class TrackedError(ValueError):
    """PyTorch would miss this use. A plan's product then goes through an operator instead."""


@cache  # comparing versions takes microseconds
def is_recent(version: str) -> bool:
    return [int(part) for part in version.split(".")[:2]] >= [2, 10]


def has_operators(array: Any) -> bool:
    """Whether it is a tensor, of a PyTorch in which the operators work. In 2.9, a weak reference to
    a storage may die while a tensor still uses it, which would lose a key's plan."""
    torch = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(array, torch.Tensor)
    return is_tensor and is_recent(str(sys.modules["torch"].__version__))


def tracer() -> str | None:
    """The name of what is recording PyTorch's calls, if anything is."""
    if sys.modules["torch"].jit.is_tracing():
        return "torch.jit.trace"
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")  # slow to import
    find_mode = getattr(proxies, "get_proxy_mode", None)
    return "make_fx or torch.export" if find_mode and find_mode() else None


class TorchArrays(Arrays):
    def __init__(self, like: Array) -> None:
        self.xp = torch = import_module("torch")
        self.array_class = torch.Tensor
        self.place = place = like.device
        self.device = self.device_of(like)
        if place.type not in ("cpu", "cuda"):
            raise ValueError(f"the matrix is on {place}; move it to the CPU or a CUDA device")
        # Before 2.7, asking a transform's tensor for its address is what refuses it.
        self._unwrap = getattr(torch.func, "debug_unwrap", lambda tensor: tensor)
        # torch.cuda takes microseconds to give a stream, so it is asked once for each.
        self._current_stream = getattr(torch, "accelerator", torch.cuda).current_stream
        self._stream_handles: dict[int, int] = {}
        self._ordinal = place.index

    def shortcut(self, dtype: Any, x_shape: Shape, y_shape: Shape) -> Shortcut:
        tensor, stream, ndim = self.array_class, self.stream, len(x_shape)
        unwrap, unpack_dual = self._unwrap, self.xp.autograd.forward_ad.unpack_dual
        x_layout, y_layout = (
            (shape, dtype, self.place, self.xp.strided, False) for shape in (x_shape, y_shape)
        )
        written, is_complex = self.xp.autograd.graph.increment_version, dtype.is_complex

        def is_plain(v: Array, layout: tuple[Any, ...]) -> bool:
            return (
                type(v) is tensor
                and unwrap(v) is v
                and (v.shape, v.dtype, v.device, v.layout, v.requires_grad) == layout
                and v.is_contiguous()
                and not (v.is_neg() or (is_complex and v.is_conj()))
                and unpack_dual(v).tangent is None
            )

        def prepare(x: Array, y: Array) -> Ready:
            if type(x) is not tensor or x.ndim != ndim or tracer() or not is_plain(x, x_layout):
                return None
            if y is None:
                y = x.new_empty(*y_shape)  # a tuple takes longer to parse
                if type(y) is not tensor or unwrap(y) is not y:  # by a mode that is active
                    return None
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

    def check_unrecorded(self, name: str, value: Any) -> None:
        """`check_untracked`, but a reverse derivative is the caller's to see to."""
        torch, recorder = self.xp, tracer()
        if recorder is None and type(torch.empty(0, device="cpu")) is not torch.Tensor:
            recorder = "FakeTensorMode"
        if recorder:
            raise TrackedError(
                f"{recorder} cannot see into this call, and would take its result for a constant; "
                "make it outside the traced function"
            )
        if not isinstance(value, torch.Tensor):
            return
        if type(value).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(f"{name} is a {class_name(value)}, but must be a plain tensor")
        self._check_untransformed(name, value)
        is_dense = value.layout == torch.strided  # no other has a tangent
        if is_dense and torch.autograd.forward_ad.unpack_dual(value).tangent is not None:
            raise TrackedError(
                f"{name} has a forward-mode derivative, and this call carries none; use .detach()"
            )

    def _check_untransformed(self, name: str, tensor: Array) -> Array:
        if self._unwrap(tensor) is not tensor:
            raise TrackedError(
                f"{name} belongs to a torch.func transform, such as vmap, grad or jvp, "
                "which this call does not support"
            )
        return tensor

    def check_untracked(self, name: str, value: Any) -> None:
        self.check_unrecorded(name, value)
        if isinstance(value, self.xp.Tensor) and value.requires_grad and self.xp.is_grad_enabled():
            raise TrackedError(
                f"{name} requires a gradient, and this call records none; "
                "use .detach() or torch.no_grad()"
            )

    def strides(self, array: Array) -> tuple[int, ...] | None:
        return None if array.is_conj() or array.is_neg() else tuple(array.stride())

    def will_write(self, array: Array) -> None:
        if not array.is_inference():
            self.xp.autograd.graph.increment_version(array)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        made = self.xp.empty(shape, dtype=dtype, device=self.place)
        return self._check_untransformed("a new tensor", made)

    def dtype_named(self, name: str) -> Any:
        return getattr(self.xp, name)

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
        if self.device == "cpu":
            return 0
        handles, number = self._stream_handles, self._current_stream(self._ordinal).stream_id
        if number not in handles:
            handles[number] = self.xp.cuda.current_stream(self._ordinal).cuda_stream
        return handles[number]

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
