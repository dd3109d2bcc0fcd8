"""A protected column is never an input, and is read as groups."""

import json
import tomllib

import numpy as np
import polars as pl
import pytest
from report_studies import small_table
from table_files import run

import riskcard
from riskcard import RiskcardError
from riskcard.portfolio.training import read_portfolio
from riskcard.workflows.options import spec_with


def portfolio(table, **options):
    return read_portfolio(table, spec_with(None, {"target": "left"} | options))


def groups(cells, name="trait", **options):
    (found,) = portfolio(
        small_table(len(cells)).with_columns(pl.Series(name, cells)), **{"protected": name} | options
    ).protected
    return {found.labels[k]: int(n) for k, n in enumerate(np.bincount(found.codes)) if n}


@pytest.mark.parametrize(
    "said",
    [
        {},
        {"types": {"region": "category"}},
        {"factors": {"all": ["debt", "region"]}, "actionable": ["region"]},
        {"factors": {"all": ["debt", "region"]}, "owner": "region"},
        {"directions": {"region": "+"}},
    ],
    ids=str,
)
def test_nothing_in_a_spec_makes_it_an_input(said):
    table = small_table()
    study = riskcard.fit(table, "left", event="yes", protected=" REGION", folds=2, repeats=1, **said)
    assert study.fitted.schema.names_in == ("debt", "visits")
    assert riskcard.score(study, table.drop("region"))["risk"].to_list() == study.scores["risk"].to_list()
    assert study.tables["fairness"]["group"].to_list() == ["north", "south"]


def test_the_option_adds_to_the_spec_and_init_keeps_both(tmp_path):
    small_table().with_columns(race=pl.Series(["a", "b", "c"] * 40)).write_csv(data := tmp_path / "t.csv")
    (spec := tmp_path / "spec.toml").write_text(
        'target = "left"\nprotected = "visits"\n[validation]\nrepeats = 1'
    )
    spec.write_text(run("init", data, "--spec", spec, "--protected", "region").out)
    drafted = tomllib.loads(spec.read_text())
    assert (drafted["protected"], drafted["ignore"]) == (["visits", "region", "race"], [])
    run("fit", data, "--spec", spec, "--out", tmp_path)
    assert json.loads((tmp_path / "model.json").read_text())["fitted"]["schema"]["names_in"] == ["debt"]
    assert all(f"By {name}" in (tmp_path / "dossier.html").read_text() for name in drafted["protected"])


def test_race_is_audited_unless_it_is_ignored_or_made_an_input():
    table = small_table().with_columns(ethnicity=pl.int_range(120) % 12)
    (found,) = portfolio(table).protected
    assert (found.name, len(np.unique(found.codes))) == ("ethnicity", 12)
    assert portfolio(table, ignore="ethnicity").protected == ()
    study = riskcard.fit(table, "left", types={"ethnicity": "category"}, folds=2, repeats=1)
    assert study.tables["personal_inputs"].rows() == [("ethnicity", "race, ethnicity or religion")]


def test_personal_inputs_are_named():
    rng = np.random.default_rng(0)
    amounts = {name: rng.normal(size=120) for name in ("AgeYears", "account_age", "usage", "mortgage")}
    table = small_table().with_columns(
        v7=rng.choice(["Male", "Female"], 120), married=rng.random(120) < 0.5, **amounts
    )
    named = riskcard.fit(table, "left", folds=2, repeats=1).tables["personal_inputs"].rows()
    assert named == [("v7", "sex"), ("married", "marital status"), ("AgeYears", "age")]


def test_a_personal_trait_is_named_though_only_a_formula_reads_it():
    table = small_table().rename({"visits": "age"})
    study = riskcard.fit(table, "left", ignore="age", derived={"load": "debt * age"}, folds=2, repeats=1)
    assert study.tables["personal_inputs"].rows() == [("age", "age")]


def test_cells_become_groups():
    assert groups(["F", "f ", "M", "", "n/a", "M"] * 10) == {"F": 20, "M": 20, "(blank)": 20}
    assert groups([*range(20, 80)]) == {
        "under 35": 15,
        "35 to under 50": 15,
        "50 to under 65": 15,
        "65 or more": 15,
    }
    assert groups([0] * 50 + [*range(1, 11)]) == {"under 1": 50, "1 or more": 10}
    assert [*groups(["old", "young"] * 30, types={"trait": ["young", "old"]})] == ["young", "old"]
    assert next(iter(groups([f"{1950 + k}-03-17" for k in range(60)]))).startswith("under 196")
    assert groups([None] * 60) == {"(blank)": 60}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protected": "regoin"}, "given under protected. Did you mean 'region'"),
        ({"protected": "visits", "derived": {"twice": "2 * visits"}}, "left out as protected"),
        ({"protected": "visits", "history": ["visits"]}, "left out as protected"),
        ({"protected": "twice", "derived": {"twice": "2 * visits"}}, "given under protected"),
        ({"protected": "left"}, "is the target, so it cannot be protected"),
        ({"protected": "region", "id": "region"}, "is the id, so it cannot be protected"),
        ({"protected": "region", "factors": {"place": ["region"]}}, "ignored or protected"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(RiskcardError, match=message):
        portfolio(small_table(), **options)
