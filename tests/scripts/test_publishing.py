"""Taking the published figures again, and keeping them as text."""

import csv
import lzma
import os
import re
import runpy
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.cli.sweeping import change, column, query, write_diagonals

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts"
MEASURE = (SCRIPTS / "measure").read_text()

# Runs the real program on the CPU, with what is large made small.
SHRINKING = r"""#!/usr/bin/env bash
echo "${SPARSETUNE_CHAINING-unset} $*" >>"${0%/*}/asked"
words=()
for word; do
    case $word in
    cuda) word=cpu ;;
    @*) word=gen:stencil5,n=3 ;;
    gen:hpcg | gen:elasticity | gen:poisson_p* | gen:galerkin | gen:convection) word+=,n=4 ;;
    gen:grow*) word=gen:grow,nnz=50,file=${word#*,file=} ;;
    1000,*) word=100 ;;
    --kernels=*) continue ;;
    esac
    words+=("$word")
done
[[ $1 == solve || $* == *--samples* ]] || words+=(--samples 1)
[[ $1 == solve || $* =~ --op\ (vector|assembly) ]] || words+=(--kernels csr)
exec "${0%/*}/real" "${words[@]}"
"""


def run(*command, code=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == code, done.stderr
    return done


@pytest.fixture
def measure(build, tmp_path):
    small = tmp_path / "small build"
    small.mkdir()
    (small / "real").symlink_to(build / "sparsetune")
    (small / "sparsetune").write_text(SHRINKING)
    (small / "sparsetune").chmod(0o755)
    write_diagonals(tmp_path / "my matrices", [3, 4])
    environment = {**os.environ, "SPARSETUNE_BUILD": str(small), "SPARSETUNE_CHAINING": "0"}
    command = (SCRIPTS / "measure", "my matrices", "r.db")
    return lambda *parts, code=0: run(*command, *parts, code=code, cwd=tmp_path, env=environment)


def test_measure_makes_every_published_run_and_repeats_no_sweep(measure, tmp_path):
    trees = (ROOT / "results/published/h100/assembly.csv").read_text().splitlines()[1:]
    systems = re.findall(r"^(?:definite|unsymmetric)=\((.*?)\)", MEASURE, re.MULTILINE | re.DOTALL)
    for name in [line.partition(",")[0] for line in trees] + " ".join(systems).split():
        shutil.copy(tmp_path / "my matrices/d3.mtx", tmp_path / f"my matrices/{name}.mtx")
    database = tmp_path / "r.db"
    measure()
    published = {"vectors", "solves-real", "solves-large", "assembly"}
    for name in ("speedups", "blocks", "plans", "triangular"):
        lines = (ROOT / f"results/published/h100/{name}.csv").read_text().splitlines()
        published |= {row["label"] for row in csv.DictReader(lines)}
    assert published < set(column(database, "SELECT label FROM runs"))
    assembled = "SELECT count(DISTINCT matrix) FROM timings WHERE label = 'assembly'"
    assert column(database, assembled) == [len(trees)]
    for line in (tmp_path / "small build/asked").read_text().splitlines():
        assert line.startswith("unset ")
    assert not [
        s
        for s in column(database, "SELECT source FROM problem WHERE source NOT NULL")
        if str(tmp_path) in s
    ]

    count = "SELECT count(*) FROM timings WHERE label NOT LIKE 'solves%'"
    before = query(database, count)
    measure()
    assert query(database, count) == before


@pytest.mark.parametrize(
    ("parts", "words"),
    [(["spmv", "smpv"], "no part 'smpv'"), (["spmv", "assembly"], "has no OPF_6000.mtx")],
)
def test_measure_refuses_before_it_spends_any_time(measure, tmp_path, parts, words):
    assert words in measure(*parts, code=2).stderr
    assert not (tmp_path / "r.db").exists()


def test_figures_of_another_device_are_not_kept(measure, tmp_path):
    measure("solves-large")
    shutil.copytree(SCRIPTS, tmp_path / "scripts")
    keep = (sys.executable, tmp_path / "scripts/performance.py", "keep")
    assert "are from an H100" in run(*keep, tmp_path / "r.db", code=2).stderr
    assert "absent.db" in run(*keep, tmp_path / "absent.db", code=2).stderr
    assert not (tmp_path / "results").exists()


def test_the_newest_of_repeated_solves_is_kept(measure, tmp_path):
    measure("solves-large", "solves-large")
    database = tmp_path / "r.db"
    change(database, "UPDATE run SET device = 'NVIDIA H100'")
    shutil.copytree(SCRIPTS, tmp_path / "scripts")
    (tmp_path / "results/published").mkdir(parents=True)
    kept = run(sys.executable, tmp_path / "scripts/performance.py", "keep", database)
    assert kept.stdout.splitlines()[0] == "solves.csv solves-large cg: 5 kept"
    newest = "SELECT min(total_us) FROM solves WHERE is_baseline GROUP BY run ORDER BY started DESC"
    last = (tmp_path / "results/published/h100/solves.csv").read_text().splitlines()[-1]
    assert float(last.rpartition(",")[2]) == pytest.approx(column(database, newest)[0], rel=1e-4)


def test_each_published_file_has_the_columns_of_its_query(measure, tmp_path):
    measure("solves-large")
    script = runpy.run_path(str(SCRIPTS / "performance.py"))
    with closing(sqlite3.connect(tmp_path / "r.db")) as connection:
        for path, extract in (script["GPU_EXTRACTS"] | script["CPU_EXTRACTS"]).items():
            names = [name for name, *_ in connection.execute(extract.query).description]
            assert path.read_text().partition("\n")[0] == ",".join(names)
            assert {*extract.set_columns, *extract.case_columns} <= set(names)


KEPT = "label,matrix,us\nreal,a,1\nreal,b,2\nlarge,c,3\n"


@pytest.fixture
def keep(tmp_path, monkeypatch):
    """Keeps rows in a file that has KEPT, and then in another. Gives the first file's text."""
    monkeypatch.syspath_prepend(SCRIPTS / "lib")
    keeping = runpy.run_path(str(SCRIPTS / "lib/keeping.py"))
    (tmp_path / "kept.csv").write_text(KEPT)

    def keep_rows(*rows):
        change(tmp_path / "t.db", "CREATE TABLE t (label, matrix, us)")
        for row in rows:
            change(tmp_path / "t.db", "INSERT INTO t VALUES (?, ?, ?)", *row)
        extract = keeping["Extract"]("SELECT * FROM t", ("label",))
        files = dict.fromkeys([tmp_path / "new.csv", tmp_path / "kept.csv"], extract)
        try:
            keeping["keep"]([tmp_path / "t.db"], files)
        except keeping["RefusalError"] as error:
            return str(error)
        return (tmp_path / "kept.csv").read_text()

    return keep_rows


def test_keeping_replaces_a_whole_set_and_leaves_the_others(keep):
    text = keep(("real", "b", 0.123456), ("novel", "d", None), ("real", "a", 7))
    assert text == "label,matrix,us\nreal,b,0.12346\nreal,a,7\nlarge,c,3\nnovel,d,\n"


@pytest.mark.parametrize(
    ("matrices", "words"),
    [("a", "kept.csv real lacks 1 of its published cases, such as b"), ("aba", "a more than once")],
)
def test_part_of_a_set_is_refused_and_nothing_is_written(keep, tmp_path, matrices, words):
    assert words in keep(*(("real", name, 9) for name in matrices))
    assert (tmp_path / "kept.csv").read_text() == KEPT
    assert not (tmp_path / "new.csv").exists()


@pytest.fixture
def selector(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return runpy.run_path(str(SCRIPTS / "time_selector.py"))


def test_a_pick_is_timed_with_a_model_that_has_not_seen_its_family(selector):
    names = ["m/bcsstk13.mtx", "gen:grow,nnz=1M,file=m/bcsstk14.mtx", "gen:mesh,n=9", "gen:road"]
    known = [{"source": name, "group": ""} for name in names]
    folds = selector["folds"](known, ["/else/bcsstk16.mtx.xz", "gen:fem"])
    assert [([m["source"] for m in seen], unseen) for seen, unseen in folds] == [
        (names[2:], ["/else/bcsstk16.mtx.xz"]),
        ([*names[:2], names[3]], ["gen:fem"]),
    ]


@pytest.mark.parametrize(
    ("printed", "arguments"),
    [("the model, held out by family", ["--rule", "gen:fem"]), ("lacks scikit-learn", None)],
)
def test_only_a_model_that_was_judged_and_refused_gives_way_to_the_rule(
    monkeypatch, request, tmp_path, printed, arguments
):
    (tmp_path / "sparsetune").write_text(f"#!/bin/sh\necho '{printed}'; exit 2\n")
    (tmp_path / "sparsetune").chmod(0o755)
    monkeypatch.setenv("SPARSETUNE_BUILD", str(tmp_path))
    train = request.getfixturevalue("selector")["train"]
    if arguments:
        assert train(["gen:fem"], tmp_path / "out") == arguments
    else:
        with pytest.raises(SystemExit):
            train(["gen:fem"], tmp_path / "out")


def test_the_selectors_table_has_medians_worst_cases_and_means(selector, build):
    costs = "".join(
        f"m\t{kind}\tcsr\t{us}\t{against}\n"
        for kind in ("decide", "host", "update", "look", "default update", "constant")
        for us, against in ((1, 8), (2, 9), (30, 10))
    )
    assert [text for _, text in selector["costs_rows"](costs)] == [
        "Typically 2 us, and at most 30 us.",
        "Typically 2.0 us against 9.0; no less on 1.",
        *["At most 3.0 default cuSPARSE products."] * 3,
        "At most 300% of CSR's.",
    ]
    picks = "a\tpredict\tmodel\tcsr\t4\tcoo\t1\t1000\nb\tpredict\tmodel\tcoo\t2\tcoo\t2\t3000\n"
    assert selector["picks_row"](picks, "predict")[1] == (
        "50.0% of the best variant's speed, and 25% at worst. A plan typically takes 2.0 ms."
    )
    timed = run(build / "benchmarks/selector_picks", "gen:stencil5,n=3").stdout
    assert "(measured; 1 matrices)" in selector["picks_row"](timed, "measure")[0]


def test_the_models_tables_name_no_absolute_path():
    for table in (ROOT / "results/published").glob("*-medians.json.xz"):
        text = lzma.decompress(table.read_bytes())
        assert b'"source":"' in text
        assert b'"source":"/' not in text
        assert b"file=/" not in text
