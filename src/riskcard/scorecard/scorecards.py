"""Scorecards in Python: the scores table of a fitted estimator, and one client's scorecard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from riskcard.core.fitted import FittedModel, Label, estimator_of, fitted_of
from riskcard.errors import RiskcardError, counted, unknown
from riskcard.messages import Remedy
from riskcard.numerics.arrays import Floats
from riskcard.numerics.threads import thread_limit
from riskcard.schema.columns import column_position
from riskcard.schema.derivation import Derivation, Operands, with_numbers
from riskcard.schema.frame import Frame, as_column, as_frame
from riskcard.schema.frame_kinds import FrameKind, named_cells
from riskcard.schema.knowledge import Clients, Name
from riskcard.schema.spec import Bands
from riskcard.schema.spells import with_standing
from riskcard.schema.text import as_text, match_name
from riskcard.scorecard.bands import BandScale, band_scale, percent
from riskcard.scorecard.derived_rows import frame_clients, row_operands, table_operands
from riskcard.scorecard.more_flags import with_history_flags
from riskcard.scorecard.reasons import NO_REASON, main_reasons
from riskcard.scorecard.scores import POINTS, level_column, reason_sentences, score_column, score_rows
from riskcard.scorecard.ties import Ties
from riskcard.scorecard.whatif import lower_band
from riskcard.views import Displayed


@dataclass(frozen=True)
class FactorLevel:
    name: str
    label: str
    level: str
    score: float  # its push, in log-odds from the average client


@dataclass(frozen=True)
class Reason:
    input: str
    value: str
    typical: str
    push: float  # the log-odds now, less what they would be at the typical value
    given: str | None  # the input through whose interaction much of the push comes
    sentence: str

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard(Displayed):
    """What `client_card` returns: the paper's Figure 3. It shows itself in a notebook.

    A model that is no card gives no interval, factors or reasons.

    Attributes
    ----------
    client : str
    period : str or None
    risk : float or None
        None for several classes of which none is named the event.
    band : str or None
    points : int or None
        The total, for a points card.
    interval : tuple of float, or None
        The 90% interval of the risk.
    borderline : bool
        Whether the interval spans bands.
    safe : bool
        Whether the band is the lowest.
    probabilities : dict
        By class.
    factors : list of FactorLevel
        Each factor's `name`, `label`, `level` and `score`, in log-odds from the average client.
    joint_score : float
        How much of the factors' scores comes from interactions.
    reasons, strengths : list of Reason
        What raises the risk most, and what keeps it low. A safe client has only strengths, and any other only
        reasons.
    flags : str or None
        What is unusual about the row.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> card = riskcard.client_card(riskcard.RiskModel(factors=demo.factors).fit(X, y), X.head(1))
    >>> card.what_if(overall_satisfaction=9).risk < card.what_if(overall_satisfaction=4).risk
    True
    """

    client: str
    period: str | None
    scale: BandScale
    fitted: FittedModel
    _frame: Frame  # the client's one row, with any earlier values
    _derivation: Derivation = field(default_factory=Derivation)

    @cached_property
    def _operands(self) -> Operands:
        return row_operands(self._derivation, self._frame)

    @cached_property
    def _matrix(self) -> Floats:
        return self.fitted.encode(with_numbers(self._frame, self._operands, self._derivation.made))

    @cached_property
    def _ties(self) -> Ties:
        return Ties(self.fitted.schema, self._derivation)

    @cached_property
    def _scores(self) -> dict[str, Any]:
        scores = score_rows(self.fitted, self._matrix, self.scale)
        return with_history_flags(scores, self._derivation, self._operands).row(0, named=True)

    @property
    def risk(self) -> float | None:
        """None for several classes of which none is named the event."""
        return self._scores["risk"]

    @property
    def band(self) -> str | None:
        return self._scores["band"]

    @property
    def points(self) -> int | None:
        return self._scores.get(POINTS)

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 90% interval of the risk."""
        low, high = self._scores["risk_low"], self._scores["risk_high"]
        return None if low is None else (low, high)

    @property
    def borderline(self) -> bool:
        """Whether the interval spans bands."""
        return self.interval is not None and len(set(self.scale.place(np.array(self.interval)))) > 1

    @property
    def safe(self) -> bool:
        return self.band == self.scale.names[0]

    @property
    def probabilities(self) -> dict[Label, float]:
        probabilities = self.fitted.probabilities(self._matrix)[0].tolist()
        return dict(zip(self.fitted.classes, probabilities, strict=True))

    @property
    def flags(self) -> str | None:
        return self._scores["flags"]

    @property
    def factors(self) -> list[FactorLevel]:
        card, scores = self.fitted.card, self._scores
        return [
            FactorLevel(f.name, f.label, scores[level_column(f.name)], scores[score_column(f.name)])
            for f in (() if card is None else card.factors)
        ]

    @property
    def joint_score(self) -> float:
        """How much of the factors' scores comes from interactions."""
        card = self.fitted.card
        return 0.0 if card is None else float(card.product_scores(self._matrix).sum())

    @property
    def reasons(self) -> list[Reason]:
        """What raises the risk most. A safe client has none: see `strengths`."""
        return [] if self.safe else self._explain()

    @property
    def strengths(self) -> list[Reason]:
        """What keeps a safe client's risk low."""
        return self._explain() if self.safe else []

    def _explain(self) -> list[Reason]:
        if (card := self.fitted.card) is None:
            return []
        schema, row = self.fitted.schema, self._matrix
        inputs, pushes, partners = main_reasons(card, schema, row, np.array([self.safe]))
        reasons, safe = [], self.safe
        for j, push, other in zip(inputs[0], pushes[0], partners[0], strict=True):
            if j != NO_REASON:
                column, given = schema.columns[j], None if other == NO_REASON else schema.names[other]
                shown = column.show(row[0, j]), column.show(column.typical)
                sentence = reason_sentences(card, schema, row, np.array([j]), np.array([other]), safe)[0]
                reasons.append(Reason(column.name, *shown, float(push), given, sentence))
        return reasons

    def what_if(self, changes: Mapping[str, Any] | None = None, /, **more: Any) -> "Scorecard":
        """Give the scorecard this client would have with other values. It shows association, not cause.

        Parameters
        ----------
        changes : dict, optional
            New values by input, such as `smallest_change` returns. What is derived from one moves with it.
        **more
            The same, as keywords. They override `changes`.

        Returns
        -------
        Scorecard
            A new one. This one stays as it is.
        """
        frame = self._frame
        values, levels = frame.values.copy(), list(frame.levels)
        for name, value in {**(changes or {}), **more}.items():
            self._ties.check_settable(match_name(str(name), self._derivation.made))
            j, cell = column_position(name, frame.names), as_frame([[value]])
            values[0, j], levels[j] = cell.values[0, 0], cell.levels[0]
        return replace(self, _frame=replace(frame, values=values, levels=tuple(levels)))

    def smallest_change(self, actionable: Sequence[str] | str) -> dict[str, Any] | None:
        """Search for the smallest change that puts this client in a lower band.

        The search is greedy. With several inputs it can miss the smallest change, or find none.

        Parameters
        ----------
        actionable : str or list of str
            The inputs that may change, within their training range.

        Returns
        -------
        dict or None
            New values for `what_if`. None if none are found, or the band is the lowest already.
        """
        self.fitted.require_event()
        names = [actionable] if isinstance(actionable, str) else actionable
        wide = self._ties.widened(self._matrix, self._operands)
        changed, reached = lower_band(self.fitted, wide, self.scale, names, self._ties)
        if not reached[0]:
            return None
        return {
            column.name: column.show(new) if column.levels else new
            for column, old, new in zip(self._ties.columns, wide[0], changed[0].tolist(), strict=True)
            if new != old and not np.isnan(old) and column.name not in self._derivation.made
        }

    def __repr__(self) -> str:
        title = self.client if self.period is None else f"{self.client} ({self.period})"
        if self.risk is None:
            lines = [title, *(f"  {label}: {percent(p)}" for label, p in self.probabilities.items())]
        else:
            spread = f" ({' to '.join(map(percent, self.interval))})" if self.interval else ""
            borderline = ", borderline" * self.borderline
            lines = [f"{title}: {self.band}, {self.scale.show(self.risk)}{spread}{borderline}"]
        lines += [f"  Points: {self.points}"] * (self.points is not None)
        lines += [f"  {factor.label}: {factor.level}" for factor in self.factors]
        lines += [f"  {reason}" for reason in self._explain()]
        return "\n".join(lines + ([f"  Flags: {self.flags}"] if self.flags else []))


