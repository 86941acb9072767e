"""Plug-ins in bench, list, tune, select, submit, compare and report."""

import csv
import json
import os
import re
import struct
import subprocess

import pytest

from tests.cli.sweeping import change, column, query

BAND = "gen:stencil5,n=8"


def only(*kernels, device="cpu"):
    return ["--device", device, *(f"--kernels={kernel}" for kernel in kernels)]


def statuses(db):
    return dict(query(db, "SELECT variant, status FROM timings"))


def set_times(db, kernel, **times):
    for name, value in times.items():
        variants = "SELECT id FROM variant WHERE ? IN (kernel, name)"
        for table in ("timing", "confirmation"):
            change(
                db, f"UPDATE {table} SET {name} = ? WHERE variant IN ({variants})", value, kernel
            )


@pytest.fixture
def db(tmp_path):
    return tmp_path / "sparsetune.db"


def test_list_shows_axes_declarations_and_the_file(sparsetune, plugin):
    plugins = plugin("cpu_plugin"), plugin("planted_cpu")
    kernels = json.loads(sparsetune("list", "--json", *plugins, plugins[0]).stdout)
    outside = {kernel["kernel"]: kernel for kernel in kernels if kernel["plugin"]}
    assert outside["mine"]["variants"] == ["mine", "mine:sums=4"]
    assert outside["mine"]["plugin"] == "cpu_plugin.so"
    research = {name for name, kernel in outside.items() if not kernel["is_selectable"]}
    tolerant = {"mixed", "mixed_beyond", "mixed_spmm", "mixed_spmm_beyond"}
    assert research == {"plain", "adds", "no_graph", "plain_block", *tolerant}
    assert "needs y cleared" in sparsetune("list", plugins[1]).stdout


def test_every_variant_is_swept_beside_ours_in_its_precision(sparsetune, plugin, db):
    sparsetune("bench", BAND, plugin("cpu_plugin"), *only("csr", "m?ne"), "--precision=f32,f64")
    rows = query(db, "SELECT variant, precision, status FROM timings WHERE plugin NOT NULL")
    assert set(rows) == {
        (variant, *outcome)
        for variant in ("mine", "mine:sums=4")
        for outcome in (("f32", "skipped"), ("f64", "ok"))
    }
    assert column(db, "SELECT count(cold_us) > 0 FROM timings WHERE kernel = 'mine'") == [1]


def test_transposes_and_blocks_reach_a_plugin(sparsetune, plugin, db, tmp_path):
    (tmp_path / "a.mtx").write_text(
        "%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 1\n1 3 2\n2 2 3\n"
    )
    sweep = "bench", "a.mtx", plugin("planted_cpu"), "--transpose=n,t", "--samples=1"
    sparsetune(*sweep, *only("right"))
    sparsetune(*sweep, *only("block"), "--op=spmm", "--order=row,col")
    assert column(db, "SELECT status FROM timings") == 6 * ["ok"]


def test_a_run_records_the_hash_and_resumes_only_with_it(sparsetune, plugin, db, tmp_path):
    sweep = "bench", BAND, plugin("cpu_plugin"), *only("mine"), "--samples=1", "--resume"
    sparsetune(*sweep)
    sparsetune(*sweep)
    with (tmp_path / "cpu_plugin.so").open("ab") as file:
        file.write(b"rebuilt")
    sparsetune(*sweep)
    sparsetune("merge", "merged.db", db)
    first, second = column(tmp_path / "merged.db", "SELECT plugins FROM runs")
    assert first != second
    assert re.fullmatch("cpu_plugin.so=[0-9a-f]{16}", first)
    assert set(column(tmp_path / "merged.db", "SELECT plugin FROM timings")) == {"cpu_plugin.so"}


def test_a_bad_kernel_is_named_and_costs_nothing_else(sparsetune, plugin, db):
    wanted = {
        "wrong": "wrong", "crashes": "failed", "crashes_early": "failed", "hangs": "failed",
        "adds_unsaid": "wrong", "declines": "skipped", "right": "ok", "adds": "ok", "csr": "ok",
    }  # fmt: skip
    options = *only(*wanted), "--time-limit=1", "--samples=1"
    dense = "gen:uniform,rows=64,cols=4000,length=40"
    output = sparsetune("bench", dense, plugin("planted_cpu"), *options, code=1).stdout
    assert statuses(db).items() >= wanted.items()
    assert re.search("failed: crashes,.*Segmentation fault", output)
    assert re.search("failed: hangs,.*no progress", output)
    assert "wrong: wrong," in output


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("crash", "while loading, it crashed"),
        ("hang", "while loading, it made no progress"),
        ("exit", "while loading, it exited"),
        ("version", "interface version 99"),
        ("name", "csr5 is taken"),
        ("baseline", "mkl_bsr is taken"),
    ],
)
def test_a_plugin_that_cannot_load_is_named_and_left_out(sparsetune, plugin, db, fault, words):
    plugins = plugin("planted_cpu"), plugin("cpu_plugin")
    options = *only("right", "mine"), "--time-limit=1", "--samples=1"
    result = sparsetune("bench", BAND, *plugins, *options, env={"PLANTED_LOADING": fault}, code=2)
    assert re.search(f"planted_cpu.so: .*{words}", result.stderr)
    assert statuses(db) == {"mine": "ok", "mine:sums=4": "ok"}


