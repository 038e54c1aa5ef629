"""`decide`: a person's verdict on an item, as one transaction."""

import shlex
from typing import Any

from factstore import Attribute, FactstoreError, Store, TransactError, plugin_manager

from . import _marks
from ._queue import Item, ReviewError, id_of, open_items

_OUTCOMES = {"accept": "accepted", "correct": "corrected", "reject": "rejected"}
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


def decide(store: Store, id: str, verdict: str, value: object = None) -> dict[str, Any]:
    """Accept, reject, or correct to `value`. Returns its `tx`, the command that would `revert` it, and `notes`.

    It is written by the store's actor, so use a person's own credential.
    """
    if verdict not in _OUTCOMES or (value is None) == (verdict == "correct"):
        raise ReviewError("A verdict is accept, reject, or correct with a value.")
    id, notes = id.strip().lower(), list[str]()
    item = next((one for one in open_items(store, id.rpartition("-")[0], notes) if id_of(one) == id), None)
    if item is None:
        cause = " ".join(notes) or "It is mistyped or settled, or its value has changed."
        raise ReviewError(
            f"The queue has no item {id[:60]!r}. {cause} `factstore review` lists what is open."
        )
    if verdict not in item["verdicts"]:
        raise ReviewError(
            f"This item can't be {_OUTCOMES[verdict]}. It takes: {', '.join(item['verdicts'])}."
        )
    if verdict == "correct":
        value = _typed(store, item, store.attributes()[item["a"]], value)
    stamp = {_marks.ITEM: id, _marks.OUTCOME: _OUTCOMES[verdict]}
    if verdict != "accept":
        stamp[_marks.REJECTED] = _marks.checksum(item["e"], item["a"], item.get("v"))
    chosen = value if verdict == "correct" else item.get("v")
    if verdict != "reject":
        stamp[_marks.CHECKED] = _marks.checksum(item["e"], item["a"], chosen)
    remarks = [] if verdict == "reject" or chosen is None else _checked_by_plugins(store, item, chosen)
    _marks.register(store)
    token = _marks.is_deciding.set(True)
    try:
        tx = item["decide"](verdict, value, [{"e": "tmp:verdict", "a": a, "v": v} for a, v in stamp.items()])
    except TransactError as error:
        raise ReviewError(f"The store refused that: {error.errors[0]['message']}") from None
    finally:
        _marks.is_deciding.reset(token)
    revert = shlex.join(["factstore", "revert", "--tx", str(tx), "--store", store.name])
    return {
        "id": id,
        "outcome": _OUTCOMES[verdict],
        "e": item["e"],
        "tx": tx,
        "revert": revert,
        "notes": remarks,
    }


def _checked_by_plugins(store: Store, item: Item, value: object) -> list[str]:
    try:
        found = plugin_manager().hook.review_check(
            store=store, entity=item["e"], attribute=item["a"], value=value
        )
    except FactstoreError as error:
        raise ReviewError(str(error)) from None
    return [note for notes in found for note in notes]


def _typed(store: Store, item: Item, attribute: Attribute, given: object) -> object:
    if isinstance(given, str):
        if not (given := given.strip()):
            raise ReviewError("Give the right value. If there is none, reject the item.")
        if attribute.type == "ref":
            given = _entity_called(store, given)
        elif attribute.type == "boolean":
            given = _BOOLEANS.get(given.lower(), given)
    if problems := store.check([{"e": item["e"], "a": attribute.ident, "v": given}]):
        whose = (
            f"That names {store.names([given])[given]} (entity {given}). "
            if isinstance(given, int) and attribute.type == "ref"
            else ""
        )
        raise ReviewError(whose + problems[0]["message"])
    is_text = attribute.type != "string" and not isinstance(given, bool)
    value = attribute.parse(str(given)) if is_text else given
    if "v" in item and value == item["v"] and "accept" in item["verdicts"]:
        raise ReviewError("That is the value which it has. To confirm it, accept the item.")
    return value


def _entity_called(store: Store, text: str) -> int:
    """By a key, by ATTRIBUTE=KEY, or by e=ID."""
    keys = [a for a, one in store.attributes().items() if one.unique == "identity" and one.type == "string"]
    ident, _, rest = text.partition("=")
    lookups = [[ident, rest]] if ident in keys else [[key, text] for key in keys if not key.startswith("fs/")]
    found = set(filter(None, store.resolve(lookups))) if len(text) < 500 and text.isprintable() else set()
    if not found and (id := text.removeprefix("e=")).isdecimal() and len(id) < 18:
        found = {e for (e,) in store.rows("select e from facts where e = %s limit 1", [int(id)])}
    if len(found) != 1:
        how_many = "Several entities have" if found else "No entity has"
        raise ReviewError(
            f"{how_many} the key {text[:80]!r}. Give a key as it is spelled, ATTRIBUTE=KEY or e=ID."
        )
    return found.pop()
