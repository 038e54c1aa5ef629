"""One memory for all of a person's agents.

acme = factstore_memory.Entity("Acme", "company")
factstore_memory.remember_all(store, [factstore_memory.Memory(acme, "caveat", "Pays 30 days late")])
factstore_memory.recall(store, "does Acme pay on time?")["memories"]
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, because every run of the CLI loads this package.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
