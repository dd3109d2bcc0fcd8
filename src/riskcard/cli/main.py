"""The entry point. Commands import the library inside `run`, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from riskcard.errors import RiskcardError

COMMANDS = ("demo", "init", "fit", "score", "compare", "ask", "review", "export")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="riskcard")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"riskcard.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
    except RiskcardError as error:
        print(f"riskcard: {error}", file=sys.stderr)
        return 2
    return 0
