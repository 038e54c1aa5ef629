"""Calls of every tool on invented data, chosen so that the optional keys of their results appear."""

import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from PIL import Image

import factstore
from factstore_memory._capture.capture import capture
from factstore_memory._capture.recording import Tally

# `call(tool, **arguments)` returns the result. With `fails=True` it expects an error.
Call: TypeAlias = Callable[..., Any]

# The objects whose keys are data, such as IDs, and no part of the interface.
DATA_AS_KEYS = {
    "tool overview result.attributes",
    "tool overview result.attributes.*",
    "tool overview result.attributes_outside_kinds",
    "tool overview result.kinds",
    "tool overview result.questions",
    "tool read_documents result.documents[].messages",
    "tool ask result.questions[].params",
    "tool catalogue_export result.files[].skipped",
    "tool entity result.omitted",
    "tool entity result.related",
    "tool entity result.related.*",
    "tool entity result.transactions",
    "tool excise result.entities[].facts",
    "tool excise result.entities[].rows",
    "tool landed_cost result.lines[].by_currency",
    "tool landed_cost result.shipments[].by_currency",
    "tool order_balances result.totals",
    "tool order_balances result.overpaid",
    "tool owed result.totals",
    "tool owed result.owed_to_us",
    "tool owed result.statements_to",
    "tool owed result.converted.rates",
    "tool due result.totals",
    "tool due result.owed_to_us",
    "tool register_attribute error.near_matches",
    "tool transact result.tempids",
}

_ORDER = ["po/number", "PO-7"]
_DOCUMENTED = ["po/number", "PO-6"]
_LONG_AGO = "2001-01-01"


def call_every_tool(call: Call, store: factstore.Store, folder: Path) -> None:
    _purchasing(call)
    _documents(call, folder / "documents")
    _folders(call, folder / "inbox")
    _exports(call, folder / "exports")
    _memories(call)
    _edits(call, store, folder / "shop")
    _files(call, folder / "code")
    _kernel(call)
    _claims(call, folder / "notices")
    _money(call, folder / "invoices")


def _facts(e: object, values: Mapping[str, object]) -> list[dict[str, object]]:
    return [{"e": e, "a": a, "v": v} for a, v in values.items()]


def _file(path: Path, *lines: str) -> str:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return str(path)


def _purchasing(call: Call) -> None:
    line, shipment, dollars = ["po_line/key", "PO-7/1"], ["shipment/hbl", "H-1"], {"core/currency": "USD"}
    order = {"po/status": "sent", "po/etd": "2026-03-01", "po/supplier": ["supplier/code", "HEXI"], **dollars}
    ordered = {"po_line/sku": ["sku/code", "MUG-1"], "po_line/quantity": 100, "po_line/unit_price": "2.50"}
    voyage = {
        "shipment/status": "departed",
        "shipment/etd": "2026-03-20T00:00:00Z",
        "shipment/eta": "2026-04-20T00:00:00Z",
    }
    shipped = {"shipment_line/po_line": line, "shipment_line/quantity": 60, "shipment_line/cartons": 6}
    customs = {"customs/shipment": shipment, "customs/duty": "15", "customs/fees": "3", **dollars}
    facts = [
        *_facts(_ORDER, order),
        *_facts(line, {"core/part_of": _ORDER, **ordered}),
        *_facts(shipment, {**voyage, "shipment/freight_cost": "30", **dollars}),
        *_facts(["shipment_line/key", "H-1/PO-7/1"], {"core/part_of": shipment, **shipped}),
        *_facts(["customs/entry_no", "E-1"], customs),
        *_facts(["po/number", "PO-8"], {"po/status": "sent"}),
    ]
    call("transact", facts=facts)
    call("transact", facts=_facts(_ORDER, {"po/etd": "2026-03-05"}))
    for tool in ("in_transit", "late_orders", "landed_cost", "order_balances"):
        call(tool)


