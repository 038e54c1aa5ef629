"""Saved questions: named SQL that a store keeps, and that each reader runs with their own rights."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
