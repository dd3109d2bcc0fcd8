"""The files that the page offers. They are made in memory, and no other file is ever served."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl

from riskcard.export.sql import DIALECTS, card_sql
from riskcard.export.workbook import card_workbook
from riskcard.tables.outputs import write_outputs
from riskcard.workbench.run import Run
from riskcard.workflows.calls import AHEAD, Calls
from riskcard.workflows.files import STUDY_FILES

CALLS, EVERYTHING = "calls.csv", "results.zip"
QUERIES = {dialect: f"card-{dialect}.sql" for dialect in DIALECTS}
_REASONS = ("reason_1", "reason_2", "reason_3", "flags", "line")

Writer = Callable[[Path], object]


@dataclass(frozen=True, eq=False)
class Made:
    """A comparison, a review or a form, with its files."""

    result: Any
    files: dict[str, bytes]

    @classmethod
    def of(cls, result: Any) -> "Made":
        return cls(result, _written(result.write))


def _written(write: Writer) -> dict[str, bytes]:
    """By way of a folder, so that each is the very file that the command writes."""
    with TemporaryDirectory(prefix="riskcard-") as folder:
        write(Path(folder))
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def call_list(scores: pl.DataFrame, calls: Calls, name: str = CALLS) -> dict[str, bytes]:
    """Each owner's clients together, with only what a caller needs. scores.csv has the rest."""
    whose = scores.columns[: scores.columns.index("risk")]
    wanted = ("owner", "call", *whose, "risk", AHEAD, "band", "value_at_risk", "override", *_REASONS)
    scores = scores.with_columns(risk=calls.risks) if calls.basis == "likeness" else scores
    rows = scores[[*chain(*calls.by_owner.values())]].select(c for c in wanted if c in scores.columns)
    rows = rows.with_columns(pl.col("^risk(_ahead)?$").round(3), pl.col("^value_at_risk$").round(2))
    return _written(lambda folder: write_outputs({folder / name: rows}))


def _card(name: str, export: Callable[[], str | bytes]) -> dict[str, bytes]:
    return _written(lambda folder: write_outputs({folder / name: export()}))


def makers(run: Run) -> dict[str, Callable[[], dict[str, bytes]]]:
    """For each file that a finished run offers, what makes it, perhaps along with others."""
    study = run.study
    if study is None or (page := run.page) is None:
        return {}
    found: dict[str, Callable[[], dict[str, bytes]]] = {}
    if study.calls is not None:
        found[CALLS] = partial(call_list, study.table, study.calls)
    found |= dict.fromkeys(STUDY_FILES, partial(_written, study.write))
    found["report.html"] = lambda: {"report.html": page.encode()}
    found["spec.toml"] = lambda: {"spec.toml": run.text.encode()}
    if study.fitted.card is not None:
        found["card.xlsx"] = partial(_card, "card.xlsx", partial(card_workbook, study.saved))
        for dialect, name in QUERIES.items():
            found[name] = partial(_card, name, partial(card_sql, study.saved, dialect))
    return found


def output(run: Run, name: str, more: dict[str, bytes]) -> bytes | None:
    """`more` are the files of a comparison and a review."""
    if name == EVERYTHING and run.page is not None:
        return _archive(run, more)
    if name not in run.files and (make := makers(run).get(name)) is not None:
        run.files |= make()
    return run.files.get(name)


def _archive(run: Run, more: dict[str, bytes]) -> bytes:
    """All that the run offers, and `more`."""
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED, compresslevel=1) as bundle:
        for name in dict.fromkeys([*makers(run), *more]):
            if (file := more.get(name) or output(run, name, more)) is not None:
                bundle.writestr(name, file)
    return content.getvalue()
