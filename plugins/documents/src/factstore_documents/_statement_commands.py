"""The commands about statements."""

import sys
from typing import Annotated

import typer

import factstore_documents
from factstore.cli import (
    ActorOption,
    JsonOption,
    StoreOption,
    open_store,
    print_json,
    print_result,
    print_table,
    printable,
)


def disagreements(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """List the values on which documents disagree.

    \b
    Example:
      factstore disagreements --store acme
    """
    with open_store(store, kind="read-only") as opened:
        found = factstore_documents.disagreements(opened)
        names = opened.names({one["e"] for one in found})
    if as_json:
        print_json({"disagreements": found})
        return
    rows = [
        (
            names[one["e"]],
            one["a"],
            one["current"],
            said["v"],
            said["issued_at"],
            said["statement"],
            said.get("title", said["url"]),
        )
        for one in found
        for said in one["statements"]
    ]
    print_table(["entity", "attribute", "current", "stated", "issued", "statement", "document"], rows)
    for one in found:
        if one["tied"]:
            print(
                f"Documents issued at the same time differ on {one['a']} of {printable(names[one['e']])}.",
                file=sys.stderr,
            )


def withdraw(
    statements: Annotated[
        list[int], typer.Argument(metavar="STATEMENT...", help="IDs, as `entity --json` shows them.")
    ],
    store: StoreOption = None,
    actor: ActorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Withdraw statements that were misread.

    \b
    Example:
      factstore withdraw 1204 --store acme
    """
    with open_store(store, actor) as opened:
        tx = factstore_documents.withdraw(opened, statements)
    print_result(as_json, {"tx": tx}, f"withdrawn in transaction {tx}" if tx else "withdrawn already")
