"""`bench --op vector`, and what becomes of its results."""

import csv
import json

import pytest

from tests.cli.sweeping import column, query

WITH_VENDOR = ["dot", "dotc", "nrm2", "asum", "amax", "scal", "axpby", "axy", "gather", "scatter"]
OPS = [*WITH_VENDOR, "abs", "axypbz", "abgdxyz", "fill"]


def test_every_operation_is_verified_and_timed_in_every_precision(sparsetune, tmp_path, device):
    kernels = ("--kernels", "vector:*2", "--kernels", "cu*") if device != "cpu" else ()
    sparsetune(
        "bench", "--op", "vector", "--lengths", 5003, "--precision", "f32,f64,c64,c128",
        "--device", device, "--samples", 1, *(kernels or ("--kernels", "vector:*=2048")),
    )  # fmt: skip
    db = tmp_path / "sparsetune.db"
    timed = "SELECT op FROM timings WHERE status = 'ok' AND warm_us > 0 AND op_args = 'length=5003'"
    assert sorted(column(db, f"{timed} AND NOT is_vendor")) == sorted(4 * OPS)
    vendors = column(db, f"{timed} AND is_vendor AND precision = 'f64'")
    assert sorted(vendors) == (sorted(WITH_VENDOR) if kernels else [])
    moved = dict(query(db, "SELECT op, moved_bytes / 5003 FROM speedups WHERE precision = 'f64'"))
    assert [moved[op] for op in ("nrm2", "axpby", "abgdxyz", "gather")] == [8, 24, 40, 20]


def test_several_vectors_at_once_are_verified_and_timed(sparsetune, tmp_path, device):
    kernels = ("vector:*2", "--kernels", "cublas") if device != "cpu" else ("vector:*=2048",)
    sparsetune(
        "bench", "--op", "vector", "--lengths", "1.5k", "--counts", 3, "--precision", "f32,c128",
        "--device", device, "--samples", 1, "--kernels", *kernels,
    )  # fmt: skip
    db = tmp_path / "sparsetune.db"
    timed = "SELECT op FROM timings WHERE status = 'ok' AND op_args = 'length=1500,count=3'"
    several = set(OPS) - {"gather", "scatter"}
    assert sorted(column(db, f"{timed} AND NOT is_vendor")) == sorted(2 * [*several])
    assert column(db, "SELECT moved_bytes FROM speedups WHERE op = 'dot' ORDER BY 1") == [
        2 * 3 * 1500 * size for size in (4, 16)
    ]


def test_lengths_and_block_sizes_are_swept_tuned_compared_and_reported(sparsetune, tmp_path):
    for op in "dot", "scal":
        options = "--lengths=1,20000", "--device=cpu", "--samples=3"
        sparsetune("bench", "--op", op, "--label", op, *options)
    db = tmp_path / "sparsetune.db"
    assert query(db, "SELECT count(DISTINCT variant), count(*) FROM timings") == [(4, 16)]
    best = column(
        db,
        "SELECT variant FROM timings WHERE op = 'dot' AND op_args = ? ORDER BY warm_us",
        "length=20000",
    )
    sparsetune("tune")
    entries = json.loads((tmp_path / "profile.json").read_text())["entries"]
    picks = {(e["op"], e["op_args"]): e["candidates"][0]["variant"] for e in entries}
    assert len(picks) == 4
    assert picks["dot", "length=20000"] == best[0]
    sparsetune("solve", "gen:fem,n=3,spd=1", "--profile=profile.json", "--device=cpu", "--db=s.db")
    assert "8 same" in sparsetune("compare", "dot", "dot").stdout
    assert "vector operations, f64: 4 problems" in sparsetune("report", "--out", "r").stdout
    assert len(list(tmp_path.glob("r/figures/*.svg"))) == 2
    (table,) = tmp_path.glob("r/tables/*-operations.csv")
    rows = list(csv.reader(table.read_text().splitlines()))[1:]
    assert [row[:2] for row in rows] == [[op, n] for op in ("dot", "scal") for n in ("1", "20000")]


def test_several_vectors_at_once_get_their_own_part_of_the_report(sparsetune):
    options = "--op=dot", "--lengths=9", "--counts=3", "--device=cpu", "--samples=1"
    assert "CSR" not in sparsetune("bench", *options).stdout
    assert "vector operations on 3 at once, f64: 1 problem" in sparsetune("report").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--op vector --lengths 0", "--lengths: '0'"),
        ("--op gather --counts 2", "gather takes single vectors only"),
        ("--op vector --transpose t", "takes no --transpose"),
        ("--op vector gen:stencil5,n=3", "and no matrix"),
    ],
)
def test_what_does_not_suit_a_vector_is_refused(sparsetune, arguments, words):
    assert words in sparsetune("bench", *arguments.split(), code=2).stderr
