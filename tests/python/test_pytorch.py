"""A plan as an operator and a module of PyTorch's, against the same matrix made dense."""

import copy
import gc
import io
import pickle
import runpy
import weakref
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest

import sparsetune

torch = pytest.importorskip("torch", minversion="2.10")
same = torch.testing.assert_close

pytestmark = pytest.mark.filterwarnings(
    "ignore:Sparse.*(beta state|invariant)",
    "ignore:.*torch.jit",
    "ignore::torch.jit.TracerWarning",
)
ROOT = Path(__file__).resolve().parents[2]
# Unsorted, with a repeat and an empty row.
SHAPE, ROWS, COLS = (4, 6), [0, 0, 0, 2, 2, 3, 3, 3], [5, 0, 5, 3, 1, 4, 2, 0]


class Case:
    def __init__(self, device, dtype=torch.float64, layout="csr", **options):
        self.device, self.dtype, self.seed = device, dtype, torch.Generator().manual_seed(1)
        order = slice(None) if layout == "csr" else [3, 7, 0, 5, 1, 6, 2, 4]
        self.indices = torch.tensor([ROWS, COLS], device=device)[:, order]
        self.values = self.random(len(ROWS))
        if layout == "csr":
            row_ptr = torch.tensor([0, 3, 3, 5, 8], device=device)
            self.matrix = torch.sparse_csr_tensor(row_ptr, self.indices[1], self.values, SHAPE)
        else:
            self.matrix = torch.sparse_coo_tensor(self.indices, self.values, SHAPE)
        self.plan = sparsetune.plan(self.matrix, **options)

    def random(self, *shape, grad=False):
        made = torch.randn(shape, generator=self.seed, dtype=self.dtype)
        return made.to(self.device).requires_grad_(grad)

    def dense(self, values=None):
        values = self.values if values is None else values
        rows, cols = (
            torch.eye(size, dtype=values.dtype, device=self.device)[ends]
            for size, ends in zip(SHAPE, self.indices, strict=True)
        )
        return (rows.T * values) @ cols

    def by_dense(self, x, values=None):
        return self.dense(values) @ x


@pytest.fixture
def case(tensors):
    return Case(tensors.device)


def with_gradients(function, *inputs):
    y = function(*inputs)
    return y, torch.autograd.grad(y.sin().abs().sum(), inputs)


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize(("layout", "width"), [("csr", ()), ("coo", (5,))])
def test_derivatives_match_finite_differences(tensors, dtype, layout, width):
    c = Case(tensors.device, dtype, layout, deterministic=True)
    x, y, values = (c.random(*shape, grad=True) for shape in ((6, *width), (4, *width), (8,)))
    for function, inputs in (
        (c.plan, (x,)),
        (c.plan, (x, values)),
        (c.plan.H, (y, values)),
        (c.plan.sddmm, (y, x)),
    ):
        checks = {"fast_mode": True, "check_batched_grad": True}
        assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, **checks)
        assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, **checks)


@pytest.mark.parametrize("shape", [(6,), (6, 1), (6, 9), (6, 0), (3, 6, 2), (2, 3, 6, 5)])
def test_every_form_and_shape_gives_the_dense_answer(tensors, shape):
    c = Case(tensors.device, torch.complex64, "coo")
    x, values = c.random(*shape, grad=True), c.random(8, grad=True)
    same(with_gradients(c.plan, x, values), with_gradients(c.by_dense, x, values))
    same(c.plan @ x.detach(), c.dense() @ x.detach())
    left = x if x.ndim == 1 else x.mT
    for plan, dense in ((c.plan.T, c.dense().T), (c.plan.H, c.dense().mH)):
        same(*(with_gradients(lambda v, a=a: v @ a, left) for a in (plan, dense)))
    same(torch.matmul(c.plan, x), c.dense() @ x)
    (c.plan @ x).mul_(2).view(-1)  # as a dense result may be


def test_sddmm_follows_the_order_of_the_values(tensors):
    for layout in ("csr", "coo"):
        c = Case(tensors.device, torch.complex128, layout)
        x, y = c.random(4, 11), c.random(11, 6).T
        same(c.plan.sddmm(x, y), (x @ y.T)[tuple(c.indices)])
        same(c.plan.T.sddmm(y, x), (x @ y.T)[tuple(c.indices)])


