"""Quotes in the store, copies in the archive, and mending both."""

import json
import shutil
from pathlib import Path

import pytest

import factstore
import factstore_documents
from factstore_documents import ArchiveError, open_document, record, search
from mail_support import mailbox, numbered, save
from statements_support import paper, says
from support import PO, agent, call, column, fact, mcp_client, rejected

MASKED = "leaves on 10 May, says [e-mail address]"


def test_every_login_sees_the_masked_quote_and_the_archive_adds_names(
    store, recorded, inbox, source, monkeypatch
):
    shutil.rmtree(inbox)
    assert (source(store)["passage"], source(store)["title"]) == (MASKED, "PO-1, from Mei Lin, in etd.eml")
    assert column(store, "select passage from documents.statements where a = 'po/etd'") == [MASKED]
    assert column(store, "select v from factstore.log where v ilike '%mei%' or v like '%Glacier%'") == []
    assert all(path.stat().st_mode & 0o077 == 0 for path in (store.folder(), *store.folder().rglob("*.json")))
    monkeypatch.setenv("FACTSTORE_HOME", str(inbox))
    assert (source(store)["passage"], "title" in source(store)) == (MASKED, False)


def test_the_original_comes_from_the_archive(store, recorded, inbox, cli, tmp_path, monkeypatch):
    content = (inbox / "etd.eml").read_bytes()
    shutil.rmtree(inbox)
    monkeypatch.chdir(tmp_path)
    hash = search(store, "glacier")[0]["hash"][:8]
    cli("original", hash, "--store", store.name)
    assert Path("PO-1.eml").read_bytes() == content
    assert "exists" in cli("original", hash, "--store", store.name, code=1).err


def test_a_listing_mends_a_location_that_leads_nowhere_and_no_other(store, recorded, inbox, cli):
    def locations():
        return column(
            store, 'select coalesce(l.v, u.v) from "document/url" u left join "document/location" l using (e)'
        )

    before, copy = store.head(), shutil.copytree(inbox, inbox.with_name("copy"))
    cli("documents", copy, "--store", store.name)
    assert store.changes(before).transactions == []
    shutil.rmtree(inbox)
    assert "New locations: 3." in cli("documents", copy, "--store", store.name).err
    assert all(factstore.files.paths_of(one)[0].parent == copy for one in locations())
    record(store, open_document(copy.rename(inbox) / "etd.eml"), [])
    assert (inbox / "etd.eml").as_uri() in locations()


def test_a_mailbox_that_is_written_again_has_its_offsets_mended(store, cli, tmp_path):
    first, second = numbered(2)
    for document in factstore_documents.read(path := save(tmp_path / "in.mbox", mailbox(first, second))):
        record(store, document, [])
    assert "New locations: 1." in cli("documents", save(path, mailbox(second)), "--store", store.name).err


@pytest.fixture
def before_quotes(factstore_admin, tmp_path, record_inbox, monkeypatch, store_name):
    """A store in which the inbox was recorded without quotes or copies, as earlier releases did."""

    def make(store):
        with monkeypatch.context() as patch:
            patch.setattr("factstore_documents._statements.recording.QUOTE", "absent")
            patch.setenv("FACTSTORE_HOME", str(tmp_path / "elsewhere"))
            return record_inbox(store)

    return make


def test_a_store_from_before_is_filled_in_by_a_listing(store, before_quotes, inbox, cli, source):
    before_quotes(store)
    earlier = store.head()
    assert source(store)["passage"] == MASKED  # from the file
    moved = inbox.rename(inbox.with_name("moved"))
    assert "list the document" in source(store)["no_passage"]
    told = cli("doctor", store.name).out
    assert "quotes are missing from the store: 2." in told
    assert "damaged in this machine's archive: 2 of 2." in told
    assert "archive lacks them: 2 documents" in cli("find", "glacier", "--store", store.name).err

    assert "Quotes filled in: 2. Archived: 3." in cli("documents", moved, "--store", store.name).err
    assert "Archived" not in cli("documents", moved, "--store", store.name).err
    shutil.rmtree(moved)
    assert source(store)["passage"] == source(store, as_of=earlier)["passage"] == MASKED
    assert "missing" not in cli("doctor", store.name).out
    assert len(search(store, "釉料")) == 1


