"""A header as plain words, for the few things that only a header can tell."""

import re

from riskcard.tables.layout import is_unnamed


def header_words(header: str) -> str:
    """`customerID` and `Customer_Id` both give `customer id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header.replace("#", " no"))
    return "" if is_unnamed(header) else " ".join(re.findall(r"[^\W_]+", spaced.lower()))