@pytest.mark.parametrize("layout", ["csr", "csc", "bsr", "coo"])
def test_a_matrix_that_requires_a_gradient_gets_it(case, layout):
    dense, x = case.random(*SHAPE, grad=True), case.random(6, 3)
    blocks = {"blocksize": (2, 3)} if layout == "bsr" else {}
    matrix = dense.detach().to_sparse(layout=getattr(torch, f"sparse_{layout}"), **blocks)
    wanted = with_gradients(lambda a: a @ x, dense)
    values = matrix.values().clone().requires_grad_()
    y, (grad,) = with_gradients(lambda v: sparsetune.plan(matrix)(x, v), values)
    same(y, wanted[0])
    same(grad, wanted[1][0].to_sparse(layout=matrix.layout, **blocks).values())
    if layout in ("csr", "coo"):  # PyTorch has no derivative for the others' values
        y, (grad,) = with_gradients(lambda a: sparsetune.plan(a) @ x, matrix.requires_grad_())
        same((y, (grad.to_dense(),)), wanted)


def test_torch_func_gives_the_dense_answer(case):
    func, x, values = torch.func, case.random(6, 2), case.random(8)
    xs, many, tracked = case.random(6, 3, 2), case.random(3, 8), case.random(6, grad=True)

    def results(product):
        def loss(x, values):
            return product(x, values).sin().sum()

        both = (0, 1)
        return (
            func.vmap(product, 1)(xs),
            func.vmap(func.vmap(product, 1), 1, 2)(xs),
            func.vmap(product, (None, 0))(x, many),
            func.vmap(func.grad(loss, both), (1, 0))(xs, many),
            func.vmap(lambda v: v * product(tracked))(values),
            func.jvp(product, (x,), (2 * x,)),
            tangent_of(product, tracked),
            func.jacrev(product, both)(x, values),
            func.hessian(loss, both)(x, values),
            func.jacfwd(func.jacfwd(loss, both), both)(x, values),
        )

    same(results(case.plan), results(case.by_dense))
    assert func.vmap(case.plan, (None, 0))(x, many[:0]).shape == (0, 4, 2)


@pytest.mark.parametrize("way", ["values", "tracked update", "plain update"])
def test_one_plan_takes_two_sets_of_values_before_backward(case, way):
    def updated(x, values):
        case.plan.update_values(values)
        return case.plan @ x

    def twice(product):
        def network(x, first, second):
            if way == "plain update":
                return (product(x, first.detach()) * product(x, second.detach())) + first @ second
            return product(x, first) * product(x, second)

        return with_gradients(network, *inputs)

    inputs = case.random(6, 5, grad=True), case.random(8, grad=True), case.random(8, grad=True)
    for _ in range(2):
        same(twice(case.plan if way == "values" else updated), twice(case.by_dense))
    with torch.no_grad():
        own = case.values if way == "values" else inputs[2]
        same(case.plan @ inputs[0], case.by_dense(inputs[0], own))


def test_threads_may_bring_their_own_values(case):
    x, many = case.random(6, 5), case.random(200, 8)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda values: case.plan(x, values), many))
    same(found, [case.by_dense(x, values) for values in many])


HALVES = pytest.mark.parametrize("half", [torch.float16, torch.bfloat16])


def rounded_once(c, x, values):
    """From exact sums. The values get the type of x, unless a CPU's float32 plan converts x."""
    rounded = values if x.is_cpu and c.dtype == torch.float32 else values.to(x.dtype)
    exact = c.by_dense(x.double(), values.double() + (rounded - values).detach().double())
    return exact.to(x.dtype)


