"""Which charset a document is read in, and that stored hashes and passages outlast another guess."""

import hashlib
import json
from pathlib import Path

import pytest

from charsets_support import TEXTS, samples
from factstore_documents import record
from factstore_documents._reading import find
from formats_support import read_all, read_one
from mail_support import documents_in, mail, save
from statements_support import says

# How the release of format 3, which had a detector of its own, read each sample: the hash, and the text's SHA-256.
RELEASED = json.loads((Path(__file__).parents[1] / "releases" / "decoded.json").read_text())
CZECH = TEXTS["cp1250"]


@pytest.mark.parametrize("codec", TEXTS)
def test_what_an_earlier_release_stored_is_recognised_and_can_be_read_again(codec, tmp_path):
    for name, content in samples():
        if name.startswith(codec):
            start, text = RELEASED[name]
            document = documents_in(tmp_path / name, content)[0]
            [hash] = [one for one in document.hashes if one.startswith(start)]

            def fits(reading, text=text):
                return hashlib.sha256(reading.text.encode()).hexdigest().startswith(text)

            assert fits(find(document.location, hash, fits).document), name


@pytest.mark.parametrize("codec", sorted(TEXTS.keys() - {"cp1250"}))
def test_a_sentence_is_read_rightly_however_it_is_labelled(codec):
    for name, content in samples():
        if name.startswith(f"{codec}-long"):
            document = read_all(content, name)[0]
            assert TEXTS[codec] in document.text, name
            assert document.charset_in_doubt == (codec != "utf-8" and "right" not in name), name


def test_a_given_charset_replaces_only_one_in_doubt():
    assert read_one(CZECH.encode("cp1250"), charset="windows-1250").text == CZECH
    assert read_one(CZECH, charset="gbk").text == CZECH
    labelled = mail(CZECH.encode("cp1250"), Content_Type="text/plain; charset=windows-1250")
    assert read_one(labelled, "a.eml", charset="gbk").hash == read_one(labelled, "a.eml").hash


@pytest.mark.factstore_packs("ecom-ops", "documents")
def test_a_mail_recorded_under_a_given_charset_is_found_without_it(store, cli, tmp_path):
    content = mail(f"PO-1: {CZECH} ETD is 10 May 2026.".encode("cp1250"))
    [document] = documents_in(path := tmp_path / "a.eml", content, charset="cp1250")
    record(store, document, [says(["po/number", "PO-1"], "po/etd", "2026-05-10", "ETD is 10 May 2026")])

    [guessed] = documents_in(path, content)
    assert guessed.hash != document.hash
    listing = cli("documents", path, "--store", store.name, "--json")
    assert [one["in_store"] for one in listing.json["documents"]] == [True]
    assert "ETD is 10 May 2026" in cli("entity", "po/number=PO-1", "--store", store.name).out
    record(store, guessed, [says(["po/number", "PO-1"], "po/etd", "2026-05-10", "ETD is 10 May 2026")])
    assert store.query('select count(*) from "document/hash"').rows[0][0] == 1


def test_the_command_says_which_charset_it_guessed(cli, tmp_path):
    told = cli("documents", save(tmp_path / "a.txt", TEXTS["gb18030"].encode("gbk"))).err
    assert "read as gb18030" in told
    assert "not known" in cli("documents", tmp_path / "a.txt", "--charset", "klingon", code=1).err
