"""`factstore documents`, run in this process."""

import json

import pytest

from factstore.cli import main
from factstore_documents import open_document, record
from mail_support import chat, mail, mailbox, numbered, save


@pytest.fixture
def documents(capsys):
    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as ended:
            main(["documents", *map(str, arguments)])
        out, err = capsys.readouterr()
        assert ended.value.code == code, err
        assert "Traceback" not in err
        return json.loads(out) if "--json" in arguments else out, err

    return run


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "a.eml", numbered(1)[0])
    save(tmp_path / "cut.pdf", b"%PDF-1.7\n\0")
    save(tmp_path / "inbox.mbox", mailbox(*numbered(2)))
    return tmp_path


def test_the_listing_needs_no_store(documents, folder):
    out, err = documents(folder)
    assert [line.split()[1:] for line in out.splitlines()[2:]] == [
        f"mail 2026-03-02T09:30:00+08:00 PO-{n}, from Mei Lin, in {name}".split()
        for n, name in enumerate(["a.eml", "inbox.mbox"])
    ]
    assert f"Skipped {folder}/cut.pdf: It is a damaged" in err
    assert "Documents: 2. Further copies: 1. Skipped: 1." in err
    result, _ = documents(folder, "--json")
    assert (result["copies"], [skip["name"] for skip in result["skipped"]]) == (1, [f"{folder}/cut.pdf"])
    assert result["documents"][0] == {
        "hash": (first := open_document(folder / "a.eml")).hash,
        "kind": "mail",
        "title": "PO-0",
        "sender": "Mei Lin <mei.lin@factory.example>",
        "issued_at": "2026-03-02T09:30:00+08:00",
        "needs": None,
        "dated_by_carrier": False,
        "url": "mid:0@factory.example",
        "location": (folder / "a.eml").as_uri(),
        "path": f"{folder}/a.eml",
        "charset": "utf-8",
        "charset_in_doubt": False,
        "characters": len(first.text),
        "in_store": None,
    }


def test_the_listing_says_which_are_in_the_store(
    documents, folder, store, store_name, monkeypatch, factstore_admin_dsn
):
    monkeypatch.setenv("FACTSTORE_ADMIN_DSN", factstore_admin_dsn)
    record(store, open_document(folder / "a.eml"), [])
    result, _ = documents(folder / "inbox.mbox", "--store", store_name, "--json")
    assert [row["in_store"] for row in result["documents"]] == [True, False]
    out, _ = documents(folder, "--store", store_name)
    assert [line.split()[3] for line in out.splitlines()[2:]] == ["yes", "no"]


def test_it_names_the_flags_that_would_date_a_chat(documents, tmp_path):
    path = save(tmp_path / "_chat.txt", chat("Mei Lin: ETD 1 May").replace("3/15/26", "3/4/26"))
    assert "pass --timezone and --day-first" in documents(path)[1]
    for flag, day in (("--day-first", "2026-04-03"), ("--month-first", "2026-03-04")):
        result, _ = documents(path, "--timezone", "Asia/Shanghai", flag, "--json")
        assert result["documents"][0]["issued_at"].startswith(f"{day}T01:00:00")


def test_show_prints_the_text_and_no_control_characters(documents, tmp_path):
    document = open_document(path := save(tmp_path / "a.eml", mail("Pay \u202e04.2", Subject="PO\u202e1")))
    shown, _ = documents(path, "--show", document.hash[:12])
    assert shown.endswith("Pay \\u202e04.2\n")
    assert "\u202e" not in shown + documents(path)[0]
    assert documents(path, "--show", document.hash, "--json")[0]["text"] == document.text


def test_exit_codes(documents, folder):
    (folder / "empty").mkdir()
    assert documents(folder / "empty", "--json")[0]["documents"] == []
    save(folder / "bad" / "cut.pdf", b"%PDF-1.7\n\0")
    failures = {
        "No such file": [folder / "gone"],
        "damaged": [folder / "cut.pdf"],
        "Nothing could be read": [folder / "bad"],
        "not known": [folder, "--timezone", "Mars"],
        "not an ISO date": [folder, "--issued-at", "3/4/26"],
        "No document": [folder, "--show", "0" * 8],
    }
    for words, arguments in failures.items():
        assert words in documents(*arguments, "--json", code=1)[0]["error"]
        assert documents(*arguments, code=1)[1]
    documents(code=2)
