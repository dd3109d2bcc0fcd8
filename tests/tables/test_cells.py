import pytest
from table_files import typed, write

from riskcard.errors import RiskcardError


def column(folder, cells, separator=";", **options):
    rows = "".join(f'"{cell}"{separator}row{chr(97 + k % 26)}\n' for k, cell in enumerate(cells))
    values, notes = typed(write(folder, f"x{separator}other\n{rows}"), **options)
    return values["x"], notes


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " -2 ", "+3e2", ".5", "7."], [1.5, -2, 300, 0.5, 7]),
        (["1,5", "-0,166", "1,234", "1,5E-3"], [1.5, -0.166, 1.234, 0.0015]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234", "2.000.000"], [1234.5, 1234, 2e6]),
        (["1 234,5", "1\xa0234", "1\u202f234\u202f567"], [1234.5, 1234, 1234567]),
        (["1'234.5", "1’000"], [1234.5, 1000]),
        (["16.6%", "-5 %", "(2.5%)", "0"], [0.166, -0.05, -0.025, 0]),
        (["0.3", "0.1", "45%"], [0.3, 0.1, 0.45]),
        (["30", "25%", "1", "50%", "20"], [30, 25, 1, 50, 20]),
        (["30", "25%", "1", "50%", "20%"], [0.3, 0.25, 0.01, 0.5, 0.2]),
        (["$1,200.50", "($30)", "$(4.00)", "-$5", "$-6", " $ -  ", "7"], [1200.5, -30, -4, -5, -6, 0, 7]),
        (["1.200,50 €", "-3 €"], [1200.5, -3]),
        (["EUR 5", "EUR 6,5"], [5, 6.5]),
        (["(12)", "12-", "−12", "１２"], [-12, -12, -12, 12]),
        (["36 months", "60 months"], [36, 60]),
        (["1", "", "NA", "n/a", "NULL", "-", "?", "#N/A", "NaN", "None", "2"], [1, *[None] * 9, 2]),
    ],
)
def test_numbers_as_people_write_them(tmp_path, cells, expected):
    assert column(tmp_path, cells) == (expected, "")


@pytest.mark.parametrize("stray", ["#DIV/0!", "inf", "about 5", "1,2,3", "(4", "5 kg", "1e999", "45%"])
def test_a_stray_cell_is_blank_and_named(tmp_path, stray):
    values, notes = column(tmp_path, ["10.5", stray, "30", "40"])
    assert values == [10.5, None, 30, 40]
    assert "'x'" in notes and f"line 3 ({stray!r})" in notes


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1", "$2", "€3"], [1, 2, None]),
        (["10k", "20k", "500"], [10, 20, None]),
        (["5%", "6%", "7"], [0.05, 0.06, None]),
    ],
)
def test_another_unit_is_never_taken_at_face_value(tmp_path, cells, expected):
    values, notes = column(tmp_path, cells)
    assert values == expected and "line 4" in notes


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "012", "345"],
        ["NA", "None", "EU"],
        ["1", "2", "many", "many", "many", "1", "2"],
        ["24-", "25+", "24-"],
        ["-24", "25-34", "35+"],
        ["12A", "12B", "14C"],
        ["12345678901234567890", "12345678901234567891"],
        ["M", "F", "M"],
    ],
)
def test_codes_and_levels_stay_as_written(tmp_path, cells):
    assert column(tmp_path, cells)[0] == cells


def test_spellings_of_yes_and_no_are_two_levels(tmp_path):
    assert column(tmp_path, ["Yes", "y", " NO", "NA", "n", "1"])[0] == ["yes", "yes", "no", None, "no", "yes"]


@pytest.mark.parametrize(
    ("cell", "separator"), [("1,234", ";"), ("1.234", ";"), ("1,234", ","), ("1.234", "\t")]
)
def test_a_doubtful_number_names_its_cell_and_the_setting(tmp_path, cell, separator):
    with pytest.raises(RiskcardError, match=rf"'{cell}' on line 3, in 'x', could be 1.234 or 1234.*decimal="):
        column(tmp_path, ["5", cell], separator)
    assert column(tmp_path, ["5", cell], separator, decimal=cell[1])[0] == [5, 1.234]
    assert column(tmp_path, ["5", cell], separator, decimal=".,"[cell[1] == "."])[0] == [5, 1234]


def test_what_settles_a_doubtful_number(tmp_path):
    assert typed(write(tmp_path, "a;b\n1.234;0,5\n"))[0]["a"] == [1234]
    assert typed(write(tmp_path, 'a,b\n"1,234",0.5\n'))[0]["a"] == [1234]
    assert column(tmp_path, ["1.234"], ",")[0] == [1.234]
    assert column(tmp_path, ["455", "1,234"], ",")[0] == [455, 1234]


def test_a_column_with_both_marks_settles_nothing(tmp_path):
    with pytest.raises(RiskcardError, match="line 4"):
        column(tmp_path, ["1.5", "2,5", "1,234"])


def test_dates_are_days_from_1970(tmp_path):
    assert column(tmp_path, ["02/01/1970", "13/01/1970", ""])[0] == [1, 12, None]
    with pytest.raises(RiskcardError, match=r"'x', line 2.*date_order="):
        column(tmp_path, ["02/01/1970", "03/01/1970"])
    assert column(tmp_path, ["02/01/1970", "03/01/1970"], date_order="mdy")[0] == [31, 59]


def test_a_stated_type_is_obeyed(tmp_path):
    assert column(tmp_path, ["1", "2.0"], types={"x": "category"})[0] == ["1", "2"]
    assert column(tmp_path, ["007", "012"], types={"x": "number"})[0] == [7, 12]
    assert column(tmp_path, ["yes", "no"], types={"x": "number"})[0] == [1, 0]
    assert column(tmp_path, ["HIGH ", "low", "NA"], types={"x": ("low", "high")})[0] == ["high", "low", None]
    with pytest.raises(RiskcardError, match="'x' must hold numbers"):
        column(tmp_path, ["red", "blue"], types={"x": "number"})
