"""Random histories, after each step of which the kinds must equal the attributes' views."""

import os
import random
from collections import Counter
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

import factstore
from factstore._admin.kinds import list_kinds
from kinds_model import ROLES, merged_entities, rows_of
from support import fact, retraction, spec, write_pack

DECLARED = [
    spec("x/same_as", "ref"),
    spec("x/shape", unique="identity"),
    spec("x/needs", "ref", "many"),
    spec("x/about"),
    spec("file/hash", unique="identity"),
    spec("web/order", unique="identity"),
    spec("till/receipt", unique="identity"),
    spec("sale/total", "decimal"),
    spec("sale/buyer", "ref"),
]
OWN = [
    spec("boat/hull_no", unique="identity"),
    spec("boat/launched", "date"),
    spec("boat/crew", "ref", "many"),
    spec("boat/flags", cardinality="many"),
    spec("boat/sister", "ref"),
    spec("boat/afloat", "boolean"),
]
LATER = [spec("sale/paid_at", "instant"), spec("quay/total", "decimal"), spec("quay/label"), spec("boat/e")]
VALUES = {
    "string": ["red", "", "蓝", "long" * 700],
    "decimal": [Decimal("1.50"), Decimal(2), Decimal(-3)],
    "boolean": [True, False],
    "date": [date(2026, 1, 1), date(1999, 12, 31)],
    "instant": [datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 2, 1, 0, 0, 0, 1, UTC)],
}
KEYS = ["web/order", "till/receipt", "boat/hull_no"]


class History:
    """Each method is a step. One that the store refuses is as good as any."""

    def __init__(self, seed, store, owner, eraser, plain):
        self.chance, self.store, self.owner, self.eraser, self.plain = (
            random.Random(seed),
            store,
            owner,
            eraser,
            plain,
        )
        self.idents = [one["ident"] for one in DECLARED[5:] + OWN]
        self.later, self.written = list(LATER), [store.head()]

    def entity(self):
        return [self.chance.choice(KEYS), self.chance.choice("abcd")]

    def facts(self):
        attributes = self.store.attributes()
        for ident in self.chance.sample(self.idents, 3):
            of = attributes[ident]
            values = "abcdef" if of.unique == "identity" else VALUES.get(of.type) or [self.entity()]
            yield fact(self.entity(), ident, self.chance.choice(values))

    def held(self, *idents):
        rows = [
            (e, a, v) for a in idents for e, v in self.store.rows(f'select e, v from "{a}" order by 1, 2')
        ]
        return self.chance.sample(rows, min(1, len(rows)))

    def write(self):
        return self.store.transact(self.facts()).tx

    def claim(self):
        month = self.chance.randint(1, 4)
        facts = [*self.facts(), fact(self.entity(), "x/same_as", self.entity())][
            : self.chance.choice([3, 3, 4])
        ]
        return self.store.transact(facts, source=["file/hash", str(month)], issued_at=date(2026, month, 1)).tx

    def retract(self):
        return self.store.transact(retraction(*held) for held in self.held(*self.idents)).tx

    def merge(self):
        return self.store.transact([fact(self.entity(), "x/same_as", self.entity())]).tx

    def unmerge(self):
        return self.store.transact(retraction(*held) for held in self.held("x/same_as")).tx

    def revert(self):
        return self.owner.revert(tx=self.chance.choice(self.written[-5:])).tx

    def excise(self):
        for e, ident, _ in self.held(*self.idents, "x/same_as", "file/hash"):
            return self.eraser.excise(e, self.chance.choice([None, [ident], [ident]]))
        return None

    def register(self):
        if self.later:
            tx = self.store.register_attribute(self.later[-1] | {"distinct_from": self.idents}).tx
            self.idents.append(self.later.pop()["ident"])
            return tx
        return None

    def widen(self):
        ident = self.chance.choice(self.idents[4:])
        change = ("fs/unique", "identity") if ident == "quay/label" else ("fs/cardinality", "many")
        return self.owner.transact([fact(["fs/ident", ident], *change)]).tx

    def name_a_shape(self):
        shape = ["x/shape", self.chance.choice(["Boat", "Sale", "Big deal"])]
        return self.store.transact([fact(shape, "x/needs", ["fs/ident", self.chance.choice(self.idents)])]).tx

    def step(self):
        steps = [self.write] * 6 + [self.claim] * 3 + [self.merge] * 3 + [self.retract, self.revert] * 2
        step = self.chance.choice(
            [*steps, self.unmerge, self.excise, self.register, self.widen, self.name_a_shape]
        )
        with suppress(factstore.TransactError, factstore.RevertError, factstore.ExcisionError):
            if tx := step():
                self.written.append(tx)
                return step.__name__
        return None

    def merged(self, read):
        attributes = self.store.attributes()
        return merged_entities(
            read, {a: attributes[a] for a in [*self.idents, "x/same_as", "file/hash"]}, "x/same_as"
        )

    def compare(self, kinds, read):
        merged = self.merged(read)
        for kind in kinds:
            # By name, since a refresh in the background may add a column at any time.
            columns = ", ".join(f'"{column.name}"' for column in kind.columns)
            assert read(f'select e, {columns} from kinds."{kind.name}" order by e') == rows_of(kind, merged)
        return merged

    def compare_in_plain_sql(self, as_of):
        """It reads the stored rows however far behind they are."""
        self.plain.execute("select set_config('factstore.as_of', %s, false)", [str(as_of or "")])
        self.compare(
            list_kinds(self.plain)[0], lambda sql: list(map(list, self.plain.execute(sql, prepare=False)))
        )

    def compare_in_query(self, **time):
        kinds = self.store.kinds().values()
        merged = self.compare(kinds, lambda sql: self.store.query(sql, **time).rows)
        for kind in () if time else kinds:
            members = [values for values in merged.values() if kind.includes(values)]
            assert kind.count == len(members)
            assert set().union(*members) - {"x/same_as"} <= {column.attribute for column in kind.columns}


@pytest.mark.parametrize("seed", range(int(os.environ.get("FACTSTORE_TEST_SEEDS", "3"))))
def test_kinds_equal_the_attributes_views_under_random_writes(
    seed, store, connect_as, sql_as, factstore_admin, tmp_path
):
    kinds = {"sales": {"keys": ["web/order", "till/receipt"], "namespaces": ["sale"]}}
    factstore_admin.install(
        store.name, write_pack(tmp_path, "x", attributes=DECLARED, roles=ROLES, kinds=kinds)
    )
    store.register_attribute(OWN)
    history = History(
        seed, store, connect_as("boss", "owner"), connect_as("eraser", "excise"), sql_as("read-only")
    )
    taken, chance = Counter(), history.chance
    for _ in range(60):
        taken[history.step()] += 1
        history.compare_in_plain_sql(None)
        if chance.random() < 0.4:
            history.compare_in_plain_sql(chance.choice(history.written))
        if chance.random() < 0.25:
            history.compare_in_query(**chance.choice([{}, {}, {"as_of": chance.choice(history.written)}]))
    store.transact([fact(["boat/hull_no", "z"], "boat/hull_no", "z")], source=["file/hash", "z"])
    history.compare_in_query()
    history.compare_in_query(known_at=date(2026, chance.randint(2, 4), 2))
    assert factstore_admin.verify(store.name).ok
    assert len(taken) >= 6
