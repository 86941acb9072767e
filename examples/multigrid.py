"""Solves Poisson's equation with PyAMG, before and after one call that speeds up its hierarchy."""

import time

import numpy as np
import pyamg

import sparsetune

SIDE = 200


def report(name: str, hierarchy: pyamg.MultilevelSolver) -> None:
    residuals: list[float] = []
    start = time.perf_counter()
    x = hierarchy.solve(np.ones(SIDE * SIDE), tol=1e-8, accel="cg", residuals=residuals)
    print(f"{name} ms: {1000 * (time.perf_counter() - start):.1f}")
    print(f"{name} iterations: {len(residuals) - 1}\n{name} peak: {x.max():.4f}")


def main() -> None:
    a = pyamg.gallery.poisson((SIDE, SIDE), format="csr")
    hierarchy = pyamg.smoothed_aggregation_solver(a)
    report("plain", hierarchy)
    sparsetune.accelerate_pyamg(hierarchy)
    report("accelerated", hierarchy)


if __name__ == "__main__":
    main()
