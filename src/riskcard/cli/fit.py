"""Fit and validate a model, score every row, and write the dashboard."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from riskcard.cli.options import DATA_HELP, add_data_options, spec_from
from riskcard.cli.outputs import check_outputs, close_with, write_outputs
from riskcard.cli.workers import add_worker_options, workers_from
from riskcard.models.registry import METHODS
from riskcard.report.console import announcing_compilation

FILES = ("model.json", "scores.csv", "validation.json", "report.html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    add_data_options(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help=f"the folder for {', '.join(FILES)}"
    )
    parser.add_argument("--method", metavar="NAME", help=f"one of {', '.join(METHODS)} (default: risk)")
    add_worker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    check_outputs((arguments.out / name for name in FILES), [arguments.data, arguments.spec])

    from riskcard.analysis.portfolio import read_portfolio

    fit_and_write(
        read_portfolio(arguments.data, spec_from(arguments)), arguments.out, workers_from(arguments), {}
    )


def fit_and_write(portfolio: Any, folder: Path, workers: Mapping[str, Any], more: Mapping[Path, Any]) -> None:
    """`more` are files to write along with the four."""
    from riskcard.analysis.study import run_study
    from riskcard.export.model_file import json_text, model_text
    from riskcard.report.dashboard import fit_page
    from riskcard.report.terminal import print_study

    with announcing_compilation():
        study = run_study(portfolio, **workers)
        contents = (
            model_text(study.saved),
            study.scores,
            json_text(study.validation_record()),
            fit_page(study),
        )
    files = {**more, **{folder / name: content for name, content in zip(FILES, contents, strict=True)}}
    write_outputs(files)
    print_study(study)
    close_with(study.notes, files)
