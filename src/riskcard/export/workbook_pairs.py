"""The workbook's tables of two inputs, and the formulas that read them."""

from collections.abc import Sequence
from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from riskcard.core.joint import Pair
from riskcard.core.table import Table
from riskcard.export.sheets import Formula, Sheet
from riskcard.export.workbook_inputs import in_sheet, in_sheet_at, unit_style
from riskcard.schema.columns import Column, Schema


class PairSheet:
    """`values` are the addresses of the client's cleaned inputs, and `working` takes the steps between."""

    def __init__(self, book: Any, schema: Schema, values: Sequence[str], working: Sheet) -> None:
        self.schema, self.values, self.working = schema, values, working
        self.sheet = Sheet(book, "Pairs", [30, *[11] * 40])
        self.sheet.add("Pairs", style="title")
        self.sheet.add(
            "The points that two inputs add together, beyond their own. Read between rows and columns in "
            "proportion, and stay at the nearer end beyond them.",
            style="remark",
        )

    def add(self, pair: Pair, part: str) -> str:
        """List the table, and return the formula of the client's entry in it."""
        sheet, (down, across) = self.sheet, (self.schema.columns[t.column] for t in (pair.left, pair.right))
        sheet.add()
        sheet.add(f"{part}: {down.name} down, {across.name} across", style="result")
        top = sheet.add(None, *_labels(across, pair.right))
        for label, row in zip(_labels(down, pair.left), pair.values.tolist(), strict=True):
            sheet.add(label, *row, style="points")
        rows, columns = pair.values.shape
        grid = self._range(top + 1, 1, rows, columns)
        i, u = self._place(part, pair.left, self._range(top + 1, 0, len(pair.left.values), 1), top + 2)
        k, v = self._place(part, pair.right, self._range(top, 1, 1, len(pair.right.values)), top + 2)
        near, far = (
            f"((1-{v})*INDEX({grid},{row},{k})+{v}*INDEX({grid},{row},MIN({k}+1,{columns})))"
            for row in (i, f"MIN({i}+1,{rows})")
        )
        return f"IF({i}*{k}=0,0,(1-{u})*{near}+{u}*{far})"

    def _range(self, row: int, column: int, rows: int, columns: int) -> str:
        last = xl_rowcol_to_cell(row + rows - 1, column + columns - 1, True, True)
        return f"{self.sheet.at(row, column)}:{last}"

    def _place(self, part: str, table: Table, labels: str, corner: int) -> tuple[str, str]:
        """The addresses of the client's cell, from 1 or else 0 for a new level, and of the way to the next.

        `corner` is the sum of the sheet's row and column numbers where the two lines of labels meet.
        """
        column, x, count = self.schema.columns[table.column], self.values[table.column], len(table.values)
        at = in_sheet_at(column, x)
        i, along = self.working.at(self.working.row, 1), "0"
        if column.levels:  # MATCH and its like would take * and ? for wildcards
            cell = f"SUMPRODUCT(EXACT(LOWER({labels}),{x})*(ROW({labels})+COLUMN({labels})-{corner}))"
        elif count == 1:
            cell = "1"
        else:
            cell = f"MIN({count - 1},MATCH(MAX({at},MIN({labels})),{labels},1))"
            left, right = f"INDEX({labels},{i})", f"INDEX({labels},{i}+1)"
            along = f"IF({i}>{count},0,MAX(0,MIN(1,({at}-{left})/({right}-{left}))))"
        for number, code in enumerate(table.codes, count + 1):
            cell = f"IF({x}={code!r},{number},{cell})"
        row = self.working.add(
            f"{part}: {column.name}", Formula(f'IF({x}="",{table.size},{cell})'), Formula(along)
        )
        return i, self.working.at(row, 2)


def _labels(column: Column, table: Table) -> list[tuple[str | float, str]]:
    specials = [*map(column.show, table.codes), "(blank)"]
    knots = [(in_sheet(column, knot), unit_style(column)) for knot in table.knots.tolist()]
    return [*knots, *((label, "value") for label in (*column.levels, *specials))]
