"""Copies of a mail are one document, different mails never are, and neither names a person."""

import base64
import codecs
import hashlib

import pytest

from factstore_documents import open_document, read, record
from factstore_documents._reading import find
from mail_support import SENT, archive, attachment, chat, documents_in, mail, mailbox, part, read_all, save
from support import fact

BODY = "Grüße.\nFrom April the price is 2.40.\n"
FILES = (attachment("a.txt", "40 cartons\r\n"), part("1,2\n3,4\n", Content_Type="text/csv; name=b.csv"))
ORIGINAL = mail(BODY, *FILES)


def carrying(one):
    return mail("FYI", one, Subject="Fwd", Message_ID="<fwd@shop.example>", Date="1 Apr 2026 00:00 +0000")


COPIES = {
    "lf.eml": ORIGINAL,
    "crlf.eml": ORIGINAL.replace(b"\n", b"\r\n"),
    "cr.eml": ORIGINAL.replace(b"\n", b"\r"),
    "crcrlf.eml": ORIGINAL.replace(b"\n", b"\r\r\n"),
    "bom.eml": codecs.BOM_UTF8 + ORIGINAL,
    "utf16.eml": ORIGINAL.decode().encode("utf-16"),
    "envelope.eml": mailbox(ORIGINAL),
    "no-extension": ORIGINAL,
    "delivered.eml": b"Received: by mx.shop.example;\n\t3 Mar 2026\nX-Spam: no\nStatus: RO\n" + ORIGINAL,
    "sent.eml": b"Bcc: boss@factory.example\n" + ORIGINAL,
    "refolded.eml": mail(
        BODY,
        *FILES,
        From='"Mei Lin"\n <mei.lin@factory.example>',
        To="<ops@shop.example>",
        Subject="=?utf-8?q?PO-1?=",
    ),
    "unescaped.mbox": mailbox(ORIGINAL),
    "escaped.mbox": mailbox(ORIGINAL.replace(b"\nFrom April", b"\n>From April")),
    "crlf.mbox": mailbox(ORIGINAL).replace(b"\n", b"\r\n"),
    "attached.eml": carrying(part(ORIGINAL, Content_Type="message/rfc822")),
    "base64.eml": carrying(attachment("x.eml", ORIGINAL.replace(b"\n", b"\r\n"), "message/rfc822")),
    "zipped.zip": archive({"mail/inbox.mbox": mailbox(ORIGINAL)}),
}


def essence(documents):
    return [(d.hash, d.url, d.issued_at, d.text) for d in documents if d.title != "Fwd"]


@pytest.mark.parametrize("name", COPIES)
def test_every_copy_is_the_same_document(tmp_path, name):
    expected = essence(documents_in(tmp_path / "original.eml", ORIGINAL))
    assert len(expected) == 3
    assert essence(documents_in(tmp_path / name, COPIES[name])) == expected


def test_copies_count_once(tmp_path):
    for name, content in COPIES.items():
        save(tmp_path / name, content)
    documents, skipped = read_all(tmp_path)
    assert (len(essence(documents)), skipped) == (3, {})


def test_the_transfer_encoding_and_charset_are_no_part_of_the_hash(tmp_path):
    recoded = mail(
        base64.encodebytes(BODY.replace("\n", "\r\n").encode("latin-1")),
        Content_Type="text/plain; charset=iso-8859-1",
        Content_Transfer_Encoding="base64",
    )
    assert essence(documents_in(tmp_path / "a.eml", recoded)) == essence(
        documents_in(tmp_path / "b.eml", mail(BODY))
    )


def test_hashes_never_change(tmp_path):
    """Stores hold them. If this fails, every mail that was recorded would be read as new."""
    assert (
        documents_in(tmp_path / "a.eml", ORIGINAL)[0].hash
        == "5ca5013b099f2ec8ccfaa88aea39ba35a7c3c30f8fc5e58a37404546487a1956"
    )


