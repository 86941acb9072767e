"""Triangular solves and incomplete factorisations, through the commands."""

import ctypes
import json

import numpy as np
import pytest
import scipy.io

from tests.cli.sweeping import column, query, set_times, write_matrix

BRIEFLY = ("--device", "cpu", "--samples", 1, "--no-cold")
MESH = "gen:stencil5,n=6,spd=1"
SCATTERED = "gen:uniform,rows=300,length=9"  # most of its diagonal is missing
PRECISIONS = ("--precision", "f32,f64,c64,c128")
TRIANGLES = ("--triangle", "lower,upper,unit-lower,unit-upper")
TUNED = "syncfree:chain=8"  # which the rule never offers


@pytest.fixture
def db(tmp_path):
    return tmp_path / "sparsetune.db"


def statuses(db, where="1"):
    return dict(query(db, f"SELECT status, count(*) FROM timings WHERE {where} GROUP BY 1"))


def test_every_kind_of_solve_is_right_without_a_diagonal(sparsetune, db):
    kinds = (*TRIANGLES, "--transpose", "n,t,c", "--precision", "f32,c128")
    kernels = ("--kernels", "levels", "--kernels", "auto")
    sparsetune("bench", SCATTERED, "--op", "sptrsv", *kinds, *kernels, *BRIEFLY)
    assert statuses(db, "variant = 'auto' AND loop_us > 0") == {"ok": 24}
    assert set(statuses(db)) == {"ok"}
    assert "transpose=c,triangle=unit-upper" in column(db, "SELECT op_args FROM timings")


@pytest.mark.parametrize(("op", "sweeping"), [("ilu0", "parilu"), ("ic0", "paric")])
def test_factors_are_right_exactly_and_by_sweeps(sparsetune, db, op, sweeping):
    sparsetune("bench", SCATTERED, "--op", op, "--sweeps", "0,3", *PRECISIONS, *BRIEFLY)
    assert set(statuses(db)) == {"ok"}
    assert set(query(db, "SELECT op_args, kernel FROM timings")) == {
        *(("", kernel) for kernel in ("csr", "syncfree", "auto")),
        *(("sweeps=3", kernel) for kernel in (sweeping, "auto")),
    }


@pytest.mark.parametrize("op", ["sptrsv", "ilu0", "ic0"])
def test_awkward_matrices_are_solved_or_skipped_with_the_reason(sparsetune, db, tmp_path, op):
    size = 3000
    arrow = [(1, i, 1) for i in range(1, size + 1)] + [(i, 1, 1) for i in range(2, size + 1)]
    arrow += [(size, i, 1) for i in range(2, size)] + [(i, size, 1) for i in range(2, size)]
    unsorted = [(2, 3, "nan"), (2, 1, 1e300), (2, 2, 0), (2, 1, 1), (3, 2, 1e-310)]
    files = [
        write_matrix(tmp_path / "arrow.mtx", arrow, (size, size)),
        write_matrix(tmp_path / "unsorted.mtx", unsorted, (3, 3)),
        write_matrix(tmp_path / "bare.mtx", [], (4, 4)),
        write_matrix(tmp_path / "wide.mtx", [(1, 3, 1)], (2, 3)),
        write_matrix(tmp_path / "complex.mtx", [(1, 1, 1, 1)], (1, 1), "complex"),
    ]
    sparsetune("bench", *files, "--op", op, "--precision", "f32", "--kernels", "csr", *BRIEFLY)
    found = dict(query(db, "SELECT matrix, iif(status = 'ok', status, reason) FROM timings"))
    assert "complex" in found.pop("complex")
    assert "2 x 3, but must be square" in found.pop("wide")
    assert found == {"arrow": "ok", "unsorted": "ok", "bare": "ok"}


