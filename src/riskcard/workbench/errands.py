"""Work that is done only when the page asks: a question, a form, a comparison of methods, and a review."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from riskcard.portfolio.later import read_for_model
from riskcard.portfolio.portfolio import Portfolio
from riskcard.report.pages.form import form_page
from riskcard.workbench.jobs import Job
from riskcard.workbench.outputs import Made, call_list
from riskcard.workflows.comparison import compare_methods
from riskcard.workflows.forms import make_form
from riskcard.workflows.interview import Interview, Prompt
from riskcard.workflows.options import file_options
from riskcard.workflows.review import run_review
from riskcard.workflows.study import Study

NEW_CALLS, FORM = "review-calls.csv", "questions.html"


@dataclass(frozen=True, eq=False)
class Asking:
    interview: Interview
    prompt: Prompt | None  # None when no question is left

    @property
    def token(self) -> str:
        """An answer quotes it, so that a second click cannot answer the next question unseen."""
        return "" if self.prompt is None else repr((self.prompt.factor, sorted(self.prompt.clients)))


def ask(source: Portfolio | Interview, expert: str, skipped: Collection[str], job: Job) -> Asking:
    interview = source if isinstance(source, Interview) else Interview(source, expert)
    while (asking := Asking(interview, interview.next())).token in skipped:
        job.begin(job.task)
    return asking


def form(portfolio: Portfolio, expert: str, questions: int, job: Job) -> Made:
    made = make_form(portfolio, expert, questions)
    return Made(made, {FORM: form_page(made).encode()})


def compare(portfolio: Portfolio, job: Job) -> Made:
    return Made.of(compare_methods(portfolio, progress=job.report))


def review_later(study: Study, data: Path, options: dict[str, str | list[str]], job: Job) -> Made:
    """Where the table has no earlier period of its own, the one that was fitted to stands for that."""
    saved, trained = study.saved, study.portfolio
    reading = file_options({name: value for name, value in options.items() if name != "accept_shift"})
    later, accepted = read_for_model(data, saved, reading), [*options.get("accept_shift", ())]
    job.begin(job.task)
    earlier = None
    if later.ids is not None and not (later.periods is not None and later.clients.repeat):
        earlier = read_for_model(trained.source.path, saved, trained.spec.file)
        accepted += trained.spec.accept_shift
    result = run_review(saved, later, earlier, accepted)
    made = Made.of(result)
    if result.calls is not None:
        made.files.update(call_list(result.table, result.calls, NEW_CALLS))
    return made
