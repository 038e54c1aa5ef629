"""Moving the archive, rebuilding its index, and counting the evidence that is missing."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from factstore import Finding, Store

from .archive import INDEX_NAME, ArchiveError, folder_of, opened
from .settings import settings_of

# Each document that has a standing statement, and whether one of those lacks its quote for any reason but excision.
_CITED = """
    select h.v, bool_or(s.passage is null and s.place like 'char=%'
                        and s.statement not in (select v from "fs/excised_entity"))
    from documents.statements s join "document/hash" h on h.e = s.document where not s.withdrawn group by 1
"""


def move(store: Store, parent: Path) -> Path:
    """Into a folder of its own under `parent`. A link stays behind, by which every program finds it."""
    link = folder_of(store)
    old, new = link.resolve(), parent.expanduser().resolve() / link.parent.name
    if new.exists() or new.is_relative_to(old):
        raise ArchiveError(f"{new} exists, or lies in the archive. Name another folder.")
    with opened(store) as archive, archive.index.writing():
        try:
            shutil.copytree(old, new, ignore=shutil.ignore_patterns(".*"))
        except OSError as error:
            shutil.rmtree(new, ignore_errors=True)
            raise ArchiveError(
                f"Cannot copy the archive to {new}: {error.strerror or 'a file failed'}. It stays where it is."
            ) from None
        if link.is_symlink():
            link.unlink()
        else:
            old = old.rename(old.with_name(".moved"))
        link.symlink_to(new)
    shutil.rmtree(old)
    return new


def forget_index(store: Store) -> None:
    """It is built again when the archive is next opened."""
    for path in folder_of(store).glob(f"{INDEX_NAME}*"):
        path.unlink()


def check(store: Store) -> Iterator[Finding]:
    subject = f"store {store.name}"
    if "statement/quote" not in store.attributes():
        return  # doctor advises the pack's upgrade
    cited = store.rows(_CITED)
    advice = f"List their files again: factstore documents FOLDER --store {store.name}"
    if unquoted := sum(lacks_quotes for _, lacks_quotes in cited):
        yield Finding(
            "warning", subject, f"Documents whose quotes are missing from the store: {unquoted:,}. {advice}"
        )
    if cited and settings_of(store).keeps_copies:
        try:
            with opened(store) as archive:
                missing = sum(not archive.copies.is_whole(hash) for hash, _ in cited)
        except ArchiveError as error:
            yield Finding("problem", subject, str(error))
            return
        if missing:
            message = f"Copies that are missing or damaged in this machine's archive: {missing:,} of {len(cited):,}."
            yield Finding("warning", subject, f"{message} {advice}")
        else:
            yield Finding(
                "ok", subject, f"The archive has all {len(cited):,} documents that statements cite."
            )
