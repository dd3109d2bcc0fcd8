"""The page's views, drawn on the server with the dashboard's own parts."""

import json
import re
import shlex
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import count
from pathlib import Path
from typing import Any, Literal
from weakref import WeakKeyDictionary

from jinja2 import ChoiceLoader, Environment, PackageLoader

from riskcard.messages import Note, Remedy, as_option
from riskcard.portfolio.labels import MOST_CLASSES
from riskcard.report.overview import meaning
from riskcard.report.pages.rendering import templates
from riskcard.report.words import in_nouns
from riskcard.schema.spec import Spec
from riskcard.scorecard.scores import has_risk
from riskcard.workbench import boards, effects, outputs
from riskcard.workbench.bench import Bench
from riskcard.workbench.changes import REWRITTEN, remedy_words
from riskcard.workbench.columns import Glance, sheets
from riskcard.workbench.settings import OUTCOMES, Setting, all_settings, setting_at, setting_named

ViewName = Literal["data", "results", "adjust", "questions", "outputs", "comparison", "review"]

_FOR_A_REVIEW = ("file", "accept_shift")
_ENCODINGS = ("utf-8", "windows-1252", "windows-1250", "windows-1251", "utf-16", "shift_jis", "gb18030")
_SEPARATORS = {",": "Comma", ";": "Semicolon", "tab": "Tab", "|": "Bar", " ": "Space"}
_versions: WeakKeyDictionary[object, int] = WeakKeyDictionary()
_numbers = count(1)


@dataclass(frozen=True)
class Offer:
    """A remedy as a control: a button where its value is known, and otherwise a way to give one."""

    lead: str
    button: str
    setting: Setting
    value: Any


@cache
def _templates(nouns: tuple[str, str]) -> Environment:
    """With the dashboard's filters and macros."""
    shared = templates(nouns)
    assert shared.loader is not None
    return shared.overlay(loader=ChoiceLoader([PackageLoader(__package__), shared.loader]), auto_reload=False)


def shell(largest_upload: int) -> str:
    return _templates(Spec().nouns).get_template("shell.html").render(largest_upload=largest_upload)


def news(bench: Bench, view: ViewName, tick: int) -> dict[str, Any]:
    """Where the work stands and, unless the page has seen this tick, the view. Hold the bench's lock."""
    if view == "questions":
        bench.ask()
    elif view in ("outputs", "review") or bench.offered is not None:
        bench.review()
    progress = bench.busy and bench.busy.progress
    return {
        "tick": bench.tick,
        "revision": bench.journal.revision,
        "stage": bench.run.stage.name.lower(),
        "doing": progress and (str(progress) if progress.total else progress.task),
        "share": progress.done / progress.total if progress and progress.total else None,
        "html": None if tick == bench.tick else _draw(bench, view, bench.tick),
    }


@lru_cache(1)  # an action's answer and the waiting request for news both want it
def _draw(bench: Bench, view: ViewName, tick: int) -> str:
    page = Page(bench)
    return _templates(page.spec.nouns).get_template("bench.html").render(page=page, view=view, bench=bench)


