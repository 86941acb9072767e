"""A plan of PyTorch's: a module, whose products PyTorch can differentiate, map and record.

A plain product takes the way that it takes in every framework. Only what that refuses goes through
the operators.
"""

import math
import operator
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self, TypeVar, cast

import torch
from torch.compiler import is_dynamo_compiling

from . import _torch_ops
from ._arrays import Array, class_name
from ._family import Form
from ._options import Settings
from ._plan import NUMBERS, Plan, plan_with
from ._torch import TorchArrays, TrackedError
from ._torch_kernels import Kernels, in_type, mixes
from ._torch_shared import Shared

PRODUCTS = (operator.matmul, torch.matmul, torch.mm, torch.mv, torch.sparse.mm)
METHODS = (torch.Tensor.matmul, torch.Tensor.__matmul__)

AS_GIVEN = Form(transposed=False, conjugated=False)

ResultT = TypeVar("ResultT")


def uncompiled(function: Callable[..., ResultT], *arguments: Any) -> ResultT:
    """Keeps torch.compile out of a call. `is_dynamo_compiling` cannot tell when that is needed: the
    compiler skips a function that has a sparse tensor, yet enters the functions that it calls."""
    if "torch._dynamo" not in sys.modules:
        return function(*arguments)
    from ._torch_compile import outside_graph

    return cast(ResultT, outside_graph(function, *arguments))


def is_tracked(x: Any) -> bool:
    return isinstance(x, torch.Tensor) and x.requires_grad and torch.is_grad_enabled()


def _check_dense(name: str, x: Any) -> None:
    if not isinstance(x, torch.Tensor) or x.layout != torch.strided:
        raise TypeError(f"{name} is a {class_name(x)}, but must be a dense torch.Tensor")
    if x.ndim == 0:
        raise ValueError(f"{name} is a scalar, but must have a dimension")


def _check_size(name: str, x: Array, dim: int, size: int) -> None:
    if not torch.jit.is_tracing() and x.shape[dim] != size:  # that tracer warns of any comparison
        raise ValueError(f"{name} has shape {tuple(x.shape)}, but needs {size} in dimension {dim}")


