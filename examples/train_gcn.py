"""Trains a three-layer graph convolutional network twice: through a plan, and with torch.sparse.

python examples/train_gcn.py [cpu|cuda]
"""

import sys
from typing import Any

import torch

import sparsetune

NODES, CLASSES, FEATURES, HIDDEN, STEPS = 600, 4, 16, 32, 30


class Network(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, adjacency: Any) -> None:
        super().__init__()
        self.adjacency = adjacency
        sizes = (FEATURES, HIDDEN), (HIDDEN, HIDDEN), (HIDDEN, CLASSES)
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*size) for size in sizes)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for layer in self.layers[:-1]:
            x = torch.relu(self.adjacency @ layer(x))
        return self.adjacency @ self.layers[-1](x)


def communities(labels: torch.Tensor) -> torch.Tensor:
    """An edge_index with loops and both directions, in which most edges stay within a class."""
    pairs = torch.randint(NODES, (2, 12 * NODES))
    is_kept = (labels[pairs[0]] == labels[pairs[1]]) | (torch.rand(pairs.shape[1]) < 0.1)
    pairs = pairs[:, is_kept]
    return torch.cat([pairs, pairs.flip(0), torch.arange(NODES).expand(2, NODES)], dim=1)


def train(adjacency: Any, x: torch.Tensor, labels: torch.Tensor) -> list[float]:
    torch.manual_seed(1)
    network = Network(adjacency).to(x.device)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.01)
    losses = []
    for _ in range(STEPS):
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(network(x), labels)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


def compare(device: str) -> dict[str, list[float]]:
    torch.manual_seed(0)
    labels = torch.randint(CLASSES, (NODES,))
    x = 0.4 * torch.randn(CLASSES, FEATURES)[labels] + torch.randn(NODES, FEATURES)
    edge_index, x, labels = (each.to(device) for each in (communities(labels), x, labels))
    sources, targets = edge_index
    degrees = torch.bincount(targets)
    weights = (degrees[sources] * degrees[targets]).rsqrt()

    plan = sparsetune.plan_graph(edge_index, NODES, weights, dense_cols=HIDDEN)
    coo = torch.sparse_coo_tensor(edge_index.flip(0), weights, check_invariants=True)
    return {
        "sparsetune": train(plan, x, labels),
        "torch.sparse": train(coo.coalesce().to_sparse_csr(), x, labels),
    }


if __name__ == "__main__":
    for name, losses in compare(sys.argv[1] if len(sys.argv) > 1 else "cpu").items():
        print(f"{name}: the loss fell from {losses[0]:.5f} to {losses[-1]:.5f}")
