"""Fills a store from the example company's files, and asks it an operator's questions."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import factstore
import factstore_catalogue
import factstore_documents
import factstore_payables
import factstore_review
import factstore_sync
from factstore.cli import print_table

from ._exports import WEEKS, exports
from ._money import US
from ._paperwork import FACTORY_ZONE, ORDER, further_papers, papers, says

_READER = "demo reader"
# As Larkspur's operator would have confirmed them.
_KINDS = {
    "Purchase order": "po/number",
    "Supplier": "supplier/code",
    "Shipment": "shipment/hbl",
    "Inspection": "qc/report_no",
    "Customs entry": "customs/entry_no",
    "SKU": "sku/code",
    "Order": "shopify/order_name",
    "Listing": "amazon/seller_sku",
    "Customer": "shopify/customer_id",
    "Document": "document/hash",
}
_ETD = "select etd from kinds.purchase_orders where number = 'PO-1042'"
_INSPECTIONS = "select report_no, inspected_on, result from kinds.inspections order by 2"
# Each SKU's sales and stock in both channels, from the exports, and what is still to come, from the paperwork.
_COVER = """
    with units (sku, sold, held, ordered) as (
        select coalesce(l.sku, a.sku), l.quantity, 0, 0 from kinds.order_lines l
        left join kinds.listings a on a.e = l.listing
        union all select e, 0, stock, 0 from kinds.skus
        union all select a.sku, 0, f.sellable, 0 from kinds.fba_stock f join kinds.listings a on a.e = f.listing
        union all select sku, 0, 0, quantity from kinds.po_lines
        where not exists (select from kinds.receipts where po && part_of)
    )
    select s.code, round(sum(sold) / %(weeks)s, 1), sum(held), round(sum(held) * %(weeks)s / sum(sold), 1), sum(ordered)
    from units join kinds.skus s on s.e = units.sku where s.code is not null group by 1 order by 4
