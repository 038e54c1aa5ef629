import hashlib

import pytest

import factstore


class Books:
    """Writes purchasing records in few words. Keywords name attributes, and None leaves one out."""

    def __init__(self, store):
        self.store = store

    def write(self, key, name, values):
        facts = [{"e": [key, name], "a": key, "v": name}]
        facts += [{"e": [key, name], "a": a, "v": v} for a, v in values.items() if v is not None]
        return self.store.transact(facts).tx

    def _record(self, key, name, currency, values):
        namespace = key.split("/")[0]
        named = {f"{namespace}/{attribute}": v for attribute, v in values.items()}
        return self.write(key, name, named | {"core/currency": currency})

    def po(self, number, status=None, *, currency=None, supplier=None, **values):
        values |= {"status": status, "supplier": supplier and ["supplier/code", supplier]}
        return self._record("po/number", number, currency, values)

    def line(self, key, sku, quantity, price=None, *, currency=None):
        values = {
            "core/part_of": ["po/number", key.split("/")[0]],
            "po_line/sku": sku and ["sku/code", sku],
            "po_line/quantity": quantity,
            "po_line/unit_price": price,
            "core/currency": currency,
        }
        return self.write("po_line/key", key, values)

    def shipment(self, hbl, status=None, *, currency=None, **values):
        return self._record("shipment/hbl", hbl, currency, values | {"status": status})

    def cargo(self, key, quantity, cartons=None, **more):
        hbl, po_line = key.split("/", 1)
        values = {
            "core/part_of": ["shipment/hbl", hbl],
            "shipment_line/po_line": ["po_line/key", po_line] if "/" in po_line else None,
            "shipment_line/quantity": quantity,
            "shipment_line/cartons": cartons,
        }
        values |= {f"shipment_line/{attribute}": v for attribute, v in more.items()}
        return self.write("shipment_line/key", key, values)

    def item(self, kind, key, amount, *, currency=None, **values):
        """A payment or a charge on the order that its key starts with."""
        values = {f"po_{kind}/{attribute}": v for attribute, v in (values | {"amount": amount}).items()}
        values |= {"core/part_of": ["po/number", key.split("/")[0]], "core/currency": currency}
        return self.write(f"po_{kind}/key", key, values)

    def rate(self, key, rate):
        parts = zip(("core/rate_from", "core/rate_to", "core/rate_on"), key.split("/"), strict=True)
        return self.write("core/rate_key", key, dict(parts) | {"core/rate": rate})

    def says(self, name, day, *triples, **more):
        """A file of that day states these entities, attributes and values."""
        hash = hashlib.sha256(name.encode()).hexdigest()
        self.store.put({"document/hash": hash, "document/url": f"file:///{name}"})
        facts = [{"e": e, "a": a, "v": v, **more} for e, a, v in triples]
        return self.store.transact(facts, source=["document/hash", hash], issued_at=str(day)).tx

    def entry(self, number, hbl, duty, fees, currency="USD"):
        values = {"shipment": hbl and ["shipment/hbl", hbl], "duty": duty, "fees": fees}
        return self._record("customs/entry_no", number, currency, values)

    def merge(self, key, duplicate, survivor):
        return self.write(key, duplicate, {"core/same_as": [key, survivor]})

    def supersede(self, key, old, new):
        return self.write(key, new, {"core/supersedes": [key, old]})


@pytest.fixture
def books(store):
    return Books(store)


class Answers:
    """A plugin that stands in for payables: it answers its hooks from its lists."""

    def __init__(self):
        self.orders, self.passed_on = [], []

    @factstore.hookimpl(optionalhook=True)
    def payables_orders(self, store, order_numbers, as_of):
        return [row for row in self.orders if row["order_number"] in order_numbers]

    @factstore.hookimpl(optionalhook=True)
    def payables_passed_on(self, store, as_of):
        return self.passed_on


@pytest.fixture
def payables():
    manager = factstore.plugin_manager()
    manager.register(answers := Answers())
    yield answers
    manager.unregister(answers)


@pytest.fixture
def tools():
    return {tool.name: tool for found in factstore.plugin_manager().hook.register_tools() for tool in found}


@pytest.fixture
def ask(store, tools):
    """Runs a tool in this process, so results hold Decimals and dates."""

    def run(name, **arguments):
        return tools[name].run(factstore.ToolContext(store), tools[name].arguments(**arguments))

    return run
