"""What experts' knowledge, or whole points, did to validated accuracy."""

from dataclasses import dataclass

from riskcard.evaluation.intervals import Estimate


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


@dataclass(frozen=True)
class Simplification:
    """The points card's figures minus the risk model's, on the same folds and paired by client."""

    auc: Estimate
    log_loss: Estimate

    def __str__(self) -> str:
        finding = "too small a change to tell from chance"
        if self.auc.high < 0 or self.log_loss.low > 0:
            finding = "a clear cost"
        elif self.auc.low > 0 or self.log_loss.high < 0:
            finding = "a clear gain"
        return (
            f"Against the full risk model on the same folds, whole points changed AUC by {self.auc:+.3f} "
            f"and log loss by {self.log_loss:+.3f}: {finding}."
        )
