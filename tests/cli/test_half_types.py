"""f16 and bf16, through the commands."""

import json

import pytest

from tests.cli.sweeping import column, query, write_matrix

HALVES = ("--precision", "f16,bf16", "--samples", 1, "--no-cold")


@pytest.fixture
def stiff(tmp_path):
    """Its values are far beyond f16's range, as a stiffness matrix's may be."""
    entries = [(i + 1, (i + 7 * k) % 60 + 1, 1e9 * (k + 1)) for i in range(60) for k in range(5)]
    write_matrix(tmp_path / "stiff.mtx", entries, (60, 60))
    return "stiff.mtx"


@pytest.mark.parametrize("op", ["spmv", "spmm", "sddmm"])
def test_the_kernels_that_have_them_are_right(sparsetune, device, stiff, tmp_path, op):
    dense = ("--dense-cols", 40) if op != "spmv" else ()
    sparsetune("bench", stiff, "--op", op, "--device", device, *dense, *HALVES)
    db = tmp_path / "sparsetune.db"
    assert set(column(db, "SELECT status FROM timings")) <= {"ok", "skipped"}
    right = set(query(db, "SELECT precision, variant FROM timings WHERE status = 'ok'"))
    assert {(half, name) for half in ("f16", "bf16") for name in ("auto", "csr")} <= right


@pytest.mark.unsanitized
@pytest.mark.parametrize("op", ["spmv", "sddmm"])
def test_they_are_tuned_selected_and_reported(sparsetune, stiff, tmp_path, op):
    sparsetune("bench", stiff, "--op", op, "--device", "cpu", *HALVES)
    sparsetune("tune", "--out", "profile.json")
    how = ("select", stiff, "--op", op, "--device", "cpu", "--precision", "bf16", "--json")
    for source, more in (
        ("profile", ("--profile", "profile.json")),
        ("rule", ("--explain",)),
        ("forced", ("--variant", "csr")),
    ):
        chosen = json.loads(sparsetune(*how, *more).stdout)
        assert (chosen["source"], chosen["variant"]) == (source, "csr")
    sparsetune("report", "--out", "report")
    assert "bf16" in (tmp_path / "report/index.html").read_text()


def test_list_names_each_kernels_precisions(sparsetune):
    listed = json.loads(sparsetune("list", "--device", "cpu", "--op", "spmv", "--json").stdout)
    precisions = {kernel["kernel"]: kernel["precisions"] for kernel in listed}
    assert precisions["coo"] == ["f32", "f64", "c64", "c128"]
    assert precisions["csr"] == [*precisions["coo"], "f16", "bf16"]
