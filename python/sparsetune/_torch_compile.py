"""Tells torch.compile how to treat a plan. Only code that it is tracing imports this, since these
marks load the compiler, which takes seconds."""

from collections.abc import Callable
from typing import Any

import torch

from ._arrays import Array
from ._family import Form
from ._torch_ops import Product, Sample


def product(*inputs: Any) -> Array:
    return Product.apply(*inputs)


def sample(*inputs: Any) -> Array:
    return Sample.apply(*inputs)


def _call(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    return function(*arguments, **keywords)


def _plan_relative(plan: Any, *form: bool) -> None:
    plan._relative(Form(*form))


torch.compiler.allow_in_graph([product, sample])  # it refuses to look into a Function with a jvp
outside_graph = torch.compiler.disable(_call)
plan_relative_now = torch.compiler.assume_constant_result(_plan_relative)
