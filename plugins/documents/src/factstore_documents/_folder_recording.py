"""The tool `record_documents`."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from cachetools import LRUCache

from factstore import ConnectionFailed, FactstoreError, PermissionDenied, ToolContext

from ._document import Document
from ._folder_reading import read_with
from ._folder_tools import RecordArguments, Recording
from ._quotes import Source
from ._reading.options import Options
from ._reading.stored import as_stored
from ._reading_tools import unseen_pages
from ._statements.given import StatementsRefused
from ._statements.parsing import parse, record_parsed
from ._statements.record import mark_as_read, prepare
from ._statements.recording import Recorded
from ._statements.records import BadRecord, Records
from ._statements.values import as_text
from ._unread import documents_of

_MOST_PROBLEMS, _MOST_NOTES = 20, 10
_NOTES = {
    "refused": 'Nothing of a refused document was written. Send its id again with "retry":true and only the corrected '
    "values.",
    "not_current": "What is not_current is recorded and needs nothing: a later source outranks it, or it is upcoming.",
}
_NOT_RESENT = "refused earlier and not sent again, so not recorded."
_NOT_A_RETRY = (
    "passed earlier, but is not recorded, since this call is no retry and lacks it. Send it if it holds."
)


@dataclass
class _Item:
    """A statement. `record` is its record's place in this call, and `message` the number of its document."""

    statement: dict[str, Any]
    message: int
    record: int | None


@dataclass
class _Held:
    """Of a document that was refused: the statements that passed, and those that were `wrong`."""

    items: list[_Item] = field(default_factory=list)
    wrong: list[_Item] = field(default_factory=list)
    issued_at: str | None = None


def record_documents(context: ToolContext, given: RecordArguments) -> dict[str, Any]:
    results = []
    for place, one in enumerate(given.documents):
        context.progress(place, len(given.documents), "Recording")
        try:
            results.append({"id": one.id} | _record(context, given, one))
        except (PermissionDenied, ConnectionFailed):
            raise
        except FactstoreError as error:
            results.append({"id": one.id, "error": str(error)})
    note = " ".join(text for key, text in _NOTES.items() if any(key in one for one in results))
    return {"documents": results} | ({"note": note} if note else {})


def _record(context: ToolContext, given: RecordArguments, one: Recording) -> dict[str, Any]:
    refused: LRUCache[str, _Held] = context.state.setdefault("record_documents", LRUCache(200))
    if one.retry and one.id not in refused:
        raise FactstoreError("Nothing is kept of an earlier try. Send all its records, without retry.")
    earlier = refused.get(one.id, _Held())
    held = earlier if one.retry else _Held()
    issued_at = one.issued_at or held.issued_at
    documents, options = _open(context, given, one.id, issued_at)
    items, problems = _items_of(context, one.records, documents)
    wrong = _not_resent(held, items)
    dropped = [] if one.retry else _not_replaced(context, earlier.items, items)
    items = _not_replaced(context, held.items, items) + items
    if 0 in documents and (parsed := parse(context.store, documents[0])) and parsed.has_statements:
        result = record_parsed(context.store, as_stored(context.store, documents[0]), parsed, options)
        if not (items or problems):
            counts = Counter(outcome.status for outcome in result.statements)
            return {"recorded": 0, **counts} | _listed(notes=result.notes)
    if 0 in documents and not (items or problems or options.issued_at or documents[0].issued_at):
        return _summary(
            {}, {}, _on_unseen_pages(context, documents) + mark_as_read(context.store, documents[0])
        )
    by_message: dict[int, list[_Item]] = defaultdict(list)
    for item in items:
        by_message[item.message].append(item)

    def note_refusal(message: int, refusal: StatementsRefused) -> None:
        own = by_message[message]
        for error in refusal.errors:
            item = None if error["index"] is None else own[error["index"]]
            items[:] = [other for other in items if other is not item]
            wrong.extend([item] if item else [])
            text = re.sub(r"item \d+ of this call", "another record", error["message"])
            problems.append(f"{_where(item)}: {text}" if item else text)

    # A chat's messages are all checked before the first is written. Those with nothing to record come last.
    writes = {}
    for message in sorted(documents, key=lambda number: not by_message[number]):
        try:
            statements = [item.statement for item in by_message[message]]
            writes[message] = prepare(context.store, documents[message], statements, options)
        except StatementsRefused as refusal:
            note_refusal(message, refusal)
    recorded = {}
    for message, write in writes.items():
        try:
            if not problems:
                recorded[message] = write()
        except StatementsRefused as refusal:
            note_refusal(message, refusal)
    if problems:
        refused[one.id] = _Held([replace(item, record=None) for item in items], wrong, issued_at)
        return {"refused": _first(problems, _MOST_PROBLEMS)} | (
            {"messages_written": list(recorded)} if recorded else {}
        )
    refused.pop(one.id, None)
    notes = [
        f"{_attributes_of(left)}: {why}"
        for left, why in ((wrong, _NOT_RESENT), (dropped, _NOT_A_RETRY))
        if left
    ]
    return _summary(recorded, by_message, notes + _on_unseen_pages(context, documents))


