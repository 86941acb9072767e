"""Google Benchmark's JSON, in the database and in the report."""

import csv
import io
import json

import pytest


def exported(sparsetune):
    return list(csv.DictReader(io.StringIO(sparsetune("export").stdout)))


def test_aggregates_are_ignored_and_units_honoured(sparsetune, tmp_path):
    units = ((2e6, "ns"), (3e3, "us"), (1, "ms"), (0.5, "s"))
    rows = [
        *({"name": "NaN", "real_time": time, "time_unit": unit} for time, unit in units),
        {"name": "NaN_cv", "run_type": "aggregate", "real_time": float("nan")},
        {"name": "NaN_BigO", "run_type": "aggregate", "real_coefficient": -float("inf")},
        {"name": "NaN_mean", "real_time": 7},
        {"name": "row_mean", "run_type": "iteration", "real_time": 0, "iterations": 2**70},
    ]
    (tmp_path / "a.json").write_text(json.dumps({"benchmarks": rows}), encoding="utf-8-sig")
    sparsetune("import", "a.json", "--label", "main", "--commit", "abc", "--device", "Xeon")
    keys = "label", "commit_id", "device", "matrix", "warm_us", "warm_samples", "bytes"
    assert [tuple(map(row.get, keys)) for row in exported(sparsetune)] == [
        ("main", "abc", "Xeon", "NaN", "2500.0", "2000 3000 1000 500000", ""),
        ("main", "abc", "Xeon", "row_mean", "0.0", "0", ""),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ('{"benchmarks": [\n{"name": "a", "real', "bad.json:2: not JSON"),
        ("[]", "not Google Benchmark's"),
        ('{"benchmarks": []}', "no benchmarks"),
        ('{"benchmarks": [7]}', "no name"),
        ('{"benchmarks": [{"name": "a_RMS", "rms": 1}]}', "no times"),
        ('{"devices": [], "benchmarks": [{"name": "a", "states": []}]}', "NVBench's"),
        ('{"machine_info": {}, "benchmarks": [{"name": "a", "stats": {}}]}', "pytest-benchmark's"),
        ('{"benchmarks": [{"name": "a", "run_type": "aggregate"}]}', "only aggregates"),
        ('{"benchmarks": [{"name": "a", "real_time": NaN}]}', "real_time of a"),
        ('{"benchmarks": [{"name": "a", "real_time": -1}]}', "real_time of a"),
        ('{"benchmarks": [{"name": "a", "real_time": 1, "time_unit": "h"}]}', "time_unit of a"),
        ('{"benchmarks": [{"name": "a", "real_time": 1}]}', "other hardware"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_stored(sparsetune, write, tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    error = sparsetune("import", write({"a": [1]}), "bad.json", code=2).stderr
    assert "bad.json" in error
    assert message in error
    assert not (tmp_path / "sparsetune.db").exists()


def imported(sparsetune, tmp_path, rows):
    """Each name's samples in nanoseconds, and the warnings."""
    text = rows if isinstance(rows, str) else json.dumps(rows)
    (tmp_path / "a.json").write_text(f'{{"benchmarks": {text}}}')
    said = sparsetune("import", "a.json").stderr
    return {
        row["matrix"]: [round(1000 * float(us)) for us in row["warm_samples"].split()]
        for row in exported(sparsetune)
    }, said


def repetition(name, time, **more):
    return {"name": name, "run_type": "iteration", "real_time": time, **more}


def aggregate(name, statistic, time, **more):
    more |= {"run_type": "aggregate", "aggregate_name": statistic, "run_name": name}
    return repetition(f"{name}_{statistic}", time, **more)


@pytest.mark.parametrize(
    ("rows", "wanted", "warning"),
    [
        pytest.param(
            [repetition("a", 1), aggregate("b", "mean", 7), aggregate("b", "median", 6),
             aggregate("b", "stddev", 2), aggregate("c", "mean", 9)],
            {"a": [1], "b": [6], "c": [9]}, "one sample: b, c", id="only aggregates",
        ),
        pytest.param(
            [{"name": "b_mean", "real_time": 7}, {"name": "b_stddev", "real_time": 1},
             {"name": "running_mean", "real_time": 3}, {"name": "running_mean", "real_time": 4}],
            {"b": [7], "running_mean": [3, 4]}, "one sample: b", id="no run_type",
        ),
        pytest.param(
            [repetition("a", time, family_index=time // 10) for time in (20, 10, 11, 21)],
            {"a": [10, 11], "a#2": [20, 21]}, "a#2", id="interleaved families",
        ),
        pytest.param(
            [repetition("a", t, family_index=0, per_family_instance_index=t) for t in (1, 2)],
            {"a": [1], "a#2": [2]}, "a#2", id="repeated arguments",
        ),
        pytest.param(
            [repetition("a", time, repetition_index=time % 10) for time in (10, 11, 20, 21, 30)],
            {"a": [10, 11], "a#2": [20, 21], "a#3": [30]}, "a#2, a#3", id="no families",
        ),
        pytest.param(
            [repetition(name, t, family_index=t) for t, name in enumerate(["a", "a", "a#2"], 1)],
            {"a": [1], "a#3": [2], "a#2": [3]}, "a#3", id="a number that is taken",
        ),
        pytest.param(
            [repetition("a", 1), aggregate("a", "mean", 1), aggregate("a", "mean", 5)],
            {"a": [1], "a#2": [5]}, "one sample: a#2", id="a namesake of aggregates",
        ),
        pytest.param(
            '''[{"name": "\\"name\\": {", "run_type": "iteration", "real_time": 6,
                 "time_unit": "us",
                 "name": 1, "real_time" : 7, "run_type": 2, "skipped": 1, "time_unit": NaN}]''',
            {'"name": {': [6000]}, "", id="counters named like members",
        ),
    ],
)  # fmt: skip
def test_no_benchmark_is_dropped_pooled_or_misread(sparsetune, tmp_path, rows, wanted, warning):
    found, said = imported(sparsetune, tmp_path, rows)
    assert found == wanted
    assert warning in said
    assert bool(said) == bool(warning)


def test_compare_passes_the_warnings_on(write, compare, tmp_path):
    rows = [aggregate("a", "median", 3, time_unit="us")]
    (tmp_path / "new.json").write_text(json.dumps({"benchmarks": rows}))
    result = compare(write({"a": [1] * 3}), "new.json", code=2)
    assert result["cases"]["a"]["ratio"] == pytest.approx(3)
    assert "only aggregates" in result["notes"][0]


def test_names_stay_text_in_csv(sparsetune, write):
    sparsetune("import", write({'a,"b"\nc': [1], "=1+1": [1]}))
    assert [row["matrix"] for row in exported(sparsetune)] == ["'=1+1", 'a,"b"\nc']


@pytest.mark.unsanitized
def test_imported_runs_get_history_and_figures(sparsetune, write, tmp_path):
    pytest.importorskip("matplotlib")
    for commit, time in enumerate((8, 8, 2)):
        cases = {"BM<$x$>": [time], "steady": [5], "zero": [0], "bad": {"error_occurred": True}}
        sparsetune("import", write(cases), "--commit", f"c{commit}", "--device", "box")
    assert "4 benchmarks in 3 runs" in sparsetune("report").stdout

    def table(name):
        with (tmp_path / f"report/tables/box-imported-{name}.csv").open() as file:
            return list(csv.DictReader(file))

    assert [float(row["Speed"]) for row in table("history")] == pytest.approx([1, 1, 2])
    assert [row["Speed-up"] for row in table("benchmarks")] == ["", "4.0", "1.0", ""]
    assert "BM&lt;$x$&gt;" in (tmp_path / "report/figures/box-imported-benchmarks.svg").read_text()
