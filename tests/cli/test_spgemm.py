"""Sparse times sparse, through the commands."""

import json

import pytest
import scipy.io

import sparsetune as package
from tests.cli.sweeping import query, set_times, write_matrix

SPGEMM = ("--op", "spgemm", "--no-cold")
BRIEFLY = (*SPGEMM, "--samples", 1)
EVERY_KIND = ("--product", "plain,galerkin", "--phases", "numeric,both")
MESH = "gen:stencil5,n=6"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "sparsetune.db"


def own_kernel(device):
    return "adaptive" if device == "cpu" else "binned"


def test_every_kind_of_product_is_right(sparsetune, db, device):
    words = ("--device", device, "--precision", "f32,c128")
    sparsetune("bench", "gen:fem,n=3", *BRIEFLY, *EVERY_KIND, *words)
    baselines = ("csr",) if device == "cpu" else ("cusparse_spgemm", "cusparse_reuse")
    assert query(db, "SELECT DISTINCT status, convert_us > 0 FROM timings") == [("ok", 1)]
    assert set(query(db, "SELECT op_args, kernel FROM timings")) == {
        (arguments, kernel)
        for arguments in ("", "product=galerkin", "phases=both", "product=galerkin,phases=both")
        for kernel in (*baselines, own_kernel(device), "auto")
    }


def test_mkl_is_the_baseline_where_it_is_found(sparsetune, db, mkl):
    words = ("--device", "cpu", "--kernels", "mkl*", "--precision", "f32,f64,c64,c128")
    sparsetune("bench", "gen:uniform,rows=90,length=4", *BRIEFLY, *EVERY_KIND, *words, env=mkl)
    assert query(db, "SELECT variant, status, count(*) FROM timings GROUP BY 1, 2") == [
        ("mkl_sp2m", "ok", 16)
    ]


def test_awkward_matrices_are_multiplied_or_skipped_with_the_reason(
    sparsetune, db, tmp_path, device
):
    size = 60_000
    column = [(i, 1, 1) for i in range(1, size + 1)]
    files = [
        write_matrix(tmp_path / "tall.mtx", column, (size, 1)),
        write_matrix(tmp_path / "wide.mtx", [(1, 3, 1), (2, 3, 2), (2, 1, 1)], (2, 3)),
        write_matrix(tmp_path / "odd.mtx", [(2, 1, "nan"), (1, 2, 1e300), (1, 1, 1e-30)], (3, 3)),
        write_matrix(tmp_path / "nilpotent.mtx", [(1, 2, 1)], (2, 2)),
        write_matrix(tmp_path / "bare.mtx", [], (4, 4)),
    ]
    words = ("--kernels", own_kernel(device), "--product", "plain,galerkin", "--precision", "f32")
    sparsetune("bench", *files, *BRIEFLY, "--device", device, *words)
    rows = query(db, "SELECT matrix, op_args != '', status, reason FROM timings")
    reasons = {(matrix, is_galerkin): reason for matrix, is_galerkin, _, reason in rows}
    assert {status for _, _, status, _ in rows} == {"ok", "skipped"}
    assert "3600000000 entries" in reasons["tall", 0]
    assert "must be square" in reasons["wide", 1]
    assert "no entries" in reasons["bare", 0]
    sizes = [reasons[matrix, 0] for matrix in ("wide", "odd", "nilpotent")]
    assert sizes == ["C has 4 entries", "C has 4 entries", "C has 0 entries"]


@pytest.mark.usefixtures("loadable_library")
def test_a_program_uses_the_profile_for_its_kind_of_product(sparsetune, tmp_path, device):
    tuned, many = {
        "adaptive": ("adaptive:dense=4", "adaptive:list=32"),
        "binned": ("binned:capacity=128", "binned:blocks=0,list=1,places=1,ordered=1"),
    }[own_kernel(device)]
    sparsetune("convert", MESH, "a.mtx")
    words = ("--device", device, "--product", "galerkin", "--kernels", tuned)
    sparsetune("bench", "a.mtx", *BRIEFLY, *words)
    sparsetune("tune", "--out", "p.json")
    a = scipy.io.mmread(tmp_path / "a.mtx")
    if device != "cpu":
        a = pytest.importorskip("cupyx.scipy.sparse").csr_matrix(a.tocsr())

    def variant(**options):
        return package.SparseProduct(a, a, profile=tmp_path / "p.json", **options).variant

    assert variant(galerkin=True) == tuned
    assert variant(galerkin=True, expected_calls=1) == own_kernel(device)
    assert variant() == many


@pytest.mark.unsanitized
def test_the_report_compares_with_plain_csr(sparsetune, tmp_path):
    kernels = ("--kernels", "csr", "--kernels", "adaptive")
    sparsetune("bench", MESH, *SPGEMM, "--device", "cpu", *kernels)
    assert "times the speed of plain CSR" in sparsetune("report", "--out", "report").stdout
    assert "SpGEMM" in (tmp_path / "report/index.html").read_text()


def test_speedups_have_a_baseline_and_compare_measures_again(sparsetune, db, device):
    baseline, own, column = (
        ("csr", "adaptive:dense=4", "plain_csr_us")
        if device == "cpu"
        else ("cusparse_spgemm:alg=1", "binned:capacity=128", "vendor_best_us")
    )
    for label in ("base", "new"):
        words = ("--device", device, "--kernels", baseline, "--kernels", own, "--label", label)
        sparsetune("bench", MESH, *SPGEMM, "--phases", "both", "--samples", 9, *words)
    assert query(db, f"SELECT {column} > 0 FROM speedups") == [(1,), (1,)]
    set_times(db, 1e9, "1")
    set_times(db, 2e9, "label = 'new'")
    assert "spgemm:phases=both/f64/" in sparsetune("compare", "base", "new", code=1).stdout
    again = sparsetune("compare", "base", "new", "--remeasure", 1, "--format", "json").stdout
    assert json.loads(again)["counts"]["cleared"] == 2
