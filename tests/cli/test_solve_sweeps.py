"""Sweeps of preconditioners by `bench` and `solve`, and their use in `tune` and `report`."""

import csv
import json

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from tests.cli.sweeping import change, column, query
from tests.cli.test_solve import by_scipy, random_system

CPU = "--device=cpu"
BENCH = "--op=solve", "--samples=1"
# Positive definite, and yet IC(0) breaks down.
KERSHAW = np.array([[3, -2, 0, 2], [-2, 3, -2, 0], [0, -2, 3, -2], [2, 0, -2, 3]], float)
DOMINANT = KERSHAW + 6 * np.eye(4)


@pytest.fixture
def write(tmp_path):
    def write_matrix(name, a):
        scipy.io.mmwrite(tmp_path / f"{name}.mtx", sp.coo_matrix(a), precision=17)
        return f"{name}.mtx"

    return write_matrix


@pytest.fixture
def db(tmp_path):
    return tmp_path / "sparsetune.db"


@pytest.fixture
def solve(sparsetune):
    def run(*arguments, code=0):
        return json.loads(
            sparsetune("solve", *arguments, "--samples=1", "--json", code=code).stdout
        )

    return run


def second_difference(rows):
    return sp.diags([-1, 2, -1], [-1, 0, 1], (rows, rows), dtype=float)


def test_bench_solves_as_scipy_does_and_ranks_by_the_whole_time(sparsetune, write, db, device):
    a, _ = random_system(definite=True, is_complex=False)
    options = *BENCH, "--method=cg,gmres", "--device", device
    assert "times the best baseline" in sparsetune("bench", write("a", a), *options).stdout
    rows = query(db, "SELECT method, variant, iterations FROM solves")
    iterations = {(method, variant): count for method, variant, count in rows}
    for method in "cg", "gmres":
        for name in "none", "jacobi":
            wanted = pytest.approx(len(by_scipy(a, np.ones(203), method, name)[1]), abs=1)
            assert iterations[method, name] == wanted == iterations[method, f"baseline_{name}"]
    factors = {key for key in iterations if key[1] in ("ic0", "ilu0")}
    assert factors == {("cg", "ic0"), ("gmres", "ilu0")}
    baseline = "csr" if device == "cpu" else "cusparse_csr_alg1"
    assert column(db, "SELECT DISTINCT product FROM solves WHERE is_baseline") == [baseline]
    for total, warm, setup, convert, residual in query(
        db,
        """SELECT total_us, warm_us, setup_us, convert_us, true_residual / rhs_norm
           FROM solves JOIN timings USING (run, op_args, variant)""",
    ):
        assert (total, setup) == (pytest.approx(warm), convert)
        assert 0 < setup < total
        assert residual <= 1e-8
    for op_args, *winners in query(
        db, "SELECT op_args, own_variant, vendor_best_variant FROM speedups"
    ):
        fastest = """SELECT variant, min(total_us) FROM solves WHERE op_args = ?
                     AND variant != 'auto' GROUP BY is_baseline ORDER BY is_baseline"""
        assert winners == column(db, fastest, op_args)


def test_bench_skips_what_cannot_be_solved_and_says_why(sparsetune, write, db):
    matrices = {
        "wide": sp.eye(2, 3), "skewed": [[2.0, 1], [0, 2]], "indefinite": [[1.0, 0], [0, -1]],
        "kershaw": KERSHAW, "singular": [[1.0, -1], [-1, 1]], "shift": np.roll(np.eye(99), 1, 0),
    }  # fmt: skip
    matrices["shift"] *= 1.1 ** np.arange(99)
    files = [write(name, a) for name, a in matrices.items()]
    kernels = "--kernels=ic0", "--kernels=none"
    sparsetune("bench", *files, *BENCH, CPU, "--method=cg,gmres", *kernels)
    cases = "SELECT matrix, substr(op_args, 8), variant, status || ': ' || ifnull(reason, '')"
    found = {tuple(row[:3]): row[3] for row in query(db, f"{cases} FROM timings")}
    for key, words in {
        ("wide", "gmres", "none"): "skipped: the matrix is 2 x 3",
        ("skewed", "cg", "none"): "skipped: the matrix is not Hermitian in row 0 and column 1",
        ("skewed", "gmres", "none"): "ok",
        ("indefinite", "cg", "none"): "skipped: the matrix is not definite",
        ("indefinite", "gmres", "none"): "ok",
        ("kershaw", "cg", "ic0"): "skipped: ic0: the factorisation breaks down in row 3",
        ("kershaw", "cg", "none"): "ok",
        ("singular", "cg", "none"): "skipped: breakdown",
        ("shift", "gmres", "none"): "skipped: stagnated",
    }.items():
        assert found[key].startswith(words), key


