import re
from contextlib import closing

import factstore
from factstore_documents import read, record
from mail_support import mailbox, numbered, save
from support import column


def names(store):
    return list(
        store.names(column(store, 'select distinct e from history."document/url" order by e')).values()
    )


def without_the_archive(found):
    return found[:2] == ["etd.eml", "attachment in etd.eml"] and re.fullmatch("chat [0-9a-f]{8}", found[2])


def test_documents_go_by_their_files_even_after_a_revert(store, recorded, monkeypatch, tmp_path):
    assert names(store) == ["etd.eml", "quote.txt in etd.eml", "talk.txt"]
    monkeypatch.setenv("FACTSTORE_HOME", str(tmp_path / "another machine"))
    assert without_the_archive(names(store))
    store.revert(actor="test", since=recorded[0].tx - 1)
    assert without_the_archive(names(store))


def test_a_token_gets_no_name_from_the_archive_until_it_is_shared(store, recorded, factstore_admin, cli):
    token = factstore_admin.token(store.name, "remote").token
    owner = factstore_admin.actor(store.name, "server", kind="owner")
    with closing(factstore.TokenStores(owner.dsn)) as stores:
        assert without_the_archive(names(stores.store_for(token)))
        cli("archive", "--share", "--store", store.name)
        assert names(stores.store_for(token)) == names(store)


def test_a_mail_in_a_mailbox_goes_by_its_subject(store, tmp_path):
    documents = list(read(save(tmp_path / "in.mbox", mailbox(*numbered(2)))))
    for document in documents:
        record(store, document, [])
    assert names(store) == [f"{document.title} in in.mbox" for document in documents]
