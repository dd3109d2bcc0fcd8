"""When two pieces of a user's text mean the same thing. Files, frames and estimators all ask here."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from numbers import Real

# Blank in any column. `NA` and `None` are not here: they may be North America, or a plan.
BLANKS = frozenset({"", "n/a", "#n/a", "<na>", "(blank)", "null", "(null)", "nan", "nat", "\\n"})
# Blank where a number, a date, or yes or no is due.
WIDER_BLANKS = BLANKS | {
    *("na", "n.a.", "n.a", "none", "nil", "missing", "unknown", "not available", "tbd"),
    *("-", "--", "---", "–", "—", ".", "..", "?"),
}
_NO_AND_YES = (("no", "yes"), ("false", "true"), ("n", "y"), ("0", "1"), ("f", "t"))
FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # each with its plain letter, digit or sign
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
    if not isinstance(cell, str | int) and isinstance(cell, Real) and float(cell).is_integer():
        return str(int(float(cell)))
    return " ".join(str(cell).split())


def spoken(name: str) -> str:
    """`revenue_growth` as "revenue growth"."""
    return " ".join(name.replace("_", " ").split()) or name


def heading(name: str) -> str:
    words = spoken(name)
    return words[:1].upper() + words[1:] if words.split(" ")[0].islower() else words


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def text_key(cell: object) -> str:
    """Levels, labels and client ids match when their keys are equal."""
    text = as_text(cell)
    return (text if text.isascii() else text.translate(FULL_WIDTH)).lower()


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
        spellings = {key: by_truth[truth] for key, truth in TRUTHS.items()}
        return spellings | {"0.0": by_truth[False], "1.0": by_truth[True]}, WIDER_BLANKS
    others = [(other, level) for key, level in known.items() for other in _other_spellings(key, known)]
    claims = Counter(other for other, _ in others)
    # 7.0 is the level 7, even where 007 is one too.
    kept = {other: level for other, level in others if claims[other] == 1 or other == f"{level}.0"}
    known = kept | known
    return known, frozenset((BLANKS | {"na"} if ordered else BLANKS) - known.keys())


def _other_spellings(key: str, keys: Collection[str]) -> set[str]:
    """What a database or a spreadsheet makes of a level that it takes for a number, or for yes or no."""
    if re.fullmatch(r"-?[0-9]{1,15}(?:\.[0-9]{1,6})?", key):
        return {as_text(float(key)), repr(float(key)), *[f"{key}.00"] * ("." not in key)}
    if key not in TRUTHS:
        return set()
    # F may be female, but a column of nothing else loads as false.
    if len(key) == 1 and not {"y", "n"}.issubset(keys):
        return {str(TRUTHS[key]).lower()}
    numbered = any(other[0].isdigit() for other in keys if other)
    return {
        word for word, truth in TRUTHS.items() if truth == TRUTHS[key] and not (numbered and word.isdigit())
    }


def loose_key(name: object) -> str:
    """Equal for `Revenue Growth` and `revenue_growth`."""
    return _without_gaps(as_text(name))


@lru_cache(maxsize=4096)  # every fold asks for the same names
def _without_gaps(text: str) -> str:
    return re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", text).lower())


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
