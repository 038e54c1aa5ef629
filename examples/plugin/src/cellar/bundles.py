import hashlib
from pathlib import Path

import factstore


@factstore.hookimpl
def find_sources(store: "factstore.Store", path: Path) -> list[int]:
    """Each line of a .tastings file is a source of its own."""
    if "cellar" not in store.packs() or path.suffix != ".tastings" or not path.is_file():
        return []
    hashes = [hashlib.sha256(line).hexdigest() for line in path.read_bytes().splitlines()]
    return [e for e in store.resolve(["document/hash", digest] for digest in hashes) if e]
