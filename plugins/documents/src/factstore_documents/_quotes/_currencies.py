"""Reading a currency's code from its sign or name."""

import re

from ._fold import LETTER
from ._types import Found, Passage
from ._units import ending

_SPELLINGS = {
    "EUR": "€|euros?|欧元|歐元",
    "GBP": r"(?<![a-z])£|GB£|sterling(?! silver)|british pounds?|libras? esterlinas?|英镑",
    "USD": (
        r"US ?\$|U\.S\. ?\$|\$US|U\.?S\.? dollars?|US-Dollar"
        r"|dólares (?:estadounidenses|americanos)|dollars? américains?|美元|美金"
    ),
    "CNY": "RMB|renminbi|yuan|CN¥|人民币|人民幣",
    "JPY": "JP¥|yen|円|日元",
    "HKD": r"HK\$|hong kong dollars?|港币|港幣|港元",
    "CAD": r"CA?\$|canadian dollars?|加元",
    "AUD": r"AU?\$|australian dollars?|澳元",
    "NZD": r"NZ\$|new zealand dollars?",
    "SGD": r"SG?\$|singapore dollars?",
    "TWD": r"NT\$|新台币|新台幣",
    "BRL": r"R\$",
    "MXN": r"MX\$",
    "CHF": "swiss francs?|SFr|schweizer franken|francs? suisses?|francos? suizos?|瑞士法郎",
    "INR": "₹|indian rupees?",
    "KRW": "₩|韩元",
    "VND": "₫",
    "THB": "฿|baht",
    "TRY": "₺",
    "PLN": "zł",
    "ILS": "₪",
    "CZK": "Kč",
    "RUB": "₽",
    "PHP": "₱",
    "UAH": "₴",
    "NGN": "₦",
}
CODES = frozenset(_SPELLINGS) - {"TRY", "RUB", "PHP"}  # those that can be nothing else
_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN")
_YUAN_AND_YEN = ("CNY", "JPY")
# Signs that several countries use, with the words that show which one is meant.
_LANDS = {
    "Rs": {
        "INR": "india|gstin",
        "PKR": "pakistan|karachi|lahore|sialkot",
        "LKR": "sri lanka|colombo",
        "NPR": "nepal|kathmandu",
        "MUR": "mauritius",
    },
    "kr": {"SEK": "swed|sverige", "NOK": "norw|norge", "DKK": "denmark|danish|danmark", "ISK": "iceland"},
}
_SHARED = (
    r"(?P<dollar>\$|dollars?)|(?P<yen>¥)|(?P<yuan>(?<=[\d百千万佰仟拾十]) ?[元块圆])"
    r"|(?P<Rs>rupees?|(?-i:Rs)|rs(?=\.\s?\d|\s?\d+[.,]\d))|(?P<kr>(?-i:[kK]r)(?=\.?\s?\d)|(?<=[\d-] )(?-i:kr))"
)
# Codes that are also words or common abbreviations. They count only where they are used as money.
_WORDS = re.compile(
    "ALL|AMD|BAM|BOB|CHE|COP|CRC|CUP|CVE|DOP|ERN|GEL|KGS|LAK|MAD|MOP|NOK|PEN|PHP|RON|RUB|SOS|SVC|TOP|TRY|XXX"
)
_LABEL = ending(r"(?:currency\w*|währung|devise|monnaie|moneda|divisa|valuta|币种|货币)(?: is)?[\s:=|(]*")
_PRICED = re.compile(
    r"total|price|amount|due|pa(?:y|id)|balance|cost|fee|invoice|preis|betrag|beträge|summe|prix|montant|precio"
    r"|importe|prij[sz]|bedrag|totaal|[价额计]",
    re.IGNORECASE,
)
_NO_NOUN = rf"(?![ \xa0]?(?!(?i:per|each|only|net|incl|excl|plus|for|by|on|to|and|is)\b){LETTER})"
_AMOUNT_AFTER = re.compile(rf"[ \xa0\t]?-?\d[\d.,']*+(?: \d{{3}}[\d.,]*+)*+{_NO_NOUN}")
_NEW_YEAR = re.compile(r"(?:before|after|during) CNY(?! ?\d)|CNY (?:holiday|break|closure)", re.IGNORECASE)