# The matrix is a full 3 x 3 one without its entry (1, 3), counting from 1. So ILU has products
# for (2, 2) and (3, 2) from the first row, and for (3, 3) from the second; and IC has a fourth.
@pytest.mark.parametrize(
    ("problem", "flops", "values", "indices"),
    [
        (("sptrsv",), 2 * 3 + 3, 6 + 2 * 3, 6 + 4),
        (("sptrsv", "--triangle", "unit-upper"), 2 * 2, 2 + 2 * 3, 2 + 4),
        (("ilu0",), 2 * 3 + 3, 2 * 8, 8 + 4),
        (("ilu0", "--sweeps", 2), 2 * (2 * 3 + 3) + 3, 2 * 8, 8 + 4),
        (("ic0",), 2 * 4 + 3 + 3, 2 * 6, 6 + 4),
    ],
)
def test_only_what_is_read_is_counted(sparsetune, tmp_path, problem, flops, values, indices):
    entries = [(i, j, 1) for i in (1, 2, 3) for j in (1, 2, 3) if (i, j) != (1, 3)]
    matrix = write_matrix(tmp_path / "a.mtx", entries, (3, 3))
    sparsetune("bench", matrix, "--op", *problem, "--kernels", "auto", *BRIEFLY)
    counts = "SELECT flops, floor_bytes, moved_bytes FROM timings"
    assert query(tmp_path / "sparsetune.db", counts) == [
        (flops, 8 * values, 8 * values + 4 * indices)
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--op", "sptrsv", "--triangle", "left"), "unit-lower or unit-upper"),
        (("--op", "sptrsv", "--sweeps", 1), "takes no --sweeps"),
        (("--op", "ilu0", "--sweeps", "-1"), "from 0 to 1000"),
        (("--op", "ic0", "--transpose", "t"), "takes no --transpose"),
        (("--triangle", "lower"), "takes no --triangle"),
    ],
)
def test_options_that_do_not_fit_are_refused(sparsetune, words, message):
    assert message in sparsetune("bench", MESH, *words, *BRIEFLY, code=2).stderr


def test_mkl_is_the_baseline_where_it_has_the_operation(sparsetune, db, mkl):
    bench = ("bench", SCATTERED, *BRIEFLY, "--threads", 1, "--kernels", "mkl*", *PRECISIONS)
    sparsetune(*bench, "--op", "sptrsv", *TRIANGLES, "--transpose", "n,c", env=mkl)
    assert statuses(db, "is_vendor") == {"ok": 2 * 4 * 4 * 2}
    sparsetune(*bench, "--op", "ilu0", env=mkl)
    assert statuses(db, "op = 'ilu0' AND precision = 'f64'") == {"ok": 1}
    assert statuses(db, "op = 'ilu0' AND reason LIKE '%only in f64'") == {"skipped": 3}
    assert "mkl_trsv:optimize=0" in sparsetune("list", "--op=sptrsv", "--variants", env=mkl).stdout
    assert "mkl" not in sparsetune("list", "--op", "ic0", env=mkl).stdout


@pytest.mark.parametrize(
    ("op", "more", "baseline"),
    [
        ("sptrsv", (*TRIANGLES, "--transpose", "n,c"), "cusparse_spsv"),
        ("ilu0", ("--sweeps", "0,3"), "cusparse_csrilu02"),
        ("ic0", ("--sweeps", "0,3"), "cusparse_csric02"),
    ],
)
def test_a_gpus_kernels_and_baselines_are_right(sparsetune, gpu, op, more, baseline, db):
    briefly = ("--device", gpu, "--samples", 1, "--no-cold")
    sparsetune("bench", SCATTERED, "--op", op, *more, *PRECISIONS, *briefly)
    assert set(statuses(db)) == {"ok"}
    assert {"auto", "syncfree", baseline} <= set(column(db, "SELECT kernel FROM timings"))


