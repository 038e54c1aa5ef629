from decimal import Decimal

import pytest

from documents.quotes.tables import states
from factstore_documents._quotes import Source

FOUND = [
    ("a Total:\r\n   41,50 € b", "Total: 41,50 €", "Total:\r\n   41,50 €"),
    ("Total TTC\u202f: 41,50\xa0€", "Total TTC: 41,50€", None),
    ("Total41,50", "Total 41,50", None),
    ("the oﬃce’s “mug”", 'office\'s "mug"', "oﬃce’s “mug”"),
    ("Herr Mu\u0308ller, hallo", "Müller", "Mu\u0308ller"),
    ("Herr Müller, hallo", "Mu\u0308ller,", "Müller,"),
    ("ＰＯ－１０４２", "PO-1042", None),
    ("ship\u00adment\u200b due", "shipment due", None),
    ("the ship-\nment", "the shipment", None),
    ("the ship\u00ad\nment", "the shipment", None),
    ("the shipment", "the ship-\nment", None),
    ("> the ETD is\n> > 10 May", "ETD is 10 May", "ETD is\n> > 10 May"),
    ("> the ETD is\n> 10 May", "ETD is > 10 May", "ETD is\n> 10 May"),
    ("late — sorry", "late -- sorry", None),
    ("交期改到\n3月8号，谢谢", "交期改到3月8号, 谢谢", None),
    ("Total −5,00 €", "-5,00 €", "−5,00 €"),
    ("Gutschrift 45,00- heute", " 45,00- ", "45,00-"),
    ("cost (a+)+$ [x \\1", "(a+)+$ [x \\1", "(a+)+$ [x \\1"),
    ("Mug\t12\t4.20", "Mug 12 4.20", None),
    ("Mug\t12\t4.20", "Mug | 12 | 4.20", None),
    ("| Mug | 12 |", "Mug 12", "Mug | 12"),
    ("Pay **90.00** by *Friday*.", "Pay 90.00 by Friday.", None),
    ("Pay 90.00 now", "Pay **90.00** now", None),
    ("东⻛⻋业", "东风车业", None),
    ("USD500", "500", "500"),
    ("\ud83d icon Total 5", "Total 5", "Total 5"),
]
NOT_FOUND = [
    ("Total 41,50", "Total 41.50"),
    ("Total 41,50", "Total 4150"),
    ("Total 41,50", "total 41,50"),
    ("Total 1 5", "Total 15"),
    ("Total 15", "Total 1 5"),
    ("items 1, 5", "items 1,5"),
    ("items 1. 5", "items 1.5"),
    ("Total -5", "Total 5"),
    ("Total 5", "Total -5"),
    ("Total 5", "-5"),
    ("Total 5", "5-"),
    ("qty > 5", "qty 5"),
    ("10²", "102"),
    ("not able", "notable"),
    ("Total is due today", "Total ... today"),
    ("abc", "a.c"),
    ("abc", ".*"),
    ("a - b", " \u200b "),
    ("", "a"),
    ("SUBTOTAL 5", "TOTAL 5"),
    ("Sous-total 5", "total 5"),
    ("Total 50", "Total 5"),
    ("60*40", "6040"),
    ("Colour: ☐ red", "Colour: red"),
]


@pytest.mark.parametrize(("text", "quote", "passage"), FOUND)
def test_a_quote_is_found_at_its_place_in_the_original(text, quote, passage):
    assert [text[start:end] for start, end in Source(text).find(quote)] == [passage or text]


@pytest.mark.parametrize(("text", "quote"), NOT_FOUND)
def test_a_changed_quote_is_not_found(text, quote):
    assert Source(text).find(quote) == []


def test_longer_tokens_do_not_crowd_out_the_real_place():
    text = "SKU-1500 " * 300 + "Qty 50"
    assert len(Source(text).find("50")) == 1
    assert states(text, "50", "decimal", Decimal(50))


def test_names_wants_a_whole_token():
    source = Source("订单PO-1042已发货, PO-10431, IBAN DE89 3704 0044 0532 0130 00")
    tokens = ["PO-1042", "PO-1043", "1042", "DE89370400440532013000", "3704", "", ".*"]
    assert [token for token in tokens if source.names(token)] == ["PO-1042", "DE89370400440532013000"]


@pytest.mark.parametrize("filler", [0, 2000])
def test_nearest_shows_the_real_passage_with_whole_numbers(filler):
    lines = "".join(f"Line {n} of blue mugs\n" for n in range(filler))
    source = Source(f"{lines}The balance due is 12,480.00 USD.\n{lines}交期推迟到3月8号，请知悉。\n{lines}")
    assert "balance due is 12,480.00" in source.nearest("The balance due is 12")
    assert "12,480.00" in source.nearest("Balance due: 13,000.00 USD")
    assert "3月8号" in source.nearest("交期推迟到4月9号")
    assert source.nearest("ЖЖЖЖЖЖ") is None
    assert source.nearest(" ") is None


@pytest.mark.parametrize("unit", ["a", "1", "1 ", "1,", "a-", " ", "(", "一万", "\n>"])
def test_repetitive_text_does_not_make_the_search_quadratic(unit):
    """A backtracking search would not finish."""
    source = Source(unit * 100_000 + " b")
    assert source.find(unit * 900 + "c") == []
    assert not source.names(unit * 900 + "c")
    assert source.find("b") == [(len(source.text) - 1, len(source.text))]
