"""The settings of the CPU back end, and its baseline."""

import json
import os
from pathlib import Path

import pytest
import scipy.io
import scipy.sparse

from tests.cli.sweeping import query

BENCH = ("bench", "gen:fem,n=5", "--device", "cpu", "--samples", 1, "--db", "r.db")


@pytest.fixture
def rows(tmp_path):
    return lambda sql: query(tmp_path / "r.db", sql)


def widest_instruction_set():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    if {"avx512f", "avx512vl", "avx512dq", "avx512bw"} <= flags:
        return "avx512"
    return "avx2" if {"avx2", "fma"} <= flags else "plain"


def test_threads_come_from_the_flag_or_else_the_environment(sparsetune, rows):
    sparsetune(*BENCH, "--kernels", "csr", "--label", "a", env={"OMP_NUM_THREADS": 3})
    sparsetune(
        *BENCH, "--kernels", "csr", "--label", "b", "--threads", 5, env={"OMP_NUM_THREADS": 3}
    )
    assert rows("SELECT threads, read_gbps > 0 FROM runs ORDER BY label") == [(3, 1), (5, 1)]
    assert "--threads" in sparsetune(*BENCH, "--threads", 0, code=2).stderr


def test_solve_and_select_take_threads_too(sparsetune, rows):
    three = {"OMP_NUM_THREADS": 3}
    solve = ("solve", "gen:stencil5,n=5,spd=1", "--device", "cpu", "--db", "r.db")
    sparsetune(*solve, "--threads", 2, env=three)
    assert rows("SELECT threads FROM runs") == [(2,)]

    def plan_bytes(*options, env):  # a plan keeps something for each thread
        select = ("select", "gen:fem,n=12", "--device", "cpu", "--variant", "bcsr", "--json")
        return json.loads(sparsetune(*select, *options, env=env).stdout)["bytes"]

    one = plan_bytes(env={"OMP_NUM_THREADS": 1})
    assert plan_bytes("--threads", 1, env=three) == one != plan_bytes(env=three)


@pytest.mark.parametrize("cap", ["", "plain", "AVX512"])
def test_the_instruction_set_is_capped_and_recorded(sparsetune, rows, cap):
    sparsetune(*BENCH, "--kernels", "bcsr", env={"SPARSETUNE_ISA": cap})
    wanted = "plain" if cap == "plain" else widest_instruction_set()
    assert rows("SELECT runtime FROM runs") == [(wanted,)]


def test_an_unknown_instruction_set_is_refused(sparsetune):
    refusal = sparsetune(*BENCH, env={"SPARSETUNE_ISA": "sse9"}, code=2)
    assert "SPARSETUNE_ISA is 'sse9'" in refusal.stderr


def test_the_cache_is_as_given_or_else_as_linux_reports(sparsetune, rows):
    words = (*BENCH, "--kernels", "csr", "--threads", 1)
    for text in ("0", "3M", "9" * 30):
        assert f"is '{text}'" in sparsetune(*words, env={"SPARSETUNE_L3_MIB": text}, code=2).stderr
    sparsetune(*words, "--label", "given", env={"SPARSETUNE_L3_MIB": 3})
    sparsetune(*words, "--label", "found", env={"SPARSETUNE_L3_MIB": ""})
    sizes = dict(rows("SELECT label, cache_bytes FROM runs"))
    assert sizes["given"] == 3 << 20
    reported = Path("/sys/devices/system/cpu/cpu0/cache/index3/size")
    if reported.exists():
        assert f"{sizes['found'] >> 10}K" == reported.read_text().strip()


def test_a_run_is_not_resumed_with_another_instruction_set(sparsetune):
    if widest_instruction_set() == "plain":
        pytest.skip("this processor has only one")
    words = (*BENCH, "--kernels", "bcsr", "--label", "a", "--resume")
    sparsetune(*words, env={"SPARSETUNE_ISA": ""})
    assert "instruction set" in sparsetune(*words, env={"SPARSETUNE_ISA": "plain"}, code=2).stderr


