"""Checks on what agents record of an invoice. Each judges only the facts of one call."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from factstore import Batch, Validator

from ._ledger.words import bare

KEY, NUMBER, TYPE = (f"trade_invoice/{name}" for name in ("key", "number", "type"))
_AMOUNTS = TOTAL, NET, TAX = [f"trade_invoice/{name}" for name in ("total", "net", "tax")]
_ROUNDING = Decimal(1)


def _by_invoice(batch: Batch, *attributes: str) -> dict[Any, dict[str, tuple[int, Any]]]:
    found: dict[Any, dict[str, tuple[int, Any]]] = defaultdict(dict)
    for index, fact in batch.facts(*attributes) if not batch.is_revert else ():
        if fact.op == "assert":
            found[fact.e][fact.a] = index, fact.v
    return found


def _check_key(key: str) -> str | None:
    issuer, _, number = key.partition("/")
    is_whole = bare(issuer) and bare(number)
    return (
        None if is_whole else "it must be the issuer's name, a slash and the number, such as Acme Ltd/INV-7"
    )


def _require_fitting_key(batch: Batch) -> Iterator[tuple[int, str]]:
    """Or else two issuers' invoices, or an invoice and its credit note, would overwrite each other."""
    for e, values in _by_invoice(batch, KEY, NUMBER, TYPE).items():
        key = values[KEY][1] if KEY in values else e[1] if isinstance(e, tuple) and e[0] == KEY else None
        if key is None:
            continue
        if NUMBER in values and bare(key) == bare(values[NUMBER][1]):
            yield values[NUMBER][0], f"the key {key} lacks the issuer. Put their name and a slash before it."
        if TYPE in values and (type := values[TYPE][1]) != "invoice" and not key.endswith(f"/{type}"):
            yield values[TYPE][0], f"a {type} may have an invoice's number, so its key must be {key}/{type}."


def _require_sum(batch: Batch) -> Iterator[tuple[int, str]]:
    for values in _by_invoice(batch, *_AMOUNTS).values():
        if len(values) == len(_AMOUNTS):
            total, net, tax = (abs(values[ident][1]) for ident in _AMOUNTS)
            if abs(net + tax - total) > _ROUNDING and abs(values[NET][1] + values[TAX][1]) != total:
                yield (
                    values[TOTAL][0],
                    f"net {net} and tax {tax} don't add up to the total {total}. Net includes shipping and discounts, "
                    "and the total is before any deposit. Correct them, or leave net out.",
                )


VALIDATORS = [
    Validator("key", [KEY, NUMBER, TYPE], check_batch=_require_fitting_key),
    Validator("issuer-in-key", [KEY], check_value=_check_key),
    Validator("sum", _AMOUNTS, check_batch=_require_sum),
]
