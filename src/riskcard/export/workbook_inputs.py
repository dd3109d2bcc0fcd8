"""Reading a workbook's entry as Python reads a cell: a number, a level in lower case, or empty."""

from functools import reduce

from riskcard.export.cards import OTHER_SPACES, blank_words, number_words
from riskcard.export.sheets import Formula, Sheet
from riskcard.schema.columns import Column
from riskcard.schema.frame import UNSEEN
from riskcard.schema.text import FULL_WIDTH, level_spellings, text_key
from riskcard.schema.units import DATE, DURATION

EXCEL_1970 = 25_569  # its number for the first of January
UNREAD = "?"

_WIDE = {plain: wide for wide, plain in FULL_WIDTH.items()}


def in_sheet(column: Column, value: float) -> float:
    """A date counts its days as a spreadsheet does."""
    return value + EXCEL_1970 * (column.unit == DATE)


def in_sheet_at(column: Column, address: str) -> str:
    """Likewise, as a formula of the value at this address."""
    return f"({address}+{EXCEL_1970})" if column.unit == DATE else address


def unit_style(column: Column) -> str:
    return {DATE: "date", DURATION: "duration", "%": "percent"}.get(column.unit, "number")


def write_reading(working: Sheet, column: Column, entry: str) -> tuple[str, str | None]:
    """The address of the value and, for a number, of the cell that may say UNREAD."""
    blanks = working.at(working.add(f"Words for a blank in {column.name}", blank_words(column)), 1)
    spaced = reduce(
        lambda inner, code: f'SUBSTITUTE({inner},_xlfn.UNICHAR({code})," ")', OTHER_SPACES, _typed(entry)
    )
    start = column.show(column.typical).lower() if column.levels else in_sheet(column, column.typical)
    key = working.at(working.add(f"{column.name}, as typed", Formula(f"LOWER(TRIM({spaced}))", start)), 1)
    blank = f'ISNUMBER(FIND("|"&{key}&"|",{blanks}))'
    if column.levels:
        value = _looked_up(working, column, _other_spellings(column), key, f'IF({blank},"",{key})')
        return working.at(working.add(column.name, Formula(value, start)), 1), None
    words = {word: in_sheet(column, value) for word, value in number_words(column).items()}
    text = _looked_up(working, column, words, key, f'IF({blank},"",{_parsed(column, key)})')
    read = working.at(
        working.add(f"{column.name}, as read", Formula(f"IF(ISNUMBER({entry}),{entry},{text})", start)), 1
    )
    usable = f"ISNUMBER({read})"
    if column.unit != DATE and (codes := ",".join(map(repr, [*column.blank_codes, *column.stray_codes]))):
        usable = f"AND({usable},ISNA(MATCH({read},{{{codes}}},0)))"
    value = f'IF({usable},{read}{f"-{EXCEL_1970}" * (column.unit == DATE)},"")'
    return working.at(working.add(column.name, Formula(value, column.typical)), 1), read


def level_place(working: Sheet, column: Column, key: str) -> str:
    """A level's position, as formulas have it."""
    places = {level.lower(): float(place) for place, level in enumerate(column.levels)}
    unseen = f'IF({key}="","",{UNSEEN!r})' if column.kind == "category" else '""'
    return _looked_up(working, column, places, key, unseen)


def _typed(entry: str) -> str:
    """A logical value is spelt in the program's own language, and an error is a blank."""
    return f'IFERROR(IF(ISLOGICAL({entry}),IF({entry},"true","false"),{entry}&""),"")'


def _other_spellings(column: Column) -> dict[str, str]:
    known = level_spellings(column.levels, column.kind == "ordered")[0]
    known |= {text_key(level).translate(_WIDE): level for level in column.levels}
    return {key: level.lower() for key, level in known.items() if key != level.lower()}


def _looked_up(
    working: Sheet, column: Column, meanings: dict[str, str] | dict[str, float], key: str, otherwise: str
) -> str:
    """MATCH and its like would take * and ? for wildcards."""
    if not meanings:
        return otherwise
    first = working.row
    for spelling, meaning in meanings.items():
        working.add(f"A spelling of {column.name}", spelling, meaning)
    keys, values = (working.at(first, k, len(meanings)) for k in (1, 2))
    place = f"SUMPRODUCT(EXACT({keys},{key})*(ROW({keys})-{first}))"
    return f"IF({place}>0,INDEX({values},{place}),{otherwise})"


def _parsed(column: Column, key: str) -> str:
    """VALUE would read 5-10 as a date, and 03/04/2005 by the program's own order."""
    if column.unit == DATE:
        fits = f'MID({key},5,1)="-"'
    elif column.unit == DURATION:
        fits = f'ISNUMBER(FIND(":",{key}))'
    else:
        fits = "AND(" + ",".join(f'ISERROR(FIND("{mark}",{key},2))' for mark in "-/:,") + ")"
        if column.unit not in ("", "%"):
            key = f'SUBSTITUTE({key},"{column.unit.lower().replace(chr(34), "")}","")'
    return f'IF({fits},IFERROR(VALUE({key}),"{UNREAD}"),"{UNREAD}")'
