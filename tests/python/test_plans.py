"""Plans in every framework. The data are small integers, so products are exact."""

import copy
import gc
import json
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse

import sparsetune
from tests.python import inverses

pytestmark = pytest.mark.filterwarnings("ignore:Sparse.*(beta state|invariant)")
ROWS, COLS = 12, 18


def numbers(shape, dtype="float64", seed=0):
    parts = np.random.default_rng(seed).integers(1, 9, (2, *np.atleast_1d(shape)))
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)


def sample(dtype="float64", form="csr"):
    kept = np.random.default_rng(7).random((ROWS, COLS)) < 0.3
    kept[3] = kept[:, 0] = False
    a = scipy.sparse.csr_array(numbers((ROWS, COLS), dtype, 1) * kept)
    return a.tobsr((2, 3)) if form == "bsr" else a.asformat(form)


def assert_multiplies_as(fw, plan, dense):
    for shape in ((dense.shape[1],), (dense.shape[1], 3), (dense.shape[1], 9)):
        x = numbers(shape, dense.dtype.name, 2)
        np.testing.assert_array_equal(fw.host(plan @ fw.array(x)), dense @ x, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_each_value_type_multiplies_and_scales(fw, dtype):
    a = sample(dtype)
    plan = sparsetune.plan(fw.matrix(a))
    assert (plan.shape, plan.nnz, plan.device) == (a.shape, a.nnz, fw.device)
    assert_multiplies_as(fw, plan, a.toarray())
    x, y = numbers(COLS, dtype), numbers(ROWS, dtype)
    alpha, out = 2 + 1j if "complex" in dtype else 2, fw.array(y)
    assert plan.multiply(fw.array(x), out, alpha=alpha, beta=-3) is out
    np.testing.assert_array_equal(fw.host(out), alpha * (a @ x) - 3 * y)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
def test_each_format_takes_values_in_its_own_order(fw, form):
    a = sample(form=form)
    plan = sparsetune.plan(fw.matrix(a))
    assert_multiplies_as(fw, plan, a.toarray())
    a.data[...] = numbers(a.data.shape, seed=3)  # also where blocks and diagonals held zeros
    plan.update_values(fw.values(fw.matrix(a)))
    assert_multiplies_as(fw, plan, a.toarray())
    assert_multiplies_as(fw, plan.T, a.toarray().T)
    a.data *= 2
    plan.update_values(fw.matrix(a))
    assert_multiplies_as(fw, plan.T, a.toarray().T)


@pytest.mark.parametrize("form", ["lil", "dok"])
def test_formats_without_arrays_are_converted(frameworks, form):
    plan = sparsetune.plan(sample(form=form))
    assert_multiplies_as(frameworks("scipy"), plan, sample().toarray())


@pytest.mark.parametrize("widths", ["ii", "ll", "li", "il", "hh"])
def test_indices_of_any_width_are_taken(frameworks, widths):
    a = scipy.sparse.csr_matrix(sample())
    a.indptr, a.indices = a.indptr.astype(widths[0]), a.indices.astype(widths[1])
    assert_multiplies_as(frameworks("scipy"), sparsetune.plan(a), sample().toarray())


def test_unsorted_and_repeated_triplets_add_up(fw):
    a = scipy.sparse.coo_array(([1.0, 2, 4, 8], ([1, 0, 1, 1], [2, 1, 0, 2])), shape=(2, 3))
    assert_multiplies_as(fw, sparsetune.plan(fw.matrix(a)), np.array([[0.0, 2, 0], [4, 0, 9]]))


@pytest.mark.parametrize("shape", [(3, 4), (1, 1), (0, 2), (2, 0)])
def test_empty_matrices_give_zeros(fw, shape):
    plan = sparsetune.plan(fw.matrix(scipy.sparse.csr_array(shape)))
    assert_multiplies_as(fw, plan, np.zeros(shape))


VIEWS = {
    "row-major": lambda m, n: m[:n],
    "column-major": lambda m, n: m.T[:n],
    "some columns": lambda m, n: m[:n, 2:5],
    "some rows": lambda m, n: m.T[1 : n + 1, 2:5],
    "scattered": lambda m, n: m[:n, ::2],
    "one column": lambda m, n: m[:n, 1:2],
    "no column": lambda m, n: m[:n, :0],
    "strided vector": lambda m, n: m[:n, 1],
    "offset vector": lambda m, n: m[1, 1 : n + 1],
}


@pytest.mark.parametrize("dense_cols", [0, 4])
def test_operands_may_have_any_layout(fw, dense_cols):
    a, whole = sample(), numbers((20, 20))
    plan = sparsetune.plan(fw.matrix(a), dense_cols=dense_cols)
    for name, view in VIEWS.items():
        x, product = view(fw.array(whole), COLS), a @ view(whole, COLS)
        np.testing.assert_array_equal(fw.host(plan @ x), product, name)
        target, wanted = fw.array(whole), whole.copy()
        view(wanted, ROWS)[...] += product
        plan.multiply(x, view(target, ROWS), beta=1)
        np.testing.assert_array_equal(fw.host(target), wanted, name)


def test_numpys_odd_arrays_are_multiplied():
    a, x = sample(), numbers(COLS)
    plan = sparsetune.plan(a)
    unaligned = np.frombuffer(b"." + x.tobytes(), offset=1)
    for odd in (x[::-1], unaligned, np.broadcast_to(x[0], COLS), np.broadcast_to(x, (3, COLS)).T):
        np.testing.assert_array_equal(plan @ odd, a @ odd)
    with pytest.raises(ValueError, match="read-only"):
        plan.multiply(x, np.frombuffer(bytes(8 * ROWS)))
    assert (plan @ np.ones((COLS, 3), order="F")).flags.f_contiguous


@pytest.mark.parametrize("form", ["csr", "csc"])
def test_transposes_follow_updates_made_before_and_after(fw, form):
    a = sample("complex128", form)
    plan = sparsetune.plan(fw.matrix(a))
    for seed in (4, 5):
        a.data[:] = numbers(a.nnz, "complex128", seed)
        plan.update_values(fw.array(a.data))
        d = a.toarray()
        for made, dense in (
            (plan.T, d.T),
            (plan.H, d.T.conj()),
            (plan.T.H, d.conj()),
            (plan.H.H, d),
        ):
            assert_multiplies_as(fw, made, dense)
        for x in (numbers(ROWS, "complex128"), numbers((2, ROWS), "complex128")):
            np.testing.assert_array_equal(fw.host(fw.array(x) @ plan), x @ d)
        np.testing.assert_array_equal(fw.host(plan.rmatvec(fw.array(x[0]))), d.T.conj() @ x[0])


def test_a_plan_is_independent_of_its_matrix():
    a = sample()
    plan = sparsetune.plan(a)
    a.data[:] = a.indices[:] = 0
    np.testing.assert_array_equal(plan.T @ np.eye(ROWS), sample().toarray().T)


def test_borrowed_indices_live_as_long_as_the_plan():
    a = sample()
    a.indptr = a.indptr.copy()
    row_ptr = weakref.ref(a.indptr)
    plan = sparsetune.plan(a, variant="csr", borrow=True, transposable=False)
    assert plan.nbytes < sparsetune.plan(a, variant="csr").nbytes
    del a
    assert row_ptr() is not None
    del plan
    assert row_ptr() is None


def test_a_transpose_outlives_its_plan_and_needs_no_collector(fw):
    gc.disable()
    try:
        transpose = sparsetune.plan(fw.matrix(sample())).T
        assert_multiplies_as(fw, transpose.T, sample().toarray())
        family = weakref.ref(transpose._family)
        del transpose
        assert family() is None
    finally:
        gc.enable()


def test_a_closed_plan_refuses_every_use(fw):
    with sparsetune.plan(fw.matrix(sample())) as plan:
        transpose = plan.T
    plan.close()
    for use in (
        lambda: plan @ fw.array(numbers(COLS)),
        lambda: transpose @ fw.array(numbers((ROWS, 2))),
        lambda: transpose.T,
        lambda: plan.update_values(fw.array(sample().data)),
    ):
        with pytest.raises(ValueError, match="closed"):
            use()


def test_threads_may_share_a_plan(fw):
    a = scipy.sparse.csr_array(np.tril(numbers((200, 200))))
    plan = sparsetune.plan(fw.matrix(a), variant="csr5")

    def agrees(seed):
        x = numbers((200, 2) if seed % 3 else 200, seed=seed)
        ours, dense = (plan, a) if seed % 2 else (plan.T, a.T)
        return np.array_equal(fw.host(ours @ fw.array(x)), dense @ x)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, range(60)))


