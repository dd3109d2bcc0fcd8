"""model.json: a fitted model as readable data, checked when read. Nothing in it is ever run."""

import json
import warnings
from dataclasses import dataclass, field, fields, make_dataclass
from functools import cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from riskcard.core.fitted import FittedModel, estimator_of
from riskcard.core.registry import METHODS, find_method
from riskcard.errors import RiskcardError, suggestion
from riskcard.evaluation.drift import TrainingProfile
from riskcard.evaluation.fingerprints import Fingerprints
from riskcard.evaluation.intervals import Estimate
from riskcard.export.checks import check_fitted
from riskcard.export.migrations import migrated
from riskcard.export.parameters import from_json, to_json
from riskcard.messages import Note
from riskcard.schema.derivation import Derivation
from riskcard.schema.spec import Spec
from riskcard.schema.spells import Spell
from riskcard.tables.reading import Reading
from riskcard.tables.write import replacing

FORMAT, VERSION = "riskcard model", 2
HOLDS_ROWS = "A saved {} model holds the training rows. Guard its file as you guard the data."


@dataclass(frozen=True)
class StoredVerdict:
    code: str
    text: str
    supported: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedModel:
    """What model.json holds, and what `card_sql` and `card_workbook` take. Make one with `SavedModel.of`.

    One made from a bare estimator has only `parameters` and `fitted`. A study's `saved` has the rest too.

    Parameters
    ----------
    spec : Spec, optional
        The columns' roles and the bands. Defaults to an empty spec.
    parameters : dict, optional
        The estimator's arguments, in their JSON form.
    accuracy : dict of Estimate, optional
        As validated, by metric.
    verdict : StoredVerdict, optional
        What validation made of the model.
    trained_on : Fingerprints, optional
        By which a review knows the outcomes that the model learnt from.
    trained_until : str, optional
        The last period whose outcomes the model learnt from.
    reading : Reading, optional
        How the training file's columns were typed.
    summary : TrainingProfile, optional
        Of the training rows, for finding drift.
    judgements : dict, optional
        For each factor with no column, where each client stands on it, and since when.
    fitted : FittedModel
        What the method learnt.

    Attributes
    ----------
    notice : Note or None
        A warning for whoever passes the file on, if it holds training rows.

    Examples
    --------
    >>> import riskcard
    >>> X, y = [[1], [2], [3], [7], [8], [9]], ["no", "no", "no", "yes", "yes", "yes"]
    >>> saved = SavedModel.of(riskcard.KNN(k=3).fit(X, y))
    >>> saved.parameters["k"], saved.notice.code
    (3, 'holds_rows')
    """

    spec: Spec = field(default_factory=Spec)
    parameters: dict[str, Any] = field(default_factory=dict)  # the estimator's, as `to_json` gives them
    accuracy: dict[str, Estimate] = field(default_factory=dict)  # as validated, by metric
    verdict: StoredVerdict | None = None
    trained_on: Fingerprints | None = None
    trained_until: str | None = None  # the last period whose outcomes the model learnt from
    reading: Reading | None = None  # how the training file's columns were typed
    summary: TrainingProfile | None = None  # of the training rows, for finding drift
    judgements: dict[str, tuple[Spell, ...]] = field(default_factory=dict)
    fitted: FittedModel

    @classmethod
    def of(cls, model: Any, **more: Any) -> "SavedModel":
        """Gather a fitted estimator's parameters and what it learnt.

        Parameters
        ----------
        model : estimator
            A fitted estimator or search.
        **more
            The other fields, such as `spec`.

        Returns
        -------
        SavedModel
        """
        model = estimator_of(model)
        parameters = {name: to_json(name, value) for name, value in model.get_params(deep=False).items()}
        return cls(fitted=model.fitted_, parameters=parameters, **more)

    @property
    def derivation(self) -> Derivation:
        """Of the derived and history inputs that are in use."""
        return (self.reading or Reading()).derivation.needed_for(self.fitted.schema.names)

    @property
    def warning(self) -> Note | None:
        """A bad verdict, for whatever uses the model to repeat."""
        if self.verdict is not None:
            text, code = f"When this model was fitted: {self.verdict.text}", self.verdict.code
            return None if code == "supported" else Note(text, "bad_verdict", level="warning")
        if (auc := self.accuracy.get("auc")) is None or auc.low > 0.5:
            return None
        text = (
            f"When this model was fitted, the data could not support it (AUC {auc:.2f}): "
            "do not act on its risks."
        )
        return Note(text, "bad_verdict", level="warning")

    @property
    def by_case(self) -> bool:
        """Whether ids that differ only in letter case were different clients in training."""
        return self.trained_on is not None and self.trained_on.by_case

    @property
    def supported(self) -> bool:
        """True too for a model that was never validated."""
        return self.warning is None if self.verdict is None else self.verdict.supported

    @property
    def notice(self) -> Note | None:
        """What whoever passes the file on should know."""
        if not self.fitted.predictor.holds_rows:
            return None
        return Note(HOLDS_ROWS.format(METHODS[self.fitted.method].class_name), "holds_rows")


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted estimator as JSON. Warns if training rows can be read back from the file.

    Parameters
    ----------
    model : estimator or Study
        A fitted estimator or search, or a study, which keeps its spec and accuracy too.
    path : path
        The file to write or replace.

    Examples
    --------
    >>> import json, pathlib, tempfile, riskcard
    >>> model = riskcard.Logistic().fit([[1], [2], [3], [4]], ["no", "yes", "no", "yes"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "model.json")
    ...     riskcard.save(model, path)
    ...     json.loads(path.read_bytes())["fitted"]["method"]
    'logistic'
    """
    saved = as_saved(model)
    write_model(saved, path)
    if saved.notice:
        warnings.warn(saved.notice, stacklevel=2)


def load(path: str | PathLike[str]) -> Any:
    """Read a model file. It is checked, and nothing in it is run.

    Parameters
    ----------
    path : path
        A model.json from `save` or `fit`.

    Returns
    -------
    estimator
        The one that was saved, ready to predict, clone or fit again.

    Examples
    --------
    >>> import tempfile, riskcard
    >>> model = riskcard.Logistic(ridge=2).fit([[1], [2], [3], [4]], ["no", "yes", "no", "yes"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     riskcard.save(model, f"{folder}/model.json")
    ...     loaded = riskcard.load(f"{folder}/model.json")
    >>> loaded.ridge, loaded.predict([[4]]).tolist()
    (2, ['yes'])
    """
    saved = read_model(path)
    try:
        model = find_method(saved.fitted.method).estimator()(**from_json(saved.parameters))
    except (TypeError, ValueError, KeyError, OverflowError) as error:
        raise _damaged(path, f"its parameters cannot be used ({error})") from None
    model.adopt(saved.fitted).saved_ = saved
    return model


def as_saved(model: Any) -> SavedModel:
    """From a study, the path of a model file, or a fitted estimator or search."""
    if isinstance(model, str | PathLike):
        return read_model(model)
    return model if isinstance(model, SavedModel) else estimator_of(model).saved_ or SavedModel.of(model)


def write_model(saved: SavedModel, path: str | PathLike[str]) -> None:
    text = model_text(saved)
    with replacing(Path(path)) as temporary:
        temporary.write_text(text, encoding="utf-8")


def model_text(saved: SavedModel) -> str:
    stored, stored_fitted, adapter = _stored_types(saved.fitted.method)
    body = adapter.dump_json(_as(stored, saved, fitted=_as(stored_fitted, saved.fitted)))
    header = {"format": FORMAT, "version": VERSION, "written_by": f"riskcard {version('riskcard')}"}
    return json_text(header | json.loads(body))


def json_text(value: Any) -> str:
    """Indented, with each plain list on one line."""
    return _lay_out(value, "") + "\n"


def _lay_out(value: Any, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{_lay_out(key, '')}: {_lay_out(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list | tuple) and value and isinstance(value[0], dict | list | tuple):
        return "[\n" + ",\n".join(inner + _lay_out(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def read_model(path: str | PathLike[str]) -> SavedModel:
    content = _read_content(path)
    fitted = content.get("fitted")
    method = fitted.get("method") if isinstance(fitted, dict) else None
    if not isinstance(method, str) or method not in METHODS:
        raise _damaged(path, f"it names no known method. {suggestion(method, METHODS)}"[:-1])
    try:
        with np.errstate(all="ignore"):
            stored = _stored_types(method)[2].validate_python(content)
            saved = _as(SavedModel, stored, fitted=_as(FittedModel, stored.fitted))
            check_fitted(saved.fitted)
            if saved.summary is not None:
                saved.summary.check(saved.fitted.schema)
            if saved.trained_on is not None:
                saved.trained_on.check()
    except ValidationError as error:
        raise _damaged(path, _first_problem(error)) from None
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise _damaged(path, str(error)) from None
    return saved


def _read_content(path: str | PathLike[str]) -> dict[str, Any]:
    try:
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise RiskcardError(
            f"Cannot read the model {str(path)!r}: {error.strerror}.", "cannot_read"
        ) from None
    except (ValueError, RecursionError):
        raise RiskcardError(
            f"{str(path)!r} is damaged or is no model file: it is not complete JSON. "
            "Give the model.json that fit wrote.",
            "damaged_model",
        ) from None
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise RiskcardError(
            f"{str(path)!r} is no model file. Give the model.json that fit wrote.", "damaged_model"
        )
    found = content.pop("version", None)
    if type(found) is not int or found < 1:
        raise _damaged(path, "it has no version number")
    if found > VERSION:
        raise RiskcardError(
            f"{str(path)!r} was written by a newer riskcard, in format version {found}; "
            f"this one reads up to version {VERSION}. Upgrade riskcard.",
            "newer_model",
        )
    content.pop("written_by", None)
    return migrated(content, found)


def _first_problem(error: ValidationError) -> str:
    problems = error.errors()
    missing = [problem["loc"][-1] for problem in problems if problem["type"] == "missing"]
    strays = [p for p in problems if p["type"] in ("unexpected_keyword_argument", "extra_forbidden")]
    first = (strays or problems)[0]
    place = ".".join(map(str, first["loc"]))
    if not strays:
        return f"at {place!r}, {first['msg'].removeprefix('Value error, ').lower()}"
    return f"{place!r} is no known key" + (f", and {missing[0]!r} is missing" if missing else "")


def _damaged(path: str | PathLike[str], problem: str) -> RiskcardError:
    return RiskcardError(
        f"The model {str(path)!r} is damaged: {problem}. Restore it, or fit again.", "damaged_model"
    )


@cache
def _stored_types(method: str) -> tuple[type, type, TypeAdapter[Any]]:
    """SavedModel and FittedModel narrowed to one method, so that pydantic knows the predictor's fields."""
    config = {"__pydantic_config__": ConfigDict(extra="forbid", allow_inf_nan=False)}
    options: dict[str, Any] = {"frozen": True, "eq": False, "kw_only": True, "namespace": config}
    predictor = METHODS[method].predictor()
    fitted = make_dataclass("Fitted", [("predictor", predictor)], bases=(FittedModel,), **options)
    saved = make_dataclass("Saved", [("fitted", fitted)], bases=(SavedModel,), **options)
    return saved, fitted, TypeAdapter(saved)


def _as(kind: type, record: Any, **changes: Any) -> Any:
    return kind(**{item.name: getattr(record, item.name) for item in fields(record)} | changes)
