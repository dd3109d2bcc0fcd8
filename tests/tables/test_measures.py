"""Cells that are more than a plain number: limits, bands, durations, pairs and codes.

Tables are simulated.
"""

import numpy as np
import openpyxl
import polars as pl
import pytest
from table_files import typed, write

import riskcard
from riskcard import RiskcardError
from riskcard.portfolio.training import read_portfolio
from riskcard.schema.knowledge import Clients
from riskcard.schema.spec import Spec
from riskcard.schema.units import with_unit

ROWS = 120
RNG = np.random.default_rng(0)
LEVEL = RNG.normal(size=ROWS)
BASE = pl.DataFrame({"debt": RNG.random(ROWS).round(3), "left": 2 * LEVEL + RNG.logistic(size=ROWS) > 0})


def column(folder, cells, **types):
    rows = "".join(f"{cell}\trow{chr(97 + k % 26)}\n" for k, cell in enumerate(cells))
    return typed(write(folder, f"x\tother\n{rows}"), types)[0]["x"]


def fit(cells, **options):
    return riskcard.fit(BASE.with_columns(x=pl.Series(cells)), "left", **{"folds": 2, "repeats": 1} | options)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["<5", "5", "37.5", "100", "> 100"], [4.5, 5, 37.5, 100, 100.5]),
        (["<0,01", "0,25", "≥2", "1,5"], [0.005, 0.25, 2, 1.5]),
        (["0", "1", "2", "3+", "3 or more"], [0, 1, 2, 3, 3]),
        (["under 18", "18-24", "31", "25 to 34", "47", "65 and over"], [17.5, 21, 31, 29.5, 47, 65]),
        (["< 1 year", "1 year", "2 years", "3 years", "10+ years"], [0.5, 1, 2, 3, 10]),
        (["<1%", "12%", "10-20%", "7%"], [0.005, 0.12, 0.15, 0.07]),
        (["$250", "$90", "$100-$200", ">$900"], [250, 90, 150, 900.5]),
    ],
)
def test_limits_and_bands_keep_their_order(tmp_path, cells, expected):
    assert column(tmp_path, cells) == pytest.approx(expected)


def test_bands_alone_are_levels_unless_the_spec_says_number(tmp_path):
    bands = ["18-24", "25-34", "65+"]
    assert column(tmp_path, bands) == bands and column(tmp_path, bands, x="number") == [21, 29.5, 65]


@pytest.mark.parametrize(
    ("cells", "minutes"),
    [
        (["37:03:30", "0:00:30", "-1:30:00"], [2223.5, 0.5, -90]),
        (["01:30", "12:05", "00:45"], [90, 725, 45]),
        (["4:30", "59:00", "1:02:30"], [4.5, 59, 62.5]),
        (["1h 30m", "45 min", "2 hours", "1h15", "0"], [90, 45, 120, 75, 0]),
        (["1 day, 2:00:00", "0 days 00:10:00", "PT1H5M", "P2D"], [1560, 10, 65, 2880]),
        (["2 years 3 months", "1y 6m", "6 months"], [1440 * 365.25 * years for years in (2.25, 1.5, 0.5)]),
        (["7d", "2W", "3m", "1Y"], [1440 * days for days in (7, 14, 365.25 / 4, 365.25)]),
        (["9:30 AM", "12:15 am", "1:00 PM"], [570, 15, 780]),
    ],
)
def test_durations_count_in_days(tmp_path, cells, minutes):
    assert column(tmp_path, cells) == pytest.approx(np.divide(minutes, 1440))


def test_a_workbook_and_a_frame_hold_durations_too(tmp_path):
    spans = pl.Series((90_000 + 25_000 * LEVEL).astype(int) * 1000).cast(pl.Duration("ms"))
    book = openpyxl.Workbook()
    for row in [("debt", "left", "x"), *BASE.with_columns(x=spans).rows()]:
        book.active.append(row)
    book.save(tmp_path / "table.xlsx")
    stored, framed = riskcard.fit(tmp_path / "table.xlsx", "left", folds=2, repeats=1), fit(spans)
    np.testing.assert_allclose(stored.scores["risk"], framed.scores["risk"], atol=1e-9)
    assert stored.scores["reason_1"].equals(framed.scores["reason_1"])
    assert stored.scores["reason_1"].str.contains(r"x is \d\d:\d\d:\d\d").any()


@pytest.mark.parametrize("spelling", ["{}/{}", "{} / {} mmHg", "{} over {}"])
def test_a_pair_is_two_numbers_at_fit_and_at_scoring(spelling):
    upper, lower = (135 + 15 * LEVEL).astype(int), 60 + np.arange(ROWS) * 7 % 40
    cells = [*map(spelling.format, upper, lower)]
    study = fit(cells, directions={"X": "+"})
    split = BASE.with_columns(a=upper, b=lower)
    plain = riskcard.fit(split, "left", folds=2, repeats=1, directions={"a": "+", "b": "+"})
    np.testing.assert_allclose(study.scores["risk"], plain.scores["risk"], atol=1e-9)
    later = riskcard.score(
        study, BASE.with_columns(X=pl.Series(["140", *cells[1:]])), on_note=lambda note: None
    )
    np.testing.assert_allclose(later["risk"][1:], plain.scores["risk"][1:], atol=1e-9)
    assert "unreadable cell in x (second)" in later["flags"][0]


