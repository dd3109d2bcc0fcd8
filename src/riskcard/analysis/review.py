"""A later period, seen through a saved model: who moved, what drifted, and whether accuracy held."""

from dataclasses import dataclass

import polars as pl

from riskcard.analysis.portfolio import Portfolio
from riskcard.arrays import Floats, Ints
from riskcard.evaluation.drift import Drift
from riskcard.evaluation.results import Accuracy
from riskcard.export.model_file import SavedModel
from riskcard.scorecard.bands import BandScale


@dataclass(frozen=True)
class Move:
    """A client whose band has changed."""

    client: str
    row: int  # in the portfolio
    band_before: str
    band: str
    risk_before: float
    risk: float
    driver: str  # the factor or interaction that pushed hardest that way


@dataclass(frozen=True)
class Departure:
    client: str
    band: str  # when last seen
    risk: float


@dataclass(frozen=True)
class Changes:
    period: str | None  # the last one before the review
    moves: tuple[Move, ...]  # the largest rise first, the largest fall last
    transitions: Ints  # clients by [band before, band now]
    new: Ints  # rows of the portfolio
    departed: tuple[Departure, ...]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Accuracy on outcomes that came after training; `SavedModel.accuracy` has what validation promised."""

    accuracy: Accuracy
    ranking_held: bool | None  # None where there is nothing to compare
    calibration_held: bool
    verdict: str


@dataclass(frozen=True, eq=False)
class Review:
    saved: SavedModel
    portfolio: Portfolio  # the whole table, earlier periods too
    matrix: Floats
    scale: BandScale
    scores: pl.DataFrame  # a row for each of the portfolio's
    current: Ints  # the rows under review: each client once
    period: str | None
    changes: Changes | None  # None with no earlier rows to compare with
    drift: tuple[Drift, ...]  # every input, alerts first
    outcomes: Outcomes | None  # None until outcomes are in
    notes: tuple[str, ...]
    verdict: str
