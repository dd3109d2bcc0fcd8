"""Any method's exhibits as charts of a size that can be read."""

from collections import deque
from dataclasses import replace

import numpy as np

from riskcard.core.exhibits import Bars, Curves, Exhibit, Listing, TreeNode, TreePicture
from riskcard.core.fitted import FittedModel
from riskcard.errors import counted
from riskcard.report.charts.shapes import Entry, Line, Plot, Ranking, bars, number_axis
from riskcard.report.words import figure, spoken_schema
from riskcard.schema.text import heading
from riskcard.scorecard.bands import percent

Drawable = Plot | Ranking | Listing | TreePicture

_MOST_NODES, _MOST_DEPTH = 41, 5
_MOST_BARS, _MOST_ROWS, _FEW_LEVELS = 30, 300, 15


def exhibit_charts(fitted: FittedModel) -> list[Drawable]:
    return list(map(_drawable, replace(fitted, schema=spoken_schema(fitted.schema)).exhibits()))


def _drawable(exhibit: Exhibit) -> Drawable:
    exhibit = replace(exhibit, title=heading(exhibit.title))
    if isinstance(exhibit, Bars):
        order = np.argsort(-np.abs(exhibit.amounts), kind="stable")
        entries = [
            Entry(heading(exhibit.names[k]), exhibit.amounts[k], figure(exhibit.amounts[k])) for k in order
        ]
        return bars(exhibit.title, _cut(exhibit.caption, len(entries), _MOST_BARS), entries[:_MOST_BARS])
    if isinstance(exhibit, Curves):
        return _curves(exhibit)
    if isinstance(exhibit, TreePicture):
        return _top_of(exhibit)
    caption = _cut(exhibit.caption, len(exhibit.rows), _MOST_ROWS)
    return replace(exhibit, caption=caption, rows=exhibit.rows[:_MOST_ROWS])


def _cut(caption: str, count: int, most: int) -> str:
    return caption if count <= most else f"{caption} The first {most} of {count:,} are shown."


def _curves(exhibit: Curves) -> Plot | Ranking:
    if isinstance(exhibit.x[0], str):
        entries = [
            Entry("" if series else str(level), values[k], percent(values[k]), series=series)
            for k, level in enumerate(exhibit.x)
            for series, values in enumerate(exhibit.series.values())
        ]
        most = max(_MOST_BARS // len(exhibit.series), _FEW_LEVELS)  # whole levels, with every class of each
        ranking = bars(
            exhibit.title, _cut(exhibit.caption, len(exhibit.x), most), entries[: most * len(exhibit.series)]
        )
        return replace(ranking, key=tuple(exhibit.series))
    x = np.array(exhibit.x, dtype=np.float64)
    lines = [
        Line(x, np.nan_to_num(y), name, series) for series, (name, y) in enumerate(exhibit.series.items())
    ]
    heights = np.concatenate([[0.0], *(line.y for line in lines)])
    y_axis = number_axis("", heights.min(), heights.max(), widen=True, show="{:.3g}".format)
    return Plot(exhibit.title, exhibit.caption, number_axis("", x.min(), x.max()), y_axis, lines)


def _top_of(tree: TreePicture) -> TreePicture:
    """The tree, opened level by level while it fits on a page. A node left closed has no label."""
    opened, room, closed = set(), _MOST_NODES - 1, 0
    waiting = deque([(tree.root, 0)])
    while waiting:
        node, depth = waiting.popleft()
        if depth == 0 or (len(node.children) <= room and depth < _MOST_DEPTH):
            opened.add(id(node))
            room -= len(node.children)
            waiting.extend((child, depth + 1) for child in node.children)
        else:
            closed += bool(node.children)

    def copy(node: TreeNode) -> TreeNode:
        if id(node) in opened or not node.children:
            return replace(node, children=[copy(child) for child in node.children])
        return replace(node, label="", children=())

    more = f" Only the top is drawn: the tree goes on below {counted(closed, 'node')}."
    return replace(tree, caption=tree.caption + more * bool(closed), root=copy(tree.root))
