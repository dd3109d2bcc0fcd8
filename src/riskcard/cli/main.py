"""The entry point. Commands import the library inside `run`, so that `--help` is instant."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from riskcard.errors import RiskcardError
from riskcard.messages import as_option
from riskcard.report.console import say

COMMANDS = ("demo", "open", "init", "fit", "score", "compare", "ask", "review", "export")

# What a shell reports for a program that Ctrl-C or a closed pipe has ended.
_INTERRUPTED, _BROKEN_PIPE = 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RiskcardError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"riskcard {version('riskcard')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="riskcard",
        description="Risk scorecards from a small spreadsheet and what your colleagues know.",
        epilog="Start with `riskcard open` or `riskcard demo`. Each command has its own --help.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", title="commands")
    for name in COMMANDS:
        module = import_module(f"riskcard.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a client's name must not stop a plain terminal
    try:
        arguments = build_parser().parse_args(argv)
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again on exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        say("riskcard: Interrupted.")
        return _INTERRUPTED
    except RiskcardError as error:
        say(f"riskcard: {error.note.worded(as_option)}")
        return 2
    except OSError as error:
        place = "" if error.filename is None else f": {str(error.filename)!r}"
        say(f"riskcard: {error.strerror or error}{place}.")
        return 2
    return 0


def _end(number: int, _: object) -> None:
    """Leaves by way of every `finally`, so that unfinished files are removed. A second signal lets it."""
    if not isinstance(sys.exception(), SystemExit):
        raise SystemExit(128 + number)


def program() -> int:
    """`main` as a whole process, where searching the imported libraries for garbage would cost much."""
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _end)
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status
