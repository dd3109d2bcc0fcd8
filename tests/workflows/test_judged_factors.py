"""A factor with no column. Tables and experts are simulated."""

import io
import sqlite3
import tomllib
from dataclasses import replace

import duckdb
import numpy as np
import openpyxl
import polars as pl
import pytest
from form_filling import filled, portfolio_of
from scipy.integrate import quad
from scipy.special import expit, logit

import riskcard
from riskcard import Factor, KnownLevel, RiskcardError, Riskier
from riskcard.export.sql import card_sql
from riskcard.export.workbook import card_workbook
from riskcard.report.pages.dashboard import dashboard
from riskcard.workflows.forms import make_form, take_answers

LEVELS = ["In place", "Left"]
SPEC = 'target = "churned"\nid = "client"\n[factors.sponsor]\nlevels = ["In place", "Left"]\n'


def book(past=160, live=40, seed=0, push=2.5):
    """The table, and whether each client's sponsor has left, which no column shows."""
    rng, count = np.random.default_rng(seed), past + live
    usage, left = rng.normal(size=count), rng.random(count) < 0.4
    events = rng.random(count) < expit(-usage + push * (left - 0.4))
    churned = [*np.where(events, "yes", "no")[:past].tolist(), *[None] * live]
    columns = {"usage": usage, "seats": rng.normal(50, 9, count), "churned": churned}
    return pl.DataFrame({"client": [f"C{k}" for k in range(count)], **columns}), left


TABLE, LEFT = book()


def levels(left, rows, **more):
    return [KnownLevel("sponsor", f"C{k}", LEVELS[int(left[k])], **more) for k in rows]


def fit(knowledge, table=TABLE, odds_ratio=None, **more):
    factors = {"sponsor": Factor(levels=LEVELS, odds_ratio=odds_ratio)}
    options = {"id": "client", "folds": 4, "repeats": 1, "factors": factors, "knowledge": knowledge}
    return riskcard.fit(table, "churned", **options | more)


@pytest.fixture(scope="module")
def plain():
    return fit([], factors={})


@pytest.fixture(scope="module")
def assumed():
    return fit([*levels(LEFT, range(160, 190)), Riskier("sponsor", "C190", "C191")], odds_ratio=3)


@pytest.fixture(scope="module")
def learnt():
    return fit(levels(LEFT, range(190), beforehand=True))


def test_with_no_outcomes_the_stated_ratio_stands_and_nothing_else_moves(plain, assumed):
    scores = assumed.scores.with_columns(
        moved=logit(assumed.scores["risk"].to_numpy()) - logit(plain.scores["risk"].to_numpy())
    )
    assert scores["moved"].to_numpy() == pytest.approx(scores["sponsor_score"].to_numpy())
    words = [*np.take(LEVELS, LEFT[160:190].astype(int)), "Toward Left", "Toward In place"]
    assert scores["sponsor_level"].to_list() == ["Not judged"] * 160 + words + ["Not judged"] * 8
    push = dict(scores.select("sponsor_level", "sponsor_score").iter_rows())
    assert push["Left"] - push["In place"] == pytest.approx(np.log(3)) and push["Not judged"] == 0
    assert push["In place"] < push["Toward In place"] < push["Toward Left"] < push["Left"]
    assert assumed.validation.auc == plain.validation.auc
    widths = [logit(s["risk_high"][160]) - logit(s["risk_low"][160]) for s in (plain.scores, scores)]
    assert widths[1] > widths[0]


def test_an_expert_who_knows_the_outcomes_cannot_inflate_accuracy(plain):
    churned = (TABLE["churned"] == "yes").fill_null(False).to_numpy()
    gone, kept = np.flatnonzero(churned), np.flatnonzero(~churned)[:60]
    hindsight = levels(churned, range(200)) + [
        Riskier("sponsor", f"C{a}", f"C{b}") for a, b in zip(gone, kept, strict=False)
    ]
    study = fit(hindsight)
    risks, expected = (own.scores["risk_out_of_fold"].to_numpy() for own in (study, plain))
    np.testing.assert_allclose(risks, expected, rtol=0, atol=1e-13)
    assert study.model.findings_.judged[0].odds_ratio == pytest.approx(2)
    assert "hindsight_statements" in [note.code for note in study.notes]


