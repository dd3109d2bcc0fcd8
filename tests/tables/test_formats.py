import csv
import json
import shutil
import subprocess
import zipfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from table_files import typed

from riskcard.errors import RiskcardError
from riskcard.schema.spec import FileOptions
from riskcard.tables import limits
from riskcard.tables.read import read_table
from riskcard.tables.write import replacing, write_batches

PUBLIC = Path(__file__).parents[3] / "shared" / "formats"
needs_public_files = pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public sample files are not here")


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_a_workbook_keeps_what_its_cells_are(tmp_path):
    rows = [
        [],
        [None, "code", "ratio", "paid", "since"],
        [None, "007", 1.234, True, date(1970, 1, 3)],
        [None, "010", "#DIV/0!", False, datetime(1970, 1, 4, 12)],
        [None, "011", "2,5", True, None],
    ]
    values, notes = typed(workbook(tmp_path, data=rows))
    assert values == {
        "code": ["007", "010", "011"],
        "ratio": [1.234, None, 2.5],
        "paid": ["true", "false", "true"],
        "since": [2, 3.5, None],
    }
    assert "line 4 ('#DIV/0!')" in notes


def test_choosing_a_sheet(tmp_path):
    path = workbook(
        tmp_path, Notes=[["Read me"], ["first"]], Old=[["a", "b"], [1, 2]], New=[["a", "c"], [3, 4]]
    )
    values, notes = typed(path)
    assert values == {"a": [1], "b": [2]} and "'Old'" in notes and "sheet=" in notes
    assert typed(path, sheet="new ") == ({"a": [3], "c": [4]}, "")
    assert read_table(path, expected=["C"]).cells.columns == ["a", "c"]
    with pytest.raises(RiskcardError, match="Did you mean 'New'"):
        typed(path, sheet="Neww")


