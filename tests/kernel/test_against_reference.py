"""Random histories, compared with the naive fold in reference.py."""

import random
import secrets
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

import factstore
from reference import Reference, Rejected
from support import fact, spec

SPECS = [
    spec("x/key", unique="identity"),
    spec("x/alias", "decimal", "many", "identity"),
    spec("x/text"),
    spec("x/tag", cardinality="many"),
    spec("x/amount", "decimal"),
    spec("x/flag", "boolean"),
    spec("x/due", "date"),
    spec("x/seen", "instant"),
    spec("x/parent", "ref"),
    spec("x/friend", "ref", "many"),
]
DECIMALS = [Decimal("1"), Decimal("1.0"), Decimal("2.5")]
VALUES = {
    "x/key": ["a", "b", "c", "d"],
    "x/text": ["", "p", "long" * 1000],
    "x/tag": ["p", "q", "r"],
    "x/alias": DECIMALS,
    "x/amount": DECIMALS,
    "x/flag": [True, False],
    "x/due": [date(2026, 1, 1), date(1999, 12, 31)],
    "x/seen": [datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 1, 1, 0, 0, 0, 1, UTC)],
}
NAMED = [*(("x/key", key) for key in "abcd"), ("x/alias", DECIMALS[1]), "tmp:a"]


class StoreAgainstFold(RuleBasedStateMachine):
    def __init__(self, admin, outcomes):
        super().__init__()
        self.admin, self.outcomes, self.name = admin, outcomes, f"test_{secrets.token_hex(6)}"
        admin.init(self.name, bare=True)
        self.store = factstore.connect(admin.actor(self.name, "writer").dsn)
        self.eraser = factstore.connect(admin.actor(self.name, "eraser", kind="excise").dsn)
        self.transactions = [self.store.register_attribute(SPECS).tx]
        self.reference = Reference(SPECS)
        self.entities = []

    def teardown(self):
        try:
            self.compare_stats()
            self.compare_views(None)
        finally:
            self.store.close()
            self.eraser.close()
            self.admin.drop(self.name)

    def draw_fact(self, data):
        entities = st.sampled_from(NAMED + self.entities)
        held = sorted(self.reference.current(), key=repr)
        shape = data.draw(
            st.sampled_from(["assert"] * 6 + ["retract held", "replace held", "retract", "was"])
        )
        if held and shape.endswith("held"):
            e, a, v = data.draw(st.sampled_from(held))
        else:
            e, a, v = data.draw(entities), data.draw(st.sampled_from(SPECS))["ident"], None
        values = st.sampled_from(VALUES[a]) if a in VALUES else entities
        if shape == "retract held" and v is not None:
            return fact(e, a, v, op="retract")
        more = (
            {"op": "retract"}
            if shape == "retract"
            else {"was": data.draw(st.none() | values)}
            if shape == "was"
            else {}
        )
        return fact(e, a, data.draw(values), **more)

    @rule(data=st.data(), sizes=st.lists(st.integers(1, 5), min_size=1, max_size=4))
    def transact(self, data, sizes):
        for size in sizes:
            self.transact_once([self.draw_fact(data) for _ in range(size)])

    def transact_once(self, facts):
        try:
            planned = self.reference.plan(facts)
        except Rejected:
            with pytest.raises(factstore.TransactError):
                self.store.transact(facts)
            self.outcomes["rejected"] += 1
            return
        result = self.store.transact(facts)
        assert (result.tx is None) == (not planned)
        ids = result.tempids | {
            tuple(found["lookup"]): found["e"] for found in result.lookups if found["created"]
        }
        before = len(self.reference.log)
        self.reference.commit(planned, ids, result.tx)
        assert Counter((f.e, f.a, f.v, result.tx, f.op) for f in result.facts) == Counter(
            self.reference.log[before:]
        )
        self.entities += [e for name, e in ids.items() if name != "tmp:tx"]
        self.transactions += [result.tx] if result.tx else []
        self.outcomes.update(f.op for f in result.facts)

    @precondition(lambda self: self.entities)
    @rule(data=st.data(), attributes=st.sampled_from([None, ["x/key"], ["x/parent", "x/tag"]]))
    def excise(self, data, attributes):
        e = data.draw(st.sampled_from(self.entities))
        if self.reference.excise(e, attributes):
            self.transactions.append(self.eraser.excise(e, attributes))
            self.outcomes["excised"] += 1
        else:
            with pytest.raises(factstore.ExcisionError):
                self.eraser.excise(e, attributes)

    @precondition(lambda self: len(self.transactions) > 8)
    @rule(ident=st.sampled_from(["x/text", "x/parent"]))
    def make_many(self, ident):
        self.store.transact([fact(["fs/ident", ident], "fs/cardinality", "many")])
        self.reference.specs[ident]["cardinality"] = "many"

    @rule(data=st.data())
    def look_back(self, data):
        self.compare_views(data.draw(st.sampled_from(self.transactions)))

    def compare_views(self, as_of):
        held = self.reference.current(as_of)
        logged = [row for row in self.reference.log if as_of is None or row[3] <= as_of]
        for a in self.reference.specs:
            rows = self.store.query(f'select e, v, tx from "{a}"', as_of=as_of).rows
            assert Counter(map(tuple, rows)) == Counter(
                (e, v, tx) for (e, b, v), tx in held.items() if b == a
            )
            rows = self.store.query(f'select e, %s, v, tx, op from history."{a}"', [a], as_of=as_of).rows
            assert Counter(map(tuple, rows)) == Counter(row for row in logged if row[1] == a)
        rows = self.store.query("select e, a, tx from facts where a like 'x/%'", as_of=as_of).rows
        assert Counter(map(tuple, rows)) == Counter((e, a, tx) for (e, a, _), tx in held.items())
        for e in self.entities[:3]:
            if as_of is None or e <= as_of:
                values = self.store.entity(e, as_of=as_of, history=True).values
                assert Counter((e, v.a, v.v, v.tx, v.op) for v in values) == Counter(
                    r for r in logged if r[0] == e
                )
        feed = [
            (f.e, f.a, f.v, t.tx, f.op) for t in self.store.changes(limit=1000).transactions for f in t.facts
        ]
        assert Counter(row for row in feed if row[1].startswith("x/")) == Counter(self.reference.log)

    @rule()
    def compare_stats(self):
        stats = self.store.stats(limit=1000)
        assert self.admin.verify(self.name).faults == []
        shapes = {signature.id: tuple(signature.attributes) for signature in stats.signatures}
        assert self.reference.stats() == {
            "usage": {usage.ident: (usage.entities, usage.values) for usage in stats.attributes},
            "signatures": {shapes[signature.id]: signature.entities for signature in stats.signatures},
            "refs": {
                (ref.attribute, shapes[ref.source], shapes[ref.target]): ref.count for ref in stats.refs
            },
        }


