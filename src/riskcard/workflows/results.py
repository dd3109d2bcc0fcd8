"""Scores in the kind of frame that came in."""

from typing import Any

import narwhals as nw
import polars as pl

from riskcard.schema.frame_kinds import FrameKind, data_frame


def in_kind(scores: pl.DataFrame, data: Any) -> Any:
    """The id and period are the frame's own columns, so that the two can be joined, or stay in its index."""
    kind, carried = FrameKind.of(data), scores.columns[: scores.columns.index("risk")]
    in_index = [name for name in carried if name.removesuffix(" (input)") in kind.index_names]
    result = kind.table(scores.drop(in_index).to_dict())
    if (frame := data_frame(data)) is None or not (
        own := [name for name in carried if name in frame.columns]
    ):
        return result
    wrapped = nw.from_native(result, eager_only=True)
    return wrapped.with_columns(frame[name] for name in own if name not in in_index).to_native()
