"""What is particular to one framework: solvers, autograd, streams and graphs."""

import importlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse

import sparsetune

pytestmark = pytest.mark.filterwarnings("ignore:Sparse.*(beta state|invariant)")
N = 40
A = scipy.sparse.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(N, N), format="csr")
X = np.arange(N, dtype=float)


@pytest.fixture(params=["scipy", "cupy"])
def solving(request, frameworks):
    fw = frameworks(request.param)
    prefix = "cupyx." if request.param == "cupy" else ""
    return fw, importlib.import_module(f"{prefix}scipy.sparse.linalg")


@pytest.mark.parametrize("solver", ["cg", "gmres", "lsmr"])
def test_solvers_take_a_plan(solving, solver):
    fw, linalg = solving
    a = A if solver == "cg" else scipy.sparse.triu(A, format="csr")
    x = getattr(linalg, solver)(sparsetune.plan(fw.matrix(a)), fw.array(a @ X))[0]
    np.testing.assert_allclose(fw.host(x), X, atol=0.01)


def test_eigenvalues_are_found(solving):
    fw, linalg = solving
    found = linalg.eigsh(sparsetune.plan(fw.matrix(A)), k=1, return_eigenvectors=False)
    assert fw.host(found) == pytest.approx([3 + 2 * np.cos(np.pi / (N + 1))])


def test_a_plan_is_a_linear_operator(solving):
    fw, linalg = solving
    a = A[:-3]
    plan = sparsetune.plan(fw.matrix(a))
    assert isinstance(plan, sparsetune.Plan)
    assert linalg.aslinearoperator(plan) is plan
    normal = plan.H @ plan + 2 * (linalg.aslinearoperator(fw.matrix(a.T.tocsr())) @ plan)
    np.testing.assert_array_equal(fw.host(normal @ fw.array(X)), 3 * a.T @ a @ X)
    np.testing.assert_array_equal(fw.host(plan.matvec(fw.array(X.astype("f")))), a @ X)
    np.testing.assert_array_equal(fw.host(plan.matvec(fw.array(X + 2j))), a @ (X + 2j))
    with pytest.raises(ValueError, match="one column"):
        plan.matvec(fw.array(np.eye(N)))


def test_scipys_other_routines_take_a_plan():
    from scipy.sparse import linalg

    a = A + 1j * scipy.sparse.triu(A, format="csr")
    plan = sparsetune.plan(a)
    for solve in (linalg.bicg, linalg.qmr, linalg.lsqr):
        np.testing.assert_allclose(solve(plan, X)[0], np.linalg.solve(a.toarray(), X), atol=0.01)
    largest = linalg.svds(plan, k=1, return_singular_vectors=False)
    assert largest == pytest.approx([np.linalg.norm(a.toarray(), 2)])


@pytest.fixture(params=["torch_cpu", "torch_cuda"])
def tensors(request, frameworks):
    return frameworks(request.param)


def test_gradients_are_never_silently_dropped(tensors):
    plan, x = sparsetune.plan(tensors.matrix(A)), tensors.array(X).requires_grad_()
    with pytest.raises(ValueError, match="x requires a gradient"):
        plan @ x
    a = tensors.matrix(A).requires_grad_()
    with pytest.raises(ValueError, match="matrix requires a gradient"):
        sparsetune.plan(a)
    with tensors.xp.no_grad():
        np.testing.assert_array_equal(tensors.host(sparsetune.plan(a) @ x), A @ X)


