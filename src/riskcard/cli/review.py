"""Review a later period with a saved model: movers, drift and outcomes."""

import argparse
from pathlib import Path

from riskcard.cli.options import add_file_options, file_options_from
from riskcard.cli.outputs import check_outputs, close_with, write_outputs

FILES = ("review.html", "review.json", "review.csv")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="the model.json that fit wrote")
    parser.add_argument("data", metavar="DATA", help="the later period, with or without outcomes")
    parser.add_argument(
        "--previous", metavar="DATA", help="the period before (default: earlier periods in DATA)"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help=f"the folder for {', '.join(FILES)}"
    )
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> None:
    paths = [arguments.out / name for name in FILES]
    check_outputs(paths, [arguments.model, arguments.data, arguments.previous])

    from riskcard.analysis.portfolio import read_for_model
    from riskcard.analysis.review import run_review
    from riskcard.export.model_file import json_text, read_model
    from riskcard.report.dashboard import review_page
    from riskcard.report.terminal import print_review

    saved, options = read_model(arguments.model), file_options_from(arguments)
    portfolio = read_for_model(arguments.data, saved, options)
    previous = None if arguments.previous is None else read_for_model(arguments.previous, saved, options)
    review = run_review(saved, portfolio, previous)
    contents = (review_page(review), json_text(review.to_dict()), review.scores)
    write_outputs(dict(zip(paths, contents, strict=True)))
    print_review(review)
    close_with(review.notes, paths)
