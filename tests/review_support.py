"""A shipment whose weight documents give and misread, and the review queue."""

import hashlib
from datetime import UTC, datetime

from factstore_documents import Document, record
from factstore_review import queue
from support import column, fact

SHIPMENT, WEIGHT = ["shipment/hbl", "H-1"], "shipment/gross_weight_kg"


def document(day, text, **more):
    digest = hashlib.sha256(f"{day}{text}".encode()).hexdigest()
    return Document(digest, f"mid:{digest[:8]}", datetime(2026, 3, day, tzinfo=UTC), text, **more)


def says(store, day, weight, text="H-1 weighs {} kg"):
    said = fact(SHIPMENT, WEIGHT, weight, quote=f"{weight} kg")
    return record(store, document(day, text.format(weight)), [said])


def misreads(store, weight=1989, day=10, **options):
    scan = document(day, "", kind="image", page_starts=(0,), scanned_pages=(1,))
    return record(store, scan, [fact(SHIPMENT, WEIGHT, weight, quote=f"{weight} kg", page=1)], **options)


def weight(store, **options):
    return column(store, f'select v from "{WEIGHT}"', **options)


def items(store, kind=None):
    """Without the shipment's own key, which is in doubt while only scans give it."""
    found = queue(store, kind=kind)
    assert found["notes"] == []
    return [one for one in found["items"] if (one["kind"], one["key"]) != ("key", SHIPMENT)]


def the_item(store, kind=None):
    [item] = items(store, kind)
    return item["id"]


def checked(store):
    return next(one.notes.get("checked") for one in store.entity(SHIPMENT).values if one.a == WEIGHT)
