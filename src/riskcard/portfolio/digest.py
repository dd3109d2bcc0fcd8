"""A digest by which a reader can tell whether a table is the one that a model was fitted to."""

from hashlib import file_digest, sha256

from riskcard.tables.raw import RawTable
from riskcard.tables.source import Source


def digest_of(source: Source, table: RawTable) -> tuple[str, str]:
    """What was hashed, and its SHA-256. A frame or a pipe leaves no file to hash."""
    if source.path is not None and source.path.is_file():
        with source.path.open("rb") as stream:
            return "the file", file_digest(stream, "sha256").hexdigest()
    return "the cells as read", sha256(table.cells.write_csv().encode()).hexdigest()
