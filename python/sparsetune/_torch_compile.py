"""Tells torch.compile how to treat a plan. This is imported only once the compiler is, since
these marks would load it, which takes seconds."""

from collections.abc import Callable
from typing import Any

import torch

from ._arrays import Array
from ._family import Form
from ._torch_ops import Product, Sample, plans


def product(*inputs: Any) -> Array:
    return Product.apply(*inputs)


def sample(*inputs: Any) -> Array:
    return Sample.apply(*inputs)


def _call(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    return function(*arguments, **keywords)


def _plan_relative(identity: int, *form: Any) -> None:
    plans[identity]._relative(Form(*form))


def _plan_deferred(identity: int) -> None:
    plans[identity]._plan_now()


torch.compiler.allow_in_graph([product, sample])  # it refuses to look into a Function with a jvp
outside_graph = torch.compiler.disable(_call)
plan_now = torch.compiler.assume_constant_result(_plan_deferred)
plan_relative_now = torch.compiler.assume_constant_result(_plan_relative)
