"""Write a simulated portfolio and its spec, and fit a model to them."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import riskcard
from riskcard.errors import RiskcardError
from riskcard.report.console import announcing_compilation, close_with, say
from riskcard.workflows.files import STUDY_FILES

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
    from riskcard.report.terminal import print_study
    from riskcard.schema.spec_file import parse_spec
    from riskcard.tables.outputs import ELSEWHERE, check_outputs, write_outputs

    folder, simulation = arguments.out, riskcard.simulate(0, plain=True)
    sources = {folder / DATA: simulation.table.write_csv(), folder / SPEC: simulation.spec_text}
    check_outputs([*sources, *(folder / name for name in STUDY_FILES)], [])
    for path, text in sources.items():
        if path.exists() and path.read_bytes() != text.encode():
            problem = f"{str(path)!r} is not the demo's own, or has been edited."
            raise RiskcardError(problem, "cannot_write", (), ELSEWHERE)
    say("The demo's clients and its experts' statements are simulated.")
    with TemporaryDirectory() as scratch, announcing_compilation():
        data = Path(scratch, DATA)
        data.write_bytes(sources[folder / DATA].encode())
        study = riskcard.fit(data, spec=parse_spec(simulation.spec_text), progress=True)
        written = write_outputs({**sources, **study.files(folder)})
    print_study(study)
    close_with(study.notes, written)
    say(f"Open {folder / 'report.html'} in a browser.")
