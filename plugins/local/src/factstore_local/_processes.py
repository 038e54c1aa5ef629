"""Tells a data folder's own server from whatever else a stale pid file may name.

psutil is imported late, because connecting to a server that is up does not need it.
"""

from pathlib import Path


def is_alive(pid: int) -> bool:
    """A zombie counts as dead: in a container with no init process, nobody ever reaps it."""
    import psutil

    try:
        return psutil.Process(pid).status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
    except psutil.Error:
        return False


def postmaster_of(data: Path) -> int | None:
    """The pid in the folder's pid file, if that process really is a Postgres serving the folder."""
    try:
        # A server in single-user mode writes its pid negated.
        pid = abs(int((data / "postmaster.pid").read_bytes().partition(b"\n")[0]))
    except (FileNotFoundError, ValueError):
        return None
    return pid if is_alive(pid) and _serves(pid, data) else None


def _serves(pid: int, data: Path) -> bool:
    import psutil

    try:
        program, *arguments = (process := psutil.Process(pid)).cmdline() or [""]
        if Path(program).name != "postgres":
            return False
        # The working folder identifies a server that was started by hand, or whose home was moved.
        # It cannot be the only test: root in a container may not read it.
        return arguments[:2] == ["-D", str(data)] or data.samefile(process.cwd())
    except (psutil.Error, OSError):
        return False
