"""Runs the commands of README.md and docs/, page by page and in order, on tiny inputs.

A fenced block that opens with a file's name in a comment is saved as that file. A command that ends
in `# prints: LINE` must print that line, where VARIANT stands for any.
"""

import lzma
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.sweeping import QUICKLY, query, write_diagonals, write_matrix
from tests.cli.test_fetch import INDEX, archive_of, index_of

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# Other indented blocks are output, formulas and files.
IS_COMMAND = re.compile(
    r"([A-Z_]+=|[\w./~-]*/[\w.-]+(\s|$)|\w*(sparsetune|conda|mamba|make|pack|test)\b"
    r"|(cc|cp|nvcc|pip|python3?|export|source|cd|git|man|sudo|tar)\b)"
)

NOT_RUN = {
    "builds or tests the project": r"^(scripts/(build|demo|setup|test)"
    r"|cmake -S \. -B build -D|cmake --build build --parallel|ctest|pip)|run-tests",
    "has a test of its own": r"scripts/(measure|retrain|time_(gcn|petsc|python|selector))|alarms.py"
    r"|test_simulation",
    "needs a GPU, or a GPU's results": r"^nvcc|compute-sanitizer|performance.py keep |--run real",
    "needs MKL": r"'mkl\*'|performance.py keep-cpu",
    "is the reader's own program": r"^\./my_benchmarks|\./app\b",
}

# Applied in order to each command that is run.
SHRINK = [
    (r"@(quick|large|standard|applications|training(\.txt)?)\b|(?<= )a\.mtx", "~/a.mtx"),
    (r"nodes=250k", "nodes=250"),
    (r"gen:mesh,", "gen:mesh,n=5,"),
    (r"--max-iterations \d+", "--max-iterations 3"),
    (r"gen:(fem|stencil5),n=\d+", r"gen:\1,n=5"),
    (r"--lengths \S+", "--lengths 100"),
    (r"--op nrm2$", "--op nrm2 --lengths 100"),
    (r"(sparsetune bench)(?!.*--samples)", r"\1 --samples 1"),
    (r"(sparsetune (bench|solve|check))(?!.*--device)", r"\1 --device cpu"),
    (r"sparsetune submit", r"\g<0> --dry-run"),
    (r"cuda_plugin", "cpu_plugin"),
    (r"'cusparse\*'|mine(?= --exhaustive)|'mine\*'|csr16", "coo"),  # not in a build for the CPU
    (r"'cuda/mine/", "'cpu/coo/"),
    (r"^cmake -S .*", r"\g<0> -DCMAKE_CUDA_COMPILER=NOTFOUND"),
    (r"\bPREFIX/", "~/.local/"),
    (r"^\.venv/bin/python", "python3"),
    (r"(rows|columns|shuffled):1e\d( \w+:1e\d)*", r"\1:1e3"),
    # Real times may differ, or be disturbed. Bad usage writes no file.
    (r"sparsetune compare[^#]*", r"rm -f c.txt; \g<0> --out c.txt || [ -s c.txt ] "),
]

# What a page takes as done.
BENCH = "sparsetune bench a.mtx --device cpu --kernels csr5 --kernels sellp --kernels coo"
INSTALL = "cmake --install build --prefix ~/.local && PATH=~/.local/bin:$PATH"
GIVEN = {
    "building.md": ["export PKG_CONFIG_PATH=~/.local/lib/pkgconfig:~/.local/lib64/pkgconfig"],
    "reports.md": [f"{BENCH} --samples 1 --db r.db --label {run}" for run in ("before", "after")],
    "plugins.md": [INSTALL],
    "library.md": ["ln -s a.out solver"],
    "regressions.md": ["git() { echo 0123abc; }"],
}


FENCED = r"^```(?P<kind>\w*)\n(?P<body>(?s:.*?))^```\n"


