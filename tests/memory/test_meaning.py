"""Recall by meaning, with the real small model."""

import threading

import psycopg
import pytest

import factstore
from factstore_memory import Entity, Memory, forget, recall, remember_all
from factstore_memory._meaning import choosing, chosen, filling
from factstore_memory._meaning.encoder import Encoder
from support import column, fact, wait_until

pytestmark = pytest.mark.factstore_packs("memory")

VIOLIN, QUESTION = "Her daughter plays the violin.", "which musical instrument is the girl practising?"


def vectors(store):
    return column(store, "select memory from memory.vector order by 1")


def test_other_words_find_a_memory_and_other_subjects_do_not(model, store, note, found):
    ship, violin = note("Releases go out with `make ship`."), note(VIOLIN)
    note("数据库每晚备份")
    assert (found("how do we deploy?"), found(QUESTION)) == ([ship], [violin])
    reply = recall(store, QUESTION)
    assert (reply["search"], reply["memories"][0]["match_reasons"]) == ("words and meaning", ["meaning"])
    for query in (
        "how are taxes calculated?",
        "Which instrument does Beatrix practise?",
        "火星天气",
        "\0",
        "\ud800",
    ):
        assert found(query) == [], query
    assert "memory model multilingual" in recall(store, "火星天气")["note"]


def test_a_partner_has_a_say_only_on_english_texts(home_with_the_model, monkeypatch, cli, store, note, found):
    """With the small model in both places, as the default's own is large."""
    [folder] = (home_with_the_model / "memory" / "models").glob("*/")
    monkeypatch.setitem(chosen.SHORT_NAMES, "multilingual", ["one/model", "its/partner"])
    monkeypatch.setattr(choosing, "_files_on_the_hub", lambda name: ["model.onnx", "tokenizer.json"])
    monkeypatch.setattr(choosing, "_download", lambda name, file: folder / file)
    assert "and with its/partner for English" in cli("memory", "model").out
    violin, _ = note(VIOLIN), note("Rechnungen werden niemals gelöscht, sondern storniert.")
    assert found(QUESTION) == [violin]
    monkeypatch.setattr("factstore_memory._meaning.vectors._SECOND_LOOK", 1)
    assert found(QUESTION) == [violin]
    saved = column(store, "select encode(numbers, 'hex') from memory.vector order by memory")
    [(own, partners), (_, of_german)] = [(numbers[:768], numbers[768:]) for numbers in saved]
    assert (partners, of_german) == (own, "0" * 768)
    cli("memory", "model", folder)
    assert (chosen.chosen_model().partner, found(QUESTION)) == (None, [violin])


def test_a_large_store_asks_for_more_closeness(model, store, note, found):
    keys = note("Private keys and passphrases live in an encrypted dotenv file.")
    question = "where do we store login credentials?"
    assert found(question) == [keys]
    remember_all(
        store, [Memory(Entity("shop", "project"), "context", f"Server {n} is up") for n in range(400)]
    )
    reply = recall(store, question)
    assert (reply["memories"], reply["nearest"][0]["id"]) == ([], keys)


def test_the_default_model_answers_across_languages(download_model, monkeypatch, store, note, found):
    try:
        choosing._files_on_the_hub(chosen.SHORT_NAMES["multilingual"][0])
    except factstore.FactstoreError:
        pytest.skip("This mirror of huggingface.co lacks the multilingual model.")
    monkeypatch.setenv("FACTSTORE_HOME", str(download_model()))
    ship, violin, backup = note("Releases go out with `make ship`."), note(VIOLIN), note("数据库每晚备份")
    assert (found("how do we deploy?")[0], found(QUESTION)[0]) == (ship, violin)
    for question, answer in {
        "¿Qué instrumento toca la niña?": violin,
        "На чём играет девочка?": violin,
        "how often is the database backed up?": backup,
    }.items():
        reply = recall(store, question)
        assert (reply["memories"] or reply["nearest"])[0]["id"] == answer, question
    assert found("how are taxes calculated?") == found("火星天气") == []

    # This model finds a short, vague question close to any note about software.
    others = {
        note(text)
        for text in ("Never flush the cache in production.", "Edited /a.py", "Webhooks arrive twice")
    }
    assert others.isdisjoint(before := found("how do we deploy?"))

    # Forgotten memories have no part in what counts as usual.
    gone = [note(f"Shipment {number} arrived") for number in range(30)]
    found("how do we deploy?")
    for memory in gone:
        forget(store, memory)
    assert (found("how do we deploy?"), found("how are taxes calculated?")) == (before, [])


def test_no_call_waits_for_the_model_and_earlier_memories_get_their_vectors(
    choose_model, store, note, monkeypatch
):
    others = [Memory(Entity("shop", "project"), "context", f"Shipment {n} arrived") for n in range(150)]
    violin = note(VIOLIN)
    remember_all(store, others)
    assert recall(store, "violin")["search"] == "words"

    may_load, load = threading.Event(), filling._encoder_of
    monkeypatch.setattr(filling, "_encoder_of", lambda model: may_load.wait(60) and load(model))
    choose_model()
    reply = recall(store, "violin", wait=0)
    assert (reply["count"], reply["search"], "still loading" in reply["note"]) == (1, "words", True)
    may_load.set()
    wait_until(lambda: len(vectors(store)) == 151)
    assert recall(store, QUESTION, wait=0)["memories"][0]["id"] == violin


