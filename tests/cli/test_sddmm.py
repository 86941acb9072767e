"""SDDMM, through the commands."""

import ctypes

import numpy as np
import pytest
import scipy.io

from tests.cli.sweeping import column, query, set_times
from tests.cli.test_sptrsv import Csr

ON_CPU = ("--op", "sddmm", "--device", "cpu", "--no-cold")
BRIEFLY = (*ON_CPU, "--samples", 1)
GRAPH = "gen:uniform,rows=300,length=9"
TUNED = "csr_simd:ahead=8"  # which the rule never offers


@pytest.fixture
def db(tmp_path):
    return tmp_path / "sparsetune.db"


def test_every_variant_is_right(sparsetune, db):
    problems = ("--dense-cols", 19, "--order", "row,col", "--precision", "f32,c128")
    sparsetune("bench", GRAPH, *problems, *BRIEFLY)
    assert set(column(db, "SELECT status FROM timings")) == {"ok"}
    assert {"auto", "csr", "csr_simd", TUNED} <= set(column(db, "SELECT variant FROM timings"))
    where = "op_args = 'dense_cols=19,order=col' AND precision = 'f32' AND variant = 'csr'"
    [(flops, nnz)] = query(db, f"SELECT flops, nnz FROM timings WHERE {where}")
    assert flops == 2 * 19 * nnz


def test_a_gpus_kernels_and_baseline_are_right(sparsetune, gpu, db):
    problems = ("--dense-cols", "19,64", "--order", "row,col", "--precision", "f32,c128")
    briefly = ("--device", gpu, "--samples", 1, "--no-cold")
    sparsetune("bench", GRAPH, "--op", "sddmm", *problems, *briefly)
    assert set(column(db, "SELECT status FROM timings WHERE kernel != 'mma'")) == {"ok"}
    assert {"auto", "csr:levels=6,sort=1", "cusparse_csr"} <= set(
        column(db, "SELECT variant FROM timings")
    )


@pytest.mark.unsanitized
def test_the_report_compares_with_plain_csr(sparsetune, tmp_path):
    sparsetune("bench", GRAPH, *BRIEFLY, "--dense-cols", 19)
    assert "times the speed of plain CSR" in sparsetune("report", "--out", "report").stdout
    assert "SDDMM, dense_cols=19" in (tmp_path / "report/index.html").read_text()


def test_compare_finds_a_slowdown(sparsetune, db):
    for label in ("base", "new"):
        sparsetune("bench", GRAPH, *ON_CPU, "--samples", 9, "--kernels", "csr", "--label", label)
    set_times(db, 1e9, "1")
    set_times(db, 2e9, "label = 'new'")
    said = sparsetune("compare", "base", "new", code=1).stdout
    assert "sddmm:dense_cols=8,order=row/f64/csr" in said


def test_a_program_uses_the_tuned_variant_at_another_width(sparsetune, loadable_library, tmp_path):
    sparsetune("convert", GRAPH, "a.mtx")
    sparsetune("bench", "a.mtx", *BRIEFLY, "--kernels", TUNED)
    sparsetune("tune", "--out", "p.json")
    a = scipy.io.mmread(tmp_path / "a.mtx").tocsr()
    indices = [np.asarray(array, "int32") for array in (a.indptr, a.indices)]
    pattern = Csr((*a.shape, a.nnz), tuple(array.ctypes.data for array in indices), 2)
    c, context, plan = ctypes.CDLL(loadable_library), ctypes.c_void_p(), ctypes.c_void_p()
    c.spt_sddmm_plan_variant.restype = ctypes.c_char_p
    assert c.spt_context_create(ctypes.byref(context), b"cpu") == 0
    assert c.spt_context_load_profile(context, bytes(tmp_path / "p.json")) == 0
    assert c.spt_sddmm_plan_create(ctypes.byref(plan), context, ctypes.byref(pattern), None) == 0
    assert c.spt_sddmm_plan_variant(plan).decode() == TUNED
    c.spt_sddmm_plan_destroy(plan)
    c.spt_context_destroy(context)
