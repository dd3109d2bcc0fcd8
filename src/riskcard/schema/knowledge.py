"""What colleagues know about clients, and which rows each statement is about."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.errors import RiskcardError, suggestion, unknown
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.schema.factors import Factors, Group, factor_named, factor_position, judged_factors
from riskcard.schema.frame import code_text
from riskcard.schema.ids import case_tells_apart, id_key
from riskcard.schema.periods import period_order
from riskcard.schema.text import as_text, is_blank, text_key

Name = str | int | float


@dataclass(frozen=True)
class Riskier:
    """A statement that one client is riskier than another on a factor.

    Parameters
    ----------
    factor : str
        The factor's name or label.
    riskier, safer : str or number
        The two clients, as `ids` or X's index names them.
    period : str or number, optional
        Defaults to a client's latest or, if the data have no periods, to the mean of its rows.
    safer_period : str or number, optional
        The safer client's period. Defaults to `period`.
    expert : str, optional
        Who said so. Trust is learnt for each expert, and statements with none count as one expert's.
    beforehand : bool, default False
        Whether it was said before the outcome was known. Only a factor with no column asks.

    Examples
    --------
    >>> import riskcard
    >>> print(riskcard.Riskier("finance", "Acme", "Globex", period="Q1 2004"))
    Acme (Q1 2004) is riskier than Globex (Q1 2004) on finance
    """

    factor: str
    riskier: Name
    safer: Name
    period: Name | None = None
    safer_period: Name | None = None
    expert: str | None = None
    beforehand: bool = False

    @property
    def subjects(self) -> list[tuple[Name, Name | None]]:
        later = self.period if self.safer_period is None else self.safer_period
        return [(self.riskier, self.period), (self.safer, later)]

    def __str__(self) -> str:
        riskier, safer = (_dated(*subject) for subject in self.subjects)
        return f"{riskier} is riskier than {safer} on {self.factor}"


@dataclass(frozen=True)
class KnownLevel:
    """A statement that a client is at one of a factor's levels.

    Parameters
    ----------
    factor : str
        The factor's name or label.
    client : str or number
        As `ids` or X's index names it.
    level : str
        One of the factor's `levels`.
    period : str or number, optional
        Defaults to a client's latest or, if the data have no periods, to the mean of its rows.
    expert : str, optional
        Who said so. Trust is learnt for each expert, and statements with none count as one expert's.
    beforehand : bool, default False
        Whether it was said before the outcome was known. Only a factor with no column asks.

    Examples
    --------
    >>> import riskcard
    >>> print(riskcard.KnownLevel("finance", "Acme", "High"))
    Acme is 'High' on finance
    """

    factor: str
    client: Name
    level: str
    period: Name | None = None
    expert: str | None = None
    beforehand: bool = False

    @property
    def subjects(self) -> list[tuple[Name, Name | None]]:
        return [(self.client, self.period)]

    def __str__(self) -> str:
        return f"{_dated(self.client, self.period)} is {self.level!r} on {self.factor}"


@dataclass(frozen=True)
class KnownValue:
    """A statement that a client's factor score is known.

    Parameters
    ----------
    factor : str
        The factor's name or label.
    client : str or number
        As `ids` or X's index names it.
    value : float
        The score, in log-odds from the average client.
    period : str or number, optional
        Defaults to a client's latest or, if the data have no periods, to the mean of its rows.
    expert : str, optional
        Who said so. Trust is learnt for each expert, and statements with none count as one expert's.
    beforehand : bool, default False
        Whether it was said before the outcome was known. Only a factor with no column asks.

    Examples
    --------
    >>> import riskcard
    >>> print(riskcard.KnownValue("finance", "Acme", -0.8))
    Acme scores -0.8 on finance
    """

    factor: str
    client: Name
    value: float
    period: Name | None = None
    expert: str | None = None
    beforehand: bool = False

    @property
    def subjects(self) -> list[tuple[Name, Name | None]]:
        return [(self.client, self.period)]

    def __str__(self) -> str:
        return f"{_dated(self.client, self.period)} scores {self.value:g} on {self.factor}"


Statement = Riskier | KnownLevel | KnownValue


def expert_name(statement: Statement) -> str | None:
    return None if statement.expert is None else as_text(statement.expert) or None


def expert_key(statement: Statement) -> str:
    """Equal for one expert's statements, and empty where none is named."""
    return "" if statement.expert is None else text_key(statement.expert)


def _dated(client: Name, period: Name | None) -> str:
    return as_text(client) if period is None else f"{as_text(client)} ({as_text(period)})"


