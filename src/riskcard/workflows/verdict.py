"""One sentence on how far a validated model can be trusted."""

from collections.abc import Sequence

from riskcard.core.fitted import FittedModel
from riskcard.errors import counted, listing
from riskcard.evaluation.results import Validation
from riskcard.messages import Note

_FEW_CASES = 10  # of the rarest outcome
_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0.0, "only weakly"))


class Verdict(Note):
    """A `Note` on how far a model can be trusted.

    Attributes
    ----------
    code : str
        "supported", "no_skill", or the caveat: "possible_leak", "few_events", "poor_risks", "overconfident".
    supported : bool
    plain : str
        The sentence without its statistics.

    Examples
    --------
    >>> import riskcard
    >>> verdict = riskcard.fit(riskcard.simulate().table, target="terminated").verdict
    >>> verdict.code, verdict.plain.startswith("The model ranks unseen clients")
    ('supported', True)
    """

    supported: bool
    plain: str

    @classmethod
    def of(
        cls,
        code: str,
        finding: str,
        figures: str,
        ending: str,
        *,
        supported: bool,
        columns: Sequence[str] = (),
    ) -> "Verdict":
        verdict = cls(
            f"{finding} ({figures}){ending}.", code, columns, None, "detail" if supported else "warning"
        )
        verdict.supported, verdict.plain = supported, f"{finding}{ending}."
        return verdict


def judge(validation: Validation, fitted: FittedModel, leaks: Sequence[str]) -> Verdict:
    """`leaks` are inputs that give the outcome away."""
    auc, labels = validation.auc, validation.held_out.labels
    cases, rarest = min((int((labels == i).sum()), str(label)) for i, label in enumerate(fitted.classes))
    few = f"too few events ({counted(cases, 'row')} of {rarest!r})" if cases < _FEW_CASES else None
    figures = f"AUC {auc.estimate:.2f}, plausibly {auc.low:.2f} to {auc.high:.2f}"
    if auc.low <= 0.5:
        cause = f"with {few}, " if few else ""
        kind = "" if fitted.method == "risk" else " of this kind"
        finding = (
            f"The data cannot support a model{kind}: {cause}it is not clearly better than chance at ranking "
            "unseen clients"
        )
        return Verdict.of("no_skill", finding, figures, ", so do not act on these risks", supported=False)
    grade = next(words for least, words in _GRADES if round(auc.estimate, 2) >= least)
    if leaks:
        code, caveat = "possible_leak", f"check that {listing(leaks, 3)} cannot leak the outcome"
    elif few:
        code, caveat = "few_events", f"there are {few} to rely on that"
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
    return Verdict.of(
        code, f"The model ranks unseen clients {grade}", figures, ending, supported=True, columns=leaks
    )
