"""`move_attribute`: an attribute's values and claims go to another. sql/routines/87_move.sql does the moving."""

from .._model.errors import MoveError, PermissionDenied
from .._model.results import Attribute, MoveResult
from .._model.values import DECODERS, BadValue, show, text_array
from .._postgres.session import Session
from .._reading.arguments import transaction_at
from .transact import check

_DENIED = "This credential may not move an attribute. Use its registrant's, or an owner's."
_ATTEMPTS = 5
_CHECKED_AT_ONCE = 50_000
_LISTED = 10
_OBJECTIONS = {
    "same": "Name two different attributes.",
    "has_role": "The kernel or a pack relies on {relied_on}, so it cannot take part in a move.",
    "moved": "{old} has been moved already.",
    "replaced": "{new} is replaced itself. Move to the attribute that replaces it.",
    "many_to_one": "{old} has many values and {new} takes one. Register a target with cardinality many.",
    "one_to_many": "Sources have given an entity several values of {old} in turn, and in {new} all would hold at once. "
    "Register a target with cardinality one.",
    "merges": "An entity has had two values of {old} that would be one in {new}. Choose a type that keeps them apart.",
    "unfit": "A current value does not fit {new}. Try again to see which.",
    "ref": "A ref can move only to a ref. Register a target of the same kind.",
    "identity": "{new} is an identity, and a value would name two entities or is an erased key. Correct those first.",
    "sealed": "Other actors' transactions have values of {old}, so only an owner credential may move it.",
}


def move_attribute(session: Session, old: object, new: object, dry_run: object) -> MoveResult:
    if not isinstance(dry_run, bool):
        raise MoveError("dry_run must be True or False.")
    session.require_claims("Moving an attribute")
    try:
        origin, target = map(session.vocabulary().named, (old, new))
    except BadValue as problem:
        raise MoveError(f"Nothing was moved: {problem}.") from None
    for _ in range(_ATTEMPTS):
        if result := _attempt(session, origin, target, dry_run):
            return result
    raise MoveError(
        f"Nothing was moved, because others keep writing {origin.ident}. Stop them, then try again."
    )


def _attempt(session: Session, origin: Attribute, target: Attribute, dry_run: bool) -> MoveResult | None:
    basis = transaction_at(session, None)
    idents = [origin.ident, target.ident]
    planned = session.read("SELECT * FROM factstore.move_plan(%s, %s)", idents, denied=_DENIED)
    refusals = _refusals(session, target, [(e, text) for e, _, text, _ in planned if text is not None])
    # A check's message leaves out a value that is personal data.
    unfit = [
        (e, refusals.get((e, text)) or f"{show(old_text)} is no {target.type}.", is_needed)
        for e, old_text, text, is_needed in planned
        if text is None or (e, text) in refusals
    ]
    blocking = [f"entity {e}: {reason}" for e, reason, is_needed in unfit if is_needed]
    needed = {text for _, _, text, is_needed in planned if is_needed}
    left_out = text_array(list({text for _, text in refusals} - needed))
    [(outcome,)] = session.write(
        "SELECT factstore.move_attribute(%s, %s, %s, %s, %s)",
        [*idents, left_out, basis, dry_run or bool(blocking)],
        denied=_DENIED,
    )
    if outcome is None:
        return None
    if (objection := outcome.get("objection")) == "not_registrant":
        raise PermissionDenied(_DENIED)
    if objection:
        relied_on = next((a for a in idents if a.startswith("fs/") or a in session.vocabulary().roles), None)
        reason = _OBJECTIONS[objection].format(old=origin.ident, new=target.ident, relied_on=relied_on)
        raise MoveError(f"Nothing was moved. {reason}")
    if blocking:
        more = [f"and {len(blocking) - _LISTED:,} more"] if blocking[_LISTED:] else []
        headline = f"Nothing was moved, since {target.ident} cannot take these values. Correct or retract them first."
        raise MoveError("\n  ".join([headline, *blocking[:_LISTED], *more]))
    if not dry_run:
        session.update_statistics()
        session.define_kinds(outcome.get("tx"))
    return MoveResult(outcome.get("tx"), sum(row[3] for row in planned), len(unfit), dry_run)


def _refusals(
    session: Session, target: Attribute, values: list[tuple[int, str]]
) -> dict[tuple[int, str], str]:
    """What the target's validators and the personal-data rules have against each entity's value."""
    refusals = {}
    for start in range(0, len(values), _CHECKED_AT_ONCE):
        share = values[start : start + _CHECKED_AT_ONCE]
        facts = [{"e": e, "a": target.ident, "v": DECODERS[target.type](text)} for e, text in share]
        for problem in check(session, facts):
            if problem["index"] is None:
                raise MoveError(f"Nothing was moved: {problem['message']}")
            refusals[share[problem["index"]]] = problem["message"]
    return refusals
