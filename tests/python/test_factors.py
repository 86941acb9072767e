"""Incomplete factorisations, against their definitions and as preconditioners."""

import lzma

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import scipy.sparse.linalg

import sparsetune
from sparsetune import ic, ilu
from tests.python.inverses import (
    DTYPES,
    N,
    assert_close,
    assert_equal_on_their_pattern,
    dense,
    filled,
    general,
    hermitian,
    incomplete_inverse,
    incomplete_lu,
    isai,
    jacobi,
    matrix_of,
    pattern,
    poisson,
    revalued,
    scrambled,
)

both_kinds = pytest.mark.parametrize(("factorise", "make"), [(ilu, general), (ic, hermitian)])
both_orders = pytest.mark.parametrize("ordering", ["natural", "multicolour"])


@both_kinds
@both_orders
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("fill_level", [0, 1, 2, 3])
def test_factors_are_those_of_the_permuted_matrix(factorise, make, ordering, dtype, fill_level):
    a = make(dtype)
    factors = factorise(a, fill_level=fill_level, ordering=ordering)
    order = factors.order
    assert sorted(order) == list(range(N))
    assert (order == np.arange(N)).all() == (ordering == "natural")
    permuted = a[order][:, order]
    kept = filled(pattern(permuted), fill_level)
    np.testing.assert_array_equal(pattern(factors.L), np.tril(kept))
    np.testing.assert_array_equal(pattern(factors.U), np.triu(kept))
    assert factors.L.dtype == factors.U.dtype == a.dtype
    assert_equal_on_their_pattern(factors, a)
    inverse, b = incomplete_inverse(permuted, fill_level), dense(N, dtype)
    assert_close(matrix_of(factors)[order][:, order], inverse)
    expected = inverse @ b[order]
    assert_close(factors.solve(b, out=b)[order], expected)


@both_orders
@pytest.mark.parametrize(
    ("factorise", "name"),
    [
        (ilu, "young1c"),
        (ilu, "qc324"),
        (ilu, "sherman5"),
        (ilu, "1138_bus"),
        (ic, "1138_bus"),
        (ic, "mhd1280b"),
    ],
)
def test_factors_of_real_matrices_meet_the_definition(real_matrices, factorise, name, ordering):
    with lzma.open(real_matrices / f"{name}.mtx.xz") as file:
        a = scipy.sparse.csr_array(scipy.io.mmread(file))
    for fill_level in (0, 1):
        factors = factorise(a, fill_level=fill_level, ordering=ordering)
        assert_equal_on_their_pattern(factors, a)
        lower, upper, order, b = factors.L, factors.U, factors.order, dense(a.shape[0], a.dtype)
        x = factors.solve(b)[order]
        bound = 1e-13 * (abs(lower) @ (abs(upper) @ abs(x)))
        assert (abs(lower @ (upper @ x) - b[order]) <= bound).all()


def test_ilu_has_a_unit_l_and_keeps_stored_zeros():
    a = general()
    a.data[a.indices == 5] *= a.tocoo().row[a.indices == 5] == 5
    factors, (lower, upper) = ilu(a), incomplete_lu(a)
    assert_close(factors.L.toarray(), lower)
    assert_close(factors.U.toarray(), upper)
    assert factors.L.nnz + factors.U.nnz == a.nnz + N > a.count_nonzero() + N


@both_orders
@pytest.mark.parametrize("lower", [True, False])
def test_ic_reads_one_triangle(ordering, lower):
    a = hermitian("complex128")
    half = (scipy.sparse.tril if lower else scipy.sparse.triu)(a)
    for given in (half, a + 7 * (a - half)):
        factors = ic(given, lower, ordering=ordering, fill_level=1)
        assert_equal_on_their_pattern(factors, a)
    with pytest.raises(ValueError, match="does not read"):
        ic(half, not lower, ordering=ordering)


@both_kinds
@both_orders
@pytest.mark.parametrize("fill_level", [N, 2**31 - 1])
def test_a_high_fill_level_gives_the_inverse(factorise, make, ordering, fill_level):
    a = make("complex128")
    factors = factorise(a, fill_level=fill_level, ordering=ordering)
    assert_close(matrix_of(factors), np.linalg.inv(a.toarray()))


@both_kinds
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_sweeps_converge_to_the_exact_factors(factorise, make, dtype):
    a = make(dtype)
    exact = incomplete_inverse(a, 1)
    swept = [matrix_of(factorise(a, fill_level=1, sweeps=sweeps)) for sweeps in (1, 2, 4, 2 * N)]
    errors = [np.linalg.norm(inverse - exact) for inverse in swept]
    assert errors[0] > errors[1] > errors[2] > errors[3]
    assert_close(swept[-1], exact)


