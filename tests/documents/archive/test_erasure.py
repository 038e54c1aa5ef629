"""Excision reaches quotes, copies and indexes, on every machine."""

import random
import shutil

import pytest

import factstore
from factstore_documents import StatementsRefused, open_document, record, search
from mail_support import mail, save
from statements_support import paper, says
from support import PO, column


@pytest.fixture
def eraser(connect_as):
    return connect_as("eraser", "excise")


def test_a_document_leaves_every_archive(
    store, recorded, record_inbox, eraser, on_disk, tmp_path, monkeypatch
):
    here = factstore.home()
    monkeypatch.setenv("FACTSTORE_HOME", str(there := tmp_path / "there"))
    record_inbox(store)
    eraser.excise(recorded[0].document)
    assert (b"glacier" in on_disk(there), b"glacier" in on_disk(here)) == (False, True)
    assert column(store, "select v from factstore.log where v like '%leaves on%'") == []
    monkeypatch.setenv("FACTSTORE_HOME", str(here))
    assert (search(store, "glacier"), len(search(store, "zirconium"))) == ([], 1)
    assert b"glacier" not in on_disk(here)


def test_an_attachment_leaves_the_copy_of_its_mail(store, recorded, eraser, inbox, cli, tmp_path):
    eraser.excise(recorded[1].document)
    assert list(store.folder().rglob("*.original")) == []
    shutil.rmtree(store.folder())
    cli("documents", inbox, "--store", store.name)
    assert list(store.folder().rglob("*.original")) == []
    saved = cli("original", search(store, "glacier")[0]["hash"], tmp_path / "mail", "--store", store.name)
    assert "no original" in saved.out


def test_an_archive_that_is_off_or_is_backed_up_is_reached_too(
    store, recorded, eraser, cli, on_disk, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setenv("FACTSTORE_HOME", str(tmp_path / "there"))
        eraser.excise(recorded[1].document)
    cli("backup", store.name, tmp_path / "backup", "--archive")
    assert b"zirconium" not in on_disk(store.folder())
    cli("archive", "--off", "--store", store.name)
    eraser.excise(recorded[0].document)
    assert b"glacier" not in on_disk(store.folder())


def test_an_entity_leaves_every_quote_and_its_documents_are_listed(store, cli, tmp_path, source):
    supplier, other = ["supplier/code", "LUMEN"], ["po/number", "PO-2"]
    text = "Lumen Works pays 12 days late on PO-1, worth 41.50.\nPO-2 is from them.\nPO-2 is worth 7.25."
    letter = open_document(save(tmp_path / "letter.txt", text), issued_at="2026-03-01")
    first = record(
        store,
        letter,
        [
            says(supplier, "supplier/name", "Lumen Works", "Lumen Works pays"),
            says(PO, "po/total", "41.50", "pays 12 days late on PO-1, worth 41.50"),
            says(other, "po/supplier", supplier, "PO-2 is from them", confidence=0.9),
            says(other, "po/total", "7.25", "PO-2 is worth 7.25"),
        ],
    )
    second = record(
        store,
        paper(2, "LUMEN\nWORKS ships on 9 May"),
        [says(PO, "po/etd", "2026-05-09", "LUMEN WORKS ships on 9 May")],
    )
    third = record(store, paper(3, "We had lunch with Lumen Works.", title="Lunch"), [])
    record(store, paper(4, "The lumens of this lamp work well."), [])

    told = cli("excise", "supplier/code=LUMEN", "--yes", "--store", store.name)
    assert [int(line.split()[0]) for line in told.lines[-3:]] == [
        one.document for one in (first, second, third)
    ]
    assert (told.lines[-3].split()[1], told.lines[-1].split()[1]) == ("letter.txt", "Lunch")
    cli("documents", tmp_path / "letter.txt", "--store", store.name)
    assert column(store, "select v from factstore.log where a = 'statement/quote'") == ["PO-2 is worth 7.25"]
    assert source(store, "po/total")["no_passage"] == "its quote was erased"
    assert "missing" not in cli("doctor", store.name).out


@pytest.mark.parametrize("seed", range(2))
def test_search_finds_what_a_naive_model_of_two_machines_holds(
    store, eraser, connect_as, cli, on_disk, tmp_path, monkeypatch, seed
):
    chance, folder = random.Random(seed), tmp_path / "mail"
    words = [f"remark{letter}" for letter in "wxyz"]
    for word in words:
        save(
            folder / f"{word}.eml", mail(f"{word}: total 5", Message_ID=f"<{ord(word[-1])}@factory.example>")
        )
    standing, erased, archived = set(), set(), {"here": set(), "there": set()}
    owner, recorded_in = connect_as("boss", "owner"), {}
    for step in range(30):
        word, home = chance.choice(words), chance.choice(list(archived))
        monkeypatch.setenv("FACTSTORE_HOME", str(tmp_path / home))
        document = open_document(path := folder / f"{word}.eml")
        match chance.choices(["record", "revert", "excise", "move", "lose"], [6, 3, 0.7, 3, 1])[0]:
            case "record" if word in erased:
                with pytest.raises(StatementsRefused):
                    record(store, document, [])
            case "record":
                result = record(
                    store, document, [says(["po/number", f"PO-{ord(word[-1])}"], "po/total", "5", "total 5")]
                )
                recorded_in[word] = result.tx or recorded_in[word]
                standing.add(word)
                archived[home].add(word)
            case "revert" if word in standing:
                owner.revert(**chance.choice([{"file": path}, {"tx": recorded_in[word]}]))
                standing.remove(word)
            case "excise" if word in standing | archived["here"] | archived["there"] and word not in erased:
                eraser.excise(["document/hash", document.hash])
                standing.discard(word)
                erased.add(word)
            case "move":
                cli("documents", folder := folder.rename(tmp_path / f"mail{step}"), "--store", store.name)
                archived[home] |= standing
            case "lose":
                shutil.rmtree(store.folder(), ignore_errors=True)
                archived[home].clear()
        assert {one for one in words if search(store, one)} == archived[home] & standing, step
        assert not any(one.encode() in on_disk(store.folder()) for one in erased), step
        assert column(store, 'select v from "statement/quote"') == ["total 5"] * len(standing), step
        assert column(store, 'select count(*) from "document/hash"') == [len(standing)], step
    assert "differ" not in cli("doctor", store.name).out
    cli("verify", store.name)
