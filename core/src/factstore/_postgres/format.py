"""The stored format's version, and the SQL that brings a store to it."""

from functools import cache
from importlib.resources import files

from .._model.errors import FormatMismatch

# Raise it when Python comes to need something that a format lacks. Until then, programs can be upgraded before stores.
_OLDEST_USABLE = 1
# The first with claims. In an earlier one, only plain reads and writes work.
CLAIMS_FORMAT = 3
KINDS_FORMAT = 5


@cache
def scripts(folder: str) -> tuple[str, ...]:
    """The files in sql/migrations, sql/routines or sql/conversions, in order."""
    found = [file for file in (files("factstore") / "sql" / folder).iterdir() if file.name.endswith(".sql")]
    return tuple(file.read_text("utf-8") for file in sorted(found, key=lambda file: file.name))


def current_format() -> int:
    return len(scripts("migrations"))


def refuse_newer(store: str, version: int) -> None:
    if version > current_format():
        raise FormatMismatch(
            f"The store {store} has format {version}, and this factstore knows formats up to "
            f"{current_format()}. Install a newer factstore."
        )


def require_usable(store: str, version: int) -> None:
    refuse_newer(store, version)
    if version < _OLDEST_USABLE:
        raise FormatMismatch(
            f"The store {store} has format {version}, and this factstore needs {_OLDEST_USABLE} or later. "
            f"Run: factstore upgrade {store}"
        )
