"""What turning the risk model into whole points cost."""

from dataclasses import dataclass

from riskcard.evaluation.intervals import Estimate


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
