"""Drawing charts with matplotlib."""

from collections.abc import Sequence
from io import BytesIO
from math import ceil
from textwrap import fill, shorten
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.figure import Figure

from riskcard.core.exhibits import TreeNode, TreePicture
from riskcard.report.charts.shapes import GUIDE, Axis, Plot, Ranking
from riskcard.scorecard.bands import percent

_INK, _QUIET, _LINE = "#131a26", "#586374", "#e2e5ea"
_SERIES = (("#2450b8", "-"), ("#cf7314", "--"), ("#1b8676", ":"), ("#8a4bb5", "-."), ("#525c6b", (0, (8, 3))))
_SETTINGS: Any = {
    "text.parse_math": False,  # a dollar sign in a column's name is no formula
    "text.usetex": False,
    "font.size": 9,
    "text.color": _INK,
    "axes.labelcolor": _QUIET,
    "xtick.labelcolor": _QUIET,
    "ytick.labelcolor": _QUIET,
}
_LETTERS_AN_INCH = 14


class ShownFigure(Figure):
    """Displays in a notebook without pyplot, which would hold on to every figure made."""

    def _repr_png_(self) -> bytes:
        self.savefig(picture := BytesIO(), format="png")
        return picture.getvalue()


def paint(charts: Sequence[Plot | Ranking]) -> Figure:
    """One chart, or a grid of small ones."""
    across = min(len(charts), 3)
    down, width = ceil(len(charts) / across), 6.4 if len(charts) == 1 else 4.0
    heights = [max(map(_height, charts[k : k + across])) for k in range(0, len(charts), across)]
    heights = [4.4] if len(charts) == 1 and isinstance(charts[0], Plot) else heights
    with rc_context(_SETTINGS):
        figure = ShownFigure(figsize=(width * across, sum(heights)), layout="constrained")
        figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.12)
        grid = figure.add_gridspec(down, across, height_ratios=heights)
        for k, chart in enumerate(charts):
            axes = figure.add_subplot(grid[divmod(k, across)])
            _plot(axes, chart) if isinstance(chart, Plot) else _ranking(axes, chart)
            axes.spines[:].set_visible(False)
            axes.tick_params(length=0)
            _title(axes, chart.title, chart.caption, width - (0.8 if isinstance(chart, Plot) else 2.0))
    return figure


def _height(chart: Plot | Ranking) -> float:
    return (3.8 if chart.key else 2.7) if isinstance(chart, Plot) else 1.4 + 0.28 * len(chart.entries)


def _style(series: int) -> tuple[str, object]:
    return ("#98a1af", ":") if series == GUIDE else _SERIES[series % len(_SERIES)]


def _title(axes: Axes, title: str, caption: str, inches: float) -> None:
    caption = fill(caption, int(inches * _LETTERS_AN_INCH * 1.1))
    axes.annotate(
        caption, (0, 1), (0, 8), "axes fraction", "offset points", color=_QUIET, size=8, va="bottom"
    )
    pad = 12 + 10 * len(caption.splitlines())
    axes.set_title(
        fill(title, int(inches * _LETTERS_AN_INCH * 0.85)), loc="left", size=10, weight="bold", pad=pad
    )


def _scale(drawn: DrawnAxis, axis: Axis) -> None:
    drawn.set_ticks([place for place, _ in axis.ticks], [text for _, text in axis.ticks])
    drawn.set_label_text(axis.label)


