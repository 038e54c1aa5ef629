"""Finds phone numbers.

`holds_phone` takes those that a prefix, a label or their grouping gives away. `holds_bare_phone` takes
those that could as well be an ID, and so is kept from attributes that hold IDs.

Every repetition in the patterns is bounded or possessive, which keeps the time linear.
"""

import re
from collections.abc import Iterator

from ._numbering import CHINA, fits, fits_abroad, fits_at_home
from ._text import masked, plain

_FLAGS = re.ASCII | re.IGNORECASE | re.VERBOSE

# Most values are one code, such as a SKU or an order ID, and this is all that they cost. A code that
# opens like a phone number or its label, or has digits after a colon, is searched like any text.
_is_code = re.compile(
    r"""
    (?: [1-9]\d{3} | \d{3}-\d{7}- | (?! \d{1,5}+[-/.] | (?i:tel|phone|mob|fax|wa\.) ) )
    [\w#/.-]*+ (?: : (?!\d|//wa\.) [\w#/.-]*+ )*+
    """,
    re.ASCII | re.VERBOSE,
).fullmatch
_has_seven_digits = re.compile(r"\d(?:[ ()./-]{0,3}+\d){6}").search
_NOT_DIGITS = re.compile(r"\D")

# A number must stand alone, and not be a stretch of a longer code, path, amount or time.
_START = r"(?=[\d(]) (?<![\w#/=$€£¥+]) (?<!\w[-.]) (?<!\d[:,])"
_END = r"(?! [a-wyz\d_%] | x(?!\d) | [-.:]\d | -[a-z] | /\d{1,3}(?![\d-]) | ,\d\d\b | \.(?:pdf|jpg|png|csv|xlsx)\b )"
_GROUPS = r"\d{1,15}+ (?: [ ()./-]{1,3}+ \d{1,12}+ ){0,7}"

_INTERNATIONAL = re.compile(rf"\+ (?<![\w+]\+) (?<!:\d\d\ \+) \(? (?P<number>\ ?{_GROUPS}) {_END}", _FLAGS)
_LABELLED = re.compile(
    rf"""
    (?: (?<![a-z]) (?=[tfwcsphmr]) (?:
          (?P<sure> t[eé]l | t[eé]l[eé](?:phone|fono?|foon) | fax | whatsapp | callto | sms )
        | phone | cellphone | ph | mobile? | mob | cell | handy | m[oó]vil | cellulare | portable | wechat
        | (?:call|text|ring|reach) (?:\ (?:me|him|her|us|them))? (?:\ (?:at|on))? )
      | 电话 | 電話 | 手机 | 手機 | 座机 | 传真 | 微信 | 致电 | 联系方式 )
    (?: \.?[ _]?(?:number|nummer|no|nr) | 号码? )? (?: \ is | 是 | 为 )?
    (?P<gap> [ \t.:=#"']{{0,4}}+ (?:(?<=\ )-\ )? ) [(+]{{0,2}} (?P<number>{_GROUPS}) {_END}
    """,
    _FLAGS,
)
_FURTHER = re.compile(r"(?:/\d[\d-]{6,14})+")
_CHAT_LINK = re.compile(r"wa\.me/\+?\d{7,15}")
_GROUPED = re.compile(
    rf"""
    {_START} (?:
        (?:1[ .-]?)? \(\d{{3}}\) [ -]? \d{{3}} [ .-]? \d{{4}}                  # (415) 555-0132
      | (?:1[.-])? [2-9]\d\d (?: [ /-]\d{{3}}- | \.\d{{3}}\. ) \d{{4}}         # 415-555-0132
      | (?:\(?86\)?[ -]?)? 1[3-9]\d (?: \ \d{{4}}\  | -\d{{4}}- ) \d{{4}}      # 138 1234 5678
      | \(?86\)?[ -] 1[3-9]\d{{9}}
      | 0[1-9] (?: (?:\.\d\d){{4}} | (?:-\d\d){{4}} )                          # 06.12.34.56.78
    ) {_END}
    """,
    _FLAGS,
)
_LEADING_ZERO = re.compile(
    rf"{_START} (?<!\d\ ) (?P<number> \(?0\d{{1,4}}+ (?: [ ()/-]{{1,3}}+ \d{{1,11}}+ ){{1,6}} ) {_END}",
    _FLAGS,
)
_UNMARKED = re.compile(
    rf"""
    {_START} (?:
        (?P<bare> 1[3-9]\d{{9}} | 07[1-57-9]\d{{8}} | 00[1-9]\d{{10,13}} )  # Chinese and UK mobiles
      | 1\d\d - \d{{3}} - \d{{4}} | 1[3-9]\d \ \d{{8}}
      | (?<!\d\ ) (?:
            (?:1\ )? [2-9]\d\d \ \d{{3}} \ \d{{4}}                                 # US, Italy
          | 3\d\d \ \d{{7}}                                                        # Italy
          | [6-9]\d\d (?:\ \d\d){{3}} | 9\d \ \d{{3}} (?:\ \d\d){{2}}              # Spain
          | [5-7]\d\d \ \d{{3}} \ \d\d[1-9]                                        # Spain, Poland
        ) (?! \ \d{{3}} | \ ?(?:[€$£¥]|eur|usd|cny|pln|mm|pcs|units) )
    ) {_END}
    """,
    _FLAGS,
)

