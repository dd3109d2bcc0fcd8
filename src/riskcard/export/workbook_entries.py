"""The Score sheet's rows of inputs: those that are typed, and those that formulas work out from them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskcard.export.sheets import Formula, Sheet
from riskcard.export.workbook_inputs import (
    EXCEL_1970,
    UNREAD,
    in_sheet,
    level_place,
    unit_style,
    write_reading,
)
from riskcard.schema import formulas
from riskcard.schema.columns import Column, Schema
from riskcard.schema.derivation import Derivation, no_earlier_flag
from riskcard.schema.frame import as_frame
from riskcard.schema.units import DATE

# Of {0}, {1} and {2}, each a number or "". All but those of _ON_BLANKS give "" unless they have numbers.
_ON_NUMBERS = {
    **{sign: f"{{0}}{sign}{{1}}" for sign in "+-*/"},
    **{sign: f"IF({{0}}{sign}{{1}},1,0)" for sign in ("<", "<=", "=")},
    "^": 'IF(OR({0}>=0,INT({1})={1}),{0}^{1},"")',
    "least": "MIN({0},{1})",
    "greatest": "MAX({0},{1})",
    "abs": "ABS({0})",
    "ln": "LN({0})",
    "floor": "INT({0})",
}
_ON_BLANKS = {
    "blank": '""',
    "and": 'IF(OR({0}=0,{1}=0),0,IF(COUNT({0},{1})=2,1,""))',
    "or": 'IF(OR(N({0})<>0,N({1})<>0),1,IF(COUNT({0},{1})=2,0,""))',
    "coalesce": "IF(ISNUMBER({0}),{0},{1})",
    "is blank": "IF(ISNUMBER({0}),0,1)",
    "if": "IF(N({0})<>0,{1},{2})",
}


@dataclass(frozen=True)
class Entry:
    row: int  # on the Score sheet
    value: str  # the address of its value, cleaned
    unread: str | None = None  # a test of whether what was typed could not be read


@dataclass(frozen=True)
class _Operand:
    address: str
    start: float


class Entries:
    """Written as it is made."""

    def __init__(self, score: Sheet, working: Sheet, schema: Schema, derivation: Derivation) -> None:
        self._score, self._working, self._derivation = score, working, derivation
        self.by_name: dict[str, Entry] = {}
        self._operands: dict[str, _Operand] = {}
        inputs = {column.name: column for column in schema.columns}
        typed = {name: column for name, column in inputs.items() if name not in derivation.made}
        typed |= {column.name: column for column in derivation.sources if column.name not in typed}
        starts: dict[str, Any] = {name: _start(column) for name, column in typed.items()}
        for column in typed.values():
            self._ask(column)
        for column in derivation.sources:
            self._read(column, starts[column.name])
        for formula in derivation.formulas:
            if formula.looks_back:
                self._ask_earlier(formula)
            else:
                starts[formula.name] = self._work_out(formula, inputs.get(formula.name))
        # The model's inputs as the sheet starts.
        self.start = schema.encode(as_frame({name: [starts.get(name)] for name in schema.names_in}))

    @property
    def lacking(self) -> dict[str, str]:
        """The test for each flag of a value with no earlier one."""
        at = {name: operand.address for name, operand in self._operands.items()}
        return {
            no_earlier_flag(name): f'AND({at[before]}="",{at[name]}<>"")'
            for name, before in self._derivation.earlier.items()
        }

    def _ask(self, column: Column, remark: str | None = None) -> None:
        start: tuple[str | float, str]
        if column.levels:
            start, seen = (column.show(column.typical), "text entry"), f"{len(column.levels)} levels"
        else:  # in any but a cell of text, a band such as 5-10 would turn into a date as it is typed
            style = "text" if any("-" in text for text, _ in column.limits) else unit_style(column)
            start = (in_sheet(column, column.typical), f"{style} entry")
            seen = f"{column.show(column.low)} to {column.show(column.high)}"
        row = self._score.add(column.name, start, None, (remark or seen, "remark"))
        value, read = write_reading(self._working, column, self._score.at(row, 1))
        self.by_name[column.name] = Entry(row, value, read and f'{read}="{UNREAD}"')

    def _read(self, column: Column, start: Any) -> None:
        """As formulas read it, which may differ from the model in levels and codes."""
        value = write_reading(self._working, column, self._score.at(self.by_name[column.name].row, 1))[0]
        number = float(Derivation((column,)).read({column.name: [start]})[column.name][0])
        self._operands[column.name] = (
            self._step(column.name, level_place(self._working, column, value), number)
            if column.levels
            else _Operand(value, number)
        )

    def _ask_earlier(self, formula: formulas.Formula) -> None:
        """It starts as the value now, which is no change."""
        now = self._derivation.columns[formula.operands[0]]
        start = float(np.nan_to_num(self._operands[now.name].start, nan=now.typical))
        column = replace(now, name=formula.name, low=min(now.low, start), high=max(now.high, start))
        self._ask(column := replace(column, typical=start), "Empty for a new client")
        self._read(column, _start(column))

    def _work_out(self, formula: formulas.Formula, used: Column | None) -> float:
        def apply(operation: str, *values: _Operand) -> _Operand:
            cells = [value.address for value in values]
            if operation in _ON_BLANKS:
                source = _ON_BLANKS[operation].format(*cells)
            else:
                result = _ON_NUMBERS[operation].format(*cells)
                source = f'IF(COUNT({",".join(cells)})={len(cells)},IFERROR({result},""),"")'
            start = formulas.evaluate([*(value.start for value in values), operation], {})
            return self._step(f"{formula.name}: {operation}", source, float(start))

        found = formulas.run(
            formula.steps, self._operands.__getitem__, lambda x: _Operand(f"({x!r})", x), apply
        )
        self._operands[formula.name], column, at = found, used or formula.column, found.address
        shown = f'IF({at}="","",{at}+{EXCEL_1970})' if column.unit == DATE else at
        cell = _formula(shown, in_sheet(column, found.start)), unit_style(column)
        row = self._score.add(column.name, cell, None, (formula.text, "remark"))
        self.by_name[column.name] = Entry(
            row, write_reading(self._working, column, at)[0] if column.levels else at
        )
        return found.start

    def _step(self, title: str, source: str, start: float) -> _Operand:
        return _Operand(self._working.at(self._working.add(title, _formula(source, start)), 1), start)


def _formula(source: str, start: float) -> Formula:
    return Formula(source, "" if np.isnan(start) else start)


def _start(column: Column) -> str | float:
    return column.show(column.typical) if column.levels else column.typical
