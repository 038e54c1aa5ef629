"""The account that Postgres runs under: the user's own, unless that is root, which Postgres refuses."""

import os
import pwd
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ._messages import OTHER_SERVER, LocalError

# Left to itself, glibc hands a query's memory back to the system at its end, and the next faults it in again.
_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(16 << 20), "MALLOC_MMAP_THRESHOLD_": str(8 << 20)}


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @classmethod
    def choose(cls) -> "Account":
        if os.geteuid() != 0:
            return cls(os.geteuid(), os.getegid())
        for name in ("postgres", "nobody"):
            with suppress(KeyError):
                entry = pwd.getpwnam(name)
                if entry.pw_uid != 0:
                    return cls(entry.pw_uid, entry.pw_gid)
        raise LocalError(
            "Postgres refuses to run as root, and this machine has no account named postgres or nobody. "
            f"Add one, run factstore as an ordinary user, or {OTHER_SERVER}."
        )

    @property
    def borrowed(self) -> bool:
        return self.uid != os.geteuid()

    def run(
        self, command: Sequence[str | Path], *, stderr: int = subprocess.STDOUT
    ) -> subprocess.CompletedProcess[str]:
        """Run a program and capture its output. It inherits no descriptor, terminal or PG* variable."""
        inherited = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            errors="replace",
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C", **_ALLOCATOR, **inherited},
            umask=0o077,
            start_new_session=True,
            user=self.uid if self.borrowed else None,
            group=self.gid if self.borrowed else None,
            extra_groups=[] if self.borrowed else None,
            check=False,
        )

    def can_enter(self, folder: Path) -> bool:
        """Tried for real, because mode bits do not tell of ACLs or mount options."""
        if not self.borrowed:
            return True
        try:
            return self.run(["/bin/sh", "-c", 'cd "$1"', "sh", folder]).returncode == 0
        except OSError as error:
            raise LocalError(
                f"Postgres refuses to run as root, and switching to uid {self.uid} failed: {error}. "
                f"Run factstore as an ordinary user, or {OTHER_SERVER}."
            ) from error

    def give(self, path: Path) -> None:
        if self.borrowed:
            os.chown(path, self.uid, self.gid, follow_symlinks=False)

    def make_private_folder(self, path: Path) -> None:
        """Create or repair a folder that only this account can enter."""
        path.mkdir(0o700, exist_ok=True)
        path.chmod(0o700)
        self.give(path)
