"""The tools as a client sees them. A description is all the manual that a model gets."""

from collections.abc import Callable
from decimal import localcontext
from typing import Any

from factstore import Tool, ToolContext

from ._arguments import Arguments, LandedCostArguments, LateOrdersArguments, OrderArguments
from ._balances import order_balances
from ._in_transit import in_transit
from ._landed_cost import landed_cost
from ._late_orders import late_orders
from ._snapshot import Snapshot
from ._supply import Supply

# Room for a product of the store's widest decimals. The default of 28 digits would round quietly.
_DIGITS = 500


def _tool(
    name: str,
    description: str,
    arguments: type[OrderArguments],
    answer: Callable[[Supply, Any], dict[str, Any]],
) -> Tool:
    def run(context: ToolContext, given: OrderArguments) -> dict[str, Any]:
        snapshot = Snapshot(context.store, given.as_of)
        with localcontext(prec=_DIGITS):
            return {"as_of": snapshot.as_of} | answer(Supply(snapshot), given)

    return Tool(name, description, arguments, run, read_only=True)


TOOLS = (
    _tool(
        "in_transit",
        "Units ordered from suppliers and not yet received, by SKU: at_factory (made or not), on_water, at_port "
        "or unlocated; and shortages. Filters take a code or name. Pass on the warnings.",
        Arguments,
        in_transit,
    ),
    _tool(
        "late_orders",
        "Purchase orders whose ETD ever moved later, with each ETD. For one that passed unchanged, use query. "
        "Pass on the warnings.",
        LateOrdersArguments,
        late_orders,
    ),
    _tool(
        "landed_cost",
        "Price, freight, duty and fees, per unit and per shipment. total is null if currencies differ (see "
        "converted) or a part is missing. Pass on the warnings.",
        LandedCostArguments,
        landed_cost,
    ),
    _tool(
        "order_balances", "What is owed on purchase orders, after deposits.", OrderArguments, order_balances
    ),
)
