"""The queue of what a person should check, and their verdicts on it. See docs/review.md."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