@pytest.mark.parametrize("factorise", [ilu, ic])
def test_a_grid_gets_the_two_colours_of_a_chessboard(factorise):
    order = factorise(poisson(6), ordering="multicolour").order
    assert ((order // 6 + order % 6) % 2).tolist() == [0] * 18 + [1] * 18


@both_kinds
def test_no_two_neighbours_share_a_colour(factorise, make):
    a = make()
    neighbours = (pattern(a) | pattern(a).T) & ~np.eye(N, dtype=bool)
    colours = [[]]
    for row in factorise(a, ordering="multicolour").order:
        if neighbours[row, colours[-1]].any():
            colours.append([])
        colours[-1].append(row)
    for number, rows in enumerate(colours):  # a row takes a colour only if no earlier one is free
        assert all(neighbours[np.ix_(rows, earlier)].any(1).all() for earlier in colours[:number])
    assert len(colours) <= neighbours.sum(1).max() + 1


@pytest.mark.parametrize(("method", "invert"), [("jacobi", jacobi), ("isai", isai)])
@pytest.mark.parametrize("steps", [1, 2])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_approximate_methods_apply_to_each_factor(method, invert, steps, dtype):
    a, h = general(dtype), hermitian(dtype)
    by_ilu, by_ic = ilu(a, method=method, steps=steps), ic(h, method=method, steps=steps)
    for _ in ("made", "updated"):
        lower, upper = incomplete_lu(a)
        assert_close(matrix_of(by_ilu), invert(upper, steps) @ invert(lower, steps))
        lower, upper = incomplete_lu(h)
        half = invert(lower * np.sqrt(np.diag(upper)), steps)
        assert_close(matrix_of(by_ic), half.conj().T @ half)  # Hermitian, as CG needs
        a, h = revalued(a), revalued(h)
        by_ilu.update_values(a)
        by_ic.update_values(h)


@both_kinds
@both_orders
@pytest.mark.parametrize("sweeps", [0, 2 * N])
@pytest.mark.parametrize("stored", [lambda a: a, scrambled, lambda a: a.tocsc()])
def test_an_update_factorises_again(factorise, make, ordering, sweeps, stored):
    old, new = make("complex128"), revalued(make("complex128"))
    factors = factorise(stored(old), fill_level=1, ordering=ordering, sweeps=sweeps)
    order = factors.order
    for given, a in ((stored(new).data, new), (old.tocoo(), old)):
        factors.update_values(given)
        assert_equal_on_their_pattern(factors, a)
        expected = incomplete_inverse(a[order][:, order], 1)
        assert_close(matrix_of(factors)[order][:, order], expected)


@both_kinds
@both_orders
@pytest.mark.parametrize("method", ["exact", "jacobi"])
def test_transposes_are_those_of_the_operator(factorise, make, ordering, method):
    a = make("complex128")
    factors = factorise(a, fill_level=1, ordering=ordering, method=method)
    for values in (a, revalued(a)):
        factors.update_values(values)
        assert_close(matrix_of(factors.T), matrix_of(factors).T)
        assert_close(matrix_of(factors.H), matrix_of(factors).conj().T)
        assert_equal_on_their_pattern(factors.H, values.conj().T.tocsr())


def test_ilu_by_sweeps_refuses_a_transpose_that_would_be_another_matrix():
    with pytest.raises(sparsetune.DeclinedError, match="no transpose"):
        ilu(general(), sweeps=2).rmatvec(dense(N))


@both_kinds
@both_orders
@pytest.mark.parametrize("options", [{}, {"sweeps": 2 * N}, {"method": "isai"}])
def test_a_breakdown_names_its_row_and_changes_nothing(factorise, make, ordering, options):
    a, bad = make(), revalued(make())
    bad[17, 17] = -1 if factorise is ic else np.nan
    with pytest.raises(ValueError, match=r"row 17\b"):
        factorise(bad, ordering=ordering, **options)
    factors = factorise(a, ordering=ordering, **options)
    before = matrix_of(factors)
    with pytest.raises(ValueError, match=r"row 17\b"):
        factors.update_values(bad)
    np.testing.assert_array_equal(matrix_of(factors), before)
    assert_equal_on_their_pattern(factors, a)


def test_a_transpose_that_is_made_after_a_refused_update_has_the_old_values():
    factors = ilu(general())
    with pytest.raises(ValueError, match=r"row 0\b"):
        factors.update_values(0 * general().data)
    assert_close(matrix_of(factors.T), incomplete_inverse(general()).T)


def test_an_update_that_only_the_transpose_refuses_changes_neither():
    a = scipy.sparse.csr_array([[2.0, 1], [1, 3]])
    factors = ilu(a)
    transpose = factors.T
    with pytest.raises(ValueError, match=r"row 1\b"):
        factors.update_values(np.array([1e-200, 1e200, 1e-300, 1]))  # its L overflows
    for operator in (factors, transpose):
        assert_close(matrix_of(operator), np.linalg.inv(a.toarray()))


@both_kinds
@both_orders
def test_a_shift_is_added_even_where_no_diagonal_is_stored(factorise, make, ordering):
    a = make()
    a[17, 17] = 0
    a.eliminate_zeros()
    with pytest.raises(ValueError, match=r"row 17\b"):
        factorise(a, ordering=ordering)
    factors = factorise(a, ordering=ordering, shift=5)
    assert_equal_on_their_pattern(factors, a + 5 * scipy.sparse.eye_array(N))
    factors.update_values(2 * a.data)
    assert_equal_on_their_pattern(factors, 2 * a + 5 * scipy.sparse.eye_array(N))


@pytest.mark.parametrize("factorise", [ilu, ic])
@pytest.mark.parametrize("rows", [0, 3])
@pytest.mark.parametrize("method", ["exact", "isai"])
def test_a_matrix_without_entries_has_the_factors_of_its_shift(factorise, rows, method):
    empty = scipy.sparse.csr_array((rows, rows))
    factors = factorise(empty, shift=4, ordering="multicolour", method=method)
    factors.update_values(empty.data)
    np.testing.assert_array_equal((factors.L @ factors.U).toarray(), 4 * np.eye(rows))
    np.testing.assert_array_equal(matrix_of(factors), np.eye(rows) / 4)
    assert factors.order.tolist() == list(range(rows))


@both_kinds
@pytest.mark.parametrize("method", ["exact", "jacobi", "isai"])
def test_constant_values_take_less_memory_for_the_same_factors(factorise, make, method):
    options = {"fill_level": 1, "ordering": "multicolour", "method": method}
    small = factorise(scrambled(make()), constant_values=True, transposable=False, **options)
    large = factorise(make(), **options)
    assert 0 < small.total_nbytes == small.nbytes < large.nbytes
    assert_equal_on_their_pattern(small, make())
    assert_close(matrix_of(small), matrix_of(large))


@both_kinds
def test_the_memory_limit_counts_the_factors_and_both_solves(factorise, make):
    nbytes = factorise(make(), variant="csr").nbytes
    assert factorise(make(), variant="csr", memory_limit=nbytes).nbytes == nbytes
    with pytest.raises(MemoryError, match="memory limit"):
        factorise(make(), memory_limit=nbytes - 1)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"fill_level": -1}, ValueError, "fill_level is -1"),
        ({"sweeps": 1.5}, TypeError, "sweeps is 1.5"),
        ({"ordering": "rcm"}, ValueError, "ordering is 'rcm'"),
        ({"shift": 1j}, TypeError, "shift is 1j"),
        ({"shift": np.inf}, ValueError, "not finite"),
    ],
)
def test_a_bad_option_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        ilu(general(), **options)


