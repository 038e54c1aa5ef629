"""What becomes of a corrected memory when its correction goes."""

import pytest

from factstore_memory import forget
from support import fact

pytestmark = pytest.mark.factstore_packs("memory")


def test_forgetting_a_correction_brings_back_what_it_corrected(store, note, found):
    first = note("The port is 80")
    second = note("The port is 81", supersedes=[first])
    third = note("The port is 82", supersedes=[second])
    assert "restored" not in forget(store, second)
    assert found("port") == [third]
    assert (forget(store, third, dry_run=True)["restored"], found("port")) == ([first], [third])
    undo = forget(store, third)["tx"]
    assert found("port") == [first]
    store.revert(tx=undo)
    assert found("port") == [third]


def test_excising_or_reverting_a_correction_does_too(store, note, found, connect_as):
    first = note("The port is 80")
    second = note("The port is 81", supersedes=[first])
    assert found("port") == [second]
    connect_as("eraser", "excise").excise(second)
    assert found("port") == [first]
    note("The port is 82", supersedes=[first])
    store.revert(tx=store.head())
    assert found("port") == [first]


def test_one_that_a_release_left_hidden_comes_back_when_it_is_remembered(store, note, found):
    first = note("The port is 80")
    second = note("The port is 81", supersedes=[first])
    store.transact([fact(second, "memory/content", "The port is 81", op="retract")])
    assert (found("port"), note("The port is 80"), found("port")) == ([], first, [first])
