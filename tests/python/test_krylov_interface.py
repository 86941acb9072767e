"""What `solve` and `Solver` take, give and refuse."""

import copy
import functools
import signal
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg

import sparsetune
from tests.python.inverses import DTYPES, dense, poisson, revalued, scrambled
from tests.python.systems import residual, system

pytestmark = pytest.mark.filterwarnings("error::sparsetune.ConvergenceWarning")

A, B = system("cg")


def assert_solves(a, b, result, host=np.asarray):
    x, info = host(result[0]), result[1]
    rtol = 1e-8 if np.finfo(x.dtype).bits == 64 else 1.1e-5
    assert info.converged is True
    assert x.shape == np.shape(b)
    assert residual(a, x, np.asarray(b)) <= rtol * np.linalg.norm(b)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_each_framework_solves_in_each_type(fw, form, dtype):
    a, b = system("bicgstab", dtype)
    given = fw.array(b)
    result = sparsetune.solve(fw.matrix(a.asformat(form)), given, "bicgstab")
    assert (type(result[0]), result[0].dtype) == (type(given), given.dtype)
    assert_solves(a, b, result, fw.host)
    np.testing.assert_array_equal(fw.host(given), b)


@pytest.mark.parametrize("form", ["bsr", "dia", "lil", "dok"])
def test_scipys_other_formats_are_solved(form):
    assert_solves(A, B, sparsetune.solve(A.asformat(form), B))
    assert_solves(A, B, sparsetune.Solver(A.asformat(form)).solve(B))


@pytest.mark.parametrize(
    ("of_a", "of_b", "of_x"),
    [
        ("float32", "float64", "float64"),
        ("float64", "float32", "float64"),
        ("float64", "complex64", "complex128"),
        ("complex64", "float32", "complex64"),
        ("int64", "int32", "float64"),
        ("int8", "float32", "float32"),
    ],
)
def test_types_are_promoted(fw, of_a, of_b, of_x):
    if "int" in of_a and fw.device != "cpu":
        pytest.skip("CuPy has no such matrices")
    a, b = poisson(6).astype(of_a), dense(36, of_b) + np.arange(36, dtype=of_b)
    result = sparsetune.solve(fw.matrix(a), fw.array(b))
    assert fw.host(result[0]).dtype == of_x
    assert_solves(a, b, result, fw.host)


def test_b_may_be_a_column_or_strided(fw):
    a, pair = fw.matrix(A), dense((100, 2))
    assert_solves(A, pair[:, :1], sparsetune.solve(a, fw.array(pair)[:, :1]), fw.host)
    assert_solves(A, pair[:, 1], sparsetune.solve(a, fw.array(pair)[:, 1]), fw.host)


def test_lists_are_solved():
    x, _ = sparsetune.solve(scipy.sparse.csr_matrix([[2, 1], [1, 2]]), [4, 5], x0=[1, 0])
    np.testing.assert_allclose(x, [1, 2])


def test_an_unsorted_matrix_is_left_as_it_is():
    a = scrambled(A)
    before = a.indices.copy()
    assert_solves(A, B, sparsetune.solve(a, B, "cg", "ic0"))
    np.testing.assert_array_equal(a.indices, before)


def test_a_callback_may_sort_the_matrix():
    a = scrambled(A)
    assert_solves(A, B, sparsetune.solve(a, B, variant="csr", callback=lambda *_: a.sort_indices()))


def test_a_guess_is_used_and_left_alone(fw):
    exact = np.linalg.solve(A.toarray(), B)
    x0 = fw.array(exact)
    x, info = sparsetune.solve(fw.matrix(A), fw.array(B), x0=x0)
    assert (info.converged, info.iterations, x is x0) == (True, 0, False)
    near = fw.array(exact.astype("float32"))
    assert 0 < sparsetune.solve(fw.matrix(A), fw.array(B), x0=near)[1].iterations < 15
    np.testing.assert_array_equal(fw.host(near), exact.astype("float32"))


