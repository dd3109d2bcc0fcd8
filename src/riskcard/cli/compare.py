"""Validate every method on the same folds, and say which are truly better."""

import argparse
from pathlib import Path

from riskcard.cli.options import DATA_HELP, add_data_options, spec_from
from riskcard.cli.outputs import check_outputs, close_with, write_outputs
from riskcard.cli.workers import add_worker_options, workers_from
from riskcard.report.console import announcing_compilation

FILES = ("comparison.json", "comparison.html")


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
    parser.add_argument("--out", type=Path, metavar="DIR", help=f"the folder for {', '.join(FILES)}")
    add_worker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    paths = [arguments.out / name for name in FILES] if arguments.out else []
    check_outputs(paths, [arguments.data, arguments.spec])

    from riskcard.analysis.portfolio import read_portfolio
    from riskcard.analysis.study import run_comparison
    from riskcard.export.model_file import json_text
    from riskcard.report.dashboard import compare_page
    from riskcard.report.terminal import print_comparison

    portfolio = read_portfolio(arguments.data, spec_from(arguments))
    methods = None if arguments.methods is None else arguments.methods.replace(",", " ").split()
    with announcing_compilation():
        comparison = run_comparison(portfolio, methods, metric=arguments.metric, **workers_from(arguments))
    if paths:
        contents = (json_text(comparison.to_dict()), compare_page(comparison, portfolio))
        write_outputs(dict(zip(paths, contents, strict=True)))
    print_comparison(comparison)
    close_with([*portfolio.notes, *comparison.notes], paths)
