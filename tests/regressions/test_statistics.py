"""The tests of `compare`, against SciPy and on simulated noise."""

import numpy as np
import pytest
from scipy import stats


def as_stored(samples):
    return np.log(np.float32(samples).astype(float))


def test_without_process_noise_the_test_is_yuens_with_holms_correction(write, compare):
    rng = np.random.default_rng(1)

    def draw(level):
        return level * rng.lognormal(0, rng.uniform(0.005, 0.2), rng.choice([3, 4, 5, 9, 30, 900]))

    for _ in range(20):
        base = {f"c{at}": draw(10) for at in range(2)}
        new = {name: draw(rng.uniform(9, 14)) for name in base}
        cases = compare(write(base), write(new), "--noise", 0, code=None)["cases"]
        wanted = {
            name: stats.ttest_ind(
                as_stored(new[name]), as_stored(base[name]),
                equal_var=False, trim=0.2, alternative="greater",
            ).pvalue
            for name in base
        }  # fmt: skip
        order = sorted(wanted, key=wanted.get)
        holm = np.maximum.accumulate([wanted[name] * (2 - at) for at, name in enumerate(order)])
        for name, corrected in zip(order, holm.clip(max=1), strict=True):
            ratio = np.median(new[name]) / np.median(base[name])
            assert cases[name]["p_value"] == pytest.approx(wanted[name], rel=1e-6, abs=1e-300)
            assert cases[name]["p_corrected"] == pytest.approx(corrected, rel=1e-6, abs=1e-300)
            assert cases[name]["ratio"] == pytest.approx(ratio)
            assert (cases[name]["finding"] == "slower") == (ratio > 1.05 and corrected <= 0.01)


def test_samples_that_agree_exactly_leave_the_assumed_noise(write, compare):
    result = compare(write({"a": [8] * 5}), write({"a": [8.5] * 5}), "--noise", 3, code=2)
    assert result["cases"]["a"]["p_value"] == pytest.approx(
        stats.t.sf(np.log(8.5 / 8), 30, scale=0.03 * np.sqrt(2))
    )
    assert result["findings"] == {"a": "noisy"}


def test_repeated_processes_show_the_noise(sparsetune, write, compare):
    """Cases with equal variances, of which the suite's is nearly all their own."""
    base, new = [10, 10.25, 9.5], [11, 12, 11.5, 11.25]
    for label, times in (("base", base), ("new", new)):
        files = (write({f"c{at}": [time] for at in range(200)}) for time in times)
        sparsetune("import", *files, "--label", label)
    result = compare("base", "new", code=1)
    student = stats.ttest_ind(np.log(new), np.log(base))
    typical = student.df / stats.chi2.median(student.df)  # a median of variances is too low
    wanted = stats.t.sf(student.statistic / np.sqrt(typical), 30)
    assert result["cases"]["c0"]["p_value"] == pytest.approx(wanted, rel=0.1)
    assert result["noise_source"] == "repeats"


def test_a_case_that_varies_more_than_the_others_needs_a_larger_slowdown(
    sparsetune, write, compare
):
    for label, ratio in (("base", 1), ("new", 1.1)):
        others = {f"c{at}": [10] for at in range(20)}
        files = (write({**others, "calm": [10 * ratio], "wild": [t * ratio]}) for t in (8, 10, 12))
        sparsetune("import", *files, "--label", label)
    findings = compare("base", "new", code=1)["findings"]
    assert (findings["calm"], findings["wild"]) == ("slower", "noisy")


def test_the_processes_are_the_samples_of_the_mean(sparsetune, write, compare):
    """However many cases agree, they show one process."""
    for label, times in (("base", (8, 10, 12)), ("new", (9, 11, 13))):
        files = (write({f"c{at}": [time] for at in range(100)}) for time in times)
        sparsetune("import", *files, "--label", label)
    assert compare("base", "new", code=2)["geomean_finding"] == "undecided"


def process(rng, noise, slowed=()):
    """200 cases, each off by its own amount in this process, with tight samples and a spike."""
    return {
        f"c{at}": (1.1 if at in slowed else 1)
        * rng.lognormal(0, noise)
        * rng.lognormal(0, 0.002, 5)
        * [1, 1, 1, 1, 3]
        for at in range(200)
    }


@pytest.mark.parametrize(("noise", "processes"), [(0.01, 1), (0.02, 4)])
@pytest.mark.unsanitized
def test_noise_raises_no_alarm_and_hides_no_slowdown(sparsetune, write, compare, noise, processes):
    rng = np.random.default_rng(2)
    for _ in range(5):
        for label, slowed in (("base", ()), ("same", ()), ("slow", range(10))):
            files = [write(process(rng, noise, slowed)) for _ in range(processes)]
            sparsetune("import", *files, "--label", label)
        assert compare("base", "same")["noise_percent"] == pytest.approx(100 * noise, rel=0.3)
        findings = compare("base", "slow", code=1)["findings"]
        assert all(int(name[1:]) < 10 for name in findings if findings[name] == "slower")


def test_the_spread_of_the_cases_shows_noise_that_their_samples_do_not(write, compare):
    rng = np.random.default_rng(3)
    result = compare(write(process(rng, 0.025)), write(process(rng, 0.025)))
    assert result["noise_source"] == "spread"
    assert result["counts"]["noisy"] > 5


@pytest.mark.parametrize("count", [100, 200])
def test_a_slowdown_of_many_cases_does_not_pass_for_noise(write, compare, count):
    rng = np.random.default_rng(4)
    base, new = process(rng, 0.003), process(rng, 0.003, range(count))
    assert compare(write(base), write(new), code=1)["counts"]["slower"] == count


def test_a_control_that_moved_as_much_excuses_a_slowdown(write, compare):
    base = write({"a": [10] * 3, "control": [10] * 3})
    drifted = write({"a": [11] * 3, "control": [11] * 3})
    assert compare(base, drifted, "--control", "con*", code=2)["findings"]["a"] == "noisy"
    compare(base, write({"a": [11] * 3, "control": [10] * 3}), "--control", "con*", code=1)
