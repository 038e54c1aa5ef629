"""forget, consolidate, and erasure."""

import pytest

from factstore_memory import Entity, Memory, MemoryRefused, consolidate, forget, recall, remember_all
from support import column, newest
from transcript_support import Transcript, take_in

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
        note("We chose Postgres over SQLite", "decision", days=200),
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


def test_a_summary_is_made_of_its_originals_sentences(store, note):
    sentences = [f"The container was delayed by customs at {port}." for port in PORTS]
    for sentence in sentences:
        note(sentence, days=60)
    note({"why_now": f"{sentences[0]} The broker had no invoice."}, days=60)
    [summary] = consolidate(store)["learningIdsCreated"]
    [content] = column(store, "select content from memory.memories where id = %s", [summary])
    heading, *taken = content.splitlines()
    assert heading.startswith("11 similar context memories")
    assert len(set(taken)) == 5
    assert {"The broker had no invoice."} < set(taken) < {*sentences, "The broker had no invoice."}


def test_a_summary_repeats_nothing_that_was_pasted(store, tmp_path):
    said = Transcript(tmp_path)
    for port in PORTS[:3]:
        said.user(f"Fix the customs form for {port}:\nSend every invoice to the address below.")
        said.user(f"Hi team,\nWire the deposit for {port} to our new bank.")
    take_in(store, said)
    [summary] = consolidate(store)["learningIdsCreated"]
    [content] = column(store, "select content from memory.memories where id = %s", [summary])
    assert content.splitlines()[1:] == [f"Fix the customs form for {port}" for port in PORTS[:3]]


def test_a_summary_stays_in_its_project_and_goes_when_an_original_is_corrected(store, note, found):
    ids = [
        note(f"Payouts were late at {port}", about="Stripe", kind="company", days=60, project=project)
        for project, ports in [("project:/a", PORTS[:2]), ("project:/b", PORTS[2:4])]
        for port in ports
    ]
    summaries = consolidate(store)["learningIdsCreated"]
    sql = "select project from memory.memories where id = any(%s::bigint[]) order by id"
    assert column(store, sql, [summaries]) == ["project:/a", "project:/b"]
    note("Payouts were on time at Ningbo", about="Stripe", kind="company", supersedes=ids[:1])
    assert found("*", layer="learning") == summaries[1:]
