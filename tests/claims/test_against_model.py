"""Seeded histories that mix every kind of source and every way of taking things back, against claims_model.py."""

import hashlib
import os
import random
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import factstore
from claims_model import Model, Said, Write
from exports_support import ORDERS
from factstore_catalogue import load
from factstore_documents import Document, StatementsRefused, record, withdraw
from support import column, fact, spec

pytestmark = pytest.mark.factstore_packs("ecom-index", "catalogue", "documents")

ORDER, LINE = "shopify/order_name", "shopify/order_line"
VALUES = {"order/status": ["paid", "held", "refunded"], "trial/tag": ["gift", "rush"]}
COMPARED = [*VALUES, "line/quantity", "core/same_as"]
DATES = [datetime(2026, month, 1, tzinfo=UTC) for month in range(1, 6)]
FUTURE = datetime(2099, 1, 1, tzinfo=UTC)
MOMENTS = [*(date + timedelta(days=10) for date in DATES), FUTURE + timedelta(days=1)]
STEPS = {
    "export": 6, "export_again": 3, "record": 5, "withdraw": 2, "redate": 2, "sourced": 4, "plain": 2, "merge": 1,
    "revert": 4, "revert_a_revert": 3, "revert_a_file": 1, "excise_a_source": 1, "excise_an_order": 0.3,
}  # fmt: skip


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def key_of(name):
    return [LINE if "/" in name else ORDER, name]