def iterations(name, a, preconditioner):
    b, calls = dense(a.shape[0]), []
    options = {"callback_type": "pr_norm"} if name == "gmres" else {}
    solver = getattr(scipy.sparse.linalg, name)
    x, info = solver(a, b, M=preconditioner, rtol=1e-8, callback=calls.append, **options)
    assert info == 0
    assert np.linalg.norm(a @ x - b) < 1e-7 * np.linalg.norm(b)
    return len(calls)


@pytest.mark.parametrize("name", ["cg", "gmres", "bicgstab", "bicg"])
def test_scipys_solvers_take_fewer_iterations(name):
    a, factorise = poisson(20), ic
    if name != "cg":
        a, factorise = a + scipy.sparse.tril(a) / 4, ilu
    plain, preconditioned = iterations(name, a, None), iterations(name, a, factorise(a))
    assert iterations(name, a, factorise(a, fill_level=2)) < preconditioned < plain / 2
    others = [{"ordering": "multicolour"}, {"method": "jacobi"}]
    for options in others + ([] if name == "bicg" else [{"method": "isai"}, {"sweeps": 3}]):
        assert iterations(name, a, factorise(a, **options)) < 0.7 * plain


def test_a_breakdown_that_is_a_sweeps_own_says_so():
    a = scipy.sparse.csr_array(0.9 * np.ones((4, 4)) + 0.1 * np.eye(4))
    assert_close(ic(a) @ (a @ np.arange(4.0)), np.arange(4.0))
    with pytest.raises(ValueError, match=r"a sweep breaks down.*the exact factors"):
        ic(a, sweeps=50)


def test_a_long_pivot_row_that_adds_no_fill_is_not_scanned_for_every_row():
    n = 400_000  # row 1 fills up, and all later rows read it: 1.6e11 steps, if each scanned it
    later, every = np.arange(2, n), np.arange(n)
    rows = np.concatenate([every, np.zeros(n - 1, int), [1], later])
    cols = np.concatenate([every, every[1:], [0], np.ones(n - 2, int)])
    a = scipy.sparse.csr_array((np.where(rows == cols, 4.0, 1 / n), (rows, cols)))
    assert ilu(a, fill_level=1).U.nnz == 3 * n - 3
