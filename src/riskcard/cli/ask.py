"""Put the most useful questions to an expert, and add the answers to the spec."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from riskcard.cli.options import DATA_HELP, add_data_options, portfolio_from
from riskcard.errors import RiskcardError, counted
from riskcard.report.console import announcing_compilation, note, printable, say

if TYPE_CHECKING:
    from riskcard.workflows.interview import Prompt

_REPLIES = {"": "skip", "s": "skip", "skip": "skip", "q": "quit", "quit": "quit"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--questions", type=int, default=20, metavar="N", help="stop after N (default: 20)")
    parser.add_argument(
        "--expert", metavar="NAME", help="who answers; an owner is asked about their own clients"
    )
    by_email = parser.add_mutually_exclusive_group()
    by_email.add_argument(
        "--form", type=Path, metavar="FILE.html", help="write the questions as a page to email"
    )
    by_email.add_argument(
        "--answers", metavar="FILE", help="take in what came back from a form; - to paste it"
    )
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.spec in (None, "-") or arguments.data == "-":
        raise RiskcardError("ask keeps the answers in the spec, so it needs DATA and --spec as files.")
    if arguments.answers is not None:
        _take_answers(arguments)
    elif arguments.form is not None:
        _write_form(arguments)
    else:
        _interview(arguments)


def _write_form(arguments: argparse.Namespace) -> None:
    from riskcard.report.pages.form import form_page
    from riskcard.tables.outputs import write_outputs
    from riskcard.workflows.forms import make_form

    if arguments.form.suffix.lower() not in (".html", ".htm"):
        raise RiskcardError(
            f"A form is a web page, so its name must end in .html, unlike {str(arguments.form)!r}."
        )
    with announcing_compilation():
        form = make_form(portfolio_from(arguments), arguments.expert, arguments.questions)
    note(*form.notes)
    write_outputs({arguments.form: form_page(form)}, [arguments.data, arguments.spec])
    asked = f"{counted(len(form.questions), 'question')} about {counted(len(form.clients), 'client')}"
    print(f"Wrote {printable(str(arguments.form))}: {asked}. Email it, and take the reply in with --answers.")


def _take_answers(arguments: argparse.Namespace) -> None:
    from riskcard.workflows.answer_code import read_reply
    from riskcard.workflows.forms import take_answers
    from riskcard.workflows.spec_editing import spec_text, write_spec

    portfolio, reply, path = portfolio_from(arguments), read_reply(arguments.answers), Path(arguments.spec)
    taken = take_answers(portfolio, before := spec_text(path), reply, arguments.expert)
    if taken.spec_text != before:
        write_spec(path, taken.spec_text)
    note(*taken.notes)
    print(printable(taken.summary))


def _interview(arguments: argparse.Namespace) -> None:
    from riskcard.workflows.interview import Interview
    from riskcard.workflows.spec_editing import append_statement
    from riskcard.workflows.sure_doubts import without_sure_faults

    with announcing_compilation():
        interview, saved = Interview(without_sure_faults(portfolio_from(arguments)), arguments.expert), 0
        note(*interview.notes)
        for number in range(1, arguments.questions + 1):
            if (prompt := interview.next()) is None:
                say("No question is left that would teach the model anything.")
                break
            _show(prompt, f"{number} of {arguments.questions}")
            if (reply := _reply(len(prompt.choices))) == "quit":
                break
            if reply != "skip":
                statement = interview.statement(prompt, int(reply) - 1)
                append_statement(Path(arguments.spec), statement)  # on disk before anything else happens
                interview.learn(statement)
                saved += 1
    print(f"\nAdded {counted(saved, 'answer')} to {printable(arguments.spec)}.")


def _show(prompt: "Prompt", progress: str) -> None:
    if prompt.levels:
        client = " in ".join(filter(None, [*prompt.names, *prompt.periods]))
        print(f"\nQuestion {progress}: where is {printable(client)} on {printable(prompt.label)}?\n")
        print(*(f"  [{k}] {printable(level)}" for k, level in enumerate(prompt.levels, 1)), sep="\n")
        return
    rows = [("", f"[1] {prompt.names[0]}", f"[2] {prompt.names[1]}"), *prompt.inputs]
    if any(prompt.periods):
        rows.insert(1, ("", prompt.periods[0] or "", prompt.periods[1] or ""))
    cells = [[printable(cell) for cell in row] for row in rows]
    name, first, second = (max(map(len, column)) for column in zip(*cells, strict=True))
    print(f"\nQuestion {progress}: which client is riskier on {printable(prompt.label)}?\n")
    for row in cells:
        print(f"  {row[0]:<{name}}   {row[1]:>{first}}   {row[2]:>{second}}")


def _reply(choices: int) -> str:
    numbers = [str(k + 1) for k in range(choices)]
    while True:
        try:
            typed = input(f"\n{', '.join(numbers)}, s to skip or q to quit: ").strip().lower()
        except (EOFError, KeyboardInterrupt):
            return "quit"
        if typed in (*numbers, *_REPLIES):
            return _REPLIES.get(typed, typed)