@HALVES
@pytest.mark.parametrize("layout", ["csr", "coo"])
@pytest.mark.parametrize("is_single", [False, True])
def test_half_operands_run_in_their_own_type(tensors, half, layout, is_single):
    c = Case(tensors.device, torch.float32 if is_single else half, layout)
    x, values = c.random(6, 16).to(half).requires_grad_(), c.random(8, grad=True)
    exactly = {"rtol": 0, "atol": 0}
    for operand in (x.detach(), x.detach()[:, 0], x):
        same(c.plan @ operand, rounded_once(c, operand, c.values), **exactly)
    single = x.detach().float()
    same(c.plan @ single, c.by_dense(single, c.values.float()))
    grad = c.random(4, 16).to(half)
    results = [product(x, values) for product in (c.plan, lambda *both: rounded_once(c, *both))]
    same(*results, **exactly)
    found, wanted = (torch.autograd.grad(y, (x, values), grad) for y in results)
    same(found, (wanted[0], wanted[1].to(half).to(c.dtype)), **exactly)
    same(c.plan.sddmm(grad, single), (grad.float() @ single.T)[tuple(c.indices)])
    c.plan.update_values(3 * values.detach().float())
    same(c.plan @ x, rounded_once(c, x, (3 * values.float()).to(c.dtype)), **exactly)
    assert (c.plan.dtype, c.plan.tocsr().dtype) == (c.dtype, c.dtype)


@pytest.mark.parametrize("options", [{"variant": "coo"}, {"transposable": False}])
def test_a_plan_without_a_half_kernel_converts_x(tensors, options):
    c = Case(tensors.device, torch.float32, **options)
    x = c.random(6, 5).half()
    same(c.plan @ x, c.by_dense(x.float()).half())


@HALVES
def test_autocast_gives_the_dense_answer(tensors, half):
    c = Case(tensors.device, torch.float32)
    weights, x, single = c.random(5, 5, grad=True), c.random(6, 5), c.dense()
    with torch.autocast(x.device.type, half):
        found, wanted = (
            with_gradients(lambda w, a=a: a @ (x @ w), weights) for a in (c.plan, c.dense())
        )
        same(c.plan @ x, (single.double() @ x.double()).float())
    same(found, wanted, rtol=0.1, atol=0.3)


class Layer(torch.nn.Module):
    def __init__(self, matrix):
        super().__init__()
        self.matrix = matrix

    def forward(self, x):
        return x.mT @ self.matrix.T @ (self.matrix @ x.cos())


@pytest.mark.parametrize("recorder", ["jit", "make_fx", "export", "strict export"])
def test_a_recorded_program_gives_the_dense_answer_and_keeps_its_values(case, recorder):
    layer, x = Layer(case.plan), case.random(6, 5)
    if recorder == "jit":
        recorded = torch.jit.trace(layer, x)
    elif recorder == "make_fx":
        recorded = import_module("torch.fx.experimental.proxy_tensor").make_fx(layer)(x)
    else:
        width = {"x": {1: torch.export.Dim.DYNAMIC}}
        strict = recorder != "export"
        recorded = torch.export.export(layer, (x,), dynamic_shapes=width, strict=strict).module()
    case.plan.update_values(2 * case.values)
    x = case.random(6, 7, grad=True)
    same(with_gradients(recorded, x), with_gradients(Layer(case.dense()), x))
    if recorder != "jit":
        with pytest.raises(ValueError, match="no forward-mode derivative"):
            torch.func.jvp(recorded, (x.detach(),), (x.detach(),))


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_a_compiled_function_is_one_graph_and_follows_updates(case, backend):
    def network(x, values):
        return case.plan.T @ case.plan(x, values), case.plan.sddmm(case.plan @ x, x)

    def wanted(x, values):
        own = case.dense(factor * case.values)
        return own.T @ case.by_dense(x, values), (own @ x @ x.T)[tuple(case.indices)]

    def results(function):
        x, values = inputs
        first, second = function(x, values)
        return first, second, torch.autograd.grad((first, second), inputs, (x, values))

    torch.compiler.reset()
    compiled = torch.compile(network, backend=backend, fullgraph=True)
    inputs = case.random(6, 5, grad=True), case.random(8, grad=True)
    for factor in (1, 2):
        case.plan.update_values(factor * case.values)
        with torch.compiler.set_stance("default" if factor == 1 else "fail_on_recompile"):
            same(results(compiled), results(wanted))


def test_transforms_batches_and_modules_compile(case):
    def function(layer, x):
        return torch.func.jvp(layer, (x,), (x,)), torch.func.grad(lambda v: layer(v).sum())(x)

    x = case.random(2, 6, 3)
    compiled = torch.compile(function, backend="aot_eager", fullgraph=True)
    same(compiled(Layer(case.plan), x), function(Layer(case.dense()), x))


