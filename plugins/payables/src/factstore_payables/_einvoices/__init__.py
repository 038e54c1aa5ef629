"""E-invoices into statements: UBL with Peppol and XRechnung, and CII with Factur-X and ZUGFeRD."""

from typing import Any
from xml.etree.ElementTree import Element

from factstore import Store

from .._pack import install_advice, is_installed
from .reading import read_invoice
from .syntaxes import find_invoice


def parse(store: Store, root: Element) -> dict[str, Any] | None:
    if (found := find_invoice(root)) is None:
        return None
    return read_invoice(store, *found) if is_installed(store) else {"needs": install_advice(store)}
