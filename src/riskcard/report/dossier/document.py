"""The dossier's sections in order, as a page or as data frames."""

from typing import Any

import polars as pl

from riskcard.report.dossier.blocks import Prompt, Section, Sheet
from riskcard.report.dossier.data import data_section
from riskcard.report.dossier.fairness import fairness_section
from riskcard.report.dossier.model import model_section
from riskcard.report.dossier.performance import performance_section
from riskcard.report.dossier.record import knowledge_section, limits_section, record_section
from riskcard.report.dossier.size import size_section
from riskcard.report.dossier.stability import stability_section
from riskcard.report.dossier.subject import Subject
from riskcard.report.overview import meaning
from riskcard.report.pages.dashboard import study_page
from riskcard.report.pages.model_view import ModelView, model_view
from riskcard.report.pages.rendering import document
from riskcard.report.summary import StudySummary, summarise_study
from riskcard.schema.frame_kinds import FrameKind
from riskcard.workflows.study import Study

_PURPOSE = Prompt(
    [
        "The author, the date, and the model's name and owner.",
        "Its purpose: who will use it, on whom, and for which decision.",
    ]
)


def sections(subject: Subject, view: ModelView) -> list[Section]:
    found = [data_section(subject), model_section(subject, view)]
    for write in (performance_section, stability_section, size_section, fairness_section, knowledge_section):
        found.append(write(subject))
    return [*found, limits_section(subject, found), record_section(subject)]


def dossier(study: Study, summary: StudySummary, view: ModelView) -> str:
    return document(
        "dossier.html",
        summary=summary,
        supported=study.supported,
        meaning=meaning(summary.roster),
        purpose=_PURPOSE,
        sections=sections(Subject(study, summary), view),
        nouns=study.portfolio.spec.nouns,
    )


def study_pages(study: Study) -> tuple[str, str]:
    """The dashboard and the dossier, which share the slow parts."""
    view = model_view(summary := summarise_study(study))
    return study_page(study, summary, view), dossier(study, summary, view)


def tables(study: Study) -> dict[str, Any]:
    """Each as the kind of frame that the study's scores are."""
    summary, records = summarise_study(study), dict[str, list[dict[str, Any]]]()
    for section in sections(Subject(study, summary), model_view(summary)):
        for block in section.blocks:
            if isinstance(block, Sheet):
                records.setdefault(block.key, []).extend(block.records())
    kind = FrameKind(FrameKind.of(study.scores).library)
    frames = {key: pl.DataFrame(rows, infer_schema_length=None) for key, rows in records.items() if rows}
    return {key: kind.table(frame.cast({pl.Null: pl.Float64}).to_dict()) for key, frame in frames.items()}