def test_a_read_only_listing_fills_the_archive_and_says_what_it_could_not(
    store, before_quotes, inbox, cli, factstore_admin, monkeypatch
):
    before_quotes(store)
    monkeypatch.setenv("FACTSTORE_DSN", factstore_admin.actor(store.name, "reader", kind="read-only").dsn)
    told = cli("documents", inbox).err
    assert "Archived: 3." in told
    assert "writer's credential" in told


@pytest.mark.parametrize("by", ["tx", "file"])
def test_a_revert_takes_along_what_was_mended(store, before_quotes, inbox, connect_as, cli, source, by):
    first, *_ = before_quotes(store)
    cli("documents", moved := inbox.rename(inbox.with_name("moved")), "--store", store.name)
    undone = (owner := connect_as("boss", "owner")).revert(
        **{by: first.tx if by == "tx" else moved / "etd.eml"}
    )
    assert (
        column(
            store, "select a from facts where e in (%s, %s)", [first.document, first.statements[0].statement]
        )
        == []
    )
    assert search(store, "glacier") == []
    owner.revert(tx=undone.tx)
    assert "differ" not in cli("doctor", store.name).out
    assert (source(store)["passage"], len(search(store, "glacier"))) == (MASKED, 1)


def test_an_export_is_not_archived_by_a_listing(store, cli, tmp_path):
    export = open_document(save(tmp_path / "customers.csv", "Name,Email\nAnn Roe,ann@example.com\n"))
    store.transact([fact(PO, "po/total", "1")], source=["document/hash", export.hash], series="customers")
    cli("documents", tmp_path / "customers.csv", "--store", store.name)
    assert search(store, "Ann Roe") == []


def test_an_owner_switches_it_off_for_every_machine(store, record_inbox, cli, source):
    assert (
        "owner" in rejected(store, [fact(["fs/ident", "document/hash"], "archive/keeps_copies", False)])[0][1]
    )
    cli("archive", "--off", "--store", store.name)
    record_inbox(store)
    assert (source(store)["passage"], store.folder().exists()) == (MASKED, False)
    with pytest.raises(ArchiveError, match="archive --on"):
        search(store, "glacier")
    assert "archive" not in cli("doctor", store.name).out
    cli("archive", "--on", "--store", store.name)
    record_inbox(store)
    assert len(search(store, "glacier")) == 1


def test_it_can_be_moved_and_a_missing_disk_is_named(store, recorded, inbox, cli, tmp_path, source):
    for disk in ("first", "second"):
        shown = cli("archive", "--move", tmp_path / disk, "--store", store.name, "--json").json
        assert (Path(shown["folder"]).parent, shown["documents"]) == (tmp_path / disk, 3)
    assert [list(folder.glob("**/*.json")) for folder in (tmp_path / "first", store.folder())] == [[], []]
    assert len(search(store, "glacier")) == 1
    (tmp_path / "second").rename(tmp_path / "unplugged")
    assert "which is not there" in cli("doctor", store.name, code=1).out
    assert "which is not there" in cli("backup", store.name, tmp_path / "b", "--archive", code=1).err
    assert "No copy" in record(store, open_document(inbox / "etd.eml"), []).notes[0]
    assert source(store)["passage"] == MASKED


def test_a_damaged_index_or_copy_is_made_again(store, recorded, inbox, cli):
    (store.folder() / "archive/.index.sqlite").write_bytes(b"damaged" * 100)
    assert "--reindex" in cli("find", "glacier", "--store", store.name, code=1).err
    next(path for path in store.folder().rglob("*.json") if "Glacier" in path.read_text()).write_text("{")
    assert cli("archive", "--reindex", "--store", store.name, "--json").json["documents"] == 2
    assert "Archived: 1." in cli("documents", inbox, "--store", store.name).err
    assert "The Glacier glaze is late." in cli("find", "glacier", "--store", store.name).out


@pytest.mark.parametrize("included", [True, False])
def test_a_backup_has_it_or_says_that_it_has_not(
    store, recorded, cli, factstore_admin, tmp_path, monkeypatch, included
):
    told = cli("backup", store.name, tmp_path / "backup", *["--archive"] * included).out
    assert ("not in it" in told) != included
    for home, expected in ((factstore.home(), 1), (tmp_path / "another machine", int(included))):
        monkeypatch.setenv("FACTSTORE_HOME", str(home))
        factstore_admin.restore(tmp_path / "backup", copy := f"{store.name}_copy")
        try:
            with factstore_admin.connect(copy) as restored:
                assert len(search(restored, "glacier")) == expected
                folder = restored.folder()
        finally:
            factstore_admin.drop(copy)
        assert not folder.exists()


