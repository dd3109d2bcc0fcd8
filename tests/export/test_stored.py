"""Files that users stored with a release open, whole, in every later one."""

import json
from pathlib import Path

import polars as pl
import pytest

from riskcard import KnownLevel, KnownValue, Riskier, load
from riskcard.cli.main import main
from riskcard.core.registry import METHODS
from riskcard.export.model_file import read_model
from riskcard.workflows.options import read_spec

FOLDERS = sorted((Path(__file__).parent.parent / "data" / "stored").iterdir())
EXPECTED = {folder: json.loads((folder / "expected.json").read_text()) for folder in FOLDERS}
MODELS = [folder / f"{method}.json" for folder, methods in EXPECTED.items() for method in methods]


def test_every_method_has_a_stored_model():
    assert {path.stem for path in MODELS} >= set(METHODS)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_scores_as_it_did(path, tmp_path):
    out, expected = tmp_path / "scores.csv", EXPECTED[path.parent][path.stem]
    assert main(["score", str(path), str(path.parent / "clients.csv"), "--out", str(out)]) == 0
    scores = pl.read_csv(out)[-len(expected["risk"]) :]
    assert scores["band"].to_list() == expected["band"]
    for name in ("risk", "risk_low"):
        assert scores[name].to_list() == pytest.approx(expected[name], abs=1e-9)
    assert load(path).base_rate == 0.3
    saved = read_model(path)
    stated = read_spec(own if (own := path.with_suffix(".toml")).exists() else path.parent / "spec.toml")
    for key in (
        "knowledge",
        "time",
        "horizon",
        "history",
        "derived",
        "bins",
        "points",
        "protected",
    ):
        assert getattr(saved.spec, key) == getattr(stated, key)
    # A fit writes in the period from which each holds.
    assert [own.model_copy(update={"period": None}) for own in saved.spec.overrides] == [*stated.overrides]
    assert saved.summary and saved.reading and saved.accuracy


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_spec_still_fits(folder, tmp_path):
    spec = read_spec(folder / "spec.toml")
    assert [type(statement) for statement in spec.knowledge] == [Riskier, KnownLevel, KnownValue]
    assert (spec.bands.cuts, spec.costs.missed, spec.weight) == ((0.1, 0.25), 3, "cases")
    assert (
        main(
            ["fit", str(folder / "clients.csv"), "--spec", str(folder / "spec.toml"), "--out", str(tmp_path)]
        )
        == 0
    )
