"""The answer that a report opens with, and what a reader must know before trusting it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from plots.model import SELECTOR, Group, Problem, Results, geomean, ratio
from plots.research import explanations
from plots.tables import count_of


class Mean(NamedTuple):
    """A geometric mean of speed-ups, with what it covers."""

    value: float | None
    matrices: int
    losses: int
    worst: float | None


def mean_of(speedups: Iterable[float | None]) -> Mean:
    known = [speedup for speedup in speedups if speedup]
    return Mean(geomean(known), len(known), sum(s < 1 for s in known), min(known, default=None))


@dataclass
class Headline:
    group: Group
    over_rival: Mean
    over_default: Mean
    selector_share: Mean
    single_variant: str | None  # the best of those that ran on every matrix
    single_share: float | None

    @property
    def sentence(self) -> str:
        group, mean = self.group, self.over_rival
        if group.is_imported:
            benchmarks = count_of(len(group.problems), "benchmark", "benchmarks")
            runs = count_of(len(group.runs), "run", "runs")
            return f"{group.setting.device}: {benchmarks} in {runs}"
        if mean.value is None:
            return (
                f"{group.setting.title}: no speed-up, for want of a kernel or a baseline to compare"
            )
        why = "" if group.has_vendor else "; no vendor library was measured"
        return (
            f"{group.setting.title}: {mean.value:.2f} times the speed of {group.rival_name} "
            f"(geometric mean over {count_of(mean.matrices)}, slower on {mean.losses:,}{why})"
        )


def _best_single_variant(problems: list[Problem]) -> tuple[str | None, float | None]:
    solved = [(problem, problem.best.warm_us) for problem in problems if problem.best]
    shares = defaultdict(list)
    for problem, best_us in solved:
        for case in problem.cases.values():
            if case.warm_us and case.is_rival:
                shares[case.variant].append(best_us / case.warm_us)
    means = {name: geomean(s) or 0.0 for name, s in shares.items() if len(s) == len(solved)}
    return max(means.items(), key=lambda item: item[1], default=(None, None))


def headline(group: Group) -> Headline:
    problems = group.problems
    selector = (
        ratio(problem.best.warm_us, problem.cases[SELECTOR].warm_us)
        for problem in problems
        if problem.best and SELECTOR in problem.cases
    )
    return Headline(
        group,
        mean_of(map(group.speedup, problems)),
        mean_of(problem.speedup_over(problem.vendor_default) for problem in problems),
        mean_of(selector),
        *_best_single_variant(problems),
    )


class Notice(NamedTuple):
    text: str
    is_fault: bool = False


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def _reason_to_skip(problem: Problem) -> str | None:
    """The one reason, if all variants were skipped for it."""
    reasons = {c.reason if c.status == "skipped" else None for c in problem.cases.values()}
    return reasons.pop() if len(reasons) == 1 else None


def _replacements(group: Group) -> dict[str, list[str]]:
    """Matrices whose results hide those under another label, which may be another experiment's."""
    labels = {run.run: run.label or "unlabelled" for run in group.runs}
    found = defaultdict(list)
    for problem in group.problems:
        if problem.own:
            shown = labels[problem.own.run]
            if hidden := sorted({labels[run] for run in problem.finals} - {shown}):
                others = _some([f"'{label}'" for label in hidden])
                found[f"taken from run '{shown}', not {others} (--run chooses)"].append(
                    problem.name
                )
    return found


def _group_notices(group: Group) -> list[Notice]:
    if group.is_imported or group.is_studied:
        return []
    left_out, apart, disturbed = [], [], []
    skipped = defaultdict(list)
    for problem in group.problems:
        own, rival = problem.own, group.rival(problem)
        if reason := _reason_to_skip(problem):
            skipped[f"skipped ({reason})"].append(problem.name)
        elif not own or not rival:
            left_out.append(problem.name)
        elif own.run != rival.run:
            apart.append(problem.name)
        if causes := [problem.disturbances.get(case.run) for case in (own, rival) if case]:
            disturbed += [f"{problem.name} ({cause})" for cause in set(causes) if cause]
    texts = {
        **skipped,
        f"left out of the speed-up, for want of a time of ours or of {group.rival_name}": left_out,
        **_replacements(group),
        "compared across runs, not side by side": apart,
        "measured under a disturbance": disturbed,
    }
    return [
        Notice(f"{group.setting.title}: {count_of(len(names))} {text}: {_some(names)}.")
        for text, names in texts.items()
        if names
    ]


def notices(results: Results) -> list[Notice]:
    statuses = Counter(
        case.status for g in results.groups for p in g.problems for case in p.cases.values()
    )
    found = [
        Notice(f"{count_of(statuses[status], 'case', 'cases')} {text}.", is_fault=True)
        for status, text in (("wrong", "gave a wrong result"), ("failed", "failed"))
        if statuses[status]
    ]
    if unread := [source for _, source, _ in results.bad_inputs]:
        found.append(Notice(f"{count_of(len(unread))} could not be read: {_some(unread)}.", True))
    if unfinished := [run.title for run in results.runs if not run.finished]:
        found.append(Notice(f"Not run to the end: {_some(unfinished)}.", is_fault=True))
    if not found:
        found.append(Notice("No case was wrong and none failed."))
    some_imported = any(group.is_imported for group in results.groups)
    done = "timed (imported ones were not verified)" if some_imported else "verified and timed"
    found.append(
        Notice(
            f"Of {count_of(statuses.total(), 'case', 'cases')}, {statuses['ok']:,} were {done}, "
            f"and {statuses['skipped']:,} skipped."
        )
    )
    found += map(Notice, explanations(results))
    if debug := [run.title for run in results.runs if run.build_type == "Debug"]:
        found.append(Notice(f"Measured with an unoptimised build: {_some(debug)}."))
    return found + [notice for group in results.groups for notice in _group_notices(group)]
