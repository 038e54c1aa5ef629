"""`changes`: the log as a feed."""

from .._model.errors import QueryError
from .._model.results import Changes, Fact, Transaction
from .._model.values import DECODERS, show
from .._postgres.session import Session
from .arguments import point_text, positive, transaction_at
from .entity import stamps
from .reader import Reader


def read_changes(
    session: Session, since: object, actor: object, limit: int, max_facts: int | None
) -> Changes:
    return session.on_replica(lambda chosen: _read_changes(chosen, since, actor, limit, max_facts))


def _read_changes(
    session: Session, since: object, actor: object, limit: int, max_facts: int | None
) -> Changes:
    most = positive("limit", limit)
    most_facts = None if max_facts is None else positive("max_facts", max_facts)
    after = last_before(session, since)
    head = transaction_at(session, None)
    vocabulary = session.vocabulary()
    writer = None if actor is None else actor_named(session, actor, head)

    rows = session.read(
        "SELECT * FROM factstore.changes(%s, %s, %s, %s, %s)", [after, head, writer, most, most_facts]
    )
    stamped = stamps(session, [row[0] for row in rows], head)
    transactions = [
        Transaction(
            tx,
            *stamped[tx],
            [Fact(e, a, DECODERS[vocabulary.attributes[a].type](text), op) for e, a, text, op in facts],
            total - len(facts),
        )
        for tx, total, facts in rows
    ]
    last = transactions[-1].tx if transactions else head
    more = last < head and bool(
        session.read("SELECT tx FROM factstore.changes(%s, %s, %s, 1, 0)", [last, head, writer])
    )
    return Changes(transactions, last if more else head, more)


def last_before(session: Session, since: object) -> int:
    text = point_text("since", since) or "0"
    if len(text) == len("2026-03-15") and not text.isdecimal():
        text += "T00:00:00+00:00"  # "since 15 March" includes that day
    return transaction_at(session, text)


def actor_named(session: Session, actor: object, as_of: int | None = None) -> int:
    reader = Reader(session, as_of)
    [e] = reader.resolve([actor if isinstance(actor, int) else ["fs/name", actor]])
    if e is None and isinstance(actor, str) and actor.isascii() and actor.isdecimal() and len(actor) < 19:
        e = int(actor)
    if e is None or not reader.values([e], "fs/name"):
        raise QueryError(f'There is no actor {show(actor)}. This lists them: select e, v from "fs/name"')
    return e
