import io
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

import factstore
from factstore.cli import main

collect_ignore = [] if os.environ.get("FACTSTORE_TEST_CLIENTS") else ["real_clients"]  # see `nox -s clients`


@pytest.fixture(autouse=True)
def _isolated_from_the_developer(monkeypatch, tmp_path_factory):
    """No test may reach the stores or saved credentials of whoever runs it."""
    for name in ("FACTSTORE_DSN", "FACTSTORE_EXCISE_DSN", "FACTSTORE_ADMIN_DSN", "FACTSTORE_DEBUG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("FACTSTORE_OCR", "0")  # it takes seconds a page, so its own tests turn it on
    monkeypatch.setenv("FACTSTORE_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def plugin():
    """`plugin(register_tools=lambda: [...])` registers those hooks until the test ends."""
    manager = factstore.plugin_manager()
    names = []

    def register(name="sample", **hooks):
        methods = {hook: staticmethod(factstore.hookimpl(function)) for hook, function in hooks.items()}
        manager.register(type("Plugin", (), methods)(), name)
        names.append(name)

    yield register
    for name in filter(manager.has_plugin, names):
        manager.unregister(name=name)


@pytest.fixture
def server_environment(factstore_admin_dsn):
    """The environment in which a child process uses the test server."""
    return {**os.environ, "FACTSTORE_ADMIN_DSN": factstore_admin_dsn}


@dataclass
class Run:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        """stdout's lines, with the padding of tables closed up."""
        return [" ".join(line.split()) for line in self.out.splitlines()]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def cli(capsys, monkeypatch, factstore_admin_dsn):
    """Runs the command in this process, on the test server, and checks its exit code."""
    monkeypatch.setenv("FACTSTORE_ADMIN_DSN", factstore_admin_dsn)

    def run(*arguments, code=0, input=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(input.encode())))
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        result = Run(*capsys.readouterr())
        assert ended.value.code == code, result
        assert "Traceback" not in result.err
        return result

    return run


@pytest.fixture
def agent_environment(factstore_admin, store_name):
    """What a client's configuration gives the MCP server: a writer's credential, and no admin's."""
    return {
        "FACTSTORE_HOME": os.environ["FACTSTORE_HOME"],
        "FACTSTORE_DSN": factstore_admin.actor(store_name, "claude").dsn,
    }


@pytest.fixture
def install_plugin(tmp_path):
    """Makes a distribution from a module's source. Returns the variable by which a child process finds it."""

    def install(source):
        (tmp_path / "sample_plugin.py").write_text(source)
        (info := tmp_path / "sample_plugin-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: sample-plugin\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[factstore]\nsample = sample_plugin\n")
        return {"PYTHONPATH": str(tmp_path)}

    return install


@pytest.fixture
def serve(server_environment, store_name):
    """Starts an MCP server over HTTP, and returns its URL."""
    with ExitStack() as running:

        def start(*options, **variables):
            command = [
                sys.executable,
                "-m",
                "factstore",
                "mcp",
                "--http",
                "--port",
                "0",
                "--store",
                store_name,
            ]
            process = subprocess.Popen(
                [*command, *options], env=server_environment | variables, stdout=subprocess.PIPE, text=True
            )
            running.enter_context(process)
            running.callback(process.terminate)
            return process.stdout.readline().strip()

        yield start
