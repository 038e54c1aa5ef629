"""Which project a memory belongs to, and what recall makes of that."""

import secrets
from dataclasses import replace

import pytest

import factstore
from factstore_memory import Entity, Memory, MemoryRefused, forget, project_key, recall, remember_all
from factstore_memory._search import ranking
from releases_support import restore_as_it_was
from support import column

pytestmark = pytest.mark.factstore_packs("memory")

SHOP, BLOG = "project:/code/shop", "project:/code/blog"
STRIPE = Entity("Stripe", "company")


def test_a_memory_belongs_to_where_it_was_written_or_to_what_it_is_about(store):
    memories = {
        SHOP: Memory(STRIPE, "caveat", "Webhooks come twice", project=SHOP),
        "user": Memory(STRIPE, "caveat", "The dashboard needs a second factor"),
        BLOG: Memory(Entity("blog", "project", BLOG), "context", "Built with Hugo", project=SHOP),
        "project:wiki": Memory(Entity("Wiki", "project"), "context", "Runs on a Raspberry Pi"),
    }
    remember_all(store, memories.values())
    assert column(store, "select project from memory.memories order by id") == list(memories)
    with pytest.raises(MemoryRefused, match="project_key"):
        remember_all(store, [Memory(STRIPE, "caveat", "Slow", project="shop")])


def test_each_project_has_its_own_copy_unless_the_user_has_it(store):
    def remember(*projects):
        memories = [Memory(STRIPE, "caveat", "Webhooks come twice", project=key) for key in projects]
        return [(one.memory_id, one.status) for one in remember_all(store, memories, restore=True)]

    (shop, _), (blog, status) = remember(SHOP, BLOG)
    assert (shop != blog, status) == (True, "created")
    assert remember(BLOG, SHOP) == [(blog, "duplicate"), (shop, "duplicate")]
    assert remember("user") == [(shop, "updated")]
    assert remember("project:/code/wiki") == [(shop, "duplicate")]


@pytest.mark.parametrize("attributes", [None, ["memory/content"]])
def test_excision_takes_other_projects_copies_and_names_what_quotes_it(store, note, connect_as, attributes):
    text, about = "Webhooks come twice", ("Stripe", "company")
    _, blog, wiki = (note(text, "caveat", *about, project=key) for key in (SHOP, BLOG, "project:/code/wiki"))
    forget(store, wiki)
    quoting = [note(f"Fix the handler. {text}.", project=SHOP), note(text, "caveat", "Adyen", "company")]
    other = note("Refunds take a week", "caveat", *about, project=SHOP)
    assert [one["e"] for one in store.preview_excision(blog, attributes)[0].mentioned_in] == quoting
    connect_as("eraser", "excise").excise(blog, attributes)
    assert column(store, 'select distinct e from history."memory/content" order by 1') == [*quoting, other]


def test_the_home_folder_is_no_project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert [project_key(folder) for folder in ("/", tmp_path)] == [None, None]
    assert project_key(tmp_path / "shop") == f"project:{tmp_path.resolve()}/shop"


def test_this_project_answers_and_scope_narrows_or_widens(store, note, found):
    blog = note("The tests run with hugo check", about="tests", kind="concept", project=BLOG, importance=1)
    shop = note("The tests run with pytest", about="tests", kind="concept", project=SHOP)
    user = note("The tests run before each commit", about="me", kind="person", project="user")
    question = "how do the tests run?"
    assert (found(question, project=SHOP), found(question, project=BLOG)) == ([shop, user], [blog, user])
    scoped = {
        scope: found(question, project=SHOP, scope=scope) for scope in ("project", "user", "Blog", BLOG)
    }
    assert scoped == {"project": [shop], "user": [user], "Blog": [blog], BLOG: [blog]}
    everything = recall(store, question, project=SHOP, scope="all")["memories"]
    assert {m["id"]: m.get("project") for m in everything} == {shop: None, user: None, blog: "/code/blog"}
    assert (everything[0]["id"], found("*", project=SHOP)[-1]) == (shop, blog)
    assert found("how do the tests run in blog?", project=SHOP)[0] == blog
    for scope, project in (("wiki", SHOP), ("project", None)):
        with pytest.raises(MemoryRefused, match="As scope, give"):
            recall(store, question, project=project, scope=scope)


