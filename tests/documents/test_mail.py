"""What one mail says: its headers, text and attachments."""

import base64
import hashlib
import random
from datetime import UTC, datetime

import pytest

from factstore_documents import UnreadableDocument, read
from mail_support import (
    SENT,
    attachment,
    body_of,
    documents_in,
    mail,
    mailbox,
    multipart,
    part,
    read_all,
    save,
)


@pytest.fixture
def eml(tmp_path):
    return tmp_path / "mail.eml"


def word(content, charset):
    return f"=?{charset}?B?{base64.b64encode(content).decode()}?="


def test_a_mail_and_its_attachment(eml):
    message, packing = documents_in(
        eml, mail("See the list.\n", attachment("list.txt", "40 cartons"), Cc="qc@shop.example")
    )
    assert message.text == (
        "From: Mei Lin <mei.lin@factory.example>\nTo: ops@shop.example\nDate: Mon, 2 Mar 2026 09:30:00 +0800\n"
        "Subject: PO-1\nCc: qc@shop.example\nAttachments: list.txt\n\nSee the list."
    )
    assert (message.kind, message.url, message.issued_at) == ("mail", "mid:a1@factory.example", SENT)
    assert (packing.title, packing.text, packing.issued_at) == ("list.txt", "40 cartons", SENT)
    assert packing.hash == hashlib.sha256(b"40 cartons").hexdigest()
    assert (message.dated_by_carrier, packing.dated_by_carrier) == (False, True)


@pytest.mark.parametrize(
    ("written", "subject"),
    [
        ("=?utf-8?Q?Caf=C3=A9_order?= 7", "Café order 7"),
        ("Re: =?ISO-8859-1?q?Gr=FC=DFe?=\n =?utf-8?q?_=E2=82=AC?=", "Re: Grüße €"),
        (word("交期".encode()[:4], "utf-8") + "\n " + word("交期".encode()[4:], "UTF-8"), "交期"),
        (word("朱镕基".encode("gbk"), "gb2312"), "朱镕基"),
        (word("納期".encode("iso2022_jp"), "ISO-2022-JP") * 2, "納期納期"),
        ("=?utf-8?B?UE8tNw?=", "PO-7"),
        ("=?utf-8*en?q?PO-7?=", "PO-7"),
        ("=?no-such?q?PO-7?=", "PO-7"),
        ("Raw 🎉 交期", "Raw 🎉 交期"),
        ("交期推迟".encode("gbk"), "交期推迟"),
        ("=?utf-8?q?PO-7=0ADate:_never?=", "PO-7 Date: never"),
    ],
)
def test_subjects(eml, written, subject):
    [document] = documents_in(eml, mail(Subject=written))
    assert document.title == subject
    assert f"\nSubject: {subject}\n" in document.text


@pytest.mark.parametrize(
    "header",
    [
        {
            "Content_Disposition": "attachment; filename*0*=utf-8''%E5%8F%91%E7;\n filename*1*=%A5%A8; filename*2=.txt"
        },
        {"Content_Disposition": "attachment; filename*=gb2312'zh'%B7%A2%C6%B1.txt"},
        {"Content_Disposition": 'attachment; FILENAME="发票.txt"'},
        {"Content_Disposition": "attachment; filename=__.txt; filename*=utf-8''%E5%8F%91%E7%A5%A8.txt"},
        {"Content_Disposition": 'attachment; filename*0="发"; filename*1="票.txt"'},
        {"Content_Disposition": 'attachment; filename*0="=?utf-8?B?5Y+R56"; filename*1="WoLnR4dA==?="'},
        {"Content_Type": f'text/plain; name="{word("发票.txt".encode("gbk"), "GBK")}"'},
    ],
)
def test_file_names(eml, header):
    assert documents_in(eml, mail("Hi", part("Total 5", **header)))[1].title == "发票.txt"


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("gb2312", "gb18030", "朱镕基说：€5，𠮷"),
        ("Shift_JIS", "cp932", "納期は①です"),
        ("ISO-2022-JP", "iso2022_jp", "納期は五月です"),
        ("ks_c_5601-1987", "cp949", "똠방 납기"),
        ("big5", "big5", "交期延後"),
        ("iso-8859-1", "cp1252", "“41,50 €”"),
        ("us-ascii", "utf-8", "Grüße"),
        ("no-such", "utf-8", "Grüße"),
        ("utf-16", "utf-16", "Grüße"),
    ],
)
def test_each_part_has_its_own_charset(eml, label, codec, text):
    headers = {"Content_Type": f'text/plain; charset="{label}"', "Content_Transfer_Encoding": "BASE64 "}
    encoded = base64.encodebytes(text.encode(codec))
    file = attachment("a.txt", text.encode(codec), headers["Content_Type"])
    message, attached = documents_in(eml, mail("Voilà", part(encoded, **headers), file))
    assert (body_of(message), attached.text) == (f"Voilà\n\n{text}", text)