def test_a_gpus_solve_is_tuned_selected_reported_and_measured_again(sparsetune, gpu, db, tmp_path):
    kernels = ("--kernels", "syncfree:chunk=64", "--kernels", "cusparse*")
    for label in ("base", "new"):
        words = ("--device", gpu, "--no-cold", "--samples", 9, "--label", label)
        sparsetune("bench", MESH, "--op", "sptrsv", *kernels, *words)
    sparsetune("tune")
    words = ("select", MESH, "--op", "sptrsv", "--device", gpu, "--json")
    shown = json.loads(sparsetune(*words, "--profile", "profile.json").stdout)
    assert (shown["variant"], shown["source"]) == ("syncfree:chunk=64", "profile")
    assert "times the speed of cuSPARSE" in sparsetune("report", "--out", tmp_path / "r").stdout
    set_times(db, 1e9, "1")
    set_times(db, 2e9, "label = 'new'")
    again = sparsetune("compare", "base", "new", "--remeasure", 1, "--format", "json").stdout
    assert json.loads(again)["counts"]["cleared"] == 2  # ours and the baseline


def test_submit_passes_the_options_on(sparsetune):
    submit = ("submit", MESH, "--device", "cpu", "--dry-run", "--op")
    assert "--triangle=unit-upper" in sparsetune(*submit, "sptrsv", "--triangle=unit-upper").stdout
    assert "--sweeps=0,2" in sparsetune(*submit, "ic0", "--sweeps", "0,2").stdout


@pytest.fixture(scope="module")
def tuned(program, tmp_path_factory):
    """A folder with a.mtx, and a profile for it of each operation that is named by its file."""
    folder = tmp_path_factory.mktemp("tuned")
    program("convert", MESH, "a.mtx", cwd=folder)
    for op in ("sptrsv", "ilu0", "ic0"):
        words = ("--op", op, "--kernels", TUNED, "--db", f"{op}.db", *BRIEFLY)
        program("bench", "a.mtx", *words, cwd=folder)
        program("tune", "--db", f"{op}.db", "--out", f"{op}.json", cwd=folder)
    return folder


def select(sparsetune, matrix, *words):
    command = ("select", matrix, "--op", "sptrsv", "--device", "cpu", "--json")
    return json.loads(sparsetune(*command, *words).stdout)


class Csr(ctypes.Structure):
    _fields_ = (
        ("sizes", ctypes.c_int64 * 3),
        ("arrays", ctypes.c_void_p * 3),
        ("value_type", ctypes.c_int),
        ("zeros", ctypes.c_int * 3),
    )


class SolveOptions(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("kind", ctypes.c_int),
        ("triangle", ctypes.c_int),
    )


@pytest.fixture
def plan(loadable_library, tuned):
    """Gives the variant, source and bytes of spt_plan_create_inverse's plan for a.mtx."""
    library = ctypes.CDLL(loadable_library)
    library.spt_plan_variant.restype = library.spt_plan_source.restype = ctypes.c_char_p
    library.spt_plan_bytes.restype = ctypes.c_int64
    a = scipy.io.mmread(tuned / "a.mtx").tocsr()
    arrays = a.indptr.astype(np.int32), a.indices.astype(np.int32), a.data.astype(np.float64)

    def make(kind, profile=None):
        f64, lower = 2, 1
        csr = Csr((*a.shape, a.nnz), tuple(array.ctypes.data for array in arrays), f64)
        solve = SolveOptions(ctypes.sizeof(SolveOptions), kind, lower)
        context, made = ctypes.c_void_p(), ctypes.c_void_p()
        ref = ctypes.byref
        assert library.spt_context_create(ref(context), b"cpu") == 0
        assert not profile or library.spt_context_load_profile(context, bytes(profile)) == 0
        assert library.spt_plan_create_inverse(ref(made), context, ref(csr), ref(solve), None) == 0
        facts = {
            "variant": library.spt_plan_variant(made).decode(),
            "source": library.spt_plan_source(made).decode(),
            "bytes": library.spt_plan_bytes(made),
        }
        library.spt_plan_destroy(made)
        library.spt_context_destroy(context)
        return facts

    return make


