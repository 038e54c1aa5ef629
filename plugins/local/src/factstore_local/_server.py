"""A server's life, from first start to deletion. Every change is made under the folder's lock."""

import os
import shutil
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from . import _binaries, _postmaster
from ._cluster import PORT, Cluster, folder_behind
from ._files import locked, make_folder, require_own
from ._initdb import create_data
from ._messages import LocalError, note
from ._processes import postmaster_of


class Server:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @classmethod
    def of_home(cls, home: Path) -> "Server":
        # Resolved, so that every spelling of the home gives the same socket path.
        return cls(Path(os.path.realpath(home)) / "postgres")

    @classmethod
    def behind_socket(cls, host: str, port: int) -> "Server | None":
        """This user's server that listens at `host`, provided that its data still exists."""
        if port == PORT:
            with suppress(OSError, ValueError, LocalError):
                socket = Path(os.path.realpath(host))
                cluster = Cluster.load(folder_behind(socket.parent))
                if cluster and cluster.socket == socket and cluster.major():
                    return cls(cluster.folder)
        return None

    def dsn_if_behind(self, host: str, port: int) -> str | None:
        """The superuser's DSN, if this is the server that listens at `host`."""
        with suppress(OSError, ValueError, LocalError):
            cluster = Cluster.load(self._folder)
            if cluster and port == PORT and cluster.socket == Path(os.path.realpath(host)):
                return cluster.dsn()
        return None

    def start(self, major: int | None, settings: dict[str, str] | None) -> str:
        self._check_request(major, settings)
        make_folder(self._folder)
        with self._lock():
            cluster = Cluster.load(self._folder) or Cluster.plan(self._folder)
            if settings is not None:
                cluster.settings = settings
            if not cluster.initialised and cluster.major() is None:
                _create(cluster, major or _major_from_environment())
            _run(cluster, major)
            return cluster.dsn()

    def resume(self) -> None:
        """Start the server as it last ran. Never creates one."""
        with self._lock():
            if (cluster := Cluster.load(self._folder)) is None:
                raise LocalError(f"The local Postgres in {self._folder} has been deleted.")
            _run(cluster, None)

    def stop(self) -> None:
        if self._folder.exists():
            with self._lock():
                if cluster := Cluster.load(self._folder):
                    _postmaster.stop(cluster)

    def destroy(self) -> None:
        if not self._folder.exists():
            return
        with self._lock():
            if cluster := Cluster.load(self._folder):
                _postmaster.stop(cluster)
                if cluster.annex and cluster.annex.exists():
                    require_own(cluster.annex)
                    shutil.rmtree(cluster.annex)
            shutil.rmtree(self._folder)

    def status(self) -> dict[str, Any]:
        cluster = Cluster.load(self._folder)
        if cluster is None or not (cluster.initialised or cluster.major()):
            unknown = ("major", "pid", "data", "socket", "port", "bin", "log")
            return {"state": "absent", **dict.fromkeys(unknown)}
        if _postmaster.accepts_connections(cluster):
            state = "running"
        elif _postmaster.is_present(cluster):
            state = "starting"
        else:
            state = "stopped" if cluster.major() else "absent"
        return {
            "state": state,
            "major": cluster.major(),
            "pid": postmaster_of(cluster.data),
            "data": str(cluster.data),
            "socket": str(cluster.socket),
            "port": PORT,
            "bin": cluster.bin and str(cluster.bin),
            "log": str(cluster.log),
        }

    def _lock(self) -> AbstractContextManager[None]:
        require_own(self._folder)
        return locked(self._folder / "lock", "starting or stopping the local Postgres")

    def _check_request(self, major: int | None, settings: dict[str, str] | None) -> None:
        if major is not None and major < _binaries.OLDEST_MAJOR:
            raise LocalError(f"factstore needs Postgres {_binaries.OLDEST_MAJOR} or later, not {major}.")
        for name in settings or ():
            if name.lower() in _postmaster.FIXED_SETTINGS:
                raise LocalError(f"The local Postgres listens only on its own socket. Leave out {name}.")
        # Postgres's pid file holds the path, and is read by line.
        if {"\n", "\r"} & set(str(self._folder)):
            raise LocalError("Postgres cannot use a path with a line break. Choose another FACTSTORE_HOME.")


def _major_from_environment() -> int | None:
    if not (text := os.environ.get("FACTSTORE_POSTGRES_VERSION", "").strip()):
        return None
    if not text.isdecimal() or int(text) < _binaries.OLDEST_MAJOR:
        raise LocalError(
            f"FACTSTORE_POSTGRES_VERSION is {text!r}. Set it to a major version of "
            f"{_binaries.OLDEST_MAJOR} or later, such as {_binaries.DEFAULT_MAJOR}, or unset it."
        )
    return int(text)


def _create(cluster: Cluster, major: int | None) -> None:
    cluster.prepare()
    _require_reachable(cluster)
    cluster.bin = _binaries.find(cluster, major)
    cluster.save()
    note(f"Creating the local Postgres in {cluster.data}")
    create_data(cluster, cluster.bin)


def _run(cluster: Cluster, wanted_major: int | None) -> None:
    major = cluster.major()
    if major is None:
        raise LocalError(
            f"The local Postgres's data is missing from {cluster.data}. Put it back, "
            f"or delete {cluster.folder} to start again with no stores."
        )
    if wanted_major not in (None, major):
        raise LocalError(
            f"The data in {cluster.data} belongs to Postgres {major}, not {wanted_major}. "
            "Use another home for another version."
        )
    cluster.initialised = True
    cluster.prepare()
    _postmaster.trim_log(cluster)
    if not _postmaster.await_existing(cluster):
        _require_reachable(cluster)
        cluster.bin = _binaries.find(cluster, major)
        cluster.save()
        _postmaster.launch(cluster, cluster.bin)


def _require_reachable(cluster: Cluster) -> None:
    if not cluster.account.can_enter(cluster.data.parent):
        raise LocalError(
            f"Postgres refuses root, so it runs as uid {cluster.account.uid}, which cannot enter "
            f"{cluster.data.parent}. Let that account pass through the folders on the way (chmod o+x)."
        )
