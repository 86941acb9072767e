"""Linear systems, and the solvers' preconditioners from their definitions."""

import functools
import lzma

import numpy as np
import scipy.io
import scipy.linalg
import scipy.sparse

from tests.python.inverses import dense, incomplete_lu, isai, poisson


def definite(dtype="float64", side=10):
    """Hermitian, with an uneven diagonal. It takes some tens of iterations."""
    scale = scipy.sparse.diags_array(2 + dense(side**2, dtype, seed=7))
    return (scale @ poisson(side) @ scale.conj()).astype(dtype).tocsr().sorted_indices()


def convection(dtype="float64", side=10):
    a = definite(dtype, side)
    return (a + 0.3 * (scipy.sparse.tril(a, -1) - scipy.sparse.triu(a, 1))).astype(dtype).tocsr()


def system(method, dtype="float64"):
    a = definite(dtype) if method == "cg" else convection(dtype)
    return a, dense(a.shape[0], dtype)


@functools.cache
def real_matrix(folder, name):
    with lzma.open(folder / f"{name}.mtx.xz") as file:
        return scipy.sparse.csr_array(scipy.io.mmread(file))


def residual(a, x, b):
    wide = np.result_type(x, np.float64)
    return np.linalg.norm(b.astype(wide) - a.astype(wide) @ x.astype(wide))


def chebyshev(a, degree, largest):
    """(1 - T(scaled D^-1 A) / T(scaled 0)) A^-1, for the interval under 1.1 times `largest`."""
    top, bottom = 1.1 * largest, 1.1 * largest / 30
    values, vectors = np.linalg.eig(a / np.diag(a)[:, None])
    t = np.polynomial.Chebyshev.basis(degree, domain=[bottom, top])
    return (vectors * (1 - t(values) / t(0))) @ np.linalg.inv(vectors) @ np.linalg.inv(a)


def preconditioner(a, name):
    """As a dense matrix. Chebyshev's has the true eigenvalue, which the library only estimates."""
    full = a.toarray()
    d = np.diag(np.diag(full))
    if name == "none":
        return np.eye(len(full))
    if name == "jacobi":
        return np.linalg.inv(d)
    if name == "block-jacobi":
        blocks = [full[at : at + 4, at : at + 4] for at in range(0, len(full), 4)]
        return np.linalg.inv(scipy.linalg.block_diag(*blocks))
    if name == "chebyshev":
        return chebyshev(full, 3, np.linalg.eigvals(np.linalg.solve(d, full)).real.max())
    if name == "sgs":
        return np.linalg.inv(np.tril(full) @ np.linalg.solve(d, np.triu(full)))
    lower, upper = incomplete_lu(a, 1 if name.endswith("fill=1") else 0)
    if name != "isai":
        return np.linalg.inv(lower @ upper)
    if not np.allclose(full, full.conj().T):
        return isai(upper, 1) @ isai(lower, 1)
    inverse = isai(lower * np.sqrt(np.diag(upper)), 1)
    return inverse.conj().T @ inverse
