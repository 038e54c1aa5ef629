"""Places a graph in columns, with arrows running from left to right where they can."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple
from unicodedata import east_asian_width

WIDTH, HEIGHT = 188, 48

_COLUMN, _ROW, _LANE = 270, 64, 12
_CHARACTERS = 20  # that fit in a box


class Drawing(NamedTuple):
    """Each node's top left corner, and each arrow's SVG path."""

    places: dict[Hashable, tuple[int, int]]
    paths: dict[tuple[Hashable, Hashable], str]
    width: int
    height: int


class _Bend(NamedTuple):
    """Where a long arrow crosses a column. It takes a place there, so that it passes behind no node."""

    arrow: tuple[Hashable, Hashable]
    column: int


def draw(nodes: Sequence[Hashable], arrows: Collection[tuple[Hashable, Hashable]]) -> Drawing:
    columns = _columns(nodes, arrows)
    column_of = {node: place for place, column in enumerate(columns) for node in column}
    routes, neighbours = {}, defaultdict(list)
    for arrow in arrows:
        first, last = (column_of[end] for end in arrow)
        step = 1 if last > first else -1
        bends = [_Bend(arrow, crossed) for crossed in range(first + step, last, step)]
        for bend in bends:
            columns[bend.column].append(bend)
        routes[arrow] = [arrow[0], *bends, arrow[1]]
        for one, other in pairwise(routes[arrow]):
            neighbours[one].append(other)
            neighbours[other].append(one)

    height = max((sum(map(_room, column)) for column in columns), default=0)
    middles = {node: y for column in columns for node, y in _spread(column, height).items()}
    # Moving each node toward its neighbours undoes most crossings.
    for column in [*columns, *reversed(columns)] * 4:
        column.sort(key=lambda node: fmean(middles[other] for other in neighbours[node] or [node]))
        middles |= _spread(column, height)
    points = {
        node: (2 + place * _COLUMN, middles[node]) for place, column in enumerate(columns) for node in column
    }
    places = {node: (points[node][0], points[node][1] - HEIGHT // 2) for node in nodes}
    paths = {arrow: _path([points[stop] for stop in route]) for arrow, route in routes.items()}
    return Drawing(places, paths, (len(columns) - 1) * _COLUMN + WIDTH + 30, height)


def captions(names: Sequence[str]) -> list[str]:
    """The names, each short enough for a box and unlike the others. One that is cut keeps what tells it apart."""
    found: list[str] = []
    for name in names:
        room = _CHARACTERS // 2 if any(east_asian_width(letter) == "W" for letter in name) else _CHARACTERS
        shared = max((_shared_start(name, other) for other in names if other != name), default=0)
        caption = name
        if len(name) > room and shared >= room - 2:
            start = min(shared - 2, len(name) - (room - room // 3 - 1))
            caption = f"{name[: room // 3]}…{name[start:]}"
        caption = caption if len(caption) <= room else f"{caption[: room - 1]}…"
        found.append(f"{caption[: room - 3]} {len(found) + 1}" if caption in found else caption)
    return found


def _shared_start(one: str, other: str) -> int:
    differing = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _room(node: Hashable) -> int:
    return _LANE if isinstance(node, _Bend) else _ROW


def _spread(column: list[Hashable], height: int) -> dict[Hashable, int]:
    """The middle of each, with the spare height shared out."""
    spare = (height - sum(map(_room, column))) / len(column)
    ends = accumulate(_room(node) + spare for node in column)
    return {node: round(end - (_room(node) + spare) / 2) for node, end in zip(column, ends, strict=True)}


def _columns(
    nodes: Sequence[Hashable], arrows: Collection[tuple[Hashable, Hashable]]
) -> list[list[Hashable]]:
    """A node stands just left of the leftmost that it points at. An arrow that closes a cycle doesn't count."""
    depths: dict[Hashable, int] = {}

    def depth(node: Hashable, passed: frozenset[Hashable]) -> int:
        if node not in depths:
            targets = [to for source, to in arrows if source == node and to != node and to not in passed]
            depths[node] = max((depth(to, passed | {node}) + 1 for to in targets), default=0)
        return depths[node]

    linked = {end for source, target in arrows if source != target for end in (source, target)}
    deepest = max((depth(node, frozenset()) for node in nodes), default=0)
    columns = [[n for n in nodes if n in linked and depths[n] == d] for d in range(deepest, -1, -1)]
    columns += [[] for _ in range(min(4, len(nodes)) - len(columns))]
    for node in nodes:
        if node not in linked:
            min(columns, key=len).append(node)
    return [column for column in columns if column]


def _path(points: list[tuple[int, int]]) -> str:
    """From the first box to the last, and straight across the columns between. Points are boxes' left middles."""
    (x, y), last = points[0], points[-1]
    if points[0] == last:
        return f"M{x + WIDTH} {y - 12} c30 -10 30 34 2 24"
    entry, leave = (0, WIDTH) if last[0] > x else (WIDTH, 0)
    path = f"M{x + leave} {y}"
    for (x1, y1), (x2, y2) in pairwise(points):
        middle = (x1 + x2 + WIDTH) // 2
        path += f" H{x1 + leave} C{middle} {y1} {middle} {y2} {x2 + entry} {y2}"
    return path
