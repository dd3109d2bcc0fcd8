"""What a reader has to tell the user, gathered over the batches of a file."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

_SHOWN = 10


@dataclass
class _Places:
    count: int = 0
    first: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        names = self.first + [f"{self.count - len(self.first):,} more"] * (self.count > len(self.first))
        return f"line {names[0]}" if self.count == 1 else f"lines {', '.join(names[:-1])} and {names[-1]}"


class Notes:
    """Sentences in the order first met. A fault on many lines is one sentence that names the first few."""

    def __init__(self) -> None:
        self._sentences: dict[str, _Places | None] = {}

    def add(self, sentence: str) -> None:
        self._sentences.setdefault(sentence)

    def add_lines(self, opening: str, lines: pl.Series, cells: pl.Series | None = None) -> None:
        """`opening` is followed by "lines 4 and 9", each with its cell if `cells` is given."""
        if lines.is_empty():
            return
        places = self._sentences[opening] = self._sentences.get(opening) or _Places()
        for k in range(min(len(lines), _SHOWN - len(places.first))):
            places.first.append(str(lines[k]) if cells is None else f"{lines[k]} ({quoted(cells[k])})")
        places.count += len(lines)

    def __iter__(self) -> Iterator[str]:
        return (text if places is None else f"{text} {places}." for text, places in self._sentences.items())


def quoted(cell: object) -> str:
    """A cell for a message: short, and with control characters spelt out."""
    text = str(cell).strip()
    return repr(text if len(text) <= 40 else text[:39] + "…")
