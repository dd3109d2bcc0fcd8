"""How far a validated and challenged model can be trusted, in a sentence or two."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from riskcard.errors import counted
from riskcard.evaluation.intervals import Estimate
from riskcard.evaluation.results import Validation
from riskcard.evaluation.sample import Sample
from riskcard.export.model_file import StoredVerdict
from riskcard.messages import Note, Remedy
from riskcard.schema.text import sentence

# held: accuracy stood. lowered: it fell, and the lower figure is the headline. mended: the values showed a
# fault, which is put right though it hardly mattered. open: it fell, but the values cannot tell which figure
# is true.
Result = Literal["held", "lowered", "mended", "open"]

_OUTCOMES = {
    "held": "No clear fall",
    "lowered": "Accuracy fell: the lower figure stands",
    "mended": "Put right, with little change",
    "open": "Accuracy fell: you must judge",
}
_FEWEST_EVENTS = 10
_ENOUGH_EVENTS = 30  # with shrinkage, this many support a model however many inputs there are
_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0.0, "only weakly"))


@dataclass(frozen=True)
class Challenge:
    """One more validation, under a doubt about the table."""

    kind: str
    columns: tuple[str, ...]
    finding: str  # a clause
    test: str  # a phrase
    before: Estimate  # of AUC
    after: Estimate
    result: Result
    remedy: Remedy

    @property
    def fall(self) -> float:
        return self.before.estimate - self.after.estimate

    @property
    def doubt(self) -> str:
        """What was put to the test, as a sentence."""
        return sentence(f"perhaps {self.finding}" if self.kind == "forward" else self.finding)

    @property
    def outcome(self) -> str:
        return _OUTCOMES[self.result]

    def to_dict(self) -> dict[str, Any]:
        figures = {"before": asdict(self.before), "after": asdict(self.after), "result": self.result}
        return {
            "kind": self.kind,
            "columns": self.columns,
            "finding": self.finding,
            "test": self.test,
        } | figures


class Verdict(Note):
    """A `Note` on how far a model can be trusted.

    Attributes
    ----------
    code : str
        "supported"; "no_skill" or "few_events", which are not; or a caveat, such as "possible_leak".
    supported : bool
    headline : str
        Its first sentence.
    reason : Note or None
        The rest: what a challenge found, and the setting that overrules or settles it.
    plain : str
        The headline without its statistics.

    Examples
    --------
    >>> import riskcard
    >>> verdict = riskcard.fit(riskcard.simulate().table, target="terminated").verdict
    >>> verdict.code, verdict.plain.startswith("The model ranks unseen clients")
    ('supported', True)
    """

    supported: bool
    headline: str
    reason: Note | None
    plain: str

    @classmethod
    def of(cls, code: str, finding: str, figures: str, ending: str, reason: Note | None) -> "Verdict":
        headline, supported = f"{finding} ({figures}){ending}.", code not in ("no_skill", "few_events")
        level: Literal["detail", "warning"] = "detail" if code == "supported" else "warning"
        if reason is None:
            verdict = cls(headline, code, (), None, level)
        else:
            verdict = cls(f"{headline} {reason.text}", code, reason.columns, reason.remedy, level)
        verdict.supported, verdict.headline, verdict.reason = supported, headline, reason
        verdict.plain = f"{finding}{ending}."
        return verdict

    def stored(self) -> StoredVerdict:
        return StoredVerdict(self.code, self.text, self.supported)


def too_few_events(sample: Sample, inputs: int, overlapping: bool = False) -> str | None:
    """Such as "5 rows of 'yes'". A client whose rows all have one outcome counts once, as do copies.

    So does any client where its rows are `overlapping`, and share their events.
    """
    judged = sample.outcomes < len(sample.classes)
    clients, labels = sample.known_clients[judged], sample.outcomes[judged]
    rows = np.bincount(
        clients * len(sample.classes) + labels, minlength=(clients.max() + 1) * len(sample.classes)
    )
    rows = rows.reshape(-1, len(sample.classes))
    cases = np.where(((rows > 0).sum(axis=1, keepdims=True) == 1) | overlapping, rows > 0, rows).sum(axis=0)
    # Of several classes, one or two rare ones leave the others to be told apart.
    rarest = int(np.argsort(-cases, kind="stable")[1])
    if cases[rarest] >= max(_FEWEST_EVENTS, min(inputs, _ENOUGH_EVENTS)):
        return None
    return (
        f"{counted(cases[rarest], 'row' if cases[rarest] == rows[:, rarest].sum() else 'client')} of "
        f"{str(sample.classes[rarest])!r}"
    )


def judge(validation: Validation, challenges: Sequence[Challenge], few: str | None, method: str) -> Verdict:
    """`few` is what `too_few_events` found."""
    auc, whom = validation.auc, validation.whom
    figures = f"AUC {auc.estimate:.2f}, plausibly {auc.low:.2f} to {auc.high:.2f}"
    lowered, doubted = (_gravest(challenges, result) for result in ("lowered", "open"))
    why = (
        None
        if lowered is None
        else Note(
            f"It seemed to reach {max(c.before.estimate for c in challenges):.2f}, but {lowered.finding}.",
            lowered.kind,
            lowered.columns,
            lowered.remedy,
        )
    )
    if few:
        finding = f"The data cannot support a model: there are too few events, {few}, to trust any figure"
        return Verdict.of("few_events", finding, figures, ", so do not act on these risks", why)
    if auc.low <= 0.5:
        kind = "" if method == "risk" else " of this kind"
        finding = (
            f"The data cannot support a model{kind}: it is not clearly better than chance at ranking {whom}"
        )
        return Verdict.of("no_skill", finding, figures, ", so do not act on these risks", why)
    grade = next(words for least, words in _GRADES if round(auc.estimate, 2) >= least)
    if doubted:
        code, caveat = doubted.kind, f"AUC is {doubted.after.estimate:.2f} {doubted.test}"
        text = f"{why.text} " if why else ""
        why = Note(text + sentence(doubted.finding), code, doubted.columns, doubted.remedy)
    elif validation.skill.estimate <= 0:
        code, caveat = (
            "poor_risks",
            "its risks are further from the truth than the average risk is, so use only their order",
        )
    elif validation.overconfident:
        code, caveat = "overconfident", "its risks are too extreme to take at face value"
    else:
        code, caveat = "supported", ""
    ending = caveat and (", and " if grade == _GRADES[-1][1] else ", but ") + caveat
    return Verdict.of(code, f"The model ranks {whom} {grade}", figures, ending, why)


def _gravest(challenges: Sequence[Challenge], result: str) -> Challenge | None:
    return max(
        (item for item in challenges if item.result == result), key=lambda item: item.fall, default=None
    )
