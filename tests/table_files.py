"""Small files written on the spot, and the command line run in this process."""

import io
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from riskcard.cli.main import main
from riskcard.schema.spec import FileOptions
from riskcard.tables.infer import infer_columns
from riskcard.tables.notes import Notes
from riskcard.tables.read import read_table
from riskcard.tables.typed import Typist

CASES = Path(__file__).parent / "data" / "cases"


def write(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def typed(path, types=None, **options):
    """The file's typed columns as lists, and its notes as one text."""
    notes, options = Notes(), FileOptions(**options)
    table = read_table(path, options, notes=notes)
    readings = infer_columns(table, table.cells.columns, types or {})
    values = Typist(list(readings.values()), options, notes)(table).values
    return values.to_dict(as_series=False), " ".join(notes)


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def scores(self):
        assert self.code == 0, self.err
        return pl.read_csv(self.out.encode(), infer_schema_length=None)


def run(*arguments):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main([str(argument) for argument in arguments])
    out.flush()
    return Run(code, out.buffer.getvalue().decode(), err.getvalue())
