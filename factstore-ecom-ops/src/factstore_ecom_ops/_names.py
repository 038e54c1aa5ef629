"""What entities are called in an answer, and which one a filter means."""

from difflib import get_close_matches

from factstore import FactstoreError, collect

from ._snapshot import Snapshot

_SKU = ("sku/code", "sku/upc", "factory/item_code", "tpl/item_code", "shopify/variant_id", "sku/title")
_AMAZON = ("amazon/seller_sku", "amazon/fnsku", "amazon/asin")
_SUPPLIER = ("supplier/code", "supplier/name", "supplier/name_cn")
ORDER_NAMES = ("po/number", "po/pi_number")
SHIPMENT_NAMES = ("shipment/hbl", "shipment/booking_no", "shipment/container_no")


class Names:
    """The names of one kind of thing. Earlier attributes are preferred, and a duplicate's names count."""

    def __init__(self, snapshot: Snapshot, kind: str, attributes: tuple[str, ...]) -> None:
        self._kind = kind
        self._entries = {
            attribute: [(e, held.v) for e, values in snapshot.all_held(attribute).items() for held in values]
            for attribute in snapshot.registered(attributes)
        }
        self._all: dict[int, list[str]] = {}
        for entries in self._entries.values():
            for e, name in entries:
                self._all.setdefault(e, []).append(name)

    @classmethod
    def of_suppliers(cls, snapshot: Snapshot) -> "Names":
        further = (found.item for found in collect("ecom_ops_supplier_names"))
        return cls(snapshot, "supplier", (*_SUPPLIER, *further))

    @classmethod
    def of_skus(cls, snapshot: Snapshot) -> "Names":
        names = cls(snapshot, "SKU", (*_SKU, *_AMAZON))
        # Amazon's codes mostly name a listing or a page. One that leads to no SKU must not match nothing quietly.
        sold_as = snapshot.refs("listing/sku")
        skus = snapshot.having(*_SKU) | {*snapshot.refs("po_line/sku").values(), *sold_as.values()}
        for attribute in _AMAZON:
            entries = ((sold_as.get(e, e), name) for e, name in names._entries[attribute])
            names._entries[attribute] = [(e, name) for e, name in entries if e in skus]
        return names

    def label(self, e: int) -> str:
        return self._all.get(e, [f"entity {e}"])[0]

    def all_of(self, e: int) -> list[str]:
        return self._all.get(e, [])

    def find(self, text: str) -> int:
        for spelling in (str, _loosely):
            for entries in self._entries.values():
                found = {e for e, name in entries if spelling(name) == spelling(text)}
                if len(found) > 1:
                    labels = ", ".join(sorted(map(self.label, found))[:10])
                    raise FactstoreError(f"{text!r} fits more than one {self._kind}: {labels}. Name one.")
                if found:
                    return found.pop()
        known = {_loosely(name): name for entries in self._entries.values() for _, name in entries}
        close = [known[name] for name in get_close_matches(_loosely(text), known)]
        advice = f" Did you mean {' or '.join(close)}?" if close else ""
        raise FactstoreError(f"No {self._kind} is known as {text!r} by {', '.join(self._entries)}.{advice}")


def bare(number: str) -> str:
    """A reference number without the spaces and marks that writers add to it."""
    return "".join(filter(str.isalnum, number.upper()))


def _loosely(name: str) -> str:
    return name.strip().casefold()
