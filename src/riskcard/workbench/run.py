"""One table and one spec, taken as far as they go: read, fitted, validated and drawn."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import polars as pl

from riskcard.core.fitted import FittedModel
from riskcard.errors import RiskcardError
from riskcard.messages import Note, by_harm
from riskcard.numerics.arrays import Floats, Ints
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.training import read_portfolio
from riskcard.report.overview import Overview, overview
from riskcard.report.roster import Roster
from riskcard.schema.spec import Spec
from riskcard.schema.spec_file import parse_spec
from riskcard.scorecard.bands import band_scale
from riskcard.views import page_of
from riskcard.workbench.columns import Glance, glance
from riskcard.workbench.jobs import Job
from riskcard.workbench.journal import Stage
from riskcard.workbench.pool import Pool
from riskcard.workflows.estimators import fit_estimator, with_able_method
from riskcard.workflows.study import Study, run_study
from riskcard.workflows.sure_doubts import without_sure_faults


@dataclass(frozen=True)
class DataFile:
    """Equal for as long as the file stays as it is."""

    path: Path
    stamp: tuple[int, int] | None

    @classmethod
    def at(cls, path: Path) -> "DataFile":
        try:
            status = path.stat()
        except OSError:
            return cls(path, None)
        return cls(path, (status.st_size, status.st_mtime_ns))


@dataclass(frozen=True, eq=False)
class Refit:
    """The risks of a model that need not have been validated yet."""

    roster: Roster
    overview: Overview
    rows: Ints  # those that the overview counts

    @classmethod
    def of(cls, portfolio: Portfolio, fitted: FittedModel, matrix: Floats) -> "Refit":
        roster = Roster(fitted, portfolio, matrix, band_scale(fitted, portfolio.spec.bands), pl.Series())
        return cls(roster, overview(roster), roster.current if len(roster.current) else roster.latest)


@dataclass(eq=False)
class Run:
    """Each part is None until its stage is reached."""

    text: str
    data: DataFile | None
    spec: Spec | None = None
    glance: Glance | None = None
    portfolio: Portfolio | None = None  # as it was read, before any challenge
    refit: Refit | None = None
    study: Study | None = None
    page: str | None = None
    jobs: dict[str, Job] = field(default_factory=dict)  # "fit", and then whatever else was asked for
    files: dict[str, bytes] = field(default_factory=dict)  # those made so far

    def __post_init__(self) -> None:
        with suppress(RiskcardError):  # `advance` meets it again, and reports it
            self.spec = parse_spec(self.text)

    @property
    def stage(self) -> Stage:
        return Stage(sum(part is not None for part in (self.glance, self.refit, self.study)))

    @property
    def error(self) -> Note | None:
        return self.jobs["fit"].error if "fit" in self.jobs else None

    @property
    def notes(self) -> tuple[Note, ...]:
        if self.study is not None:
            return self.study.notes
        if self.refit is not None:
            return by_harm(self.refit.roster.portfolio.notes)
        return () if self.glance is None else self.glance.notes

    def advance(self, job: Job, earlier: "Run | None", pool: Pool, reached: Callable[[], None]) -> None:
        """The steps of `riskcard.fit`, with one more fit ahead of the validation, to be shown meanwhile."""
        spec = self.spec or parse_spec(self.text)
        if self.data is None:
            return
        if earlier is not None and earlier.glance is not None and earlier._reading == self._reading:
            self.glance = earlier.glance
        else:
            self.glance = glance(self.data.path, spec)
            reached()
        job.begin("Fitting")
        self.portfolio = read_portfolio(self.data.path, spec)
        job.begin("Fitting")
        mended = without_sure_faults(with_able_method(self.portfolio))
        job.begin("Fitting")
        fitted = fit_estimator(mended).fitted_
        self.refit = Refit.of(mended, fitted, fitted.encode(mended.frame))
        job.begin("Validating")
        reached()
        study = pool.run(mended, partial(run_study, self.portfolio, progress=job.report))
        self.refit, self.study = Refit.of(study.portfolio, study.fitted, study.matrix), study
        job.begin("Drawing the dashboard")
        reached()
        self.page = pool.run(mended, partial(page_of, study))
        pool.warm(mended)

    def forget(self, name: str) -> None:
        if (job := self.jobs.pop(name, None)) is not None:
            job.stop()

    def stop(self) -> None:
        """Finished work is kept, in case of an undo."""
        for job in self.jobs.values():
            job.stop()
        self.jobs = {name: job for name, job in self.jobs.items() if job.done}

    @property
    def _reading(self) -> object:
        """What decides which sheet is read, and how."""
        return self.spec and (self.data, self.spec.file, self.spec.target)
