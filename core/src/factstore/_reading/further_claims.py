"""Picks the claims that are worth showing beside a value, since most only repeat its transaction's evidence."""

from .._model.results import Attribute, Claim, Value


def further_claims(value: Value, attribute: Attribute) -> list[Claim]:
    """Those that its notes don't cite, unless their sources are just the ones that its transaction cites.

    Every source that speaks of an entity claims its key. So a key gets one, and only if no cited source does.
    """
    cited = {fact.v for fact in value.tx_facts if fact.a == "core/evidence"}
    sources = {claim.source for claim in value.claims}
    if sources == cited:
        return []
    notes = (item for note in value.notes.values() if isinstance(note, list) for item in note)
    noted = [note.get("document") for note in notes if isinstance(note, dict) and "v" not in note]
    further = [claim for claim in value.claims if claim.source not in noted]
    if attribute.unique == "identity":
        return [] if sources & cited else further[:1]
    return further
