"""What makes a call's facts a source's claims: the source, its date and its series."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .._model.values import BadValue, encode_identity_string, encode_moment

# The ops that only a ranking understands, each with its fs.claim_kind.
CLAIM_OPS = {"blank": "blank", "all_parts": "parts", "withdraw": "withdrawn"}


@dataclass(frozen=True)
class Sourcing:
    """A call's source, with its issue time and series as text."""

    source: Any
    issued_at: str | None
    series: str | None


class ClaimOp(NamedTuple):
    """A blank, a list of parts or a withdrawal. It asserts nothing, so validators don't see it."""

    input_index: int
    slot: int  # of its entity in the call
    position: int  # of its attribute in the call
    kind: str
    value: str | None = None
    valid_from: str | None = None
    withdraws: int | None = None  # the slot of a source


def sourcing_of(source: object, issued_at: object, series: object) -> Sourcing | None:
    """None for a plain call."""
    if source is None:
        if issued_at is not None or series is not None:
            raise BadValue(
                'issued_at and series go with a source, such as ["document/hash", "<sha256 hex>"]. Give one.'
            )
        return None
    if source == "tmp:tx":
        raise BadValue("A transaction cannot be its own source. Name the document or export.")
    name = "issued_at"
    try:
        moment = None if issued_at is None else encode_moment(issued_at)
        name = "series"
        return Sourcing(source, moment, None if series is None else encode_identity_string(series))
    except BadValue as problem:
        raise BadValue(f"In {name}: {problem}.") from None
