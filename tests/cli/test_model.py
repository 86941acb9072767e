"""Training a model and selecting with it, on real features with planted times."""

import copy
import ctypes
import itertools
import json
import os
import random
import shutil
import subprocess
import sys

import pytest

from tests.cli.sweeping import QUICKLY
from tests.conftest import ROOT

pytest.importorskip("sklearn")

from tuner.training.forest import Forest, Menu
from tuner.training.samples import Sample, families, samples_of

PYTHON = {"SPARSETUNE_PYTHON": sys.executable}
LENGTHS = [2, 3, 4, 5, 30, 40, 50, 60]
SHORT, LONG = "gen:uniform,rows=700,length=3", "gen:uniform,rows=300,length=45"
CPU_VARIANTS = ["csr", "coo", "csr5", "sellp", "dia", "coo_segmented"]
# What the rule would rather have. The planted times leave it with csr.
AHEAD_OF_CSR = [
    *("pdia", "bcsr", "csr_simd"),
    *("slices", "slices:gather=1", "slices:window=4096,serial=1"),
]


def matrices_with_rows_of(n):
    return [
        f"gen:uniform,rows={200 + n},length={n}",
        f"gen:road,rows={900 - n},min={n},max={n + 1},width=90",
        f"gen:circuit,rows={500 + n},min={n},max={n + 1},width=200,hubs=1,fill=0.1",
        f"gen:ragged,rows=400,min={n},max={n + 2}",
        f"gen:geometric,nodes=600,dim=2,degree={n + 3}",
        f"gen:powerlaw,rows=800,edges={800 * n},skew=1",
    ]


@pytest.fixture(scope="module")
def measured(program, tmp_path_factory):
    """A folder with the database and the table of 48 matrices in 6 families, timed in csr."""
    folder = tmp_path_factory.mktemp("model")
    program("bench", *(m for n in LENGTHS for m in matrices_with_rows_of(n)), *QUICKLY, cwd=folder)
    program("tune", "--save-medians", "table.json", cwd=folder, env={"SPARSETUNE_PYTHON": "true"})
    return folder


def by_row_length(matrix):
    """coo wins on short rows and csr5 on long ones. The rule's csr is at 80% of either."""
    short = matrix["features"]["row_mean"] < 15
    return {"csr": 1.25, "coo": 1 if short else 2, "csr5": 2 if short else 1}


def plant(measured, path, slowdowns):
    table = json.loads((measured / "table.json").read_text())
    for matrix in table["groups"][0]["matrices"]:
        unit = (matrix["features"]["nnz"] + matrix["features"]["rows"]) / 1000
        factors = dict.fromkeys(CPU_VARIANTS, 3) | slowdowns(matrix)
        matrix["times"] = {name: [unit * f, 7 * unit] for name, f in factors.items()}
        matrix["times"] |= dict.fromkeys(["dia", *AHEAD_OF_CSR], "skipped")
    path.write_text(json.dumps(table))
    return table


@pytest.fixture(scope="module")
def trained(program, measured):
    plant(measured, measured / "planted.json", by_row_length)
    arguments = ("--medians", "planted.json", "--out", "model.json")
    printed = program("tune", *arguments, cwd=measured, env=PYTHON).stdout
    return json.loads((measured / "model.json").read_text()), printed


@pytest.fixture
def profile(trained):
    return copy.deepcopy(trained[0])


@pytest.fixture
def select(sparsetune, tmp_path):
    def run(profile, matrix, *options, code=0):
        (tmp_path / "p.json").write_text(json.dumps(profile))
        options = ("--device", "cpu", "--profile", "p.json", "--json", "--explain", *options)
        result = sparsetune("select", matrix, *options, code=code)
        return {**json.loads(result.stdout or "{}"), "warnings": result.stderr}

    return run


