"""The commands. Every run of the CLI imports this module, so their work is imported late."""

import sys
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from factstore import FactstoreError
from factstore.cli import (
    ActorOption,
    AsOfOption,
    JsonOption,
    StoreOption,
    open_store,
    print_json,
    print_table,
    printable,
)

PartyArgument = Annotated[str | None, typer.Argument(metavar="[PARTY]", help="A name, or a part of one.")]
OnOption = Annotated[
    str | None,
    typer.Option(metavar="DAY", help="As things stood on this day, without later invoices and payments."),
]
LimitOption = Annotated[int, typer.Option(metavar="N", min=0, help="How many invoices to list.")]

_DIRECTIONS = {"we_owe": "We owe", "owed_to_us": "Owed to us"}


def owed(
    party: PartyArgument = None,
    store: StoreOption = None,
    on: OnOption = None,
    currency: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="Also add the totals in this currency, at recorded rates."),
    ] = None,
    limit: LimitOption = 100,
    as_of: AsOfOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what we owe and are owed, by party and currency, with ageing and sources.

    \b
    Example:
      factstore owed --store acme
      factstore owed linden --store acme
    """
    from . import _owed

    with open_store(store, kind="read-only") as opened:
        answer = _owed.owed(opened, party=party, on=on, currency=currency, as_of=as_of, limit=limit)
    if as_json:
        return print_json(answer)
    _print_totals(answer)
    if converted := answer.get("converted"):
        sums = [
            f"{_DIRECTIONS[side].lower()} {converted[name]}"
            for side, name in _SUMS
            if converted[name] is not None
        ]
        rates = "".join(f"; {key} at {rate}" for key, rate in converted["rates"].items())
        print(f"In {converted['currency']}: {', '.join(sums) or 'no sum'}{rates}")
    for direction, title in _DIRECTIONS.items():
        if rows := [row for row in answer["parties"] if row["direction"] == direction]:
            ages = [age for age in _owed.AGES if any(age in row["ageing"] for row in rows)]
            _print_section(
                [title, "currency", "open", *(age.replace("_", " ") for age in ages)],
                [
                    [
                        row["party"],
                        row["currency"],
                        row["open"],
                        *(row["ageing"].get(age, "") for age in ages),
                    ]
                    for row in rows
                ],
            )
            _print_section(
                _INVOICE_COLUMNS, [_invoice_row(row | one) for row in rows for one in row["invoices"]]
            )
    _print_more(sum(row["more_invoices"] for row in answer["parties"]))
    _print_doubts(answer, store)
    return _print_warnings(answer)


_SUMS = ("we_owe", "total"), ("owed_to_us", "owed_to_us")
_INVOICE_COLUMNS = ["party", "number", "due", "total", "open", "currency", "source", "less"]


def _invoice_row(invoice: Mapping[str, Any]) -> list[object]:
    less = [
        f"{invoice[name]} ({name.replace('_', ' ')})"
        for name in ("says_paid", "written_off")
        if name in invoice
    ]
    less += [
        f"{share['amount']} ({share.get('on') or share.get('number')}, {_source(share)})"
        for share in invoice.get("settled_by", ())
    ]
    number = invoice["number"] + (
        "" if invoice["type"] == "invoice" else f" ({invoice['type'].replace('_', ' ')})"
    )
    amounts = [invoice[name] for name in ("total", "open", "currency")]
    return [invoice["party"], number, invoice.get("due_on", ""), *amounts, _source(invoice), "; ".join(less)]


def _source(cited: Mapping[str, Any]) -> str:
    basis = f" ({cited['basis']})" if "basis" in cited else ""
    rate = cited.get("how", "").partition(", ")[2]
    return ", ".join([*cited.get("sources", ()), *filter(None, [rate])]) + basis


def _print_totals(answer: Mapping[str, Any]) -> None:
    for title, name in ("We owe", "totals"), ("Owed to us", "owed_to_us"):
        amounts = ", ".join(f"{amount} {currency}" for currency, amount in answer[name].items() if amount)
        print(f"{title}: {amounts or 'nothing'}")
    if ends := answer.get("statements_to"):
        print(printable("Bank lines up to: " + ", ".join(f"{day} ({name})" for name, day in ends.items())))


def _print_section(columns: list[str], rows: list[list[object]]) -> None:
    if rows:
        print()
        print_table(columns, rows)


def _print_more(count: int) -> None:
    if count:
        print(f"and {count:,} more invoices, which the totals count. Name a party, or raise --limit.")


def _print_doubts(answer: Mapping[str, Any], store: str | None) -> None:
    _print_section(
        ["paid with no invoice named", "payment", "on", "amount", "text"],
        [
            [row["party"], one["e"], one.get("on", ""), one["payment"], one["text"]]
            for row in answer["parties"]
            for one in row.get("unmatched_payments", ())
        ],
    )
    rows = []
    for one in answer["suggestions"]:
        payment, invoice = one["payment"], one["invoice"]
        line = f"{payment.get('on', '')} {payment['payment']} {payment['text']}"
        rows.append(
            [payment["e"], line, invoice["e"], f"{invoice['party']} {invoice['number']}", one["reason"]]
        )
    _print_section(["payment", "", "may settle", "", "but is not counted, since"], rows)
    if rows:
        more = f"There are {answer['more_suggestions']:,} more. " * bool(answer["more_suggestions"])
        print(f"{more}To decide: factstore review{f' --store {store}' if store else ''}")


def _print_warnings(answer: Mapping[str, Any]) -> None:
    for warning in answer["warnings"]:
        print(f"warning: {printable(warning)}", file=sys.stderr)


def due(
    party: PartyArgument = None,
    store: StoreOption = None,
    within: Annotated[
        int | None,
        typer.Option(metavar="DAYS", min=0, help="Only up to so many days ahead, and what is overdue."),
    ] = None,
    on: OnOption = None,
    limit: LimitOption = 100,
    as_of: AsOfOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show open invoices by due date, and when contracts need notice, renew or end.

    \b
    Example:
      factstore due --within 30 --store acme
    """
    from . import _due

    with open_store(store, kind="read-only") as opened:
        answer = _due.due(opened, within=within, party=party, on=on, as_of=as_of, limit=limit)
    if as_json:
        return print_json(answer)
    _print_totals(answer)
    _print_section(
        ["", *_INVOICE_COLUMNS],
        [
            ["pay" if one["direction"] == "we_owe" else "collect", *_invoice_row(one)]
            for one in answer["invoices"]
        ],
    )
    _print_more(answer["more_invoices"])
    names = ("on", "what", "party", "contract", "term_ends_on")
    _print_section(
        ["on", "what", "party", "contract", "term ends", "source"],
        [[*(one.get(name, "") for name in names), _source(one)] for one in answer["contracts"]],
    )
    return _print_warnings(answer)


