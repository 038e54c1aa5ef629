import secrets
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import httpx2
import pytest

import factstore
from factstore_memory import Entity, Memory, remember_all
from support import fact, run_factstore, spec


@contextmanager
def _exploring(environment, store, *options):
    command = [sys.executable, "-m", "factstore", "explore", "--store", store, *options]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def markup():
    return "\"'><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}"


@pytest.fixture(scope="session")
def long_name():
    return "Wholesale_Stoneware_and_Porcelain_Exporters_Limited"


def _add_large_things(store, long_name):
    columns = [
        f"wide/{word}_as_printed_on_the_carton" for word in ("buyer", "maker", "origin", "glaze", "port")
    ]
    keys = [spec("wide/key", unique="identity"), spec("pallet/sscc", unique="identity")]
    for one in (*keys, *(spec(a, doc=a[5:10]) for a in (*columns, "wide/terms"))):
        store.register_attribute(one | {"distinct_from": [a for a in store.attributes() if "wide/" in a]})
    store.put([{"pallet/sscc": str(n)} for n in range(1100)])
    store.put(
        {"wide/key": long_name, "wide/terms": "Term. " * 500 + "The end."} | dict.fromkeys(columns, long_name)
    )


@pytest.fixture(scope="session")
def company(factstore_admin, factstore_admin_dsn, tmp_path_factory, markup, long_name):
    """The explorer's URL for the demo's store, with markup wherever text can go, long names and a large kind."""
    name, home = f"demo_{secrets.token_hex(4)}", str(tmp_path_factory.mktemp("company"))
    environment = {"FACTSTORE_HOME": home, "FACTSTORE_ADMIN_DSN": factstore_admin_dsn}
    assert run_factstore(environment, "demo", "--store", name).returncode == 0
    try:
        factstore_admin.install(name, "memory")
        with factstore.connect(factstore_admin.actor(name, markup).dsn) as store:
            store.register_attribute(spec("odd/key", unique="identity", doc=markup))
            evidence = ["document/hash", "0" * 64]
            facts = [
                fact(["odd/key", markup], "sku/title", "=1+1"),
                fact("tmp:tx", "core/evidence", evidence),
            ]
            facts += [fact(evidence, "document/url", f"javascript:{markup}")]
            store.transact([*facts, fact(["shape/name", markup], "shape/signature", ["fs/ident", "odd/key"])])
            hexi = Entity("Hexi", "company")
            remember_all(
                store, [Memory(hexi, "caveat", markup), Memory(hexi, "goal", {"primary": "Ship by June"})]
            )
        with factstore.connect(factstore_admin.actor(name, long_name).dsn) as store:
            _add_large_things(store, long_name)
        with _exploring(environment, name) as url:
            yield url
    finally:
        factstore_admin.drop(name)


@pytest.fixture
def visitor():
    """`visitor(url)` is an HTTP client that has opened the printed URL."""
    with ExitStack() as opened:

        def visit(url):
            client = httpx2.Client(base_url=f"http://{urlsplit(url).netloc}", trust_env=False, timeout=60)
            assert opened.enter_context(client).get(url).status_code == 200
            return client

        yield visit


@pytest.fixture
def own(server_environment, store_name, visitor):
    """A client of an explorer on the test's own store."""
    with _exploring(server_environment, store_name) as url:
        yield visitor(url)


@pytest.fixture
def demo_under_review(cli, factstore_admin, server_environment):
    """The name of a new demo store, and the URL of `explore --review` on it."""
    cli("demo", "--store", name := f"demo_{secrets.token_hex(4)}")
    try:
        with _exploring(server_environment, name, "--review", "--actor", "ann") as url:
            yield name, url
    finally:
        factstore_admin.drop(name)
