"""A formula's steps as SQL that gives NULL wherever Python gives a blank, and raises no error."""

from collections.abc import Mapping, Sequence
from operator import add, le, lt, mul, sub

from sqlglot import exp

from riskcard.export.sql_stages import Stages
from riskcard.export.sql_terms import Sql, call, case, is_null, number
from riskcard.schema.formulas import Step, run

_LARGEST_OPERAND = 20  # nodes. One that is larger gets a name, since an operation may repeat it


def formula_sql(stages: Stages, steps: Sequence[Step], operands: Mapping[str, Sql]) -> Sql:
    def short(value: Sql) -> Sql:
        return stages.named(value) if len([*value.walk()]) > _LARGEST_OPERAND else value

    def apply(operation: str, *values: Sql) -> Sql:
        return _applied(operation, *map(short, values))

    found = run(steps, lambda name: operands[name].copy(), number, apply)
    return stages.named(exp.cast(found, "DOUBLE"))


def _truth(test: Sql, otherwise: Sql) -> Sql:
    """As doubles, or PostgreSQL would go on in decimals."""
    return exp.cast(case([(test, number(1)), (otherwise, number(0))]), "DOUBLE")


def _applied(operation: str, *values: Sql) -> Sql:
    zero = number(0)
    match operation, values:
        case "blank", _:
            return exp.cast(exp.null(), "DOUBLE")
        case "+" | "-" | "*", [a, b]:
            return {"+": add, "-": sub, "*": mul}[operation](a, b)
        case "/", [a, b]:
            return a / call("NULLIF", b, zero)
        case "^", [a, b]:
            whole = call("FLOOR", b.copy()).eq(b)
            return call("POWER", case([((a >= zero).or_(whole), a.copy())]), b)
        case "<" | "<=" | "=", [a, b]:
            test = a.eq(b) if operation == "=" else {"<": lt, "<=": le}[operation](a, b)
            return _truth(test, test.not_())
        case "and", [a, b]:
            return _truth(a.neq(zero).and_(b.neq(zero)), a.eq(zero).or_(b.eq(zero)))
        case "or", [a, b]:
            return _truth(a.neq(zero).or_(b.neq(zero)), a.eq(zero).and_(b.eq(zero)))
        case "least" | "greatest", [a, b]:  # the engines' own differ over NULL
            low, high = (a, b) if operation == "least" else (b, a)
            return case([(a <= b, low.copy()), (a > b, high.copy())])
        case "ln", [a]:
            return call("LN", case([(a > zero, a.copy())]))
        case "floor", [a]:  # SQLite's gives a whole number, which would then divide as one
            return exp.cast(call("FLOOR", a), "DOUBLE")
        case "is blank", [a]:
            return _truth(is_null(a), is_null(a).not_())
        case "if", [test, a, b]:
            return exp.cast(case([(test.neq(zero), a)], b), "DOUBLE")
    return call({"abs": "ABS", "coalesce": "COALESCE"}[operation], *values)
