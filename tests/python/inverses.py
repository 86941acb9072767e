"""Seeded matrices, and dense references from the definitions, for solves and factorisations."""

import numpy as np
import scipy.sparse

DTYPES = ["float32", "float64", "complex64", "complex128"]
N = 40


def dense(shape, dtype="float64", seed=1):
    real, imaginary = np.random.default_rng(seed).uniform(-1, 1, (2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary if "complex" in str(dtype) else real).astype(dtype)


def general(dtype="float64", density=0.08):
    """Diagonally dominant by rows and by columns, with an unsymmetric pattern."""
    a = dense((N, N), dtype, seed=2) * (np.random.default_rng(3).random((N, N)) < density)
    diagonal = 2 + abs(a).sum(0) + abs(a).sum(1) + dense(N, dtype, seed=4)
    np.fill_diagonal(a, diagonal)
    return scipy.sparse.csr_array(a)


def hermitian(dtype="float64"):
    """Positive definite."""
    a = general(dtype, density=0.05)
    return (a + a.conj().T).tocsr()


def poisson(side):
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return scipy.sparse.kronsum(line, line, format="csr")


def revalued(a):
    """Other values on the pattern, which keep a matrix Hermitian and definite."""
    scale = scipy.sparse.diags_array(2 + dense(a.shape[0], seed=5))
    return (scale @ a @ scale).astype(a.dtype).tocsr().sorted_indices()


def scrambled(a):
    """A CSR with the entries of another, each in two parts, in any order within its row."""
    coo, rng = a.tocoo(), np.random.default_rng(6)
    rows, cols = np.tile(coo.row, 2), np.tile(coo.col, 2)
    order = np.lexsort((rng.random(len(rows)), rows))
    values = np.concatenate([coo.data / 4, 3 * coo.data / 4])
    return scipy.sparse.csr_array((values[order], cols[order], 2 * a.indptr), a.shape)


def pattern(a):
    """Where entries are stored, zeros too."""
    coo, stored = a.tocoo(), np.zeros(a.shape, bool)
    stored[coo.row, coo.col] = True
    return stored


def triangle(a, lower=True, unit_diagonal=False, transpose=False):
    t = (np.tril if lower else np.triu)(a.toarray())
    if unit_diagonal:
        np.fill_diagonal(t, 1)
    return {False: t, True: t.T, "conjugate": t.conj().T}[transpose]


def filled(stored, fill_level):
    levels = np.where(stored, 0, np.inf)
    for k in range(len(levels)):
        levels[levels > fill_level] = np.inf
        rest = levels[k + 1 :, k + 1 :]
        np.minimum(rest, levels[k + 1 :, [k]] + levels[[k], k + 1 :] + 1, out=rest)
    return levels <= fill_level


def incomplete_lu(a, fill_level=0):
    """Gaussian elimination that drops what falls outside the pattern."""
    f, kept = a.toarray(), filled(pattern(a) | np.eye(a.shape[0], dtype=bool), fill_level)
    for k in range(len(f)):
        f[k + 1 :, k] /= f[k, k]
        f[k + 1 :, k + 1 :] -= np.outer(f[k + 1 :, k], f[k, k + 1 :]) * kept[k + 1 :, k + 1 :]
    return np.tril(f, -1) + np.eye(len(f)), np.triu(f)


def incomplete_inverse(a, fill_level=0):
    """ILU's, which is also IC's if the matrix is Hermitian."""
    return np.linalg.inv(np.matmul(*incomplete_lu(a, fill_level)))


def jacobi(t, steps):
    """The matrix that takes b to x."""
    d, x = np.diag(t), np.zeros_like(t)
    for _ in range(steps):
        x = (np.eye(len(t)) - (t - np.diag(d)) @ x) / d[:, None]
    return x


def isai(t, steps):
    m, kept = np.zeros_like(t), np.linalg.matrix_power(t != 0, steps)
    for row, cols in enumerate(map(np.flatnonzero, kept)):
        m[row, cols] = np.linalg.solve(t[np.ix_(cols, cols)].T, cols == row)
    return m


def matrix_of(operator):
    return operator @ np.eye(operator.shape[0], dtype=operator.dtype)


def assert_close(actual, expected, dtype=None):
    tolerance = 200 * np.finfo(dtype or actual.dtype).eps * abs(expected).max()
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)


def assert_equal_on_their_pattern(factors, a):
    """Within the rounding error of each entry's own sum."""
    lower, upper, order = factors.L, factors.U, factors.order
    places = (pattern(lower) | pattern(upper)).nonzero()
    error = abs(lower @ upper - a[order][:, order])[places]
    assert (error <= 50 * np.finfo(a.dtype).eps * (abs(lower) @ abs(upper))[places]).all()
