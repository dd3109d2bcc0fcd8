"""Print a commented spec for a table, showing each column's type, to save and edit."""

import argparse
import sys

from riskcard.cli.options import DATA_HELP, add_data_options, spec_from
from riskcard.report.console import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from riskcard.analysis.draft import draft_spec
    from riskcard.analysis.portfolio import read_portfolio

    portfolio = read_portfolio(arguments.data, spec_from(arguments))
    for text in portfolio.notes:
        note(text)
    sys.stdout.flush()
    sys.stdout.buffer.write(draft_spec(portfolio).encode())  # TOML is UTF-8, whatever the terminal's encoding