_NAMED_AS_ID = re.compile(
    r"""
    (?: (?<![a-z]) (?: order|invoice|inv|tracking|[mh]?awb|waybill|booking|entry|ref|reference|po|sku|item|part
        |p/n|mpn|model|serial|s/n|lot|batch|id|account|acct|upc|ean|gtin|isbn|hs|hts|code|sizes?|total|vat
        |qty|quantity|amount|settlement|transaction|payment|receipt|shipment|variant|report|contract
        |rechnungs?|bestell(?:ung)?|auftrags?|facture|commande|fattura|factura|pedido|factuur|konto
        # Tax and company registers. "btw" and "EIN" are also ordinary words.
        |tax(?:payer)?(?:\ (?:identification|registration))?|tin|(?-i:EIN)|utr|gst|abn|eori|registration
        |(?:umsatz)?steuer(?:identifikations)?|u?st|uid|tva|sire[nt]|fiscale?|nif|cif|iva|rfc|kvk|rsin
        |btw(?=[ -]?(?:n[ur]|id)) )
        (?: [ .-]{0,2} (?:id|number|nummer|no|nr|n[°º]) ){0,2} (?: \.?\ (?:is|ist|lautet|est|es) )?
      | (?: 单号 | 订单 | 编号 | 货号 | 票号 | 账号 | 型号 | 条码 | 税号 | 识别号 | 信用代码 ) [是为]? )
    [ \t.:#"]{0,4} \Z
    """,
    _FLAGS,
)
_DATE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d[./-]?[01]\d[./-]?[0-3]\d|[0-3]?\d[ ./-][0-3]?\d[ ./-](?:19|20)\d\d)(?!\d)"
    r"|\A\d\d([./-])\d\d\1\d\d |\A0\d[/-](?:19|20)\d\d\b"
)
_YEAR_INSIDE = re.compile(r"[/-]20[0-3]\d[/-]")  # 0815/2024-17 is a document's number
_DECIMAL = re.compile(r"[\d ]++\.\d++")
_CUSTOMS_ENTRY_OR_TRACKING = re.compile(r"\d{3}-\d{7}-\d\b|\d{4} \d{4} \d{4} \d\d")
_TARIFF_OR_TAX_NUMBER = re.compile(r"0\d{3} \d\d \d\d ?\d\d|0\d\d \d{3} \d{3} ?\d\d|0\d(?: \d{3}){3}")
_OWN_COUNTRY_CODE = re.compile(r"\(?00 ?([1-9]\d{0,2})[ ()-]++(.+)")


def holds_phone(text: str) -> bool:
    if text.isdigit() or _is_code(text):
        return False
    text = plain(text)
    return _has_seven_digits(text) is not None and any(_phones(text))


def mask_phones(text: str) -> str:
    return _masked(text := plain(text), _phones(text))


def _phones(text: str) -> Iterator[tuple[int, int]]:
    yield from (one.span() for one in _INTERNATIONAL.finditer(text) if _is_international(one["number"]))
    yield from ((one.end("gap"), one.end()) for one in _LABELLED.finditer(text) if _is_labelled_number(one))
    yield from (one.span() for one in _CHAT_LINK.finditer(text))
    yield from (one.span() for one in _unless_named_as_id(_GROUPED, text))
    yield from (one.span() for one in _unless_named_as_id(_LEADING_ZERO, text) if _is_clearly_dialled(one[0]))


def holds_bare_phone(text: str) -> bool:
    if len(text) < 10:
        return False
    if text.isdigit():
        if len(text) != 11 and not text.startswith("00"):
            return False
    elif _is_code(text):
        return False
    text = plain(text)
    return _has_seven_digits(text) is not None and any(_bare_phones(text))


def mask_bare_phones(text: str) -> str:
    return _masked(text := plain(text), _bare_phones(text))


