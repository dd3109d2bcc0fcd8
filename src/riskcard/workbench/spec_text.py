"""A spec's text, changed entry by entry, with its comments and layout kept."""

import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, InlineTable, Table

from riskcard.errors import RiskcardError
from riskcard.schema.spec_file import parse_spec, plain_toml
from riskcard.schema.text import match_name

Place = Sequence[str]  # of an entry: the tables that hold it, and then its key

_COMMENT = re.compile(r"""(?:[^#"']|"(?:\\.|[^"\\])*"|'[^']*')*+(#.*)""")


class SpecText:
    """Keys are found however they are spelt, as `parse_spec` finds them."""

    def __init__(self, text: str, columns: Collection[str] = ()) -> None:
        """No name among `columns` is taken for another spelling of a second, as Q1.1 could be of Q11."""
        self._text, self._columns = text, columns
        self._parsed: Any = None

    @property
    def _document(self) -> Any:
        if self._parsed is None:
            self._text = plain_toml(self._text)
            parse_spec(self._text)  # for its plainer messages
            try:
                self._parsed = tomlkit.parse(self._text)
            except TOMLKitError as error:
                raise RiskcardError(f"The spec can be read, but not changed: {error}.", "spec") from None
        return self._parsed

    @property
    def text(self) -> str:
        return self._text if self._parsed is None else _with_comments(self._text, self._parsed.as_string())

    def rewrite(self, text: str) -> None:
        self._text, self._parsed = text, None

    def get(self, *place: str) -> Any:
        """As plain data, or None."""
        found = self._find(place)
        return found.unwrap() if hasattr(found, "unwrap") else found

    def items(self, *place: str) -> list[Any]:
        """A lone entry stands for a list of one."""
        found = self.get(*place)
        return [] if found is None else found if isinstance(found, list) else [found]

    def put(self, place: Place, value: Any) -> None:
        """None removes the entry, and any table that this leaves empty."""
        if value is None:
            return self._remove(place)
        table = self._document
        for depth, name in enumerate(place[:-1], 2):
            if (key := self._key(table, name)) not in table:
                holds_tables = depth < len(place) or isinstance(value, Mapping)
                inline = isinstance(table, InlineTable)
                table[key] = tomlkit.inline_table() if inline else tomlkit.table(holds_tables)
            table = table[key]
        if self.get(*place) != value:
            table[self._key(table, place[-1])] = value
        return None

    def add(self, place: Place, item: Any) -> None:
        """To a list, unless it is there."""
        items, found = self.items(*place), self._find(place)
        if item in items or (isinstance(item, str) and self.position(place, item) is not None):
            return
        if not isinstance(found, list):
            self.put(place, [*items, item])
            return
        found.append(item)
        if isinstance(found, AoT):
            found[-1].trivia.indent = "\n"

    def put_in(self, place: Place, position: int, name: str, value: Any) -> None:
        """In one of a list of tables."""
        table = found[position] if isinstance(found := self._find(place), list) else found
        table[self._key(table, name)] = value

    def position(self, place: Place, name: str) -> int | None:
        names = [*map(str, self.items(*place))]
        return None if (found := self._match(name, names)) is None else names.index(found)

    def discard(self, place: Place, name: str) -> None:
        if (position := self.position(place, name)) is not None:
            self.remove_at(place, position)

    def remove_at(self, place: Place, position: int) -> None:
        if len(self.items(*place)) == 1:
            self._remove(place)
        else:
            del self._find(place)[position]

    def _match(self, name: str, written: Iterable[str]) -> str | None:
        rivals = self._columns if name in self._columns else ()
        return match_name(name, [key for key in written if key == name or key not in rivals])

    def _key(self, table: Mapping[str, Any], name: str) -> str:
        return self._match(name, table) or name

    def _find(self, place: Place) -> Any:
        found = self._document
        for name in place:
            found = found.get(self._key(found, name)) if isinstance(found, Mapping) else None
        return found

    def _remove(self, place: Place) -> None:
        if self._find(place) is None:
            return
        table = self._find(place[:-1])
        del table[self._key(table, place[-1])]
        if place[:-1] and not table and isinstance(table, Table | InlineTable):
            self._remove(place[:-1])


def _comment(line: str) -> str | None:
    return found[1].rstrip() if (found := _COMMENT.match(line)) else None


def _with_comments(before: str, after: str) -> str:
    """A comment that went with a removed entry stays behind, on a line of its own."""
    old, new = before.split("\n"), after.split("\n")
    lost = Counter(filter(None, map(_comment, old))) - Counter(filter(None, map(_comment, new)))
    if not lost:
        return after
    lines = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        for comment in filter(None, map(_comment, old[start:end] if kind != "equal" else ())):
            if lost[comment]:
                lost[comment] -= 1
                lines.append(comment)
        lines += new[new_start:new_end]
    kept = "\n".join(lines)
    return kept if tomllib.loads(kept) == tomllib.loads(after) else after  # inside a long string, # is text