def _documents(call: Call, folder: Path) -> None:
    def record(path: str, day: int, **more: object) -> Any:
        said = {
            "e": _DOCUMENTED,
            "a": "po/etd",
            "v": f"2026-03-{day}",
            "quote": f"ETD {day} March 2026",
            **more,
        }
        return call("record_statements", path=path, issued_at=f"2026-02-{day}", statements=[said])

    # More sources for the current date, and more other dates, than `entity` shows.
    for number, day in enumerate([11, 12, 13, 14, 15, 16, 20, 20, 20, 20, 20, 20]):
        note = _file(folder / f"note-{number}.txt", f"Note {number} on PO-6: ETD {day} March 2026.")
        recorded = record(note, day, **({"confidence": 0.8} if number in (5, 11) else {}))
        if number in (4, 10):
            call("excise", entity=recorded["statements"][0]["statement"], attributes=["statement/quote"])
    Image.new("L", (40, 40), "white").save(scan := folder / "scan.png")
    record(str(scan), 17, confidence=0.8, page=1)
    record(str(scan), 20, confidence=0.8, page=1, e=["po/number", "PO-8"])
    unspelled = record(_file(folder / "other.txt", "ETD 21 March 2026"), 21, e=["po/number", "PO-9"])
    call("withdraw_statements", statements=[unspelled["statements"][0]["statement"]])
    invented = {"e": _ORDER, "a": "po/status", "v": "ready", "quote": "It is ready"}
    call("record_statements", path=note, statements=[invented], fails=True)

    head = ["From: sales@hexi.example", "Date: Mon, 2 Feb 2026 09:00:00 +0000", "Subject: Terms"]
    parts = [
        "--b",
        "",
        "Attached.",
        "--b",
        'Content-Disposition: attachment; filename="terms.txt"',
        "",
        "Net 30",
    ]
    mail = _file(folder / "mail.eml", *head, "Content-Type: multipart/mixed; boundary=b", "", *parts, "--b--")
    (folder / "noise.bin").write_bytes(bytes(range(256)))
    call("list_documents", path=str(folder), limit=2)
    call("list_documents", path=str(folder))
    for document in call("list_documents", path=mail)["documents"]:
        call("read_document", path=mail, hash=document["hash"])
    call("read_document", path=str(scan))
    call("record_statements", path=mail, statements=[])
    call("list_documents", path=str(Path(mail).rename(folder / "moved.eml")))
    for query in ("terms", "ETD glacier", "scan"):
        call("search_documents", query=query)
    record(_file(folder / "cancelled.txt", "PO-11: ETD 22 March 2026"), 22, e=["po/number", "PO-11"])
    call("excise", entity=["po/number", "PO-11"], dry_run=True)
    call("excise", entity=["po/number", "PO-11"])


def _folders(call: Call, folder: Path) -> None:
    _file(folder / "note.txt", "PO-12: ETD 22 March 2026")
    _file(folder / "chat.txt", *(f"[2026-03-0{day}, 09:00:00] Hexi: PO-12 is ready" for day in (1, 2)))
    (folder / "noise.bin").write_bytes(bytes(range(256)))
    note, chat = sorted(
        call("read_documents", path=str(folder))["documents"], key=lambda one: "messages" in one
    )
    said = {"po/number": "PO-12", "po/etd": "2026-03-22", "quote": "ETD 22 March 2026"}
    documents = [{"id": note["id"], "records": [said]}, {"id": "00000000"}]
    call("record_documents", documents=documents)
    call("record_documents", documents=[{"id": note["id"], "retry": True, "issued_at": "2026-03-01"}])
    call("record_documents", documents=[{"id": chat["id"]}], timezone="UTC")
    call("read_documents", path=str(folder))


