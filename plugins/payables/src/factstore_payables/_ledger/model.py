"""The things in a ledger."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from .rates import Rates

ZERO = Decimal(0)
NO_BANK = "{} may be no bank statement: if it is, give its mapping statement.is_bank = true"


@dataclass(eq=False, slots=True)
class Party:
    """Parties of one `family` have the same name but for the legal form, or the same VAT or register number.

    Their balances stay apart until someone merges them, but a payment to one may settle the other's invoice.
    """

    e: int | None
    name: str
    other_names: Sequence[str] = ()
    ids: Sequence[str] = ()
    ibans: Sequence[str] = ()
    is_us: bool = False
    family: int = 0


class Share(NamedTuple):
    """The part of a payment or of a credit that reduced what is open on an invoice."""

    of: "Payment | Invoice"
    amount: Decimal
    how: str


@dataclass(eq=False, slots=True)
class Invoice:
    """Amounts are what the buyer owes, so a credit note's are below zero. `party` is the side that is not us."""

    e: int
    key: str
    number: str
    number_key: tuple[str, ...]
    type: str
    issuer: Party
    buyer: Party | None
    party: Party
    issued_on: date | None
    due_on: date | None
    currency: str | None
    total: Decimal
    open: Decimal
    said_paid: Decimal  # what it says was paid, less the payments that were found for that
    written_off: Decimal
    order_number: str | None
    contract_number: str | None
    payment_reference: str | None
    preceding: Sequence[str]
    payee_ibans: Sequence[str]
    is_ours: bool = False  # we issued it
    successors: Sequence["Invoice"] = ()  # that count in its place, or that take all of its credit
    replaces: Sequence["Invoice"] = ()
    is_replaced: bool = False
    shares: list[Share] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.type.replace('_', ' ')} {self.number} of {self.issuer.name}"

    @property
    def place(self) -> tuple[date, str]:
        """Oldest first, whatever the order of loading."""
        return self.issued_on or date.max, self.key

    def reduce(self, by: "Payment | Invoice", amount: Decimal, how: str) -> None:
        self.open -= amount
        self.shares.append(Share(by, amount, how))


@dataclass(eq=False, slots=True)
class Source:
    """Where some payments come from: the statements of one layout or format, or documents."""

    name: str
    amount_attribute: str
    doubt: str | None = None  # why its lines are only suggested
    is_presumed: bool = False  # nothing but its debits says that it is a bank's
    is_document: bool = False
    is_on_orders: bool = False  # another pack's records of what was paid on each order
    includes_fees: bool | None = None  # in its lines' amounts, where its format or its mapping says so
    balances_include_fees: bool | None = None  # the same, as far as its running balances show

    @property
    def is_bank(self) -> bool:
        return self.doubt is None


class Link(NamedTuple):
    """The invoices that a payment names, and by what: person, number, order or contract."""

    invoices: Sequence[Invoice]
    by: str


@dataclass(eq=False, slots=True)
class Payment:
    """A bank line, or a payment that a document reports. Money that left us is below zero."""

    source: Source
    e: int
    key: str
    day: date | None
    amount: Decimal
    currency: str | None
    account: str | None
    text: str
    counterparty: str | None = None
    fee: Decimal = ZERO  # what the bank charged for it
    likely_currency: str | None = None  # its account's, where it has none
    original: tuple[Decimal, str] | None = None  # before the bank converted it
    families: Collection[int] = ()  # that it names beyond doubt
    link: Link | None = None
    doubts: Sequence[tuple[Invoice, str]] = ()
    not_for: Collection[int] = ()  # invoices that a person has ruled out
    copies: Sequence["Payment"] = ()  # the same payment in other sources
    is_applied: bool = False
    deposit: Decimal | None = None  # what is left for its order's later invoices, in their currency
    excess: Decimal | None = None  # what is left for invoices that the store seems to lack

    @property
    def place(self) -> tuple[date, str]:
        return self.day or date.max, self.key

    @property
    def booked(self) -> Decimal:
        """With the fee, as another format may give the line. It holds once fees are taken out of the amounts."""
        return self.amount - self.fee

    @property
    def wording(self) -> str:
        return " | ".join(filter(None, [self.counterparty, self.text.strip()]))

    def precedes(self, invoice: Invoice) -> bool:
        return bool(self.day and invoice.issued_on and self.day < invoice.issued_on)

    def toward(self, invoice: Invoice) -> Decimal:
        """Above zero if it goes from the invoice's buyer to its seller."""
        return self.amount if invoice.is_ours else -self.amount


class Suggestion(NamedTuple):
    payment: Payment
    invoice: Invoice
    reason: str


@dataclass
class Ledger:
    as_of: int
    rates: Rates
    parties: dict[int, Party] = field(default_factory=dict)
    invoices: list[Invoice] = field(default_factory=list)  # oldest first
    payments: list[Payment] = field(default_factory=list)
    settles: dict[int, list[int]] = field(default_factory=dict)  # what people have matched
    sides: dict[Payment, tuple[Party | None, Party | None]] = field(default_factory=dict)  # payee and payer
    us: Collection[int] = ()  # families
    warnings: list[str] = field(default_factory=list)

    @property
    def counted(self) -> list[Invoice]:
        return [invoice for invoice in self.invoices if not invoice.is_replaced]

    def warn(self, what: str, names: Sequence[str], advice: str = "") -> None:
        """One warning for all of a kind, with a few of them by name."""
        if names:
            more = f" and {len(names) - 3:,} more" if names[3:] else ""
            self.warnings.append(f"{what}: {'; '.join(names[:3])}{more}. {advice}".strip())
