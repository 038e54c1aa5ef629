"""A plugin names another's attributes or SQL schema only if its manifest depends on that pack."""

import ast
import json
import re

import pytest

from public_surface.snapshot import ROOT

PACKAGES = sorted([*ROOT.glob("plugins/*/src/factstore_*"), *ROOT.glob("factstore-*/src/factstore_*")])
MANIFESTS = {
    package: json.loads(file.read_bytes())
    for package in PACKAGES
    if (file := package / "manifest.json").exists()
}
BY_NAME = {manifest["name"]: manifest for manifest in MANIFESTS.values()}
# The packs whose attributes serve as examples in help texts and tool descriptions.
EXAMPLES = {
    "factstore_commands": ["factstore-ecom-index"],
    "factstore_mcp": ["factstore-ecom-ops"],
    "factstore_documents/_folder_tools.py": ["factstore-ecom-ops"],
    "factstore_documents/_statements/records.py": ["factstore-ecom-ops"],
    "factstore_explorer/templates/sql.html": ["factstore-ecom-ops"],
    "factstore_catalogue/_mapping/model.py": ["factstore-ecom-ops"],
}


def with_dependencies(names):
    for requirement in names:
        yield (name := re.match(r"[\w-]+", requirement)[0])
        yield from with_dependencies(BY_NAME[name].get("depends_on", []))


def names_of(manifest):
    """A pattern for its attributes, a bare namespace as in `startswith("statement/")`, and its schema in SQL."""
    idents = [attribute["ident"] for attribute in manifest["attributes"]]
    namespaces = {ident.partition("/")[0] for ident in idents} - {"document"}  # factstore-core's
    patterns = [rf"\b(?:{'|'.join(idents)})\b", rf"(?:^|['\"])(?:{'|'.join(namespaces)})/(?:$|['\"%])"]
    if schema := manifest.get("schema"):
        released = re.findall(rf"\b{schema['name']}\.(\w+)", (ROOT / "tests/surface/sql.txt").read_text())
        patterns.append(rf"\b{schema['name']}\.(?:{'|'.join(set(released))})\b")
    return "|".join(patterns)


def texts_in(file):
    """Of Python, the strings that are not docstrings."""
    if file.suffix != ".py":
        return [file.read_text("utf-8")]
    nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [text for text in constants if isinstance(text, str)]


def foreign_names(package):
    own = [MANIFESTS[package]["name"]] if package in MANIFESTS else []
    for file in package.rglob("*"):
        if file.suffix in (".py", ".sql", ".html", ".js", ".toml"):
            place = f"{package.name}/{file.relative_to(package)}"
            examples = EXAMPLES.get(place, EXAMPLES.get(package.name, []))
            # factstore-core is the vocabulary that all share.
            allowed = set(with_dependencies(["factstore-core", *own, *examples]))
            pattern = re.compile("|".join(names_of(BY_NAME[name]) for name in BY_NAME.keys() - allowed))
            yield from ((place, found) for text in texts_in(file) for found in pattern.findall(text))


# The example company uses the others as any application may.
@pytest.mark.parametrize("package", [p for p in PACKAGES if p.name != "factstore_demo"], ids=lambda p: p.name)
def test_a_plugin_names_only_the_packs_that_it_depends_on(package):
    assert set(foreign_names(package)) == set(), "Use a hook or a role, or add the pack to depends_on."


def test_an_attribute_a_namespace_and_a_schema_are_each_noticed(tmp_path):
    texts = ["catalogue/link_rule", "statement/", "documents.statements", "memory.entry"]
    (tmp_path / "page.py").write_text(f'"""Not shape/name."""\nNAMES = {[*texts, "core/evidence"]}')
    assert {found for _, found in foreign_names(tmp_path)} == set(texts)