def test_merged_cells_and_placeholder_formulas(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name, stored in (("calculated", 6), ("deferred", 0)):
            sheet = book.add_worksheet(name)
            sheet.write_row("A1", ["client", "spend"])
            sheet.merge_range("A2:A3", "Acme")
            sheet.write("B2", 1)
            sheet.write_formula("B3", "=2*3", None, stored)
    assert typed(tmp_path / "book.xlsx", sheet="calculated")[0] == {"client": ["Acme"] * 2, "spend": [1, 6]}
    with pytest.raises(RiskcardError, match="'spend' has 1 formula with no stored value"):
        typed(tmp_path / "book.xlsx", sheet="deferred")


def test_workbook_limits(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", 1)
    with pytest.raises(RiskcardError, match="1,048,576 rows by 16,384 columns"):
        read_table(tmp_path / "book.xlsx")
    monkeypatch.setattr(limits, "LARGEST_WORKBOOK", 10_000)
    with pytest.raises(RiskcardError, match="unpacks to"):
        read_table(tmp_path / "book.xlsx")


def test_ods(tmp_path):
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    cells = ('"string"><text:p>debt</text:p>', '"percentage" office:value="0.45"><text:p>45%</text:p>')
    rows = "".join(
        f"<table:table-row><table:table-cell office:value-type={cell}</table:table-cell></table:table-row>"
        for cell in cells
    )
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="s">'
            f"{rows}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert typed(tmp_path / "book.ods") == ({"debt": [0.45]}, "")


def test_errors_and_hidden_rows_in_ods(tmp_path):
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    spaces += ' xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"'
    rows = [
        ("", '"string"><text:p>debt</text:p>'),
        ('table:visibility="filter" table:number-rows-repeated="2"', '"float" office:value="1">'),
        ("", '"string" office:string-value="" calcext:value-type="error"><text:p>#DIV/0!</text:p>'),
        ('table:visibility="collapse"', '"float" office:value="2">'),
    ]
    xml = "".join(
        f"<table:table-row {row}><table:table-cell/><table:table-cell office:value-type={cell}"
        "</table:table-cell></table:table-row>"
        for row, cell in rows
    )
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="s">'
            f"{xml}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    values, notes = typed(tmp_path / "book.ods")
    assert values == {"debt": [1, 1, None, 2]}
    assert "like any other: lines 2, 3 and 5." in notes and "line 4 ('#DIV/0!')" in notes


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("suffix", ["xls", "ods", "xlsx"])
def test_an_error_that_a_spreadsheet_calculated_is_named(tmp_path, suffix):
    path = workbook(tmp_path, data=[["a", "b"], [1, 2], [3, "=A3/0"], [5, 6]])
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", tmp_path / "saved", path]
    subprocess.run(command, check=True, capture_output=True)
    values, notes = typed(tmp_path / "saved" / f"book.{suffix}")
    assert values == {"a": [1, 3, 5], "b": [2, None, 6]} and "line 3 ('#DIV/0!')" in notes


def test_hidden_rows_are_used_and_named(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for k, row in enumerate([["Clients"], ["a", "b"], [1, 2], [3, 4], [5, 6], []]):
            sheet.write_row(k, 0, row)
            sheet.set_row(k, options={"hidden": k in (0, 3, 5), "level": 1})
    values, notes = typed(tmp_path / "book.xlsx")
    assert values == {"a": [1, 3, 5], "b": [2, 4, 6]} and notes.endswith("like any other: line 4.")


def test_parquet(tmp_path):
    columns = {
        "ratio": [1.234, float("nan"), float("inf")],
        "price": [Decimal("1.250"), Decimal("2.000"), None],
        "code": ["007", "NA", None],
        "paid": [True, None, False],
        "since": [date(1970, 1, 2), None, date(1970, 1, 5)],
        "plan": pl.Series(["a", "b", "a"], dtype=pl.Categorical),
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "a[1].bin")
    values, notes = typed(tmp_path / "a[1].bin")
    assert values == {
        "ratio": [1.234, None, None],
        "price": [1.25, 2, None],
        "code": ["007", "NA", None],
        "paid": ["true", None, "false"],
        "since": [1, None, 4],
        "plan": ["a", "b", "a"],
    }
    assert "line 3 ('inf')" in notes


@needs_public_files
def test_public_csv_files():
    for path in (PUBLIC / "csv").glob("*.csv"):
        # One file has lost the carriage returns that its JSON has.
        expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8").replace("\\r", ""))
        assert read_table(path).cells.fill_null("").to_dicts() == expected, path.name


@needs_public_files
@pytest.mark.parametrize(
    ("name", "sheet", "shape"),
    [
        ("deaths", "arts", (10, 6)),
        ("deaths", "other", (10, 6)),
        ("geometry", None, (3, 3)),
        ("datasets", "quakes", (1000, 5)),
        ("type-me", "numeric_coercion", (7, 2)),
    ],
)
def test_public_workbooks(name, sheet, shape):
    new, old = (
        read_table(PUBLIC / "workbooks" / f"{name}.{end}", FileOptions(sheet=sheet))
        for end in ("xlsx", "xls")
    )
    assert new.cells.shape == shape and new.cells.equals(old.cells)


def test_written_text_is_never_a_formula(tmp_path):
    cells = ["=1+1", "+x", "-x", "@x", " =x", "\tx", "-1-1", "-12.5", "a=b"]
    write_batches([pl.DataFrame({"=name": cells, "n": -1.5})], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8-sig") as stream:
        header, *rows = csv.reader(stream)
    assert header == ["'=name", "n"]
    assert rows == [[f"'{cell}", "-1.5"] for cell in cells[:-2]] + [["-12.5", "-1.5"], ["a=b", "-1.5"]]


def test_parquet_is_written_unchanged_and_in_order(tmp_path):
    batches = [pl.DataFrame({"name": [f"={k}"]}) for k in range(12)]
    write_batches(batches, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(pl.concat(batches))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(path) as temporary:
        temporary.write_text("new")
        raise ZeroDivisionError
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("style", ["0%", "0.0%;[Red]-0.0%"])
def test_cells_shown_as_percents_beside_plain_numbers(tmp_path, style):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet, percent = book.add_worksheet(), book.add_format({"num_format": style})
        sheet.write_row(0, 0, ["mixed", "all"])
        for row, value in enumerate([30, 0.25, 20, 0.12345, 40], 1):
            sheet.write(row, 0, value, percent if value < 1 else None)
            sheet.write(row, 1, row / 2, percent)
    values, notes = typed(path)
    assert values["mixed"] == pytest.approx([30, 25, 20, 12.345, 40]) and not notes
    assert values["all"] == [0.5, 1, 1.5, 2, 2.5]
