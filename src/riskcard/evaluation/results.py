"""What `validate` returns. Each figure is worked out when first asked for."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskcard.errors import counted
from riskcard.evaluation.accuracy import Accuracy
from riskcard.evaluation.effects import KnowledgeEffect, Simplification
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.intervals import Estimate
from riskcard.messages import Note, for_command
from riskcard.numerics.arrays import Floats, logit, sigmoid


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
    def ranked(self) -> HeldOut:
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
        """Of the repeat whose log loss is nearest the mean. An average of repeats would beat any model."""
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
        held, size = self.ranked, len(cuts) + 1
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
            return KnowledgeEffect(*self._less(plain), self._told)
        directed = self._without_statements()
        parts = (
            KnowledgeEffect(*directed._less(plain), "directions"),
            KnowledgeEffect(*self._less(directed), "statements, beyond those,"),
        )
        return KnowledgeEffect(*self._less(plain), parts=parts)

    @cached_property
    def simplification(self) -> Simplification | None:
        """None but for a points card."""
        if self._unsimplified is None:
            return None
        return Simplification(*self._less(self._unsimplified()))

    def _less(self, other: "Validation") -> tuple[Estimate, Estimate]:
        """The paired differences in AUC and in log loss."""
        auc, log_loss = ((self.measure(m) - other.measure(m)).plain() for m in ("auc", "log_loss"))
        return auc, log_loss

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
