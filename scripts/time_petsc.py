#!/usr/bin/env python3
"""Times whole solves under PETSc, with the plug-in and without, and prints a table in Markdown.

The solves are by CG, to an unpreconditioned residual of 1e-8. Set-up and planning count. The sides
take turns in one process for each matrix, after a small matrix has loaded their code, and each
side's least time counts. It needs a build with the tests, and a PETSc in f64 with 32-bit indices.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import scipy.sparse

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "scripts/lib")]

from kept import markdown  # noqa: E402

BUILD = Path(os.environ.get("SPARSETUNE_BUILD") or ROOT / "build").resolve()
# The positive definite members of @applications.
MATRICES = {
    "hpcg": "gen:hpcg",
    "elasticity": "gen:elasticity",
    "poisson_p2": "gen:poisson_p2",
    "poisson_p1_shuffled": "gen:poisson_p1,order=random",
    "poisson_p1": "gen:poisson_p1",
}
BLOCK_SIZES = {"elasticity": 3}
TOLERANCE = 1e-8
CG = f"-ksp_type cg -ksp_norm_type unpreconditioned -ksp_rtol {TOLERANCE} -ksp_max_it 100000"
PETSCS = {
    "jacobi": "-pc_type jacobi",
    "icc": "-pc_type bjacobi -sub_pc_type icc",
    "gamg": "-pc_type gamg",
}
TYPE = "-mat_seqaij_type sparsetune"
ADDITIONS = {
    "": "",
    "type": TYPE,
    "now": f"{TYPE} -sparsetune_plan_after 0",
    "backend": f"{TYPE} -matptap_via backend",
}
OURS = "-ksp_type sparsetune -ksp_sparsetune_type cg -pc_type sparsetune -pc_sparsetune_type"


def options_of(side: str, ranks: int) -> str:
    """PETSc takes the last of two values for an option."""
    if side.startswith("ours="):
        return f"{CG} {OURS} {side.removeprefix('ours=')}"
    pc, _, addition = side.partition("+")
    if pc not in PETSCS or addition not in ADDITIONS:
        raise SystemExit(f"there is no side {side!r}; see --help")
    own = "-pc_type icc" if (pc, ranks) == ("icc", 1) else PETSCS[pc]
    return f"{CG} {own} {ADDITIONS[addition]}"


def write_petsc(source: str, block_size: int, path: Path) -> None:
    """`source` is a .npz file, or anything else that `sparsetune convert` reads."""
    if not source.endswith(".npz"):
        made = str(path.with_suffix(".npz"))
        subprocess.run([BUILD / "sparsetune", "convert", source, made], check=True, stdout=2)
        source = made
    a = scipy.sparse.load_npz(source).tocsr()
    a.sort_indices()
    with path.open("wb") as file:
        matrix_class = 1211216
        for integers in ([matrix_class, *a.shape, a.nnz], np.diff(a.indptr), a.indices):
            np.asarray(integers, ">i4").tofile(file)
        a.data.astype(">f8").tofile(file)
    path.with_suffix(".info").write_text(f"-matload_block_size {block_size}\n")


def time_sides(folder: Path, name: str, given: argparse.Namespace) -> dict[str, float]:
    """The least ms of each side that reached the tolerance. Every turn goes to standard error."""
    command = [*(["mpiexec", "-n", str(given.ranks)] if given.ranks > 1 else [])]
    command += [str(BUILD / "tests/petsc/solve_times"), "-f", f"warm-up,{name}"]
    command += ["-dll_append", str(BUILD / "libsparsetune_petsc.so"), "-turns", str(given.turns)]
    command += ["-enough_ms", str(1000 * given.enough)]
    command += ["-mat_type", "aijcusparse"] if given.device == "cuda" else []
    for at, side in enumerate(given.sides):
        command += [f"-side{at}", f" {options_of(side, given.ranks)}"]  # or it is read as an option
    times: dict[str, float] = {}
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            match line.split():
                case ["turn", file, number, set_up, solve, iterations, residual]:
                    side = given.sides[int(number)]
                    print("turn", file, side, set_up, solve, iterations, residual, file=sys.stderr)
                    if file == name and float(residual) < 2 * TOLERANCE:
                        times[side] = min(float(set_up) + float(solve), times.get(side, np.inf))
                case _:
                    print(line, end="", file=sys.stderr)
    if process.returncode != 0:
        raise SystemExit(f"the solves of {name} failed")
    return times


def gain(side: str, times: dict[str, float]) -> float | None:
    """Over the same solve in plain PETSc, or for our KSP, over the best of those."""
    plain = list(PETSCS) if side.startswith("ours=") else [side.partition("+")[0]]
    known = [times[other] for other in plain if other in times]
    return min(known) / times[side] if known and side in times and side not in PETSCS else None


def row_of(side: str, times: list[dict[str, float]]) -> list[str]:
    gains = [gain(side, of_matrix) for of_matrix in times]
    cells = [
        (f"{t[side]:.1f}" if side in t else "unsolved") + (f" ({g:.2f})" if g else "")
        for t, g in zip(times, gains, strict=True)
    ]
    known = [g for g in gains if g]
    is_whole = len(known) == len(times)
    return [side, *cells, *(f"{f(known):.2f}" if is_whole else "" for f in (geometric_mean, min))]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="*", help="by default, those of @applications")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument(
        "--enough", type=float, default=10, help="seconds that make a turn the last"
    )
    parser.add_argument("--keep", type=Path, help="a folder that keeps the matrices for later runs")
    parser.add_argument(
        "--sides",
        type=str.split,
        default="jacobi jacobi+type jacobi+now icc icc+type gamg gamg+type",
        help="in one argument: jacobi, icc or gamg; one of those with +type for our matrix type,"
        " +now to also plan at once, or +backend to also use our MatPtAP on several ranks; and"
        " ours=NAME for our KSP and PC",
    )
    return parser.parse_args()


def main() -> None:
    given = parse()
    sources = {Path(m).stem.replace(",", "_"): m for m in given.matrices} or MATRICES
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for name, source in {"warm-up": "gen:hpcg,n=12", **sources}.items():
            if not (folder / f"{name}.info").exists():
                write_petsc(source, BLOCK_SIZES.get(name, 1), folder / name)
        times = [time_sides(folder, name, given) for name in sources]
    heading = ["ms (gain)", *(f"`{name}`" for name in sources), "Mean gain", "Worst"]
    print(markdown("|".join(heading), (row_of(side, times) for side in given.sides)), end="")


if __name__ == "__main__":
    main()
