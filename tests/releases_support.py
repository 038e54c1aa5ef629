"""Stores as earlier releases left them."""

import gzip
import hashlib
import json
import runpy
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import pytest

from factstore._postgres import format as _format

SCRIPTS = Path(__file__).parents[1] / "scripts"
migration = import_module("factstore._admin.migrate")
sample = runpy.run_path(SCRIPTS / "format_sample.py")
history = runpy.run_path(SCRIPTS / "history_sample.py")


def expected_of(version):
    return json.loads((sample["FOLDER"] / f"{version}.json").read_text())


@contextmanager
def program_of(version):
    """This program with that release's SQL."""
    routines = gzip.decompress((sample["FOLDER"] / f"{version}.sql.gz").read_bytes()).decode()
    released = {"migrations": _format.scripts("migrations")[:version], "routines": (routines,)}
    checksum = hashlib.sha256("".join((*released["migrations"], routines)).encode()).hexdigest()
    assert checksum == expected_of(version)["sql_checksum"], "A released migration has changed."
    with pytest.MonkeyPatch.context() as patch:
        for module in (_format, migration):
            patch.setattr(module, "scripts", released.get)
        yield


def restore_as_it_was(admin, store, version, prefix="history-"):
    with program_of(version):
        admin.restore(sample["FOLDER"] / f"{prefix}{version}.fsb", store)


def log_up_to(store, tx):
    """The log with its stamps, and each value's history."""
    questions = (
        "select * from factstore.log where tx <= %s order by tx, e, a, op, v",
        "select * from factstore.transactions where tx <= %s order by tx",
        "select * from history.facts where tx <= %s order by tx, e, a, op, v",
    )
    return [store.query(sql, [tx], max_rows=10**6).rows for sql in questions]
