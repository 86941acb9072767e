"""`compare` on solves, with the times replaced by known ones."""

import pytest

from tests.regressions.test_sweeps import change, samples

SPD = "gen:stencil5,n=4,spd=1"
OF_NEW = "problem IN (SELECT p.id FROM problem p JOIN run r ON r.id = p.run WHERE label = 'new')"


def of_new(variant):
    return f"WHERE {OF_NEW} AND variant IN (SELECT id FROM variant WHERE name = '{variant}')"


@pytest.fixture
def slowed(sparsetune, tmp_path):
    """Stores two runs, with the variant slower in the second."""

    def store(command, variant, base_us=1e9):
        for label in "base", "new":
            sparsetune(*command.split(), SPD, "--samples=3", "--label", label)
        change(
            tmp_path / "sparsetune.db",
            f"""UPDATE timing SET warm_samples = {samples(base_us)} WHERE status = 'ok';
                UPDATE timing SET warm_samples = {samples(1.5 * base_us)} {of_new(variant)};
                UPDATE problem SET disturbance = NULL""",
        )

    return store


def findings_of(result, variant):
    cases = result["cases"].items()
    return [(c["finding"], c["remeasured"]) for name, c in cases if name.endswith(f"/{variant}")]


@pytest.mark.parametrize(
    ("command", "variant"),
    [
        ("bench --op solve --method gmres --kernels *jacobi", "baseline_jacobi"),
        ("solve --method gmres --restart 5 --preconditioner block-jacobi --precision c128", "auto"),
        ("solve --preconditioner chebyshev:degree=2,f32=1 --variant ell --rtol 0.1", "ell"),
        ("solve --preconditioner none,chebyshev:degree=2,f32=1 --variant ell", "baseline_none"),
        ("solve --preconditioner all --atol 0.01 --max-iterations 99", "chebyshev:degree=2"),
    ],
)
def test_a_suspect_solve_is_measured_again(slowed, compare, device, command, variant):
    """Any real time lies far below the baseline."""
    slowed(f"{command} --device {device}", variant)
    assert findings_of(compare("base", "new", code=1), variant) == [("slower", False)]
    assert findings_of(compare("base", "new", "--remeasure=2"), variant) == [("cleared", True)]


def test_a_real_slowdown_stays_after_measuring_again(slowed, compare):
    slowed("solve --method lobpcg --eigenvalues 2 --threads 1", "csr", base_us=1e-8)
    result = compare("base", "new", "--remeasure=2", code=None)
    (case,) = (case for name, case in result["cases"].items() if name.endswith("/csr"))
    assert case["remeasured"]
    assert case["ratio"] > 1e6


def test_a_solve_is_not_repeated_without_all_that_it_had(sparsetune, slowed, tmp_path):
    again = "compare", "base", "new", "--remeasure=1"
    (tmp_path / "b").write_text("2\n" * 16)
    slowed("solve --device cpu --preconditioner none,jacobi --rhs b", "jacobi")
    assert "with --rhs" in sparsetune(*again, code=2).stderr
    sparsetune("tune")
    slowed("solve --device cpu --preconditioner auto --profile profile.json", "auto")
    assert "SPARSETUNE_PROFILE" in sparsetune(*again, code=2).stderr
    assert "cleared" in sparsetune(*again, env={"SPARSETUNE_PROFILE": "profile.json"}).stdout


def test_giving_up_a_loser_is_no_regression_but_giving_up_a_winner_is(slowed, compare, tmp_path):
    db = tmp_path / "sparsetune.db"
    slowed("solve --device cpu --preconditioner none,jacobi", "none")
    change(
        db,
        f"""UPDATE timing SET status = 'skipped', reason = 'given up as too slow after 9',
            warm_us = NULL, convert_us = NULL {of_new("none")}""",
    )
    assert findings_of(compare("base", "new"), "none") == [("untested", False)]
    change(db, "UPDATE timing SET warm_samples = CAST(warm_samples || warm_samples AS BLOB)")
    assert findings_of(compare("base", "new", code=1), "none") == [("newly skipped", False)]
