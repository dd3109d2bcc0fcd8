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
    from riskcard.workflows.doubts import guarded_sample, open_doubts, without_sure_faults
    from riskcard.workflows.draft import draft_spec

    portfolio = without_sure_faults(portfolio_from(arguments))
    doubted = [name for doubt in open_doubts(portfolio, guarded_sample(portfolio)) for name in doubt.columns]
    note(*portfolio.notes)
    sys.stdout.flush()
    sys.stdout.buffer.write(draft_spec(portfolio, doubted).encode())  # TOML is always UTF-8