def _word(pattern: str) -> str:
    """Not a part of a longer word. Chinese names and signs such as € need no space around them."""
    return rf"(?:(?<!{LETTER})|(?![a-z$£]))(?:{pattern})(?:(?!{LETTER})|(?<![a-z]))"


_CURRENCY = re.compile(
    _word("|".join(f"(?P<{code}>{code}|{names})" for code, names in _SPELLINGS.items()) + f"|{_SHARED}"),
    re.IGNORECASE,
)
_OTHER_DOLLAR_LAND = re.compile(
    r"\b(?:canad|australia|new zealand|singapore|hong ?kong|taiwan|m[eé]xic|chile|colombia|argentin|ontario"
    r"|qu[eé]bec|toronto|vancouver|sydney|melbourne|auckland|(?:pesos?|iva|gst|hst|tps|abn|pty|pte)\b)",
    re.IGNORECASE,
)
_CLUES_WITHIN = 100_000


def shared_signs(text: str) -> dict[str, str]:
    """What signs such as "$" and "Rs" mean in this document, where its other words leave one meaning."""
    text = text[:_CLUES_WITHIN]
    named = {match.lastgroup or "" for match in _CURRENCY.finditer(text)}
    dollars = [code for code in _DOLLARS if code in named]
    if not dollars and not _OTHER_DOLLAR_LAND.search(text):
        dollars = ["USD"]
    yuan = [code for code in _YUAN_AND_YEN if code in named]
    if not yuan and re.search("[\u3040-\u9fff]", text):
        yuan = ["JPY" if re.search("[\u3040-\u30ff]|請求|株式", text) else "CNY"]
    signs = {sign: codes[0] for sign, codes in (("dollar", dollars), ("yen", yuan)) if len(codes) == 1}
    if not named & {"HKD", "TWD", "SGD"} and not re.search("[臺台][灣北幣]|香港|統一編號", text):
        signs["yuan"] = "CNY"
    for sign in named & _LANDS.keys():
        codes = [code for code in _LANDS[sign] if re.search(rf"\b{code}\b", text)]
        codes = codes or [
            code for code, land in _LANDS[sign].items() if re.search(rf"(?i)\b(?:{land})", text)
        ]
        if len(codes) == 1 or (sign == "Rs" and not codes):
            signs[sign] = codes[0] if codes else "INR"
    return signs


def _is_money(match: re.Match[str]) -> bool:
    """Whether the code is meant as one, which it is not in "SHIP ALL CARTONS" or "after CNY"."""
    text, (start, end) = match.string, match.span()
    if not _WORDS.fullmatch(match[0].upper()):
        return not (match[0] == "CNY" and _NEW_YEAR.search(text, max(start - 7, 0), end + 8))
    before = text[max(start - 60, 0) : start]
    if not match[0].isupper():
        return False
    if _LABEL.search(before):
        return True
    before = before.rpartition("\n")[2]
    amount = _AMOUNT_AFTER.match(text, end)
    if not (amount or re.match(_NO_NOUN, text[end : end + 8])) or match[0] == "KGS":
        return False
    written = amount or re.search(r"\d[\d.,]*[ \xa0\t]?\Z", before)
    if written and re.search(r"\d[.,]\d\d", written[0]):
        return True
    return bool(_PRICED.search(before) and (written or re.search(r"(?i)(?:\b[ie]n |\()\Z", before)))


def currencies(passage: Passage, wanted: str, signs: dict[str, str]) -> list[Found]:
    """A code with no sign or name that is known here is still read as itself."""
    matches = [(match, match.lastgroup or "") for match in _CURRENCY.finditer(passage.text)]
    codes = [(match, name if name in _SPELLINGS else signs.get(name)) for match, name in matches]
    if wanted not in _SPELLINGS:
        codes += [(match, wanted) for match in re.finditer(_word(re.escape(wanted)), passage.text, re.I)]
    return [
        Found(*match.span(), code, code == wanted)
        for match, code in codes
        if code and passage.holds(*match.span()) and _is_money(match)
    ]
