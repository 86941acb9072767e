"""Reads results from the views of a database, which it opens read-only."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from plots.model import (
    Case,
    Final,
    Finalist,
    Group,
    InputError,
    Matrix,
    Problem,
    Results,
    Run,
    Setting,
)

BUSY_TIMEOUT_S = 1800
PRECISIONS = ["f64", "f32", "c128", "c64"]
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Text that every output format, XML too, can hold on one line."""
    return UNPRINTABLE.sub("\ufffd", re.sub("[\t\n\r]", " ", text))


@cache
def _decode(raw: bytes) -> str:
    return printable(raw.decode(errors="replace"))


def _choose_runs(db: sqlite3.Connection, path: Path, names: Sequence[str]) -> list[Run]:
    rows = db.execute(f"SELECT {', '.join(Run._fields)} FROM runs ORDER BY started, repetition")
    runs = [Run(*row) for row in rows]
    wanted = {printable(name) for name in names}
    for name in sorted(wanted - {known for run in runs for known in (run.run, run.label)}):
        labels = list(dict.fromkeys(r.label or r.run for r in reversed(runs)))
        newest = ", ".join(labels[:10])
        hint = "".join(f"; did you mean {label}?" for label in get_close_matches(name, labels, 1))
        raise InputError(
            f"{path}: no run has the id or label '{name}'; the newest are: {newest}{hint}"
        )
    return [run for run in runs if not wanted or wanted & {run.run, run.label}]


class _Collector:
    """Takes runs from oldest to newest, so that each case ends up with its newest result."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        rows = db.execute(f"SELECT matrix_id, {', '.join(Matrix._fields)} FROM matrices")
        self.matrices = {row[0]: Matrix(*row[1:]) for row in rows}
        self.runs: dict[Setting, dict[str, Run]] = defaultdict(dict)
        # A matrix goes by the names that its newest run had for it; nearly always there is one.
        self.problems: dict[tuple[Setting, str], dict[str, Problem]] = {}

    def _start_problem(self, run: Run, head: tuple[Any, ...], met: set[object]) -> Problem:
        op, op_args, precision, matrix_id, name, flops, moved_bytes, disturbance = head
        setting, key = Setting(run.device, op, op_args, precision), matrix_id or name
        problem = Problem(key, name, self.matrices.get(matrix_id), flops, moved_bytes, {})
        if earlier := next(iter(self.problems.get((setting, key), {}).values()), None):
            problem.cases = dict(earlier.cases)
            problem.finals = dict(earlier.finals)
            problem.disturbances = dict(earlier.disturbances)
        if disturbance:
            problem.disturbances[run.run] = disturbance
        if (setting, key) not in met:
            met.add((setting, key))
            self.problems[setting, key] = {}
        self.problems[setting, key][name] = problem
        self.runs[setting][run.run] = run
        return problem

    def add_cases(self, run: Run) -> None:
        rows = self.db.execute(
            """SELECT op, op_args, precision, matrix_id, matrix, flops, moved_bytes, disturbance,
                      run, variant, kernel, format, is_vendor, is_vendor_default, status, reason,
                      ifnull(warm_us, 0), cold_us, stream_us, convert_us, bytes, error,
                      warm_samples, caveat, is_capturable
               FROM timings WHERE run = ?""",
            (run.run,),
        )
        started: dict[tuple[Any, ...], Problem] = {}
        met: set[object] = set()
        for row in rows:
            head, case = row[:8], Case._make(row[8:])
            if head not in started:
                started[head] = self._start_problem(run, head, met)
            started[head].cases[case.variant] = case

    def add_finals(self, run: Run) -> None:
        rows = self.db.execute(
            """SELECT op, op_args, precision, ifnull(matrix_id, matrix), matrix,
                      own_variant, own_us, own_cold_us,
                      vendor_best_variant, vendor_best_us, vendor_best_cold_us,
                      vendor_default_variant, vendor_default_us, vendor_default_cold_us
               FROM speedups WHERE run = ?""",
            (run.run,),
        )
        for row in rows:
            finalists = (Finalist(*row[at : at + 3]) if row[at + 1] else None for at in (5, 8, 11))
            problem = self.problems.get((Setting(run.device, *row[:3]), row[3]), {}).get(row[4])
            if problem:
                problem.finals[run.run] = Final(*finalists)

    def groups(self) -> list[Group]:
        groups = {s: Group(s, list(runs.values()), []) for s, runs in self.runs.items()}
        for (setting, _), named in self.problems.items():
            groups[setting].problems += named.values()
        for group in groups.values():
            group.problems.sort(key=lambda problem: (problem.name.casefold(), problem.key))
        return sorted(groups.values(), key=_prominence)


def _prominence(group: Group) -> tuple[bool, str, bool, str, str, int]:
    device, op, op_args, precision = group.setting
    rank = [*PRECISIONS, precision].index(precision)
    by_number = re.sub(r"\d+", lambda digits: digits[0].zfill(20), op_args)
    return group.runs[0].device_kind == "cpu", device, op != "spmv", op, by_number, rank


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    uri = f"{path.resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_S)) as db:
        db.text_factory = _decode
        db.execute("BEGIN")  # one state of the database, even while a sweep is writing
        yield db


def load(path: Path, run_names: Sequence[str] = ()) -> Results:
    """Each device's newest result for each case, from the named runs or else from all."""
    with opened(path) as db:
        runs = _choose_runs(db, path, run_names)
        collector = _Collector(db)
        bad_inputs = {}
        for run in runs:
            collector.add_cases(run)
            collector.add_finals(run)
            query = "SELECT source, reason FROM bad_inputs WHERE run = ?"
            for source, reason in db.execute(query, (run.run,)):
                bad_inputs[source] = (run.title, source, reason)
    return Results(runs, collector.groups(), list(bad_inputs.values()))
