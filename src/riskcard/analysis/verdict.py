"""One sentence on how far a validated model can be trusted."""

from collections.abc import Sequence

from riskcard.errors import counted, listing
from riskcard.evaluation.results import Validation
from riskcard.models.fitted import FittedModel

_FEW_CASES = 10  # of the rarest outcome
_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0.0, "only weakly"))


def judge(validation: Validation, fitted: FittedModel, leaks: Sequence[str]) -> tuple[str, bool]:
    """The sentence, and whether the model showed any skill. `leaks` are inputs that give the outcome away."""
    auc, labels = validation.auc, validation.held_out.labels
    cases, rarest = min((int((labels == i).sum()), str(label)) for i, label in enumerate(fitted.classes))
    few = f"too few events ({counted(cases, 'row')} of {rarest!r})" if cases < _FEW_CASES else None
    figure = f"AUC {auc.estimate:.2f}, plausibly {auc.low:.2f} to {auc.high:.2f}"
    if auc.low <= 0.5:
        cause = f"with {few}, " if few else ""
        kind = "" if fitted.method == "risk" else " of this kind"
        return (
            f"The data cannot support a model{kind}: {cause}it is not clearly better than chance at ranking "
            f"unseen clients ({figure}), so do not act on these risks."
        ), False
    grade = next(words for least, words in _GRADES if round(auc.estimate, 2) >= least)
    if leaks:
        caveat = f"check that {listing(leaks, 3)} cannot leak the outcome"
    elif few:
        caveat = f"there are {few} to rely on that"
    elif validation.skill.estimate <= 0:
        caveat = "its risks are further from the truth than the average risk is, so use only their order"
    elif validation.overconfident:
        caveat = "its risks are too extreme to take at face value"
    else:
        caveat = ""
    joint = ", and " if grade == _GRADES[-1][1] else ", but "
    return f"The model ranks unseen clients {grade} ({figure}){caveat and joint + caveat}.", True