def _exports(call: Call, folder: Path) -> None:
    header = "Handle,Title,Variant SKU,Variant Price,Variant Barcode"
    products = _file(
        folder / "products.csv", header, "mug,Mug,MUG-1,18,", "bowl,Bowl,BOWL-6,dear,", "bowl,,,,"
    )
    header = "item-name,seller-sku,quantity,asin1,product-id,product-id-type"
    _file(
        folder / "listings.csv",
        header,
        "Mug,MUG-1-FBA,,B0SHOP0001,B0SHOP0001,1",
        "Mug,MUG-11,,B0SHOP0002,B0SHOP0002,1",
    )
    header = "Customer ID,First Name,Last Name,Email,Accepts Email Marketing"
    customers = _file(folder / "customers.csv", header, "7001,Buyer,One,one@example.com,no")
    rows = [f"R-{n},MUG-1,3/{n % 9 + 1}/2026,{n or 'some'},buyer{n}@example.com," for n in range(40)]
    returns = _file(
        folder / "returns.csv", "Return,SKU,Day,Units,Email,Remark", *rows, "a,b,c,d,e,f,g,h", "Total,,,780,,"
    )
    nested = {
        "orders": [{"id": n, "lines": [{"sku": "MUG-1"}]} for n in (1, 2)],
        "shops": [{"id": 1}, {"id": 2}],
    }
    orders = _file(folder / "orders.json", json.dumps(nested))
    _file(folder / "readme.md", "Not a table.")
    for path in (products, customers, returns, orders):
        call("profile_export", path=path)
    call("catalogue_export", path=products, dry_run=True)
    call("catalogue_export", path=str(folder), exported_at="2026-03-31")
    _file(Path(products), "Handle,Title,Variant SKU,Variant Price,Variant Barcode", "mug,Cup,MUG-1,17,")
    call("catalogue_export", path=products, exported_at="2026-03-01")
    call("catalogue_export", path=returns, fails=True)


def _memories(call: Call) -> None:
    def remember(content: str, layer: str = "context", **more: object) -> Any:
        return call(
            "remember", entity_name="Hexi", entity_kind="company", layer=layer, content=content, **more
        )

    link = {"relation": "supplies", "entity_name": "Larkspur", "entity_kind": "company"}
    wrong = remember("Pays in 30 days", "learning", entity_key="hexi.example", links=[link])
    remember("Pays in 60 days", "learning", importance=0.95, supersedes=wrong["memory_id"])
    remember("Pays in 30 days", "learning")
    remember("Log in with password=not-a-real-one-12345", "goal", done=True)
    remember("The kiln is slow. " * 200)
    old = [
        remember(f"The blue glaze had pinholes in lot {n}", occurred_at=_LONG_AGO, importance=0.1)
        for n in "AB"
    ]
    call("consolidate")
    remember("The fair was wet", occurred_at=_LONG_AGO, importance=0)
    call("recall", query="*", max_tokens=9000, mark_accessed=False)
    call("recall", query="kiln", max_tokens=200)
    call("recall", query="kiln", entity_name="Nobody")
    call("recall", query="kiln", layer="none", fails=True)
    call("forget", memory_id=old[0]["memory_id"], dry_run=True)
    call("forget", memory_id=old[0]["memory_id"])
    call("forget")


def _edits(call: Call, store: factstore.Store, project: Path) -> None:
    records: list[tuple[str, object]] = []
    for name in ("db", "pool"):
        edit = {
            "type": "tool_use",
            "id": name,
            "name": "Edit",
            "input": {"file_path": f"{project}/{name}.py"},
        }
        done = {"type": "tool_result", "tool_use_id": name, "content": "The file has been updated."}
        records += [("user", f"Tidy {name}. Never share a cursor."), ("assistant", [edit]), ("user", [done])]
    session = {"sessionId": "s1", "cwd": str(project)}
    lines = [
        {"type": who, "uuid": str(n), "timestamp": f"2026-03-02T09:0{n}:00Z", "message": {"content": said}}
        for n, (who, said) in enumerate(records)
    ]
    capture(
        store, Path(_file(project / "s1.jsonl", *(json.dumps(session | line) for line in lines))), Tally()
    )
    call("recall_file", path_substring=".py", max_intents=1)
    call("recall_file", path_substring="nowhere")


def _files(call: Call, folder: Path) -> None:
    lines = [f"Line {number} of a long text" for number in range(1500)]
    call("read_smart", path=_file(folder / "long.txt", *lines))
    call("read_smart", path=str(folder / "long.txt"), page=2)
    call("read_smart", path=_file(folder / "long.txt", *lines, "The end"))
    for name, content in {
        "marked": "text".encode("utf-16"),
        "unmarked": "unmarked text".encode("utf-16-le"),
        "stray": "蓝色釉料".encode() + b"\xff",
        "binary": bytes(9),
    }.items():
        (folder / name).write_bytes(content)
        call("read_smart", path=str(folder / name))


