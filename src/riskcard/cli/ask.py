"""Put the most useful questions to an expert, and add the answers to the spec."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from riskcard.cli.options import DATA_HELP, add_data_options, portfolio_from
from riskcard.errors import RiskcardError, counted
from riskcard.report.console import announcing_compilation, note, printable, say

if TYPE_CHECKING:
    from riskcard.workflows.interview import Prompt

_REPLIES = {"1": "1", "2": "2", "": "skip", "s": "skip", "skip": "skip", "q": "quit", "quit": "quit"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--questions", type=int, default=20, metavar="N", help="stop after N (default: 20)")
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.spec in (None, "-") or arguments.data == "-":
        raise RiskcardError("ask reads answers from standard input, so it needs DATA and --spec as files.")

    from riskcard.workflows.doubts import without_sure_faults
    from riskcard.workflows.interview import Interview
    from riskcard.workflows.spec_editing import append_statement

    with announcing_compilation():
        interview, saved = Interview(without_sure_faults(portfolio_from(arguments))), 0
        note(*interview.notes)
        for number in range(1, arguments.questions + 1):
            if (prompt := interview.next()) is None:
                say("No question is left that would teach the model anything.")
                break
            _show(prompt, f"{number} of {arguments.questions}")
            if (reply := _reply()) == "quit":
                break
            if reply != "skip":
                statement = interview.statement(prompt, int(reply) - 1)
                append_statement(Path(arguments.spec), statement)  # on disk before anything else happens
                interview.learn(statement)
                saved += 1
    print(f"\nAdded {counted(saved, 'answer')} to {printable(arguments.spec)}.")


def _show(prompt: "Prompt", progress: str) -> None:
    rows = [("", f"[1] {prompt.clients[0]}", f"[2] {prompt.clients[1]}"), *prompt.inputs]
    if any(prompt.periods):
        rows.insert(1, ("", prompt.periods[0] or "", prompt.periods[1] or ""))
    cells = [[printable(cell) for cell in row] for row in rows]
    name, first, second = (max(map(len, column)) for column in zip(*cells, strict=True))
    print(f"\nQuestion {progress}: which client is riskier on {printable(prompt.label)}?\n")
    for row in cells:
        print(f"  {row[0]:<{name}}   {row[1]:>{first}}   {row[2]:>{second}}")


def _reply() -> str:
    while True:
        try:
            typed = input("\n1, 2, s to skip or q to quit: ").strip().lower()
        except (EOFError, KeyboardInterrupt):
            return "quit"
        if typed in _REPLIES:
            return _REPLIES[typed]
