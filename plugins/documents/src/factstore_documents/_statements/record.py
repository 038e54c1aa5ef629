"""`record`: checked statements into the store, with the current values that follow from them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime, tzinfo
from typing import Any

from factstore import (
    Store,
    retry_on_conflict,
)

from .._document import Document
from .._quotes import Context, Source
from .._reading.options import Options
from .._reading.stored import UNREAD, as_stored
from . import evidence
from .given import Checked, Checker, StatementsRefused
from .recording import Recorded, Recording
from .writing import Fact, fact, require_pack, write


def record(
    store: Store,
    document: Document,
    statements: Iterable[Mapping[str, Any]],
    *,
    issued_at: datetime | date | str | None = None,
    timezone: tzinfo | str | None = None,
    day_first: bool | None = None,
    restore: bool = False,
) -> Recorded:
    """Record what a document says, all or none, or raise StatementsRefused with every problem.

    A statement has `e`, `a` and `v` as a fact does, and the `quote` that states it. It needs a `confidence`
    below 1 if the value can't be read from the quote, and may need a `page` if it was read from a scan.
    With `valid_from`, its value holds only from that date.
    `issued_at` is for a document that has none. `timezone` and `day_first` say how to read its quotes.
    A withdrawn statement stays so unless `restore` is set.
    The store keeps each quote, and the archive a copy of the document.
    """
    return prepare(store, document, statements, Options.of(issued_at, timezone, day_first), restore)()


def prepare(
    store: Store, document: Document, statements: object, options: Options, restore: bool = False
) -> Callable[[], Recorded]:
    """Checks the statements as `record` does, and returns the function that writes them."""
    if not isinstance(document, Document):
        raise StatementsRefused(
            [(None, "Expected one of the documents that factstore_documents.read yields.")]
        )
    require_pack(store)
    store.require_claims("Recording statements")
    document = as_stored(store, document)
    # One time for all of a chat's messages would lose their order.
    lacks_only_a_setting = document.needs and "issued_at" not in document.needs
    if options.issued_at and (document.dated_by_carrier or not (document.issued_at or lacks_only_a_setting)):
        document = replace(document, issued_at=options.issued_at, dated_by_carrier=False)
    document = replace(document, issued_at=document.issued_at or _stored_issue_time(store, document))
    checker = Checker(store, document, Context(document.issued_at, options.day_first, options.timezone))
    checked, problems = checker.check(statements)
    if document.issued_at is None or document.issued_at.utcoffset() is None:
        advice = document.needs or "Pass issued_at."
        problems.append(
            (None, f"The document's issue time decides what is current, and is not known. {advice}")
        )
        raise StatementsRefused([*problems, *((one.index, one.refusal) for one in checked if one.refusal)])

    def recording() -> Recording:
        return Recording(store, document, checker.source, restore)

    if problems or any(one.refusal for one in checked):
        recording().plan(checked, problems)
    return lambda: retry_on_conflict(lambda: recording().run(checked))


def record_checked(
    store: Store, document: Document, checked: list[Checked], gaps: list[Fact], *, archives: bool
) -> Recorded:
    """For the statements that a plugin has parsed, whose keys need no second look.

    `gaps` are the blanks and lists of parts by which it ends what an earlier issue of it had.
    """
    store.require_claims("Recording statements")

    def attempt() -> Recorded:
        recording = Recording(store, document, Source(document.text), restore=False, is_parsed=True)
        return recording.run(checked, archives, gaps)

    return retry_on_conflict(attempt)


def mark_as_read(store: Store, document: Document) -> list[str]:
    """Describes and archives a document that states nothing, and so needs no issue time. Returns notes."""
    require_pack(store)
    document = as_stored(store, document)
    lookup = ("document/hash", document.hash)
    [known] = store.resolve([lookup])
    if known:
        if UNREAD in store.attributes():
            write(store, [fact(known, UNREAD, True, "retract")], None)
        return evidence.keep(store, document, known, is_new=False)
    facts = [fact(lookup, "document/url", document.url)]
    if document.location not in (None, document.url):
        facts.append(fact(lookup, "document/location", document.location))
    [found] = write(store, facts, None).lookups
    return evidence.keep(store, document, found["e"], is_new=True)


def _stored_issue_time(store: Store, document: Document) -> datetime | None:
    sql = 'select t.v from "document/hash" h join "document/issued_at" t using (e) where h.v = %s'
    return next((moment for (moment,) in store.query(sql, [document.hash]).rows), None)