"""


def tell(admin: factstore.Admin, name: str) -> None:
    folder = factstore.home() / "demo"
    with _open(admin, name) as store:
        print(f"Larkspur Tableware is invented, and so are its files in {folder}.")
        files = _read_paperwork(store, folder / "paperwork")
        _ask_about_the_etd(store, files)
        _ask_about_the_goods(store, files)
        _ask_about_the_money(store, folder / "paperwork")
        _invent_a_value(store, folder / "paperwork" / "new-etd.eml")
        _load_exports(store, folder / "exports")
        store.transact(_names_of_kinds())
        print("\nHow many weeks will our stock last, and how much is ordered but not booked in?\n")
        columns = ["SKU", "sold a week", "in stock", "weeks of cover", "to come"]
        print_table(columns, store.query(_COVER, {"weeks": WEEKS}).rows)
        _list_for_review(store)
    program = shlex.quote(str(Path(sys.executable).with_name("factstore")))
    print(f"\nTo look around in a browser, and settle those:\n  {program} explore --review --store {name}")
    print("To connect an agent, such as Claude Code:")
    print(f"  claude mcp add factstore -- {program} mcp --store {name} --actor claude")


def _open(admin: factstore.Admin, name: str) -> factstore.Store:
    if name not in [store.name for store in admin.stores()]:
        admin.init(name)
        admin.saved_credential(name, _READER)
    with admin.connect(name) as store:
        if store.resolve([["fs/name", _READER]]) == [None]:
            raise factstore.FactstoreError(
                f"The store {name} is not a demo, so no invented facts go into it. Choose another with --store."
            )
    admin.install(name, "ecom-index", "payables", "skills")
    return factstore.connect(admin.saved_credential(name, _READER))


def _read_paperwork(store: factstore.Store, folder: Path) -> dict[int, str]:
    """Returns the name of the file behind each statement."""
    folder.mkdir(parents=True, exist_ok=True)
    files: dict[int, str] = {}
    documents = 0
    for paper in reversed([*papers(), *further_papers()]):
        (path := folder / paper.name).write_bytes(paper.content)
        if not paper.readings:
            continue
        found = factstore_documents.read(path, issued_at=paper.issued_at, timezone=FACTORY_ZONE)
        for document, statements in zip(found, paper.readings, strict=True):
            recorded = factstore_documents.record(store, document, statements)
            files |= {one.statement: paper.name for one in recorded.statements}
            documents += 1
    print(
        f"{documents} documents were read, mostly the newest first. Their {len(files)} statements are prepared ones,"
    )
    print("not a model's, and passed the same checks: a quote must be in its document, and state its value.")
    return files


def _ask_about_the_etd(store: factstore.Store, files: dict[int, str]) -> None:
    print(f"\nWhen does PO-1042 leave the factory?  {store.query(_ETD).rows[0][0]}")
    print(f"What did the paperwork say on 10 March?  {store.query(_ETD, known_at='2026-03-10').rows[0][0]}")
    [etd] = [value for value in store.entity(ORDER).values if value.a == "po/etd"]
    print(f"Who says so? Recorded by {etd.actor_name} in transaction {etd.tx}, on this evidence:\n")
    rows = [
        (
            said.get("v", etd.v),
            said["issued_at"].date(),
            files.get(said["statement"]),
            said["basis"],
            said.get("passage"),
        )
        for said in (*etd.notes["sources"], *etd.notes["other_values"])
    ]
    print_table(["ETD", "issued", "file", "basis", "passage"], rows)


def _ask_about_the_goods(store: factstore.Store, files: dict[int, str]) -> None:
    print("\nDid it pass inspection?\n")
    rows: list[tuple[Any, ...]] = []
    for number, day, result in store.query(_INSPECTIONS).rows:
        [verdict] = [
            value for value in store.entity(["qc/report_no", number]).values if value.a == "qc/result"
        ]
        source = verdict.notes["sources"][0]
        rows.append((day, result, files.get(source["statement"]), source.get("passage")))
    print_table(["inspected", "result", "file", "passage"], rows)

    print("\nWhat does each unit cost us, landed? (the tool landed_cost)\n")
    rows = [
        (line["sku"], *(part["amount"] for part in line["parts"]), f"{line['total']} {line['currency']}")
        for line in _run_tool(store, "landed_cost")["lines"]
    ]
    print_table(["SKU", "price", "freight", "duty", "fees", "total"], rows)


def _ask_about_the_money(store: factstore.Store, folder: Path) -> None:
    store.put({"trade_party/name": US, "trade_party/is_us": True})
    if not factstore_sync.sync(store, folder, timezone=FACTORY_ZONE).ok:
        raise factstore.FactstoreError(f"The invoices did not load. To see why: factstore sync {folder}")
    print("\nWhat do we owe whom? (two e-invoices and a bank statement were synced, with no model)\n")
    answer, rows = factstore_payables.owed(store), []
    for party in answer["parties"]:
        for invoice in party["invoices"]:
            paid = [
                f"{one['amount']} on {one['on']}, {one['sources'][0]}"
                for one in invoice.get("settled_by", ())
            ]
            figures = f"{invoice['open']} {party['currency']}", f"{invoice['total']}, {invoice['sources'][0]}"
            rows.append((party["party"], *figures, "; ".join(paid)))
    print_table(["party", "open", "invoiced", "paid"], rows)
    for one in answer["suggestions"]:
        print(
            f"For review: {one['payment']['text']} may pay {one['invoice']['number']}, but {one['reason']}."
        )


def _load_exports(store: factstore.Store, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, content in (files := exports()).items():
        (folder / name).write_bytes(content)
    report = factstore_catalogue.load(store, [folder / name for name in files])
    if not report.ok:
        raise factstore.FactstoreError(f"The exports did not load. To see why: factstore catalogue {folder}")
    rows = sum(file.rows_read for file in report.files)
    print(f"\n{len(files)} exports from Shopify, Amazon, the warehouse and QuickBooks have {rows} rows.")
    print("They were loaded and linked, without their personal columns.")
    for doubt in report.review:
        print(f"Not linked, for review: {doubt.entity[1]}, which is like {doubt.candidates[0]}.")


def _list_for_review(store: factstore.Store) -> None:
    found = factstore_review.queue(store, limit=3)
    print(f"\nWhat should a person check? These first, of {found['total']}:\n")
    for item in found["items"]:
        print(f"{item['entity']}, {item['a']}: {item.get('v_name', item['v'])}. {item['reason']}")


def _names_of_kinds() -> Iterator[dict[str, Any]]:
    for name, key in _KINDS.items():
        yield {"e": ["shape/name", name], "a": "shape/signature", "v": ["fs/ident", key]}


def _run_tool(store: factstore.Store, name: str) -> Any:
    tool = next(found.item for found in factstore.collect("register_tools") if found.item.name == name)
    return tool.run(factstore.ToolContext(store), tool.arguments())


def _invent_a_value(store: factstore.Store, mail: Path) -> None:
    invented = says(ORDER, "po/etd", "2026-03-29", "the new ETD for PO-1042 is 29 March 2026")
    print(f'\nAnd if a model invents a date, quoting "{invented["quote"]}"?')
    try:
        factstore_documents.record(store, factstore_documents.open_document(mail), [invented])
    except factstore_documents.StatementsRefused as refusal:
        print(f"Refused: {refusal.errors[0]['message']}")
    else:
        raise factstore.FactstoreError("The store accepted an invented quote. Please report this.")