def test_zeros_and_no_rows_need_no_iteration():
    for a in (A, scipy.sparse.csr_array((0, 0))):
        x, info = sparsetune.solve(a, np.zeros(a.shape[0]))
        assert (info.converged, info.iterations, info.residuals, x.any()) == (True, 0, [0], False)


def test_falling_short_warns_at_the_callers_line():
    with pytest.warns(sparsetune.ConvergenceWarning, match="limit of 3 iterations") as caught:
        x, info = sparsetune.solve(A, B, max_iterations=3)
    assert (caught[0].filename, info.converged, info.outcome) == (__file__, False, "not converged")
    assert info.true_residual == pytest.approx(residual(A, x, B))


def test_atol_stops_it_sooner():
    _, info = sparsetune.solve(A, B, atol=0.01)
    assert info.residuals[-2] > info.tolerance == 0.01 >= info.residuals[-1]


def test_one_triangle_may_be_given():
    options = {"symmetry": "symmetric", "triangle": "upper"}
    assert_solves(A, B, sparsetune.solve(scipy.sparse.triu(A), B, "cg", "ic0", **options))


def test_the_plans_options_reach_the_product():
    x, info = sparsetune.solve(A, B, variant="ell", storage="bfloat16", threads=1)
    assert info.variant == "ell"
    assert 1e-4 < residual(A, x, B) < 1


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_plans_and_functions_are_operators(fw, dtype):
    a, b = system("cg", dtype)
    matrix, given, diagonal = fw.matrix(a), fw.array(b), fw.array(a.diagonal())
    plan, m = sparsetune.plan(matrix), sparsetune.preconditioner(matrix, "jacobi")
    iterations = sparsetune.solve(matrix, given)[1].iterations
    for operator, inverse, names in [
        (plan, "auto", ("callback", "jacobi")),
        (plan, m, ("callback", "callback")),
        (lambda x: plan @ x, lambda r: r / diagonal, ("callback", "callback")),
    ]:
        _, info = result = sparsetune.solve(operator, given, "cg", inverse)
        assert_solves(a, b, result, fw.host)
        assert (info.variant, info.preconditioner) == names
        assert abs(info.iterations - iterations) <= 1


def test_scipys_operators_and_matrices_are_operators():
    jacobi = scipy.sparse.diags_array(1 / A.diagonal())
    iterations = sparsetune.solve(A, B)[1].iterations
    for a in (scipy.sparse.linalg.aslinearoperator(A), A.toarray(), A):
        _, info = result = sparsetune.solve(a, B, "cg", jacobi)
        assert_solves(A, B, result)
        assert abs(info.iterations - iterations) <= 1


def test_a_real_plan_and_preconditioner_take_a_complex_system():
    b = dense(100, "complex128")
    assert_solves(A, b, sparsetune.solve(sparsetune.plan(A), b, "cg", "ic0"))


def test_auto_does_without_the_diagonal_of_a_plan_that_has_no_matrix():
    _, info = result = sparsetune.solve(sparsetune.plan(A, transposable=False), B)
    assert_solves(A, B, result)
    assert (info.preconditioner, "transposable" in info.fallback) == ("none", True)


def test_a_function_may_keep_and_change_its_argument():
    kept = []

    def jacobi(r):
        kept.append(r)
        r /= A.diagonal()
        return r

    assert_solves(A, B, sparsetune.solve(A, B, "cg", jacobi))
    direction = kept[0] * A.diagonal()
    np.testing.assert_allclose(direction / direction[0], B / B[0])


def test_a_preconditioner_serves_the_frameworks_own_solver(fw):
    a, steps = fw.matrix(A), []
    if not hasattr(a, "tocsr"):
        pytest.skip("PyTorch has no solvers")
    cg = import_module(type(a).__module__.partition("sparse")[0] + "sparse.linalg").cg
    x, _ = cg(a, fw.array(B), M=sparsetune.preconditioner(a, "chebyshev"), callback=steps.append)
    assert residual(A, fw.host(x), B) <= 1e-5 * np.linalg.norm(B)
    assert len(steps) < sparsetune.solve(A, B, rtol=1e-5)[1].iterations * 0.6