@pytest.mark.parametrize(
    ("header", "codes"),
    [
        ("x", [f"{letter}{number}.9" for letter in "EGIJKL" for number in (10, 25, 44, 50, 63)]),
        ("x", [*(f"{250 + 17 * k}.{k % 3}" for k in range(24)), "V45", "V58.6", "E849"]),
        ("x", [f"DRG{100 + 29 * k}" for k in range(30)]),
        ("DRG", [100 + 29 * k for k in range(30)]),
        ("diagnosis_code", [f"{letter}{number}" for letter in "EGIJKL" for number in (10, 25, 44, 50, 63)]),
    ],
)
def test_a_classifications_codes_are_a_category(header, codes):
    cells = pl.Series(header, [codes[k % len(codes)] for k in range(ROWS)])
    portfolio = read_portfolio(BASE.with_columns(cells), Spec(target="left"))
    assert portfolio.spec.id is None and portfolio.inputs[header].n_unique() == len(codes)
    assert portfolio.inputs[header].dtype == pl.String


@pytest.mark.parametrize(
    "spell",
    [
        lambda k: f"{4 + k % 3}'{k // 3 % 12}\"",
        lambda k: f"{k + 1} x {k % 7 + 1}",
        lambda k: f"{k + 40} {['kg', 'lb', 'st'][k % 3]}",
    ],
)
def test_measurements_that_cannot_be_read_stop_the_job(spell):
    cells = [*map(spell, range(ROWS))]
    with pytest.raises(RiskcardError, match="'x' seems to hold measurements"):
        fit(cells)
    assert fit(cells, ignore=["x"]).fitted.schema.names == ("debt",)


def test_a_number_that_mostly_fails_to_read_stops_the_job():
    with pytest.raises(RiskcardError, match="holds mostly text"):
        fit(["see file", "pending", "12"] * 40, types={"x": "number"})


@pytest.mark.parametrize(
    ("ids", "periods", "clients"),
    [
        (["001Qx0a", "001Qx0A", "001Qx0b", "001Qx0B"], None, 4),
        (["Acme", "ACME", "acme ", "Birch", "Cust01", "CUST01"], None, 3),
        (["a", "A", "b", "B"] * 2, [1] * 4 + [2] * 4, 4),
        (["a", "b", "A", "B"], [1, 1, 2, 2], 2),
        (["AB12", "ＡＢ１２"], None, 1),
    ],
)
def test_letter_case_parts_clients_only_where_the_table_shows_it(ids, periods, clients):
    found = Clients(np.array(ids, dtype=object), periods and np.array(periods, dtype=object))
    assert len(set(found.codes)) == clients


def test_clients_that_differ_in_case_do_not_seem_to_move():
    table = BASE.with_columns(x=LEVEL, id=pl.Series([f"001Qx{k // 2:02}{'aA'[k % 2]}" for k in range(ROWS)]))
    study = riskcard.fit(table, "left", folds=2, repeats=1)
    assert study.validation.n_clients == ROWS
    assert riskcard.review(study, table.reverse(), table).changes.moves == ()


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.16, "%", "16%"),
        (-1200, "€", "-€1,200"),
        (12.5, "$k", "$12.5k"),
        (36, "months", "36 months"),
        (19_221.6, "date", "2022-08-17"),
        (1.5 + 1 / 1440, "duration", "36:01:00"),
        (400, "duration", "400 days"),
    ],
)
def test_a_number_in_its_unit(value, unit, text):
    assert with_unit(value, unit) == text


@pytest.mark.parametrize(
    "spell",
    [
        lambda x: f"{round(40 + 9 * x)}%",
        lambda x: f"€{round(5000 + 1500 * x):,}",
        lambda x: str(np.datetime64(round(19_000 + 200 * x), "D")),
        lambda x: ">60" if x > 1 else str(round(50 + 9 * x)),
    ],
)
def test_a_reason_quotes_the_cell_as_it_was_written(spell, tmp_path):
    cells = [*map(spell, LEVEL)]
    riskcard.save(fit(cells, types={"x": "number"}, decimal="."), tmp_path / "model.json")
    scores = riskcard.score(tmp_path / "model.json", BASE.with_columns(x=pl.Series(cells)), decimal=".")
    for row in np.argsort(-LEVEL)[:25].tolist():
        assert scores["reason_1"][row].startswith(f"x is {cells[row]} (typical")
