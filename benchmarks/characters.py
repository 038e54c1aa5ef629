"""The characters that a model sends and gets to read the demo's paperwork and answer its questions, over MCP.

./run nox -s bench -- characters

Both routines are scripts that make no mistake, and record the same statements. One goes a document at a time, with
`stats` and `entity`. The other uses `read_documents`, `record_documents`, `overview` and `why`. Like a model, neither
may write an attribute that no reply has shown it.
"""

import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import mcp

import factstore
import factstore_catalogue
import factstore_documents
from arena import server
from factstore.replies import plain, to_json
from factstore_demo._exports import exports
from factstore_demo._paperwork import FACTORY_ZONE, ORDER, Statement, papers

Routine = Callable[["Agent", Path], Awaitable[Any]]

# The kinds that the paperwork is about, each with words that find its attributes.
_SUBJECTS = {
    "purchase_orders": "purchase order",
    "po_lines": "purchase order line",
    "suppliers": "supplier",
    "skus": "SKU title",
    "inspections": "inspection report",
    "shipments": "shipment",
    "shipment_lines": "shipment line",
    "customs_entries": "customs entry",
}
_REPORTS = (["qc/report_no", "QC-2603-118"], ["qc/report_no", "QC-2604-007"])
_UNITS_SOLD = """select code.v, sum(q.v) from "line/amount" join "line/quantity" q using (e)
left join "line/sku" own using (e) left join "line/listing" l using (e) left join "listing/sku" s on s.e = l.v
left join "sku/code" code on code.e = core.survivor(coalesce(own.v, s.v)) group by 1 order by 2 desc"""
_FACTS = """
    select n.v, f.a, coalesce(r.v, f.v) from facts f join facts n on n.e = f.e and n.a = any (%(keys)s)
    left join facts r on r.e::text = f.v and r.a = any (%(keys)s) and f.a = any (%(refs)s)
    where f.a !~ '^(fs|document)/' order by 1, 2, 3
"""


class Agent:
    """A client that counts its calls, and the characters of their arguments and results."""

    def __init__(self, client: mcp.Client) -> None:
        self._client, self.calls, self.characters = client, 0, 0

    async def __call__(self, tool: str, **arguments: Any) -> Any:
        result = await self._client.call_tool(tool, plain(arguments))
        text = "".join(getattr(block, "text", "") for block in result.content)
        if result.is_error or '"refused"' in text:
            raise SystemExit(f"{tool} failed: {text}")
        self.calls += 1
        self.characters += len(tool) + len(to_json(arguments)) + len(text)
        return json.loads(text)


def _readings(folder: Path) -> dict[str, tuple[str | None, list[Statement]]]:
    """By hash: what a reader takes for the document's date, and what it finds in it."""
    return {
        document.hash: (paper.issued_at, statements)
        for paper in papers()
        for document, statements in zip(
            factstore_documents.read(folder / paper.name), paper.readings, strict=True
        )
    }


def _attributes_written(readings: dict[str, tuple[str | None, list[Statement]]]) -> list[str]:
    return list(dict.fromkeys(one["a"] for _, statements in readings.values() for one in statements))


async def read_one_by_one(call: Agent, folder: Path) -> None:
    readings = _readings(folder)
    await call("stats")
    listed = await call("list_documents", path=str(folder), only_new=True, timezone=FACTORY_ZONE)
    shown: set[str] = set()

    async def search(words: str) -> None:
        shown.update(found["ident"] for found in (await call("search_attributes", text=words))["attributes"])

    for words in _SUBJECTS.values():
        await search(words)
    # A search gives ten attributes, and a kind can have twice as many.
    for ident in _attributes_written(readings):
        if ident not in shown:
            await search(ident)
    for entry in listed["documents"]:
        which = {"path": entry["path"], "hash": entry["hash"]}
        which |= {"timezone": FACTORY_ZONE} if entry["kind"] == "chat" else {}
        await call("read_document", **which)
        issued_at, statements = readings[entry["hash"]]
        await call(
            "record_statements",
            **which,
            **({"issued_at": issued_at} if issued_at else {}),
            statements=statements,
        )


def _records(statements: list[Statement], text: str) -> list[dict[str, Any]]:
    """The same statements, with each entity named once, and no quote for what the text has word for word."""
    records: dict[object, dict[str, Any]] = defaultdict(dict)
    for one in statements:
        (key, name), v, confidence = one["e"], one["v"], one.get("confidence")
        record = records[key, name, confidence]
        record |= {key: name, one["a"]: dict([v]) if isinstance(v, list) else v}
        words = v[1] if isinstance(v, list) else v
        is_its_own_quote = (
            isinstance(words, str) and not words[:4].isdecimal() and words.lower() in text.lower()
        )
        if confidence or not is_its_own_quote:
            record["quote"] = list(dict.fromkeys([*record.get("quote", ()), one["quote"]]))
        record |= {"confidence": confidence} if confidence else {}
    return [r | {"quote": r["quote"][0]} if len(r.get("quote", ())) == 1 else r for r in records.values()]


