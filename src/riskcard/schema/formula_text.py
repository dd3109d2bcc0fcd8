"""A formula's text, parsed into steps. Only the syntax that is listed here has a meaning; none is run."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from math import isfinite, log
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from riskcard.errors import RiskcardError, suggestion
from riskcard.messages import Remedy
from riskcard.schema.columns import Column
from riskcard.schema.formulas import EARLIER, MOST_STEPS, NAMED, Step, evaluate, operands_of
from riskcard.schema.frame import level_positions
from riskcard.schema.periods import calendar_day
from riskcard.schema.text import match_name
from riskcard.schema.units import DATE

_LONGEST_TEXT, _HIGHEST_POWER, _LARGEST = 2_000, 10, 1e50
_ALLOWED = (
    "A formula has columns, numbers, + - * / ^, comparisons, AND, OR, NOT, IN, BETWEEN, IS NULL, CASE, "
    "abs, ceil, coalesce, earlier, floor, greatest, if, least, ln, log10, nullif, power and sqrt."
)
_QUOTING = "Put a name with spaces or signs in double quotes, as in '\"Loan amount\" / price'."
_KEYWORDS = {"and", "or", "not", "in", "between", "is", "null"}
_OF_CASE = {"case", "when", "then", "else", "end"}  # which elsewhere may be headers
_TOKENS = re.compile(r"""("(?:[^"]|"")*"|'(?:[^']|'')*')|(--|/\*|;)|\b([^\W\d]\w*)\b(\s*\()?""")
_OPERATORS: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.And: "and",
    exp.Or: "or",
}
_NOT: list[Step] = [0.0, "="]
# Each with whether its sides swap, and its steps.
_COMPARISONS: dict[type, tuple[bool, list[Step]]] = {
    exp.LT: (False, ["<"]),
    exp.LTE: (False, ["<="]),
    exp.GT: (True, ["<"]),
    exp.GTE: (True, ["<="]),
    exp.EQ: (False, ["="]),
    exp.NEQ: (False, ["=", *_NOT]),
}
_OF_ONE: dict[str, list[Step]] = {
    "abs": ["abs"],
    "ln": ["ln"],
    "log10": ["ln", log(10), "/"],
    "sqrt": [0.5, "^"],
    "floor": ["floor"],
    "ceil": [-1.0, "*", "floor", -1.0, "*"],
}
_OF_SEVERAL = ("least", "greatest", "coalesce")
_FUNCTIONS = {*_OF_ONE, *_OF_SEVERAL, "nullif", "power", "if", EARLIER}
_CALL = "riskcard_"  # before a function's name, so that sqlglot reads nothing of its own into it


