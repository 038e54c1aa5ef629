"""forget, consolidate, and erasure."""

import pytest

from factstore_memory import Entity, Memory, MemoryRefused, consolidate, forget, recall, remember_all
from support import column, newest

pytestmark = pytest.mark.factstore_packs("memory")

PORTS = [
    "Ningbo",
    "Hamburg",
    "Oakland",
    "Felixstowe",
    "Busan",
    "Santos",
    "Durban",
    "Genoa",
    "Manila",
    "Gdansk",
]


def test_a_caveat_is_forgotten_by_id_and_a_revert_brings_it_back(store, note, found):
    caveat = note("Never deploy on Mondays", "caveat")
    assert forget(store, caveat, dry_run=True)["deleted"] == 0
    assert found("deploy") == [caveat]
    tx = forget(store, caveat)["tx"]
    assert found("deploy") == []
    store.revert(tx=tx)
    assert found("deploy") == [caveat]


def test_an_import_leaves_it_forgotten_and_remember_restores_it(store, note, found):
    forget(store, memory := note("Use the blue glaze"))
    again = Memory(Entity("shop", "project"), "context", "Use the blue glaze")
    assert (remember_all(store, [again])[0].status, found("glaze")) == ("forgotten", [])
    assert [note("Use the blue glaze")] == found("glaze") == [memory]


def test_a_wrong_id_is_an_error_and_no_sweep(store, note):
    note("Old news", days=400)
    before = newest(store)
    for wrong in (0, -1, 1, 2**70):
        with pytest.raises(MemoryRefused, match="no memory"):
            forget(store, wrong)
    assert newest(store) == before


def test_a_sweep_takes_only_what_is_old_unused_and_unimportant(store, note, found):
    swept = {note("Lunch was late", days=400), note("Ship the range", "goal", days=400, done=True)}
    kept = {
        note("Never force-push", "caveat", days=400, importance=0),
        note("Open a shop", "goal", days=400, importance=0),
        note("The lease ends in 2030", days=400, importance=0.9),
        note("Lunch was early", days=3),
        note("The kiln is gas-fired", days=400),
    }
    found("kiln")
    planned = forget(store, dry_run=True)
    assert (set(planned["sample_ids_to_drop"]), planned["deleted"]) == (swept, 0)
    assert forget(store)["deleted"] == 2
    assert set(found("*")) == kept


def test_consolidated_memories_can_each_still_be_found(store, note, found):
    ids = [note(f"The container was delayed by customs at {port}", days=60) for port in PORTS]
    note("Lunch was late", days=60)
    note("The container was delayed by customs at Riga", days=1)
    before = newest(store)
    assert consolidate(store, dry_run=True)["sample_clusters"] == [ids]
    assert newest(store) == before

    [summary] = consolidate(store)["learningIdsCreated"]
    assert consolidate(store)["clustersCompressed"] == 0
    assert [found(port, mark_accessed=False)[0] for port in PORTS] == ids
    [shown] = recall(store, "container customs", layer="learning")["memories"]
    assert (shown["id"], shown["summarizes"]) == (summary, ids)
    assert forget(store, ids[0])["summaries"] == [summary]


def test_erasing_an_entity_reaches_its_memories_and_every_index(store, connect_as, note, found):
    kept = note("The kiln is gas-fired")
    forget(store, note("Zofia once worked the kiln", about="Zofia", kind="person"))
    memory = note("Zofia repairs the kiln", about="Zofia", kind="person")
    assert found("Zofia") == [memory]
    [person] = column(store, "select entity from memory.memories where id = %s", [memory])
    connect_as("eraser", "excise").excise(person)

    assert column(store, "select v from history.facts where v ilike '%zofia%'") == []
    assert column(store, "select memory from memory.entry union select memory from memory.access") == [kept]
    assert (found("Zofia"), found("kiln")) == ([], [kept])
    again = Memory(Entity("Zofia", "person"), "context", "Is back")
    assert remember_all(store, [again])[0].status == "erased"
