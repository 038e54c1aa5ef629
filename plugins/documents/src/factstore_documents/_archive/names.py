"""Documents' short names: from their URLs, and from the archive where the caller may read it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import unquote

from factstore import Store

from .archive import at_hand

# From the history, so that a document keeps its name after a revert.
_DESCRIBED = """
    select given, h.v, h.tx from unnest(%s::bigint[]) given, lateral (
        select v, tx from history."{}" where e = given and op = 'assert' offset 0
    ) h order by h.tx
"""


def names_of(store: Store, entities: Sequence[int], as_of: int) -> dict[int, str]:
    """For those of the entities that are documents with a URL."""
    attributes = store.attributes()

    def last_values(ident: str, wanted: Sequence[int]) -> dict[int, str]:
        if not (wanted and ident in attributes):
            return {}
        return {e: v for e, v, _ in store.rows(_DESCRIBED.format(ident), [list(wanted)], as_of=as_of)}

    urls = last_values("document/url", entities)
    if not urls:
        return {}
    locations, hashes = (last_values(ident, list(urls)) for ident in ("document/location", "document/hash"))
    archived: dict[int, tuple[str, str]] = defaultdict(lambda: ("", ""))
    with at_hand(store) as archive:
        archived |= archive.index.titles_and_files(urls) if archive else {}
    return {
        e: _name(url, locations.get(e, url), hashes.get(e, str(e)), *archived[e]) for e, url in urls.items()
    }


def _name(url: str, location: str, hash: str, title: str, archived_file: str) -> str:
    ours = re.match("urn:factstore:([a-z]+):", url)
    kind = ours[1] if ours else "mail" if url.startswith("mid:") else "document"
    path, _, place = location.partition("#")
    is_file = path.startswith("file:")
    file = unquote(path.rpartition("/")[2]) if is_file else ""
    if not file or file.startswith("*"):  # masked, since it may name a person
        file = archived_file
    if not file:
        return title or (f"{kind} {hash[:8]}" if is_file or ours else url)
    if kind == "chat" or not (is_file and place):
        return file
    return f"{title or kind} in {file}"
