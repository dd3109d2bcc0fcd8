import numpy as np
import pandas as pd
import polars as pl
import pytest

from riskcard import RiskcardError
from riskcard.schema.frame import UNSEEN, as_frame
from riskcard.schema.learn import learn_schema
from riskcard.schema.outcome import NO_OUTCOME, code_outcome, find_event


def learn(columns, weights=None, **options):
    frame = as_frame(pd.DataFrame(columns))
    return learn_schema(
        frame, np.ones(len(frame)) if weights is None else np.array(weights, float), **options
    )


def test_figures_equal_those_of_repeated_rows():
    x, weights = np.array([5, np.nan, 1, 9, 4, 2.0]), [1, 2, 3, 1, 1, 2]
    (column,), repeated = learn({"x": x}, weights)[0].columns, np.repeat(x, weights)
    found = column.low, column.high, column.mean, column.spread, column.typical, column.blank_share
    expected = 1, 9, np.nanmean(repeated), np.nanstd(repeated), np.nanmedian(repeated), 0.2
    assert found == pytest.approx(expected)


def test_later_tables_match_by_name_and_spelling():
    schema, _ = learn({"Net  Debt": [1, 2, 4.0], "plan": ["Gold", "basic", "gold "], "code": ["1", "2", "2"]})
    later = pl.DataFrame(
        {"extra": [0] * 3, "PLAN": [" GOLD", "new", ""], "net debt": [3.0, None, np.inf], "code": [2, 1, 7]}
    )
    expected = [[3, 1, 1], [np.nan, UNSEEN, 0], [np.nan, np.nan, UNSEEN]]
    np.testing.assert_array_equal(schema.encode(as_frame(later)), expected)
    with pytest.raises(RiskcardError, match=r"'plan'.*Did you mean 'plans'"):
        schema.encode(as_frame(later.rename({"PLAN": "plans"})))
    with pytest.raises(RiskcardError, match=r"'Net  Debt' held numbers.*'high'"):
        schema.encode(as_frame(later.with_columns(pl.lit("high").alias("net debt"))))


def test_constants_copies_and_ids_are_left_out_and_named():
    rng = np.random.default_rng(0)
    heat, region = rng.normal(20, 5, 40), rng.choice(list("abc"), 40)
    columns = {
        "celsius": heat,
        "fahrenheit": (heat * 1.8 + 32).round(3),
        "squared": heat**2,
        "region": region,
        "office": pd.Series(region).map({"a": "Oslo", "b": "Bern", "c": "Rome"}),
        "year": 2004,
        "ticked": np.where(heat > 20, 1, np.nan),
        "client": [f"K{i}" for i in range(40)],
    }
    schema, notes = learn(columns)
    assert schema.names == ("celsius", "squared", "region", "ticked")
    assert all(name in " ".join(notes) for name in ("fahrenheit", "office", "year", "client"))
    assert "fahrenheit" in learn(columns, prefer=["Fahrenheit"])[0].names


def test_a_shared_outlier_does_not_make_a_copy():
    a, b = np.random.default_rng(1).random((2, 50))
    a[0] = b[0] = 1e9
    assert learn({"a": a, "b": b})[0].names == ("a", "b")


def test_ordered_categories_keep_their_order():
    levels, cells = ["small", "medium", "large"], ["large", "small", "medium"]
    for table in (
        pd.DataFrame({"size": pd.Categorical(cells, levels, ordered=True)}),
        pl.DataFrame({"size": pl.Series(cells, dtype=pl.Enum(levels))}),
    ):
        frame = as_frame(table)
        assert (frame.ordered, frame.values[:, 0].tolist()) == ((True,), [2, 0, 1])


def test_outcome_spellings_merge_and_blanks_are_current():
    classes, labels = code_outcome(["yes", "No", "Yes ", None, "yes", np.nan, " "])
    assert (classes.tolist(), labels.tolist()) == (
        ["No", "yes"],
        [1, 0, 1, NO_OUTCOME, 1, NO_OUTCOME, NO_OUTCOME],
    )


@pytest.mark.parametrize(
    ("classes", "event", "position"),
    [
        ([0, 1], None, 1),
        ([0.0, 1.0], "0", 0),
        ([False, True], 1, 1),
        (["No", "YES"], None, 1),
        ([1, 2], None, None),
        (["lost", "retained"], None, None),
        (["lost", "retained"], "Lost", 0),
    ],
)
def test_the_event(classes, event, position):
    assert find_event(classes, event) == position
