"""sparsetune bench and list: what is measured, stored and said."""

import contextlib
import json
import math
import os
import pty
import re
import shlex
import sqlite3
import statistics
import struct

import pytest

from tests.cli.sweeping import (
    BRIEFLY,
    QUICKLY,
    WILLING_TERMINAL,
    column,
    query,
    write_diagonals,
    write_matrix,
)

#  1 . 2 .
#  . . . .
#  3 4 . 5
ENTRIES = [(1, 1, 1), (1, 3, 2), (3, 1, 3), (3, 2, 4), (3, 4, 5)]


@pytest.fixture
def small(tmp_path):
    return write_matrix(tmp_path / "small.mtx", ENTRIES, (3, 4))


@pytest.fixture
def db(tmp_path):
    return tmp_path / "sparsetune.db"


def listed(sparsetune, device, *options):
    return json.loads(
        sparsetune("list", "--json", "--op=spmv", "--device", device, *options).stdout
    )


def test_the_default_sweep_runs_what_list_names(sparsetune, db, device):
    table = sparsetune("bench", "gen:rmat,scale=11", "--device", device).stdout
    kernels = listed(sparsetune, device)
    wanted = {(k["kernel"], v, k["is_vendor"]) for k in kernels for v in k["variants"]}
    wanted = {case for case in wanted if not case[0].endswith("_scatter")}
    wanted.add(("auto", "auto", False))
    assert sorted(query(db, "SELECT kernel, variant, is_vendor FROM timings")) == sorted(wanted)
    assert set(column(db, "SELECT status FROM timings")) == {"ok", "skipped"}
    assert all(column(db, "SELECT reason FROM timings WHERE status = 'skipped'"))

    [(own, vendor_us)] = query(db, "SELECT own_variant, vendor_best_us FROM speedups")
    fastest = "SELECT variant, cold_us > 0, min(loop_us) FROM timings WHERE NOT is_vendor"
    assert query(db, f"{fastest} AND is_selectable")[0][:2] == (own, 1)
    assert own in table
    assert ("times the vendor's best, in cuSPARSE 1" in table) == (device != "cpu")
    assert (vendor_us is None) == (device == "cpu") == ("No vendor library" in table)


def test_auto_times_the_selectors_pick_and_wins_nothing(sparsetune, db, device):
    matrix = ("gen:fem,n=6", "--device", device)
    pick = json.loads(sparsetune("select", *matrix, "--json").stdout)
    sparsetune("bench", *matrix, "--kernels", "auto", "--samples", 1)
    assert query(db, "SELECT kernel, status, reason, bytes, warm_us > 0 FROM timings") == [
        ("auto", "ok", f"picked {pick['variant']}", pick["bytes"], 1)
    ]
    assert query(db, "SELECT * FROM speedups") == []
    assert "no results of a selectable variant" in sparsetune("tune", code=2).stderr


def test_the_table_gives_speed_ups_over_the_vendor(sparsetune, tmp_path, db):
    folder = write_diagonals(tmp_path / "m", [2, 3])
    sparsetune("bench", folder, *QUICKLY)
    with contextlib.closing(sqlite3.connect(db)) as connection:
        connection.executescript("""
            INSERT INTO variant VALUES (9, 'theirs', 'theirs', 'csr', 1, 1, 1, 1);
            INSERT INTO timing (problem, variant, status) SELECT id, 9, 'ok' FROM problem;
            UPDATE confirmation SET loop_us = 2, warm_us = 1.5;
            INSERT INTO variant VALUES (10, 'usual', 'usual', 'csr', 1, 1, 1, 1);
            INSERT INTO confirmation (problem, variant, loop_us, warm_us) VALUES
                (1, 9, 1, 100), (2, 9, 16, 100), (2, 10, 20, 100);
            INSERT INTO role VALUES
                (1, 'vendor_best', 9), (2, 'vendor_best', 9), (2, 'vendor_default', 10);
        """)
    table = sparsetune("bench", folder, *QUICKLY, "--resume").stdout
    rows = {words[0]: words[6:] for words in map(str.split, table.splitlines()) if words}
    assert rows["d2"] == ["1.50", "0.50", "-", "1.00", "theirs"]
    assert rows["d3"] == ["1.50", "8.00", "10.00", "16.00", "theirs"]
    assert "f64, in a loop" in table
    assert "over 2 matrices: 2.000 times the vendor's best" in table
    assert "over 1 matrix: 10.000 times the vendor's default" in table