def _kernel(call: Call) -> None:
    tag = {"ident": "crate/tag", "type": "string", "cardinality": "many", "doc": "A word painted on a crate."}
    call("register_attribute", attributes=[tag])
    call("register_attribute", attributes=[tag | {"doc": "Any word that is painted on a crate."}])
    call("register_attribute", attributes=[tag | {"ident": "crate/tags"}], fails=True)
    call("register_attribute", attributes=[tag | {"type": "colour"}], fails=True)
    call("search_attributes", text="crate")

    tags = [{"e": "tmp:crate", "a": "crate/tag", "v": f"tag {number}"} for number in range(31)]
    written = call("transact", facts=tags)
    crate, unknown = written["tempids"]["tmp:crate"], _facts(_ORDER, {"po/colour": "blue"})
    call("transact", facts=_facts(crate, {"crate/tag": "tag 0"}))
    call("transact", facts=unknown, dry_run=True)
    call("transact", facts=unknown, fails=True)

    call("query", sql='select e, v from "crate/tag"', max_rows=1)
    call("query", statement="select 1", fails=True)
    call("overview")
    call("overview", kinds=["purchase_orders"])
    for ref in (crate, _ORDER, _DOCUMENTED):
        call("why", ref=ref)
    call("ask")
    call("ask", name="sales-by-month", params={"zone": "Asia/Shanghai"})
    call("ask", name="nothing", fails=True)
    call("stats")
    call("changes", since=written["tx"] - 1)
    for ref in (crate, _ORDER, _DOCUMENTED, ["po/number", "PO-8"]):
        call("entity", ref=ref)
    call("entity", ref=_ORDER, history=True)

    customer = ["shopify/customer_id", "7001"]
    call("excise", entity=customer, dry_run=True)
    call("excise", entity=customer)
    call("transact", facts=_facts(customer, {customer[0]: customer[1]}), fails=True)


def _claims(call: Call, folder: Path) -> None:
    survivor, duplicate = ["po/number", "PO-20"], ["po/number", "PO-21"]

    def say(month: int, e: object, status: str, **more: object) -> None:
        facts = [{"e": e, "a": "po/status", "v": status, **more}]
        call("transact", facts=facts, source=["document/hash", f"{month:064}"], issued_at=f"2026-0{month}-01")

    for e in (survivor, duplicate):
        say(2, e, "confirmed")
        say(3, e, "confirmed")
        say(1, e, "sent")
        say(4, e, "ready", valid_from="2099-01-01")
    notice = _file(folder / "notice.txt", "PO-20: ETD 5 May 2026. From 1 March 2099, ETD 9 May 2099.")
    said = {"e": survivor, "a": "po/etd", "v": "2026-05-05", "quote": "ETD 5 May 2026"}
    later = {"v": "2099-05-09", "quote": "From 1 March 2099, ETD 9 May 2099", "valid_from": "2099-03-01"}
    call("record_statements", path=notice, issued_at="2026-02-01", statements=[said, said | later])
    call("transact", facts=_facts(["po/number", "po 20"], {"po/status": "sent"}))
    call("duplicates", kind="purchase_orders")
    call("merge", duplicate="po 20", survivor="PO-20")
    call("transact", facts=_facts(duplicate, {"core/same_as": survivor, "core/currency": "USD"}))
    call("transact", facts=_facts(["po_line/key", "PO-21/1"], {"core/part_of": duplicate}))
    call("entity", ref=survivor)
    call("entity", ref=survivor, history=True)
    call("query", sql="select 1", as_of=_LONG_AGO)


def _money(call: Call, folder: Path) -> None:
    shutil.copytree(Path(__file__).parents[2] / "examples/invoices", folder)
    parsed = [one for one in call("read_documents", path=str(folder))["documents"] if "parsed" in one]
    call("record_documents", documents=[{"id": one["id"]} for one in parsed])
    bank = str(folder / "bank-march.csv")
    call("catalogue_export", path=bank, mapping=call("profile_export", path=bank)["draft"])
    terms = {"trade_contract/ends_on": "2026-12-31", "trade_contract/notice_months": 3}
    call("transact", facts=_facts(["trade_contract/key", "Wren Yard/Lease"], terms))
    call("owed", on="2026-04-15", currency="EUR")
    call("due", on="2026-04-15")
