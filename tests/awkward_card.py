"""A card and rows that test an export hard: blanks, new levels, quotes, odd spaces and non-ASCII case."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from riskcard import Logistic, RiskModel
from riskcard.export.model_file import SavedModel
from riskcard.schema.spec import Spec
from riskcard.scorecard.bands import band_scale
from riskcard.scorecard.scores import score_rows

ID, SPEND, REGION = "client's id", 'spend "net" %', "région; -- `x`"
LEVELS = ["North East", 'O\'Neil \\ "Co"', "Žlutý kůň", "ΟΔΟΣ", "İzmir", "a*", "=1+1", "${env:HOME}"]
SPELLINGS = [
    "  north    EAST \n",
    "North\u00a0\tEast",
    "ŽLUTÝ\u2003KŮŇ",
    "οδος",
    "İZMIR",
    'o\'neil \\ "co"',
    "ab",
    "NorthEast",
    "Zluty kun",
    "'; DROP TABLE clients; --",
    "",
    "\u00a0 ",
    None,
]


def _table(rng, rows):
    return pl.DataFrame(
        {
            SPEND: rng.normal(100, 30, rows),
            "debt": pl.Series(np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows))).fill_nan(None),
            "select": rng.normal(size=rows) * 1e-6,
            REGION: rng.choice(LEVELS, rows),
            "plan": pl.Series(rng.choice(["007", "7", "12", ""], rows)).replace("", None),
            "score": np.where(
                rng.random(rows) < 0.2, rng.choice([-8, -7], rows), rng.integers(60, size=rows)
            ),
            "renewed": rng.random(rows) < 0.5,
        }
    )


@cache
def saved_model(method="risk"):
    rng = np.random.default_rng(0)
    table = _table(rng, 600)
    spend, tiny = (table[SPEND].to_numpy() - 100) / 30, table["select"].to_numpy() * 1e6
    log_odds = spend + 2 * spend * tiny + table[REGION].is_in(LEVELS[::2]).to_numpy() - 0.5
    log_odds += 2 * (table["score"] == -8).to_numpy()
    log_odds += (
        2
        * (table[REGION].is_in(LEVELS[:4]).to_numpy() - 0.5)
        * (spend + 2 * (table["score"] < 20).to_numpy() - 1)
    )
    outcome = rng.random(600) < 1 / (1 + np.exp(-log_odds))
    if method == "risk":
        model = RiskModel(factors={'it\'s "money"': [SPEND, "debt"]}, base_rate=0.3).fit(table, outcome)
        assert {(SPEND, "select"), (SPEND, REGION), (REGION, "score")} <= set(model.interactions_)
    else:
        model = Logistic().fit(table, outcome)
    return replace(SavedModel.of(model), spec=Spec(id=ID))


@cache
def new_rows():
    table = _table(np.random.default_rng(1), 30)
    knot = float(saved_model().fitted.card.terms[0].table.knots[1])
    spend = [None, -1e9, 1e9, 0.0, knot, *table[SPEND][5:]]
    regions = [*SPELLINGS, *LEVELS, *table[REGION][len(SPELLINGS) + len(LEVELS) :]]
    changes = {SPEND: spend, REGION: regions, "plan": ["07", *table["plan"][1:]], ID: range(30)}
    changes["score"] = [-8, -7, -6, 999, None, *table["score"][5:]]
    return table.with_columns(pl.Series(name, cells) for name, cells in changes.items())


def python_scores(saved, table):
    fitted = saved.fitted
    return score_rows(fitted, fitted.encode(table), band_scale(fitted, saved.spec.bands))