@pytest.mark.unsanitized
def test_the_evaluation_gives_the_planted_shares(trained):
    rows = {line[29:]: line[:29].split() for line in trained[1].splitlines()}
    assert "48 matrices in 6 families" in trained[1]
    assert float(rows["the model, held out by family"][0].rstrip("%")) > 95
    [timed] = [row for title, row in rows.items() if "with its best timed" in title]
    assert timed[0] == "100.0%"
    assert rows["the rule"][::2] == ["80.0%", "80.0%"]
    assert rows["always the best single variant (csr)"][0] == "80.0%"


@pytest.mark.parametrize(("matrix", "winner"), [(SHORT, "coo"), (LONG, "csr5")])
def test_the_model_picks_and_predicts_for_an_unseen_matrix(select, profile, matrix, winner):
    choice = select(profile, matrix)
    assert (choice["variant"], choice["source"]) == (winner, "model")
    [chosen] = [c for c in choice["candidates"] if c["outcome"] == "chosen"]
    unit = (choice["features"]["nnz"] + choice["features"]["rows"]) / 1000
    assert (chosen["product_us"], chosen["convert_us"]) == pytest.approx((unit, 7 * unit), rel=0.15)
    assert select(profile, matrix, "--expected-calls", 1)["variant"] == "csr"
    assert select(profile, matrix, "--measure")["source"] == "measured"
    assert select(profile, matrix, "--deterministic")["source"] == "rule"


def blocks(dense_cols, by_columns):
    return {"dense_cols": dense_cols, "by_columns": by_columns}


@pytest.mark.parametrize("more", [0, 70, 300])
def test_c_and_python_predict_the_same_for_any_number_of_variants(measured, select, profile, more):
    """The variants that this build has, and so the rule's favourite, come last."""
    variants = [f"future{n}" for n in range(more)] + CPU_VARIANTS
    chance = random.Random(1)
    samples = []
    for matrix in json.loads((measured / "table.json").read_text())["groups"][0]["matrices"]:
        times, conversions = ({v: chance.uniform(1, 9) for v in variants} for _ in range(2))
        offered = chance.sample(CPU_VARIANTS, 3)
        features = matrix["features"] | blocks(chance.choice([2, 8, 64]), chance.randrange(2))
        samples.append(Sample("", features, times, conversions, offered, set()))
    forest = Forest(samples, Menu(variants, variants))
    profile["models"][0] |= forest.arrays() | {"op": "spmm"}
    spmm = ("--op", "spmm", "--dense-cols", 8, "--order", "col")
    for matrix in [SHORT, LONG, "gen:fem,n=4", "gen:rmat,scale=9", "gen:stencil5,n=20"]:
        choice = select(profile, matrix, *spmm)
        in_c = {c["variant"]: [c["product_us"], c["convert_us"]] for c in choice["candidates"]}
        rule = [select({**profile, "models": []}, matrix, *spmm)["variant"]]
        features = choice["features"] | blocks(8, 1)
        [in_python] = forest.predict([Sample("", features, {}, {}, rule, set())])
        wanted = dict(zip(variants, in_python, strict=True))
        assert choice["source"] == "model"
        assert choice["variant"] == min(["csr", "coo", "sellp"], key=lambda v: wanted[v][0])
        assert in_c.keys() >= {*variants[:100], "csr", "coo", "sellp"}  # the rest may go unlisted
        for variant, times in in_c.items():
            assert times == pytest.approx(wanted[variant], rel=1e-5)


def for_blocks(matrix, dense_cols, order):
    """coo wins on few columns, and sellp on many if they are row-major. Else csr does."""
    slowdowns = {
        "csr": 1.3,
        **dict.fromkeys(("inodes", "inodes:sort=0", "inodes:pack=1"), 2),  # the rule's picks
        "coo": 1 if dense_cols < 8 else 2,
        "sellp": 1 if dense_cols >= 8 and order == "row" else 2,
    }
    unit = (matrix["features"]["nnz"] + matrix["features"]["rows"]) / 1000
    times = {name: [unit * dense_cols * f, 7 * unit] for name, f in slowdowns.items()}
    return matrix | {"op_args": f"dense_cols={dense_cols},order={order}", "times": times}


