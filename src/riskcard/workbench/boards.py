"""Columns by role and inputs by factor, laid out for the page."""

from dataclasses import dataclass

from riskcard.core.card import CardFactor
from riskcard.portfolio.portfolio import Portfolio
from riskcard.schema.factors import judged_factors
from riskcard.schema.spec import ROLES, Spec
from riskcard.schema.text import as_text, is_blank, loose_key, match_names
from riskcard.tables.reading import ColumnReading
from riskcard.workbench.changes import INPUT
from riskcard.workbench.columns import ColumnGlance, Glance
from riskcard.workbench.run import Refit
from riskcard.workbench.settings import EXCLUDING, Setting, all_settings, setting_at

MOST_COLUMNS = 300  # on one view; the spec's text reaches the rest
MOST_ORDERED = 20  # levels that anyone would put in order by hand
_MOST_FACTORS = 12
_KINDS = {"number": "Number", "date": "Date, as days", "category": "Category", "ordered": "Ordered"}

# Settings with a place of their own on the page. Every other is offered under "More settings".
_PLACED = (*ROLES, *EXCLUDING, "event", "types", "factors", "directions", "knowledge", "codes")
DECISIONS = ("capacity", "horizon", "method")


@dataclass(frozen=True)
class ColumnRow:
    glance: ColumnGlance
    role: str
    detected: bool  # whether it got that role unasked
    kind: str | None  # for an input
    levels: list[str]  # that could be put in order


@dataclass(frozen=True)
class InputRow:
    name: str
    direction: str | None  # None where its levels have no order


@dataclass(frozen=True)
class Box:
    name: str  # "" for the inputs that are in no factor
    label: str
    inputs: list[InputRow]
    statements: int


@dataclass(frozen=True)
class Sureness:
    """A factor's interval, in percents of a shared axis."""

    factor: CardFactor
    span: tuple[float, float]
    before: tuple[float, float] | None
    middle: float
    nothing: float  # where the odds are × 1
    narrowed: float  # the share of its width that the interval lost


def role_choices() -> dict[str, str]:
    return {INPUT: "Input"} | {role: setting_at(role).title for role in (*reversed(EXCLUDING), *ROLES)}


def kind_choices(row: ColumnRow) -> dict[str, str]:
    return {kind: words for kind, words in _KINDS.items() if kind in ("number", "category", row.kind)}


def more_settings() -> list[Setting]:
    placed = (*_PLACED, *DECISIONS, "costs", "bands", "file")
    return [setting for name, setting in all_settings().items() if name not in placed]


def _roles(spec: Spec, columns: list[str]) -> dict[str, str]:
    said = {name: role for role in reversed(EXCLUDING) for name in getattr(spec, role)}
    said |= {name: role for role in ROLES if (name := getattr(spec, role)) is not None}
    return {real: said[name] for name, real in match_names(said, columns).items()}


def column_rows(glance: Glance, spec: Spec, portfolio: Portfolio | None) -> list[ColumnRow]:
    """What the spec says shows at once, though `portfolio` may be of the spec before."""
    names = [*glance.columns]
    stated, typed = _roles(spec, names), match_names(spec.types, names)
    types = {real: spec.types[name] for name, real in typed.items()}
    found = {} if portfolio is None else _roles(portfolio.spec, names)
    readings = {} if portfolio is None else {column.name: column for column in portfolio.reading.columns}
    rows = []
    for name in names[:MOST_COLUMNS]:
        role = stated.get(name) or (name not in types and found.get(name)) or INPUT
        reading = readings.get(name)
        kind = reading.kind if reading else None
        if name in types and (kind, types[name]) != ("date", "number"):
            kind = "ordered" if isinstance(types[name], tuple) else types[name]  # type: ignore[assignment]
        levels = [] if reading is None or portfolio is None else _levels(reading, portfolio)
        kept = kind if role == INPUT or (reading is not None and role not in EXCLUDING) else None
        rows.append(ColumnRow(glance.columns[name], role, role != INPUT and name not in stated, kept, levels))
    return rows


def _levels(reading: ColumnReading, portfolio: Portfolio) -> list[str]:
    if reading.kind == "ordered":
        return list(reading.levels) if len(reading.levels) > 2 else []
    if reading.kind != "category":
        return []
    levels = portfolio.inputs[reading.name].drop_nulls().unique()
    return levels.sort().to_list() if 2 < len(levels) <= MOST_ORDERED else []


def boxes(spec: Spec, portfolio: Portfolio) -> list[Box]:
    """The spec's factors, and last the other inputs."""
    inputs = portfolio.inputs.columns
    left_out = {*spec.ignore, *judged_factors(portfolio.spec.factors)}  # some since `portfolio` was read
    unordered = {
        column.name
        for column in portfolio.reading.columns
        if column.kind == "category" and portfolio.inputs[column.name].drop_nulls().n_unique() > 2
    }
    signs = {real: spec.directions[name] for name, real in match_names(spec.directions, inputs).items()}
    spoken_of = [loose_key(statement.factor) for statement in spec.knowledge]

    def rows(names: list[str]) -> list[InputRow]:
        return [
            InputRow(name, None if name in unordered else signs.get(name, ""))
            for name in names[:MOST_COLUMNS]
            if name not in left_out
        ]

    found, grouped = [], set()
    for name, factor in spec.factors.items():
        real, label = match_names(factor.inputs, inputs), factor.label or name
        grouped |= set(real.values())
        statements = sum(key in (loose_key(name), loose_key(label)) for key in spoken_of)
        found.append(Box(name, label, rows([real.get(own, own) for own in factor.inputs]), statements))
    return [*found, Box("", "In no factor", rows([name for name in inputs if name not in grouped]), 0)]


def owners(portfolio: Portfolio) -> list[str]:
    """To suggest as experts."""
    cells = () if portfolio.owners is None else dict.fromkeys(portfolio.owners.tolist())
    return sorted({as_text(cell) for cell in cells if not is_blank(cell)})[:MOST_COLUMNS]


def sureness(refit: Refit, before: Refit | None, spec: Spec) -> list[Sureness]:
    """Of the spec's own factors, where the method gives intervals."""
    now, then = (_intervals(item, spec) for item in (refit, before))
    ends = [0.0, *(end for factor in (*now.values(), *then.values()) for end in factor.interval or ())]
    low, high = min(ends) - 0.05, max(ends) + 0.05

    def at(*log_odds: float) -> tuple[float, ...]:
        return tuple(round(100 * (end - low) / (high - low), 2) for end in log_odds)

    found = []
    for name, factor in now.items():
        old = then.get(name)
        assert factor.margin is not None
        span, earlier = (item and item.interval and at(*item.interval) for item in (factor, old))
        narrowed = 1 - factor.margin / old.margin if old and old.margin else 0.0
        found.append(Sureness(factor, span, earlier, *at(factor.spread, 0.0), narrowed))  # type: ignore[arg-type, call-arg]
    return found[:_MOST_FACTORS]


def _intervals(refit: Refit | None, spec: Spec) -> dict[str, CardFactor]:
    card = refit and refit.roster.fitted.card
    return {f.name: f for f in card.factors if f.name in spec.factors and f.interval} if card else {}