def test_compiled_code_tells_the_sides_of_a_square_matrix_apart(case):
    dense = case.dense()[:, :4].contiguous()
    plan = sparsetune.plan(dense.to_sparse_csr())
    compiled = torch.compile(lambda x: (plan @ x, x @ plan), backend="eager")
    for x in (case.random(4), case.random(4, 4)):
        same(compiled(x), (dense @ x, x @ dense))
    whole = torch.compile(lambda x: torch.matmul(plan, plan(x)), backend="eager", fullgraph=True)
    same(whole(x), dense @ dense @ x)
    same(torch.sparse.mm(plan, x), dense @ x)


def test_compiled_code_may_update_and_write_to_out(case):
    @torch.compile(backend="eager")
    def step(x, values, out):
        case.plan.update_values(values + 1)
        return case.plan.multiply(x, out, beta=2) + case.plan @ x

    for _ in range(2):
        x, values, out = case.random(6), case.random(8), case.random(4)
        same(step(x, values, out.clone()), 2 * case.by_dense(x, values + 1) + 2 * out)


def test_compiled_code_may_plan_and_update_from_a_matrix(case):
    @torch.compile(backend="eager")
    def step(x, matrix):
        case.plan.update_values(matrix)
        return case.plan @ x + sparsetune.plan(matrix) @ x

    x, values = case.random(6), case.random(8)
    matrix = torch.sparse_coo_tensor(case.indices, values, SHAPE)
    same(step(x, matrix), 2 * case.by_dense(x, values))


def test_a_users_own_function_and_operator_may_call_a_plan(case):
    class Product(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: case.plan @ x)
        backward = staticmethod(lambda ctx, grad: case.plan.H @ grad)

    @torch.library.custom_op(f"user::product_{case.values.device.type}", mutates_args=())
    def product(x: torch.Tensor) -> torch.Tensor:
        return case.plan @ x

    product.register_fake(lambda x: x.new_empty(4, 5))
    x = case.random(6, 5, grad=True)
    compiled = torch.compile(lambda x: Product.apply(1 * x), backend="eager")
    for function in (compiled, Product.apply):
        same(with_gradients(function, x), with_gradients(case.by_dense, x))
    compiled = torch.compile(lambda x: -product(x), backend="aot_eager", fullgraph=True)
    same(compiled(x.detach()), -case.by_dense(x.detach()))


def test_a_cuda_graph_captures_updates_and_products(frameworks):
    c, graph = Case(frameworks("torch_cuda").device), torch.cuda.CUDAGraph()
    x, out, values = c.random(6), c.random(4), c.random(8)
    c.plan.T @ out
    with torch.cuda.graph(graph):
        c.plan.update_values(values)
        back = c.plan.multiply(x, out) @ c.plan
    for _ in range(2):
        dense = c.dense(values.copy_(c.random(8)))
        graph.replay()
        same((out, back), (dense @ x, dense @ x @ dense))


def test_an_older_pytorch_gets_plain_products(case, monkeypatch):
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.9.1"))
    plan, x = sparsetune.plan(case.matrix), case.random(6, grad=True)
    same(plan @ x.detach(), case.by_dense(x.detach()))
    with pytest.raises(ValueError, match="x requires a gradient"):
        plan @ x
    with pytest.raises(sparsetune.Error, match="or newer"):
        sparsetune.plan_graph(case.indices, 6)


def test_the_operators_pass_opcheck(case):
    key, ops = case.plan._shared.key, torch.ops.sparsetune
    x, y, values = (case.random(*shape, grad=True) for shape in ((6, 3), (4, 3), (8,)))
    for op, inputs in (
        (ops.product, (key, None, x, 4, False)),
        (ops.product, (key, values, y, 6, True)),
        (ops.sample, (key, y, x, 8)),
    ):
        assert set(torch.library.opcheck(op, inputs).values()) == {"SUCCESS"}


