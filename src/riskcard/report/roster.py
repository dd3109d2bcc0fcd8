"""Which rows a page lists, and the risk it shows for each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from riskcard.core.fitted import FittedModel
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.threads import in_blocks
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.timeline import latest_rows
from riskcard.report.words import amount, reason_name
from riskcard.schema.knowledge import Clients
from riskcard.schema.text import as_text, heading, is_blank, spoken
from riskcard.schema.units import with_unit
from riskcard.scorecard.bands import BandScale
from riskcard.scorecard.influence import factor_influence
from riskcard.scorecard.points_reasons import word_points
from riskcard.scorecard.reasons import NO_REASON, main_reasons
from riskcard.scorecard.scores import has_risk
from riskcard.workflows.calls import most_urgent
from riskcard.workflows.changes import Earlier
from riskcard.workflows.overrides import overridden_bands

# A page lists this many current clients, and as many past rows; fewer where there are many inputs.
MOST_ROWS = 10_000
MOST_CELLS = 500_000
_BLOCK_ROWS = 8_192


@dataclass(frozen=True, eq=False)
class Roster:
    """With several classes and no event, classes stand for bands, and the decided one's chance for risk."""

    fitted: FittedModel
    portfolio: Portfolio
    matrix: Floats
    scale: BandScale
    flags: pl.Series
    out_of_fold: Floats | None = None  # [row, class]; NaN where the row was not validated
    reviewed: Ints | None = None  # the rows of a review, which count as current even with an outcome
    given_before: Earlier | None = None  # a review's, which may come from another table
    ahead: Floats | None = None  # with follow-up times: each row's risk from where it is now, or NaN

    @cached_property
    def clients(self) -> Clients:
        return self.portfolio.clients

    @cached_property
    def known(self) -> Flags:
        """Whether each row has an outcome."""
        return ~self.portfolio.awaiting

    @cached_property
    def current(self) -> Ints:
        return np.flatnonzero(self.portfolio.current) if self.reviewed is None else self.reviewed

    @cached_property
    def waiting(self) -> Ints:
        """The current rows whose outcome is still to come. A review may be of a period that is over."""
        return self.current[~self.known[self.current]]

    @cached_property
    def latest(self) -> Ints:
        """One row for each client: its current one, or else its last."""
        codes = self.clients.codes
        return np.append(self.current, latest_rows(self.clients, ~np.isin(codes, codes[self.current])))

    @cached_property
    def past(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.matrix) * (self.reviewed is None)), self.current)

    @cached_property
    def validated(self) -> Flags:
        if self.out_of_fold is None:
            return np.zeros(len(self.matrix), dtype=np.bool_)
        return ~np.isnan(self.out_of_fold[:, 0])

    @cached_property
    def final(self) -> Floats:
        """The final model's probabilities. Change is measured by these alone."""
        return self.fitted.probabilities(self.matrix)

    @cached_property
    def probabilities(self) -> Floats:
        """Out of fold where there is such a figure, since the final model has seen those outcomes."""
        return (
            self.final
            if self.out_of_fold is None
            else np.where(self.validated[:, None], self.out_of_fold, self.final)
        )

    @cached_property
    def earlier(self) -> Earlier:
        return self.given_before or Earlier.within(self.clients, self.matrix)

    @cached_property
    def influence(self) -> Floats | None:
        card = self.fitted.card
        return (
            factor_influence(self.fitted, card, self.matrix) if card is not None and self.explains else None
        )

    @cached_property
    def band_names(self) -> tuple[str, ...]:
        return self.scale.names if has_risk(self.fitted) else tuple(map(str, self.fitted.classes))

    @cached_property
    def band(self) -> Ints:
        return overridden_bands(self.portfolio, self.model_band)

    def override(self, row: int) -> str | None:
        """Its reason."""
        places = self.portfolio.overridden
        return (
            None if places is None or places[row] < 0 else self.portfolio.spec.overrides[places[row]].reason
        )

    def placed(self, probabilities: Floats) -> tuple[Floats, Ints]:
        """Each row's risk, and its band before any override."""
        if has_risk(self.fitted):
            risks = probabilities[:, self.fitted.positive].copy()
            return risks, self.scale.place(risks)
        decided = self.fitted.decide(probabilities)
        return probabilities[np.arange(len(decided)), decided], decided

    @cached_property
    def model_band(self) -> Ints:
        return self.placed(self.probabilities)[1]

    @cached_property
    def risk(self) -> Floats:
        return self.placed(self.probabilities)[0]

    @property
    def limit(self) -> int:
        return min(MOST_ROWS, MOST_CELLS // max(self.matrix.shape[1], 1))

    @cached_property
    def listed(self) -> Ints:
        """Current clients and then past rows, each the most urgent first and no more than `limit`."""
        values = self.portfolio.values if has_risk(self.fitted) else None
        return np.concatenate(
            [most_urgent(rows, self.risk, values)[: self.limit] for rows in (self.current, self.past)]
        )

    @property
    def time_title(self) -> str:
        """For an axis of follow-up time."""
        spec, times = self.portfolio.spec, self.portfolio.times
        if spec.start is not None:
            return f"Days since {spoken(spec.start)}"
        return heading((times and times.unit) or spec.time or "time")

    def outcome(self, row: int) -> str | None:
        """With follow-up times, it says when."""
        if not self.known[row]:
            return None
        label, lengths = self.portfolio.outcome[row], self.portfolio.lengths
        if lengths is None:
            return as_text(label)
        when = with_unit(lengths[row], self.portfolio.times.unit if self.portfolio.times else "")
        return (
            f"event at {when}"
            if label == self.fitted.classes[self.fitted.positive]
            else f"no event by {when}"
        )

    def money(self, value: float) -> str:
        return amount(value, self.portfolio.value_unit)

    def name(self, row: int) -> str:
        return self.portfolio.full_name(row)

    def period(self, row: int) -> str | None:
        periods = self.portfolio.periods
        return None if periods is None or is_blank(periods[row]) else as_text(periods[row])

    @cached_property
    def links(self) -> dict[int, str]:
        """What follows `#client/` for each listed row: the name alone for a client's latest."""
        latest, links, used = set(self.latest.tolist()), {}, set()
        for row in self.listed.tolist():
            link = "/".join(
                filter(None, [self.portfolio.name(row), None if row in latest else self.period(row)])
            )
            while link in used or (link == self.portfolio.name(row) and row not in latest):
                link = f"{link}/{self.portfolio.lines[row]}"
            links[row] = link
            used.add(link)
        return links

    def reasons(self, rows: Ints) -> tuple[Ints, Floats, Ints]:
        """[row, rank]: the inputs that explain the band shown, their pushes and their partners."""
        card, schema, safe = self.fitted.card, self.fitted.schema, self.model_band[rows] == 0
        assert card is not None
        parts = in_blocks(
            lambda some: main_reasons(card, schema, self.matrix[rows[some]], safe[some]),
            len(rows),
            _BLOCK_ROWS,
        )
        inputs, pushes, partners = map(np.concatenate, zip(*parts, strict=True))
        return inputs, pushes, partners

    def points_reasons(self, rows: Ints, inputs: Ints) -> pl.Series | None:
        """A points card's words for each row's chosen input, with no full stop; None for any other model."""
        if (card := self.fitted.card) is None or card.points is None:
            return None
        return word_points(card.points, self.fitted.schema, self.matrix[rows], inputs).str.strip_suffix(".")

    def first_reason(self, row: int) -> str | None:
        """In a few words. None in the lowest band."""
        if reason := self.override(row):
            return f"Overridden from {self.band_names[self.model_band[row]]}: {reason}"
        if not (self.explains and self.band[row]):
            return None
        inputs, _, partners = self.reasons(np.array([row]))
        columns, values, j, other = self.fitted.schema.columns, self.matrix[row], inputs[0, 0], partners[0, 0]
        if j == NO_REASON:
            return None
        if (words := self.points_reasons(np.array([row]), inputs[:, 0])) is not None:
            return str(words[0])
        context = (
            ""
            if other == NO_REASON
            else f", with {spoken(columns[other].name)} at {columns[other].show(values[other])}"
        )
        return reason_name(columns[j], values[j]) + context

    @property
    def explains(self) -> bool:
        return self.fitted.card is not None and bool(self.fitted.schema.columns)
