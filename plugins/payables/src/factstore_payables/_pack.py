"""The pack's name, and what to say to a store that lacks it."""

from factstore import FactstoreError, Store

PACK = "factstore-payables"


def is_installed(store: Store) -> bool:
    return PACK in store.packs()


def install_advice(store: Store) -> str:
    return f"The store lacks the pack for invoices. Run: factstore install {store.name} payables"


def require_pack(store: Store) -> None:
    if not is_installed(store):
        raise FactstoreError(install_advice(store))
