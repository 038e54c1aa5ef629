"""The hooks. Every run of the CLI imports this module, so each hook imports what it needs itself."""

from collections.abc import Iterable, Sequence
from typing import Any

import factstore


class PayablesHooks:
    """For packs that work with or without this one. In a store that lacks it, both give nothing.

    What is paid follows from matching, which is worked out when it is read, so no view has it.
    """

    @factstore.hookspec
    def payables_orders(
        self, store: "factstore.Store", order_numbers: Sequence[str], as_of: int
    ) -> Iterable[dict[str, Any]] | None:
        """What suppliers have invoiced, and we have paid, against each of our order numbers.

        One dict for each `order_number` and `currency`, with `invoiced` (less credit notes; a proforma only until
        its final invoice is there), `paid` (also deposits that name the order and have no invoice yet), the
        `invoices`' numbers, and the `entities` of those invoices and payments.
        """

    @factstore.hookspec
    def payables_passed_on(self, store: "factstore.Store", as_of: int) -> Iterable[dict[str, Any]] | None:
        """The invoice lines that bill again what their issuer paid to customs for us, each once.

        Each has `e`, `passes_on` (duty, fees or import_tax), `amount` (negative on a credit note), `currency`,
        `reference` (a customs entry, bill of lading or booking number, or None), and its invoice's
        `invoice` (number), `issuer` (name) and `order_number`.
        """


@factstore.hookimpl
def register_hookspecs() -> Iterable[object]:
    return [PayablesHooks]
