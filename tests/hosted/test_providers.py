"""What Neon's and Supabase's docs ask for, against a stand-in for their proxies."""

from contextlib import closing

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

import factstore
from factstore import Admin
from factstore._postgres.replica import _completed
from support import PO, column, fact

pytestmark = pytest.mark.factstore_packs()


@pytest.mark.parametrize(
    ("suffix", "route"), [(".abcdefghijklmnopqrst", ""), ("", "endpoint=ep-a-1"), ("", "reference=abc")]
)
def test_credentials_and_tokens_reach_the_admins_project(
    proxy, shop, factstore_admin_dsn, store_name, suffix, route
):
    host = proxy(suffix, route)
    admin = Admin(make_conninfo(host.dsn_for(factstore_admin_dsn), options=f"{route} -c work_mem=1MB"))
    dsn = admin.actor(store_name, "ann", kind="owner").dsn
    assert conninfo_to_dict(dsn).get("options", "") == route
    with factstore.connect(dsn) as store:
        store.transact([fact(PO, "po/status", "sent")])
    with closing(factstore.TokenStores(dsn)) as stores:
        store = stores.store_for(admin.token(store_name, "bo").token)
        assert column(store, 'select v from "po/status"') == ["sent"]


def test_two_projects_on_one_host_share_no_saved_credential(proxy, factstore_admin_dsn, store_name):
    dsn = proxy().dsn_for(factstore_admin_dsn)
    for route in ("endpoint=ep-a-1", "endpoint=ep-b-2"):
        saved = Admin(make_conninfo(dsn, options=route)).saved_credential(store_name, "ann")
        assert conninfo_to_dict(saved)["options"] == route


def test_a_replica_is_not_sent_to_the_primarys_endpoint():
    completed = _completed("host=replica", "host=primary user=ann options=endpoint=ep-a-1")
    assert conninfo_to_dict(completed).keys() == {"host", "user", "connect_timeout"}


def test_only_neon_is_sent_a_password_in_plain_text(proxy, superuser, factstore_admin_dsn, store_name):
    host = proxy()

    def is_sent():
        dsn = Admin(host.dsn_for(factstore_admin_dsn)).actor(store_name, "ann").dsn
        factstore.connect(dsn).close()
        return conninfo_to_dict(dsn)["password"].encode() in host.sent

    assert not is_sent()
    superuser.execute("CREATE ROLE neon_superuser")
    try:
        assert is_sent()
    finally:
        superuser.execute("DROP ROLE neon_superuser")


@pytest.mark.parametrize("hides_process", [False, True], ids=["direct", "behind a proxy"])
def test_a_write_or_a_read_is_one_round_trip(proxy, shop, factstore_admin, store_name, hides_process):
    host = proxy(hides_process=hides_process)
    with factstore.connect(host.dsn_for(factstore_admin.actor(store_name, "ann").dsn)) as store:
        calls = [
            lambda status: store.transact([fact(PO, "po/status", status)]),
            lambda status: store.query('select * from "po/status" where v = %s', [status]),
            lambda status: store.attributes(),
        ]
        for call in calls:
            call("draft")  # connects and prepares
            before = host.round_trips
            call("sent")
            assert host.round_trips == before + 1
