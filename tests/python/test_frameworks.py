"""What is particular to one framework: solvers, autograd, streams and graphs."""

import importlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.linalg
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


def test_scipys_routines_in_double_precision_take_a_single_plan():
    from scipy.sparse import linalg

    a = scipy.sparse.triu(A / 7, format="csr").astype("f")
    plan, dense = sparsetune.plan(a), a.toarray().astype("d")
    found = linalg.expm_multiply(plan, X, traceA=dense.trace())
    np.testing.assert_allclose(found, scipy.linalg.expm(dense) @ X, rtol=1e-12)
    assert linalg.onenormest(plan) == pytest.approx(np.linalg.norm(dense, 1), rel=1e-12)


@pytest.mark.parametrize("held", "fdFD")
def test_types_are_promoted_as_by_scipys_matrices(solving, held):
    fw, _ = solving
    a = (scipy.sparse.triu(A, format="csr") * (1 + 2j if held in "FD" else 1)).astype(held)
    plan = sparsetune.plan(fw.matrix(a))
    for _ in range(2):
        for given in "?bilfdFD":
            fine = 2.0**-30 if given in "dD" else 0  # which single precision would lose
            x = (X + fine + (1j if given in "FD" else 0)).astype(given)
            for v in (x, np.tile(x, (5, 1)).T.copy()):
                np.testing.assert_array_equal(fw.host(plan @ fw.array(v)), a @ v, strict=True)
            np.testing.assert_array_equal(fw.host(fw.array(x) @ plan), x @ a, strict=True)
        a.data *= 2
        plan.update_values(fw.array(a.data))


def test_an_operand_that_cannot_be_promoted_is_never_rounded():
    single = A.astype("f")
    with pytest.raises(TypeError, match="holds float64, but the plan holds float32"):
        sparsetune.plan(single, transposable=False) @ X
    with pytest.raises(TypeError, match="holds object"):
        sparsetune.plan(single) @ X.astype(object)
    with pytest.raises(MemoryError, match="limit"):
        sparsetune.plan(single, memory_limit=sparsetune.plan(single).nbytes) @ X


def test_gradients_are_never_silently_dropped(tensors):
    plan, x = sparsetune.plan(tensors.matrix(A)), tensors.array(X).requires_grad_()
    with pytest.raises(ValueError, match="x requires a gradient"):
        plan.multiply(x, tensors.array(X))
    a = tensors.matrix(A).requires_grad_()
    with pytest.raises(ValueError, match="values require a gradient"):
        sparsetune.plan(a).multiply(tensors.array(X), tensors.array(X))
    with tensors.xp.no_grad():
        np.testing.assert_array_equal(tensors.host(sparsetune.plan(a) @ x), A @ X)


def test_a_scalars_gradient_is_never_dropped(tensors):
    plan, one = sparsetune.plan(tensors.matrix(A)), tensors.array(1.0).requires_grad_()
    with pytest.raises(ValueError, match="alpha requires a gradient"):
        plan.multiply(tensors.array(X), tensors.array(X), alpha=one)
    plan.multiply(tensors.array(X), alpha=one).sum().backward()
    assert one.grad == (A @ X).sum()


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_forward_derivatives_are_never_dropped(tensors):
    torch, x = tensors.xp, tensors.array(X)
    plan, forward = sparsetune.plan(tensors.matrix(A)), torch.autograd.forward_ad
    plan @ tensors.array(np.eye(N))
    with forward.dual_level(), torch.no_grad():  # which does not stop these
        dual, block, values = (
            forward.make_dual(tensors.array(v), tensors.array(v)) for v in (X, np.eye(N), A.data)
        )
        for name, use in (
            ("x", lambda: plan.multiply(dual, x.clone())),
            ("x", lambda: plan.multiply(block, tensors.array(np.eye(N)))),
            ("out", lambda: plan.multiply(x, dual)),
            ("beta", lambda: plan.multiply(x, x.clone(), beta=dual[1])),
            ("values", lambda: plan.update_values(values)),
        ):
            with pytest.raises(ValueError, match=f"{name} has a forward-mode derivative"):
                use()
        np.testing.assert_array_equal(tensors.host(plan @ dual.detach()), A @ X)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("shape", [(N,), (N, 5)])
