"""Write a simulated portfolio and its spec, and fit a model to them."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import riskcard
from riskcard.errors import RiskcardError
from riskcard.report.console import announcing_compilation, close_with, say
from riskcard.workflows.files import STUDY_FILES

DATA, SPEC = "simulated.csv", "spec.toml"
EXPORTS = "accounts.csv", "accounts_next.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("riskcard-demo"),
        metavar="DIR",
        help="the folder (default: %(default)s)",
    )
    meaning = "write two quarters' raw exports of simulated accounts, and fit nothing"
    parser.add_argument("--panel", action="store_true", help=meaning)


def _check(sources: dict[Path, str], results: list[Path]) -> None:
    from riskcard.tables.outputs import ELSEWHERE, check_outputs

    check_outputs([*sources, *results], [])
    for path, text in sources.items():
        if path.exists() and path.read_bytes() != text.encode():
            problem = f"{str(path)!r} is not the demo's own, or has been edited."
            raise RiskcardError(problem, "cannot_write", (), ELSEWHERE)


def run(arguments: argparse.Namespace) -> None:
    from riskcard.report.terminal import print_study
    from riskcard.schema.spec_file import parse_spec
    from riskcard.tables.outputs import write_outputs
    from riskcard.workflows.panel_simulation import simulate_panel

    folder = arguments.out
    if arguments.panel:
        exports = {
            folder / name: table.write_csv() for name, table in zip(EXPORTS, simulate_panel(), strict=True)
        }
        _check(exports, [])
        say("The demo's accounts are simulated.")
        close_with((), write_outputs({**exports}))
        return
    simulation = riskcard.simulate(0, plain=True)
    sources = {folder / DATA: simulation.table.write_csv(), folder / SPEC: simulation.spec_text}
    _check(sources, [folder / name for name in STUDY_FILES])
    say("The demo's clients and its experts' statements are simulated.")
    with TemporaryDirectory() as scratch, announcing_compilation():
        data = Path(scratch, DATA)
        data.write_bytes(sources[folder / DATA].encode())
        study = riskcard.fit(data, spec=parse_spec(simulation.spec_text), progress=True)
        written = write_outputs({**sources, **study.files(folder)})
    print_study(study)
    close_with(study.notes, written)
    say(f"Open {folder / 'report.html'} in a browser.")
