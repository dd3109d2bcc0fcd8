"""What the SQL and the workbook share."""

from riskcard.core.card import Card
from riskcard.errors import RiskcardError, counted
from riskcard.export.model_file import SavedModel
from riskcard.schema.columns import Column
from riskcard.schema.text import TRUTHS, WIDER_BLANKS, level_spellings, text_key

# Every character but the space that `text_key` takes for one.
OTHER_SPACES = (
    *range(0x09, 0x0E),
    *range(0x1C, 0x20),
    0x85,
    0xA0,
    0x1680,
    *range(0x2000, 0x200B),
    0x2028,
    0x2029,
    0x202F,
    0x205F,
    0x3000,
)
# The commonest failed calculations, which count as blank.
_FAILURES = {
    "#div/0!",
    "#value!",
    "#ref!",
    "#name?",
    "#num!",
    "#null!",
    "inf",
    "-inf",
    "infinity",
    "-infinity",
}


def blank_words(column: Column) -> str:
    """The keys that Python reads as blank, each between two bars, for a search that needs no list."""
    known, blanks = (
        level_spellings(column.levels, column.kind == "ordered") if column.levels else ({}, WIDER_BLANKS)
    )
    return f"|{'|'.join(sorted((blanks | _FAILURES) - known.keys()))}|"


def number_words(column: Column) -> dict[str, float]:
    """The keys that stand for a number of this column: its limits and bands, or no and yes."""
    truths = {word: float(truth) for word, truth in TRUTHS.items() if column.is_binary and not word.isdigit()}
    return ({} if column.unit else truths) | {text_key(text): value for text, value in column.limits}


def unread_flag(name: str) -> str:
    return f"unreadable cell in {name}"


def require_card(saved: SavedModel) -> Card:
    fitted = saved.fitted
    for column in () if saved.reading is None else saved.reading.by_name.values():
        if column.short_clock and column.name in (*fitted.schema.names, *saved.derivation.columns):
            raise RiskcardError(
                f"{column.name!r} has 4:05 for minutes and seconds, which a database or a spreadsheet takes "
                "for hours and minutes. Write it as 0:04:05, and fit again.",
                "no_card",
                [column.name],
            )
    if (card := fitted.card) is None:
        raise RiskcardError(
            "Only a card can be exported: a 'risk', 'points', 'alrm' or 'logistic' model of two classes, "
            f"not a {fitted.method!r} model of {len(fitted.classes)} classes. Score with it, or fit a card.",
            "no_card",
        )
    fitted.require_event()
    return card


def horizon_words(saved: SavedModel) -> str:
    """Such as " within 24 months"; nothing where the risk has no horizon."""
    reading, course = saved.reading, saved.fitted.predictor.over_time()
    if course is not None:
        return f" within {course.horizon:,g} {(reading and reading.time_unit) or 'units of time'}"
    panel = reading and reading.panel
    return f" within {counted(panel.horizon, panel.unit)}" if panel else ""
