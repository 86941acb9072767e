"""What the solvers compute, against SciPy and against the definitions."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg

import sparsetune
from tests.python.inverses import DTYPES, assert_close, dense, matrix_of, poisson
from tests.python.systems import convection, definite, preconditioner, real_matrix, residual, system

pytestmark = pytest.mark.filterwarnings("ignore::sparsetune.ConvergenceWarning")

METHODS = ["cg", "bicgstab", "gmres"]
EXACT = ["jacobi", "block-jacobi", "sgs", "ilu0", "ilu0:fill=1", "isai"]
PAIRS = [(method, name) for method in METHODS for name in ["none", *EXACT]]
PAIRS += [("cg", "ic0"), ("cg", "ic0:fill=1"), ("cg", "chebyshev")]


def scipys(method, a, b, m, rtol=1e-8):
    """x and the iterations. SciPy's GMRES preconditions on the left, so it is given A M."""
    steps, m = [], scipy.sparse.linalg.aslinearoperator(m)
    options = {"rtol": rtol, "callback": steps.append, "maxiter": 10_000}
    if method == "gmres":
        am = scipy.sparse.linalg.aslinearoperator(a) @ m
        y, code = scipy.sparse.linalg.gmres(am, b, restart=30, callback_type="pr_norm", **options)
        x = m @ y
    else:
        x, code = getattr(scipy.sparse.linalg, method)(a, b, M=m, **options)
    assert code == 0
    return x, len(steps)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(("method", "name"), PAIRS)
def test_the_solution_and_the_iterations_are_scipys(method, name, dtype):
    a, b = system(method, dtype)
    expected, iterations = scipys(method, a, b, preconditioner(a, name))
    x, info = sparsetune.solve(a, b, method, name)
    assert (info.converged, info.outcome, info.reason) == (True, "converged", "")
    assert abs(info.iterations - iterations) <= (2 if method == "bicgstab" else 1)
    np.testing.assert_allclose(x, expected, rtol=0, atol=1e-6 * abs(expected).max())
    assert info.true_residual == pytest.approx(residual(a, x, b), abs=1e-12)
    assert info.true_residual <= info.tolerance == pytest.approx(1e-8 * np.linalg.norm(b))


def test_cgs_history_is_scipys():
    (a, b), norms = system("cg"), []
    m = preconditioner(a, "jacobi")
    scipy.sparse.linalg.cg(a, b, M=m, callback=lambda x: norms.append(residual(a, x, b)))
    _, info = sparsetune.solve(a, b, rtol=1e-5)
    assert (info.preconditioner, info.products) == ("jacobi", len(norms))
    np.testing.assert_allclose(info.residuals, [np.linalg.norm(b), *norms], rtol=1e-6)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", EXACT)
def test_a_preconditioner_alone_is_its_definition(name, dtype):
    a = convection(dtype, side=5)
    m, expected = sparsetune.preconditioner(a.tocsc(), name), preconditioner(a, name)
    assert_close(matrix_of(m), expected)
    if name == "isai":
        with pytest.raises(sparsetune.DeclinedError, match="no transpose"):
            m.adjoint()
    else:
        assert_close(matrix_of(m.H), expected.conj().T)
    m.update_values(2 * a)
    assert_close(matrix_of(m), expected / 2)


@pytest.mark.parametrize("name", ["chebyshev", "ic0", "isai"])
def test_a_hermitian_preconditioner_has_transposes(name):
    a = definite("complex128", side=5)
    m = sparsetune.preconditioner(
        scipy.sparse.tril(a), name, symmetry="hermitian", triangle="lower"
    )
    full, expected = matrix_of(m), preconditioner(a, name)
    assert abs(full - expected).max() < (0.02 if name == "chebyshev" else 1e-14) * abs(full).max()
    assert_close(matrix_of(m.T), full.T)
    assert_close(matrix_of(m.H), full)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("1138_bus", "cg"),
        ("bcsstk14", "cg"),
        ("mhd1280b", "cg"),
        ("cage10", "bicgstab"),
        ("cage10", "gmres"),
        ("young1c", "bicgstab"),
    ],
)
def test_a_real_matrix_takes_about_scipys_iterations(real_matrices, name, method):
    a = real_matrix(real_matrices, name)
    b = a @ dense(a.shape[0], a.dtype)
    _, iterations = scipys(method, a, b, scipy.sparse.diags_array(1 / a.diagonal()))
    x, info = sparsetune.solve(a, b, method, "jacobi")
    assert info.converged
    assert residual(a, x, b) <= 1e-8 * np.linalg.norm(b)
    assert info.iterations == pytest.approx(iterations, rel=0.2 if method == "bicgstab" else 0.03)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["zenios", "dwg961a", "plsk1919", "qc324", "sherman5", "mbeacxc"])
def test_converged_is_said_only_of_the_true_residual(real_matrices, name, method):
    """These are singular, indefinite, or unsuited to CG."""
    a = real_matrix(real_matrices, name)
    for b in (dense(a.shape[0], a.dtype), a @ dense(a.shape[0], a.dtype)):
        x, info = sparsetune.solve(a, b, method, max_iterations=150)
        left, goal = residual(a, x, b), 1e-8 * np.linalg.norm(b)
        assert info.converged == (left <= goal) == (info.reason == "")
        assert info.true_residual > 0.3 * left or left < 1e-6 * goal


