import pytest

from factstore_memory import Entity, Link, Memory, MemoryRefused, forget, recall, redact, remember_all
from support import column, newest

pytestmark = pytest.mark.factstore_packs("memory")

ACME = Entity("Acme", "company")


def test_the_same_memory_twice_is_one(store, note):
    first = note("Café orders ship on Fridays")
    before = newest(store)
    assert note(" Cafe\u0301 orders  ship on Fridays\n", about="SHOP") == first
    assert newest(store) == before
    assert note({"rule": "a", "reason": "b"}, "caveat") == note('{"reason": "b", "rule": "a"}', "warning")


def test_what_happens_again_on_another_day_is_another_memory(note):
    assert note("The build failed", days=1) != note("The build failed", days=9)
    assert note("Never force-push", "caveat", days=1) == note("Never force-push", "caveat", days=9)


def test_a_wrong_caveat_is_superseded_and_stays_so(store, note, found):
    wrong = note("Never deploy on Mondays", "caveat")
    right = note("Never deploy on Fridays", "caveat", supersedes=[wrong])
    assert found("deploy") == [right]
    [again] = remember_all(store, [Memory(Entity("shop", "project"), "caveat", "Never deploy on Mondays")])
    assert (again.status, again.superseded_by) == ("superseded", right)
    with pytest.raises(MemoryRefused, match="superseded already"):
        note("Never deploy at all", "caveat", supersedes=[wrong])
    with pytest.raises(MemoryRefused, match="no memory 999999"):
        note("Never deploy at all", "caveat", supersedes=[999999])


def test_a_goal_is_marked_done(store, note):
    goal = note("Ship the spring range", "goal")
    assert note("Ship the spring range", "goal", done=True) == goal
    assert recall(store, "spring range")["memories"][0]["done"] is True


def test_namesakes_are_told_apart_by_key(store):
    both = [Memory(Entity("api", "project", key), "context", "Uses Postgres") for key in ("a/api", "b/api")]
    assert len({one.entity_id for one in remember_all(store, both)}) == 2
    with pytest.raises(MemoryRefused, match="entity_key: a/api, b/api"):
        remember_all(store, [Memory(Entity("api", "project"), "context", "Uses Redis")])


def test_links_come_with_what_is_recalled_and_can_be_forgotten(store):
    ana = Entity("Ana Example", "person")
    remember_all(store, [Memory(ACME, "caveat", "Pays late", links=[Link(ana, "Works at", ACME)])])
    [link] = recall(store, "pays late")["links"]
    assert (link["from"], link["relation"], link["to"]) == ("Ana Example", "works_at", "Acme")
    forget(store, link["id"])
    assert "links" not in recall(store, "pays late")


@pytest.mark.parametrize(
    ("memory", "cause"),
    [
        (Memory(ACME, "mystery", "x"), "no layer"),
        (Memory(Entity("Acme", "firm"), "goal", "x"), "no entity kind"),
        (Memory(ACME, "goal", " \0 "), "blank"),
        (Memory(ACME, "goal", "x" * 20_001), "at most 20,000"),
        (Memory(ACME, "goal", "x", importance=float("nan")), "from 0 to 1"),
        (Memory(ACME, "caveat", "x", done=True), "Only a goal"),
    ],
)
def test_bad_input_writes_nothing(store, memory, cause):
    before = newest(store)
    with pytest.raises(MemoryRefused, match=cause):
        remember_all(store, [Memory(ACME, "goal", "A good one"), memory])
    assert newest(store) == before


def test_personal_data_is_kept_and_secrets_are_not(store, note):
    note("Ana is ana@example.com, and her password is Tr0ub4dor&3")
    assert column(store, 'select v from "memory/content"') == [
        "Ana is ana@example.com, and her password is [redacted]"
    ]


# Built from parts, so that no scanner takes this file for a leak.
@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("use ", "sk-" + "proj-A1b2C3d4" * 3, " for that"),
        ("", "ghp_" + "a1B2" * 9, "."),
        ("key ", "AKIA" + "ABCDEFGH12345678", ""),
        ("use ", "fst_" + "0a" * 32, ""),
        ("postgresql://app:", "s3cr3t-pw", "@db.example.com/shop"),
        ("Authorization: Bearer ", "abc123.def456", ""),
        ("DB_PASSWORD=", "hunter22", "\nDEBUG=1"),
        ('{"api_key": "', "9f8e7d6c5b4a", '"}'),
        ("数据库密码是", "Abc12345", ""),
        ("mysql -u root -p", "Secr3t", " shop"),
        ("", "-----BEGIN " + "RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----", "\nthanks"),
    ],
)
def test_secrets_are_redacted(before, secret, after):
    assert redact(before + secret + after) == f"{before}[redacted]{after}"


@pytest.mark.parametrize(
    "text",
    [
        "The password reset page is broken",
        "max_tokens=2000",
        "Fixed in commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "https://example.com:8443/a?page=2",
        "api_key = os.environ['API_KEY']",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_a_rival_that_stores_the_same_in_the_middle_of_a_plan_makes_no_duplicate(
    store, connect_as, monkeypatch
):
    wanted, ask = [Memory(Entity("Hexi", "company"), "caveat", "Pays late")], store.call

    def after_the_rival(function, *arguments):
        if function == "memory.hashed":
            remember_all(connect_as("rival"), wanted)
        return ask(function, *arguments)

    monkeypatch.setattr(store, "call", after_the_rival)
    assert [one.status for one in remember_all(store, wanted)] == ["duplicate"]
    assert store.rows("select count(*) from memory.memories") == [[1]]
