"""Puts plans under a PyAMG hierarchy. Each smoother that is served is x += M^-1 (b - A x)."""

import inspect
from collections.abc import Callable
from functools import cache, partial, update_wrapper
from importlib import import_module
from typing import Any, TypeVar

from ._arrays import Array, class_name
from ._inverse import Inverse, preconditioner, triangular
from ._library import VALUE_TYPES
from ._options import CommonOptions, read_settings
from ._plan import Plan, plan

Hierarchy = TypeVar("Hierarchy")
Smoother = Callable[[Any, Array, Array], None]
Step = Callable[[Array, Array], None]  # changes x, given x and b

# With fewer entries, a call's overhead is more than a plan gains.
MIN_ENTRIES = 10_000


@cache
def _planned_class(base: Any) -> type:
    """A SciPy matrix still, so that all the rest of PyAMG works with it."""

    def multiply(self: Any, x: Any) -> Any:
        made = _plan_of(self)
        if made and type(x) is made._family.arrays.array_class and x.dtype == made.dtype:
            if x.shape == (made.shape[1],):
                return made @ x
            if x.shape == (made.shape[1], 1):  # as SciPy's solvers give it
                return (made @ x[:, 0])[:, None]
        return base.__matmul__(self, x)

    def reduce(self: Any, _protocol: int) -> Any:
        return object.__new__, (base,), {k: v for k, v in vars(self).items() if k != "_planned"}

    members = {"__matmul__": multiply, "__reduce_ex__": reduce, "_plain": base}
    return type(base.__name__, (base,), members)


def _plan_of(matrix: Any) -> Plan | None:
    """SciPy gives the class to the matrices that it derives, too. Those have no plan."""
    data, made = getattr(matrix, "_planned", (None, None))
    return made if made is not None and data is matrix.data else None


def _planned(matrix: Any, options: Any) -> Any:
    """A read-only copy that multiplies by a plan, if that is worth it."""
    is_served = getattr(matrix, "format", "") in ("csr", "csc", "bsr")
    if not is_served or str(matrix.dtype) not in VALUE_TYPES or matrix.nnz < MIN_ENTRIES:
        return matrix
    if _plan_of(matrix) is not None:
        return matrix
    base: Any = getattr(matrix, "_plain", type(matrix))
    made = _planned_class(base)(matrix, copy=True)
    made.sort_indices()  # or adding up a BSR's repeats is a loop in Python, even without any
    made.sum_duplicates()
    for array in (made.data, made.indices, made.indptr):
        array.flags.writeable = False
    vars(made).update({k: v for k, v in vars(matrix).items() if not hasattr(made, k)})  # PyAMG's
    csr = import_module("scipy.sparse").csr_array(made)  # which does not refer to the plan
    made._planned = made.data, plan(csr, borrow=True, **options)
    return made


def _corrected(a: Plan, inverses: list[Plan | Inverse], omega: float = 1) -> Step:
    def step(x: Array, b: Array) -> None:
        r = a._fused(x, -1, b, 1) if x.any() else b
        for inverse in inverses:
            r = inverse._product(r)
        x += r if omega == 1 else omega * r

    return step


def _polynomial(a: Plan, coefficients: Array) -> Step:
    def step(x: Array, b: Array) -> None:
        r = a._fused(x, -1, b, 1) if x.any() else b
        h, scale = r, coefficients[0]
        for coefficient in coefficients[1:]:
            h, scale = a._fused(h, scale, r, coefficient), 1
        x += h if scale == 1 else scale * h

    return step


def _jacobi(a: Plan, scales: Array) -> Step:
    def step(x: Array, b: Array) -> None:
        x += a._fused(x, -1, b, 1, scales) if x.any() else scales * b

    return step


def _sweeps(matrix: Any, sweep: str, options: Any, unit: bool = False) -> list[Plan | Inverse]:
    sides = {"forward": [True], "backward": [False], "symmetric": [True, False]}[sweep]
    return [triangular(matrix, lower, unit_diagonal=unit, **options) for lower in sides]


