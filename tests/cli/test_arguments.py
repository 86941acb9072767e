"""SpMM and transposes, from bench through to tune, compare, export and report."""

import csv
import io
import json
import re
import shutil
import subprocess

import pytest

from tests.cli.sweeping import (
    QUICKLY,
    change,
    column,
    query,
    set_times,
    write_diagonals,
    write_matrix,
)

ENTRIES = [(1, 1, 1, 2), (1, 3, 2, -1), (3, 1, 3, 0), (3, 2, 4, 4), (3, 4, 5, 1)]
SPMM = ("--op", "spmm", "--dense-cols", "32,8", "--order", "col,row")
KINDS = [f"dense_cols={n},order={order}" for order in ("row", "col") for n in (8, 32)]


@pytest.fixture
def db(tmp_path):
    return tmp_path / "sparsetune.db"


@pytest.fixture(scope="module")
def swept(program, tmp_path_factory):
    """Two runs of four kinds of problem on two matrices, in which every sample is 10 us."""
    path = tmp_path_factory.mktemp("spmm") / "sparsetune.db"
    write_diagonals(path.parent / "m", [5, 9])
    for label in ("base", "new"):
        options = ("--device", "cpu", "--kernels", "csr", "--kernels", "coo", "--samples", 3)
        program(
            "bench", path.parent / "m", *SPMM, *options, "--label", label, "--repeat", 2,
            cwd=path.parent,
        )  # fmt: skip
    set_times(path, 10, "1")
    return path


def test_the_default_sweep_of_spmm_runs_what_list_names(sparsetune, db, device):
    sparsetune("bench", "gen:stencil5,n=12", "--device", device, "--op", "spmm")
    kernels = json.loads(sparsetune("list", "--json", "--op", "spmm", "--device", device).stdout)
    assert {kernel["op"] for kernel in kernels} == {"spmm"}
    assert {"csr", "sellp", "coo"} <= {kernel["format"] for kernel in kernels}
    wanted = ["auto", *(variant for kernel in kernels for variant in kernel["variants"])]
    wanted = [name for name in wanted if "scatter" not in name and "pack=" not in name]
    assert sorted(column(db, "SELECT variant FROM timings")) == sorted(wanted)
    assert column(db, "SELECT op_args FROM speedups") == ["dense_cols=8,order=row"]
    assert column(db, "SELECT status FROM timings WHERE variant = 'auto'") == ["ok"]
    if device != "cpu":
        assert column(db, "SELECT vendor_default_variant FROM speedups") == ["cusparse_csr"]


def test_each_combination_is_a_problem_with_its_own_counts(sparsetune, db, tmp_path, device):
    a = write_matrix(tmp_path / "a.mtx", ENTRIES, (3, 4), "complex")
    options = ("--transpose", "c,n,t,n", "--precision", "c128", "--kernels", "csr*")
    table = sparsetune("bench", a, "--device", device, *SPMM, *options, "--samples", 1).stdout
    wanted = [kind + suffix for suffix in ("", ",transpose=t", ",transpose=c") for kind in KINDS]
    assert re.findall(r"^spmm (\S+) c128, in a loop$", table, re.MULTILINE) == wanted
    assert table.count("GFLOP/s\n") == len(wanted)
    for arguments, flops, floor in query(db, "SELECT op_args, flops, floor_bytes FROM speedups"):
        columns = int(re.search(r"\d+", arguments)[0])
        assert (flops, floor) == (8 * 5 * columns, 16 * (5 + 7 * columns))


def test_spmv_takes_a_transpose(sparsetune, db, tmp_path, device):
    a = write_matrix(tmp_path / "a.mtx", ENTRIES, (3, 4), "complex")
    options = ("--transpose", "n,t,c", "--precision", "c64", "--kernels", "*csr_scatter")
    sparsetune("bench", a, "--device", device, *options, "--kernels", "coo", "--samples", 1)
    scatters = "SELECT op_args, status FROM timings WHERE kernel = 'csr_scatter' ORDER BY 1"
    assert query(db, scatters) == [("transpose=c", "ok"), ("transpose=t", "ok")]
    assert set(column(db, "SELECT status FROM timings WHERE kernel = 'coo'")) == {"ok"}


