"""Write a simulated portfolio and its spec, and fit a model to them."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from riskcard.cli.fit import FILES, fit_and_write
from riskcard.cli.outputs import check_outputs
from riskcard.errors import RiskcardError
from riskcard.report.console import say

DATA, SPEC = "simulated.csv", "spec.toml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("riskcard-demo"),
        metavar="DIR",
        help="the folder (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    from riskcard.analysis.portfolio import read_portfolio
    from riskcard.analysis.simulation import simulate
    from riskcard.schema.spec_file import parse_spec

    folder, simulation = arguments.out, simulate()
    sources = {folder / DATA: simulation.table.write_csv(), folder / SPEC: simulation.spec_text}
    check_outputs([*sources, *(folder / name for name in FILES)], [])
    for path, text in sources.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise RiskcardError(
                f"{str(path)!r} is not the demo's own, or has been edited. Choose another --out."
            )
    say("The demo's clients and its experts' statements are simulated.")
    with TemporaryDirectory() as scratch:
        data = Path(scratch, DATA)
        data.write_bytes(sources[folder / DATA].encode())
        portfolio = read_portfolio(data, parse_spec(simulation.spec_text))
    fit_and_write(portfolio, folder, {"progress": True}, sources)
    say(f"Open {folder / 'report.html'} in a browser.")
