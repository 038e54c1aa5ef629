import os

import factstore


@factstore.hookimpl
def upgrade_store(host: str, port: int, store: str) -> bool | None:
    """The test server's stores are made again every night, so they need no backup first."""
    if f"{host}:{port}" != os.environ.get("CELLAR_TEST_ADDRESS"):
        return None
    factstore.Admin().upgrade(store)
    return True
