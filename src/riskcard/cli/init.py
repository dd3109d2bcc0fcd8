"""Write a commented spec for a table, showing each column's type, to save and edit."""

import argparse
import sys
from pathlib import Path

from riskcard.cli.options import (
    DATA_HELP,
    add_data_options,
    portfolio_from,
)
from riskcard.errors import RiskcardError
from riskcard.report.console import close_with, note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="a new file for the spec (default: print it)"
    )
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from riskcard.tables.outputs import write_outputs
    from riskcard.workflows.draft import draft_spec
    from riskcard.workflows.inquiry import Inquiry
    from riskcard.workflows.open_doubts import open_doubts
    from riskcard.workflows.sure_doubts import without_sure_faults

    if arguments.out is not None and arguments.out.exists():  # it may hold what experts said
        raise RiskcardError(f"{str(arguments.out)!r} exists already. Give --out a new name.", "cannot_write")
    portfolio = without_sure_faults(portfolio_from(arguments))
    doubted = [name for doubt in open_doubts(Inquiry.of(portfolio)) for name in doubt.columns]
    text = draft_spec(portfolio, doubted)
    if arguments.out is not None:
        close_with(portfolio.notes, write_outputs({arguments.out: text}))
        return
    note(*portfolio.notes)
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())  # TOML is always UTF-8