def test_an_spmm_model_goes_by_the_dense_columns_and_their_order(
    sparsetune, select, measured, tmp_path
):
    table = json.loads((measured / "table.json").read_text())
    [group] = table["groups"]
    problems = itertools.product(group["matrices"], [2, 32], ["row", "col"])
    group |= {"op": "spmm", "matrices": [for_blocks(*problem) for problem in problems]}
    (tmp_path / "t.json").write_text(json.dumps(table))
    printed = sparsetune("tune", "--medians", "t.json", env=PYTHON).stdout
    assert "spmm, f64: 192 problems on 48 matrices in 6 families" in printed
    profile = json.loads((tmp_path / "profile.json").read_text())
    assert select(profile, SHORT)["source"] == "rule"
    for columns, order, winner, slowdown in [
        (2, "col", "coo", 1),
        (32, "row", "sellp", 1),
        (32, "col", "csr", 1.3),
    ]:
        options = ("--op", "spmm", "--dense-cols", columns, "--order", order)
        choice = select(profile, SHORT, *options)
        assert (choice["variant"], choice["source"]) == (winner, "model")
        [chosen] = [c for c in choice["candidates"] if c["outcome"] == "chosen"]
        wanted = 2.8 * columns * slowdown, 7 * 2.8  # SHORT has 2,100 entries in 700 rows
        assert (chosen["product_us"], chosen["convert_us"]) == pytest.approx(wanted, rel=0.1)
        assert select(profile, SHORT, *options, "--measure")["source"] == "measured"


def problem(by_columns, *variants, declined=()):
    return {
        "source": "a.mtx",
        "group": "",
        "fingerprint": "",
        "unsafe": [],
        "features": {"nnz": 1, "by_columns": by_columns},
        "rule": [["csr", 1]],
        "times": {variant: [1, 1] for variant in variants} | dict.fromkeys(declined, "skipped"),
    }


def test_a_sweep_is_whole_without_a_variant_that_declines_everything():
    asked = problem(0, "csr", declined=["csr_scatter"])
    samples, variants = samples_of({"matrices": [asked, asked, problem(0, "csr")]})
    assert (len(samples), variants) == (3, ["csr"])


def test_a_sweep_is_whole_without_the_variants_for_the_other_order():
    by_rows, by_columns = problem(0, "csr"), problem(1, "csr", "csr:pack=32")
    cut_short = problem(1, "csr")
    most_by_rows = [by_rows] * 4 + [by_columns, by_columns, cut_short]
    samples, variants = samples_of({"matrices": most_by_rows})
    assert [sample.features["by_columns"] for sample in samples] == [0, 0, 0, 0, 1, 1]
    assert variants == ["csr", "csr:pack=32"]


def test_the_table_has_a_row_for_each_block_and_none_for_a_transpose(sparsetune, tmp_path):
    options = ("--op", "spmm", "--dense-cols", "2,4", "--transpose", "n,t")
    sparsetune("bench", SHORT, *QUICKLY, *options)
    sparsetune("tune", "--save-medians", "t.json")
    [group] = json.loads((tmp_path / "t.json").read_text())["groups"]
    found = [matrix["op_args"] for matrix in group["matrices"]]
    assert found == ["dense_cols=2,order=row", "dense_cols=4,order=row"]


def test_no_prediction_gives_a_huge_row_to_one_thread(select, profile):
    one_leaf = {"variants": ["sellp", "csr5"], "roots": [-1], "input": [], "leaves": [0, 0, 5, 0]}
    profile["models"][0] |= {**one_leaf, "offered": [3], "most_nnz": 10**6}
    assert select(profile, SHORT)["variant"] == "sellp"
    choice = select(profile, "gen:wide,rows=2,cols=99k,length=60k")
    assert (choice["variant"], choice["source"]) == ("csr5", "model")
    assert choice["candidates"][0]["outcome"].startswith("unsafe: a row of 60000 entries")


