"""Putting period labels in time order. Each distinct label is read once."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import Any, Literal

import numpy as np

from riskcard.errors import RiskcardError
from riskcard.messages import Remedy
from riskcard.numerics.arrays import Floats
from riskcard.schema.text import is_blank, text_key

DateOrder = Literal["dmy", "mdy", "ymd"]

_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_EPOCH = datetime(1970, 1, 1)
MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: m for m, name in enumerate(MONTH_NAMES.split(), 1) for n in (3, 4, len(name))}
_MONTHS_IN = {"q": 3, "qtr": 3, "quarter": 3, "t": 3, "h": 6, "s": 6, "m": 1}
_NUMBER = re.compile(r"[-+]?\d{1,15}(\.\d+)?")
_TIME = re.compile(r"[ t](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(?:z|utc|([-+]\d\d):?(\d\d))?$")
_DAY = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d\d|\d{4})")
_FILLERS = {"fy", "cy", "of", "st", "nd", "rd", "th"}


class PeriodError(RiskcardError):
    """A label that cannot be placed in time. `label` lets a caller say where it stands."""

    def __init__(self, text: str, label: Any = None, remedy: Remedy | None = None) -> None:
        super().__init__(text, "ambiguous_date" if remedy else "bad_period", (), remedy)
        self.label = label


def period_order(labels: Sequence[Any], date_order: DateOrder | None = None) -> Floats:
    """A number per label that grows with time, and is equal for two spellings of one period.

    Calendar labels give days from 1970 to their start. A blank gives NaN.
    """
    keys = {label: text_key(label) for label in dict.fromkeys(labels) if not is_blank(label)}
    places = _sequence(keys)
    if places is None:
        order = find_date_order(keys, date_order)
        places = {label: calendar_day(key, order) for label, key in keys.items()}
        for label, place in places.items():
            if place is None:
                raise PeriodError(
                    f"The period {str(label)!r} cannot be put in time order with the others. "
                    "Write periods as in Q1 2004, 2004-03 or 2004-03-31, or number them all.",
                    label,
                )
    return np.array([places.get(label) for label in labels], dtype=np.float64)


def find_date_order(
    labels: Iterable[Any], given: DateOrder | None = None, usual: DateOrder | None = None
) -> DateOrder | None:
    """The one order in which dates such as 03/04/05 all exist; None if there are no such dates.

    `given` is obeyed. `usual` only settles what the labels leave open.
    """
    days = {label: parts for label in labels if (parts := _day_parts(text_key(label)))}
    if given or not days:
        return given
    days = {label: parts for label, parts in days.items() if any(_date(parts, o) for o in _ORDERS)}
    possible = list(_ORDERS)
    for label, parts in days.items():
        if not (possible := [order for order in possible if _date(parts, order)]):
            raise PeriodError(
                f"The date {label!r} has day and month in another order than those above.", label
            )
    if usual in possible:
        return usual
    for label, parts in days.items():
        if len(readings := {_date(parts, order): order for order in possible}) > 1:
            choices = " or ".join(f"{day:%d %B %Y} ({order})" for day, order in readings.items())
            raise PeriodError(
                f"The date {label!r} could be {choices}.", label, Remedy("Say which", "date_order")
            )
    return possible[0]


def unambiguous(label: Any, order: DateOrder | None) -> Any:
    """A date such as 03/04/05 as 2005-04-03, and any other label as it is."""
    if label is None or not _day_parts(text_key(label)):
        return label
    if (day := calendar_day(text_key(label), order)) is None:
        return label
    return (_EPOCH + timedelta(seconds=round(day * 86_400))).isoformat(" ").removesuffix(" 00:00:00")


def is_dated(label: str) -> bool:
    """Whether the label names a stretch of a particular year, in any order of day and month."""
    key = text_key(label)
    return not _NUMBER.fullmatch(key) and any(calendar_day(key, order) is not None for order in _ORDERS)


def calendar_day(key: str, order: DateOrder | None) -> float | None:
    """Days from 1970 to the start of the period that a `text_key` names, or None."""
    key = re.sub(r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", r"\1", key)  # a span, as pandas writes a week
    clock = _TIME.search(key)
    stem = key[: clock.start()] if clock else key
    parts = _day_parts(stem)
    try:
        start = _date(parts, order or "dmy") if parts else _start(stem)
    except (ValueError, OverflowError):
        return None
    if start is None:
        return None
    return (start - _EPOCH.date()).days + (_hours(clock) / 24 if clock else 0.0)


def _sequence(keys: dict[Any, str]) -> dict[Any, Any] | None:
    """Places for labels with no calendar: plain numbers, month names, or one word and a number."""
    if all(_NUMBER.fullmatch(key) for key in keys.values()):
        return {label: float(key) for label, key in keys.items()}
    if all(key.rstrip(".") in _MONTHS for key in keys.values()):
        return {label: _MONTHS[key.rstrip(".")] for label, key in keys.items()}
    counted = {}
    for label, key in keys.items():
        if not (found := re.fullmatch(r"([^\W\d_]+)[ _#.-]*(\d{1,9})", key)) or is_dated(key):
            return None
        counted[label] = found
    if len({found[1] for found in counted.values()}) > 1:
        return None
    return {label: int(found[2]) for label, found in counted.items()}


def _day_parts(key: str) -> tuple[str, ...]:
    found = _DAY.fullmatch(_TIME.sub("", key))
    return found.groups() if found else ()


def _date(parts: Sequence[str], order: DateOrder) -> date | None:
    day, month, year = (parts[order.index(letter)] for letter in "dmy")
    try:
        return date(_year(year), int(month), int(day))
    except ValueError:
        return None


def _year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (1900 if int(digits) >= 69 else 2000)  # the POSIX rule
    if len(digits) != 4 or not 1800 <= int(digits) <= 2200:
        raise ValueError("no year")
    return int(digits)


def _hours(clock: re.Match[str]) -> float:
    hour, minute, second, half, zone, zone_minute = clock.groups()
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    ahead = int(zone) + int(zone[0] + zone_minute) / 60 if zone else 0.0
    return hours + int(minute) / 60 + float(second or 0) / 3600 - ahead


def _start(key: str) -> date | None:
    """The first day of a label whose order of parts is beyond doubt."""
    if not re.fullmatch(r"[a-z0-9 ,./_'’-]{3,40}", key):
        return None
    tokens = [token for token in re.findall(r"[a-z]+|\d+", key) if token not in _FILLERS]
    numbers = [token for token in tokens if token.isdigit()]
    words = [token for token in tokens if not token.isdigit()]
    if not words:
        return _start_of_numbers(numbers, key)
    if len(words) > 1 or not 1 <= len(numbers) <= 2:
        return None
    year_first = len(numbers[0]) == 4 or (
        words[0] not in _MONTHS and tokens[0].isdigit() and [*map(len, numbers)] == [2, 1]  # 04Q1
    )
    year, part = _year(numbers.pop(0 if year_first else -1)), int(numbers[0]) if numbers else None
    if words[0] in _MONTHS:
        return date(year, _MONTHS[words[0]], 1 if part is None else part)
    if part is not None and words[0] in ("w", "wk", "week"):
        return date.fromisocalendar(year, part, 1)
    if part is not None and words[0] in _MONTHS_IN:
        return date(year, (part - 1) * _MONTHS_IN[words[0]] + 1, 1)
    return None


def _start_of_numbers(numbers: list[str], key: str) -> date | None:
    lengths = [len(number) for number in numbers]
    if lengths == [4] or (lengths == [2] and key.startswith("fy")):
        return date(_year(numbers[0]), 1, 1)
    if len(numbers) == 3 and lengths[0] == 4:
        return date(_year(numbers[0]), int(numbers[1]), int(numbers[2]))
    if len(numbers) != 2 or 4 not in lengths:
        return None
    year, other = numbers if lengths[0] == 4 else numbers[::-1]
    if int(other) in (int(year) + 1, (int(year) + 1) % 100) and not 1 <= int(other) <= 12:
        return date(_year(year), 1, 1)  # a financial year such as 2013/14
    return date(_year(year), int(other), 1)


def within_year(year: str, part: str, header: str) -> str:
    """One label from a year and a part of it. A bare number is in the unit that the header names."""
    if not part.isdigit():
        return f"{year} {part}"
    unit = next((word[0] for word in re.findall(r"[a-z]+", header.lower()) if word[0] in "qwh"), None)
    return f"{year}-{int(part):02}" if unit is None else f"{year} {unit.upper()}{int(part)}"
