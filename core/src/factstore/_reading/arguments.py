"""Checks the arguments that reads share."""

from .._model import limits
from .._model.errors import QueryError
from .._model.values import BadValue, encode_point, show
from .._postgres.session import Session


def point_text(name: str, point: object) -> str | None:
    try:
        return None if point is None else encode_point(point)
    except BadValue as problem:
        raise QueryError(f"In {name}: {problem}.") from None


def transaction_at(session: Session, as_of: object) -> int:
    """The newest transaction at that point; for None, the newest of all."""
    return int(session.value("SELECT factstore.transaction_at(%s)", [point_text("as_of", as_of)]))


def settled_transaction_at(session: Session, as_of: object) -> int:
    """The same, but unless the point is a transaction, values that have fallen due take effect first."""
    if not (point_text("as_of", as_of) or "").isdecimal() and session.has_claims():
        session.settle()
    return transaction_at(session, as_of)


def positive(name: str, number: object) -> int:
    if not isinstance(number, int) or isinstance(number, bool) or number < 1:
        raise QueryError(f"{name} must be a whole number of at least 1, not {show(number)}.")
    return min(number, limits.LARGEST_ID // 2)
