"""A points card's dossier."""

import re

import numpy as np
import polars as pl
import pytest
from printed_pages import lines, number, sheets, text_of
from report_studies import small_table

import riskcard
from riskcard.numerics.arrays import sigmoid
from riskcard.views import pages_of


def in_bin(label, cells):
    if label == "blank":
        return cells.is_null().to_numpy()
    if cells.dtype == pl.String:
        return cells.is_in(label.split(", ")).fill_null(False).to_numpy()
    low, high = re.match(r"(\S+) (?:to|or more)|", label)[1], re.search(r"under (\S+)|$", label)[1]
    return cells.is_between(float(low or "-inf"), float(high or "inf"), "left").fill_null(False).to_numpy()


@pytest.mark.parametrize("settings", [{}, {"rules": 2}], ids=["table", "rules"])
def test_the_printed_points_give_the_risks_and_the_evidence_is_that_of_the_rows(settings):
    table = small_table(400)
    study = riskcard.fit(table, "left", method="points", settings=settings, folds=2, repeats=1)
    html, events = pages_of(study)[1], (table["left"] == "yes").to_numpy()
    text, values, name = text_of(html), {}, None
    totals = np.full(len(table), number(re.search(r"Start from (\S+),|$", text)[1] or "0"))
    for line in lines(sheets(html, "points")[0])[1:]:
        name = line[0] or name
        inside = in_bin(line[1], table[name])
        totals += number(line[2]) * inside
        good, bad = inside[~events].mean(), inside[events].mean()
        if inside.sum() >= 10 and good and bad:
            assert number(line[-1]) == pytest.approx(np.log(good / bad), abs=0.0006)
            values[name] = values.get(name, 0) + (good - bad) * np.log(good / bad)
    intercept, slope = map(number, re.search(r"log-odds are (\S+) (. \S+) × total", text).groups())
    assert sigmoid(intercept + slope * totals) == pytest.approx(study.scores["risk"].to_numpy(), abs=1e-5)
    assert study.tables["information_value"].filter(input="region").item(0, 1) == pytest.approx(
        values["region"]
    )


def test_inputs_that_the_card_passed_over_still_count():
    studies = [
        riskcard.fit(small_table(200), "left", folds=2, repeats=1, **options)
        for options in ({"method": "points", "settings": {"rules": 1}}, {})
    ]
    card, full = (study.tables for study in studies)
    assert len(studies[0].fitted.schema.names) == 1
    assert card["inputs"].sort("input", "level").equals(full["inputs"].sort("input", "level"))
    assert card["sample_size"]["modest"].equals(full["sample_size"]["modest"])
    assert "Considered, and not kept by the model" in card["columns"]["part"]
