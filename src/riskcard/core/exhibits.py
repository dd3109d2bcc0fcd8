"""What a fitted method has to show, as plain data that any view can draw."""

from collections.abc import Sequence
from dataclasses import dataclass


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
    probabilities: Sequence[float]
    children: Sequence["TreeNode"] = ()


@dataclass(frozen=True)
class TreePicture:
    title: str
    caption: str
    classes: Sequence[str]
    root: TreeNode


Exhibit = Listing | Bars | Curves | TreePicture
