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

from plots.cases import Basis, Case, Metric, Times
from plots.model import PLAIN_CSR, Final, Group, InputError, Matrix, Problem, Results, Run, Setting

PROBLEM = "op, op_args, precision, matrix_id, matrix"
TIMES = ", ".join(Times._fields)
BUSY_TIMEOUT_S = 1800
PRECISIONS = ["f64", "f32", "f16", "bf16", "c128", "c64"]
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
        setting, key = _setting(run, op, op_args, precision), matrix_id or name
        problem = Problem(key, name, self.matrices.get(matrix_id), flops, moved_bytes, {})
        if earlier := next(iter(self.problems.get((setting, key), {}).values()), None):
            problem.cases = dict(earlier.cases)
            problem.runs = list(earlier.runs)
            problem.finals = dict(earlier.finals)
            problem.disturbances = dict(earlier.disturbances)
        problem.runs.append(run.run)
        if disturbance:
            problem.disturbances[run.run] = disturbance
        if (setting, key) not in met:
            met.add((setting, key))
            self.problems[setting, key] = {}
        self.problems[setting, key][name] = problem
        self.runs[setting][run.run] = run
        return problem

    def _confirmations(self, run: Run) -> dict[tuple[Any, ...], Times]:
        rows = self.db.execute(
            f"SELECT {PROBLEM}, variant, {TIMES} FROM confirmations WHERE run = ?", (run.run,)
        )
        return {row[:6]: Times._make(row[6:]) for row in rows}

    def add_cases(self, run: Run) -> None:
        confirmations = self._confirmations(run)
        rows = self.db.execute(
            f"""SELECT {PROBLEM}, flops, moved_bytes, disturbance,
                       run, variant, kernel, format, is_vendor, is_vendor_default, status, reason,
                       convert_us, bytes, error, caveat, is_capturable, vendor_library, {TIMES}
                FROM timings WHERE run = ?""",
            (run.run,),
        )
        basis = Basis.SCREENING if run.stops_early else Basis.FULL
        started: dict[tuple[Any, ...], Problem] = {}
        met: set[object] = set()
        for row in rows:
            head, variant, times = row[:8], row[9], Times._make(row[22:])
            if head not in started:
                started[head] = self._start_problem(run, head, met)
            metric = Metric.LOOP if times.loop_us else Metric.WARM
            confirmed = confirmations.get((*row[:5], variant))
            started[head].cases[variant] = Case._make((*row[8:22], times, basis, metric, confirmed))

    def add_finals(self, run: Run) -> None:
        rows = self.db.execute(
            f"""SELECT {PROBLEM}, own_variant, vendor_best_variant, vendor_default_variant
                FROM speedups WHERE run = ?""",
            (run.run,),
        )
        for op, op_args, precision, matrix_id, name, *winners in rows:
            problem = self.problems[_setting(run, op, op_args, precision), matrix_id or name][name]
            cases = (problem.cases.get(variant) for variant in winners)
            problem.finals[run.run] = Final(*(case and case.for_ratio for case in cases))

    def groups(self) -> list[Group]:
        members = defaultdict(list)
        problems_of = [(s, p) for (s, _), named in self.problems.items() for p in named.values()]
        metrics = [_metric_of(problem) for _, problem in problems_of]
        looped = {s for (s, _), m in zip(problems_of, metrics, strict=True) if m == Metric.LOOP}
        for (setting, problem), found in zip(problems_of, metrics, strict=True):
            first = Metric.LOOP if setting in looped else Metric.WARM
            problem.go_by(first if found is None else found)
            members[setting, problem.metric].append(problem)
        counts = {(setting.device, setting.threads) for setting in self.runs}
        groups = []
        for (setting, metric), problems in members.items():
            met = {run for problem in problems for run in problem.runs}
            problems.sort(key=lambda problem: (problem.name.casefold(), problem.key))
            runs = [run for run in self.runs[setting].values() if run.run in met]
            group = Group(setting, runs, problems, metric)
            group.has_other_threads = sum(device == setting.device for device, _ in counts) > 1
            group.is_remainder = metric == Metric.WARM and setting in looped
            groups.append(group)
        return sorted(groups, key=_prominence)


def _setting(run: Run, op: str, op_args: str, precision: str) -> Setting:
    threads = run.threads if run.device_kind == "cpu" else None
    return Setting(run.device, op, op_args, precision, threads, run.matrix_values or "true")


def _metric_of(problem: Problem) -> Metric | None:
    """Loop time, unless a side of the headline has only older results, without it."""
    timed = [case for case in problem.cases.values() if case.status == "ok"]
    if not timed:
        return None
    ours = [case for case in timed if case.is_rival and not case.is_vendor]
    theirs = [c for c in timed if c.is_vendor] or [c for c in timed if c.variant == PLAIN_CSR]
    has_loop = all(any(c.times.loop_us for c in side) for side in (timed, ours, theirs) if side)
    return Metric.LOOP if has_loop else Metric.WARM


def _prominence(group: Group) -> tuple[bool | str | int, ...]:
    device, op, op_args, precision, threads, values = group.setting
    rank = [*PRECISIONS, precision].index(precision)
    by_number = re.sub(r"\d+", lambda digits: digits[0].zfill(20), op_args)
    is_cpu = group.runs[0].device_kind == "cpu"
    task = op != "spmv", op, by_number, rank
    return is_cpu, device, *task, -(threads or 0), values != "true", values, group.metric


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    uri = f"{path.resolve().as_uri()}?mode=rw"  # to roll back what a dead writer left
    with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_S)) as db:
        db.text_factory = _decode
        db.execute("BEGIN")  # one state of the database, even while a sweep is writing
        yield db


def load(path: Path, run_names: Sequence[str] = (), shown_as: Path | None = None) -> Results:
    """Each device's newest result for each case, from the named runs or else from all."""
    with opened(path) as db:
        runs = _choose_runs(db, shown_as or path, run_names)
        collector = _Collector(db)
        bad_inputs = {}
        for run in runs:
            collector.add_cases(run)
            collector.add_finals(run)
            query = "SELECT source, reason FROM bad_inputs WHERE run = ?"
            for source, reason in db.execute(query, (run.run,)):
                bad_inputs[source] = (run.title, source, reason)
    return Results(runs, collector.groups(), list(bad_inputs.values()))
