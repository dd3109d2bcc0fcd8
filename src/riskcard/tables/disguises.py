"""Text that is no delimited table, though it would pass for one with odd columns."""

import re
from collections.abc import Collection

from riskcard.errors import RiskcardError
from riskcard.messages import Remedy
from riskcard.schema.text import loose_key

_MARKUP = re.compile(r"\s*(?:<[!?]|<[a-z][^<>]*>[ \n]*<|<(\w+)[^<>]*>.*</\1>|MIME-Version:)", re.I | re.S)
_SAMPLE_LINES = 100


def check_not_markup(sample: str) -> None:
    """Many systems export a web page or XML under the name of a workbook, since Excel opens it."""
    if _MARKUP.match(sample):
        kind = "a web page (HTML)" if re.search(r"<(?:html|t[dh])\b", sample, re.I) else "XML"
        raise RiskcardError(
            f"The file is {kind}, whatever its name says. "
            "Open it in a spreadsheet program, and save it as xlsx or CSV.",
            "file_format",
        )


def check_not_spaced(sample: str, expected: Collection[str]) -> None:
    """Spaces are never taken for the separator unasked, since a blank or a name of two words shifts a row."""
    lines = [line.strip() for line in sample.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()]
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines]
    keys = set(map(loose_key, expected))
    if any(re.search(r"[\t;|]|(?<!\d),|,(?!\d)", line) for line in bare):  # any but a decimal comma
        return
    if any(loose_key(line.strip('"')) in keys for line in lines):  # the header of a lone column
        return
    named = any(loose_key(word.strip('"')) in keys for line in lines for word in line.split())
    rows = [words for words in map(str.split, bare) if len(words) > (1 if named else 2)]
    rows = [words for words in rows if named or any(re.fullmatch(r"-?[\d.,]+", word) for word in words)]
    if 2 * len(rows) <= len(lines):
        return
    text = "The columns seem to be separated by spaces. Save the table with commas or tabs."
    aligned = 2 * sum("  " in line for line in bare) > len(bare)
    remedy = Remedy("Or, if one space stands between cells and none inside them, say so", "separator", " ")
    raise RiskcardError(text, "file_format", (), None if aligned else remedy)
