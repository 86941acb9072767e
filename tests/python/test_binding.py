"""Finding the library, agreeing with its header, and reading results."""

import ctypes
import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import sparsetune
from sparsetune import _library
from tests.cli.file_systems import without_locks

PACKAGE = Path(sparsetune.__file__).parent


def python(code, folder, preexec_fn=None, **environment):
    environment = {"PATH": "", "PYTHONPATH": folder, **environment}
    command = [sys.executable, "-c", f"import sparsetune, sys\n{code}"]
    inherited = {name: value for name, value in os.environ.items() if "SPARSETUNE" not in name}
    return subprocess.run(
        command,
        env=inherited | environment,
        preexec_fn=preexec_fn,
        capture_output=True,
        text=True,
        check=False,
    )


def test_importing_loads_no_framework():
    code = "print({'numpy', 'scipy', 'cupy', 'torch', 'pandas'} & set(sys.modules))"
    assert python(code, PACKAGE.parent).stdout == "set()\n"


FORK = """
import os, signal
if os.fork() == 0:
    signal.alarm({seconds})
else:
    os.wait()
print((plan @ x).sum())
"""


def assert_both_sides_of_a_fork_give(total, set_up, seconds, **environment):
    """`set_up` is code that makes `plan` and `x`. The child has `seconds` to multiply them."""
    code, library = set_up + FORK.format(seconds=seconds), sparsetune.library_path()
    said = python(code, PACKAGE.parent, SPARSETUNE_LIBRARY=library, **environment)
    assert said.stdout == f"{total}\n" * 2, said.stderr


AFTER_A_PRODUCT = """
import numpy, scipy.sparse
plan = sparsetune.plan(scipy.sparse.eye_array(200_000, format="csr"))
x = plan @ numpy.ones(200_000)
"""


def test_a_forked_child_and_its_parent_both_multiply():
    assert_both_sides_of_a_fork_give("200000.0", AFTER_A_PRODUCT, 60, OMP_NUM_THREADS="2")


def test_a_forked_child_plans_for_blocks_at_their_first_use():
    set_up = AFTER_A_PRODUCT + "x = numpy.ones((200_000, 8))"
    assert_both_sides_of_a_fork_give("1600000.0", set_up, 60, OMP_NUM_THREADS="2")


COUNT_THREADS = """
import os, numpy, scipy.sparse.linalg  # whose BLAS starts threads
a, before = scipy.sparse.eye_array(500_000, format="csr"), len(os.listdir("/proc/self/task"))
for threads in (1, 3):
    plan = sparsetune.plan(a, threads=threads)
    total = (plan @ numpy.ones(500_000)).sum() + (plan @ numpy.ones((500_000, 4))).sum()
    print(total, len(os.listdir("/proc/self/task")) - before)
"""


def test_a_plan_starts_only_the_threads_that_it_was_given():
    library = sparsetune.library_path()
    said = python(COUNT_THREADS, PACKAGE.parent, SPARSETUNE_LIBRARY=library, OMP_NUM_THREADS="8")
    assert said.stdout == "2500000.0 0\n2500000.0 2\n", said.stderr


DURING_A_PRODUCT = """
import threading, numpy, scipy.sparse
plan, x = sparsetune.plan(scipy.sparse.eye_array(9, format="csr")), numpy.ones(9)
inside, multiply = threading.Event(), plan._spmv
def slowly(*arguments):
    plan._spmv = multiply
    inside.set()
    threading.Event().wait(0.2)
    return multiply(*arguments)
plan._spmv = slowly
threading.Thread(target=lambda: plan @ x).start()
inside.wait()
"""


def test_a_child_may_use_a_plan_that_a_thread_was_using_at_the_fork():
    assert_both_sides_of_a_fork_give("9.0", DURING_A_PRODUCT, 20)


@pytest.mark.parametrize(
    ("site", "library"),
    [
        ("site", "site/sparsetune/lib"),
        ("bundle/python", "bundle"),
        ("checkout/python", "checkout/build"),
        ("prefix/share/sparsetune/python", "prefix/lib64"),
        ("prefix/lib/python3/site-packages", "prefix/lib"),
    ],
)
def test_the_library_is_found_in_each_layout(build, tmp_path, site, library):
    shutil.copytree(PACKAGE, tmp_path / site / "sparsetune")
    file = tmp_path / library / "libsparsetune.so.0"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.symlink_to(build / file.name)
    assert python("print(sparsetune.library_path())", tmp_path / site).stdout == f"{file}\n"


