"""Review a later period with a saved model: movers, drift and outcomes."""

import argparse
from pathlib import Path

import riskcard
from riskcard.cli.options import (
    add_file_options,
    add_shift_option,
    file_keywords,
)
from riskcard.report.console import close_with
from riskcard.workflows.files import REVIEW_FILES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="the model.json that fit wrote")
    parser.add_argument("data", metavar="DATA", help="the later period, with or without outcomes")
    parser.add_argument(
        "--previous", metavar="DATA", help="the period before (default: earlier periods in DATA)"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help=f"the folder for {', '.join(REVIEW_FILES)}"
    )
    add_shift_option(parser)
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from riskcard.report.terminal import print_review

    tables = arguments.data, arguments.previous
    review = riskcard.review(
        arguments.model,
        *tables,
        out=arguments.out,
        accept_shift=arguments.accept_shift or (),
        **file_keywords(arguments),
    )
    print_review(review)
    close_with(review.notes, [arguments.out / name for name in REVIEW_FILES])
