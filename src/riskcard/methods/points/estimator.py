"""The points card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from riskcard.core.fitted import FittedModel
from riskcard.core.points import Bin, PointsTable, Scale
from riskcard.core.training import Training
from riskcard.messages import Note
from riskcard.methods.points.assembly import as_card
from riskcard.methods.points.fitted import PointsFit, narrowed
from riskcard.methods.points.forms import Lesson, bedside_score, lenders_table
from riskcard.methods.points.given_bins import given_bins
from riskcard.methods.points.grid import grids
from riskcard.methods.risk.estimator import RiskModel
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.blas import one_blas_thread
from riskcard.schema.columns import Schema
from riskcard.schema.factors import direction_signs
from riskcard.schema.frame import Frame
from riskcard.schema.knowledge import about_columns

_MOST_RULES = 40
_LINE = ("input", "bin", "points")


@dataclass(repr=False, eq=False, kw_only=True)
class PointsModel(RiskModel):
    """A card of whole points to add up by hand, fitted to what `RiskModel` learns. The total gives the risk.

    By default it is a lender's table of a few bins for each input that matters, and more points are safer.
    With `rules` it is a bedside score, and more points are riskier. It uses no randomness.

    Parameters
    ----------
    rules : int, optional
        The most yes/no rules, from 1 to 40. Each is worth −5 to 5 points.
    bins : dict, optional
        An input's cuts, such as {"age": [25, 40]}, or its groups of levels, such as
        {"home": [["owner"], ["rent", "other"]]}. A table keeps them all, and rules choose among them.
    base : float, default 600
        The table's total at `odds`.
    odds : float, default 50
        Against the event, to 1.
    pdo : float, default 20
        The points that double those odds.
    interactions : bool, default False
        Whether the risk model searches for pairs first. Points cannot hold them, so it gains little.
    factors, directions, knowledge, overlapping, horizon
        See `RiskModel`.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    points_ : PointsTable
        The bins or rules with their points, and the risk of each total.
    card_, findings_
        As for `RiskModel`.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> model = riskcard.PointsModel(rules=5).fit(X, y)
    >>> len(model.points_.rules), model.points(X).shape
    (5, (232,))
    """

    method = "points"

    interactions: bool = False
    rules: int | None = None
    bins: Mapping[str, Sequence[Any]] | None = None
    base: float = 600
    odds: float = 50
    pdo: float = 20

    def _preferred_inputs(self) -> Sequence[str]:
        return [*(self.bins if isinstance(self.bins, Mapping) else ()), *super()._preferred_inputs()]

    @one_blas_thread()
    def _fit(self, data: Training) -> PointsFit:
        if self.rules is not None:
            self._check_number("rules", least=1, below=_MOST_RULES + 1, whole=True)
        self._check_number("base", above=-1e6, below=1e6)
        self._check_number("odds", above=0)
        self._check_number("pdo", least=1, below=1e6)
        signs = direction_signs(self.directions, data.schema)
        given = given_bins(self.bins, data.schema, signs, data.notes)
        teacher = self._fit_columns(replace(data, statements=about_columns(data.statements, self.factors)))
        fine = grids(data, teacher.card, signs, given)
        lesson = Lesson(teacher.card.log_odds(data.matrix), data.weights)
        if self.rules is None:
            points = lenders_table(fine, lesson, Scale(float(self.base), float(self.odds), float(self.pdo)))
        else:
            points = bedside_score(fine, lesson, int(self.rules))
        points = replace(points, considered=len(data.schema.columns))
        learnt = {field.name: getattr(teacher, field.name) for field in fields(teacher)}
        return replace(PointsFit(**learnt), card=as_card(points, teacher.card, data, lesson.log_odds))

    def _learn_schema(self, known: Frame, weights: Floats) -> tuple[Schema, list[Note]]:
        """Points are fitted to the training rows, so a factor with no column is an ordinary input here."""
        return super(RiskModel, self)._learn_schema(known, weights)

    def adopt(self, fitted: FittedModel) -> Self:
        return super().adopt(narrowed(fitted))

    def unsimplified(self) -> RiskModel:
        """The default model, told all that this one was."""
        shared = {field.name: getattr(self, field.name) for field in fields(RiskModel)}
        return replace(RiskModel(**shared), interactions=True)

    @property
    def points_(self) -> PointsTable:
        """The bins or rules with their points, and the risk of each total."""
        points = self.card_.points
        assert points is not None
        return points

    def points(self, X: Any) -> Ints:
        """Add up each row's points.

        Parameters
        ----------
        X : data frame or array
            A frame needs only the inputs that are on the card.

        Returns
        -------
        array
            A whole number for each row.
        """
        return self.points_.totals(self._encode(X))

    def points_table(self) -> Any:
        """Give the card: a lender's base and bins, or the rules.

        Returns
        -------
        data frame
            The columns input, bin and points, in the kind of frame that was fitted to.
        """
        table = self.points_
        lines = [(None, Bin("base", table.base))] * (table.scale is not None)
        rows = [(name, own.label, own.points) for name, own in [*lines, *table.lines(self._fitted.schema)]]
        return self._results.table({key: [row[k] for row in rows] for k, key in enumerate(_LINE)})

    def risk_table(self) -> Any:
        """Give the risk of each total that rules can reach, or of round totals on a lender's scale.

        Returns
        -------
        data frame
            The columns points and risk, in the kind of frame that was fitted to.
        """
        totals, risks = map(list, zip(*self.points_.risks(), strict=True))
        return self._results.table({"points": totals, "risk": risks})
