import pytest

from factstore_documents import read, record
from mail_support import attachment, chat, mail, save
from statements_support import says
from support import PO, SHOP


@pytest.fixture
def store(store):
    store.register_attribute(
        [{**one, "distinct_from": ["document/hash", "document/url"]} for one in SHOP[:10]]
    )
    return store


@pytest.fixture
def inbox(tmp_path):
    """A mail with an attachment, and a chat of one message."""
    body = "PO-1 leaves on 10 May, says mei@factory.example.\nThe Glacier glaze is late."
    save(tmp_path / "inbox/etd.eml", mail(body, attachment("quote.txt", "PO-1 costs 41.50, in zirconium")))
    save(tmp_path / "inbox/talk.txt", chat("Ann Li: PO-1 的釉料到晚了"))
    return tmp_path / "inbox"


@pytest.fixture
def record_inbox(inbox):
    """Records the three documents in a store, and returns their results."""

    def run(store):
        said = [
            [says(PO, "po/etd", "2026-05-10", "leaves on 10 May, says mei@factory.example")],
            [says(PO, "po/total", "41.50", "costs 41.50")],
            [],
        ]
        return [record(store, *pair) for pair in zip(read(inbox, timezone="UTC"), said, strict=True)]

    return run


@pytest.fixture
def recorded(store, record_inbox):
    return record_inbox(store)


@pytest.fixture
def source():
    """The first source of one of PO-1's values."""
    return lambda store, a="po/etd", **when: next(
        value.notes["sources"][0] for value in store.entity(PO, **when).values if value.a == a
    )


@pytest.fixture
def on_disk():
    """All the bytes under a folder."""
    return lambda folder: b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).lower()