def test_a_crash_while_a_worker_loads_it_falls_on_its_own_cases(sparsetune, plugin, db):
    options = plugin("planted_cpu"), *only("right", "csr"), "--samples=1"
    sparsetune("bench", BAND, *options, env={"PLANTED_LOADING": "crash later"}, code=1)
    assert statuses(db).items() >= {"right": "failed", "csr": "ok"}.items()


def test_a_file_that_is_no_plugin_is_refused(sparsetune, build, tmp_path):
    (tmp_path / "text.so").write_text("not a shared object, whatever its name may say\n" * 9)
    causes = {"absent.so": "No such file", ".": "not a shared", "text.so": "cannot be loaded"}
    for path, words in causes.items():
        assert f"{path}: {words}" in sparsetune("list", "--plugin", path, code=2).stderr
    library = build / "libsparsetune.so"
    assert "exports no kernels" in sparsetune("list", "--plugin", library, code=2).stderr


def test_a_plugin_without_a_part_in_the_sweep_gets_a_warning(sparsetune, plugin):
    result = sparsetune("bench", BAND, plugin("cpu_plugin"), *only("csr"), "--samples=1")
    assert "cpu_plugin.so: none of its kernels" in result.stderr


def test_it_is_selected_only_where_it_is_named(sparsetune, plugin, db, tmp_path):
    planted = plugin("planted_cpu")
    sparsetune("bench", BAND, planted, *only("right", "plain", "coo"), "--samples=1")
    set_times(db, "plain", loop_us=1e-4)
    set_times(db, "right", loop_us=1e-3)
    watched = {"env": {"PLANTED_LOADING": "note"}}
    sparsetune("tune", **watched)
    assert "plain" not in (tmp_path / "profile.json").read_text()
    select = "select", BAND, "--device=cpu", "--profile=profile.json", "--json"
    unnamed = sparsetune(*select, **watched)
    assert json.loads(unnamed.stdout)["variant"].startswith("coo")
    assert "passed over the profile's right" in unnamed.stderr
    sparsetune("compare", db, db, code=None, **watched)
    assert not (tmp_path / "loaded").exists()
    named = json.loads(sparsetune(*select, planted, **watched).stdout)
    assert (named["variant"], named["source"]) == ("right", "profile")
    assert (tmp_path / "loaded").exists()


def test_select_names_a_plugin_that_crashes(sparsetune, plugin):
    options = plugin("planted_cpu"), "--device=cpu", "--variant=crashes_early"
    assert re.search("planted_cpu.so.*crashed", sparsetune("select", BAND, *options, code=2).stderr)


def test_submitted_tasks_load_the_plugin(sparsetune, plugin, tmp_path):
    plugin("cpu_plugin")
    awkward = (tmp_path / "cpu_plugin.so").rename(tmp_path / "it's $mine.so").name
    submit = "submit", BAND, *only("mine"), "--samples=1", "--dry-run", "--dir=."
    script = sparsetune(*submit, "--plugin", awkward).stdout.split("\n", 1)[1].split("\nsbatch")[0]
    subprocess.run(["sh", "-c", script], env={**os.environ, "SLURM_ARRAY_TASK_ID": "0"}, check=True)
    assert statuses(tmp_path / "shard-0.db") == {"mine": "ok", "mine:sums=4": "ok"}
    assert "absent.so" in sparsetune(*submit, "--plugin=absent.so", code=2).stderr


def test_suspects_are_measured_again_only_with_the_same_file(sparsetune, plugin, db, tmp_path):
    mine = plugin("cpu_plugin")
    for label in ("base", "new"):
        sparsetune("bench", BAND, mine, *only("mine:sums=4"), "--samples=9", "--label", label)
    for problem, us in ((1, 1e9), (2, 2e9)):  # any real time is far below both
        samples = struct.pack("<9f", *(us * (1 + at / 1000) for at in range(9)))
        change(db, "UPDATE timing SET loop_samples = ? WHERE problem = ?", samples, problem)
    change(db, "UPDATE problem SET disturbance = NULL")
    sparsetune("compare", "base", "new", code=1)
    again = "compare", "base", "new", "--remeasure=2"
    assert "only --plugin loads" in sparsetune(*again, code=2).stderr
    sparsetune(*again, mine)
    with (tmp_path / "cpu_plugin.so").open("ab") as file:
        file.write(b"rebuilt")
    assert "the run had cpu_plugin.so=" in sparsetune(*again, mine, code=2).stderr


