"""One file and one line in the registry give a kernel that every command knows."""

import functools
import json
import re

import pytest

from tests.cli.sweeping import change, query

BAND = "gen:stencil5,n=20"
WIDE = "gen:uniform,rows=50,cols=70000,length=3"
CPU = ("--device", "cpu")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("new_kernel")


@pytest.fixture(scope="module")
def extended(program, build, folder):
    """Runs the program that has csr16."""
    return functools.partial(program, executable=build / "tests/sparsetune_with_csr16", cwd=folder)


@pytest.fixture(scope="module")
def swept(extended, folder):
    """A default sweep, in which csr16 is then made the fastest."""
    extended("bench", BAND, *CPU, "--samples", 1)
    db = folder / "sparsetune.db"
    ours = "variant IN (SELECT id FROM variant WHERE name = 'csr16')"
    for table in ("timing", "confirmation"):
        change(db, f"UPDATE {table} SET warm_us = 0.01, loop_us = 0.01 WHERE {ours}")
    return db


def select(run, matrix, *options):
    return json.loads(run("select", matrix, *CPU, "--json", "--explain", *options).stdout)


def test_only_the_extended_program_has_it_and_not_as_a_plugin(extended, program):
    before, after = (json.loads(run("list", "--json").stdout) for run in (program, extended))
    [new] = [kernel for kernel in after if kernel not in before]
    assert (new["kernel"], new["plugin"], new["is_selectable"]) == ("csr16", None, True)


def test_it_is_checked(extended):
    printed = extended("check", *CPU, "--kernels", "csr16").stdout
    trials, declined = re.search(r"csr16 .*: ok; .* (\d+) trials, (\d+) declined", printed).groups()
    assert 0 < int(declined) < int(trials)


def test_it_is_swept(swept):
    found = query(swept, "SELECT variant, status FROM timings WHERE kernel = 'csr16'")
    assert dict(found) == {"csr16": "ok", "csr16:serial=1": "ok"}


def test_it_is_tuned(extended, swept):
    extended("tune", "--db", swept)
    choice = select(extended, BAND, "--profile", "profile.json")
    assert (choice["variant"], choice["source"]) == ("csr16", "profile")


def test_it_is_selected_without_a_profile_where_its_descriptor_says(extended):
    choice = select(extended, BAND)
    assert (choice["variant"], choice["source"]) == ("csr16", "rule")
    assert select(extended, BAND, "--expected-calls", 1)["variant"] == "csr"
    for matrix in WIDE, "gen:uniform,rows=50,length=9":
        assert "csr16" not in [c["variant"] for c in select(extended, matrix)["candidates"]]


def test_no_model_overrules_its_descriptor(extended, folder):
    model = {
        "device": select(extended, BAND)["device"], "op": "spmv", "precision": "f64",
        "least_nnz": 1, "most_nnz": 10**6, "product_offset": 0, "convert_offset": 0,
        "inputs": [["nnz", ""]], "roots": [-1], "input": [],
        "variants": ["csr16:serial=1", "csr"], "leaves": [-9, 0, -8, 0],
    }  # fmt: skip
    profile = {"format": "sparsetune-profile", "version": 2, "entries": [], "models": [model]}
    (folder / "model.json").write_text(json.dumps(profile))
    small, large = (select(extended, m, "--profile=model.json") for m in ("gen:stencil5,n=5", BAND))
    assert (small["variant"], large["variant"]) == ("csr16:serial=1", "csr")
    assert large["candidates"][0]["outcome"] == "unsafe: one thread would take all 1920 entries"


@pytest.mark.unsanitized
def test_it_is_plotted_in_a_colour_of_its_own(program, swept, folder):
    pytest.importorskip("matplotlib")
    program("report", "--db", swept, "--out", "report", cwd=folder)
    from plots.figures.style import KNOWN

    [figure] = (folder / "report/figures").glob("*-winners.svg")
    assert ">csr16" in figure.read_text()
    colours = set(re.findall(r"<use [^>]*fill: (#\w+)", figure.read_text()))
    assert len(colours) == 1
    assert colours.isdisjoint(colour.lower() for colour, _ in KNOWN.values())
