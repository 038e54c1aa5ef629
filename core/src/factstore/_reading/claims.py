"""Reads the claims behind an entity's values."""

from collections.abc import Iterable

from .. import _limits as limits
from .._results import Claim
from .._session import Session
from .._values import DECODERS, plain_array
from .._vocabulary.catalog import Vocabulary
from .query import run_query_on

_STATED = """
    select e, a, v, source, counts_from, valid_from, tx, upcoming from factstore.claims(null, '{}')
    where kind in ('stated', 'named') and source is not null order by kind = 'stated' desc, rank desc
"""


def sourced_claims(
    session: Session, vocabulary: Vocabulary, entities: Iterable[int], as_of: int
) -> tuple[list[Claim], list[Claim]]:
    """What sources say that the entities have, highest first: the claims that count by now, and the upcoming ones."""
    if not vocabulary.has_claims:
        return [], []
    sql = _STATED.format(plain_array(entities))
    counting: list[Claim] = []
    upcoming: dict[tuple[object, ...], Claim] = {}
    for e, a, text, *rest, is_upcoming in run_query_on(
        session, sql, str(as_of), limits.LARGEST_ID, limits.LARGEST_ID
    ).rows:
        claim = Claim(e, a, DECODERS[vocabulary.attributes[a].type](text), *rest)
        if is_upcoming:  # of those for one time, only the highest will take effect
            slot = claim.v if vocabulary.attributes[a].cardinality == "many" else None
            upcoming.setdefault((e, a, slot, claim.valid_from), claim)
        else:
            counting.append(claim)
    return counting, sorted(upcoming.values(), key=lambda claim: claim.counts_from)
