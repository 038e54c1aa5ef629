"""Third-party clients, run with an empty environment and a HOME of their own. `nox -s clients` installs them."""

import os
import socket
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest

import factstore
from factstore_memory import Entity, Memory, remember_all

QUIET = {
    "DISABLE_TELEMETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DO_NOT_TRACK": "1",
}


@dataclass
class Sandbox:
    home: Path
    project: Path
    environment: dict

    def run(self, *command, **variables):
        """A program that must succeed."""
        result = subprocess.run(
            list(map(str, command)),
            env=self.environment | variables,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
        return result


@pytest.fixture
def sandbox(tmp_path, factstore_admin_dsn):
    links = subprocess.run(["ip", "-o", "link", "show", "up"], capture_output=True, text=True, check=True)
    if len(links.stdout.splitlines()) != 1 or "lo" not in dict(socket.if_nameindex()).values():
        pytest.exit("These tests need a network with only loopback. Run: ./run nox -s clients", 1)
    installed = Path(os.environ["FACTSTORE_TEST_CLIENTS"])
    (home := tmp_path / "user").mkdir()
    (project := home / "project").mkdir()
    path = [
        installed / "node_modules/.bin",
        installed / "node/bin",
        sysconfig.get_path("scripts"),
        "/usr/bin",
        "/bin",
    ]
    ours = {"FACTSTORE_HOME": os.environ["FACTSTORE_HOME"], "FACTSTORE_ADMIN_DSN": factstore_admin_dsn}
    return Sandbox(
        home, project, {"HOME": str(home), "PATH": os.pathsep.join(map(str, path)), **ours, **QUIET}
    )


@pytest.fixture
def a_memory_for_prompts(store):
    """Its text. It is of a layer that the digest leaves out."""
    text = "The kiln is gas-fired and takes nine hours"
    remember_all(store, [Memory(Entity("pottery", "concept"), "context", text)])
    yield text
    for path in factstore.home().glob("memory/*.sock"):
        path.unlink()  # which ends the listener
