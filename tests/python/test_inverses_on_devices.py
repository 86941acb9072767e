"""Solves and factorisations for each framework's matrices, and so on each kind of device."""

import lzma

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import sparsetune
from sparsetune import ic, ilu
from tests.python.inverses import (
    N,
    assert_close,
    assert_equal_on_their_pattern,
    dense,
    general,
    hermitian,
    incomplete_inverse,
    isai,
    jacobi,
    poisson,
    revalued,
    scrambled,
    triangle,
)

both_kinds = pytest.mark.parametrize(("factorise", "make"), [(ilu, general), (ic, hermitian)])


def matrix_of(fw, operator, dtype):
    return fw.host(operator @ fw.array(np.eye(N, dtype=dtype)))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(
    ("method", "steps", "invert"),
    [("exact", 0, lambda t, _: np.linalg.inv(t)), ("jacobi", 3, jacobi), ("isai", 2, isai)],
)
def test_each_triangle_is_inverted_and_updated(fw, dtype, method, steps, invert):
    a, new = general(dtype), revalued(general(dtype))
    for turn in range(8):
        which = {"lower": turn % 2 == 0, "unit_diagonal": turn // 2 % 2 == 0}
        transpose = "conjugate" if turn >= 4 else False
        options = {"method": method, "steps": steps, "transpose": transpose, **which}
        solver = sparsetune.triangular(fw.matrix(a), **options)
        for values in (a, new):
            solver.update_values(fw.array(values.data))
            expected = invert(triangle(values, **which), steps)
            assert_close(matrix_of(fw, solver, dtype), expected.conj().T if transpose else expected)


@both_kinds
@pytest.mark.parametrize("ordering", ["natural", "multicolour"])
@pytest.mark.parametrize(
    ("dtype", "fill_level", "sweeps"),
    [("float64", 0, 0), ("complex64", 2, 0), ("float32", 1, 2 * N), ("complex128", 0, 2 * N)],
)
def test_factors_meet_their_definition(fw, factorise, make, ordering, dtype, fill_level, sweeps):
    a = make(dtype)
    factors = factorise(fw.matrix(a), fill_level=fill_level, sweeps=sweeps, ordering=ordering)
    order = factors.order
    for values in (a, revalued(a)):
        factors.update_values(fw.array(values.data))
        assert_equal_on_their_pattern(factors, values)
        expected = incomplete_inverse(values[order][:, order], fill_level)
        assert_close(matrix_of(fw, factors, dtype)[order][:, order], expected)


@both_kinds
def test_unsorted_and_repeated_columns_give_the_same_factors(frameworks, device, factorise, make):
    fw, a = frameworks("scipy" if device == "cpu" else "cupy"), make("complex128")
    factors = factorise(fw.matrix(scrambled(a)))
    assert_close(matrix_of(fw, factors, a.dtype), incomplete_inverse(a))


@pytest.mark.parametrize(
    ("factorise", "name"), [(ilu, "young1c"), (ilu, "qc324"), (ilu, "sherman5"), (ic, "1138_bus")]
)
def test_a_gpus_factors_of_real_matrices_meet_the_definition(
    frameworks, real_matrices, factorise, name
):
    fw = frameworks("cupy")
    with lzma.open(real_matrices / f"{name}.mtx.xz") as file:
        a = scipy.sparse.csr_array(scipy.io.mmread(file))
    for options in ({}, {"fill_level": 1}, {"ordering": "multicolour"}):
        assert_equal_on_their_pattern(factorise(fw.matrix(a), **options), a)


@both_kinds
@pytest.mark.parametrize("options", [{}, {"sweeps": 3}, {"ordering": "multicolour"}])
def test_a_refused_update_names_its_row_and_changes_nothing(fw, factorise, make, options):
    a, bad = make(), revalued(make())
    bad[17, 17] = -1 if factorise is ic else np.nan
    factors = factorise(fw.matrix(a), **options)
    before = matrix_of(fw, factors, a.dtype)
    with pytest.raises(ValueError, match=r"row 17\b"):
        factors.update_values(fw.array(bad.data))
    np.testing.assert_array_equal(matrix_of(fw, factors, a.dtype), before)


@pytest.mark.parametrize("options", [{}, {"ordering": "multicolour"}, {"method": "isai"}])
def test_cupys_cg_takes_fewer_iterations(frameworks, options):
    fw = frameworks("cupy")
    a, b = fw.matrix(poisson(20)), fw.array(dense(400))

    def iterations(preconditioner):
        calls, linalg = [], pytest.importorskip("cupyx.scipy.sparse.linalg")
        x, info = linalg.cg(a, b, M=preconditioner, callback=calls.append)
        assert info == 0
        assert np.linalg.norm(fw.host(a @ x - b)) < 1e-4 * np.linalg.norm(fw.host(b))
        return len(calls)

    assert iterations(ic(a, **options)) < 0.7 * iterations(None)
