"""Which columns are likely to hold personal data: by the installed rules, and by their headers."""

import re
from collections.abc import Sequence

from factstore.files import holds_personal_data

from .._personal import Rules
from .columns import Column
from .naming import slug_of

_JUDGED_VALUES = 300
_PERSON = "customer|buyer|recipient|contact|employee|salesperson|owner|user|client|consignee|kunde|empfanger"
_CONTACT = re.compile(
    rf"""(?:^|_)(?: e_?mail | (?:tele)?phone | telefon | mobile | tel | fax | ip | iban | birthday
        | address\d? | adresse | street | strasse | zip | postcode | postal | plz | city | latitude | longitude
        | (?:first|last|full|given|family)_?name | (?:{_PERSON})_name | surname | vorname | nachname )(?:_|$)
    | (?:^|_)(?:{_PERSON}|ship_to|bill_to|sold_to|\w+ed_by)$
    | 姓名 | 电话 | 手机 | 地址 | 邮箱 | 邮编 | 收件人 | 收货人 | 联系人 | 买家
    | 氏名 | 電話 | 住所 | メール | 郵便番号""",
    re.VERBOSE,
).search
_NOT_THE_DETAIL = re.compile(r"_(?:id|status|type|count|model|case|verified|country|country_code)$").search
_FREE_TEXT = re.compile(r"(?:^|_)(?:notes?|comments?|memo|message|remarks?|bemerkung)$|备注|備考").search
_PAYEE = re.compile(r"(?:^|_)(?:recipient|empfanger)$").search
_SECRET = re.compile(r"(?:^|_)(?:token|password|secret|order_status_url|card_number|user_agent)$").search


def mark_personal(columns: Sequence[Column], namespace: str) -> None:
    rules = Rules()
    for column in columns:
        if column.type != "boolean":
            by_header = _by_header(column)
            column.personal = _by_rules(column, namespace, rules) or by_header
            column.masked = (
                bool(column.personal) and not by_header and _is_worth_masking(column, namespace, rules)
            )
    # Beside an e-mail address or a street, a bare "Name" in words is a person's.
    if any(column.personal and column.values and _CONTACT(column.words) for column in columns):
        for column in columns:
            if column.type == "text" and column.words in ("name", "nom", "nombre") and not column.personal:
                column.personal = "names, beside contact details"


def keep_descriptions(columns: Sequence[Column], namespace: str) -> None:
    """On a statement, the memo and the recipient say what a payment was for."""
    rules = Rules()
    for column in columns:
        if column.personal and (_FREE_TEXT(column.words) or _PAYEE(column.words)):
            column.masked = _is_worth_masking(column, namespace, rules)
            column.personal = _by_rules(column, namespace, rules) if column.masked else column.personal


def _by_rules(column: Column, namespace: str, rules: Rules) -> str | None:
    """Judge the column as the store would judge the attribute that the draft gives it."""
    type = "string" if column.type in ("empty", "identifier", "text") else column.type
    # The rarest of a large column's details to slip past a sample are addresses, and those are cheap to find.
    values = column.some(_JUDGED_VALUES) + [value for value in column.values if "@" in value][:_JUDGED_VALUES]
    rule = rules.against(f"{namespace}/{slug_of(column)}", type, values)
    return rule.what if rule else None


def _is_worth_masking(column: Column, namespace: str, rules: Rules) -> bool:
    """Whether most cells have words left once they are masked."""
    if column.type != "text" or rules.against(f"{namespace}/{slug_of(column)}", "string", ()):
        return False
    left = [re.sub(r"\[[^\]]*\]", "", rules.masked(value)) for value in column.some(_JUDGED_VALUES)]
    return 2 * sum(re.search(r"[^\W\d]", text) is not None for text in left) > len(left)


def _by_header(column: Column) -> str | None:
    words = column.words
    if holds_personal_data(column.name):
        return "personal data in its header"
    is_a_code = column.type == "identifier" and re.fullmatch(_PERSON, words)
    if _CONTACT(words) and not _NOT_THE_DETAIL(words) and not is_a_code:
        return "a person's details"
    if _FREE_TEXT(words) and column.type in ("text", "empty"):
        return "free text"
    return "a secret" if _SECRET(words) else None


def mask(text: str) -> str:
    """Only a value's shape: ann@example.com as x…@x….x…"""
    return re.sub(r"[^\W\d]+|[^\x00-\x7f]+", "x…", re.sub(r"\d", "9", text.strip()))[:24]
