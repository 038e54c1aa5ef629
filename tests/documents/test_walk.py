"""Folders, archives, limits, and finding one document again."""

import os
import zipfile

import pytest

from factstore_documents import UnreadableDocument, open_document, read
from factstore_documents._reading import find, formats, walk
from mail_support import SENT, archive, attachment, chat, documents_in, mail, mailbox, read_all, save


def titles(documents):
    return [document.title for document in documents]


def locked_archive():
    content = bytearray(archive({"secret.txt": "Secret", "open.txt": "Open"}))
    content[content.index(b"PK\1\2") + 8] |= 1
    return bytes(content)


def test_what_cannot_be_read_is_named_and_the_rest_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(walk, "MAX_FILE_BYTES", 2000)
    files = {
        "a.txt": "First",
        "big.txt": "x" * 2001,
        "cut.pdf": b"%PDF-1.7\n\0",
        "cut.zip": archive({"a.txt": "a"})[:40],
        "locked.zip": locked_archive(),
        "odd.zip": archive({"a.txt": "a"}, zipfile.ZIP_BZIP2),
        "program": bytes(range(256)),
        ".env": "Hidden",
        ".DS_Store": "Litter",
        "~$order.docx": "Litter",
        "sub/z.txt": "Last",
    }
    for name, content in files.items():
        save(tmp_path / name, content)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "dangling").symlink_to("gone")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    documents, skipped = read_all(tmp_path)
    assert titles(documents) == ["a.txt", "open.txt", "z.txt"]
    reasons = {
        ".env": "hidden",
        "big.txt": "is over",
        "cut.pdf": "damaged",
        "cut.zip": "damaged",
        "dangling": "No such file",
        "locked.zip > secret.txt": "encrypted",
        "odd.zip > a.txt": "unusual",
        "pipe": "not a regular file",
        "program": "no known kind",
    }
    assert list(skipped) == list(reasons)
    assert [name for name, words in reasons.items() if words not in skipped[name]] == []


def test_skips_are_logged_unless_the_caller_takes_them(tmp_path, caplog):
    save(tmp_path / "a.zip", locked_archive())
    assert titles(read(tmp_path)) == ["open.txt"]
    assert "secret.txt" in caplog.text
    with pytest.raises(ZeroDivisionError):
        list(read(tmp_path, on_skip=lambda name, reason: 1 / 0))


@pytest.mark.parametrize(
    "path", ["", None, "a\0b", "no-such-file", "x" * 5000], ids=lambda path: repr(path)[:20]
)
def test_a_path_that_leads_nowhere(path):
    with pytest.raises(UnreadableDocument, match=r"not a path|Cannot read"):
        list(read(path))


def test_a_files_own_times_are_no_issue_time(tmp_path):
    [document] = documents_in(tmp_path / "2026-03-02 price list.txt", "Price 2.40")
    assert document.url == document.location == (tmp_path / "2026-03-02 price list.txt").as_uri()
    assert (document.issued_at, "pass issued_at" in document.needs) == (None, True)
    [dated] = read(tmp_path, issued_at=SENT)
    assert (dated.hash, dated.issued_at, dated.needs) == (document.hash, SENT, None)


def test_names_in_archives_and_on_disk(tmp_path):
    members = {"ABCD.txt": "One", "../../up.txt": "Two", "__MACOSX/._a": "Litter", "folder/": ""}
    save(tmp_path / "a.zip", archive(members).replace(b"ABCD", "发票".encode("gbk")))
    save(tmp_path / os.fsdecode(b"caf\xe9 #1?.txt"), "Three")
    documents, _ = read_all(tmp_path)
    assert titles(documents) == ["发票.txt", "up.txt", "caf\ufffd #1?.txt"]
    assert [find(document.location, document.hash).document for document in documents] == documents


