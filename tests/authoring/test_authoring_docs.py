"""The docs show files that other tests run, and must keep up with them and with the kernel."""

import inspect
import re
from pathlib import Path

from factstore import hookspecs, testing
from factstore._packs import manifest

ROOT = Path(__file__).parents[2]
# A link to an example on a line of its own, then the file.
SHOWN = re.compile(r"^\[[^\]]+\]\(\.\./(examples/[^)]+)\):\n\n```\w+\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def test_every_hook_has_a_section_with_its_signature_and_an_example():
    sections = dict(
        re.findall(r"^### (\w+)\n(.*?)(?=^##+ |\Z)", page("plugins.md"), re.MULTILINE | re.DOTALL)
    )
    hooks = {name: hook for name, hook in vars(hookspecs).items() if hasattr(hook, "factstore_spec")}
    assert "register_tools" in hooks
    assert sections.keys() == hooks.keys()
    for name, hook in hooks.items():
        assert f"`{name}({', '.join(inspect.signature(hook).parameters)})`" in sections[name]
        [(_, code)] = SHOWN.findall(sections[name])
        assert re.search(rf"^@factstore\.hookimpl.*\ndef {name}\(", code, re.MULTILINE), name


def test_the_code_shown_is_the_code_in_the_examples():
    for name in ("plugins.md", "packs.md"):
        shown = SHOWN.findall(page(name))
        assert shown
        for path, code in shown:
            assert code == (ROOT / path).read_text("utf-8"), f"docs/{name} differs from {path}"
    examples = [path for path, _ in SHOWN.findall(page("plugins.md")) if path.endswith(".py")]
    assert page("plugins.md").count("```python") == len(examples)


def test_every_manifest_key_and_fixture_is_described():
    models = (manifest.Manifest, manifest.DeclaredValidator, manifest.Schema, manifest.Table)
    keys = [field.alias or name for model in models for name, field in model.model_fields.items()]
    fixtures = re.findall(r"@pytest\.fixture.*\ndef ([a-z]\w+)", inspect.getsource(testing))
    assert "store" in fixtures
    assert [name for name in (*keys, *fixtures) if f"`{name}`" not in page("packs.md")] == []
