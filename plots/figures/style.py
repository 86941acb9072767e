"""One look for every figure: colours, axes, legends, and the files that it is saved as."""

import io
import itertools
import logging
import math
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import matplotlib as mpl
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler

from plots.cases import VENDOR
from plots.speedups import Speedup

INK = "#222222"
FAINT = "#777777"
SUBJECT = "#D0002B"
FADED = 0.6  # the opacity of other formats beside a subject
MANY_POINTS = 400  # beyond this, markers shrink and vector files hold them as an image
MAX_STRETCH = 1.5  # an interval that reaches further than this factor may leave the axes
DPI = 200
LEGEND_KEY_INCHES = 0.42
LETTER_INCHES = 0.06
Y_AXIS_INCHES = 0.8  # for its ticks and label

# From Okabe and Ito's palette and Paul Tol's. No dozen colours are distinct to every reader, so
# related formats get related hues, and each has its own marker too.
KNOWN = {
    "csr": ("#0072B2", "o"),
    "csr5": ("#56B4E9", "s"),
    "bcsr": ("#332288", "p"),
    "inodes": ("#332288", "p"),  # the blocks of a CPU's SpMM, which has no bcsr
    "sellp": ("#E69F00", "^"),
    "ell": ("#DDCC77", "<"),
    "slices": ("#D55E00", ">"),
    "coo": ("#009E73", "D"),
    "panels": ("#225522", "P"),
    "dia": ("#CC79A7", "v"),
    "hdia": ("#FFAABB", "h"),
    "pdia": ("#882255", "*"),
    "hyb": ("#999933", "d"),
    "fronts": ("#0072B2", "o"),  # never in a figure with a format
    VENDOR: ("#333333", "X"),
}
SPARE = [("#999999", "8"), ("#44BB99", "H"), ("#AA4499", "o"), ("#663333", "s"), ("#BBCC33", "D")]
# For lines that stand for no format, as "C0", "C1" and so on. The first is our best.
SERIES = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"]


class Palette:
    """The colour and marker of each family, the same throughout a report."""

    def __init__(self, families: Iterable[str], subjects: Collection[str] = ()) -> None:
        others = sorted(set(families) - set(KNOWN))
        looks = {**KNOWN, **dict(zip(others, itertools.cycle(SPARE)))}
        self.colours = {family: look[0] for family, look in looks.items()}
        self.markers = {family: look[1] for family, look in looks.items()}
        self.subjects = subjects
        if len(subjects) == 1:
            self.colours.update(dict.fromkeys(subjects, SUBJECT))

    def emphasise(self, family: str, line: Line2D) -> None:
        """A subject is large, outlined and on top, and beside one the others fade."""
        if family in self.subjects:
            line.set(zorder=4, alpha=1, linewidth=2.6, markeredgecolor=INK, markeredgewidth=0.6)
            line.set_markersize(1.4 * line.get_markersize())
        elif self.subjects:
            line.set_alpha(FADED)

    def scatter(
        self, axes: Axes, family: str, points: Sequence[tuple[float, float]], label: str = ""
    ) -> None:
        line = dots(axes, points, self.colours[family], self.markers[family], label or family)
        if line and family == VENDOR:
            line.set_zorder(1.9)  # the darkest goes underneath
        if line:
            self.emphasise(family, line)


@dataclass
class Chart:
    name: str  # of its files
    title: str
    caption: str
    draw: Callable[[Figure], None]
    inches: tuple[float, float] = (6.4, 3.9)

    @property
    def is_wide(self) -> bool:
        return self.inches[0] > 8


def dots(
    axes: Axes, points: Sequence[tuple[float, float]], colour: str, marker: str, label: str
) -> Line2D | None:
    if not points:
        return None
    many = len(points) > MANY_POINTS
    x, y = zip(*points, strict=True)
    size = 4 if many else 5.5
    return axes.plot(
        x, y, linestyle="", marker=marker, color=colour, label=label, markersize=size,
        markeredgewidth=0, alpha=0.75 if many else 0.85, rasterized=many,
    )[0]  # fmt: skip


def error_bars(axes: Axes, x: Iterable[float], speedups: Iterable[Speedup], colour: str) -> None:
    """The intervals, of those that have one."""
    bars = []
    for at, found in zip(x, speedups, strict=True):
        if found.low and found.high:
            bars.append([(at, found.low), (at, found.high)])
            reach = min(found.high / found.value, MAX_STRETCH)
            axes.update_datalim([(at, found.value / reach), (at, found.value * reach)])
    lines = LineCollection(bars, colors=colour, linewidths=0.9, zorder=2.5)
    axes.add_collection(lines, autolim=False)
    axes.autoscale_view()


