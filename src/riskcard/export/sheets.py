"""Writing a worksheet row by row, so that text always stays text and only a Formula is one."""

from dataclasses import dataclass
from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

_STYLES: dict[str, dict[str, Any]] = {
    "plain": {"valign": "top"},
    "title": {"bold": True, "font_size": 15},
    "remark": {"font_color": "#555555"},
    "heading": {"bold": True, "bottom": 1, "bg_color": "#E8EDF3"},
    "value": {"align": "left"},
    "points": {"num_format": "+0.000;-0.000;0.000", "align": "left"},
    "whole": {"num_format": "0", "align": "left", "valign": "top"},
    "total": {"num_format": "0", "bold": True, "align": "left"},
    "wrapped": {"text_wrap": True, "valign": "top"},
    "risk": {"num_format": "0.0%", "bold": True, "align": "left"},
    "result": {"bold": True},
    "flag": {"font_color": "#A33A00"},
    "text entry": {"bg_color": "#FFF8D6", "border": 4, "num_format": "@"},  # so that 007 keeps its zeros
}
_FORMATS = {"number": "General", "date": "yyyy-mm-dd", "duration": "[h]:mm:ss", "percent": "0.0#%"}
_STYLES |= {name: {"align": "left", "num_format": pattern} for name, pattern in _FORMATS.items()}
_STYLES |= {f"{name} entry": _STYLES["text entry"] | _STYLES[name] for name in _FORMATS}


@dataclass(frozen=True)
class Formula:
    """`shown` is its value for the starting inputs, for viewers that calculate nothing."""

    source: str
    shown: float | str = ""


class Sheet:
    def __init__(self, book: Any, name: str, widths: list[int]) -> None:
        self.page, self.name, self.row = book.add_worksheet(name), name, 0
        self._styles = {style: book.add_format(options) for style, options in _STYLES.items()}
        for column, width in enumerate(widths):
            self.page.set_column(column, column, width)
        self.page.hide_gridlines(2)
        self.page.set_landscape()
        self.page.fit_to_pages(1, 0)

    def add(self, *cells: Any, style: str = "plain") -> int:
        """Write the next row and return its number. A cell may be a (value, style) pair."""
        for column, cell in enumerate(cells):
            value, own_style = cell if isinstance(cell, tuple) else (cell, style)
            self.put(self.row, column, value, own_style)
        self.row += 1
        return self.row - 1

    def put(self, row: int, column: int, value: Any, style: str = "plain") -> None:
        look = self._styles[style]
        if isinstance(value, Formula):
            self.page.write_formula(row, column, f"={value.source}", look, value.shown)
        elif isinstance(value, str):
            self.page.write_string(row, column, value, look)
        elif value is None:
            self.page.write_blank(row, column, None, look)
        else:
            self.page.write_number(row, column, value, look)

    def at(self, row: int, column: int, rows: int = 1) -> str:
        """The address of a cell, or of so many cells downward."""
        first, last = (xl_rowcol_to_cell(r, column, True, True) for r in (row, row + rows - 1))
        return f"{self.name}!{first}" if rows == 1 else f"{self.name}!{first}:{last}"