@pytest.mark.parametrize(
    ("matrix", "variant"),
    [
        ("gen:stencil5,n=300", "pdia"),
        ("gen:geometric,nodes=3k,dof=3", "bcsr"),
        ("gen:uniform,rows=600k,length=4", "panels:kib=512"),
        ("gen:road,rows=40k", "slices"),
    ],
)
def test_the_rule_knows_each_kind_of_matrix(sparsetune, matrix, variant):
    if widest_instruction_set() == "plain" and variant in ("pdia", "bcsr"):
        variant = "slices"
    chosen = sparsetune("select", matrix, "--device", "cpu", "--json", env={"SPARSETUNE_ISA": ""})
    assert json.loads(chosen.stdout)["variant"].removesuffix(":gather=1") == variant


def test_a_scalar_unknown_numbered_first_changes_no_choice(sparsetune, tmp_path):
    sparsetune("convert", "gen:geometric,nodes=3k,dof=3", "a.mtx")
    a = scipy.io.mmread(tmp_path / "a.mtx")
    scipy.io.mmwrite(tmp_path / "b.mtx", scipy.sparse.block_diag([[[1.0]], a]))
    aligned, shifted = (
        json.loads(sparsetune("select", name, "--device", "cpu", "--json").stdout)["variant"]
        for name in ("a.mtx", "b.mtx")
    )
    assert shifted == aligned


def test_without_mkl_the_summary_says_what_reports_compare_with(sparsetune):
    assert "plain CSR" in sparsetune(*BENCH, "--kernels", "csr").stdout
    assert "mkl" not in sparsetune("list", "--device", "cpu").stdout


def test_the_summary_shows_auto_only_where_it_is_our_only_variant(sparsetune, rows, mkl):
    sweep = (*BENCH, "--kernels", "auto", "--kernels", "mkl_csr:optimize=1", "--json")
    (line,) = json.loads(sparsetune(*sweep, env=mkl).stdout)[0]["speedups"]
    times = dict(rows("SELECT variant, loop_us FROM confirmations"))
    assert line["own_variant"] == "auto"
    assert line["speedup_in_loop"] == pytest.approx(times["mkl_csr"] / times["auto"])
    (line,) = json.loads(sparsetune(*sweep, "--kernels", "coo_atomic", env=mkl).stdout)[0][
        "speedups"
    ]
    assert line["own_variant"] == "coo_atomic"


def test_a_module_that_cannot_be_loaded_is_named(sparsetune):
    refusal = sparsetune(*BENCH, env={"SPARSETUNE_MKL": "./absent.so"}, code=2)
    assert "absent.so" in refusal.stderr


def test_mkl_is_the_vendor_in_every_precision_and_is_never_chosen(sparsetune, rows, mkl, tmp_path):
    kernels = ("--kernels", "mkl*", "--kernels", "coo_atomic")
    sparsetune(*BENCH, *kernels, "--precision", "f32,f64,c64,c128", env=mkl)
    assert rows("SELECT status, count(*) FROM timings WHERE is_vendor GROUP BY 1") == [("ok", 16)]
    assert rows("SELECT DISTINCT vendor_default_variant FROM speedups") == [("mkl_csr",)]
    assert rows("SELECT vendor_library FROM runs")[0][0].startswith("MKL 20")
    sparsetune("tune", "--db", "r.db", "--out", "p.json", env=mkl)
    assert "mkl_" not in (tmp_path / "p.json").read_text()


def test_mkl_multiplies_dense_matrices_of_both_orders(sparsetune, rows, mkl):
    dense = ("--op", "spmm", "--dense-cols", "5", "--order", "row,col", "--precision", "f32,c128")
    sparsetune(*BENCH, *dense, "--kernels", "mkl_csr", "--kernels", "inodes", env=mkl)
    assert rows("SELECT status, count(*) FROM timings WHERE is_vendor GROUP BY 1") == [("ok", 8)]
    assert rows("SELECT count(speedup_in_loop) FROM speedups") == [(4,)]


def test_threads_that_wait_for_a_processor_are_a_disturbance(sparsetune):
    if not Path("/proc/self/schedstat").exists():
        pytest.skip("the kernel keeps no scheduler statistics")
    one = {min(os.sched_getaffinity(0))}
    sweep = ("bench", "gen:stencil5,n=300", "--device=cpu", "--kernels=csr", "--samples=3")
    result = sparsetune(*sweep, "--threads=4", preexec_fn=lambda: os.sched_setaffinity(0, one))
    assert len(result.disturbances) == 1
    assert "Disturbed: the times of 1 problem may be off" in result.stdout