def test_the_store_equals_the_fold_of_its_log(factstore_admin):
    outcomes = Counter()
    seeded = settings(
        max_examples=10,
        phases=[Phase.generate],  # shrinking would make a store for each try
        stateful_step_count=40,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: StoreAgainstFold(factstore_admin, outcomes), settings=seeded)
    assert min(outcomes[kind] for kind in ("assert", "retract", "rejected", "excised")) >= 5, outcomes


def test_large_calls_about_old_entities_equal_the_fold_too(factstore_admin):
    """Such a call is compared with the store in another way than a small one."""
    chance, outcomes, keys = random.Random(1), Counter(), [("x/key", str(n)) for n in range(40)]
    idents = [spec["ident"] for spec in SPECS if spec["ident"] not in ("x/key", "x/alias")]

    def facts_about(e):
        for a in chance.sample(idents, 6):
            values = VALUES.get(a, keys[:3])
            for v in chance.sample(values, chance.choice([1, 1, 2]) if a in ("x/tag", "x/friend") else 1):
                yield fact(e, a, v, op=chance.choice(["assert", "assert", "retract"]))

    machine = StoreAgainstFold(factstore_admin, outcomes)
    try:
        machine.transact_once([fact(key, "x/flag", True) for key in keys])
        for turn in range(6):
            newcomer = fact(("x/key", f"new {turn}"), "x/parent", keys[turn])
            machine.transact_once([newcomer, *(f for key in keys for f in facts_about(key))])
    finally:
        machine.teardown()
    assert outcomes["rejected"] == 0
    assert outcomes["retract"] > 200
