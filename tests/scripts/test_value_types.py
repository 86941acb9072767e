"""A new row in core/value_types.h breaks the build where it needs a decision, and nowhere else."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENUMERATOR = ("include/sparsetune.h", r"SPT_BF16 = 6", r"\g<0>, SPT_NEW = 7")
TYPE = ("core/value_types.h", r"F\(C128, c128,.*\)", r"\g<0> F(NEW, new, float, 1, FLT, NEW, F32)")
COMBINATION = (
    "core/value_types.h",
    r"F\(f64, +F64,.*\)",
    r"\g<0> F(mixed, F32, F64, F64, __VA_ARGS__)",
)


@pytest.fixture
def errors(build, tmp_path):
    """What the compiler says of a source once the headers are edited; "" if it compiles."""

    def compile_edited(source, *edits):
        for header, pattern, replacement in edits:
            text, count = re.subn(pattern, replacement, (ROOT / header).read_text())
            assert count == 1
            (tmp_path / header).parent.mkdir(exist_ok=True)
            (tmp_path / header).write_text(text)
        entries = json.loads((build / "compile_commands.json").read_text())
        commands = [entry["command"] for entry in entries if entry["file"].endswith(f"/{source}")]
        if not commands:
            assert (ROOT / source).exists()
            pytest.skip("this build leaves the file out")
        compiler, *words = shlex.split(commands[0])
        flags = [word for word in words[: words.index("-o")] if not word.startswith("-W")]
        edited = [f"-I{tmp_path}", f"-I{tmp_path}/include"]
        done = subprocess.run(
            [compiler, *edited, *flags, "-fsyntax-only", ROOT / source],
            capture_output=True,
            text=True,
            check=False,
        )
        return done.stderr if done.returncode != 0 else ""

    return compile_edited


@pytest.mark.parametrize(
    ("source", "missing"),
    [
        ("datasets/write_npz.c", "SPT_NEW"),
        ("harness/mkl/module.c", "SPT_NEW"),
        ("harness/workloads/vector/cublas_cuda.c", "SPT_NEW"),
        ("kernels/cusparse/formats_cuda.c", "SPT_NEW"),
        ("kernels/plugin/adapter.c", "SPT_NEW"),
        ("kernels/vector/cpu.c", "run_chunk_new"),
    ],
)
def test_a_new_type_fails_to_compile_where_it_needs_a_decision(errors, source, missing):
    assert re.search(f"error.*{missing}", errors(source, ENUMERATOR, TYPE))


@pytest.mark.parametrize(
    "source",
    ["core/value.c", "harness/answer.c", "kernels/coo/cpu.c", "runtime/operators/epilogue.c"],
)
def test_a_new_type_compiles_elsewhere(errors, source):
    assert errors(source, ENUMERATOR, TYPE) == ""


def test_a_type_without_a_row_fails_to_compile(errors):
    assert re.search("error.*SPT_NEW", errors("core/matrix.c", ENUMERATOR))


def test_a_combination_without_a_copy_of_the_kernels_fails_to_compile(errors):
    assert re.search("error.*add_entries_mixed", errors("kernels/coo/cpu.c", COMBINATION))
