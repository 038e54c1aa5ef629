"""Seeded: a value written in a usual way is read back, and nothing else is."""

import unicodedata
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random

from documents.quotes.tables import states
from factstore_documents._quotes import Context, Source

NOTATIONS = [(",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("'", "."), ("", "."), ("", ",")]
DATE_FORMS = [
    "{0:%Y-%m-%d}",
    "{0:%B} {0.day}, {0.year}",
    "{0.day} {0:%b} {0.year}",
    "{0:%d-%b-%y}",
    "{0.year}年{0.month}月{0.day}日",
    "{0:%d.%m.%Y}",
    "{0.day}-{0.month}-{0.year}",
]


def found(source, place, kind, value, context=None):
    return source.reading(place, value, kind=kind, context=context or Context()).found


def any_part(random, start, end):
    return tuple(sorted(random.sample(range(start, end + 1), 2)))


def test_an_amount_is_read_whole_and_no_part_of_it_states_another():
    random = Random(1)
    for _ in range(200):
        amount = Decimal(random.randrange(1, 10 ** random.randint(2, 10)) * random.choice([1, 1, -1])).scaleb(
            -2
        )
        group, point = random.choice(NOTATIONS)
        written = f"{amount:,}".translate({ord(","): group, ord("."): point})
        source = Source(random.choice(["Total: {} €", "Total EUR {}\nThanks", "合计{}元"]).format(written))
        assert found(source, (0, len(source.text)), "decimal", amount) == [str(amount)], source.text
        part = any_part(random, 0, len(source.text))
        assert set(found(source, part, "decimal", amount)) <= {str(amount)}, (source.text, part)


def test_a_date_is_read_whole_and_no_part_of_it_states_another():
    random, context = Random(2), Context(datetime(2026, 3, 1, tzinfo=UTC), day_first=True)
    for _ in range(200):
        day = date(2000, 1, 1) + timedelta(random.randrange(15_000))
        source = Source(f"Due: {random.choice(DATE_FORMS).format(day)}.")
        whole, part = (0, len(source.text)), any_part(random, 0, len(source.text))
        assert found(source, whole, "date", day, context) == [str(day)], source.text
        assert set(found(source, part, "date", day, context)) <= {str(day)}, (source.text, part)
        assert found(source, whole, "decimal", 1) == [], source.text


def test_no_part_of_an_identifier_is_one():
    random = Random(3)
    for _ in range(200):
        code = random.choice("-/_.").join(["INV", str(random.randrange(9999)), f"B{random.randrange(999)}"])
        text = random.choice(["Invoice {}.", "发票{}已开", "({})"]).format(code)
        part = code[slice(*any_part(random, 0, len(code)))]
        assert states(text, text, "identifier", code)
        assert Source(text).names(part) == (part == code), (text, part)


def test_a_quote_survives_rewrapping_and_unicode_forms():
    random, words = (
        Random(4),
        ["Müller", "oﬃce", "été", "PO-1042", "４１", "交期", "€", "(net)", "한국", "a,"],
    )
    for _ in range(200):
        chosen = random.choices(words, k=40)
        form = random.choice(["NFC", "NFD", "NFKC"])
        spaced = [
            unicodedata.normalize(form, w) + random.choice([" ", "\r\n", "\xa0", "\n> ", " \t"])
            for w in chosen
        ]
        first, last = any_part(random, 0, len(chosen))
        start = len("".join(spaced[:first]))
        end = start + len("".join(spaced[first:last]).rstrip("\r\n\xa0> \t"))
        assert (start, end) in Source("".join(spaced)).find(" ".join(chosen[first:last]))


def test_no_text_makes_a_reading_fail():
    random = Random(5)
    pieces = [
        *"0123456789 \n.,-/:()'$€¥%#x年月日号万千十零两块元点²İıſK\u0301\u200b\ud83d\0",
        "May",
        "2026",
        "pm",
        " mıl",
    ]
    values = {
        "decimal": Decimal("1E+999"),
        "date": date.max,
        "instant": datetime.max.replace(tzinfo=UTC),
        "string": "\\(",
        "identifier": "[",
    }
    context = Context(datetime.min.replace(tzinfo=UTC))
    for _ in range(300):
        text = "a" + "".join(random.choices(pieces, k=random.randint(1, 30))) + "z"
        source = Source(text)
        assert source.find(text) == [(0, len(text))] or "\u0301" in text
        for kind, value in values.items():
            assert not source.reading((0, len(text)), value, kind=kind, context=context).readable
