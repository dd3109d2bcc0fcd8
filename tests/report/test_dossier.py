"""dossier.html: it gives the model and the figures rightly, and gives away no client."""

import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from follow_up import HORIZON, cohort
from printed_pages import lines, log_odds, number, sheets, text_of
from report_studies import small_table
from scipy.optimize import minimize

import riskcard
from riskcard.core.registry import METHODS
from riskcard.evaluation.sample_size import for_time_to_event
from riskcard.numerics.arrays import sigmoid
from riskcard.schema.spec_file import parse_spec
from riskcard.views import pages_of


def fit(table, **options):
    return riskcard.fit(table, "left", **{"folds": 2, "repeats": 1} | options)


def dossier(study):
    return pages_of(study)[1]


def loans(rows):
    """Simulated, with units, blanks, a code, a step, and two pairs that interact."""
    rng = np.random.default_rng(1)
    income, rate, score = (
        rng.lognormal(10, 0.6, rows).round(2),
        rng.normal(0.06, 0.02, rows).round(4),
        rng.normal(600, 50, rows).round(),
    )
    plan, coded = rng.choice(["basic", "plus", "pro"], rows), rng.random(rows) < 0.1
    z = (np.log(income) - 10) * (rate - 0.06) * 130 + np.where(
        coded, 1, (score - 600) / 40 * np.where(plan == "pro", 1, -1)
    )
    return pl.DataFrame(
        {
            "income": pl.Series(income).scatter(range(0, rows, 20), None),
            "rate": rate,
            "score": np.where(coded, -9, score),
            "plan": pl.Series(plan).scatter(range(0, rows, 33), None),
            "left": np.where(z + 2 * (rate > 0.075) + rng.logistic(size=rows) > 0.7, "yes", "no"),
        }
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"base_rate": 0.1, "event": "no"}, {"method": "logistic"}, {"method": "alrm"}],
    ids=["risk", "base rate", "logistic", "alrm"],
)
def test_the_printed_tables_give_the_risks(options):
    table = loans(400)
    written = table.with_columns(
        rate=pl.format("{}%", (100 * pl.col("rate")).round(2)), income=pl.format("${}", "income")
    )
    study = fit(written, codes={"score": [-9]}, **options)
    html = dossier(study)
    assert len(sheets(html, r"interaction_\d+")) == len(study.fitted.card.products)
    assert study.fitted.card.products or options.get("method") == "logistic"
    claimed = float(re.search(r"to within ([\d.]+) percentage", html)[1]) / 100
    (found,) = log_odds(html, table.to_dicts())
    assert np.abs(sigmoid(found) - study.scores["risk"].to_numpy()).max() <= claimed < 0.004
    beyond = pl.DataFrame(
        {"income": [1e6, 10.0], "rate": [None, 0.3], "score": [900.0, None], "plan": ["new", "pro"]}
    )
    expected = study.model.predict_proba(beyond)[:, study.fitted.positive]
    assert sigmoid(log_odds(html, beyond.to_dicts())[0]) == pytest.approx(expected, abs=0.004)


def three_classes():
    table = small_table(240)
    third = np.random.default_rng(2).logistic(size=240) + table["visits"].fill_null(0).to_numpy() > 4.5
    return table.with_columns(left=pl.when(pl.Series(third)).then(pl.lit("moved")).otherwise("left"))


def test_the_printed_tables_give_the_chances_of_three_classes():
    table = three_classes()
    study = fit(table)
    html, chances = dossier(study), np.zeros((3, 3))
    pairs = re.findall(r"Log-odds by input: “(\w+)” against “(\w+)”", html)
    for pair, found in zip(pairs, log_odds(html, table.head(1).to_dicts()), strict=True):
        i, j = map(study.fitted.classes.index, pair)
        chances[i, j], chances[j, i] = sigmoid(found[0]), 1 - sigmoid(found[0])

    def misfit(first):
        p = np.append(first, 1 - first.sum())
        return ((chances.T * p[:, None] - chances * p) ** 2).sum()

    expected = study.model.predict_proba(table.head(1).drop("left"))[0]
    assert minimize(misfit, [0.3, 0.3], tol=1e-10).x == pytest.approx(expected[:2], abs=0.001)
    assert "No decision curve" in html and study.tables["classes"]["outcome"].to_list() == [
        "moved",
        "no",
        "yes",
    ]


def as_condition(rule):
    return (
        re.sub(r"([<≤]) debt", r"\1 debt and debt", rule.removesuffix(" (or blank)"))
        .replace("≤", "<=")
        .replace("≥", ">=")
    )


