"""When two pieces of a user's text mean the same thing. Files, frames and estimators all ask here."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from numbers import Real

# Blank in any column. `NA` and `None` are not here: they may be North America, or a plan.
BLANKS = frozenset({"", "n/a", "#n/a", "<na>", "(blank)", "null", "(null)", "nan", "nat", "\\n"})
# Blank where a number, a date, or yes or no is due.
WIDER_BLANKS = BLANKS | {
    *("na", "n.a.", "n.a", "none", "nil", "missing", "unknown", "not available", "tbd"),
    *("-", "--", "---", "–", "—", ".", "..", "?"),
}
_NO_AND_YES = (("no", "yes"), ("false", "true"), ("n", "y"), ("0", "1"), ("f", "t"))
TRUTHS = {word: bool(truth) for pair in _NO_AND_YES for truth, word in enumerate(pair)}


def is_empty(cell: object) -> bool:
    """None, NaN, pandas' NA and NaT, or text that is only spaces."""
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def is_blank(cell: object) -> bool:
    """Empty, or a word for that such as `n/a`."""
    return cell.strip().lower() in BLANKS if isinstance(cell, str) else is_empty(cell)


def as_text(cell: object) -> str:
    """A cell as a person would write it: single spaces, and 3 for 3.0."""
    if isinstance(cell, Real) and not isinstance(cell, int) and float(cell).is_integer():
        return str(int(float(cell)))
    return " ".join(str(cell).split())


def text_key(cell: object) -> str:
    """Levels, labels and client ids match when their keys are equal."""
    return as_text(cell).lower()


def no_and_yes(levels: Iterable[str]) -> tuple[str, ...]:
    """The two proper spellings, if the levels are all ways to say no, yes or blank. Otherwise ()."""
    keys = set(map(text_key, levels)) - (WIDER_BLANKS - {"none", "unknown"})
    if not keys <= TRUTHS.keys() or len({TRUTHS[key] for key in keys}) < 2:
        return ()
    for pair in _NO_AND_YES[:-1]:
        if keys == set(pair):
            return pair
    return ("false", "true") if keys & {"true", "false", "t", "f"} else ("no", "yes")


def level_spellings(levels: Sequence[str], ordered: bool) -> tuple[dict[str, str], frozenset[str]]:
    """For a column with these levels: the level that each key stands for, and the keys that are blank."""
    known = {text_key(level): level for level in levels}
    if len(known) == 2 and no_and_yes(known):
        by_truth = {TRUTHS[key]: level for key, level in known.items()}
        return {key: by_truth[truth] for key, truth in TRUTHS.items()}, WIDER_BLANKS
    return known, frozenset((BLANKS | {"na"} if ordered else BLANKS) - known.keys())


def loose_key(name: object) -> str:
    """Equal for `Revenue Growth` and `revenue_growth`."""
    return re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", as_text(name)).lower())


def match_names(names: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """The column that each name means, whatever its letter case and the gaps between its words.

    Closer matches are settled first, and no column serves two names.
    """
    found: dict[str, str] = {}
    waiting, free = list(dict.fromkeys(names)), list(columns)
    for key in (str, text_key, loose_key):
        offered = _by_key(free, key)
        for shared, (name, *rivals) in _by_key(waiting, key).items():
            if not rivals and len(offered[shared]) == 1:
                found[name] = offered[shared][0]
        if not (waiting := [name for name in waiting if name not in found]):
            break
        taken = set(found.values())
        free = [column for column in free if column not in taken]
    return found


def match_name(name: str, columns: Iterable[str]) -> str | None:
    return match_names([name], columns).get(name)


def _by_key(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups
