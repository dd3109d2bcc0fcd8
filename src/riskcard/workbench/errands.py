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
from riskcard.workflows.review import review, run_review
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
    result = review(study, data, **options)  # type: ignore[arg-type]
    job.begin(job.task)
    if result.changes is None and result.portfolio.ids is not None:
        earlier = read_for_model(study.portfolio.source.path, study.saved, study.portfolio.spec.file)
        accepted = [*options.get("accept_shift", ()), *study.portfolio.spec.accept_shift]
        result = run_review(study.saved, result.portfolio, earlier, accepted)
    made = Made.of(result)
    if result.calls is not None:
        made.files.update(call_list(result.table, result.calls, NEW_CALLS))
    return made