def _bare_phones(text: str) -> Iterator[tuple[int, int]]:
    unmarked = _unless_named_as_id(_UNMARKED, text)
    yield from (one.span() for one in unmarked if not one["bare"] or _is_bare_number(one["bare"]))
    yield from (one.span() for one in _unless_named_as_id(_LEADING_ZERO, text) if _may_be_dialled(one[0]))


def _masked(text: str, spans: Iterator[tuple[int, int]]) -> str:
    """With any further number after a slash, which by itself would pass for part of a path."""
    whole = [(start, more.end() if (more := _FURTHER.match(text, end)) else end) for start, end in spans]
    return masked(text, whole, "[phone number]")


def _unless_named_as_id(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    for found in pattern.finditer(text):
        if not _NAMED_AS_ID.search(text, max(0, found.start() - 40), found.start()):
            yield found


def _digits(number: str) -> str:
    return _NOT_DIGITS.sub("", number)


def _readings(number: str) -> Iterator[str]:
    """The number cut short at each space, because what follows it may be a quantity or another number."""
    digits = ""
    for part in number.split():
        digits += _digits(part)
        if len(digits) >= 7:
            yield digits


def _is_international(number: str) -> bool:
    if _DECIMAL.match(number) and number.count(".") == 1:  # an amount or a latitude
        return False
    # After a space the plus may be a sum. Otherwise the length is enough, so a mistyped number counts too.
    assigned = number[0] == " " or _DATE.search(number) is not None
    return any(fits_abroad(digits, assigned=assigned) for digits in _readings(number))


def _is_labelled_number(found: re.Match[str]) -> bool:
    number = found["number"]
    if _DATE.match(number) or _DECIMAL.fullmatch(number):
        return False
    # "phone" and "cell" also end product titles, where a short figure or a barcode may follow.
    if found["sure"] or ":" in found["gap"] or re.fullmatch(r"\d{3}-\d{4}", number):
        return any(len(digits) <= 15 for digits in _readings(number))
    return any(9 <= len(digits) <= 15 and not _is_barcode(digits) for digits in _readings(number))


def _is_clearly_dialled(number: str) -> bool:
    """For a number with a leading zero. Hyphens alone are also how invoices are numbered."""
    if " " in number or ")" in number:
        return not _TARIFF_OR_TAX_NUMBER.fullmatch(number) and _may_be_dialled(number)
    if number.startswith("00"):
        return _is_dialled_abroad(number, assigned=True)
    digits = _digits(number)
    # An air waybill is written 020-12345675, like a number in Guangzhou, but has a check digit.
    waybill = len(digits) == 11 and number[3] == "-" and int(digits[3:10]) % 7 == int(digits[10])
    two_groups = number.count("-") == 1 and "/" not in number
    return two_groups and not waybill and len(digits) >= 11 and fits(CHINA, digits[1:], assigned=True)


def _may_be_dialled(number: str) -> bool:
    if len(number) < 11 or _CUSTOMS_ENTRY_OR_TRACKING.match(number):
        return False
    if number.lstrip("(").startswith("00"):
        return _is_dialled_abroad(number, assigned=" " not in number)
    if _DATE.match(number) or _YEAR_INSIDE.search(number):
        return False
    # Only Belgium and Sweden have as few as nine digits, and a ZIP+4 code must not count.
    shortest = 9 if number.count(" ") >= 3 else 10
    # Only UK mobiles are grouped like this, so the range need not be one in use.
    return re.match(r"07\d{3} \d{3} ?\d{3}\b", number) is not None or any(
        shortest <= len(digits) <= 12 and fits_at_home(digits) for digits in _readings(number)
    )


def _is_dialled_abroad(number: str, *, assigned: bool) -> bool:
    # Zero-padded IDs begin with 00 too, so the country code has to be set apart.
    parts = _OWN_COUNTRY_CODE.fullmatch(number)
    return parts is not None and any(
        len(parts[1] + national) >= 10 and fits(parts[1], national, assigned=assigned)
        for national in _readings(parts[2])
    )


def _is_bare_number(digits: str) -> bool:
    if len(digits) == 11:
        return digits[0] == "0" or fits(CHINA, digits, assigned=True)
    return not _is_barcode(digits) and fits_abroad(digits[2:], assigned=True)


def _is_barcode(digits: str) -> bool:
    """Whether these are a UPC, EAN or GTIN-14 with a correct check digit."""
    weighted = sum(map(int, digits[::-2])) + 3 * sum(map(int, digits[-2::-2]))
    return len(digits) in (12, 13, 14) and weighted % 10 == 0
