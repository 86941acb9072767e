"""Sparse times sparse, against SciPy."""

import functools
import lzma
import operator

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import sparsetune

DTYPES = ["float32", "float64", "complex64", "complex128"]
VARIANTS = ["csr", "adaptive", "adaptive:dense=0", "adaptive:blocks=0,list=64"]
GPU_VARIANTS = [
    "binned:blocks=1",
    "binned:list=1",
    "binned:capacity=128,places=1",
    "binned:terms=256,ordered=1",
]


@pytest.fixture(params=["scipy", "cupy"])
def fw(request, frameworks):
    return frameworks(request.param)


def variants_of(fw):
    return VARIANTS if fw.device == "cpu" else GPU_VARIANTS


def with_values(a, values):
    return sp.csr_array((values, a.indices.copy(), a.indptr.copy()), shape=a.shape)


def randomised(a, dtype="float64", seed=0):
    a = sp.csr_array(a)
    parts = np.random.default_rng(seed).uniform(-1, 1, (2, a.nnz))
    values = parts[0] + 1j * parts[1] if dtype.startswith("complex") else parts[0]
    return with_values(a, values.astype(dtype))


def scattered(rows, cols, longest, seed=0):
    """Rows of 0 to `longest` entries, unsorted and with repeats."""
    rng = np.random.default_rng(seed)
    row_ptr = np.concatenate([[0], np.cumsum(rng.integers(0, longest + 1, rows))])
    columns = rng.integers(0, cols, row_ptr[-1])
    return sp.csr_array((rng.uniform(-1, 1, len(columns)), columns, row_ptr), shape=(rows, cols))


def assert_is_product(c, *factors):
    """SciPy drops zeros, so the pattern comes from a product of ones, which counts the terms."""
    c = c if sp.issparse(c) else c.get()

    def product(change):
        changed = (with_values(m, change(m.data)) for m in map(sp.csr_array, factors))
        return functools.reduce(operator.matmul, changed)

    terms = product(lambda values: np.ones(len(values)))
    terms.sort_indices()
    assert c.shape == terms.shape
    np.testing.assert_array_equal(c.indptr, terms.indptr)
    np.testing.assert_array_equal(c.indices, terms.indices)
    wide = np.result_type(c.dtype, np.float64)
    bound = product(lambda v: abs(v.astype(wide))).multiply(terms) * (4 * np.finfo(c.dtype).eps)
    error = abs(sp.csr_array(c) - product(lambda values: values.astype(wide)))
    assert np.isfinite(c.data).all()
    assert not ((error - bound).data > np.finfo(c.dtype).tiny).any()


def grid(n):
    line = sp.diags_array([1.0, 1, 1], offsets=[-1, 0, 1], shape=(n, n))
    return sp.kron(line, line, "csr")


def nodes_of_many_sizes():
    """Twins, from one to nine of them, whose rows are unsorted too."""
    node_of = np.repeat(np.arange(45), np.arange(45) % 9 + 1)
    return sp.csr_array(scattered(45, 45, 5)[node_of][:, node_of])


def one_huge_row():
    a = sp.lil_array(scattered(2, 40_000, 9))
    a[1, :] = 1
    return a


def one_full_row(size):
    return sp.vstack([np.ones((1, size)), sp.eye_array(size, format="csr")[1:]], "csr")