def test_autograd_sees_that_out_was_written(tensors):
    plan, out = sparsetune.plan(tensors.matrix(A)), tensors.array(X)
    loss = (tensors.array(X).requires_grad_() * out).sum()
    plan.multiply(tensors.array(X), out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_lazy_conjugates_and_wide_indices_are_resolved(tensors):
    a, z = (A * (1 + 2j)).tocsr(), X * (3 - 1j)
    a.indptr, a.indices = a.indptr.astype("l"), a.indices.astype("l")
    with tensors.xp.inference_mode():
        plan = sparsetune.plan(tensors.matrix(a))
    np.testing.assert_array_equal(tensors.host(plan @ tensors.array(z).conj()), a @ z.conj())
    plan.update_values(tensors.array(a.data).conj())
    for made in (plan, plan.T):
        np.testing.assert_array_equal(tensors.host(made @ tensors.array(z)), a.conj() @ z)


def test_a_tensor_on_another_device_is_refused(tensors):
    other = "meta" if tensors.device == "cpu" else "cpu"
    with pytest.raises(ValueError, match=f"x is on {other}, but the plan is on {tensors.device}"):
        sparsetune.plan(tensors.matrix(A)) @ tensors.array(X).to(other)


def test_host_arrays_are_refused_by_cupy_plans(frameworks):
    with pytest.raises(TypeError, match=r"numpy\.ndarray.*cupy\.ndarray on cuda:0"):
        sparsetune.plan(frameworks("cupy").matrix(A)) @ X


@pytest.mark.parametrize("name", ["torch_cpu", "torch_cuda"])
@pytest.mark.parametrize("has_private_calls", [True, False])
def test_a_torch_result_is_an_ordinary_tensor(frameworks, monkeypatch, name, has_private_calls):
    fw = frameworks(name)
    a, x = fw.matrix(A[:-3]), fw.array(X)
    with monkeypatch.context() as patch:
        if not has_private_calls:
            patch.delattr(fw.xp._C, "_dynamo")
        plan = sparsetune.plan(a)
    y = plan @ x
    assert (type(y), y.device, y.dtype, y.is_inference()) == (type(x), x.device, x.dtype, False)
    weight = fw.array(np.ones(N - 3)).requires_grad_()
    (y * weight).sum().backward()
    np.testing.assert_array_equal(fw.host(weight.grad), A[:-3] @ X)
    with fw.xp.inference_mode():
        assert (plan @ x).is_inference()


def test_a_cupy_graph_captures_updates_and_products(frameworks):
    fw = frameworks("cupy")
    plan, x, values = sparsetune.plan(fw.matrix(A)), fw.array(0 * X), fw.array(A.data)
    dropped = sparsetune.plan(fw.matrix(A))
    with fw.xp.cuda.Stream() as stream:
        stream.begin_capture()
        del dropped  # must not wait for the GPU now
        plan.update_values(values)
        y = plan @ x
        graph = stream.end_capture()
        x.set(X)
        values.set(2 * A.data)
        graph.launch(stream)
        np.testing.assert_array_equal(fw.host(y), 2 * A @ X)
    np.testing.assert_array_equal(fw.host(plan @ x), 2 * A @ X)


def test_a_cupy_graph_keeps_the_copies_that_it_writes(frameworks):
    fw = frameworks("cupy")
    plan, both, y = sparsetune.plan(fw.matrix(A)), fw.array(np.c_[X, X]), fw.array(0 * X)
    with fw.xp.cuda.Stream() as stream:
        plan.multiply(both[:, 0], out=y)  # leaves the copy's memory in the stream's pool
        stream.begin_capture()
        plan.multiply(both[:, 0], out=y)
        graph = stream.end_capture()
        later, y[:] = fw.xp.zeros(N), 0
        graph.launch(stream)
        np.testing.assert_array_equal(fw.host(y), A @ X)
        np.testing.assert_array_equal(fw.host(later), 0 * X)


@pytest.fixture
def late_update(frameworks):
    """CuPy, a plan, and a function that doubles its values after a while on the current stream."""
    fw = frameworks("cupy")
    plan, values = sparsetune.plan(fw.matrix(A)), fw.array(2 * A.data)
    spin = fw.xp.RawKernel(
        'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 4e8;) {} }',
        "spin",
    )
    spin.compile()
    plan.update_values(fw.array(A.data))  # loading a kernel may wait for the GPU
    fw.host(plan @ fw.array(X))
    return fw, plan, lambda: (spin((1,), (1,), ()), plan.update_values(values))


def test_a_capture_does_not_forget_the_update_on_another_stream(late_update):
    fw, plan, update = late_update
    x, y = fw.array(X), fw.array(X)
    first, second = (fw.xp.cuda.Stream(non_blocking=True) for _ in range(2))
    with first:
        update()
    with second:
        second.begin_capture()
        plan.multiply(x, out=y)
        second.end_capture()
        np.testing.assert_array_equal(fw.host(plan.multiply(x, out=y)), 2 * A @ X)


def test_threads_take_turns_on_their_own_default_streams(late_update):
    fw, plan, update = late_update
    x, y = fw.array(X), fw.array(X)

    def on_own_stream(work):
        with fw.xp.cuda.Stream.ptds:
            return work()

    with ThreadPoolExecutor(1) as other:
        on_own_stream(update)
        product = other.submit(on_own_stream, lambda: fw.host(plan.multiply(x, out=y)))
        np.testing.assert_array_equal(product.result(), 2 * A @ X)


def test_a_torch_cuda_graph_captures_products(frameworks):
    fw = frameworks("torch_cuda")
    plan, x, graph = sparsetune.plan(fw.matrix(A)), fw.array(0 * X), fw.xp.cuda.CUDAGraph()
    dropped = sparsetune.plan(fw.matrix(A))
    with fw.xp.cuda.graph(graph):
        del dropped  # must not wait for the GPU now
        y = plan @ x
    x.copy_(fw.array(X))
    graph.replay()
    np.testing.assert_array_equal(fw.host(y), A @ X)
    np.testing.assert_array_equal(fw.host(plan @ x), A @ X)


def test_a_new_torch_cuda_stream_waits_for_an_update_on_the_old(frameworks):
    fw = frameworks("torch_cuda")
    cuda = fw.xp.cuda
    plan, x, values = sparsetune.plan(fw.matrix(A)), fw.array(X), fw.array(2 * A.data)
    first, second = cuda.Stream(), cuda.Stream()
    with cuda.stream(second):
        plan @ x  # allocating for the first time may wait for the GPU
    with cuda.stream(first):
        cuda._sleep(100_000_000)
        plan.update_values(values)
    with cuda.stream(second):
        np.testing.assert_array_equal(fw.host(plan @ x), 2 * A @ X)