class TorchPlan(Plan, torch.nn.Module):  # type: ignore[misc]
    """What `plan` makes of a PyTorch matrix. It has no parameters or buffers."""

    def __init__(self, shared: Shared, form: Form) -> None:
        torch.nn.Module.__init__(self)
        self._identity = id(self)
        _torch_ops.plans[self._identity] = self
        self._join(shared, form)

    def _join(self, shared: Shared, form: Form) -> None:
        self._shared = shared
        self._follow(form)
        shared.plans.add(self)

    def _follow(self, form: Form) -> None:
        own = self._shared.kernels.own
        own._family.check_open()
        self.__dict__.update(vars(own if form == own._form else Plan(own._family, form)))
        self._relatives = {}

    def _relative(self, form: Form) -> Self:
        key: Any = (*form,)  # an older compiler cannot hash a named tuple
        if is_dynamo_compiling():
            from ._torch_compile import plan_relative_now

            plan_relative_now(self._identity, *form)
        elif key not in self._relatives:
            self._relatives[key] = TorchPlan(self._shared, form)
        return self._relatives[key]

    def _scale_values(self, scale: Array | None) -> None:
        """For a new plan: sets the factors of all values that come later."""
        self._shared.scale = scale

    def _has_gradient(self) -> bool:
        return self._shared.tracked is not None and torch.is_grad_enabled()

    def _may_be_plain(self, x: Any) -> bool:
        is_tensor = isinstance(x, torch.Tensor)
        is_mixed = is_tensor and x.dtype != self.dtype and mixes(x.dtype, self.dtype)
        is_other = is_mixed or (is_tensor and x.ndim > 2) or is_tracked(x)
        return not (is_dynamo_compiling() or is_other or self._has_gradient())

    def _recorded(self, x: Array, values: Array | None, is_x_left: bool = False) -> Array:
        """A x or x A, through the operator."""
        shared, (transposed, conjugated, _) = self._shared, self._form
        apply = _torch_ops.product
        if is_dynamo_compiling():
            from ._torch_compile import product as apply
        _check_dense("x", x)
        if values is not None:
            _check_dense("values", values)
            shared.check_as_given()
            values = shared.scaled(values)
        elif self._has_gradient():
            values = shared.tracked
        values = None if values is None else values.flatten()
        dim = -1 if is_x_left or x.ndim == 1 else -2
        rows, cols = self.shape[::-1] if is_x_left else self.shape
        _check_size("x", x, dim, cols)
        if x.ndim == -dim and not conjugated:
            return apply(shared.key, values, x, rows, transposed != is_x_left)
        operand = (x.conj() if conjugated else x).movedim(dim, 0)
        y = apply(shared.key, values, operand, rows, transposed != is_x_left)
        y = y.conj().resolve_conj() if conjugated else y
        return y.movedim(0, dim).contiguous()

    def __matmul__(self, x: Array) -> Array:
        if not is_dynamo_compiling() and self._shared.tracked is None:
            if is_tracked(x):
                return self._recorded(x, None)
            if type(x) is torch.Tensor and x.dtype is not self.dtype:
                return self.multiply(x)
            try:  # `suppress` would slow the smallest products
                return Plan.__matmul__(self, x)
            except TrackedError:
                return self._recorded(x, None)
        return self.multiply(x)

    def __rmatmul__(self, x: Array) -> Array:
        if self._may_be_plain(x):
            with suppress(TrackedError):
                return Plan.__rmatmul__(self, x)
        return self._recorded(x, None, is_x_left=True)

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """For `torch.sparse.mm(P, x)` and its like, and the only way that torch.compile sees @."""
        if kwargs or len(args) != 2 or func not in PRODUCTS + METHODS:
            return NotImplemented
        if isinstance(args[0], TorchPlan):
            return args[0].multiply(args[1])
        x, plan = args
        if is_dynamo_compiling() and func in METHODS:
            # It gives both P @ x and x @ P as x.matmul(P). Unless the shapes tell which is meant,
            # it must leave the product to Python.
            fits_right = x.ndim > 0 and x.shape[-min(x.ndim, 2)] == plan.shape[1]
            fits_left = x.ndim > 0 and x.shape[-1] == plan.shape[0]
            if fits_right and not fits_left:
                return plan.multiply(x)
            if fits_right or not fits_left:
                return NotImplemented
        return plan.__rmatmul__(x)

    def multiply(
        self, x: Array, out: Array | None = None, *, alpha: complex = 1, beta: complex = 0
    ) -> Array:
        if out is None and beta == 0:
            if self._may_be_plain(x):
                try:
                    return Plan.multiply(self, x, alpha=alpha, beta=beta)
                except TrackedError:
                    pass
            y = self._recorded(x, None)
            return y if type(alpha) in NUMBERS and alpha == 1 else alpha * y
        if is_dynamo_compiling():
            from ._torch_compile import outside_graph

            return outside_graph(self.multiply, x, out, alpha=alpha, beta=beta)
        if self._has_gradient():
            raise ValueError("the plan's values require a gradient, and out records none")
        return Plan.multiply(self, x, out, alpha=alpha, beta=beta)

    def forward(self, x: Array, values: Array | None = None) -> Array:
        """The product with x. `values` replace the plan's own, for this product alone."""
        return self.multiply(x) if values is None else self._recorded(x, values)

    def sddmm(self, x: Array, y: Array) -> Array:
        """For each entry (i, j), the sum of x[i] * y[j]; laid out as the matrix's values."""
        shared, apply = self._shared, _torch_ops.sample
        if is_dynamo_compiling():
            from ._torch_compile import sample as apply
        _check_dense("x", x)
        _check_dense("y", y)
        _check_size("x", x, 0, self.shape[0])
        _check_size("y", y, 0, self.shape[1])
        if x.shape[1:] != y.shape[1:]:
            raise ValueError(f"x has shape {tuple(x.shape)}, and y has {tuple(y.shape)}")
        shared.check_as_given()
        pair = (y, x) if self._form.transposed else (x, y)
        dtype = torch.promote_types(x.dtype, y.dtype)
        operands = in_type(pair[0], dtype), in_type(pair[1], dtype)
        return apply(shared.key, *operands, math.prod(shared.data_shape)).reshape(shared.data_shape)

    def update_values(self, values: Any) -> None:
        """As for any plan. Later products pass their gradient on to values that require one."""
        uncompiled(self._update, values)

    def _update(self, values: Any) -> None:
        shared = self._shared
        is_dense = isinstance(values, torch.Tensor) and values.layout == torch.strided
        if has_gradient := is_dense and is_tracked(values):
            shared.check_as_given()
        with torch.set_grad_enabled(torch.is_grad_enabled() and not has_gradient):
            self._family.arrays.check_untracked("values", values)
        values = in_type(shared.scaled(values), self.dtype) if is_dense else values
        shared.will_update()
        Plan.update_values(self, values.detach() if has_gradient else values)
        shared.tracked = values.clone() if has_gradient else None

    @property
    def total_nbytes(self) -> int:
        return super().total_nbytes + self._shared.kernels.further_nbytes()

    def close(self) -> None:
        self._shared.kernels.close()
        self._shared.tracked = None

    def _apply(self, fn: Callable[[Array], Array], recurse: bool = True) -> Self:
        """The one way in which `to`, `cuda`, `double` and the like reach a module's children."""
        if (matrix := self._family.matrix) is not None:
            wanted = fn(matrix.data.new_empty(0))
            if (wanted.device, wanted.dtype) != (matrix.data.device, matrix.data.dtype):
                self._shared.move(wanted.device, wanted.dtype)
        return self

    def __reduce_ex__(self, protocol: object) -> Any:
        if self._family.matrix is None:
            raise TypeError("a plan cannot be pickled or copied if closed or not transposable")
        return TorchPlan, (self._shared, self._form)


def share_tensor(matrix: Array, settings: Settings, borrow: bool) -> Shared:
    values = matrix.values() if is_tracked(matrix) else None
    own = plan_with(matrix if values is None else matrix.detach(), settings, borrow)
    shared = Shared(Kernels(own, settings), own._family.layout.shape)
    if values is not None:
        shared.track(values)
    return shared


def plan_tensor(matrix: Array, settings: Settings, borrow: bool) -> TorchPlan:
    TorchArrays(matrix).empty((0,), matrix.dtype)  # which refuses a transform clearly
    return TorchPlan(share_tensor(matrix, settings, borrow), AS_GIVEN)
