"""What follows a write: counting for `stats`, the planner's statistics, and refreshing the kinds."""

from .._postgres.session import Session
from .call import Call

# Doing it after every small write would double the write's cost.
_BULK = 1024
# A join over this many facts that the planner knows nothing of can run into the time limit.
_STATISTICS_AT_ONCE = 20_000
_SHAPE_ROLES = ("shape_name", "shape_signature", "shape_doc")


def after_write(session: Session, call: Call, head: int, tx: int, logged: int) -> None:
    """`head` was the newest transaction before `tx`, which logged that many facts."""
    if logged >= _STATISTICS_AT_ONCE:
        session.update_statistics()
    # A merge changes the row of everything that refers to the duplicate.
    is_merge = any(attribute.role == "same_as" for attribute in call.attributes)
    if logged >= _BULK or tx // _BULK != head // _BULK or is_merge:
        session.catch_up_later()
    if logged < _BULK and _may_reshape_kinds(session, call):
        session.define_kinds(tx)


def _may_reshape_kinds(session: Session, call: Call) -> bool:
    """Whether the call may give a kind another column, name or type, which other SQL clients should see at once.

    Finding out costs the writer a further round trip, so packs' attributes are taken to be in their kinds already.
    """
    idents = frozenset(attribute.ident for attribute in call.attributes)
    if not idents.isdisjoint(("fs/cardinality", "fs/unique", "fs/doc", "fs/replaced_by")):
        return True
    if any(attribute.role in _SHAPE_ROLES for attribute in call.attributes):
        return True
    if idents <= call.vocabulary.of_packs:
        return False
    # Which kind gets which attribute is known from the idents only if one key names all that is written to.
    keys = {call.key_attributes[slot - 1] for slot in call.subjects}
    if len(keys) != 1 or 0 in keys:
        return True
    written = idents, call.attributes[keys.pop() - 1].ident
    is_new = written not in session.written_together
    session.written_together.add(written)
    return is_new
