"""Prints an entity: each value with who wrote it and which sources say so."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from itertools import groupby
from typing import Any

from factstore import Claim, Entity, Store, Value
from factstore.replies import to_json

from ._wording import Words, counted, dated, day, first_few, refs_in
from ._wrapping import joined, print_wrapped

_REFERRERS = 5
_WIDEST_IDENT = 24
# The notes in which a plugin quotes documents, and how each line starts.
_QUOTING = {"sources": "", "other_values": "not used: ", "upcoming": "upcoming: "}


def print_entity(store: Store, found: Entity) -> None:
    attributes = store.attributes()
    values = [*found.values, *found.shadowed]
    links = [group for group in found.referrers if attributes[group.a].role != "bookkeeping"]
    claims = [*found.upcoming, *(claim for value in values for claim in value.claims)]
    named = {found.e, *found.duplicates, *(claim.source for claim in claims)}
    named |= refs_in(attributes, [*values, *claims, *(fact for value in values for fact in value.tx_facts)])
    named |= {e for group in links for e in group.entities[:_REFERRERS]}
    for value in values:
        for _, quote in _quotes(value):
            named.add(quote["document"])
            if "v" in quote and attributes[value.a].type == "ref":
                named.add(quote["v"])
    words = Words(attributes, store.names(named, as_of=found.as_of))

    print_wrapped(words.names[found.e], f"(entity {found.e}, as of transaction {found.as_of})")
    if found.duplicates:
        print_wrapped("Merged into it:", *joined(list(map(words.name, found.duplicates)), ","))
    print()
    _print_values(words, found.values)
    if found.upcoming:
        print("\nUpcoming")
    for claim in found.upcoming:
        parts = [f"{words.value(claim.a, claim.v)} from {dated(claim.counts_from)}"]
        parts += [f"per {words.name(claim.source)}", *_whose(words, None if claim.e == found.e else claim.e)]
        print_wrapped(f"{claim.a}:", *joined(parts, ","))
    if found.shadowed:
        print("\nIts duplicates also have")
        _print_values(words, found.shadowed)
    if links:
        print("\nLinked from")
    for group in links:
        some = first_few(list(map(words.name, group.entities[:_REFERRERS])), group.count)
        print_wrapped(f"{group.a}:", *joined([*some, *_whose(words, group.duplicate, "to")], ","))

    for a, count in found.omitted.items():
        print(f"{count:,} older rows of {a} are not shown.", file=sys.stderr)
    if hidden := sum(group.count for group in found.referrers) - sum(group.count for group in links):
        print(f"Bookkeeping is left out ({counted(hidden, 'link')}). --json has it.", file=sys.stderr)


def _print_values(words: Words, values: Sequence[Value]) -> None:
    width = min(_WIDEST_IDENT, max((len(value.a) for value in values), default=0))
    for (a, *_), group in groupby(values, lambda value: (value.a, value.tx, value.duplicate)):
        together = list(group)
        if words.attributes[a].cardinality == "one" and [one.op for one in together] == ["retract", "assert"]:
            old, new = together
            _print_value(words, new, words.replacement(a, old.v, new.v), width)
            continue
        for value in together:
            shown = words.value(a, value.v)
            _print_value(words, value, shown if value.op == "assert" else f"removed {shown}", width)


def _print_value(words: Words, value: Value, shown: str, width: int) -> None:
    quotes = list(_quotes(value))
    quoted = {quote["document"] for name, quote in quotes if name == "sources"}
    claims = [claim for claim in value.claims if claim.source not in quoted]
    if words.attributes[value.a].unique == "identity":  # every source that speaks of an entity claims its key
        cited = refs_in(words.attributes, value.tx_facts)
        claims = [] if quoted else sorted(claims, key=lambda claim: claim.source not in cited)[:1]
    sources = quoted | {claim.source for claim in claims}
    # A statement has a confidence of its own, and its transaction the lowest of several.
    facts = [fact for fact in value.tx_facts if not (quoted and fact.a == "core/confidence")]
    stamp = [f"tx {value.tx} by {value.actor_name}", f"{day(value.at)} {value.at.astimezone(UTC):%H:%M} UTC"]
    stamp += words.about(facts, "citing", but=sources)
    what = ", ".join([shown, *_whose(words, value.duplicate)])
    print_wrapped(f"{value.a:{width}} ", what, f" ({', '.join(stamp)})")
    if claims:
        print_wrapped("per", *joined([_source(words, claim) for claim in claims], ";"), indent=4)
    for name, quote in quotes:
        print_wrapped(*_quoted(words, value.a, _QUOTING[name], quote), indent=4)
    for name, note in value.notes.items():
        for item in note if isinstance(note, list) else [note]:
            if name == "checked" and isinstance(item, dict) and {"verdict", "by", "on", "tx"} <= item.keys():
                print_wrapped(
                    "checked:",
                    f"{item['verdict']} by {item['by']}, {day(item['on'])} (tx {item['tx']})",
                    indent=4,
                )
            elif not _is_quote(name, item):
                text = item if isinstance(item, str) else to_json(item)
                print_wrapped(f"{name.replace('_', ' ')}:", text, indent=4)


def _whose(words: Words, duplicate: int | None, preposition: str = "of") -> list[str]:
    return [f"{preposition} the duplicate {words.name(duplicate)}"] if duplicate else []


def _source(words: Words, claim: Claim) -> str:
    return f"{words.name(claim.source)}, as of {day(claim.counts_from)}"


def _is_quote(name: str, item: object) -> bool:
    return name in _QUOTING and isinstance(item, dict) and {"document", "basis"} <= item.keys()


def _quotes(value: Value) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for name, note in value.notes.items():
        yield from (
            (name, item) for item in (note if isinstance(note, list) else ()) if _is_quote(name, item)
        )


def _quoted(words: Words, a: str, start: str, quote: Mapping[str, Any]) -> list[str]:
    parts = [start + words.value(a, quote["v"])] if "v" in quote else []
    parts += [f"from {dated(quote['valid_from'])}"] if quote.get("valid_from") else []
    parts.append(f"per {words.name(quote['document'])}")
    parts += [f"page {quote['page']}"] if quote.get("page", 1) > 1 else []
    parts += [day(quote["issued_at"])] if quote.get("issued_at") else []
    parts += [quote["basis"]] if quote["basis"] != "quoted" else []
    parts += [f"confidence {quote['confidence']}"] if quote.get("confidence", 1) != 1 else []
    if "passage" in quote:
        return [f"{', '.join(parts)}:", f'"{" ".join(quote["passage"].split())}"']
    return [", ".join(parts), *([f"({quote['no_passage']})"] if "no_passage" in quote else [])]