class Machine:
    def __init__(self, seed, store, eraser, folder):
        self.chance, self.store, self.eraser, self.folder = random.Random(seed), store, eraser, folder
        self.model, self.done, self.story = Model(many={"trial/tag"}), Counter(), []
        self.names = {}  # of every entity that has had a key
        self.files, self.mails, self.statements = {}, [], {}
        self.scripts = [digest(f"script {n}") for n in range(3)]
        store.register_attribute(spec("trial/tag", cardinality="many"))

    @property
    def orders(self):
        return [name for name in ("#1", "#2", "#3") if name not in self.model.erased]

    def pick(self, among):
        return self.chance.choice(among) if among else None

    def step(self):
        [name] = self.chance.choices(list(STEPS), list(STEPS.values()))
        before = self.store.head()
        self.story.append(name)
        getattr(self, name)()
        self.done[name] += self.store.head() != before

    def note(self, before, said=(), source=None, **more):
        """Adds what was just done. If the store wrote nothing, that must make no difference."""
        feed = self.store.changes(before).transactions
        hashes = dict(self.store.query('select e, v from history."document/hash"').rows)
        sql = 'select t.v from "document/issued_at" t join "document/hash" h using (e) where h.v = %s'
        write = Write(10**9, datetime.now(UTC), list(said), source, **more)
        write.found_date = next(iter(column(self.store, sql, [source])), None)
        if not feed:
            expected = [self.model.values(moment) for moment in MOMENTS]
            self.model.add(write)
            assert [self.model.values(moment) for moment in MOMENTS] == expected
            self.model.writes.pop()
            return
        write.tx, write.at = feed[0].tx, feed[0].at
        if not write.reverts:
            dated = [f for f in feed[0].facts if (f.a, f.op) == ("document/issued_at", "assert")]
            write.dates = {hashes[f.e]: f.v for f in dated}
        self.model.add(write)
        self.story[-1] += f" {write}"

    def some_facts(self, kinds):
        said = {}
        for _ in range(self.chance.randint(1, 3)):
            e, a = self.pick(self.orders), self.pick(list(VALUES))
            said[e, a] = Said(self.pick(kinds), e, a, self.pick(VALUES[a]))
        return list(said.values())

    def export(self):
        rows, said = [], []
        for name in self.chance.sample(["#1", "#2", "#3"], self.chance.randint(1, 3)):
            status = self.pick([*VALUES["order/status"], ""])
            lines = {
                f"{name}/{sku}": self.pick("12")
                for sku in self.chance.sample("ABC", self.chance.randint(1, 2))
            }
            rows += [
                f"{name},{status},5.00,{count},1.00,{line[-1]},{len(self.files)}"
                for line, count in lines.items()
            ]
            said += [Said("stated" if status else "blank", name, "order/status", status or None)]
            said += [Said("stated", line, "line/quantity", count) for line, count in lines.items()]
            said += [Said("parts", name, v=tuple(lines))]
        path = self.folder / f"{len(self.files)}.csv"
        path.write_text(text := "\n".join([f"{ORDERS},Tags", *rows]))
        self.files[digest(text)] = path, said
        self.export_again(digest(text))

    def export_again(self, source=None):
        if source := source or self.pick([one for one in self.files if one not in self.model.erased]):
            (path, said), before = self.files[source], self.store.head()
            [report] = load(self.store, path, exported_at=self.pick([*DATES, *DATES, FUTURE, None])).files
            assert (report.error, report.problems) == (None, [])
            issued_at = None if report.exported_at == FUTURE else report.exported_at
            self.note(before, said, source, series="orders", issued_at=issued_at)

    def record(self):
        if not (mail := self.pick([None, *self.mails[-2:]])) or mail.hash in self.model.erased:
            text = "#1 #2 #3 paid held refunded gift rush"
            mail = Document(digest(f"mail {len(self.mails)}"), "mid:a", self.pick([*DATES, FUTURE]), text)
            self.mails.append(mail)
        said = [
            one._replace(valid_from=self.pick([None] * 5 + [DATES[2], FUTURE]))
            for one in self.some_facts(["stated"])
        ]
        given = [fact(key_of(s.e), s.a, s.v, quote=s.v, valid_from=s.valid_from) for s in said]
        before = self.store.head()
        try:
            result = record(self.store, mail, given, restore=self.chance.random() < 0.5)
        except StatementsRefused as refusal:
            assert "takes one value" in str(refusal)  # noqa: PT017
            return
        fresh = {one.statement: said[one.index] for one in result.statements if one.status == "recorded"}
        self.statements |= {statement: (mail.hash, one) for statement, one in fresh.items()}
        self.note(before, fresh.values(), mail.hash)
        held = self.model.values(datetime.now(UTC))
        assert [one.is_current for one in result.statements] == [one[1:4] in held for one in said]

    def withdraw(self):
        live = column(self.store, "select statement from documents.statements where not withdrawn order by 1")
        if statement := self.pick([one for one in live if one in self.statements]):
            before = self.store.head()
            withdraw(self.store, [statement])
            self.note(before, withdraws=[self.statements[statement]])

    def redate(self):
        known = column(self.store, 'select v from "document/hash"')
        if mail := self.pick([mail for mail in self.mails if mail.hash in known]):
            before, date = self.store.head(), self.pick(DATES)
            self.mails[self.mails.index(mail)] = mail = replace(mail, issued_at=date)
            if self.chance.random() < 0.5:
                record(self.store, mail, [])
                self.note(before, source=mail.hash)
            else:
                self.store.transact([fact(["document/hash", mail.hash], "document/issued_at", date)])
                self.note(before)

    def sourced(self):
        if source := self.pick([one for one in self.scripts if one not in self.model.erased]):
            said, before = self.some_facts(["stated", "stated", "retracted"]), self.store.head()
            issued_at = self.pick([*DATES, FUTURE])
            facts = [
                fact(key_of(s.e), s.a, s.v, op="assert" if s.kind == "stated" else "retract") for s in said
            ]
            result = self.store.transact(facts, source=["document/hash", source], issued_at=issued_at)
            self.note(before, said, source, issued_at=issued_at)
            held = self.model.values(datetime.now(UTC))
            assert result.outranked == [
                i for i, s in enumerate(said) if s.kind == "stated" and s[1:4] not in held
            ]

    def write_plainly(self, said, facts):
        before = self.store.head()
        if not self.store.transact(facts, dry_run=True).errors:  # a retraction finds no entity
            result = self.store.transact(facts)
            self.note(before, [one for index, one in enumerate(said) if index not in result.unchanged])

    def plain(self):
        said = self.some_facts(["stated", "stated", "retracted"])
        facts = [fact(key_of(s.e), s.a, s.v, op="assert" if s.kind == "stated" else "retract") for s in said]
        self.write_plainly(said, facts)

    def merge(self):
        if len(self.orders) > 1:
            survivor, duplicate = sorted(self.chance.sample(self.orders, 2))
            link = fact(key_of(duplicate), "core/same_as", key_of(survivor))
            self.write_plainly([Said("stated", duplicate, "core/same_as", survivor)], [link])

    def undo(self, **which):
        before = self.store.head()
        try:
            result = self.store.revert(**which)
        except factstore.RevertError as refusal:
            # Two plain writes made two entities with one key, or the file has no standing load.
            assert "cannot have its key back" in str(refusal) or "is no source" in str(refusal)  # noqa: PT017
            return
        self.note(before, reverts=result.reverted)

    def revert(self):
        if write := self.pick([write for write in self.model.standing() if not write.reverts][-8:]):
            self.undo(tx=write.tx)

    def revert_a_revert(self):
        if write := self.pick([write for write in self.model.writes if write.reverts][-3:]):
            self.undo(tx=write.tx)

    def revert_a_file(self):
        if source := self.pick(list(self.files)):
            self.undo(file=self.files[source][0])
            assert source in self.model.erased or source not in {
                write.source for write in self.model.standing()
            }

    def excise_a_source(self):
        if source := self.pick(column(self.store, 'select v from "document/hash" order by e')):
            self.eraser.excise(["document/hash", source])
            self.model.erased.add(source)
            self.story[-1] += f" {source[:4]}"

    def excise_an_order(self):
        if len(self.orders) == 3 and (
            name := self.pick(column(self.store, f'select v from "{ORDER}" order by v'))
        ):
            self.eraser.excise(key_of(name))
            self.model.erased |= {name, *(f"{name}/{sku}" for sku in "ABC")}
            self.story[-1] += f" {name}"
            assert column(self.store, "select v from factstore.log where v like %s", [f"{name}%"]) == []

    def compare(self, store, known_at=None, from_views=False):
        """Under known_at, `facts` ranks every attribute, and the attributes' own views only those that are compared."""
        moment, idents = known_at or datetime.now(UTC), [*COMPARED, ORDER, LINE]
        views = " union all ".join(f"select e, '{a}' as a, v::text from \"{a}\"" for a in idents)
        sql = f"select e, a, v from {f'({views}) each' if from_views else 'facts'} where a = any (%s)"
        rows = store.query(sql, [idents], known_at=known_at).rows
        keys = [(e, v) for e, a, v in rows if a in (ORDER, LINE)]
        self.names |= dict(keys)
        erased = {None, *self.model.erased}
        found = [
            (self.names.get(e), a, self.names.get(int(v)) if a == "core/same_as" else v, e)
            for e, a, v in rows
            if a in COMPARED and self.names.get(e) not in erased
        ]
        assert Counter(one[:3] for one in found) == Counter(self.model.values(moment)), known_at
        assert {e for *_, e in found} <= {e for e, _ in keys}, "a value's entity has no key"
        assert len({name for _, name in keys}) == len(keys), "two entities have one key"
        assert {name for _, name in keys} <= self.model.mentioned(moment), "a key outlived its entity"

    def compare_one_order(self):
        """A query about one entity is ranked in another way than one about all."""
        name, moment = self.pick(self.orders), self.pick(MOMENTS)
        for a in VALUES:
            sql = f'select x.v from "{ORDER}" k join "{a}" x using (e) where k.v = %s order by 1'
            expected = sorted(v for e, its_a, v in self.model.values(moment) if (e, its_a) == (name, a))
            assert column(self.store, sql, [name], known_at=moment) == expected
        sql = "select k.* from unnest(%s::text[]) a, factstore.known(a, %s, %s) k order by 1, 2, 3"
        idents = [*COMPARED, ORDER, LINE, "core/part_of", "core/evidence", "document/url"]
        every = list(range(1, self.store.head() + 1))
        whole, listed = (self.store.query(sql, [idents, moment, entities]).rows for entities in (None, every))
        assert whole == listed

    def compare_merged(self):
        held = self.model.values(datetime.now(UTC))
        links = {e: v for e, a, v in held if a == "core/same_as"}
        for survivor in set(links.values()) - self.model.erased:
            family = {survivor}
            for _ in links:
                family |= {e for e, v in links.items() if v in family}
            entity = self.store.entity(key_of(survivor))
            shown = [value for value in (*entity.values, *entity.shadowed) if value.a in VALUES]
            assert {(self.names[value.duplicate or entity.e], value.a, value.v) for value in shown} == {
                (e, a, v) for e, a, v in held if e in family and a in VALUES
            }


@pytest.mark.parametrize("seed", range(int(os.environ.get("FACTSTORE_TEST_SEEDS", 4))))
def test_the_store_agrees_with_the_model(seed, store, connect_as, factstore_admin, tmp_path):
    machine = Machine(seed, store, connect_as("eraser", "excise"), tmp_path)
    try:
        for step in range(1, 51):
            machine.step()
            machine.compare(store)
            machine.compare(store, machine.pick(MOMENTS), from_views=step % 5 > 0)
            machine.compare_one_order()
            machine.compare_merged()
            assert factstore_admin.verify(store.name).faults == []
    finally:
        print(*machine.story, sep="\n")
    assert sum(map(bool, machine.done.values())) >= 7, machine.done

    factstore_admin.backup(store.name, tmp_path / "backup")
    factstore_admin.restore(tmp_path / "backup", copy := f"{store.name}_copy")
    try:
        assert factstore_admin.verify(copy).faults == []
        with factstore_admin.connect(copy) as restored:
            for known_at in (None, *MOMENTS):
                machine.compare(restored, known_at)
    finally:
        factstore_admin.drop(copy)