@dataclass(frozen=True, eq=False)
class Parser:
    """Of the formula for the input `name`."""

    name: str
    names: Collection[str]  # all that a formula may name
    column: Callable[[str], Column]  # by one of those
    earlier: Callable[[str], Column]

    def steps(self, text: str) -> tuple[Step, ...]:
        if len(text) > _LONGEST_TEXT:
            raise self._error(f"is longer than the limit of {_LONGEST_TEXT:,} characters.")
        keywords = _KEYWORDS | (_OF_CASE if re.search(r"(?i)\bcase\b.*\bwhen\b", text, re.S) else set())
        text = _TOKENS.sub(lambda token: self._spelt(token, keywords), text.strip().removeprefix("="))
        try:
            steps = self._steps(sqlglot.parse_one(text, "duckdb"))
        except SqlglotError:
            raise self._error(f"cannot be read. {_QUOTING} {_ALLOWED}") from None
        except RecursionError:
            raise self._error("is nested too deeply. Split it in two.") from None
        if not operands_of(steps):
            raise self._error("names no column.")
        return tuple(steps)

    def _error(self, problem: str) -> RiskcardError:
        return RiskcardError(f"The formula for {self.name!r} {problem}", "formula", [self.name])

    def _spelt(self, token: re.Match[str], keywords: Collection[str]) -> str:
        """Every bare name is quoted, so that a column may be headed `limit` or `end`."""
        quoted, stray, word, bracket = token.groups()
        if stray:
            raise self._error(f"cannot have {stray!r}. {_ALLOWED}")
        if quoted or word.lower() in keywords:
            return token[0]
        if not bracket:
            return word if word.lower() in ("true", "false") else f'"{word}"'
        if word.lower() not in _FUNCTIONS:
            raise self._error(f"has the unknown function {word!r}. {_ALLOWED}")
        return f"{_CALL}{word.lower()}("

    def _steps(self, node: Any) -> list[Step]:
        if len(steps := self._of(node)) > MOST_STEPS:
            raise self._error("is too long. Split it in two.")
        return steps

    def _of(self, node: Any) -> list[Step]:
        kind = type(node)
        if kind in _OPERATORS:
            return [*self._steps(node.left), *self._steps(node.right), _OPERATORS[kind]]
        if kind in _COMPARISONS:
            return self._compared(kind, node.left, node.right)
        match node:
            case exp.Paren():
                return self._steps(node.this)
            case exp.Column() if not node.table:
                return [NAMED + self._amount(self._named(node)).name]
            case exp.Literal():
                return [self._number(node)]
            case exp.Boolean():
                return [float(node.this)]
            case exp.Null():
                return ["blank"]
            case exp.Neg():
                return [0.0, *self._steps(node.this), "-"]
            case exp.Not():
                return [*self._steps(node.this), *_NOT]
            case exp.Pow() if isinstance(node.this, exp.Neg):
                raise self._error("can be read two ways: write (-x)^2 or -(x^2).")
            case exp.Pow():
                return self._power(node.this, node.expression)
            case exp.Is() if isinstance(node.expression, exp.Null):
                return [*self._side(node.this, None), "is blank", *_NOT * bool(node.args.get("negate"))]
            case exp.Between() if not node.args.get("symmetric"):
                ends = (exp.GTE, node.args["low"]), (exp.LTE, node.args["high"])
                return _chained([self._compared(test, node.this, end) for test, end in ends], "and")
            case exp.In() if node.expressions:
                return _chained([self._compared(exp.EQ, node.this, one) for one in node.expressions], "or")
            case exp.Case():
                return self._case(node)
            case exp.Anonymous() if node.name.startswith(_CALL):
                return self._call(node.name.removeprefix(_CALL), node.expressions)
        shown = node.sql().replace(_CALL.upper(), "")
        raise self._error(f"cannot have {shown!r:.60}. {_QUOTING if kind is exp.Alias else _ALLOWED}")

    def _real_name(self, node: Any) -> str:
        if (found := match_name(node.name, self.names)) is None:
            hint = suggestion(node.name, self.names)
            raise RiskcardError(
                f"Unknown column {node.name!r}, given in the formula for {self.name!r}. {hint}",
                "unknown_column",
                [node.name],
            )
        return found

    def _named(self, node: Any) -> Column:
        return self.column(self._real_name(node))

    def _amount(self, column: Column) -> Column:
        if column.kind == "category":
            raise RiskcardError(
                f"The formula for {self.name!r} takes {column.name!r} for a number, but it is a category. "
                f"It can only be tested, as in = '{column.levels[0]}'.",
                "not_numbers",
                [column.name],
                Remedy("If it holds numbers, say so", "types", {column.name: "number"}),
            )
        return column

    def _number(self, node: Any) -> float:
        if node.is_string:
            raise self._error(f"has the text {node.name!r:.40} where a number is due. {_QUOTING}")
        try:
            value = float(node.name)
        except ValueError:
            raise self._error(f"has {node.name!r:.40}, which is no number.") from None
        if value > _LARGEST or 0 < value < 1 / _LARGEST:
            raise self._error(f"has {node.name!r:.40}, which is too large or too small.")
        return value

    def _compared(self, kind: type, left: Any, right: Any) -> list[Step]:
        swap, ending = _COMPARISONS[kind]
        tested = kind in (exp.EQ, exp.NEQ) and (left.is_string or right.is_string)
        first, second = (
            self._side(node, other) if tested or node.is_string else self._steps(node)
            for node, other in ((left, right), (right, left))
        )
        return [*second, *first, *ending] if swap else [*first, *second, *ending]

    def _side(self, node: Any, other: Any) -> list[Step]:
        """Of a test, in which a category may stand, and text means a level or a date of the other side."""
        if isinstance(node, exp.Column) and not node.table:
            return [NAMED + self._named(node).name]
        if not node.is_string or not isinstance(other, exp.Column):
            return self._steps(node)
        column = self._named(other)
        if column.unit == DATE and re.fullmatch(r"\d{4}-\d\d-\d\d", node.name):
            if (day := calendar_day(node.name, None)) is not None:
                return [day]
        elif column.levels:
            if (place := level_positions([node.name], column.levels, column.kind == "ordered")[0]) >= 0:
                return [place]
            hint = suggestion(node.name, column.levels)
            raise self._error(f"has {node.name!r:.40}, which is no level of {column.name!r}. {hint}")
        return self._steps(node)

    def _power(self, base: Any, exponent: Any) -> list[Step]:
        steps = self._steps(exponent)
        power = float("nan") if operands_of(steps) else float(evaluate(steps, {}))
        if not (isfinite(power) and 0 < abs(power) <= _HIGHEST_POWER):
            raise self._error(f"needs a power that is a number within ±{_HIGHEST_POWER}, and not 0.")
        raised = [*self._steps(base), abs(power), "^"]
        return raised if power > 0 else [1.0, *raised, "/"]

    def _case(self, node: Any) -> list[Step]:
        steps: list[Step] = []
        for branch in node.args["ifs"]:
            steps += self._compared(exp.EQ, node.this, branch.this) if node.this else self._steps(branch.this)
            steps += self._steps(branch.args["true"])
        return [*steps, *self._steps(node.args.get("default") or exp.Null()), *["if"] * len(node.args["ifs"])]

    def _call(self, function: str, values: Sequence[Any]) -> list[Step]:
        match function, values:
            case _, [value] if function in _OF_ONE:
                return [*self._steps(value), *_OF_ONE[function]]
            case _, [_, _, *_] if function in _OF_SEVERAL:
                return _chained([*map(self._steps, values)], function)
            case "power", [base, exponent]:
                return self._power(base, exponent)
            case "nullif", [value, other]:
                return [*self._compared(exp.EQ, value, other), "blank", *self._steps(value), "if"]
            case "if", [_, _, _]:
                return [*(step for value in values for step in self._steps(value)), "if"]
            case "earlier", [exp.Column() as value] if not value.table:
                return [NAMED + self.earlier(self._real_name(value)).name]
        needs = "the name of one column" if function == EARLIER else "another number of values"
        raise self._error(f"must give {function} {needs}.")


def _chained(parts: Sequence[list[Step]], operation: str) -> list[Step]:
    return [*parts[0], *(step for part in parts[1:] for step in (*part, operation))]