def test_research_kernels_are_marked_and_meet_on_the_same_clock(sparsetune, plugin, db, tmp_path):
    pytest.importorskip("matplotlib")
    kernels = only("plain", "no_graph", "mixed", "csr", "coo*")
    sparsetune("bench", BAND, plugin("planted_cpu"), *kernels)
    assert column(db, "SELECT count(*) FROM timings WHERE status = 'ok' AND stream_us ISNULL") == [
        0
    ]
    assert column(db, "SELECT own_variant FROM speedups")[0] not in ("plain", "no_graph")
    for kernel in column(db, "SELECT DISTINCT kernel FROM timings"):
        set_times(db, kernel, loop_us=100, stream_us=100)
    set_times(db, "csr", loop_us=8, stream_us=30)
    set_times(db, "plain", loop_us=2, stream_us=3)
    set_times(db, "mixed", loop_us=4)
    set_times(db, "no_graph", loop_us=5, stream_us=6)
    said = sparsetune("report", "--subject=no_graph", "--baseline=csr").stdout
    assert "has a tolerance of 0.0003. Its largest error is 0.00024." in said

    def table(name):
        [path] = (tmp_path / "report/tables").glob(f"*-f64-{name}.csv")
        return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))

    duels = {(row["Baseline"], round(float(row["Speed-up"]), 6)) for row in table("pairwise")}
    assert duels == {("csr (stream time)", 30 / 6)}
    research = {(row["Kernel"], round(float(row["Over our best"]), 6)) for row in table("research")}
    assert research == {("plain†", 8 / 2), ("mixed†", 8 / 4), ("no_graph†", 30 / 6)}
    assert {row["Format"] for row in table("formats")} == {"plain†", "mixed†", "csr", "coo"}
    assert "no_graph† is a research kernel" in (tmp_path / "report/index.html").read_text()


@pytest.mark.parametrize(("op", "within"), [("spmv", "mixed"), ("spmm", "mixed_spmm")])
def test_a_kernel_is_timed_only_within_its_tolerance(sparsetune, plugin, db, op, within):
    sparsetune("bench", BAND, plugin("planted_cpu"), *only("mixed*", "csr"), "--op", op, code=1)
    rows = query(db, "SELECT kernel, status, error, caveat FROM timings WHERE plugin NOT NULL")
    assert [row for row in rows if row[1] != "wrong"] == [
        (within, "ok", pytest.approx(2**-12, rel=1e-3), "has a tolerance of 0.0003")
    ]
    assert f"{within}_beyond" in {row[0] for row in rows}
    assert column(db, "SELECT own_variant FROM speedups")[0].startswith("csr")


def test_research_code_on_a_gpu_costs_the_sweep_nothing(sparsetune, plugin, db, gpu):
    wanted = {"wild": "failed", "waits_unsaid": "failed", "waits": "ok", "adds": "ok", "csr5": "ok"}
    sparsetune("bench", BAND, plugin("planted_cuda"), *only(*wanted, device=gpu), code=1)
    assert statuses(db).items() >= wanted.items()


@pytest.mark.parametrize("op", ["sptrsv", "ilu0"])
def test_a_gpus_solve_and_factorisation_are_timed(sparsetune, plugin, db, gpu, op):
    options = [f"--op={op}", "--samples=1", "--no-cold", *only("serial", device=gpu)]
    sparsetune("bench", BAND, plugin("triangular_cuda"), *options)
    assert statuses(db)["serial"] == "ok"


def test_a_solve_is_timed_and_a_wrong_one_is_found(sparsetune, plugin, db):
    options = ["--op=sptrsv", "--triangle=upper", *only("direct", "copying", "forward")]
    sparsetune("bench", BAND, plugin("solve_cpu"), *options, code=1)
    assert {"direct": "ok", "copying": "ok", "forward": "wrong"}.items() <= statuses(db).items()


@pytest.mark.parametrize("op", ["ilu0", "ic0"])
def test_a_factorisation_is_timed_and_tuned(sparsetune, plugin, db, tmp_path, op):
    options = [f"--op={op}", "--sweeps=0,2", "--samples=1", "--no-cold", *only("entries")]
    sparsetune("bench", BAND, plugin("factor_cpu"), *options)
    timed = "SELECT op_args FROM timings WHERE variant = 'entries' AND status = 'ok'"
    assert column(db, timed) == [""]  # it takes no sweeps
    sparsetune("tune", "--out", "profile.json")
    assert '"entries"' in (tmp_path / "profile.json").read_text()
