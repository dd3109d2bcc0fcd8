"""What twice the rows would probably add to a regression's accuracy, with no further fit."""

from dataclasses import dataclass, replace

import numpy as np

from riskcard.evaluation import metrics
from riskcard.evaluation.results import Validation
from riskcard.numerics.arrays import Floats


@dataclass(frozen=True)
class Gains:
    auc: float
    skill: float


def gain_from_doubling(validation: Validation, final: Floats) -> Gains:
    """`final` are the final model's probabilities for every row of the table.

    Errors of estimation flatter a regression on its own rows as much as they cost it on new ones, so the best
    that it could do lies halfway between. Twice the rows halve that cost.
    """
    held = validation.held_out
    own = replace(
        held, probabilities=final[held.rows][None], folds=np.zeros_like(held.folds[:1]), refitted=False
    )
    gaps = (
        metrics.auc(own).value - validation.auc.estimate,
        metrics.skill(own).value - validation.skill.estimate,
    )
    return Gains(*(max(gap, 0.0) / 4 for gap in gaps))
