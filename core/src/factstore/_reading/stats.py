"""`stats`: shapes the store's running counts into an overview."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from .._model.errors import QueryError
from .._model.results import AttributeUsage, RefLink, Signature, Stats
from .._postgres.session import Session
from .arguments import positive


def read_stats(session: Session, namespaces: Sequence[str] | None, limit: int, include_kernel: bool) -> Stats:
    most = positive("limit", limit)
    if namespaces is not None and (
        not isinstance(namespaces, list | tuple | set)
        or not all(isinstance(name, str) for name in namespaces)
    ):
        raise QueryError('namespaces must be a list, such as ["po", "supplier"].')
    prefixes = tuple(f"{name.rstrip('/')}/" for name in namespaces) if namespaces else ("",)
    with_kernel = include_kernel or "fs/" in prefixes

    if session.has_claims():
        session.settle()
    session.read("SELECT factstore.catch_up(false)")
    counts = session.value("SELECT factstore.counts()")
    vocabulary = session.vocabulary()
    # A replaced attribute is counted as its replacement.
    ident_of = {
        number: vocabulary.in_use_for(attribute).ident for number, attribute in vocabulary.by_number.items()
    }

    shape_of: dict[int, tuple[str, ...]] = {}
    shapes: Counter[tuple[str, ...]] = Counter()
    holders: Counter[str] = Counter()
    for key, numbers, entities in counts["signatures"]:
        shape = tuple(sorted({ident_of[number] for number in numbers}))
        holders.update(dict.fromkeys(shape, entities))
        is_kernel = any(ident.startswith("fs/") for ident in shape)
        if (with_kernel or not is_kernel) and any(ident.startswith(prefixes) for ident in shape):
            shape_of[key] = shape
            shapes[shape] += entities

    ranked = sorted(shapes, key=lambda shape: (-shapes[shape], shape))
    ids = {shape: f"s{place}" for place, shape in enumerate(ranked[:most], 1)}
    links: Counter[tuple[str, str, str]] = Counter()
    for number, source, target, count in counts["refs"]:
        if shape_of.get(source) in ids and shape_of.get(target) in ids:
            links[ident_of[number], ids[shape_of[source]], ids[shape_of[target]]] += count

    values: Counter[str] = Counter()
    for number, held in counts["values"]:
        values[ident_of[number]] += held
    includes = defaultdict(list)
    for number, attribute in vocabulary.by_number.items():
        if attribute.replaced_by:
            includes[ident_of[number]].append(attribute.ident)
    usage = [
        AttributeUsage(
            ident,
            attribute.type,
            attribute.cardinality,
            holders[ident],
            values[ident],
            sorted(includes[ident]),
        )
        for ident, attribute in sorted(vocabulary.attributes.items())
        if values[ident] and ident.startswith(prefixes) and (with_kernel or not ident.startswith("fs/"))
    ]
    return Stats(
        tx=counts["tx"],
        entities=shapes.total(),
        attributes=usage,
        signatures=[Signature(name, list(shape), shapes[shape]) for shape, name in ids.items()],
        refs=[RefLink(*link, count) for link, count in sorted(links.items())],
        omitted_signatures=len(ranked) - len(ids),
        omitted_entities=sum(shapes[shape] for shape in ranked[most:]),
    )
