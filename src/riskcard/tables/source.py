"""From a name on the command line to a file that can be read twice, its format and its encoding."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from charset_normalizer import from_bytes

from riskcard.errors import RiskcardError

Format = Literal["text", "workbook", "parquet"]

_SIGNATURES: dict[bytes, Format] = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "parquet",
}
_FOREIGN = {b"\x1f\x8b": "compressed", b"%PDF": "a PDF", b"SQLite format": "a database"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference; more choices make for wrong guesses
_SAMPLE_BYTES = 4_000_000


def source_name(path: str | Path) -> str:
    return "standard input" if str(path) == "-" else Path(path).name


@contextmanager
def local_file(path: str | Path) -> Iterator[Path]:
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
        raise RiskcardError(f"Cannot read {str(path)!r}: {error.strerror or error}.") from None


def file_format(file: Path) -> Format:
    """By content, since exports often carry the wrong suffix and standard input has none."""
    with file.open("rb") as stream:
        start = stream.read(16)
    for signature, kind in _FOREIGN.items():
        if start.startswith(signature):
            raise RiskcardError(f"The file is {kind}. Give a plain CSV, a workbook or Parquet.")
    return next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), "text")


def text_encoding(file: Path) -> str:
    with file.open("rb") as stream:
        sample = stream.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # end on a whole character, in UTF-16 too
        sample = sample[: (sample.rfind(b"\n") + 1) // 2 * 2]
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100.0, preemptive_behaviour=False)
    possible = {name for match in matches for name in match.could_be_from_charset}
    if not (found := [name for name in _ENCODINGS if name in possible]):
        raise RiskcardError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, or give --encoding."
        )
    return found[0]
