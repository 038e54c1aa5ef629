"""A client's settings file: read whole, changed in memory, and replaced in one step."""

import codecs
import copy
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from factstore import FactstoreError
from factstore.files import atomic_write

from ._documents import Format

T = TypeVar("T", dict[str, Any], list[Any])

_BY_HAND = "Nothing was written. Without --write, the settings are printed for you to add."


class Settings:
    """With `blank`, the file is never opened: the text is then just what would be added to it."""

    def __init__(self, path: Path, format: Format, *, blank: bool = False) -> None:
        self.path = path
        self._format = format
        self._target = Path(os.path.realpath(path))  # a link stays a link
        self._original = None if blank else self._read()
        self.changed = False
        try:
            self.text = (self._original or b"").decode("utf-8-sig")
            self._data = format.parse(self.text)
        except UnicodeError:
            raise self.refusal("is not in UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise self.refusal(f"is not valid {format.name}: {error}") from None

    def refusal(self, problem: str) -> FactstoreError:
        return FactstoreError(f"{self.path} {problem}. {_BY_HAND}")

    def get(self, keys: Sequence[str], kind: type[T]) -> T:
        """A copy of the table or list at that path, which is empty if there is none."""
        value: Any = self._data
        for depth, key in enumerate(keys, 1):
            expected = kind if depth == len(keys) else dict
            value = value.get(key, expected())
            if not isinstance(value, expected):
                wanted = "list" if expected is list else "set of keys and values"
                raise self.refusal(f"should have a {wanted} at {'.'.join(keys[:depth])}")
        found: T = copy.deepcopy(value)
        return found

    def put(self, keys: Sequence[str], value: Any) -> None:
        expected = table = copy.deepcopy(self._data)
        for key in keys[:-1]:
            table = table.setdefault(key, {})
        if table.get(keys[-1]) == value:
            return
        table[keys[-1]] = value
        # Parsed again, so that no fault in editing can reach the file.
        with suppress(ValueError):
            text = self._format.put(self.text, keys, value)
            if self._format.parse(text) == expected:
                self.text, self._data, self.changed = text, expected, True
                return
        raise self.refusal(f"is laid out in a way that leaves no safe place for {'.'.join(keys)}")

    def _read(self) -> bytes | None:
        with self._explained("read"):
            try:
                if not stat.S_ISREG(self._target.stat().st_mode):
                    raise self.refusal("is not a file")
                return self._target.read_bytes()
            except FileNotFoundError:
                return None

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self.refusal(f"cannot be {verb}: {error.strerror}") from None

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """Writes a draft, which replaces the file if the block ends well. A new file is private."""
        try:
            with ExitStack() as stack:
                with self._explained("written"):
                    if self._original is not None and not self._target.stat().st_mode & stat.S_IWUSR:
                        raise self.refusal("is read-only")
                    self._target.parent.mkdir(parents=True, exist_ok=True)
                    draft = stack.enter_context(atomic_write(self._target, keep_mode=True))
                    has_mark = (self._original or b"").startswith(codecs.BOM_UTF8)
                    draft.write_bytes(self.text.encode("utf-8-sig" if has_mark else "utf-8"))
                yield
        except OSError as error:
            raise FactstoreError(f"{self.path} cannot be replaced: {error.strerror}.") from None

    @staticmethod
    def save_all(files: Sequence["Settings"]) -> None:
        """Every draft is ready before any file is replaced."""
        changed = [file for file in files if file.changed]
        with ExitStack() as stack:
            for file in reversed(changed):  # so that they are replaced in order
                stack.enter_context(file._saving())
            for file in changed:
                if file._read() != file._original:
                    raise FactstoreError(f"{file.path} changed meanwhile. Nothing was written. Try again.")
