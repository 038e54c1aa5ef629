"""What an e-invoice states, in the pack's attributes."""

from collections.abc import Container, Iterable, Iterator
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import Element

from factstore import Store
from factstore_formats import name_words

from .fields import Faulty, Fields, Stated
from .sums import checked_amounts
from .syntaxes import Paths

Lookup = tuple[str, str]
Statement = tuple[Lookup, str, Any, Element]

# Codes of UNTDID 1001. Any other is an ordinary invoice, such as one for a deposit.
_CREDITS = (81, 83, 261, 262, 296, 308, 381, 396, 420, 458, 502, 503, 532)
_TYPES = {"325": "proforma", "384": "correction"} | {str(code): "credit_note" for code in _CREDITS}
_MOST_LINES = 5_000
_NO_REFERENCE = ("na", "n/a", "-", "none")


def read_invoice(store: Store, root: Element, paths: Paths) -> dict[str, Any]:
    fields = Fields(root, paths)
    number, issued_on = fields.text("number"), fields.day("issued_on")
    issuer = next(iter(fields.groups("issuer", "party_")), None)
    name, currency = issuer and issuer.text("name"), _currency(fields)
    if not (number and issued_on and issuer and name and currency):
        given = {"number": number, "date": issued_on, "seller's name": name, "currency": currency}
        raise Faulty(f"It has no {' or '.join(what for what, found in given.items() if not found)}")
    fields.currency = currency.value
    lines = [line for line in fields.groups("lines", "line_") if _is_billed(line)]
    if len(lines) > _MOST_LINES:
        raise Faulty(f"It has over {_MOST_LINES:,} lines")
    taxes = [row for row in fields.groups("taxes", "tax_") if row.number("amount")]
    amounts, type = checked_amounts(fields, lines, taxes), _type_of(fields)

    key = "/".join([name.value, number.value, *([type.value] if type else [])])
    writer = _Writer(store, ("trade_invoice/key", key))
    writer.state("core/currency", currency)
    due_on = fields.day("due_on")
    writer.about_invoice(number=number, type=type, issued_on=issued_on, due_on=due_on, **amounts)
    writer.references(fields)
    # Factur-X's small profiles leave out lines, rows of tax or their sums, which a fuller copy may have.
    in_full = ["allowances", "charges", "net", "tax", "due_on"] if lines else []
    writer.lacks(["prepaid", "rounding", "payable", *in_full], [*amounts, *(["due_on"] if due_on else [])])
    writer.parties(fields, name.value, pays_issuer=not (type and type.value == "credit_note"))
    writer.parts(
        "trade_invoice_line", f"{key}/", [(line.element, dict(_line_values(line))) for line in lines]
    )
    writer.parts("trade_invoice_tax", f"{key}/tax/", [(row.element, dict(_tax_values(row))) for row in taxes])

    total, notes = amounts["total"].value, []
    if type and type.value == "credit_note" and total < 0:
        notes.append(
            "It is a credit note with a total below zero, and counts as a credit. Check that it is one."
        )
    what = (type.value if type else "invoice").replace("_", " ")
    return {
        "summary": f"{what} {number.value} of {name.value}, {total} {currency.value}",
        "issued_on": issued_on.value,
        "statements": writer.statements,
        "gaps": writer.gaps,
        "notes": notes,
    }


def _currency(fields: Fields) -> Stated[str] | None:
    beside = (Stated(one.get("currencyID", ""), one) for _, one in fields.texts("payable"))
    found = fields.text("currency") or next((one for one in beside if one.value), None)
    return found and Stated(found.value.upper(), found.element)


def _type_of(fields: Fields) -> Stated[str] | None:
    code = fields.text("type")
    if fields.element.tag == "CreditNote":
        return Stated("credit_note", code.element if code else fields.element)
    return Stated(_TYPES[code.value], code.element) if code and code.value in _TYPES else None


def _is_billed(line: Fields) -> bool:
    """Factur-X's widest profile also has lines that only sum up or describe others."""
    return not ((role := line.text("role")) and role.value in ("GROUP", "INFORMATION"))


def _line_values(line: Fields) -> Iterator[tuple[str, Stated[Any] | None]]:
    yield from ((name, line.text(name)) for name in ("description", "item_code"))
    yield from ((name, line.number(name)) for name in ("quantity", "net", "tax_rate"))
    price, per = line.number("unit_price"), line.number("price_quantity")
    if price and per and per.value not in (0, 1):
        price = Stated(Decimal(format(round(price.value / per.value, 8).normalize(), "f")), price.element)
    yield "unit_price", price


def _tax_values(row: Fields) -> Iterator[tuple[str, Stated[Any] | None]]:
    yield "category", row.text("category")
    yield from ((name, row.number(name)) for name in ("rate", "base", "amount"))


class _Writer:
    def __init__(self, store: Store, invoice: Lookup) -> None:
        self._store, self._invoice = store, invoice
        self.statements: list[Statement] = []
        self.gaps: list[tuple[Lookup, str, str]] = []  # they end what an earlier issue of the invoice had

    def state(self, attribute: str, stated: Stated[Any] | None, about: Lookup | None = None) -> None:
        """A phone number in a line's text must not keep the whole invoice out, so it is masked."""
        if stated is not None:
            value, element = stated
            value = self._store.mask_personal_data(value, attribute) if isinstance(value, str) else value
            self.statements.append((about or self._invoice, attribute, value, element))

    def about_invoice(self, **values: Stated[Any] | None) -> None:
        for name, stated in values.items():
            self.state(f"trade_invoice/{name}", stated)

    def lacks(self, names: Iterable[str], given: Container[str]) -> None:
        self.gaps += [
            (self._invoice, f"trade_invoice/{name}", "blank") for name in names if name not in given
        ]

    def references(self, fields: Fields) -> None:
        for name in ("terms", "order_number", "contract_number", "payment_reference", "preceding_number"):
            given = [one for one in fields.texts(name) if one.value.casefold() not in _NO_REFERENCE]
            for stated in given if name == "preceding_number" else given[:1]:
                self.state(f"trade_invoice/{name}", stated)
            if given and name == "preceding_number":  # or an earlier issue's would stay beside these
                self.lacks([name], ())

    def parties(self, fields: Fields, issuer: str, *, pays_issuer: bool) -> None:
        for role in ("issuer", "buyer"):
            for party in fields.groups(role, "party_")[:1]:
                if name := party.text("name"):
                    lookup = ("trade_party/name", name.value)
                    self.state(f"trade_invoice/{role}", Stated(lookup, name.element))
                    for detail in ("other_name", "vat_number", "legal_id"):
                        for stated in (one for one in party.texts(detail) if one.value != name.value):
                            self.state(f"trade_party/{detail}", stated, lookup)
        payee = fields.text("payee")
        for account in fields.texts("iban") if pays_issuer else ():
            if payee and name_words(payee.value) != name_words(issuer):
                self.state("trade_invoice/payee_iban", account)
            else:
                self.state("trade_party/iban", account, ("trade_party/name", issuer))

    def parts(
        self, namespace: str, prefix: str, parts: list[tuple[Element, dict[str, Stated[Any] | None]]]
    ) -> None:
        for place, (element, values) in enumerate(parts, 1):
            part = (f"{namespace}/key", f"{prefix}{place}")
            self.state("core/part_of", Stated(self._invoice, element), part)
            for name, stated in values.items():
                self.state(f"{namespace}/{name}", stated, part)
                self.gaps += [] if stated else [(part, f"{namespace}/{name}", "blank")]
        self.gaps += [(self._invoice, f"{namespace}/key", "all_parts")] if parts else []
