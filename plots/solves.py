"""Solves: a study for each device, with residuals against time, and preconditioners ranked."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from plots import database
from plots.cases import SELECTOR, Case, libraries_of
from plots.figures.style import FAINT, INK, Chart, clipped, grid_shape
from plots.model import Group, Problem, ratio
from plots.speedups import Speedup, mean_of, speedup_cells, speedup_columns
from plots.study import Study, gathered, hardware_in_files
from plots.tables import Cell, Column, Table, columns, count_of

MAX_PANELS = 9  # in one figure
MAX_RANKINGS = 36  # in all figures, since a sweep may have thousands of matrices
MAX_CURVES = 4  # of ours in a sweep's panel


class Side(NamedTuple):
    method: str
    preconditioner: str
    variant: str
    product: str
    outcome: str
    reason: str | None
    iterations: int
    products: int
    rhs_norm: float | None
    tolerance: float | None
    true_residual: float | None
    setup_us: float
    solve_us: float
    total_us: float
    is_baseline: int
    history: list[tuple[float, float]]  # (microseconds, residual), where that can be drawn

    @property
    def title(self) -> str:
        return self.product if self.product == self.variant else f"{self.variant} ({self.product})"

    @property
    def falls_short(self) -> bool:
        return self.outcome != "converged" and not self.is_fixed_work

    @property
    def is_fixed_work(self) -> bool:
        """With no tolerance, running out of iterations is what was asked."""
        return self.outcome == "not converged" and not self.tolerance

    @property
    def ending(self) -> str:
        return f"{self.iterations:,} iterations" if self.is_fixed_work else self.outcome


class Solve(NamedTuple):
    problem: Problem
    group: Group
    sides: list[Side]  # ours and then the baselines, each fastest first

    @property
    def matrix(self) -> str:
        return self.problem.name

    @property
    def is_sweep(self) -> bool:
        """Whether its sides are preconditioners, and not products."""
        return "preconditioner=" not in self.group.setting.op_args

    @property
    def title(self) -> str:
        first = self.sides[0]
        named = [first.preconditioner.replace("none", "no preconditioner")]
        named = re.findall("rtol=[^,]*", self.group.setting.op_args) if self.is_sweep else named
        how = ", ".join([first.method, *named, self.group.setting.precision])
        return f"{clipped(self.matrix, 40)}\n{how}"

    def leaders(self, most: int | None = None) -> list[Side]:
        """Of a sweep: the best of each preconditioner, and the best baseline."""
        best: dict[str, Side] = {}
        for side in self.sides:
            if not side.is_baseline and side.variant != SELECTOR:
                best.setdefault(self.problem.cases[side.variant].kernel, side)
        return [*list(best.values())[:most], *[s for s in self.sides if s.is_baseline][:1]]

    def side_of(self, case: Case | None) -> Side | None:
        """Unless it fell short."""
        sides = (s for s in self.sides if case and s.variant == case.variant and not s.falls_short)
        return next(sides, None)

    def speedup(self, side: Side) -> float | None:
        baseline = self.sides[-1]
        is_compared = baseline.is_baseline and not side.is_baseline and not self.is_sweep
        return ratio(baseline.total_us, side.total_us) if is_compared else None

    @property
    def lead(self) -> Speedup | None:
        """Of our best side over the best baseline."""
        if not self.is_sweep:
            gain = self.speedup(self.sides[0]) if self.sides else None
            return Speedup(gain) if gain else None
        problem = self.problem
        both_solved = self.side_of(problem.own) and self.side_of(problem.vendor_best)
        return problem.speedup_over(problem.vendor_best) if both_solved else None

    @property
    def falls_short(self) -> bool:
        if self.is_sweep:
            return all(side.falls_short for side in self.sides if not side.is_baseline)
        return any(side.falls_short for side in self.sides)


def _load_sides(db: sqlite3.Connection, runs: Iterable[str]) -> dict[tuple[str, ...], Side]:
    """A run that has residuals has only one problem."""
    sides = {}
    for run in runs:
        histories = defaultdict(list)
        for variant, us, residual in db.execute(
            """SELECT variant, elapsed_us, residual FROM residuals WHERE run = ? AND residual > 0
               ORDER BY iteration""",
            (run,),
        ):
            histories[variant].append((us, residual))
        fields = ", ".join(Side._fields[:-1])
        for row in db.execute(
            f"SELECT matrix_id, op_args, precision, {fields} FROM solves WHERE run = ?", (run,)
        ):
            side = Side._make([*row[3:], []])
            sides[run, *row[:3], side.variant] = side._replace(history=histories[side.variant])
    return sides


def _solve(problem: Problem, group: Group, known: dict[tuple[str, ...], Side]) -> Solve:
    setting = group.setting
    keys = (
        (case.run, problem.key, setting.op_args, setting.precision, case.variant)
        for case in problem.cases.values()
    )
    sides = [known[key] for key in keys if key in known]
    sides.sort(key=lambda side: (side.is_baseline, side.falls_short, side.total_us))
    return Solve(problem, group, sides)


def _inches(shape: tuple[int, int]) -> tuple[float, float]:
    return max(6.4, 4.0 * shape[1]), 0.5 + 3.1 * shape[0]


def _rankings(solves: list[Solve], name: str) -> Chart:
    shape = grid_shape(len(solves), 3)

    def draw(figure: Figure) -> None:
        for at, solve in enumerate(solves):
            axes = figure.add_subplot(*shape, at + 1)
            sides = [side for side in solve.leaders() if not side.falls_short]
            names = [clipped(side.variant) for side in sides]
            set_up = [side.setup_us / 1e3 for side in sides]
            colours = [INK if side.is_baseline else "C0" for side in sides]
            axes.barh(names, set_up, color=colours, alpha=0.4)
            bars = axes.barh(names, [s.solve_us / 1e3 for s in sides], left=set_up, color=colours)
            axes.bar_label(bars, [f"{side.iterations:,}" for side in sides], padding=2, fontsize=8)
            axes.set_xlim(0, 1.15 * max(side.total_us for side in sides) / 1e3)
            axes.set(title=solve.title, xlabel="Time to the solution (ms)")
            axes.invert_yaxis()
            axes.grid(visible=False, axis="y")

    caption = (
        "The best variant of each preconditioner, and the best baseline. The pale part is set-up, "
        "and the number is the iterations. The table of solves has every variant of every matrix."
    )
    return Chart(name, "Preconditioners", caption, draw, _inches(shape))


def _residuals(solves: list[Solve], name: str) -> Chart:
    shape = grid_shape(len(solves), 3)

    def draw(figure: Figure) -> None:
        for at, solve in enumerate(solves):
            axes = figure.add_subplot(*shape, at + 1)
            first = solve.sides[0]
            scale = first.rhs_norm or 1
            sides = solve.leaders(MAX_CURVES) if solve.is_sweep else solve.sides
            for index, side in enumerate(sides):
                title = clipped(side.variant if solve.is_sweep else side.title)
                is_brief = solve.is_sweep and side.outcome == "converged"
                axes.plot(
                    [us / 1e3 for us, _ in side.history],
                    [residual / scale for _, residual in side.history],
                    color=INK if side.is_baseline else f"C{index}",
                    label=title if is_brief else f"{title}: {side.ending}",
                    marker="o", markersize=3, markevery=[-1] if side.history else None,
                )  # fmt: skip
            axes.axhline(1, visible=False)  # a logarithmic axis needs something to span
            if first.tolerance:
                axes.axhline(first.tolerance / scale, color=FAINT, linestyle="--", linewidth=1)
            axes.set(title=solve.title, yscale="log")
            axes.yaxis.set_major_formatter("{x:.0e}")
            axes.tick_params(axis="y", which="minor", labelleft=False)
            measure = "Residual / |λ|" if first.method == "lobpcg" else "Residual / |b|"
            axes.set(xlabel="Time (ms)", ylabel=measure, xlim=(0, None))
            axes.legend(loc="best")

    caption = (
        "The solver's own residual. Time starts with set-up, so the gap before a curve is "
        "selection, conversion and the preconditioner. The dashed line is the tolerance."
    )
    return Chart(name, "Residual against time", caption, draw, _inches(shape))


def _rows(solve: Solve) -> list[list[Cell]]:
    head: list[Cell] = [solve.matrix, solve.group.setting.op_args, solve.group.setting.precision]
    rows: list[list[Cell]] = [
        [
            *head, side.product if solve.is_sweep else side.title,
            ": ".join(filter(None, (side.outcome, side.reason))), side.iterations, side.products,
            side.true_residual and ratio(side.true_residual, side.rhs_norm), side.setup_us / 1e3,
            side.solve_us / 1e3, side.total_us / 1e3, solve.speedup(side),
            side.variant if solve.is_sweep else side.preconditioner,
        ]
        for side in solve.sides
    ]  # fmt: skip
    untimed = defaultdict(list)
    for case in solve.problem.cases.values():
        if case.status != "ok" and solve.is_sweep:
            untimed[f"{case.status}: {case.reason}"].append(case.variant)
    for reason, variants in untimed.items():
        who = "all" if len(variants) == len(solve.problem.cases) > 1 else " ".join(variants)
        rows.append([*head, None, reason, *[None] * 7, who])
    return rows


def _table(solves: list[Solve], facts: dict[str, str]) -> Table:
    titles = columns(
        "Matrix", "Settings", "Precision", "Product", "Outcome", "Iterations", "Products",
        "True residual / |b|", "Set-up (ms)", "Solve (ms)", "Total (ms)", Column("Speed-up", True),
        "Preconditioner",
    )  # fmt: skip
    rows = [row for solve in solves for row in _rows(solve)]
    return Table("solves", "Solves", titles, rows, "The speed-up is of the total time.", facts)


def _winners_table(sweeps: list[Solve], facts: dict[str, str]) -> Table:
    rows = []
    for solve in sweeps:
        setting = solve.group.setting
        row: list[Cell] = [solve.matrix, setting.op_args, setting.precision]
        for case in solve.problem.own, solve.problem.vendor_best:
            side = solve.side_of(case)
            row += (
                [side.variant, side.iterations, case.time_us / 1e3] if side and case else [None] * 3
            )
        rows.append([*row, *speedup_cells(solve.lead)])
    titles = columns(
        "Matrix", "Settings", "Precision", "Our best", "Iterations", "Total (ms)", "Best baseline",
        "Its iterations", "Its total (ms)", *speedup_columns(),
    )  # fmt: skip
    caption = "Set-up and solve together, timed in turns."
    return Table("preconditioners", "Best preconditioners", titles, rows, caption, facts)


def _sentence(solves: list[Solve], library: str) -> str:
    """Of solves that are all sweeps, or none of them."""
    mean = mean_of(solve.lead for solve in solves)
    short = sum(solve.falls_short for solve in solves)
    fixed = sum(all(side.is_fixed_work for side in s.sides) for s in solves if s.sides)
    if solves[0].is_sweep:
        sweeps = count_of(len(solves), "sweep", "sweeps")
        sentence = f"{sweeps} of preconditioners, of which {short:,} found no solution"
        rival = "of the best baseline" + (f" on {library}'s product" if library else "")
    else:
        sentence = (
            f"{count_of(len(solves), 'solve', 'solves')}, of which {short:,} did not converge"
        )
        rival = f"with {library or 'the baseline'}'s product"
    sentence += f" and {fixed:,} had a fixed number of iterations" if fixed else ""
    if mean.value:
        sentence += (
            f"; {mean.value:.2f} times the speed {rival}, set-up included "
            f"({mean.coverage('solve', 'solves')})"
        )
    return sentence


def _charts(
    chart_of: Callable[[list[Solve], str], Chart], stem: str, solves: list[Solve]
) -> list[Chart]:
    return [
        chart_of(solves[at : at + MAX_PANELS], f"{stem}-{1 + at // MAX_PANELS}")
        for at in range(0, len(solves), MAX_PANELS)
    ]


def _study(title: str, stem: str, solves: list[Solve]) -> Study:
    on_gpu = (s for s in solves if s.group.setting.threads is None)  # a CPU's baseline is our own
    library = libraries_of(case for solve in on_gpu for case in solve.problem.cases.values())
    facts = {"Vendor library": library} if library else {}
    sweeps = [solve for solve in solves if solve.is_sweep]
    singles = [solve for solve in solves if not solve.is_sweep]
    ranked = [s for s in sweeps if not all(side.falls_short for side in s.leaders())]
    traced = [solve for solve in solves if any(side.history for side in solve.sides)]
    return Study(
        title,
        stem,
        "; ".join(_sentence(kind, library) for kind in (singles, sweeps) if kind),
        _charts(_rankings, "preconditioners", ranked[:MAX_RANKINGS])
        + _charts(_residuals, "residuals", traced),
        [*([_winners_table(sweeps, facts)] if sweeps else []), _table(solves, facts)],
    )


def studies(path: Path, groups: Iterable[Group]) -> list[Study]:
    by_title = gathered(
        (g for g in groups if g.is_solve), lambda g: f"{g.setting.hardware}: solves"
    )
    found = []
    with database.opened(path) as db:
        for title, members in by_title.items():
            known = _load_sides(db, {run.run for group in members for run in group.runs})
            solves = [_solve(p, g, known) for g in members for p in g.problems]
            solves = [solve for solve in solves if solve.sides or solve.is_sweep]
            solves.sort(key=lambda solve: solve.matrix.casefold())
            found.append(_study(title, f"{hardware_in_files(members[0])}: solves", solves))
    return found
