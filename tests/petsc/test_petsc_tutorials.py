"""PETSc's own tutorial programs give the same solutions with the plug-in as without."""

import re

import numpy as np
import pytest

from tests.petsc.reading import AT_ONCE, OURS, TRACE, count

CG = "-m 40 -n 40 -ksp_type cg"
GAMG = "-ksp_type cg -pc_type gamg"
GRID = "-da_grid_x 14 -da_grid_y 14 -da_grid_z 14"


def outcome(petsc, folder, program, options, ranks, plain=False):
    """The iterations of each solve, the last solution, and all that was printed."""
    solver = program.split("_")[0]
    views = f"-ksp_converged_reason -{solver}_view_solution :x.m:ascii_matlab"
    views += "" if plain else f" -ksp_view {TRACE}"
    log = petsc(program, f"{options} {views}", ranks, plain=plain, cwd=folder)
    numbers = re.findall(r"-?\d\.\d+e[-+]\d+", (folder / "x.m").read_text())
    (folder / "x.m").unlink()
    iterations = re.findall(r"solve converged due to \w+ iterations (\d+)", log)
    return np.array(iterations, dtype=int), np.array(numbers, dtype=float), log


def compare(petsc, folder, program, options, ranks, own, petscs=""):
    expected = outcome(petsc, folder, program, f"{options} {petscs}", ranks, plain=True)
    iterations, x, log = outcome(petsc, folder, program, f"{options} {own}", ranks)
    assert len(iterations) == len(expected[0]) > 0
    assert abs(iterations - expected[0]).max() <= 1
    assert np.linalg.norm(x - expected[1]) < 1e-4 * np.linalg.norm(expected[1])
    return log


@pytest.mark.parametrize("ranks", [1, 2, 4])
@pytest.mark.parametrize(
    ("program", "options"),
    [
        ("ksp_ex2", f"{CG} -pc_type jacobi"),
        ("ksp_ex5", "-m 20 -pc_type sor"),
        ("ksp_ex45", f"{GRID} {GAMG}"),
        ("snes_ex19", "-da_refine 2 -pc_type mg"),
    ],
)
def test_a_tutorial_solves_alike_on_our_products(petsc, tmp_path, program, options, ranks):
    log = compare(petsc, tmp_path, program, options, ranks, AT_ONCE)
    assert count(log, "SptMult") >= count(log, "MatMult") / 2 > 0
    shown = re.findall(r"sparsetune(?:, rank 0's diagonal block)?: ([1-9]\d*) of \1 products", log)
    assert len(shown) >= (2 if "mg" in options else 1)
    assert "gamg" not in options or count(log, "SptMultTranspose") > 0
    assert (count(log, "SptPtAPNumeric") > 0) == ("gamg" in options and ranks == 1)


def test_gamg_on_elasticity_follows_a_second_system(petsc, tmp_path):
    options = f"-ne 7 {GAMG} -use_mat_nearnullspace -two_solves"
    log = compare(petsc, tmp_path, "ksp_ex56", options, 1, AT_ONCE)
    assert count(log, "SptUpdate") > 0
    assert count(log, "SptPtAPNumeric") == 2 * count(log, "SptPtAPSymbolic") > 0


def test_a_long_solve_changes_to_our_product_on_its_way(petsc, tmp_path):
    log = compare(petsc, tmp_path, "ksp_ex2", "-m 120 -n 120 -ksp_type cg -pc_type none", 2, OURS)
    assert 0 < count(log, "SptMult") < count(log, "MatMult")


@pytest.mark.parametrize(
    ("ranks", "own", "petscs"),
    [
        (1, "-pc_type sparsetune -pc_sparsetune_type jacobi", "-pc_type jacobi"),
        (1, "-pc_type sparsetune -pc_sparsetune_type sgs", "-pc_type sor"),
        (1, "-pc_type sparsetune -pc_sparsetune_type ic0 -mat_type sbaij", "-pc_type icc"),
        (4, "-sub_pc_type sparsetune -sub_pc_sparsetune_type ic0", "-sub_pc_type icc"),
    ],
)
def test_our_preconditioners_are_petscs_of_the_same_kind(petsc, tmp_path, ranks, own, petscs):
    log = compare(petsc, tmp_path, "ksp_ex2", CG, ranks, own, petscs)
    assert count(log, "SptSolve") > 10
    assert re.search(r"type: sparsetune\n +preconditioner: \w+", log)


@pytest.mark.parametrize("options", ["ilu -pc_factor_levels 1", "icc", "icc -pc_factor_levels 2"])
def test_petscs_incomplete_factors_can_be_ours(petsc, precision, tmp_path, options):
    own = "-pc_factor_mat_solver_type sparsetune"
    log = compare(petsc, tmp_path, "ksp_ex2", f"{CG} -pc_type {options}", 1, own)
    if "icc" in options and precision.startswith("c"):
        assert "solves left to PETSc" in log
    else:
        assert count(log, "SptSolve") == count(log, "MatSolve") > 10
        assert "sparsetune: solves by " in log
