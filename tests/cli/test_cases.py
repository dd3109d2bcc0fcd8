"""Small synthetic tables of the kinds that break tools like this one, through the command line."""

import json
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from table_files import CASES, Run, run

import riskcard
from riskcard.core.registry import METHODS


@dataclass
class Case:
    fit: Run
    folder: Path
    data: Path

    @property
    def scored(self):
        assert self.fit.code == 0, self.fit.err
        return run("score", self.folder / "model.json", self.data / "score.csv")

    @property
    def risks(self):
        return self.scored.scores["risk"].to_numpy()


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    root, numbers = tmp_path_factory.mktemp("cases"), count()
    (root / "quick.toml").write_text("[validation]\nrepeats = 1\n")

    def fit(name, *options, train="train.csv"):
        folder = root / str(next(numbers))
        common = ["--target", "quit", "--spec", root / "quick.toml", "--out", folder]
        return Case(run("fit", CASES / name / train, *common, *options), folder, CASES / name)

    return fit


@pytest.fixture(scope="module")
def clean(fit):
    return fit("clean").risks


def assert_same(risks, expected):
    np.testing.assert_allclose(risks, expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("constant", (), "'fiscal'"),
        ("text_labels", ("--event", "lost"), ""),
        ("label_typos", (), ""),
        ("column_order", (), ""),
        ("na_level", (), ""),
        ("percent_currency", (), ""),
        ("euro_csv", (), ""),
    ],
)
def test_as_clean(fit, clean, name, options, said):
    case = fit(name, *options)
    assert_same(case.risks, clean)
    assert said in case.fit.err and case.scored.scores["flags"].is_null().all()


@pytest.mark.parametrize(
    ("name", "train", "words"),
    [
        ("one_class", "train.csv", ["'quit'", "'0'"]),
        ("text_labels", "train.csv", ["'lost'", "'retained'", "--event"]),
        ("duplicate_header", "train.csv", ["'debt'", "1 and 2"]),
        ("xlsx_formula", "train.xlsx", ["'spend'", "40 formulas"]),
    ],
)
def test_refused(fit, name, train, words):
    case = fit(name, train=train)
    assert case.fit.code == 2 and all(word in case.fit.err for word in words) and not case.folder.exists()


def test_missing_column(fit):
    result = fit("missing_column").scored
    assert (result.code, result.out) == (2, "") and "'spend'" in result.err


def test_id_column(fit, clean):
    case = fit("id_column")
    assert_same(case.risks, clean)
    assert "'client'" in case.fit.err
    assert case.scored.scores["client"].equals(pl.read_csv(case.data / "score.csv")["client"])


def test_quasi_separation(fit):
    case = fit("quasi_separation")
    assert "'notice'" in case.fit.err and 0 < case.risks[1] < case.risks[0] < 1
    firth = fit("quasi_separation", "--method", "logistic")
    np.testing.assert_allclose(firth.risks, [0.9545, 0.3387], atol=1e-4)
    assert np.diff(np.log(firth.risks / (1 - firth.risks)))[0] == pytest.approx(-3.7136, abs=1e-4)


def test_complete_separation(fit):
    case = fit("complete_separation")
    assert 0 < case.risks[0] < 0.1 and 0.9 < case.risks[1] < 1 and "'arrears' may leak" in case.fit.err


def test_wide_noise(fit):
    case = fit("wide_noise")
    assert case.risks.min() >= 0.2 and case.risks.max() <= 0.8 and "cannot support a model" in case.fit.err


def test_rare_folds(fit):
    case = fit("rare_folds")
    validation = json.loads((case.folder / "validation.json").read_text())
    figures = [[*validation[metric].values()] for metric in ("auc", "log_loss", "brier", "error")]
    assert np.isfinite(figures).all() and "3 folds" in case.fit.err
    assert pl.read_csv(case.folder / "scores.csv")["risk_out_of_fold"].is_between(0, 1).sum() == 40


def test_blank_labels(fit):
    case = fit("blank_labels")
    assert_same(case.risks, fit("blank_labels", train="ref_train.csv").risks)
    scores = pl.read_csv(case.folder / "scores.csv")
    assert scores["risk"].count() == 120 and scores["risk_out_of_fold"].null_count() == 6
    assert "6 rows with no outcome" in case.fit.err


@pytest.mark.parametrize(("name", "column"), [("unseen_level", "region"), ("blank_at_score", "debt")])
def test_one_odd_row(fit, clean, name, column):
    scores = fit(name).scored.scores
    assert column in scores["flags"][0] and scores["flags"].count() == 1 and 0 < scores["risk"][0] < 1
    assert_same(scores["risk"][1:], clean[1:])


@pytest.mark.parametrize("name", ["stray_text", "infinity"])
def test_a_stray_cell_is_a_blank(fit, tmp_path, name):
    table = pl.read_csv(CASES / "clean" / "train.csv")
    table.with_columns(table["debt"].scatter(7, None)).write_csv(tmp_path / "blanked.csv")
    case = fit(name)
    assert_same(case.risks, fit(name, train=tmp_path / "blanked.csv").risks)
    assert any("'debt'" in line and "line 9" in line for line in case.fit.err.splitlines())


def test_weights(fit, tmp_path):
    table = pl.read_csv(CASES / "weights" / "train.csv")
    table = table.with_columns(table["w"].scatter([3, 50], 0))
    table.write_csv(tmp_path / "weighted.csv")
    table[np.repeat(np.arange(len(table)), table["w"])].drop("w").write_csv(tmp_path / "repeated.csv")
    weighted = fit("weights", "--weight", "w", train=tmp_path / "weighted.csv")
    assert_same(weighted.risks, fit("weights", train=tmp_path / "repeated.csv").risks)


def test_nb_zero_variance(fit):
    risks = fit("nb_zero_variance", "--method", "naive-bayes").risks
    assert risks.min() >= 0.001 and risks.max() <= 0.999


@pytest.mark.parametrize("method", METHODS)
def test_label_vs_probability(fit, method):
    case = fit("label_vs_probability", "--method", method)
    risks, model = case.risks, riskcard.load(case.folder / "model.json")
    labels = model.predict(pl.read_csv(case.data / "score.csv"))
    assert labels.tolist() == (risks >= model.fitted_.threshold).tolist()


def test_unit_slip_at_score(fit):
    case = fit("unit_slip_at_score")
    refused, trained = case.scored, pl.read_csv(case.data / "train.csv")["debt"]
    assert (refused.code, refused.out) == (2, "") and "100 times larger" in refused.err
    result = run("score", case.folder / "model.json", case.data / "score.csv", "--accept-shift", "debt")
    slipped = pl.read_csv(case.data / "score.csv")["debt"] > 2
    assert result.scores["flags"].filter(slipped).fill_null("").str.contains("debt").all()
    assert "'debt'" in result.err and f"{trained.min():g} to {trained.max():g}" in result.err


def test_gower():
    distances = riskcard.gower_distances(pl.read_csv(CASES / "gower" / "train.csv"))
    np.testing.assert_allclose(distances, [[0, 1, 0.5], [1, 0, 0.5], [0.5, 0.5, 0]])
