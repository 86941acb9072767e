"""One thing against another: kernels, runs, devices and commits."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plots.figures.style import (
    FAINT,
    INK,
    Chart,
    Palette,
    clipped,
    grid_shape,
    legend,
    log_axis,
    panel_axes,
)
from plots.history import Moment, SideBySide
from plots.model import VENDOR, Group, Run
from plots.pairwise import Duel
from plots.tables import count_of

# For lines that stand for no one format, so they borrow no format's colour.
NEUTRAL = "#004488"
MOST_LABELS = 24


def pairwise(subject: str, duels: list[Duel]) -> Chart | None:
    baselines = list(dict.fromkeys((duel.baseline, duel.on_stream) for duel in duels if duel.times))
    if not baselines:
        return None
    rows, across = grid_shape(len(baselines), 4)

    def draw(figure: Figure) -> None:
        grid = panel_axes(figure, len(baselines), (rows, across))
        for axes, (baseline, on_stream) in zip(grid, baselines, strict=True):
            for duel in duels:
                count = len(duel.times)
                if (duel.baseline, duel.on_stream) == (baseline, on_stream) and count:
                    tuned = duel.mode == "tuned"
                    axes.plot(
                        100 * (np.arange(count) + 0.5) / count, sorted(duel.speedups),
                        "-" if tuned else "--", color=NEUTRAL if tuned else FAINT,
                        marker="o" if count <= 30 else "", markersize=4, label=duel.mode,
                    )  # fmt: skip
            axes.axhline(1, color=INK, linewidth=0.8)
            unit = "stream time" if on_stream else "times"
            log_axis(axes, "y", f"Speed-up over {clipped(baseline, 20)} ({unit})")
            axes.set(xlim=(0, 100), xlabel="Matrices, by speed-up (%)")
            legend(axes)

    caption = "On the matrices that both ran, with default and with tuned parameters on both sides."
    inches = (12 if across > 2 else 6.4, 3.9 * rows)
    return Chart("pairwise", f"{subject} against its baselines", caption, draw, inches)


def _keep_noise_small(axes: Axes) -> None:
    """Shows at least 5% on each side of 1, or noise would fill the chart."""
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, 0.95), max(high, 1.05))


def side_by_side(sides: SideBySide, palette: Palette) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for family in sorted({pair.family for pair in sides.pairs}):
            pairs = [pair for pair in sides.pairs if pair.family == family]
            palette.scatter(axes, family, [(p.first_us, p.first_us / p.second_us) for p in pairs])
        axes.axhline(1, color=INK, linewidth=0.8)
        log_axis(axes, "x", f"Time of {clipped(sides.first, 40)} (µs)")
        log_axis(axes, "y", f"Speed-up of {clipped(sides.second)} (times)")
        _keep_noise_small(axes)
        legend(axes)

    caption = (
        f"Our best variant on each side: {sides.speedup:.3g} times the speed, as a geometric mean "
        f"over the {count_of(len(sides.pairs))} in common."
    )
    return Chart(sides.name, sides.title, caption, draw)


def label_runs(axes: Axes, runs: list[Run], most: int) -> None:
    """Names some of the runs, which lie at x = 0, 1 and so on, and always the last."""
    shown = range(len(runs) - 1, -1, -math.ceil(len(runs) / most))
    names = [(runs[at].commit_id or "")[:8] or clipped(runs[at].title, 18) for at in shown]
    axes.set_xticks(shown, names, rotation=35, ha="right", rotation_mode="anchor")


def _draw_speeds(
    axes: Axes,
    moments: list[Moment],
    speeds: list[float | None],
    label: str,
    marker: str,
    **line: Any,
) -> None:
    """Runs on different matrices are not joined, or their gap would look like a change."""
    place = {moment.run.run: at for at, moment in enumerate(moments)}
    y = [speed or math.nan for speed in speeds]
    axes.plot(y, linestyle="", marker=marker, color=line["color"], label=label)
    for at, moment in enumerate(moments):
        if moment.follows:
            before = place[moment.follows.run]
            axes.plot([before, at], [y[before], y[at]], **line)


def over_time(group: Group, moments: list[Moment], palette: Palette) -> Chart | None:
    if not moments:
        return None

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        label = "all benchmarks" if group.is_imported else "our best"
        _draw_speeds(
            axes, moments, [m.own for m in moments], color=NEUTRAL, marker="o", label=label
        )
        if any(moment.vendor for moment in moments):
            _draw_speeds(
                axes, moments, [m.vendor for m in moments], color=palette.colours[VENDOR],
                linestyle=":", marker=palette.markers[VENDOR], label=group.rival_name,
            )  # fmt: skip
        label_runs(axes, [moment.run for moment in moments], MOST_LABELS)
        _keep_noise_small(axes)
        axes.set(xlabel="Commit or label, oldest first", ylabel="Speed (times the first run's)")
        legend(axes)

    things = "benchmarks" if group.is_imported else "matrices"
    caption = (
        f"Geometric means over the {things} that were measured more than once. A line joins each "
        "run to the last before it that had any of them."
    )
    return Chart("history", "History", caption, draw)