def test_saved_vectors_serve_the_next_process_and_a_reader_makes_its_own(
    model, store, note, found, connect_as, monkeypatch
):
    violin = note(VIOLIN)
    assert recall(connect_as("viewer", "read-only"), QUESTION)["memories"][0]["id"] == violin
    assert (vectors(store), found(QUESTION), vectors(store)) == ([], [violin], [violin])
    texts, encode = [], Encoder.__call__
    monkeypatch.setattr(Encoder, "__call__", lambda self, text: texts.append(text) or encode(self, text))
    assert recall(connect_as("next"), QUESTION)["memories"][0]["id"] == violin
    assert VIOLIN not in texts


def test_forgetting_rewriting_and_excision_reach_the_vectors(model, store, note, found, connect_as):
    kept, swept = note("Lunch is at noon"), note("The van was washed", days=400)
    forgotten, rewritten, erased = (note(VIOLIN, about=name, kind="person") for name in ("Ana", "Bo", "Cy"))
    assert {*found(QUESTION)} == {forgotten, rewritten, erased}
    assert vectors(store) == [kept, swept, forgotten, rewritten, erased]

    undo = forget(store, forgotten)["tx"]
    assert forgotten not in vectors(store)
    forget(store)
    connect_as("eraser", "excise").excise(*column(store, "select id from memory.entities where name = 'Cy'"))
    assert vectors(store) == [kept, rewritten]
    connect_as("other").transact([fact(rewritten, "memory/content", "The roof leaks")])
    assert (found(QUESTION), found("is rain getting into the building?")) == ([], [rewritten])
    store.revert(tx=undo)
    assert found(QUESTION) == [forgotten]


def test_a_vector_is_not_saved_for_a_text_that_went_meanwhile(store, note, connect_as):
    memory = note(VIOLIN)
    [written] = column(store, 'select tx from "memory/content"')
    connect_as("eraser", "excise").excise(memory)
    store.call("memory.save_vectors", "any", f"{{{memory}}}", f"{{{written}}}", [b"1"])
    assert vectors(store) == []


def test_verify_covers_the_vectors(model, store, note, found, factstore_admin, factstore_admin_dsn):
    violin = note(VIOLIN)
    found(QUESTION)
    assert factstore_admin.verify(store.name).ok
    with psycopg.connect(factstore_admin_dsn, dbname=store.name) as superuser:
        superuser.execute("UPDATE memory.vector SET tx = 1 WHERE memory = %s", [violin])
    assert [fault.count for fault in factstore_admin.verify(store.name).faults] == [1]
    factstore_admin.verify(store.name, repair=True)
    assert vectors(store) == []


def test_converted_weights_agree_with_a_published_network(model, download_model, monkeypatch):
    def encoded():
        encode = Encoder(model := chosen.chosen_model(), model.folder)
        return [encode(text) for text in (VIOLIN, "ECONNRESET at db.py:12", "word " * 5000)]

    ours = encoded()
    monkeypatch.setenv("FACTSTORE_HOME", str(download_model("Xenova/all-MiniLM-L6-v2")))
    assert min(one @ other for one, other in zip(ours, encoded(), strict=True)) > 0.95


def test_a_model_comes_from_a_folder_and_a_bad_one_changes_nothing(
    home_with_the_model, cli, store, note, found, tmp_path
):
    [folder] = (home_with_the_model / "memory" / "models").glob("*/")
    violin = note(VIOLIN)
    assert f"{folder}, which reads English" in cli("memory", "model", folder).out
    assert "must have a tokenizer.json" in cli("memory", "model", tmp_path, code=1).err
    assert "There is no folder" in cli("memory", "model", tmp_path / "gone", code=1).err
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("version 1 of a pointer to a large file")
    assert "cannot be used" in cli("memory", "model", tmp_path, code=1).err
    assert found(QUESTION) == [violin]
    cli("memory", "model", "--off")
    assert (found(QUESTION), recall(store, "violin")["search"]) == ([], "words")


def test_a_damaged_model_or_a_missing_extra_leaves_words_working(
    model, cli, store, note, connect_as, monkeypatch
):
    note(VIOLIN)
    (chosen.chosen_model().folder / "model.onnx").write_bytes(b"")
    filling._encoder_of.cache_clear()
    reply = recall(store, "violin")
    assert (reply["count"], "failed to load" in reply["note"]) == (1, True)

    monkeypatch.setattr(chosen, "_LIBRARIES", ["no_such_library"])
    reply = recall(connect_as("other"), "violin")
    assert (reply["count"], "extra semantic" in reply["note"]) == (1, True)
    assert "extra semantic" in cli("memory", "model", code=1).err


@pytest.mark.parametrize(("answer", "wanted"), [("y\n", ["multilingual"]), ("n\n", []), (None, [])])
def test_setup_offers_the_model_and_downloads_only_on_a_yes(
    cli, store_name, home_with_the_model, monkeypatch, answer, wanted
):
    from factstore_memory._meaning import commands

    [folder], asked, choose = (home_with_the_model / "memory" / "models").glob("*/"), [], choosing.choose
    monkeypatch.setattr(choosing, "choose", lambda name: asked.append(name) or choose(str(folder)))
    monkeypatch.setattr(commands, "_is_a_person_there", lambda: answer is not None)
    run = cli("memory", "setup", "--store", store_name, input=answer or "")
    assert (asked, (factstore.home() / "memory/models").exists()) == (wanted, bool(wanted))
    assert ("run: factstore memory model" in run.err) == (not wanted)