def test_lists_are_taken_where_scipys_own_operators_take_them():
    plan = sparsetune.plan(scipy.sparse.csr_array([[1.0, 2.0], [0.0, 3.0]]))
    assert plan.matvec([10, 100]).tolist() == [210, 300]
    assert plan.rmatvec((10.0, 100.0)).tolist() == [10, 320]
    assert plan.matmat([[10, 1], [100, 0]]).tolist() == [[210, 1], [300, 0]]
    with pytest.raises(ValueError, match="must be a vector"):
        plan.matvec([[10, 1], [100, 0]])


def test_a_dense_tensor_is_told_how_to_become_sparse(frameworks):
    with pytest.raises(TypeError, match=r"a dense one needs \.to_sparse_csr"):
        sparsetune.plan(frameworks("torch_cpu").array(np.eye(2)))


def test_wrong_operands_are_named(fw):
    plan = sparsetune.plan(fw.matrix(sample()), transposable=False)
    x, long = fw.array(numbers(COLS)), fw.array(numbers(COLS + 1))
    single = fw.array(numbers(COLS, "float32"))
    for kind, message, use in (
        (ValueError, r"shape \(19,\).*takes \(18,\)", lambda: plan @ long),
        (ValueError, r"shape \(18, 1, 1\)", lambda: plan @ x.reshape(COLS, 1, 1)),
        (ValueError, r"shape \(18,\), and cannot", lambda: x @ plan),
        (TypeError, "float32.*holds float64", lambda: plan.multiply(single)),
        (TypeError, "is a list, but", lambda: plan @ ([1.0] * COLS)),
        (TypeError, "csr_|must be dense", lambda: plan @ fw.matrix(sample().T.tocsr())),
        (ValueError, r"out has shape \(19,\)", lambda: plan.multiply(x, long)),
        (ValueError, "overlap", lambda: plan.multiply(x, x[:ROWS])),
        (ValueError, "must be an out", lambda: plan.multiply(x, beta=1)),
        (TypeError, "alpha is complex", lambda: plan.multiply(x, alpha=1j)),
        (ValueError, r"values has shape \(18,\)", lambda: plan.update_values(x)),
        (TypeError, "values alone", lambda: plan.update_values(fw.matrix(sample()))),
        (ValueError, "transposable=False", lambda: plan.T),
        (TypeError, "cannot be pickled or copied", lambda: copy.copy(plan)),
    ):
        with pytest.raises(kind, match=message):
            use()


