"""The commands about the archive. Every run of the CLI imports this module, so the archive is imported late."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import factstore
import factstore_documents
from factstore.cli import JsonOption, StoreOption, open_store, print_json, print_result, printable


def find(
    text: Annotated[list[str], typer.Argument(metavar="TEXT...", help='Words, codes, or a "phrase".')],
    limit: Annotated[int, typer.Option(metavar="N", help="How many documents.")] = 10,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search the text of the recorded documents.

    \b
    Example:
      factstore find glacier glaze --store acme
    """
    from ._archive.search import coverage_note
    from ._document import label

    with open_store(store, kind="read-only") as opened:
        matches, note = factstore_documents.search(opened, " ".join(text), limit=limit), coverage_note(opened)
    if as_json:
        print_json({"matches": matches, "notes": [note] if note else []})
        return
    for one in matches:
        about = [one["issued_at"] and f"{one['issued_at']:%Y-%m-%d}", one["page"] and f"page {one['page']}"]
        about += [one["hash"][:12], "lacks" in one and f"without {', '.join(one['lacks'])}"]
        heading = label(one["title"], one["sender"], one["file_name"])
        print(printable(f"{heading} ({', '.join(filter(None, about))})"))
        print(
            *(f"    {printable(line)}" for line in one["passage"].splitlines() if line.strip()), "", sep="\n"
        )
    for told in filter(None, [not matches and "No archived document has those words.", note]):
        print(told, file=sys.stderr)


def original(
    hash: Annotated[
        str, typer.Argument(metavar="HASH", help="Its first 8 or more digits, as `find` shows them.")
    ],
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Default: its own name, in this folder.")
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Save a document's original from the archive.

    A chat message has none, so its text is saved.

    \b
    Example:
      factstore original 3fa9c1d2 --store acme
    """
    from factstore.files import atomic_write

    from ._archive.showing import archived, original_name

    with open_store(store, kind="read-only") as opened:
        document, _, content = archived(opened, hash)
    file = file or Path(original_name(document, content) + ("" if content else ".txt"))
    if file.exists() or file.is_symlink():
        raise factstore.FactstoreError(f"{file} exists. Name a new file.")
    try:
        with atomic_write(file) as draft:
            draft.write_bytes(content or document.text.encode(errors="replace"))
    except OSError as error:
        raise factstore.FactstoreError(f"Cannot write {file}: {error.strerror}.") from None
    told = f"saved {file}" + ("" if content else ", with the text: the archive has no original")
    print_result(as_json, {"file": str(file), "is_original": bool(content)}, printable(told))


def archive(
    on: Annotated[bool | None, typer.Option("--on/--off", help="Whether copies are kept and used.")] = None,
    share: Annotated[
        bool | None, typer.Option("--share/--no-share", help="Whether bearer tokens may search and read it.")
    ] = None,
    move: Annotated[Path | None, typer.Option(metavar="DIR", help="Move it into this folder.")] = None,
    reindex: Annotated[
        bool, typer.Option("--reindex", help="Build its index again from the copies.")
    ] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show or change where and whether copies of documents are kept.

    --on, --off and --share need --store or an owner's credential, and hold on every machine.

    \b
    Example:
      factstore archive --move /mnt/vault --store acme
    """
    from ._archive import at_hand, settings, upkeep
    from ._archive.archive import folder_of

    choices = {
        a: v for a, v in {settings.KEEPS_COPIES: on, settings.IS_SHARED: share}.items() if v is not None
    }
    with open_store(store, kind="owner" if choices else "read-only") as opened:
        if choices:
            settings.choose(opened, choices)
        if reindex:
            upkeep.forget_index(opened)
        if move:
            upkeep.move(opened, move)
        with at_hand(opened) as held:
            count = held.index.count() if held else 0
        chosen, folder = settings.settings_of(opened), folder_of(opened).resolve()
    if not chosen.keeps_copies:
        told = (
            "The archive is off." + f" Earlier copies stay in {folder} until you delete it." * folder.exists()
        )
    else:
        told = f"Documents in {folder}: {count:,}. Tokens {'may' if chosen.is_shared else 'may not'} search them."
    result = {
        "folder": str(folder),
        "on": chosen.keeps_copies,
        "shared": chosen.is_shared,
        "documents": count,
    }
    print_result(as_json, result, printable(told))
