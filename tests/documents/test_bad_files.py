"""A file that would fill the memory costs only itself, and a large one is parsed only once."""

import json

import pytest

from bad_files_support import pdf_bomb
from mail_support import attachment, mail, mailbox, numbered, save
from support import agent, call, run_factstore


@pytest.mark.anyio
async def test_the_rest_of_a_folder_is_listed_and_the_server_lives(
    serve, factstore_admin, store_name, tmp_path
):
    save(
        tmp_path / "a.eml",
        mail("See the files.", attachment("bomb.pdf", pdf_bomb()), attachment("b.txt", "Fine")),
    )
    save(tmp_path / "c.txt", "Fine too")
    url, token = serve(FACTSTORE_ROOTS=str(tmp_path)), factstore_admin.token(store_name, "remote").token
    async with agent(url, token) as client:
        listed = await call(client, "list_documents", path=".")
        assert (await call(client, "read_document", path="c.txt"))["title"] == "c.txt"
    assert [one["title"] for one in listed["documents"]] == ["PO-1", "b.txt", "c.txt"]
    [skipped] = listed["skipped"]
    assert (skipped["name"].endswith("a.eml > bomb.pdf"), "needs more memory" in skipped["reason"]) == (
        True,
        True,
    )


def test_a_second_process_takes_the_listing_from_the_first_until_the_file_changes(
    server_environment, tmp_path, monkeypatch, cli
):
    path = save(tmp_path / "inbox.mbox", mailbox(*numbered(500)))
    first = json.loads(run_factstore(server_environment, "documents", path, "--json").stdout)
    with monkeypatch.context() as patch:
        patch.setattr("factstore_documents._reading.index.Walk", None)
        assert cli("documents", path, "--json").json == first
    save(path, mailbox(*numbered(501)))
    assert len(cli("documents", path, "--json").json["documents"]) == 501