def _block_step(matrix: Any, a: Plan, given: dict[str, Any], options: Any) -> Step | None:
    """With D^-1 A for A, the block triangles are ordinary ones with a unit diagonal."""
    np, sparse = import_module("numpy"), import_module("scipy.sparse")
    if (inverses := given["Dinv"]) is None or inverses.dtype != matrix.dtype:
        return None
    blocks, size, _ = inverses.shape
    places = np.arange(blocks + 1, dtype="int32")
    scaling = sparse.bsr_array((inverses, places[:-1], places))
    scaled = (scaling @ matrix.tobsr((size, size))).tobsr((size, size))
    is_diagonal = scaled.indices == np.repeat(places[:-1], np.diff(scaled.indptr))
    error = abs(scaled.data[is_diagonal] - np.eye(size))
    if len(error) != blocks or not error.max() < np.finfo(matrix.dtype).eps ** 0.5:
        return None  # a pseudo-inverse, or the caller's own
    stages: list[Plan | Inverse] = [plan(scaling.tocsr(), **options)]
    if "sweep" in given:
        scaled.data[is_diagonal] = 0
        (scaled := scaled.tocsr()).eliminate_zeros()
        stages += _sweeps(scaled, given["sweep"], options, unit=True)
    return _corrected(a, stages, given.get("omega", 1))


def _step(matrix: Any, a: Plan, name: str, given: dict[str, Any], options: Any) -> Step | None:
    if name == "polynomial":
        return _polynomial(a, given["coefficients"])
    if name in ("block_jacobi", "block_gauss_seidel"):
        return _block_step(matrix, a, given, options)
    if name not in ("jacobi", "gauss_seidel") or not (diagonal := matrix.diagonal()).all():
        return None  # PyAMG passes over a row without a diagonal
    if name == "jacobi":
        return _jacobi(a, (given["omega"] / diagonal).astype(matrix.dtype))
    if given.get("omega", 1) != 1:
        return None
    if given["sweep"] == "symmetric":
        return _corrected(a, [preconditioner(matrix.tocsr(), "sgs", **options)])
    return _corrected(a, _sweeps(matrix.tocsr(), given["sweep"], options))


def _described(smoother: Any) -> tuple[str, dict[str, Any]]:
    """The function in pyamg.relaxation.relaxation that it calls, and the keywords of the call."""
    if isinstance(smoother, partial) and not smoother.args:
        if getattr(smoother.func, "__module__", "") == "pyamg.relaxation.relaxation":
            parameters = list(inspect.signature(smoother.func).parameters.values())[3:]
            return smoother.func.__name__, {
                p.name: p.default for p in parameters
            } | smoother.keywords
    elif inspect.isfunction(smoother) and smoother.__module__ == "pyamg.relaxation.smoothing":
        given = dict(inspect.getclosurevars(smoother).nonlocals)
        if smoother.__name__ == "chebyshev" and given.keys() == {"coefficients", "iterations"}:
            return "polynomial", given
        if smoother.__name__ == "richardson" and given.keys() == {"omega", "iterations"}:
            return "polynomial", {"coefficients": [given.pop("omega")], **given}
    return "", {}


def _smoother(original: Smoother, a: Plan, step: Step, iterations: int) -> Smoother:
    def smooth(matrix: Any, x: Array, b: Array) -> None:
        if _plan_of(matrix) is not a or not a._prepare(b, x):
            return original(matrix, x, b)
        for _ in range(iterations):
            step(x, b)
        return None

    return update_wrapper(smooth, original)  # PyAMG makes smoothers anew by their names


def _accelerate_smoothers(level: Any, a: Plan, options: Any) -> None:
    np, step, last = import_module("numpy"), None, ("", dict[str, Any]())
    for side in ("presmoother", "postsmoother"):
        original: Any = getattr(level, side, None)
        original = getattr(original, "_pyamgs", original)
        name, given = _described(original)
        if name != last[0] or not all(np.array_equal(v, last[1][k]) for k, v in given.items()):
            step, last = _step(level.A, a, name, given, options), (name, given)
        if step is not None:
            setattr(level, side, _smoother(original, a, step, given["iterations"]))
            getattr(level, side)._pyamgs = original


def accelerate_pyamg(
    hierarchy: Hierarchy, /, *, threads: int = 0, expected_calls: int = 0
) -> Hierarchy:
    """Speeds up a PyAMG MultilevelSolver in place, and returns it. Its iterates stay the same.

    The levels get read-only copies of A, P and R, so later changes to your own matrix do not count.
    Left to PyAMG are the coarsest level, matrices under 10,000 entries, and smoothers that meet a
    zero diagonal or a singular block.

    threads, expected_calls: as in `plan`.
    """
    if not hasattr(hierarchy, "levels"):
        raise TypeError(f"expected a PyAMG MultilevelSolver, not a {class_name(hierarchy)}")
    options = CommonOptions(threads=threads, expected_calls=expected_calls)
    read_settings(options, CommonOptions)
    fixed = {"constant_values": True, "transposable": False, **options}
    for level in hierarchy.levels[:-1]:
        level.A, level.P, level.R = (_planned(m, fixed) for m in (level.A, level.P, level.R))
        if (a := _plan_of(level.A)) is not None:
            _accelerate_smoothers(level, a, fixed)
    return hierarchy