def test_an_update_with_another_pattern_changes_nothing():
    plan, other = sparsetune.plan(sample()), sample() * 2
    other.indices[0] = 0
    with pytest.raises(ValueError, match="another pattern"):
        plan.update_values(other)
    np.testing.assert_array_equal(plan @ np.eye(COLS), sample().toarray())


def test_an_update_with_diagonals_in_another_order_is_refused():
    a = scipy.sparse.dia_array((numbers((2, 5)), [0, 1]), shape=(5, 5))
    swapped = scipy.sparse.dia_array((a.data[::-1], [1, 0]), shape=(5, 5))
    with pytest.raises(ValueError, match="order of entries"):
        sparsetune.plan(a).update_values(swapped)


def damaged(form, **arrays):
    a = sample(form=form)
    for name, change in arrays.items():
        setattr(a, name, change(getattr(a, name)))
    return a


@pytest.mark.parametrize(
    ("matrix", "kind", "message"),
    [
        (np.eye(2), TypeError, "sparse matrix, not a numpy.ndarray"),
        (sample("int64"), TypeError, "holds int64"),
        (scipy.sparse.coo_array([1.0, 2.0]), ValueError, "two dimensions"),
        (damaged("csr", indices=lambda i: i + 1), ValueError, "column out of range"),
        (damaged("csr", indptr=lambda p: p[:-1]), ValueError, "needs 13"),
        (damaged("csr", data=lambda v: v[:-1]), ValueError, "pointers end at"),
        (damaged("csc", indptr=lambda p: p[::-1]), ValueError, "never fall"),
        (damaged("coo", data=lambda v: v[:3]), ValueError, "and 3 values"),
    ],
)
def test_wrong_matrices_are_named(matrix, kind, message):
    with pytest.raises(kind, match=message):
        sparsetune.plan(matrix)


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"effort": "hard"}, ValueError, "'predict' or 'measure'"),
        ({"dense_order": "row"}, ValueError, "'C' or 'F'"),
        ({"expected_calls": -1}, ValueError, "expected_calls is -1"),
        ({"threads": -1}, ValueError, "threads is -1"),
        ({"threads": 2**32}, ValueError, "threads is 4294967296"),
        ({"memory_limit": 1e9}, TypeError, "memory_limit.*integer"),
        ({"memory_limit": 8}, MemoryError, "limit"),
        ({"variant": "nonesuch"}, ValueError, "nonesuch"),
        ({"variant": "csr5", "memory_limit": 8}, sparsetune.DeclinedError, "csr5"),
        ({"profile": "absent.json"}, ValueError, "absent.json"),
    ],
)
def test_wrong_options_are_named(options, kind, message):
    with pytest.raises(kind, match=message):
        sparsetune.plan(sample(), **options)


def test_the_variant_is_forced_measured_or_from_a_profile(fw, tmp_path):
    a, path = fw.matrix(scipy.sparse.csr_array(np.tril(numbers((200, 200))))), tmp_path / "p.json"
    forced = sparsetune.plan(a, variant="sellp")
    assert (forced.variant, forced.source) == ("sellp", "forced")
    with pytest.raises(sparsetune.DeclinedError, match="nothing to save"):
        forced.save_profile(path)
    measured = sparsetune.plan(a, effort="measure")
    measured.save_profile(path)
    assert json.dumps(measured.variant) in path.read_text()
    assert (measured.source, sparsetune.plan(a, profile=path).source) == ("measured", "profile")


