"""What the page's buttons do."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import ConfigDict, NonNegativeInt, validate_call

from riskcard.errors import RiskcardError, unknown
from riskcard.schema.spec_file import parse_spec
from riskcard.schema.text import as_text
from riskcard.workbench.bench import Bench, Refusal
from riskcard.workbench.changes import CHANGES, Editor
from riskcard.workbench.journal import Later, Stage, changed_elsewhere
from riskcard.workbench.settings import setting_named
from riskcard.workbench.spec_text import SpecText
from riskcard.workflows.answer_code import read_reply
from riskcard.workflows.forms import take_answers
from riskcard.workflows.simulation import simulate
from riskcard.workflows.spec_editing import with_statements

_ACTIONS: dict[str, Callable[..., None]] = {}
# These leave the spec alone, so a page that lags may ask for them.
_HARMLESS = ("dismiss", "skip", "expert", "form", "compare", "stop")


def _offered(function: Callable[..., None]) -> Callable[..., None]:
    _ACTIONS[function.__name__] = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
    return function


def act(bench: Bench, name: str, fields: dict[str, Any], revision: str) -> None:
    """Whatever is refused leaves the work as it was, and the page says why."""
    with bench.lock:
        try:
            bench.look()
            if revision != bench.journal.revision and name not in _HARMLESS:
                raise changed_elsewhere()
            if name in CHANGES:
                _change(bench, name, **fields)
            elif name in _ACTIONS:
                _ACTIONS[name](bench, **fields)
            else:
                raise unknown("action", name, [*CHANGES, *_ACTIONS])
        except RiskcardError as error:
            bench.refuse(Refusal(error.note))


def take_file(bench: Bench, file: Path, name: str, use: str) -> None:
    """As the table to fit to, a later one to review, or the answers to a form."""
    with bench.lock:
        try:
            bench.look()
            if use == "answers":
                answers(bench, read_reply(file))
            elif use == "review":
                bench.offer(Later(bench.journal.keep(file, name)))
            else:
                _open(bench, bench.journal.keep(file, name))
        except RiskcardError as error:
            bench.refuse(Refusal(error.note))


def _open(bench: Bench, data: str) -> None:
    step = bench.journal.step
    bench.push(f"Opened {Path(data).name}", step.text, data, max(step.stage, Stage.READ))


def _change(bench: Bench, name: str, /, retry: bool = False, **fields: Any) -> None:
    """With `retry` it builds on what was last refused."""
    refusal = bench.refusal if retry else None
    if refusal is not None and refusal.later is not None:
        bench.offer(_with_option(refusal.later, **fields))
        return
    refused = refusal and refusal.step
    step, run = refused or bench.journal.step, refusal and refusal.run
    glance = run.glance if run else bench.shown("glance")
    spec = SpecText(step.text, glance.columns if glance else ())
    label = CHANGES[name](Editor(spec, glance), **fields)
    parse_spec(text := spec.text)
    bench.push(f"{step.label}; {label}" if refused else label, text, step.data, step.stage)


@validate_call
def _with_option(later: Later, setting: str, value: str | list[str], typed: bool = False) -> Later:
    """A later table has a style of its own, so its options stay out of the spec."""
    if (found := setting_named(setting)) is not None and found.kind == "list":
        value = [*later.options.get(setting, ()), *([value] if isinstance(value, str) else value)]
    return replace(later, options=later.options | {setting: value})


@_offered
def undo(bench: Bench) -> None:
    _go(bench, -1, f"Undone: {bench.journal.step.label}")


@_offered
def redo(bench: Bench) -> None:
    _go(bench, 1, next((step.label for step in bench.journal.undone), ""))


def _go(bench: Bench, by: int, label: str) -> None:
    step = bench.journal.step
    bench.journal.go(by)
    if bench.journal.step is not step:
        bench.start(label)
    bench.refuse(None)


@_offered
def dismiss(bench: Bench) -> None:
    bench.refuse(None)


@_offered
def afresh(bench: Bench, refused: bool = False) -> None:
    """An empty spec, for the table that was last refused or else the present one."""
    data = ((refused and bench.refusal and bench.refusal.step) or bench.journal.step).data
    if data is not None:
        bench.journal.set_aside()
        bench.push(f"Started afresh with {Path(data).name}", "", data, Stage.READ)


@_offered
def review_instead(bench: Bench) -> None:
    """The table that was last refused."""
    if bench.refusal and bench.refusal.step and bench.refusal.step.data:
        bench.offer(Later(bench.refusal.step.data))


@_offered
def demo(bench: Bench) -> None:
    if bench.journal.step.text.strip():
        bench.journal.set_aside()
    simulation = simulate(0, plain=True)
    with TemporaryDirectory(prefix="riskcard-") as folder:
        simulation.table.write_csv(file := Path(folder, "table"))
        data = bench.journal.keep(file, "simulated.csv")
    bench.push("Opened the simulated demo", simulation.spec_text, data)


@_offered
def answer(bench: Bench, token: str, choice: NonNegativeInt) -> None:
    job, step = bench.run.jobs.get("question"), bench.journal.step
    if job is None or not job.done or (asking := job.value) is None or not token or asking.token != token:
        return
    if choice < len(asking.prompt.choices):
        statement = asking.interview.statement(asking.prompt, choice)
        label = str(replace(statement, factor=asking.prompt.label))
        bench.push(label, with_statements(step.text, [statement]), step.data)


@_offered
def expert(bench: Bench, value: str) -> None:
    bench.answer_as(as_text(value))


@_offered
def form(bench: Bench, expert: str, questions: int) -> None:
    bench.make_form(expert, questions)


@_offered
def answers(bench: Bench, text: str) -> None:
    """What came back from a form."""
    if (portfolio := bench.shown("portfolio")) is None:
        raise RiskcardError("Answers can be taken in once the table has been fitted.")
    step, bench.taken = bench.journal.step, None
    bench.taken = taken = take_answers(portfolio, step.text, text)
    bench.push(taken.summary.rstrip("."), taken.spec_text, step.data)


@_offered
def skip(bench: Bench, token: str) -> None:
    job = bench.run.jobs.get("question")
    if job is not None and job.done and job.value is not None and token and job.value.token == token:
        bench.skipped.add(token)
        bench.asking = job.value
        bench.ask(again=True)


@_offered
def compare(bench: Bench) -> None:
    bench.compare()


@_offered
def stop(bench: Bench) -> None:
    if bench.comparison is not None and not bench.comparison.done:
        bench.comparison.stop()
        bench.comparison = None
        bench.touch()


@_offered
def fit_later(bench: Bench) -> None:
    """The table under review becomes the one to fit to."""
    if (later := bench.journal.record.later) is not None:
        _open(bench, later.data)