@pytest.mark.parametrize(
    ("body", "headers", "text"),
    [
        ("41,50 =E2=82=\n=AC", {"Content_Transfer_Encoding": "quoted-printable"}, "41,50 €"),
        ("UE8=\nLTc=\n", {"Content_Transfer_Encoding": "base64"}, "PO-7"),
        ("UE8tNyBvaw", {"Content_Transfer_Encoding": "base64"}, "PO-7 ok"),
        ("UE8tN", {"Content_Transfer_Encoding": "base64"}, "PO-"),
        ("<p>ETD&nbsp;<b>May</b></p><script>x</script>", {"Content_Type": "text/html"}, "ETD May"),
        ("交 \n期", {"Content_Type": "text/plain; format=flowed; delsp=yes"}, "交期"),
        ("No boundary came.", {"Content_Type": "multipart/mixed; boundary=b"}, "No boundary came."),
        ("", {}, ""),
    ],
)
def test_bodies(eml, body, headers, text):
    [document] = documents_in(eml, mail(body, **headers))
    assert body_of(document).split() == text.split()


@pytest.mark.parametrize(
    ("plain", "shown"),
    [("The ETD is now *10 May*.", "The ETD is now *10 May*."), ("See HTML", "The ETD is now 10 May.")],
)
def test_one_of_the_alternatives_is_shown(eml, plain, shown):
    html = part(
        f"<style>{'p {margin: 0}' * 20}</style><p>The ETD is now <b>10 May</b>.</p>", Content_Type="text/html"
    )
    [document] = documents_in(eml, mail(plain, html, kind="alternative"))
    assert body_of(document) == shown


@pytest.mark.parametrize(
    "date",
    [
        "2 Mar 2026 01:30 GMT",
        "Mon, 02 Mar 26 01:30:00 -0000",
        "Mon, 2 Mar 2026 09:30:00 +0800 (CST)",
        "Mon, 2 Mar 2026 09:30:00 GMT+08:00",
        "Sun, 1 Mar 2026 8:30:00 PM -0500",
        "Sun, 1 Mar 2026 17:30:00 PST",
        "Monday, March 2, 2026 1:30 AM UTC",
        "Mon Mar  2 01:30:00 2026 +0000",
        "2026-03-02T07:00:00+05:30",
        "2026-03-02 01:30:00.000Z",
    ],
)
def test_certain_dates_outrank_every_argument(eml, date):
    [document] = documents_in(eml, mail(Date=date), timezone="Europe/Paris", issued_at="2020-01-01")
    assert (document.issued_at, document.needs) == (SENT, None)


@pytest.mark.parametrize("zone", ["", " CST", " IST", " +9900"])
def test_a_zone_is_never_guessed(eml, zone):
    content = mail("Hi", attachment("a.txt", "a"), Date=f"Mon, 2 Mar 2026 09:30:00{zone}")
    assert [(d.issued_at, "pass timezone" in d.needs) for d in documents_in(eml, content)] == [
        (None, True)
    ] * 2
    assert [d.issued_at for d in documents_in(eml, content, timezone="Asia/Shanghai")] == [SENT] * 2


@pytest.mark.parametrize(
    "date",
    [
        None,
        "",
        "soon",
        "03/04/2026 09:30 +0800",
        "03-04-26 09:30 +0800",
        "Mon, 2 Mar 09:30:00 +0800",
        "30 Feb 2026 09:30 +0800",
        "0001-01-01T00:00:00+08:00",
        "Thu, 1 Jan 1970 00:00:00 +0000",
    ],
)
def test_a_date_is_never_guessed(eml, date):
    content = mail(Date=date, Received="by mx.shop.example; Mon, 2 Mar 2026 09:30:00 +0800")
    [document] = documents_in(eml, content, timezone="UTC")
    assert document.issued_at is None
    assert "pass issued_at" in document.needs
    assert documents_in(eml, content, issued_at=SENT)[0].issued_at == SENT


def test_a_mail_needs_no_sender_date_subject_or_id(eml):
    message, attached = documents_in(
        eml, multipart([part("Hi"), attachment("old.eml", mail(), "message/rfc822")])
    )
    assert (message.url, message.issued_at, body_of(message)) == (
        f"urn:factstore:mail:{message.hash}",
        None,
        "Hi",
    )
    assert attached.issued_at == SENT


@pytest.mark.parametrize(
    "wrap",
    [
        lambda inner: part(inner, Content_Type="message/rfc822"),
        lambda inner: attachment("old", inner, "message/rfc822"),
        lambda inner: attachment("old.EML", inner),
        lambda inner: multipart([part(inner)], "digest"),
    ],
)
def test_a_forwarded_mail_and_its_file_keep_their_own_time(eml, wrap):
    inner = mail("Old news", attachment("a.txt", "40 cartons"))
    outer, forwarded, file = documents_in(eml, mail("FYI", wrap(inner), Date="1 Apr 2026 00:00 +0000"))
    assert (body_of(outer), body_of(forwarded), file.text) == ("FYI", "Old news", "40 cartons")
    assert [d.issued_at for d in (outer, forwarded, file)] == [datetime(2026, 4, 1, tzinfo=UTC), SENT, SENT]


