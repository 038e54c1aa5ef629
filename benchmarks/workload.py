"""A seeded shop: orders of about twelve facts. It needs only the standard library, so the peer can run it too."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

Fact = dict[str, Any]

FACTS_PER_ORDER = 11.68  # logged, with the keys of new entities

_SKUS = 500
_OPENING_DAY = datetime(2026, 1, 1, tzinfo=UTC)

# As factstore-core, ecom-ops and ecom-index register them. A store that lacks one gets it from here.
ATTRIBUTES = [
    {"ident": ident, "type": kind, "cardinality": cardinality, "unique": unique, "doc": doc}
    for ident, kind, cardinality, unique, doc in [
        ("shopify/order_id", "string", "one", "identity", "Shopify's ID for an order."),
        ("shopify/customer_id", "string", "one", "identity", "Identifies a customer's account."),
        ("shopify/line_item_id", "string", "one", "identity", "The key of one item bought."),
        ("sku/code", "string", "one", "identity", "Our own name for a product."),
        ("order/customer", "ref", "one", "none", "Who placed it."),
        ("order/placed_at", "instant", "one", "none", "The moment of checkout."),
        ("order/status", "string", "one", "none", "Paid, refunded and so on."),
        ("order/total", "decimal", "one", "none", "What was charged in all."),
        ("core/currency", "string", "one", "none", "An ISO 4217 code."),
        ("core/part_of", "ref", "many", "none", "The whole that this belongs to."),
        ("core/same_as", "ref", "one", "none", "The survivor of a duplicate."),
        ("line/sku", "ref", "one", "none", "Which product was bought."),
        ("line/quantity", "decimal", "one", "none", "How many units."),
    ]
]


def order(number: int) -> list[str]:
    return ["shopify/order_id", str(5_000_000_000 + number)]


def customer(number: int) -> list[str]:
    return ["shopify/customer_id", str(7_000_000_000 + number)]


def moment(number: int) -> str:
    return (_OPENING_DAY + timedelta(seconds=37 * number)).isoformat()


def order_facts(number: int) -> list[Fact]:
    """The same facts for the same number, whatever was asked for before."""
    chance = random.Random(number)
    placed = order(number)
    buyer = customer(chance.randrange(number // 2 + 1))
    facts = [
        {"e": placed, "a": "order/customer", "v": buyer},
        {
            "e": placed,
            "a": "order/placed_at",
            "v": moment(number),
        },
        {"e": placed, "a": "order/status", "v": chance.choice(["paid", "paid", "paid", "pending"])},
        {"e": placed, "a": "order/total", "v": f"{chance.randrange(500, 30000) / 100:.2f}"},
        {"e": placed, "a": "core/currency", "v": "USD"},
    ]
    for place in range(chance.choice([1, 1, 2])):
        line = ["shopify/line_item_id", str(13_000_000_000_000 + 2 * number + place)]
        facts += [
            {"e": line, "a": "core/part_of", "v": placed},
            {"e": line, "a": "line/sku", "v": ["sku/code", f"MUG-{chance.randrange(_SKUS):03}"]},
            {"e": line, "a": "line/quantity", "v": str(chance.randrange(1, 5))},
        ]
    return facts


def refund_facts(number: int) -> list[Fact]:
    """Two values that replace an order's own."""
    placed = order(number)
    return [
        {"e": placed, "a": "order/status", "v": "refunded"},
        {"e": placed, "a": "order/total", "v": "0.00"},
    ]


def recharge_facts(number: int) -> list[Fact]:
    """Two values that replace a refund's."""
    placed = order(number)
    return [
        {"e": placed, "a": "order/status", "v": "paid"},
        {"e": placed, "a": "order/total", "v": f"{random.Random(number).randrange(500, 30000) / 100:.2f}"},
    ]


def merge_facts(number: int) -> list[Fact]:
    """Every tenth of the first customers is a duplicate of the one before."""
    return [{"e": customer(10 * number + 1), "a": "core/same_as", "v": customer(10 * number)}]


KINDS = {"orders": order_facts, "refunds": refund_facts, "recharges": recharge_facts, "merges": merge_facts}


def batches(kind: str, first: int, count: int, per_transaction: int) -> Iterator[list[Fact]]:
    for start in range(first, first + count, per_transaction):
        yield [fact for number in range(start, start + per_transaction) for fact in KINDS[kind](number)]
