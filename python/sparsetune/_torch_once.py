"""Plans for one call, as for a sampled mini-batch. Making a whole plan takes longer than a small
product, so at first they only copy the matrix. The rest follows when anything else is asked."""

import threading
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_void_p
from typing import Any

import torch
from torch.compiler import is_dynamo_compiling

from . import _matrix, _products, _torch_ops
from ._arrays import Array, type_name
from ._context import Context
from ._family import Form
from ._library import ALL_TYPES, INDEX_TYPES, NO_TRANSPOSE, ON_DEVICE, ORDERS, Dense, Options, check
from ._options import Settings
from ._torch import TorchArrays, TrackedError
from ._torch_kernels import mixes
from ._torch_plan import Shared, TorchPlan, is_tracked, share_tensor

AS_GIVEN = Form(transposed=False, conjugated=False)

# On a GPU the library's planning waits several times, which only a larger product repays.
MAX_GPU_ENTRIES = 1 << 22

USUAL_COLUMNS = 64  # to plan for, without a hint


class ByPyTorch:
    """A copy of the matrix, which PyTorch multiplies."""

    def __init__(self, matrix: Array) -> None:
        self.arrays = TorchArrays(matrix)
        self.arrays.check_untracked("the matrix", matrix)
        self._matrix = matrix.clone()
        self._stream = torch.cuda.current_stream(matrix.device)

    def takes(self, x: Array) -> bool:
        is_alike = x.dtype == self._matrix.dtype or mixes(x.dtype, self._matrix.dtype)
        return is_alike and torch.cuda.current_stream(x.device) == self._stream

    def multiply(self, x: Array) -> Array:
        if not torch.is_autocast_enabled("cuda"):
            return self._matrix.to(x.dtype) @ x
        with torch.autocast("cuda", enabled=False):
            return self.multiply(x)

    def share(self, settings: Settings) -> Shared:
        with torch.cuda.stream(self._stream):
            shared = share_tensor(self._matrix, settings, borrow=True)
            self._stream.synchronize()
        return shared


class ByLibrary:
    """One plan of the library's. A CSR can be read back from it, so only triplets are copied."""

    def __init__(self, matrix: Array, settings: Settings) -> None:
        given = _matrix.read(matrix, halves=True)
        self.arrays, self.settings = given.arrays, settings
        self._shape, self._nnz, self._dtype = given.shape, len(given.col_idx), matrix.dtype
        self._triplets = None if given.is_csr else matrix.clone()
        self._context = context = Context(given.arrays, settings, "plan")
        self._handle = context.own(c_void_p(), context.c.spt_plan_destroy)
        options = Options.from_buffer_copy(settings.options)
        options.dense_cols = options.dense_cols or USUAL_COLUMNS
        options.blocks_only = options.readable = True
        create = context.c.spt_plan_create if given.is_csr else context.c.spt_plan_create_coo
        with context.turn():
            values = given.arrays.packed(given.data)
            described = given.described(values)
            check(create(byref(self._handle), context.context, byref(described), byref(options)))

    def takes(self, x: Array) -> bool:
        return x.dtype == self._dtype and not self.arrays.capturing()

    def multiply(self, x: Array) -> Array:
        if is_tracked(x):
            return _Product.apply(x, self)
        x, b = _products.placed(self.arrays, x)
        y = x.new_empty((self._shape[0], b.cols))
        c = Dense(len(y), b.cols, b.cols, y.data_ptr(), ORDERS["C"])
        one, zero = (_products.scalar("alpha", number, type_name(x)) for number in (1, 0))
        with self._context.turn():
            spmm = self._context.c.spt_spmm
            check(spmm(self._handle, one, NO_TRANSPOSE, byref(b), zero, byref(c)))
        return y

    def share(self, settings: Settings) -> Shared:
        if self._triplets is not None:
            return share_tensor(self._triplets, settings, borrow=False)
        row_ptr = self.arrays.empty((self._shape[0] + 1,), torch.int64)
        col_idx = self.arrays.empty((self._nnz,), torch.int64)
        values = self.arrays.empty((self._nnz,), self._dtype)
        how = INDEX_TYPES["int64", "int64"], 0, ON_DEVICE
        with self._context.turn():
            addresses = row_ptr.data_ptr(), col_idx.data_ptr(), values.data_ptr()
            check(self._context.c.spt_plan_read_csr(self._handle, *addresses, *how))
        parts = row_ptr, col_idx, values, self._shape
        matrix = torch.sparse_csr_tensor(*parts, device=values.device, check_invariants=False)
        return share_tensor(matrix, settings, borrow=False)


