"""The manual's examples run as printed, and its links lead somewhere."""

import os
import re
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import factstore

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.factstore_packs("ecom-ops")


def python_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def test_the_readme_prints_what_its_comments_say(factstore_admin, store_name, monkeypatch, capsys):
    monkeypatch.setenv("FACTSTORE_DSN", factstore_admin.actor(store_name, "importer").dsn)
    code = python_of("README.md")
    exec(code, {})
    assert capsys.readouterr().out.split() == re.findall(r"print\(.*# (.*)", code)


def test_the_guard_example(store):
    exec(python_of("docs/sdk.md"), {"store": store, "factstore": factstore})
    assert store.query('select v from "po/number"').rows == [["PO-1"]]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_between_pages_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("[cf]*/README.md")]
    links = [
        (page.name, page.parent / (path or page.name), anchor)
        for page in pages
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link[1].exists()] == []
    assert [(name, to, anchor) for name, to, anchor in links if anchor and anchor not in anchors_of(to)] == []


def test_ci_runs_the_readmes_test_command():
    assert "\n./run nox " in (ROOT / "README.md").read_text()
    assert (ROOT / ".ci/run").read_text().rstrip().endswith("./run nox")


@pytest.mark.factstore_packs("memory")
def test_the_memory_example(store):
    exec(python_of("docs/memory.md"), {"store": store})
    assert store.query("select layer from memory.memories").rows == [["caveat"]]


@pytest.mark.parametrize(("page", "store"), [("docs/quickstart.md", "shop"), ("README.md", "acme")])
def test_the_shell_examples_run_and_print_what_is_shown(
    page, store, server_environment, factstore_admin, tmp_path
):
    name, printed = f"test_{secrets.token_hex(6)}", ""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    environment = server_environment | {"PATH": path, "HOME": str(tmp_path)}
    shutil.copytree(ROOT / "examples/invoices", tmp_path / "examples/invoices")
    try:
        for language, code in re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
            if language == "sh" and "./run" not in code:
                script = re.sub(rf"(?<= ){store}(?=\s)", name, code)
                printed = subprocess.check_output(
                    ["sh", "-ec", script], env=environment, cwd=tmp_path, text=True
                )
            elif language == "text":
                shown = [" ".join(line.split()) for line in code.splitlines()]
                assert [line for line in shown if line not in " ".join(printed.split())] == [], printed
    finally:
        factstore_admin.drop(name)


def test_one_page_lists_every_environment_variable():
    source = [
        path
        for pattern in ("core/src", "plugins/*/src", "factstore-*/src")
        for path in ROOT.glob(f"{pattern}/**/*.py")
    ]
    pattern = r'\bFACTSTORE_[A-Z_]+|(?<=environ\.get\(")[A-Z_]+'
    used = {name for path in source for name in re.findall(pattern, path.read_text())}
    assert "DO_NOT_TRACK" in used
    assert used - set(re.findall(r"`([A-Z_]+)`", (ROOT / "docs/environment.md").read_text())) == set()