def lines_of(block):
    lines = (line.strip() for line in block.replace("\\\n", "").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def commands_of(text):
    commands = []
    for block in re.finditer(rf"{FENCED}|(?<=\n\n)(?:    .*\n)+", text, re.M):
        body = block["body"]
        if body is None:
            commands += lines_of(block[0]) if IS_COMMAND.match(block[0].lstrip()) else []
        elif block["kind"] in ("sh", "bash"):
            commands += lines_of(body)
        elif named := re.match(r"(?:/\*|#) (\w+\.\w+)(?: \*/)?\n", body):
            commands.append(f"cat >{named[1]} <<'END'\n{body}END")
    return commands


def runnable(page):
    commands = commands_of(page.read_text(encoding="utf-8"))
    return [c for c in commands if not any(re.search(form, c) for form in NOT_RUN.values())]


def shrunk(command):
    for form, replacement in SHRINK:
        command = re.sub(form, replacement, command)
    return command


@pytest.fixture
def workdir(build, tmp_path):
    """A folder with the files that the pages name."""
    for name in ("include", "examples", "python"):
        (tmp_path / name).symlink_to(ROOT / name)
    # Copies, for the commands that rewrite the checkout.
    for name in ("scripts", "docs", "results", "tests/cli/schemas", "tests/regressions/samples"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "build").mkdir()
    for file in build.iterdir():
        if file.name != "CMakeCache.txt":  # so that no command can change the real build
            (tmp_path / "build" / file.name).symlink_to(file)
    shutil.copy(ROOT / "examples/tuned_spmv.c", tmp_path / "solver.c")
    for name in ("old", "new", "1", "2"):
        shutil.copy(ROOT / "tests/regressions/samples/steady.json", tmp_path / f"{name}.json")

    band = [(i, j, 4 if i == j else -1) for i in range(1, 31) for j in (i - 1, i) if j]
    text = write_matrix(tmp_path / "a.mtx", band, (30, 30)).read_bytes()
    write_matrix(tmp_path / "b.mtx", [(1, 1, 1)], (30, 1))
    write_diagonals(tmp_path / "matrices", [3, 4])
    files = {
        "power.mtx": text,
        "my-matrices/a.mtx": text,
        "data/cage11.mtx.xz": lzma.compress(text),
        f"mirror{INDEX}": index_of(["HB,bcsstk13,9,9,2000000,1,0,0,1,1,1,structural problem,9"]),
        "mirror/MM/HB/bcsstk13.tar.gz": archive_of("bcsstk13", 9),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return tmp_path


def test_commands_are_told_from_other_blocks():
    page = (
        "Run:\n\n    A=1 sparsetune list \\\n      --json\n    # then\n    ./mine\n\n"
        "Or:\n\n    scripts/a\n    scripts/b\n\n"
        "It says:\n\n    a.mtx:3: no\n\n```c\n\n    test();\n```\n\n```sh\nls\n```\n"
        "\n```python\n# a.py\npass\n```\n"
    )
    found = [" ".join(command.split()) for command in commands_of(page)]
    assert found == [
        "A=1 sparsetune list --json",
        "./mine",
        "scripts/a",
        "scripts/b",
        "ls",
        "cat >a.py <<'END' # a.py pass END",
    ]


@pytest.mark.parametrize("page", [*filter(runnable, PAGES)], ids=lambda page: page.name)
def test_the_commands_of_a_page_work(page, build, workdir):
    commands = [*GIVEN.get(page.name, []), *map(shrunk, runnable(page))]
    # One after another, since `set -e` lets the first of `a && b` fail.
    script = "".join(f"{{ {command}\n}} || exit\n" for command in commands)
    environment = {  # without the outside test data, which test_conformance would sweep
        **{k: v for k, v in os.environ.items() if not k.startswith("SPARSETUNE_TEST_")},
        "PATH": os.pathsep.join([str(build), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "SPARSETUNE_PYTHON": sys.executable,
        "SPARSETUNE_MIRROR": (workdir / "mirror").as_uri(),
        "OMP_WAIT_POLICY": "passive",
        "HOME": str(workdir),
    }
    done = subprocess.run(
        ["bash", "-xc", script], cwd=workdir, env=environment, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    for line in re.findall(r"# prints: (.*)", script):
        form = re.escape(line).replace("VARIANT", r"\S+")
        assert re.search(f"^{form}$", done.stdout.decode(errors="replace"), re.M), line


def test_the_queries_of_the_pages_give_what_was_stored(sparsetune, tmp_path):
    sparsetune("bench", "gen:stencil5,n=3", *QUICKLY, "--label", "first")
    blocks = [b for page in PAGES for b in re.finditer(FENCED, page.read_text("utf-8"), re.M)]
    queries = [q for b in blocks if b["kind"] == "sql" for q in b["body"].split(";\n") if q.strip()]
    rows = [row for sql in queries for row in query(tmp_path / "sparsetune.db", sql)]
    assert ("first", "spmv") in [row[:2] for row in rows]
