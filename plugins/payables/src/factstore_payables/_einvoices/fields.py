"""An e-invoice's fields as typed values, each with the element that states it."""

import re
from datetime import date
from decimal import Decimal
from typing import Generic, NamedTuple, TypeVar
from xml.etree.ElementTree import Element

from .syntaxes import Paths

T = TypeVar("T")

_IS_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,18}(?:\.[0-9]{0,18})?|\.[0-9]{1,18})").fullmatch


class Faulty(ValueError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. Ask its issuer for a corrected one, or have an agent read it as it is.")


class Stated(NamedTuple, Generic[T]):
    value: T
    element: Element


class Fields:
    """Those of the invoice, or of one of its parties, lines or rows of tax."""

    def __init__(self, element: Element, paths: Paths, prefix: str = "", currency: str | None = None) -> None:
        self.element, self.currency = element, currency
        self._paths, self._prefix = paths, prefix

    def _elements(self, name: str) -> list[Element]:
        for path in self._paths[self._prefix + name]:
            if found := [one for one in self.element.iterfind(path) if one.text or len(one)]:
                return found
        return []

    def groups(self, name: str, prefix: str) -> list["Fields"]:
        return [Fields(one, self._paths, prefix, self.currency) for one in self._elements(name)]

    def texts(self, name: str) -> list[Stated[str]]:
        return [Stated(one.text, one) for one in self._elements(name) if one.text]

    def text(self, name: str) -> Stated[str] | None:
        return next(iter(self.texts(name)), None)

    def day(self, name: str) -> Stated[date] | None:
        if (found := self.text(name)) is None:
            return None
        try:
            return Stated(date.fromisoformat(found.value[:10]), found.element)
        except ValueError:
            raise Faulty(f"Its {found.element.tag} is {found.value[:40]!r}, which is no date") from None

    def number(self, name: str) -> Stated[Decimal] | None:
        """Several are added up. Tax may be given again in the seller's own currency, which is left out."""
        found = self.texts(name)
        own = [one for one in found if one.element.get("currencyID", "").upper() in ("", self.currency)]
        if found and not own and self._prefix != "tax_":
            other = found[0].element.get("currencyID", "")[:10]
            raise Faulty(f"Its {found[0].element.tag} is in {other}, and the invoice in {self.currency}")
        for text, element in own:
            if not _IS_NUMBER(text):
                raise Faulty(f"Its {element.tag} is {text[:40]!r}, which is no number")
        numbers = [Decimal(text) for text, _ in own]
        # Where the two currencies are one, the tax stands twice.
        is_repeated = name == "tax" and len(set(numbers)) == 1
        return (
            Stated(numbers[0] if is_repeated else sum(numbers[1:], numbers[0]), own[0].element)
            if own
            else None
        )
