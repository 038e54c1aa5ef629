"""Statements that a plugin reads from a document's XML, such as an e-invoice's. They need no model."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from xml.etree.ElementTree import Element

from factstore import FactstoreError, Store, plugin_manager

from .._document import Document
from .._reading.formats.xml_text import Span, trees_in
from .._reading.options import Options, day_start
from .given import Checked
from .places import Place
from .record import record_checked
from .recording import Recorded
from .values import native


@dataclass(frozen=True)
class Parsed:
    """What a plugin made of a document: statements, or else the pack that it `needs` or its `problem`."""

    summary: str = ""
    start: int = 0  # of the XML in the text. A PDF's pages come before it.
    needs: str | None = None
    problem: str | None = None
    answer: Mapping[str, Any] = field(default_factory=dict)
    spans: Mapping[Element, Span] = field(default_factory=dict)

    @property
    def has_statements(self) -> bool:
        return not (self.needs or self.problem)


def parse(store: Store, document: Document) -> Parsed | None:
    """None if no plugin knows its XML, or it has none."""
    for start, root, spans in trees_in(document.text, document.kind):
        try:
            answer = plugin_manager().hook.documents_parse(store=store, root=root)
        except ValueError as error:
            return Parsed(problem=str(error))
        if answer is not None:
            return Parsed(answer.get("summary", ""), start, answer.get("needs"), None, answer, spans)
    return None


def record_parsed(
    store: Store, document: Document, parsed: Parsed, options: Options, *, archives: bool = True
) -> Recorded:
    """Each statement quotes its element's line of the text."""
    if document.issued_at is None or document.dated_by_carrier:
        issued_at = day_start(parsed.answer["issued_on"], options.timezone)
        document = replace(document, issued_at=issued_at, dated_by_carrier=False)
    gaps = [{"e": e, "a": a, "op": op} for e, a, op in parsed.answer.get("gaps", ())]
    checked = list(_checked(store, document, parsed))
    recorded = record_checked(store, document, checked, gaps, archives=archives)
    recorded.notes.extend(parsed.answer.get("notes", ()))
    return recorded


def _checked(store: Store, document: Document, parsed: Parsed) -> Iterator[Checked]:
    attributes = store.attributes()

    def node(lookup: tuple[str, str]) -> tuple[str, Any]:
        return lookup[0], native(attributes[lookup[0]], lookup[1])

    for index, (e, a, v, element) in enumerate(parsed.answer["statements"]):
        attribute, (start, end) = attributes[a], parsed.spans[element]
        value = node(v) if attribute.type == "ref" else native(attribute, v)
        place = Place.within(document, start, end)._replace(page=None)
        yield Checked(index, node(e), attribute, value, "quoted", None, place, quote=document.text[start:end])


def reason_of(error: FactstoreError) -> str:
    """A refusal without the places of statements, which nobody here has numbered."""
    return " ".join(
        dict.fromkeys(re.sub(r"^\s*statement \d+: ", "", line) for line in str(error).splitlines())
    )
