"""The spec: everything a user can say about a table and the model to fit to it."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from riskcard.schema.factors import Factor
from riskcard.schema.knowledge import Name, Statement
from riskcard.schema.periods import DateOrder
from riskcard.schema.text import text_key

# The keys that each name one column.
ROLES = ("target", "id", "alias", "group", "period", "subperiod", "time", "start", "weight", "value", "owner")


def _distinct(names: Sequence[str], *, what: str = "names") -> tuple[str, ...]:
    if len(set(map(text_key, names)) - {""}) < max(2, len(names)):
        raise ValueError(f"needs two or more {what}, all different")
    return tuple(names)


def _whole_factor(factor: Factor) -> Factor:
    if factor.odds_ratio is not None and (factor.inputs or not 1 < factor.odds_ratio <= 1000):
        raise ValueError("takes an odds_ratio only if it has no inputs, and then one above 1 and up to 1000")
    if not factor.inputs and len(factor.levels) > 20:
        raise ValueError("has no inputs, and can then have at most 20 levels")
    return replace(factor, inputs=tuple(factor.inputs), levels=_distinct(factor.levels, what="levels"))


Levels = Annotated[tuple[str, ...], AfterValidator(_distinct)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class FileOptions(_Section):
    """Settles what a file leaves ambiguous."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: DateOrder | None = None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f"must name an encoding, such as utf-8 or windows-1252, not {name!r}") from None
        return name

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        separator = "\t" if separator.lower() in ("tab", "\\t") else separator
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0' or separator.isalnum():
            raise ValueError(f"must be one character, such as ';', or the word tab, not {separator!r}")
        return separator


class Costs(_Section):
    missed: float = Field(gt=0)
    false_alarm: float = Field(gt=0)


class Bands(_Section):
    """The names of the risk bands, and the risks at which they begin.

    Parameters
    ----------
    names : tuple of str, default ("Low", "Medium", "High")
        Two or more, lowest risk first.
    cuts : tuple of float, optional
        The rising risks at which each later band begins. A risk equal to a cut is in the higher band.
        By default they follow from the model's threshold or costs, or else lie around the average risk.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> bands = riskcard.Bands(names=("Leave", "Call"), cuts=(0.6,))
    >>> sorted(set(riskcard.scorecards(riskcard.RiskModel().fit(X, y), X, bands=bands)["band"]))
    ['Call', 'Leave']
    """

    names: Levels = ("Low", "Medium", "High")
    cuts: tuple[float, ...] | None = None

    @model_validator(mode="after")
    def _cuts_fit_names(self) -> Self:
        if self.cuts is None:
            return self
        if len(self.cuts) != len(self.names) - 1:
            raise ValueError(
                f"needs one cut fewer than names, but has {len(self.cuts)} and {len(self.names)}"
            )
        if not all(low < high for low, high in pairwise((0, *self.cuts, 1))):
            raise ValueError("needs cuts that rise and lie between 0 and 1, such as [0.2, 0.5]")
        return self


class PointsOptions(_Section):
    """`PointsModel` has the defaults."""

    base: float | None = None
    odds: float | None = Field(default=None, gt=0)
    pdo: float | None = Field(default=None, ge=1)
    rules: int | None = Field(default=None, ge=1)


class Override(_Section):
    """A band that a person sets for a client, from a period on."""

    client: Name
    band: str
    reason: str
    period: Name | None = None  # defaults to the client's latest


class ValidationOptions(_Section):
    scheme: Literal["repeated", "loo", "forward"] | None = None  # repeated, unless a challenge changes it
    skip_challenge: tuple[Literal["copies", "interpolated", "similar"], ...] = ()
    folds: int | None = Field(default=None, ge=2)
    repeats: int | None = Field(default=None, ge=1, le=1000)


# How a panel gives its outcome: an end date, today's status, an end marked in its period, or row by row.
Layout = Literal["date", "status", "flag", "written"]
Noun = Annotated[str, Field(pattern=r"^\p{L}[\p{L} -]{0,29}$")]


class Spec(_Section):
    target: str | None = None
    event: bool | Name | None = None
    also_event: tuple[str, ...] = ()  # other outcomes that count as the event
    pending: tuple[str, ...] = ()  # outcomes that mean "not known yet"
    id: str | None = None
    alias: str | None = None  # a second name, which is only shown
    group: str | None = None
    period: str | None = None
    subperiod: str | None = None  # the quarter, month or week, where `period` holds years
    outcome_as: Layout | None = None  # judged from the values, unless given
    last_period: Literal["finished", "unfinished"] | None = None  # likewise
    horizon: float | None = Field(default=None, gt=0, lt=2**31)  # in the units of `time`, or in periods
    time: str | None = None  # how long each row was followed or, with `start`, until when
    start: str | None = None  # the date from which it was followed
    as_of: str | None = None  # the date on which follow-up stops; by default the table's latest
    weight: str | None = None
    value: str | None = None
    owner: str | None = None
    capacity: int | None = Field(default=None, ge=1)
    noun: Noun | tuple[Noun, Noun] = "client"  # what a row is about; a pair gives an irregular plural
    method: str = "risk"
    base_rate: float | None = Field(default=None, gt=0, lt=1)
    threshold: float | None = Field(default=None, gt=0, lt=1)
    ignore: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()  # audited for fairness, and never inputs
    actionable: tuple[str, ...] = ()
    accept_shift: tuple[str, ...] = ()
    history: tuple[str, ...] = ()  # each adds its change since the client's earlier rows
    costs: Costs | None = None
    bands: Bands = Bands()
    file: FileOptions = FileOptions()
    validation: ValidationOptions = ValidationOptions()
    points: PointsOptions = PointsOptions()
    bins: dict[str, tuple[float | str | tuple[str, ...], ...]] = {}  # cuts, or groups of levels
    types: dict[str, Literal["number", "category"] | Levels] = {}  # a list gives levels in order
    codes: dict[str, tuple[float, ...]] = {}
    derived: dict[str, str] = {}  # formulas, by the name of the input that each adds
    factors: dict[str, Annotated[Factor, AfterValidator(_whole_factor)]] = {}
    directions: dict[str, Literal["+", "-"]] = {}
    knowledge: tuple[Statement, ...] = ()
    skip_absent: bool = False  # whether what names a client that the table lacks is set aside, or refused
    overrides: tuple[Override, ...] = ()
    settings: dict[str, Any] = {}  # arguments of the method's estimator

    @property
    def timed(self) -> bool:
        return self.time is not None or self.start is not None

    @property
    def nouns(self) -> tuple[str, str]:
        """One, and several."""
        if not isinstance(self.noun, str):
            return self.noun
        stem = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|ch|sh)$", r"\1e", self.noun))
        return self.noun, f"{stem}s"

    @field_validator("settings")
    @classmethod
    def _storable(cls, settings: dict[str, Any]) -> dict[str, Any]:
        try:
            return json.loads(json.dumps(settings, allow_nan=False))
        except (TypeError, ValueError):
            raise ValueError("can hold only text, finite numbers, true, false, lists and tables") from None

    @field_validator("factors", "types", "codes", "derived", "bins", "directions")
    @classmethod
    def _named_once(cls, entries: dict[str, Any]) -> dict[str, Any]:
        first_with: dict[str, str] = {}
        for name in entries:
            if (other := first_with.setdefault(text_key(name), name)) != name:
                raise ValueError(f"has both {other!r} and {name!r}, which are one name")
        return entries
