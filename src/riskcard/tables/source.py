"""Where a table comes from: a file that can be read twice, with its format and encoding, or a frame."""

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypeGuard

from charset_normalizer import from_bytes

from riskcard.errors import RiskcardError
from riskcard.messages import Remedy

Format = Literal["text", "workbook", "parquet", "sav", "por", "dta", "xport", "sas7bdat"]

_SIGNATURES: dict[bytes, Format] = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "workbook",
    rb"PAR1\x15": "parquet",
    rb"\$FL[23]@\(#\)": "sav",
    rb".{40}ASCII SPSS PORT FILE": "por",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": "dta",  # before Stata 13: release, byte order and 1
    rb"HEADER RECORD\*{7}LIB": "xport",
    rb"\x00{12}\xc2\xea\x81\x60": "sas7bdat",
}
_FOREIGN = {
    b"\x1f\x8b": "compressed",
    b"%PDF": "a PDF",
    b"SQLite format": "a database",
    b"**COMPRESSED**": "from SAS's PROC CPORT, which only SAS can read",
}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference; more choices make for wrong guesses
_SAMPLE_BYTES = 4_000_000
NAME_ENCODING = Remedy("Save it as UTF-8, or name its encoding", "encoding")


@dataclass(frozen=True, eq=False)
class Source:
    """What results need to know of where their table came from."""

    name: str  # a file's, without its folder
    path: Path | None = None
    unit: str = "line"  # what its rows are counted in

    @classmethod
    def of(cls, data: Any) -> "Source":
        if is_path(data):
            return cls(source_name(data), Path(data).absolute())
        return cls("the data frame", None, "row")

    @property
    def is_file(self) -> bool:
        return self.path is not None


def is_path(data: Any) -> TypeGuard[str | PathLike[str]]:
    return isinstance(data, str | PathLike)


def source_name(path: str | PathLike[str]) -> str:
    return "standard input" if str(path) == "-" else Path(path).name


@contextmanager
def local_file(path: str | PathLike[str]) -> Iterator[Path]:
    """The file itself, or a temporary copy of standard input or of a pipe."""
    try:
        if str(path) != "-" and Path(path).is_file():
            yield Path(path).absolute()
            return
        with TemporaryDirectory(prefix="riskcard-") as folder:
            copy = Path(folder, "input")
            opened = nullcontext(sys.stdin.buffer) if str(path) == "-" else Path(path).open("rb")  # noqa: SIM115
            with opened as stream, copy.open("wb") as spool:
                shutil.copyfileobj(stream, spool)
            yield copy
    except OSError as error:
        raise RiskcardError(f"Cannot read {str(path)!r}: {error.strerror or error}.", "cannot_read") from None


def file_format(file: Path) -> Format:
    """By content, since exports often carry the wrong suffix and standard input has none."""
    with file.open("rb") as stream:
        start = stream.read(64)
    for signature, kind in _FOREIGN.items():
        if start.startswith(signature):
            raise RiskcardError(
                f"The file is {kind}. Give a plain CSV, a workbook or Parquet.", "file_format"
            )
    return next((kind for signature, kind in _SIGNATURES.items() if re.match(signature, start)), "text")


def text_encoding(file: Path) -> str:
    with file.open("rb") as stream:
        sample = stream.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # end on a whole character, in UTF-16 too
        sample = sample[: (sample.rfind(b"\n") + 1) // 2 * 2]
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100.0, preemptive_behaviour=False)
    possible = {name for match in matches for name in match.could_be_from_charset}
    if not (found := [name for name in _ENCODINGS if name in possible]):
        raise RiskcardError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252.", "encoding", (), NAME_ENCODING
        )
    return found[0]
