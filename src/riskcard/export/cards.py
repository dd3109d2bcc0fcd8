"""What the SQL and the workbook share."""

from riskcard.core.card import Card
from riskcard.core.fitted import FittedModel
from riskcard.errors import RiskcardError

# Every character but the space that `text_key` takes for one.
OTHER_SPACES = (
    *range(0x09, 0x0E),
    *range(0x1C, 0x20),
    0x85,
    0xA0,
    0x1680,
    *range(0x2000, 0x200B),
    0x2028,
    0x2029,
    0x202F,
    0x205F,
    0x3000,
)


def require_card(fitted: FittedModel) -> Card:
    if (card := fitted.card) is None:
        raise RiskcardError(
            "Only a card can be exported: a 'risk', 'alrm' or 'logistic' model of two classes, not a "
            f"{fitted.method!r} model of {len(fitted.classes)} classes. Score with it, or fit a card.",
            "no_card",
        )
    fitted.require_event()
    return card
