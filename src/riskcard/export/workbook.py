"""A card as a workbook: its points table, and a sheet that scores one client by live formulas."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
import xlsxwriter

from riskcard.core.joint import Pair
from riskcard.core.points import PointsTable
from riskcard.core.table import Table
from riskcard.core.wording import describe_product
from riskcard.export.cards import horizon_words, require_card, unread_flag
from riskcard.export.model_file import SavedModel
from riskcard.export.sheets import Formula, Sheet
from riskcard.export.workbook_entries import Entries
from riskcard.export.workbook_inputs import in_sheet, in_sheet_at, unit_style
from riskcard.export.workbook_pairs import PairSheet
from riskcard.export.workbook_points import PointsSheet
from riskcard.numerics.arrays import sigmoid
from riskcard.scorecard.bands import band_scale
from riskcard.scorecard.flags import SEPARATOR, flag_rules
from riskcard.scorecard.levels import level_scale
from riskcard.scorecard.shares import interaction_shares, whole_factors

_RISK_ROW, _BAND_ROW, _FLAGS_ROW, _TOTAL_ROW = 3, 4, 5, 6


def card_workbook(saved: SavedModel) -> bytes:
    """Write a card as a workbook that scores a client as you type, with no macros.

    Parameters
    ----------
    saved : SavedModel
        Of a `RiskModel`, `PointsModel`, `ALRM` or two-class `Logistic`. Its spec gives the bands.

    Returns
    -------
    bytes
        The content of an .xlsx file, with the sheets Score, Points and Working.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> content = card_workbook(SavedModel.of(riskcard.RiskModel(factors=demo.factors).fit(X, y)))
    >>> content[:2]  # an .xlsx file is a zip archive
    b'PK'
    """
    content = BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True})
    _Workbook(book, saved).write()
    book.close()
    return content.getvalue()


class _Workbook:
    """Score is typed in, Points holds every number of the model, and Working joins the two."""

    def __init__(self, book: Any, saved: SavedModel) -> None:
        self.book, self.fitted, self.schema = book, saved.fitted, saved.fitted.schema
        self.card, self.scale = require_card(saved), band_scale(saved.fitted, saved.spec.bands)
        self.target, self.warning = saved.spec.target or "the outcome", saved.warning
        self.judged = saved.judgements.keys()
        self.score = Sheet(book, "Score", [36, 22, 22, 34, 48])
        self.points = Sheet(book, "Points", [36, 30 if self.card.points is None else 60, 22, 12])
        self.working = Sheet(book, "Working", [40, 22, 22, 22, 22])
        self.derivation, self.within = saved.derivation, horizon_words(saved)

    def write(self) -> None:
        self._write_headings()
        self._write_inputs()
        risk = float(sigmoid(self.card.log_odds(self.typical))[0])
        flags, unread = self._write_flags()
        points = self.card.points
        log_odds = self._write_tables() if points is None else self._write_points(points, unread)
        total = f"1/(1+EXP(-MAX(-700,MIN(700,{log_odds}))))"
        self._result(_RISK_ROW, "Risk", Formula(f'IF({unread}<>"","",{total})', risk), "risk")
        band = self._in_words("Band", self.score.at(_RISK_ROW, 1), risk, self.scale.names, self.scale.cuts)
        self._result(_BAND_ROW, "Band", Formula(f'IF({unread}<>"","",{band.source})', band.shown), "result")
        self._result(_FLAGS_ROW, "Flags", flags, "flag")

    def _write_tables(self) -> str:
        """Returns the formula for the log-odds."""
        for remark in (
            "Points are log-odds. Add the baseline, each input's points and each interaction's: "
            "risk = 1 / (1 + exp(-total)).",
            "A number between two rows gets points in proportion. A level that is not listed gets 0.",
            "An interaction is its table on the Pairs sheet, or else its weight times its two tables here.",
        ):
            self.points.add(remark, style="remark")
        self.points.add("Part", "Input", "Value", "Points", style="heading")
        self.points.page.freeze_panes(self.points.row, 0)
        baseline = self.points.at(self.points.add("Baseline", None, None, (self.card.intercept, "points")), 3)
        terms = [self._table(term.table, self.card.factors[term.factor].label) for term in self.card.terms]
        for j, row in enumerate(self.input_rows):
            own = [
                (term, cell)
                for term, cell in zip(self.card.terms, terms, strict=True)
                if term.table.column == j
            ]
            self.score.put(row, 2, self._sum(own), "points")
        return f"SUM({self._write_factors(terms, baseline)})"

    def _write_points(self, table: PointsTable, unread: str) -> str:
        """Likewise, for a card in whole points."""
        sheet = PointsSheet(table, self.schema, self.points, self.working, self.values, self.typical)
        for j, formula in sheet.points().items():
            self.score.put(self.input_rows[j], 2, formula, "whole")
        if table.scale is not None:
            self.score.add("Base", None, (Formula(sheet.base, table.base), "whole"))
        rows = len(self.input_rows) + (table.scale is not None)
        parts = self.score.at(self.score.row - rows, 2, rows) if rows else "0"
        total = Formula(f'IF({unread}<>"","",SUM({parts}))', int(table.totals(self.typical)[0]))
        self._result(_TOTAL_ROW, "Total", total, "total")
        return sheet.log_odds(self.score.at(_TOTAL_ROW, 1))

    def _write_headings(self) -> None:
        event = self.fitted.classes[self.fitted.positive]
        self.score.add(f"Risk that {self.target} is {event}{self.within}", style="title")
        self.score.add(
            "Type over the shaded cells, which start at typical values. Empty means blank.", style="remark"
        )
        if self.warning is not None:
            self.score.add(self.warning.text, style="flag")
        last = _FLAGS_ROW if self.card.points is None else _TOTAL_ROW
        self.score.page.freeze_panes(last + 1, 0)
        self.score.row = last + 2
        self.points.add("Points", style="title")
        self.working.add("Steps of the calculation. There is nothing to type here.", style="remark")

    def _result(self, row: int, name: str, formula: Formula, style: str) -> None:
        self.score.put(row, 0, name, "result")
        self.score.put(row, 1, formula, style)
        self.book.define_name(name, f"={self.score.at(row, 1)}")

    def _write_inputs(self) -> None:
        self.score.add("Input", "Value", "Points", "In training", "Flag", style="heading")
        self.entries = Entries(self.score, self.working, self.schema, self.derivation)
        for name in self.judged & {*self.schema.names}:
            self.score.put(self.entries.by_name[name].row, 3, "No column: pick your own judgement", "remark")
        self.typical, own = self.entries.start, [self.entries.by_name[name] for name in self.schema.names]
        self.input_rows, self.values = [entry.row for entry in own], [entry.value for entry in own]

    def _table(self, table: Table, part: str) -> str:
        """List the table, and return the address of the client's entry in it."""
        column, x = self.schema.columns[table.column], self.values[table.column]
        first, size = self.points.row, len(table.values)
        at = in_sheet_at(column, x)
        for label, value in zip(column.levels or table.knots, table.values, strict=True):
            shown = (
                (label, "value") if column.levels else (in_sheet(column, float(label)), unit_style(column))
            )
            self.points.add(part, column.name, shown, (value, "points"))
        blank = self.points.at(self.points.add(part, column.name, "(blank)", (table.blank, "points")), 3)
        labels, values = self.points.at(first, 2, size), self.points.at(first, 3, size)
        segment = None
        if column.levels:  # MATCH and its like would take * and ? for wildcards
            found = f"SUMPRODUCT(EXACT(LOWER({labels}),{x})*{values})"
        elif size == 1:
            found = values
        else:
            ends = "continues in a straight line" if table.extends else "stays at the nearer end's points"
            self.points.add(None, None, f"Beyond these values it {ends}.", style="remark")
            segment = Formula(f'IF({x}="",1,MIN({size - 1},MATCH(MAX({at},MIN({labels})),{labels},1)))')
            i = self.working.at(self.working.row, 2)
            left, right = (f"INDEX({labels},{i})", f"INDEX({labels},{i}+1)")
            along = f"({at}-{left})/({right}-{left})"
            along = along if table.extends else f"MAX(0,MIN(1,{along}))"
            found = f"INDEX({values},{i})+{along}*(INDEX({values},{i}+1)-INDEX({values},{i}))"
        for code, value in zip(table.codes, table.code_values, strict=True):
            row = self.points.add(part, column.name, column.show(code), (value, "points"))
            found = f"IF({x}={code!r},{self.points.at(row, 3)},{found})"
        entry = Formula(f'IF({x}="",{blank},{found})', self._typical(table))
        return self.working.at(self.working.add(f"{part}: {column.name}", entry, segment), 1)

    def _typical(self, table: Table) -> float:
        return float(table(self.typical[:, table.column])[0])

    def _sum(self, terms: list[tuple[Any, str]]) -> Formula:
        shown = sum(self._typical(term.table) for term, _ in terms)
        return Formula("+".join(cell for _, cell in terms) or "0", shown)

    def _write_factors(self, terms: list[str], baseline: str) -> str:
        """Returns the address of all that adds up to the log-odds."""
        card = self.card
        products, pairs = [], None
        for number, product in enumerate(card.products, 1):
            part = f"Interaction {number}"
            if isinstance(product, Pair):
                pairs = pairs or PairSheet(self.book, self.schema, self.values, self.working)
                products.append(pairs.add(product, part))
                continue
            weight = self.points.at(self.points.add(part, "Weight", None, (product.weight, "points")), 3)
            products.append(f"{weight}*{self._table(product.left, part)}*{self._table(product.right, part)}")
        joints = []
        self.score.add()
        for k, shown in enumerate(typical := card.product_scores(self.typical)[0]):
            words = describe_product(card, card.products[k], self.schema)
            row = self.score.add(
                f"Interaction {k + 1}",
                "Shared among the factors",
                (Formula(products[k], shown), "points"),
                (words, "remark"),
            )
            joints.append(self.score.at(row, 2))
        self.score.add("Factor", "Level", "Points", None, None, style="heading")
        first = self.score.add("Baseline", None, (Formula(baseline, card.intercept), "points"))
        for i, (factor, shares) in enumerate(
            zip(whole_factors(card), interaction_shares(card).T, strict=True)
        ):
            own = self._sum([pair for pair in zip(card.terms, terms, strict=True) if pair[0].factor == i])
            shared = "".join(
                f"+{share!r}*{cell}" for share, cell in zip(shares.tolist(), joints, strict=True) if share
            )
            score = Formula(own.source + shared, float(own.shown) + float(shares @ typical))
            here = self.score.at(self.score.row, 2)
            level = self._in_words(factor.label, here, float(score.shown), *level_scale(factor))
            assumed = ("Its weight is assumed, not learnt", "remark") if factor.outcomes == 0 else None
            self.score.add(factor.label, level, (score, "points"), assumed)
        return self.score.at(first, 2, self.score.row - first)

    def _in_words(
        self, title: str, cell: str, shown: float, words: Sequence[str], cuts: Sequence[float]
    ) -> Formula:
        self.points.add()
        self.points.add(title, "Word", "From", None, style="heading")
        first = self.points.row
        for word, cut in zip(words, (None, *cuts), strict=True):
            self.points.add(None, word, (cut, "value"))
        passed = f"SUMPRODUCT(--({self.points.at(first + 1, 2, len(cuts))}<={cell}))" if cuts else "0"
        word = words[int(np.searchsorted(cuts, shown, side="right"))]
        return Formula(f"INDEX({self.points.at(first, 1, len(words))},1+{passed})", word)

    def _write_flags(self) -> tuple[Formula, str]:
        """Also the address of those that leave the client with no risk."""
        entries = self.entries.by_name
        tests = {unread_flag(name): entry.unread for name, entry in entries.items() if entry.unread}
        unread = self._flagged('""', tests)
        so_far = self._flagged(unread, self.entries.lacking)
        by_input: dict[str, list[str]] = {name: [] for name in entries}
        for rule in flag_rules(self.schema):
            x, column = self.values[rule.position], rule.column
            if rule.kind == "blank":
                broken = f'{x}=""'
            elif rule.kind == "range":
                amount = "".join(f"{x}<>{code!r}," for code in column.codes)
                broken = f'AND({x}<>"",{amount}OR({x}<{column.plausible[0]!r},{x}>{column.plausible[1]!r}))'
            else:
                broken = f'AND({x}<>"",SUMPRODUCT(--EXACT(LOWER({self._offer_levels(rule.position)}),{x}))=0)'
            wording, raised, running = (self.working.at(self.working.row, k) for k in range(3))
            appended = Formula(f'{so_far}&IF({raised}="","","{SEPARATOR}"&{raised})')
            self.working.add(rule.text, Formula(f'IF({broken},{wording},"")'), appended)
            by_input[column.name].append(raised)
            so_far = running
        for name, entry in entries.items():
            others = "&".join(by_input[name]) or '""'
            flag = f'IF({entry.unread or "FALSE"},"cannot be read: type a plain number",{others})'
            self.score.put(entry.row, 4, Formula(flag), "flag")
        return Formula(f"MID({so_far},{len(SEPARATOR) + 1},32767)"), unread

    def _flagged(self, so_far: str, tests: dict[str, str]) -> str:
        for flag, test in tests.items():
            wording, running = (self.working.at(self.working.row, k) for k in range(2))
            self.working.add(flag, Formula(f'{so_far}&IF({test},"{SEPARATOR}"&{wording},"")'))
            so_far = running
        return so_far

    def _offer_levels(self, position: int) -> str:
        """List an input's levels, offer them in its cell, and return their address."""
        column, row = self.schema.columns[position], self.input_rows[position]
        first = self.working.row
        for level in column.levels:
            self.working.add(f"A level of {column.name}", level)
        levels = self.working.at(first, 1, len(column.levels))
        self.score.page.data_validation(
            row, 1, row, 1, {"validate": "list", "source": f"={levels}", "show_error": False}
        )
        return levels
