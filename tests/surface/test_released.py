import os
import subprocess
import sys

from public_surface.snapshot import ROOT


def test_all_that_was_released_is_still_there_and_all_that_is_public_is_recorded(factstore_admin_dsn):
    # In a process of its own, which has no hooks that other tests have added.
    checked = subprocess.run(
        [sys.executable, ROOT / "scripts" / "record_surface.py", "--check"],
        env={**os.environ, "FACTSTORE_TEST_ADMIN_DSN": factstore_admin_dsn},
        capture_output=True,
        text=True,
    )
    status = checked.returncode
    assert status == 0, checked.stderr
