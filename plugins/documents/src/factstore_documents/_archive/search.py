"""`search`: ranked passages from the archived documents."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import count, islice
from typing import Any

from factstore import FactstoreError, Store

from .._statements.writing import require_pack
from .archive import Archive, at_hand, opened
from .index import Section
from .terms import Phrase, evened, phrases_of, places_of, terms_of

MOST_MATCHES = 200
_LONGEST_QUESTION = 2_000
_PASSAGE_CHARACTERS = 320
_IN_THE_STORE = """
    select given, h.e, (select v from "document/issued_at" where e = h.e)
    from unnest(%s::text[]) given, lateral (select e from "document/hash" where v = given offset 0) h
"""


def search(store: Store, text: str, *, limit: int = 10) -> list[dict[str, Any]]:
    """The best passage of each document that has these words, best first. Words in double quotes must be together.

    Each has `hash`, `document` (its entity), `title`, `sender`, `file_name`, `issued_at`, `page` and `passage`.
    Only if no passage has all the words come those with some, and `lacks` then lists the others.
    """
    if not isinstance(text, str) or len(text) > _LONGEST_QUESTION or not (phrases := phrases_of(text)):
        raise FactstoreError(f"Search for some words, in at most {_LONGEST_QUESTION:,} characters.")
    if type(limit) is not int or not 1 <= limit <= MOST_MATCHES:
        raise FactstoreError(f"limit must be a number from 1 to {MOST_MATCHES}.")
    require_pack(store)
    with opened(store) as archive:
        found = list(islice(best_sections(archive, phrases, "AND", limit), limit))
        if not found and len(phrases) > 1:
            found = list(islice(best_sections(archive, phrases, "OR", limit), limit))
    return [_match(*one, phrases) for one in found]


def coverage_note(store: Store) -> str | None:
    """Says so if documents that statements cite were not searched, lest no match be taken for no mention."""
    cited = [e for (e,) in store.rows('select distinct v from "statement/document"')]
    with at_hand(store) as archive:
        missing = len(set(cited).difference(archive.index.entities().values() if archive else ()))
    if not missing:
        return None
    advice = "List their files to add them."
    return f"Not searched, since this machine's archive lacks them: {missing:,} documents. {advice}"


def best_sections(
    archive: Archive,
    phrases: list[Phrase],
    operator: str,
    expected: int,
    wanted: Callable[[str], object] = bool,
) -> Iterator[tuple[Section, int, datetime | None]]:
    """One for each document, with its entity and issue time. Those whose recording was reverted are left out."""
    seen: set[str] = set()
    offset = 0
    for attempt in count():
        sections = archive.index.matching(phrases, operator, size := 3 * expected * 4**attempt, offset)
        rows = archive.store.rows(_IN_THE_STORE, [list({one.hash for one in sections})]) if sections else []
        held = {hash: (e, issued_at) for hash, e, issued_at in rows}
        for section in sections:
            if (
                section.hash in held
                and section.hash not in seen
                and wanted(f"{section.title} {section.sender} {section.text}")
            ):
                seen.add(section.hash)
                yield section, *held[section.hash]
        if len(sections) < size:
            return
        offset += size


def _match(section: Section, e: int, issued_at: datetime | None, phrases: list[Phrase]) -> dict[str, Any]:
    terms, places = terms_of(section.text), places_of(section.text)
    hits = sorted(
        (places[first][0], places[last][1], one)
        for one in phrases
        for first, last in _occurrences(one, terms)
    )
    names, in_text = terms_of(evened(f"{section.title} {section.sender}")), {one for *_, one in hits}
    lacks = [one.typed for one in phrases if one not in in_text and not _occurrences(one, names)]
    match = {"hash": section.hash, "document": e, "title": section.title, "sender": section.sender}
    match |= {"file_name": section.file_name, "issued_at": issued_at, "page": section.page}
    return match | {"passage": _passage(section.text, hits)} | ({"lacks": lacks} if lacks else {})


def _occurrences(phrase: Phrase, terms: list[str]) -> list[tuple[int, int]]:
    """The first and last term of each."""
    return [
        (n, n + len(form) - 1)
        for form in phrase.forms
        for n, term in enumerate(terms)
        if term == form[0] and tuple(terms[n : n + len(form)]) == form
    ][:50]


def _passage(text: str, hits: list[tuple[int, int, Phrase]]) -> str:
    """The stretch with the most of the phrases, widened to whole lines where there is room."""

    def within(first: int) -> list[tuple[int, int, Phrase]]:
        return [hit for hit in hits[first:] if hit[1] <= hits[first][0] + _PASSAGE_CHARACTERS] or [
            hits[first]
        ]

    best = max(map(within, range(len(hits))), key=lambda some: len({hit[2] for hit in some}), default=[])
    start, end = (best[0][0], max(hit[1] for hit in best)) if best else (0, 0)
    room = max(40, (_PASSAGE_CHARACTERS - (end - start)) // 2)
    before, after = text[max(0, start - room) : start], text[end : end + room]
    if start > room:
        before = (
            before.partition("\n")[2] if "\n" in before else re.sub(r"^[!-~]{0,20}", "…", before, count=1)
        )
    if end + room < len(text):
        after = after.rpartition("\n")[0] if "\n" in after else re.sub(r"[!-~]{0,20}$", "…", after, count=1)
    return (before + text[start:end] + after).strip()
