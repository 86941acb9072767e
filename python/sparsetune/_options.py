"""Checks the keywords that products, inverses and solvers share."""

import ctypes
import operator
import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypedDict, cast

from ._library import EFFORTS, STORAGES, SYMMETRIES, TRIANGLES, Options, c_string


class CommonOptions(TypedDict, total=False):
    """As `plan` describes them."""

    effort: Literal["predict", "measure"]
    expected_calls: int
    variant: str | None
    profile: str | os.PathLike[str] | None
    exclude_vendor: bool
    deterministic: bool
    memory_limit: int
    threads: int
    storage: Literal["given", "float32", "bfloat16"]


class SymmetryOptions(CommonOptions, total=False):
    symmetry: Literal["general", "symmetric", "hermitian"]
    triangle: Literal["both", "lower", "upper"]


class PlanOptions(CommonOptions, total=False):
    transposable: bool
    constant_values: bool


class MatrixOptions(PlanOptions, SymmetryOptions, total=False):
    """For what reads the whole matrix."""


class Settings(NamedTuple):
    options: Options
    profile: bytes | None
    threads: int
    transposable: bool


def one_of(name: str, value: object, choices: Mapping[Any, int]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; use {' or '.join(map(repr, choices))}")
    return choices[value]


def count(name: str, value: int, bits: int = 63) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; use an integer") from None
    if not 0 <= number < 2**bits:
        raise ValueError(f"{name} is {number}; use 0 to 2**{bits} - 1")
    return number


def read_settings(keywords: CommonOptions, allowed: Any) -> Settings:
    """`allowed` is one of the classes above."""
    if unknown := sorted(set(keywords) - allowed.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    given = cast(MatrixOptions, keywords)
    variant, profile = given.get("variant"), given.get("profile")
    options = Options(
        size=ctypes.sizeof(Options),
        effort=one_of("effort", given.get("effort", "predict"), EFFORTS),
        expected_calls=count("expected_calls", given.get("expected_calls", 0)),
        variant=None if variant is None else c_string(variant),
        exclude_vendor=bool(given.get("exclude_vendor")),
        deterministic=bool(given.get("deterministic")),
        memory_limit=count("memory_limit", given.get("memory_limit", 0)),
        constant_values=bool(given.get("constant_values")),
        symmetry=one_of("symmetry", given.get("symmetry", "general"), SYMMETRIES),
        triangle=one_of("triangle", given.get("triangle", "both"), TRIANGLES),
        storage=one_of("storage", given.get("storage", "given"), STORAGES),
    )
    return Settings(
        options,
        None if profile is None else c_string(profile),
        count("threads", given.get("threads", 0), bits=31),
        bool(given.get("transposable", True)),
    )
