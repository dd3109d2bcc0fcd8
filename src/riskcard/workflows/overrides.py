"""What overridden bands do to the order of calls, and how they turned out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.errors import counted
from riskcard.export.model_file import SavedModel
from riskcard.numerics.arrays import Floats, Ints
from riskcard.portfolio.portfolio import Portfolio
from riskcard.schema.spec import Override
from riskcard.scorecard.bands import BandScale, percent
from riskcard.workflows.outcomes import outcome_rows

BORNE_OUT, NOT_BORNE_OUT = "borne out", "not borne out"


def overridden_bands(portfolio: Portfolio, bands: Ints) -> Ints:
    """Each row's band once people have had their say."""
    if (places := portfolio.overridden) is None:
        return bands
    chosen = np.array([portfolio.spec.bands.names.index(own.band) for own in portfolio.spec.overrides])
    return np.where(places >= 0, chosen[places], bands)


def as_overridden(portfolio: Portfolio, risks: Floats, scale: BandScale | None) -> Floats:
    """Risks to rank by: a client that was moved to another band counts as being in the middle of it."""
    if scale is None or portfolio.overridden is None:
        return risks
    bands, edges = overridden_bands(portfolio, own := scale.place(risks)), np.array([0, *scale.cuts, 1])
    return np.where(bands == own, risks, (edges[bands] + edges[bands + 1]) / 2)


@dataclass(frozen=True)
class OverrideCheck:
    """How one override turned out. What the tables cannot tell is None."""

    client: str
    band: str
    reason: str
    result: str
    model_band: str | None = None  # in the first row under it
    risk: float | None = None  # likewise
    event: bool | None = None  # whether it happened in any row under it with a new outcome
    chance: float | None = None  # of that, by the model

    def __str__(self) -> str:
        model = "" if self.risk is None else f" against the model's {self.model_band} at {percent(self.risk)}"
        return f"{self.client}, set to {self.band}{model}: {self.result}."


@dataclass(frozen=True)
class _Row:
    risk: float
    event: bool | None
    is_old: bool  # the model learnt from its outcome, so whoever set the band could know it


def judge_overrides(
    saved: SavedModel, scale: BandScale, tables: Sequence[tuple[Portfolio, Floats]]
) -> tuple[OverrideCheck, ...]:
    """A client's period that is in both tables counts once."""
    found: list[dict[float, _Row]] = [{} for _ in saved.spec.overrides]
    for portfolio, matrix in tables if found else ():
        for place, time, row in _overridden(saved, portfolio, matrix):
            if (
                (kept := found[place].get(time)) is None
                or kept.is_old
                or (kept.event is None and not row.is_old)
            ):
                found[place][time] = row
    panel = None if saved.reading is None else saved.reading.panel
    return tuple(
        _check(own, [rows[time] for time in sorted(rows)], scale, 1 if panel is None else panel.horizon)
        for own, rows in zip(saved.spec.overrides, found, strict=True)
    )


def _overridden(saved: SavedModel, portfolio: Portfolio, matrix: Floats) -> Iterator[tuple[int, float, _Row]]:
    assert portfolio.overridden is not None
    fitted, times = saved.fitted, portfolio.clients.times
    places, rows = outcome_rows(fitted, portfolio, matrix)
    events = dict(zip(places.tolist(), (rows.labels == fitted.positive).tolist(), strict=True))
    old = set(places[saved.trained_on.seen(rows)].tolist() if len(places) and saved.trained_on else ())
    under = np.flatnonzero(portfolio.overridden >= 0)
    for row, risk in zip(
        under.tolist(), fitted.probabilities(matrix[under])[:, fitted.positive].tolist(), strict=True
    ):
        time = 0.0 if times is None else float(np.nan_to_num(times[row], nan=np.inf))
        yield int(portfolio.overridden[row]), time, _Row(risk, events.get(row), row in old)


def _check(own: Override, rows: list[_Row], scale: BandScale, horizon: int) -> OverrideCheck:
    stated = str(own.client), own.band, own.reason
    if not (fresh := [row for row in rows if not row.is_old]):
        return OverrideCheck(*stated, "set when the outcome was known" if rows else "not in this table")
    band, ended = int(scale.place(np.array(fresh[0].risk))), [row for row in fresh if row.event is not None]
    event = any(row.event for row in ended) if ended else None
    # Within a horizon rows overlap, so each after the first adds only one period.
    spared = np.prod([(1 - row.risk) ** (1 / horizon if k else 1) for k, row in enumerate(ended)])
    result = _result(scale.names.index(own.band) - band, event)
    return OverrideCheck(
        *stated, result, scale.names[band], fresh[0].risk, event, float(1 - spared) if ended else None
    )


def _result(raised_by: int, event: bool | None) -> str:
    if event is None:
        return "no outcome yet"
    if not raised_by:
        return "the same as the model"
    return BORNE_OUT if event == (raised_by > 0) else NOT_BORNE_OUT


def overrides_verdict(checks: Sequence[OverrideCheck]) -> str:
    """Some would be borne out by chance, so the count stands beside what the model's own risks predict."""
    judged = [check for check in checks if check.result in (BORNE_OUT, NOT_BORNE_OUT)]
    if not judged:
        return "No override that differs from the model has a new outcome yet."
    right = [check.result == BORNE_OUT for check in judged]
    risks = np.array([check.chance for check in judged], dtype=np.float64)
    raised = np.array([check.event for check in judged]) == right
    expected = np.where(raised, risks, 1 - risks).sum()
    return (
        f"{sum(right):,} of {counted(len(judged), 'override')} with a new outcome "
        f"{'was' if sum(right) == 1 else 'were'} borne out. "
        f"The model's own risks would predict {expected:.1f}."
    )