def test_solve_gives_up_a_slow_loser_unless_it_is_named(write, solve):
    """IC(0) is exact here, and CG without it needs more than its 10,000 iterations."""
    matrix = write("a", second_difference(30000))
    result = solve(matrix, CPU, "--preconditioner=ic0,jacobi", "--rtol=1e-4")
    outcomes = {side["variant"]: side["outcome"] for side in result["sweep"]}
    assert (outcomes["jacobi"], result["baseline"]["variant"]) == ("not converged", "baseline_ic0")
    assert all(side["reason"].startswith("given up") for side in result["sweep"][-2:])


def test_bench_gives_up_a_slow_loser(sparsetune, write, db):
    a = second_difference(30000) + 1e-6 * sp.eye(30000)
    sparsetune("bench", write("a", a), CPU, "--op=solve", "--kernels=ic0:fill=0", "--kernels=non?")
    cases = dict(query(db, "SELECT variant, ifnull(reason, status) FROM timings"))
    assert cases["ic0"] == "ok"
    assert cases["none"].startswith("given up as too slow")


def test_an_exhaustive_sweep_varies_one_parameter_at_a_time(sparsetune):
    def variants(*more):
        listed = json.loads(sparsetune("list", "--op=solve", CPU, "--json", *more).stdout)
        return {name for kernel in listed for name in kernel["variants"]}

    exhaustive = variants("--exhaustive")
    assert variants() | {"ic0:fill=4", "block-jacobi:block_size=32"} < exhaustive
    assert not any("," in name for name in exhaustive)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("bench gen:fem,n=2 --op solve --method lobpcg", "takes no lobpcg"),
        ("bench gen:fem,n=2 --method cg", "--op spmv takes no --method"),
        ("select gen:fem,n=2 --op solve", "--preconditioner auto --profile"),
    ],
)
def test_what_does_not_apply_is_refused(sparsetune, arguments, words):
    assert words in sparsetune(*arguments.split(), CPU, code=2).stderr


def test_solve_ranks_several_preconditioners(sparsetune, solve, write, tmp_path, db, device):
    names = "--preconditioner=jacobi,chebyshev:degree=2,f32=1,ic0", "--preconditioner=none"
    result = solve(write("a", KERSHAW), *names, "--device", device, "--solution=x.mtx")
    ours, baselines = result["sweep"][:4], result["sweep"][4:]
    assert {s["variant"] for s in ours[:3]} == {"jacobi", "chebyshev:degree=2,f32=1", "none"}
    assert (ours[3]["variant"], ours[3]["outcome"]) == ("ic0", "skipped")
    assert ours[0]["total_us"] <= ours[1]["total_us"] <= ours[2]["total_us"]
    assert (result["own"], result["baseline"]) == (ours[0], baselines[0])
    assert result["speedup"] == pytest.approx(baselines[0]["total_us"] / ours[0]["total_us"])
    assert KERSHAW @ scipy.io.mmread(tmp_path / "x.mtx").ravel() == pytest.approx(np.ones(4))
    assert column(db, "SELECT own_variant FROM speedups") == [result["preconditioner"]]
    short = "gen:mesh,n=5,spd=1", "--preconditioner=all", "--max-iterations=1", "--device", device
    assert "No preconditioner solved" in sparsetune("solve", *short, code=1).stdout


def test_one_preconditioner_is_stored_with_its_settings(solve, write, db):
    result = solve(write("a", DOMINANT), CPU, "--method=gmres", "--preconditioner=block-jacobi")
    assert "sweep" not in result
    assert column(db, "SELECT DISTINCT op_args FROM timings") == [
        "method=gmres,restart=30,preconditioner=block-jacobi,block_size=4,rtol=1e-08,atol=0,"
        "max_iterations=10000,rhs=ones"
    ]


def set_times(db, times):
    for name, (setup, rest) in times.items():
        where = "WHERE variant IN (SELECT id FROM variant WHERE name = ?)"
        change(db, f"UPDATE solve SET setup_us = ?, solve_us = ? {where}", setup, rest, name)
        timing = f"UPDATE timing SET convert_us = ?, warm_us = ? {where} AND status = 'ok'"
        change(db, timing, setup, setup + rest, name)


@pytest.fixture
def tuned(sparsetune, tmp_path):
    """Gives the candidates of the only entry."""

    def run():
        assert "1 entry and 0 models" in sparsetune("tune").stdout
        (entry,) = json.loads((tmp_path / "profile.json").read_text())["entries"]
        assert (entry["op"], entry["op_args"]) == ("solve", "method=cg")
        return [(c["variant"], c["convert_us"], c["warm_us"]) for c in entry["candidates"]]

    return run


