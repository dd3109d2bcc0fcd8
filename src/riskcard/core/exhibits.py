"""What a fitted method has to show, as plain data that any view can draw."""

from collections.abc import Sequence
from dataclasses import dataclass

from riskcard.errors import counted


@dataclass(frozen=True)
class Listing:
    """A table, such as odds ratios or rules."""

    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | float]]


@dataclass(frozen=True)
class Bars:
    """One amount per name, such as importances."""

    title: str
    caption: str
    names: Sequence[str]
    amounts: Sequence[float]


@dataclass(frozen=True)
class Curves:
    """Named series over one input, such as densities by class. `x` holds level names for text."""

    title: str
    caption: str
    x: Sequence[float] | Sequence[str]
    series: dict[str, Sequence[float]]


@dataclass(frozen=True)
class TreeNode:
    condition: str  # what sends a row here from the parent; empty at the root
    label: str  # the class this node decides for
    rows: float
    probabilities: Sequence[float]  # as the model gives them, which may be smoothed
    children: Sequence["TreeNode"] = ()
    counts: Sequence[float] = ()  # of each class among its training rows
    number: int = 1  # by which tables cite it

    def tally(self, classes: Sequence[str]) -> str:
        """Such as "13 rows: 2 “no”, 11 “yes”"."""
        parts = [
            f"{count:,.0f} “{name}”"
            for count, name in zip(self.counts, classes, strict=False)
            if count >= 0.5
        ]
        return counted(self.rows, "row") + (f": {', '.join(parts)}" if parts else "")


@dataclass(frozen=True)
class TreePicture:
    title: str
    caption: str
    classes: Sequence[str]
    root: TreeNode
    event: int | None = None  # the class whose probability is the risk

    def chance(self, node: TreeNode) -> tuple[str, float]:
        """The one figure that the model gives a leaf, with its name."""
        if self.event is not None:
            return "Model's risk", node.probabilities[self.event]
        return f"Model's chance of {node.label}", node.probabilities[self.classes.index(node.label)]


Exhibit = Listing | Bars | Curves | TreePicture
