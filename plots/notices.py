"""What a reader must know before trusting a report's answer."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from plots.cases import MIN_SAMPLES, Basis
from plots.model import Group, Problem, Results
from plots.research import explanations
from plots.tables import count_of

LACKS = re.compile(r"(.+? \d\S*) lacks (.+)")  # "cuSPARSE 12.6.3 lacks cusparseSpMVOp"


class Notice(NamedTuple):
    text: str
    is_fault: bool = False
    is_printed: bool = False  # also in the summary on the terminal, as faults are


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
    left_out, apart, screened = [], [], []
    skipped = defaultdict(list)
    for problem in group.problems:
        own, rival = problem.own, group.rival(problem)
        if reason := _reason_to_skip(problem):
            skipped[f"skipped ({reason})"].append(problem.name)
        elif not own or (not rival and group.has_baseline):
            left_out.append(problem.name)
        elif rival and own.run != rival.run:
            apart.append(problem.name)
        if any(case.basis == Basis.SCREENING for case in problem.best_of.values()):
            screened.append(problem.name)
    wanting = (
        f"left out of the speed-up, for want of a full time of ours or of {group.rival_name} "
        "(a new `bench` of both takes them)"
    )
    texts = {
        **skipped,
        wanting: left_out,
        **_replacements(group),
        "compared across runs, not side by side": apart,
        "where some formats have only the screening's times, not fresh ones": screened,
    }
    return [
        Notice(f"{group.title}: {count_of(len(names))} {text}: {_some(names)}.", False,
               is_printed=names is left_out)
        for text, names in texts.items()
        if names
    ]  # fmt: skip


def _lacking_algorithms(results: Results) -> list[Notice]:
    lacking = defaultdict(set)
    for case in (c for g in results.groups for p in g.problems for c in p.cases.values()):
        if case.is_vendor and case.status == "skipped" and (met := LACKS.match(case.reason or "")):
            lacking[met[1]].add(met[2])
    return [
        Notice(f"{library} lacks {', '.join(sorted(names))}, so its best is of the "
               "algorithms that it has.", is_printed=True)
        for library, names in sorted(lacking.items())
    ]  # fmt: skip


def disturbances(results: Results) -> list[str]:
    """For the head of the report."""
    problems = [(g, p) for g in results.groups for p in g.problems if p.disturbances]
    texts = []
    if current := [(g, p) for g, p in problems if p.disturbance]:
        named = [f"{p.name if p.matrix else g.setting.task} ({p.disturbance})" for g, p in current]
        texts.append(
            f"Warning: {count_of(len(current), 'problem was', 'problems were')} measured on a "
            f"disturbed machine, so the times and speed-ups may be wrong: "
            f"{_some(list(dict.fromkeys(named)))}. Measure again when it is idle."
        )
    replaced = {run for _, p in problems if not p.disturbance for run in p.disturbances}
    if earlier := [run.title for run in results.runs if run.run in replaced]:
        texts.append(
            "Warning: earlier results, which only comparisons between runs use, were measured on "
            f"a disturbed machine: {_some(earlier)}."
        )
    return texts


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
    found += _lacking_algorithms(results)
    found += [Notice(text, is_printed=True) for text in explanations(results)]
    swept = (run for g in results.groups if not g.is_imported and not g.is_solve for run in g.runs)
    if few := list(dict.fromkeys(run.title for run in swept if run.samples < MIN_SAMPLES)):
        text = f"With fewer than {MIN_SAMPLES} samples, one slow one can decide a time"
        found.append(Notice(f"{text}: {_some(few)}.", is_printed=True))
    if debug := [run.title for run in results.runs if run.build_type == "Debug"]:
        found.append(Notice(f"Measured with an unoptimised build: {_some(debug)}."))
    return found + [notice for group in results.groups for notice in _group_notices(group)]
