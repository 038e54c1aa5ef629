"""Which entities a call's statements are about, and the keys by which the document is taken to know them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from factstore import Attribute, Store

from .._document import Document
from .._quotes import Source
from .given import Checked, is_bookkeeping
from .places import Place
from .stored import Stored
from .values import Node, as_text, native, with_part_replaced


def following_corrected_keys(
    checked: Sequence[Checked], earlier: Sequence[Stored], attributes: Mapping[str, Attribute]
) -> list[Checked]:
    """Where a person has corrected a key that was misread in this document, the misreading stands for that entity.

    As a lookup it would put the wrong key back, or make a second entity.
    """
    corrected = {(old.e, old.a) for old in earlier if old.basis == "corrected"}
    misread: dict[Node, int] = {
        (old.a, old.v): old.e
        for old in earlier
        if old.withdrawn and (old.e, old.a) in corrected and attributes[old.a].unique == "identity"
    }
    if not misread:
        return list(checked)
    return [
        replace(
            one,
            e=misread.get(one.e, one.e),
            v=misread.get(one.v, one.v) if one.attribute.type == "ref" else one.v,
        )
        for one in checked
    ]


def resolve(
    store: Store, document: Document, checked: Sequence[Checked], earlier: Sequence[Stored], as_of: int
) -> dict[Node, int]:
    """The ID of each node that has one."""
    nodes = list(dict.fromkeys(node for one in checked for node in one.mentions))
    ids = {node: e for node, e in zip(nodes, store.resolve(nodes, as_of=as_of), strict=True) if e is not None}
    return ids | _read_before(document, checked, earlier, set(ids.values()))


def _read_before(
    document: Document, checked: Sequence[Checked], earlier: Sequence[Stored], taken: set[int]
) -> dict[Node, int]:
    """A temporary ID is the entity of which this document has made the same statements at the same places."""
    made: dict[tuple[str, Any], dict[Place, set[int]]] = defaultdict(lambda: defaultdict(set))
    for old in earlier:
        made[old.a, None if old.is_ref else old.v][Place.parse(old.place).spot].add(old.e)
    fitting: dict[Node, set[int]] = {}
    for one in checked:
        if isinstance(one.e, str):
            places = made[one.attribute.ident, None if one.attribute.type == "ref" else one.v]
            same = places.get(one.place.spot) or {
                e for place, entities in places.items() if _may_repeat(document, one, place) for e in entities
            }
            fitting[one.e] = fitting.get(one.e, same) & same
    found = {}
    for name, entities in fitting.items():
        if free := entities - taken:
            found[name] = min(free)
            taken.add(found[name])
    return found


def _may_repeat(document: Document, one: Checked, old: Place) -> bool:
    """Whether it may be the statement that an earlier release, with another text or check, stored at `old`."""
    if one.refusal or (old.check and not old.fits(document)):
        return True
    words = (re.findall(r"[^\W_]+", document.text[place.start : place.end]) for place in (old, one.place))
    return old.overlaps(one.place) and next(words) == next(words)


def namings(
    store: Store,
    attributes: Mapping[str, Attribute],
    source: Source,
    nodes: Sequence[Node],
    ids: Mapping[Node, int],
    as_of: int,
) -> list[tuple[Node, str, Any]]:
    """For each node, its key. Without these, an entity would have no key under known_at until the issue
    time of whichever document happened to be read first."""
    named: list[tuple[Node, str, Any]] = [(node, *node) for node in nodes if isinstance(node, tuple)]
    keys: dict[int, list[tuple[str, Any]]] = defaultdict(list)
    if by_id := [node for node in nodes if isinstance(node, int) and node in ids]:
        for e, a, text in store.rows(
            "select e, a, v from facts where e = any (%s::bigint[]) order by tx, a", [by_id], as_of=as_of
        ):
            if a in attributes and attributes[a].unique == "identity":
                keys[e].append((a, native(attributes[a], text)))
    for e, held in keys.items():
        named += [(e, *key) for key in [key for key in held if source.names(as_text(key[1]))] or held[:1]]
    return [(node, a, v) for node, a, v in named if not is_bookkeeping(a)]


def is_spelled_in(source: Source, key: str) -> bool:
    """A line's key, such as PO-7/2, is put together by the reader from other keys and a count."""
    parts = [part for part in re.split("[/:]", key) if not re.fullmatch(r"\d{,3}", part)]
    return source.names(key) or (bool(parts) and all(map(source.names, parts)))


def is_doubtful(source: Source, key: str, others: Iterable[str]) -> bool:
    """Whether the key needs a person's look. Its parts that are `others` of the document's keys get their own."""
    if is_spelled_in(source, key):
        return False
    rest = key
    if re.search("[/:]", key):
        for other in sorted({one for one in others if one != key and one in key}, key=len, reverse=True):
            rest = with_part_replaced(rest, other, "")
    return rest == key or not (re.fullmatch(r"(\d{,3}[/:])*\d{,3}", rest) or is_spelled_in(source, rest))
