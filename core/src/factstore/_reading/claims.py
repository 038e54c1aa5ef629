"""Reads the claims behind an entity's values."""

from .._model.results import Claim
from .._postgres.session import Session
from .._vocabulary.catalog import Vocabulary


def sourced_claims(
    session: Session, vocabulary: Vocabulary, e: int, as_of: int
) -> tuple[list[Claim], list[Claim]]:
    """What sources say that an entity has, highest first: the claims that count by now, and the upcoming ones."""
    if not vocabulary.has_claims:
        return [], []
    counting: list[Claim] = []
    upcoming: dict[tuple[object, ...], Claim] = {}
    rows = session.read("SELECT * FROM factstore.sourced_claims(%s, %s)", [e, as_of])
    for number, text, source, counts_from, valid_from, tx, is_upcoming in rows:
        a, v = vocabulary.decode(number, text)
        claim = Claim(e, a, v, source, counts_from, valid_from, tx)
        if is_upcoming:  # of those for one time, only the highest will take effect
            slot = v if vocabulary.attributes[a].cardinality == "many" else None
            upcoming.setdefault((a, slot, valid_from), claim)
        else:
            counting.append(claim)
    return counting, sorted(upcoming.values(), key=lambda claim: claim.counts_from)
