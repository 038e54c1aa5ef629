"""Splitting mailboxes, and opening one message without parsing the rest."""

import codecs
import os

import pytest

from factstore_documents import UnreadableDocument, open_document, read
from factstore_documents._reading import find, index, mbox, walk
from mail_support import SEPARATOR, archive, body_of, documents_in, mail, mailbox, numbered, read_all, save

BODIES = ["Order 0 ships.", "Order 1 ships.", "Order 2 ships."]


@pytest.fixture
def inbox(tmp_path):
    return tmp_path / "Inbox"


def bodies(path, content):
    """Each message must also be found again from its own offset."""
    documents = documents_in(path, content)
    assert [open_document(path, document.hash) for document in documents] == documents
    return [body_of(document) for document in documents]


@pytest.mark.parametrize(
    "separator",
    [
        "From -",
        "From ",
        "From - Mon Mar 02 01:30:00 2026",
        "From MAILER-DAEMON",
        "From sales@factory.example",
        "From 1790000000000000001@xxx Mon Mar 02 01:30:00 +0000 2026",
        "From ???@??? Mon Mar  2 01:30 PST 2026",
        "From sales at factory.example  Mon Mar  2 01:30:00 2026",
        'From "mei lin"@factory.example Mon, 2 Mar 2026 01:30:00 +0000',
        "From sales@factory.example Mo Mär  2 01:30:00 2026",
        "From - Mon Mar 02 01:30:00 2026\n>From sales@factory.example Mon Mar  2 01:30:00 2026",
    ],
)
def test_separators(inbox, separator):
    assert bodies(inbox, mailbox(*numbered(3), separator=f"{separator}\n".encode())) == BODIES


@pytest.mark.parametrize(
    "change",
    [
        lambda content: codecs.BOM_UTF8 + content,
        lambda content: content.replace(SEPARATOR, codecs.BOM_UTF8 + SEPARATOR),
        lambda content: b"\n\n" + content,
        lambda content: content.rstrip(),
        lambda content: content.replace(b"\n\nFrom ", b"\nFrom "),
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.replace(b"\n", b"\r"),
        lambda content: content.decode().encode("utf-16"),
        lambda content: content.replace(SEPARATOR, SEPARATOR * 2),
        lambda content: content + SEPARATOR,
        lambda content: archive({"Takeout/Mail/All.mbox": content}),
    ],
)
def test_mailboxes_as_they_are_saved(inbox, change):
    assert bodies(inbox, change(mailbox(*numbered(3)))) == BODIES


@pytest.mark.parametrize(
    "text",
    [
        "From April the price is 2.40.",
        "From April the price is 2.40.\nNote: ex works",
        "From 2026-04-01 09:00 on\nPrice: 2.40",
        "From Mon Mar 30 10:00 to Friday\nDate: to be agreed",
        "From sales@factory.example\nPrice: 2.40",
        "From sales@factory.example",
        "From -\nand so on",
        "From the archive:\nFrom: a@shop.example\nSubject: Old",
        "x" * (1 << 16) + SEPARATOR.decode() + "Subject: Not at the start of a line",
    ],
    ids=lambda text: text[:40],
)
def test_a_body_line_that_starts_with_from_stays_in_its_message(inbox, text):
    first, last = (mail(f"{greeting},\n\n{text}\n") for greeting in ("Hi", "Bye"))
    assert bodies(inbox, mailbox(first, last)) == [f"Hi,\n\n{text}", f"Bye,\n\n{text}"]


def test_escaped_lines_are_restored(inbox):
    assert bodies(inbox, mailbox(mail(">From April\n> Quoted\n"))) == ["From April\n> Quoted"]


def test_content_length_counts_only_where_it_is_right(inbox):
    pasted = f"See:\n\n{SEPARATOR.decode()}Subject: Old\n\nOld text\n"
    right = mail(pasted, Content_Length=str(len(pasted)))
    wrong = [mail(f"Wrong {length}\n", Content_Length=length) for length in ("2", "90", "999999999")]
    expected = [pasted.strip(), "Wrong 2", "Wrong 90", "Wrong 999999999"]
    assert bodies(inbox, mailbox(right, *wrong)) == expected
    assert bodies(inbox, mailbox(*wrong, right)) == expected[1:] + expected[:1]


def test_a_bad_message_costs_only_itself(inbox, monkeypatch):
    monkeypatch.setattr(walk, "MAX_FILE_BYTES", 1000)
    bad = [mail("x\n" * 600), mail(Content_Type="application/pkcs7-mime"), mail(X_Mozilla_Status="0009")]
    content = mailbox(mail("First", X_Mozilla_Status="0001"), *bad, mail("Last"))
    documents, skipped = read_all(save(inbox, content))
    assert [body_of(document) for document in documents] == ["First", "Last"]
    assert list(skipped) == [f"the message at byte {content.index(SEPARATOR + one)}" for one in bad]
    for reason, word in zip(skipped.values(), ("is over", "encrypted", "deleted"), strict=True):
        assert word in reason


def test_an_empty_mailbox_is_fine_and_a_false_one_is_not(tmp_path):
    assert documents_in(tmp_path / "empty.mbox", "") == []
    with pytest.raises(UnreadableDocument, match="as an mbox does"):
        documents_in(tmp_path / "false.mbox", "Dear all")
    assert documents_in(tmp_path / "note.txt", "From April on\nPrice: 2.40")[0].kind == "text"


@pytest.fixture
def work(monkeypatch):
    """Counts the messages that are split off, and those that are parsed."""
    done = {"split": 0, "parsed": 0}
    messages, parse_mail = mbox.messages, walk.parse_mail

    def splitting(*arguments):
        for message in messages(*arguments):
            done["split"] += 1
            yield message

    def parsing(*arguments):
        done["parsed"] += 1
        return parse_mail(*arguments)

    monkeypatch.setattr(mbox, "messages", splitting)
    monkeypatch.setattr(walk, "parse_mail", parsing)
    return done


def test_opening_a_message_parses_only_that_message(inbox, work):
    documents = documents_in(inbox, mailbox(*numbered(50)))
    assert work == {"split": 50, "parsed": 50}
    for document in documents[::5]:
        assert open_document(inbox, document.hash[:8]) == document
        assert open_document(inbox.parent, document.hash, timezone="UTC", issued_at="2026-01-01") == document
        assert find(document.location, document.hash).document == document
    assert work == {"split": 80, "parsed": 80}


def test_reading_streams(inbox, work):
    next(read(save(inbox, mailbox(*numbered(50)))))
    assert work == {"split": 1, "parsed": 1}


def test_a_mailbox_that_changes_is_read_afresh(inbox):
    mails = numbered(3)
    first, _, last = documents_in(inbox, mailbox(*mails))
    before = inbox.stat()
    save(inbox, mailbox(mails[2], mails[1].replace(b"ships", b"waits"), mails[1]))
    os.utime(inbox, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert find(last.location, last.hash).document.text == last.text
    assert find(first.location, first.hash) is None
    with pytest.raises(UnreadableDocument, match="list it again"):
        open_document(inbox, first.hash)


def test_too_many_messages_can_be_streamed_but_not_listed(inbox, monkeypatch):
    monkeypatch.setattr(index, "MOST_ENTRIES", 5)
    documents = documents_in(inbox, mailbox(*numbered(8)))
    assert len(documents) == 8
    with pytest.raises(UnreadableDocument, match="over 5 documents"):
        open_document(inbox, documents[0].hash)