def test_the_callback_hears_each_residual_and_may_stop():
    heard = []
    _, info = sparsetune.solve(A, B, callback=lambda *said: heard.append(said))
    assert heard == list(enumerate(info.residuals))
    _, info = sparsetune.solve(A, B, callback=lambda iteration, _: iteration == 4)
    assert (info.converged, info.iterations) == (False, 4)


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt(), StopIteration()])
@pytest.mark.parametrize("where", ["A", "preconditioner", "callback"])
def test_an_exception_in_a_callback_comes_out_and_the_solver_goes_on(where, error):
    calls = []

    def failing(function):
        def call(*arguments):
            calls.append(arguments)
            if len(calls) == 5:
                raise error
            return function(*arguments)

        return call

    given = {"A": A.dot, "preconditioner": np.copy, "callback": lambda *_: None}
    given[where] = failing(given[where])
    solver = sparsetune.Solver(given.pop("A"), like=B, **given)
    with pytest.raises(type(error)) as caught:
        solver.solve(B)
    assert (caught.value is error, len(calls)) == (True, 5)
    assert_solves(A, B, solver.solve(B))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wrap", [lambda a: a, sparsetune.plan, lambda a: a.dot])
def test_ctrl_c_ends_a_long_solve(wrap):
    solver = sparsetune.Solver(wrap(poisson(100)), like=(b := dense(10_000)))
    hook, handler = sys.unraisablehook, signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for _ in range(5):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
                solver.solve(b, rtol=0, max_iterations=10**6)
    finally:
        signal.signal(signal.SIGVTALRM, handler)
    assert sys.unraisablehook is hook
    assert_solves(poisson(100), b, solver.solve(b))


@pytest.mark.parametrize("form", ["csr", "coo"])
def test_a_solver_follows_new_values(fw, form):
    a, other = fw.matrix(A.asformat(form)), revalued(A)
    solver = sparsetune.Solver(a)
    assert_solves(A, B, solver.solve(fw.array(B)), fw.host)
    solver.update_values(2 * fw.values(a))
    assert_solves(2 * A, B, solver.solve(fw.array(B)), fw.host)
    solver.update_values(fw.matrix(other.tocsc()))
    _, info = result = solver.solve(fw.array(B))
    assert_solves(other, B, result, fw.host)
    assert abs(info.iterations - sparsetune.solve(other, B)[1].iterations) <= 1


def test_a_solver_keeps_nothing_of_the_callers_matrix():
    a = A.copy()
    solver = sparsetune.Solver(a, variant="csr", constant_values=True)
    a.indices[:], a.data[:] = 0, 0
    assert_solves(A, B, solver.solve(B))


def test_a_promoted_solver_takes_values_of_either_type():
    a, b = poisson(6).astype(int), dense(36, "complex128")
    solver = sparsetune.Solver(a, like=b)
    for factor in (2, 1.5):
        solver.update_values(factor * a)
        assert_solves(factor * a, b, solver.solve(b))


def test_limits_hold_for_one_solve():
    solver = sparsetune.Solver(A, rtol=1e-3)
    tolerances = [solver.solve(B, **limit)[1].tolerance for limit in ({"rtol": 1e-6}, {})]
    np.testing.assert_allclose(tolerances, np.linalg.norm(B) * np.array([1e-6, 1e-3]))


