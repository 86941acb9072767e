"""The operators `sparsetune::product` and `sparsetune::sample`, and their derivatives.

    product(key, values, x)[i, ...] = sum of values[e] x[j, ...], over the entries e at (i, j)
    sample(key, x, y)[e]            = sum of x[i, ...] y[j, ...], over all further dimensions

Both are bilinear, and each one's derivatives are made of the two. An operator takes no Python
object, so a key stands for the plan: a tensor that holds a number, and keeps the plan alive.
"""

import secrets
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.compiler import is_dynamo_compiling

from ._arrays import Array
from ._torch import TrackedError, tracer
from ._torch_kernels import Kernels

PLAIN = frozenset((torch.Tensor, torch.nn.Parameter))

# No public call tells whether a transform is active. But PyTorch then refuses a Function without
# `setup_context`, and it refuses a batched or fake tensor's address or number.
REFUSALS = (RuntimeError, TypeError)


@dataclass
class Keyed:
    kernels: Kernels
    values: Array | None = None  # those that the key stands for, once the plan has others


keyed: dict[int, Keyed] = {}
# By identity: while it traces, an older compiler passes only constants to a function that it runs.
plans: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def new_key(kernels: Kernels) -> tuple[int, Array]:
    number = secrets.randbits(63)  # so that a program saved elsewhere finds no wrong plan
    with torch.inference_mode(False):  # or autograd could not save it
        key = torch.tensor([number], device="cpu")
    keyed[number] = Keyed(kernels)
    weakref.finalize(key.untyped_storage(), keyed.pop, number).atexit = False
    return number, key


def _find(key: Array) -> Keyed:
    if (found := keyed.get(key.item())) is None:
        raise ValueError(
            "this program was saved with a plan that is gone, or in another process; "
            "save the module instead, and trace or export it after loading"
        )
    return found


def _multiply(key: Array, values: Array | None, x: Array, rows: int, transposed: bool) -> Array:
    found = _find(key)
    return found.kernels.multiply(found.values if values is None else values, x, transposed)


def _sample(key: Array, x: Array, y: Array, count: int) -> Array:
    return _find(key).kernels.sample(x, y)


class Sum(torch.autograd.Function):  # type: ignore[misc]
    """a + b. Within a `jvp`, an outer forward derivative sees only Functions."""

    generate_vmap_rule = True
    forward = staticmethod(lambda a, b: a + b)
    setup_context = staticmethod(lambda ctx, inputs, output: None)
    backward = staticmethod(lambda ctx, grad: (grad, grad))
    jvp = staticmethod(lambda ctx, a, b: Sum.apply(a, b))


