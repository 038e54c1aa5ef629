"""Documents into checked statements.

for document in factstore_documents.read("mail/"):
    factstore_documents.record(store, document, [
        {"e": ["po/number", "PO-7"], "a": "po/etd", "v": "2026-05-10", "quote": "ETD is now 10 May"},
    ])
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, because every run of the CLI loads this package.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
