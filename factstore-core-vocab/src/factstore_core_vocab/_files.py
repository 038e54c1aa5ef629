"""Finds the document that stands for a file."""

import hashlib
from pathlib import Path

from factstore import Store
from factstore.files import url_of


def documents_for(store: Store, path: Path) -> list[int]:
    """By its bytes. A file that is gone is known by its URL, if only one document has that."""
    if "document/hash" not in store.attributes():
        return []
    if path.is_file():
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return list(filter(None, store.resolve([["document/hash", digest]])))
    found = [e for (e,) in store.rows('select e from "document/url" where v = %s', [url_of(path)])]
    return found if len(found) == 1 else []
