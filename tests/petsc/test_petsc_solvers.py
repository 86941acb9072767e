"""Our KSP, PC and factors, against PETSc's own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.petsc.conftest import LOCAL_MPI
from tests.petsc.reading import FACTORS, GMRES, TRACE, assert_alike, count, series


@pytest.mark.parametrize(
    ("ranks", "own", "petscs"),
    [
        (1, "-pc_type sparsetune", "-pc_type ilu"),
        (1, "-pc_type sparsetune -pc_sparsetune_type ilu0:fill=2", "-pc_factor_levels 2"),
        (1, f"-pc_type ilu {FACTORS}", "-pc_type ilu"),
        (2, "-pc_type sparsetune", "-pc_type bjacobi"),
        (2, "-pc_type bjacobi -sub_pc_type sparsetune", "-pc_type bjacobi"),
        (2, "-pc_type asm -sub_pc_type sparsetune", "-pc_type asm"),
        (2, "-pc_type asm -sub_pc_factor_mat_solver_type sparsetune", "-pc_type asm"),
    ],
)
def test_a_preconditioner_follows_its_matrix_and_recovers(petsc, ranks, own, petscs):
    expected = series(petsc, f"{GMRES} {petscs}", ranks=ranks, plain=True)
    got = series(petsc, f"{GMRES} {own}", ranks=ranks)
    assert got["singular"][0] == "DIVERGED_PC_FAILED"
    # PETSc's own ILU, block Jacobi and ASM remember a failure.
    if own.startswith("-pc_type sparsetune"):
        assert (got["mended"][0], got["infinite"][0]) == ("CONVERGED_RTOL", "DIVERGED_NANORINF")
    assert_alike(got, expected, set(expected) - {"mended", "infinite"})


@pytest.mark.parametrize(
    "options", ["-pc_factor_mat_ordering_type rcm", "-pc_factor_shift_type nonzero"]
)
def test_orderings_and_shifts_are_left_to_petsc(petsc, options):
    expected = series(petsc, f"{GMRES} {options}", plain=True)
    assert_alike(series(petsc, f"{GMRES} {options} {FACTORS}"), expected, expected)
    assert "solves left to PETSc" in petsc("solves", f"{options} {FACTORS} -ksp_view")


@pytest.mark.parametrize("pc", ["none", "jacobi", "ilu", "sparsetune"])
@pytest.mark.parametrize(("own", "petscs"), [("gmres", "gmres"), ("bicgstab", "bcgs")])
def test_our_ksp_ends_as_petscs_does(petsc, own, petscs, pc):
    like = "ilu" if pc == "sparsetune" else pc
    expected = series(petsc, f"-ksp_type {petscs} -ksp_pc_side right -pc_type {like}", plain=True)
    got = series(petsc, f"-ksp_type sparsetune -ksp_sparsetune_type {own} -pc_type {pc}")
    assert got["guess"][1] < got["first"][1]
    assert got["singular"][0] == ("DIVERGED_PC_FAILED" if like == "ilu" else "DIVERGED_ITS")
    assert got["infinite"][1] == 0
    assert pc == "sparsetune" or got["infinite"][0] == expected["infinite"][0]
    if pc == "sparsetune":  # PETSc's own ILU remembers the failure
        assert (got["mended"][0], got["infinite"][0]) == ("CONVERGED_RTOL", "DIVERGED_NANORINF")
        del expected["mended"]
    assert_alike(got, expected, set(expected) - {"singular", "infinite"})


def test_our_cg_tells_monitors_petscs_residuals(petsc):
    def residuals(options):
        printed = petsc("ksp_ex2", f"-m 20 -n 20 -pc_type jacobi -ksp_monitor {options}")
        return [float(norm) for norm in re.findall(r"KSP Residual norm (\S+)", printed)]

    expected = residuals("-ksp_type cg -ksp_norm_type unpreconditioned")
    assert len(expected) > 20
    got = residuals("-ksp_type sparsetune -ksp_sparsetune_type cg")
    assert got == pytest.approx(expected, rel=1e-2)


def test_our_ksp_keeps_its_plan_while_the_pattern_lasts(petsc):
    log = petsc("ksp_ex5", f"-m 10 -ksp_type sparsetune -pc_type jacobi {TRACE} -ksp_view")
    assert [count(log, event) for event in ("KSPSolve", "SptPlan", "SptUpdate")] == [2, 1, 1]
    assert "method: gmres, products by " in log


@pytest.mark.parametrize(
    ("options", "used"),
    [
        ("-pc_type sparsetune -pc_sparsetune_type ic0", "ic0"),
        ("-pc_type sparsetune -pc_sparsetune_type auto", "ilu0"),
        ("-pc_type jacobi", "jacobi"),
        ("-pc_type jacobi -pc_jacobi_type rowmax", "PCApply"),
        ("-pc_type sparsetune -ksp_reuse_preconditioner", "PCApply"),
    ],
)
def test_our_ksp_makes_a_preconditioner_that_it_knows_itself_and_only_once(petsc, options, used):
    log = petsc("ksp_ex2", f"-ksp_type sparsetune {options} {TRACE} -ksp_view")
    assert f"preconditioned by {used}" in log
    assert (count(log, "PCApply") > 0) == (used == "PCApply")
    assert count(log, "SptPlan") == (2 if "reuse" in options else 1)


@pytest.mark.parametrize(
    ("ranks", "options", "said"),
    [
        (1, "-pc_type sparsetune -pc_sparsetune_type nonesuch", "nonesuch"),
        (1, "-pc_type sparsetune -ksp_error_if_not_converged", "row 9"),
        (1, "-ksp_type sparsetune -ksp_monitor_true_residual", "no iterate"),
        (2, "-ksp_type sparsetune", "runs on one rank"),
    ],
)
def test_what_cannot_be_done_is_an_error_with_its_cause(petsc, ranks, options, said):
    assert said in petsc("solves", options, ranks=ranks, fails=True)


def test_the_benchmark_solves_each_side_and_compares_it(petsc, build, precision):
    if precision != "f64" or "PetscInt) 4" not in petsc("runs", "-runs 1 -log_view", plain=True):
        pytest.skip("the benchmark writes f64 with 32-bit indices")
    script = Path(__file__).parents[2] / "scripts/time_petsc.py"
    command = [sys.executable, script, "gen:poisson_p1,n=8", "--turns", "1", "--sides"]
    done = subprocess.run(
        [*command, "jacobi jacobi+now ours=ic0"],
        env={**os.environ, **LOCAL_MPI, "SPARSETUNE_BUILD": str(build)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    plain, with_type, ours = map(int, re.findall(r"turn gen\S+ \S+ \S+ \S+ (\d+)", done.stderr))
    assert abs(with_type - plain) <= 1 < ours < plain
    assert len(re.findall(r"\| [\d.]+ \([\d.]+\) \|", done.stdout)) == 2
