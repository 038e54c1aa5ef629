"""Creates a server's data folder, completely or not at all."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from ._cluster import SUPERUSER, Cluster
from ._files import rename_durably, write_private
from ._messages import OTHER_SERVER, LocalError, last_lines

# Under plain C, pg_trgm sees no letters beyond ASCII. Older macOS has no C.UTF-8.
_LOCALES = ("C.UTF-8", "en_US.UTF-8", "C")

# These go into postgresql.conf, where ALTER SYSTEM or an editor can override them.
_DEFAULTS = {
    "work_mem": "16MB",
    "maintenance_work_mem": "128MB",
    "max_wal_size": "2GB",
    "wal_writer_delay": "10ms",  # so that a bulk write's commit finds most of its WAL on disk already
    "max_locks_per_transaction": "256",  # an upgrade or a restore locks three views for each attribute
    "random_page_cost": "1.1",
    "jit": "off",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "lc_messages": "C",
    # Statements, and the errors they raise, quote values that may be personal and that excision could
    # not reach in a log. In this setting's order of levels, "log" ranks above "error".
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_parameter_max_length": "0",
    "log_checkpoints": "off",
    "checkpoint_warning": "0",
    # Some packagers switch the collector on, which would hide the reason for a failed start.
    "logging_collector": "off",
}


def create_data(cluster: Cluster, bin_folder: Path) -> None:
    parent = cluster.data.parent
    for leftover in parent.glob("initdb-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    # A new name each time, because the initdb of a starter that was killed may still be writing.
    scratch = parent / f"initdb-{secrets.token_hex(4)}"
    scratch.mkdir(0o700)
    try:
        password = secrets.token_hex(24)
        write_private(cluster.password_file, f"{password}\n")
        # The server's account may be unable to read the real file.
        write_private(scratch / "password", f"{password}\n")
        cluster.account.give(scratch / "password")
        cluster.account.make_private_folder(scratch)
        if failure := _run_initdb(cluster, bin_folder, scratch):
            raise LocalError(
                f"initdb could not create {cluster.data}:\n{last_lines(failure.replace(password, '***'))}\n"
                f"Fix that and try again, or {OTHER_SERVER}."
            )
        rename_durably(scratch / "data", cluster.data)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _run_initdb(cluster: Cluster, bin_folder: Path, scratch: Path) -> str | None:
    """Returns initdb's output if it failed."""
    command = [
        os.fspath(bin_folder / "initdb"),
        f"--pgdata={scratch / 'data'}",
        f"--username={SUPERUSER}",
        f"--pwfile={scratch / 'password'}",
        "--auth-local=scram-sha-256",
        "--auth-host=scram-sha-256",
        "--encoding=UTF8",
        "--no-instructions",
        *(f"--set={name}={value}" for name, value in _DEFAULTS.items()),
        f"--set=shared_buffers={_cache_megabytes()}MB",
    ]
    if cluster.settings.get("fsync") == "off":
        command.append("--no-sync")
    for locale in _LOCALES:
        result = cluster.account.run([*command, f"--locale={locale}"])
        if "invalid locale" not in result.stdout:
            break
    return f"{result.stdout}\nexit status {result.returncode}" if result.returncode else None


def _cache_megabytes() -> int:
    """An eighth of the memory, within bounds. Postgres touches it only as its stores grow."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):  # a container's
        with suppress(OSError, ValueError):
            memory = min(memory, int(Path("/sys/fs/cgroup", limit).read_text()))
    return max(128, min(2048, memory // 8 // 2**20))
