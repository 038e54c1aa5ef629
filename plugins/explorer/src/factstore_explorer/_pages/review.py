"""The review queue, and the one thing that the explorer can write: a verdict on one of its items."""

import hmac
import secrets
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode

from starlette.responses import RedirectResponse, Response

import factstore

from .._undoing import command
from .._visit import NotFound, Visit

_ITEMS, _TRAITS = 10, 6
_HELD = f"""
    select given, a, left(v, 200) from unnest(%(entities)s::bigint[]) given, lateral (
        select a, v from facts where e = given and a = any (%(idents)s::text[])
        order by array_position(%(idents)s::text[], a), v limit {_TRAITS}
    ) held
"""


@dataclass(frozen=True)
class Reviewer:
    """The store as the person who started the explorer. Only our own pages know `secret`.

    The cookie is not enough: a browser sends it with a form from any other port of this machine.
    """

    store: factstore.Store
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    notes: dict[int, list[str]] = field(default_factory=dict)  # on each verdict, for the page after it


def page(reviewer: Reviewer | None, visit: Visit, refused: dict[str, str] | None = None) -> dict[str, Any]:
    kind, most = visit.text("kind") or None, visit.most(_ITEMS)
    found = factstore.plugin_manager().hook.explorer_review(store=visit.store, kind=kind, limit=most)
    if found is None:
        raise NotFound("The review plugin is not installed.")
    sources = [source for item in found["items"] for source in item["sources"]]
    statements = [source["statement"] for source in sources if "statement" in source]
    head = visit.store.head()
    documents = {
        e: visit.ask("explorer_document", entity=e) for e in {source["document"] for source in sources}
    }
    done = visit.number("done")
    return dict(found) | {
        "secret": reviewer and reviewer.secret,
        "documents": documents,
        "traits": _traits(visit, found["items"]),
        "passages": (statements and visit.ask("explorer_passages", statements=statements, as_of=head)) or {},
        "done": done and {"tx": done, "command": command(visit, "--tx", done)},
        "remarks": reviewer.notes.get(done, []) if reviewer else [],
        "refused": refused,
        "most": most,
    }


def _traits(visit: Visit, items: list[dict[str, Any]]) -> dict[int, list[tuple[str, str]]]:
    """A few values of both ends of each link or merge, names and keys first. No passage says whether they fit."""
    pairs = [(item["e"], item["v"]) for item in items if item["kind"] in ("link", "duplicate")]
    plain = [a for a, one in visit.attributes.items() if not (one.role or a in visit.refs)]
    idents = [a for a in (*visit.titles, *visit.keys, *plain) if a not in visit.shown_as["internal"]]
    entities = list({e for pair in pairs for e in pair if isinstance(e, int)})
    found = defaultdict(list)
    for e, a, v in visit.store.rows(_HELD, {"entities": entities, "idents": idents}) if entities else ():
        found[e].append((a, v))
    return found


def place(visit: Visit) -> Response:
    found = visit.ask("explorer_place", statement=visit.number("e"))
    if found is None:
        raise NotFound("The archive on this machine has no image of that place.")
    return Response(found[0], media_type=found[1])


def fields_of(reviewer: Reviewer, body: bytes) -> dict[str, str] | None:
    """None unless the form is from one of our pages."""
    fields = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    return (
        fields if hmac.compare_digest(fields.get("secret", "").encode(), reviewer.secret.encode()) else None
    )


def decide(reviewer: Reviewer, fields: dict[str, str], visit: Visit) -> Response | dict[str, Any]:
    id, verdict = fields.get("id", ""), fields.get("verdict", "")
    value = fields.get("value", "") if verdict == "correct" else None
    try:
        done = factstore.plugin_manager().hook.explorer_decide(
            store=reviewer.store, id=id, verdict=verdict, value=value
        )
    except factstore.FactstoreError as error:
        visit.status = 400
        return page(reviewer, visit, {"id": id, "value": value or "", "problem": str(error)})
    reviewer.notes[done["tx"]] = list(done.get("notes", ()))
    # The item that has moved up into its place gets the focus.
    kept = {name: visit.text(name) for name in ("kind", "show", "at") if visit.text(name)}
    return RedirectResponse(f"/review?{urlencode(kept | {'done': done['tx']})}", 303)
