"""The mappings' [[link]] and [[label]] rules."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz, process

from factstore import Attribute

from .. import _mapping
from .._mapping import Label, Link, MappingError
from .._report import MOST_LISTED, Doubt
from .codes import EXACT, Finder, Found, Target
from .links import Links, Stored, Wanted

SAME_AS = "core/same_as"
_CANDIDATES_SHOWN = 5


def usable_links(mappings: Iterable[_mapping.Mapping], attributes: Mapping[str, Attribute]) -> list[Link]:
    """The rules whose attributes the store has. Those that find duplicates come first, as others build on them."""
    found: dict[str, Link] = {}
    for mapping in mappings:
        for link in mapping.link:
            codes = [ident for match in link.match for ident in (*match.from_, match.to)]
            if not {link.of, link.ref, *codes, *link.through, link.known_by or link.of} <= attributes.keys():
                continue
            ref = attributes[link.ref]
            if (ref.type, ref.cardinality) != ("ref", "one") or any(
                attributes[c].type != "string" for c in codes
            ):
                raise MappingError(
                    f"The mapping {mapping.name} cannot link {link.of}: `ref` must be a ref with one value, "
                    "and `from` and `to` must be strings."
                )
            found.setdefault(_name(link), link)
    return sorted(found.values(), key=lambda link: (link.ref != SAME_AS, not link.known_by))


def _name(link: Link) -> str:
    return f"{link.of} {link.ref}"


def rule_names(mappings: Sequence[_mapping.Mapping]) -> set[str]:
    labels = {f"{label.of} {label.attribute}" for mapping in mappings for label in mapping.label}
    return labels | {_name(link) for mapping in mappings for link in mapping.link}


def apply_rules(links: Links, mappings: Sequence[_mapping.Mapping]) -> None:
    attributes = links.store.attributes()
    for label in {label.attribute: label for mapping in mappings for label in mapping.label}.values():
        if {label.attribute, label.from_, label.of} <= attributes.keys():
            _apply_label(links, label)
    by_ref: dict[str, list[Link]] = defaultdict(list)
    for rule in usable_links(mappings, attributes):
        by_ref[rule.ref].append(rule)
    same_as = links.stored(SAME_AS)
    ours = set(map(_name, by_ref.get(SAME_AS, ())))
    merged = {e: int(link.v) for e, link in same_as.items() if link.rule not in ours}
    for ref, rules in by_ref.items():
        stored, names = same_as if ref == SAME_AS else links.stored(ref), set(map(_name, rules))
        stated = {e: link for e, link in stored.items() if link.rule not in names}
        wanted: dict[int, Wanted] = {}
        for rule in rules:
            wanted = _Rule(links, rule, stated, merged).wanted() | wanted
            if ref == SAME_AS:
                merged |= {e: int(link.v) for e, link in wanted.items()}
        links.settle(ref, stored, wanted, names)


def _apply_label(links: Links, label: Label) -> None:
    rule, stored = f"{label.of} {label.attribute}", links.stored(label.attribute)
    names = {e: name for e, name, _ in links.values(label.of)}
    claims = sorted((names[e], e, v, tx) for e, v, tx in links.values(label.from_) if e in names)
    given = {link.v for link in stored.values() if link.rule != rule}
    wanted = {}
    for _, e, value, tx in claims:
        if value not in given:
            given.add(value)
            wanted[e] = Wanted(value, rule, EXACT, f"its own {label.from_}", (tx,))
    links.settle(label.attribute, stored, wanted, [rule], is_ref=False)


class _Lead(NamedTuple):
    """What one [[link.match]] found for one entity, and the transaction that stated the entity's code."""

    found: Found
    tx: int


