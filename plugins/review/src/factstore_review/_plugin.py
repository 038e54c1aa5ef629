"""The hooks. Every run of the CLI imports this module, so each hook imports what it needs itself."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import factstore

if TYPE_CHECKING:
    import typer


class ReviewHooks:
    @factstore.hookspec
    def review_items(self, store: "factstore.Store", kind: str | None) -> Iterable[Mapping[str, Any]] | None:
        """Return what a person should check. With `kind`, only those are wanted. docs/review.md has an item's keys."""

    @factstore.hookspec
    def review_contested(self, store: "factstore.Store") -> Iterable[tuple[str, Sequence[int] | None]] | None:
        """Return where your sources may tie with others: pairs of an attribute and its entities, or None for all."""

    @factstore.hookspec(firstresult=True)
    def review_statements(
        self, store: "factstore.Store", entity: int, attribute: str
    ) -> Sequence[Mapping[str, Any]] | None:
        """Return what documents say of this, each as one of an item's `sources`, with its `v`."""

    @factstore.hookspec
    def review_check(
        self, store: "factstore.Store", entity: int, attribute: str, value: object
    ) -> Iterable[str] | None:
        """A person is about to vouch for this value. Raise a FactstoreError to refuse it, or return notes for them."""

    @factstore.hookspec(firstresult=True)
    def review_settled(
        self, store: "factstore.Store"
    ) -> Callable[[Mapping[str, Any]], Mapping[str, Any] | None] | None:
        """For other plugins to call. Returns a function that gives the verdict on an item, or None.

        It needs the item's `kind` and `identity`, or for a value that was vouched for, its `e`, `a` and `v`.
        The verdict has `by`, `on`, `verdict` and `tx`.
        """


@factstore.hookimpl
def register_hookspecs() -> Iterable[object]:
    return [ReviewHooks]


@factstore.hookimpl
def register_commands(cli: "typer.Typer") -> None:
    from ._commands import commands

    cli.add_typer(commands, name="review")


@factstore.hookimpl
def register_validators() -> Iterable["factstore.Validator"]:
    from ._marks import ONLY_BY_VERDICT

    return [ONLY_BY_VERDICT]


@factstore.hookimpl
def review_items(store: "factstore.Store", kind: str | None) -> Iterator[Mapping[str, Any]]:
    from ._changes import change_items
    from ._duplicates import duplicate_items
    from ._ties import tie_items
    from ._unsure import unsure_items

    if "core/evidence" in store.attributes():
        for kinds, items in (
            (["change"], change_items),
            (["tie"], tie_items),
            (["value", "link"], unsure_items),
            (["duplicate"], duplicate_items),
        ):
            yield from items(store) if kind in (None, *kinds) else ()


@factstore.hookimpl
def review_settled(store: "factstore.Store") -> Callable[[Mapping[str, Any]], Mapping[str, Any] | None]:
    from ._queue import settler_of

    return settler_of(store)


@factstore.hookimpl
def name_entities(store: "factstore.Store", entities: Sequence[int], as_of: int) -> Iterable[tuple[int, str]]:
    from ._marks import names_of

    return names_of(store, entities, as_of)


@factstore.hookimpl
def annotate_entity(store: "factstore.Store", entity: "factstore.Entity") -> None:
    from ._marks import add_checks

    add_checks(store, entity)


@factstore.hookimpl
def extend_excision(
    reader: "factstore.Reader", entity: int, attributes: Sequence[str] | None
) -> Iterable["factstore.Erasure"]:
    from ._marks import erased_with

    return erased_with(reader, entity, attributes)


@factstore.hookimpl(optionalhook=True)
def explorer_attributes() -> Iterable[tuple[str, str]]:
    from ._marks import ATTRIBUTES, ITEM

    return [(ITEM, "headline"), *((ident, "metadata") for ident in ATTRIBUTES)]


@factstore.hookimpl(optionalhook=True)
def explorer_review(store: "factstore.Store", kind: str | None, limit: int) -> Mapping[str, Any]:
    from ._remembered import remembered_queue

    return remembered_queue(store, kind, limit)


@factstore.hookimpl(optionalhook=True)
def explorer_decide(store: "factstore.Store", id: str, verdict: str, value: str | None) -> Mapping[str, Any]:
    from ._queue import ReviewError
    from ._remembered import forget
    from ._verdicts import decide

    try:
        return decide(store, id, verdict, value)
    except ReviewError:
        forget()  # the page may have shown an item that is no more
        raise