async def read_together(call: Agent, folder: Path) -> None:
    readings = _readings(folder)
    await call("overview")
    read = await call("read_documents", path=str(folder), timezone=FACTORY_ZONE)
    kinds = (await call("overview", kinds=list(_SUBJECTS)))["attributes"]
    if unseen := set(_attributes_written(readings)).difference(*kinds.values()):
        raise SystemExit(f"overview did not show {sorted(unseen)}. Add their kinds to _SUBJECTS.")
    documents = []
    for shown in read["documents"]:
        hashes = list(readings)
        first, last = (
            next(n for n, h in enumerate(hashes) if h.startswith(shown["id"].split("-")[end]))
            for end in (0, -1)
        )
        texts = shown["messages"].values() if "messages" in shown else [shown["text"]]
        issued_at = readings[hashes[first]][0]
        records = [
            record
            for hash, text in zip(hashes[first : last + 1], texts, strict=True)
            for record in _records(readings[hash][1], text)
        ]
        documents.append(
            {"id": shown["id"], "records": records} | ({"issued_at": issued_at} if issued_at else {})
        )
    await call("record_documents", documents=documents)


async def answer_from_attributes(call: Agent, _: Path) -> list[Any]:
    etd = """select d.v from "po/etd" d join "po/number" n using (e) where n.v = 'PO-1042'"""
    inspections = """select n.v, d.v, r.v from "qc/report_no" n join "qc/inspected_on" d using (e)
join "qc/result" r using (e) order by 2"""
    await call("stats")
    answers = [(await call("query", sql=etd, **time))["rows"] for time in ({}, {"known_at": "2026-03-10"})]
    answers.append((await call("query", sql=inspections))["rows"])
    for ref, attribute in ((ORDER, "po/etd"), *((report, "qc/result") for report in _REPORTS)):
        [value] = [one for one in (await call("entity", ref=ref))["values"] if one["a"] == attribute]
        answers.append([source["passage"].split()[-1] for source in value["sources"]])
    return [
        *answers,
        [line["total"] for line in (await call("landed_cost"))["lines"]],
        (await call("query", sql=_UNITS_SOLD))["rows"],
    ]


async def answer_from_kinds(call: Agent, _: Path) -> list[Any]:
    etd = "select etd from kinds.purchase_orders where number = 'PO-1042'"
    await call("overview")
    answers = [(await call("query", sql=etd, **time))["rows"] for time in ({}, {"known_at": "2026-03-10"})]
    answers.append(
        (await call("query", sql="select report_no, inspected_on, result from kinds.inspections order by 2"))[
            "rows"
        ]
    )
    for ref, attribute in ((ORDER, "po/etd"), *((report, "qc/result") for report in _REPORTS)):
        [value] = (await call("why", ref=ref, attribute=attribute))["values"]
        answers.append([source["passage"].split()[-1] for source in value["sources"]])
    return [
        *answers,
        [line["total"] for line in (await call("landed_cost"))["lines"]],
        [[sku, units] for sku, _, units in (await call("ask", name="best-sellers"))["rows"]],
    ]


@asynccontextmanager
async def _agent(dsn: str, home: Path) -> AsyncIterator[Agent]:
    environment = {
        "FACTSTORE_DSN": dsn,
        "FACTSTORE_HOME": str(home),
        "FACTSTORE_ROOTS": str(home),
        "HOME": str(home),
    }
    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "factstore", "mcp"], env=environment
    )
    async with mcp.Client(command) as client:
        yield Agent(client)


def _facts_of(store: factstore.Store) -> list[list[Any]]:
    """By key, since the two routines give out other IDs."""
    attributes = store.attributes().values()
    keys, refs = (
        [a.ident for a in attributes if a.unique == "identity"],
        [a.ident for a in attributes if a.type == "ref"],
    )
    return store.rows(_FACTS, {"keys": keys, "refs": refs})


async def measure(
    admin: factstore.Admin, name: str, home: Path, read: Routine, answer: Routine
) -> tuple[list[Agent], object]:
    """The agent that read, the one that answered, and what the store and the answers came to."""
    for folder, files in (
        ("paperwork", {paper.name: paper.content for paper in papers()}),
        ("exports", exports()),
    ):
        (home / folder).mkdir(exist_ok=True)
        for file, content in files.items():
            (home / folder / file).write_bytes(content)
    admin.install(name, "ecom-index")
    dsn = admin.actor(name, "agent").dsn
    async with _agent(dsn, home) as reader:
        await read(reader, home / "paperwork")
    with factstore.connect(dsn) as store:
        facts = _facts_of(store)
        factstore_catalogue.load(store, [home / "exports" / file for file in exports()])
    async with _agent(dsn, home) as answerer:
        answers = await answer(answerer, home)
    return [reader, answerer], (facts, answers)


async def main() -> None:
    with server() as dsn, tempfile.TemporaryDirectory() as folder:
        admin, home = factstore.Admin(dsn), Path(folder).resolve()
        os.environ["FACTSTORE_HOME"] = folder
        for name in ("old", "new"):
            admin.init(name)
        old, old_outcome = await measure(admin, "old", home, read_one_by_one, answer_from_attributes)
        new, new_outcome = await measure(admin, "new", home, read_together, answer_from_kinds)
    if old_outcome != new_outcome:
        raise SystemExit(f"The routines differ in what they record or answer:\n{old_outcome}\n{new_outcome}")
    print(
        "| | One at a time: calls | Characters | Together: calls | Characters | Share |\n|---|---|---|---|---|---|"
    )
    for label, places in (("Reading", [0]), ("Answering", [1]), ("Both", [0, 1])):
        calls, characters = (
            [sum(getattr(side[n], what) for n in places) for side in (old, new)]
            for what in ("calls", "characters")
        )
        share = characters[1] / characters[0]
        print(f"| {label} | {calls[0]} | {characters[0]:,} | {calls[1]} | {characters[1]:,} | {share:.2f} |")


if __name__ == "__main__":
    anyio.run(main)
