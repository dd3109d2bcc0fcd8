"""The work as it stands: the journal, the run of its present step, and what the last change did."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from threading import Condition
from typing import Any

from riskcard.errors import RiskcardError
from riskcard.evaluation.results import Validation
from riskcard.messages import Note
from riskcard.workbench import errands
from riskcard.workbench.effects import digest
from riskcard.workbench.jobs import Job
from riskcard.workbench.journal import Journal, Later, Stage, Step
from riskcard.workbench.outputs import Made
from riskcard.workbench.pool import Pool
from riskcard.workbench.run import DataFile, Refit, Run
from riskcard.workflows.forms import Taken
from riskcard.workflows.study import Study

_KEPT_RUNS = 4


@dataclass(frozen=True, eq=False)
class Refusal:
    """What was not done, and why. A remedy tries it again, with one more setting."""

    note: Note
    step: Step | None = None
    run: Run | None = None
    later: Later | None = None


@dataclass(frozen=True, eq=False)
class Change:
    """The last one, with what the page showed before it."""

    label: str = ""
    refit: Refit | None = None
    study: Study | None = None


class Bench:
    """Hold `lock` to read or change it. `tick` rises whenever the page would look different."""

    def __init__(self, journal: Journal, pool: Pool) -> None:
        self.journal, self.pool, self.lock, self.tick = journal, pool, Condition(), 0
        self.refusal: Refusal | None = None
        self.change = self._change_before = Change()
        self.asking: errands.Asking | None = None  # the latest, perhaps of an earlier run
        self.skipped: set[str] = set()
        self.comparison: Job | None = None
        self.taken: Taken | None = None  # the answers that last came in
        self.offered: Later | None = None  # for review, and not yet known to be fit for that
        self.run = Run("", None)
        self._recent: list[Run] = []
        with self.lock:
            self.start("")

    def touch(self) -> None:
        with self.lock:
            self.tick += 1
            self.lock.notify_all()

    def look(self) -> None:
        """Follows what other programs have done to the spec and the table."""
        if self.journal.follow_disk():
            self.refuse(None)
            self.start(self.journal.step.label)
            self._save()
        elif self._data() != self.run.data:
            self.start("The table changed")

    def push(self, label: str, text: str, data: str | None, stage: Stage | None = None) -> None:
        """Saves at once, and takes the step back if the work then gets less far than `stage`, or than now."""
        step = self.journal.step
        if (text, data) != (step.text, step.data):
            self.journal.push(Step(label, text, data, step.stage if stage is None else stage, on_trial=True))
            self.start(label)
        self.refuse(None)

    def refuse(self, refusal: Refusal | None) -> None:
        """A file that came with an earlier refusal is removed, unless it has found a use."""
        old, self.refusal = _data_of(self.refusal), refusal
        if old not in (_data_of(refusal), self.offered and self.offered.data):
            self.journal.discard(old)
        self.touch()

    def start(self, label: str) -> None:
        """Runs the journal's present step. All work on the last one gives way."""
        old, text, data = self.run, self.journal.step.text, self._data()
        old.stop()
        self._recent = [*(run for run in self._recent if run is not old), old][-_KEPT_RUNS:]
        self._recent = [run for run in self._recent if run.data == data]
        self._change_before = self.change
        self.change = Change(label, self._last("refit"), self._last("study"))
        finished = (run for run in self._recent if run.text == text and run.page and "fit" in run.jobs)
        self.run = run = next(finished, None) or Run(text, data)
        if run.page is None:
            work = partial(run.advance, earlier=old, pool=self.pool, reached=partial(self._reached, run))
            run.jobs["fit"] = Job("Reading the table", work, partial(self._ended, run)).start()
        else:
            self._reached(run)
        if self.comparison is not None and _compared(run) != _compared(old):
            self.comparison.stop()
            self.comparison = None
        self.touch()

    def shown(self, part: str) -> Any:
        """A part of the present run or, while that is on its way, of an earlier one on the same table."""
        own = getattr(self.run, part)
        return own if own is not None or self.run.error is not None else self._last(part)

    @property
    def busy(self) -> Job | None:
        jobs = [*self.run.jobs.values(), self.comparison]
        return next((job for job in reversed(jobs) if job is not None and not job.done), None)

    @property
    def tries(self) -> int:
        """How many different models of this outcome have had their accuracy shown."""
        return len(self.journal.record.tried.get(str(self.run.spec and self.run.spec.target), ()))

    def made(self, name: str) -> Made | None:
        job = self.comparison if name == "comparison" else self.run.jobs.get(name)
        return job.value if job is not None and job.done else None

    def ask(self, again: bool = False) -> None:
        run = self.run
        if run.refit is not None and (again or "question" not in run.jobs):
            source = self.asking.interview if again and self.asking else run.refit.roster.portfolio
            work = partial(errands.ask, source, self.journal.record.expert, frozenset(self.skipped))
            run.jobs["question"] = self._errand("Choosing a question", work, self._asked)

    def answer_as(self, expert: str) -> None:
        """Each expert has questions of their own."""
        self.journal.record.expert, self.asking, self.skipped = expert, None, set()
        for run in (self.run, *self._recent):
            run.forget("question")
        self._save()
        self.touch()

    def make_form(self, expert: str, questions: int) -> None:
        if self.run.portfolio is not None:
            self.run.forget("form")
            work = partial(errands.form, self.run.portfolio, expert, questions)
            self.run.jobs["form"] = self._errand("Choosing questions", work, lambda _: None)

    def compare(self) -> None:
        if self.run.portfolio is not None and self.run.study is not None:
            if self.comparison is not None:
                self.comparison.stop()
            work = partial(errands.compare, self.run.portfolio)
            self.comparison = self._errand("Comparing methods", work, self._compared)

    def review(self) -> None:
        """Of the table on offer, or else of the one that was last reviewed."""
        run, later = self.run, self.offered or self.journal.record.later
        name = "review" if self.offered is None else "offered"
        if later is not None and run.study is not None and name not in run.jobs:
            work = partial(errands.review_later, run.study, self.journal.path(later.data), later.options)
            run.jobs[name] = self._errand("Reviewing", work, partial(self._reviewed, later))

    def offer(self, later: Later) -> None:
        self.run.forget("offered")
        self.offered = later
        self.refuse(None)
        self.review()

    def close(self) -> None:
        with self.lock:
            self.run.stop()
            if self.comparison is not None:
                self.comparison.stop()
            self.refuse(None)
        self.pool.close()

    def _errand(self, task: str, work: Callable[[Job], Any], then: Callable[[Job], None]) -> Job:
        def ended(job: Job) -> None:
            with self.lock:
                if not job.stopped:
                    job.done = True
                    then(job)
                    self.touch()

        self.touch()
        return Job(task, work, ended).start()

    def _asked(self, job: Job) -> None:
        self.asking = job.value

    def _compared(self, job: Job) -> None:
        if job.value is not None:
            self._count(*(standing.validation for standing in job.value.result.comparison.standings))

    def _reviewed(self, later: Later, job: Job) -> None:
        if later is not self.offered:
            return
        self.offered = None
        del self.run.jobs["offered"]
        if job.error is not None:
            self.refuse(Refusal(job.error, later=later))
            return
        for run in (self.run, *self._recent):
            run.forget("review")
        old, self.journal.record.later, self.run.jobs["review"] = self.journal.record.later, later, job
        self._save()
        self.journal.discard(old.data if old else None)

    def _reached(self, run: Run) -> None:
        with self.lock:
            if run is self.run:
                if run.study is not None:
                    step = self.journal.step
                    step.stage, step.on_trial, step.auc = run.stage, False, run.study.validation.auc.estimate
                    self._count(run.study.validation)
                self.touch()

    def _ended(self, run: Run, job: Job) -> None:
        with self.lock:
            if job.stopped:
                return
            job.done, step = True, self.journal.step
            if job.error is not None and step.on_trial and run.stage < step.stage and self.journal.done[:-1]:
                with suppress(RiskcardError):  # an editor has changed the spec meanwhile, so it stays
                    self._take_back(Refusal(job.error, step, run))
            else:
                step.stage, step.on_trial = run.stage, False
            self.touch()

    def _take_back(self, refusal: Refusal) -> None:
        change = self._change_before
        self.journal.take_back()
        self.start("")
        self.change = change if change.label == self.journal.step.label else Change()
        self.refuse(refusal)

    def _count(self, *validations: Validation) -> None:
        tried = self.journal.record.tried.setdefault(str(self.run.spec and self.run.spec.target), [])
        tried[:] = dict.fromkeys([*tried, *map(digest, validations)])
        self._save()

    def _save(self) -> None:
        try:
            self.journal.save()
        except RiskcardError as error:
            self.refuse(Refusal(error.note))

    def _data(self) -> DataFile | None:
        data = self.journal.step.data
        return None if data is None else DataFile.at(self.journal.path(data))

    def _last(self, part: str) -> Any:
        parts = (getattr(run, part) for run in reversed(self._recent) if run.error is None)
        return next((found for found in parts if found is not None), None)


def _data_of(refusal: Refusal | None) -> str | None:
    source = refusal and (refusal.step or refusal.later)
    return source.data if source else None


def _compared(run: Run) -> object:
    """All that a comparison rests on. Taking up one of its methods leaves it standing."""
    return run.data, run.spec and run.spec.model_copy(update={"method": "", "settings": {}}).model_dump()
