"""Flags that come from how a row was read, and that its encoded inputs do not show."""

from collections.abc import Sequence

import polars as pl

from riskcard.schema.derivation import Derivation, Operands, no_earlier_flag
from riskcard.scorecard.flags import SEPARATOR


def with_flags(scores: pl.DataFrame, texts: Sequence[pl.Expr]) -> pl.DataFrame:
    """With these, which are null where they do not apply, ahead of each row's flags."""
    flags = pl.concat_str(*texts, "flags", separator=SEPARATOR, ignore_nulls=True)
    return scores.with_columns(flags=pl.when(flags != "").then(flags)) if texts else scores


def with_history_flags(scores: pl.DataFrame, derivation: Derivation, operands: Operands) -> pl.DataFrame:
    lacking = derivation.lacking_earlier(operands).items()
    return with_flags(
        scores, [pl.when(pl.Series(x)).then(pl.lit(no_earlier_flag(name))) for name, x in lacking]
    )
