"""What `compare` returns."""

from dataclasses import asdict, dataclass
from typing import Any

from riskcard.evaluation.accuracy import METRICS
from riskcard.evaluation.intervals import Estimate
from riskcard.evaluation.results import Validation
from riskcard.messages import Note, as_option, for_command
from riskcard.views import Displayed


@dataclass(frozen=True, eq=False)
class Standing:
    """One method's place in a comparison."""

    name: str
    title: str
    validation: Validation
    difference: Estimate  # its metric minus the best method's, paired by client
    verdict: str  # "best", "tie" or "worse"


@dataclass(frozen=True)
class LeftOut:
    name: str
    title: str
    reason: Note


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """What `compare` returns. Indexing it by a method's name gives that method's `Validation`.

    Attributes
    ----------
    verdict : Note
        One sentence on which method is best, and how clearly.
    metric : str
        What ranks the methods.
    standings : tuple of Standing
        Best first. Each has a `name`, a `title`, a `validation`, its `difference` from the best, and a
        `verdict` of "best", "tie" or "worse".
    best : Standing
    left_out : tuple of LeftOut
        The methods that failed or would be too slow, each with its `reason`.
    description : str
        How the validation was done.
    notes : tuple of Note

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> result = riskcard.compare(X, y, ["logistic", "cart"], groups=demo.table["client"], repeats=1)
    >>> result.best.verdict, len(result.table()), result["cart"].n_rows
    ('best', 2, 148)
    """

    metric: str  # the key of METRICS that ranks the methods
    standings: tuple[Standing, ...]  # best first; never empty
    left_out: tuple[LeftOut, ...]
    notes: tuple[Note, ...]

    @property
    def best(self) -> Standing:
        return self.standings[0]

    def __getitem__(self, name: str) -> Validation:
        return {standing.name: standing.validation for standing in self.standings}[name]

    @property
    def description(self) -> str:
        return self.best.validation.description

    @property
    def verdict(self) -> Note:
        metric = "AUC" if self.metric == "auc" else METRICS[self.metric].lower()
        lead = f"{self.best.title} has the best {metric}"
        ties, others = sum(s.verdict == "tie" for s in self.standings), len(self.standings) - 1
        if all(standing.validation.auc.low <= 0.5 for standing in self.standings):
            text = (
                "The data cannot support a model: no method ranks unseen clients clearly better than chance."
            )
            return Note(text, "no_skill")
        if not others:
            return Note(f"{self.best.title} is the only method that ran.", "only_method")
        if ties:
            rivals = f"{ties} of the other {others} methods" if ties < others else "any other method"
            return Note(f"{lead}, but these data cannot tell it from {rivals}.", "tie")
        return Note(f"{lead}, clearly ahead of every other method.", "clear_best")

    def table(self) -> list[dict[str, Any]]:
        """A record per method, best first, ready for a data frame."""
        return [
            {"method": s.name, "verdict": s.verdict, "difference": s.difference.estimate}
            | {"difference_low": s.difference.low, "difference_high": s.difference.high}
            | {name: value.estimate for name, value in s.validation.estimates.items()}
            for s in self.standings
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            "verdict": self.verdict,
            "description": self.description,
            "methods": [
                {"method": s.name, "verdict": s.verdict, "difference": asdict(s.difference)}
                | {name: asdict(value) for name, value in s.validation.estimates.items()}
                for s in self.standings
            ],
            "left_out": [
                {"method": item.name, "reason": item.reason.worded(as_option)} for item in self.left_out
            ],
            "notes": for_command(self.notes),
        }

    def __repr__(self) -> str:
        lines = [
            f"{s.name:<15} {s.validation.estimates[self.metric]}  {s.difference:+.3f}  {s.verdict}"
            for s in self.standings
        ]
        return "\n".join(
            [self.verdict, *lines, *(f"{item.name:<15} {item.reason}" for item in self.left_out)]
        )
