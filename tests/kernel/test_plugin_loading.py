"""Plugins found by entry point: one's fault is named, and spares the rest."""

import json
import sys

import pytest

import factstore
from factstore import Validator
from factstore._plugins import manager as _plugins
from support import PO, fact, rejected, spec

SOUND = """
import factstore

@factstore.hookimpl
def register_validators():
    return [factstore.Validator("never", ["wine/grape"], check_value=lambda grape: "no")]
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Puts a package and its entry point on the path, and has the plugins loaded afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    packages = []

    def add(package, source="", manifest=None, *, name=None, group="factstore"):
        packages.append(package)
        for folder in (package, f"{package}-1.dist-info"):
            (tmp_path / folder).mkdir()
        (tmp_path / package / "__init__.py").write_text(source)
        if manifest is not None:
            (tmp_path / package / "manifest.json").write_text(manifest)
        (tmp_path / f"{package}-1.dist-info/METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        (tmp_path / f"{package}-1.dist-info/entry_points.txt").write_text(
            f"[{group}]\n{name or package} = {package}\n"
        )
        monkeypatch.setattr(_plugins, "_manager", None)
        monkeypatch.setattr(_plugins, "_failures", {})

    yield add
    for package in packages:
        sys.modules.pop(package, None)


def manifest(name, version="1"):
    return json.dumps({"name": name, "version": version, "doc": "Wine.", "attributes": [spec("wine/grape")]})


def test_faulty_plugins_are_named_and_the_rest_work(store, factstore_admin, installed, caplog):
    hook = "import factstore\n@factstore.hookimpl\ndef "
    faulty = {
        "bad_import": "import no_such_module",
        "bad_syntax": "def (",
        "bad_exit": "raise SystemExit('needs a licence')",
        "bad_argument": hook + "register_validators(surprise): ...",
        "bad_spelling": hook + "register_validator(): ...",
        "bad_hookspecs": hook + "register_hookspecs(): return [object]",
        "bad_hook": hook + "register_validators(): raise OSError",
        "bad_folder": hook + "register_packs(): return [7]",
    }
    for package, source in faulty.items():
        installed(package, source)
    installed("bad_manifest", manifest="{")
    installed("wine_pack", SOUND, manifest("wine"))

    factstore_admin.install(store.name, "wine")
    assert rejected(store, [fact("tmp:a", "wine/grape", "Syrah")]) == [
        (0, "wine/grape cannot be 'Syrah': no.")
    ]
    assert {message.split()[2] for message in caplog.messages} == {*faulty, "bad_manifest"}


def test_a_malformed_check_is_named_and_not_taken_for_a_working_one(shop, plugin, caplog):
    checks = [
        "status",
        Validator("text", "po/status", check_value=lambda status: "no"),
        Validator("idle", ["po/status"]),
        Validator("sound", ["po/tag"], check_value=lambda tag: "no"),
    ]
    plugin(register_validators=lambda: checks)
    assert [index for index, _ in rejected(shop, [fact(PO, "po/status", "x"), fact(PO, "po/tag", "x")])] == [
        1
    ]
    for words in ("'status' is not a Validator", "attributes of text must be a list", "idle has neither"):
        assert words in caplog.text


def test_a_pack_needs_no_code_and_an_installed_one_wins_over_a_carried_copy(factstore_admin, installed):
    installed("a_carried", manifest=manifest("wine", "1"), name="wine", group="factstore.carried")
    installed("b_installed", manifest=manifest("wine", "2"), name="wine")
    installed("c_carried", manifest=manifest("cider"), group="factstore.carried")
    available = {pack.name: pack.available for pack in factstore_admin.packs()}
    assert (available["wine"], available["cider"]) == ("2", "1")


def test_every_public_name_resolves():
    assert [name for name in factstore.__all__ if getattr(factstore, name, None) is None] == []
    assert set(factstore.__all__) <= set(dir(factstore))
    assert not hasattr(factstore, "Session")
