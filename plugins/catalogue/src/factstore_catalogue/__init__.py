"""Exports into one linked index.

report = factstore_catalogue.load(store, "exports/")
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, because every run of the CLI loads this package.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
