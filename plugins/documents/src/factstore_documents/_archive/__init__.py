"""The archive: a private folder beside the store, with a copy of each recorded document and a full-text index."""

from .archive import Archive, ArchiveError, at_hand, drop_erased, opened, titles_of

__all__ = ["Archive", "ArchiveError", "at_hand", "drop_erased", "opened", "titles_of"]
