"""Times `plan @ x` beside each framework's own `A @ x`, in f64, and prints tables in Markdown.

Needs the package on PYTHONPATH. The program, which makes the matrices, is the one beside the
library, or else on PATH.
"""

import argparse
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

import sparsetune

CLASSES = ("stencil5", "stencil27", "fem", "mesh", "road", "circuit", "rmat", "uniform", "wide")
LARGE = [f"gen:{name}" for name in CLASSES]
SAMPLES, CALLS = 7, 20
OVERHEAD_SAMPLES, OVERHEAD_CALLS = 25, 200  # too few calls to fill a GPU's queue


class Framework(NamedTuple):
    name: str
    matrix: Callable[[Any], Any]
    array: Callable[[Any], Any]
    host: Callable[[Any], Any]
    wait: Callable[[], object]


def with_scipy() -> Framework:
    return Framework("SciPy", scipy.sparse.csr_array, np.asarray, np.asarray, lambda: None)


def with_cupy() -> Framework:
    cupy, sparse = import_module("cupy"), import_module("cupyx.scipy.sparse")

    def matrix(a: Any) -> Any:
        made = sparse.csr_matrix(a)
        made.has_canonical_format = True  # or its first product would find that out
        return made

    return Framework("CuPy", matrix, cupy.asarray, cupy.asnumpy, cupy.cuda.Device().synchronize)


def with_torch() -> Framework:
    torch = import_module("torch")
    warnings.filterwarnings("ignore", "Sparse")
    array = partial(torch.as_tensor, device="cuda")

    def matrix(a: Any) -> Any:  # 32-bit indices are its quicker case
        parts = map(array, (a.indptr, a.indices, a.data))
        return torch.sparse_csr_tensor(*parts, size=a.shape, device="cuda")

    return Framework("PyTorch", matrix, array, lambda y: y.cpu().numpy(), torch.cuda.synchronize)


FRAMEWORKS = {"scipy": with_scipy, "cupy": with_cupy, "torch": with_torch}


def load(source: str) -> Any:
    if source.endswith(".npz"):
        return scipy.sparse.load_npz(source).tocsr()
    beside = Path(sparsetune.library_path()).with_name("sparsetune")
    program = beside.absolute() if beside.is_file() else "sparsetune"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, "convert", source, f"{folder}/a.npz"], check=True)
        return scipy.sparse.load_npz(f"{folder}/a.npz")


def call_us(fw: Framework, a: Any, x: Any, samples: int = SAMPLES, calls: int = CALLS) -> float:
    """The median, over batches, of the time from the first call until the device is idle."""
    times = []
    for _ in range(1 + samples):
        fw.wait()
        start = time.perf_counter()
        for _ in range(calls):
            a @ x
        fw.wait()
        times.append((time.perf_counter() - start) / calls * 1e6)
    return median(times[1:])


def compare(fw: Framework, host: Any, source: str) -> tuple[str, float, float]:
    """The variant, the framework's time and the plan's."""
    a = fw.matrix(host)
    x = fw.array(np.random.default_rng(0).uniform(-1, 1, host.shape[1]).astype(host.dtype))
    with sparsetune.plan(a) as plan:
        ours, theirs = fw.host(plan @ x), fw.host(a @ x)
        if not np.abs(ours - theirs).max() <= 1e-10 * np.abs(theirs).max():
            raise SystemExit(f"{source}: the plan's product differs from {fw.name}'s")
        return plan.variant, call_us(fw, a, x), call_us(fw, plan, x)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def print_overheads(frameworks: list[Framework]) -> None:
    """On a matrix so small that a call's time is all overhead."""
    head("32 x 32, us a call", "`A @ x`", "`P @ x`")
    for fw in frameworks:
        a, x = fw.matrix(scipy.sparse.identity(32, format="csr")), fw.array(np.ones(32))
        times = [
            call_us(fw, m, x, OVERHEAD_SAMPLES, OVERHEAD_CALLS) for m in (a, sparsetune.plan(a))
        ]
        row(fw.name, *(f"{us:.1f}" for us in times))


def print_products(frameworks: list[Framework], matrices: list[tuple[str, Any]]) -> None:
    titles = (title for fw in frameworks for title in (f"{fw.name}, us", "Plan, us", "Times"))
    head("Matrix", "Entries", "Variant", *titles)
    gains = []
    for source, host in matrices:
        found = [compare(fw, host, source) for fw in frameworks]
        gains.append([theirs / ours for _, theirs, ours in found])
        cells = (f"{theirs:.0f} | {ours:.0f} | {theirs / ours:.2f}" for _, theirs, ours in found)
        row(f"`{source}`", host.nnz, f"`{found[0][0]}`", *cells)
    means = (f" |  | **{geometric_mean(column):.2f}**" for column in zip(*gains, strict=True))
    row("Geometric mean", "", "", *means)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="*", default=LARGE, help="by default, those of @large")
    parser.add_argument("--frameworks", nargs="+", choices=FRAMEWORKS, default=["cupy", "torch"])
    arguments = parser.parse_args()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        loading = pool.map(load, arguments.matrices)
        frameworks = [FRAMEWORKS[name]() for name in arguments.frameworks]
        matrices = list(zip(arguments.matrices, loading, strict=True))
    print_overheads(frameworks)
    print()
    print_products(frameworks, matrices)


if __name__ == "__main__":
    main()