def test_hindsight_that_is_marked_as_beforehand_is_challenged_as_a_leak(plain):
    lies = levels((TABLE["churned"] == "yes").fill_null(False), range(200), beforehand=True)
    study = fit(lies)
    (remedy,) = (note.remedy for note in study.notes if note.code == "possible_leak")
    assert study.verdict.code == "possible_leak"
    assert fit(lies, **{remedy.setting: remedy.value}).scores.equals(plain.scores)


def test_two_such_factors_leave_the_interactions_and_other_clients_intervals_alone():
    demo = riskcard.simulate(1, clients=100, rows=500)
    said = [KnownLevel(name, "Elm Foods 1", "High") for name in ("a", "The second")]
    options = {"id": "client", "period": "quarter", "scheme": "repeated", "folds": 2, "repeats": 1}
    usual = riskcard.fit(demo.table, "terminated", **options)
    study = riskcard.fit(
        demo.table,
        "terminated",
        factors={"a": [], "b": Factor(label="The second")},
        knowledge=said,
        **options,
    )
    moved = (study.scores["risk_high"] - usual.scores["risk_high"]).abs() > 1e-9
    assert study.model.interactions_ == usual.model.interactions_ != []
    assert study.scores.filter(moved).select("client", "a_level", "b_level").rows() == [
        ("Elm Foods 1", "High", "High")
    ]


def test_hindsight_adds_nothing_to_what_was_said_beforehand():
    honest, churned = levels(LEFT, range(80), beforehand=True), (TABLE["churned"] == "yes").fill_null(False)
    before, after = fit(honest), fit(honest + levels(churned, range(200)))
    assert after.scores["risk_out_of_fold"].equals(before.scores["risk_out_of_fold"])
    assert after.model.findings_.judged == before.model.findings_.judged


def test_statements_made_beforehand_earn_their_weight_and_raise_accuracy(plain, learnt):
    (weight,) = learnt.model.findings_.judged
    assert weight.outcomes == 160 and 2 < weight.interval[0] < weight.odds_ratio < np.exp(2.5) * 2
    assert learnt.validation.auc.estimate > plain.validation.auc.estimate + 0.04
    gain = learnt.validation.auc.estimate - plain.validation.auc.estimate
    assert learnt.validation.knowledge_effect.auc.estimate == pytest.approx(gain, abs=0.02)


def test_the_weight_is_its_posterior_mean(plain, learnt):
    events, offsets = (
        (TABLE["churned"][:160] == "yes").to_numpy(),
        logit(plain.scores["risk"][:160].to_numpy()),
    )
    z = LEFT[:160] - LEFT[:160].mean()  # so that the weight is the log of the odds ratio

    def density(w):
        risks = expit(offsets + w * z)
        return np.exp(np.log(np.where(events, risks, 1 - risks)).sum() + 90 - w / np.log(2))

    mean = quad(lambda w: w * density(w), 0, 8)[0] / quad(density, 0, 8)[0]
    assert np.log(learnt.model.findings_.judged[0].odds_ratio) == pytest.approx(mean, rel=1e-4)


def test_with_follow_up_times_the_weight_is_learnt_from_when_events_came():
    table, left = book(600, 0)
    rng = np.random.default_rng(3)
    due, followed = np.exp(rng.logistic(size=600) - 1.5 * left), rng.uniform(0.2, 4, 600)  # proportional odds
    followed[left] /= np.exp(1.5)  # so that, with time ignored, they have no more events than the rest
    table = table.with_columns(churned=due < followed, years=np.minimum(due, followed))
    study = fit(levels(left, range(600), beforehand=True), table, time="years", horizon=1, folds=2)
    # The rest of the card is fitted without the factor, which pulls its weight toward none.
    assert 0.75 < np.log(study.model.findings_.judged[0].odds_ratio) < 1.75 and study.model.horizon_ == 1


