"""SPSS, Stata and SAS files, through pyreadstat. Labels become levels, and declared missing values blanks."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from riskcard.errors import RiskcardError, listing
from riskcard.messages import Note, Remedy
from riskcard.schema.text import as_text, text_key
from riskcard.tables import limits
from riskcard.tables.frames import frame_table
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable, Stated
from riskcard.tables.spellings import tidy

_MAKERS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "xport": "SAS", "sas7bdat": "SAS"}
_XPORT_RECORD = 80  # bytes
_Labels = Mapping[Any, str]  # by code


def statistical_table(
    file: Path, kind: str, encoding: str | None, notes: Notes, most_rows: int | None
) -> RawTable:
    """The whole file, since whether labels cover a column depends on all of it."""
    if kind == "xport" and file.stat().st_size % _XPORT_RECORD:  # it does not say how many rows it has
        raise RiskcardError("The SAS file is cut short. Copy or export it again.", "damaged_file")
    frame, labels, measures = _read(file, kind, encoding, most_rows)
    columns, types = [], {}
    for position, column in enumerate(frame):
        if labelled := _labelled(column, labels.get(column.name, {}), notes):
            column, levels = labelled
            ordinal = measures.get(column.name) == "ordinal" and len(levels) > 2
            types[position] = levels if ordinal else "category"
        columns.append(column)
    table = frame_table(pl.DataFrame(columns))
    stated: dict[str, Stated] = {table.cells.columns[position]: types[position] for position in types}
    return replace(table, lines=table.lines + 1, unit="line", types=stated)


def _read(
    file: Path, kind: str, encoding: str | None, most_rows: int | None
) -> tuple[pl.DataFrame, Mapping[str, _Labels], Mapping[str, str]]:
    try:
        import pyreadstat
    except ImportError:
        raise RiskcardError(
            f"The file is from {_MAKERS[kind]}, and reading it needs pyreadstat. "
            'Install riskcard with its extra, as "riskcard[stats]", or export the table as CSV.',
            "file_format",
        ) from None
    options: dict[str, Any] = {"encoding": encoding} if encoding and kind != "por" else {}
    read = partial(getattr(pyreadstat, f"read_{kind}"), file, output_format="polars", **options)
    try:
        frame, about = read(row_limit=most_rows + 1 if most_rows else 0)
        limits.check_rows(len(frame), most_rows)
        # pyreadstat takes a duration for a time of day, and drops its whole days.
        if kind != "dta" and (times := [name for name in frame.columns if frame[name].dtype == pl.Time]):
            frame = frame.with_columns(map(_clock, read(usecols=times, disable_datetime_conversion=True)[0]))
        labels = about.variable_value_labels
        if kind == "sas7bdat" and (catalog := _catalog(file)):
            formats = pyreadstat.read_sas7bcat(catalog, output_format="polars", **options)[1].value_labels
            labels = {name: formats.get(style, {}) for name, style in about.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise RiskcardError(
            f"The {_MAKERS[kind]} file cannot be read ({error}). If it is damaged, export it again.",
            "damaged_file",
            (),
            Remedy("If its text is at fault, name the encoding", "encoding"),
        ) from None
    return frame, labels, about.variable_measure


def _catalog(file: Path) -> Path | None:
    """SAS keeps labels in a file of their own."""
    return next(
        filter(Path.is_file, [file.with_suffix(".sas7bcat"), file.with_name("formats.sas7bcat")]), None
    )


def _clock(seconds: pl.Series) -> pl.Series:
    def text(count: float) -> str:
        minutes, second = divmod(round(abs(count)), 60)
        return f"{'-' * (count < 0)}{minutes // 60:02}:{minutes % 60:02}:{second:02}"

    return pl.Series(seconds.name, [None if count is None else text(count) for count in seconds], pl.String)


def _labelled(column: pl.Series, labels: _Labels, notes: Notes) -> tuple[pl.Series, tuple[str, ...]] | None:
    """The column as its labels, and those in the order of their codes; None unless every value has one."""
    if not labels:
        return None
    codes = [code for code in column.drop_nulls().unique().sort() if code != ""]
    if not (known := [code for code in codes if labels.get(code, "").strip()]):
        return None
    if len(known) < len(codes):
        examples = listing((f"{as_text(code)} = {labels[code]}" for code in known), 4)
        text = f"{column.name!r} is read without its labels, since only some values have one: {examples}."
        notes.add(Note(text, "partly_labelled", [column.name]))
        return None
    spellings: dict[str, str] = {}
    texts = tidy(pl.Series([labels[code] for code in codes]))
    levels = [spellings.setdefault(text_key(text), as_text(text)) for text in texts]
    return column.replace_strict(codes, levels, default=None, return_dtype=pl.String), (*spellings.values(),)
