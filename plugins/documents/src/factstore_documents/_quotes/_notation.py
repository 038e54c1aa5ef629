"""The value of a run of digits and marks, given how the document writes its other numbers."""

import re
from dataclasses import dataclass
from decimal import Decimal

from factstore_formats import parse_number

from ._fold import IS_CJK
from ._units import MONEY_AFTER, MONEY_BEFORE

# A line of an invoice's embedded XML, which has a decimal point in every language.
MACHINE_FIELD = re.compile(r"^ *(?:[A-Z][a-z]+)+(?:Amount|Quantity|Percent|Measure): .*", re.MULTILINE)
_HABITS_WITHIN = 100_000
_NOT_AFTER = r"(?<![\w.,'/:-])"
_NOT_BEFORE = r"(?![.,/:-]?\d|\.\S| ?(?:Uhr|h\b|[ap]m\b))"
_FRACTION = re.compile(
    rf"(?<![\d.,'/:])(?:\d{{1,12}}(?:[.,']\d{{3}}){{0,4}}([.,])\d\d|0([.,])\d{{3}}){_NOT_BEFORE}"
)
_OTHER_GROUPS = re.compile(rf"{_NOT_AFTER}(?:\d{{1,3}}[.,']\d{{3}}|\d{{4,9}})[.,]\d\d(?![.,]?\d)")
_SPACE_GROUPS = re.compile(rf"{_NOT_AFTER}\d{{1,3}}(?: 0\d\d|\xa0\d{{3}})[.,]\d\d(?!\d)")
_CONTINENTAL = re.compile(
    r"\b(?:und|der|für|wir|bitte|rechnung|gesamt|menge|stück|preis|betrag|gewicht|summe|les|nous|vous|facture"
    r"|prix|poids|montant|quantité|factura|precio|cantidad|importe|peso|fattura|prezzo|totale|het|een|factuur"
    r"|bedrag|betalen|zahlbar|lieferung|livraison|pedido|prijs|totaal|fatura|preço|quantidade)\b",
    re.IGNORECASE,
)
QUANTITY = re.compile(
    r"\b(?:qty|quantity|menge|anzahl|qté|quantité|cantidad|cant\b(?=\.)|quantità|aantal|qtd)\b|数量",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Habits:
    """What a document's unambiguous numbers and its language show."""

    decimal_marks: frozenset[str]
    continental: bool
    chinese: bool
    groups_by_space: bool
    groups_otherwise: bool
    has_table: bool


def _shows_its_mark(fraction: re.Match[str], continental: bool) -> bool:
    """In English, "items 10,12" is a list unless it is money or has groups."""
    text, (start, end) = fraction.string, fraction.span()
    if continental or "." in fraction[0]:
        return True
    return bool(MONEY_AFTER.match(text, end) or MONEY_BEFORE.search(text, max(start - 8, 0), start))


def habits(text: str) -> Habits:
    text = MACHINE_FIELD.sub("", text[:_HABITS_WITHIN])
    continental = bool(_CONTINENTAL.search(text))
    fractions = [match for match in _FRACTION.finditer(text) if _shows_its_mark(match, continental)]
    return Habits(
        decimal_marks=frozenset(match[1] or match[2] for match in fractions),
        continental=continental,
        chinese=bool(IS_CJK.search(text)),
        groups_by_space=bool(_SPACE_GROUPS.search(text)),
        groups_otherwise=bool(_OTHER_GROUPS.search(text)),
        has_table=bool(QUANTITY.search(text)),
    )


def _groups_thousands(mark: str, habits: Habits, counted: bool) -> bool | None:
    """Whether the mark in "1,500" or "1.500" groups thousands; None if nothing settles it."""
    marks = habits.decimal_marks
    if len(marks) == 1 and mark not in marks:
        return None if habits.continental and mark == "," and not counted else True
    if len(marks) == 1:  # "1.500 pcs" beside "4.20" may be either habit
        return None if counted or (habits.continental and mark == ".") else False
    if counted:
        return True
    if marks:
        return None
    if habits.continental:
        return True if mark == "." else None
    return True if mark == "," else False if habits.chinese else None


def value_of(run: str, habits: Habits, *, counted: bool = False, unit_price: bool = False) -> Decimal | None:
    """`counted` says that a unit follows which comes only in whole numbers, `unit_price` that it is labelled one."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", run):
        groups = _groups_thousands(run[-4], habits, counted)
        if (
            groups is None
            and unit_price
            and run[-4] == ("," if habits.continental else ".")
            and run[-1] != "0"
        ):
            groups = False
        return None if groups is None else Decimal(run[:-4] + ("" if groups else ".") + run[-3:])
    if re.match(r"0\d|[.,]|\d+\.\d\d\.", run):  # a code or a version
        return None
    value = parse_number(run, ".")
    return parse_number(run, ",") if value is None else value