class _Rule:
    """One [[link]] rule at work. `stated` are others' links, and `merged` maps duplicates to survivors."""

    def __init__(self, links: Links, rule: Link, stated: dict[int, Stored], merged: dict[int, int]) -> None:
        self._links, self._rule = links, rule
        self._stated, self._merged = stated, merged
        self._names = {e: name for e, name, _ in self._links.values(rule.of)}
        self._known = self._links.having(rule.known_by) if rule.known_by and self._names else None
        self._open = self._names.keys() - stated.keys() - (self._known or set())
        self._doubts: dict[int, tuple[str, list[str]]] = {}

    def wanted(self) -> dict[int, Wanted]:
        if self._rule.ref == SAME_AS and not self._rule.known_by:
            for match in self._rule.match if self._open else ():
                self._open -= self._links.having(match.to)  # these are what they would be merged into
        if not self._open:
            return {}
        wanted = {e: link for e, leads in self._leads().items() if (link := self._decide(e, leads))}
        if self._rule.through:
            self._follow_siblings(wanted)
        self._report_doubts(wanted)
        return {e: w for e, w in wanted.items() if not self._links.was_taken_away(self._rule.ref, e, w.v)}

    def _survivor(self, e: int) -> int:
        passed = {e}
        while (reached := self._merged.get(e)) is not None and reached not in passed:
            passed.add(e := reached)
        return e

    def _targets(self, ident: str) -> Iterable[Target]:
        targets = map(Target._make, self._links.values(ident))
        return (target for target in targets if self._known is None or target.e in self._known)

    def _leads(self) -> dict[int, list[_Lead]]:
        leads: dict[int, list[_Lead]] = defaultdict(list)
        for match in self._rule.match:
            codes = {
                e: (code, tx)
                for ident in reversed(match.from_)
                for e, code, tx in self._links.values(ident)
                if e in self._open
            }
            if not codes:
                continue
            finder = Finder(match, (code for code, _ in codes.values()), self._targets(match.to))
            for e, (code, tx) in codes.items():
                if found := finder.find(code):
                    leads[e].append(_Lead(found, tx))
        return leads

    def _decide(self, e: int, leads: list[_Lead]) -> Wanted | None:
        """Links only if every lead allows the same one entity, and one lead allows no other."""
        allowed = [{self._survivor(target.e) for target in lead.found.targets} for lead in leads]
        clear = [lead for lead, entities in zip(leads, allowed, strict=True) if len(entities) == 1]
        if not clear or not set.intersection(*allowed):
            codes = sorted({target.code for lead in leads for target in lead.found.targets})
            hows = " and another by ".join(lead.found.how for lead in leads)
            self._doubts[e] = (
                (f"it matches one by {hows}" if clear else "it matches several equally well"),
                codes,
            )
            return None
        (targets, confidence, how), tx = max(clear, key=lambda lead: lead.found.confidence)
        target = targets[0].e if len(targets) == 1 else self._survivor(targets[0].e)
        return (
            Wanted(target, _name(self._rule), confidence, how, (tx, targets[0].tx)) if target != e else None
        )

    def _follow_siblings(self, wanted: dict[int, Wanted]) -> None:
        """An entity with no lead takes the link that its siblings agree on. They also overrule a mere likeness."""
        name = _name(self._rule)
        anchors = wanted | {e: Wanted(int(link.v), name, EXACT, "") for e, link in self._stated.items()}
        offers: dict[int, list[Wanted]] = defaultdict(list)
        for ident in self._rule.through:
            families: dict[str, dict[int, int]] = defaultdict(dict)
            for e, value, tx in self._links.values(ident):
                families[value][e] = tx
            for family in families.values():
                best = {
                    anchors[e].v: anchors[e]
                    for e in sorted(family.keys() & anchors.keys(), key=lambda e: anchors[e].confidence)
                }
                for e in family.keys() & self._open:
                    how = f"the same {ident} as one that is linked"
                    offers[e] += [
                        Wanted(link.v, name, link.confidence, how, (family[e], *link.transactions))
                        for link in best.values()
                    ]
        for e, links in offers.items():
            if own := wanted.get(e):
                sure = {self._survivor(int(link.v)) for link in links if link.confidence == EXACT}
                if own.confidence < EXACT and sure and self._survivor(int(own.v)) not in sure:
                    del wanted[e]
                    self._doubt_siblings(e, [own, *links])
            elif len({self._survivor(int(link.v)) for link in links}) > 1:
                self._doubt_siblings(e, links)
            elif links and e not in self._doubts:
                wanted[e] = max(links, key=lambda link: link.confidence)

    def _doubt_siblings(self, e: int, links: list[Wanted]) -> None:
        codes = sorted({self._codes[int(link.v)] for link in links if link.v in self._codes})
        reason = f"others with its {' or '.join(self._rule.through)} point elsewhere"
        self._doubts.setdefault(e, (reason, codes))

    @cached_property
    def _codes(self) -> dict[int, str]:
        return {target.e: target.code for target in self._targets(self._rule.match[0].to)}

    def _report_doubts(self, wanted: dict[int, Wanted]) -> None:
        rule, report = self._rule, self._links.report
        listed = self._open - wanted.keys() if rule.review_unmatched else self._doubts.keys()
        for e in sorted(listed, key=lambda e: (e not in self._doubts, self._names[e])):
            if e in self._doubts:
                reason, codes = self._doubts[e]
            else:
                reason = f"no {' or '.join(match.to for match in rule.match)} matches it"
                codes = self._nearest(self._names[e]) if len(report.review) < MOST_LISTED else []
            self._links.doubt(
                e, Doubt([rule.of, self._names[e]], rule.ref, reason, codes[:_CANDIDATES_SHOWN])
            )

    def _nearest(self, code: str) -> list[str]:
        near = process.extract(
            code, self._codes, scorer=fuzz.ratio, processor=str.casefold, score_cutoff=65, limit=3
        )
        return [found for found, _, _ in sorted(near, key=lambda match: (-match[1], match[0]))]
