"""Shorthand that the tests share."""

import json
import subprocess
import sys
import time
from contextlib import asynccontextmanager

import mcp
import pytest

from factstore import TransactError


def fact(e, a, v, **more):
    return {"e": e, "a": a, "v": v, **more}


def retraction(e, a, v, **more):
    return fact(e, a, v, op="retract", **more)


def spec(ident, type="string", cardinality="one", unique="none", doc=None, **more):
    return {
        "ident": ident,
        "type": type,
        "cardinality": cardinality,
        "unique": unique,
        "doc": doc or f"The {ident}.",
        **more,
    }


SHOP = [
    spec("po/number", unique="identity"),
    spec("po/status"),
    spec("po/etd", "date"),
    spec("po/total", "decimal"),
    spec("po/rush", "boolean"),
    spec("po/sent_at", "instant"),
    spec("po/tag", cardinality="many"),
    spec("po/supplier", "ref"),
    spec("supplier/code", unique="identity"),
    spec("supplier/name"),
    spec("file/hash", unique="identity"),
    spec("file/url"),
    spec("why/source", "ref", "many"),
    spec("why/note"),
]
PO = ["po/number", "PO-1"]
SUPPLIER = ["supplier/code", "S1"]


def citing(name):
    return [
        fact("tmp:tx", "why/source", ["file/hash", name]),
        fact(["file/hash", name], "file/url", f"{name}.pdf"),
    ]


def column(store, sql, params=None, **options):
    return [row[0] for row in store.query(sql, params, **options).rows]


def newest(store):
    return store.query("select 1").as_of


def rejected(store, facts, kind=TransactError, **options):
    """The errors of a call that must be rejected whole, and the same way in a dry run."""
    before = newest(store)
    with pytest.raises(kind) as caught:
        store.transact(facts, **options)
    assert store.transact(facts, dry_run=True, **options).errors == caught.value.errors
    assert newest(store) == before
    return [(error["index"], error["message"]) for error in caught.value.errors]


def write_pack(folder, name, version="1.0", attributes=(), files=None, **more):
    folder = folder / f"{name}-{version}"
    folder.mkdir(exist_ok=True)
    manifest = {
        "name": name,
        "version": version,
        "doc": "For a test.",
        "attributes": list(attributes),
        **more,
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))
    for path, text in (files or {}).items():
        (folder / path).write_text(text)
    return folder


def wait_until(condition):
    for _ in range(3000):
        if result := condition():
            return result
        time.sleep(0.02)
    raise AssertionError("the condition never held")


def run_factstore(environment, *arguments, input=None):
    command = [sys.executable, "-m", "factstore", *map(str, arguments)]
    result = subprocess.run(
        command, env=environment, input=input, capture_output=True, text=True, timeout=300
    )
    assert "Traceback" not in result.stderr
    return result


@asynccontextmanager
async def mcp_client(environment, *arguments, python=sys.executable, cwd=None, **options):
    server = mcp.StdioServerParameters(
        command=str(python), args=["-m", "factstore", "mcp", *arguments], env=environment, cwd=cwd
    )
    async with mcp.Client(server, **options) as client:
        yield client


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    [block] = result.content
    assert bool(result.is_error) == fails, block.text
    return json.loads(block.text)


def everything_in(store):
    """All that a restore must keep: the log with its stamps, each value's history, and the counts."""
    questions = (
        "select * from factstore.log order by tx, e, a, op, v",
        "select * from factstore.transactions order by tx",
        "select * from history.facts order by tx, e, a, op, v",
    )
    return [store.query(sql, max_rows=10**6).rows for sql in questions], store.stats(include_kernel=True)


@asynccontextmanager
async def agent(url, token):
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    async with (
        httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=120
        ) as http,
        mcp.Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client