def _save(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
    key, a, b, *ctx.rest = inputs
    ctx.b_rows = b.shape[0]
    saved = key, a, None if a is None else b  # only the derivative by a needs b
    ctx.save_for_backward(*saved)
    ctx.save_for_forward(*saved)
    ctx.set_materialize_grads(False)


def _tangent(apply: Callable[..., Array], ctx: Any, da: Array | None, db: Array | None) -> Array:
    key, a, b = ctx.saved_tensors
    pairs = [(da, b)] * (da is not None) + [(a, db)] * (db is not None)
    terms = [apply(key, *pair, *ctx.rest) for pair in pairs]
    return terms[0] if len(terms) == 1 else Sum.apply(*terms)


class Product(torch.autograd.Function):  # type: ignore[misc]
    """The operator, with what torch.library cannot give it: forward mode, and torch.func."""

    generate_vmap_rule = True
    setup_context = staticmethod(_save)

    @staticmethod
    def forward(key: Array, values: Array | None, x: Array, rows: int, transposed: bool) -> Array:
        return torch.ops.sparsetune.product.default(key, values, x, rows, transposed)

    @staticmethod
    def backward(ctx: Any, grad: Array | None) -> tuple[Array | None, ...]:
        (key, values, x), (_, transposed) = ctx.saved_tensors, ctx.rest
        by_values = by_x = None
        if grad is not None and ctx.needs_input_grad[1]:
            pair = (x.conj(), grad) if transposed else (grad, x.conj())
            by_values = sample(key, *pair, values.shape[0])
        if grad is not None and ctx.needs_input_grad[2]:
            by_x = product(key, values, grad.conj(), ctx.b_rows, not transposed).conj()
        return None, by_values, by_x, None, None

    @staticmethod
    def jvp(ctx: Any, *tangents: Array | None) -> Array:
        return _tangent(Product.apply, ctx, *tangents[1:3])


class Sample(torch.autograd.Function):  # type: ignore[misc]
    """Likewise."""

    generate_vmap_rule = True
    setup_context = staticmethod(_save)

    @staticmethod
    def forward(key: Array, x: Array, y: Array, count: int) -> Array:
        return torch.ops.sparsetune.sample.default(key, x, y, count)

    @staticmethod
    def backward(ctx: Any, grad: Array | None) -> tuple[Array | None, ...]:
        key, x, y = ctx.saved_tensors
        by_x = by_y = None
        if grad is not None and ctx.needs_input_grad[1]:
            by_x = product(key, grad, y.conj(), x.shape[0], False)
        if grad is not None and ctx.needs_input_grad[2]:
            by_y = product(key, grad, x.conj(), y.shape[0], True)
        return None, by_x, by_y, None

    @staticmethod
    def jvp(ctx: Any, *tangents: Array | None) -> Array:
        return _tangent(Sample.apply, ctx, *tangents[1:3])


def _shortened(function: Any, run: Callable[..., Array]) -> Callable[..., Array]:
    """`function.apply`, but past the operator unless something would record or transform that. The
    dispatcher and `setup_context` cost several times as much as a small product."""

    class Direct(torch.autograd.Function):  # type: ignore[misc]
        backward, jvp = staticmethod(function.backward), staticmethod(function.jvp)

        @staticmethod
        def forward(ctx: Any, *inputs: Any) -> Array:
            _save(ctx, inputs, None)
            return run(*inputs)

    def apply(key: Array, a: Array | None, b: Array, *rest: Any) -> Array:
        is_plain = type(b) in PLAIN and (a is None or type(a) in PLAIN)
        if is_plain and not (is_dynamo_compiling() or tracer()):
            try:
                return Direct.apply(key, a, b, *rest)
            except (TrackedError, *REFUSALS):  # a real failure comes again below
                pass
        return function.apply(key, a, b, *rest)

    return apply


product, sample = _shortened(Product, _multiply), _shortened(Sample, _sample)


def _one_by_one(op: Callable[..., Array], count: int, dims: Sequence[Any], *inputs: Any) -> Array:
    def run(pick: Callable[..., Array], *at: int) -> Array:
        pairs = zip(inputs, dims, strict=True)
        return op(*(pick(each, dim, *at) if isinstance(dim, int) else each for each, dim in pairs))

    if count == 0:  # the sums of nothing have an element's shape
        return run(torch.sum)[None][:0]
    return torch.stack([run(torch.select, at) for at in range(count)])


def _map_product(info: Any, dims: Sequence[Any], *inputs: Any) -> tuple[Array, int]:
    key, values, x, rows, transposed = inputs
    if dims[1] is not None:
        return _one_by_one(Product.forward, info.batch_size, dims, *inputs), 0
    return Product.forward(key, values, x.movedim(dims[2], -1), rows, transposed), x.ndim - 1


def _map_sample(info: Any, dims: Sequence[Any], *inputs: Any) -> tuple[Array, int]:
    return _one_by_one(Sample.forward, info.batch_size, dims, *inputs), 0


_library = torch.library.Library("sparsetune", "DEF")


def _refuse_tangents(name: str) -> None:
    """A recorded program has the operator without its Function, and would lose them silently."""
    reverse = torch.library.get_kernel(name, "AutogradCPU")

    def guarded(keys: Any, key: Array, *inputs: Any) -> Array:
        operands = (each for each in inputs[:2] if each is not None)
        if any(torch.autograd.forward_ad.unpack_dual(x).tangent is not None for x in operands):
            raise ValueError(
                "a recorded program has no forward-mode derivative through a plan; "
                "take it of the function that was recorded"
            )
        return reverse.call_boxed(keys, key, *inputs)

    for device in ("CPU", "CUDA"):
        _library.impl(name, guarded, f"Autograd{device}", with_keyset=True)


def _register(schema: str, function: Any, **rules: Callable[..., Any]) -> None:
    # A replay of a CUDA graph would neither read the key nor plan.
    name = f"sparsetune::{_library.define(schema, tags=torch.Tag.cudagraph_unsafe)}"
    _library.impl(name, rules["run"], "CompositeExplicitAutograd")
    torch.library.register_fake(name, rules["fake"], lib=_library)
    torch.library.register_vmap(name, rules["vmap"], lib=_library)
    torch.library.register_autograd(name, function.backward, setup_context=_save, lib=_library)
    _refuse_tangents(name)


_register(
    "product(Tensor key, Tensor? values, Tensor x, SymInt rows, bool transposed) -> Tensor",
    Product,
    run=_multiply,
    fake=lambda key, values, x, rows, transposed: x.new_empty((rows, *x.shape[1:])),
    vmap=_map_product,
)
_register(
    "sample(Tensor key, Tensor x, Tensor y, SymInt count) -> Tensor",
    Sample,
    run=_sample,
    fake=lambda key, x, y, count: x.new_empty(count),
    vmap=_map_sample,
)