def test_guesses_lose_their_weight():
    guesses = np.random.default_rng(1).random(200) < 0.5
    assert (
        fit(levels(guesses, range(200), beforehand=True), odds_ratio=5).model.findings_.judged[0].odds_ratio
        < 2
    )


def test_order_changes_nothing(learnt):
    other = fit(learnt.portfolio.spec.knowledge[::-1], TABLE.reverse().select(TABLE.columns[::-1]))
    assert other.scores["risk"].reverse().to_numpy() == pytest.approx(learnt.scores["risk"].to_numpy())


def test_a_saved_model_scores_clients_by_id(learnt, tmp_path):
    riskcard.save(learnt, path := tmp_path / "model.json")
    later = TABLE.drop("churned").with_columns(pl.col("client").str.to_lowercase().replace({"c0": "new"}))
    scores = riskcard.score(path, later)
    assert scores["risk"][1:].to_numpy() == pytest.approx(learnt.scores["risk"][1:].to_numpy())
    assert scores["sponsor_level"][0] == "Not judged"
    with pytest.warns(UserWarning) as caught:
        assert set(riskcard.score(path, later.drop("client"))["sponsor_level"]) == {"Not judged"}
    assert any("reach no row" in str(warning.message) for warning in caught)
    assert riskcard.scorecards(learnt, TABLE)["risk"].equals(learnt.scores["risk"])
    assert riskcard.client_card(learnt, TABLE[170]).factors[0].level == learnt.scores["sponsor_level"][170]
    card = riskcard.client_card(learnt, TABLE, "C170", ids=TABLE["client"])
    assert card.risk == pytest.approx(learnt.scores["risk"][170])


def test_sql_looks_clients_up_and_says_so(assumed):
    clients = TABLE.drop("churned").with_columns(pl.col("client").str.to_lowercase())
    lite, duck = sqlite3.connect(":memory:"), duckdb.connect()
    for engine, dialect in ((lite, "sqlite"), (duck, "duckdb")):
        engine.execute("CREATE TABLE clients (client TEXT, usage DOUBLE, seats DOUBLE)")
        engine.executemany("INSERT INTO clients VALUES (?, ?, ?)", clients[150:].rows())
        rows = engine.execute(query := card_sql(assumed.saved, dialect)).fetchall()
        assert query.startswith("-- A factor with no column")
        assert [row[1] for row in rows] == pytest.approx(assumed.scores["risk"][150:].to_list())
        assert [row[4] for row in rows] == assumed.scores["sponsor_level"][150:].to_list()
        engine.close()


def test_the_workbook_takes_a_judgement(assumed, recalculate):
    books, rows = [], [160, 190, 199]
    for row in rows:
        books.append(workbook := openpyxl.load_workbook(io.BytesIO(card_workbook(assumed.saved))))
        level = assumed.scores["sponsor_level"][row]
        case = TABLE.row(row, named=True) | {"sponsor": None if level == "Not judged" else level}
        for name, entry, *_ in workbook["Score"].iter_rows():
            if name.value in case:
                entry.value = case.pop(name.value)
    for row, workbook in zip(rows, recalculate(books), strict=True):
        assert workbook["Score"]["B4"].value == pytest.approx(assumed.scores["risk"][row])
        assert "assumed, not learnt" in str([*workbook["Score"].values])


def test_the_card_shows_the_level_and_where_the_weight_comes_from(assumed, learnt, visit):
    row = 160 + LEFT[160:].argmax()
    tab = visit(dashboard(assumed), f"client/C{row}")
    line = tab.locator("#client-panels tr", has_text="Judged by experts").inner_text()
    assert "weight assumed, not learnt" in line and "Left" in line
    assert "weight from 160 outcomes" in dashboard(learnt)