def test_a_variant_that_cannot_suit_is_tried_only_if_named(sparsetune, db, tmp_path, device):
    a = write_matrix(tmp_path / "a.mtx", [(1, 1, 1), (2, 3, 2)], (3, 4))
    bench = ("bench", a, "--device", device, "--op", "spmm", "--samples", 1)
    sparsetune(*bench, "--order", "row,col", "--transpose", "n,t", "--kernels", "csr*")
    assert set(column(db, "SELECT status FROM timings")) == {"ok"}
    assert "suits the problem" in sparsetune(*bench, "--kernels", "*scatter", code=2).stderr
    assert "transposed products only" in sparsetune(*bench, "--kernels", "csr_scatter").stdout


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--dense-cols", "8"), "--op spmv takes no --dense-cols"),
        (("--order", "row"), "--op spmv takes no --order"),
        (("--op", "spmm", "--lengths", "8"), "--op spmm takes no --lengths"),
        (("--op", "spmm", "--dense-cols", "0"), "--dense-cols: '0' is not a whole number"),
        (("--op", "spmm", "--dense-cols", "8,,3"), "--dense-cols: '' is not"),
        (("--op", "spmm", "--dense-cols", "8x"), "'8x' is not"),
        (("--op", "spmm", "--dense-cols", "9" * 40), "is not a whole number"),
        (("--op", "spmm", "--order", "rows"), "use row or col"),
        (("--transpose", "h"), "use n, t or c"),
        (("--op", "spmm", "--kernels", "csr5"), "no kernel 'csr5'"),
        (("--op", "gemm"), "use one of spmv, spmm"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_stored(sparsetune, db, options, words):
    result = sparsetune("bench", "gen:stencil5,n=3", "--device", "cpu", *options, code=2)
    assert words in result.stderr
    assert not db.exists()


def test_only_the_same_problems_are_resumed(sparsetune, db, tmp_path):
    folder = write_diagonals(tmp_path / "m", [3])
    sparsetune("bench", folder, *QUICKLY, *SPMM)
    write_diagonals(folder, [4])
    reordered = ("--op", "spmm", "--dense-cols", "8,32", "--order", "row,col")
    sparsetune("bench", folder, *QUICKLY, *reordered, "--resume")
    assert query(db, "SELECT count(DISTINCT run), count(*) FROM timings") == [(1, 8)]
    sparsetune("bench", folder, *QUICKLY, *SPMM, "--transpose", "t", "--resume")
    assert query(db, "SELECT count(DISTINCT run), count(*) FROM timings") == [(2, 16)]


def test_the_shards_of_a_submission_pose_the_same_problems(sparsetune, db, tmp_path):
    folder = write_diagonals(tmp_path / "m", [3, 4])
    options = (*QUICKLY, *SPMM, "--transpose", "t", "--shards", 2, "--dir", tmp_path)
    plan = sparsetune("submit", folder, *options, "--dry-run").stdout
    script = re.search(r"^#!/bin/sh.*?(?=^sbatch )", plan, re.MULTILINE | re.DOTALL)[0]
    for shard in "01":
        subprocess.run(["/bin/sh", "-c", script], env={"SLURM_ARRAY_TASK_ID": shard}, check=True)
    sparsetune("merge", db, "shard-0.db", "shard-1.db")
    assert query(db, "SELECT count(*), count(finished) FROM runs") == [(1, 1)]
    assert sorted(query(db, "SELECT matrix, op_args FROM timings")) == sorted(
        (matrix, f"{kind},transpose=t") for matrix in ("d3", "d4") for kind in KINDS
    )


def test_tune_picks_for_each_kind_of_problem(sparsetune, swept, db, tmp_path):
    shutil.copy(swept, db)
    set_times(db, 5, "(v.name = 'coo') = (op_args LIKE '%=32,%')")
    assert "spmm dense_cols=8,order=col, f64: 2 patterns" in sparsetune("tune").stdout
    entries = json.loads((tmp_path / "profile.json").read_text())["entries"]
    assert sorted(
        (e["op"], e["op_args"], e["candidates"][0]["variant"]) for e in entries
    ) == sorted(("spmm", kind, "coo" if "32" in kind else "csr") for kind in 2 * KINDS)


def test_compare_keeps_the_kinds_apart_and_measures_a_suspect_again(sparsetune, swept, db):
    shutil.copy(swept, db)
    set_times(db, 1e9, "1")
    set_times(db, 2e9, f"label = 'new' AND op_args = '{KINDS[3]}'")
    change(db, "UPDATE problem SET disturbance = NULL")
    table = sparsetune("compare", "base", "new", code=1).stdout
    assert f"d5/spmm:{KINDS[3]}/f64/csr" in table
    assert f"over 4 common cases of spmm:{KINDS[3]}: 2.000" in table
    assert f"over 4 common cases of spmm:{KINDS[0]}: 1.000" in table
    found = json.loads(sparsetune("compare", "base", "new", "--format", "json", code=1).stdout)
    assert {kind["kind"]: round(kind["geomean_ratio"], 3) for kind in found["kinds"]} == {
        f"spmm:{kind}": 2 if kind == KINDS[3] else 1 for kind in KINDS
    }
    again = sparsetune("compare", "base", "new", "--remeasure", 1, "--format", "json").stdout
    assert json.loads(again)["counts"]["cleared"] == 4


def test_export_names_the_arguments(sparsetune, swept):
    rows = csv.DictReader(io.StringIO(sparsetune("export", "--db", swept).stdout))
    assert {row["op_args"] for row in rows} == set(KINDS)
    rows = json.loads(sparsetune("export", "--db", swept, "--format", "json").stdout)["benchmarks"]
    assert {row["name"].split("/")[1] for row in rows} == {f"spmm:{kind}" for kind in KINDS}
