"""Trust in each expert. Every expert here is simulated."""

from dataclasses import replace

import numpy as np
import pytest
from form_filling import demo

import riskcard
from riskcard import Riskier, RiskModel
from riskcard.report.pages.dashboard import dashboard
from riskcard.schema.spec_file import parse_spec

DEMO = riskcard.simulate(1)
X, Y = DEMO.table.select(DEMO.inputs), DEMO.table["terminated"]


def said(expert, backwards, count=40, seed=0):
    rng, statements = np.random.default_rng(seed), []
    for _ in range(count):
        f = rng.integers(4)
        pair = sorted(rng.choice(len(X), 2, replace=False).tolist(), key=DEMO.factor_scores[:, f].item)
        pair = pair if rng.random() < backwards else pair[::-1]
        statements.append(Riskier([*DEMO.factors][f], *pair, expert=expert))
    return statements


def fitted(knowledge):
    model = RiskModel(DEMO.factors, knowledge=knowledge).fit(X, Y)
    return model.log_odds(X), {own.name: own.trust for own in model.findings_.experts}


def test_a_lone_experts_name_changes_nothing():
    (named, trust), (plain, usual) = fitted(said("Dana", 0.1)), fitted(said(None, 0.1))
    assert np.array_equal(named, plain) and trust["Dana"] == usual[None]


def test_a_random_expert_costs_a_careful_one_neither_trust_nor_its_effect():
    for seed in range(3):
        careful, random = said("Careful", 0.1, seed=seed), said("Random", 0.5, seed=seed + 10)
        (alone, own), (both, trusts), (nobody, _) = fitted(careful), fitted(careful + random), fitted([])
        as_one = fitted([replace(item, expert=None) for item in careful + random])[0]
        assert trusts["Careful"] == pytest.approx(own["Careful"]) and trusts["Random"] < trusts["Careful"] / 2
        assert np.std(both - alone) < min(np.std(as_one - alone), np.std(nobody - alone)) / 2


@pytest.mark.parametrize("experts", [2, 7])
def test_order_and_the_spelling_of_names_change_nothing(experts):
    knowledge = [item for k in range(experts) for item in said(f"Team {k}", 0.08 * k, 8, k)]
    respelt = [
        replace(item, expert=f" {item.expert.upper()}") if k % 2 else item for k, item in enumerate(knowledge)
    ]
    renamed = [replace(item, expert=str(9 - int(item.expert[-1]))) for item in knowledge]
    for other in (knowledge[::-1], respelt, renamed):
        np.testing.assert_allclose(fitted(other)[0], fitted(knowledge)[0], atol=1e-9)


def test_each_experts_trust_is_shown_and_saved(tmp_path):
    table, spec = demo()
    names = table["client"].unique().sort().to_list()
    knowledge = [
        Riskier("pricing", names[k], names[k + 9], expert=("<i>Dana</i>", None, 7)[k % 3]) for k in range(9)
    ]
    study = riskcard.fit(table, spec=parse_spec(spec), knowledge=knowledge, folds=2, repeats=1)
    experts, page = study.model.findings_.experts, dashboard(study)
    assert [(own.name, own.statements) for own in experts] == [(None, 3), ("7", 3), ("<i>Dana</i>", 3)]
    row = page[page.index('<th scope="row">&lt;i&gt;Dana') :].split("</tr>")[0]
    assert f">{experts[2].trust:.0%}<" in row and "<i>Dana" not in page
    riskcard.save(study, tmp_path / "model.json")
    assert riskcard.load(tmp_path / "model.json").findings_.experts == experts
