"""The one exception for a user's mistake, and the wording its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches

from riskcard.messages import Note, Remedy


class RiskcardError(ValueError):
    """A mistake in the user's data, spec or arguments. The message says what to change.

    Parameters
    ----------
    text : str
        What is wrong, without the remedy.
    code : str
        The kind of mistake, for programs. docs/messages.md lists them.
    columns : iterable of str
        The columns that it concerns.
    remedy : Remedy, optional
        The setting that would put it right.

    Examples
    --------
    >>> import riskcard
    >>> try:
    ...     riskcard.fit(riskcard.simulate().table)
    ... except riskcard.RiskcardError as error:
    ...     print(error.code, error.remedy.setting)
    no_target target
    """

    def __init__(
        self, text: str, code: str = "argument", columns: Iterable[str] = (), remedy: Remedy | None = None
    ) -> None:
        self.note = Note(text, code, columns, remedy, "warning")
        self.code, self.columns, self.remedy = code, self.note.columns, remedy
        super().__init__(str(self.note))

    def within(self, place: str) -> "RiskcardError":
        """The same mistake, said to be in a file or a cell."""
        return RiskcardError(f"{place}: {self.note.text}", self.code, self.columns, self.remedy)


def listing(names: Iterable[object], most: int = 8, joint: str = "and") -> str:
    """Quote the first few names, and count the rest."""
    quoted = [repr(str(name)) for name in names]
    if len(quoted) > most:
        return f"{', '.join(quoted[:most])} {joint} {len(quoted) - most:,} more"
    return f" {joint} ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def suggestion(name: object, valid: Iterable[object]) -> str:
    """A sentence offering the nearest valid name or, when none is near, the choices."""
    spellings = {str(option).lower(): str(option) for option in valid}
    if nearest := get_close_matches(str(name).lower(), spellings, n=1):
        return f"Did you mean {spellings[nearest[0]]!r}?"
    return f"The choices are {listing(spellings.values())}." if spellings else ""


def unknown(kind: str, name: object, valid: Iterable[object]) -> RiskcardError:
    """The error for a column, factor, client or setting that does not exist."""
    text = f"Unknown {kind} {str(name)!r}. {suggestion(name, valid)}".strip()
    return (
        RiskcardError(text, "unknown_column", [str(name)])
        if kind == "column"
        else RiskcardError(text, "unknown_name")
    )


def counted(number: float, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"
