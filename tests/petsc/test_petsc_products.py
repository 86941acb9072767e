"""-mat_seqaij_type sparsetune: its products stay PETSc's, and it plans only where that pays."""

import functools
import re

import numpy as np
import pytest

from tests.petsc.reading import AT_ONCE, CHANGES, OURS, TRACE, count, rounds_in


@pytest.fixture(scope="module")
def rounds(petsc):
    """For each change, the products served so far and the sums, before it and after."""

    @functools.cache
    def run(options, ranks):
        return rounds_in(petsc("changes", options, ranks, plain=not options))

    return run


def assert_follows(rounds, precision, change, options, ranks):
    expected, got = rounds("", ranks)[change][:, 1:], rounds(options, ranks)[change][:, 1:]
    tolerance = (1e-5 if precision in ("f32", "c64") else 1e-12) * abs(expected).max()
    assert abs(expected[1] - expected[0]).max() > 10 * tolerance
    np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("change", sorted(set(CHANGES) - {"write_one_silently"}))
def test_products_follow_a_change(rounds, precision, change, ranks):
    assert_follows(rounds, precision, change, AT_ONCE, ranks)
    before, after = rounds(AT_ONCE, ranks)[change][:, 0]
    served = 3 * (3 if ranks == 1 else 5)  # 3 forms; plain, transposed and the diagonal block's
    assert after - before == (0 if (change, ranks) == ("become_subtype", 1) else served)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_full_check_finds_one_value_that_petsc_was_not_told_of(rounds, precision, ranks):
    options = f"{AT_ONCE} -sparsetune_check_values -sparsetune_threads 2"
    assert_follows(rounds, precision, "write_one_silently", options, ranks)


def log_of(petsc, runs, options="", **more):
    runs = ",".join(map(str, runs))
    return petsc("runs", f"{OURS} -runs {runs} {TRACE} {options}", **more)


@pytest.mark.parametrize("runs", [[25], [5] * 200, [10] * 50], ids=["few", "fives", "tens"])
def test_products_that_would_not_repay_a_plan_get_none(petsc, runs):
    log = log_of(petsc, runs)
    assert (count(log, "MatMult"), count(log, "SptPlan")) == (sum(runs), 0)


@pytest.mark.parametrize("runs", [[50], [20] * 8], ids=["one run", "twenties"])
def test_products_that_would_repay_a_plan_get_one(petsc, runs):
    log = log_of(petsc, runs)
    assert count(log, "SptPlan") == 1
    assert 0 < count(log, "SptMult") <= sum(runs) - 30


def test_a_plan_is_not_updated_for_every_product(petsc):
    log = log_of(petsc, [200, *[1] * 300])
    assert count(log, "SptPlan") == 1
    assert count(log, "SptUpdate") <= 1


def test_plans_that_were_not_repaid_make_later_ones_wait(petsc):
    assert count(log_of(petsc, [31], "-matrices 10"), "SptPlan") == 1


def test_an_option_says_when_to_plan_and_the_view_says_so(petsc):
    options = "-sparsetune_plan_after 3 -sparsetune_variant csr5 -last_view ::ascii_info"
    log = log_of(petsc, [5, 2], options)
    assert [count(log, event) for event in ("SptPlan", "SptUpdate", "SptMult")] == [1, 1, 4]
    assert re.search(r"sparsetune: 4 of 7 products, csr5\S* \(forced\)", log)


def test_each_rank_dumps_its_blocks_and_a_profile_of_them_plans_at_once(
    petsc, precision, sparsetune, tmp_path
):
    log_of(petsc, [1], ranks=2, env={"SPARSETUNE_DUMP": str(tmp_path / "blocks")})
    sizes = {x.read_text().splitlines()[1] for x in (tmp_path / "blocks").iterdir()}
    assert {size.split()[0] for size in sizes} == {"1500", "540"}  # 540 rows reach the other rank
    bench = "bench blocks --device cpu --threads 1 --kernels csr5 --samples 1 --precision"
    sparsetune(*bench.split(), precision)
    sparsetune("tune")
    profile = {"SPARSETUNE_PROFILE": str(tmp_path / "profile.json")}
    log = log_of(petsc, [3], "-last_view ::ascii_info", ranks=2, env=profile)
    assert len(re.findall(r"diagonal block: 3 of 3 products, \S+ \(profile\)", log)) == 2
    assert count(log_of(petsc, [3], env=profile), "SptMult") == 0  # the whole matrix is not in it


def test_loading_it_alone_changes_nothing(petsc):
    log = petsc("runs", f"-runs 300 {TRACE} -last_view ::ascii_info", ranks=2)
    assert count(log, "SptPlan") == 0
    assert "products" not in log


@pytest.mark.parametrize(
    ("options", "env", "said"),
    [
        ("-sparsetune_threads -2", {}, "threads is -1"),
        ("-sparsetune_ptap_mib -1", {}, "-sparsetune_ptap_mib is -1"),
        ("-sparsetune_variant nonesuch", {}, "nonesuch"),
        ("", {"SPARSETUNE_PROFILE": "absent.json"}, "absent.json"),
    ],
)
def test_bad_settings_are_errors(petsc, options, env, said):
    assert said in petsc("runs", f"{AT_ONCE} -runs 1 {options}", env=env, fails=True)


@pytest.mark.parametrize(
    ("pretence", "said"),
    [("version", r"is for PETSc 3\.\d+, not"), ("INT", "a PetscInt of"), ("cuda", r"with\w* cuda")],
)
def test_another_petsc_is_refused(petsc, build, pretence, said):
    env = {"PRETEND": pretence, "LD_PRELOAD": str(build / "tests/petsc/libpetsc_pretence.so")}
    assert re.search(said, petsc("runs", "-runs 1", env=env, fails=True))
