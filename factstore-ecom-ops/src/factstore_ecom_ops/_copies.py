"""Finds lines that were entered twice, under two wholes that have since been merged, or under two keys of one."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from decimal import Decimal


@dataclass
class Candidate:
    """`subject` is what the line is about after merging; `origins` is what it was written under."""

    e: int
    name: str
    subject: Hashable
    origins: set[Hashable]
    quantity: Decimal | None


def find_copies(candidates: Iterable[Candidate]) -> tuple[dict[int, int], dict[int, list[str]]]:
    """Each copy with the line that it repeats, and warnings by line. Give the preferred lines first.

    Lines with an origin in common were written side by side, so both are real however alike.
    """
    kept: dict[Hashable, list[Candidate]] = defaultdict(list)
    copies: dict[int, int] = {}
    warnings: dict[int, list[str]] = defaultdict(list)
    for line in candidates:
        rivals = [other for other in kept[line.subject] if other.origins.isdisjoint(line.origins)]
        original = next((other for other in rivals if other.quantity == line.quantity), None)
        if original:
            copies[line.e] = original.e
            original.origins |= line.origins
            warnings[original.e].append(
                f"{line.name} repeats {original.name} under a merged duplicate or another key, so they count once."
            )
            continue
        kept[line.subject].append(line)
        if rivals:
            warnings[line.e].append(
                f"{line.name} may repeat {rivals[0].name} under a merged duplicate or another key, "
                "but the quantities differ, so both count. If they are one line, merge them with core/same_as."
            )
    return copies, warnings
