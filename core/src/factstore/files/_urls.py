"""file: URLs that keep personal data out, and the way back from one to the file."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes, urlsplit

from .._plugins.calling import collect

# Two bytes of a hash: enough to pick a file from its folder, and too few to test a guess with.
_MASK = re.compile(r"\*([a-p]{4})").fullmatch


def _mask(name: str) -> str:
    digest = hashlib.sha256(os.fsencode(name)).hexdigest()[:4]
    return "*" + "".join(chr(ord("a") + int(digit, 16)) for digit in digest)


def holds_personal_data(*texts: str) -> bool:
    """Whether any installed personal-data rule finds something in any of the texts."""
    rules = [found.item.found_in for found in collect("register_personal_data_rules") if found.item.found_in]
    return any(found_in(text) for found_in in rules for text in texts)


def url_of(path: str | os.PathLike[str], *, is_private: Callable[[str], object] | None = None) -> str:
    """A file: URL for the path, with links resolved, that the personal-data rules accept.

    A folder's or file's name is replaced by a mask, such as *kfcb, if a rule finds personal data in it or
    `is_private(name)` is true.
    """
    url = "file://"
    for name in Path(os.path.realpath(path)).parts[1:]:
        longer = f"{url}/{quote_from_bytes(os.fsencode(name))}"
        readable = os.fsencode(name).decode(errors="replace")
        # "_" stands for a space in many file names, and the rules may read an extension as part of a code.
        spellings = (readable, readable.rpartition(".")[0], readable.rpartition(".")[0].replace("_", " "))
        hidden = holds_personal_data(longer, *spellings) or (is_private and is_private(readable))
        url = f"{url}/{_mask(name)}" if hidden else longer
    return url if url != "file://" else "file:///"


def paths_of(url: str) -> list[Path]:
    """What a file: URL from `url_of` may name on this machine. A mask can fit several, so check the content."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return []
    if parts.scheme != "file" or parts.netloc.lower() not in ("", "localhost") or parts.path[:1] != "/":
        return []
    found = [Path("/")]
    for part in filter(None, parts.path.split("/")):
        found = [child for parent in found for child in _children(parent, part)]
    return [path for path in found if os.path.exists(path)]  # noqa: PTH110 - Path.exists can raise


def _children(parent: Path, part: str) -> Iterator[Path]:
    if not _MASK(part):
        yield parent / os.fsdecode(unquote_to_bytes(part))
        return
    with suppress(OSError, ValueError):
        yield from sorted(child for child in parent.iterdir() if _mask(child.name) == part)
