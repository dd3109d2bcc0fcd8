"""How the model did on rows that it had not seen, and whether that held under challenge and over time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from riskcard.errors import counted
from riskcard.evaluation import metrics
from riskcard.evaluation.curves import calibration_intercept, calibration_slope, observed_among
from riskcard.evaluation.groups import FEWEST_OF_AN_OUTCOME, GroupFigures
from riskcard.evaluation.intervals import Estimate, Measure
from riskcard.report.charts import trust_charts
from riskcard.report.charts.shapes import GUIDE, Line, Plot, Spread, number_axis, share_axis
from riskcard.report.dossier.blocks import (
    Block,
    Cell,
    Figures,
    Heading,
    Prompt,
    Row,
    Section,
    Sheet,
    in_words,
    number,
    ranged,
    share,
)
from riskcard.report.dossier.subject import Subject
from riskcard.scorecard.bands import fine_percent, percent
from riskcard.scorecard.scores import has_risk

_THRESHOLDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)
_CURVE_POINTS = 40
_SLOPE_THAT_MATTERS = 0.1  # its distance from 1
_NOT_DEFINED = "not defined"


def performance_section(subject: Subject) -> Section:
    validation, events = subject.validation, subject.events
    lines = [(_plain(calibration_slope(e.held)), _plain(calibration_intercept(e.held))) for e in events]
    blocks: list[Block] = [
        f"{validation.description} Everything that is learnt from data was learnt afresh in each fold. The "
        "final model was then fitted to every row used. Intervals are 95%, and come from the differences "
        "between clients. Those of overall accuracy are widened for the variation between training sets.",
        Heading("Discrimination and calibration"),
        _accuracy(subject, lines[0]),
    ]
    if len(subject.fitted.classes) > 2:
        blocks += [_by_class(subject, lines), _confusion(subject)]
    for event in events:
        charts = [("ROC curve", trust_charts.roc), ("Calibration", trust_charts.calibration)]
        drawn = [replace(draw(event.accuracy), title=name + subject.of_event(event)) for name, draw in charts]
        blocks.append(Figures(drawn))
    blocks += _bands(subject) if has_risk(subject.fitted) else []
    blocks += [Heading("Net benefit"), *_benefit(subject), Heading("Challenges"), _challenges(subject)]
    blocks.append(
        Prompt(
            [
                "The thresholds at which acting is worth while, and why.",
                "Any validation on data from another place or time.",
            ]
        )
    )
    finding = (
        f"AUC {in_words(validation.auc)}, Gini {in_words(validation.gini)}, KS {in_words(validation.ks)}."
    )
    slope = lines[0][0] if len(events) == 1 else None
    off = (
        slope is not None
        and not slope.low <= 1 <= slope.high
        and abs(slope.estimate - 1) > _SLOPE_THAT_MATTERS
    )
    if slope is not None:
        fault = f": the risks are too {'bold' if slope.estimate < 1 else 'timid'}"
        finding += f" Calibration slope {in_words(slope)}{fault * off}."
    fell = [item for item in subject.study.challenges if item.result in ("lowered", "open")]
    finding += f" Accuracy fell under {counted(len(fell), 'challenge')}." * bool(fell)
    alert = subject.study.verdict.code != "supported" or bool(fell) or off
    return Section("Performance", finding, blocks, alert)


def _plain(measure: Measure | None) -> Estimate | None:
    return None if measure is None else measure.plain()


def _accuracy(subject: Subject, line: tuple[Estimate | None, Estimate | None]) -> Sheet:
    validation, event = subject.validation, subject.events[0]
    found: list[tuple[str, Cell, str]] = [
        ("AUC", ranged(validation.auc, ".3f"), "Pairs put in the right order; chance gives 0.5"),
        ("Gini", ranged(validation.gini, ".3f"), "Twice AUC, less 1"),
        ("KS", ranged(validation.ks, ".3f"), "The widest lead of events over others above a risk"),
        ("Brier score", ranged(validation.brier, ".3f"), "Squared error; lower is better"),
        ("Log loss", ranged(validation.log_loss, ".3f"), "Lower is better"),
        ("Log loss saved", ranged(validation.skill, ".3f"), "The share, against giving all the average"),
    ]
    if len(validation.classes) > 2:
        found.append(("Error", ranged(validation.error, ".3f"), "The share of wrong decisions"))
        caption = "AUC, Gini and KS are means over the classes, each against the rest."
    else:
        whole = GroupFigures.of(event.held, event.ranked, event.held.weights > 0)
        found += [
            ("Calibration slope", ranged(line[0], ".2f", _NOT_DEFINED), "1 is right; less is too bold"),
            (
                "Calibration intercept",
                ranged(line[1], ".2f", _NOT_DEFINED),
                "0 is right; more means risks are too low",
            ),
            ("Flagged", share(whole.flagged), "Of all rows"),
            ("Missed", share(whole.missed), "Of events; 1 less sensitivity"),
            ("False alarms", share(whole.false_alarms), "Of non-events; 1 less specificity"),
        ]
        caption = f"{subject.flagging} The intercept is with the slope held at 1."
    caption += " KS is a maximum, so few rows flatter it."
    header = {"measure": "Measure", "estimate": "Estimate", "meaning": "Meaning"}
    return Sheet("accuracy", f"Accuracy on {validation.whom}", caption, header, found)


def _by_class(subject: Subject, lines: list[tuple[Estimate | None, Estimate | None]]) -> Sheet:
    rows: list[Row] = [
        (
            e.name,
            ranged(GroupFigures.of(e.held, e.ranked, e.held.weights > 0).auc),
            *(ranged(x, ".2f", _NOT_DEFINED) for x in line),
        )
        for e, line in zip(subject.events, lines, strict=True)
    ]
    header = {
        "outcome": "Outcome",
        "auc": "AUC",
        "slope": "Calibration slope",
        "intercept": "Calibration intercept",
    }
    caption = "A slope of 1 and an intercept of 0 are right. The intercept is with the slope held at 1."
    if subject.fitted.event is None and len(rows) < len(subject.fitted.classes):
        caption += f" Here and below, only the {len(rows)} commonest classes are judged one by one."
    return Sheet("classes", "Against the other classes", caption, header, rows)


def _confusion(subject: Subject) -> Sheet:
    classes = [*map(str, subject.validation.classes)]
    rows: list[Row] = [
        (name, *map(number, own)) for name, own in zip(classes, subject.validation.confusion, strict=True)
    ]
    header = {"outcome": "Outcome", **{f"decided_{name}": name for name in classes}}
    return Sheet(
        "confusion",
        "Outcomes (down) against decisions (across)",
        "Rows, on average over repeats.",
        header,
        rows,
        layout="grid",
    )


def _bands(subject: Subject) -> Iterator[Sheet]:
    held, scale = subject.events[0].held, subject.study.scale
    places, rows = scale.place(held.risks), []
    for band, (name, span) in enumerate(zip(scale.names, scale.ranges(), strict=True)):
        chosen = places == band
        weights = chosen * held.weights
        told = np.mean([held.effective_clients(own) for own in chosen]) >= FEWEST_OF_AN_OUTCOME
        predicted = number(np.average(held.risks, weights=weights) if told else None, percent)
        observed = share(observed_among(held, chosen) if told else None)
        rows.append((name, span, number(weights.sum() / len(chosen), percent), predicted, observed))
    caption = "Rows were put in a band before their outcome was seen."
    if (changes := subject.summary.band_changes) is not None:
        caption += f" A fit to other clients would leave {percent(changes.trace())} in their band."
    header = {
        "band": "Band",
        "risks": "Risks",
        "share": "Share of rows",
        "predicted": "Mean risk",
        "observed": "Had the event",
    }
    yield Sheet("bands", "How the bands turned out", caption, header, rows)


def _benefit(subject: Subject) -> Iterator[Block]:
    if not has_risk(subject.fitted):
        yield "No decision curve is given: it needs one class to be named as the event."
        return
    event = subject.events[0]
    held, rate = event.held, float(event.held.weights @ event.held.events)
    if not 0 < rate < 1:
        yield "No decision curve is given: the validated rows have only one outcome."
        return
    reach = float(np.quantile(held.risks[:, held.weights > 0], 0.98))
    axis = share_axis("Threshold: act from this risk", min(max(reach, 2 * rate), 0.9))
    top = min(axis.high, 0.95)
    usual = [t for t in _THRESHOLDS if top / 25 <= t <= top + 1e-12]
    rows = []
    for threshold in sorted({*usual, *filter(None, [subject.threshold])}):
        own = metrics.net_benefit(held, threshold)
        everyone = metrics.net_benefit(held, threshold, everyone=True)
        gain = own - everyone if everyone.value > 0 else own
        cells = ranged(own.plain(), ".3f"), number(everyone.value, ".3f"), ranged(gain.plain(), ".3f")
        rows.append((number(threshold, fine_percent), *cells))
    yield (
        "Net benefit is the events caught per row, less the false alarms weighed by the odds of the "
        "threshold. The model is worth using at a threshold where it beats both defaults: acting on "
        "everyone, and on no one."
    )
    x = np.linspace(0, top, _CURVE_POINTS + 1)
    found = [metrics.net_benefit(held, threshold).plain() for threshold in x]
    curve = Spread(x, *np.array([(e.estimate, e.low, e.high) for e in found]).T)
    y_axis = number_axis("Net benefit", -rate / 20, rate, widen=True)
    # The line for everyone is cut where it leaves the chart.
    x_all = np.linspace(0, min(top, (rate - y_axis.low) / (1 - y_axis.low)), _CURVE_POINTS)
    lines = [
        Line(x[[0, -1]], np.zeros(2), "No one", GUIDE),
        Line(x_all, (rate - x_all) / (1 - x_all), "Everyone", 1),
        Line(x, curve.y, "Model"),
    ]
    title = "Decision curve" + subject.of_event(event)
    yield Figures([Plot(title, "Shading is the 95% interval.", axis, y_axis, lines, ribbon=curve)], "single")
    header = {
        "threshold": "Threshold",
        "model": "Model",
        "everyone": "Everyone",
        "gain": "Gain over the better default",
    }
    yield Sheet("net_benefit", "Net benefit by threshold", "", header, rows)


def _challenges(subject: Subject) -> Block:
    searched = (
        "The table was searched for hidden clients, copied or oversampled rows, row counters and inputs "
        "known only in hindsight."
    )
    if not (items := subject.study.challenges):
        return f"{searched} Nothing called for a second validation."
    rows = [
        (subject.said(c.doubt), subject.said(c.test), ranged(c.before), ranged(c.after), c.outcome)
        for c in items
    ]
    header = {
        "doubt": "Doubt",
        "test": "Validated again",
        "before": "AUC before",
        "after": "AUC after",
        "result": "Result",
    }
    caption = f"{searched} Wherever it gave cause for doubt, the model was validated again."
    return Sheet("challenges", "Challenges to the result", caption, header, rows, layout="dense")
