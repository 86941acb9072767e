"""The scripts that judge everything else."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"

CMOCKA = """[  PASSED  ] 3 test(s).
[  SKIPPED ] {0}2 test(s), listed below:
[  SKIPPED ] on_a_gpu
[  FAILED  ] {0}1 test(s), listed below:
[  FAILED  ] adds_up
"""


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


@pytest.mark.parametrize(
    ("log", "status", "line", "code"),
    [
        (CMOCKA.format(""), 1, "3 passed, 1 failed, 2 skipped", 1),
        (CMOCKA.format("a group: "), 1, "3 passed, 1 failed, 2 skipped", 1),
        (
            "[  PASSED  ] 3 test(s).\n[ RUN      ] crashes\n",
            139,
            "3 passed, 1 failed, 0 skipped",
            1,
        ),
        (
            "7 passed, 2 skipped, 1 warning in 61.20s (0:01:01)\n",
            0,
            "7 passed, 0 failed, 2 skipped",
            0,
        ),
        ("1 failed, 7 passed, 2 errors in 0.20s\n", 1, "7 passed, 3 failed, 0 skipped", 1),
        ("4 skipped in 0.01s\n", 0, "0 passed, 0 failed, 4 skipped", 1),
    ],
)
def test_the_tally_counts_skips_as_skips_and_crashes_as_failures(log, status, line, code):
    script = f'source "$0"; tally {status} /dev/stdin; close_tally'
    result = run("bash", "-c", script, SCRIPTS / "lib/testing.sh", input=log)
    assert (result.stdout.strip(), result.returncode) == (line, code)


@pytest.mark.parametrize(
    ("folder", "header", "code"),
    [
        ("tuner", "core/base.h", 0),
        ("tuner", "datasets/read/read.h", 1),
        ("core", "../kernels/kernel.h", 1),
        ("core", "core/../kernels/kernel.h", 1),
        ("runtime/api", "harness/workloads/solve/solve.h", 1),
        ("runtime/solvers", "runtime/operators/operator.h", 0),
        ("runtime/solvers", "runtime/api/plan.h", 1),
        ("results/store", "results/compare/compare.h", 1),
        ("harness", "tests/kernels/suite.h", 1),
        ("examples", "core/base.h", 1),
        ("python", "runtime/api/plan.h", 1),
    ],
)
def test_a_folder_may_include_only_what_it_may_use(tmp_path, folder, header, code):
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / "a.c").write_text(f'#include <sys/stat.h>\n#include "{header}"\n')
    result = run(sys.executable, SCRIPTS / "lib/layers.py", f"{folder}/a.c", cwd=tmp_path)
    assert result.returncode == code
    assert ("a.c:2" in result.stdout) == bool(code)


@pytest.mark.parametrize(
    ("file", "fault"),
    [
        ("tuner/a.py", ""),
        ("plots/a.py", "a.py:2: plots/ may not use tuner/"),
        ("novel/a.py", "what novel/ may use"),
    ],
)
def test_imports_and_new_folders_are_held_to_the_layers_too(tmp_path, file, fault):
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text("import sys\nfrom tuner.training import forest\n")
    result = run(sys.executable, SCRIPTS / "lib/layers.py", file, cwd=tmp_path)
    assert (result.returncode, fault in result.stdout) == (bool(fault), True)


@pytest.mark.parametrize(("header", "code"), [("a_loops.h", 0), ("b.h", 1)])
def test_modules_may_not_include_each_other(tmp_path, header, code):
    (tmp_path / "core").mkdir()
    (tmp_path / "core/a.c").write_text(f'#include "core/{header}"\n')
    (tmp_path / "core" / header).write_text('#include "core/a.h"\n')
    files = "core/a.c", f"core/{header}"
    result = run(sys.executable, SCRIPTS / "lib/layers.py", *files, cwd=tmp_path)
    assert (result.returncode, "core/a -> core/b" in result.stdout) == (code, bool(code))


def test_the_table_of_folders_says_what_the_check_enforces():
    page = (SCRIPTS.parent / "docs/developing.md").read_text()
    table = page.partition("## The folders")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `([\w/]+)/` \|.*\|(.*)\|$", table, re.MULTILINE)
    listed = {folder: set(re.findall(r"`([\w/]+)/`", uses)) for folder, uses in rows}
    assert listed == runpy.run_path(str(SCRIPTS / "lib/layers.py"))["USES"]


def test_the_readme_lists_every_page_of_the_docs():
    root = SCRIPTS.parent
    contents = (root / "README.md").read_text().partition("\n## Documentation\n")[2]
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", contents, re.MULTILINE)
    assert sorted(listed) == sorted(page.name for page in (root / "docs").glob("*.md"))


def test_a_bundle_never_replaces_another_folder(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    result = run(SCRIPTS / "bundle", tmp_path)
    assert (result.returncode, (tmp_path / "thesis.tex").read_text()) == (2, "mine")


def test_a_moved_bundle_runs_on_its_own_shared_objects(build, tmp_path):
    environment = {**os.environ, "SPARSETUNE_BUILD": str(build)}
    made = run(SCRIPTS / "bundle", "made", cwd=tmp_path, env=environment)
    assert made.returncode == 0, made.stderr
    bundle = (tmp_path / "made").rename(tmp_path / "moved here")
    for program, needs in (("sparsetune", "libsqlite3"), ("examples/tuned_spmv", "libsparsetune.")):
        (line,) = (x for x in run("ldd", bundle / program).stdout.splitlines() if f"\t{needs}" in x)
        assert str(bundle) in line
        assert b"libcuda.so" not in (bundle / program).read_bytes(), "it has its own CUDA runtime"
    exports = ["python", "tests/cli/test_tune.py", "-k", "exports_its_header"]
    for arguments in (["vectors"], exports, ["python", "tests/plots/test_tables.py"]):
        tested = run(
            bundle / "run-tests",
            *arguments,
            env={**os.environ, "SPARSETUNE_PYTHON": sys.executable},
        )
        assert tested.returncode == 0, tested.stdout + tested.stderr


def test_the_performance_page_has_the_tables_of_the_kept_run():
    script = runpy.run_path(str(SCRIPTS / "performance.py"))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert "| `@large` (9) | f64 |" in page
    assert script["page_with_tables"]() == page


def test_the_cpu_tables_keep_true_and_random_values_apart(tmp_path):
    script = runpy.run_path(str(SCRIPTS / "performance.py"))
    kept = tmp_path / "kept.csv"
    kept.write_text(
        "device,threads,runtime,label,matrix_values,matrix,variant,"
        "auto_loop_us,vendor_best_loop_us,vendor_default_loop_us\n"
        "X,2,avx2,cpu-applications,true,hpcg,pdia:pairs=1,1,8,9\n"
        "X,2,avx2,cpu-applications,true,flow,slices,2,4,8\n"
        "X,2,avx2,cpu-applications,random,hpcg+random,pdia,4,6,8\n"
    )
    made = script["cpu_tables"](script["read"](kept))
    assert "| `@applications` (2) | true | **4.00** | 2.00 `flow` | 6.00 |" in made["cpu"]
    assert "| `hpcg` | 8.00 `pdia:pairs=1` | 1.50 `pdia` |" in made["cpu_matrices"]


def test_every_process_collects_the_same_tests():
    """Parallel runs refuse to start otherwise. An id must not hold a time, or a set's order."""

    def collected(seed, now):
        pytest_at = f"import time, pytest; time.time = lambda: {now}; exit(pytest.main())"
        command = sys.executable, "-c", pytest_at, "--collect-only", "-q", "-p", "no:cacheprovider"
        listed = run(*command, cwd=SCRIPTS.parent, env={**os.environ, "PYTHONHASHSEED": seed})
        assert listed.returncode == 0, listed.stdout
        return [line for line in listed.stdout.splitlines() if "::" in line]

    first = collected("1", 1_700_000_065)
    assert first
    assert collected("2", 1_800_000_000) == first