class Page:
    """What the templates ask of the bench. While a change is at work, the last results stay on view."""

    def __init__(self, bench: Bench) -> None:
        self._bench, self.run, self.journal = bench, bench.run, bench.journal
        self.spec: Spec = self.run.spec or Spec()
        self.glance: Glance | None = bench.shown("glance")
        self.refit, self.study = bench.shown("refit"), bench.shown("study")
        self.portfolio = self.refit.roster.portfolio if self.refit else self.run.portfolio
        self.settings, self.boards, self.outputs = all_settings(), boards, outputs
        self._stated = self.spec.model_dump(mode="json", exclude_defaults=True)

    @property
    def notes(self) -> tuple[Note, ...]:
        earlier = self.run.study is None and self.study is not None
        return self.study.notes if earlier else self.run.notes

    @property
    def moves(self) -> effects.Moves | None:
        before, after = self._bench.change.refit, self.run.refit
        return effects.moves(before, after) if before and after else None

    @property
    def gain(self) -> effects.Gain | None:
        before, after = self._bench.change.study, self.run.study
        return effects.gain(before.validation, after.validation) if before and after else None

    @property
    def has_risk(self) -> bool:
        return self.refit is not None and has_risk(self.refit.roster.fitted)

    @property
    def command(self) -> str:
        options = Remedy("", "spec", self.journal.spec), Remedy("", "out", "results")
        data = shlex.quote(str(self.run.data and self.run.data.path))
        return f"riskcard fit {data} {' '.join(map(as_option, options))}"

    @property
    def draft(self) -> str:
        """The spec's text or, so that it can be mended, a text that was typed and refused."""
        refused = self._bench.refusal and self._bench.refusal.step
        return refused.text if refused and refused.label == REWRITTEN else self.run.text

    @property
    def method(self) -> str:
        return self.spec.method if self.run.refit is None else self.run.refit.roster.fitted.method

    @cached_property
    def opposed(self) -> tuple[str, ...]:
        """The inputs whose stated direction the data oppose."""
        findings = self.run.refit and self.run.refit.roster.fitted.predictor.findings()
        return findings.contrary_directions if findings else ()

    @property
    def meaning(self) -> str:
        return meaning(self.refit.roster) or ""

    @property
    def event(self) -> str | None:
        """As it was found, where the spec names none."""
        fitted = self.refit.roster.fitted if self.has_risk else None
        return fitted and f"{fitted.classes[fitted.positive]}, as found"

    def version(self, thing: object) -> int:
        """Changes when a framed page does."""
        return _versions.setdefault(thing, next(_numbers))

    def name(self, data: str) -> str:
        return Path(data).name

    def text(self, note: Note) -> str:
        """Where the outcome is missing, the page offers the columns and need not list them."""
        return (
            "The model needs an outcome."
            if note.code == "no_target"
            else in_nouns(note.text, self.spec.nouns)
        )

    def key(self, *place: str) -> str:
        """The name of a setting's field."""
        return json.dumps(place)

    def stated(self, *place: str) -> Any:
        found: Any = self._stated
        for name in place:
            found = found.get(name) if isinstance(found, dict) else None
        return found

    def setting(self, *place: str) -> Setting:
        return self.with_choices(setting_at(*place))

    def with_choices(self, setting: Setting) -> Setting:
        return self._with_choices(setting, self.glance, self.spec.target)

    def offer(self, note: Note, retry: bool = False) -> Offer | None:
        """None where no setting of the spec is the remedy."""
        refusal = self._bench.refusal if retry else None
        if (remedy := note.remedy) is None or (setting := setting_named(remedy.setting)) is None:
            return None
        glance, purpose = self.glance, in_nouns(remedy.purpose, self.spec.nouns).rstrip(",")
        if refusal is not None and (source := refusal.step or refusal.later) is not None:
            if refusal.later is not None and setting.place[0] not in _FOR_A_REVIEW:
                return None
            glance = refusal.run.glance if refusal.run else None
            if setting.name == "sheet" and source.data is not None:
                names = sheets(self.journal.path(source.data))
                setting = replace(setting, choices=dict(zip(names, names, strict=True)))
        if remedy.value is None:
            target = next(iter(note.columns), self.spec.target)
            return Offer(purpose, "", self._with_choices(setting, glance, target), None)
        if condition := re.fullmatch(r"((?:If|To) .*), [^,]*", purpose):
            return Offer(condition[1], remedy_words(setting, remedy.value), setting, remedy.value)
        if setting.name in ("types", "accept_shift"):
            return Offer("", purpose, setting, remedy.value)
        return Offer(purpose, remedy_words(setting, remedy.value), setting, remedy.value)

    def _with_choices(self, setting: Setting, glance: Glance | None, target: str | None) -> Setting:
        """Those that only the table can give."""
        names: Any = ()
        if setting.name == "separator":
            return replace(setting, choices=_SEPARATORS)
        if setting.name == "encoding":
            names = _ENCODINGS
        elif setting.place == ("overrides", "band"):
            names = self.spec.bands.names
        elif setting.name == "sheet" and not setting.choices:
            names = glance.sheets if glance else sheets(self.run.data.path) if self.run.data else ()
        elif setting.place[0] in OUTCOMES and glance is not None and target in glance.columns:
            column = glance.columns[target]
            names = column.values if column.distinct <= MOST_CLASSES and not column.holds_dates else ()
            names = [name for name in names if setting.name == "event" or name != str(self.spec.event)]
        elif setting.names_columns and setting.kind != "text" and self.portfolio is not None:
            names = self.portfolio.inputs.columns
        elif setting.names_columns and glance is not None:
            names = glance.columns
        return replace(setting, choices={name: name for name in names}) if names else setting
