"""Fit and validate a model, score every row, and write the dashboard."""

import argparse
from pathlib import Path

import riskcard
from riskcard.cli.options import (
    DATA_HELP,
    add_data_options,
    add_shift_option,
    add_validation_options,
    add_worker_options,
    data_keywords,
    validation_keywords,
    worker_keywords,
)
from riskcard.core.registry import METHODS
from riskcard.report.console import announcing_compilation, close_with
from riskcard.workflows.files import STUDY_FILES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    add_data_options(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help=f"the folder for {', '.join(STUDY_FILES)}"
    )
    parser.add_argument("--method", metavar="NAME", help=f"one of {', '.join(METHODS)} (default: risk)")
    parser.add_argument(
        "--rules", type=int, metavar="N", help="with --method points, a score of at most N yes/no rules"
    )
    add_shift_option(parser)
    add_validation_options(parser)
    add_worker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from riskcard.report.terminal import print_study

    keywords = data_keywords(arguments) | validation_keywords(arguments) | worker_keywords(arguments)
    keywords |= {"method": arguments.method, "rules": arguments.rules, "accept_shift": arguments.accept_shift}
    with announcing_compilation():
        study = riskcard.fit(arguments.data, spec=arguments.spec, out=arguments.out, **keywords)
    print_study(study)
    close_with(study.notes, [arguments.out / name for name in STUDY_FILES])
