"""Kernels that are planned when their kind of operand first comes."""

import json

import numpy as np
import pytest
import scipy.sparse

import sparsetune
from sparsetune._arrays import NumPyArrays

pytestmark = pytest.mark.filterwarnings("ignore:Sparse.*(beta state|invariant)")
RANDOM = np.random.default_rng(3)
A = scipy.sparse.csr_array(
    RANDOM.integers(1, 9, (150, 150)) * (RANDOM.random((150, 150)) < 0.2) * 1.0
)
BLOCK = RANDOM.integers(1, 9, (150, 16)).astype(float)
VECTOR = BLOCK[:, 0].copy()


def assert_multiplies_as(fw, plan, a):
    for x in (VECTOR, BLOCK, np.asfortranarray(BLOCK)):
        np.testing.assert_array_equal(fw.host(plan @ fw.array(x)), a @ x)


def test_each_operand_gets_the_kernel_that_a_hint_would_give(fw):
    default, hinted = (sparsetune.plan(fw.matrix(A), dense_cols=k) for k in (0, 16))
    both = {(0, "C"): default.variant, (16, "C"): hinted.variant}
    for plan in (default, hinted):
        assert len(plan.variants) == 1
        before = plan.nbytes
        for x in (VECTOR, BLOCK, BLOCK[:, :12], VECTOR):
            np.testing.assert_array_equal(fw.host(plan @ fw.array(x)), A @ x)
        assert plan.variants == both
        assert plan.nbytes > before
    assert sparsetune.plan(fw.matrix(A), dense_cols=16, transposable=False).variants == both


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
@pytest.mark.parametrize("dense_cols", [0, 16])
def test_later_kernels_follow_updates_made_before_and_after(fw, form, dense_cols):
    a = A.asformat(form)
    plan = sparsetune.plan(fw.matrix(a), dense_cols=dense_cols)
    for factor in (2, 3):
        plan.update_values(fw.array(factor * a.data))
        assert_multiplies_as(fw, plan, factor * a)
        assert_multiplies_as(fw, plan.T, factor * a.T)


def test_later_kernels_keep_to_the_options(fw):
    a = fw.matrix(A)
    alone = sparsetune.plan(a).nbytes
    for options, has_more in (
        ({"memory_limit": alone}, False),
        ({"memory_limit": 10 * alone}, True),
        ({"memory_limit": 10 * alone, "deterministic": True}, False),
        ({"variant": "csr5"}, False),
        ({"transposable": False}, False),
    ):
        plan = sparsetune.plan(a, **options)
        assert_multiplies_as(fw, plan, A)
        assert (len(plan.variants) > 1) == has_more, options
        assert plan.nbytes <= options.get("memory_limit", np.inf)


def test_blocks_of_a_known_shape_are_still_scaled_and_checked(fw):
    a = A[:100]
    plan, x = sparsetune.plan(fw.matrix(a)), fw.array(BLOCK)
    first, second = plan @ x, plan @ fw.array(2 * BLOCK)
    assert plan.multiply(x, second, alpha=3, beta=-1) is second
    for y in (first, second):
        np.testing.assert_array_equal(fw.host(y), a @ BLOCK)
    with pytest.raises(ValueError, match="overlap"):
        plan.multiply(x, x[:100])
    with pytest.raises(ValueError, match="out has shape"):
        plan.multiply(x, x)
    plan.close()
    with pytest.raises(ValueError, match="closed"):
        plan @ x


def test_narrow_column_major_blocks_keep_to_the_vectors_kernel_on_a_cpu():
    x = np.asfortranarray(np.random.default_rng(1).random((150, 3)))
    plan = sparsetune.plan(A / 7, deterministic=True)
    before = plan @ x
    assert len(plan.variants) == 1
    plan @ np.asfortranarray(BLOCK)
    assert len(plan.variants) == 2
    np.testing.assert_array_equal(plan @ x, before)


def test_the_total_counts_transposes_and_the_copy(fw):
    plan, bare = (sparsetune.plan(fw.matrix(A), transposable=t) for t in (True, False))
    copy = 12 * A.nnz + 4 * (A.shape[0] + 1)
    assert plan.T.nbytes + plan.nbytes + copy == plan.total_nbytes
    assert bare.total_nbytes == bare.nbytes


def test_a_deterministic_product_does_not_depend_on_those_before_it(fw):
    a, wide = fw.matrix(A / 7), np.random.default_rng(1).random((150, 200))
    blocks = [fw.array(wide[:, :k].copy()) for k in (1, 2, 5, 8, 9, 32, 33, 200)]
    rising, falling = (sparsetune.plan(a, deterministic=True) for _ in range(2))
    products = [fw.host(rising @ x) for x in blocks]
    for x, product in zip(blocks[::-1], products[::-1], strict=True):
        np.testing.assert_array_equal(fw.host(falling @ x), product)
    assert rising.variants == falling.variants


def test_every_measured_kernel_is_saved(fw, tmp_path):
    plan = sparsetune.plan(fw.matrix(A), effort="measure")
    plan @ fw.array(BLOCK)
    plan.save_profile(tmp_path / "p.json")
    assert json.dumps("dense_cols=16,order=row") in (tmp_path / "p.json").read_text()
    assert sparsetune.plan(fw.matrix(A), profile=tmp_path / "p.json").source == "profile"


def test_nothing_is_planned_during_a_capture(frameworks, monkeypatch):
    plan = sparsetune.plan(A)
    with monkeypatch.context() as patch:
        patch.setattr(NumPyArrays, "capturing", lambda _: True)
        assert_multiplies_as(frameworks("scipy"), plan, A)
        with pytest.raises(ValueError, match="during a graph capture"):
            plan.transpose()
    assert len(plan.variants) == 1
    assert_multiplies_as(frameworks("scipy"), plan, A)
    assert len(plan.variants) == 3


def test_kernels_that_a_captured_update_missed_fetch_its_values(frameworks, monkeypatch):
    plan = sparsetune.plan(A)
    with monkeypatch.context() as patch:
        patch.setattr(NumPyArrays, "capturing", lambda _: True)
        plan.update_values(A.data)
    for factor in (1, 2, 3):
        plan._family.matrix.data[:] = factor * A.data  # as a replay does
        np.testing.assert_array_equal(plan @ BLOCK, factor * A @ BLOCK)
        assert_multiplies_as(frameworks("scipy"), plan.T, factor * A.T)
