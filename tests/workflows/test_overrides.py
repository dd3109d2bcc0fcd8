"""Bands that people set, on the simulated demo."""

import polars as pl
import pytest
from form_filling import demo
from table_files import run

import riskcard
from riskcard import RiskcardError
from riskcard.export.sql import card_sql
from riskcard.report.pages.dashboard import dashboard
from riskcard.schema.spec_file import parse_spec

TABLE, SPEC = demo()
REASON = "=Their <b>sponsor</b> has left"


def fit(*overrides, table=TABLE, **more):
    return riskcard.fit(table, spec=parse_spec(SPEC), overrides=overrides, folds=2, repeats=1, **more)


@pytest.fixture(scope="module")
def plain():
    return fit()


@pytest.fixture(scope="module")
def names(plain):
    """A safe client of great value, a second safe one, and the first to be called."""
    now = plain.scores.filter(quarter="Q1 2004").with_columns(value=pl.col("value_at_risk") / pl.col("risk"))
    safe = now.filter(pl.col("call").is_null(), band="Low").sort("value")["client"]
    return safe[-1], safe[0], now.filter(band="High").drop_nulls("call").sort("value")["client"][0]


@pytest.fixture(scope="module")
def study(names):
    bands = ["high", "Medium", "Low"]
    return fit(
        *({"client": n.upper(), "band": b, "reason": REASON} for n, b in zip(names, bands, strict=True))
    )


def test_only_the_band_changes_and_the_models_stays_beside_it(plain, study, names):
    changed = study.scores.filter(pl.col("band") != pl.col("model_band"))
    assert dict(changed.select("client", "band").iter_rows()) == dict(
        zip(names, ["High", "Medium", "Low"], strict=True)
    )
    assert (
        set(changed["quarter"]) == {"Q1 2004"}
        and study.scores["override"].drop_nulls().to_list() == [REASON] * 3
    )
    as_before = study.scores.drop("band", "override", "call").rename({"model_band": "band"})
    assert as_before.equals(plain.scores.drop("call")) and study.to_dict() == plain.to_dict()


def test_a_client_raised_to_the_top_band_leads_the_call_list(study):
    raised = study.scores.filter(pl.col("band") == "High", pl.col("model_band") != "High")
    assert sorted(raised["call"]) == [*range(1, len(raised) + 1)] != []


def test_the_call_list_follows_the_override(study, names):
    called = set(study.scores.drop_nulls("call")["client"])
    assert names[0] in called and names[2] not in called and len(called) == 15


def test_score_applies_it_from_its_period_on(study, names, tmp_path):
    riskcard.save(study, path := tmp_path / "model.json")
    later = pl.concat([TABLE, TABLE.tail(84).with_columns(quarter=pl.lit("Q2 2004"))])
    scores = riskcard.score(path, later)
    assert (
        scores[:232]
        .select("band", "model_band", "override")
        .equals(study.scores.select("band", "model_band", "override"))
    )
    assert scores[232:]["band"].equals(study.scores.tail(84)["band"])
    riskcard.score(path, later, out=tmp_path / "scores.csv")
    assert f",'{REASON}," in (tmp_path / "scores.csv").read_text()
    assert "applies no overrides" in card_sql(study.saved).splitlines()[0]


def test_review_says_how_they_turned_out(study, names, tmp_path):
    assert {check.result for check in riskcard.review(study, TABLE).overrides} == {"no outcome yet"}
    left = pl.when(pl.col("client").is_in([names[0], names[2]])).then(pl.lit("yes")).otherwise(pl.lit("no"))
    later = TABLE.with_columns(pl.col("terminated").fill_null(left)).filter(pl.col("client") != names[1])
    review = riskcard.review(study, later, previous=TABLE)
    assert [check.result for check in review.overrides] == ["borne out", "no outcome yet", "not borne out"]
    assert riskcard.review(study, later).overrides[1].result == "not in this table"
    risks = dict(study.scores.filter(quarter="Q1 2004").select("client", "risk").iter_rows())
    expected = risks[names[0]] + 1 - risks[names[2]]
    verdict = f"a new outcome was borne out. The model&#39;s own risks would predict {expected:.1f}."
    assert "1 of 2 overrides" in dashboard(review)
    assert verdict in dashboard(review) and review.to_dict()["overrides"][0]["event"] is True
    later.write_csv(tmp_path / "later.csv")
    riskcard.save(study, tmp_path / "model.json")
    shown = run("review", tmp_path / "model.json", tmp_path / "later.csv", "--out", tmp_path / "out").out
    assert f"{names[0]}, set to High against the model's Low" in shown


def test_an_override_set_after_the_outcome_earns_no_credit():
    table = TABLE.with_columns(pl.col("terminated").fill_null("yes"))
    study = fit({"client": "Elm Foods", "band": "High", "reason": "I knew it"}, table=table)
    assert "past_overrides" in [note.code for note in study.notes]
    assert riskcard.review(study, table).overrides[0].result == "set when the outcome was known"


def test_the_pages_show_both_bands_and_the_reason_as_text(plain, study, names, visit):
    tab = visit(dashboard(study))
    tab.select_option("#focus-filter", label="Overridden")
    assert sorted(tab.locator("#clients tbody a").all_inner_texts()) == sorted(names)
    tab.click(f"#clients >> text={names[0]}")
    tab.wait_for_selector("#client-override")
    assert tab.inner_text("#client-band").split() == ["High", "Overridden"]
    assert tab.inner_text("#client-override").startswith(f"Set to High: {REASON}\nThe model says Low, at ")
    assert "What keeps the risk low" in tab.inner_text("#client-panels")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ([{"reason": " "}], "lacks 'reason'"),
        ([{"band": "Hihg"}], "Did you mean 'High'"),
        ([{"client": "Elm Food"}], "An override names the unknown client"),
        ([{"period": "Q1 1990"}], "no such row"),
        ([{}, {"band": "Low"}], "two overrides"),
    ],
)
def test_mistakes_are_named(changes, words):
    with pytest.raises(RiskcardError, match=words):
        fit(*({"client": "Elm Foods", "band": "High", "reason": "Tender"} | own for own in changes))


@pytest.mark.parametrize("trained", [4, 1], ids=["zeros lost", "zeros gained"])
def test_an_override_follows_a_client_whose_id_has_other_leading_zeros(trained):
    def numbered(width):
        return TABLE.with_columns(pl.col("client").rank("dense").cast(pl.String).str.zfill(width))

    override = {"client": "7".zfill(trained), "band": "High", "reason": "sponsor left"}
    study = fit(override, table=numbered(trained), knowledge=[])
    later = riskcard.score(study, numbered(5 - trained).filter(quarter="Q1 2004"), on_note=print)
    assert later.drop_nulls("override").select("client", "band").rows() == [("7".zfill(5 - trained), "High")]


def test_an_override_keeps_to_its_client_where_leading_zeros_tell_two_apart():
    ids = pl.col("client").rank("dense").cast(pl.String).replace("8", "007")
    override = {"client": "007", "band": "High", "reason": "sponsor left"}
    study = fit(override, table=(table := TABLE.with_columns(ids)), knowledge=[])
    assert riskcard.score(study, table, on_note=print).drop_nulls("override")["client"].to_list() == ["007"]
