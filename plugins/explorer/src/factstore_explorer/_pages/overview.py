"""The map: the kinds, their counts and the refs between them."""

from collections import Counter, defaultdict
from typing import Any

from .. import _layout
from .._kinds import Kind, Kinds
from .._visit import Visit

_DRAWN, _LISTED = 40, 200


def page(visit: Visit) -> dict[str, Any]:
    kinds = Kinds(visit)
    listed = sorted(kinds.all, key=_largest_first)[: visit.most(_LISTED)]
    omitted = len(kinds.all) - len(listed)
    uncounted = kinds.slow_to_count(listed)
    if visit.time != "now":  # `stats` knows only the present
        kinds.count_again([kind for kind in listed if kind not in uncounted])
        listed = sorted((kind for kind in listed if kind.count or kind in uncounted), key=_largest_first)
    drawn = [kind for kind in listed if not kind.is_metadata][:_DRAWN]
    labels: dict[tuple[Kind, Kind], list[str]] = defaultdict(list)
    refs = defaultdict(list)
    for (source, attribute, target), count in kinds.refs.most_common():
        if target in listed:
            refs[source].append((attribute, target, count))
        if source in drawn and target in drawn:
            labels[source, target].append(attribute)
    namesakes = Counter(kind.name.casefold() for kind in listed)
    titles = {
        k: f"{k.name} ({k.id})" if namesakes[k.name.casefold()] > 1 and k.id != k.name else k.name
        for k in listed
    }
    return {
        "kinds": listed,
        "titles": titles,
        "captions": dict(zip(drawn, _layout.captions([titles[kind] for kind in drawn]), strict=True)),
        "uncounted": uncounted,
        "omitted": omitted,
        "refs": refs,
        "drawing": _layout.draw(drawn, list(labels)),
        "labels": labels,
        "box": {"width": _layout.WIDTH, "height": _layout.HEIGHT},
    }


def _largest_first(kind: Kind) -> tuple[bool, int]:
    return kind.is_metadata, -kind.count