def test_another_projects_answer_is_unconfirmed_unless_its_subject_is_named(store, note, found):
    cache = note("The cache is cleared by restarting", about="blog", project=BLOG)
    reply = recall(store, "how is the cache cleared?", project=SHOP)
    assert (reply["memories"], [(m["id"], m["project"]) for m in reply["nearest"]]) == (
        [],
        [(cache, "/code/blog")],
    )

    theirs = note("Webhooks come twice", "caveat", "Stripe", "company", project=BLOG)
    ours = note("Webhooks are verified by the gateway", "caveat", "Stripe", "company", project=SHOP)
    assert found("do Stripe webhooks come twice?", project=SHOP) == [ours, theirs]
    assert found("webhooks", project=SHOP) == [ours]
    assert found("webhooks", project=SHOP, entity_name="Stripe") == [ours, theirs]


def test_projects_of_one_name_stay_apart(note, found):
    first, second = "project:/work/api", "project:/play/Cafe\u0301/api"
    ids = [
        note(f"The api listens on port {n}", about="api", project=key)
        for n, key in enumerate([first, second])
    ]
    assert [found("api port", project=key) for key in (first, second)] == [ids[:1], ids[1:]]


def test_a_project_known_only_by_name_is_not_lost(note, found):
    plan = note("Invoices get a QR code", about="Billing revamp")
    assert found("invoices QR code", project=SHOP) == [plan]


@pytest.fixture
def released_store(factstore_admin):
    """As the last release left it, with the pack's first version."""
    restore_as_it_was(factstore_admin, name := f"test_{secrets.token_hex(6)}", 5, prefix="")
    with factstore.connect(factstore_admin.actor(name, "agent").dsn) as store:
        yield store
    factstore_admin.drop(name)


def test_a_released_store_works_before_and_after_its_upgrade(model, released_store, factstore_admin):
    store = released_store
    assert store.packs()["factstore-memory"] == "0.1.0"
    captured = Memory(Entity("shop", "project", SHOP), "caveat", "Releases go out with make ship")
    named = Memory(Entity("Blog", "project"), "caveat", "Releases go out with git push")
    shop, blog, _ = (
        one.memory_id for one in remember_all(store, [captured, named, Memory(STRIPE, "goal", "Leave")])
    )

    def answers():
        asked = [("how do we deploy?", SHOP), ("how do we deploy?", BLOG), ("釉料", SHOP)]
        return [[m["id"] for m in recall(store, query, project=key)["memories"]] for query, key in asked]

    before = answers()
    assert (before[:2], len(before[2])) == ([[shop, blog], [blog]], 1)  # no folder is known for Blog
    factstore_admin.upgrade(store.name)
    assert answers() == before
    assert column(store, "select project from memory.memories order by id") == [
        "user",
        SHOP,
        "project:blog",
        "user",
    ]
    assert remember_all(store, [replace(captured, project=SHOP)])[0].status == "duplicate"
    assert factstore_admin.verify(store.name).ok


def test_this_projects_answer_leads_though_anothers_is_a_little_surer(store, note, found, monkeypatch):
    own = note("Stripe webhooks come twice", "caveat", "Stripe", "company", project=SHOP)
    other = note("Stripe webhooks are signed", "caveat", "Stripe", "company", project=BLOG)
    for certainty, order in ((0.95, [own, other]), (0.5, [other, own])):
        certainties = {own: certainty, other: 1.05}
        monkeypatch.setattr(ranking, "certainty_of", lambda _, match, of=certainties: of[match.entry.memory])
        assert found("Stripe webhooks", project=SHOP) == order
