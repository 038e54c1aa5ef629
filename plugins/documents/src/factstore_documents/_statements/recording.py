"""One recording: which of a document's checked statements are new, and the transaction that stores them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from factstore import (
    Conflict,
    Guard,
    PermissionDenied,
    Store,
    TransactError,
    TransactResult,
)

from .._document import Document
from .._quotes import Source
from .._reading import ocr
from .._reading.formats import clean
from .._reading.stored import UNREAD
from . import evidence, naming
from .given import Checked, Problem, StatementsRefused
from .likeness import notes_on_likeness
from .masking import masked_quote
from .places import Place
from .stored import Stored, statements_where
from .values import Node, as_text, is_a_name, native, tells_apart
from .writing import PARSED, PARSED_SERIES, QUOTE, Fact, fact, write

_UNSPELLED = Decimal("0.5")
_HELD = """
    select given, f.a, f.v from unnest(%s::bigint[]) given, lateral (select a, v from facts where e = given offset 0) f
    where f.a = any (%s::text[])
"""


@dataclass(frozen=True)
class Outcome:
    """What became of one statement. `status` is recorded, known (from an earlier reading) or withdrawn.

    `is_current` is false where a later source or a direct write says otherwise, or the value is upcoming.
    """

    index: int
    statement: int
    e: int
    status: str
    basis: str
    is_current: bool


@dataclass(frozen=True)
class Recorded:
    """`tx` is None if the store knew all this already. `notes` holds what the reader should look at."""

    tx: int | None
    document: int
    issued_at: datetime
    statements: list[Outcome]
    notes: list[str] = field(default_factory=list)


class Recording:
    """One try, planned from the store as it is now."""

    def __init__(
        self, store: Store, document: Document, source: Source, restore: bool, is_parsed: bool = False
    ) -> None:
        self._store, self._document, self._restore, self._is_parsed = store, document, restore, is_parsed
        self._attributes, self._source = store.attributes(), source
        self._basis = basis = store.head()
        self._lookup = ("document/hash", document.hash)
        [self._id] = store.resolve([self._lookup], as_of=basis)
        found = [self._id] if self._id else []
        self._held = dict(
            map(
                tuple, store.rows("select a, v from facts where e = any (%s::bigint[])", [found], as_of=basis)
            )
        )
        self._earlier = statements_where(store, self._attributes, "document", found, basis)
        self._ids: dict[Node, int] = {}
        self._lookups: dict[Node, Node] = {}  # for the entities that were given by ID
        self._facts: list[Fact] = []
        self._blame: list[int | None] = []  # for each of the facts, the statement that it comes from
        self._notes: list[str] = []

        assert document.issued_at is not None
        self._issued_at = document.issued_at
        held = self._held.get("document/issued_at")
        self._was_issued_at = datetime.fromisoformat(held) if held else None
        if self._was_issued_at and document.dated_by_carrier:
            # Forwarding an old invoice must not make it new.
            self._issued_at = min(self._issued_at, self._was_issued_at)

    def plan(
        self, checked: list[Checked], problems: list[Problem]
    ) -> tuple[list[Checked], list[Checked], dict[int, Stored]]:
        """The statements under any keys that a person has corrected, the new ones, and the repeated ones.

        Raises the problems, with any that the store adds.
        """
        checked = naming.following_corrected_keys(checked, self._earlier, self._attributes)
        self._ids = naming.resolve(self._store, self._document, checked, self._earlier, self._basis)
        fresh, matched, conflicts = self._sort_out(checked)
        if problems or conflicts:
            raise StatementsRefused([*problems, *conflicts])
        return checked, fresh, matched

    def run(self, checked: list[Checked], archives: bool = True, gaps: Sequence[Fact] = ()) -> Recorded:
        checked, fresh, matched = self.plan(checked, [])
        namings = self._namings(fresh)
        if not self._is_parsed:
            self._note_likeness([*namings, *fresh])
        for number, one in enumerate([*fresh, *namings]):
            self._describe(_temporary(number), one)
        for one in fresh:
            e, a, v = self._as_written(one)
            self._add(one.index, fact(e, a, v) | ({"valid_from": one.valid_from} if one.valid_from else {}))
            self._note_start(one)
        # A list of parts ends all that its own call lacks, and a repeated statement is not written again.
        series = PARSED_SERIES if gaps and fresh and not matched else None
        self._add(None, *(gaps if series else ()))
        is_reading = bool(fresh) or self._was_issued_at not in (None, self._issued_at)
        self._describe_document(fresh, is_reading)
        if any(one.basis == "unchecked" for one in fresh) and not ocr.is_available():
            self._notes.append(ocr.ADVICE)
        recorded = self._report(self._write(is_reading, series), checked, fresh, matched)
        if archives:
            recorded.notes.extend(
                evidence.keep(self._store, self._document, recorded.document, is_new=not self._id)
            )
        return recorded

    def _node(self, node: Node) -> Node:
        return self._ids.get(node, node)

    def _key(self, one: Checked) -> tuple[Node, str, Any, datetime | None]:
        value = self._node(one.v) if one.attribute.type == "ref" else one.v
        return self._node(one.e), one.attribute.ident, value, one.valid_from

    def _as_written(self, one: Checked) -> tuple[Node, str, Any]:
        """With each entity named by the key that the document knows it by, which the kernel then keeps for it."""

        def named(node: Node) -> Node:
            return node if isinstance(node, tuple) else self._lookups.get(node) or self._node(node)

        return named(one.e), one.attribute.ident, named(one.v) if one.attribute.type == "ref" else one.v

    def _sort_out(self, checked: list[Checked]) -> tuple[list[Checked], dict[int, Stored], list[Problem]]:
        """The statements that are new, the stored ones that others repeat, and those that can't stand."""
        usable = [old for old in self._earlier if not (old.is_naming or (old.withdrawn and self._restore))]
        stored: dict[Any, Stored] = {(old.e, old.a, old.v, old.valid_from): old for old in usable}
        standing: dict[Any, str] = {
            (old.e, old.a, old.valid_from): "a person's correction"
            if old.basis == "corrected"
            else f"statement {old.statement}"
            for old in usable
            if not old.withdrawn
        }
        # Withdrawing all that was said of an entity also took its key away.
        unkeyed: dict[Any, Any] = {
            (old.a, old.v): old.e for old in self._earlier if old.is_naming and old.withdrawn
        }
        fresh: dict[Any, Checked] = {}
        matched = {}
        problems: list[Problem] = []
        for one in checked:
            e, a, v, valid_from = key = self._key(one)
            old = stored.get((unkeyed.get(e, e), a, unkeyed.get(v, v), valid_from))
            if one.refusal and not (old and self._excuses(old, one)):
                problems.append((one.index, one.refusal))
                continue
            for node in map(self._node, one.mentions):
                if isinstance(node, int) and node > self._basis:
                    problems.append(
                        (one.index, f"there is no entity {node}. Use an ID that the store returned.")
                    )
            if old:
                matched[one.index] = old
            elif key not in fresh:
                if one.attribute.cardinality == "one" and (other := standing.get((e, a, valid_from))):
                    fix = (
                        "Withdraw that first if it was misread"
                        if other.startswith("statement")
                        else "Leave it out"
                        if other.endswith("correction")
                        else "Keep the one that holds, or give the later one its valid_from"
                    )
                    problems.append(
                        (
                            one.index,
                            f"{a} takes one value, and this document gives another in {other}. {fix}.",
                        )
                    )
                standing[e, a, valid_from] = f"item {one.index} of this call"
                fresh[key] = one
        return list(fresh.values()), matched, problems

    def _excuses(self, old: Stored, one: Checked) -> bool:
        """Whether a statement whose quote is refused passes as a repeat, which writes nothing. It gets a note.

        An earlier check or an earlier text may have let it through. A quote that the same text never had is
        still refused, and so is a sure reading of what was stored as unsure.
        """
        place = Place.parse(old.place)
        was_unsure, is_unsure = (each.confidence is not None and each.confidence < 1 for each in (old, one))
        if one.is_misquoted and place.check and place.fits(self._document):
            return False
        if old.basis == "interpreted" and was_unsure and not is_unsure:
            return False
        if not (old.withdrawn or one.is_misquoted):
            self._notes.append(
                f"{old.a} is stored already, as statement {old.statement}, and stays. Withdraw it if it was misread, "
                f"since a new one would be refused: {one.refusal}"
            )
        return True

    def _namings(self, fresh: list[Checked]) -> list[Checked]:
        first_use = {node: one.index for one in reversed(fresh) for node in one.mentions}
        covered: set[Any] = {
            (old.e, old.a, old.v) for old in self._earlier if old.is_naming and not old.withdrawn
        }
        added = []
        for node, a, v in naming.namings(
            self._store, self._attributes, self._source, list(first_use), self._ids, self._basis
        ):
            self._lookups.setdefault(node, (a, v))
            if (self._node(node), a, v) not in covered:
                covered.add((self._node(node), a, v))
                added.append(Checked(first_use[node], node, self._attributes[a], v, "named", None, Place()))
                if not (self._is_parsed or node in self._ids) and not naming.is_spelled_in(
                    self._source, as_text(v)
                ):
                    self._notes.append(
                        f"{a} {as_text(v)} is new, and the document doesn't spell it so. Check the key."
                    )
        return added if self._is_parsed else self._with_doubts(added, fresh)

    def _with_doubts(self, namings: list[Checked], fresh: list[Checked]) -> list[Checked]:
        """A key that the text doesn't spell gets a confidence, which puts it up for review, and its picture's page.

        Not so where the document gives the entity's name: then the key is a code that the reader chose.
        """
        keys = [one.v for one in namings] + [old.v for old in self._earlier if old.is_naming]
        keys = [key for key in keys if isinstance(key, str)]
        named = {one.e for one in fresh if one.basis in ("quoted", "ocr") and is_a_name(one.attribute.ident)}
        first_uses = {one.index: one for one in fresh}
        marked = []
        for one in namings:
            if (
                one.attribute.type == "string"
                and one.e not in named
                and naming.is_doubtful(self._source, one.v, keys)
            ):
                page = first_uses[one.index].place.page
                is_pictured = (
                    page in self._document.scanned_pages or first_uses[one.index].basis == "unchecked"
                )
                one = replace(one, confidence=_UNSPELLED, place=Place(page=page if is_pictured else None))
            marked.append(one)
        return marked

    def _note_likeness(self, statements: list[Checked]) -> None:
        labels = [
            (one.attribute.ident, one.v)
            for one in statements
            if one.e not in self._ids and one.attribute.type == "string" and tells_apart(one.attribute)
        ]
        self._notes += notes_on_likeness(self._store, labels, self._basis)

    def _add(self, index: int | None, *facts: Fact) -> None:
        self._facts += facts
        self._blame += [index] * len(facts)

    def _describe(self, statement: str, one: Checked) -> None:
        e, a, v = self._as_written(one)
        fields: dict[str, Any] = {"document": self._lookup, "entity": e, "attribute": a, "basis": one.basis}
        fields |= {"ref": v} if one.attribute.type == "ref" else {"value": as_text(v)}
        fields |= {
            "place": str(one.place) or None,
            "confidence": one.confidence,
            "valid_from": one.valid_from,
        }
        if one.quote and QUOTE in self._attributes:
            text, place = (
                (self._document.text, one.place) if one.place.check else (one.quote, Place(0, len(one.quote)))
            )
            fields["quote"] = clean(masked_quote(self._store, text, place, a))
        self._add(
            one.index,
            *(fact(statement, f"statement/{name}", v) for name, v in fields.items() if v is not None),
        )

    def _note_start(self, one: Checked) -> None:
        if one.valid_from and one.valid_from > datetime.now(UTC):
            self._notes.append(
                f"Statement {one.index} is upcoming, and takes effect by itself at {one.valid_from}."
            )
        if one.valid_from and one.basis == "interpreted" and one.confidence is None:
            self._notes.append(
                f"The quote of statement {one.index} doesn't give its valid_from. Check that date."
            )

    def _describe_document(self, fresh: list[Checked], is_reading: bool) -> None:
        document, about = self._document, self._lookup
        if is_reading:
            self._add(None, fact("tmp:tx", "core/evidence", about), fact("tmp:tx", "statement/settled", True))
        if (least := min((one.confidence for one in fresh if one.confidence is not None), default=1)) < 1:
            self._add(None, fact("tmp:tx", "core/confidence", least))
        self._add(None, fact(about, "document/issued_at", self._issued_at))
        url = self._held.get("document/url", document.url)
        # `was` notices another recording that is the first to describe the document.
        self._add(None, fact(about, "document/url", url) | ({} if self._id else {"was": None}))
        # Another copy, read again, is no news.
        if document.location not in (None, self._held.get("document/location", url)) and (
            fresh or not self._id
        ):
            self._add(None, fact(about, "document/location", document.location))
        if self._is_parsed:
            self._add(None, fact(about, PARSED, True))
        if UNREAD in self._held:
            self._add(None, fact(about, UNREAD, True, "retract"))
        elif self._was_issued_at not in (None, self._issued_at):
            self._notes.append(
                f"The document's issue time is changed from {self._was_issued_at} to {self._issued_at}."
            )
        if self._issued_at > datetime.now(UTC) + timedelta(days=1):
            self._notes.append(
                "The document's issue time is in the future, so it counts from when it was first read."
            )

    def _write(self, is_reading: bool, series: str | None) -> TransactResult:
        """The plan rests only on what this document has said before, so no other recording conflicts with it."""
        watched = [self._id, *(old.statement for old in self._earlier)] if self._id else []
        guard = Guard(self._basis, entities=watched) if watched else None
        try:
            return write(self._store, self._facts, guard, self._lookup if is_reading else None, series)
        except (Conflict, PermissionDenied):
            raise
        except TransactError as error:
            blamed = [
                (None if p["index"] is None else self._blame[p["index"]], p["message"]) for p in error.errors
            ]
            raise StatementsRefused(blamed) from None

    def _report(
        self,
        result: TransactResult,
        checked: list[Checked],
        fresh: list[Checked],
        matched: dict[int, Stored],
    ) -> Recorded:
        ids: dict[Any, int] = dict(result.tempids)
        for found in result.lookups:
            ident, key = found["lookup"]
            ids[ident, native(self._attributes[ident], key)] = found["e"]
        numbers = {self._key(one): number for number, one in enumerate(fresh)}

        def entity(node: Node) -> Any:
            return self._ids.get(node) or ids.get(node, node)

        subjects = [e for e in {entity(one.e) for one in checked} if isinstance(e, int)]
        held = {
            (e, a, native(self._attributes[a], text))
            for e, a, text in self._store.rows(
                _HELD, [subjects, list({one.attribute.ident for one in checked})], as_of=result.tx
            )
        }
        outcomes = []
        for one in checked:
            e, v = entity(one.e), entity(one.v) if one.attribute.type == "ref" else one.v
            is_current = (e, one.attribute.ident, v) in held
            if old := matched.get(one.index):
                status = "withdrawn" if old.withdrawn else "known"
                outcomes.append(Outcome(one.index, old.statement, old.e, status, old.basis, is_current))
            else:
                number = numbers[self._key(one)]
                outcomes.append(
                    Outcome(
                        one.index, ids[_temporary(number)], e, "recorded", fresh[number].basis, is_current
                    )
                )
        return Recorded(result.tx, ids[self._lookup], self._issued_at, outcomes, self._notes)


def _temporary(number: int) -> str:
    return f"tmp:\u2063statement {number}"  # with a mark that no caller's own temporary ID has
