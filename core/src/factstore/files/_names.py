"""Files' names as text."""

import os


def printable_path(path: str | os.PathLike[str]) -> str:
    """With U+FFFD for bytes that are not UTF-8, since a name in another charset can't be put in JSON as it is."""
    return os.fsencode(path).decode(errors="replace")
