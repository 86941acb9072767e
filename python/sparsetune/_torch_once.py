"""Plans for one call, as for a sampled mini-batch. Making a whole plan takes longer than a small
product, so at first they only copy the matrix. The rest follows when anything else is asked."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import torch
from torch.autograd.forward_ad import unpack_dual
from torch.compiler import is_dynamo_compiling

from . import _torch_ops
from ._arrays import Array
from ._library import Options
from ._options import Settings
from ._plan import settings_of
from ._torch import TrackedError, tracer
from ._torch_kernels import mixes
from ._torch_plan import AS_GIVEN, TorchPlan, share_tensor
from ._torch_shared import Shared
from ._torch_unplanned import Copy, copy_of


def _product(copy: Copy, x: Any, transposed: bool) -> Array | None:
    """None where it takes a whole plan to multiply, or to refuse x."""
    if type(x) not in _torch_ops.PLAIN or tracer() or x.layout is not torch.strided:
        return None
    shape = x.shape
    if len(shape) not in (1, 2) or shape[0] != copy.shape[not transposed] or x.is_neg():
        return None
    if x.dtype is not copy.dtype and not mixes(x.dtype, copy.dtype):
        return None
    if x.device != copy.buffer.device or not copy.is_in_order():
        return None
    try:
        if unpack_dual(x).tangent is not None:
            return None
        if x.requires_grad and torch.is_grad_enabled():
            return _Product.apply(x, copy, transposed)
        return copy.multiply(x, transposed)
    except (TrackedError, *_torch_ops.REFUSALS):
        return None


class _Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, x: Array, copy: Copy, transposed: bool) -> Array:
        ctx.rest = copy, transposed
        return copy.multiply(x, transposed)

    @staticmethod
    def backward(ctx: Any, grad: Array) -> tuple[Array, None, None]:
        copy, transposed = ctx.rest
        by_x = None if is_dynamo_compiling() else _product(copy, grad, not transposed)
        if by_x is None:
            whole = TorchPlan(_share_aside(copy), AS_GIVEN)
            by_x = (whole if transposed else whole.T)._recorded(grad, None)
        return by_x, None, None


def _share_aside(copy: Copy) -> Shared:
    """Tracers and transforms refuse planning, but they belong to a thread."""
    if copy.context.arrays.capturing():
        raise ValueError("a plan with expected_calls=1 needs P.variant read before a graph capture")
    own = copy.settings._replace(options=Options.from_buffer_copy(copy.settings.options))
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: share_tensor(copy.matrix(), own, borrow=True)).result()


class DeferredPlan(TorchPlan):
    """It starts with only its copy. It becomes a module, and then a whole plan, when something asks
    for an attribute of one."""

    _scale: Array | None = None

    def __init__(self, copy: Copy) -> None:
        self.__dict__["_copy"] = copy  # a module is slow to set it

    def _become_module(self, copy: Copy) -> None:
        made = torch.nn.Module()
        made.shape, made.nnz = tuple(copy.shape), copy.nnz
        made.dtype, made.device = copy.dtype, copy.context.arrays.device
        made._form, made._identity, made._planning = AS_GIVEN, id(self), threading.Lock()
        _torch_ops.plans[id(self)] = self
        for name, value in vars(made).items():
            self.__dict__.setdefault(name, value)

    def _plan_now(self) -> None:
        with self._planning:
            if (copy := vars(self).get("_copy")) is not None:
                shared = _share_aside(copy)
                shared.scale = self._scale  # before another thread can see it
                self._join(shared, AS_GIVEN)
                del self.__dict__["_copy"]

    def _scale_values(self, scale: Array | None) -> None:
        self.__dict__["_scale"] = scale

    def __getattr__(self, name: str) -> Any:
        if (copy := vars(self).get("_copy")) is not None and not name.startswith("__"):
            if "_planning" in vars(self):
                self._plan_now()
            else:
                self._become_module(copy)
            return getattr(self, name)
        if name in vars(self):  # another thread has just planned
            return vars(self)[name]
        if name in ("_shared", "_family", "_relatives"):
            raise ValueError("the plan is closed")
        return super().__getattr__(name)

    def __repr__(self) -> str:
        is_whole = "_shared" in vars(self)
        return TorchPlan.__repr__(self) if is_whole else f"<{self.shape} plan for one call>"

    def __matmul__(self, x: Array) -> Array:
        copy = None if is_dynamo_compiling() else self.__dict__.get("_copy")
        y = None if copy is None else _product(copy, x, False)
        return y if y is not None else TorchPlan.multiply(self, x)

    def multiply(
        self, x: Array, out: Array | None = None, *, alpha: complex = 1, beta: complex = 0
    ) -> Array:
        if out is None and type(alpha) is type(beta) is int and (alpha, beta) == (1, 0):
            return DeferredPlan.__matmul__(self, x)
        return TorchPlan.multiply(self, x, out, alpha=alpha, beta=beta)

    def close(self) -> None:
        with self._planning:
            self.__dict__.pop("_copy", None)
        if "_shared" in vars(self):
            TorchPlan.close(self)

    def _plan_for_compiler(self) -> None:
        if is_dynamo_compiling():
            from ._torch_compile import plan_now

            plan_now(self._identity)

    def _recorded(self, x: Array, values: Array | None, is_x_left: bool = False) -> Array:
        self._plan_for_compiler()
        return TorchPlan._recorded(self, x, values, is_x_left)

    def sddmm(self, x: Array, y: Array) -> Array:
        self._plan_for_compiler()
        return TorchPlan.sddmm(self, x, y)


@lru_cache(typed=True)
def _deferrable(*choices: Any) -> Settings | None:
    settings = settings_of(*choices)
    o = settings.options
    needs = o.variant, o.memory_limit, o.symmetry, o.storage, o.triangle, o.deterministic
    return None if any(needs) or settings.profile or not settings.transposable else settings


def defer(matrix: Array, choices: tuple[Any, ...]) -> DeferredPlan | None:
    """None if it needs a whole plan now."""
    try:
        settings = None if is_dynamo_compiling() else _deferrable(*choices)
        copy = None if settings is None else copy_of(matrix, settings)
    except _torch_ops.REFUSALS:  # by a transform, or by the cache; a real failure comes again
        return None
    return None if copy is None else DeferredPlan(copy)
