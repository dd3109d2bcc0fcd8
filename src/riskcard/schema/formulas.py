"""A formula as plain data: its steps in postfix order. Python, SQL, the workbook and the page all run these.

A step is a number, the name of an operation, or NAMED and then a column's name. Truths are 0 and 1.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import CHANGE, Column

Step = float | str
T = TypeVar("T")

NAMED = "$"
EARLIER = "earlier"  # the one operation that reads other rows. It stands alone in its formula
MOST_STEPS = 400


def _truth(test: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, test(a, b))


def _holds(a: Floats) -> Any:
    return np.abs(a) > 0


# Each with how many values it takes. A result that is no finite number is blank.
OPERATIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "blank": (0, lambda: np.nan),
    "+": (2, np.add),
    "-": (2, np.subtract),
    "*": (2, np.multiply),
    "/": (2, np.divide),
    "^": (2, np.power),  # to a constant above 0
    "<": (2, _truth(np.less)),
    "<=": (2, _truth(np.less_equal)),
    "=": (2, _truth(np.equal)),
    "and": (2, lambda a, b: np.where((a == 0) | (b == 0), 0.0, 1 + 0 * a * b)),
    "or": (2, lambda a, b: np.where(_holds(a) | _holds(b), 1.0, a + b)),
    "least": (2, np.minimum),
    "greatest": (2, np.maximum),
    "coalesce": (2, lambda a, b: np.where(np.isnan(a), b, a)),
    "abs": (1, np.abs),
    "ln": (1, np.log),
    "floor": (1, np.floor),
    "is blank": (1, lambda a: 1.0 * np.isnan(a)),
    "if": (3, lambda test, a, b: np.where(_holds(test), a, b)),
}


def run(
    steps: Sequence[Step], named: Callable[[str], T], constant: Callable[[float], T], apply: Callable[..., T]
) -> T:
    """`apply` gets an operation's name, and then its values."""
    stack: list[T] = []
    for step in steps:
        if not isinstance(step, str):
            stack.append(constant(step))
        elif step.startswith(NAMED):
            stack.append(named(step[1:]))
        elif step not in OPERATIONS or (start := len(stack) - OPERATIONS[step][0]) < 0:
            raise ValueError(f"a formula cannot take the step {step!r:.40}")
        else:
            stack[start:] = [apply(step, *stack[start:])]
    if len(stack) != 1:
        raise ValueError("a formula must come to one value")
    return stack[0]


def _computed(operation: str, *values: Floats) -> Floats:
    result = OPERATIONS[operation][1](*values)
    return np.where(np.isfinite(result), result, np.nan)


def evaluate(steps: Sequence[Step], values: Mapping[str, Floats]) -> Floats:
    with np.errstate(all="ignore"):
        return run(steps, values.__getitem__, np.array, _computed) + 0.0  # there is no −0


@dataclass(frozen=True)
class Formula:
    column: Column  # its name and unit, and what it came to in training
    text: str  # for people to read. It is never parsed again
    steps: tuple[Step, ...]

    def __post_init__(self) -> None:
        if not self.operands or len(self.steps) > MOST_STEPS:
            raise ValueError(f"the formula of {self.name!r} names no column, or is too long")
        if not self.looks_back:
            evaluate(self.steps, dict.fromkeys(self.operands, np.ones(1)))

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def operands(self) -> tuple[str, ...]:
        return operands_of(self.steps)

    @property
    def looks_back(self) -> bool:
        return self.steps[1:] == (EARLIER,)


def operands_of(steps: Sequence[Step]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(s[1:] for s in steps if isinstance(s, str) and s.startswith(NAMED)))


def change_name(name: str) -> str:
    return name + CHANGE


def earlier_name(name: str) -> str:
    return f"{name} (earlier)"
