"""PETSc's CUDA types. Starting a GPU is slow, so each run is checked for much at once."""

import re

import numpy as np
import pytest

from tests.petsc.reading import (
    AT_ONCE,
    CHANGES,
    FACTORS,
    GMRES,
    OURS,
    TRACE,
    assert_alike,
    count,
    rounds_in,
    series,
)

CUDA = "-mat_type aijcusparse -vec_type cuda -use_gpu_aware_mpi 0"
CONVERTED = "-convert_to aijcusparse -use_gpu_aware_mpi 0"
SILENT = {"write_one_silently", "write_many_silently"}
# PETSc does not bring the first two to the device, and has no CUDA form of the last.
SKIPPED = {"reuse_submatrix", "reuse_transpose", "become_subtype"}


@pytest.fixture(scope="module", autouse=True)
def gpu(petsc):
    if not petsc("runs", f"{CUDA} -runs 1", plain=True, fails=None):
        pytest.skip("PETSc has no CUDA, or there is no GPU")


@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        (CUDA, 1),
        (CUDA, 2),
        (CONVERTED, 1),
        (CONVERTED, 2),
        (f"{CUDA} -sparsetune_check_values", 1),
    ],
)
def test_products_follow_every_change(petsc, precision, options, ranks):
    skip = f"-skip {','.join(SKIPPED)}"
    expected = rounds_in(petsc("changes", skip, ranks, plain=True))  # on the host
    got = rounds_in(petsc("changes", f"{options} {skip} {AT_ONCE}", ranks))
    faults = []
    for change in set(CHANGES) - SKIPPED - (set() if "check_values" in options else SILENT):
        sums = expected[change][:, 1:]
        tolerance = (1e-5 if precision in ("f32", "c64") else 1e-12) * abs(sums).max()
        checks = {
            "changes nothing": abs(sums[1] - sums[0]).max() > 10 * tolerance,
            "differs": np.allclose(got[change][:, 1:], sums, rtol=0, atol=tolerance),
            "is not served": np.diff(got[change][:, 0]) == (9 if ranks == 1 else 15),
        }
        faults += [f"{change} {fault}" for fault, holds in checks.items() if not holds]
    assert not faults, "\n".join(sorted(faults))


def test_only_products_that_repay_a_plan_get_one_and_none_leaves_the_device(petsc):
    short = petsc("runs", f"{CUDA} {OURS} {TRACE} -runs 100")
    assert count(short, "SptPlan") == 0
    log = petsc("runs", f"{CUDA} {OURS} {TRACE} -runs 250,1,1,1,50 -last_view ::ascii_info")
    assert count(log, "SptPlan") == 1
    assert 1 <= count(log, "SptUpdate") <= 2
    assert count(log, "VecCUDACopyFrom") + count(log, "MatCUSPARSCopyFr") == 0
    assert int(re.search(r"sparsetune: (\d+) of 303 products", log)[1]) > 50


def test_a_stencil_is_planned_sooner(petsc):
    def waited(name, options):
        log = petsc(name, f"{CUDA} {OURS} {options}")
        served, products = re.search(r"sparsetune: (\d+) of (\d+) products", log).groups()
        assert int(served) > 0
        return int(products) - int(served)

    laplacian = "-m 57 -n 57 -ksp_type cg -pc_type none -ksp_rtol 1e-12 -ksp_view"
    band = "-runs 150 -last_view ::ascii_info"  # each has 16,000 entries
    assert waited("ksp_ex2", laplacian) < 0.9 * waited("runs", band)


def test_a_solver_and_a_product_both_see_a_change_that_only_one_uploads(petsc):
    got = series(petsc, f"{CUDA} -ksp_type sparsetune -pc_type none {AT_ONCE} -rewrite")
    assert list(got) == ["solved_first", "multiplied_first"]
    assert all(residual < 1.1e-4 for _, _, residual in got.values()), got


def test_each_rank_dumps_and_shows_its_blocks(petsc, tmp_path):
    options = f"{CUDA} {AT_ONCE} -runs 3 -last_view ::ascii_info"
    log = petsc("runs", options, ranks=2, env={"SPARSETUNE_DUMP": str(tmp_path / "blocks")})
    assert log.count("diagonal block: 3 of 3 products") == 2
    sizes = {x.read_text().splitlines()[1] for x in (tmp_path / "blocks").iterdir()}
    assert {size.split()[0] for size in sizes} == {"1500", "540"}


