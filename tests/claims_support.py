"""Sources' claims, made directly, and a store from before there were claims."""

import hashlib
import secrets
from contextlib import contextmanager

from kernel.test_released_formats import program_of, sample
from support import fact


def source(name):
    return ["document/hash", hashlib.sha256(name.encode()).hexdigest()]


def export(store, name, issued_at, *facts, **options):
    described = fact(source(name), "document/url", f"file:///{name}")
    return store.transact([described, *facts], source=source(name), issued_at=issued_at, **options)


@contextmanager
def store_in_format_2(admin):
    """The name of the released sample, not upgraded."""
    name = f"test_{secrets.token_hex(6)}"
    with program_of(2):
        admin.restore(sample["FOLDER"] / "2.fsb", name)
    try:
        yield name
    finally:
        admin.drop(name)