@pytest.mark.parametrize(
    ("offered", "lead", "winner"),
    [([3], 0.5, "coo"), ([3], 0.01, "slices"), ([2], 0.5, "slices"), (None, 0.01, "coo")],
)
def test_the_rules_favourite_yields_only_to_evidence(
    select, profile, monkeypatch, offered, lead, winner
):
    """Without vectors the favourite is slices. A model without "offered" takes no advice."""
    monkeypatch.setenv("SPARSETUNE_ISA", "plain")
    [model] = profile["models"]
    model |= {"variants": ["slices", "coo"], "roots": [-1], "input": [], "leaves": [lead, 0, 0, 0]}
    model["offered"] = offered
    if offered is None:
        del model["offered"], model["rule_margin"]
    assert select(profile, SHORT)["variant"] == winner


def test_a_model_leaves_the_values_to_the_rule(select, profile, monkeypatch):
    """The matrix has one value for each column, and is larger than this cache."""
    monkeypatch.setenv("SPARSETUNE_ISA", "plain")
    monkeypatch.setenv("SPARSETUNE_L3_MIB", "1")
    [model] = profile["models"]
    assert not [name for name in model["variants"] if "coded" in name or "symmetric" in name]
    one_leaf = {"roots": [-1], "input": [], "leaves": [0, 0, 1, 0], "offered": [3]}
    model |= {"variants": ["slices", "coo"], **one_leaf, "most_nnz": 10**6}
    matrix = "gen:pagerank,nodes=10k,edges=120k"
    assert select(profile, matrix)["variant"] == "slices:coded=1"
    assert select(profile, matrix, "--values", "random")["variant"] == "slices"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"device": "another"}, "another device"),
        ({"precision": "f32"}, "another device, operation or precision"),
        ({"most_nnz": 2000}, "this has 2100"),
        ({"inputs": [["tomorrow", ""]] * 99}, "feature 'tomorrow'"),
        (
            {"variants": ["new"], "roots": [-1], "input": [], "leaves": [0, 0], "offered": [0]},
            "the model's new",
        ),
    ],
)
def test_a_model_that_does_not_apply_is_passed_over_visibly(select, profile, change, words):
    profile["models"][0] |= change
    choice = select(profile, SHORT)
    assert choice["source"] == "rule"
    assert words in choice["warnings"]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("left", 0),
        ("right", 10**6),
        ("roots", -(10**6)),
        ("input", 99),
        ("threshold", "x"),
        ("leaves", 1e300),
        ("offered", -1),
        ("variants", 3),
        ("inputs", ["rows"]),
    ],
)
def test_a_damaged_model_is_refused(select, profile, key, value):
    profile["models"][0][key][0] = value
    assert "damaged profile: model 1" in select(profile, SHORT, code=2)["warnings"]


def test_saving_a_measurement_keeps_the_model(select, profile, tmp_path):
    select(profile, SHORT, "--measure", "--save", "p.json")
    saved = json.loads((tmp_path / "p.json").read_text())
    assert (saved["models"], len(saved["entries"])) == (profile["models"], 1)


def one_family_differs(slowdown):
    """Only by having seen that family could a model know."""
    return lambda m: {"csr": 1.08, "coo": slowdown if "gen:road" in m["source"] else 1}


@pytest.mark.parametrize(
    ("slowdowns", "words"),
    [(one_family_differs(2.5), "unsafe"), (one_family_differs(1.9), "worse than the rule")],
)
@pytest.mark.unsanitized
def test_a_model_that_fails_its_evaluation_is_not_kept(
    sparsetune, measured, tmp_path, slowdowns, words
):
    plant(measured, tmp_path / "t.json", slowdowns)
    result = sparsetune("tune", "--medians", "t.json", env=PYTHON, code=2)
    assert words in result.stdout.splitlines()[-1]
    assert not (tmp_path / "profile.json").exists()


@pytest.mark.unsanitized
def test_a_variant_that_was_ever_wrong_is_left_out(sparsetune, measured, tmp_path):
    table = plant(measured, tmp_path / "t.json", by_row_length)
    table["groups"][0]["matrices"][0]["times"]["coo"] = "wrong"
    table["groups"][0]["vendor_default"] = "sellp"
    (tmp_path / "t.json").write_text(json.dumps(table))
    printed = sparsetune("tune", "--medians", "t.json", env=PYTHON).stdout
    assert "always cuSPARSE CSR (sellp)" in printed
    [model] = json.loads((tmp_path / "profile.json").read_text())["models"]
    assert {"coo", "csr5"} & set(model["variants"]) == {"csr5"}


