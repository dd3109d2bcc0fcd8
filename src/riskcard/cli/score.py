"""Score a table of any length with a saved model."""

import argparse
import sys
from pathlib import Path

from riskcard.cli.options import DATA_HELP, add_file_options, file_options_from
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
    for role in ("id", "period"):
        parser.add_argument(f"--{role}", metavar="COL", help=f"the {role} column, if not as in training")
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from riskcard.analysis.scoring import score_batches
    from riskcard.export.model_file import read_model
    from riskcard.schema.spec import Spec
    from riskcard.tables.notes import Notes
    from riskcard.tables.write import refuse_overwriting, write_batches, write_csv

    chosen, notes = Spec(id=arguments.id, period=arguments.period, file=file_options_from(arguments)), Notes()
    batches = score_batches(arguments.data, read_model(arguments.model), chosen, notes)
    if arguments.out is None or str(arguments.out) == "-":
        write_csv(batches, sys.stdout.buffer)
    else:
        refuse_overwriting(arguments.out, [arguments.model, arguments.data])
        write_batches(batches, arguments.out)
    for text in notes:
        note(text)