def settle(
    payment: Annotated[
        int, typer.Argument(metavar="PAYMENT", help="A payment's or bank line's ID, as `owed` shows it.")
    ],
    invoice: Annotated[int, typer.Argument(metavar="INVOICE", help="The invoice's ID.")],
    store: StoreOption = None,
    actor: ActorOption = None,
    no: Annotated[bool, typer.Option("--no", help="It does not pay that invoice.")] = False,
) -> None:
    """Say that a payment settles an invoice, or doesn't, whatever its reference says.

    \b
    Example:
      factstore settle 812 640 --store acme
    """
    from ._deciding import decide

    with open_store(store, actor) as opened:
        print(printable(decide(opened, payment, invoice, settles=not no)))


def our_company(
    name: Annotated[str, typer.Argument(metavar="NAME", help="As invoices spell it.")],
    store: StoreOption = None,
    actor: ActorOption = None,
    no: Annotated[bool, typer.Option("--no", help="Take the mark off again.")] = False,
) -> None:
    """Mark a party as our company, so that its invoices count as owed to us. Repeat it for each of its names.

    \b
    Example:
      factstore our-company "Fernhill Consulting Ltd" --store acme
    """
    from ._pack import require_pack

    with open_store(store, actor) as opened:
        require_pack(opened)
        if not name.strip():
            raise FactstoreError("Give the company's name.")
        [known] = opened.resolve([["trade_party/name", name.strip()]])
        opened.put({"trade_party/name": name.strip(), "trade_party/is_us": not no})
    news = "" if known else " No invoice has exactly that name yet."
    print(printable(f"{name.strip()} is {'not ' * no}marked as our company.{news}"))
