"""Accelerated hierarchies, against PyAMG's own."""

import copy
import functools
import pickle

import numpy as np
import pytest
import scipy.sparse

import sparsetune
from sparsetune import _pyamg
from tests.python.inverses import assert_close, dense, poisson
from tests.python.systems import definite, residual

pyamg = pytest.importorskip("pyamg")

SYMMETRIC = ("block_gauss_seidel", {"sweep": "symmetric"})
SERVED = [
    SYMMETRIC,
    ("gauss_seidel", {"sweep": "symmetric", "iterations": 2}),
    ("gauss_seidel", {"sweep": "backward"}),
    "block_gauss_seidel",
    ("jacobi", {"omega": 1.2, "iterations": 2}),
    ("block_jacobi", {"omega": 1.2}),
    ("chebyshev", {"degree": 4, "iterations": 2}),
    "richardson",
]


@pytest.fixture(autouse=True)
def small_levels_too(monkeypatch):
    monkeypatch.setattr(_pyamg, "MIN_ENTRIES", 100)


@functools.cache
def built(kind):
    np.random.seed(0)  # PyAMG's estimates of eigenvalues start from it
    if kind == "classical":
        return pyamg.ruge_stuben_solver(scipy.sparse.csr_matrix(poisson(20)))
    if kind == "blocks":
        return pyamg.smoothed_aggregation_solver(*pyamg.gallery.linear_elasticity((14, 14)))
    return pyamg.smoothed_aggregation_solver(definite(kind, side=20))


def pair(kind, before=SYMMETRIC, after=SYMMETRIC):
    plain = copy.deepcopy(built(kind))
    pyamg.relaxation.smoothing.change_smoothers(plain, before, after)
    return plain, sparsetune.accelerate_pyamg(copy.deepcopy(plain))


def assert_same_iterates(plain, quick, **options):
    a, iterates = plain.levels[0].A, []
    for each in (plain, quick):
        iterates.append(seen := [])
        keep = lambda x, seen=seen: seen.append(np.copy(x))  # noqa: E731
        each.solve(dense(a.shape[0], a.dtype), tol=1e-30, maxiter=3, callback=keep, **options)
    assert_close(*map(np.array, iterates))


@pytest.mark.parametrize("smoother", SERVED, ids=str)
@pytest.mark.parametrize("kind", ["classical", "blocks", "float32", "float64", "complex128"])
def test_a_served_smoother_gives_the_same_iterates_without_pyamgs_loops(
    kind, smoother, monkeypatch
):
    plain, quick = pair(kind, smoother, smoother)
    assert_same_iterates(plain, quick)
    monkeypatch.delattr(pyamg.relaxation.relaxation, "make_system")  # which all of those call
    for level in quick.levels[:2]:
        x, b = dense((2, level.A.shape[0]), level.A.dtype)
        level.presmoother(level.A, x, b)
        level.postsmoother(level.A, x, b)


@pytest.mark.parametrize("other", ["sor", "schwarz", "gauss_seidel_nr", "jacobi_ne", "cg", None])
@pytest.mark.parametrize("kind", ["classical", "blocks"])
def test_other_smoothers_stay_pyamgs(kind, other):
    assert_same_iterates(*pair(kind, other, "jacobi"))
    assert_same_iterates(*pair(kind, ("gauss_seidel", {"sweep": "backward"}), other))


def test_the_two_smoothers_may_differ_in_a_keyword():
    assert_same_iterates(*pair("blocks", "gauss_seidel", ("gauss_seidel", {"sweep": "backward"})))


def test_a_callers_own_block_inverses_are_used():
    inverses = np.tile(np.eye(2) / 9, (200, 1, 1))
    smoothers = [("block_gauss_seidel", {"Dinv": inverses}), None]
    assert_same_iterates(*pair("classical", smoothers, smoothers))


def test_a_row_without_a_diagonal_is_passed_over():
    plain = copy.deepcopy(built("classical"))
    plain.levels[0].A[7, 7] = 0
    assert_same_iterates(plain, sparsetune.accelerate_pyamg(copy.deepcopy(plain)))


@pytest.mark.parametrize(
    "options",
    [
        {"cycle": "W"},
        {"cycle": "F"},
        {"cycle": "AMLI"},
        {"accel": "cg"},
        {"accel": "gmres"},
        {"accel": "cgs"},
    ],
    ids=str,
)
def test_cycles_and_accelerators_give_the_same_iterates(options):
    assert_same_iterates(*pair("float64"), **options)


def test_it_preconditions_a_solve():
    (plain, quick), a, b = pair("float64"), definite(side=20), dense(400)
    x, info = sparsetune.solve(a, b, "cg", quick.aspreconditioner())
    assert residual(a, x, b) <= 1e-8 * np.linalg.norm(b)
    assert info.iterations == sparsetune.solve(a, b, "cg", plain.aspreconditioner())[1].iterations
    assert_close(quick.solve(b[:, None], maxiter=1), plain.solve(b[:, None], maxiter=1))


def test_a_level_is_a_scipy_matrix_whose_products_are_a_plans(monkeypatch):
    (plain, quick), x = pair("classical"), dense(400)
    a, expected = quick.levels[0].A, plain.levels[0].A @ x
    assert repr(quick) == repr(plain)
    assert_close((2 * a) @ x, 2 * expected)
    assert_close(a @ (1j * x), 1j * expected)
    assert_close(pickle.loads(pickle.dumps(a)) @ x, expected)
    monkeypatch.setattr(scipy.sparse.csr_matrix, "__matmul__", None)
    assert_close(a @ x, expected)
    assert_close(a @ x[:, None], expected[:, None])


def test_no_change_leaves_a_stale_plan():
    a = poisson(20)
    plain, quick = pyamg.ruge_stuben_solver(a.copy()), pyamg.ruge_stuben_solver(a)
    assert sparsetune.accelerate_pyamg(quick) is quick
    a.data *= 2
    assert_same_iterates(plain, quick)
    with pytest.raises(ValueError, match="read-only"):
        quick.levels[0].A.data *= 2
    for each in (plain, quick):
        each.levels[0].A.data = 1.5 * each.levels[0].A.data
    assert_same_iterates(plain, quick)
    assert_same_iterates(plain, sparsetune.accelerate_pyamg(quick))
    assert_same_iterates(plain, copy.deepcopy(quick))
    for each in (plain, quick):
        each.change_solve_matrix(a)
    assert_same_iterates(plain, quick)
    assert_same_iterates(plain, sparsetune.accelerate_pyamg(quick))


def test_small_levels_are_left_alone(monkeypatch):
    monkeypatch.undo()
    hierarchy = copy.deepcopy(built("classical"))
    before = [dict(vars(level)) for level in hierarchy.levels]
    for level, members in zip(sparsetune.accelerate_pyamg(hierarchy).levels, before, strict=True):
        assert all(getattr(level, name) is member for name, member in members.items())


def test_a_matrix_is_no_hierarchy():
    with pytest.raises(TypeError, match="MultilevelSolver, not a scipy"):
        sparsetune.accelerate_pyamg(poisson(3))