@pytest.mark.parametrize(
    "wrap",
    [lambda inner: archive({"inner": inner}), lambda inner: mail("Fwd", attachment("inner", inner))],
    ids=["zip", "mail"],
)
def test_nesting_has_a_limit(tmp_path, wrap):
    content = "The core"
    for _ in range(10):
        content = wrap(content)
    assert documents_in(tmp_path / "ten", content)[-1].text == "The core"
    documents, skipped = read_all(save(tmp_path / "eleven", wrap(content)))
    assert "The core" not in [document.text for document in documents]
    assert ["nested over 10" in reason for reason in skipped.values()] == [True]


def test_a_zip_bomb_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(walk, "MAX_UNPACKED_BYTES", 10_000)
    monkeypatch.setattr(walk, "MAX_ARCHIVE_MEMBERS", 20)
    monkeypatch.setattr(zipfile.ZipExtFile, "read", lambda *_: pytest.fail("It was unpacked."))
    save(tmp_path / "large.zip", archive({"a.txt": "0" * 6000, "b.txt": "0" * 6000}))
    save(tmp_path / "many.zip", archive({f"{n}.txt": "" for n in range(21)}))
    documents, skipped = read_all(tmp_path)
    assert (documents, ["unpacks to over" in reason for reason in skipped.values()]) == ([], [True, True])


def test_archives_inside_an_archive_share_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(walk, "MAX_UNPACKED_BYTES", 10_000)
    inner = {f"{n}.zip": archive({f"{n}.txt": str(n) * 4000}) for n in range(4)}
    documents, skipped = read_all(save(tmp_path / "a.zip", archive(inner)))
    assert (titles(documents), list(skipped)) == (["0.txt", "1.txt"], ["2.zip", "3.zip"])
    separate = mailbox(*(mail("Hi", attachment(name, content)) for name, content in inner.items()))
    assert len(documents_in(tmp_path / "inbox.mbox", separate)) == 8


def test_a_member_that_understates_its_size_is_not_unpacked_further(tmp_path):
    content = bytearray(archive({"a.txt": "0" * 1_000_000}))
    size_at = content.index(b"PK\1\2") + 24
    content[size_at : size_at + 4] = (10).to_bytes(4, "little")
    documents, skipped = read_all(save(tmp_path / "a.zip", bytes(content)))
    assert (documents, "damaged" in skipped["a.txt"]) == ([], True)


def test_every_document_opens_by_its_hash_and_by_its_location(tmp_path):
    zipped = archive({"_chat.txt": chat("Mei Lin: One", "Ann Roe: Two"), "a.txt": "Three"})
    path = tmp_path / "inbox.mbox"
    documents = documents_in(path, mailbox(mail(), mail("Hi", attachment("a.zip", zipped))))
    assert [document.kind for document in documents] == ["mail", "mail", "chat", "chat", "text"]
    assert [open_document(path, document.hash[:8].upper()) for document in documents] == documents
    assert [find(document.location, document.hash).document for document in documents] == documents
    path.unlink()
    assert find(documents[0].location, documents[0].hash) is None


def test_a_chat_is_parsed_once_for_all_its_messages(tmp_path, monkeypatch):
    path = tmp_path / "_chat.txt"
    documents = documents_in(path, chat("Mei Lin: Once", "Ann Roe: Only"), timezone="UTC")
    monkeypatch.setattr(formats, "chat_messages", lambda *_: pytest.fail("It was parsed again."))
    assert [open_document(path, document.hash, timezone="UTC") for document in documents] == documents


def test_a_hash_is_needed_only_to_choose(tmp_path):
    assert open_document(save(tmp_path / "a.eml", mail("Hi", attachment("a.txt", "a")))).kind == "mail"
    assert open_document(save(tmp_path / "b.txt", "b")).text == "b"
    for hash, message in ((None, "holds 3 documents"), ("abc", "not a hash"), ("0" * 8, "No document")):
        with pytest.raises(UnreadableDocument, match=message):
            open_document(tmp_path, hash)


@pytest.mark.parametrize(
    "location", ["", "mid:a@b", "file://[", "file:///", "file:///%00", "file:///*aaaa#byte=x"]
)
def test_find_never_raises(location):
    assert find(location, "0" * 64) is None
