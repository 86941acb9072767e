"""bench --shard, and sparsetune merge."""

import json
import shutil
from pathlib import Path

import pytest

from tests.cli.sweeping import QUICKLY, column, query, write_diagonals

SIZES = [2, 3, 40, 500, 6000]
VIEWS = ["runs", "matrices", "timings", "speedups", "bad_inputs"]


def contents(database):
    return {view: sorted(query(database, f"SELECT * FROM {view}"), key=repr) for view in VIEWS}


@pytest.fixture(scope="module")
def swept(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    for shard in range(3):  # each node has the matrices in a folder of its own
        matrices = write_diagonals(folder / f"node{shard}", SIZES)
        options = ("--shard", f"{shard}/3", "--db", f"s{shard}.db", "--label", "x")
        program("bench", matrices, *QUICKLY, *options, cwd=folder)
    return folder


@pytest.fixture
def shards(swept, tmp_path):
    return [Path(shutil.copy(swept / f"s{shard}.db", tmp_path)) for shard in range(3)]


def test_shards_share_out_every_matrix_once_with_the_largest_apart(shards):
    sizes = [column(shard, "SELECT rows FROM timings") for shard in shards]
    assert sorted(size for shard in sizes for size in shard) == SIZES
    assert [max(shard) for shard in sizes] == [6000, 500, 40]


def test_shards_become_one_run_with_all_their_results(sparsetune, shards, tmp_path):
    before = [shard.read_bytes() for shard in shards]
    assert sparsetune("merge", "all.db", *shards).stderr == ""
    merged = tmp_path / "all.db"
    [first] = column(shards[0], "SELECT run FROM runs")
    assert query(merged, "SELECT run, shards_finished, finished NOTNULL FROM runs") == [
        (first, 3, 1)
    ]
    for view in ("timings", "speedups"):  # all but the run, its label and its start
        rows = [row[3:] for shard in shards for row in query(shard, f"SELECT * FROM {view}")]
        assert sorted(row[3:] for row in query(merged, f"SELECT * FROM {view}")) == sorted(rows)
    assert [shard.read_bytes() for shard in shards] == before


def test_merging_again_or_in_stages_changes_nothing(sparsetune, shards, tmp_path):
    sparsetune("merge", "all.db", *shards)
    once = contents(tmp_path / "all.db")
    assert "2 of 3 shards" in sparsetune("merge", "some.db", shards[2], shards[1]).stderr
    sparsetune("merge", "all.db", *shards, "some.db", "all.db")
    sparsetune("merge", "staged.db", shards[0], "some.db", "all.db")
    assert contents(tmp_path / "all.db") == contents(tmp_path / "staged.db") == once


def test_json_tells_what_was_merged_and_what_is_missing(sparsetune, shards):
    told = json.loads(sparsetune("merge", "all.db", "s0.db", "absent.db", "--json", code=2).stdout)
    [(run, problems)] = query(shards[0], "SELECT run, count(*) FROM speedups")
    assert told == {
        "db": "all.db",
        "merged": [{"db": "s0.db", "new_problems": problems}],
        "unfinished": [{"run": run, "label": "x", "shards": 3, "shards_finished": 1}],
    }


def test_separate_runs_stay_apart_and_keep_their_ids(sparsetune, shards, tmp_path):
    matrices = write_diagonals(tmp_path / "m", [2])
    for name in ("a.db", "b.db"):
        sparsetune("bench", matrices, *QUICKLY, "--label", "x", "--db", name)
    sparsetune("bench", matrices, *QUICKLY, "--label", "x", "--db", "c.db", "--shard", "1/3")
    inputs = [tmp_path / "a.db", tmp_path / "b.db", tmp_path / "c.db", shards[0]]
    sparsetune("merge", "all.db", *inputs)
    runs = [row for database in inputs for row in query(database, "SELECT * FROM runs")]
    assert sorted(query(tmp_path / "all.db", "SELECT * FROM runs")) == sorted(runs)


def test_a_run_that_has_grown_is_topped_up(sparsetune, tmp_path):
    write_diagonals(tmp_path / "m", [2])
    (tmp_path / "m/d3.mtx").write_text("%%MatrixMarket matrix coordinate real general\n")
    sparsetune("bench", "m", *QUICKLY, "--db", "a.db", code=2)
    sparsetune("merge", "all.db", "a.db")
    assert column(tmp_path / "all.db", "SELECT matrix FROM bad_inputs") == ["d3"]
    write_diagonals(tmp_path / "m", [3])
    sparsetune("bench", "m", *QUICKLY, "--db", "a.db", "--resume")
    assert "1 new problem" in sparsetune("merge", "all.db", "a.db").stdout
    assert contents(tmp_path / "all.db") == contents(tmp_path / "a.db")


def test_shards_written_to_one_database_are_one_run(sparsetune, tmp_path):
    write_diagonals(tmp_path / "m", [2, 3])
    for shard in ("1/2", "0/2"):
        assert "1 ok" in sparsetune("bench", "m", *QUICKLY, "--shard", shard).stdout
    assert column(tmp_path / "sparsetune.db", "SELECT shards_finished FROM runs") == [2]


def test_a_bad_input_is_named_and_the_others_are_merged(sparsetune, shards, tmp_path):
    (tmp_path / "notes.db").write_text("my notes")
    assert "missing.db" in sparsetune("merge", "all.db", "missing.db", code=2).stderr
    assert not (tmp_path / "all.db").exists()
    assert not (tmp_path / "missing.db").exists()
    assert "notes.db" in sparsetune("merge", "all.db", "notes.db", *shards, code=2).stderr
    assert column(tmp_path / "all.db", "SELECT count(*) FROM timings") == [len(SIZES)]