def test_no_tracer_or_transform_takes_a_write_to_out_for_a_constant(tensors, shape):
    torch, x = tensors.xp, tensors.array(np.ones(shape))
    make_fx = importlib.import_module("torch.fx.experimental.proxy_tensor").make_fx
    plan, out = sparsetune.plan(tensors.matrix(A)), x.clone()

    def product(v):
        return plan.multiply(v, out).sum()

    def update(v):
        plan.update_values(v)

    class Layer(torch.nn.Module):
        def forward(self, v):
            return product(v)

    product(x)  # later ones take the short way
    for cause, use in (
        ("torch.jit.trace", lambda: torch.jit.trace(product, x)),
        ("make_fx", lambda: make_fx(product)(x)),
        ("make_fx", lambda: make_fx(product, pre_dispatch=True)(x)),
        ("make_fx", lambda: make_fx(product, tracing_mode="fake")(x)),
        ("torch.jit.trace", lambda: torch.jit.trace(update, tensors.array(A.data))),
        ("make_fx", lambda: make_fx(update)(tensors.array(A.data))),
        ("torch.export", lambda: torch.export.export(Layer(), (x,), strict=False)),
        ("torch.func", lambda: torch.func.jvp(product, (x,), (x,))),
        ("torch.func", lambda: torch.func.grad(product)(x)),
        ("torch.func", lambda: torch.func.vmap(product)(x[None])),
        ("torch.func", lambda: torch.func.functionalize(product)(x)),
    ):
        with pytest.raises(ValueError, match=cause):
            use()
    with torch.device(tensors.device):  # a mode that records nothing
        assert product(x) == (A @ np.ones(shape)).sum()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("shape", [(N,), (N, 5)])
def test_compiled_code_calls_the_plan_each_time(tensors, shape):
    plan = sparsetune.plan(tensors.matrix(A))
    compiled = tensors.xp.compile(lambda v: (plan @ (v + 1)) * 2, backend="aot_eager")
    for factor in (1, 2, 3):
        x = factor * np.ones(shape)
        plan.update_values(tensors.array(factor * A.data))
        found = tensors.host(compiled(tensors.array(x)))
        np.testing.assert_array_equal(found, 2 * factor * A @ (x + 1))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_function_of_the_callers_may_supply_the_derivatives(tensors):
    torch, a = tensors.xp, scipy.sparse.triu(A, format="csr")
    plan = sparsetune.plan(tensors.matrix(a))

    class Product(torch.autograd.Function):
        forward = jvp = staticmethod(lambda _, v: plan @ v)
        backward = staticmethod(lambda _, v: plan.T @ v)

    x = tensors.array(X).requires_grad_()
    assert torch.autograd.gradcheck(Product.apply, x, check_forward_ad=True, fast_mode=True)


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


def test_a_torch_result_is_an_ordinary_tensor(tensors):
    fw = tensors
    plan, x = sparsetune.plan(fw.matrix(A[:-3])), fw.array(X)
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


def test_kernels_planned_after_a_capture_follow_its_updates(frameworks):
    fw = frameworks("cupy")
    a, block = scipy.sparse.triu(A, format="csr"), np.tile(X, (16, 1)).T.copy()
    plan, x, values = sparsetune.plan(fw.matrix(a)), fw.array(block), fw.array(a.data)
    with fw.xp.cuda.Stream() as stream:
        stream.begin_capture()
        plan.update_values(values)
        y = plan @ x  # by the kernel for vectors, since nothing can be planned now
        with pytest.raises(ValueError, match="during a graph capture"):
            plan.transpose()
        graph = stream.end_capture()
        for factor in (2, 3):
            values.set(factor * a.data)
            graph.launch(stream)
            np.testing.assert_array_equal(fw.host(y), factor * a @ block)
            np.testing.assert_array_equal(fw.host(plan @ x), factor * a @ block)
            np.testing.assert_array_equal(fw.host(plan.T @ fw.array(X)), factor * a.T @ X)
    assert len(plan.variants) == 2


def test_a_torch_cuda_graph_captures_a_block_that_was_planned_at_first_use(frameworks):
    fw = frameworks("torch_cuda")
    plan, graph = sparsetune.plan(fw.matrix(A)), fw.xp.cuda.CUDAGraph()
    block = np.tile(X, (16, 1)).T.copy()
    x = fw.array(0 * block)
    plan @ x
    with fw.xp.cuda.graph(graph):
        y = plan @ x
    x.copy_(fw.array(block))
    plan.update_values(fw.array(2 * A.data))
    graph.replay()
    np.testing.assert_array_equal(fw.host(y), 2 * A @ block)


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
