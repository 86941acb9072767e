"""Runs and devices side by side, and speed over time. All from the winners timed afresh."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from plots.model import Group, Problem, Run, geomean
from plots.tables import Cell, Column, Table, columns


class Pair(NamedTuple):
    problem: Problem
    family: str  # of the second side's winner
    first_us: float
    second_us: float


@dataclass
class SideBySide:
    name: str
    first: str
    second: str
    pairs: list[Pair]

    @property
    def title(self) -> str:
        return f"{self.second} against {self.first}"

    @property
    def speedup(self) -> float | None:
        return geomean(pair.first_us / pair.second_us for pair in self.pairs)

    def table(self) -> Table:
        rows: list[list[Cell]] = [
            [p.problem.name, p.problem.nnz, p.first_us, p.second_us, p.first_us / p.second_us]
            for p in self.pairs
        ]
        times = f"{self.first} (µs)", f"{self.second} (µs)"
        titles = columns("Matrix", "Entries", *times, Column("Speed-up", True))
        return Table(self.name, self.title, titles, rows, "Our best variant on each side.")


def _run_pairs(group: Group, first: Run, second: Run) -> list[Pair]:
    pairs = []
    for problem in group.problems:
        before, after = problem.finals.get(first.run), problem.finals.get(second.run)
        if before and before.own and after and after.own:
            family = problem.cases[after.own.variant].family
            pairs.append(Pair(problem, family, before.own.warm_us, after.own.warm_us))
    return pairs


def two_runs(group: Group) -> SideBySide | None:
    """The newest run that shares matrices with an earlier one, beside the latest such run.

    Repetitions, which have the same label and commit, are compared only if nothing else can be.
    """
    for at, second in reversed(list(enumerate(group.runs))):
        latest_first = reversed(group.runs[:at])
        for first in sorted(latest_first, key=lambda run: run.title == second.title):
            if pairs := _run_pairs(group, first, second):
                alike = first.title == second.title
                names = (f"{r.title} {r.run[:8]}" if alike else r.title for r in (first, second))
                return SideBySide("runs", next(names), next(names), pairs)
    return None


def two_devices(group: Group, groups: list[Group]) -> SideBySide | None:
    """This device beside the first one in the report that did the same on the same matrices."""
    for other in groups:
        if other is group:
            break
        if other.setting.task != group.setting.task:
            continue
        theirs = {problem.key: problem.own for problem in other.problems if problem.own}
        pairs = [
            Pair(problem, problem.own.family, theirs[problem.key].warm_us, problem.own.warm_us)
            for problem in group.problems
            if problem.own and problem.key in theirs
        ]
        if pairs:
            return SideBySide("devices", other.setting.device, group.setting.device, pairs)
    return None


class Moment(NamedTuple):
    """A run's speed as a multiple of the first that was measured on the same matrices."""

    run: Run
    matrices: int
    own: float | None
    vendor: float | None
    follows: Run | None  # the latest earlier run that had one of its matrices


def _predecessors(group: Group) -> dict[str, Run]:
    place = {run.run: at for at, run in enumerate(group.runs)}
    latest: dict[str, int] = {}
    for problem in group.problems:
        for before, after in pairwise(run for run, final in problem.finals.items() if final.own):
            latest[after] = max(place[before], latest.get(after, 0))
    return {run: group.runs[at] for run, at in latest.items()}


def history(group: Group) -> list[Moment]:
    own: dict[str, list[float]] = {run.run: [] for run in group.runs}
    vendor: dict[str, list[float]] = {run.run: [] for run in group.runs}
    for problem in group.problems:
        finals = problem.finals.items()
        for speeds, times in (
            (own, [(run, final.own.warm_us) for run, final in finals if final.own]),
            (vendor, [(run, f.vendor_best.warm_us) for run, f in finals if f.vendor_best]),
        ):
            for run, time_us in times if len(times) > 1 else []:
                speeds[run].append(times[0][1] / time_us)
    follows = _predecessors(group)
    return [
        Moment(run, len(ours), geomean(ours), geomean(vendor[run.run]), follows.get(run.run))
        for run in group.runs
        if (ours := own[run.run])
    ]


def history_table(moments: list[Moment], of_imports: bool = False) -> Table:
    rows: list[list[Cell]] = [
        [m.run.label, m.run.commit_id, m.run.started_text, m.matrices, m.own, m.vendor]
        for m in moments
    ]
    if of_imports:
        titles = columns("Label", "Commit", "Imported (UTC)", "Benchmarks", "Speed")
        caption = "Speed as a multiple of each benchmark's first run; geometric means."
        return Table("history", "History", titles, [row[:-1] for row in rows], caption)
    titles = columns("Label", "Commit", "Started (UTC)", "Matrices", "Our best", "Vendor's best")
    caption = "Speed as a multiple of each matrix's first run; geometric means."
    return Table("history", "History", titles, rows, caption)
