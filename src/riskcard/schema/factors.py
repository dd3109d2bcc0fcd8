"""Risk factors, the paper's hidden variables, and the directions stated for inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from riskcard.errors import RiskcardError, unknown
from riskcard.messages import Remedy
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Schema
from riskcard.schema.text import loose_key, match_name, text_key

LEVELS = ("Low", "Average", "High")


@dataclass(frozen=True)
class Factor:
    """A group of inputs that is scored as one risk factor.

    Parameters
    ----------
    inputs : list of str, optional
        Column names. With none, statements give its scores, and it needs `riskcard.fit`.
    label : str, optional
        What scorecards call it. Defaults to its name in `factors`.
    levels : list of str, default ("Low", "Average", "High")
        Two or more words for its score, lowest risk first.
    odds_ratio : float, optional
        With no inputs: how many times the odds at its last level are those at its first, until outcomes
        tell. Defaults to 2.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> price = riskcard.Factor(["price_vs_market", "price_increase"], "Pricing", ["Cheap", "Fair", "Dear"])
    >>> model = riskcard.RiskModel(factors={"price": price}).fit(X, y)
    >>> model.card_.factors[0].levels
    ('Cheap', 'Fair', 'Dear')
    """

    inputs: Sequence[str] = ()
    label: str | None = None
    levels: Sequence[str] = LEVELS
    odds_ratio: float | None = None


Factors = Mapping[str, Factor | Sequence[str]]


@dataclass(frozen=True)
class Group:
    """A factor matched to a schema."""

    name: str
    label: str
    levels: tuple[str, ...]
    columns: tuple[int, ...]


def _as_factors(factors: Factors | None) -> dict[str, Factor]:
    if factors is None:
        return {}
    if not isinstance(factors, Mapping):
        raise RiskcardError(f"factors must be a dict of each factor's inputs, not {factors!r}.")
    return {
        name: given if isinstance(given, Factor) else Factor([given] if isinstance(given, str) else given)
        for name, given in factors.items()
    }


def judged_factors(factors: Factors | None) -> dict[str, Factor]:
    """Those with no column."""
    return {name: factor for name, factor in _as_factors(factors).items() if not len(factor.inputs)}


def factor_named(name: str, factors: Factors | None) -> str | None:
    """Of the user's factors, the one with this name, or else this label."""
    labels = {factor.label or own: own for own, factor in _as_factors(factors).items()}
    return match_name(str(name), _as_factors(factors)) or labels.get(match_name(str(name), labels) or "")


def factor_inputs(factors: Factors | None) -> list[str]:
    """Every input that a factor names."""
    return [name for factor in _as_factors(factors).values() for name in factor.inputs]


def group_inputs(factors: Factors | None, schema: Schema, spoken_of: Sequence[str] = ()) -> list[Group]:
    """The user's factors, then a factor of its own for each input that none of them names.

    A column that is not in use, as can happen in a single fold, has an empty factor if it is `spoken_of`.
    """
    groups = []
    for name, factor in _as_factors(factors).items():
        if not len(factor.inputs) and name not in schema.names_in:
            raise RiskcardError(
                f"Factor {name!r} has no inputs. Such a factor is scored by clients' names, which takes "
                "riskcard.fit and riskcard.score.",
                "spec",
            )
        if len(set(map(text_key, factor.levels))) < max(2, len(factor.levels)):
            raise RiskcardError(f"Factor {name!r} needs two or more levels, all different.", "spec")
        inputs = factor.inputs if len(factor.inputs) else [name]  # the column that statements made
        columns = tuple(j for j in dict.fromkeys(map(schema.position, inputs)) if j is not None)
        groups.append(Group(name, factor.label or name, tuple(factor.levels), columns))
    grouped = {j for group in groups for j in group.columns}
    taken = {text_key(group.name) for group in groups}
    for j, name in enumerate(schema.names):
        if j not in grouped:
            if taken and text_key(name) in taken:
                raise RiskcardError(
                    f"{name!r} names both a factor and an input outside it. Rename one.", "spec", [name]
                )
            groups.append(Group(name, name, LEVELS, (j,)))
    if spoken_of:
        known = {loose_key(name) for group in groups for name in (group.name, group.label)}
        wanted = set(map(loose_key, spoken_of)) - known - set(map(loose_key, factor_inputs(factors)))
        groups += [Group(name, name, LEVELS, ()) for name in schema.names_in if loose_key(name) in wanted]
    return groups


def factor_position(name: str, groups: Sequence[Group]) -> int:
    """Of the factor with this name, or else this label."""
    for names in ([group.name for group in groups], [group.label for group in groups]):
        if (found := match_name(str(name), names)) is not None:
            return names.index(found)
    raise unknown("factor", name, [group.name for group in groups])


def direction_signs(directions: Mapping[str, str] | None, schema: Schema) -> Floats:
    """+1 where more of an input never lowers the risk, −1 where it never raises it, else 0."""
    if not isinstance(directions, Mapping | None):
        raise RiskcardError(f"directions must be a dict of '+' or '-' by input, not {directions!r}.")
    signs = np.zeros(len(schema.columns))
    for name, direction in (directions or {}).items():
        if direction not in ("+", "-"):
            raise RiskcardError(
                f"The direction of {name!r} must be '+' or '-', not {direction!r}.", "spec", [name]
            )
        if (j := schema.position(name)) is None:
            continue
        if schema.is_category[j] and schema.level_counts[j] > 1:
            raise RiskcardError(
                f"{name!r} has a direction, but its levels have no order.",
                "unordered",
                [schema.names[j]],
                Remedy("List them in order", "types"),
            )
        signs[j] = 1.0 if direction == "+" else -1.0
    return signs


@cache
def level_cuts(count: int) -> tuple[float, ...]:
    """Where one level ends and the next begins, in spreads of the factor's score about its mean.

    Each level would hold an equal share of clients if the score were normal.
    """
    return tuple(NormalDist().inv_cdf(k / count) for k in range(1, count))
