"""The filters of a call."""

from typing import Any

from ._model import Order, OrderLine
from ._supply import Supply


class Selection:
    """What a filter can't judge, such as a line with no SKU, is left out with a warning."""

    def __init__(self, supply: Supply, sku: str | None, supplier: str | None, po: str | None) -> None:
        self._sku = None if sku is None else supply.sku_names.find(sku)
        self._supplier = None if supplier is None else supply.supplier_names.find(supplier)
        self._order = None if po is None else supply.order_names.find(po)
        self.warnings: list[str] = []

    def has_line(self, line: OrderLine | None, name: str) -> bool:
        order = line.order if line else None
        return self._judge(name, self._order_tests(order) | {"SKU": (self._sku, line.sku if line else None)})

    def has_sku(self, sku: int | None) -> bool:
        return self._sku is None or sku in (None, self._sku)

    def has_order(self, order: Order) -> bool:
        skus = [line.sku for line in order.lines]
        wanted = next((sku for sku in skus if sku and sku.e == self._sku), None)
        # One line with no SKU could be the wanted one.
        sku = wanted or (skus[0] if skus and all(skus) else None)
        return self._judge(order.name, self._order_tests(order) | {"SKU": (self._sku, sku)})

    def _order_tests(self, order: Order | None) -> dict[str, tuple[int | None, Any]]:
        return {
            "purchase order": (self._order, order),
            "supplier": (self._supplier, order.supplier if order else None),
        }

    def _judge(self, name: str, tests: dict[str, tuple[int | None, Any]]) -> bool:
        unknown = []
        for kind, (wanted, found) in tests.items():
            if wanted is not None and found is None:
                unknown.append(kind)
            elif wanted is not None and found.e != wanted:
                return False
        if unknown:
            self.warnings.append(f"{name} is left out, though it may match: its {unknown[0]} is not known.")
        return not unknown
