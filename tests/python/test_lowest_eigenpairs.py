"""`lobpcg`, against LAPACK's eigenvalues."""

import warnings

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.linalg

import sparsetune
from tests.python.inverses import DTYPES, dense, poisson
from tests.python.systems import convection, definite, real_matrix

pytestmark = pytest.mark.filterwarnings("error::sparsetune.ConvergenceWarning")

A = definite()


def assert_lowest(a, k, result, host=np.asarray):
    values, vectors, info = host(result[0]), host(result[1]), result[2]
    full = a.toarray().astype(np.result_type(a.dtype, "float64"))
    expected = scipy.linalg.eigh(full, eigvals_only=True, subset_by_index=(0, k - 1))
    rounding = 50 * np.finfo(vectors.dtype).eps
    assert (info.converged, vectors.shape, values.dtype) == (
        True,
        (len(full), k),
        vectors.real.dtype,
    )
    np.testing.assert_allclose(values, expected, rtol=0, atol=2 * info.tolerance)
    np.testing.assert_allclose(vectors.conj().T @ vectors, np.eye(k), atol=rounding)
    assert np.linalg.norm(full @ vectors - vectors * values, axis=0).max() <= 1.1 * info.tolerance
    assert info.tolerance <= max(1e-5 * abs(expected).max(), rounding * abs(full).sum(0).max())


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_framework_finds_them_in_each_type(fw, dtype):
    a = definite(dtype)
    result = sparsetune.lobpcg(fw.matrix(a), 3, X0=fw.array(dense((100, 2), dtype)))
    assert type(result[0]) is type(result[1]) is type(fw.array(np.ones(1)))
    assert_lowest(a, 3, result, fw.host)


@pytest.mark.parametrize(("k", "dtype"), [(8, "float64"), (40, "complex128")])
def test_a_gpu_finds_those_of_a_matrix_that_many_blocks_share(frameworks, k, dtype):
    fw, side = frameworks("cupy"), 70
    line = 2 - 2 * np.cos(np.pi * np.arange(1, side + 1) / (side + 1))
    a = poisson(side).astype(dtype)
    values, vectors, info = sparsetune.lobpcg(fw.matrix(a), k)
    values, vectors = fw.host(values), fw.host(vectors)
    np.testing.assert_allclose(values, np.sort((line[:, None] + line).ravel())[:k], rtol=1e-8)
    assert np.linalg.norm(a @ vectors - vectors * values, axis=0).max() <= 1.1 * info.tolerance


@pytest.mark.parametrize(
    ("name", "preconditioner"), [("1138_bus", "ic0"), ("bcsstk14", "sgs"), ("zenios", "auto")]
)
def test_a_real_matrix(real_matrices, name, preconditioner):
    a = real_matrix(real_matrices, name)[:1200, :1200]
    assert_lowest(a, 4, sparsetune.lobpcg(a, 4, preconditioner))


@pytest.mark.parametrize("shift", [0, 3])
def test_repeated_eigenvalues_of_an_integer_matrix(shift):
    a = (poisson(8) - shift * scipy.sparse.eye_array(64)).astype(int)
    assert_lowest(a, 6, sparsetune.lobpcg(a.tocoo(), 6))


def solve_with_penalty(fw, side, rows, penalty, dtype="float64", **options):
    """A grid's Laplacian with those rows held by a penalty. Gives the outcome and the error."""
    a = poisson(side).astype("float64")
    is_held = np.isin(np.arange(side * side), rows)
    free = a[~is_held][:, ~is_held].tocsc()
    expected = np.sort(scipy.sparse.linalg.eigsh(free, 3, sigma=0, return_eigenvectors=False))
    a = (a + scipy.sparse.diags_array(penalty * is_held)).astype(dtype)
    with warnings.catch_warnings(action="ignore", category=sparsetune.ConvergenceWarning):
        values, _, info = sparsetune.lobpcg(fw.matrix(a), 3, **options)
    return info.converged, abs(fw.host(values) / expected - 1).max()


@pytest.mark.parametrize("penalty", [1e12, 1e20, 1e30])
@pytest.mark.parametrize("rows", [[0], range(0, 144, 12)])
def test_a_penalty_on_the_diagonal_hides_no_eigenvalue(frameworks, rows, penalty):
    converged, error = solve_with_penalty(frameworks("scipy"), 12, rows, penalty)
    assert error < 1e-6
    assert converged or penalty > 1e12


@pytest.mark.parametrize("preconditioner", ["none", "auto"])
@pytest.mark.parametrize(
    ("side", "penalty", "dtype"),
    [(12, 1e20, "float64"), (12, 1e8, "float32"), (12, 1e30, "complex64"), (256, 1e30, "float64")],
)
def test_wrong_eigenvalues_beside_a_penalty_are_not_called_converged(
    fw, side, penalty, dtype, preconditioner
):
    options = {"preconditioner": preconditioner, "max_iterations": 40}
    edge = range(0, side * side, side)
    converged, error = solve_with_penalty(fw, side, edge, penalty, dtype, **options)
    assert not converged or error < 1e-2


def test_operators_stand_in_for_the_matrix_and_the_preconditioner():
    operator, m = scipy.sparse.linalg.aslinearoperator(A), sparsetune.ic(A)
    iterations = sparsetune.lobpcg(A, 3, "ic0")[2].iterations
    for a, inverse in ((operator, m), (sparsetune.plan(A), "ic0"), (A, m.solve)):
        assert_lowest(A, 3, result := sparsetune.lobpcg(a, 3, inverse))
        assert abs(result[2].iterations - iterations) <= 2
    assert_lowest(A, 3, sparsetune.lobpcg(A.dot, 3, X0=dense(100)))


def test_a_guess_is_used_and_left_alone():
    exact = np.asfortranarray(np.linalg.eigh(A.toarray())[1][:, :3])
    guess = exact.copy("F")
    assert sparsetune.lobpcg(A, 3, X0=guess)[2].iterations == 0
    np.testing.assert_array_equal(guess, exact)


def test_falling_short_warns():
    with pytest.warns(sparsetune.ConvergenceWarning) as caught:
        *_, info = sparsetune.lobpcg(A, 3, max_iterations=2)
    assert (info.converged, len(info.residuals), caught[0].filename) == (False, 3, __file__)


@pytest.mark.parametrize(
    ("a", "k", "options", "error", "message"),
    [
        (A, 0, {}, ValueError, "k is 0"),
        (A, 101, {}, ValueError, "101"),
        (A, 2, {"X0": dense((100, 3))}, ValueError, r"X0 has shape \(100, 3\)"),
        (A, 2, {"X0": dense(99)}, ValueError, r"X0 has shape \(99,\)"),
        (A, 2, {"callback": lambda *_: 1 / 0}, ZeroDivisionError, "division"),
        (A.dot, 2, {}, TypeError, "give X0"),
        (convection(), 2, {}, ValueError, "Hermitian"),
    ],
)
def test_a_bad_request_is_refused(a, k, options, error, message):
    with pytest.raises(error, match=message):
        sparsetune.lobpcg(a, k, **options)