def scorecards(model: Any, X: Any, *, bands: Bands | None = None) -> Any:
    """Give each row's risk, interval, band, factors, reasons and flags.

    Parameters
    ----------
    model : estimator or Study
        A fitted estimator or search, or a study.
    X : data frame or array
    bands : Bands, optional
        Defaults to those of the study, or else Low, Medium and High with cuts that suit the model.

    Returns
    -------
    data frame
        A row for each of X's, in the kind of frame that X is, or in polars. docs/scorecards.md lists the
        columns. Intervals, factors and reasons need a card: `RiskModel`, `PointsModel`, `ALRM` or a two-class
        `Logistic`.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> riskcard.scorecards(riskcard.RiskModel(factors=demo.factors).fit(X, y), X).columns[:5]
    ['risk', 'risk_low', 'risk_high', 'band', 'financial_health_score']
    """
    model = estimator_of(model)
    with thread_limit(model.n_jobs):
        frame, derivation = _with_judged(model, as_frame(X)), _derivation_of(model)
        operands = table_operands(derivation, frame, _followed(model, frame) if derivation.earlier else None)
        matrix = model.fitted_.encode(with_numbers(frame, operands, derivation.made))
        scores = score_rows(model.fitted_, matrix, band_scale(model.fitted_, bands or _bands_of(model)))
        scores = with_history_flags(scores, derivation, operands)
    return FrameKind.of(X).table(scores.to_dict())


