"""factstore: facts in Postgres, each with who wrote it, when, and on what evidence.

    with factstore.connect(dsn) as store:
        store.transact([{"e": ["po/number", "PO-7"], "a": "po/status", "v": "sent"}])
        store.query('select v from "po/status"').rows

Everything public is named in __init__.pyi, or in the modules `cli`, `files`, `hookspecs`, `replies`, `serving`
and `testing`.
"""

import lazy_loader

__version__ = "0.1.0"

# Each name is imported on first use: `factstore --help` must not wait for psycopg.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
