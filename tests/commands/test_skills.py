"""`factstore skills`, and that each skill is valid and names only what exists."""

import json
import re

import pytest

import factstore
from factstore_catalogue._mapping import parse_mapping
from factstore_documents._statements.records import Records
from factstore_mcp._tools import KERNEL_TOOLS
from support import write_pack

EXPECTED = {"factstore-ingest", "factstore-ontology", "factstore-catalogue", "ecom-ops-ingest-documents"}
# Words in backticks that are keys of results, statements or mappings, and so are neither tools nor arguments.
RESULT_KEYS = {
    "needs",
    "more",
    "message",
    "notes",
    "refs",
    "omitted_signatures",
    "confidence",
    "valid_from",
    "problems",
    "outdated",
    "review",
    "personal",
}


def test_skills_are_listed_and_copied_without_losing_an_edit(cli, tmp_path):
    assert {skill["name"] for skill in cli("skills", "--json").json["skills"]} >= EXPECTED
    assert len(cli("skills", tmp_path / "new").lines) == len(cli("skills", tmp_path / "new").lines) >= 4
    edited = tmp_path / "new" / "factstore-ingest" / "SKILL.md"
    edited.write_text("mine")
    assert "--force" in cli("skills", tmp_path / "new", code=1).err
    assert edited.read_text() == "mine"
    cli("skills", tmp_path / "new", "--force")
    assert edited.read_text().startswith("---\nname: factstore-ingest\n")
    assert "Name another folder" in cli("skills", edited, code=1).err


def test_a_missing_skill_is_named_and_the_rest_go_on(cli, plugin, tmp_path, caplog):
    plugin(register_packs=lambda: [write_pack(tmp_path, "cellar", skills=["skills/gone"])])
    assert "factstore-ingest" in cli("skills").out
    assert "skills/gone" in caplog.text


@pytest.mark.factstore_packs("ecom-index", "skills", "documents", "catalogue")
def test_each_skill_is_valid_and_its_names_and_examples_work(cli, store, tmp_path):
    tools = [*KERNEL_TOOLS, *(t for found in factstore.plugin_manager().hook.register_tools() for t in found)]
    known = {name for tool in tools for name in (tool.name, *tool.arguments.model_fields)} | RESULT_KEYS
    cli("skills", tmp_path)
    for name in EXPECTED:
        _, front, body = (tmp_path / name / "SKILL.md").read_text("utf-8").split("---\n", 2)
        fields = dict(line.split(": ", 1) for line in front.splitlines())
        assert fields["name"] == name
        assert 0 < len(fields["description"]) <= 1024
        assert ": " not in fields["description"], "YAML would take that for a mapping"
        assert len(body) < 4000

        blocks = re.findall(r"```(\w+)\n(.*?)```", body, re.DOTALL)
        quoted = re.findall(r"`([^`]+)`", re.sub(r"```.*?```", "", body, flags=re.DOTALL))
        assert {word for word in quoted if re.fullmatch(r"[a-z_]+", word)} - known == set(), name
        assert {w for w in quoted if re.fullmatch(r"[a-z_]+/[a-z_]+", w)} - set(
            store.attributes()
        ) == set(), name
        for language, code in blocks:
            if language == "sql":
                assert store.query(code).columns
            elif language == "json":
                given = json.loads(code)
                said = [
                    one
                    for item in given
                    for one in ([item] if "a" in item else Records(store).statements_of(item))
                ]
                facts = [{key: one[key] for key in "eav"} for one in said]
                assert store.check(facts) == []
            else:
                assert parse_mapping(code).entity