class _Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, x: Array, once: ByLibrary) -> Array:
        ctx.once = once
        return once.multiply(x)

    @staticmethod
    def backward(ctx: Any, grad: Array) -> tuple[Array, None]:
        return TorchPlan(_share_aside(ctx.once, ctx.once.settings), AS_GIVEN).H @ grad, None


def _share_aside(once: ByLibrary | ByPyTorch, settings: Settings) -> Shared:
    """Tracers and transforms refuse planning, but they belong to a thread."""
    if once.arrays.capturing():
        raise ValueError("a plan with expected_calls=1 needs P.variant read before a graph capture")
    own = settings._replace(options=Options.from_buffer_copy(settings.options))
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(once.share, own).result()


class DeferredPlan(TorchPlan):
    """It lacks a plan's other attributes until one is asked for."""

    def __init__(self, matrix: Array, settings: Settings) -> None:
        torch.nn.Module.__init__(self)
        once = (
            ByPyTorch(matrix)
            if _suits_pytorch(matrix, settings.options)
            else ByLibrary(matrix, settings)
        )
        self.__dict__.update(  # a module is slow to set them
            shape=tuple(matrix.shape),
            dtype=matrix.dtype,
            device=once.arrays.device,
            _form=AS_GIVEN,
            _scale=None,
            _identity=id(self),
            _deferred=(once, settings, threading.Lock()),
        )
        _torch_ops.plans[self._identity] = self

    def _plan_now(self) -> None:
        if (deferred := vars(self).get("_deferred")) is not None:
            once, settings, lock = deferred
            with lock:
                if "_deferred" in vars(self):
                    self._join(_share_aside(once, settings), AS_GIVEN)
                    self._shared.scale = self._scale
                    del self._deferred

    def _scale_values(self, scale: Array | None) -> None:
        self._scale = scale

    def __getattr__(self, name: str) -> Any:
        if "_deferred" in vars(self) and not name.startswith("__"):
            self._plan_now()
            return getattr(self, name)
        if name in ("_shared", "_family", "_relatives"):
            raise ValueError("the plan is closed")
        return super().__getattr__(name)

    def __repr__(self) -> str:
        is_whole = "_shared" in vars(self)
        return TorchPlan.__repr__(self) if is_whole else f"<{self.shape} plan for one call>"

    def _product_at_once(self, x: Any) -> Array | None:
        deferred = None if is_dynamo_compiling() else vars(self).get("_deferred")
        if deferred is None or type(x) is not torch.Tensor:
            return None
        once = deferred[0]
        try:
            once.arrays.check_unrecorded("x", x)
            once.arrays.empty((0,), x.dtype)  # which a transform would take for its own
        except TrackedError:
            return None
        is_dense = x.layout == torch.strided and x.ndim == 2 and len(x) == self.shape[1]
        is_here = once.arrays.device_of(x) == self.device
        return once.multiply(x) if is_dense and is_here and once.takes(x) else None

    def __matmul__(self, x: Array) -> Array:
        return self.multiply(x)

    def multiply(
        self, x: Array, out: Array | None = None, *, alpha: complex = 1, beta: complex = 0
    ) -> Array:
        is_plain = out is None and type(alpha) is type(beta) is int and (alpha, beta) == (1, 0)
        y = self._product_at_once(x) if is_plain else None
        return y if y is not None else TorchPlan.multiply(self, x, out, alpha=alpha, beta=beta)

    def close(self) -> None:
        self.__dict__.pop("_deferred", None)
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


def _may_defer(matrix: Array, settings: Settings) -> bool:
    options = settings.options
    choices = options.variant, options.memory_limit, options.symmetry, options.storage
    is_usual = matrix.layout in (torch.sparse_csr, torch.sparse_coo) and not matrix.requires_grad
    return options.expected_calls == 1 and is_usual and not any(choices)


def _suits_pytorch(matrix: Array, options: Options) -> bool:
    """What it would refuse, or get wrong, is left to the library."""
    if not matrix.is_cuda or matrix.layout != torch.sparse_csr or matrix.ndim != 2:
        return False
    is_free = not (options.deterministic or options.exclude_vendor or options.triangle)
    is_known = type_name(matrix) in ALL_TYPES
    return is_free and is_known and 0 < len(matrix.col_indices()) <= MAX_GPU_ENTRIES


def plan_now_or_later(matrix: Array, settings: Settings, borrow: bool) -> TorchPlan:
    if _may_defer(matrix, settings):
        return DeferredPlan(matrix, settings)
    return TorchPlan(share_tensor(matrix, settings, borrow), AS_GIVEN)
