"""Links over time: which files are read again, what a revert leaves, and when a link was known."""

from itertools import count, permutations

import pytest

import factstore
from exports_support import CUSTOMERS, FBA_STOCK, LISTINGS, ORDERS, PRODUCTS, business_facts, values
from factstore_catalogue import load
from factstore_catalogue._linking import export_files
from support import column, newest, retraction

pytestmark = pytest.mark.factstore_packs("ecom-index", "catalogue")

_KNOWN = """
    select name.v, id.v from "shopify/order_name" name join "order/customer" link using (e)
    join "shopify/customer_id" id on id.e = link.v
"""


def customers(*rows, note=""):
    return [f"{CUSTOMERS},Note", *(f"{n},X,{name and f'{name}@example.com'},no,{note}" for n, name in rows)]


def orders(*rows, note=""):
    return [
        f"{ORDERS},Email,Notes",
        *(f"#{n},paid,5.00,1,5.00,MUG-1,{name and f'{name}@example.com'},{note}" for n, name in rows),
    ]


def buyers(store):
    return values(store, "shopify/order_name", "order/customer")


@pytest.fixture
def put(write):
    """Loads a file that is named for the day of January on which it was exported."""

    def load_dated(store, day, lines, **options):
        path = write(f"{day}.{'txt' if lines[0] in (LISTINGS, FBA_STOCK) else 'csv'}", *lines)
        report = load(store, path, exported_at=f"2026-01-{day:02}", **options)
        assert (report.ok, report.notes) == (True, [])
        return path

    return load_dated


@pytest.fixture
def opened(monkeypatch):
    """The days of the earlier files that were sought again."""
    days, find_again = [], export_files.find_again

    def noting(url, *rest):
        days.append(int(url.rpartition("/")[2].partition(".")[0]))
        return find_again(url, *rest)

    monkeypatch.setattr(export_files, "find_again", noting)
    return days


@pytest.fixture
def another(store, factstore_admin):
    """Makes further stores, to compare with."""
    made, numbers = [], count()

    def make():
        factstore_admin.init(name := f"{store.name}_{next(numbers)}")
        factstore_admin.install(name, "ecom-index")
        made.append(factstore.connect(factstore_admin.actor(name, "test").dsn))
        return made[-1]

    yield make
    for one in made:
        name = one.name
        one.close()
        factstore_admin.drop(name)


def test_a_daily_customer_export_opens_only_the_files_that_can_matter(store, put, opened):
    put(store, 1, customers((1, "ann"), (2, "gone"), (3, "")))
    put(store, 2, orders((1, "ann"), (2, "guest"), (3, "")))
    put(store, 3, orders((1, "ann"), (2, "guest"), (3, ""), (4, "gone")))
    for day in range(4, 9):
        opened.clear()
        put(store, day, customers((1, f"ann{day}"), (3, ""), *((n, f"new{n}") for n in range(4, day + 1))))
        assert opened == [1, 3]
    assert buyers(store) == {"#1": "1", "#4": "2"}


def test_orders_open_older_customer_exports_only_until_they_are_matched(store, put, opened):
    for day in range(1, 5):
        put(store, day, customers((1, f"ann{day}")))
    assert opened == []
    put(store, 5, orders((1, "ann4")))
    assert opened == [4]
    put(store, 6, orders((2, "ann3")))
    assert opened == [4, 4, 3]
    assert buyers(store) == {"#1": "1", "#2": "1"}


_CHANGING = {
    1: customers((1, "a"), (2, "b"), (3, "left"), (5, "e")),
    2: customers((1, "a2"), (2, "a"), (4, "left"), (5, "e")),
    3: customers((1, "a2"), (2, "b2"), (4, "d"), (5, "")),
    4: orders((1, "a"), (2, "b"), (3, "left"), (4, "a2"), (5, "e"), (6, "d"), (7, "d")),
    5: orders((4, "d"), (6, "guest"), (7, "")),
}


@pytest.mark.parametrize(
    "days", [*list(permutations(_CHANGING))[::17], (4, 5, 1, 2, 3), (5, 3, 4, 1, 2)], ids=str
)
def test_changed_addresses_link_alike_in_any_order(store, put, days):
    for day in days:
        put(store, day, _CHANGING[day])
    assert buyers(store) == {"#1": "2", "#2": "2", "#3": "3", "#4": "4", "#5": "5"}
    assert values(store, "shopify/customer_id", "core/same_as") == {}
    assert dict(store.query(_KNOWN, known_at="2026-02-01").rows) == buyers(store)


_SHOP = {
    1: customers((1, "ann"), (2, "bo")),
    2: orders((1, "ann"), (2, "bo"), (3, "cy")),
    3: orders((2, "bo"), (4, "ann")),
    4: customers((2, "bo"), (3, "cy"), (4, "ann")),
    5: [PRODUCTS, "mug,Mug,,MUG-1,12.00,", "tea,Tea,,TEA-1,9.00,"],
    6: [LISTINGS, "Mug\tMUG-1\t\tB000000001\t\t", "Tea\tTEA-1-FBA\t\tB000000002\t\t"],
    7: [FBA_STOCK, "MUG-1\tX000000001\tB000000001\t40", "tea 1\tX000000002\tB000000003\t4"],
}
_KEYLESS = """
    select a from facts link where a in ('order/customer', 'listing/sku', 'core/same_as', 'fba_stock/listing')
    and not exists (select from facts where e = link.e and a <> link.a)
"""


@pytest.fixture(scope="module")
def facts_without():
    """By day, the facts of a store that has every other file. The tests fill it in as they need it."""
    return {}


