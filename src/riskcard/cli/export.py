"""Write a card model as one SQL query, or as a workbook with live formulas."""

import argparse
import sys
from pathlib import Path

from riskcard.errors import RiskcardError
from riskcard.messages import Remedy
from riskcard.report.console import note, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="the model.json that fit wrote")
    parser.add_argument("--to", required=True, choices=("sql", "xlsx"))
    parser.add_argument(
        "--dialect",
        default="duckdb",
        metavar="NAME",
        help="duckdb (the default), sqlite, postgres, spark, bigquery or snowflake",
    )
    parser.add_argument("--table", default="clients", help="the table to score (default: %(default)s)")
    parser.add_argument(
        "--keep",
        action="append",
        metavar="COL",
        help="a column to carry into the result; may be repeated (default: id, alias and period)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="default: standard output for SQL; MODEL's name with .xlsx for a workbook",
    )


def run(arguments: argparse.Namespace) -> None:
    from riskcard.export.model_file import read_model
    from riskcard.tables.outputs import write_outputs

    saved, out = read_model(arguments.model), arguments.out
    if arguments.to == "xlsx":
        from riskcard.export.workbook import card_workbook

        content = card_workbook(saved)
        if out is None and (out := arguments.model.with_suffix(".xlsx")).exists():
            raise RiskcardError(
                f"{str(out)!r} exists.", "cannot_write", (), Remedy("To replace it, name it", "out")
            )
    else:
        from riskcard.export.sql import card_sql

        content = card_sql(saved, arguments.dialect, arguments.table, arguments.keep).encode()
    note(*filter(None, [saved.warning]))
    if out is None:
        sys.stdout.buffer.write(content)
    else:
        write_outputs({out: content}, [arguments.model])
        say(f"Wrote {out}")
