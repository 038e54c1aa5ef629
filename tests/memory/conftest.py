import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from shutil import copytree

import pytest

import factstore
from factstore_memory import Entity, Memory, recall, remember_all


@pytest.fixture(autouse=True)
def _temporary_home(monkeypatch, tmp_path_factory):
    """The plugin reads coding agents' transcripts and settings, and no test may reach the real ones."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "LINKSEE_MEMORY_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def download_model(tmp_path_factory):
    """Runs `factstore memory model` in a new home, and returns that. Downloads stay in their usual cache."""
    cache = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")

    def download(*name):
        home = tmp_path_factory.mktemp("model")
        environment = os.environ | {"HOME": str(home), "FACTSTORE_HOME": str(home), "HF_HOME": cache}
        subprocess.run(
            [sys.executable, "-m", "factstore", "memory", "model", *name], env=environment, check=True
        )
        return home

    return download


@pytest.fixture(scope="session")
def home_with_the_model(download_model):
    return download_model("english")


@pytest.fixture
def choose_model(home_with_the_model):
    """Gives this test's home the real small model."""
    return lambda: copytree(home_with_the_model / "memory", factstore.home() / "memory", dirs_exist_ok=True)


@pytest.fixture
def model(choose_model):
    choose_model()


@pytest.fixture
def repositories(tmp_path):
    """Two, by name."""
    for name in ("shop", "blog"):
        (tmp_path / name / ".git").mkdir(parents=True)
    return {name: tmp_path / name for name in ("shop", "blog")}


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
