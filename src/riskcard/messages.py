"""What riskcard tells its user, as data. Each edge words a remedy in its own terms."""

import json
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self

# How much a note matters: a result may be wrong; the table was read in a way that may surprise; routine.
Level = Literal["warning", "change", "detail"]
_LEVELS = ("warning", "change", "detail")
# The command line has no option for these.
_SPEC_TABLES = ("types", "codes", "factors", "directions", "settings")
_SPEC_KEYS = ("base_rate", "skip_absent")


@dataclass(frozen=True)
class Remedy:
    """A setting that settles the matter.

    Parameters
    ----------
    purpose : str
        What the setting achieves, as the start of a sentence.
    setting : str
        A keyword of `fit`, `score` or `review`.
    value : optional
        What to set it to, where riskcard can tell.

    Examples
    --------
    >>> remedy = Remedy("Leave it out", "ignore", ["closed on"])
    >>> as_keyword(remedy), as_option(remedy)
    ("ignore=['closed on']", "--ignore 'closed on'")
    """

    purpose: str
    setting: str
    value: Any = None


Wording = Callable[[Remedy], str]


def as_keyword(remedy: Remedy) -> str:
    """For Python."""
    return f"the {remedy.setting}= keyword" if remedy.value is None else f"{remedy.setting}={remedy.value!r}"


def as_option(remedy: Remedy) -> str:
    """For the command line and the files that it writes."""
    if remedy.setting in _SPEC_TABLES:
        entries = ", ".join(f"{_toml(key)} = {_toml(value)}" for key, value in (remedy.value or {}).items())
        return f"{entries and entries + ' under '}[{remedy.setting}] in the spec"
    if remedy.setting in _SPEC_KEYS:
        return f"{remedy.setting}{f' = {_toml(remedy.value)}' * (remedy.value is not None)} in the spec"
    option = f"--{remedy.setting.replace('_', '-')}"
    if remedy.value is None:
        return option
    values = remedy.value if isinstance(remedy.value, list) else [remedy.value]
    return " ".join(f"{option} {shlex.quote(str(value))}" for value in values)


def _toml(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


class Note(str):
    """Something that the user should know. It is its own text, worded for Python.

    Parameters
    ----------
    text : str
        What was found, without the remedy.
    code : str
        The kind of finding, for programs. docs/messages.md lists them.
    columns : iterable of str
        The columns that it concerns.
    remedy : Remedy, optional
    level : {"warning", "change", "detail"}

    Examples
    --------
    >>> note = Note("'paid' may leak.", "possible_leak", ["paid"], Remedy("Leave it out", "ignore", ["paid"]))
    >>> print(note)
    'paid' may leak. Leave it out with ignore=['paid'].
    >>> print(note.worded(as_option))
    'paid' may leak. Leave it out with --ignore paid.
    """

    text: str
    code: str
    columns: tuple[str, ...]
    remedy: Remedy | None
    level: Level

    def __new__(
        cls,
        text: str,
        code: str,
        columns: Iterable[str] = (),
        remedy: Remedy | None = None,
        level: Level = "change",
    ) -> Self:
        note = super().__new__(cls, _sentences(text, remedy, as_keyword))
        note.text, note.code, note.columns, note.remedy, note.level = (
            text,
            code,
            tuple(columns),
            remedy,
            level,
        )
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.text, self.code, self.columns, self.remedy, self.level

    def worded(self, wording: Wording) -> str:
        """The text, and then the remedy as `as_keyword` or `as_option` spells it."""
        return _sentences(self.text, self.remedy, wording)

    def with_text(self, text: str) -> "Note":
        return Note(text, self.code, self.columns, self.remedy, self.level)


def _sentences(text: str, remedy: Remedy | None, wording: Wording) -> str:
    return text if remedy is None else f"{text} {remedy.purpose} with {wording(remedy)}."


def by_harm(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Each note once, the gravest first."""
    return tuple(sorted(dict.fromkeys(notes), key=lambda note: _LEVELS.index(note.level)))


def for_command(notes: Iterable[Note]) -> list[str]:
    return [note.worded(as_option) for note in notes]
