"""Finds home addresses: the street addresses whose wording doesn't show them to be a business's."""

import re

from ._streets import street_addresses
from ._text import masked, plain

_has_number = re.compile("[0-9号號栋幢室]|Cottage").search

_BUSINESS = re.compile(
    r"""
    \b (?: (?: factory|factories|warehouse|plant|depot|dock|office|terminal )
        (?!\ (?:lane|ln|st|street|road|rd)\b)
      | industry|industri\w{1,8}|workshop|showroom|headquarters|hq|suite|ste|3pl|fba
      | logistics|manufacturing|fulfill?ment|distribution|trading|commerce
      | (?:business|science|technology|tech|trade|development|bonded)\ (?:park|zone|cent(?:er|re)|area)
      | ltd|limited|llc|llp|inc|corp|corporation|company|plc|gmbh|sarl|srl
      | gewerbe\w{0,8}|lager|werk|fabrik|usine|entrepôt|fabbrica|magazzino|fábrica|almacén|polígono
      | (?-i: ZI|ZAC|AG|KG|BV|SAS|B\.V|N\.V|S\.A|S\.L|S\.r\.l|S\.p\.A|z\ o\.o )
    ) \b
    | 工业 | 工業 | 公司 | 厂 | 廠 | 仓 | 倉 | 产业园 | 科技园 | 物流
    | 开发区 | 保税 | 写字楼 | 商贸城 | 市场 | 车间 | 办公
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
# How a card statement names a shop, in capitals and just before its street: PINE FUEL #12 1200 MAIN ST.
_MERCHANT = re.compile(
    r"""(?: \b(?: FUEL|GAS|OIL|PETROL|COFFEE|CAFE|BAKERY|DELI|DINER|GRILL|PIZZA|RESTAURANT|MARKET|MART|SUPERMARKET
              | GROCERY|FOODS|PHARMACY|HARDWARE|SUPPLY|STORE|SHOP|HOTEL|MOTEL|PARKING|ATM )
          | \b(?: POS|CHECKCARD|CARD\ PURCHASE|DEBIT\ PURCHASE|(?:SQ|TST)\ ?\* ) (?:\b|(?<=\*)) [A-Z\d\ &'*/.-]{2,50}
        ) [\ \#\d]*\Z""",
    re.VERBOSE,
)
# These outweigh the above: people live in Suzhou Industrial Park. "Flat" is absent because in
# Hong Kong it numbers the units of industrial buildings.
_HOME = re.compile(
    r"\b(?:apt|apartment|home address|lives?|residence)\b|小区|公寓|宿舍|家住|家庭[住地]址", re.IGNORECASE
)
# What lies beyond one of these is about something else: "The factory sent it to 12 Elm Street".
_BREAK = re.compile(r"(?<=[a-z]{5})\.\s|[;!?。]|\n\n|\bto\b|寄[到给往]|[送发]到")
_REACH = 90
# The rest of an address, around the part that gave it away: a flat or a house number, then a town and a postcode.
_PART_BEFORE = re.compile(r"(?:(?:[A-Z][a-z]+\.? )?#?\d[\w/-]*[ ,\n]{0,2}|[\d\u4e00-\u9fff]+)\Z")
_STREET_BEFORE = re.compile(r"(?:[A-ZÀ-Þ][\w-]* )?[\w-]+\.? ?\Z")
_PARTS_AFTER = re.compile(r"[\w-]*+(?:\.?[ ,\n#]{1,3}+(?:[A-ZÀ-Þ\d][\w'/-]*+(?!:))){0,7}")


def holds_home_address(text: str) -> bool:
    if " " not in text and "%" not in text and text.isascii():
        return False
    text = plain(text)
    if not _has_number(text):
        return False
    return any(_is_home(text, start, end) for start, end in street_addresses(text))


def mask_home_addresses(text: str) -> str:
    text, spans = plain(text), []
    for start, end in street_addresses(text):
        if _is_home(text, start, end):
            is_number_last = text[start].isdigit() and not re.match(r"\S+ [^\W\d]", text[start:end])
            before = (_STREET_BEFORE if is_number_last else _PART_BEFORE).search(
                text, max(0, start - 40), start
            )
            after = _PARTS_AFTER.match(text, end)
            spans.append((before.start() if before else start, after.end() if after else end))
    return masked(text, spans, "[home address]")


def _is_home(text: str, start: int, end: int) -> bool:
    before = _BREAK.split(text[max(0, start - _REACH) : start])[-1]
    after = _BREAK.split(text[end : end + _REACH], maxsplit=1)[0]
    wording = before + text[start:end] + after
    is_merchant = wording.isupper() and _MERCHANT.search(before)
    return not (is_merchant or _BUSINESS.search(wording)) or _HOME.search(wording) is not None
