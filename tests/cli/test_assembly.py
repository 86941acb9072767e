"""bench --op assembly, and what becomes of its results."""

import csv
import json
import sqlite3
import struct
import sys
from contextlib import closing

import pytest

from tests.cli.sweeping import column, query, write_diagonals, write_matrix

GRID = "gen:stencil5,n=24"
ASSEMBLE = ("bench", "--op", "assembly", "--samples", 3)
BRIEFLY = (*ASSEMBLE, "--device", "cpu", "--kernels", "fronts:tile=8")


def tree_in(reason):
    return {name: int(value) for name, value in (pair.split("=") for pair in reason.split(","))}


@pytest.fixture(scope="module")
def swept(program, device, tmp_path_factory):
    """A folder whose database has the whole sweep, whole and in stages."""
    folder = tmp_path_factory.mktemp("assembly")
    options = ("--precision", "f32,f64", "--memory-limit", "64k,1GiB", "--label", "first")
    program(*ASSEMBLE, GRID, "--device", device, *options, cwd=folder)
    return folder


def test_every_tile_size_is_right_and_timed_beside_a_launch_per_front(swept):
    database = swept / "sparsetune.db"
    rows = query(database, "SELECT variant, is_vendor, status, error, warm_us > 0 FROM timings")
    assert len(rows) == 8 * 4
    assert set(rows) == {
        (kernel + tile, kernel == "per_front", "ok", 0, 1)
        for kernel in ("fronts", "per_front")
        for tile in ("", ":tile=4", ":tile=8", ":tile=32")
    }
    finals = "SELECT op, vendor_default_variant, speedup_over_best > 0, gbps > 0 FROM speedups"
    assert query(database, finals) == [("assembly", "per_front", 1, 1)] * 4


def test_the_summary_calls_no_launch_per_front_a_vendor(sparsetune):
    table = sparsetune(*BRIEFLY, GRID, "--kernels", "per_front:tile=8").stdout
    assert "times the best launch per front" in table
    assert "vendor" not in table


def test_stages_keep_to_the_limit_and_move_the_same_bytes(swept):
    sql = "SELECT reason, moved_bytes FROM timings WHERE precision = 'f64' AND op_args = ?"
    staged, staged_bytes = query(swept / "sparsetune.db", sql, "memory_limit=65536")[0]
    whole, whole_bytes = query(swept / "sparsetune.db", sql, f"memory_limit={2**30}")[0]
    staged, whole = tree_in(staged), tree_in(whole)
    assert staged["stage_bytes"] <= 65536 < whole["stage_bytes"]
    assert staged["stages"] > whole["stages"] == 1
    assert staged["fronts"] == whole["fronts"] > whole["levels"] > 1
    assert staged_bytes == whole_bytes


def test_a_diagonal_is_one_level_of_single_entries(sparsetune, tmp_path):
    sparsetune(*BRIEFLY, write_diagonals(tmp_path / "in", [7]))
    sql = "SELECT op_args, reason, moved_bytes FROM timings"
    [(arguments, reason, moved)] = query(tmp_path / "sparsetune.db", sql)
    assert arguments == ""
    assert tree_in(reason).items() >= {"fronts": 7, "levels": 1, "stages": 1}.items()
    assert moved == 7 * (8 + 8 + 4 + 4)  # a value read and written, its position and its row


