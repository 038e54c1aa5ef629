import re
import shlex
from pathlib import Path
from random import Random

import pytest

import factstore
from factstore_payables import owed
from factstore_sync import sync
from factstore_tables import ask
from money_support import book, invoice, line, naming, ofx, saved, totals, ubl, with_payables
from support import spec

GUIDE = Path(__file__).parents[2] / "docs" / "invoices.md"


def test_a_store_with_invoices_of_its_own_is_shown_the_way(store, store_name, cli):
    assert f"factstore install {store_name} payables" in cli("owed", "--store", store_name, code=1).err
    names = ("total", "supplier", "currency")
    store.register_attribute(
        [spec("invoice/number", unique="identity"), *(spec(f"invoice/{n}") for n in names)]
    )
    store.put(
        {
            "invoice/number": "7",
            "invoice/total": "12.50",
            "invoice/supplier": "Gorse",
            "invoice/currency": "EUR",
        }
    )
    cli("install", store_name, "payables")
    [advice] = owed(store)["warnings"]
    assert advice in " ".join(cli("doctor", store_name).out.split())
    for command in re.findall(r"factstore (move-attribute .*? --store \w+)", advice):
        cli(*command.split())
    store.put(line("-10", "GORSE invoice 7"))
    assert totals(store) == {"EUR": 2.5}
    assert "Not counted" not in str(owed(store)["warnings"])


@with_payables
def test_the_saved_questions(store, tmp_path):
    credit = ubl("C-1", root="CreditNote", nets=["25.00"], extra=naming("R-100"))
    sync(store, saved(tmp_path, a_xml=ubl(), b_xml=credit, c_xml=ubl("P-1", code=325)))
    store.put({"trade_contract/key": "Gorse/Rent", "trade_contract/fee": 300, "trade_contract/fee_months": 3})
    assert ask(store, "invoiced_by_party").rows == [["Birkholz Druck GmbH", "EUR", 2, 120]]
    assert ask(store, "tax_by_rate").rows == [["charged to us", "EUR", "S", 20, 100, 20]]
    assert ask(store, "contract_fees").rows[0][-1] == 1200


@with_payables
def test_one_number_on_two_documents_with_different_totals_is_said(store, tmp_path):
    sync(store, saved(tmp_path, a_xml=ubl(day="2026-03-09", nets=["10.00"]), b_xml=ubl()))
    assert (totals(store), "Documents give different amounts" in str(owed(store)["warnings"])) == (
        {"EUR": 12},
        True,
    )


@with_payables
def test_other_packs_learn_what_is_invoiced_and_paid_on_an_order(store):
    duty = {
        "trade_invoice_line/key": "T/1",
        "trade_invoice_line/passes_on": "duty",
        "trade_invoice_line/net": 70,
    }
    book(
        store,
        invoice("D-1", "300", order_number="PO-77", issued_on="2026-01-05"),
        line("-300", "BIRKHOLZ DRUCK D-1", "2026-01-08"),
        invoice("F-1", "1000", order_number="PO-77", prepaid="300"),
        line("-200", "NEWCO deposit PO-78"),
        duty | {"core/part_of": [invoice("T-1", "90", "Tern Freight", order_number="PO-77")]},
    )
    hook, given = factstore.plugin_manager().hook, {"store": store, "as_of": store.head()}
    [rows] = hook.payables_orders(order_numbers=["PO-77", "PO-78"], **given)
    assert [(row["order_number"], row["party"], row["invoiced"], row["paid"]) for row in rows] == [
        ("PO-77", "Birkholz Druck GmbH", 1000, 300),
        ("PO-77", "Tern Freight", 90, 0),
        ("PO-78", None, 0, 200),
    ]
    [[passed]] = hook.payables_passed_on(**given)
    assert (passed["amount"], passed["invoice"], passed["order_number"]) == (70, "T-1", "PO-77")


