"""`memory export`, read back with a Markdown parser."""

import json
import random
import re
from datetime import UTC, datetime
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from factstore_memory import Entity, Link, Memory, forget, remember_all
from transcript_support import memory_command  # noqa: F401

pytestmark = pytest.mark.factstore_packs("memory")


@pytest.fixture
def export(memory_command, store_name, tmp_path):  # noqa: F811
    def run(code=0):
        printed = memory_command("export", tmp_path / "out", "--store", store_name, "--json", code=code)
        return printed.out + printed.err if code else json.loads(printed.out)

    return run


def test_an_entitys_file(store, note, export, tmp_path):
    acme, day = Entity("Acme & Co", "company", "acme.example"), datetime(2026, 3, 2, tzinfo=UTC)
    wrong = note("Pays on time", about="Acme & Co", kind="company")
    rule, goal = remember_all(
        store,
        [
            Memory(
                acme, "caveat", {"rule": "Pays late", "reason": "Cash"}, occurred_at=day, supersedes=[wrong]
            ),
            Memory(acme, "goal", "Renew the contract.", occurred_at=day, done=True, importance=0.8),
        ],
        links=[Link(Entity("Ana", "person"), "works_at", acme)],
    )
    assert export() == {"files": 2, "written": 2, "removed": 0}
    [ana] = (tmp_path / "out").glob("ana-*")
    text = (tmp_path / "out" / (name := f"acme-co-{rule.entity_id}.md")).read_text()
    [(by,)] = store.rows("select distinct learned_by from memory.memories")
    assert text.split("\n\n")[1:] == [
        "# `Acme & Co`",
        "Kind: company · Key: acme.example",
        "## Links",
        f"- [Ana]({ana.name}) works_at [`Acme & Co`]({name})",
        "## Goal",
        "### 2026-03-02 (done)",
        "Renew the contract.",
        f"*Memory {goal.memory_id} · importance 0.8 · learned by {by} · belongs to user*",
        "## Caveat",
        "### 2026-03-02",
        "```text\nrule: Pays late\nreason: Cash\n```",
        f"*Memory {rule.memory_id} · importance 0.5 · learned by {by} · belongs to user*\n",
    ]


def test_any_name_gives_a_safe_file_and_any_text_stays_text(store, export, tmp_path):
    pieces = re.split(
        " ", r"<script> ![x](http://example.com/a) ``` ` ~~~ # * _a_ a_b 1. - > | &amp; \ ] [ <!-- === 货 x"
    )
    chance = random.Random(0)
    texts = {
        "".join(chance.choice(pieces) + chance.choice(["", " ", "\n"]) for _ in range(n % 5 + 1)).strip()
        for n in range(150)
    }
    names = ["../../up", "CON", "a/b", "a\\b", ".", "货" * 400, "Ana", "ana ", *texts]
    entities = [Entity(name, "other", f"key {n}") for n, name in enumerate(names)]
    remember_all(
        store,
        [Memory(entity, "context", entity.name) for entity in entities],
        links=[Link(entity, "likes", entities[0]) for entity in entities],
    )
    assert export()["files"] == len(names)
    files = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert (len(files), [path.name for path in tmp_path.rglob("*.md") if path.name not in files]) == (
        len(names),
        [],
    )

    shown = []
    for text in files.values():
        _, *tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
        parts = [part for token in tokens for part in token.children or []]
        assert {part.type for part in parts} <= {
            "text",
            "code_inline",
            "link_open",
            "link_close",
            "em_open",
            "em_close",
        }
        assert {unquote(part.attrs["href"]) for part in parts if part.type == "link_open"} <= files.keys()
        assert [token.tag for token in tokens if token.type == "heading_open"] == ["h1", "h2", "h2", "h3"]
        body = next(token for token in reversed(tokens[:-3]) if token.content)
        content = (
            body.content[:-1] if body.type == "fence" else "".join(part.content for part in body.children)
        )
        assert "".join(part.content for part in tokens[1].children) == " ".join(content.split())
        shown.append(content)
    assert sorted(shown) == sorted(name.strip() for name in names)


def test_running_it_again_changes_only_what_changed(note, store, connect_as, export, tmp_path):
    out = tmp_path / "out"
    note("Repairs the kiln", about="Zofia", kind="person")
    memory = note("Use the blue glaze")
    export()
    [shop], [zofia] = out.glob("shop-*"), out.glob("zofia-*")
    (copy := out / "copy-1.md").write_bytes(shop.read_bytes())
    assert export() == {"files": 2, "written": 0, "removed": 0}

    forget(store, memory)
    connect_as("eraser", "excise").excise(int(zofia.stem.rpartition("-")[2]))
    assert export() == {"files": 1, "written": 1, "removed": 1}
    assert (set(out.iterdir()), "glaze" in shop.read_text()) == ({shop, copy}, False)

    shop.write_text("My own notes")
    assert "is not from an export" in export(code=1)
    assert shop.read_text() == "My own notes"


def test_a_file_in_place_of_the_folder_is_refused(store, export, tmp_path):
    (tmp_path / "out").touch()
    assert "Name a folder" in export(code=1)
