"""Invoices, payments and contracts, and what is owed to whom. See docs/payables.md."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
