import io
import sys

import pytest
from table_files import typed, write

from riskcard.errors import RiskcardError
from riskcard.tables import delimited, limits
from riskcard.tables.read import read_table

PLAIN = "client,debt,spend,region\nAcme,0.5,10,wést\nBolt,0.25,20,east\nCrux,0.45,30,east\n"
HEADER, *ROWS = PLAIN.splitlines(keepends=True)
BODY = "".join(ROWS)
EXPECTED = {
    "client": ["Acme", "Bolt", "Crux"],
    "debt": [0.5, 0.25, 0.45],
    "spend": [10, 20, 30],
    "region": ["wést", "east", "east"],
}
# Each form, and what the notes must then say.
FORMS = {
    "tabs": (PLAIN.replace(",", "\t"), ""),
    "bars": (PLAIN.replace(",", "|"), ""),
    "semicolons and decimal commas": (PLAIN.replace(",", ";").replace(".", ","), ""),
    "declared separator": ("sep=;\n" + PLAIN.replace(",", ";"), ""),
    "windows line ends": (PLAIN.replace("\n", "\r\n"), ""),
    "old mac line ends": (PLAIN.replace("\n", "\r"), ""),
    "byte-order mark": (PLAIN.encode("utf-8-sig"), ""),
    "utf-16": (PLAIN.replace(",", "\t").encode("utf-16"), ""),
    "windows-1252": (PLAIN.encode("cp1252"), "Windows-1252"),
    "separate accents": (PLAIN.replace("é", "e\u0301"), ""),
    "spaces": (PLAIN.replace(",", " , "), ""),
    "spaces before quotes": (PLAIN.replace(",east", ', "east"'), ""),
    "trailing separators": (PLAIN.replace("\n", ",,\n"), ""),
    "trailing separators below the header": (HEADER + BODY.replace("\n", ",\n"), ""),
    "one trailing separator": (PLAIN.replace("wést", "wést,"), ""),
    "empty column": (PLAIN.replace(",", ",,"), ""),
    "empty rows": (f"\n\n{HEADER}\n{ROWS[0]},,,\n  \n{ROWS[1]}{ROWS[2]}\n,,,\n", ""),
    "title": ("Clients, by region\n\n" + PLAIN, "above the table: line 1."),
    "export details": ("Exported,2004-03-31\nRows,3\n" + PLAIN, "lines 1 and 2"),
    "group names": ("who,money,money,where\n" + PLAIN, "above the table: line 1."),
    "units": (f"{HEADER},ratio,$,\n{BODY}", "units: line 2"),
    "header again": (f"{HEADER}{ROWS[0]}{HEADER}{ROWS[1]}{ROWS[2]}", "header again: line 3"),
    "total": (PLAIN + "Total,1.2,60,\n", "total: line 5"),
    "total of one column": (PLAIN + "Grand Total:,,60,\n", "total: line 5"),
    "total with no label": (PLAIN + ",1.2,60,\n", "total: line 5"),
    "total and average": (PLAIN + "Total,1.2,60,\nAverage,0.4,20,\n", "total: lines 5"),
    "footnotes": (PLAIN + "\nSource: our ledger,,,\nDraft,,,\n", "below the table: lines 6"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(tmp_path, form):
    content, said = FORMS[form]
    values, notes = typed(write(tmp_path, content))
    assert values == EXPECTED
    assert said in notes and bool(said) == bool(notes)


@pytest.mark.parametrize(
    "last", ["Total,0.5,15,east", "Total,0.5,15,", "Total Energies,9,99,east", "Dune,,,", ",0.5,15,"]
)
def test_a_last_client_is_neither_a_total_nor_a_footnote(tmp_path, last):
    assert len(read_table(write(tmp_path, PLAIN + last)).lines) == 4


def test_totals_where_the_only_text_is_the_label(tmp_path):
    rows = "rating,spend\nGood,1\nAverage,2\nPoor,3\n"
    assert len(read_table(write(tmp_path, rows + "Average,90\nGood,4\nAverage,99\n")).lines) == 6
    assert len(read_table(write(tmp_path, rows + "Total,6\nMean,2\n")).lines) == 3


def test_a_stray_first_cell_is_no_row_of_units(tmp_path):
    assert typed(write(tmp_path, "debt\noops\n1\n2\n"))[0] == {"debt": [None, 1, 2]}


def test_quotes_and_line_numbers(tmp_path):
    table = read_table(write(tmp_path, 'a,b\n"x, ""y""",1\n"two\r\nlines",2\n\n5" pipe,3\n'))
    assert table.column("a").to_list() == ['x, "y"', "two\r\nlines", '5" pipe']
    assert table.lines.to_list() == [2, 3, 6]


def test_a_lone_column_keeps_its_blank_rows(tmp_path):
    assert typed(write(tmp_path, "debt\n1\n\n2\n\n"))[0] == {"debt": [1, None, 2]}


def test_headers_may_be_years_or_missing(tmp_path):
    assert [*typed(write(tmp_path, "client,2003,2004\nAcme,1,2\nBolt,3,4\n"))[0]] == [
        "client",
        "2003",
        "2004",
    ]
    assert [*typed(write(tmp_path, ",a,b\nAcme,x,y\nBolt,z,w\n"))[0]] == ["(column 1)", "a", "b"]


def test_a_short_row_is_kept_and_named(tmp_path):
    values, notes = typed(write(tmp_path, PLAIN.replace("20,east", "20")))
    assert values["region"] == ["wést", None, "east"] and "line 3" in notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (PLAIN.replace("Bolt", "Bolt, Inc"), "Line 3 has 5 cells"),
        (PLAIN.replace("Bolt", "Bolt, Inc").replace("east", ""), "Line 3 has 5 cells"),
        (PLAIN.replace("Bolt", '"Bolt'), "quote on line 3"),
        (PLAIN.replace("spend", " DEBT"), "Columns 2 and 3 are both named 'DEBT'"),
        (PLAIN.replace("Bolt", "x" * (limits.LONGEST_CELL + 1)), "line 3 is longer than the limit"),
        ("a," * limits.MOST_COLUMNS + "b\n" + "1," * limits.MOST_COLUMNS + "1", "5,001 columns"),
        (b"\x1f\x8b\x08", "compressed"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"PAR1\x15 and no more", "damaged"),
    ],
    ids=lambda value: repr(value)[-20:],
)
def test_refusals_name_the_cause(tmp_path, content, message):
    with pytest.raises(RiskcardError, match=message):
        read_table(write(tmp_path, content))


