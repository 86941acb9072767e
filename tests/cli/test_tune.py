"""sparsetune tune, and the way from bench to a program that multiplies."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.cli.sweeping import change, files_limited_to

MATRIX = "gen:stencil5,n=30"
OLD_PROFILE = '{"format": "sparsetune-profile", "version": 1, "entries": []}'
SMALL = ["--kernels", "[cd][soi][roa]", "--samples", 1]  # csr, coo and dia


@pytest.fixture(scope="module")
def measured(program, tmp_path_factory, devices):
    """Two runs on the best device: `old` has two matrices, `new` has the first again in csr."""
    folder = tmp_path_factory.mktemp("measured")
    common = ["--db", "r.db", "--device", devices[-1]]
    program("bench", MATRIX, "gen:rmat,scale=7", *common, *SMALL, "--label", "old", cwd=folder)
    program(
        "bench", MATRIX, *common, "--kernels", "csr", "--samples", 1, "--label", "new", cwd=folder
    )
    return folder / "r.db"


@pytest.fixture
def database(measured, tmp_path):
    return shutil.copy(measured, tmp_path / "r.db")


def times(database, *labels):
    """The stencil's time for each variant; later labels replace earlier ones."""
    query = "SELECT variant, loop_us FROM timings WHERE label = ? AND status = 'ok' AND rows = 900"
    with closing(sqlite3.connect(database)) as db:
        return dict(row for label in labels for row in db.execute(query, [label]))


def stencil_candidates(path, time="loop_us"):
    entries = json.loads(path.read_text())["entries"]
    (entry,) = [entry for entry in entries if "stencil5" in entry["matrix"]]
    return {c["variant"]: c[time] for c in entry["candidates"]}


@pytest.mark.parametrize(
    ("runs", "labels"), [([], ["old", "new"]), (["old"], ["old"]), (["new"], ["new"])]
)
def test_an_entry_has_the_newest_times_of_the_runs(sparsetune, database, tmp_path, runs, labels):
    sparsetune("tune", "--db", database, *[word for run in runs for word in ("--run", run)])
    wanted = times(database, *labels)
    found = stencil_candidates(tmp_path / "profile.json")
    assert found == pytest.approx({variant: wanted[variant] for variant in found}, rel=1e-5)
    assert list(found.values())[:3] == pytest.approx(sorted(wanted.values())[:3], rel=1e-5)


def test_the_loop_time_ranks_unless_a_variant_lacks_one(sparsetune, database, tmp_path):
    dia = "variant = (SELECT id FROM variant WHERE name = 'dia')"
    change(database, "UPDATE timing SET loop_us = 5, warm_us = 5 WHERE status = 'ok'")
    change(database, f"UPDATE timing SET loop_us = 4, warm_us = 6 WHERE status = 'ok' AND {dia}")

    def pick():
        said = sparsetune("tune", "--db", database).stdout
        choice = sparsetune("select", MATRIX, "--profile", "profile.json", "--json").stdout
        return said, json.loads(choice)["variant"]

    said, variant = pick()
    assert "fastest in a loop" in said
    assert variant == "dia"
    assert stencil_candidates(tmp_path / "profile.json", "warm_us")["dia"] == 6
    change(database, f"UPDATE timing SET loop_us = NULL WHERE NOT {dia}")
    said, variant = pick()
    assert "fastest by warm time" in said
    assert variant != "dia"
    assert "loop_us" not in (tmp_path / "profile.json").read_text()


def test_each_thread_count_has_its_own_entry_and_the_nearest_serves(sparsetune, tmp_path):
    sweep = ["--kernels", "csr", "--kernels", "dia", "--samples", 1, "--threads", "1,4"]
    runs = json.loads(sparsetune("bench", MATRIX, *sweep, "--json").stdout)
    assert [run["threads"] for run in runs] == [1, 4]
    change(
        tmp_path / "sparsetune.db",
        "UPDATE timing SET loop_us = (SELECT iif((name = 'dia') = (threads = 1), 10, 20) / threads"
        " FROM variant v, run r WHERE v.id = variant"
        " AND r.id = (SELECT run FROM problem p WHERE p.id = problem))",
    )
    groups = json.loads(sparsetune("tune", "--json").stdout)["groups"]
    assert [(group["threads"], group["entries"]) for group in groups] == [(1, 1), (4, 1)]
    select = ["select", MATRIX, "--device", "cpu", "--profile", "profile.json", "--json"]
    picks = [json.loads(sparsetune(*select, "--threads", n).stdout) for n in (1, 3, 4)]
    assert [pick["variant"].split(":")[0] for pick in picks] == ["dia", "csr", "csr"]
    assert {pick["source"] for pick in picks} == {"profile"}


