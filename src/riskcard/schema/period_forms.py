"""How a table writes its periods, as patterns such as `q%q %Y`, so that a query can put them in order.

%Y is a year and %y its last two digits, %h a half, %q a quarter, %m a month and %b its name, %w a week,
and %d a day or a count. NUMBERED is a plain number.
"""

import re
from collections.abc import Callable, Iterable

from riskcard.schema.periods import MONTH_NAMES
from riskcard.schema.text import text_key

NUMBERED = "%n"
MONTHS = [name[:3] for name in MONTH_NAMES.split()]

_MONTH = re.compile(rf"(?<![a-z])(?:{'|'.join(MONTHS)})[a-z]*")
_DAYS = {"%d": 1, "%w": 7, "%m": 30, "%q": 91, "%h": 182, "%Y": 365}
_MOST_FORMS = 6


def period_forms(labels: Iterable[str], place: Callable[[str], float | None]) -> tuple[str, ...]:
    """`place` gives a label's time, or None. A part is known by how far a step in it moves that."""
    keys = sorted(map(text_key, labels))
    if all(re.fullmatch(r"[-+]?\d+(\.\d+)?", key) for key in keys):
        return (NUMBERED,)
    shapes = {
        re.sub(r"\d+", lambda run: "0" * (1 + (len(run[0]) == 4)), _MONTH.sub("%b", k)): k for k in keys
    }
    forms = (_form(key, place) for key in [*shapes.values()][:_MOST_FORMS])
    return tuple(dict.fromkeys(filter(None, forms)))


def _form(key: str, place: Callable[[str], float | None]) -> str | None:
    parts, now = re.split(r"(\d+)", key), place(key)
    if now is None or "%" in key:
        return None
    form = [_MONTH.sub("%b", part) for part in parts]
    for k in range(1, len(parts), 2):
        near = (f"{int(parts[k]) + step:0{len(parts[k])}}" for step in (1, -1))
        times = (place("".join([*parts[:k], digits, *parts[k + 1 :]])) for digits in near)
        moves = [abs(time - now) for time in times if time is not None]
        found = [name for name, days in _DAYS.items() if any(abs(m / days - 1) < 0.1 for m in moves)]
        if len(found) != 1 or found[0] in form:
            return None
        form[k] = "%y" if found[0] == "%Y" and len(parts[k]) == 2 else found[0]
    return "".join(form)
