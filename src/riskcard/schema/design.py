"""An encoded table as plain numbers, for methods that know neither text nor blanks."""

from dataclasses import dataclass

import numpy as np

from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Schema

AS_NUMBER, IS_BLANK = -1, -2
FIRST_CODE = -3  # and downward, for the marks of special codes


@dataclass(frozen=True, eq=False)
class Design:
    """A recipe with one entry per output column."""

    source: Ints  # the schema column it reads
    role: Ints  # AS_NUMBER, IS_BLANK, a code, or the level that it marks with a 1
    centre: Floats
    scale: Floats
    fill: Floats  # the output for a blank

    @classmethod
    def of(cls, schema: Schema, *, standardise: bool = True, drop_first: bool = False) -> "Design":
        """Numbers with the median for a blank, a 0/1 column per level, and a mark where blanks occurred.

        With `drop_first`, each text column's first level is the reference. A blank in a column that had none
        in training counts as the mean; in text, as the typical level with `drop_first` and else as no level.
        """
        entries: list[tuple[int, int, float, float, float]] = []
        for j, column in enumerate(schema.columns):
            if column.levels:
                stand_in = column.typical if drop_first and not column.blank_share else None
                levels = range(drop_first, len(column.levels))
                entries += [(j, level, 0.0, 1.0, float(level == stand_in)) for level in levels]
            elif column.low < column.high:
                centre, scale = (column.mean, column.spread) if standardise else (0.0, 1.0)
                stand_in = column.typical if column.blank_share and not column.codes else column.mean
                entries.append((j, AS_NUMBER, centre, scale, (stand_in - centre) / scale))
            entries += [(j, FIRST_CODE - k, 0.0, 1.0, 0.0) for k in range(len(column.codes))]
            if column.blank_share:
                entries.append((j, IS_BLANK, 0.0, 1.0, 1.0))
        source, role, centres, scales, fill = np.array(entries, dtype=np.float64).reshape(-1, 5).T.copy()
        return cls(source.astype(np.int64), role.astype(np.int64), centres, scales, fill)

    def names(self, schema: Schema) -> list[str]:
        names = []
        for j, role in zip(self.source, self.role, strict=True):
            column = schema.columns[j]
            if role == AS_NUMBER:
                names.append(column.name)
            elif role >= 0:
                names.append(f"{column.name} = {column.levels[role]}")
            else:
                special = np.nan if role == IS_BLANK else column.codes[FIRST_CODE - role]
                names.append(f"{column.name} is {column.show(special)}")
        return names

    def check(self, schema: Schema) -> None:
        arrays = (self.source, self.role, self.centre, self.scale, self.fill)
        if any(array.shape != (len(self.source),) or not np.isfinite(array).all() for array in arrays):
            raise ValueError("the design's lists must be numbers of one length")
        if not ((self.source >= 0) & (self.source < len(schema.columns)) & (self.scale > 0)).all():
            raise ValueError("the design refers to an input that does not exist, or has no scale")
        if not ((self.role >= IS_BLANK) & (self.role < schema.level_counts[self.source])).all():
            raise ValueError("the design refers to a level that does not exist")
