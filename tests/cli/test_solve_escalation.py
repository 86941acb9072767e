"""On a GPU, `auto` starts with Jacobi, and goes over to something stronger if that is slow."""

import json

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

SIDE = 92


def grid(shift):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(SIDE, SIDE))
    return sp.kronsum(line, line) + shift * sp.identity(SIDE**2)


def with_a_full_row(a):
    """No resident kernel takes that."""
    row = sp.coo_matrix(np.full((1, a.shape[0]), 1e-7))
    row.resize(a.shape)
    return a + row + row.T


@pytest.fixture
def solve(sparsetune, tmp_path, gpu):
    def run(a, method, code=0):
        scipy.io.mmwrite(tmp_path / "a.mtx", sp.coo_matrix(a), precision=17)
        options = "--preconditioner=auto", "--samples=1", "--solution=x.mtx", "--json"
        options += ("--max-iterations=1500",)
        options += ("--device", gpu, "--method", method)
        done = sparsetune("solve", "a.mtx", *options, code=code)
        x = scipy.io.mmread(tmp_path / "x.mtx").ravel()
        assert np.linalg.norm(a @ x - 1) <= 1e-8 * np.sqrt(a.shape[0])
        result = json.loads(done.stdout)
        assert len(result["own"]["residuals"]) == result["own"]["iterations"] + 1
        return result["own"], result["baseline"]

    return run


@pytest.mark.parametrize("method", ["cg", "bicgstab", "gmres"])
def test_a_quick_solve_keeps_jacobi(solve, method):
    own, _ = solve(with_a_full_row(grid(8)), method)
    assert (own["preconditioner"], own["fallback"]) == ("jacobi", None)


@pytest.mark.parametrize("sign", [1, -1])
def test_slow_cg_gets_a_polynomial(solve, sign):
    own, baseline = solve(sign * with_a_full_row(grid(0)), "cg")
    assert own["preconditioner"].startswith("chebyshev")
    assert own["iterations"] < baseline["iterations"] / 3


def test_cg_keeps_jacobi_if_single_precision_cannot_hold_the_scales(solve):
    a = sp.block_diag([with_a_full_row(grid(0)), [[1e30]]])
    own, _ = solve(a, "cg")
    assert own["preconditioner"] == "jacobi"
    assert "differ by a factor" in own["fallback"]


@pytest.mark.parametrize("method", ["bicgstab", "gmres"])
def test_the_others_get_factors(solve, method):
    """ILU(0) is exact here, and Jacobi needs an iteration for each row."""
    own, _ = solve(sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(3000, 3000)), method)
    assert own["preconditioner"] == "ilu0"
    assert own["iterations"] < 1000


def test_cg_solves_an_indefinite_system_that_the_polynomial_would_spoil(solve):
    """Most of b lies along the positive eigenvectors, so the first steps do not show the others."""
    signs = sp.diags([[-4.0] * 2, [5.0] * 3, [-4.0] * 2], [-1, 0, 1])
    own, baseline = solve(sp.block_diag([with_a_full_row(grid(0)), 1e6 * signs]), "cg")
    assert own["preconditioner"] == "jacobi"
    assert own["fallback"].endswith("did worse than jacobi")
    assert own["iterations"] < 1.5 * baseline["iterations"]


def test_factors_that_do_worse_are_given_up(solve):
    """ILU(0) is unstable where convection dominates."""
    line = sp.diags([-31.0, 2.0, 29.0], [-1, 0, 1], shape=(24, 24))
    own, _ = solve(sp.kronsum(line, line), "gmres", code=1)  # for the baseline, which keeps them
    assert own["preconditioner"] == "jacobi"
    assert own["fallback"] == "ilu0: it did worse than jacobi"
