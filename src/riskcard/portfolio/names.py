"""Which of several ids is the client, which is its other name, and which joins several clients."""

from collections.abc import Sequence

import polars as pl

from riskcard.portfolio.header_words import CLIENT_HEADER, PRIVATE_HEADER, header_words
from riskcard.schema.ids import counts_rows
from riskcard.schema.knowledge import Statement
from riskcard.schema.text import text_key
from riskcard.tables.levels import id_text
from riskcard.tables.raw import RawTable

# The share of names that may have several numbers. With more, the numbers are a client's loans or visits.
_NAMESAKES, _NAMESAKES_IF_DATED = 0.5, 0.1
_PANEL_ROWS = 20  # for each period; with fewer, a column may come once a period by chance


def find_client(
    table: RawTable, ids: Sequence[str], when: Sequence[str], knowledge: Sequence[Statement]
) -> str | None:
    """The likeliest id. Beside a name it is the client's number, since names may come twice."""
    if not ids:
        return None
    if not _is_party(ids[0]):
        return next((name for name in ids if _is_followed(table, name, when)), ids[0])
    if (name := _name(table, ids)) is None:
        return ids[0]
    spoken_of = [text_key(client) for item in knowledge for client, _ in item.subjects]
    for number in _numbers(table, ids):
        shared, joining = _with_several(table, name, number), _with_several(table, number, name)
        if shared.is_in(spoken_of).any():
            continue  # a statement takes such a name for one client
        if len(joining) and (not _is_party(number) or _side_by_side(table, number, name, when)):
            continue  # it joins several clients, as a branch does, and not one name's spellings
        if len(shared) <= (_NAMESAKES_IF_DATED if when else _NAMESAKES) * len(_paired(table, name)[0]):
            return number
        lasts = when and len(_with_several(table, number, *when))
        if _side_by_side(table, name, number, when) if lasts else _is_party(number):
            return number
    return name


def find_alias(table: RawTable, client: str, ids: Sequence[str]) -> str | None:
    """The name beside a number, or the number beside a name."""
    return _name(table, ids) if _is_numbered(table, client) else next(iter(_numbers(table, ids)), None)


def find_group(table: RawTable, client: str, ids: Sequence[str]) -> str | None:
    """The customer, where the id names a loan or a row and a customer has several. Of two, the wider."""
    sizes = {}
    for name in ids:
        if name != client and (_is_party(name) or PRIVATE_HEADER.search(header_words(name))):
            own, parties = _paired(table, client, name)
            if own.is_unique().all() and parties.n_unique() < len(parties):
                sizes[name] = parties.n_unique()
    return min(sizes, key=sizes.__getitem__, default=None)


def _is_followed(table: RawTable, name: str, when: Sequence[str]) -> bool:
    """Whether most of its values come back in later periods, and hardly any twice in one, as a panel's do."""
    if not when or (rows := len(_paired(table, name, *when)[0])) < 0.95 * len(table.lines):
        return False
    recurring = 2 * len(_with_several(table, name, *when)) > len(_paired(table, name)[0])
    return recurring and rows >= _PANEL_ROWS * len(_paired(table, *when)[0])


def _with_several(table: RawTable, name: str, *others: str) -> pl.Series:
    """Its values that come with several values of the others."""
    labels = _paired(table, name, *others)[0]
    return labels.filter(labels.is_duplicated()).unique()


def _side_by_side(table: RawTable, name: str, other: str, when: Sequence[str]) -> bool:
    """Whether the several that it has are mostly in one period, as accounts are and renewals are not."""
    labels, _, *periods = _paired(table, name, other, *when)
    together = labels.filter(pl.DataFrame([labels, *periods]).is_duplicated())
    return bool(when) and 2 * together.n_unique() > len(_with_several(table, name, other))


def _name(table: RawTable, ids: Sequence[str]) -> str | None:
    return next((name for name in ids if _is_party(name) and not _is_numbered(table, name)), None)


def _numbers(table: RawTable, ids: Sequence[str]) -> list[str]:
    """Those fit to show. A count of the rows would name other clients in the next table."""
    return [
        name
        for name in ids
        if _is_numbered(table, name)
        and not PRIVATE_HEADER.search(header_words(name))
        and (_is_party(name) or not counts_rows(id_text(table.column(name)).to_list()))
    ]


def _is_party(header: str) -> bool:
    return bool(CLIENT_HEADER.fullmatch(words := header_words(header)) or words == "name")


def _is_numbered(table: RawTable, name: str) -> bool:
    labels = id_text(table.column(name)).drop_nulls()
    return 2 * labels.str.contains(r"^[^\s@]*\d[^\s@]*$").sum() > len(labels)


def _paired(table: RawTable, *names: str) -> list[pl.Series]:
    """The columns' distinct combinations."""
    columns = [id_text(table.column(name)).str.to_lowercase() for name in names]
    return pl.DataFrame(columns).drop_nulls().unique().get_columns()
