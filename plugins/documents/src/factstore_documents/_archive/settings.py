"""An owner's choices about the archive. They are facts about document/hash, so every machine obeys them."""

from dataclasses import dataclass

from factstore import FactstoreError, Store

KEEPS_COPIES, IS_SHARED = "archive/keeps_copies", "archive/is_shared"


@dataclass(frozen=True)
class Settings:
    keeps_copies: bool
    is_shared: bool  # with the holders of bearer tokens


def settings_of(store: Store) -> Settings:
    attributes = store.attributes()
    facts = attributes["document/hash"].facts if "document/hash" in attributes else {}
    # In a store whose pack is too old to have these, any writer could register an attribute of that name.
    chosen = {a: v for a, v in facts.items() if attributes[a].writable_by == "owner"}
    return Settings(chosen.get(KEEPS_COPIES) is not False, chosen.get(IS_SHARED) is True)


def choose(store: Store, choices: dict[str, bool]) -> None:
    if KEEPS_COPIES not in store.attributes():
        raise FactstoreError(
            f"This needs a newer documents pack. Run: factstore install {store.name} documents"
        )
    store.transact([{"e": ["fs/ident", "document/hash"], "a": a, "v": v} for a, v in choices.items()])