def _on_unseen_pages(context: ToolContext, documents: dict[int, Document]) -> list[str]:
    if 0 in documents and (unseen := unseen_pages(context, documents[0])):
        return [
            f"It counts as read, but read_document has not shown you its pages {unseen}. Read and record them."
        ]
    return []


def _open(
    context: ToolContext, given: RecordArguments, id: str, issued_at: str | None
) -> tuple[dict[int, Document], Options]:
    earlier = read_with(context).get(id)
    settings = earlier.model_dump() if earlier else {}
    settings |= given.model_dump(exclude={"documents"}, exclude_none=True)
    if "path" not in settings:
        raise FactstoreError(
            "read_documents has not given this id here. Check it, or give the path that it is under."
        )
    options = Options.of(
        issued_at or settings.get("issued_at"), *map(settings.get, ("timezone", "day_first", "charset"))
    )
    documents = documents_of(id, context.path(settings["path"]), options, context.allows)
    if earlier:
        read_with(context)[id] = earlier.model_copy(update=settings)  # for a retry
    if not issued_at and all(document.issued_at for document in documents.values()):
        # The date that a whole folder was read with is for undated files, and not for a mail's attachment.
        options = Options(None, options.timezone, options.day_first)
    return documents, options


def _items_of(
    context: ToolContext, records: list[Any], documents: dict[int, Document]
) -> tuple[list[_Item], list[str]]:
    reader = Records(context.store)
    sources = {number: Source(document.text) for number, document in documents.items() if number and records}
    items, problems = [], []
    for place, record in enumerate(records):
        try:
            statements = reader.statements_of(record)
            message = _message_of(record, sources) if sources else 0
            items += [_Item(statement, message, place) for statement in statements]
        except BadRecord as problem:
            problems.append(f"record {place}: {problem} Send all of this record again.")
    return items, problems


def _message_of(record: dict[str, Any], sources: dict[int, Source]) -> int:
    """The one that the record names, or else the one that has its quotes."""
    if record.get("message") is not None:
        found = [number for number in sources if str(number) == str(record["message"])]
        advice = f"message must be a number from {min(sources)} to {max(sources)}."
    else:
        quotes = record.get("quote") or []
        quotes = list(map(str, quotes if isinstance(quotes, list) else [quotes]))
        found = [number for number, source in sources.items() if all(map(source.find, quotes))]
        advice = (
            "give the number of its message."
            if found
            else "no one message has its quotes. Copy one's words exactly."
        )
    if len(found) != 1:
        raise BadRecord(advice)
    return found[0]


def _not_replaced(context: ToolContext, held: list[_Item], sent: list[_Item]) -> list[_Item]:
    """A value that is sent again takes the place of the one that was kept."""
    attributes = context.store.attributes()

    def slot(item: _Item) -> str:
        statement = item.statement
        attribute = attributes.get(statement["a"])
        value = statement["v"] if attribute and attribute.cardinality == "many" else None
        return repr((item.message, statement["e"], statement["a"], statement.get("valid_from"), value))

    replaced = set(map(slot, sent))
    return [item for item in held if slot(item) not in replaced]


def _not_resent(held: _Held, sent: list[_Item]) -> list[_Item]:
    """The refused statements that a retry leaves out. Under a new key, they would leave what was kept under the old."""

    def about(item: _Item) -> tuple[str, str]:
        return repr(item.statement["e"]), item.statement["a"]

    resent, kept = set(map(about, sent)), {about(item)[0] for item in held.items}
    left = [item for item in held.wrong if about(item) not in resent]
    known = kept | {about(item)[0] for item in held.wrong}
    of_newcomers = {a for e, a in resent if e not in known}
    if any(e in kept and a in of_newcomers for e, a in map(about, left)):
        raise FactstoreError(
            "A refused value is now under another key, and other values are kept under the first. "
            "Send all of its records again, without retry."
        )
    return [item for item in left if item.statement["a"] not in of_newcomers]


def _attributes_of(items: list[_Item]) -> str:
    return ", ".join(_first([str(item.statement["a"])[:70] for item in items], _MOST_NOTES))


def _where(item: _Item) -> str:
    """It gives no key, which may be the personal data that was refused."""
    ident = str(item.statement["a"])[:70]
    return f"{ident}, kept from before" if item.record is None else f"record {item.record}, {ident}"


def _summary(
    recorded: dict[int, Recorded], by_message: dict[int, list[_Item]], notes: list[str]
) -> dict[str, Any]:
    counts: Counter[str] = Counter({"recorded": 0})
    not_current = []
    for message, result in recorded.items():
        notes += result.notes
        for outcome in result.statements:
            counts[outcome.status] += 1
            statement = by_message[message][outcome.index].statement
            if not outcome.is_current and outcome.status != "withdrawn":
                e = statement["e"]
                not_current.append(f"{as_text(e[1] if isinstance(e, list) else e)} {statement['a']}")
    return dict(counts) | _listed(not_current=not_current, notes=notes)


def _listed(**lists: list[str]) -> dict[str, list[str]]:
    return {name: _first(texts, _MOST_NOTES) for name, texts in lists.items() if texts}


def _first(texts: list[str], most: int) -> list[str]:
    distinct = list(dict.fromkeys(texts))
    return distinct[:most] + ([f"and {len(distinct) - most} more"] if distinct[most:] else [])