def test_constant_values_refuse_an_update_and_keep_their_own(fw):
    a = sample()
    plan = sparsetune.plan(fw.matrix(a), constant_values=True)
    with pytest.raises(sparsetune.DeclinedError, match="constant_values"):
        plan.update_values(fw.array(2 * a.data))
    assert_multiplies_as(fw, plan, a.toarray())
    assert_multiplies_as(fw, plan.T, a.toarray().T)


def test_a_constant_kernel_for_vectors_is_smaller_and_takes_dense_matrices(fw):
    a = sample()
    plan, hinted = (
        sparsetune.plan(fw.matrix(a), variant="slices", constant_values=True, dense_cols=cols)
        for cols in (0, 3)
    )
    assert_multiplies_as(fw, plan, a.toarray())
    assert_multiplies_as(fw, plan.T, a.toarray().T)
    assert hinted.nbytes - plan.nbytes == 8 * (ROWS + COLS)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr"])
@pytest.mark.parametrize("symmetry", ["symmetric", "hermitian"])
def test_one_triangle_stands_for_the_whole(fw, symmetry, form):
    def whole(upper):
        strict = np.triu(upper.toarray(), 1).T
        return upper.toarray() + (strict.conj() if symmetry == "hermitian" else strict)

    a = scipy.sparse.triu(sample("complex128")[:, :ROWS], format=form)
    plan = sparsetune.plan(fw.matrix(a), symmetry=symmetry, triangle="upper")
    assert_multiplies_as(fw, plan, whole(a))
    plan.update_values(fw.array(1j * a.data))
    assert_multiplies_as(fw, plan, whole(1j * a))
    assert_multiplies_as(fw, plan.H, whole(1j * a).conj().T)
    with pytest.raises(ValueError, match="only in its upper triangle"):
        sparsetune.plan(fw.matrix(a), symmetry=symmetry)


def test_a_storage_type_rounds_the_values_and_not_the_vectors(fw):
    thirds, x = np.arange(1, 9) / 3, np.arange(1, 9) / 7
    a = scipy.sparse.diags_array(thirds, format="csr")
    plan = sparsetune.plan(fw.matrix(a), storage="float32")
    np.testing.assert_array_equal(
        fw.host(plan @ fw.array(x)), thirds.astype("float32") * x, strict=True
    )
    plan.update_values(fw.array(x))
    np.testing.assert_array_equal(fw.host(plan @ fw.array(x)), x.astype("float32") * x, strict=True)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_a_plan_gives_its_present_matrix_and_diagonal(fw, form):
    a = inverses.scrambled(inverses.general("complex128")[:-3]).asformat(form)
    given = fw.matrix(a)
    plan = sparsetune.plan(given, variant="ell")
    plan.update_values(2 * fw.values(given))
    for each, expected in ((plan, 2 * a.toarray()), (plan.H, 2 * a.toarray().conj().T)):
        csr = each.tocsr()
        full = csr.toarray() if hasattr(csr, "toarray") else csr.to_dense()
        assert len(fw.values(csr)) == np.count_nonzero(expected)
        np.testing.assert_allclose(fw.host(full), expected)
        np.testing.assert_allclose(fw.host(each.diagonal()), expected.diagonal())


def test_a_plans_matrix_is_mirrored_and_rounded_as_its_products_are():
    a = inverses.hermitian("complex128")
    options = {"symmetry": "hermitian", "triangle": "upper", "storage": "float32"}
    csr = sparsetune.plan(scipy.sparse.triu(a), constant_values=True, **options).tocsr()
    np.testing.assert_array_equal(csr.toarray(), a.toarray().astype("complex64"))
    with pytest.raises(ValueError, match="transposable=False"):
        sparsetune.plan(a, transposable=False).diagonal()


@pytest.mark.parametrize("hints", [{}, {"dense_cols": 64}, {"dense_cols": 8, "dense_order": "F"}])
def test_a_cpu_plan_for_one_call_keeps_the_csr_of_a_matrix_that_has_better_formats(hints):
    """The library takes no sample for it, so no choice may rest on one."""
    band = scipy.sparse.diags_array([1.0, 2.0, 3.0], offsets=[-1, 0, 1], shape=(900, 900))
    a = scipy.sparse.kron(band, np.ones((3, 3)), format="csr")
    once, often = (sparsetune.plan(a, expected_calls=calls, **hints) for calls in (1, 0))
    assert all(variant.startswith("csr") for variant in once.variants.values())
    assert not any(variant.startswith("csr") for variant in often.variants.values())
    np.testing.assert_array_equal(once @ np.ones(2700), a.sum(axis=1))
