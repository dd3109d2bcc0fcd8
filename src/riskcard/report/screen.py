"""Lines and tables on standard output. Users' text is never read as markup."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from riskcard.report.console import printable
from riskcard.report.words import in_nouns

MOST_ROWS = 10
_PIPED_WIDTH = 110


class Screen:
    def __init__(self, nouns: tuple[str, str] = ("client", "clients")) -> None:
        self.console, self.nouns = Console(), nouns
        if not self.console.is_terminal:
            self.console.width = _PIPED_WIDTH

    def _show(self, content: Any, indent: int) -> None:
        with self.console.capture() as captured:
            self.console.print(Padding.indent(content, indent))
        print(*map(str.rstrip, captured.get().splitlines()), sep="\n", flush=True)

    def line(self, text: str, indent: int = 2, style: str = "") -> None:
        if self.console.is_terminal:
            self._show(Text(printable(text), style), indent)
        else:  # whole lines are easier to search
            print(" " * indent + printable(text), flush=True)

    def say(self, text: str, indent: int = 2, style: str = "") -> None:
        """A line in our own words."""
        self.line(in_nouns(text, self.nouns), indent, style)

    def headline(self, text: str) -> None:
        self.say(text, 0, "bold")

    def heading(self, text: str) -> None:
        print()
        self.headline(text)

    def lines(self, texts: Sequence[str]) -> None:
        for text in texts[:MOST_ROWS]:
            self.line(text)
        self.more(len(texts))

    def more(self, count: int) -> None:
        if count > MOST_ROWS:
            self.line(f"... and {count - MOST_ROWS:,} more")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        table = Table(box=None, header_style="dim", pad_edge=False, show_header=any(header))
        for name in header:
            table.add_column(Text(printable(name)), overflow="fold")
        for row in rows:
            table.add_row(*(Text("" if cell is None else printable(cell)) for cell in row))
        self._show(table, 2)
