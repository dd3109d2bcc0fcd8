"""What colleagues know about clients, and which rows each statement is about."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.errors import RiskcardError, suggestion, unknown
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.schema.factors import Factors, Group, factor_named, factor_position, judged_factors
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

    # The table that these rows were taken from, and which they are. Names are read there, and only once.
    _whole: "tuple[Clients, NDArray[Any]] | None" = field(default=None, init=False, repr=False)

    def take(self, rows: NDArray[Any]) -> "Clients":
        part = Clients(self.ids[rows], None if self.periods is None else self.periods[rows])
        object.__setattr__(part, "_whole", (self, rows))
        return part

    def are(self, ids: Any, periods: Any) -> bool:
        """Whether these are its very arrays."""
        return self.ids is ids and self.periods is periods

    @cached_property
    def codes(self) -> Ints:
        """A number per client. A row with no id is a client of its own."""
        numbers = self.ids if self.ids.dtype.kind in "iuf" else self._places[1]
        return np.unique(numbers, return_inverse=True, equal_nan=False)[1].astype(np.int64)

    @property
    def repeat(self) -> bool:
        """Whether some client has several rows."""
        return bool(self.codes.max() + 1 < len(self.ids))

    @cached_property
    def _keys(self) -> dict[Any, str]:
        return {cell: text_key(cell) for cell in set(self.ids.tolist()) if not is_blank(cell)}

    @cached_property
    def by_case(self) -> bool:
        """Whether the table shows that ids which differ only in letter case are different clients."""
        if self._whole is not None:
            return self._whole[0].by_case
        if self.ids.dtype.kind in "iuf" or len(set(self._keys.values())) == len(self._keys):
            return False
        return case_tells_apart(self.ids.tolist(), None if self.periods is None else self.periods.tolist())

    @cached_property
    def _places(self) -> tuple[dict[str, float], Floats]:
        """Each client's place in alphabetical order, by its key and by row. NaN for a row with no id."""
        if self._whole is not None:
            places, by_row = self._whole[0]._places
            return places, by_row[self._whole[1]]
        keys = {cell: id_key(cell, True) for cell in self._keys} if self.by_case else self._keys
        places = {key: float(k) for k, key in enumerate(sorted(set(keys.values())))}
        by_cell = {cell: places[key] for cell, key in keys.items()}
        return places, np.array([*map(by_cell.get, self.ids.tolist())], dtype=np.float64)

    @cached_property
    def times(self) -> Floats | None:
        if self._whole is not None and (times := self._whole[0].times) is not None:
            return times[self._whole[1]]
        return None if self.periods is None else period_order(self.periods.tolist())

    def _rows(self, client: Name) -> Ints:
        places, by_row = self._places
        return np.flatnonzero(by_row == places.get(id_key(client, self.by_case), np.nan))

    def __contains__(self, client: Name) -> bool:
        return bool(len(self._rows(client)))

    def lack(self, client: Name, subject: str, aliases: Iterable[str] = ()) -> str:
        """The words for a client that is not here."""
        hint = suggestion(client, dict.fromkeys([*self.ids.tolist(), *aliases]))
        return f"{subject} names the unknown client {as_text(client)!r}. {hint}"

    def rows_of(self, client: Name, period: Name | None, subject: str = "A statement") -> Ints:
        """The client's rows in that period, or in its latest. With no periods, all its rows."""
        if not len(rows := self._rows(client)):
            raise RiskcardError(self.lack(client, subject), "unknown_client")
        if self.periods is None or self.times is None:
            if period is not None:
                raise RiskcardError(
                    f"{subject} names the period {period!r}, but the data have no periods.", "statement"
                )
            return rows
        if period is None:
            times = np.fmax(self.times[rows], -np.inf)
            return rows[times == times.max()]
        labels = self.periods[rows].tolist()
        matches = np.array([text_key(label) == text_key(period) for label in labels])
        if not matches.any():
            times = period_order([*map(as_text, labels), as_text(period)])
            matches = times[:-1] == times[-1]
        if not matches.any():
            raise RiskcardError(
                f"{subject} names {as_text(client)!r} in {as_text(period)!r}, but there is no such row. "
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