def test_a_time_is_the_median_of_its_stored_samples(sparsetune, small, db, device):
    sparsetune("bench", small, "--device", device, "--kernels", "csr", "--samples", 4)
    for metric in ("loop", "warm", "stream", "cold"):
        for us, blob in query(db, f"SELECT {metric}_us, {metric}_samples FROM timings"):
            assert us == pytest.approx(statistics.median(struct.unpack("<4f", blob)))
    assert set(query(db, "SELECT convert_us > 0, peak_bytes >= bytes FROM timings")) == {(1, 1)}


def test_work_is_counted_for_each_precision(sparsetune, small, db):
    sparsetune("bench", small, *QUICKLY, "--precision", "c128,f32,f32")
    indices = 4 * (5 + 4)
    assert query(db, "SELECT precision, flops, floor_bytes, moved_bytes FROM speedups") == [
        ("f32", 2 * 5, 4 * 12, 4 * 12 + indices),
        ("c128", 8 * 5, 16 * 12, 16 * 12 + indices),
    ]
    [(us, gflops)] = query(db, "SELECT own_us, gflops FROM speedups WHERE precision = 'f32'")
    assert gflops == pytest.approx(10 / (us * 1e-6) / 1e9)


def test_a_matrix_is_described(sparsetune, small, db):
    sparsetune("bench", small, *QUICKLY)
    shape = "SELECT matrix, rows, cols, nnz, row_min, row_max, histogram FROM matrices"
    assert query(db, shape) == [("small", 3, 4, 5, 0, 3, "[1,0,2]")]
    [(mean, stddev, picture)] = query(db, "SELECT row_mean, row_stddev, picture FROM matrices")
    assert (mean, stddev) == pytest.approx((5 / 3, statistics.pstdev([2, 0, 3])))
    assert list(picture) == [255, 0, 255, 0, 0, 0, 0, 0, 255, 255, 0, 255]


def test_a_large_matrix_is_drawn_in_64_by_64_cells(sparsetune, tmp_path, db):
    entries = [(1, 1, 1), (2, 2, 1), (10, 20, 1), (11, 21, 1), (640, 1280, 1)]
    sparsetune("bench", write_matrix(tmp_path / "a.mtx", entries, (640, 1280)), *QUICKLY)
    [picture] = column(db, "SELECT picture FROM matrices")
    one = round(255 * math.log(2) / math.log(4))
    assert {at: level for at, level in enumerate(picture) if level} == {0: 255, 65: one, 4095: one}


def test_content_names_a_matrix_and_its_pattern_gives_the_fingerprint(
    sparsetune, small, tmp_path, db
):
    twin = write_matrix(tmp_path / "twin.mtx", ENTRIES[::-1], (3, 4))
    scaled = write_matrix(tmp_path / "scaled.mtx", [(i, j, 2 * v) for i, j, v in ENTRIES], (3, 4))
    sparsetune("bench", small, twin, scaled, small, "./small.mtx", *QUICKLY)
    ids = query(db, "SELECT matrix, matrix_id FROM timings ORDER BY matrix")
    assert [name for name, _ in ids] == ["scaled", "small", "twin"]
    assert ids[0][1] != ids[1][1] == ids[2][1]
    assert query(db, "SELECT count(*), count(DISTINCT fingerprint) FROM matrices") == [(2, 1)]