@pytest.mark.parametrize(
    ("ranks", "own", "petscs"),
    [
        (1, f"{GMRES} -pc_type sparsetune {AT_ONCE}", "ilu"),
        (1, f"{GMRES} -pc_type ilu {FACTORS}", "ilu"),
        (2, f"{GMRES} -pc_type sparsetune {AT_ONCE}", "bjacobi"),
        (2, f"{GMRES} -pc_type bjacobi -sub_pc_type sparsetune", "bjacobi"),
        (2, f"{GMRES} -pc_type asm -sub_pc_type sparsetune", "asm"),
        (1, f"-ksp_type sparsetune -pc_type sparsetune {AT_ONCE}", "ilu"),
        (1, f"-ksp_type sparsetune -pc_type jacobi {AT_ONCE}", "jacobi"),
        (1, "-ksp_type sparsetune -pc_type ilu -pc_factor_mat_solver_type petsc", "ilu"),
    ],
)
def test_solves_end_as_petscs_do_on_the_host(petsc, ranks, own, petscs):
    expected = series(petsc, f"{GMRES} -pc_type {petscs}", ranks=ranks, plain=True)
    got = series(petsc, f"{CUDA} {own}", ranks=ranks)
    assert got["singular"][0].startswith("DIVERGED")
    assert_alike(got, expected, set(expected) - {"singular", "mended", "infinite"})


@pytest.mark.parametrize(
    ("ranks", "options", "event"),
    [
        (1, "-ksp_type cg -pc_type gamg", "SptMultTranspose"),
        (2, "-ksp_type cg -pc_type gamg", "SptMultTranspose"),
        (1, "-ksp_type cg -pc_type sparsetune -pc_sparsetune_type ic0", "SptSolve"),
        (1, "-ksp_type sparsetune -ksp_sparsetune_type cg -pc_type sparsetune", "SptPlan"),
    ],
)
def test_a_tutorial_converges_as_before_and_on_the_device(petsc, ranks, options, event):
    def iterations(log):
        return int(re.search(r"iterations (\d+)", log)[1])

    common = f"-m 70 -n 70 -ksp_norm_type unpreconditioned {CUDA}"
    like = options if "gamg" in options else "-ksp_type cg -pc_type icc -mat_type aij"
    expected = petsc("ksp_ex2", f"{common} {like}", ranks, plain=True)
    log = petsc("ksp_ex2", f"{common} {options} {AT_ONCE} {TRACE}", ranks)
    assert abs(iterations(log) - iterations(expected)) <= 1
    assert count(log, event) > 0
    assert "gamg" in options or count(log, "VecCUDACopyFrom") == 0
    assert "gamg" not in options or count(log, "SptPtAPNumeric") > 0
    assert (count(log, "PCApply") == 0) == ("-ksp_type sparsetune" in options)


def test_galerkin_products_are_petscs_before_and_after_a_change(petsc, precision):
    second_phases = {
        "new_values": ["0", "1"],
        "other_matrices": ["1", "1"],
        "entry_in_a": ["1", "1"],
        "entry_in_p": ["1", "1"],
        "fewer_entries_in_a": ["1", "1"],
        "entry_in_c": ["0", "1"],
        "into_given_matrix": ["1", "1"],
    }
    if precision.startswith("c"):
        pytest.skip("PETSc keeps complex products on a GPU")
    printed = petsc("ptap", f"{CUDA} {AT_ONCE} -only {','.join(second_phases)}")
    for case, phases in second_phases.items():
        lines = [line.split() for line in re.findall(rf"^{case} (.*)", printed, re.M)]
        assert [line[5:] for line in lines] == [["1", "1"], phases], printed
        assert [line[1:3] for line in lines] == [["0", "2"]] * 2, printed
        errors = [float(x) for line in lines for x in line[3:5]]
        assert max(errors) < (1e-5 if precision == "f32" else 1e-14), printed
