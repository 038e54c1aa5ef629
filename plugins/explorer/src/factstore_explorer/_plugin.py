"""The hooks. Every run of the CLI imports this module, so the server is imported late."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Annotated, Any

import typer

import factstore
from factstore.cli import StoreOption, open_store, open_store_as_person


class ExplorerHooks:
    @factstore.hookspec
    def explorer_pages(
        self, store: "factstore.Store"
    ) -> Mapping[str, Callable[..., Mapping[str, Any]]] | None:
        """Return further pages by title. Each is called with the store, its URL's parameters and `as_of`."""

    @factstore.hookspec
    def explorer_attributes(self) -> Iterable[tuple[str, str]] | None:
        """Return pairs of one of your attributes and how to show it. docs/explorer.md lists the ways."""

    @factstore.hookspec
    def explorer_links(
        self, store: "factstore.Store", entity: int, as_of: int
    ) -> Iterable[tuple[str, str, Mapping[str, object]]] | None:
        """Return links from an entity's page to pages of yours, each as its text, the page's title and parameters."""

    @factstore.hookspec(firstresult=True)
    def explorer_statements(
        self, store: "factstore.Store", by: str, entity: int, as_of: int
    ) -> Sequence[Mapping[str, Any]] | None:
        """Return what documents said. `by` says whether `entity` is the "document", "transaction" or "subject".

        Each has `e`, `a`, `v`, `document`, `issued_at`, `valid_from`, `basis`, `passage` and `withdrawn`.
        """

    @factstore.hookspec
    def explorer_kinds(self, store: "factstore.Store") -> Iterable[tuple[str, str | None, list[str]]] | None:
        """Return kinds for the map, each as its name, its description and the attributes that its entities have."""

    @factstore.hookspec(firstresult=True)
    def explorer_passages(
        self, store: "factstore.Store", statements: Sequence[int], as_of: int
    ) -> Mapping[int, tuple[str, str, str]] | None:
        """Return, for each statement whose document can be opened, its quote between the text before and after."""

    @factstore.hookspec(firstresult=True)
    def explorer_titles(self, store: "factstore.Store", entities: Sequence[int]) -> Mapping[int, str] | None:
        """Return what to call those of these documents for which you have more than their short name."""

    @factstore.hookspec(firstresult=True)
    def explorer_search(self, store: "factstore.Store", text: str) -> Sequence[Mapping[str, Any]] | None:
        """Return passages that have these words, each with its `document`, `issued_at`, `page` and `passage`.

        The best come first. Over 100 means that there are more.
        """

    @factstore.hookspec(firstresult=True)
    def explorer_document(self, store: "factstore.Store", entity: int) -> Mapping[str, Any] | None:
        """Return a document's `text`, how many `pages` have an image, and whether it `has_original`."""

    @factstore.hookspec(firstresult=True)
    def explorer_file(
        self, store: "factstore.Store", entity: int, page: int | None
    ) -> tuple[bytes, str] | None:
        """Return a page's image and its media type; or without `page`, the original and its file name."""

    @factstore.hookspec(firstresult=True)
    def explorer_place(self, store: "factstore.Store", statement: int) -> tuple[bytes, str] | None:
        """Return an image of the place where a statement was read, and its media type."""

    @factstore.hookspec(firstresult=True)
    def explorer_review(
        self, store: "factstore.Store", kind: str | None, limit: int
    ) -> Mapping[str, Any] | None:
        """Return the start of the review queue, as `factstore review --json` gives it."""

    @factstore.hookspec(firstresult=True)
    def explorer_decide(
        self, store: "factstore.Store", id: str, verdict: str, value: str | None
    ) -> Mapping[str, Any] | None:
        """Record a verdict on an item of that queue, and return its `tx`."""


@factstore.hookimpl
def register_hookspecs() -> list[object]:
    return [ExplorerHooks]


def explore(
    store: StoreOption = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="Default: any that is free.")] = 0,
    review: Annotated[
        bool, typer.Option("--review", help="Allow verdicts on the review queue, and nothing else.")
    ] = False,
    actor: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="With --review and --store: who you are. Default: your login name."
        ),
    ] = None,
) -> None:
    """Serve read-only pages on this machine, and print their URL.

    Whoever has the URL can read the whole store, until you stop this with Ctrl-C. With --review they can also
    give verdicts in your name.

    \b
    Example:
      factstore explore --store acme
    """
    import secrets

    from factstore.serving import listen, serve

    from ._app import build_app

    if actor is not None and not review:
        raise typer.BadParameter("--actor goes with --review.")
    with (
        open_store(store, kind="read-only") as opened,
        open_store_as_person(store, actor) if review else nullcontext() as as_person,
    ):
        token = secrets.token_urlsafe(24)
        app = build_app(opened, token, as_person)
        listener, url = listen("127.0.0.1", port)
        if review:  # the URL opens the queue, whose first gathering imports most of the plugins
            with suppress(factstore.FactstoreError):
                factstore.plugin_manager().hook.explorer_review(store=opened, kind=None, limit=1)
        print(f"{url}/{'review' * review}?token={token}", flush=True)
        serve(app, listener, head_bytes=4_000_000)  # a query is sent in its URL


@factstore.hookimpl
def register_commands(cli: typer.Typer) -> None:
    cli.command()(explore)
