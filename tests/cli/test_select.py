"""sparsetune select"""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

MATRIX = "gen:stencil5,n=20"
PLAIN_CSR = ("csr", "csr_merge", "cusparse_csr_alg1", "cusparse_csr_alg2")


@pytest.fixture
def select(sparsetune, device):
    def run(*arguments, matrix=MATRIX, **options):
        result = sparsetune("select", matrix, "--device", device, "--json", *arguments, **options)
        return {**json.loads(result.stdout), "warnings": result.stderr}

    return run


@pytest.fixture
def profile(select, tmp_path):
    """Writes p.json with one entry for MATRIX, its variants fastest first."""

    def write(*variants, **changes):
        known = select()
        entry = {key: known[key] for key in ("fingerprint", "device", "precision")}
        candidates = [
            {"variant": variant, "warm_us": 1 + at, "convert_us": 0, "bytes": 0}
            for at, variant in enumerate(variants)
        ]
        entries = [{**entry, "op": "spmv", "candidates": candidates, **changes}]
        document = {"format": "sparsetune-profile", "version": 1, "entries": entries}
        (tmp_path / "p.json").write_text(json.dumps(document))
        return "p.json"

    return write


def test_without_a_profile_the_rule_decides_for_a_small_matrix(sparsetune, select, device):
    choice = select()
    assert (choice["source"], choice["precision"], choice["warnings"]) == ("rule", "f64", "")
    lines = sparsetune("select", MATRIX, "--device", device).stdout.splitlines()
    assert [line.split() for line in lines[:2]] == [
        ["variant", choice["variant"]],
        ["source", "rule"],
    ]


def test_the_option_names_a_profile_ahead_of_the_environment(select, profile):
    path = profile("csr")
    assert select(env={"SPARSETUNE_PROFILE": path})["source"] == "profile"
    choice = select("--profile", path, env={"SPARSETUNE_PROFILE": "absent.json"})
    assert (choice["variant"], choice["source"], choice["warnings"]) == ("csr", "profile", "")


def test_what_is_passed_over_is_told(select, profile):
    choice = select("--profile", profile("tomorrow", "csr"))
    assert (choice["variant"], choice["source"]) == ("csr", "profile")
    assert "no kernel 'tomorrow'" in choice["warnings"]
    for choice, words in [
        (select("--profile", "p.json", matrix="gen:stencil5,n=21"), "no entry for this matrix"),
        (select("--profile", "p.json", "--precision", "f32"), "another precision"),
        (select("--profile", "p.json", "--deterministic"), "deterministic"),
        (select("--profile", profile("csr", device="Abacus 9000")), "Abacus 9000"),
    ]:
        assert choice["source"] == "rule"
        assert words in choice["warnings"]


def test_options_reach_the_library(select):
    assert select("--measure", "--exclude-vendor")["source"] == "measured"
    assert select("--expected-calls", 1)["variant"].split(":")[0] in PLAIN_CSR
    assert select("--variant", "csr")["source"] == "forced"
    csr_bytes = 4 * 401 + 12 * 1920
    assert 0 < select("--memory-limit", csr_bytes)["bytes"] <= csr_bytes


def test_explain_gives_features_and_one_chosen_candidate(sparsetune, select, device):
    choice = select("--explain")
    features = choice["features"]
    assert (features["rows"], features["nnz"], features["row_max"]) == (400, 1920, 5)
    chosen = [c["variant"] for c in choice["candidates"] if c["outcome"] == "chosen"]
    assert chosen == [choice["variant"]]
    text = sparsetune("select", MATRIX, "--device", device, "--explain").stdout
    assert all(word in text for word in [*features, "chosen"])


def test_a_complex_matrix_needs_a_complex_precision(sparsetune, select, tmp_path):
    (tmp_path / "z.mtx").write_text(
        "%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 2 3\n"
    )
    assert select(matrix="z.mtx")["precision"] == "c128"
    assert "complex" in sparsetune("select", "z.mtx", "--precision", "f64", code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([MATRIX, "--profile", "absent.json"], "absent.json"),
        ([MATRIX, "--profile", "cut.json"], "cut.json:1: damaged"),
        ([MATRIX, "--precision", "f8"], "f8"),
        ([MATRIX, "--variant", "nonesuch"], "no kernel 'nonesuch'"),
        (["absent.mtx"], "absent.mtx"),
    ],
)
def test_bad_input_is_named(sparsetune, tmp_path, arguments, words):
    (tmp_path / "cut.json").write_text('{"format": "sparse')
    result = sparsetune("select", *arguments, code=2)
    assert words in result.stderr
    assert result.stdout == ""


