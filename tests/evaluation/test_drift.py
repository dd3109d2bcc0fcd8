import numpy as np
import polars as pl

from riskcard.evaluation.drift import find_drift, profile_inputs
from riskcard.schema.frame import as_frame
from riskcard.schema.learn import learn_schema


def draw(rng, clients):
    return pl.DataFrame(
        {f"normal {j}": rng.normal(size=clients) for j in range(6)}
        | {"skewed": rng.lognormal(size=clients), "mostly zero": rng.poisson(0.2, clients)}
        | {
            "mostly one": rng.random(clients) < 0.9,
            "region": rng.choice([*"abcde"], clients, p=[0.5, 0.3, 0.15, 0.04, 0.01]),
        }
    )


def alerts(training, later, copies=1):
    frame = as_frame(pl.concat([training] * copies))
    schema = learn_schema(frame, np.ones(len(frame)))[0]
    summary = profile_inputs(schema, schema.encode(frame), np.tile(np.arange(len(training)), copies))
    summary.check(schema)
    matrix = schema.encode(as_frame(pl.concat([later] * copies)))
    found = find_drift(schema, summary, matrix, np.tile(np.arange(len(later)), copies))
    return {drift.name: drift for drift in found if drift.alert}


def test_few_reviews_raise_a_false_alert_even_where_rows_repeat():
    rng = np.random.default_rng(0)
    assert np.mean([bool(alerts(draw(rng, 84), draw(rng, 84), copies=3)) for _ in range(150)]) <= 0.1


def test_a_shift_of_one_standard_deviation_is_caught():
    rng, caught = np.random.default_rng(1), []
    for name, shift in [("normal 0", -1), ("skewed", 2.16), ("mostly zero", 0.45)] * 30:
        caught.append(name in alerts(draw(rng, 84), draw(rng, 84).with_columns(pl.col(name) + shift)))
    assert np.mean(caught) >= 0.9


def test_blanks_new_levels_and_spread_are_described():
    rng = np.random.default_rng(2)
    changes = {"skewed": pl.lit(None, pl.Float64), "region": pl.lit("z"), "normal 1": pl.col("normal 1") * 6}
    found = alerts(draw(rng, 150), draw(rng, 150).with_columns(**changes, **{"mostly one": False}))
    assert set(found) == {*changes, "mostly one"}
    assert found["skewed"].description == "skewed is blank for 100% of clients, against 0%"
    assert found["region"].description.startswith("region is a new level for 100%")


def test_a_slight_shift_among_very_many_clients_is_no_alert():
    rng = np.random.default_rng(3)
    assert not alerts(draw(rng, 20_000), draw(rng, 20_000).with_columns(pl.col("normal 0") + 0.1))