def test_odd_matrices_are_never_called_wrong(sparsetune, tmp_path, db, device):
    write_matrix(tmp_path / "empty.mtx", [], (3, 2))
    extremes = [(1, 1, "inf"), (2, 1, "nan"), (3, 1, 1e300), (3, 2, 1e-300), (4, 2, 1e-41)]
    extremes += [(5, 1, 3e38), (5, 2, 3e38), (6, 1, 1.7e308), (6, 2, 1.7e308)]
    write_matrix(tmp_path / "extreme.mtx", extremes, (6, 2))
    some = ("--kernels", "csr", "--kernels", "coo_atomic", "--samples", 1)
    sparsetune("bench", ".", "--device", device, *some, "--precision", "f32,f64,c64,c128")
    assert query(db, "SELECT status, count(DISTINCT matrix || precision) FROM timings") == [
        ("ok", 8)
    ]


def test_a_complex_matrix_is_skipped_in_real_precisions(sparsetune, tmp_path, db):
    matrix = write_matrix(tmp_path / "z.mtx", [(1, 1, 1, 2)], (1, 1), "complex")
    table = sparsetune("bench", matrix, *QUICKLY, "--precision", "f64,c64").stdout
    real, pair = query(db, "SELECT status, warm_us, reason FROM timings ORDER BY precision DESC")
    assert real[:2] == ("skipped", None)
    assert "the matrix is complex" in real[2]
    assert real[2] in table
    assert pair[0] == "ok"


def test_a_matrix_that_every_kernel_skips_takes_one_line(sparsetune, small, tmp_path):
    matrix = write_matrix(tmp_path / "z.mtx", [(1, 1, 1, 2)], (1, 1), "complex")
    table = sparsetune("bench", matrix, small, *QUICKLY, "--kernels=coo", "--kernels=ell").stdout
    [line] = [line for line in table.splitlines() if "skipped:" in line]
    assert line.startswith("  skipped: every kernel, 3 cases on 1 matrix;")
    assert "the matrix is complex" in line


def test_a_bad_file_is_named_and_the_sweep_goes_on(sparsetune, small, tmp_path, db, device):
    write_matrix(tmp_path / "bad.mtx", [(9, 1, 1)], (2, 2))
    matrices = ("gen:rmat,scale=5", "bad.mtx", small)
    result = sparsetune("bench", *matrices, "--device", device, *BRIEFLY, code=2)
    assert result.stderr.count("bad.mtx:3") == 1
    assert "1 matrix could not be loaded" in result.stdout
    assert len(column(db, "SELECT matrix FROM speedups")) == 2
    assert query(db, "SELECT matrix, reason LIKE 'bad.mtx:3%' FROM bad_inputs") == [("bad", 1)]


def test_kernels_are_chosen_by_glob_or_exactly(sparsetune, small, db):
    patterns = ["coo_*", "sellp:alignment=4,blocksize=2,window=0", "coo_atomic"]
    sparsetune("bench", small, "--device=cpu", "--samples=1", *(f"--kernels={p}" for p in patterns))
    assert sorted(column(db, "SELECT variant FROM timings")) == [
        "coo_atomic",
        "coo_segmented",
        "sellp:blocksize=2,alignment=4",
    ]


def test_exhaustive_times_every_legal_variant_in_full(sparsetune, small, db):
    sparsetune("bench", small, "--device=cpu", "--kernels=csr5", "--exhaustive", "--samples=1")
    [csr5] = [k for k in listed(sparsetune, "cpu", "--exhaustive") if k["kernel"] == "csr5"]
    timed = column(db, "SELECT variant FROM timings WHERE cold_us > 0")
    assert sorted(timed) == sorted(csr5["variants"])
    assert len(timed) == math.prod(len(axis["values"]) for axis in csr5["axes"])


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["--kernels", "csr", "--kernels", "nope*"], 2, "'nope*' matches no"),
        (["--kernels", "sellp:blocksize=3"], 2, "blocksize"),
        (["--precision", "f64,f8"], 2, "f8"),
        (["--op", "sptrsv", "--precision", "f16"], 2, "sptrsv cannot be in f16"),
        (["--precision", "f64,"], 2, "f32"),
        (["--op", "gemm"], 2, "gemm"),
        (["--device", "tpu"], 2, "tpu"),
        (["--device", "cuda:99"], 3, "cuda:99"),
        (["--shard", "2/2"], 2, "I from 0"),
        (["--shard", "1"], 2, "I/N"),
        (["--db", "no/such/folder.db"], 2, "no/such/folder.db"),
        (["missing.mtx"], 2, "missing.mtx"),
    ],
)
def test_bad_usage_leaves_no_database(sparsetune, small, db, options, code, words):
    assert words in sparsetune("bench", small, *options, code=code).stderr
    assert not db.exists()