def test_a_measured_transpose_is_saved_with_its_scattering_rival(sparsetune, tmp_path, device):
    select = ("select", MATRIX, "--device", device, "--transpose", "t", "--json")
    sparsetune(*select, "--measure", "--save", "t.json")
    (entry,) = json.loads((tmp_path / "t.json").read_text())["entries"]
    (scatter,) = [c for c in entry["candidates"] if c["variant"] == "csr_scatter"]
    assert scatter["loop_us"] > 0 and scatter["bytes"] > 0 and len(entry["candidates"]) > 1


def test_a_memory_limit_is_written_as_for_bench(sparsetune):
    select = ("select", MATRIX, "--device", "cpu", "--variant", "csr", "--memory-limit")
    assert "limit of 2048" in sparsetune(*select, "2k", code=2).stderr
    assert "--memory-limit: 'much'" in sparsetune(*select, "much", code=2).stderr
    sparsetune(*select, "0")


def test_processes_save_measurements_at_once_and_keep_what_is_there(select, profile, tmp_path):
    path = tmp_path / profile("csr", note="mine")
    (tmp_path / "link.json").symlink_to(path.name)
    matrices = [f"gen:stencil5,n={n}" for n in range(21, 27)]

    def measure(matrix, name):
        return select("--measure", "--save", name, "--explain", matrix=matrix)

    with ThreadPoolExecutor(len(matrices)) as pool:
        measured = list(pool.map(measure, matrices, ["p.json", "link.json"] * 3))
    measured[0] = measure(matrices[0], "p.json")
    mine, *entries = json.loads(path.read_text())["entries"]
    assert (mine["note"], len(entries)) == ("mine", len(matrices))
    saved = {
        e["fingerprint"]: {c["variant"]: c["loop_us"] for c in e["candidates"]} for e in entries
    }
    for choice in measured:
        timed = [c for c in choice["candidates"] if c["source"] == "measured"]
        wanted = {c["variant"]: c["product_us"] for c in timed}
        assert saved[choice["fingerprint"]] == pytest.approx(wanted, rel=1e-5)


def test_saving_leaves_a_damaged_profile_and_needs_a_measurement(sparsetune, tmp_path):
    (tmp_path / "p.json").write_text("precious")
    assert "p.json" in sparsetune("select", MATRIX, "--measure", "--save", "p.json", code=2).stderr
    assert "nothing was measured" in sparsetune("select", MATRIX, "--save", "p.json").stderr
    assert (tmp_path / "p.json").read_text() == "precious"


def test_a_dumped_matrix_is_the_one_that_was_planned_for(sparsetune, select, tmp_path):
    choice = select(env={"SPARSETUNE_DUMP": "dumps"})
    sparsetune("convert", f"dumps/{choice['fingerprint']}.mtx", "dumped.mtx")
    sparsetune("convert", MATRIX, "planned.mtx")
    assert (tmp_path / "dumped.mtx").read_text() == (tmp_path / "planned.mtx").read_text()


def test_a_block_takes_the_nearest_entry_of_its_order(select, profile):
    path = profile("coo", op="spmm", op_args="dense_cols=8,order=col")
    asked = ("--profile", path, "--op", "spmm", "--dense-cols", "12")
    choice = select(*asked, "--order", "col")
    assert (choice["variant"], choice["source"]) == ("coo", "profile")
    other = select(*asked)
    assert other["source"] != "profile"
    assert "not spmm dense_cols=12,order=row" in other["warnings"]


def test_a_transpose_is_judged_by_its_own_pattern_or_scattered(select):
    wide = "gen:ragged,rows=50,cols=900,min=2,max=9"
    copied = select("--transpose", "t", "--explain", matrix=wide)
    assert (copied["features"]["rows"], copied["features"]["cols"]) == (900, 50)
    assert copied["variant"] != "csr_scatter"
    assert copied["fingerprint"] == select(matrix=wide)["fingerprint"]
    once = select("--transpose", "t", "--expected-calls", "1", matrix=wide)
    assert once["variant"] == "csr_scatter"


def test_select_takes_one_problem(sparsetune):
    result = sparsetune("select", MATRIX, "--op", "spmm", "--dense-cols", "8,32", code=2)
    assert "one value each" in result.stderr