@pytest.mark.parametrize("message_id", ["<same@factory.example>", None])
def test_different_mails_never_share_a_hash(tmp_path, message_id):
    html = {"Content_Type": "text/html"}
    changes = [
        ((), {}),
        (("ETD is 11 May.\n",), {}),
        (("ETD is 1 0 May.\n",), {}),
        (("<a href='a'>Pay</a>",), html),
        (("<a href='b'>Pay</a>",), html),
        (("<a href='b'>Pay</a>",), {}),
        ((), {"Subject": "PO-2"}),
        ((), {"Date": "Mon, 2 Mar 2026 09:30:01 +0800"}),
        ((), {"From": "qc@factory.example"}),
        ((), {"To": "qc@shop.example"}),
        ((), {"Cc": "qc@shop.example"}),
        ((), {"Message_ID": "<other@factory.example>"}),
        (("Hi", attachment("a.txt", "1")), {}),
        (("Hi", attachment("a.txt", "2")), {}),
        (("Hi", attachment("b.txt", "1")), {}),
        (("Hi", part("a.txt"), part(hashlib.sha256(b"1").hexdigest())), {}),
        (("Hi", attachment("a.eml", mail("1"))), {}),
        (("Hi", attachment("a.eml", mail("2"))), {}),
    ]
    mails = [mail(*parts, **{"Message_ID": message_id, **headers}) for parts, headers in changes]
    assert len({documents_in(tmp_path / f"{n}.eml", one)[0].hash for n, one in enumerate(mails)}) == len(
        mails
    )


def test_a_file_that_is_sent_again_dates_from_its_first_sending(tmp_path):
    file = attachment("a.txt", "40 cartons")
    early, late = mail("Here", file), carrying(file)
    for name, mails, count in (("oldest.mbox", (early, late), 1), ("newest.mbox", (late, early), 2)):
        copies = [d for d in documents_in(tmp_path / name, mailbox(*mails)) if d.title == "a.txt"]
        assert (len(copies), copies[-1].issued_at) == (count, SENT)
        for options in ({}, {"timezone": "UTC"}):
            assert open_document(tmp_path / name, copies[0].hash, **options).issued_at == SENT


def test_a_longer_export_of_a_chat_adds_only_its_new_messages(tmp_path):
    said = ["Mei Lin: ETD 1 May", "Ann Roe: OK", "Mei Lin: Sorry, 10 May", "Ann Roe: OK"]
    short = documents_in(tmp_path / "march/_chat.txt", chat(*said[:2]), timezone="+08:00")
    long = documents_in(tmp_path / "april.zip", archive({"_chat.txt": chat(*said)}), timezone="+08:00")
    assert essence(long[:2]) == essence(short)
    assert len(list(read(tmp_path))) == 4


def test_one_given_time_does_not_flatten_a_chat(tmp_path):
    documents = documents_in(
        tmp_path / "_chat.txt", chat("Mei Lin: 1 May", "Mei Lin: 10 May"), issued_at=SENT
    )
    assert [(d.issued_at, "pass timezone" in d.needs) for d in documents] == [(None, True)] * 2


TALK = chat("Mei Lin: ETD 1 May", "+86 138 1234 5678: OK", "王芳: 好")
PERSONAL = {
    "mei.lin@factory.example/note.txt": "One",
    "call +86 138 1234 5678.txt": "Two",
    "13812345678.txt": "Three",
    "12_Elm_Street_Springfield_IL_62704.txt": "Four",
    "WhatsApp Chat with Mei Lin.txt": TALK,
    "Mei Lin/2026/export.txt": TALK,
    "王芳的/2026/export.txt": TALK,
    "Mei Lin.zip": archive({"Mei Lin/_chat.txt": TALK, "Mei Lin.txt": "Five"}),
    "Mei Lin.eml": mail("Chat", attachment("_chat.txt", TALK)),
    "mei.lin/PO-1 from Mei Lin.eml": mailbox(mail()),
    "file.eml": mail("Hi", attachment("mei.lin@factory.example 13812345678.txt", "Six")),
    "address.eml": mail(Message_ID="<mei.lin@factory.example>"),
    "within.eml": mail(Message_ID="<77.Mei.Lin=factory.example@mailer.example>"),
    "laptop.eml": mail(Message_ID="<77@Meis-MacBook.local>"),
    "number.eml": mail(Message_ID="<13812345678@mailer.example>"),
    "sender.eml": mail(From="13812345678@mailer.example", Message_ID="<77.13812345678.a@mailer.example>"),
}


def test_personal_data_stays_out_of_urls_and_the_way_back_still_works(tmp_path_factory, store):
    for name, content in PERSONAL.items():
        documents = documents_in(
            tmp_path_factory.mktemp("case") / name, content, timezone="UTC", issued_at=SENT
        )
        assert documents
        for document in documents:
            places = f"{document.url} {document.location}".replace(str(tmp_path_factory.getbasetemp()), "")
            assert not [
                word for word in ("Mei", "mei.", "1234%", "13812345678", "Elm", "%E7%8E%8B") if word in places
            ], name
            assert find(document.location, document.hash).document.text == document.text
        record(store, documents[-1], [])
        store.transact([fact(["document/hash", d.hash], "document/url", d.location) for d in documents])
