"""Prints transactions by day, with a line for each entity that one changed."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC
from itertools import groupby

from factstore import Attribute, Fact, FormatMismatch, Store, Transaction

from ._changed import Changed, read_changed
from ._wording import Words, counted, day, first_few, listed, refs_in
from ._wrapping import joined, print_wrapped

_DOCUMENTS = 5


def print_changes(store: Store, transactions: Sequence[Transaction], most: int) -> None:
    """A transaction that changed more than `most` values is summed up."""
    if not transactions:
        print("No changes.")
        return
    attributes = store.attributes()
    every = [read_changed(store, attributes, one, most) for one in transactions]
    named: set[int] = set()
    for one in every:
        named |= {*one.examples, *one.described[:_DOCUMENTS], *(fact.e for fact in one.facts)}
        named |= refs_in(attributes, [*one.about, *one.facts])
    words, labels = Words(attributes, store.names(named)), _labels(store, attributes)
    void = {tx for (tx,) in store.rows("select factstore.voided()")}

    for place, (heading, of_a_day) in enumerate(groupby(every, lambda one: day(one.transaction.at))):
        print("\n" * bool(place) + f"{heading} (times in UTC)")
        for one in of_a_day:
            print_wrapped(*_heading(words, one, one.transaction.tx in void))
            for line in _by_entity(words, labels, one) if one.facts else _summary(words, one):
                print_wrapped(*line, indent=4)
    print("Bookkeeping is left out. --json has every fact, with IDs.", file=sys.stderr)


def _heading(words: Words, one: Changed, is_void: bool) -> list[str]:
    done = one.transaction
    parts = [done.actor_name, *words.about(one.about, "per")]
    if one.registered:
        is_install = any(fact.a == "fs/installed" for fact in one.about)
        some = counted(len(one.registered), "attribute") if is_install else listed(one.registered)
        parts.append(f"registered {some}")
    elif one.is_counted and not one.total:
        cited = refs_in(words.attributes, one.about)
        if one.described and cited.isdisjoint(one.described):
            documents = list(map(words.name, one.described[:_DOCUMENTS]))
            parts.append(f"described {listed(documents, len(one.described))}")
        else:
            parts.append("changed no value" if done.facts else "changed no value, or was excised")
    if is_void and not any(fact.a == "fs/reverts" for fact in one.about):
        parts.append("since reverted")
    return [f"tx {done.tx}  {done.at.astimezone(UTC):%H:%M} ", *joined(parts, ",")]


def _by_entity(words: Words, labels: Mapping[str, str], one: Changed) -> Iterator[list[str]]:
    """Entities that changed in the same way share a line."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for e, group in groupby(one.facts, lambda fact: fact.e):
        facts, name = list(group), words.name(e)
        if all(
            fact.a.startswith("verdict/") for fact in facts
        ):  # its name says it all, and its values are checksums
            yield [f"Verdict{' taken back' * (facts[0].op == 'retract')}:", words.names[e]]
            continue
        if e > one.previous:
            keys = [fact for fact in facts if words.attributes[fact.a].unique == "identity"]
            facts = [fact for fact in facts if not (fact in keys and fact.v == words.names[e])]
            name += " (new actor)" if any(key.a == "fs/name" for key in keys) else " (new)"
        alike.setdefault(tuple(_phrases(words, labels, facts)), []).append(name)
    for phrases, names in alike.items():
        *others, last = joined(names, ",")
        yield [*others, last + ":" * bool(phrases), *joined(list(phrases), ";")]


def _phrases(words: Words, labels: Mapping[str, str], facts: Iterable[Fact]) -> Iterator[str]:
    for a, group in groupby(facts, lambda fact: fact.a):
        together = list(group)
        if words.attributes[a].cardinality == "one" and len(together) == 2:
            old, new = together
            yield f"{labels[a]} {words.replacement(a, old.v, new.v)}"
        else:
            for fact in together:
                yield f"{'removed ' * (fact.op == 'retract')}{labels[a]} {words.value(a, fact.v)}"


def _summary(words: Words, one: Changed) -> Iterator[list[str]]:
    since = f"--since {one.transaction.tx - 1} --limit 1"
    if not one.is_counted:
        size = len(one.transaction.facts) + one.transaction.omitted_facts
        yield [f"{size:,} facts, too many to sum up.", "To list them:", f"{since} --json"]
    if not one.total:
        return
    examples = listed(list(map(words.name, one.examples)), one.entities)
    yield [f"{counted(one.total, 'value')} of {examples}"]
    for how in ("replaced", "removed", "added"):
        if counts := one.counts.get(how):
            yield [f"{how}:", *joined(first_few([f"{n:,} {a}" for a, n in counts.most_common()]), ",")]
    yield ["To list them:", f"{since} --max-facts {one.total}"]


def _labels(store: Store, attributes: Mapping[str, Attribute]) -> dict[str, str]:
    """An attribute goes without its namespace where that leaves no doubt, as a kind's column does."""
    try:
        kinds = [[column.attribute for column in kind.columns] for kind in store.kinds().values()]
    except FormatMismatch:
        kinds = []
    in_kinds = {ident for idents in kinds for ident in idents}
    unclear = set().union(*map(_namesakes, kinds)) | (_namesakes(list(attributes)) - in_kinds)
    return {
        ident: ident if ident in unclear or ident.startswith("fs/") else _label(attribute)
        for ident, attribute in attributes.items()
    }


def _namesakes(idents: Sequence[str]) -> set[str]:
    uses = Counter(ident.partition("/")[2] for ident in idents)
    return {ident for ident in idents if uses[ident.partition("/")[2]] > 1}


def _label(attribute: Attribute) -> str:
    """A word is in capitals if the attribute's doc has it so."""
    capitals = set(re.findall(r"\b[A-Z]{2,}\b", attribute.doc))
    words = attribute.ident.partition("/")[2].split("_")
    return " ".join(word.upper() if word.upper() in capitals else word for word in words)