@dataclass(frozen=True, eq=False)
class Clients:
    """Whose each row of a table is, and from which period."""

    ids: NDArray[Any]
    periods: NDArray[Any] | None = None

    def take(self, rows: NDArray[Any]) -> "Clients":
        return Clients(self.ids[rows], None if self.periods is None else self.periods[rows])

    @cached_property
    def codes(self) -> Ints:
        """A number per client. A row with no id is a client of its own."""
        if self.ids.dtype.kind in "iuf":
            codes = self.ids
        elif self.by_case:
            cells = self.ids.tolist()
            order = sorted({id_key(cell, True) for cell in set(cells) if not is_blank(cell)})
            place = {key: float(i) for i, key in enumerate(order)}
            codes = np.array([place.get(id_key(cell, True), np.nan) for cell in cells])
        else:
            codes = self._loose[0]
        return np.unique(codes, return_inverse=True, equal_nan=False)[1].astype(np.int64)

    @cached_property
    def _loose(self) -> tuple[Floats, tuple[str, ...]]:
        return code_text(self.ids.tolist(), blank=is_blank)

    @cached_property
    def by_case(self) -> bool:
        """Whether the table shows that ids which differ only in letter case are different clients."""
        if self.ids.dtype.kind in "iuf" or len(set(self.ids.tolist())) == len(self._loose[1]):
            return False
        return case_tells_apart(self.ids.tolist(), None if self.periods is None else self.periods.tolist())

    @cached_property
    def times(self) -> Floats | None:
        return None if self.periods is None else period_order(self.periods.tolist())

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, client in enumerate(self.ids.tolist()):
            if not is_blank(client):
                rows.setdefault(id_key(client, self.by_case), []).append(row)
        return rows

    def __contains__(self, client: Name) -> bool:
        return id_key(client, self.by_case) in self._rows

    def rows_of(self, client: Name, period: Name | None) -> Ints:
        """The client's rows in that period, or in its latest. With no periods, all its rows."""
        if client not in self:
            hint = suggestion(client, dict.fromkeys(self.ids.tolist()))
            raise RiskcardError(
                f"A statement names the unknown client {as_text(client)!r}. {hint}", "unknown_client"
            )
        rows = np.array(self._rows[id_key(client, self.by_case)], dtype=np.int64)
        if self.periods is None or self.times is None:
            if period is not None:
                raise RiskcardError(
                    f"A statement names the period {period!r}, but the data have no periods.", "statement"
                )
            return rows
        if period is None:
            times = np.nan_to_num(self.times[rows], nan=-np.inf)
            return rows[times == times.max()]
        labels = self.periods[rows].tolist()
        matches = np.array([text_key(label) == text_key(period) for label in labels])
        if not matches.any():
            times = period_order([*map(as_text, labels), as_text(period)])
            matches = times[:-1] == times[-1]
        if not matches.any():
            raise RiskcardError(
                f"A statement names {as_text(client)!r} in {as_text(period)!r}, but there is no such row. "
                f"{suggestion(period, labels)}",
                "unknown_client",
            )
        return rows[matches]


@dataclass(frozen=True, eq=False)
class Placed:
    """A statement matched to a factor and to rows: one set of rows per client it names."""

    statement: Statement
    group: int
    rows: tuple[Ints, ...]
    level: int | None = None  # for a KnownLevel, its position among the factor's levels


def as_statements(knowledge: Any) -> list[Statement]:
    """A model's `knowledge`, checked."""
    if knowledge is None:
        return []
    if not isinstance(knowledge, Collection) or isinstance(knowledge, str):
        raise RiskcardError(f"knowledge must be a list of statements, not {knowledge!r}.")
    for item in knowledge:
        if not isinstance(item, Statement):
            raise RiskcardError(f"Knowledge holds {item!r}; use Riskier, KnownLevel or KnownValue.")
        if isinstance(item, KnownValue) and not (isinstance(item.value, Real) and np.isfinite(item.value)):
            raise RiskcardError(f"The known value of {item.client!r} must be a number, not {item.value!r}.")
        if not isinstance(item.beforehand, bool | np.bool_):
            raise RiskcardError(f"beforehand must be true or false, not {item.beforehand!r}, in '{item}'.")
    return list(knowledge)


def place_statements(
    knowledge: Sequence[Statement], groups: Sequence[Group], clients: Clients
) -> list[Placed]:
    """Match every statement, or raise an error that names what is unknown."""
    placed = []
    for statement in knowledge:
        g = factor_position(statement.factor, groups)
        rows = tuple(clients.rows_of(*subject) for subject in statement.subjects)
        if len(rows) == 2 and np.array_equal(*rows):
            raise RiskcardError(f"The statement '{statement}' compares a client with itself.", "statement")
        level = None
        if isinstance(statement, KnownLevel):
            keys = [text_key(name) for name in groups[g].levels]
            if text_key(statement.level) not in keys:
                raise unknown(f"{statement.factor!r} level", statement.level, groups[g].levels)
            level = keys.index(text_key(statement.level))
        placed.append(Placed(statement, g, rows, level))
    return placed


def about_columns(knowledge: Sequence[Statement], factors: Factors | None) -> list[Statement]:
    """Without those on a factor with no column, which reach a model as that factor's scores."""
    if not (judged := judged_factors(factors)):
        return list(knowledge)
    left_out = {name for name in {item.factor for item in knowledge} if factor_named(name, factors) in judged}
    return [item for item in knowledge if item.factor not in left_out]


def statements_within(knowledge: Sequence[Statement], clients: Clients, kept: Flags) -> list[Statement]:
    """The statements that concern only the kept rows, as a fold may use them."""
    return [
        statement
        for statement in knowledge
        if all(kept[clients.rows_of(*subject)].all() for subject in statement.subjects)
    ]


def statements_about(knowledge: Sequence[Statement], clients: Clients) -> list[Statement]:
    """The statements whose clients, in the periods named, are all among these."""

    def is_here(statement: Statement) -> bool:
        try:
            return all(len(clients.rows_of(*subject)) for subject in statement.subjects)
        except RiskcardError as error:
            if error.code != "unknown_client":
                raise
            return False

    return [s for s in knowledge if all(client in clients for client, _ in s.subjects) and is_here(s)]
