"""What documents said: for a document's page, a transaction's, and the list of a value's sources."""

from collections.abc import Mapping
from typing import Any

from .._visit import Visit

_SHOWN = 50

Statement = Mapping[str, Any]


def said(visit: Visit, by: str, entity: int, as_of: int) -> list[Statement]:
    return list(visit.ask("explorer_statements", by=by, entity=entity, as_of=as_of) or ())


def known_by_then(visit: Visit, statements: list[Statement]) -> list[Statement]:
    """As known on a date, only those whose document was."""
    if not (visit.known_at and statements):
        return statements
    known = visit.known_documents({one["document"] for one in statements})
    return [one for one in statements if one["document"] in known]


def listed(visit: Visit, statements: list[Statement]) -> tuple[dict[str, Any], set[int]]:
    """What the macro `said` needs, and the entities that it names."""
    shown = statements[: visit.most(_SHOWN)]
    named = {one[key] for one in shown for key in ("e", "document")}
    named |= {one["v"] for one in shown if one["a"] in visit.refs}
    return {"statements": shown, "statement_count": len(statements)}, named


def page(visit: Visit) -> dict[str, Any]:
    e, ident = visit.number("e"), visit.text("attribute")
    found = [one for one in said(visit, "subject", e, visit.tx) if ident in ("", one["a"])]
    found.sort(key=lambda one: str(one["issued_at"]), reverse=True)
    content, named = listed(visit, known_by_then(visit, found))
    return content | {"e": e, "ident": ident, "names": visit.names({e, *named})}