def grid_shape(panels: int, max_across: int) -> tuple[int, int]:
    """The rows and columns of the most even grid."""
    rows = math.ceil(panels / max_across)
    return rows, math.ceil(panels / rows)


def panel_axes(figure: Figure, panels: int, shape: tuple[int, int]) -> list[Axes]:
    """Axes that share their y, with the grid's spare places left empty."""
    grid = list(figure.subplots(*shape, sharey=True, squeeze=False).ravel())
    for axes in grid[panels:]:
        axes.remove()
    return grid[:panels]


def clipped(text: str, length: int = 26) -> str:
    """Keeps both ends, since long names tend to differ at either."""
    half = (length - 1) // 2
    return text if len(text) <= length else f"{text[:half]}…{text[-half:]}"


def tick_text(value: float, _position: object = None) -> str:
    for size, prefix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.4g}{prefix}"
    return f"{value:.4g}"


class _RoundLogLocator(ticker.Locator):
    """Round numbers on a logarithmic axis, whether it spans a few percent or many decades."""

    def __call__(self) -> list[float]:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        if high / low < 3:
            ticks = list(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
        else:
            span = high / low
            steps = (1, 1.5, 2, 3, 5, 7) if span < 15 else (1, 2, 5) if span < 500 else (1,)
            ticks = [step * 10.0**decade for decade in decades for step in steps]
        return [tick for tick in ticks if low <= tick <= high]


def log_axis(axes: Axes, which: Literal["x", "y"], label: str) -> None:
    axes.set(**{f"{which}scale": "log", f"{which}label": label})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(_RoundLogLocator())
    axis.set_major_formatter(ticker.FuncFormatter(tick_text))
    axis.set_minor_locator(ticker.NullLocator())


def legend(axes: Axes) -> None:
    """Above the axes, where it hides no data, in as few rows as fit."""
    labels = axes.get_legend_handles_labels()[1]
    if not labels:
        return
    spec = axes.get_subplotspec()  # the layout has not yet given the axes their width
    across = spec.get_gridspec().ncols if spec else 1
    room = axes.figure.bbox.width / axes.figure.dpi / across - Y_AXIS_INCHES
    widths = [LEGEND_KEY_INCHES + LETTER_INCHES * len(label) for label in labels]
    for rows in range(1, len(labels) + 1):
        if sum(max(widths[at : at + rows]) for at in range(0, len(labels), rows)) <= room:
            break
    box = axes.legend(
        ncols=math.ceil(len(labels) / rows), loc="lower left", bbox_to_anchor=(0, 1),
        borderaxespad=0.2, columnspacing=1.2, handletextpad=0.5,
    )  # fmt: skip
    for line in box.get_lines():
        line.set(markersize=max(6, line.get_markersize()), alpha=1)


def render(chart: Chart) -> dict[str, bytes]:
    """The chart's files, by their extension."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _use_style()
        figure = Figure(figsize=chart.inches, layout="constrained")
        FigureCanvasAgg(figure)
        chart.draw(figure)
        figure.draw_without_rendering()
        figure.set_layout_engine(None)  # or each file would be laid out again
        files = {}
        # Without dates, the same results give the same bytes.
        for form, dateless in (("svg", "Date"), ("pdf", "CreationDate"), ("png", "Software")):
            data = io.BytesIO()
            figure.savefig(data, format=form, dpi=DPI, metadata={dateless: None})
            files[form] = data.getvalue()
    return files


def _use_style() -> None:
    mpl.rcdefaults()  # a user's matplotlibrc could turn TeX on, and names are not TeX
    mpl.rc("text", parse_math=False, color=INK)
    mpl.rc("font", size=9)
    mpl.rc("svg", fonttype="none", hashsalt="sparsetune")
    mpl.rc("pdf", fonttype=42)  # publishers refuse Type 3
    mpl.rc("axes", grid=True, axisbelow=True, edgecolor=FAINT, titlesize=9)
    mpl.rc("axes", prop_cycle=cycler(color=SERIES))
    mpl.rc("axes.spines", top=False, right=False)
    mpl.rc("grid", color="#e6e6e6", linewidth=0.6)
    mpl.rc("legend", frameon=False, fontsize=8.5)
