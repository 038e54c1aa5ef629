"""What awaits reading or a second look, for the tool `overview`."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from factstore import Store
from factstore.files import paths_of, printable_path

from ._document import Document, UnreadableDocument
from ._reading.disk import files_under
from ._reading.index import index_of
from ._reading.options import MEGABYTE, Options
from ._reading.stored import were_read
from ._statements.reviewing import DIFFERING, UNSURE
from ._statements.writing import PACK

_SECONDS = 3
_LARGEST_FILE = 5 * MEGABYTE
_MOST_FOLDERS = 3
# Exports are documents too, but the catalogue loads those.
_LATEST_PLACES = """
    select place from (
        select coalesce((select v from "document/location" where e = url.e), url.v) as place, e from "document/url" url
        where exists (select from "statement/document" where v = url.e)
           or exists (select from facts where e = url.e and a = 'document/is_unread')
        order by e desc limit 200
    ) latest where place like 'file:%' order by e desc
"""
_DOUBTS = f"""
    select (select count(distinct (e, a)) from documents.disagreements
            where tied and e = any (array(select e from ({DIFFERING}) differing))),
           (select count(*) from ({UNSURE}) unsure)
"""


def waiting(store: Store) -> Iterator[str]:
    if PACK not in store.packs():
        return
    if not store.is_remote:
        yield from _unread(store)
    [(tied, unsure)] = store.rows(_DOUBTS)
    if tied:
        yield f"Values on which documents of one date differ: {tied:,}. See documents.disagreements where tied."
    if unsure:
        yield f"Statements that were worked out or unchecked: {unsure:,}. See basis in documents.statements."


def _unread(store: Store) -> Iterator[str]:
    """In the folders that documents were last recorded or synced from, as far as a few seconds go."""
    places = dict.fromkeys(
        place.partition("#")[0].rpartition("/")[0] for (place,) in store.rows(_LATEST_PLACES)
    )
    folders = list(dict.fromkeys(folder for place in list(places)[:20] for folder in paths_of(place)[:1]))
    outermost = [one for one in folders if not any(other in one.parents for other in folders)]
    give_up_at = time.monotonic() + _SECONDS
    for folder in outermost[:_MOST_FOLDERS]:
        with suppress(UnreadableDocument):
            count, is_whole = _count(store, folder, give_up_at)
            if not is_whole:
                yield f"Unread documents in {printable_path(folder)}: {count:,} or more. read_documents finds them all."
            elif count:
                yield f"Unread documents in {printable_path(folder)}: {count:,}."


def _count(store: Store, folder: Path, give_up_at: float) -> tuple[int, bool]:
    documents: dict[str, Document] = {}
    is_whole = True
    for file in files_under(folder, lambda *_: None, None):
        if time.monotonic() > give_up_at:
            is_whole = False
            break
        with suppress(UnreadableDocument, OSError):
            if file.stat().st_size > _LARGEST_FILE:
                is_whole = False
            else:
                entries = index_of(file, Options(), any_options=True).entries
                documents |= {entry.document.hash: entry.document for entry in entries}
    return were_read(store, list(documents.values())).count(False), is_whole
