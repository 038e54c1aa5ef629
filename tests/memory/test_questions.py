"""The ways in which an agent asks: with a pasted error, for a layer, or for a time."""

from datetime import UTC, date, datetime, timedelta

import pytest

from factstore_memory import recall
from factstore_memory._search import ranking
from factstore_memory._search.dates import period_in

pytestmark = pytest.mark.factstore_packs("memory")

FRAMES = "".join(f'  File "/srv/lib{n}/module{n}.py", line {n}0, in step{n}\n' for n in range(60))
ERRORS = {
    "ECONNRESET 10.0.0.7:6379 means the cache container was restarted.": [
        "Error: read ECONNRESET 10.0.0.7:6379\n    at TCP.onStreamRead (node:internal/stream_base_commons:217:20)",
        "Error: read ECONNRESET 10.0.0.7:6379 at TCP.onStreamRead (node:internal/stream_base_commons:217:20)",
        "2026-03-04 10:11:12 ERROR worker: read ECONNRESET 10.0.0.7:6379, retrying in 5s",
    ],
    "EADDRINUSE on 4100 means that an old preview is still up.": [
        "Error: listen EADDRINUSE: address already in use :::4100"
    ],
    '"too many clients already" comes from a leaked pool in the tests.': [
        f"Traceback (most recent call last):\n{FRAMES}OperationalError: FATAL: sorry, too many clients already"
    ],
}


@pytest.mark.parametrize("with_model", [False, True])
def test_a_pasted_error_finds_its_memory(note, found, choose_model, with_model):
    if with_model:
        choose_model()
    ids = {content: note(content, "caveat") for content in ERRORS}
    note("Errors are reported to the node that reads the stream")
    for content, pastes in ERRORS.items():
        assert [found(paste)[:1] for paste in pastes] == [[ids[content]]] * len(pastes)
    assert found("TypeError: Cannot read properties of null\n    at Cart (cart.tsx:4:2)") == []


def test_a_miss_offers_the_nearest_as_unconfirmed(store, note):
    ids = [note(f"Kiln {n} is fired on Mondays") for n in range(5)]
    reply = recall(store, "who repairs the thermocouple of a kiln?")
    assert (reply["count"], reply["memories"], reply["search"]) == (0, [], "words")
    assert [(m["id"] in ids, m["unconfirmed"]) for m in reply["nearest"]] == [(True, True)] * 3
    assert "factstore memory model" in reply["note"]
    assert store.rows("select from memory.access") == []
    assert recall(store, "kiln")["note"] == reply["note"]
    assert "nearest" not in recall(store, "kiln") | recall(store, "volcano")


def test_a_hit_that_is_only_just_sure_does_not_hide_the_next_best(store, note, monkeypatch):
    monkeypatch.setattr(ranking, "_TAIL", 0.9)
    hit, other = note("The kiln has a thermocouple"), note("Jo does the repairs")
    reply = recall(store, "who repairs the cracked old thermocouple of a kiln?")
    assert [(m["id"], "unconfirmed" in m) for m in reply["memories"]] == [(hit, False)]
    assert [(m["id"], m["unconfirmed"]) for m in reply["nearest"]] == [(other, True)]
    assert "nearest" not in recall(store, "who repairs the thermocouple of a kiln?")


def test_a_layer_can_be_asked_for(note, found):
    shop, blog = "project:/code/shop", "project:/code/blog"
    goal, other_goal = (
        note("Launch in Norway", "goal", project=shop),
        note("Go weekly", "goal", "blog", project=blog),
    )
    stripe = note("Webhooks come twice", "caveat", "Stripe", "company", project=shop)
    drafts = note("Drafts are public", "caveat", "blog", project=blog)
    done = note("Open the shop", "goal", done=True, project=shop)
    rule = note("The firewall has a rule for it", project=shop)
    assert found("what are the goals?", project=shop) == [goal, done]
    assert found("rule", project=shop) == [rule, stripe]
    assert found("what are the open goals of this project?") == [other_goal, goal]
    assert found("caveats for shop") == found("what should I watch out for?", project=shop) == [stripe]
    assert found("any warnings for the blog?", project=shop) == [drafts]
    assert found("caveats about Stripe") == found("gotchas with webhooks") == [stripe]


def test_a_time_can_be_asked_for(note, found):
    today, two, five, forty = (
        note(f"Fired kiln {name}", days=days) for name, days in zip("WXYZ", (0, 2, 5, 40), strict=True)
    )
    day = datetime.now(UTC) - timedelta(days=20)
    assert found("2 days ago") == found("what did we work on two days ago?") == [two]
    assert found("last 3 days") == [today, two]
    assert found(f"since {day.day} {day:%B}") == [today, two, five]
    assert {*found(f"kiln since {day:%Y-%m-%d}")} == {today, two, five}
    assert found(f"kiln before {day:%B} {day.day}") == [forty]
    assert found("kiln 5 days ago")[0] == five


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("since 1 March", "2026-03-01", "2026-12-31"),
        ("since December", "2025-12-01", "2026-12-31"),
        ("since Monday", "2026-05-11", "2026-12-31"),
        ("since yesterday", "2026-05-12", "2026-12-31"),
        ("after March 2026", "2026-04-01", "2026-12-31"),
        ("before 2026", "2025-01-01", "2025-12-31"),
        ("between 1 March and 5 April", "2026-03-01", "2026-04-05"),
        ("from March 1 to 2026-03-09", "2026-03-01", "2026-03-09"),
        ("in the past two weeks", "2026-04-29", "2026-05-13"),
        ("over the past week", "2026-05-06", "2026-05-13"),
        ("the past couple of days", "2026-05-11", "2026-05-13"),
        ("this morning", "2026-05-13", "2026-05-13"),
        ("a week ago", "2026-05-03", "2026-05-09"),
        ("last Friday", "2026-05-08", "2026-05-08"),
        ("3天前", "2026-05-10", "2026-05-10"),
        ("the week before 3 May 2026", "2026-05-03", "2026-05-03"),
        ("last 9999 years", "2025-01-01", "2026-05-13"),
    ],
)
def test_the_days_that_a_phrase_means(question, first, last):
    period = period_in(question, today=date(2026, 5, 13))
    days = [str(day) for n in range(730) if period.holds(day := date(2025, 1, 1) + timedelta(n))]
    assert (days[0], days[-1]) == (first, last)


def test_a_products_users_are_not_the_user(store, note, found):
    own = note("Prefers short answers", about="user", kind="person")
    assert found("what does the user prefer?") == found("user") == [own]
    for query in ("how many users are there?", "AccessError: user has no role"):
        reply = recall(store, query)
        assert (reply["memories"], reply.get("nearest")) == ([], None), query
