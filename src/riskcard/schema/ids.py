"""When two ids name one client: letter case may be part of an id, as in 001Qx00a, and so may zeros."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from riskcard.schema.text import FULL_WIDTH, as_text, is_blank, text_key

LEADING_ZEROS = r"^0+([0-9]+)$"  # which a spreadsheet drops from an id when it saves a file
_MOSTLY = 0.6
_LEAST_CLASHES = 3


def id_key(cell: object, by_case: bool) -> str:
    return as_text(cell).translate(FULL_WIDTH) if by_case else text_key(cell)


def without_zeros(name: str) -> str:
    return re.sub(LEADING_ZEROS, r"\1", name) if name.startswith("0") else name


def across_tables(*tables: Iterable[str]) -> Callable[[str], str]:
    """What to match these tables' ids by. 007 in one is 7 in another, unless one tells the two apart."""
    apart = any(len({*map(without_zeros, names)}) < len(names) for names in map(set, tables))
    return str if apart else without_zeros


def case_tells_apart(ids: Sequence[Any], periods: Sequence[Any] | None = None) -> bool:
    """Ids clash but for their case, and are machine-made or stand side by side in a period."""
    spellings: dict[str, set[str]] = defaultdict(set)
    for cell in {cell for cell in set(ids) if not is_blank(cell)}:
        spellings[text_key(cell)].add(id_key(cell, True))
    if not (clashes := {key for key, own in spellings.items() if len(own) > 1}):
        return False
    every = [spelling for own in spellings.values() for spelling in own]
    if sum(map(_is_token, every)) > _MOSTLY * len(every):
        return True
    together: dict[tuple[str, Any], set[str]] = defaultdict(set)
    for cell, period in zip(ids, periods or (), strict=False):
        if (key := text_key(cell)) in clashes:
            together[key, period].add(id_key(cell, True))
    shared = [key for (key, _), own in together.items() if len(own) > 1]
    return len(shared) >= _LEAST_CLASHES and len(set(shared)) > _MOSTLY * len(clashes)


def _is_token(spelling: str) -> bool:
    """Letters of both cases among digits, in a mix that nobody types."""
    typed = re.fullmatch(r"(?:[A-Z]?[a-z]+|[A-Z]+|[A-Z][a-z]+(?:[A-Z][a-z]+)+)?[\W\d_]*[A-Za-z]?", spelling)
    mixed = spelling not in (spelling.lower(), spelling.upper())
    return mixed and not typed and " " not in spelling and any(map(str.isdigit, spelling))


def counts_rows(ids: Sequence[Any]) -> bool:
    """Whether these only count the rows from 0 or 1, as those of any other table would."""
    names = {without_zeros(as_text(name)) for name in ids}
    return any(names == set(map(str, range(first, first + len(ids)))) for first in (0, 1))