def test_a_signature_is_no_document(eml):
    signature = attachment("smime.p7s", b"\0\1\2", "application/pkcs7-signature")
    assert [body_of(d) for d in documents_in(eml, mail("Signed", signature, kind="signed"))] == ["Signed"]


def nested(depth):
    return multipart([nested(depth - 1)]) if depth else part("Deep")


ARMOUR = "-----BEGIN PGP MESSAGE-----\nabcd\n-----END PGP MESSAGE-----"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: mail("Version: 1", part(ARMOUR), kind="encrypted"), "'PO-1' is encrypted"),
        (lambda: mail("AAAA", Content_Type="application/pkcs7-mime"), "encrypted"),
        (lambda: mail(ARMOUR), "encrypted"),
        (lambda: b"", "no mail headers"),
        (lambda: b"Just some words.", "no mail headers"),
        (lambda: mail("Hi", nested(40)), "nested over 30"),
        (lambda: mail("Hi", *[part("x")] * 1000), "over 1,000 parts"),
        (lambda: mail("\n" * 2_000_001), "over 2,000,000 lines"),
        (lambda: mail(("x" * 1000 + "\n") * 20_000), "over 20,000,000 characters"),
    ],
)
def test_unreadable_mail_is_named(eml, make, reason):
    with pytest.raises(UnreadableDocument, match=f"mail.eml.*{reason}"):
        list(read(save(eml, make())))


def test_a_bad_attachment_costs_only_itself(eml):
    bad = [
        attachment("cut.pdf", b"%PDF-1.7\n\0\1"),
        attachment("invoice.p7m", b"0\x82", "application/pkcs7-mime"),
        multipart([part("Version: 1"), part(ARMOUR)], "encrypted"),
    ]
    documents, skipped = read_all(save(eml, mail("Hi", *bad, attachment("good.txt", "Fine"))))
    assert [document.title for document in documents] == ["PO-1", "good.txt"]
    assert list(skipped) == ["cut.pdf", "invoice.p7m", "encrypted part"]
    assert skipped["cut.pdf"].startswith("It is a damaged")
    assert "encrypted" in skipped["invoice.p7m"]


def test_a_mail_that_is_cut_off_says_so(eml):
    documents, skipped = read_all(save(eml, mail("Hi", attachment("a.txt", "x" * 300))[:-100]))
    assert body_of(documents[0]) == "Hi"
    assert "stops in the middle" in skipped["its end"]


def test_damage_anywhere_gives_documents_or_a_plain_reason(eml):
    chance = random.Random(4)
    named = part("x", Content_Disposition="attachment; filename*0*=utf-8''%E5%8F; filename*1*=%91.txt")
    whole = mail("Hi", named, attachment("b.eml", mail(), "message/rfc822"), Subject="=?gbk?B?t6LGsQ==?=")
    for _ in range(150):
        content = bytearray(whole)
        for _ in range(4):
            content[chance.randrange(len(content))] = chance.choice(b"\0\n\r \";=*'?%\xff\xe5")
        documents, skipped = read_all(save(eml, bytes(content)).parent)
        assert documents or skipped
        assert not [reason for reason in skipped.values() if "Error" in reason], content
        for document in documents:
            assert b"\0" not in (document.text + document.title + document.url).encode()


@pytest.mark.parametrize("name", ["a.eml", "a.mbox", "saved mail"])
@pytest.mark.parametrize("before", [b"From:", b"Date:", b"Message-ID:"])
def test_a_stray_line_among_the_headers_is_left_out_and_counted(name, before, cli, tmp_path):
    clean = b"Received: by mx.shop.example\n" + mail()
    content = clean.replace(before, b"checked for viruses\n" + before)
    path = save(tmp_path / name, mailbox(content) if name == "a.mbox" else content)
    [found], [expected] = read_all(path)[0], documents_in(tmp_path / "clean.eml", clean)
    assert (found.hash, found.text, found.issued_at) == (expected.hash, expected.text, SENT)
    assert cli("documents", path, "--json").json["lines_left_out"] == 1


def test_a_body_that_follows_the_headers_with_no_blank_line_is_kept(tmp_path):
    content = mail("Dear Ann,\nDate: 10 May\nTo: Rotterdam\n").replace(b"\n\n", b"\n")
    [found] = documents_in(tmp_path / "a.eml", content)
    assert body_of(found) == "Dear Ann,\nDate: 10 May\nTo: Rotterdam"
