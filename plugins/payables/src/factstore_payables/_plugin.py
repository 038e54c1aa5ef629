"""The hooks. Every run of the CLI imports this module, so each hook imports what it needs itself."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import factstore

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable
    from xml.etree.ElementTree import Element

    import typer


class PayablesHooks:
    """The first three are for packs that work with or without this one. In a store that lacks it, they give nothing.

    What is paid follows from matching, which is worked out when it is read, so no view has it.
    """

    @factstore.hookspec
    def payables_orders(
        self, store: "factstore.Store", order_numbers: Sequence[str], as_of: int
    ) -> Iterable[dict[str, Any]] | None:
        """What suppliers have invoiced, and we have paid, against each of our order numbers.

        One dict for each `order_number`, `currency` and `party`, with `invoiced` (less credit notes; a proforma only
        until its final invoice is there), `paid` (also deposits that name the order and have no invoice yet), the
        `invoices`' numbers, and the `entities` of those invoices and payments. Where no party is known, that is None,
        and `text` has what the bank wrote. `payments` are the parts of `paid`, each with its `amount`, and the day
        that it was paid `on`, or `by` if only an invoice says so. `credited` is what credit notes and write-offs took
        off `invoiced`, and `warnings` are sentences. Payments that name several of the numbers are in a dict of their
        own, as `shared` and in no `paid`, with those numbers in `shared_by`.
        A proforma's number may stand for its order's.
        """

    @factstore.hookspec
    def payables_order_payments(
        self, store: "factstore.Store", as_of: int
    ) -> Iterable[Mapping[str, Any]] | None:
        """Return the payments that you keep on purchase orders, so that they reduce those orders' invoices.

        Each has `e`, a `key`, the `amount` that we paid and the `attribute` that holds it, its `currency` and the day
        that it was paid `on` or None, and lists of `order_numbers` and of the supplier's `party_names`.
        """

    @factstore.hookspec
    def payables_passed_on(self, store: "factstore.Store", as_of: int) -> Iterable[dict[str, Any]] | None:
        """The invoice lines that bill again what their issuer paid to customs for us, each once.

        Each has `e`, `passes_on` (duty, fees or import_tax), `amount` (negative on a credit note), `currency`,
        `reference` (a customs entry, bill of lading or booking number, or None), and its invoice's
        `invoice` (number), `issuer` (name) and `order_number`.
        """

    @factstore.hookspec
    def payables_statements(self, store: "factstore.Store") -> Iterable[Mapping[str, Any]] | None:
        """Return where you keep bank lines in attributes of your own, all of one kind.

        Each has a `name`; the idents of the lines' `key`, `date`, signed `amount`, and of their `currency` and
        `account` or None; lists of those with `texts` and with `refs`, whose entities' names count as text; the
        `usual_currency` or None; and `is_bank`, if that is sure. It may have the idents of a `fee` and a running
        `balance`, and `includes_fee` if it is known whether the amount does.
        """


@factstore.hookimpl
def register_hookspecs() -> Iterable[object]:
    return [PayablesHooks]


@factstore.hookimpl
def register_validators() -> Iterable["factstore.Validator"]:
    from ._validators import VALIDATORS

    return VALIDATORS


@factstore.hookimpl
def register_tools() -> Iterable["factstore.Tool"]:
    from ._tools import TOOLS

    return TOOLS


@factstore.hookimpl
def register_commands(cli: "typer.Typer") -> None:
    from ._commands import due, our_company, owed, settle

    for command in (owed, due, settle, our_company):
        cli.command()(command)


@factstore.hookimpl
def check_store(store: "factstore.Store") -> Iterable["factstore.Finding"]:
    from ._own_attributes import own_attributes_advice
    from ._pack import is_installed

    advice = own_attributes_advice(store) if is_installed(store) else []
    return [factstore.Finding("warning", f"store {store.name}", text) for text in advice]


@factstore.hookimpl(optionalhook=True)
def overview_waiting(store: "factstore.Store") -> Iterable[str]:
    from ._own_attributes import advice_for_agents

    return advice_for_agents(store)


@factstore.hookimpl(optionalhook=True)
def documents_parse(store: "factstore.Store", root: "Element") -> Mapping[str, Any] | None:
    from ._einvoices import parse

    return parse(store, root)


@factstore.hookimpl(optionalhook=True)
def catalogue_formats() -> Iterable[tuple[Callable[[str], object], Callable[[str], Mapping[str, Any]]]]:
    from ._banks import FORMATS

    return FORMATS


@factstore.hookimpl(optionalhook=True)
def catalogue_mappings() -> Iterable["Traversable"]:
    from importlib.resources import files

    return (files(__package__) / "mappings").iterdir()


@factstore.hookimpl(optionalhook=True, trylast=True)
def sync_files(store: "factstore.Store", options: Mapping[str, Any]) -> list[tuple[str, str]]:
    from ._syncing import after_sync

    return list(after_sync(store, options["since"]))


@factstore.hookimpl
def payables_orders(
    store: "factstore.Store", order_numbers: Sequence[str], as_of: int
) -> Iterable[dict[str, Any]] | None:
    from ._orders import orders

    return orders(store, order_numbers, as_of)


@factstore.hookimpl
def payables_passed_on(store: "factstore.Store", as_of: int) -> Iterable[dict[str, Any]] | None:
    from ._orders import passed_on

    return passed_on(store, as_of)


@factstore.hookimpl(optionalhook=True)
def review_items(store: "factstore.Store", kind: str | None) -> Iterable[dict[str, Any]]:
    from ._reviewing import payment_items

    return payment_items(store) if kind in (None, "payment") else ()