def test_without_python_the_picks_are_still_written(sparsetune, measured, tmp_path):
    database = measured / "sparsetune.db"
    result = sparsetune("tune", "--db", database, env={"SPARSETUNE_PYTHON": "no-such-python"})
    assert "The model was left out: cannot run no-such-python" in result.stdout
    profile = json.loads((tmp_path / "profile.json").read_text())
    assert (len(profile["entries"]), "models" in profile) == (48, False)


def test_too_few_matrices_train_no_model(sparsetune):
    sparsetune("bench", SHORT, *QUICKLY)
    assert "too few matrices (1 of the 40 needed)" in sparsetune("tune").stdout


def test_relatives_are_one_family():
    kin = [
        [("gen:stencil5,n=9", ""), ("gen:stencil27", "")],
        [("gen:fem,n=3", ""), ("gen:mesh", "")],
        [("a/cage11.mtx.gz", ""), ("gen:grow,nnz=1M,file=b/cage5.mtx", "")],
        [("ss:HB/bcsstk13", "HB"), ("ss:HB/west0479", "HB"), ("c/bcsstk01.mtx", "")],
    ]
    found = iter(families([{"source": s, "group": g} for some in kin for s, g in some]))
    names = [{next(found) for _ in some} for some in kin]
    assert [len(some) for some in names] == [1] * 4
    assert len(set.union(*names)) == 4


def test_a_retrained_model_is_a_profile_that_compiles_in(trained, measured, build, tmp_path):
    if not (ROOT / "scripts/retrain").exists() or not all(map(shutil.which, ["cc", "cmake"])):
        pytest.skip("needs the sources, a compiler and CMake")
    environment = {**os.environ, **PYTHON, "SPARSETUNE_BUILD": str(build)}
    command = [ROOT / "scripts/retrain", measured / "planted.json", tmp_path / "models.json"]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    written = json.loads((tmp_path / "models.json").read_text())
    assert written == trained[0]
    [model] = written["models"]
    model["device"] = 'a "\\n" [??/]; ${x}'
    (tmp_path / "models.json").write_text(json.dumps(written, indent=1))
    script = ROOT / "runtime/selector/builtin.cmake"
    command = ["cmake", "-DIN=models.json", "-DOUT=builtin.c", "-P", script]
    subprocess.run(command, cwd=tmp_path, check=True)
    (tmp_path / "main.c").write_text(r"""
        #include <stdio.h>
        #include "builtin.c"
        int main(void) {
            const spt_model *m = spt_builtin_models.items;
            const spt_split *s = &m->splits[m->roots[m->tree_count - 1]];
            printf("%s\n[%d, \"%s\", %d, %d, %d, %.17g, %.17g]", m->device, m->threads,
                   m->variants[m->variant_count - 1], s->input, s->left, s->right, s->threshold,
                   m->leaves[3]);
        }""")
    command = ["cc", "-Wall", "-Werror", f"-I{ROOT}", f"-I{ROOT}/include", "main.c"]
    subprocess.run(command, cwd=tmp_path, check=True)
    split = [model[key][model["roots"][-1]] for key in ("input", "left", "right", "threshold")]
    leaf = ctypes.c_float(model["leaves"][3]).value
    device, numbers = subprocess.check_output([tmp_path / "a.out"], text=True).splitlines()
    assert device == model["device"]
    assert json.loads(numbers) == [model["threads"], model["variants"][-1], *split, leaf]


def test_the_built_in_models_are_a_profile_that_the_library_reads(select):
    published = ROOT / "results/published/models.json"
    if not published.exists():
        pytest.skip("needs the sources")
    assert "for another device" in select(json.loads(published.read_text()), SHORT)["warnings"]
