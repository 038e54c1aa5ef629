"""Near matches, measured on model-labelled pairs. docs/vocabulary.md quotes these figures."""

import csv
from pathlib import Path

import pytest

from factstore._vocabulary.similarity import Neighbours, Profile, compare


def pairs(file):
    lines = Path(__file__).with_name(file).read_text("utf-8").splitlines()
    return [
        (
            row["label"],
            Profile.of(row["registered"], row["registered_type"], row["registered_doc"]),
            Profile.of(row["new"], row["new_type"], row["new_doc"]),
        )
        for row in csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    ]


@pytest.mark.parametrize(
    ("file", "duplicates", "caught", "others", "false_alarms"),
    [("pairs.tsv", 90, 79, 99, 2), ("pairs_held_out.tsv", 30, 19, 30, 5)],
)
def test_recall_and_false_alarms(file, duplicates, caught, others, false_alarms):
    flagged = {"same": [], "different": []}
    for label, registered, new in pairs(file):
        flagged[label].append(bool(Neighbours([registered]).near(new)))
    assert (len(flagged["same"]), len(flagged["different"])) == (duplicates, others)
    assert sum(flagged["same"]) >= caught
    assert sum(flagged["different"]) <= false_alarms


@pytest.mark.parametrize("names_only", [False, True])
def test_the_index_finds_what_comparing_with_everything_would(names_only):
    profiles = {profile.ident: profile for _, *both in pairs("pairs.tsv") for profile in both}.values()
    neighbours = Neighbours(profiles, names_only=names_only)
    for new in profiles:
        expected = {old.ident for old in profiles if compare(new, old, names_only=names_only)}
        assert {match.ident for match in neighbours.near(new)} == expected


def test_odd_idents_match_only_themselves():
    profiles = [
        Profile.of(ident, "string", "?")
        for ident in ("_/_", "b/new", "a/_b", "1/2", "of/the", "x/y__z", "date/on")
    ]
    for profile in profiles:
        assert [match.ident for match in Neighbours(profiles).near(profile)] == [profile.ident]


@pytest.mark.parametrize(
    ("registered", "new", "is_near"),
    [
        (("po/etd", "date", "When it departs."), ("po/delayed_etd", "date", "The day after a delay."), True),
        (
            ("bill/total", "decimal", "The total of a bill."),
            ("bill/tax_total", "decimal", "The total tax of a bill."),
            False,
        ),
        (
            ("order/buyer", "ref", "The buyer who placed the order."),
            ("order/buyer_note", "string", "A note by the buyer who placed the order."),
            False,
        ),
    ],
)
def test_a_longer_name_is_near_unless_it_is_a_part_or_a_remark(registered, new, is_near):
    assert bool(compare(Profile.of(*new), Profile.of(*registered))) == is_near