def test_a_program_and_select_use_the_tuned_solve(sparsetune, tuned, plan):
    profile = tuned / "sptrsv.json"
    made = plan(0, profile)
    assert (made["variant"], made["source"]) == (TUNED, "profile")
    words = (tuned / "a.mtx", "--profile", profile)
    shown = select(sparsetune, *words, "--explain")
    assert made.items() <= shown.items()
    assert [(c["variant"], c["outcome"]) for c in shown["candidates"]] == [(TUNED, "chosen")]
    assert select(sparsetune, *words, "--triangle", "upper")["source"] == "rule"


@pytest.mark.parametrize(("op", "kind"), [("ilu0", 1), ("ic0", 2)])
def test_a_program_uses_the_tuned_factorisation(tuned, plan, op, kind):
    """A plan names only its solves' variants, but it keeps the tuned variant's schedule."""
    other = "ic0" if op == "ilu0" else "ilu0"
    untuned = plan(kind)["bytes"]
    assert plan(kind, tuned / f"{op}.json")["bytes"] > untuned
    assert plan(kind, tuned / f"{other}.json")["bytes"] == untuned


def test_select_measures_a_solve_and_saves_the_times(sparsetune):
    problem = ("gen:stencil5,n=30", "--triangle", "unit-upper", "--transpose", "t")
    assert select(sparsetune, *problem, "--measure", "--save", "p.json")["source"] == "measured"
    assert select(sparsetune, *problem, "--profile", "p.json")["source"] == "profile"


@pytest.mark.parametrize(("threads", "variant"), [("1", "csr"), ("2", "syncfree")])
def test_one_thread_takes_no_levels_for_a_large_triangle(sparsetune, threads, variant):
    words = ("select", "gen:stencil5,n=90", "--op", "sptrsv", "--device", "cpu", "--json")
    shown = json.loads(sparsetune(*words, env={"OMP_NUM_THREADS": threads}).stdout)
    assert shown["variant"] == variant


def test_select_takes_the_matrix_as_a_program_has_it(sparsetune):
    words = ("select", SCATTERED, "--op", "sptrsv", "--device", "cpu")
    assert "has no entry on the diagonal" in sparsetune(*words, code=2).stderr
    assert select(sparsetune, SCATTERED, "--triangle", "unit-lower")["source"] == "rule"


@pytest.mark.parametrize(
    ("problem", "kind"),
    [
        (("sptrsv", "--triangle", "upper", "--kernels", "csr"), "sptrsv:triangle=upper/f64/csr"),
        (("ic0", "--sweeps", 2, "--kernels", "paric"), "ic0:sweeps=2/f64/paric"),
    ],
)
def test_compare_finds_a_slowdown_and_measures_it_again(sparsetune, db, problem, kind):
    for label in ("base", "new"):
        words = ("--device", "cpu", "--no-cold", "--samples", 9, "--label", label)
        sparsetune("bench", MESH, "--op", *problem, *words)
    set_times(db, 1e9, "1")
    set_times(db, 2e9, "label = 'new'")
    assert kind in sparsetune("compare", "base", "new", code=1).stdout
    again = sparsetune("compare", "base", "new", "--remeasure", 1, "--format", "json").stdout
    assert json.loads(again)["counts"]["cleared"] == 1


@pytest.mark.unsanitized
def test_the_report_names_the_operations(sparsetune, tmp_path):
    sparsetune("bench", MESH, "--op", "sptrsv", *BRIEFLY)
    sparsetune("bench", MESH, "--op", "ic0", *BRIEFLY)
    sparsetune("bench", MESH, "--op", "ilu0", "--sweeps", 2, *BRIEFLY)
    said = sparsetune("report", "--out", "report").stdout
    page = (tmp_path / "report/index.html").read_text()
    for title in ("SpTRSV, triangle=lower, f64", "IC(0), f64", "ILU(0), sweeps=2, f64"):
        assert title in page
    assert said.count("times the speed of plain CSR") == 2
    assert "a new `bench`" not in said  # none would give the sweeps a baseline