def test_a_singular_system_that_has_a_solution_is_solved(real_matrices):
    a = scipy.sparse.csgraph.laplacian(real_matrix(real_matrices, "power")).tocsr()
    b = a @ dense(a.shape[0])
    _, iterations = scipys("cg", a, b, scipy.sparse.diags_array(1 / a.diagonal()))
    x, info = sparsetune.solve(a, b)
    assert info.converged
    assert residual(a, x, b) <= 1e-8 * np.linalg.norm(b)
    assert info.iterations == pytest.approx(iterations, rel=0.03)


def test_gmres_solves_an_indefinite_system():
    a, b = poisson(8) - 2.5 * scipy.sparse.eye_array(64), dense(64)
    x, info = sparsetune.solve(a, b, "gmres", None, restart=64)
    assert info.converged
    np.testing.assert_allclose(x, np.linalg.solve(a.toarray(), b), atol=1e-6)
    assert "not positive definite" in sparsetune.solve(a, b, max_iterations=9)[1].reason


def line(rows, middle):
    return scipy.sparse.diags_array(
        [-1, middle, -1], offsets=[-1, 0, 1], shape=(rows, rows)
    ).tocsr()


@pytest.mark.parametrize("name", ["none", "auto"])
def test_small_physical_units_converge_in_single_precision(name):
    a, b = (3e-14 * line(25, 2.3)).astype("float32"), 3e-14 * dense(25, "float32")
    x, info = sparsetune.solve(a, b, "cg", name)
    assert (info.converged, x.dtype) == (True, "float32")
    assert residual(a, x, b) <= 1e-5 * np.linalg.norm(b.astype(float))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_fixed_work_past_convergence_keeps_the_solution(method):
    a, b = line(30, 2.3), dense(30)
    x, info = sparsetune.solve(a, b, method, None, rtol=0, max_iterations=400)
    assert (info.iterations, info.outcome) == (400, "not converged")
    np.testing.assert_allclose(x, np.linalg.solve(a.toarray(), b), atol=1e-13)


@pytest.mark.parametrize("name", ["none", "auto"])
@pytest.mark.parametrize("method", METHODS)
def test_an_unsolvable_system_never_has_a_small_residual(method, name):
    a, b = line(5, 2.0), np.arange(1.0, 6)
    a[0, 0] = a[4, 4] = 1  # so its range is the vectors that add up to 0
    _, info = sparsetune.solve(a, b, method, name)
    assert not info.converged
    assert not info.true_residual < 0.999 * b.sum() / np.sqrt(5)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("method", "name"), PAIRS)
def test_a_power_of_two_changes_no_outcome(method, name, dtype):
    a, b = system(method, dtype)
    b = np.round(64 * b)  # so that it loses nothing when it is tiny
    expected, first = sparsetune.solve(a, b, method, name)
    low, high = np.finfo(dtype).minexp + 12, np.finfo(dtype).maxexp - 12
    assert first.converged
    for of_a, of_b in [(e, e) for e in (low, low // 2, -21, 21, high // 2, high)] + [
        *((e, 0) for e in (low + 4, high - 12)),
        *((0, e) for e in (low - 4, high - 4)),
        (low // 2 + 4, high // 2 - 4),
    ]:
        x, info = sparsetune.solve(a * 2.0**of_a, b * 2.0**of_b, method, name)
        assert info.converged, (of_a, of_b, info)
        assert abs(info.iterations - first.iterations) <= 1, (of_a, of_b)
        error = abs(x * 2.0 ** (of_a - of_b) - expected).max()
        assert error <= 100 * first.tolerance / first.rhs_norm * abs(expected).max(), (of_a, of_b)


@pytest.mark.parametrize("method", METHODS)
def test_a_tolerance_beyond_the_type_is_not_met(method):
    a, b = system(method, "float32")
    x, info = sparsetune.solve(a, b, method, rtol=1e-9)
    assert (info.converged, info.outcome) == (False, "inaccurate")
    assert 1e-9 < residual(a, x, b) / np.linalg.norm(b) < 1e-5


def test_auto_says_why_it_fell_back():
    a, b = convection()[::-1], dense(100)
    x, info = sparsetune.solve(a, b, "gmres", restart=100)
    assert (info.converged, info.preconditioner) == (True, "none")
    assert "ilu0" in info.fallback
    assert residual(a, x, b) <= 1e-8 * np.linalg.norm(b)
    with pytest.raises(ValueError, match="row 0"):
        sparsetune.solve(a, b, "gmres", "ilu0")


@pytest.mark.parametrize("dtype", DTYPES)
def test_jacobi_adds_up_a_repeated_diagonal_and_names_the_first_row_without_one(dtype):
    """Each row has three entries, and every seventh has two of them on the diagonal."""
    rows = np.arange(4000)
    cols = np.stack([(rows + 1) % 4000, rows, np.where(rows % 7, rows - 1, rows)], axis=1)
    values = np.stack([rows, 2 + rows % 5, 1 + rows % 3], axis=1).astype(dtype)
    values *= 1 + 2j if np.iscomplexobj(values) else 1

    def jacobi():
        a = scipy.sparse.csr_array((values.ravel(), cols.ravel(), 3 * np.arange(4001)))
        return sparsetune.preconditioner(a, "jacobi", threads=3)

    diagonal = (values * (cols == rows[:, None])).sum(axis=1)
    np.testing.assert_allclose(jacobi() @ diagonal, 1, rtol=1e-6)
    cols[3001, 1] = 0
    with pytest.raises(ValueError, match="no finite inverse in row 3001 "):
        jacobi()
    values[1500, 1] = 0
    with pytest.raises(ValueError, match="no finite inverse in row 1500 "):
        jacobi()
