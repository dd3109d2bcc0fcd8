"""Print a commented spec for a table, showing each column's type, to save and edit."""

import argparse
import sys

from riskcard.cli.options import (
    DATA_HELP,
    add_data_options,
    portfolio_from,
)
from riskcard.report.console import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from riskcard.workflows.draft import draft_spec

    portfolio = portfolio_from(arguments)
    note(*portfolio.notes)
    sys.stdout.flush()
    sys.stdout.buffer.write(draft_spec(portfolio).encode())  # TOML is UTF-8, whatever the terminal's encoding
