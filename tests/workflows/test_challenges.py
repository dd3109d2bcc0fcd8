"""Faults planted in simulated tables, under headers that give nothing away, and honest look-alikes."""

import json

import numpy as np
import polars as pl
import pytest
from table_files import run

import riskcard
from riskcard import RiskcardError

ROWS = 200


def noise(seed=0, rows=ROWS, share=0.4):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(rng.normal(size=(rows, 5)).round(3), [*"abcde"]).with_columns(
        y=(rng.random(rows) < share).astype(int)
    )


def in_thirds(name, edge):
    third = (pl.col(name) > -edge).cast(pl.Int8) + (pl.col(name) > edge)
    return third.replace_strict(dict(enumerate("pqr")), return_dtype=pl.String)


def signal(seed=0, rows=ROWS, strength=1.5):
    table = noise(seed, rows)
    return table.with_columns(
        y=(strength * pl.col("a") + np.random.default_rng(seed + 1).logistic(size=rows) > 0).cast(int)
    )


def fit(table, **options):
    return riskcard.fit(table, "y", **{"repeats": 1} | options)


def results(study):
    return {item.kind: item.result for item in study.challenges}


def visits(jitter):
    """40 clients with five rows each, and a coin toss for an outcome."""
    who = np.arange(ROWS) // 5
    moved = jitter * np.random.default_rng(1).normal(size=(5, ROWS))
    return noise()[who].with_columns(pl.col(name) + by for name, by in zip("abcde", moved, strict=True)), who


def test_an_honest_table_is_validated_once():
    study = fit(signal())
    assert (study.challenges, study.verdict.code, study.verdict.reason) == ((), "supported", None)


