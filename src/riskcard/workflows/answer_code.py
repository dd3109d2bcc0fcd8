"""The code in which a form's answers come back.

It is letters and digits alone, so that nothing an email does to spaces, lines or punctuation can harm it:

    RISKCARD1 <expert> 0 <number of questions> 0 <word> 8 <word> 8 … 0 <time> 9END

The parts are in base 32, which has no 0, 1, 8 or 9. A word is a question, a letter for its answer, and a
check. Every word is worked out in advance, so a page needs no script to show the code, but for the time.
"""

import html
import re
from base64 import b32decode, b32encode
from dataclasses import dataclass
from email import message_from_string, policy
from hashlib import blake2b
from os import PathLike
from string import ascii_uppercase

from riskcard.errors import RiskcardError
from riskcard.tables.source import local_file, text_encoding

LARGEST_REPLY = 10_000_000  # bytes, or characters
CANNOT_SAY, UNANSWERED = 24, 25  # as choices
_START, _CHECK = "RISKCARD1", 3
_FORM = 'id="riskcard-form"'
_OPENING = rf"{_START}([A-Z2-7]*)0([A-Z2-7]+)0"
_CODE = re.compile(rf"{_OPENING}([A-Z2-8]*)0([A-Z2-7]*)9END")


@dataclass(frozen=True)
class Reply:
    """One filled-in form."""

    expert: str | None
    choices: dict[str, int]  # by question
    time: str  # sorts as the times do; empty where the page could run no script


def digest(length: int, *parts: object) -> str:
    return b32encode(blake2b(repr(parts).encode(), digest_size=5).digest()).decode()[:length]


def opening(expert: str | None, questions: int) -> str:
    return f"{_START} {_spelt(expert or '')}0{_spelt(str(questions))}0"


def word(expert: str | None, question: str, choice: int) -> str:
    return f"{question}{ascii_uppercase[choice]}{digest(_CHECK, expert, question, choice)}8"


def _spelt(text: str) -> str:
    return b32encode(text.encode()).decode().rstrip("=")


def _read(code: str) -> str:
    return b32decode(code + "=" * (-len(code) % 8)).decode()


def read_reply(path: str | PathLike[str]) -> str:
    """The text of a saved file or email, or of standard input for "-"."""
    with local_file(path) as file:
        _check_size(file.stat().st_size)
        try:
            encoding = text_encoding(file)
        except RiskcardError:  # the code is ASCII, whatever is around it; Outlook's .msg holds it as UTF-16
            encoding = "latin-1"
        return file.read_bytes().decode(encoding, "replace")


def _check_size(size: int) -> None:
    if size > LARGEST_REPLY:
        raise RiskcardError(
            f"The answers are larger than the limit of {LARGEST_REPLY:,} bytes. Give only the code.", "limit"
        )


def find_replies(text: str) -> list[Reply]:
    """Every form's code in the text, oldest first. With no times, the top of a thread counts as newest."""
    _check_size(len(text))
    replies, parts = [], _parts(text)
    for part in (part for part in parts if _FORM not in part):
        plain = html.unescape(re.sub(r"</?[A-Za-z][^<>]*>", "", part))
        letters = re.sub(r"[^A-Za-z0-9]", "", plain).upper()
        # A code that is cut short is refused with the rest, since it may be the newest.
        replies += [_reply(_CODE.match(letters, start.start())) for start in re.finditer(_OPENING, letters)]
    if not replies and any(_FORM in part for part in parts):
        raise RiskcardError(
            "This is the form itself, which keeps no answers. Ask for the code at its foot.", "no_answers"
        )
    if not replies:
        raise RiskcardError(f"There are no answers here: their code begins with {_START}.", "no_answers")
    replies.reverse()
    return sorted(replies, key=lambda reply: reply.time)


def _parts(text: str) -> list[str]:
    """A saved email's bodies and attached texts, decoded, or else the text as it is."""
    message = message_from_string(text, policy=policy.compat32)
    if not ("content-type" in message or "content-transfer-encoding" in message):
        return [text]
    contents = [part.get_payload(decode=True) for part in message.walk()]
    return [content.decode("latin-1") for content in contents if isinstance(content, bytes)]


def _reply(found: re.Match[str] | None) -> Reply:
    try:
        if found is None:
            raise ValueError
        expert, words = _read(found[1]) or None, found[3].split("8")[:-1]
        choices = {own[: -_CHECK - 1]: ascii_uppercase.index(own[-_CHECK - 1]) for own in words}
        whole = "".join(word(expert, *answer) for answer in choices.items()) == found[3]
        if not whole or len(words) != int(_read(found[2])):
            raise ValueError
    except (ValueError, IndexError):
        raise RiskcardError(
            f"A code here is cut short or was changed. Give the newest one whole, from {_START} to 9END.",
            "damaged_answers",
        ) from None
    return Reply(expert, choices, found[4])