def test_threads_share_a_solver():
    solver, sides = sparsetune.Solver(A), [dense(100, seed=seed) for seed in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for b, result in zip(sides, pool.map(solver.solve, sides), strict=True):
            assert_solves(A, b, result)
        assert_solves(A, B, pool.submit(sparsetune.solve, A, B).result())


@pytest.mark.parametrize("use", [lambda s: s.solve(B), lambda s: s.close(), lambda s: s.nbytes])
def test_a_callback_cannot_use_its_own_solver(use):
    solver = sparsetune.Solver(A, callback=lambda *_: use(solver))
    with pytest.raises(ValueError, match="middle of a solve"):
        solver.solve(B)


def test_a_preconditioner_may_be_another_solve():
    _, info = sparsetune.solve(A, B, "gmres", lambda r: sparsetune.solve(A, r, rtol=1e-12)[0])
    assert (info.converged, info.iterations) == (True, 1)


def test_a_solver_is_freed_when_closed_or_dropped():
    with sparsetune.Solver(A) as solver:
        assert solver.nbytes > 5 * B.nbytes
    assert solver.nbytes == 0
    for use in (solver.solve, solver.update_values):
        with pytest.raises(ValueError, match="solver is closed"):
            use(B)
    context = weakref.ref(sparsetune.Solver(A.dot, like=B, callback=print)._context)
    assert context() is None


SOLVE, SOLVER = functools.partial(sparsetune.solve, A, B), sparsetune.Solver


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: SOLVE("minres"), ValueError, "method is 'minres'"),
        (lambda: SOLVE("cg", "jacoby"), ValueError, "no preconditioner 'jacoby'"),
        (lambda: SOLVE("cg", 3), TypeError, "the preconditioner is a int"),
        (lambda: SOLVE("cg", A[:9, :9]), ValueError, r"preconditioner has shape \(9, 9\)"),
        (lambda: SOLVE("cg", lambda r: r[1:]), ValueError, r"result of .* has shape \(99,\)"),
        (lambda: SOLVE("cg", lambda r: None), TypeError, "result of .* is a NoneType"),
        (lambda: SOLVE("cg", lambda r: 1j * r), TypeError, "is complex"),
        (lambda: SOLVE(rtol=-1), ValueError, "rtol is -1"),
        (lambda: SOLVE(atol=np.nan), ValueError, "atol is nan"),
        (lambda: SOLVE(rtol="1e-8"), TypeError, "rtol is '1e-8'"),
        (lambda: SOLVE(max_iterations=2**31), ValueError, "max_iterations is"),
        (lambda: SOLVE(maxiter=3), TypeError, "'maxiter'"),
        (lambda: SOLVE(restart=5), ValueError, "only GMRES"),
        (lambda: SOLVE(callback=3), TypeError, "callback is a int"),
        (lambda: SOLVE(x0=B[1:]), ValueError, r"x0 has shape \(99,\)"),
        (lambda: SOLVE(x0=1j * B), TypeError, "x0 is complex"),
        (lambda: SOLVE(x0=np.inf * B), ValueError, "x0 has a value that is not finite"),
        (lambda: sparsetune.solve(A, B * np.nan), ValueError, "b has a value that is not finite"),
        (lambda: sparsetune.solve(A, dense((100, 2))), ValueError, r"b has shape \(100, 2\)"),
        (lambda: sparsetune.solve(A, None), TypeError, "b is None"),
        (lambda: sparsetune.solve(A, B.astype(object)), TypeError, "holds object"),
        (lambda: sparsetune.solve(A[1:], B), ValueError, "must be square"),
        (lambda: sparsetune.solve("a.mtx", B), TypeError, "A is a str"),
        (lambda: sparsetune.solve(A.dot, B, "cg", "ic0"), ValueError, "needs a matrix"),
        (lambda: SOLVER(A.dot), TypeError, "give like"),
        (lambda: SOLVER(A.astype("float32")).solve(B), TypeError, "b holds float64.*like="),
        (lambda: SOLVER(A).update_values(1j * A), TypeError, "values holds complex128"),
        (lambda: SOLVER(A).update_values(A @ A), ValueError, "another pattern"),
        (lambda: SOLVER(A, "cg", "ic0").update_values(-A), ValueError, "ic0: .*row 0"),
        (lambda: SOLVER(A.dot, like=B).update_values(A), sparsetune.DeclinedError, "operator"),
        (lambda: copy.copy(SOLVER(A)), TypeError, "cannot be pickled"),
        (lambda: sparsetune.preconditioner(A, "none"), ValueError, "nothing to apply"),
        (lambda: sparsetune.preconditioner(A, None), TypeError, "name is None"),
    ],
)
def test_a_bad_request_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("make", [sparsetune.triangular, sparsetune.ilu, sparsetune.ic])
def test_storage_rounds_an_inverse(make):
    exact = make(A) @ B
    assert 1e-10 < abs(make(A, storage="float32") @ B - exact).max() / abs(exact).max() < 1e-6
