"""What one MCP connection has been sent of each file, and so what a caller needs next."""

import secrets
import threading
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from factstore import FactstoreError

from .diffs import labelled_diff
from .pages import PAGE_BYTES, paginate, sent_size
from .resets import last_reset
from .texts import NotText, Text, load

# Snapshots can hold secrets, so they stay in this process. These bound its memory.
MOST_VERSIONS = 4_000
MOST_BYTES = 32_000_000

_IF_GONE = "If the earlier text is not in your context, use force."


@dataclass(frozen=True)
class _Snapshot:
    text: Text
    pages: list[str]
    sent: frozenset[int]  # page numbers, from 1

    @property
    def is_whole(self) -> bool:
        return len(self.sent) == len(self.pages)


# ("version", its handle), or ("reader", an ID or None) for what that reader was last sent.
_Key = tuple[str, str | None, Path]


class Reader:
    """A version names what one reply left its caller with, and never changes.

    So a caller that lost a reply still has the version before it, and one that has none gets the whole text.
    Callers that give no version keep apart by the IDs from `identify`. Those that give neither count as one.
    """

    def __init__(self) -> None:
        self._snapshots: OrderedDict[_Key, _Snapshot] = OrderedDict()  # the least recently read first
        self._issued: set[str] = set()
        self._reset: object = None
        self._lock = threading.Lock()

    def identify(self, given: str) -> str:
        """The same ID if it was issued here, else a new one: two agents could make up the same name."""
        if given not in self._issued:
            self._issued.add(given := secrets.token_hex(4))
        return given

    def read(
        self,
        path: Path,
        *,
        force: bool = False,
        page: int = 1,
        charset: str | None = None,
        reader: str | None = None,
        version: str | None = None,
    ) -> dict[str, Any]:
        with self._lock:
            if (reset := last_reset()) != self._reset:
                self._snapshots.clear()
                self._reset = reset
            # Out until there is a reply, so that after any failure the file is sent afresh.
            last = self._snapshots.pop(("reader", reader, path), None)
            held = last if version is None else self._snapshots.get(("version", version, path))
            try:
                text = load(path, charset)
            except NotText as answer:
                return answer.reply
            if held and held.text == text:
                text = held.text  # kept once, however many versions have it
            if page > 1:
                reply, snapshot = _later_page(held, text, page)
            else:
                reply, snapshot = _from_the_top(path, held, text, force)

            if version is None:
                self._keep(("reader", reader, path), snapshot)
                # Any other reply rests on earlier ones, which may have gone to another agent.
                if page > 1 or "content" not in reply:
                    return reply
            elif last and last.text == text:  # else the caller, if it next gave no version, would be past it
                self._keep(("reader", reader, path), last)
            if snapshot is held:
                self._keep(("version", version, path), snapshot)
                return reply | {"version": version}
            # Random, so that it can only come from this reply; and last, so that a cut end takes it along.
            issued = secrets.token_hex(4)
            self._keep(("version", issued, path), snapshot)
            return reply | {"version": issued}

    def _keep(self, key: _Key, snapshot: _Snapshot) -> None:
        self._snapshots[key] = snapshot
        self._snapshots.move_to_end(key)
        while len(self._snapshots) > MOST_VERSIONS or self._size() > MOST_BYTES:
            self._snapshots.popitem(last=False)

    def _size(self) -> int:
        return sum({id(kept.text): kept.text.size for kept in self._snapshots.values()}.values())


def _from_the_top(
    path: Path, held: _Snapshot | None, text: Text, force: bool
) -> tuple[dict[str, Any], _Snapshot]:
    known = held if held and held.is_whole and not force else None
    if known and known.text == text:
        return {"status": "unchanged", "note": _IF_GONE}, known

    pages = held.pages if held and held.text == text else paginate(text.content)
    status = "modified" if known else "forced_full" if force else "first_read"
    in_full = _page_reply(status, text, pages, 1)
    if known and known.text.form == text.form:
        diff = labelled_diff(path.name, known.text.content, text.content)
        if diff and sent_size(diff) <= min(sent_size(text.content), PAGE_BYTES):
            everything = frozenset(range(1, len(pages) + 1))
            return {"status": status, "diff": diff, "note": _IF_GONE}, _Snapshot(text, pages, everything)
    return in_full, _Snapshot(text, pages, frozenset({1}))


def _later_page(held: _Snapshot | None, text: Text, page: int) -> tuple[dict[str, Any], _Snapshot]:
    """Always from the file as it is now. Pages that were sent still count where they read the same."""
    pages = held.pages if held and held.text == text else paginate(text.content)
    if page > len(pages):
        raise FactstoreError(
            f"The file now ends at page {len(pages)}. Leave out `page` to read it from the top."
        )
    reply = _page_reply("continued", text, pages, page)
    sent = {page}
    if held and held.text.form == text.form:
        sent |= {n for n in held.sent if held.pages[n - 1 : n] == pages[n - 1 : n]}
    if held and not held.sent <= sent:
        reply |= {"next_page": 1, "note": "The file changed, so pages you have are out of date. Start again."}
        sent = set()
    return reply, _Snapshot(text, pages, frozenset(sent))


def _page_reply(status: str, text: Text, pages: list[str], page: int) -> dict[str, Any]:
    reply: dict[str, Any] = {"status": status, **text.form}
    if "encoding_guessed" in reply or "stray_bytes" in reply:
        reply["note"] = "If letters look wrong, pass charset."
    if len(pages) > 1:
        first_line = 1 + sum(earlier.count("\n") for earlier in pages[: page - 1])
        reply |= {"page": page, "pages": len(pages), "first_line": first_line}
    if page < len(pages):
        reply["next_page"] = page + 1
    return reply | {"content": pages[page - 1]}