@pytest.mark.parametrize("command", ["bench", "solve"])
def test_auto_takes_what_tune_found_fastest_and_falls_back(
    sparsetune, solve, write, db, tuned, command
):
    times = {"ic0": (30, 30), "sgs": (100, 1), "none": (1, 90)}
    if command == "bench":  # spelling a default makes the name exact
        kernels = "ic0:fill=0", "sgs:steps=0", "none", "baseline_none", "auto"
        sparsetune("bench", write("a", DOMINANT), CPU, *BENCH, *(f"--kernels={k}" for k in kernels))
    else:
        solve(write("a", DOMINANT), CPU, "--preconditioner=ic0,sgs,none,auto")
    set_times(db, {**times, "baseline_none": (1, 1), "auto": (1, 1)})
    assert tuned() == [("ic0", 30, 30), ("none", 1, 90), ("sgs", 100, 1)]
    auto = CPU, "--preconditioner=auto", "--profile=profile.json"
    own = solve("a.mtx", *auto)["own"]
    assert (own["preconditioner"], own["fallback"]) == ("ic0", None)
    own = solve(write("b", KERSHAW), *auto)["own"]
    assert (own["preconditioner"], own["outcome"]) == ("none", "converged")
    assert "ic0: the factorisation breaks down" in own["fallback"]
    assert solve("a.mtx", *auto, "--method=gmres")["own"]["preconditioner"] == "ilu0"


def test_tune_ranks_only_solves_of_one_system_that_converged(solve, write, tuned):
    matrix = write("a", second_difference(50))
    solve(matrix, CPU, "--preconditioner=none,sgs", "--rtol=0.1")
    solve(matrix, CPU, "--preconditioner=ic0,jacobi", "--max-iterations=3")
    solve(matrix, CPU, "--preconditioner=none,chebyshev", "--rtol=0", "--max-iterations=3")
    solve(matrix, CPU, "--preconditioner=isai")
    assert [name for name, *_ in tuned()] == ["ic0"]


@pytest.mark.unsanitized
def test_the_report_ranks_preconditioners(sparsetune, solve, write, tmp_path, db):
    files = write("a", KERSHAW), write("wide", sp.eye(2, 3))
    sparsetune("bench", *files, CPU, *BENCH, "--kernels=*jacobi", "--kernels=ic0")
    solve("a.mtx", CPU, "--preconditioner=none,sgs", "--method=gmres")
    said = sparsetune("report", "--out=r").stdout
    assert "3 sweeps of preconditioners, of which 1 found no solution" in said
    (table,) = tmp_path.glob("r/tables/*-preconditioners.csv")
    shown = [row for row in csv.DictReader(table.read_text().splitlines()) if row["Our best"]]
    stored = query(db, "SELECT own_variant, speedup_over_best FROM speedups ORDER BY op_args")
    assert [(row["Our best"], pytest.approx(float(row["Speed-up"]))) for row in shown] == stored
    (figure,) = tmp_path.glob("r/figures/*-preconditioners-1.svg")
    assert "baseline_jacobi" in figure.read_text()
    assert "the factorisation breaks down" in (tmp_path / "r/index.html").read_text()


@pytest.mark.parametrize(
    ("is_complex", "options"),
    [(False, ["--variant=sellp"]), (True, ["--preconditioner=none,jacobi"])],
)
def test_lobpcg_finds_the_lowest_eigenpairs(
    solve, write, tmp_path, db, device, is_complex, options
):
    options = [*options, "--device", device]
    a, _ = random_system(definite=True, is_complex=is_complex, rows=60)
    result = solve(
        write("a", a), "--method=lobpcg", "--eigenvalues=3", "--solution=x.mtx", *options
    )
    wanted = np.linalg.eigvalsh(a.toarray())[:3]
    for side in result["own"], result["baseline"]:
        assert side["eigenvalues"] == pytest.approx(wanted, rel=1e-10)
    x = scipy.io.mmread(tmp_path / "x.mtx")
    assert x.conj().T @ x == pytest.approx(np.eye(3), abs=1e-10)
    residual = np.linalg.norm(a @ x - x * result["own"]["eigenvalues"], axis=0).max()
    assert result["own"]["true_residual"] == pytest.approx(residual, rel=1e-3)
    assert residual <= 1e-8 * wanted[-1]
    assert column(db, "SELECT op_args FROM solves")[0].startswith("method=lobpcg,eigenvalues=3,")


def test_eigenpairs_that_fall_short_are_a_finding(sparsetune):
    options = "gen:mesh,n=5,spd=1", "--method=lobpcg", "--max-iterations=1"
    said = sparsetune("solve", *options, code=1).stdout
    assert "not converged" in said
    assert said.count("\neigenvalue ") == 1
