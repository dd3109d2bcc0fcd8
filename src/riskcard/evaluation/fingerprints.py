"""Knowing a training row again, from four bytes that say nothing of what it held."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.schema.ids import counts_rows, id_key, without_zeros
from riskcard.schema.knowledge import Clients
from riskcard.schema.periods import is_dated
from riskcard.schema.text import as_text, is_blank, text_key

_MOSTLY_THERE = 0.9  # of the training rows, for a table with coarse inputs to be taken as holding them
_COARSE = 0.05  # of the training rows repeat another


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows with an outcome, as a review can tell them apart."""

    matrix: Floats
    labels: Ints
    clients: Clients | None  # None with no id column
    judged: tuple[int, ...] = ()  # columns that come from statements, and are no part of a row

    def take(self, chosen: Flags) -> "Rows":
        rows = np.flatnonzero(chosen)
        return Rows(
            self.matrix[rows], self.labels[rows], self.clients and self.clients.take(rows), self.judged
        )

    def by_content(self) -> Ints:
        # Single precision forgives the digits that saving a file again may lose.
        cells = np.nan_to_num(np.clip(self.matrix, -1e38, 1e38), nan=3e38).astype(np.float32) + np.float32(0)
        cells[:, self.judged] = 0
        return _mixed(*cells.view(np.uint32).T, self.labels)

    def by_name(self, dated: bool, by_case: bool) -> Ints | None:
        """By client and period or, unless `dated`, by client and inputs. None where the table lacks those."""
        if self.clients is None or (dated and self.clients.periods is None):
            return None
        names = _ids(self.clients, by_case)
        content = Rows(self.matrix, 0 * self.labels, None, self.judged).by_content()
        if not dated or self.clients.periods is None or self.clients.times is None:
            return _mixed(names, content)
        periods = dict(zip(self.clients.periods.tolist(), self.clients.times.tolist(), strict=True))
        keys = {
            label: repr(time) if is_dated(as_text(label)) else text_key(label)
            for label, time in periods.items()
        }
        nameless = np.array([is_blank(name) for name in self.clients.ids.tolist()])
        return _mixed(
            names, _checksums([keys[label] for label in self.clients.periods.tolist()]), content * nameless
        )


@dataclass(frozen=True)
class Fingerprints:
    """Of the training rows, sorted, as base64."""

    contents: str
    names: str | None  # None with no id column
    dated: bool
    by_case: bool
    clients: str | None = None  # where their rows had no period, and may since have been edited
    classes: tuple[int, ...] = ()  # a checksum of each outcome's clients, where each had one such row

    @classmethod
    def of(cls, rows: Rows) -> "Fingerprints":
        dated = rows.clients is not None and rows.clients.periods is not None
        by_case = rows.clients is not None and rows.clients.by_case
        names = rows.by_name(dated, by_case)
        found = cls(_packed(rows.by_content()), None if names is None else _packed(names), dated, by_case)
        if dated or rows.clients is None or counts_rows(rows.clients.ids.tolist()):
            return found
        named = np.array([not is_blank(name) for name in rows.clients.ids.tolist()])
        clients, labels = _mixed(_ids(rows.clients, by_case))[named], rows.labels[named]
        classes = () if rows.clients.repeat else (_together(clients[labels == k]) for k in np.unique(labels))
        return replace(found, clients=_packed(np.unique(clients)), classes=tuple(classes))

    def seen(self, rows: Rows) -> Flags:
        trained = _unpacked(self.contents)
        seen = matched(rows.by_content(), trained)
        if self.names is not None and (names := rows.by_name(self.dated, self.by_case)) is not None:
            named = np.isin(names, _unpacked(self.names))
            named |= self._edited(rows, named)
            # Every training row with its very outcome, under other ids or periods, is that table again.
            return (
                seen
                if seen.sum() == len(trained)
                and not named.any()
                and len(np.unique(trained)) > len(trained) / 2
                else named
            )
        # With few and coarse inputs, new rows look like old ones by chance.
        coarse = len(np.unique(trained)) < (1 - _COARSE) * len(trained)
        return seen & (not coarse or seen.sum() >= _MOSTLY_THERE * len(trained))

    def _edited(self, rows: Rows, unchanged: Flags) -> Flags:
        """The rows of training's clients that have no `unchanged` row.

        Only the next period's table shows that such rows are new: of training's clients it holds just
        those of one outcome, who stayed, and their outcomes now differ.
        """
        if self.clients is None or rows.clients is None:
            return np.zeros_like(unchanged)
        clients = _mixed(_ids(rows.clients, self.by_case))
        known = np.isin(clients, _unpacked(self.clients))
        is_next = _together(clients[known]) in self.classes and len(np.unique(rows.labels[known])) > 1
        return known & ~np.isin(clients, clients[unchanged]) & (not is_next)

    def check(self) -> None:
        """Raises ValueError for text that is no list of fingerprints."""
        _unpacked(self.contents), _unpacked(self.names or ""), _unpacked(self.clients or "")


def matched(prints: Ints, known: Ints) -> Flags:
    """Which of these are among the known ones, each of which stands for one row only."""
    order, known = np.argsort(prints, kind="stable"), np.sort(known)
    rising, found = prints[order], np.empty(len(prints), dtype=np.bool_)
    earlier = np.arange(len(prints)) - rising.searchsorted(rising)
    found[order] = earlier < known.searchsorted(rising, "right") - known.searchsorted(rising)
    return found


def _together(clients: Ints) -> int:
    """Too few bits to tell which clients they are."""
    return int(np.unique(clients).sum() % 2**16)


def _ids(clients: Clients, by_case: bool) -> Ints:
    return _checksums([without_zeros(id_key(name, by_case)) for name in clients.ids.tolist()])


def _checksums(texts: list[str]) -> Ints:
    return np.array([crc32(text.encode()) for text in texts], dtype=np.int64)


def _mixed(*columns: Ints) -> Ints:
    """32 bits for each row. Stored files depend on these exact steps."""
    state = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        state = (state + column.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    return (state >> np.uint64(32)).astype(np.int64)


def _packed(prints: Ints) -> str:
    return b64encode(np.sort(prints).astype("<u4").tobytes()).decode()


def _unpacked(text: str) -> Ints:
    return np.frombuffer(b64decode(text, validate=True), "<u4").astype(np.int64)
