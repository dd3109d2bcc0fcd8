"""A header as plain words, and the patterns for the few things that only a header can tell."""

import re

from riskcard.tables.layout import is_unnamed

_PARTY = (
    "client|customer|cust|account|acct|company|firm|borrower|member|subscriber|patient|subject|person"
    "|employee|user|applicant|supplier|vendor|organi[sz]ation|debtor|obligor|counterparty|tenant"
    "|policy ?holder|cliente|kunden?"
)
_TAG = "id|identifier|key|code|name|no|nr|nbr|num|number|nummer|ref|reference"
CLIENT_HEADER = re.compile(f"(?:{_PARTY})(?: ?(?:{_TAG}))*|(?:{_PARTY}) (?:{_PARTY})(?: (?:{_TAG}))+")
ID_HEADER = re.compile(
    "u?u?id|guid|identifier|name|row ?names?"
    f"|(?:row|record|case|contract|loan|policy|order|invoice|serial) ?(?:{_TAG})"
)
COUNTER_HEADER = re.compile(r"index|level 0|row|(?:s[lr]? ?)?no|nr|key|ref|reference|x|")
NUMBER_HEADER = re.compile(
    f".+ (?:{_TAG})|.+ id .+|contract|policy|loan|card|(?:tele)?phone|mobile|msisdn|iban|cif|duns|ssn|vat"
)
CODE_HEADER = re.compile(".+ (?:id|key|code|ref)|id .+|(?:post|zip)?code|zip")
# The standard classifications, whose codes many clients share.
CLASS_HEADER = re.compile(
    r"^(?:(?:primary|secondary|main|principal|admitting|ms|apr) )?(?:icd|drg|cpt|dx|diag|diagnosis|"
    r"procedure|sic|naics|nace|mcc|isco)"
    r"(?: ?(?:\d+|cm|code|cd))*$"
)
# These name a person, but should not spread to the scores and pages where another column does too.
PRIVATE_HEADER = re.compile(r"mail|phone|mobile|msisdn|iban|security|passport|national|\b(?:card|ssn|tax)\b")
POSTCODE_HEADER = re.compile("(?:.+ )?(?:zip|(?:post|postal|zip) ?code)")
REMARKS_HEADER = re.compile("(?:.+ )?(?:note|remark|comment)s?")
PERIOD_HEADER = re.compile(
    "(?:(?:report|reporting|fiscal|financial|snapshot|observation|as of|year) ?)?"
    "(?:period|quarter|qtr|month|week|year|date|fy|snapshot|as of)(?: end| ending)?(?: date)?"
)
PART_HEADER = re.compile(
    "(?:(?:report|reporting|fiscal|financial|calendar) )?"
    "(?:q|qtr|quarter|quartal|mo|month|monat|mois|wk|week|half|period)(?: no)?"
)


def header_words(header: str) -> str:
    """`customerID` and `Customer_Id` both give `customer id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header.replace("#", " no"))
    return "" if is_unnamed(header) else " ".join(re.findall(r"[^\W_]+", spaced.lower()))
