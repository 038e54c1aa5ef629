"""Installs conda-forge's Postgres into a folder, completely or not at all."""

import asyncio
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rattler
from rattler.networking import RetryMiddleware

from ._messages import OTHER_SERVER, LocalError, last_lines, note

# A firewall that drops packets never answers, so both steps need an end.
_SOLVE_SECONDS = 120
_REQUEST_SECONDS = 600


def install(major: int, prefix: Path) -> None:
    """The caller holds the lock on `prefix`, so whatever is there now is a broken leftover."""
    note(f"Downloading Postgres {major} from conda-forge into {prefix} (once)")
    scratch = prefix.with_name(f"{prefix.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(0o700)
    try:
        try:
            _fetch_from_any_thread(major, scratch, prefix)
        except Exception as error:  # rattler's errors have no common base class
            raise LocalError(_advice(major, error)) from error
        _set_modes(scratch / "prefix")
        shutil.rmtree(prefix, ignore_errors=True)
        (scratch / "prefix").rename(prefix)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _advice(major: int, error: Exception) -> str:
    return (
        f"No Postgres {major} was found on this machine, and downloading it from conda-forge failed:\n"
        f"{last_lines(str(error) or 'no answer in time', 4)}\n"
        "Check the network (HTTPS_PROXY is honoured) and try again, or do one of these:\n"
        f"  - install it: apt install postgresql-{major}, brew install postgresql@{major}, "
        "or dnf install postgresql-server postgresql-contrib\n"
        "  - set FACTSTORE_POSTGRES_BIN to the bin folder of a Postgres in an unusual place\n"
        f"  - {OTHER_SERVER}, such as the one in factstore's compose.yaml"
    )


def _fetch_from_any_thread(major: int, scratch: Path, prefix: Path) -> None:
    def fetch() -> None:
        # With a factory, the runner leaves the thread's current event loop alone.
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            runner.run(_fetch(major, scratch, prefix))

    if _in_event_loop():
        with ThreadPoolExecutor(1) as pool:
            pool.submit(fetch).result()
    else:
        fetch()  # in this thread, where Ctrl-C reaches it


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


async def _fetch(major: int, scratch: Path, prefix: Path) -> None:
    client = rattler.Client([RetryMiddleware(2)], timeout=_REQUEST_SECONDS)
    solving = rattler.solve(
        ["conda-forge"],
        [f"postgresql {major}.*"],
        gateway=rattler.Gateway(cache_dir=scratch / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(  # it shows its progress on stderr, if that is a terminal
        await asyncio.wait_for(solving, _SOLVE_SECONDS),
        scratch / "prefix",
        # Paths are patched into the programs, so they must be told where they will end up.
        alternative_target_prefix=prefix,
        cache_dir=scratch / "packages",
        client=client,
        execute_link_scripts=False,
    )


def _set_modes(prefix: Path) -> None:
    """Packages come group-writable, and the umask may have hidden folders from the server's account."""
    for path in (prefix, *prefix.rglob("*")):
        mode = path.lstat().st_mode
        if not stat.S_ISLNK(mode):
            path.chmod(0o755 if mode & stat.S_IXUSR else 0o644)
