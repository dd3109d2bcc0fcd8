"""How predictions compare with what happened. Each figure is worked out when first asked for."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskcard.evaluation import curves, metrics
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.intervals import Estimate, Measure
from riskcard.numerics.arrays import Floats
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
    def ranked(self) -> HeldOut:
        """The predictions from which rows can be ranked against each other."""
        return self.held_out

    def measure(self, metric: str) -> Measure:
        """One of METRICS, in the form that paired differences need."""
        return getattr(metrics, metric)(self.ranked if metric == "auc" else self.held_out)

    @property
    def n_rows(self) -> int:
        return len(self.held_out.labels)

    @property
    def n_clients(self) -> int:
        return int(self.held_out.clients.max()) + 1

    @cached_property
    def auc(self) -> Estimate:
        return self.measure("auc").share(metrics.auc_trials(self.ranked))

    @property
    def gini(self) -> Estimate:
        return metrics.gini(self.auc)

    @cached_property
    def ks(self) -> Estimate:
        return metrics.ks(self.ranked)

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
        return curves.roc(self.ranked)

    @cached_property
    def gains(self) -> curves.Curve:
        return curves.gains(self.ranked)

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
