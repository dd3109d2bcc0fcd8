"""Small pieces of SQL, as sqlglot trees. Users' text enters only as quoted names and literals."""

import re
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
from sqlglot import exp

Sql = Any  # a sqlglot expression; its operators build larger ones

_LONGEST_CHAIN = 50


def number(value: float) -> Sql:
    """With an exponent, or DuckDB and Spark would read a decimal and round sums of them."""
    literal = exp.Literal.number(np.format_float_scientific(abs(value), trim="0", exp_digits=1))
    return exp.Neg(this=literal) if value < 0 else literal


def text(value: str) -> Sql:
    """Spark fills in ${name} even inside a literal, so those two characters are kept apart."""
    parts = [exp.Literal.string(part) for part in re.split(r"(?<=\$)(?=\{)", value)]
    return parts[0] if len(parts) == 1 else exp.paren(joined(parts))


def joined(parts: Iterable[Sql]) -> Sql:
    return _chain(exp.DPipe, list(parts))


def total(parts: Iterable[Sql]) -> Sql:
    return _chain(exp.Add, list(parts) or [number(0.0)])


def _chain(operator: type, parts: list[Sql]) -> Sql:
    """Long chains are bracketed in halves, since engines limit how deep an expression may be."""
    if len(parts) > _LONGEST_CHAIN:
        half = len(parts) // 2
        parts = [exp.Paren(this=_chain(operator, side)) for side in (parts[:half], parts[half:])]
    return reduce(lambda left, right: operator(this=left, expression=right), parts)


def case(branches: Iterable[tuple[Sql, Sql]], otherwise: Sql = None, of: Sql = None) -> Sql:
    ifs = [exp.If(this=condition, true=result) for condition, result in branches]
    return exp.Case(this=of, ifs=ifs, default=otherwise) if ifs else otherwise


def call(name: str, *arguments: Sql) -> Sql:
    """A function that is spelt alike wherever we use it, and that sqlglot should leave alone."""
    return exp.Anonymous(this=name, expressions=list(arguments))


def is_null(value: Sql) -> Sql:
    return value.is_(exp.null())


def found_in(barred: str, key: Sql) -> Sql:
    """Whether the key is among those of a list such as |n/a|null|."""
    return exp.StrPosition(this=text(barred), substr=joined([text("|"), key.copy(), text("|")])) > 0
