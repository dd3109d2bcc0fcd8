"""What `validate` returns. Each figure is worked out when first asked for."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from riskcard.errors import counted
from riskcard.evaluation import curves, metrics
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.intervals import Estimate, Measure
from riskcard.evaluation.simplification import Simplification
from riskcard.messages import Note, for_command
from riskcard.numerics.arrays import Floats, logit, sigmoid
from riskcard.views import Displayed

METRICS = {"auc": "AUC", "log_loss": "Log loss", "brier": "Brier score", "error": "Error"}


@dataclass(frozen=True, eq=False, repr=False)
class Accuracy(Displayed):
    """How predictions for unseen rows compare with what happened. It shows itself in a notebook.

    Attributes
    ----------
    auc : Estimate
        The share of pairs put in the right order. With more classes, the mean of each against the rest.
    gini, ks : Estimate
        Twice AUC less 1; and the most by which the share of events above a risk exceeds that of the others.
    log_loss : Estimate
    brier : Estimate
        The squared error of the risk. With more classes, summed over them.
    error : Estimate
        The share of wrong decisions, by the model's threshold or costs.
    estimates : dict
        AUC, log loss, Brier score and error, by name.
    skill : Estimate
        The share of log loss saved over giving every client the average risk.
    confusion : array
        Rows by [true class, decided class].
    calibration : Calibration
        `predicted` against `observed`, in all and in `bins`, and the `slope`.
    overconfident : bool
        Whether log loss is clearly more than a tenth above what the probabilities themselves expect.
    roc, gains : Curve
        Arrays `x` and `y`.
    cost_curve : CostCurve
        Arrays `thresholds`, `missed`, `false_alarms` and `cost`.
    classes : tuple
    threshold : float or None
        For two classes, the risk from which the event is decided.
    costs : array or None
        By [true class, decided class].
    n_rows, n_clients : int
        How many were judged.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> result = riskcard.validate(riskcard.Logistic(), X, y, groups=demo.table["client"])
    >>> list(result.estimates), result.confusion.shape
    (['auc', 'log_loss', 'brier', 'error'], (2, 2))
    """

    held_out: HeldOut
    classes: tuple[Any, ...]
    threshold: float | None  # for two classes
    costs: Floats | None

    @property
    def _ranked(self) -> HeldOut:
        """The predictions from which rows can be ranked against each other."""
        return self.held_out

    @property
    def ranked(self) -> HeldOut:
        return self._ranked

    def measure(self, metric: str) -> Measure:
        """One of METRICS, in the form that paired differences need."""
        return getattr(metrics, metric)(self._ranked if metric == "auc" else self.held_out)

    @property
    def n_rows(self) -> int:
        return len(self.held_out.labels)

    @property
    def n_clients(self) -> int:
        return int(self.held_out.clients.max()) + 1

    @cached_property
    def auc(self) -> Estimate:
        return self.measure("auc").share(metrics.auc_trials(self._ranked))

    @property
    def gini(self) -> Estimate:
        return metrics.gini(self.auc)

    @cached_property
    def ks(self) -> Estimate:
        return metrics.ks(self._ranked)

    @cached_property
    def log_loss(self) -> Estimate:
        return self.measure("log_loss").positive(metrics.WORST_LOG_LOSS)

    @cached_property
    def brier(self) -> Estimate:
        return self.measure("brier").positive(1.0 if len(self.classes) == 2 else 2.0)

    @cached_property
    def error(self) -> Estimate:
        return self.measure("error").share(self.held_out.effective_clients())

    @cached_property
    def skill(self) -> Estimate:
        """The share of log loss saved over giving every client the average risk."""
        skill = metrics.skill(self.held_out).plain()
        return Estimate(skill.estimate, skill.low, min(skill.high, 1.0))

    @property
    def overconfident(self) -> bool:
        """Whether log loss is clearly more than a tenth above what the probabilities themselves expect."""
        probabilities = self.held_out.probabilities.clip(1e-300)
        expected = -(probabilities * np.log(probabilities)).sum(axis=2).mean(axis=0) @ self.held_out.weights
        return bool(self.log_loss.low > 1.1 * expected)

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {metric: getattr(self, metric) for metric in METRICS}

    @cached_property
    def confusion(self) -> Floats:
        """Rows by [true class, decided class], averaged over repeats and weighed as the metrics are."""
        held, size = self.held_out, len(self.classes)
        weights = np.tile(held.weights, len(held.decisions)) * held.sample_weights.sum() / len(held.decisions)
        cells = np.bincount((held.labels * size + held.decisions).ravel(), weights, size * size)
        return cells.reshape(size, size).astype(np.float64).round(9)

    @cached_property
    def calibration(self) -> curves.Calibration:
        return curves.calibration(self.held_out)

    @cached_property
    def roc(self) -> curves.Curve:
        return curves.roc(self._ranked)

    @cached_property
    def gains(self) -> curves.Curve:
        return curves.gains(self._ranked)

    @cached_property
    def cost_curve(self) -> curves.CostCurve:
        return curves.cost_curve(self.held_out, self.costs)

    def to_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        return {name: asdict(value) for name, value in self.estimates.items()} | {
            **{name: asdict(getattr(self, name)) for name in ("skill", "gini", "ks")},
            "rows": self.n_rows,
            "clients": self.n_clients,
            "classes": list(self.classes),
            "threshold": self.threshold,
            "horizon": survival.horizon if (survival := self.held_out.followed.survival) else None,
            "confusion": self.confusion.tolist(),
            "calibration": asdict(self.calibration),
        }

    def __repr__(self) -> str:
        return "\n".join(f"{METRICS[name]:<12} {value}" for name, value in self.estimates.items())


@dataclass(frozen=True)
class KnowledgeEffect:
    """With the experts' statements and directions minus without, on the same folds."""

    auc: Estimate
    log_loss: Estimate
    of: str = "knowledge"
    parts: tuple["KnowledgeEffect", ...] = ()  # of the directions alone, then of the statements beyond them

    def __str__(self) -> str:
        if self.parts:
            return " ".join(map(str, self.parts))
        if self.log_loss.high < 0 or self.log_loss.low > 0:
            finding = "a clear gain" if self.log_loss.high < 0 else "a clear loss"
        else:
            finding = "too small a change to tell from chance"
        return (
            f"The experts' {self.of} changed validated AUC by {self.auc:+.3f} "
            f"and log loss by {self.log_loss:+.3f}: {finding}."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Accuracy):
    """What `validate` returns: an `Accuracy`, with the predictions behind it and how they were made.

    Attributes
    ----------
    auc, log_loss, brier, error, skill : Estimate
        Averaged over repeats. `Accuracy` describes these, the curves and the rest.
    probabilities : array
        Out of fold, averaged over repeats and shaped like `predict_proba`. NaN for rows not validated.
    repeat_probabilities : array
        By [repeat, row, class].
    interactions : dict
        For each pair of inputs, in alphabetical order, the share of folds whose model held their product.
    knowledge_effect : KnowledgeEffect or None
        `auc` and `log_loss` with the experts' knowledge minus without. None for a model that was given none.
        With both directions and statements, `parts` has the effect of each.
    simplification : Simplification or None
        For a points card, its `auc` and `log_loss` minus those of `RiskModel` on the same folds.
    scheme : {"repeated", "loo", "forward"}
    folds, repeats : int
    description : str
        How the validation was done.
    notes : tuple of Note

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> result = riskcard.validate(riskcard.Logistic(), X, y, groups=demo.table["client"])
    >>> result.folds, result.repeats, result.probabilities.shape
    (10, 5, (232, 2))
    """

    scheme: str  # "repeated", "loo" or "forward"
    table_rows: int
    # For each pair of inputs, in alphabetical order, the share of folds whose model held their product.
    interactions: dict[tuple[str, str], float]
    notes: tuple[Note, ...]
    _for_ranking: Callable[[], HeldOut] | None = None
    _without_knowledge: Callable[[], "Validation"] | None = None
    _without_statements: Callable[[], "Validation"] | None = None  # where there are directions too
    _told: str = "knowledge"
    _unsimplified: Callable[[], "Validation"] | None = None

    @cached_property
    def _ranked(self) -> HeldOut:
        return self.held_out if self._for_ranking is None else self._for_ranking()

    @property
    def folds(self) -> int:
        return int(self.held_out.followed.folds.max()) + 1

    @property
    def repeats(self) -> int:
        return len(self.held_out.folds)

    @cached_property
    def repeat_probabilities(self) -> Floats:
        """[repeat, row of the table, class], with NaN for rows that were not validated."""
        sums, held = np.zeros((self.repeats, self.table_rows, len(self.classes))), self.held_out.followed
        np.add.at(sums.swapaxes(0, 1), held.rows, held.probabilities.swapaxes(0, 1))  # a count is many rows
        cases = np.bincount(held.rows, minlength=self.table_rows)
        return sums / np.where(cases, cases, np.nan)[:, None]

    @cached_property
    def probabilities(self) -> Floats:
        """Out of fold, averaged over repeats and shaped like `predict_proba`."""
        return self.repeat_probabilities.mean(axis=0)

    @cached_property
    def usual_probabilities(self) -> Floats:
        """Of the one repeat whose log loss is nearest the mean.

        An average of repeats would do better than any model.
        """
        held = self.held_out
        given = np.take_along_axis(held.probabilities, held.labels[None, :, None], axis=2)[:, :, 0]
        losses = -np.log(given.clip(1e-15)) @ held.weights
        return self.repeat_probabilities[np.abs(losses - losses.mean()).round(9).argmin()]

    def recurrence(self, first: str, second: str) -> float:
        """The share of folds whose model held the product of these inputs."""
        return self.interactions.get((min(first, second), max(first, second)), 0.0)

    def band_changes(self, cuts: Sequence[float]) -> Floats | None:
        """Shares of rows by [band under one fit, band under a fit to other clients]; None with one repeat.

        Two repeats' models share most of their rows. By the jackknife, a fresh sample would vary a row's
        log-odds folds − 1 times as much as they do, so the repeats are spread out by that much.
        """
        held, size = self._ranked, len(cuts) + 1
        if (repeats := len(held.risks)) < 2:
            return None
        odds = logit(held.risks.clip(1e-6, 1 - 1e-6))
        risks = sigmoid(odds.mean(axis=0) + np.sqrt(held.folds.max()) * (odds - odds.mean(axis=0)))
        times = np.eye(size)[np.searchsorted(cuts, risks, side="right")].sum(axis=0)
        pairs = (times.T * held.weights) @ times - np.diag(held.weights @ times)
        return pairs.clip(0) / (repeats * (repeats - 1))

    def band_stability(self, cuts: Sequence[float]) -> float | None:
        """How often a row keeps its band when the model is fitted to as many other clients."""
        changes = self.band_changes(cuts)
        return None if changes is None else float(changes.trace())

    @cached_property
    def knowledge_effect(self) -> KnowledgeEffect | None:
        """None for a model that was given no knowledge."""
        if self._without_knowledge is None:
            return None
        plain = self._without_knowledge()
        if self._without_statements is None:
            return self._gain(plain, self._told)
        directed = self._without_statements()
        parts = directed._gain(plain, "directions"), self._gain(directed, "statements, beyond those,")
        return replace(self._gain(plain, "knowledge"), parts=parts)

    @cached_property
    def simplification(self) -> Simplification | None:
        """None but for a points card."""
        if self._unsimplified is None:
            return None
        change = self._gain(self._unsimplified(), "points")
        return Simplification(change.auc, change.log_loss)

    def _gain(self, other: "Validation", of: str) -> KnowledgeEffect:
        auc, log_loss = ((self.measure(m) - other.measure(m)).plain() for m in ("auc", "log_loss"))
        return KnowledgeEffect(auc, log_loss, of)

    @property
    def whom(self) -> str:
        """Whom the figures are about."""
        return "clients in later periods" if self.scheme == "forward" else "unseen clients"

    @property
    def description(self) -> str:
        """How the validation was done."""
        if not (censored := len(self.held_out.followed.rows) - self.n_rows):
            return self._scheme_in_words
        return (
            f"{self._scheme_in_words} Another {censored:,} were censored before the horizon: they train, "
            "and the rest are weighed up to stand for them."
        )

    @property
    def _scheme_in_words(self) -> str:
        size = f"{counted(self.n_rows, 'row')} of {counted(self.n_clients, 'client')}"
        if self.scheme == "forward":
            steps = counted(self.folds, "step")
            return f"Forward in time, in {steps}: {size}, each scored by a model of earlier periods only."
        unseen = f"{size}, each scored by a model that never saw that client."
        if self.scheme == "loo":
            return f"Leave one client out: {unseen} AUC, ROC and gains come from repeated folds."
        return f"{self.folds} folds{f', repeated {self.repeats} times' * (self.repeats > 1)}: {unseen}"

    def to_dict(self) -> dict[str, Any]:
        effect = self.knowledge_effect
        return super().to_dict() | {
            "scheme": self.scheme,
            "folds": self.folds,
            "repeats": self.repeats,
            "description": self.description,
            "interactions": [{"inputs": pair, "share_of_folds": s} for pair, s in self.interactions.items()],
            "knowledge_effect": None if effect is None else asdict(effect),
            "simplification": self.simplification and asdict(self.simplification),
            "notes": for_command(self.notes),
        }

    def __repr__(self) -> str:
        return "\n".join([self.description, super().__repr__(), *self.notes])
