import random
from collections import Counter
from itertools import combinations

import pytest

from factstore_formats import Likeness, alike_keys, alike_names, key_likeness, name_likeness


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        *(("PO-1042", key, "SPELLING") for key in ("PO 1042", "po-01042", "P0-1042", "PO1042", "ＰＯ-1042")),
        *(("PO-1042", key, "PART") for key in ("1042", "PO-1042-B")),
        *(
            ("PO-1042", key, None)
            for key in ("PO-1043", "PO-10420", "SO-1042", "PO-1042/2", "PO-1042/credit", "--")
        ),
        ("PO-2026-014", "PO2026014", "SPELLING"),
        ("HEXI", "HEXIN", "TYPO"),
        ("PO-1/11", "PO-11/1", None),
        ("JUG-1.5L", "JUG-15L", None),
        ("ROW-I", "ROW-L", None),
        ("TSHIRT-BLACK-S", "TSHIRT-BLACK-M", None),
        ("TEE-12-X", "TEE-12-XL", None),
        ("7", "PO-7", None),
    ],
)
def test_keys(one, other, expected):
    assert key_likeness(one, other) == key_likeness(other, one) == (expected and Likeness[expected])


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        *(("Coolblue", name, "LEGAL_FORM") for name in ("Coolblue B.V.", "COOLBLUE BV", "Coolblue B. V.")),
        ("Coolblue", "Cool Blue", "SPELLING"),
        ("Coolblue", "Colblue Ltd", "TYPO"),
        ("Café Noir", "CAFE NOIR", "SPELLING"),
        ("Smith & Sons", "Smith and Sons Co.,Ltd.", "LEGAL_FORM"),
        ("Hexi Ceramics", "Ningbo Hexi Ceramics Co., Ltd.", "PART"),
        ("和熙陶瓷", "宁波和熙陶瓷有限公司", "PART"),
        ("和熙陶瓷一厂", "和熙陶瓷二厂", None),
        ("Ningbo Oak Trading Co., Ltd.", "Ningbo Hexi Trading Co., Ltd.", None),
        ("Northern Warehouse 11", "Northern Warehouse 12", None),
        ("Northern Warehouse", "Northern Warehouse 2", None),
        ("Harbour Growth Fund II", "Harbour Growth Fund III", None),
        ("Harbour Growth Fund", "Harbour Growth Fund II", None),
        ("Riverside Building A", "Riverside Building B", None),
        ("ABC Ltd", "ABD Ltd", None),
        ("The Company", "Limited", None),
    ],
)
def test_names(one, other, expected):
    assert name_likeness(one, other) == name_likeness(other, one) == (expected and Likeness[expected])


@pytest.mark.parametrize(
    ("alike", "judge", "most", "parts"),
    [
        (
            alike_keys,
            key_likeness,
            1,
            (["PO", "P0", "po", "", "TOTES", "TOTSE"], "- ", ["104", "0104", "105", ""], ["", "-B", "-C"]),
        ),
        (
            alike_names,
            name_likeness,
            3,
            (["Hexin", "Hexi", "Oak"], [" ", ""], ["Trade", "Trades", "2", ""], ["", " B.V.", " Ningbo"]),
        ),
    ],
)
def test_the_pairs_among_many_are_those_of_comparing_each_with_each(alike, judge, most, parts):
    for seed in range(200):
        chance = random.Random(seed)
        texts = sorted({"".join(map(chance.choice, parts)) for _ in range(6)})
        expected = {frozenset(pair): judge(*pair) for pair in combinations(texts, 2) if judge(*pair)}
        found = {frozenset(pair): likeness for *pair, likeness in alike(texts)}
        assert found.items() <= expected.items()
        crowded = Counter(
            text for pair, likeness in expected.items() if likeness is Likeness.PART for text in pair
        )
        for pair in expected.keys() - found.keys():
            assert (expected[pair], max(crowded[text] for text in pair) > most) == (Likeness.PART, True), pair


def test_a_series_and_a_family_give_no_pairs():
    family = ["MUG-12", "MUG-12-BLU", "MUG-12-RED"]
    assert list(alike_keys([*family, *(f"PO-{n}/{line}" for n in range(1, 120) for line in (1, 11))])) == []
    assert list(alike_names(f"Customer {n}" for n in range(500))) == []