def saved_and_loaded(module):
    torch.save(module, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), weights_only=False)


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, saved_and_loaded, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copied_module_has_a_plan_of_its_own(tensors, duplicate):
    c = Case(tensors.device, layout="coo", variant="coo")
    c.plan.update_values(3 * c.values)
    plan, transposed = duplicate(torch.nn.ModuleList([c.plan, c.plan.T]))
    c.plan.close()
    x, y = c.random(6, 5), c.random(4)
    assert plan.variant == "coo"
    same(plan @ x, 3 * c.dense() @ x)
    plan.update_values(c.values)
    same(transposed @ y, c.dense().T @ y)


def test_a_module_moves_its_plan_and_stores_none_of_it(case):
    layer, x, transposed = Layer(case.plan), case.random(6, 5), case.plan.T
    wanted = Layer(case.dense())(x)
    assert not layer.state_dict()
    for device, dtype in (("cpu", torch.float32), (case.device, torch.float64)):
        layer.to(device, dtype)
        assert (transposed.device, transposed.dtype) == (device, dtype)
        same(layer(x.to(device, dtype)), wanted.to(device, dtype), rtol=1e-4, atol=1e-4)
    assert layer.half().matrix.dtype == torch.float16


def test_an_exported_program_is_saved_and_loaded_while_its_plan_lives(case):
    x, file = case.random(6, 5), io.BytesIO()
    torch.export.save(torch.export.export(Layer(case.plan), (x,)), file)
    same(torch.export.load(io.BytesIO(file.getvalue())).module()(x), Layer(case.dense())(x))


def test_a_plan_lasts_as_long_as_a_backward_pass_needs_it(case):
    x, plan = case.random(6, grad=True), sparsetune.plan(case.matrix)
    gc.disable()
    try:
        y, family = plan @ x, weakref.ref(plan._family)
        del plan
        y.sum().backward()
        del y
        assert family() is None
    finally:
        gc.enable()
    same(x.grad, case.dense().sum(0))


@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_a_plan_for_one_call_multiplies_and_trains_before_it_is_whole(tensors, layout):
    c = Case(tensors.device, layout=layout, expected_calls=1)
    dense, x = c.dense(), c.random(6, 5, grad=True)
    c.values.zero_()  # which the matrix shares, and the plan must not
    same(c.plan @ x.detach().mT.contiguous().mT, dense @ x.detach())
    y = c.plan(x)
    same(c.plan @ x.detach()[:, 0], dense @ x.detach()[:, 0])
    assert torch.autograd.gradgradcheck(c.plan, x, nondet_tol=1e-12)
    assert "_shared" not in vars(c.plan)
    c.plan.update_values(values := c.random(8))
    same(torch.autograd.grad(y.sum(), x)[0], dense.T @ torch.ones_like(y))
    same(c.plan @ x, c.by_dense(x, values))


@HALVES
@pytest.mark.parametrize("layout", ["csr", "coo"])
@pytest.mark.parametrize("is_single", [False, True])
def test_a_plan_for_one_call_takes_half_types(tensors, half, layout, is_single):
    c = Case(tensors.device, torch.float32 if is_single else half, layout, expected_calls=1)
    x = c.random(6, 16).to(half).requires_grad_()
    found = with_gradients(c.plan, x)
    assert "_shared" not in vars(c.plan)
    same(found, with_gradients(lambda v: rounded_once(c, v, c.values), x), rtol=0.02, atol=0.1)


def test_a_plan_for_one_call_never_hides_a_bad_index(case):
    matrix, x = case.matrix.clone(), case.random(6, 5)
    matrix.col_indices()[1] = 6

    def use():
        plan = sparsetune.plan(matrix, expected_calls=1)  # where a CPU refuses it
        assert (plan @ x).isnan().all(dim=1).tolist() == [True, False, False, False]
        plan.tocsr()

    with pytest.raises(ValueError, match=r"col_idx\[1\]"):
        use()


def test_a_plan_for_one_call_follows_streams_and_graphs(frameworks):
    c, stream = Case(frameworks("torch_cuda").device, expected_calls=1), torch.cuda.Stream()
    x, graph = c.random(6, 8), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        plan = sparsetune.plan(c.matrix, expected_calls=1)
        same((c.plan @ x, plan @ x), (c.dense() @ x,) * 2)
    with torch.cuda.graph(graph, stream=stream):
        y = plan @ x
    x.mul_(2)
    graph.replay()
    same(y, c.dense() @ x)


