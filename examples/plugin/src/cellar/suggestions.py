import factstore

SAME_LABEL = """
    select b.wine, a.wine from cellar.label a join cellar.label b on b.printed = a.printed and b.wine > a.wine
    where core.survivor(a.wine) <> core.survivor(b.wine)
"""


@factstore.hookimpl
def suggest_duplicates(store: "factstore.Store", kind: str | None) -> list[dict[str, object]]:
    pairs = store.rows(SAME_LABEL) if "cellar" in store.packs() and kind in (None, "wine") else []
    names = store.names(e for pair in pairs for e in pair)
    return [
        {"duplicate": newer, "duplicate_name": names[newer], "survivor": older, "survivor_name": names[older]}
        | {"kind": "wine", "reason": "their labels read the same"}
        for newer, older in pairs
    ]