def test_tune_says_which_entries_rest_on_a_disturbed_run(sparsetune, database):
    change(database, "UPDATE problem SET disturbance = NULL")
    assert sparsetune("tune", "--db", database).disturbances == []
    change(database, "UPDATE problem SET disturbance = 'it was busy' WHERE name LIKE 'rmat%'")
    result = sparsetune("tune", "--db", database, "--json")
    [warning] = result.disturbances
    assert re.search("1 of the 2 entries .*on rmat.*it was busy", warning)
    assert json.loads(result.stdout)["disturbed"] == 1


def test_select_and_the_example_get_the_fastest_variant(sparsetune, build, database, tmp_path):
    assert "2 entries" in sparsetune("tune", "--db", database, "--out", "p.json").stdout
    choice = json.loads(sparsetune("select", MATRIX, "--profile", "p.json", "--json").stdout)
    wanted = times(database, "old", "new")
    assert choice["source"] == "profile"
    assert wanted[choice["variant"]] == min(wanted.values())

    def example(side):
        command = [build / "examples" / "tuned_spmv", tmp_path / "p.json", str(side)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return dict(line.split(": ", 1) for line in output.splitlines())

    known, unknown = example(30), example(31)
    assert (known["variant"], known["source"]) == (choice["variant"], "profile")
    assert (known["product"], unknown["product"], unknown["source"]) == (
        "correct",
        "correct",
        "rule",
    )


@pytest.mark.parametrize("fault", ["UPDATE variant SET is_selectable = 0", "DELETE FROM timing"])
def test_an_empty_profile_is_not_written(sparsetune, database, tmp_path, fault):
    change(database, fault)
    (tmp_path / "profile.json").write_text(OLD_PROFILE)
    assert "no results" in sparsetune("tune", "--db", database, code=2).stderr
    assert (tmp_path / "profile.json").read_text() == OLD_PROFILE


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--db", "absent.db"], "absent.db"),
        (["--db", "r.db", "--run", "nonesuch"], "nonesuch"),
        (["--db", "r.db", "--out", "./r.db"], "is the database"),
        (["--db", "r.db", "--out", "."], "not a regular file"),
        (["--db", "r.db", "--out", "no/folder/p.json"], "no/folder/p.json"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(sparsetune, database, tmp_path, arguments, words):
    before = database.read_bytes()
    assert words in sparsetune("tune", *arguments, code=2).stderr
    assert list(tmp_path.iterdir()) == [database]
    assert database.read_bytes() == before


def test_a_full_disk_leaves_the_old_profile(sparsetune, database, tmp_path):
    (tmp_path / "profile.json").write_text(OLD_PROFILE)
    result = sparsetune("tune", "--db", database, preexec_fn=files_limited_to(100), code=3)
    assert "profile.json: cannot write" in result.stderr
    assert (tmp_path / "profile.json").read_text() == OLD_PROFILE
    assert sorted(tmp_path.iterdir()) == [tmp_path / "profile.json", database]


def test_a_replaced_profile_keeps_its_link_and_mode(sparsetune, database, tmp_path):
    (tmp_path / "real.json").touch(mode=0o600)
    (tmp_path / "profile.json").symlink_to("real.json")
    sparsetune("tune", "--db", database)
    assert stencil_candidates(tmp_path / "real.json")
    assert (tmp_path / "real.json").stat().st_mode & 0o777 == 0o600


def test_the_library_exports_its_header_and_nothing_else(build):
    if not shutil.which("nm"):
        pytest.skip("no nm")
    header = "".join(path.read_text() for path in Path(__file__).parents[2].glob("include/*.h"))
    command = ["nm", "-D", "--defined-only", "--format=posix", build / "libsparsetune.so"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    declared = re.findall(r"^SPT_API [^(;]*\b(spt_\w+)\(", header, re.MULTILINE)
    assert sorted(line.split()[0] for line in lines) == sorted(declared)
