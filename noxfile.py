"""Every check. `./run nox` runs them all; `./run nox -l` lists them."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv"
nox.options.error_on_external_run = False

ROOT = Path(__file__).parent.resolve()
PACKS = sorted(folder.name for folder in ROOT.glob("factstore-*") if folder.is_dir())
SOURCE = ["core/src", *sorted(map(str, [*ROOT.glob("plugins/*/src"), *ROOT.glob("factstore-*/src")]))]
PARALLEL = ["-n", str(min(4, os.cpu_count() or 1)), "--dist", "worksteal"]
BROWSER_TESTS = "tests/explorer/test_in_a_browser.py"
PEER = "factstore==0.1.0"
CLIENTS = [
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.4",
    "@google/gemini-cli@0.72.0",
    "@modelcontextprotocol/inspector@2.12.0",
    "@modelcontextprotocol/conformance@0.1.16",
]
GENAI = "google-genai==3.12.0"


@nox.session(venv_backend="none")
def lint(session: nox.Session) -> None:
    """ruff on all code, mypy on the source, and the import rules."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy", *SOURCE, "benchmarks", "scripts", "noxfile.py")
    session.run("lint-imports", "--no-logo")


@nox.session(venv_backend="none")
def tests(session: nox.Session) -> None:
    """The kernel and the plugins on real Postgres, and the explorer in headless Chromium."""
    left_out = []
    if not any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        (session.error if os.environ.get("CI") else session.warn)(
            "no chromium or google-chrome is on the PATH"
        )
        left_out = ["--ignore", BROWSER_TESTS]
    session.run("pytest", "-q", *PARALLEL, *left_out, *session.posargs)


@nox.session(venv_backend="none")
def oldest_postgres(session: nox.Session) -> None:
    """The kernel on Postgres 16."""
    on_16 = {"FACTSTORE_POSTGRES_VERSION": "16", "FACTSTORE_TEST_ADMIN_DSN": "", "FACTSTORE_POSTGRES_BIN": ""}
    session.run("pytest", "-q", *PARALLEL, "tests/kernel", env=on_16)


@nox.session(venv_backend="none")
def faults(session: nox.Session) -> None:
    """Writers race while they and Postgres are killed. For the long run: nox -s faults -- --kills 100"""
    session.run(sys.executable, "tests/faults/race.py", *session.posargs)


@nox.session
@nox.parametrize("pack", PACKS, ids=PACKS)
def packs(session: nox.Session, pack: str) -> None:
    """One pack's tests, against its wheel in an environment of its own."""
    wheels = built_wheels()
    session.install("--find-links", str(wheels), wheel_of("factstore-framework"), wheel_of(pack))
    session.install("--group", "test")
    many = len(list(ROOT.glob(f"{pack}/tests/test_*.py"))) > 2
    session.run("pytest", "-q", *(PARALLEL if many else []), f"{pack}/tests")


@nox.session
@nox.parametrize("source", ["wheel", "git"], ids=["wheel", "git"])
def install(session: nox.Session, source: str) -> None:
    """An install from the wheel, or from the last commit by its git URL, runs the demo outside the checkout."""
    if source == "git" and not (ROOT / ".git").exists():
        session.skip("this is not a git checkout")
    session.install(wheel_of("factstore-framework") if source == "wheel" else f"git+{ROOT.as_uri()}")
    with scratch_home() as home, session.chdir(home):
        environment = {"FACTSTORE_HOME": str(home), "FACTSTORE_ADMIN_DSN": "", "FACTSTORE_DSN": ""}
        printed = session.run("factstore", "demo", env=environment, silent=True)
        if "factstore mcp --store demo" not in str(printed):
            session.error(f"The demo did not finish:\n{printed}")
        skills = str(session.run("factstore", "skills", env=environment, silent=True))
        if "WARNING" in skills or "factstore-ingest" not in skills:
            session.error(f"Some skills were not packaged:\n{skills}")


@nox.session(venv_backend="none", default=False)
def bench(session: nox.Session) -> None:
    """A script in benchmarks/, by default `kernel`: nox -s bench -- kernel --facts 200000"""
    name, *arguments = session.posargs or ["kernel"]
    if name.startswith("-"):
        name, arguments = "kernel", session.posargs
    if name == "kernel" and not any(argument.startswith("--peer-python") for argument in arguments):
        # The peer shares our import name and needs Python 3.12, so it has an environment of its own.
        peer = ROOT / ".nox" / "peer"
        python = os.environ.get("PEER_PYTHON", ">=3.12")
        session.run("uv", "venv", "--quiet", "--allow-existing", "--no-project", "--python", python, peer)
        session.run("uv", "pip", "install", "--quiet", "--no-config", "--python", peer, PEER)
        arguments += ["--peer-python", str(peer / "bin" / "python")]
    session.run(sys.executable, f"benchmarks/{name}.py", *arguments)


@nox.session(venv_backend="none", default=False)
def clients(session: nox.Session) -> None:
    """The real Claude Code, Codex and Gemini CLI against a scripted model, and MCP's checkers. Needs Linux."""
    from factstore_local import LocalPostgres

    if missing := [name for name in ("micromamba", "unshare", "ip") if not shutil.which(name)]:
        session.error(f"These must be on the PATH: {', '.join(missing)}")
    folder = ROOT / ".nox" / "clients"
    node = folder / "node"
    if not node.exists():
        channel = ["--override-channels", "-c", "conda-forge"]
        session.run("micromamba", "create", "-qy", "-r", folder / "mamba", "-p", node, *channel, "nodejs=22")
    path = {"PATH": f"{node / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    npm = [str(node / "bin" / "npm"), "install", "--no-audit", "--no-fund", "--prefix", str(folder)]
    session.run(*npm, *CLIENTS, env=path)
    session.run("uv", "pip", "install", "--quiet", "--no-config", "--target", folder / "python", GENAI)

    as_oneself = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    only_loopback = ["unshare", "--net", *as_oneself, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    with scratch_home() as home:  # its Unix socket can be reached from in there
        variables = {
            "FACTSTORE_TEST_ADMIN_DSN": LocalPostgres(home).start(),
            "FACTSTORE_TEST_CLIENTS": str(folder),
        }
        session.run(*only_loopback, "pytest", "-q", "tests/real_clients", *session.posargs, env=variables)


@cache
def built_wheels() -> Path:
    """Each wheel is built from its sdist, as a release would be."""
    folder = ROOT / ".nox" / "dist"
    shutil.rmtree(folder, ignore_errors=True)
    nox.command.run(["uv", "build", "--quiet", "--all-packages", "--out-dir", str(folder)], external=True)
    return folder


def wheel_of(distribution: str) -> str:
    [wheel] = built_wheels().glob(f"{distribution.replace('-', '_')}-*.whl")
    return str(wheel)


@contextmanager
def scratch_home() -> Iterator[Path]:
    from factstore_local import LocalPostgres

    with tempfile.TemporaryDirectory() as folder:
        try:
            yield Path(folder)
        finally:
            LocalPostgres(Path(folder)).destroy()