def test_a_column_that_names_clients_gives_the_figure_of_an_id():
    table, who = visits(3.0)
    table = table.with_columns(w=pl.Series([chr(97 + k % 26) + chr(97 + k // 26) for k in who]))
    study = fit(table)
    assert results(study) == {"client": "lowered"} and study.portfolio.spec.id == "w" and not study.supported
    assert study.validation.auc == fit(table, id="w").validation.auc
    assert "w" not in study.fitted.schema.names and study.verdict.remedy.value == {"w": "category"}
    overruled = fit(table, types={"w": "category"})
    assert overruled.validation.auc.estimate > 0.9 and "overruled" in [note.code for note in overruled.notes]


def test_an_amount_that_is_fixed_for_each_client_holds_its_rows_together():
    table, who = visits(3.0)
    study = fit(table.with_columns(w=np.random.default_rng(5).lognormal(size=40)[who]), method="knn")
    assert study.validation.n_clients == 40 and "w" in study.fitted.schema.names


def test_near_identical_rows_are_held_together():
    table = visits(0.03)[0]
    study = fit(table, method="knn")
    assert (
        results(study) == {"similar": "lowered"} and study.validation.n_clients <= 40 and not study.supported
    )
    assert fit(table, method="knn", skip_challenge=["similar"]).validation.auc.estimate > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_clusters_that_few_inputs_make_by_chance_are_no_clients(seed):
    table = signal(seed, 120).select("a", "b", "y", c=in_thirds("c", 0.4))
    assert fit(table).validation.n_clients == 120


def test_an_honest_category_with_many_levels_stays_an_input():
    rng, table = np.random.default_rng(2), noise(rows=400)
    level = rng.integers(20, size=400)
    events = 0.8 * rng.normal(size=20)[level] + table["a"].to_numpy() + rng.logistic(size=400) > 0
    study = fit(table.with_columns(w=pl.Series([chr(97 + k) for k in level]), y=events))
    assert "w" in study.fitted.schema.names and study.verdict.code == "supported"


@pytest.mark.parametrize(
    "carried", [{}, {"w": pl.int_range(pl.len())}, {"id": pl.int_range(pl.len()).clip(1)}]
)
def test_copies_count_as_one_whatever_they_carry(carried):
    table = noise(rows=150, share=0.15)
    more = (
        pl.concat([table, *[table.filter(y=1)] * 6])
        .sample(fraction=1, shuffle=True, seed=0)
        .with_columns(**carried)
    )
    study = fit(more)
    assert results(study)["copies"] == "lowered" and not study.supported
    assert study.validation.n_rows == 150 and study.fitted.average_risk == pytest.approx(table["y"].mean())
    assert fit(more, skip_challenge=["copies", "similar"]).validation.auc.estimate > 0.75


def test_interpolated_rows_are_not_trained_on():
    table, rng = noise(rows=150, share=0.2), np.random.default_rng(3)
    rare = table.filter(y=1).drop("y").to_numpy()
    start = rng.integers(len(rare), size=100)
    end = np.argsort(((rare[:, None] - rare) ** 2).sum(axis=2), axis=1)[start, rng.integers(1, 4, 100)]
    made = rare[start] + rng.uniform(0.05, 0.95, (100, 1)) * (rare[end] - rare[start])
    study = fit(pl.concat([table, pl.DataFrame(made, [*"abcde"]).with_columns(y=pl.lit(1, pl.Int64))]))
    assert results(study)["interpolated"] == "lowered" and 145 <= study.validation.n_rows <= 160
    assert len(study.scores) == 250


@pytest.mark.parametrize(
    "column",
    [
        pl.when(pl.col("y") == 1).then(pl.col("a").abs()),
        pl.when((pl.col("y") == 0) ^ (pl.int_range(pl.len()) % 40 == 0)).then(
            pl.col("b") * 100 + pl.col("c")
        ),
        pl.col("y").replace_strict({0: "open", 1: "closed"}),
    ],
)
def test_hindsight_is_left_out_unless_the_spec_insists(column, tmp_path):
    table = noise().with_columns(w=column)
    study = fit(table)
    assert results(study) == {"hindsight": "lowered"} and "'w' may leak" in study.verdict
    np.testing.assert_array_equal(study.scores["risk"], fit(noise()).scores["risk"])
    assert "w" in fit(table, **{study.verdict.remedy.setting: study.verdict.remedy.value}).fitted.schema.names
    table.write_csv(tmp_path / "table.csv")
    assert 'ignore = ["w"]' in run("init", tmp_path / "table.csv", "--target", "y").out


def test_an_input_that_no_current_row_has_is_hindsight():
    table = signal().with_columns(pl.when(pl.int_range(pl.len()) < 180).then(pl.col("y", "b")))
    assert "b" not in fit(table).fitted.schema.names


def test_a_counter_of_sorted_rows_is_no_input():
    study = fit(noise().sort("y").with_row_index("w", 501))
    assert results(study) == {"counter": "lowered"} and not study.supported


def test_a_strong_input_stays_and_the_verdict_gives_both_figures():
    study = fit(signal(strength=6))
    (doubt,) = study.challenges
    assert (doubt.result, study.verdict.code, study.supported) == ("open", "possible_leak", True)
    assert (
        f"{doubt.before.estimate:.2f}" in study.verdict
        and f"{doubt.after.estimate:.2f} without 'a'" in study.verdict
    )
    assert (
        "a" in study.fitted.schema.names and fit(signal(strength=6), types={"a": "number"}).challenges == ()
    )


def test_a_trend_makes_the_forward_figure_the_headline():
    rng, step = np.random.default_rng(4), np.arange(480) // 60
    table = noise(rows=480).with_columns(
        a=step + 0.3 * rng.normal(size=480),
        y=rng.random(480) < 0.1 + 0.1 * step,
        w=pl.Series([f"{2020 + k // 4}Q{k % 4 + 1}" for k in step]),
    )
    study = fit(table)
    assert (
        results(study) == {"forward": "lowered"} and "later periods" in study.verdict and not study.supported
    )
    assert study.validation.auc == fit(table, scheme="forward").validation.auc
    assert fit(table, scheme="repeated").validation.auc.estimate > 0.7


def test_challenges_owe_nothing_to_the_order_of_rows_or_columns():
    table, who = visits(0.5)
    table = table.with_columns(w=pl.Series([chr(97 + k % 26) * (1 + k // 26) for k in who]))
    first, second = fit(table), fit(table.reverse().select(reversed(table.columns)))
    assert results(first) == results(second) != {}
    assert first.validation.auc.estimate == pytest.approx(second.validation.auc.estimate)


def test_counts_validate_as_their_rows_do():
    rows = signal(rows=600).select(pl.col("a", "b").sign(), "y")
    counted = fit(rows.group_by(rows.columns).len("n"), weight="n")
    assert counted.validation.auc.estimate == pytest.approx(fit(rows).validation.auc.estimate, abs=0.02)
    assert counted.validation.n_clients == 600


def test_too_few_events_is_one_verdict_and_no_alarm():
    table = noise().with_columns(y=(pl.col("a") >= pl.col("a").top_k(5).min()).cast(int))
    study = fit(table)
    assert (study.verdict.code, study.supported, study.challenges) == ("few_events", False, ())


def test_a_bad_verdict_is_stored_and_repeated(tmp_path):
    noise().write_csv(data := tmp_path / "table.csv")
    fit(data, out=tmp_path)
    model = tmp_path / "model.json"
    assert json.loads(model.read_text())["verdict"]["supported"] is False
    exported = run("export", model, "--to", "sql")
    assert exported.out.startswith("-- The data did not support this model")
    for result in (exported, run("score", model, data), run("review", model, data, "--out", tmp_path)):
        assert result.code == 0 and "cannot support a model" in result.err
    for page in ("report.html", "review.html"):
        assert "cannot support a model" in (tmp_path / page).read_text().split('<section class="view"')[0]


def test_year_and_quarter_are_one_period():
    table = signal().with_columns(
        client=pl.int_range(ROWS) // 8,
        year=2020 + pl.int_range(ROWS) % 8 // 4,
        quarter=1 + pl.int_range(ROWS) % 4,
    )
    portfolio = fit(table, scheme="repeated").portfolio
    assert portfolio.inputs.columns == [*"abcde"] and (np.diff(portfolio.clients.times[:8]) > 0).all()


def test_inputs_and_outcome_on_different_rows_are_refused():
    table = signal().with_row_index("id")
    with pytest.raises(RiskcardError, match="different rows"):
        fit(pl.concat([table.drop("y"), table.select("id", "y")], how="diagonal"))


@pytest.mark.parametrize("header", ["Race", "applicant_ethnicity", "Religion"])
def test_a_protected_input_is_left_out_unless_asked_for(header):
    table = signal().with_columns(in_thirds("e", 0.5).alias(header))
    assert header not in fit(table).fitted.schema.names
    assert header in fit(table, types={header: "category"}).fitted.schema.names


@pytest.mark.parametrize(
    "spell",
    [lambda k: 2010 + k, lambda k: 202101 + k, lambda k: f"FY{10 + k}", lambda k: f"2021-0{k + 1}-17"],
)
def test_a_date_that_the_outcome_follows_gives_the_forward_figure_too(spell):
    rng, step = np.random.default_rng(4), np.arange(480) // 60
    table = noise(rows=480).with_columns(
        a=step + 0.3 * rng.normal(size=480),
        y=rng.random(480) < 0.1 + 0.1 * step,
        w=pl.Series([*map(spell, step.tolist())]),
    )
    doubt = next(item for item in fit(table).challenges if item.kind == "possible_period")
    assert (doubt.result, doubt.remedy.setting) == ("open", "period") and doubt.after.estimate < 0.6


def test_a_date_that_marks_out_clients_holds_their_rows_together():
    table, who = visits(0.6)
    study = fit(table.with_columns(w=pl.Series(np.datetime64("1970-01-01") + 97 * who)), method="knn")
    assert results(study)["client"] == "lowered" and study.validation.n_clients <= 40


def test_two_inputs_that_give_the_outcome_away_together_are_doubted():
    table = noise().with_columns(billed=(100 * pl.col("a").exp()).round(2))
    study = fit(
        table.with_columns(paid=pl.col("billed") * (1 - 0.5 * pl.col("y"))).drop("a"), method="logistic"
    )
    assert study.verdict.code == "possible_leak" and study.verdict.columns[0] in ("billed", "paid")