def test_the_guide_runs_as_written(cli, factstore_admin, monkeypatch, tmp_path):
    """Each block of output has the lines that the commands before it print, apart from IDs."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(GUIDE.parents[1] / "examples")
    printed, compared = [], 0
    try:
        for language, block in re.findall(r"```(sh|text)\n(.*?)```", GUIDE.read_text(), re.DOTALL):
            if language == "text":
                assert [
                    line for line in map(str.split, block.splitlines()) if " ".join(line) not in printed
                ] == []
                compared += 1
                continue
            commands = [shlex.split(line, comments=True) for line in block.splitlines()]
            printed = [
                "",
                *(line for words in commands if words[1] != "setup" for line in cli(*words[1:]).lines),
            ]
    finally:
        factstore_admin.drop("fernhill")
    assert compared >= 3


@with_payables
@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_files_and_reverts_gives_the_naive_balance(store, tmp_path, seed):
    """The model adds up each party's invoices, credit notes and named payments in the files that stand."""
    chance, files, payments = Random(seed), {}, []
    book(store)
    for party in ("Alder Studio", "Beech Works"):
        for number in ("R-100", "R-101", "R-1001"):
            net = chance.randrange(100, 900, 5)
            files[f"{party[0]}{number}_xml"] = (
                ubl(number, party, nets=[str(net)]),
                [(party, number, net * 6 // 5)],
            )
            if chance.random() < 0.4:
                credit = ubl(f"C{number}", party, nets=["50"], root="CreditNote", extra=naming(number))
                files[f"{party[0]}C{number}_xml"] = credit, [(party, None, -60)]
            for _ in range(chance.randrange(3)):
                payments.append(
                    (str(len(payments)), "2026-03-20", -chance.choice([30, 45]), party.upper(), number)
                )
    for name in "xyz":
        some = chance.sample(payments, len(payments) // 2)
        files[f"{name}_ofx"] = ofx(*some), some
    present = set()
    for name in chance.choices(list(files), k=22):
        path = tmp_path / ".".join(name.rsplit("_", 1))
        if name in present:
            store.revert(file=path)
            path.unlink()
        else:
            assert sync(store, saved(tmp_path, **{name: files[name][0]})).ok
        present ^= {name}
        billed = [one for name in present if name.endswith("xml") for one in files[name][1]]
        lines = {one for name in present if name.endswith("ofx") for one in files[name][1]}
        known = {(party.upper(), number) for party, number, _ in billed}
        wanted = sum(amount for *_, amount in billed) + sum(one[2] for one in lines if one[3:] in known)
        assert totals(store).get("EUR", 0) == wanted


@pytest.mark.factstore_packs("payables", "ecom-ops")
def test_an_orders_balance_counts_only_its_supplier(store):
    supplier = {"supplier/code": "OSIER", "supplier/name": "Osier Basket Works Co., Ltd."}
    order = {"po/number": "PO-77", "po/supplier": supplier, "po/total": 1000, "core/currency": "EUR"}
    freight = invoice("T-1", "90", "Tern Freight", order_number="PO-77")
    book(
        store, order, freight, line("-300", "OSIER BASKET WO deposit PO-77"), line("-90", "TERN FREIGHT T-1")
    )
    tool = next(one.item for one in factstore.collect("register_tools") if one.item.name == "order_balances")
    for _ in range(2):
        answer = tool.run(factstore.ToolContext(store), tool.arguments())
        assert (answer["totals"], "Tern Freight is not the supplier" in str(answer)) == ({"EUR": 700}, True)
        book(
            store, invoice("F-1", "1000", "Osier Basket Works", order_number="PO-77", issued_on="2026-04-01")
        )


@pytest.mark.factstore_packs("payables", "ecom-ops")
def test_a_deposit_from_a_mail_and_a_balance_from_the_bank_add_up(store):
    supplier = {"supplier/code": "OSIER", "supplier/name": "Osier Basket Works"}
    order = {"po/number": "PO-77", "po/supplier": supplier, "po/total": 1000, "core/currency": "EUR"}
    deposit = {
        "po_payment/key": "PO-77/deposit",
        "po_payment/amount": 300,
        "po_payment/paid_on": "2026-01-15",
    }
    book(store, deposit | {"core/part_of": [order], "core/currency": "EUR"})
    tool = next(one.item for one in factstore.collect("register_tools") if one.item.name == "order_balances")
    for thing, left in (
        (line("-500", "OSIER BASKET WORKS PO-77", "2026-03-20"), 200),
        (invoice("F-1", "1000", "Osier Basket Works", order_number="PO-77", prepaid="300"), 200),
        (line("-300", "OSIER BASKET WORKS PO-77", "2026-01-16"), 200),
    ):
        book(store, thing)
        answer = tool.run(factstore.ToolContext(store), tool.arguments())
        assert (answer["totals"], answer["warnings"]) == ({"EUR": left}, [])


def test_an_agents_attribute_of_another_type_does_not_block_the_ecom_packs(store, store_name, cli):
    store.register_attribute([spec("po/total"), spec("qc/remarks", "ref"), spec("po/remarks")])
    store.put({"e": "tmp:order", "po/total": "about 900"})
    for _ in range(2):
        assert "does without po/total, qc/remarks:" in cli("install", store_name, "ecom-ops").out
    store.put({"po/number": "PO-1", "po/total": "USD 12"})
    tool = next(one.item for one in factstore.collect("register_tools") if one.item.name == "order_balances")
    assert tool.run(factstore.ToolContext(store), tool.arguments())["orders"][0]["value"] is None
