"""What the SQL and the workbook share."""

from riskcard.errors import RiskcardError
from riskcard.models.card import Card
from riskcard.models.fitted import FittedModel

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
            f"{fitted.method!r} model of {len(fitted.classes)} classes. Use `riskcard score`, or fit a card."
        )
    fitted.require_event()
    return card