def client_card(
    model: Any,
    X: Any,
    client: Name | None = None,
    *,
    ids: Any = None,
    periods: Any = None,
    bands: Bands | None = None,
) -> Scorecard:
    """Give one client's scorecard, from its latest row.

    Parameters
    ----------
    model : estimator or Study
        A fitted estimator or search, or a study.
    X : data frame, array, dict or Series
        A dict of single values, or a pandas Series, is one case.
    client : str or number, optional
        Whose card. Needed unless X has one row.
    ids : array-like, optional
        Each row's client. Defaults to X's index, or else to row numbers. For a study with `history`, the
        ids and the periods default to X's columns of those.
    periods : array-like, optional
        Each row's period. Without them, the client's last row counts as its latest.
    bands : Bands, optional
        Defaults to those of the study, or else Low, Medium and High with cuts that suit the model.

    Returns
    -------
    Scorecard

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> model = riskcard.RiskModel(factors=demo.factors).fit(X, y)
    >>> rows = {"ids": demo.table["client"], "periods": demo.table["quarter"]}
    >>> card = riskcard.client_card(model, X, "Willow Foods", **rows)
    >>> card.period, card.factors[1].label
    ('Q1 2004', 'Client Satisfaction')
    """
    fitted, frame = fitted_of(model), as_frame(X)
    clients = Clients(
        frame.index if ids is None else as_column("ids", ids, len(frame)),
        None if periods is None else as_column("periods", periods, len(frame)),
    )
    if (derivation := _derivation_of(model)).earlier:
        clients = _followed(model, frame, None if ids is None else clients.ids, clients.periods)
        operands = table_operands(derivation, frame, clients)
        frame = with_numbers(frame, operands, derivation.earlier.values())
    if client is None and len(frame) != 1:
        raise RiskcardError(
            f"X has {counted(len(frame), 'row')}.", "argument", (), Remedy("Say whose", "client")
        )
    if client is not None and ids is None and len(frame) == 1 and named_cells(X) is not None:
        clients = replace(clients, ids=np.array([client], dtype=object))  # one case, given a name
    if client is not None and client not in clients:
        raise unknown("client", client, dict.fromkeys(clients.ids.tolist()))
    row = np.arange(1) if client is None else clients.rows_of(client, None)[-1:]
    period = None if clients.periods is None else as_text(clients.periods[row[0]])
    scale = band_scale(fitted, bands or _bands_of(model))
    named = ids is not None or isinstance(clients.ids[row[0]], str)  # a row number is nobody's id
    frame = _with_judged(model, frame.take(row), clients.take(row) if named else None)
    return Scorecard(as_text(clients.ids[row[0]]), period, scale, fitted, frame, derivation)


def _with_judged(model: Any, frame: Frame, clients: Clients | None = None) -> Frame:
    if (saved := estimator_of(model).saved_) is None or not saved.judgements:
        return frame
    if clients is None and saved.spec.id in frame.names:
        undated = None if saved.spec.period in frame.names else np.full(len(frame), None)
        clients = _followed(model, frame, None, undated)
    return frame if clients is None else with_standing(frame, clients, saved.judgements, saved.by_case)


def _derivation_of(model: Any) -> Derivation:
    return Derivation() if (saved := estimator_of(model).saved_) is None else saved.derivation


def _followed(model: Any, frame: Frame, ids: Any = None, periods: Any = None) -> Clients:
    saved = estimator_of(model).saved_
    return frame_clients(frame, saved.spec, saved.reading.date_order, ids, periods)


def _bands_of(model: Any) -> Bands:
    return Bands() if (saved := estimator_of(model).saved_) is None else saved.spec.bands