def test_any_value_is_copied_as_it_is(sparsetune, tmp_path):
    values = ["nan", "inf", "-0.0", "0", "1e-310", "1e300"]
    entries = [(1 + at // 2, 1 + at % 2, value) for at, value in enumerate(values)]
    sparsetune(
        *BRIEFLY, "--precision", "f32,f64", write_matrix(tmp_path / "a.mtx", entries, (4, 3))
    )
    assert column(tmp_path / "sparsetune.db", "SELECT status FROM timings") == ["ok", "ok"]


@pytest.mark.parametrize(
    ("entries", "field", "options", "reason"),
    [
        ([(1, 1, 1)], "real", ("--memory-limit", "16"), "over the memory limit of 16"),
        ([(1, 1, 1)], "real", ("--precision", "c128"), "it has no c128"),
        ([(1, 1, 1, 2)], "complex", (), "the matrix is complex"),
        ([], "real", (), "no fronts"),
    ],
)
def test_what_cannot_be_assembled_says_why(sparsetune, tmp_path, entries, field, options, reason):
    matrix = write_matrix(tmp_path / "a.mtx", entries, (2, 2), field)
    assert reason in sparsetune(*BRIEFLY, matrix, *options).stdout
    assert column(tmp_path / "sparsetune.db", "SELECT status FROM timings") == ["skipped"]


def test_a_tree_that_takes_too_long_is_skipped_and_the_sweep_goes_on(sparsetune, tmp_path):
    sparsetune(*BRIEFLY, "gen:rmat,scale=17", "gen:stencil5,n=4", "--time-limit", 1)
    cases = query(tmp_path / "sparsetune.db", "SELECT status, reason FROM timings ORDER BY nnz")
    assert [status for status, _ in cases] == ["ok", "skipped"]
    assert "frontal tree takes over 1 s; raise --time-limit" in cases[1][1]


@pytest.mark.parametrize("limit", ["0", "-1", "lots", "1X", "nan", "1e30", "1M,"])
def test_a_bad_memory_limit_is_refused(sparsetune, limit):
    assert "--memory-limit" in sparsetune(*BRIEFLY, GRID, f"--memory-limit={limit}", code=2).stderr


def test_only_assembly_takes_a_memory_limit(sparsetune):
    refusal = sparsetune("bench", GRID, "--memory-limit", "1G", code=2).stderr
    assert "takes no --memory-limit" in refusal


def test_the_library_does_not_need_colamd(build):
    assert b"colamd" in (build / "sparsetune").read_bytes()
    assert b"colamd" not in (build / "libsparsetune.so").read_bytes()


def test_tune_keeps_the_fastest_tile_size_and_leaves_products_alone(swept, program):
    program("tune", cwd=swept)
    entries = json.loads((swept / "profile.json").read_text())["entries"]
    assert len(entries) == 4
    for entry in entries:
        sql = """SELECT variant FROM timings WHERE op = ? AND op_args = ? AND precision = ?
                 AND kernel = 'fronts' ORDER BY warm_us"""
        key = entry["op"], entry["op_args"], entry["precision"]
        fastest = column(swept / "sparsetune.db", sql, *key)[0]
        assert fastest in [candidate["variant"] for candidate in entry["candidates"]]
    choice = program("select", GRID, "--profile", "profile.json", "--json", cwd=swept).stdout
    assert "front" not in json.loads(choice)["variant"]


@pytest.mark.unsanitized
def test_the_report_sets_bandwidth_against_the_ceiling_and_names_the_baseline(sparsetune, tmp_path):
    sparsetune(*ASSEMBLE, "--device", "cpu", write_diagonals(tmp_path / "in", [1001]))
    said = sparsetune("report", env={"SPARSETUNE_PYTHON": sys.executable}).stdout
    assert "times the speed of a launch per front" in said
    assert "On 1 tree of over 1,000 fronts" in (tmp_path / "report/index.html").read_text()
    assert not any("vendor" in svg.read_text() for svg in tmp_path.glob("report/figures/*.svg"))
    [table] = (tmp_path / "report/tables").glob("*-trees.csv")
    [row] = csv.DictReader(table.read_text().splitlines())
    sql = "SELECT gbps, read_gbps, speedup_over_best FROM speedups JOIN runs USING (run)"
    [(gbps, ceiling, speedup)] = query(tmp_path / "sparsetune.db", sql)
    assert (row["Fronts"], row["Levels"]) == ("1001", "1")
    assert float(row["Of the ceiling (%)"]) == pytest.approx(100 * gbps / ceiling, rel=0.01)
    assert float(row["Speed-up"]) == pytest.approx(speedup, rel=0.01)


def test_compare_finds_a_slowdown_and_can_measure_it_again(sparsetune, tmp_path):
    """The stored times are replaced by ones far above any real time."""
    for label in ("base", "new"):
        sparsetune(*BRIEFLY, GRID, "--memory-limit=64k", "--repeat=2", "--label", label)
    with closing(sqlite3.connect(tmp_path / "sparsetune.db")) as connection, connection:
        connection.execute("UPDATE problem SET disturbance = NULL")
        for label, time in (("base", 1e9), ("new", 2e9)):
            connection.execute(
                """UPDATE timing SET warm_samples = ? WHERE problem IN
                   (SELECT p.id FROM problem p JOIN run r ON r.id = p.run WHERE label = ?)""",
                (struct.pack("<3f", time, time, time), label),
            )
    assert "fronts:tile=8" in sparsetune("compare", "base", "new", code=1).stdout
    sparsetune("compare", "base", "new", "--remeasure", 2)