@pytest.mark.parametrize("by", ["file", "transaction"])
@pytest.mark.parametrize(
    "days", [(1, 2, 3, 4, 5, 6, 7), (7, 6, 5, 4, 3, 2, 1)], ids=["forwards", "backwards"]
)
def test_a_revert_gives_the_store_that_never_had_the_file(
    store, another, facts_without, put, days, by, factstore_admin, caplog
):
    paths, loads = {}, {}
    for day in days:
        paths[day] = put(store, day, _SHOP[day])
        [loads[day]] = column(store, "select max(tx) from factstore.readings")
    whole = business_facts(store)
    for day in (1, 2, 5, 7) if (by == "file") == (days[0] == 1) else (3, 4, 6, 7):
        if day not in facts_without:
            without = another()
            for other in sorted(_SHOP.keys() - {day}):
                put(without, other, _SHOP[other])
            facts_without[day] = business_facts(without)
        result = store.revert(file=paths[day]) if by == "file" else store.revert(tx=loads[day])
        assert business_facts(store) == facts_without[day], day
        assert column(store, _KEYLESS) == []
        assert [one for one in result.left if one.a.startswith(("shopify/", "amazon/"))] == []
        store.revert(tx=result.tx)
        assert business_facts(store) == whole, day
    before = newest(store)
    put(store, 4, _SHOP[4])
    assert newest(store) == before
    assert factstore_admin.verify(store.name).ok
    assert caplog.messages == []


def test_reverting_an_actor_leaves_no_orphan_behind_anothers_link(store, connect_as, put):
    put(first := connect_as("first"), 2, _SHOP[2])
    put(store, 3, _SHOP[3])
    put(store, 1, _SHOP[1])
    first.revert(actor="first", since=0)
    assert sorted(column(store, 'select v from "shopify/order_name"')) == ["#2", "#4"]
    assert buyers(store) == {"#2": "2", "#4": "1"}
    put(store, 2, _SHOP[2])
    assert buyers(store) == {"#1": "1", "#2": "2", "#4": "1"}


def test_links_that_a_person_reverts_stay_away_until_that_is_undone(store, put):
    put(store, 1, _SHOP[1])
    put(store, 2, _SHOP[2])
    result = store.revert(tx=newest(store))
    put(store, 2, _SHOP[2])
    assert buyers(store) == {}
    store.revert(tx=result.tx)
    put(store, 2, _SHOP[2])
    assert buyers(store) == {"#1": "1", "#2": "2"}
    store.transact([retraction(["shopify/order_name", "#1"], "order/customer", ["shopify/customer_id", "1"])])
    put(store, 2, _SHOP[2])
    assert buyers(store) == {"#2": "2"}


def test_a_revert_names_the_files_that_it_could_not_find(store, put, caplog):
    put(store, 1, _SHOP[1])
    february, march = put(store, 2, _SHOP[2]), put(store, 3, _SHOP[3])
    moved = march.rename(march.with_name("moved.csv"))
    store.revert(file=february)
    [warning] = caplog.messages
    assert "3.csv" in warning
    load(store, moved)
    assert buyers(store) == {"#2": "2", "#4": "1"}


@pytest.mark.parametrize("is_remembered", [True, False])
def test_a_revert_uses_a_remembered_mapping_or_names_the_one_that_it_lacks(
    store, put, write, caplog, is_remembered
):
    mapping = write(
        "shelves.toml",
        "" if is_remembered else "# by ann@example.com",
        'name = "shelves"\nsource = "Stockroom"',
        '[entity.item]\nkey = "tpl/item_code"\nvalues."tpl/item_code" = "Shelf item"',
        '[[link]]\nof = "tpl/item_code"\nref = "line/sku"\nmatch = [{ from = ["tpl/item_code"], to = "sku/code" }]',
    )
    put(store, 5, _SHOP[5])
    first = put(store, 8, ["Shelf item,Bay", "mug 1,A", "tea 1,A"], mappings=mapping)
    put(store, 9, ["Shelf item,Bay", "mug 1,B"], mappings=mapping)
    store.revert(file=first)
    assert ["(shelves)" in warning for warning in caplog.messages] == ([] if is_remembered else [True])
    if not is_remembered:
        put(store, 9, ["Shelf item,Bay", "mug 1,B"], mappings=mapping)
    assert values(store, "tpl/item_code", "line/sku") == {"mug 1": "MUG-1"}


@pytest.mark.parametrize("is_reverted", [False, True])
def test_a_file_that_is_erased_leaves_no_orphan(store, connect_as, put, factstore_admin, is_reverted):
    put(store, 1, _SHOP[1])
    path = put(store, 2, _SHOP[2])
    [digest] = column(store, 'select v from "document/hash" order by e desc limit 1')
    assert buyers(store)
    if is_reverted:
        store.revert(file=path)
    connect_as("eraser", "excise").excise(["document/hash", digest])
    assert column(store, "select v from facts where a in ('shopify/order_name', 'order/customer')") == []
    assert factstore_admin.verify(store.name).ok
    put(store, 2, [f"{line},again" for line in _SHOP[2]])
    assert buyers(store)


def test_a_link_is_known_once_both_its_files_were_issued(store, put, write):
    put(store, 1, _SHOP[1])
    header = f"{ORDERS},Email,Created at"
    first, second = (
        "#1,paid,5,1,5,A,ann@example.com,2026-02-01 10:00:00 +0000",
        "#2,paid,5,1,5,A,bo@example.com,2026-03-01 10:00:00 +0000",
    )
    load(store, [write("february.csv", header, first), write("march.csv", header, first, second)])
    known = {
        day: dict(store.query(_KNOWN, known_at=day).rows)
        for day in ("2026-01-15", "2026-02-15", "2026-03-15")
    }
    assert list(known.values()) == [{}, {"#1": "1"}, {"#1": "1", "#2": "2"}]
