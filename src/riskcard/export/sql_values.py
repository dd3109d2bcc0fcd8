"""The first stages of a card's query: from a table's cells to the model's inputs."""

from collections.abc import Callable

from sqlglot import exp

from riskcard.export.cards import blank_words, unread_flag
from riskcard.export.model_file import SavedModel
from riskcard.export.sql_clients import judged_level
from riskcard.export.sql_formulas import formula_sql
from riskcard.export.sql_history import Windows
from riskcard.export.sql_inputs import MERGED, alike_as_numbers, client_key, level_keys, reading_steps
from riskcard.export.sql_numbers import LARGEST, UNREAD, as_number
from riskcard.export.sql_periods import period_time
from riskcard.export.sql_stages import Stage, Stages
from riskcard.export.sql_terms import Sql, call, case, found_in, is_null, joined, number, text
from riskcard.schema.columns import Column
from riskcard.schema.derivation import no_earlier_flag
from riskcard.schema.frame import UNSEEN
from riskcard.schema.units import DATE
from riskcard.scorecard.flags import SEPARATOR
from riskcard.tables.pairs import part_names
from riskcard.tables.reading import ColumnReading, Reading


def pair_parts(reading: Reading) -> dict[str, tuple[str, int]]:
    """For an input that is half of a pair: its column, and which half."""
    return {part: (name, k) for name in reading.pairs for k, part in enumerate(part_names(name))}


def input_stages(saved: SavedModel, dialect: str, cell: Callable[[str], Sql]) -> list[Stage]:
    """The last has x0, x1 and so on: a number or NULL, or a key that is empty for a blank.

    It also has the flags that leave a row with no risk, as `unread`, and others as `lacking`.
    """
    return _Inputs(saved, dialect, cell).stages()


class _Inputs:
    def __init__(self, saved: SavedModel, dialect: str, cell: Callable[[str], Sql]) -> None:
        self._saved, self._dialect, self._cell = saved, dialect, cell
        self._reading, self._derivation, self._stages = saved.reading or Reading(), saved.derivation, Stages()
        self._unread: dict[str, Sql] = {}  # by column: whether its cell could not be read

    def stages(self) -> list[Stage]:
        columns, derivation = self._saved.fitted.schema.columns, self._derivation
        values = {c.name: self._value(c) for c in columns if c.name not in derivation.made}
        operands, unusable = self._operands()
        values |= {c.name: _as_input(c, operands[c.name]) for c in columns if c.name in derivation.made}
        unread = {unread_flag(name): test for name, test in self._unread.items()} | unusable
        lacking = {
            no_earlier_flag(name): is_null(operands[before]).and_(is_null(operands[name]).not_())
            for name, before in derivation.earlier.items()
        }
        last = {f"x{j}": values[column.name] for j, column in enumerate(columns)}
        return self._stages.ending_with(last | {"unread": _flags(unread), "lacking": _flags(lacking)})

    def _value(self, column: Column) -> Sql:
        name, part = pair_parts(self._reading).get(column.name, (column.name, None))
        if column.levels:
            x = self._stages.chained(self._level_cell(name), reading_steps(column, self._dialect))
            if alike_as_numbers(column):
                self._unread[column.name] = x.eq(text(MERGED))
            return case([(found_in(blank_words(column), x), text(""))], x.copy())
        if name == self._saved.spec.period and column.unit == DATE:
            x = self._time()
        else:
            stored = self._reading.by_name.get(column.name, ColumnReading(column.name, "number"))
            x = self._stages.named(as_number(column, stored, self._dialect, self._cell(name), part))
        self._unread[column.name] = x.eq(number(UNREAD))
        usable = call("ABS", x.copy()) < number(LARGEST)
        if blank := [*column.blank_codes, *column.stray_codes]:
            usable = usable.and_(x.isin(*map(number, blank)).not_())
        return case([(usable, x.copy())])

    def _level_cell(self, name: str) -> Sql:
        if name not in self._saved.judgements:
            return self._cell(name)
        id_cell = self._cell(str(self._saved.spec.id))
        return judged_level(self._stages, self._saved, name, id_cell, self._dialect)

    def _time(self) -> Sql:
        spec = self._saved.spec
        cells = [self._cell(name) for name in (spec.period, spec.subperiod) if name]
        forms, order = self._derivation.period_forms, self._reading.date_order
        return period_time(self._stages, cells, forms, order, self._dialect)

    def _operands(self) -> tuple[dict[str, Sql], dict[str, Sql]]:
        """Also the flags of the rows whose history cannot be known."""
        derivation, stages, spec = self._derivation, self._stages, self._saved.spec
        operands = {c.name: stages.named(_as_operand(c, self._value(c))) for c in derivation.sources}
        windows, unusable = None, {}
        if derivation.earlier:
            client = client_key(stages, self._cell(str(spec.id)), derivation.by_case, self._dialect)
            windows = Windows(stages, client, self._time(), self._dialect)
            behind = derivation.needed_for(derivation.earlier.values()).schema.names
            unusable = windows.flags(str(spec.period), [self._unread[n] for n in behind if n in self._unread])
        for formula in derivation.formulas:
            operands[formula.name] = (
                windows.earlier(operands[formula.operands[0]])
                if windows and formula.looks_back
                else formula_sql(stages, formula.steps, operands)
            )
        return operands, unusable


def flagged(test: Sql, flag: str) -> Sql:
    """The flag after a separator where the test holds, and else empty text."""
    return case([(test, text(SEPARATOR + flag))], text(""))


def _flags(tests: dict[str, Sql]) -> Sql:
    return joined([text(""), *(flagged(test, flag) for flag, test in tests.items())])


def _as_operand(column: Column, value: Sql) -> Sql:
    if not column.levels:
        return value
    places = [(text(key), number(place)) for key, place in level_keys(column).items()]
    unseen = number(UNSEEN) if column.kind == "category" else None
    return exp.cast(case([(text(""), exp.null()), *places], unseen, of=value), "DOUBLE")


def _as_input(column: Column, value: Sql) -> Sql:
    """Where the spec makes a formula's values levels, each gets its key."""
    if not column.levels:
        return value.copy()
    keys = {place: key for key, place in level_keys(column).items()}
    levels = [(value.eq(number(float(level))), text(keys[k])) for k, level in enumerate(column.levels)]
    return case([(is_null(value), text("")), *levels], text(MERGED))
