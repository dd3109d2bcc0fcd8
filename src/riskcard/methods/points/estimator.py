"""The points card."""

from dataclasses import dataclass
from typing import Any

from riskcard.core.points import Bin, PointsTable
from riskcard.methods.points.learner import PointsLearner
from riskcard.methods.risk.estimator import RiskModel
from riskcard.numerics.arrays import Ints

_LINE = ("input", "bin", "points")


@dataclass(repr=False, eq=False, kw_only=True)
class PointsModel(PointsLearner, RiskModel):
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
