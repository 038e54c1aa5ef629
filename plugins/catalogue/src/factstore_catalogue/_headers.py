"""What a column's header suggests that it holds. Each test takes the header as `words_of` gives it."""

import re
import unicodedata
from collections.abc import Callable

Test = Callable[[str], object]


def words_of(name: str) -> str:
    """ "Ship To - postalCode" as ship_to_postal_code."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"#$", " no", unicodedata.normalize("NFC", plain)))
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def _having(words: str, anywhere: str = "") -> Test:
    """`words` must stand whole. `anywhere` is for compounds, and for scripts that put no spaces."""
    return re.compile("|".join([rf"(?:^|_)(?:{'|'.join(words.split())})(?:_|$)", *anywhere.split()])).search


_DOCUMENT = "order|invoice|po|rma|lot|batch|serial|tracking|receipt|return|shipment|ticket|voucher|beleg"
_PRODUCT = "sku|asin|fnsku|upc|ean|gtin|isbn|barcode|mpn"

names_a_code = re.compile(
    rf"(?:^|_)(?:id|uuid|key|code|no|nr|num|number|ref|reference|zip|account|bin|{_PRODUCT}|order|invoice|po|rma"
    r"|lot|batch|serial|tracking|iban)_?\d?$|(?:nummer|konto|referenz)$|[号码]$|コード$"
).search
names_a_document = re.compile(
    rf"(?:^|_)(?:{_DOCUMENT})_?(?:id|no|nr|num|number|name|ref|reference|nummer)?$|(?:bestell|auftrags|rechnungs)_?n"
    r"|单号|發票|发票|注文番号"
).search
names_a_product = _having(rf"{_PRODUCT} item product article part variant", "artikel 货号 商品 品番")
# The code of something that many rows may speak of, as opposed to the row's own.
names_a_subject = _having(
    rf"{_PRODUCT} item product article part variant code zip bin account iban card customer client vendor supplier"
    " merchant member user employee payee payer store shop terminal branch creditor mandate",
    "artikel kunde konto 货号 商品 品番 账号 客户 コード",
)
names_its_own_id = re.compile(
    r"(?:(?:unique_)?(?:line|transaction|txn|trans|tx|record|entry|balance_transaction)_?|uu|fit|unique_)?id"
    r"|transaktions_?(?:code|id)|交易单号|交易号|交易订单号|(?:交易)?流水号"
).fullmatch
names_an_account = _having("account acct iban card compte cuenta conto rekening", "konto 账号 账户 卡号 口座")
names_a_line_number = re.compile(r"(?:line|position|pos|seq|row)$").search
# What tells two rows about one thing apart.
names_a_place = _having(
    "site warehouse location store shop branch bin shelf channel marketplace region period month week year",
    "^lager(?:ort)?$ standort filiale 仓库 倉庫 库位 门店 月份",
)
# What a later export may change in a record that is still the same.
names_a_state = _having(
    "status state stage category subcategory tags? labels? cleared reconciled flag notes? comments? info",
    "kategorie categorie categoria status 状态 分类",
)

names_a_quantity = _having("qty quantity count units weight menge stock", "(?:number|no|num)_of_ 数量")
names_a_rate = _having(
    "price rate avg average percent pct unit_cost each per kurs", "preis 单价 価格 价格 単価 汇率"
)
names_a_balance = _having(
    "balance bal solde bakiye egyenleg", "saldo kontostand zustatek 余额 餘額 残高 잔액 остаток"
)
names_a_fee = _having("fees? commission frais", "gebuhr 手续费 手数料")
names_money = _having(
    "amount amt montant importe importo bedrag belopp belop belob kwota castka valor monto summa tutar",
    "betrag umsatz(?!art) 金额 金額 금액 сумма",
)
names_a_debit = _having(
    "debits? dr debet debito withdrawals? withdrawn out outflow spent soll af cargos? addebiti uscite uttag ut"
    " debe saidas? borc obciazeni[ae] расход списание дебет",
    "ausgang ausgabe belastung lastschrift 支出 借方 出金 引出 支払 출금",
)
names_a_credit = _having(
    "credits? cr kredit credito deposits? (?:paid|money|amount|funds)_in ^in$ inflow received haben bij abonos?"
    " accrediti entrate insattning inn haber entradas? alacak uznani[ae] приход зачисление кредит",
    "eingang einnahme gutschrift 收入 贷方 存入 入金 預入 預り 입금",
)
_names_another_amount = _having(
    "price total subtotal cost tax net gross netto brutto", "(?:^|_)(?:on|per|min|max)_order$ preis 价格 価格"
)
names_a_sign = _having(
    "type direction sign indicator debit credit dr cr dc d_c soll haben s_h af bij typ tipo sens тип",
    "kennzeichen 收_?支 借_?贷",
)
names_a_currency = _having(
    "currency ccy cur devise moneda moeda divisa munt waluta", "wa?e?hrung valutakod 币种 货币 通貨"
)

names_a_time = re.compile(
    r"(?:^|_)(?:date|time|timestamp|day|created|updated|booked|posted|processed|completed|fecha|data|dato)(?:_|$)|_(?:at|on)$"
    r"|datum|buchungstag|日期|日付|时间|日時"
).search
# A date that is planned, or that moves, as opposed to when the thing happened.
names_a_side_date = _having(
    "due et[ad] expected estimated planned expir[a-z]+ updated modified changed last next since until valid birth"
    " value valeur valor interest exported",
    "valuta wertstellung rentedatum fallig 更新 到期 交期",
)


def names_an_amount(words: str) -> bool:
    tests = (names_a_quantity, names_money, names_a_balance, names_a_fee, _names_another_amount)
    return any(test(words) for test in tests)


def is_lasting(words: str) -> bool:
    """Whether a later export of the same record would keep the value."""
    return not names_a_state(words) and not names_a_side_date(words)


def changes_amounts(words: str) -> bool:
    """Whether a column that a mapping doesn't know of may change what the amounts mean, or whose they are."""
    tests = (names_a_sign, names_a_currency, names_a_debit, names_a_credit, names_money, names_an_account)
    return any(test(words) for test in tests)