def test_too_many_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 2)
    with pytest.raises(RiskcardError, match="limit of 2"):
        read_table(write(tmp_path, PLAIN))


def test_an_encoding_can_be_named(tmp_path):
    path = write(tmp_path, "a,b\nŁódź,1\n".encode("cp1250"))
    assert typed(path, encoding="windows-1250")[0]["a"] == ["Łódź"]
    with pytest.raises(RiskcardError, match="encoding="):
        typed(path, encoding="utf-8")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode())))
    assert typed("-")[0] == EXPECTED


@pytest.mark.parametrize("size", [400, 777, 2_000])
def test_batches_end_anywhere(tmp_path, monkeypatch, size):
    rows = [
        f'"c{k}{chr(10) * (k % 70 == 69)}",{k}.5,{k},east\r\n' + "\r\n" * (k % 50 == 0) for k in range(300)
    ]
    path = write(tmp_path, "Title\n" + HEADER + "".join(rows) + "Total,45000,44850,\nSource: ledger\n")
    whole, lines = typed(path), read_table(path).lines
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", size)
    assert typed(path) == whole and read_table(path).lines.equals(lines)
    assert whole[0]["spend"] == list(range(300))


@pytest.mark.parametrize("label", ["{} Total,", "{},Subtotal", ","])
def test_subtotals_are_known_by_adding_up(tmp_path, label):
    rows = [
        "region,client,debt,spend",
        "east,Ash,1.5,10",
        "east,Elm,-2,20",
        label.format("east") + ",-0.5,30",
    ]
    rows += ["west,Fir,4,50", "west,Oak,-3,7", label.format("west") + ",1,57"]
    values, notes = typed(write(tmp_path, "\n".join(rows)))
    assert values["client"] == ["Ash", "Elm", "Fir", "Oak"] and "Skipped as a total: lines 4" in notes


def test_a_nameless_client_is_no_subtotal(tmp_path):
    assert (
        len(read_table(write(tmp_path, "client,debt,spend\nAsh,1,10\nElm,2,20\n,3,25\nFir,4,50")).lines) == 4
    )


def test_a_client_called_total_may_add_up_in_one_column_by_chance(tmp_path):
    rows = "client,visits,spend\nAsh,1,10\nElm,1,20\nTotal SA,2,25\nFir,4,50"
    assert len(read_table(write(tmp_path, rows)).lines) == 4
