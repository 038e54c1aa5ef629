"""`memory export`: the memories as Markdown, one file for each entity."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import factstore
from factstore.files import atomic_write

from ._cleaning import storable
from ._model import LAYERS
from ._scope import has_projects
from ._search.terms import parsed

_OUR_NAMES = "*-[0-9]*.md"
_LONGEST_SLUG = 50  # characters, of up to four bytes each
# A line that no flavour of Markdown takes for anything but text.
_PLAIN = re.compile(
    r"(?!\d+[.)]|.*(?://|www\.|::|==|%%|  |:\w+:))"
    r"[^\W_](?:[^\x00-\x1f\\`*_<>\[\]&|~#$@^{}]|(?<=[^\W_])_(?=[^\W_]))*"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_MEMORIES = """
    select coalesce(entity, 0), id, layer, content, importance, (occurred_at at time zone 'UTC')::date, learned_by,
           done, {project}
    from memory.memories where superseded_by is null order by occurred_at desc, id desc
"""


class _Entity(NamedTuple):
    id: int
    name: str
    kind: str
    key: str | None

    @property
    def file_name(self) -> str:
        """The ID keeps namesakes apart, and keeps a name such as CON from being a device on Windows."""
        slug = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", self.name).lower()))
        return f"{slug[:_LONGEST_SLUG].rstrip('-') or self.kind}-{self.id}.md"


class _Memory(NamedTuple):
    id: int
    layer: str
    content: str
    importance: Decimal
    day: date
    learned_by: str | None
    done: bool
    project: str | None


def export_markdown(store: factstore.Store, folder: Path) -> dict[str, int]:
    """Makes the folder show what is remembered now. Returns the counts of files, and of those written and removed."""
    pages = _pages(store)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        earlier = {path.name: path.read_bytes() for path in folder.glob(_OUR_NAMES) if _is_ours(path)}
        for name in sorted(pages.keys() - earlier.keys()):
            if (folder / name).exists() or (folder / name).is_symlink():
                raise factstore.FactstoreError(
                    f"{folder / name} is not from an export, and nothing was written. Move it, or name another folder."
                )
        for name in (gone := earlier.keys() - pages.keys()):
            (folder / name).unlink()
        changed = {name: page for name, page in pages.items() if earlier.get(name) != page}
        for name, page in changed.items():
            with atomic_write(folder / name) as draft:
                draft.write_bytes(page)
    except OSError as error:
        raise factstore.FactstoreError(
            f"Could not write to {folder}: {error.strerror}. Name a folder that you can write to."
        ) from None
    return {"files": len(pages), "written": len(changed), "removed": len(gone)}


def _is_ours(path: Path) -> bool:
    """The mark names its file, so that a copy which somebody keeps under another name stays."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return unicodedata.normalize("NFC", file.readline(1000).rstrip()) == _mark(path.name)


def _mark(file_name: str) -> str:
    """The first line of each file. Only files that have it are ever replaced or removed."""
    return unicodedata.normalize(
        "NFC", f"<!-- {file_name}: `factstore memory export` replaces this file. -->"
    )


def _pages(store: factstore.Store) -> dict[str, bytes]:
    now = store.head()
    rows = store.rows("select id, name, kind, key from memory.entities", as_of=now)
    entities = {row[0]: _Entity(*row) for row in rows}
    memories = defaultdict(list)
    for e, *row in store.rows(
        _MEMORIES.format(project="project" if has_projects(store) else "null"), as_of=now
    ):
        memories[e if e in entities else 0].append(_Memory(*row))
    links = defaultdict(list)
    sql = "select from_entity, relation, to_entity from memory.links order by id"
    for source, relation, target in store.rows(sql, as_of=now):
        if source in entities and target in entities:
            for end in {source, target}:
                links[end].append(
                    f"- {_link(entities[source])} {_inline(relation)} {_link(entities[target])}"
                )
    if 0 in memories:
        entities[0] = _Entity(0, "No entity", "other", None)
    return {
        entity.file_name: "".join(f"{block}\n\n" for block in _blocks(entity, memories[e], links[e]))[
            :-1
        ].encode()
        for e, entity in entities.items()
    }


def _blocks(entity: _Entity, memories: list[_Memory], links: list[str]) -> Iterator[str]:
    yield _mark(entity.file_name)
    yield f"# {_inline(entity.name)}"
    yield f"Kind: {entity.kind}" + (f" · Key: {_inline(entity.key)}" if entity.key else "")
    if links:
        yield from ("## Links", "\n".join(links))
    for layer in LAYERS:
        if own := [memory for memory in memories if memory.layer == layer]:
            yield f"## {layer.capitalize()}"
        for memory in own:
            yield f"### {memory.day}" + " (done)" * memory.done
            yield _block(memory.content)
            details = [f"Memory {memory.id}", f"importance {float(memory.importance):g}"]
            details += [f"learned by {_inline(memory.learned_by)}"] if memory.learned_by else []
            details += (
                [f"belongs to {_inline(memory.project)}"] if memory.project not in (None, entity.key) else []
            )
            yield f"*{' · '.join(details)}*"


def _link(entity: _Entity) -> str:
    return f"[{_inline(entity.name)}]({quote(entity.file_name)})"


def _block(content: str) -> str:
    """Whatever could be read as markup stands in a code block, where it stays as it was written."""
    if isinstance(fields := parsed(content), dict) and fields:
        content = "\n".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in fields.items()
        )
    text = _CONTROL.sub("\ufffd", "\n".join(storable(content).splitlines()))
    fence = _ticks(text, 3)
    return text if _PLAIN.fullmatch(text) else f"{fence}text\n{text}\n{fence}"


def _inline(text: str | None) -> str:
    text = _CONTROL.sub("\ufffd", " ".join((text or "").split()))
    ticks, space = _ticks(text, 1), " " * ("`" in text or not text)
    return text if _PLAIN.fullmatch(text) else f"{ticks}{space}{text}{space}{ticks}"


def _ticks(text: str, fewest: int) -> str:
    """More backticks than any run in the text, which so cannot end them."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
