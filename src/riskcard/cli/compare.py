"""Validate every method on the same folds, and say which are truly better."""

import argparse
from pathlib import Path

from riskcard.cli.options import (
    DATA_HELP,
    add_data_options,
    add_validation_options,
    add_worker_options,
    portfolio_from,
    validation_keywords,
    worker_keywords,
)
from riskcard.report.console import announcing_compilation, close_with
from riskcard.workflows.files import COMPARISON_FILES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    add_data_options(parser)
    parser.add_argument("--methods", metavar="A,B", help="only these methods, however slow (default: all)")
    parser.add_argument(
        "--metric",
        default="auc",
        choices=("auc", "log_loss", "brier", "error"),
        help="rank by this (default: auc)",
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help=f"the folder for {', '.join(COMPARISON_FILES)}"
    )
    add_validation_options(parser)
    add_worker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from riskcard.report.terminal import print_comparison
    from riskcard.tables.outputs import check_outputs
    from riskcard.workflows.comparison import compare_methods

    if arguments.out:
        check_outputs([arguments.out / name for name in COMPARISON_FILES], [arguments.data, arguments.spec])
    methods = None if arguments.methods is None else arguments.methods.replace(",", " ").split()
    with announcing_compilation():
        result = compare_methods(
            portfolio_from(arguments, **validation_keywords(arguments)),
            methods,
            metric=arguments.metric,
            **worker_keywords(arguments),
        )
    written = result.write(arguments.out) if arguments.out else []
    print_comparison(result.comparison)
    close_with(result.notes, written)