def test_a_plan_for_one_call_is_made_in_any_mode(case):
    def product(x):
        return sparsetune.plan(case.matrix, expected_calls=1) @ x

    x = case.random(6, 5, grad=True)
    same(torch.compile(product, backend="eager")(x), case.by_dense(x))
    with torch.inference_mode():
        plan = sparsetune.plan(case.matrix, expected_calls=1)
    same(*(with_gradients(lambda v, a=a: a.T @ (a @ v), x) for a in (plan, case.dense())))
    with pytest.raises(ValueError, match="transform"):
        torch.func.grad(lambda v: product(v).sum())(x)


@pytest.mark.parametrize("calls", [0, 1])
@pytest.mark.parametrize("reenters", [False, True])
def test_a_checkpointed_module_trains(tensors, calls, reenters):
    c = Case(tensors.device, expected_calls=calls)
    network = torch.nn.Sequential(torch.nn.Tanh(), c.plan).eval()
    x = c.random(6, 5, grad=True)
    checkpoint = import_module("torch.utils.checkpoint").checkpoint
    checkpoint(network, x, use_reentrant=reenters).sum().backward()
    same(x.grad, torch.autograd.grad(c.by_dense(x.tanh()).sum(), x)[0])
    assert (c.plan.training, c.plan.shape, "_shared" in vars(c.plan)) == (False, SHAPE, calls == 0)


def tangent_of(function, x):
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(x, 2 * x)
        return torch.autograd.forward_ad.unpack_dual(function(dual)).tangent


@pytest.mark.parametrize(
    "use",
    [
        lambda a, x: torch.autograd.functional.jacobian(lambda v: a @ v, x, vectorize=True),
        lambda a, x: torch.func.vmap(lambda v: v * (a @ x))(x.requires_grad_()[0]),
        lambda a, x: torch.func.jvp(lambda v: a @ v, (x,), (2 * x,)),
        lambda a, x: tangent_of(lambda v: a @ v, x),
        lambda a, x: a.T @ (a @ x),
        lambda a, x: torch.func.vmap(lambda v: a @ v)(torch.stack([x, 2 * x])),
        lambda a, x: torch.func.grad(lambda v: (v * (a @ x).sum()).sum())(x),
        lambda a, x: torch.jit.trace(lambda v: a @ v, x)(2 * x),
        lambda a, x: torch.compile(Layer(a), backend="aot_eager", fullgraph=True)(x),
        lambda a, x: torch.compile(lambda v: a @ v, backend="aot_eager", fullgraph=True)(x),
        lambda a, x: copy.deepcopy(a).to(torch.float32) @ x.float(),
    ],
)
def test_a_plan_for_one_call_does_all_that_another_does(tensors, use):
    c = Case(tensors.device, expected_calls=1)
    x = c.random(6, 5)
    same(use(c.plan, x), use(c.dense(), x))


def test_a_plan_for_one_call_refuses_what_another_does(tensors):
    c = Case(tensors.device, expected_calls=1)
    with sparsetune.plan(c.matrix, expected_calls=1) as closed:
        pass
    with pytest.raises(ValueError, match="closed"):
        closed @ c.random(6, 5)
    with pytest.raises(ValueError, match=r"x has shape \(5, 5\)"):
        c.plan @ c.random(5, 5)


def test_a_plan_from_inference_mode_trains(case):
    with torch.inference_mode():
        plan = sparsetune.plan(case.matrix)
        plan(case.random(6), case.random(8))
    inputs = case.random(6, grad=True), case.random(8, grad=True)
    same(with_gradients(plan, *inputs), with_gradients(case.by_dense, *inputs))


@pytest.mark.parametrize(("aggregate", "calls"), [("sum", 0), ("mean", 0), ("mean", 1)])
def test_a_graphs_messages_are_aggregated_as_by_scattering(tensors, aggregate, calls):
    c = Case(tensors.device, torch.float32, "coo")
    edge_index = sources, targets = c.indices.flip(0)
    x, weights = c.random(6, 3, grad=True), c.random(8, grad=True)

    def scattered(x, weights):
        places, messages = targets[:, None].expand(8, 3), weights[:, None] * x[sources]
        return x.new_zeros(4, 3).scatter_reduce(0, places, messages, aggregate, include_self=False)

    def planned(weights=None):
        how = {"aggregate": aggregate, "expected_calls": calls}
        return sparsetune.plan_graph(edge_index.int(), (6, 4), weights, **how)

    def updated(x, weights):
        (plan := planned()).update_values(weights)
        return plan @ x

    same(planned() @ x, scattered(x, torch.ones_like(weights)))
    for product in (copy.deepcopy(planned()), updated, lambda x, w: planned(w) @ x):
        same(with_gradients(product, x, weights), with_gradients(scattered, x, weights))
    empty = sparsetune.plan_graph(edge_index[:, :0], 6, aggregate=aggregate)
    same(with_gradients(empty, x, weights[:0])[1][0], 0 * x)


