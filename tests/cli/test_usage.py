"""What all commands share: help, options and exit codes."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.cli.sweeping import QUICKLY, WILLING_TERMINAL, query

SMALL = "gen:stencil5,n=3"


def test_every_command_has_help_with_an_example(sparsetune):
    commands = re.findall(r"^  (\w+) +\S", sparsetune("--help").stdout, re.MULTILINE)
    assert {"info", "convert"} <= set(commands)
    for command in commands:
        text = sparsetune(command, "--help").stdout
        assert text.startswith(f"Usage: sparsetune {command}")
        assert f"Example:\n  sparsetune {command}" in text
        assert sparsetune("help", command).stdout == text


def test_the_help_says_which_options_may_be_repeated(sparsetune):
    text = sparsetune("bench", "--help").stdout
    assert re.findall(r"^  (\S+).*; may be repeated$", text, re.MULTILINE) == [
        "--kernels",
        "--plugin",
    ]


def test_version(sparsetune):
    assert re.fullmatch(r"sparsetune \d+\.\d+\.\d+\n", sparsetune("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Usage: sparsetune COMMAND"),
        (["covnert"], "did you mean convert?"),
        (["frobnicate"], "unknown command 'frobnicate'; 'sparsetune --help'"),
        (["--verison"], "did you mean --version?"),
        (["info", "gen:stencel5"], "did you mean stencil5?"),
        (["info", "gen:rmat,scael=3"], "did you mean scale?"),
        (["bench", "@qick"], "did you mean @quick?"),
        (["bench", SMALL, "--kernels", "selp"], "did you mean sellp?"),
        (["bench", SMALL, "--op", "vectors"], "did you mean vector?"),
        (["bench", SMALL, "--op", "spvm"], "did you mean spmv?"),
        (["select", SMALL, "--variant", "sellp:block_size=8"], "did you mean blocksize?"),
        (["check", "--kernels", "slicse"], "did you mean slices?"),
        (["check", "--op", "vector"], "check takes --op spmv, spmm, sptrsv, ilu0 or ic0"),
        (["bench", SMALL, "--kernels", "csr,coo,dia"], "as in --kernels csr --kernels coo"),
        (["check", "--kernels", "csr,coo"], "--kernels takes no list"),
        (["compare", "a", "b", "--json", "--format", "junit"], "--json contradicts --format junit"),
        (["export", "--format=csv", "--json"], "--json contradicts --format csv"),
        (["info"], "info needs MATRIX"),
        (["info", SMALL, "extra"], "unexpected argument 'extra'"),
        (["info", SMALL, "--jsno"], "did you mean --json?"),
        (["info", SMALL, "--js"], "did you mean --json?"),
        (["info", SMALL, "-json"], "did you mean --json?"),
        (["info", SMALL, "--json=1"], "--json takes no value"),
        (["info", SMALL, "--" + "x" * 5000], "unknown option"),
        (["bench", SMALL, "--db"], "--db needs a value"),
        (["bench", SMALL, "--db="], "--db needs a value"),
        (["bench", SMALL, "--db", "a", "--db", "b"], "--db is given twice"),
        *[
            (["bench", SMALL, "--samples", text], "--samples takes a whole number")
            for text in ("9x", "1.5", "-1", " 9", "9" * 30)
        ],
        (["bench", SMALL, "--time-limit", "nan"], "--time-limit takes a number"),
        (["fetch", "ss:HB/a", "--mirror", "a/folder"], "must begin with https://"),
    ],
)
def test_bad_usage_is_exit_2_with_the_cause(sparsetune, arguments, message):
    result = sparsetune(*arguments, code=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_a_mistyped_label_gets_the_nearest(sparsetune):
    for label in ("nightly", "main", "mainly"):
        sparsetune("bench", SMALL, *QUICKLY, "--label", label)
    for command in ("tune --run", "export --run", "report --run", "compare main"):
        refusal = sparsetune(
            *command.split(), "nigthly", env={"SPARSETUNE_PYTHON": sys.executable}, code=2
        )
        assert "did you mean nightly?" in refusal.stderr
    assert "did you mean" not in sparsetune("tune", "--run", "release", code=2).stderr
    history = ("compare", "--history", 3, "--history-label")
    assert "did you mean main?" in sparsetune(*history, "mian").stdout
    assert "did you mean" not in sparsetune(*history, "main", "main").stdout


def test_options_may_come_before_or_after_operands(sparsetune):
    after = sparsetune("info", SMALL, "--json", env={"POSIXLY_CORRECT": 1}).stdout
    assert after.startswith("{")
    assert sparsetune("info", "--json", SMALL).stdout == after


def test_two_dashes_end_the_options(sparsetune, tmp_path):
    sparsetune("convert", "--", SMALL, "--help")
    assert (tmp_path / "--help").read_text().startswith("%%MatrixMarket")


def test_lost_output_is_exit_3(sparsetune):
    with Path("/dev/full").open("w") as full:
        assert "standard output" in sparsetune("info", SMALL, stdout=full, code=3).stderr


def test_bench_and_tune_print_json_and_nothing_else(sparsetune, tmp_path):
    runs = json.loads(sparsetune("bench", SMALL, *QUICKLY, "--repeat", 2, "--json").stdout)
    assert [run["cases"] for run in runs] == 2 * [{"ok": 1, "skipped": 0, "wrong": 0, "failed": 0}]
    (line,) = runs[1]["speedups"]
    stored = f"SELECT {', '.join(line)} FROM speedups WHERE run = ?"
    (row,) = query(tmp_path / "sparsetune.db", stored, runs[1]["run"])
    assert tuple(line.values()) == pytest.approx(row)
    tuned = json.loads(sparsetune("tune", "--json").stdout)
    assert (tuned["profile"], tuned["entries"], tuned["models"]) == ("profile.json", 1, 0)
    assert [group["most_often_fastest"] for group in tuned["groups"]] == ["csr"]


def test_import_and_export_print_json(sparsetune, tmp_path):
    rows = [{"name": name, "real_time": 7, "time_unit": "us"} for name in "abc"]
    (tmp_path / "1.json").write_text(json.dumps({"benchmarks": rows}))
    (tmp_path / "2.json").write_text(json.dumps({"benchmarks": rows}))
    imported = json.loads(sparsetune("import", "1.json", "2.json", "--json").stdout)
    assert imported == {"db": "sparsetune.db", "benchmarks": 6, "runs": 2}
    exported = json.loads(sparsetune("export", "--json").stdout)["benchmarks"]
    assert [(row["name"], row["real_time"]) for row in exported] == [(n, 7) for n in "aabbcc"]


@pytest.mark.parametrize(
    ("env", "is_drawn"), [({}, True), ({"NO_COLOR": 1}, False), ({"TERM": "dumb"}, False)]
)
def test_only_a_willing_terminal_gets_escape_codes(sparsetune, env, is_drawn):
    env = WILLING_TERMINAL | env
    screen, terminal = os.openpty()
    sparsetune("bench", SMALL, *QUICKLY, env=env, stdout=terminal, stderr=terminal)
    os.close(terminal)
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    assert (b"\033" in shown) == is_drawn
    piped = sparsetune("bench", SMALL, *QUICKLY, env=env)
    assert "\033" not in piped.stdout + piped.stderr
