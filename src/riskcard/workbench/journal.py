"""The work on disk: the spec, and beside it the steps that led there and the files that were dropped."""

import hashlib
import os
import re
import shutil
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from riskcard.errors import RiskcardError
from riskcard.tables import limits
from riskcard.tables.outputs import Content, check_outputs, write_outputs
from riskcard.tables.source import text_encoding
from riskcard.tables.staging import writing
from riskcard.tables.write import replacing

MOST_STEPS = 200
_ELSEWHERE = "Edited outside this page"


class Stage(IntEnum):
    """How far a table and a spec can be taken."""

    NOTHING = 0
    READ = 1
    FITTED = 2
    VALIDATED = 3


@dataclass
class Step:
    label: str  # what led here
    text: str  # of the spec
    data: str | None  # the table's path, from the spec's folder
    stage: Stage = Stage.NOTHING  # that it reached or, while on trial, has to reach
    on_trial: bool = False  # it is taken back if it falls short
    auc: float | None = None


@dataclass
class Later:
    """A table to review."""

    data: str
    options: dict[str, str | list[str]] = field(default_factory=dict)


@dataclass
class _Record:
    steps: list[Step]
    position: int = 0
    given: str | None = None  # the table that the command last named
    later: Later | None = None
    expert: str = ""  # who answers on the page
    tried: dict[str, list[str]] = field(default_factory=dict)  # by outcome: a digest of each validation


_FORMAT = TypeAdapter(_Record)


class Journal:
    """The spec's file has the last word: whatever is found in it becomes a step."""

    def __init__(self, spec: Path, data: Path | None) -> None:
        self.spec = spec.absolute()
        self.folder = self.spec.with_name(f"{self.spec.stem}.workbench")
        self._file = self.folder / "journal.json"
        check_outputs([self.spec, self._file], [data])
        self._seen: bytes | None = None  # in the spec's file, when last read or written
        self._text = ""  # what those bytes say
        self._undone: list[Step] = []  # what the latest step displaced
        given, text = None if data is None else self._relative(data), self._read_spec()
        self.record = self._read_record() or _Record([Step("Opened", text, given)], given=given)
        if text != self.step.text:
            self.push(Step(_ELSEWHERE, text, self.step.data))
        if data is not None and given != self.record.given:
            self.record.given = given
            self.push(Step(f"Opened {data.name}", text, given))

    @property
    def step(self) -> Step:
        return self.record.steps[self.record.position]

    @property
    def done(self) -> list[Step]:
        return self.record.steps[: self.record.position + 1]

    @property
    def undone(self) -> list[Step]:
        return self.record.steps[self.record.position + 1 :]

    @property
    def revision(self) -> str:
        """A change must quote this, so that nobody changes what they have not seen."""
        return hashlib.sha256(f"{self.step.data}\0{self.step.text}".encode()).hexdigest()[:16]

    def path(self, data: str) -> Path:
        return Path(os.path.normpath(self.spec.parent / data))

    def follow_disk(self) -> bool:
        """Whether another program had changed the spec."""
        if self._spec_bytes() == self._seen or (text := self._read_spec()) == self.step.text:
            return False
        steps = [*self.done, Step(_ELSEWHERE, text, self.step.data)]
        self.record.steps, self.record.position = steps, len(steps) - 1
        return True

    def push(self, step: Step) -> None:
        undone, steps = self.undone, [*self.done, step][-MOST_STEPS:]
        self._move(steps, len(steps) - 1)
        self._undone = undone

    def take_back(self) -> None:
        """As if the present step had never been made."""
        steps = self.done[:-1]
        self._move([*steps, *(self.undone or self._undone)], len(steps) - 1)
        self._undone = []

    def go(self, by: int) -> None:
        if 0 <= (position := self.record.position + by) < len(self.record.steps):
            self.record.steps[position].on_trial = False
            self._move(self.record.steps, position)

    def save(self) -> None:
        self._move(self.record.steps, self.record.position, with_spec=False)

    def keep(self, file: Path, name: str) -> str:
        """Copies a file in, under the last part of its name. One with other content is never replaced."""
        name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).strip(". ")
        name = name.encode(errors="replace")[-200:].decode(errors="ignore") or "table"
        with file.open("rb") as stream:
            folder = self.folder / hashlib.file_digest(stream, "sha256").hexdigest()[:12]
        self._make_folder()
        if not (folder / name).exists():
            with replacing(folder / name) as draft:
                shutil.copyfile(file, draft)
        return self._relative(folder / name)

    def discard(self, data: str | None) -> None:
        """Removes a dropped file, unless the work has a use for it."""
        used = {step.data for step in self.record.steps} | {self.record.later and self.record.later.data}
        if data is not None and data not in used and (path := self.path(data)).is_relative_to(self.folder):
            path.unlink(missing_ok=True)
            if path.parent.is_dir() and not any(path.parent.iterdir()):
                path.parent.rmdir()

    def set_aside(self) -> None:
        """Keeps a copy of the spec, which outlasts the steps that can be undone."""
        self._make_folder()
        write_outputs({self.folder / f"earlier-{self.revision}.toml": self.step.text})

    def _relative(self, path: Path) -> str:
        path = Path(os.path.normpath(path.absolute()))
        return str(path.relative_to(self.spec.parent) if path.is_relative_to(self.spec.parent) else path)

    def _make_folder(self) -> None:
        with writing(self.folder):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _move(self, steps: list[Step], position: int, with_spec: bool = True) -> None:
        """Nothing changes, in memory or on disk, unless all does."""
        record = replace(self.record, steps=steps, position=position)
        files: dict[Path, Content] = {self._file: _FORMAT.dump_json(record)}
        written, text = self._seen, steps[position].text
        if with_spec and text != self._text:
            if self._spec_bytes() != self._seen:
                raise changed_elsewhere()
            written = (text.replace("\n", "\r\n") if b"\r\n" in (self._seen or b"") else text).encode()
            files[self.spec] = written
        self._make_folder()
        write_outputs(files)
        self.record = record
        if self.spec in files:
            self._seen, self._text = written, text

    def _spec_bytes(self) -> bytes | None:
        try:
            with self.spec.open("rb") as stream:
                return stream.read(limits.LARGEST_SPEC + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise RiskcardError(f"Cannot read {self.spec.name}: {error.strerror}.", "cannot_read") from None

    def _read_spec(self) -> str:
        content = self._spec_bytes()
        if content and len(content) > limits.LARGEST_SPEC:
            raise RiskcardError(
                f"The spec is larger than the limit of {limits.LARGEST_SPEC:,} bytes.", "limit"
            )
        try:
            text = content.decode(text_encoding(self.spec)) if content else ""
        except (RiskcardError, UnicodeError):
            raise RiskcardError(f"{self.spec.name} is not text. Save it as UTF-8.", "encoding") from None
        self._seen, self._text = content, re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        return self._text

    def _read_record(self) -> _Record | None:
        """A damaged journal is set aside. The spec is what matters, and it is elsewhere."""
        if not self._file.exists():
            return None
        try:
            record = _FORMAT.validate_json(self._file.read_bytes())
            if 0 <= record.position < len(record.steps):
                return record
        except ValidationError:
            pass
        self._file.replace(self._file.with_suffix(".damaged"))
        return None


def changed_elsewhere() -> RiskcardError:
    return RiskcardError(
        "The spec was changed in another tab or program. The page now shows that. Look, and try again.",
        "changed_elsewhere",
    )
