"""XML as indented "Name: value" lines and back, and the issue date of a UBL or Factur-X invoice."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from xml.etree.ElementTree import Element, ParseError, SubElement

from ..options import MAX_XML_BYTES, MAX_XML_DEPTH
from .extracted import NEEDS_DATE, Extracted, Refusal, broken, too_large
from .text import clean

_UBL = "urn:oasis:names:specification:ubl:schema:xsd:"
_CROSS_INDUSTRY = ("CrossIndustryInvoice", "CrossIndustryDocument")
_ISSUE_DATES = (
    "{*}IssueDate",
    "{*}ExchangedDocument/{*}IssueDateTime/{*}DateTimeString",
    "{*}HeaderExchangedDocument/{*}IssueDateTime/{*}DateTimeString",
)
_TYPE_CODES = (
    "{*}InvoiceTypeCode",
    "{*}ExchangedDocument/{*}TypeCode",
    "{*}HeaderExchangedDocument/{*}TypeCode",
)
# Its page may print -233,47 where its XML holds 233.47.
_CREDIT_NOTE = "[A credit note: positive amounts below are credited, not charged]"
_EMBEDDED = re.compile(r"^\[Embedded \S+ data: .*\]\n", re.MULTILINE)
# Only names that the invoice standards use count as attributes, so that "Mug (size=L)" stays a value.
_ATTRIBUTE = r"(?:[a-z]\w*(?:ID|Code|Name|URI)|name|format|filename)="
_LINE = re.compile(rf"( *)([^\s:]+)(?:: (.*?))?(?: \(({_ATTRIBUTE}.*)\))?").fullmatch

Span = tuple[int, int]


def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def parse(source: str | bytes, kind: str = "XML file") -> Element:
    """A tree of bounded size and depth, with no entity expanded or fetched."""
    from defusedxml import DefusedXmlException, ElementTree

    if len(source) > MAX_XML_BYTES:
        raise too_large("bytes of XML", MAX_XML_BYTES)
    try:
        root: Element = ElementTree.fromstring(source)
    except DefusedXmlException:
        raise Refusal("declares XML entities, which are never expanded. Save it without them.") from None
    except (ParseError, ValueError, LookupError):
        raise broken(kind) from None
    level = [root]
    for _ in range(MAX_XML_DEPTH):
        level = [child for parent in level for child in parent]
    if level:
        raise Refusal(f"nests XML more than {MAX_XML_DEPTH} levels deep. Save it as PDF or text.")
    return root


def opens_an_invoice(start: str) -> bool:
    return bool(re.match(rf"<[^<>]*?(?:{_UBL}|CrossIndustry)", start))


def standard_of(root: Element) -> str | None:
    if root.tag.startswith("{" + _UBL):
        return "UBL"
    return "Factur-X" if local_name(root.tag) in _CROSS_INDUSTRY else None


def issue_date(root: Element) -> datetime | None:
    """The document's own date, not that of an order or invoice which it refers to."""
    for path in _ISSUE_DATES if standard_of(root) else ():
        if day := _day(root.findtext(path, "").strip()):
            return datetime.combine(day, time(), UTC)
    return None


def _day(text: str) -> date | None:
    match = re.match(r"\d{4}-\d\d-\d\d|\d{8}", text)
    try:
        return date.fromisoformat(match[0]) if match else None
    except ValueError:
        return None


def outline(root: Element) -> str:
    note = [_CREDIT_NOTE] if _is_credit_note(root) else []
    return clean("\n".join([*note, *_lines(root, "")]))


def _is_credit_note(root: Element) -> bool:
    codes = (root.findtext(path, "").strip() for path in _TYPE_CODES)
    return bool(standard_of(root)) and (local_name(root.tag) == "CreditNote" or "381" in codes)


def _lines(element: Element, indent: str) -> Iterator[str]:
    name, value = local_name(element.tag), " ".join((element.text or "").split())
    notes = {local_name(key): text for key, text in element.items() if local_name(key) != "schemaLocation"}
    if name.endswith("BinaryObject") and value:
        value = "[attached file, not shown]"
    elif notes.get("format") == "102" and len(value) == 8 and (day := _day(value)):
        value = day.isoformat()
        del notes["format"]
    line = f"{indent}{name}: {value}" if value else indent + name
    yield line + (f" ({', '.join(f'{key}={text}' for key, text in notes.items())})" if notes else "")
    for child in element:
        yield from _lines(child, indent + " ")
        if tail := " ".join((child.tail or "").split()):
            yield f"{indent} {tail}"


def trees_in(text: str, kind: str) -> Iterator[tuple[int, Element, dict[Element, Span]]]:
    """The outlines in a document's text, as trees with no namespaces: each one's start, root and elements' lines.

    Statements point into the text, so that is what their values are read from.
    """
    starts = [found.span() for found in _EMBEDDED.finditer(text)] if kind == "pdf" else []
    for start, offset in [(0, 0)] if kind == "xml" else starts:
        parents, spans = [Element("")], {}
        for line in text[offset:].partition("\n\n")[0].split("\n"):
            if (found := _LINE(line)) and (depth := len(found[1])) < len(parents):
                pairs = (pair.partition("=") for pair in re.split(f", (?={_ATTRIBUTE})", found[4] or ""))
                element = SubElement(parents[depth], found[2], {key: value for key, _, value in pairs if key})
                element.text, spans[element] = found[3], (offset + depth, offset + len(line))
                parents[depth + 1 :] = [element]
            offset += len(line) + 1
        yield from ((start, root, spans) for root in parents[0][:1])


def read(text: str) -> Extracted:
    root = parse(text.lstrip())
    issued_at = issue_date(root)
    return Extracted("xml", outline(root), issued_at, None if issued_at else NEEDS_DATE)