def test_bad_input_is_refused_with_its_cause(case):
    plan, x, values, edges = case.plan, case.random(6, grad=True), case.values, case.indices
    key = plan._shared.key
    rounded, bare = (
        sparsetune.plan(case.matrix, **o) for o in ({"storage": "float32"}, {"transposable": False})
    )
    for kind, message, use in (
        (ValueError, r"x has shape \(5,\), but needs 6", lambda: plan @ x[1:]),
        (TypeError, "x holds float32, but the plan holds float64", lambda: plan @ x.float()),
        (TypeError, "values holds float32", lambda: plan(x, values.float())),
        (ValueError, r"values has shape \(1,\)", lambda: plan(x, values[:1])),
        (TypeError, "values is a list", lambda: plan(x, [1.0] * 8)),
        (ValueError, "x is a scalar", lambda: plan @ x[0]),
        (ValueError, "y has", lambda: plan.sddmm(x[:4], x[:, None])),
        (ValueError, "have 6 and 6 rows", lambda: torch.ops.sparsetune.sample(key, x, x, 8)),
        (ValueError, "symmetry or storage", lambda: rounded(x, values)),
        (ValueError, "transposable=False", lambda: (bare @ x).sum().backward()),
        (
            ValueError,
            "plan that is gone",
            lambda: torch.ops.sparsetune.product(edges[0, :1].cpu(), None, x, 4, False),
        ),
        (ValueError, "the target 5, and there are 5", lambda: sparsetune.plan_graph(edges, 5)),
        (ValueError, r"use \(2, edges\)", lambda: sparsetune.plan_graph(edges.T, 6)),
        (ValueError, "there are 8 edges", lambda: sparsetune.plan_graph(edges, 6, values[1:])),
        (TypeError, "weights is a list", lambda: sparsetune.plan_graph(edges, 6, [1.0] * 8)),
        (ValueError, "is on meta", lambda: sparsetune.plan_graph(edges, 6, values.to("meta"))),
        (ValueError, "'sum' or 'mean'", lambda: sparsetune.plan_graph(edges, 6, aggregate="max")),
    ):
        with pytest.raises(kind, match=message):
            use()
    plan.close()
    with pytest.raises(ValueError, match="closed"):
        plan(x, values)


def test_the_graph_network_trains_to_the_loss_of_torch_sparse(tensors):
    example = runpy.run_path(str(ROOT / "examples/train_gcn.py"))
    planned, built_in = example["compare"](tensors.device).values()
    assert planned[-1] < planned[0] / 5
    assert planned == pytest.approx(built_in, rel=1e-3)


def test_the_timing_script_checks_and_times_both_ways(tensors, monkeypatch, capsys):
    small = ["--graphs", "gen:gcn,nodes=200", "--edges", "200", "--columns", "8"]
    monkeypatch.setattr("sys.argv", ["time_gcn.py", *small, "--device", tensors.device[:4]])
    monkeypatch.syspath_prepend(ROOT / "scripts")
    runpy.run_path(str(ROOT / "scripts/time_gcn.py"), run_name="__main__")
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines()]
    timed = [row[0] for row in rows if len(row) == 6 and "8" in row[1:3]]
    assert timed == ["| `gen:gcn,nodes=200`", "| 200"]


def test_the_manuals_example_runs():
    names = {}
    exec((ROOT / "docs/pytorch.md").read_text().split("```python\n")[1].split("```")[0], names)
    x = names["x"]
    same(names["y"], torch.stack([x[2], (x[0] + x[2]) / 2, x[1]]))
    assert x.grad.all()
