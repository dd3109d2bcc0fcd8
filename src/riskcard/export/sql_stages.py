"""Named steps of a query, dealt into as few SELECTs as their order allows."""

from collections.abc import Callable, Sequence
from functools import reduce

from sqlglot import exp

from riskcard.export.sql_terms import Sql

Stage = dict[str, Sql]  # the columns of one common table expression
Step = Callable[[Sql], Sql]

_STEPS_A_STAGE = 12  # SQLite's parser overflows on calls nested much deeper


def stage_name(position: int) -> str:
    return f"riskcard_inputs_{position + 1}"


class Stages:
    """A value may read the table's columns, or values named earlier, but not both."""

    def __init__(self) -> None:
        self._values: dict[str, tuple[int, Sql]] = {}

    def named(self, value: Sql) -> Sql:
        name = f"v{len(self._values)}"
        self._values[name] = max(map(self.position, _read_by(value)), default=-1) + 1, value
        return exp.column(name)

    def chained(self, value: Sql, steps: Sequence[Step]) -> Sql:
        for start in range(0, len(steps), _STEPS_A_STAGE):
            value = self.named(reduce(lambda x, step: step(x), steps[start : start + _STEPS_A_STAGE], value))
        return value

    def position(self, name: str) -> int:
        return self._values[name][0]

    def ending_with(self, last: Stage) -> list[Stage]:
        """Each stage passes on what later ones read."""
        stages = [last]
        for position in reversed(range(max((own for own, _ in self._values.values()), default=-1) + 1)):
            needed = {name for value in stages[0].values() for name in _read_by(value)}
            stage = {
                name: value if own == position else exp.column(name)
                for name, (own, value) in self._values.items()
                if name in needed and own <= position
            }
            stages[:0] = [stage]
        return stages


def _read_by(value: Sql) -> list[str]:
    return [column.name for column in value.find_all(exp.Column) if not column.table]
