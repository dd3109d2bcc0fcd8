"""Lengths of time, on a clock or in words, as days: 37:03:05, 1h 30m, 2 years 3 months, PT90M."""

import re

_YEAR = 365.25
_DAYS = {
    name: days
    for names, days in {
        "s sec second": 1 / 86_400,
        "m mn min minute": 1 / 1440,
        "h hr hour": 1 / 24,
        "d day": 1.0,
        "w wk week": 7.0,
        "mo mos mon mth month": _YEAR / 12,
        "y yr year": _YEAR,
    }.items()
    for name in names.split()
}
_PART = re.compile(r"(\d+(?:[.,]\d{1,2}|\.\d+)?) ?([a-z]+)\.?(?:,? (?:and )?|,)?")
_CLOCK = re.compile(r"\+?(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?(?: ?(am|pm|h))?")


def days_in_unit(unit: str) -> float | None:
    return _DAYS.get(unit.lower()) or _DAYS.get(unit.lower().removesuffix("s"))


def duration_days(text: str, short_clock: bool = False, long_m: bool = False) -> float | None:
    """`short_clock` makes 4:05 minutes and seconds, and `long_m` makes 3m months."""
    if re.fullmatch(r"\d+[HS]", text):  # more likely a seat or a flat
        return None
    text = text.lower()
    sign, text = (-1, text[1:]) if text.startswith("-") else (1, text)
    if iso := re.fullmatch(r"p((?:[\d.]+[ymwd])*)(?:t((?:[\d.]+[hms])+))?", text):
        text = iso[1].replace("m", "mo") + (iso[2] or "")
    days, at, last = 0.0, 0, ""
    while (part := _PART.match(text, at)) and (unit := _unit(part[2], last, long_m)):
        days, at, last = days + float(part[1].replace(",", ".")) * _DAYS[unit], part.end(), unit
    if clock := _CLOCK.fullmatch(text, at):
        return sign * (days + _clock_seconds(clock, short_clock) / 86_400)
    if last == "h" and re.fullmatch(r"[0-5]\d", text[at:]):  # 1h30
        return sign * (days + int(text[at:]) / 1440)
    return sign * days if (at == len(text) and last) or text == "0" else None


def has_short_clock(texts: list[str]) -> bool:
    """Whether 4:05 stands beside the likes of 1:02:03, as a player or a phone bill writes them."""
    clocks = [clock for text in texts if (clock := _CLOCK.fullmatch(text))]
    two = [int(clock[1]) for clock in clocks if clock[3] is None]
    three = [int(clock[1]) for clock in clocks if clock[3] is not None]
    return bool(two and three) and max(two) < 60 and min(three) > 0


def has_long_m(texts: list[str]) -> bool:
    """Whether 3m stands among days, weeks or years, with no hours or seconds."""
    words = {word for text in texts for word in re.findall("[a-z]+|:", text.lower())}
    days = [_DAYS[unit] for word in words - {"m"} if (unit := _unit(word, "", False))]
    return "m" in words and ":" not in words and bool(days) and min(days) >= 1


def _unit(word: str, before: str, long_m: bool) -> str | None:
    if word == "m" and (_DAYS[before] == _YEAR if before else long_m):  # 2y 3m
        return "mo"
    return next((name for name in (word, word.removesuffix("s")) if name in _DAYS and word != "ms"), None)


def _clock_seconds(clock: re.Match[str], short: bool) -> float:
    first, second, third, fraction, half = clock.groups()
    rest = float(fraction.replace(",", ".")) if fraction else 0.0
    if third is None and not half and (short or fraction):
        return 60 * int(first) + int(second) + rest
    hours = int(first) % 12 + 12 * (half == "pm") if half in ("am", "pm") else int(first)
    return 3600 * hours + 60 * int(second) + int(third or 0) + rest