@pytest.mark.anyio
async def test_a_token_gets_no_text_until_an_owner_shares_it(
    store, before_quotes, inbox, serve, factstore_admin, cli
):
    before_quotes(store)
    async with agent(serve(), factstore_admin.token(store.name, "remote").token) as client:
        assert "leaves on" not in json.dumps(await call(client, "entity", ref=PO))
        cli("documents", inbox, "--store", store.name)
        shown = json.dumps(await call(client, "entity", ref=PO))
        assert (MASKED in shown, "mei" in shown.lower()) == (True, False)
        assert "--share" in (await call(client, "search_documents", query="glacier", fails=True))["error"]
        cli("archive", "--share", "--store", store.name)
        assert "Glacier" in (await call(client, "search_documents", query="glacier"))["matches"][0]["passage"]


@pytest.mark.anyio
async def test_an_agent_finds_reads_and_records_without_the_file(
    store, recorded, inbox, agent_environment, source
):
    shutil.rmtree(inbox)
    async with mcp_client(agent_environment) as client:
        [match] = (await call(client, "search_documents", query="Which document mentions Glacier?"))[
            "matches"
        ]
        assert (match["title"], match["issued_at"][:10]) == ("PO-1", "2026-03-02")
        assert "glaze is late" in (await call(client, "read_document", hash=match["hash"]))["text"]
        said = says(PO, "po/status", "late", "glaze is late")
        assert (await call(client, "record_statements", hash=match["hash"], statements=[said]))[
            "recorded"
        ] == 1
    assert source(store, "po/status")["passage"] == "glaze is late"


def test_a_restored_store_takes_no_copy_that_is_newer_than_its_backup(
    store, record_inbox, factstore_admin, tmp_path, on_disk
):
    factstore_admin.backup(store.name, tmp_path / "backup")
    record_inbox(store)
    factstore_admin.restore(tmp_path / "backup", copy := f"{store.name}_copy")
    try:
        with factstore_admin.connect(copy) as restored:
            for day in range(1, 12):  # these take the same IDs
                record(restored, paper(day, "Other"), [])
            assert b"glacier" not in on_disk(restored.folder())
    finally:
        factstore_admin.drop(copy)
    assert len(search(store, "glacier")) == 1


def test_a_damaged_original_is_counted_never_given_out_and_mended(store, recorded, inbox, cli, tmp_path):
    hash = search(store, "glacier")[0]["hash"]
    next(store.folder().rglob(f"{hash}.original")).write_text("From")
    assert "archive: 1 of 2." in cli("doctor", store.name).out
    assert "no original" in cli("original", hash, tmp_path / "mail", "--store", store.name).out
    assert "Archived: 1." in cli("documents", inbox, "--store", store.name).err


def test_a_number_is_masked_by_the_label_before_its_quote(store, source):
    text = "Hello\nWhatsApp 91234567 total 7.00\nCall +86 138 1234 5678. ETD 5 May 2026"
    said = [
        says(PO, "po/total", "7.00", "91234567 total 7.00"),
        says(PO, "po/etd", "2026-05-05", "ETD 5 May 2026"),
    ]
    record(store, paper(1, text), said)
    assert source(store, "po/total")["passage"] == "WhatsApp [phone number] total 7.00"
    assert source(store)["passage"] == "ETD 5 May 2026"


def test_a_listing_fills_in_nothing_that_an_excision_took(store, before_quotes, inbox, connect_as, cli):
    _, attached, _ = before_quotes(store)
    store.transact([fact(["supplier/code", "S-1"], "supplier/name", "10 May")])
    (eraser := connect_as("eraser", "excise")).excise(["supplier/code", "S-1"])
    eraser.excise(attached.document, ["document/location"])
    cli("documents", inbox, "--store", store.name)
    assert column(store, 'select v from "statement/quote"') == ["costs 41.50"]
    assert column(store, 'select v from "document/location" where e = %s', [attached.document]) == []


def test_a_listing_asks_for_no_date_of_a_document_that_is_recorded(store, cli, tmp_path):
    for name in ("recorded.txt", "new.txt"):
        (tmp_path / name).write_text(f"This is {name}: PO-7 is sent.")
    assert "2 undated" in cli("documents", tmp_path, "--store", store.name).err
    record(store, open_document(tmp_path / "recorded.txt"), [], issued_at="2026-03-02")
    assert "1 undated" in cli("documents", tmp_path, "--store", store.name).err