@pytest.mark.parametrize("method", ["cart", "c45", "chaid"])
def test_a_trees_printed_rules_give_its_risks(method):
    table = small_table(300).drop("visits", "region")
    study = fit(table, method=method, base_rate=0.2)
    risks = np.full(len(table), np.nan)
    for when, _, _, chance in lines(sheets(dossier(study), "rules")[0])[1:]:
        inside = table.select(pl.sql_expr(as_condition(when))).to_series()
        risks[inside.to_numpy()] = number(chance)
    assert risks == pytest.approx(study.scores["risk"].to_numpy(), abs=0.0005)


def test_odds_ratios_are_those_of_the_models_own_summary():
    study = fit(small_table(300).drop_nulls(), method="logistic")
    fitted = study.fitted.predictor.contests[0].estimates
    for row in study.tables["odds_ratios"].iter_rows(named=True):
        k = next(k for k, term in enumerate(fitted.terms) if term.startswith(row["input"]))
        span = 1 if row["input"] == "region" else number(row["to"]) - number(row["from"])
        expected = np.exp(span * np.array([fitted.coef[k], fitted.low[k], fitted.high[k]]))
        assert [row["odds_ratio"], row["odds_ratio_low"], row["odds_ratio_high"]] == pytest.approx(
            expected, rel=1e-4
        )
    assert len(study.tables["odds_ratios"]) == 3


