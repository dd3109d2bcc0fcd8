"""A points card in the workbook: the table to add up, and formulas that read their points from it."""

from collections.abc import Sequence

from riskcard.core.bin_words import how_to_add
from riskcard.core.points import Binned, PointsTable
from riskcard.export.sheets import Formula, Sheet
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Schema


class PointsSheet:
    """`values` are the addresses of the inputs, cleaned, and `start` the row that they begin as."""

    def __init__(
        self,
        table: PointsTable,
        schema: Schema,
        sheet: Sheet,
        working: Sheet,
        values: Sequence[str],
        start: Floats,
    ) -> None:
        self.table, self.schema, self.sheet, self.working = table, schema, sheet, working
        self.values, self.start = values, start
        sheet.add(how_to_add(table.scale is None), style="remark")
        sheet.add("Input", "Rule" if table.scale is None else "Bin", None, "Points", style="heading")
        sheet.page.freeze_panes(sheet.row, 0)
        self.base = sheet.at(sheet.add("Base", None, None, (table.base, "whole")), 3) if table.scale else "0"
        self.first = sheet.row
        for name, line in table.lines(schema):
            sheet.add(name, (line.label, "wrapped"), None, (line.points, "whole"))

    def points(self) -> dict[int, Formula]:
        """Each input's, by its position."""
        found, row = {}, self.first
        for own in self.table.inputs:
            place, shown = self._place(own), int(own(self.start[:, own.column])[0])
            source = "+".join(
                f"IF(OR({','.join(f'{place}={k}' for k in rule.bins)}),{self.sheet.at(self.first + r, 3)},0)"
                for r, rule in enumerate(self.table.rules)
                if rule.column == own.column
            )
            found[own.column] = Formula(
                source or f"INDEX({self.sheet.at(row, 3, len(own.points))},1+{place})", shown
            )
            row += len(own.points)
        return found

    def _place(self, own: Binned) -> str:
        """The address of the client's bin, counted from 0."""
        column, x, first = self.schema.columns[own.column], self.values[own.column], self.working.row
        found = "0"
        if own.groups:  # MATCH and its like would take * and ? for wildcards
            for level, group in zip(column.levels, own.groups, strict=True):
                self.working.add(f"The bin of a level of {column.name}", level, group)
            levels, groups = (self.working.at(first, k, len(own.groups)) for k in (1, 2))
            same = f"EXACT(LOWER({levels}),{x})"
            found = f"IF(SUMPRODUCT(--{same})=0,{own.blank + 1},SUMPRODUCT({same}*{groups}))"
        elif own.cuts:
            for edge in own.edges.tolist():
                self.working.add(f"A hair below a cut of {column.name}", edge)
            found = f"SUMPRODUCT(--({self.working.at(first, 1, len(own.cuts))}<={x}))"
        for k, code in enumerate(own.codes, own.ordinary):
            found = f"IF({x}={code!r},{k},{found})"
        place = Formula(f'IF({x}="",{own.blank},{found})', int(own.place(self.start[:, own.column])[0]))
        return self.working.at(self.working.add(f"The bin of {column.name}", place), 1)

    def log_odds(self, total: str) -> str:
        """List the risk of each total, and return the formula for the log-odds of the one at this address."""
        sheet, table = self.sheet, self.table
        sheet.add()
        sheet.add("Total", "Risk", None, None, style="heading")
        for points, risk in table.risks():
            sheet.add((points, "whole"), (risk, "percent"))
        sheet.add()
        intercept = sheet.at(sheet.add("Log-odds at a total of 0", (table.intercept, "value")), 1)
        slope = sheet.at(sheet.add("Log-odds of each point", (table.slope, "value")), 1)
        return f"{intercept}+{slope}*{total}"
