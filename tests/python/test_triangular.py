"""Triangular solves, exact and approximate."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from scipy.sparse.linalg import spsolve_triangular

import sparsetune
from tests.python.inverses import (
    DTYPES,
    N,
    assert_close,
    dense,
    general,
    isai,
    jacobi,
    matrix_of,
    poisson,
    revalued,
    scrambled,
    triangle,
)

TRANSPOSES = [False, True, "conjugate"]
INVERSES = {"exact": np.linalg.inv, "jacobi": lambda t: jacobi(t, 3), "isai": lambda t: isai(t, 1)}


def inverse_of(a, method, transpose, **which):
    m = INVERSES[method](triangle(a, **which))
    return {False: m, True: m.T, "conjugate": m.conj().T}[transpose]


def every_triangle():
    for lower in (True, False):
        for unit_diagonal in (False, True):
            for transpose in TRANSPOSES:
                yield {"lower": lower, "unit_diagonal": unit_diagonal, "transpose": transpose}


@pytest.mark.parametrize("dtype", DTYPES)
def test_solves_agree_with_scipy(dtype):
    a = general(dtype)
    for which in every_triangle():
        t = scipy.sparse.csr_array(triangle(a, **which))
        lower = which["lower"] != bool(which["transpose"])
        solver = sparsetune.triangular(a, **which)
        assert (solver.shape, solver.dtype) == (a.shape, a.dtype)
        for b in (dense(N, dtype), dense((N, 3), dtype)):
            assert_close(solver.solve(b), spsolve_triangular(t, b, lower=lower), dtype)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "lil"])
def test_each_framework_and_format_solves_and_updates(fw, form):
    a, b = poisson(4) + scipy.sparse.eye_array(16, k=-2), dense(16)
    first, second = (fw.matrix(m.asformat(form)) for m in (a, 2 * a))
    solver, x = sparsetune.triangular(first), np.linalg.solve(triangle(a), b)
    assert_close(fw.host(solver.solve(fw.array(b))), x)
    solver.update_values(second)
    assert_close(fw.host(solver @ fw.array(b)), x / 2)


LAYOUTS = {
    "vector": lambda: dense(N),
    "strided vector": lambda: dense(2 * N)[::2],
    "one column": lambda: dense((N, 1)),
    "no columns": lambda: dense((N, 0)),
    "row-major": lambda: dense((N, 5)),
    "column-major": lambda: dense((5, N)).T,
    "padded": lambda: dense((N, 7))[:, 1:6],
}


@pytest.mark.parametrize("method", INVERSES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_solve_writes_to_out_which_may_be_b(method, layout):
    solver, b = sparsetune.triangular(general(), method=method), LAYOUTS[layout]()
    expected, out = INVERSES[method](triangle(general())) @ b, np.full(b.shape, np.nan)
    assert solver.solve(b, out) is out
    np.testing.assert_array_equal(b, LAYOUTS[layout]())
    assert solver.solve(b, out=b) is b
    np.testing.assert_allclose([out, b], [expected, expected], atol=1e-14)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("steps", [1, 2, 3, 4, 5])
def test_jacobi_sweeps_follow_their_formula(dtype, steps):
    a, b = general(dtype), dense(N, dtype)
    for which in every_triangle():
        solver = sparsetune.triangular(a, method="jacobi", steps=steps, **which)
        x, expected = b.copy(), jacobi(triangle(a, **which), steps)
        assert_close(matrix_of(solver), expected)
        assert_close(solver.solve(x, x), expected @ b)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("steps", [1, 2])
def test_isai_times_the_triangle_is_the_identity_on_its_pattern(dtype, steps):
    a = general(dtype)
    for which in every_triangle():
        t = triangle(a, **which)
        m = matrix_of(sparsetune.triangular(a, method="isai", steps=steps, **which))
        kept = np.linalg.matrix_power(t != 0, steps)
        np.testing.assert_array_equal(m != 0, kept)
        assert_close((t @ m if which["transpose"] else m @ t)[kept], np.eye(N)[kept])


@pytest.mark.parametrize("method", ["exact", "jacobi"])
@pytest.mark.parametrize("transpose", TRANSPOSES)
def test_transposes_are_those_of_the_operator(method, transpose):
    a, b = general("complex128"), dense(N, "complex128")
    solver = sparsetune.triangular(a, transpose=transpose, method=method)
    for matrix in (a, revalued(a)):
        solver.update_values(matrix)
        inverse = INVERSES[method](triangle(matrix, transpose=transpose))
        assert_close(b @ solver, b @ inverse)
        assert_close(solver.rmatvec(b), inverse.conj().T @ b)


def test_isai_has_its_own_transpose_except_under_ilu():
    a, b = general("complex128"), dense(N, "complex128")
    assert_close(
        sparsetune.triangular(a, method="isai").rmatvec(b), isai(triangle(a), 1).conj().T @ b
    )
    with pytest.raises(sparsetune.DeclinedError, match="no transpose"):
        sparsetune.ilu(a, method="isai").rmatvec(b)


@pytest.mark.parametrize("method", INVERSES)
@pytest.mark.parametrize(
    "stored", [lambda a: a, scrambled, lambda a: scrambled(a).tocoo(), lambda a: a.tocsc()]
)
def test_updates_follow_the_given_order_of_entries(method, stored):
    old, new = general("complex128"), revalued(general("complex128"))
    for which in every_triangle():
        solver = sparsetune.triangular(stored(old), method=method, **which)
        solver.update_values(stored(new).data)
        assert_close(matrix_of(solver), inverse_of(new, method, **which))
        solver.update_values(old.tocsc())
        assert_close(matrix_of(solver), inverse_of(old, method, **which))


def test_values_are_refused_once_the_entries_have_moved():
    a = scrambled(general())
    solver = sparsetune.triangular(a)
    a.sum_duplicates()
    with pytest.raises(ValueError, match="entries have moved"):
        solver.update_values(2 * a.data)


@pytest.mark.parametrize("method", INVERSES)
@pytest.mark.parametrize("transpose", [False, True])
def test_a_zero_or_missing_diagonal_names_its_row_and_changes_nothing(method, transpose):
    a, bad, which = general(), revalued(general()), {"method": method, "transpose": transpose}
    bad[17, 17] = 0
    solver = sparsetune.triangular(a, **which)
    with pytest.raises(ValueError, match=r"row 17\b"):
        solver.update_values(bad.data)
    assert_close(matrix_of(solver), INVERSES[method](triangle(a, transpose=transpose)))
    for _ in ("zero", "missing"):
        with pytest.raises(ValueError, match=r"row 17\b"):
            sparsetune.triangular(bad, **which)
        unit = matrix_of(sparsetune.triangular(bad, unit_diagonal=True, **which))
        assert_close(unit, INVERSES[method](triangle(bad, True, True, transpose)))
        bad.eliminate_zeros()


@pytest.mark.parametrize("method", INVERSES)
@pytest.mark.parametrize("rows", [0, 3])
def test_a_unit_triangle_without_entries_is_the_identity(method, rows):
    empty = scipy.sparse.csr_array((rows, rows))
    solver = sparsetune.triangular(empty, unit_diagonal=True, transpose=True, method=method)
    solver.update_values(empty.data)
    for b in (dense(rows), dense((rows, 2))):
        np.testing.assert_array_equal(solver.solve(b), b)


@pytest.mark.parametrize(
    ("held", "given"),
    [("float64", "complex128"), ("float64", "int32"), ("float32", "float64")],
)
def test_types_are_promoted_as_in_products(held, given):
    a, b = general(held), (9 * dense(N, "complex128" if "complex" in given else "float64"))
    b, solver = b.astype(given), sparsetune.triangular(a)
    expected = np.linalg.solve(triangle(a), b)
    for x in (solver.solve(b), solver @ b, solver.matvec(b), solver.matmat(b[:, None])[:, 0]):
        assert x.dtype == (sparsetune.plan(a) @ b).dtype
        assert_close(x, expected)
    with pytest.raises(TypeError, match=f"b holds {given}"):
        solver.solve(b, out=b)


@pytest.mark.parametrize(
    ("a", "options", "error", "message"),
    [
        (general().astype(int), {}, TypeError, "holds int64"),
        (general()[:-1], {}, ValueError, "square"),
        (general()[:, :-1].tocsc(), {"method": "isai"}, ValueError, "square"),
        (general(), {"method": "guess"}, ValueError, "method is 'guess'"),
        (general(), {"lower": "upper"}, ValueError, "lower is 'upper'"),
        (general(), {"transpose": "T"}, ValueError, "transpose is 'T'"),
        (general(), {"steps": 2}, ValueError, "exact solve has none"),
        (general(), {"steps": 2**32, "method": "isai"}, ValueError, "steps is"),
        (general(), {"symmetry": "symmetric"}, TypeError, "symmetry"),
        (general(), {"memory_limit": 8}, MemoryError, "limit"),
    ],
)
def test_a_bad_request_is_refused(a, options, error, message):
    with pytest.raises(error, match=message):
        sparsetune.triangular(a, **options)


@pytest.mark.parametrize("name", ["row", "col"])
@pytest.mark.parametrize("index", [-1, N])
def test_a_triplet_outside_the_matrix_is_refused(name, index):
    a = general().tocoo()
    getattr(a, name)[3] = index
    with pytest.raises(ValueError, match=f"{name}.* out of range"):
        sparsetune.triangular(a)


def test_a_bad_operand_is_refused():
    solver, room = sparsetune.triangular(general()), dense(N + 1)
    with pytest.raises(ValueError, match="b has shape"):
        solver.solve(room)
    with pytest.raises(ValueError, match="overlap"):
        solver.solve(room[1:], out=room[:-1])


def test_options_reach_the_library_and_closing_frees_it():
    with sparsetune.triangular(general(), variant="levels", constant_values=True) as solver:
        assert (solver.variant.partition(":")[0], solver.source) == ("levels", "forced")
        assert solver.total_nbytes > solver.nbytes >= 8 * np.count_nonzero(triangle(general()))
        with pytest.raises(sparsetune.DeclinedError, match="constant_values"):
            solver.update_values(general())
    assert solver.total_nbytes == 0
    with pytest.raises(ValueError, match="closed"):
        solver.solve(dense(N))


def test_threads_may_share_a_solver():
    a, columns = poisson(60), dense((8, 3600))
    solver = sparsetune.triangular(a, threads=2)
    with ThreadPoolExecutor(4) as pool:
        solutions = np.array(list(pool.map(solver.solve, columns)))
    assert_close(scipy.sparse.tril(a) @ solutions.T, columns.T)


def test_a_measured_choice_is_saved_and_found_again(tmp_path):
    a, b, profile = poisson(30), dense(900), tmp_path / "profile.json"
    measured = sparsetune.triangular(a, effort="measure")
    measured.save_profile(profile)
    again = sparsetune.triangular(a, profile=profile)
    assert (measured.source, again.source) == ("measured", "profile")
    for solver in (measured, again):
        assert_close(scipy.sparse.tril(a) @ solver.solve(b), b)
