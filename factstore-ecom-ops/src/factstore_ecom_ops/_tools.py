"""The tools as a client sees them. A description is all the manual that a model gets."""

from collections.abc import Callable
from decimal import localcontext
from typing import Any

from factstore import Tool, ToolContext

from ._arguments import Arguments, LandedCostArguments, LateOrdersArguments
from ._in_transit import in_transit
from ._landed_cost import landed_cost
from ._late_orders import late_orders
from ._snapshot import Snapshot
from ._supply import Supply

# Room for a product of the store's widest decimals. The default of 28 digits would round quietly.
_DIGITS = 500


def _tool(
    name: str, description: str, arguments: type[Arguments], answer: Callable[[Supply, Any], dict[str, Any]]
) -> Tool:
    def run(context: ToolContext, given: Arguments) -> dict[str, Any]:
        snapshot = Snapshot(context.store, given.as_of)
        with localcontext(prec=_DIGITS):
            return {"as_of": snapshot.as_of} | answer(Supply(snapshot), given)

    return Tool(name, description, arguments, run, read_only=True)


TOOLS = (
    _tool(
        "in_transit",
        "Units ordered from suppliers and not yet delivered, by SKU: at_factory (made or not), on_water, at_port "
        "or unlocated, with ETDs, ETAs and sources. No drafts or warehouse stock. Filters take a code or name. "
        "Pass on the warnings.",
        Arguments,
        in_transit,
    ),
    _tool(
        "late_orders",
        "Purchase orders whose ETD ever moved later, worst first, with each ETD and its source. An ETD that "
        "passed unchanged is no slip: use query. open_only skips shipped and received ones. Pass on the warnings.",
        LateOrdersArguments,
        late_orders,
    ),
    _tool(
        "landed_cost",
        "Cost per unit of each shipment line: PO price plus its share of freight, duty and fees, with sources. "
        "Currencies are never converted: total is null if they differ or a part is missing (unknown, not zero). "
        "Pass on the warnings.",
        LandedCostArguments,
        landed_cost,
    ),
)