SHAPES = {
    "scattered": lambda: (scattered(700, 500, 12), scattered(500, 900, 12, 1)),
    "long rows": lambda: (scattered(60, 50, 30), scattered(50, 3_000, 200, 1)),
    "grid": lambda: (grid(30), grid(30)),
    "grid and scattered": lambda: (grid(20), sp.vstack([grid(20)[:200], scattered(200, 400, 9)])),
    "blocks": lambda: (sp.kron(grid(5), np.ones((3, 3)), "csr"),) * 2,
    "twins": lambda: (nodes_of_many_sizes(),) * 2,
    "a huge row": lambda: (one_huge_row(), scattered(40_000, 200_000, 3)),
    "a huge row of B": lambda: (scattered(5, 2, 2), one_huge_row()),
    "huge rows of both": lambda: (one_full_row(70_000),) * 2,
    "mostly empty columns": lambda: (scattered(90, 80, 6), scattered(80, 300_000, 6)),
    "an empty A": lambda: (sp.csr_array((4, 5)), scattered(5, 6, 3)),
    "an empty B": lambda: (scattered(4, 5, 3), sp.csr_array((5, 6))),
    "no columns": lambda: (scattered(4, 5, 3), sp.csr_array((5, 0))),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_method_gives_the_structural_product(fw, shape):
    patterns = SHAPES[shape]()
    for dtype in DTYPES:
        a, b = (randomised(m, dtype, seed) for seed, m in enumerate(patterns))
        for variant in variants_of(fw):
            c = sparsetune.spgemm(fw.matrix(a), fw.matrix(b), variant=variant, threads=3)
            assert_is_product(c, a, b)


@pytest.mark.parametrize("isa", ["plain", "avx2"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_galerkin_product_conjugates_p(fw, monkeypatch, dtype, isa):
    monkeypatch.setenv("SPARSETUNE_ISA", isa)
    twins = nodes_of_many_sizes()
    for a, p in [
        (scattered(900, 900, 9), scattered(900, 70, 4)),
        (twins, twins[:, :100]),
        (grid(6), scattered(36, 70_000, 2)),
        (grid(3), sp.csr_array((9, 2))),
        (sp.csr_array((9, 9)), scattered(9, 2, 2)),
    ]:
        a, p = randomised(a, dtype), randomised(p, dtype, 1)  # noqa: PLW2901
        for variant in variants_of(fw):
            c = sparsetune.galerkin(fw.matrix(a), fw.matrix(p), variant=variant)
            assert_is_product(c, p.conj().T, a, p)


@pytest.mark.parametrize(
    "name", ["bcsstk14", "adder_dcop_05", "zenios", "illc1850", "young1c", "power", "cryg2500"]
)
def test_real_matrices(fw, real_matrices, name):
    with lzma.open(real_matrices / f"{name}.mtx.xz") as file:
        a = sp.csr_array(scipy.io.mmread(file))
    b = a if a.shape[0] == a.shape[1] else a.T
    left, right = fw.matrix(a), fw.matrix(b)
    assert_is_product(sparsetune.spgemm(left, right), a, b)
    assert_is_product(sparsetune.SparseProduct(left, right).multiply(left, right), a, b)
    if b is a:
        p = a[:, ::5]
        assert_is_product(sparsetune.galerkin(left, fw.matrix(p)), p.conj().T, a, p)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_bits_do_not_depend_on_the_threads(variant):
    a = randomised(sp.block_diag([scattered(3_000, 3_000, 12), nodes_of_many_sizes()], "csr"))
    one, three = (sparsetune.galerkin(a, a, variant=variant, threads=n) for n in (1, 3))
    assert one.data.tobytes() == three.data.tobytes()


@pytest.mark.parametrize("options", [{"expected_calls": 0}, {"variant": "binned:ordered=1"}])
def test_a_gpu_repeats_its_bits_for_many_calls_or_in_a_fixed_order(frameworks, options):
    a = frameworks("cupy").matrix(scattered(300, 300, 90))
    results = {sparsetune.spgemm(a, a, **options).data.get().tobytes() for _ in range(4)}
    assert len(results) == 1


def test_a_gpu_goes_by_rows_where_they_are_many_long_and_light(frameworks):
    size, offsets = 12_000, range(-12, 13)
    band = sp.diags_array([1.0] * len(offsets), offsets=offsets, shape=(size, size), format="csr")
    a = frameworks("cupy").matrix(band)
    with sparsetune.SparseProduct(a, a) as product:
        terms = np.diff(band.indptr)[band.indices].sum()
        assert 2 * terms < product.nbytes < 4 * terms  # places, and no list
        assert (product.multiply(a, a).get() != band @ band).nnz == 0


def test_zeros_keep_their_entries_and_infinities_their_places(fw):
    a = fw.matrix(sp.csr_array(([1.0, -1, 0, np.inf], [0, 1, 0, 1], [0, 2, 3, 4]), shape=(3, 2)))
    for variant in variants_of(fw):
        c = sparsetune.spgemm(a, fw.matrix(sp.csr_array([[2.0, 0], [2, 3]])), variant=variant)
        assert (c.indptr.tolist(), c.indices.tolist()) == ([0, 2, 3, 5], [0, 1, 0, 0, 1])
        assert c.data.tolist() == [0, -3, 0, np.inf, np.inf]


def test_the_most_columns_take_little_memory(fw):
    cols = 2**31 - 2**21
    b = fw.matrix(sp.csr_array(([1.0, 2, 3], [cols - 1, 5, cols - 1], [0, 2, 3]), shape=(2, cols)))
    c = sparsetune.spgemm(fw.matrix(sp.csr_array([[1.0, 10]])), b, memory_limit=2**20)
    assert (c.shape, c.indices.tolist(), c.data.tolist()) == ((1, cols), [5, cols - 1], [2, 31])


@pytest.mark.parametrize("galerkin", [False, True])
def test_new_values_reuse_the_patterns(fw, galerkin):
    first = scattered(300, 300, 8), scattered(300, 40, 3, 1)
    new = randomised(first[0], seed=5), randomised(first[1], seed=6)
    factors = (new[1].T, *new) if galerkin else new
    a, b, new_a, new_b = map(fw.matrix, (*first, *new))
    with sparsetune.SparseProduct(a, b, galerkin=galerkin) as product:
        c = product.multiply(a, b)
        assert (product.shape, product.nnz) == (c.shape, c.nnz)
        a.indices[:] = 0  # it has its own copy
        assert product.values(new_a, new_b, out=c.data) is c.data
        assert_is_product(c, *factors)
        assert_is_product(product.multiply(new_a.data, new_b.data), *factors)
        new_a.sum_duplicates()
        assert_is_product(product.multiply(new_a, new_b.tocsc()), *factors)
        with pytest.raises(ValueError, match="A has another pattern"):
            product.values(fw.matrix(scattered(300, 300, 8, 9)), b)
        with pytest.raises(ValueError, match=f"A must be a sparse matrix or {a.nnz} values"):
            product.values(a.data[1:], b)
        with pytest.raises(TypeError, match="complex128, but the product is in float64"):
            product.values(new_a, b.data * 1j)
        with pytest.raises(ValueError, match="contiguous array of"):
            product.values(new_a, b, out=c.data[1:])
    with pytest.raises(ValueError, match="closed"):
        product.multiply(new_a, b)


def test_both_matrices_are_on_one_device(frameworks):
    with pytest.raises(ValueError, match="B is on cpu, but the product on cuda:0"):
        sparsetune.spgemm(frameworks("cupy").matrix(grid(3)), grid(3))


def test_any_format_and_type_is_taken():
    dense = np.arange(16).reshape(4, 4) % 3
    for form in ("csc", "coo", "bsr", "lil", "dok"):
        c = sparsetune.spgemm(sp.csr_matrix(dense).asformat(form), sp.coo_array(dense))
        assert (type(c), c.dtype) == (sp.csr_matrix, np.float64)
        np.testing.assert_array_equal(c.toarray(), dense @ dense)
    c = sparsetune.spgemm(sp.csr_array(dense, dtype="float32"), sp.csr_array(1j * dense))
    assert (type(c), c.dtype) == (sp.csr_array, np.complex128)
    np.testing.assert_array_equal(c.toarray(), 1j * dense @ dense)


def test_refusals_name_their_cause(fw):
    a = fw.matrix(scattered(3, 4, 2))
    with pytest.raises(ValueError, match="A is 3 x 4, so B needs 4 rows, but has 3"):
        sparsetune.spgemm(a, a)
    with pytest.raises(TypeError, match=r"B is a numpy\.ndarray"):
        sparsetune.spgemm(a, np.ones((4, 4)))
    with pytest.raises(TypeError, match="'storage'"):
        sparsetune.spgemm(a, a.T, storage="float32")
    column = sp.csr_array(np.ones((100_000, 1)))
    with pytest.raises(MemoryError, match="10000000000 entries"):
        sparsetune.spgemm(fw.matrix(column), fw.matrix(column.T))
