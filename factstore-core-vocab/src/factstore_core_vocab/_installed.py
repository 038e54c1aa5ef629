"""Refuses a store that lacks this pack, or has a version from before a feature."""

import factstore


def require_attribute(store: "factstore.Store", ident: str) -> None:
    if ident not in store.attributes():
        raise factstore.FactstoreError(
            f"{store.name} lacks factstore-core, or has an older version. Run: factstore install {store.name} core"
        )
