"""A portfolio and its spec, turned into a fitted, validated model and a score for every row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from riskcard.analysis.portfolio import Portfolio
from riskcard.arrays import Floats
from riskcard.evaluation.results import Validation
from riskcard.export.model_file import SavedModel
from riskcard.models.fitted import FittedModel
from riskcard.scorecard.bands import BandScale


@dataclass(frozen=True, eq=False)
class Study:
    portfolio: Portfolio
    model: Any  # the estimator, fitted to every row with an outcome
    saved: SavedModel
    matrix: Floats  # every row, encoded
    scale: BandScale
    scores: pl.DataFrame  # as scores.csv
    validation: Validation
    out_of_fold: Floats  # each row's risk; NaN where the row was not validated
    notes: tuple[str, ...]
    verdict: str
    supported: bool  # whether validation found any skill

    @property
    def fitted(self) -> FittedModel:
        return self.saved.fitted