def _plot(axes: Axes, plot: Plot) -> None:
    blue, named = _SERIES[0][0], []
    if ribbon := plot.ribbon:
        axes.fill_between(ribbon.x, ribbon.low, ribbon.high, color=blue, alpha=0.13, linewidth=0)
    for line in plot.lines:
        colour, dashes = _style(line.series)
        drawn = axes.plot(
            line.x, line.y, color=colour, linestyle=dashes, linewidth=1 if line.series == GUIDE else 1.8
        )
        named += [(drawn[0], line.name)] * bool(line.name)
    if dots := plot.dots:
        axes.vlines(dots.x, dots.low, dots.high, color=blue, alpha=0.35, linewidth=2.5)
        axes.plot(dots.x, dots.y, "o", color=blue, clip_on=False)
    for place, text in plot.marks:
        axes.axvline(place, color=_QUIET, linestyle=":", linewidth=1)
        axes.annotate(text, (place, plot.y.high), (4, -4), textcoords="offset points", color=_QUIET, va="top")
    _scale(axes.xaxis, plot.x)
    _scale(axes.yaxis, plot.y)
    margin = (plot.y.high - plot.y.low) / 100  # keeps a line along the edge whole
    axes.set(xlim=(plot.x.low, plot.x.high), ylim=(plot.y.low - margin, plot.y.high + margin), axisbelow=True)
    axes.grid(axis="y", color=_LINE)
    if named:
        handles, names = zip(*named, strict=True)
        axes.legend(
            handles,
            names,
            title=plot.key,
            frameon=False,
            loc="upper center",
            bbox_to_anchor=(0.5, -0.18),
            ncols=3,
        )


def _ranking(axes: Axes, ranking: Ranking) -> None:
    for row, entry in enumerate(ranking.entries):
        colour = _style(entry.series)[0]
        if entry.interval is None:
            axes.barh(row, entry.value, height=0.5, color=colour)
        else:
            axes.hlines(row, *entry.interval, color=colour, alpha=0.35, linewidth=2.5)
            value = min(max(entry.value, ranking.axis.low), ranking.axis.high)
            axes.plot(value, row, "o", color=colour, clip_on=False)
        axes.annotate(entry.text, (1, row), (8, 0), ("axes fraction", "data"), "offset points", va="center")
    if ranking.axis.ticks:
        axes.axvline(ranking.guide, color=_QUIET, linestyle=":", linewidth=1, clip_on=False)
    _scale(axes.xaxis, ranking.axis)
    axes.set_yticks(
        range(len(ranking.entries)), [fill(entry.name, 32) for entry in ranking.entries], color=_INK
    )
    axes.set(xlim=(ranking.axis.low, ranking.axis.high), ylim=(len(ranking.entries) - 0.5, -0.5))


def paint_tree(tree: TreePicture) -> Figure:
    """From left to right, with a row for each leaf."""
    with rc_context(_SETTINGS):
        figure = ShownFigure(layout="constrained")
        axes = figure.add_subplot()
        leaves: list[int] = []
        _branch(axes, tree, tree.root, 0, leaves)
        axes.set(xlim=(-0.5, max(leaves) + 0.5), ylim=(len(leaves) - 0.5, -0.5))
        axes.set_axis_off()
        width = max(2.2 * (max(leaves) + 1), 5)
        figure.set_size_inches(width, 0.9 + 0.75 * len(leaves))
        _title(axes, tree.title, tree.caption, width - 0.4)
    return figure


def _branch(axes: Axes, tree: TreePicture, node: TreeNode, depth: int, leaves: list[int]) -> float:
    """Draws a node and all below it, adds its leaves' depths to `leaves`, and returns its row."""
    rows = [_branch(axes, tree, child, depth + 1, leaves) for child in node.children]
    row = (rows[0] + rows[-1]) / 2 if rows else len(leaves)
    for child in rows:
        axes.plot(
            [depth, depth + 0.5, depth + 0.5, depth + 1],
            [row, row, child, child],
            color="#b9c1cd",
            linewidth=1,
        )
    lines = [
        fill(shorten(node.condition or "All rows", 54, placeholder="…"), 28),
        fill(node.tally(tree.classes), 28),
    ]
    if not rows:
        leaves.append(depth)
        lines.append("Splits further …")
    if not rows and node.label:
        name, chance = tree.chance(node)
        lines[-1] = f"{name} {percent(chance)}\nDecides {node.label}"
    box = {"boxstyle": "round,pad=0.5", "facecolor": "white" if rows else "#f1f3f6", "edgecolor": "#b9c1cd"}
    axes.text(depth, row, "\n".join(lines), ha="center", va="center", size=8, bbox=box)
    return row
