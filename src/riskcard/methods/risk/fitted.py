"""What `RiskModel` learns."""

from dataclasses import dataclass, field

from riskcard.core.card import Card
from riskcard.core.course import Course
from riskcard.core.findings import Findings
from riskcard.core.fitted import Predictor, require, two_columns
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Schema


@dataclass(frozen=True, eq=False)
class RiskFit(Predictor):
    card: Card
    knowledge: Findings
    course: Course | None = field(default=None, kw_only=True)

    def probabilities(self, matrix: Floats) -> Floats:
        return two_columns(self.card.log_odds(matrix))

    def as_card(self) -> Card:
        return self.card

    def over_time(self) -> Course | None:
        return self.course

    def findings(self) -> Findings:
        return self.knowledge

    def check(self, schema: Schema, n_classes: int) -> None:
        require(n_classes == 2, "a card has two classes")
        self.card.check(schema)
        count = len(self.knowledge.statements)
        require(
            all(0 <= i < count for cycle in self.knowledge.cycles for i in cycle), "a cycle has no statement"
        )
