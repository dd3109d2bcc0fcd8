"""What a reader has to tell the user, gathered over the batches of a table."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from riskcard.messages import Note

_SHOWN = 10


@dataclass
class _Places:
    count: int = 0
    first: list[str] = field(default_factory=list)

    def listed(self, unit: str) -> str:
        names = self.first + [f"{self.count - len(self.first):,} more"] * (self.count > len(self.first))
        return f"{unit} {names[0]}" if self.count == 1 else f"{unit}s {', '.join(names[:-1])} and {names[-1]}"


class Notes:
    """Notes in the order first met. A fault on many lines is one note that names the first few."""

    def __init__(self, unit: str = "line") -> None:
        """`unit` is what the table's rows are counted in: a file's lines, or a frame's rows."""
        self._unit = unit
        self._notes: dict[Note, _Places | None] = {}

    def add(self, note: Note) -> None:
        self._notes.setdefault(note)

    def add_lines(self, opening: Note, lines: pl.Series, cells: pl.Series | None = None) -> None:
        """`opening` is followed by "lines 4 and 9", each with its cell if `cells` is given."""
        if lines.is_empty():
            return
        places = self._notes[opening] = self._notes.get(opening) or _Places()
        for k in range(min(len(lines), _SHOWN - len(places.first))):
            places.first.append(str(lines[k]) if cells is None else f"{lines[k]} ({quoted(cells[k])})")
        places.count += len(lines)

    def __iter__(self) -> Iterator[Note]:
        for note, places in self._notes.items():
            yield note if places is None else note.with_text(f"{note.text} {places.listed(self._unit)}.")


def quoted(cell: object) -> str:
    """A cell for a message: short, and with control characters spelt out."""
    text = str(cell).strip()
    return repr(text if len(text) <= 40 else text[:39] + "…")
