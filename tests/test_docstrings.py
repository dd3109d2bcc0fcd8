"""Every public name has an example that runs, and a docstring that names its parameters."""

import doctest
import inspect
import re

import pytest

import riskcard
from riskcard.core.estimator import Classifier
from riskcard.core.registry import METHODS
from riskcard.evaluation.accuracy import Accuracy
from riskcard.evaluation.intervals import Estimate
from riskcard.evaluation.results import Validation
from riskcard.evaluation.standings import Comparison
from riskcard.export.model_file import SavedModel
from riskcard.export.sql import card_sql
from riskcard.export.workbook import card_workbook
from riskcard.report import figures
from riskcard.scorecard.scorecards import Scorecard
from riskcard.workflows.simulation import Simulation

# Users are given these and never build them, so they list attributes in place of parameters.
RESULTS = [Accuracy, Comparison, Estimate, Scorecard, Simulation, Validation]
RESULTS += [riskcard.Review, riskcard.Study, riskcard.Verdict]
FIGURES = [
    function
    for name, function in inspect.getmembers(figures, inspect.isfunction)
    if function.__module__ == figures.__name__ and not name.startswith("_")
]
EXPORTED = [getattr(riskcard, name) for name in riskcard.__all__]
PUBLIC = list(dict.fromkeys([*EXPORTED, *RESULTS, *FIGURES, SavedModel, card_sql, card_workbook]))

METHOD_NAMES = ["fit", "predict", "predict_proba", "predict_interval", "decision_function", "decision_values"]
METHOD_NAMES += ["log_odds", "contributions", "summary", "rules", "points", "points_table", "risk_table"]
ESTIMATORS = [method.estimator() for method in METHODS.values()]
PUBLIC_METHODS = [
    *dict.fromkeys(
        item for kind in ESTIMATORS for name in METHOD_NAMES if callable(item := getattr(kind, name, None))
    ),
    *(Scorecard.what_if, Scorecard.smallest_change, SavedModel.of),
]


def each(items):
    return pytest.mark.parametrize("item", items, ids=lambda item: item.__qualname__)


def entries(item, section):
    """The names that head the entries of one section of the item's own docstring."""
    found = re.search(rf"^{section}\n-+\n(.*?)(?:\n\n|\Z)", inspect.cleandoc(item.__doc__), re.M | re.S)
    heads = re.findall(r"^\S[^:\n]*", found[1], re.M) if found else []
    return {name.strip(" *") for head in heads for name in head.split(",")}


@each(PUBLIC)
def test_the_example_runs(item, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, report = dict(vars(inspect.getmodule(item))), []
    test = doctest.DocTestParser().get_doctest(item.__doc__, names, item.__qualname__, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    assert attempted, "There is no example."
    assert not failed, "".join(report)
    assert not list(tmp_path.iterdir())


@each([item for item in [*PUBLIC, Classifier, *PUBLIC_METHODS] if item not in RESULTS])
def test_the_parameters_are_those_of_the_signature(item):
    assert entries(item, "Parameters") == set(inspect.signature(item).parameters) - {"self"}


@each([item for item in [*PUBLIC, *PUBLIC_METHODS] if inspect.isroutine(item)])
def test_a_function_says_what_it_returns(item):
    assert entries(item, "Returns") or inspect.signature(item).return_annotation is None


@each(RESULTS)
def test_a_result_lists_its_attributes(item):
    assert entries(item, "Attributes")
