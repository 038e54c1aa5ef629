from datetime import date, datetime
from decimal import Decimal

import pytest

from documents.quotes.tables import NATIVE, TABLES, read_table
from factstore_documents._quotes import Context, Source


@pytest.mark.parametrize("kind", NATIVE)
def test_model_labelled_cases(kind):
    cases = read_table(TABLES / f"{kind}.txt")
    assert {case.accepted for case in cases} == {True, False}
    assert [case for case in cases if case.outcome() != case.accepted] == []


@pytest.mark.parametrize(
    ("text", "kind", "value", "found"),
    [
        ("Total TTC : 41,50 € or -3 €", "decimal", Decimal(4150), ["41.50", "-3"]),
        ("1.2万", "decimal", Decimal("NaN"), ["12000"]),
        ("Due 8-9-2022", "date", date(2022, 1, 1), ["2022-09-08", "2022-08-09"]),
        ("See PO-10421 and PO-10421", "identifier", "PO-1042", ["PO-10421"]),
        ("Total 5 €", "string", "USD", ["EUR"]),
    ],
)
def test_a_refusal_says_what_the_quote_does_state(text, kind, value, found):
    reading = Source(text).reading((0, len(text)), value, kind=kind, context=Context())
    assert (reading.readable, reading.found) == (False, found)


def test_misuse_is_an_error_and_not_a_refusal():
    source = Source("Total 5")
    with pytest.raises(ValueError, match="not a place"):
        source.reading((3, 99), 5, kind="decimal", context=Context())
    with pytest.raises(TypeError, match="native value"):
        source.reading((0, 7), datetime.fromisoformat("2026-05-10"), kind="instant", context=Context())