def test_a_missing_library_is_named(tmp_path):
    said = python("sparsetune.version()", PACKAGE.parent, SPARSETUNE_LIBRARY=tmp_path / "no.so")
    assert f"cannot load libsparsetune: {tmp_path}/no.so" in said.stderr


def test_the_version_is_the_programs(program):
    assert sparsetune.version() in program("--version").stdout.split()
    assert sparsetune.__version__ == sparsetune.version()


def test_the_structs_are_laid_out_as_the_header_says():
    if not (compiler := shutil.which("cc")):
        pytest.skip("no C compiler")
    lines = ["#include <sparsetune.h>"]
    for name, struct, rows in (
        ("spt_csr", _library.Sparse, "row_ptr"),
        ("spt_coo", _library.Sparse, "row_idx"),
        ("spt_dense", _library.Dense, ""),
        ("spt_options", _library.Options, ""),
        ("spt_inverse_options", _library.InverseOptions, ""),
        ("spt_solver_options", _library.SolverOptions, ""),
        ("spt_solver_report", _library.SolverReport, ""),
        ("spt_spgemm_options", _library.SpgemmOptions, ""),
        ("spt_vectors", _library.Vectors, ""),
        ("spt_epilogue", _library.Epilogue, ""),
    ):
        relation = (
            ">=" if name.endswith(("_options", "_report", "_epilogue")) else "=="
        )  # they may grow
        lines.append(f'_Static_assert(sizeof({name}) {relation} {ctypes.sizeof(struct)}, "");')
        for field, _ in struct._fields_:
            place = f"offsetof({name}, {field.replace('row_indices', rows)})"
            lines.append(f'_Static_assert({place} == {getattr(struct, field).offset}, "");')
    command = [compiler, "-fsyntax-only", "-I", PACKAGE.parents[1] / "include", "-xc", "-"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


@pytest.fixture(scope="module")
def database(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "a 100%? #1.db"
    sweep = ("--device", "cpu", "--kernels", "csr", "--samples", 1, "--label", "first")
    program("bench", "gen:stencil5,n=10", "--db", path, *sweep)
    return path


def test_results_are_the_rows_of_a_view(database):
    (row,) = (r for r in sparsetune.results(database) if r["variant"] == "csr")
    assert (row["label"], row["rows"], row["nnz"], row["status"]) == ("first", 100, 460, "ok")
    assert [run["label"] for run in sparsetune.results(database, "runs")] == ["first"]


def test_pandas_takes_the_results(database):
    frame = pytest.importorskip("pandas").DataFrame(sparsetune.results(database))
    assert (set(frame.nnz), frame.warm_us.dtype) == ({460}, float)


DYING_WRITER = """
import os, sqlite3
db = sqlite3.connect({path!r}, isolation_level=None)
db.executescript("PRAGMA cache_size = 1; BEGIN; DROP VIEW timings")
db.execute("CREATE TABLE spilled AS SELECT randomblob(1000000)")
os._exit(0)
"""


def test_results_are_read_after_a_writer_died_in_a_transaction(database, tmp_path):
    path = shutil.copy(database, tmp_path / "died.db")
    python(DYING_WRITER.format(path=str(path)), PACKAGE.parent)
    assert path.stat().st_size > database.stat().st_size  # half written
    assert sparsetune.results(path) == sparsetune.results(database)


@pytest.mark.parametrize("cause", [errno.ENOSYS, errno.ENOLCK])
def test_results_name_a_file_system_without_locks(database, cause):
    result = python(f"sparsetune.results({str(database)!r})", PACKAGE.parent, without_locks(cause))
    assert "Lustre needs the mount option flock" in result.stderr


def test_a_wrong_database_or_view_is_named(database, tmp_path):
    with pytest.raises(ValueError, match=r"no view 'timing'; there are: .*timings"):
        sparsetune.results(database, "timing")
    with pytest.raises(FileNotFoundError):
        sparsetune.results(tmp_path / "absent.db")
    assert not list(tmp_path.iterdir())
    (tmp_path / "text.db").write_text("words " * 100)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE t (a)")
    for name in ("text.db", "other.db"):
        with pytest.raises(ValueError, match=f"{name}: .*not a .*database"):
            sparsetune.results(tmp_path / name)
