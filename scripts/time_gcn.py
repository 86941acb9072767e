"""Times PyTorch's work on graphs through a plan and with torch.sparse, and prints Markdown tables.

The first is of a training step of a three-layer GCN. The second is of planning and one product, as
on a sampled mini-batch. Needs the package on PYTHONPATH, and finds the program as time_python.py.
"""

import argparse
import os
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import torch
from time_python import head, load, row
from torch.autograd import grad

import sparsetune

GRAPHS = {  # of @applications and @standard
    "gcn": "gen:gcn",
    "pagerank": "gen:pagerank",
    "rmat": "gen:rmat",
    "road": "gen:road",
    "kronecker": "gen:rmat,scale=20,shuffle=1,symmetric=1",
    "social": "gen:powerlaw,rows=1.5M,edges=10M,skew=3,symmetric=1",
    "citations": "gen:powerlaw,rows=900k,edges=5.2M",
    "solid1_shuffled": "gen:geometric,nodes=1M,order=random",
}
LAYERS, STEPS, BATCH_SAMPLES, BATCH_CALLS = 3, 3, 11, 10
FANOUT, SOURCES_A_TARGET = 10, 5  # of a mini-batch
BATCH_EDGES = [10_000, 100_000, 300_000, 1_000_000]
BATCH_FORMS = "CSR", "CSR, long rows", "CSR, with backward", "`edge_index`"


def time_us(device: str, work: Callable[[], object], samples: int, calls: int = 1) -> float:
    """The median, over batches after a first, of the time until the device is idle."""
    times = []
    for _ in range(1 + samples):
        start = time.perf_counter()
        for _ in range(calls):
            work()
        torch.get_device_module(device).synchronize()
        times.append((time.perf_counter() - start) / calls * 1e6)
    return median(times[1:])


def averaging(host: Any, device: str) -> torch.Tensor:
    """The graph's mean over neighbours, with the 32-bit indices that are PyTorch's quicker case."""
    row_ptr, col_idx = (torch.as_tensor(a, device=device) for a in (host.indptr, host.indices))
    values = (1 / row_ptr.diff()).repeat_interleave(row_ptr.diff())
    return torch.sparse_csr_tensor(row_ptr, col_idx, values, host.shape)


def train(adjacency: Any, x: torch.Tensor, half: Any) -> tuple[float, torch.Tensor]:
    """A step's time, and the first step's gradient of the first layer."""
    torch.manual_seed(0)
    width = x.shape[1]
    layers = torch.nn.ModuleList(torch.nn.Linear(width, width) for _ in range(LAYERS)).to(x.device)
    labels = x.argmax(dim=1)
    optimiser = torch.optim.SGD(layers.parameters(), lr=0.01)

    def step() -> None:
        optimiser.zero_grad()
        with torch.autocast(x.device.type, half, enabled=half is not None):
            h = x
            for at, layer in enumerate(layers):
                h = adjacency @ layer(h.relu() if at > 0 else h)
            loss = torch.nn.functional.cross_entropy(h, labels)
        loss.backward()
        optimiser.step()

    step()
    gradient = layers[0].weight.grad.clone()
    return time_us(x.device.type, step, STEPS), gradient


def print_steps(graphs: dict[str, Any], widths: list[int], device: str, half: Any) -> None:
    head("Graph", "Edges", "Columns", "torch.sparse, ms", "Plan, ms", "Speed-up")
    gains = []
    for name, host in graphs.items():
        a = averaging(host, device)
        with sparsetune.plan(a) as plan:
            for width in widths:
                x = torch.randn(host.shape[1], width, device=device)
                (theirs, right), (ours, found) = (train(each, x, half) for each in (a, plan))
                if half:  # in which torch.sparse's own gradient is no reference
                    _, right = train(a, x, None)
                if not (found - right).norm() <= (0.2 if half else 0.01) * right.norm():
                    raise SystemExit(f"{name}: the plan's gradient differs from torch.sparse's")
                gains.append(theirs / ours)
                times = f"{theirs / 1e3:.1f}", f"{ours / 1e3:.1f}"
                row(f"`{name}`", host.nnz, width, *times, f"{gains[-1]:.2f}")
    row("Geometric mean", "", "", "", "", f"**{geometric_mean(gains):.2f}**")


def sampled_batch(edges: int, has_long_rows: bool, device: str) -> torch.Tensor:
    """Triplets. Each row has FANOUT, or that is the mean of a power law, the longest row first."""
    torch.manual_seed(0)
    targets = -(-edges // FANOUT)
    places = torch.arange(edges, device=device)
    shares = (places.double() / edges) ** 3
    rows = (shares * targets).long() if has_long_rows else places // FANOUT
    indices = torch.stack([rows, torch.randint_like(rows, targets * SOURCES_A_TARGET)])
    shape = targets, targets * SOURCES_A_TARGET
    return torch.sparse_coo_tensor(indices, torch.rand(edges, device=device), shape).coalesce()


def batch_products(edges: int, width: int, device: str) -> list[list[Callable[[], Any]]]:
    """PyTorch's way and a plan's, for each of BATCH_FORMS."""
    triplets = sampled_batch(edges, False, device)
    a, skewed = triplets.to_sparse_csr(), sampled_batch(edges, True, device).to_sparse_csr()
    edge_index, weights = triplets.indices().flip(0), triplets.values()
    targets, sources = shape = a.shape
    x, dy = (torch.rand(rows, width, device=device) for rows in (sources, targets))
    tracked = x.clone().requires_grad_()
    plan_edges = partial(sparsetune.plan_graph, edge_index, (sources, targets), weights)
    return [
        [lambda: a @ x, lambda: sparsetune.plan(a, expected_calls=1) @ x],
        [lambda: skewed @ x, lambda: sparsetune.plan(skewed, expected_calls=1) @ x],
        [
            lambda: grad(a @ tracked, tracked, dy),
            lambda: grad(sparsetune.plan(a, expected_calls=1) @ tracked, tracked, dy),
        ],
        [
            lambda: torch.sparse_coo_tensor(edge_index.flip(0), weights, shape) @ x,
            lambda: plan_edges(expected_calls=1) @ x,
        ],
    ]


def print_batches(sizes: list[int], widths: list[int], device: str) -> None:
    head("Edges", "Columns", *BATCH_FORMS)
    for edges, width in ((edges, width) for edges in sizes for width in widths):
        cells = []
        for ways in batch_products(edges, width, device):
            torch.testing.assert_close(*(way() for way in ways), rtol=1e-4, atol=1e-5)
            theirs, ours = (time_us(device, way, BATCH_SAMPLES, BATCH_CALLS) for way in ways)
            cells.append(f"**{theirs / ours:.2f}** ({theirs:.0f} / {ours:.0f})")
        row(edges, width, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", nargs="*", help="square matrices; by default, the collections'")
    parser.add_argument("--edges", nargs="*", type=int, default=BATCH_EDGES)
    parser.add_argument("--columns", nargs="+", type=int, default=[64, 128])
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--autocast", choices=["bfloat16"], help="for the training steps")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse")
    given = arguments.graphs
    sources = GRAPHS if given is None else {Path(source).name: source for source in given}
    if sources:
        half = getattr(torch, arguments.autocast) if arguments.autocast else None
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            graphs = dict(zip(sources, pool.map(load, sources.values()), strict=True))
        print_steps(graphs, arguments.columns, arguments.device, half)
        print()
    if arguments.edges:
        print_batches(arguments.edges, arguments.columns, arguments.device)


if __name__ == "__main__":
    main()