def test_a_run_records_how_it_was_made(sparsetune, small, tmp_path):
    label = 'it\'s "a"; DROP TABLE run; --'
    words = [str(small), "--label", label, "--commit", "abc", "--repeat", "2", "--db", ":memory:"]
    sparsetune("bench", *words, *QUICKLY, env={"OMP_NUM_THREADS": 1})
    db = tmp_path / ":memory:"
    facts = "SELECT label, commit_id, repetition, threads, finished >= started, read_gbps > 0"
    assert query(db, f"{facts} FROM runs") == [(label, "abc", n, 1, 1, 1) for n in (0, 1)]
    assert shlex.split(column(db, "SELECT command FROM runs")[0])[2 : 2 + len(words)] == words
    assert column(db, "SELECT count(DISTINCT run) FROM timings") == [2]
    assert column(db, "PRAGMA journal_mode") == ["delete"]


def test_google_benchmarks_own_variables_change_nothing(sparsetune, small, tmp_path, db):
    theirs = {"OUT": "theirs.json", "LIST_TESTS": 1, "FILTER": "x", "REPORT_AGGREGATES_ONLY": 1}
    env = {f"BENCHMARK_{name}": value for name, value in theirs.items()}
    sparsetune("bench", small, "--device=cpu", "--kernels=csr", "--samples=2", env=env)
    assert column(db, "SELECT length(warm_samples) FROM timings") == [8]
    assert not (tmp_path / "theirs.json").exists()


def test_progress_is_shown_only_on_a_terminal(sparsetune, tmp_path):
    folder = write_diagonals(tmp_path / "m", [2, 3])
    assert sparsetune("bench", folder, *QUICKLY).stderr == ""
    ours, theirs = pty.openpty()
    sparsetune("bench", folder, *QUICKLY, stderr=theirs, env=WILLING_TERMINAL)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    assert re.search(rb"\[2/2\] d3, about \d+:\d\d:\d\d left", shown)


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("CREATE TABLE mine (x)", "another program"),
        ("PRAGMA journal_mode = WAL; CREATE TABLE mine (x)", "another program"),
        (f"PRAGMA application_id = {0x53505455}; PRAGMA user_version = 9999", "newer sparsetune"),
    ],
)
def test_a_foreign_or_newer_database_is_refused_untouched(sparsetune, small, db, sql, words):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        connection.executescript(sql)
    before = db.read_bytes()
    assert words in sparsetune("bench", small, *QUICKLY, code=2).stderr
    assert db.read_bytes() == before


@pytest.mark.parametrize("text", ["\n", "my notes\n", "my notes\n" * 1000])
def test_a_file_that_is_no_database_is_refused_untouched(sparsetune, small, db, text):
    db.write_text(text)
    assert "not a sparsetune database" in sparsetune("bench", small, *QUICKLY, code=2).stderr
    assert db.read_text() == text


def test_list_marks_defaults_and_names_variants_on_request(sparsetune):
    plain = sparsetune("list", "--device", "cpu").stdout
    assert "alignment: [1] 2 4" in plain
    assert "sellp:" not in plain
    assert "cuda" not in plain
    assert "sellp:blocksize=" in sparsetune("list", "--variants").stdout
    assert "tpu" in sparsetune("list", "--device", "tpu", code=2).stderr
