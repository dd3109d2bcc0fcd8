"""Protected columns: never inputs, and read as groups whose treatment can be compared.

Those of race, ethnicity or religion are protected unless the spec makes them inputs, or ignores them.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from riskcard.core.bin_words import cut_words
from riskcard.evaluation.groups import Grouping
from riskcard.numerics.arrays import Flags, Floats
from riskcard.numerics.rounding import to_within
from riskcard.portfolio.header_words import header_words
from riskcard.schema.frame import as_frame
from riskcard.schema.spec import Spec
from riskcard.tables.infer import infer_columns
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import ColumnReading
from riskcard.tables.spellings import tidy
from riskcard.tables.typed import Typist

# No value can show that a column of 1s and 2s means race, so here the header has to.
_TOPIC = re.compile(
    r"\b(?:races?|racial|rasse|ra[zç]a|et(?:h)?n[iy]\w*|(?:race)?eth|h?[ie]spani[ck]\w*"
    r"|religi\w*|konfession|faith|creed|caste)\b"
)
_GROUPS = re.compile(
    r"afam|(?:african|native)[ -]?american|caucasian|cauc|hisp(?:anic)?|latin[oax]|asian|"
    r"non[ -]?white|minority"
    r"|indigenous|aboriginal|m[aā]ori|catholic|protestant|christian|muslim|jewish|hindu|buddhist|sikh"
)
_COLOURS = {"black", "white"}
_MOST_VALUES = 40
_FEW_NUMBERS = 8  # each is then a group; more are cut at their quartiles
# Traits that are lawful inputs in some uses and not in others.
_TRAITS = {
    "sex": r"\b(?:sexe?|sexo|gender|geschlecht|(?:fe)?male|wom[ae]n)\b",
    "age": r"\b(?:age[ds]?|agegr(?:ou)?p|agecat|alter|edad|dob|yob|birth ?(?:date|year|day)|of birth|born)\b",
    "marital status": r"\b(?:marital\w*|(?:un)?married|marriage|divorced|widowed|civil status)\b",
    "national origin": r"\b(?:nationality|citizen\w*|immigra\w*|foreign (?:born|worker)|native country)\b",
    "disability": r"\b(?:disab\w*|handicap\w*)\b",
    "pregnancy": r"\b(?:pregnan\w*|maternity)\b",
    "sexual orientation": r"\b(?:sexual\w*|lgbt\w*)\b",
}
_THINGS = re.compile(r"\b(?:account|loan|contract|policy|veh(?:icle)?|car|building|property|company|firm)\b")


def never_inputs(spec: Spec) -> Spec:
    """Being ignored outranks all else that a spec says of a column, so each protected one is ignored too."""
    return spec.model_copy(update={"ignore": (*spec.ignore, *spec.protected)})


def is_protected(cells: pl.Series, column: ColumnReading) -> bool:
    """A measurement, such as the time of a race, is never one."""
    words = header_words(column.name)
    if column.kind == "date" or len(distinct := cells.drop_nulls().unique()) > _MOST_VALUES:
        return False
    if _TOPIC.search(words):
        return True
    levels = set(tidy(distinct).str.to_lowercase())
    if column.binary or column.levels:  # yes or no: the header names the group
        bare = words.removeprefix("is ")
        return bare in _COLOURS or bool(_GROUPS.fullmatch(bare))
    named = sum(bool(_GROUPS.search(level)) for level in levels if level)
    return named + len(levels & _COLOURS) * bool(named) >= 2


def personal_trait(cells: pl.Series, column: ColumnReading) -> str | None:
    """Such as "sex" or "age", for an input that seems to hold one."""
    words = header_words(column.name)
    if is_protected(cells, column):
        return "race, ethnicity or religion"
    if column.kind == "category" and {"female", "male"} <= set(tidy(cells.unique()).str.to_lowercase()):
        return "sex"
    found = next((trait for trait, pattern in _TRAITS.items() if re.search(pattern, words)), None)
    return None if found == "age" and _THINGS.search(words) else found


def protected_groups(table: RawTable, spec: Spec, known: Flags, notes: Notes) -> tuple[Grouping, ...]:
    """`known` are the rows with an outcome."""
    readings = infer_columns(table, spec.protected, spec.types)
    typed, found = Typist([*readings.values()], spec.file, notes)(table).values, []
    for name, column in readings.items():
        if column.kind in ("number", "date"):
            coded = name not in spec.types and is_protected(table.column(name), column)
            labels, places = _by_size(typed[name].to_numpy(), known, column.shown_in, coded)
        else:
            ordered = column.kind == "ordered" and set(typed[name].drop_nulls()) <= set(column.levels)
            cells = typed[name].cast(pl.Enum(column.levels)) if ordered else typed[name]
            frame = as_frame(cells.to_frame()).for_training()
            labels, places = frame.levels[0] or (), frame.values[:, 0]
        codes = np.nan_to_num(places, nan=len(labels)).astype(np.int64)
        found.append(Grouping(name, (*labels, "(blank)"), codes))
    return tuple(found)


def _by_size(values: Floats, known: Flags, unit: str, coded: bool) -> tuple[Sequence[str], Floats]:
    """The groups' labels, and each row's place among them. Numbers that are `coded` are no amounts."""
    blank, distinct = np.isnan(values), np.unique(values[~np.isnan(values)])
    if coded or len(distinct) <= _FEW_NUMBERS or blank[known].all():
        cuts, labels = distinct[1:], [cut_words(value, unit) for value in distinct.tolist()]
    else:
        given = values[known & ~blank]
        quartiles = np.quantile(given, [0.25, 0.5, 0.75], method="higher")
        cuts = np.unique([to_within(cut, np.ptp(quartiles) / 5) for cut in quartiles])
        if not len(cuts := cuts[cuts > given.min()]):  # one value fills three quarters
            cuts = distinct[distinct > given.min()][:1] if distinct[-1] > given.min() else distinct[-1:]
        ends = [cut_words(cut, unit) for cut in cuts.tolist()]
        between = [f"{low} to under {high}" for low, high in pairwise(ends)]
        labels = [f"under {ends[0]}", *between, f"{ends[-1]} or more"]
    return labels, np.where(blank, np.nan, np.searchsorted(cuts, values, side="right"))