def panel():
    table, _ = book(180, 20, seed=2, push=0)
    rows = pl.int_range(200)
    return table.with_columns(client=pl.format("C{}", rows % 20), year=2001 + rows // 20)


def test_a_judgement_stands_until_the_next_and_never_looks_back():
    knowledge = [
        KnownLevel("sponsor", "C0", "In place", 2004, beforehand=True),
        KnownLevel("sponsor", "C0", "Left", 2007, beforehand=True),
        KnownLevel("sponsor", "C1", "Left", 2005),
    ]
    study = fit(
        knowledge, table := panel(), period="year", history=["usage"], derived={"each": "usage / seats"}
    )
    later = riskcard.score(study, pl.concat([table, table.tail(20).with_columns(pl.col("year") + 1)]))
    assert later["sponsor_level"][:200].equals(study.scores["sponsor_level"])
    first, second = (later.filter(client=name)["sponsor_level"].to_list() for name in ("C0", "C1"))
    assert first == ["Not judged"] * 3 + ["In place"] * 3 + ["Left"] * 5
    assert second == ["Not judged"] * 9 + ["Left"] * 2
    with pytest.raises(RiskcardError, match="needs its period"):
        fit([replace(knowledge[0], period=None)], table, period="year")


def test_a_review_knows_old_outcomes_though_their_clients_were_judged_since():
    study = fit(levels(LEFT, range(20)), table := panel().drop("year"))
    review = riskcard.review(study, table)
    assert review.outcomes is None and "sponsor" not in [drift.name for drift in review.drift]


def test_answers_count_as_beforehand_only_while_the_outcome_is_unknown():
    form = make_form(portfolio := portfolio_of(TABLE, SPEC), "Dana", 4)
    assert form.clients <= set(TABLE["client"][160:]) and len(form.clients) == 4
    early = take_answers(portfolio, SPEC, filled(form, [1, 0, 1])).spec_text
    said = tomllib.loads(early)["knowledge"]
    assert [(own["level"], own["beforehand"]) for own in said] == [
        ("Left", True),
        ("In place", True),
        ("Left", True),
    ]
    assert not {own["client"] for own in said} & make_form(portfolio_of(TABLE, early), "Dana").clients
    ended = portfolio_of(TABLE.with_columns(pl.col("churned").fill_null("no")), early)
    late = take_answers(ended, early, filled(form, [0, 0, 1, 0]))
    *kept, added = tomllib.loads(late.spec_text)["knowledge"]
    assert kept == said and "beforehand" not in added and late.notes[0].code == "late_answers"


def test_an_answer_that_comes_after_a_later_period_is_not_beforehand():
    spec, table = f'period = "year"\n{SPEC}', panel()
    form = make_form(portfolio_of(table, spec), "Dana", 2)
    later = pl.concat([table, table.tail(20).with_columns(pl.col("year") + 1)])
    for now, expected in ((table, True), (later, False)):
        text = take_answers(portfolio_of(now, spec), spec, filled(form, [1])).spec_text
        assert ("beforehand = true" in text) == expected and 'period = "2010"' in text


@pytest.mark.parametrize("method", ["logistic", "alrm", "cart", "points"])
def test_other_methods_take_the_scores_as_an_input(method):
    study = fit(levels(LEFT, range(200), beforehand=True), method=method)
    assert "sponsor" in study.fitted.schema.names
    assert riskcard.score(study, TABLE)["risk"].to_list() == pytest.approx(study.scores["risk"].to_list())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"factors": {"Seats": []}}, "'seats' is a column"),
        ({"factors": {"size": Factor(["seats"], odds_ratio=2)}}, "only if it has no inputs"),
        ({"odds_ratio": 0.5}, "above 1"),
        ({"table": TABLE.drop("client"), "id": None}, "they name clients"),
        ({"knowledge": [KnownLevel("sponsor", "C1", "Lef")]}, "Did you mean 'Left'"),
        ({"knowledge": [KnownLevel("sponsor", "C1", "Left", beforehand="no")]}, "true or false"),
    ],
)
def test_mistakes_are_named(options, words):
    with pytest.raises(RiskcardError, match=words):
        fit(**{"knowledge": []} | options)
