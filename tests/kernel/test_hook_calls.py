"""`collect` follows pluggy's rules, and one plugin's failure spares the rest."""

from dataclasses import replace

import pytest

import factstore
from factstore import Validator, collect
from support import PO, fact, rejected


@pytest.fixture
def add():
    """`add("a", function, tryfirst=True)` implements a hook until the test ends."""
    manager, added = factstore.plugin_manager(), []

    def register(name, function, hook="find_duplicates", **options):
        manager.register(type("Plugin", (), {hook: factstore.hookimpl(**options)(function)}), name)
        added.append(name)

    yield register
    for name in added:
        manager.unregister(name=name)


@pytest.fixture
def called():
    """The sample plugins' items from `find_duplicates`, and the names of those that failed."""
    manager = factstore.plugin_manager()
    built_in = [(one.plugin, one.plugin_name) for one in manager.hook.find_duplicates.get_hookimpls()]
    for plugin, _ in built_in:
        manager.unregister(plugin)

    def call():
        failed = set()
        found = collect("find_duplicates", failed, reader=None, entity=7)
        return [(one.plugin, one.item) for one in found], failed

    yield call
    for plugin, name in built_in:
        manager.register(plugin, name)


def broken():
    raise OSError("no disk")


def test_plugins_run_in_load_order_apart_from_tryfirst_and_trylast(add, called):
    add("last", lambda: ["z"], trylast=True)
    add("one", lambda entity: [entity, "b"])
    add("silent", lambda: None)
    add("two", lambda entity: iter([entity]))
    add("first", lambda: ["a"], tryfirst=True)
    assert called() == ([("first", "a"), ("one", 7), ("one", "b"), ("two", 7), ("last", "z")], set())


def test_a_wrapper_runs_around_the_rest_and_may_drop_and_add_items(add, called):
    events = []

    def wrapper(entity):
        events.append("before")
        results = yield
        events.append("after")
        return [[item for item in items if item != "dropped"] for items in results] + [[f"added to {entity}"]]

    add("one", lambda: events.append("one") or ["kept", "dropped"])
    add("wrapper", wrapper, wrapper=True)
    add("two", lambda: events.append("two") or ["also kept"])
    assert called() == ([("one", "kept"), ("two", "also kept"), ("wrapper", "added to 7")], set())
    assert events == ["before", "one", "two", "after"]


def test_an_old_style_wrapper_works_too(add, called):
    def wrapper():
        outcome = yield
        outcome.force_result(outcome.get_result()[::-1])

    add("one", lambda: ["a"])
    add("two", lambda: ["b"])
    add("wrapper", wrapper, hookwrapper=True)
    assert called() == ([("two", "b"), ("one", "a")], set())


def fails_before():
    broken()
    yield


def fails_after():
    (yield).clear()
    broken()


def returns_nothing():
    yield


def yields_twice():
    yield
    yield


def never_yields():
    return
    yield


@pytest.mark.parametrize("wrapper", [fails_before, fails_after, returns_nothing, yields_twice, never_yields])
def test_a_broken_wrapper_or_plugin_is_named_and_the_rest_run_once(add, called, caplog, wrapper):
    runs = []
    add("bad", broken)
    add("good", lambda: runs.append(1) or ["a"])
    add("half", lambda: (item or broken() for item in ["lost", None]))
    add("wrapper", wrapper, wrapper=True)
    assert called() == ([("good", "a")], {"bad", "half", "wrapper"})
    assert runs == [1]
    assert "The plugin bad failed in find_duplicates: OSError: no disk" in caplog.messages
    assert any(message.startswith("The plugin wrapper failed") for message in caplog.messages)


def test_a_wrapper_of_validators_leaves_the_stores_required_checks_in_force(shop, add):
    never = Validator("never", ["po/tag"], check_value=lambda tag: "no")

    def wrapper():
        return [[*items] for items in (yield)] + [[replace(never, attributes=["po/status"])]]

    add("wrapper", wrapper, hook="register_validators", wrapper=True)
    assert rejected(shop, [fact(PO, "po/tag", "x"), fact(PO, "po/status", "x")]) == [
        (1, "po/status cannot be 'x': no.")
    ]


@pytest.mark.factstore_packs("core")
def test_a_wrapper_can_change_the_personal_data_switch(store, add):
    def wrapper():
        return replace((yield), advice="Ask the office.")

    add("wrapper", wrapper, hook="personal_data_switch", wrapper=True)
    [(_, message)] = rejected(store, [fact("tmp:a", "document/url", "Write to ann@example.com")])
    assert message.endswith("Ask the office.")
