"""MatPtAP gives PETSc's own result, and is ours where it should be."""

import functools
import re

import pytest

from tests.petsc.reading import AT_ONCE, OURS, TRACE, count

# Our symbolic and numeric phases for each case's second product.
PHASES = {
    "new_values": (0, 1),
    "other_matrices": (0, 1),
    "entry_in_a": (1, 1),
    "entry_in_p": (1, 1),
    "many_entries_in_a": (1, 1),
    "fewer_entries_in_a": (1, 1),
    "entry_in_c": (0, 1),
    "plain_p": (1, 1),
    "into_given_matrix": (1, 1),
    "small_a": (0, 0),
    "thin_p": (0, 0),
    "a_becomes_subtype": (0, 0),
    "p_of_subtype": (0, 0),
    "named_before": (0, 0),
    "named_after": (0, 0),
    "cleared": (0, 0),
}
# A reused C loses no entries, as in PETSc.
WITH_MORE_ENTRIES = {"fewer_entries_in_a", "entry_in_c"}


@pytest.fixture(scope="module")
def output(petsc):
    return functools.cache(lambda options: petsc("ptap", options))


@pytest.fixture
def phases(output, precision):
    """Checks a case's two results, and returns our phases for each."""

    def check(case, options):
        lines = re.findall(rf"^{case} (.*)", output(options), re.M)
        for is_second, line in enumerate(lines):
            more, lacking, block, *errors = map(float, line.split()[:5])
            assert more > 0 if is_second and case in WITH_MORE_ENTRIES else more == 0
            assert (lacking, block) == (0, 2)
            assert all(x < (1e-5 if precision in ("f32", "c64") else 1e-14) for x in errors)
        return [tuple(map(int, line.split()[5:])) for line in lines]

    return check


@pytest.mark.parametrize("case", PHASES)
def test_the_product_is_petscs_before_and_after_a_change(phases, case):
    assert phases(case, AT_ONCE) == [(1, 1), PHASES[case]]


def test_clearing_a_product_frees_what_it_kept(output):
    pattern_of_a = 4 * 16000
    assert int(re.search(r"freed (\d+)", output(AT_ONCE))[1]) > pattern_of_a


@pytest.mark.parametrize(
    "options", ["", f"{AT_ONCE} -matptap_via rap", f"{AT_ONCE} -mat_product_algorithm scalable"]
)
def test_it_stays_petscs_without_our_type_or_with_a_named_algorithm(phases, options):
    assert phases("new_values", f"{options} -only new_values") == [(0, 0), (0, 0)]


def test_a_product_over_the_memory_limit_is_left_to_petsc(phases):
    options = f"{AT_ONCE} -only many_entries_in_a -sparsetune_ptap_mib 4 -sparsetune_threads 2"
    first, (tried, computed) = phases("many_entries_in_a", options)
    assert (first, tried > 0, computed) == ((1, 1), True, 0)


def test_petscs_backend_algorithm_gives_us_each_ranks_block(petsc):
    options = "-m 70 -n 70 -ksp_type cg -pc_type gamg -matptap_via backend"
    log = petsc("ksp_ex2", f"{options} {OURS} {TRACE}", ranks=2)
    assert count(log, "SptPtAPNumeric") > 0
    expected = petsc("ksp_ex2", options, ranks=2, plain=True)
    assert int(re.search(r"iterations (\d+)", log)[1]) == int(expected.split()[-1])