def private_table():
    """Each name, and each amount's digits, can be searched for."""
    rng, rows = np.random.default_rng(3), 90
    return (
        small_table(rows, current=6)
        .with_columns(
            client=pl.Series([f"Secret {k // 2} Ltd" for k in range(rows)]),
            quarter=pl.Series(["2020 Q1", "2020 Q2"] * (rows // 2)).scatter(1, "2020 Q1"),
            wealth=(pl.col("debt") + 4) * 1e6 + pl.Series(rng.integers(1, 999, rows) * 10 + 3.37),
            employer=pl.Series(rng.choice(["state", "private"], rows)).scatter(
                [4, 5, 20], ["Secret Corp", "Secret Corp", "Secret Inc"]
            ),
            faith=pl.Series(np.repeat(rng.choice(["one", "other"], rows // 2), 2)).scatter(
                [6, 7], "Secret sect"
            ),
            manager=pl.lit("Secret manager"),
        )
        .drop("debt")
    )


@pytest.mark.parametrize("method", METHODS)
def test_every_method_has_a_dossier_that_gives_away_no_client(method):
    table = private_table()
    study = fit(
        table,
        method=method,
        id="client",
        owner="manager",
        outcome_as="written",
        factors={"money": ["wealth"]},
        knowledge=[
            riskcard.Riskier("money", "Secret 1 Ltd", "Secret 2 Ltd"),
            riskcard.KnownLevel("money", "Secret 3 Ltd", "High"),
        ],
    )
    assert any("Secret" in note for note in study.notes)
    html = dossier(study)
    everything = html + "".join(frame.write_csv() for frame in study.tables.values())
    assert "secret" not in everything.lower()
    digits = everything.replace(",", "")
    assert [amount for amount in table["wealth"] if str(int(amount)) in digits] == []
    assert ("It is printed whole" in html) != ("Recomputing a risk needs model.json" in html)
    assert ("cannot be shared" in html) == study.fitted.predictor.holds_rows
    assert not re.search(
        r"\b(nan|inf|None)\b", text_of(html).replace("None was", "").replace("None with", "")
    )
    if method == "risk":
        assert study.tables["statements"]["statements"].sum() == 2 and "(unnamed 2)" in html


def test_experts_overrides_and_a_factor_with_no_column_name_nobody():
    said = [
        riskcard.Riskier("money", "Secret 1 Ltd", "Secret 2 Ltd", expert="Secret Ann"),
        riskcard.Riskier("money", "Secret 4 Ltd", "Secret 5 Ltd", expert="Secret Bo"),
        riskcard.KnownLevel("sponsor", "Secret 43 Ltd", "Gone", expert="Secret Bo"),
    ]
    study = fit(
        private_table(),
        id="client",
        outcome_as="written",
        ignore="manager",
        factors={"money": ["wealth"], "sponsor": {"levels": ["There", "Gone"]}},
        knowledge=said,
        overrides=[{"client": "Secret 44 Ltd", "band": "High", "reason": "A secret"}],
    )
    html = dossier(study)
    assert "secret" not in html.lower() and len(study.tables["experts"]) == 2
    assert "1 statement gave the scores of 1 factor" in html and "has 1 override" in html


def test_a_column_of_names_that_is_forced_to_be_an_input_stays_nameless():
    table = small_table().with_columns(customer=pl.format("Secret {}", pl.int_range(120) // 8))
    study = fit(table, types={"customer": "category"})
    assert "customer" in study.fitted.schema.names and "Secret" not in dossier(study)


def test_no_small_count_can_be_read_or_worked_out():
    table = (
        small_table()
        .sort("left")
        .with_columns(plan=pl.Series(["a", "b"] * 59 + ["c", "c"]).scatter(range(8), "c"))
    )
    study = fit(table)
    counts = table.group_by("plan", "left").len()
    shown = study.tables["inputs"].filter(input="plan")
    assert counts.filter(plan="c", left="yes")["len"].item() == 2
    assert shown["outcome_yes_count"].null_count() == 2
    assert shown["outcome_no_count"].to_list() == counts.filter(left="no").sort("plan")["len"].to_list()


def test_the_tables_describe_the_data_and_match_the_page(tmp_path):
    table = small_table(200, current=20).with_columns(
        weight=pl.Series([0.0] * 7 + [1.0] * 193), sex=pl.Series(["f", "m"] * 100)
    )
    table.write_csv(path := tmp_path / "t.csv")
    study = fit(path, weight="weight", protected="sex", out=tmp_path)
    html, tables, used = (tmp_path / "dossier.html").read_text(), study.tables, table[7:180]
    events = used.filter(left="yes")
    assert tables["flow"]["rows"].to_list() == [200, 20, 7, 173, 173 - len(events), len(events)]
    assert [number(line[1]) for line in lines(sheets(html, "flow")[0])[1:]] == tables["flow"][
        "rows"
    ].to_list()
    debt = tables["inputs"].row(0, named=True)
    assert debt["outcome_yes_median"] == pytest.approx(events["debt"].median(), abs=0.006)
    assert tables["inputs"].filter(input="visits")["blank_count"].item() == used["visits"].null_count() == 1
    stored = json.loads((tmp_path / "validation.json").read_text())
    printed = {line[0]: line[1] for line in lines(sheets(html, "accuracy")[0])}
    for name in ("AUC", "Gini", "KS"):
        assert tables["accuracy"].filter(measure=name).row(0)[1:4] == tuple(stored[name.lower()].values())
        assert printed[name] == f"{stored[name.lower()]['estimate']:.3f}"
    scored = used.with_columns(risk=study.scores["risk_out_of_fold"][7:180])
    by_sex = (
        scored.group_by("sex").agg(pl.col("risk").mean(), flagged=(pl.col("risk") >= 0.5).mean()).sort("sex")
    )
    assert tables["fairness"].select("predicted", "flagged").to_numpy() == pytest.approx(
        by_sex.drop("sex").to_numpy(), abs=1e-4
    )
    assert hashlib.sha256(path.read_bytes()).hexdigest() in html
    assert set(re.findall(r'data-table="(\w+)">', html)) == set(tables)


def test_the_printed_spec_fits_the_same_model():
    options = {"directions": {"debt": "+"}, "costs": {"missed": 3, "false_alarm": 1}, "protected": ["region"]}
    study = fit(small_table(), **options)
    spec = parse_spec(re.search(r"<pre[^>]*>(.*?)</pre>", dossier(study), re.S)[1].replace("&#34;", '"'))
    assert dossier(riskcard.fit(small_table(), spec=spec)) == dossier(study)


def test_tables_come_in_the_kind_of_frame_given_and_ignore_the_order_of_rows():
    table = (
        small_table(200)
        .with_columns(sex=pl.Series(["f", "m"] * 100))
        .unique("debt", keep="first", maintain_order=True)
    )
    first, second = (fit(rows, protected=["sex"]).tables for rows in (table, table.reverse().to_pandas()))
    for key in first.keys() - {"record"}:
        if not (numbers := first[key].select(pl.selectors.numeric())).width:
            continue
        assert second[key][numbers.columns].to_numpy(float) == pytest.approx(
            numbers.to_numpy(), nan_ok=True, abs=1e-6
        ), key


def test_a_base_rate_does_not_change_the_rows_needed():
    plain, corrected = (
        fit(small_table(), **more).tables["sample_size"] for more in ({}, {"base_rate": 0.05})
    )
    assert corrected["validated"].to_list() == pytest.approx(plain["validated"].to_list(), rel=0.02)


def test_a_period_in_which_the_risks_were_wrong_is_named():
    rng, table = np.random.default_rng(5), small_table(900)
    year = 2020 + np.arange(900) // 300
    left = 1.5 * table["debt"].to_numpy() + 1.5 * (year == 2021) + rng.logistic(size=900) > 0.5
    study = fit(table.with_columns(year=year, left=left), scheme="repeated")
    periods = study.tables["periods"]
    assert periods["period"].to_list() == ["2020", "2021", "2022"]
    assert periods["observed"].to_list() == pytest.approx(
        [left[year == y].mean() for y in (2020, 2021, 2022)]
    )
    assert re.search(r"clearly too low in [^.]*'2021'", text_of(dossier(study)))


@pytest.mark.parametrize("options", [{"scheme": "loo"}, {"scheme": "forward"}, {"weight": "visits"}], ids=str)
def test_other_validations_have_a_dossier(options):
    table = (
        small_table(60)
        .drop_nulls()
        .with_columns(year=2020 + pl.int_range(57) // 19, sex=pl.int_range(57) % 2)
    )
    study = fit(table, method="logistic", protected="sex", **options)
    assert study.tables["accuracy"]["estimate"][0] == study.validation.auc.estimate
    assert study.tables["fairness"]["rows"].sum() == study.validation.n_rows


def test_held_out_rows_of_no_weight_are_left_out_of_every_table():
    study = fit(small_table(200).with_columns(sex=pl.Series(["f", "m"] * 100)), protected="sex")
    held = study.validation.held_out
    weights = np.where(held.rows < 50, 0.0, 1.0 + held.rows % 3)

    def tables(labels):
        censored = replace(held, sample_weights=weights, labels=labels)
        return replace(study, validation=replace(study.validation, held_out=censored)).tables

    first, second = tables(held.labels), tables(np.where(weights == 0, 1 - held.labels, held.labels))
    assert first["fairness"]["rows"].sum() == 150 and first["flow"]["rows"].to_list()[:3] == [200, 200, 150]
    for key, frame in first.items():
        numbers = pl.selectors.numeric()
        assert second[key].select(numbers).to_numpy() == pytest.approx(
            frame.select(numbers).to_numpy(), nan_ok=True
        ), key


@pytest.mark.parametrize("scheme", ["repeated", "forward"])
def test_follow_up_is_judged_at_the_horizon_and_sized_as_a_time_to_event(scheme):
    followed = cohort(300)
    table = followed.table.assign(year=2020 + np.arange(300) // 100)
    study = riskcard.fit(
        table, "died", time="months", horizon=HORIZON, protected="ward", scheme=scheme, folds=3, repeats=1
    )
    flow = dict(study.tables["flow"].to_numpy())
    happened, early = followed.ended & (followed.time <= HORIZON), ~followed.ended & (followed.time < HORIZON)
    assert flow["With the outcome “1” at the horizon"] == happened.sum()
    assert flow["Censored before the horizon"] == early.sum() > 50
    size = for_time_to_event(followed.ended.sum() / followed.time.sum(), followed.time.mean(), HORIZON, 6)
    assert study.tables["sample_size"]["modest"][4] == size.rows
    (found,) = log_odds(dossier(study), table.to_dict("records"))
    assert sigmoid(found) == pytest.approx(study.scores["risk"].to_numpy(), abs=0.004)


def test_the_manuals_example_runs_and_names_its_tables(tmp_path, monkeypatch):
    manual, names = (Path(__file__).parents[2] / "docs" / "dossier.md").read_text(encoding="utf-8"), {}
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], names)
    assert all(f"`{key}`" in manual for key in names["study"].tables if not key.startswith("interaction_"))
    assert "By prior_rescoping" in (tmp_path / "results" / "dossier.html").read_text(encoding="utf-8")


def test_noise_and_a_handful_of_rows_are_said_to_support_nothing():
    noise = small_table().with_columns(left=pl.Series(np.random.default_rng(9).random(120) < 0.4))
    for table in (noise, small_table(12).with_columns(sex=pl.lit("f"))):
        study = fit(table, protected=["sex"] * ("sex" in table))
        text = text_of(dossier(study))
        assert "cannot support a model" in text[:600] and "twice_the_rows" not in study.tables
    assert "By 'sex': too few to tell" in text


def test_users_text_stays_text_and_the_page_fits_its_paper(visit):
    hostile = "<img src=x onerror=alert(1)>"
    table = loans(400).rename({"income": hostile, "rate": "a_very_long_name_" * 5})
    table = table.with_columns(
        pl.col("plan").replace({"pro": "</table><script>alert(2)</script>"}),
        sex=pl.Series([hostile, "m"] * 200),
    )
    page = visit(dossier(fit(table, protected="sex")), width=665)  # A4 within its margins
    page.emulate_media(media="print")
    try:
        assert page.locator("img, script").count() == 0 and hostile in page.inner_text("main")
        assert page.evaluate("document.documentElement.scrollWidth") <= 665
    finally:
        page.emulate_media(media="screen")
