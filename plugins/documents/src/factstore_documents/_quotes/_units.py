"""The currencies and units that stand beside numbers."""

import re

from ._fold import CJK, WORD

_CODES = "USD|EUR|GBP|CNY|RMB|JPY|HKD|CAD|AUD|NZD|SGD|CHF|INR|KRW|TWD|MXN|BRL|SEK|NOK|DKK|PLN|CZK|VND|THB"
CURRENCY = rf"(?:(?<![a-z])(?:{_CODES}|Rs\.?|Fr\.|kr\.?)(?![a-z])|(?:(?<![a-z])[A-Z]{{1,2}})?[$€£¥₹₩₫₺])"
COUNTS = (
    "pcs?|pieces?|units?|sets?|ctns?|cartons?|box(?:es)?|pairs?|stk|stück|kartons|pièces|unités|unidades"
    "|piezas|uds|cajas|pezzi|stuks|dozen"
)
UNITS = (
    rf"(?:{COUNTS}|{_CODES}|ea|each|kgs?|g|mg|t|lbs?|oz|mm|cm|km|m[23²³]?|cbm|ml|cl|l|ft|in|inch|days?|weeks?"
    r"|months?|years?|hrs?|h|min|pallets?|doz|pk|pack|x|w|v|mah|euros?|kr|zł|yuan)(?!" + WORD + ")"
)


def ending(pattern: str) -> re.Pattern[str]:
    """For searching the text just before a value."""
    return re.compile(rf"(?:{pattern})\Z", re.IGNORECASE)


MONEY_BEFORE = ending(rf"{CURRENCY}[ \xa0]{{0,3}}")
MONEY_AFTER = re.compile(rf"[ \xa0]?(?:{CURRENCY}|元)", re.IGNORECASE)
COUNTED = re.compile(rf"[ \xa0]?(?:(?:{COUNTS})\b|[个件箱套只])", re.IGNORECASE)
UNIT_AFTER = re.compile(rf"[ \xa0]?(?:{UNITS}|[%€{CJK}])", re.IGNORECASE)
