from datetime import UTC, datetime, timedelta

import pytest

from factstore_memory import Entity, Memory, recall, remember_all


@pytest.fixture(autouse=True)
def _temporary_home(monkeypatch, tmp_path_factory):
    """The plugin reads coding agents' transcripts and settings, and no test may reach the real ones."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "LINKSEE_MEMORY_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def note(store):
    """Stores one memory, `days` old, and returns its ID."""

    def remember(content, layer="context", about="shop", kind="project", days=None, **more):
        when = None if days is None else datetime.now(UTC) - timedelta(days=days)
        memory = Memory(Entity(about, kind), layer, content, occurred_at=when, **more)
        return remember_all(store, [memory], restore=True)[0].memory_id

    return remember


@pytest.fixture
def found(store):
    """The IDs that a query recalls."""
    return lambda query, **options: [memory["id"] for memory in recall(store, query, **options)["memories"]]
