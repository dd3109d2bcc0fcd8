"""The default model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from riskcard.arrays import plain, sigmoid
from riskcard.kernels.newton import newton
from riskcard.models.card import Card, CardFactor, Product, Table, Term
from riskcard.models.card_model import CardModel
from riskcard.models.findings import Findings, Verdict, find_cycles
from riskcard.models.risk.fitted import RiskFit
from riskcard.models.training import Training
from riskcard.schema.factors import Factors, direction_signs, group_inputs
from riskcard.schema.knowledge import Statement, place_statements


@dataclass(repr=False, eq=False)
class RiskModel(CardModel):
    method = "risk"
    two_classes_only = True

    factors: Factors | None = None
    directions: Mapping[str, str] | None = None
    knowledge: Sequence[Statement] | None = None
    interactions: bool = True

    def _fit(self, data: Training) -> RiskFit:
        groups = group_inputs(self.factors, data.schema)
        signs = direction_signs(self.directions, data.schema)
        placed = place_statements(self.knowledge or (), groups, data.clients)
        owner = {j: g for g, group in enumerate(groups) for j in group.columns}
        grids, bases, blocks = [], [], []
        for j, column in enumerate(data.schema.columns):
            x = data.matrix[:, j]
            if column.levels:
                knots, basis = np.empty(0), np.eye(len(column.levels) + 1)[:, :-1]
            else:
                shares = np.linspace(0.02, 0.98, 9)
                knots, first = np.unique([*np.nanquantile(x, shares), column.high], return_index=True)
                basis = np.append(ndtri(np.append(shares, 0.99)[first]), 0)[:, None]
            grids.append(Table(j, knots, np.zeros(len(basis) - 1), 0.0))
            bases.append(basis - grids[j].interpolate(x, basis).mean(axis=0))
            blocks.append(grids[j].interpolate(x, bases[j]))
        pairs: list[tuple[int, int]] = []
        lines = np.array([block[:, -1] for block in blocks]).reshape(len(blocks), len(data.matrix)).T
        while True:
            extra = [lines[:, a] * lines[:, b] for a, b in pairs]
            design = plain(np.column_stack([np.ones(len(lines)), *blocks, *extra]))
            zero = np.zeros(design.shape[1])
            precision = np.diag(np.append(0.01, zero[1:] + 6))
            coef, lower, _ = newton(design, data.events, data.weights, precision, zero, zero, 1e-12, 50)
            risk = sigmoid(design @ coef)
            score = (lines.T * (data.events - risk)) @ lines
            score = np.triu(score**2 / ((lines.T**2 * risk * (1 - risk)) @ lines**2 + 2), 1)
            if not self.interactions or score.max(initial=0) < 6 or len(pairs) > 3:
                break
            pairs.append(divmod(int(score.argmax()), len(score)))

        def table(j: int, cells: np.ndarray) -> Table:
            return Table(j, grids[j].knots, cells[:-1], float(cells[-1]))

        parts = np.split(coef[1:], np.cumsum([basis.shape[1] for basis in bases], dtype=int))
        terms = tuple(Term(owner[j], table(j, basis @ parts[j]), basis) for j, basis in enumerate(bases))
        products = tuple(
            Product(float(weight), table(a, bases[a][:, -1]), table(b, bases[b][:, -1]))
            for weight, (a, b) in zip(parts[-1], pairs, strict=True)
        )
        spreads = [float(np.std(sum((blocks[j] @ parts[j] for j in g.columns), 0.0))) for g in groups]
        factors = tuple(
            CardFactor(g.name, g.label, g.levels, s, s > 0.15) for g, s in zip(groups, spreads, strict=True)
        )
        card = Card(float(coef[0]), factors, terms, products, np.linalg.inv(lower @ lower.T))
        scores = card.factor_scores(data.schema.encode(data.table))
        verdicts = tuple(
            Verdict(
                str(p.statement),
                bool(scores[p.rows[0], p.group].mean() >= scores[p.rows[-1], p.group].mean()),
            )
            for p in placed
        )
        contrary = tuple(data.schema.names[j] for j in np.flatnonzero(signs) if signs[j] * parts[j][-1] < 0)
        return RiskFit(card, Findings(0.0 if placed else None, verdicts, find_cycles(placed), contrary))
