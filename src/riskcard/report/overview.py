"""The portfolio in a few figures, taken over every client, listed or not."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from riskcard.errors import counted
from riskcard.numerics.arrays import Floats, Ints
from riskcard.report.charts.shapes import GUIDE, Entry, Ranking, bars
from riskcard.report.roster import Roster
from riskcard.report.words import reason_name, tone
from riskcard.schema.text import as_text, is_blank, spoken
from riskcard.scorecard.bands import percent
from riskcard.scorecard.reason_words import side_of
from riskcard.scorecard.reasons import NO_REASON
from riskcard.scorecard.scores import has_risk

_MOST_REASONS = 4


@dataclass(frozen=True)
class BandTotal:
    name: str
    tone: str
    range: str
    clients: int
    share: float
    value: float


@dataclass(frozen=True)
class Overview:
    headline: str
    lead: str
    period: str | None  # where every client counted shares one
    clients: int
    bands: list[BandTotal]  # riskiest first
    expected_events: float
    value: float | None
    value_at_risk: float  # each client's value times its risk
    reasons: Ranking | None


def band_tones(roster: Roster) -> list[str]:
    count = len(roster.band_names)
    return [tone(k, count if has_risk(roster.fitted) else 1) for k in range(count)]


def overview(roster: Roster) -> Overview:
    """Of the current clients or, where there are none, of each client's latest row."""
    rows = next((rows for rows in (roster.waiting, roster.current) if len(rows)), roster.latest)
    given, size = roster.portfolio.values, len(roster.band_names)
    values = np.zeros(len(rows)) if given is None else np.nan_to_num(given[rows])
    counts, sums = (np.bincount(roster.band[rows], weights, size) for weights in (None, values))
    ranges = roster.scale.ranges() if has_risk(roster.fitted) else [""] * size
    bands = [
        BandTotal(name, style, span, int(count), count / len(rows), total)
        for name, style, span, count, total in zip(
            roster.band_names, band_tones(roster), ranges, counts, sums, strict=True
        )
    ]
    bands = bands[::-1] if has_risk(roster.fitted) else sorted(bands, key=lambda band: -band.clients)
    labels = roster.portfolio.periods
    periods = {
        None if is_blank(label) else as_text(label)
        for label in ({None} if labels is None else {*labels[rows].tolist()})
    }
    return Overview(
        _headline(roster, bands[0], len(rows)),
        _lead(roster, bands[0], rows, float(values.sum())),
        periods.pop() if len(periods) == 1 else None,
        len(rows),
        bands,
        float(roster.risk[rows].sum()),
        None if given is None else float(values.sum()),
        float(roster.risk[rows] @ values),
        _common_reasons(roster, rows[(roster.band[rows] == size - 1) & (roster.model_band[rows] > 0)]),
    )


def _headline(roster: Roster, top: BandTotal, clients: int) -> str:
    now = bool(len(roster.waiting))
    whole = counted(clients, "current client" if now else "past client")
    verb = (("are", "is") if now else ("were", "was"))[top.clients <= 1]
    where = "at high risk" if top.name.lower() == "high" else f"in the “{top.name}” band"
    if not has_risk(roster.fitted):
        where = f"classed as “{top.name}”"
    return f"{f'{top.clients:,}' if top.clients else 'None'} of {whole} {verb} {where}"


def _lead(roster: Roster, top: BandTotal, rows: Ints, total: float) -> str:
    spec, sentences = roster.portfolio.spec, []
    if roster.portfolio.values is not None:
        name = spoken(spec.value or "value")
        if top.clients and total > 0:
            sentences.append(
                f"That is {roster.money(top.value)} of {name}, {percent(top.value / total)} of the total."
            )
        if blank := int(np.isnan(roster.portfolio.values[rows]).sum()):
            sentences.append(f"The totals leave out {counted(blank, 'client')} with no {name}.")
    if (times := roster.portfolio.times) is not None and not len(roster.waiting) and times.ongoing.any():
        there = f"{counted(times.ongoing.sum(), 'client')} with no event yet"
        sentences.append(f"This looks back from each one's start. For the {there}, a card also looks ahead.")
    elif not len(roster.waiting):
        sentences.append("No client is waiting for an outcome, so this is a look back.")
    return " ".join([*sentences, meaning(roster)])


def meaning(roster: Roster) -> str:
    target, fitted = spoken(roster.portfolio.spec.target or "the outcome"), roster.fitted
    if not has_risk(fitted):
        return f"The model predicts {target}. No class is named as the event, so none is called a risk."
    events = "” or “".join(map(str, (fitted.classes[fitted.positive], *roster.portfolio.spec.also_event)))
    return roster.portfolio.meaning or f"Risk is the chance that {target} is “{events}”."


def _common_reasons(roster: Roster, rows: Ints) -> Ranking | None:
    if not roster.explains:
        return None
    counts = _count_reasons(roster, rows)
    entries = [Entry(name, count, f"{count:,}") for name, count in counts.most_common(_MOST_REASONS)]
    if entries and (rest := len(rows) - sum(int(entry.value) for entry in entries)):
        entries.append(Entry("Other reasons", rest, f"{rest:,}", series=GUIDE))
    caption = f"Clients in the “{roster.band_names[-1]}” band, by their main reason."
    return bars("Why they are at risk", caption, entries) if entries else None


def _count_reasons(roster: Roster, rows: Ints) -> Counter[str]:
    """How many of the rows have each main reason."""
    columns, (inputs, _, partners) = roster.fitted.schema.columns, roster.reasons(rows)
    if (words := roster.points_reasons(rows, inputs[:, 0])) is not None:
        return Counter(words.drop_nulls().sort())  # points are lost against the best bin, not the typical one

    def state(j: int, values: Floats, middle: str) -> Floats:
        """A value on the same side, which names it; what has no side is named by itself."""
        side = side_of(columns[j], values, getattr(columns[j], middle))
        return np.where(side == 2, values, np.where(side, np.inf, -np.inf))

    counts: Counter[str] = Counter()
    for j, k in np.unique(np.c_[inputs[:, 0], partners[:, 0]][inputs[:, 0] != NO_REASON], axis=0).tolist():
        own = roster.matrix[rows[(inputs[:, 0] == j) & (partners[:, 0] == k)]]
        states = [state(j, own[:, j], "typical"), *([] if k == NO_REASON else [state(k, own[:, k], "mean")])]
        for values, size in Counter(zip(*(side.tolist() for side in states), strict=True)).items():
            names = (reason_name(columns[i], value) for i, value in zip((j, k), values, strict=False))
            counts[" + ".join(sorted(names))] += size
    return counts
