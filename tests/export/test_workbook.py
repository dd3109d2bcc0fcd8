from io import BytesIO

import openpyxl
import pytest
from awkward_card import LEVELS, SPELLINGS, new_rows, python_scores, saved_model

from riskcard.export.workbook import card_workbook


def opened(method, **options):
    return openpyxl.load_workbook(BytesIO(card_workbook(saved_model(method))), **options)


def named(book, name):
    ((sheet, address),) = book.defined_names[name].destinations
    return book[sheet][address].value


def typed_into(method, client):
    book = opened(method)
    for name, cell in book["Score"].iter_rows(max_col=2):
        if name.value in client and cell.fill.fill_type:
            cell.value = client[name.value]
            if isinstance(cell.value, str):
                cell.data_type = "s"
    return book


def test_libreoffice_gives_pythons_scores(recalculate):
    first_level = len(SPELLINGS)
    rows = [*range(8), 11, 12, first_level + LEVELS.index("a*"), first_level + LEVELS.index("=1+1")]
    cases = [("risk", row) for row in rows] + [("logistic", row) for row in (0, 1, 3, 6)]
    books = [typed_into(method, new_rows().row(row, named=True)) for method, row in cases]
    *books, untouched = recalculate([*books, opened("risk")])
    for (method, row), book in zip(cases, books, strict=True):
        expected = python_scores(saved_model(method), new_rows()).row(row, named=True)
        assert named(book, "Risk") == pytest.approx(expected["risk"], abs=1e-9)
        assert named(book, "Band") == expected["band"]
        assert (named(book, "Flags") or None) == expected["flags"]
        shown = {line[0]: line[1:] for line in book["Score"].iter_rows(max_col=3, values_only=True)}
        for factor in saved_model(method).fitted.card.factors:
            level, points = shown[factor.label]
            assert (level, points) == (
                expected[f"{factor.name}_level"],
                pytest.approx(expected[f"{factor.name}_score"]),
            )
    assert named(opened("risk", data_only=True), "Risk") == pytest.approx(named(untouched, "Risk"))


def test_a_level_that_looks_like_a_formula_is_text():
    cells = [cell for sheet in opened("risk") for row in sheet for cell in row if cell.value == "=1+1"]
    assert cells
    assert {cell.data_type for cell in cells} == {"s"}
