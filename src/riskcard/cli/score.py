"""Score a table of any length with a saved model."""

import argparse
import sys
from pathlib import Path

import riskcard
from riskcard.cli.options import (
    DATA_HELP,
    add_file_options,
    add_shift_option,
    file_keywords,
)
from riskcard.report.console import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model.json")
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="a .csv, .tsv or .parquet file (default: CSV on standard output)",
    )
    parser.add_argument("--previous", metavar="DATA", help="for a model with history: the earlier rows")
    for role in ("id", "period"):
        parser.add_argument(f"--{role}", metavar="COL", help=f"the {role} column, if not as in training")
    add_shift_option(parser)
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> None:
    out = sys.stdout.buffer if arguments.out is None or str(arguments.out) == "-" else arguments.out
    roles = {"id": arguments.id, "period": arguments.period, "accept_shift": arguments.accept_shift or ()}
    files = {"out": out, "previous": arguments.previous, **file_keywords(arguments)}
    riskcard.score(arguments.model, arguments.data, on_note=note, **roles, **files)
