"""Plans for message passing on a graph, which is given as PyTorch's graph libraries give it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, cast

from ._arrays import Array, class_name, type_name
from ._library import Error
from ._options import count, one_of
from ._plan import plan
from ._torch import has_operators

if TYPE_CHECKING:
    from ._torch_plan import TorchPlan


def _check_edges(torch: Any, edge_index: Array, sizes: tuple[int, int]) -> None:
    if not isinstance(edge_index, torch.Tensor):
        raise TypeError(f"edge_index is a {class_name(edge_index)}, but must be a torch.Tensor")
    if type_name(edge_index) not in ("int32", "int64"):
        raise TypeError(f"edge_index holds {type_name(edge_index)}; use int32 or int64")
    if edge_index.ndim != 2 or len(edge_index) != 2:
        raise ValueError(f"edge_index has shape {tuple(edge_index.shape)}; use (2, edges)")
    if edge_index.shape[1] == 0:
        return
    ranges = torch.stack(edge_index.aminmax(dim=1), dim=1).tolist()  # one wait for a GPU
    for name, (least, most), size in zip(("source", "target"), ranges, sizes, strict=True):
        if least < 0 or most >= size:
            outside = least if least < 0 else most
            raise ValueError(f"an edge has the {name} {outside}, and there are {size}")


def plan_graph(
    edge_index: Array,
    nodes: int | tuple[int, int],
    weights: Array | None = None,
    *,
    aggregate: Literal["sum", "mean"] = "sum",
    **options: Any,
) -> "TorchPlan":
    """A plan whose product gives each node the sum or mean of weight * x[source] over its edges in.

    edge_index: a tensor of shape (2, edges): the sources, then the targets.
    nodes: their number; or for a bipartite graph, those of the sources and of the targets.
    weights: one for each edge, which give the plan its type. By default, ones.
    aggregate: "mean" divides by the number of edges in, for later values too, and gives 0 for a
        node without any. Repeated edges count separately.
    options: as for `plan`.
    """
    torch = import_module("torch")
    is_mean = one_of("aggregate", aggregate, {"sum": False, "mean": True})
    pair = nodes if isinstance(nodes, tuple) else (nodes, nodes)
    sources, targets = (count("nodes", n) for n in pair)
    _check_edges(torch, edge_index, (sources, targets))
    if not has_operators(edge_index):
        raise Error(f"plan_graph needs PyTorch 2.10 or newer, and this is {torch.__version__}")
    indices = edge_index.flip(0).long()
    if weights is None:
        weights = torch.ones(indices.shape[1], device=indices.device)
    if not isinstance(weights, torch.Tensor):
        raise TypeError(f"weights is a {class_name(weights)}, but must be a torch.Tensor")
    if weights.device != indices.device:
        raise ValueError(f"weights is on {weights.device}, and edge_index on {indices.device}")
    if (shape := tuple(weights.shape)) != indices.shape[1:]:
        raise ValueError(f"weights has shape {shape}, and there are {indices.shape[1]} edges")
    values, scale = weights, None
    if is_mean and (values.is_floating_point() or values.is_complex()):  # `plan` refuses others
        counts = torch.bincount(indices[0]).to(torch.promote_types(values.dtype, torch.float32))
        scale = (1 / counts).to(values.dtype)[indices[0]]
        values = values * scale
    with torch.no_grad():
        size = targets, sources
        matrix = torch.sparse_coo_tensor(indices, values.detach(), size, check_invariants=False)
    made = cast("TorchPlan", plan(matrix, **options))
    made._scale_values(scale)
    if values.requires_grad and torch.is_grad_enabled():
        made._shared.track(values)
    return made
