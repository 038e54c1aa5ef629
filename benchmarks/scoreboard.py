"""Our figures beside the peer's, as a Markdown table and a chart."""

import math
from html import escape

_ROW, _LEFT, _DECADE = 22, 230, 150


def shown(figure: float) -> str:
    return f"{figure:,.{2 if figure < 10 and figure % 1 else 1 if figure < 100 and figure % 1 else 0}f}"


class Scoreboard:
    """Prints each row as it is measured, and keeps the ratios for the chart."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._ratios: list[tuple[str, float]] = []
        print("| | Ours | Peer | Times better |\n|---|---|---|---|")

    def add(self, label: str, figures: dict[str, float], *, less: bool = False) -> None:
        """`less` says that less is better."""
        cells = [label, shown(figures["ours"]), "", ""]
        if peer := figures.get("peer"):
            ratio = peer / figures["ours"] if less else figures["ours"] / peer
            cells[2:] = shown(peer), f"{ratio:.2f}" if ratio < 2 else f"{ratio:.1f}"
            self._ratios.append((label.rpartition(",")[0].replace("`", "") or label, ratio))
        print(f"| {' | '.join(cells)} |", flush=True)

    def chart(self) -> str:
        def x(ratio: float) -> float:
            return round(_LEFT + _DECADE * math.log10(2 * ratio), 1)

        bottom = _ROW * (len(self._ratios) + 1.5)
        parts = [f'<text x="{x(1)}" y="18">Times better than the peer</text>']
        for tick in (1, 10, 100, 1000):
            parts.append(f'<path d="M{x(tick)} 28V{bottom}" stroke="#ccc"/>')
            parts.append(f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}×</text>')
        for place, (label, ratio) in enumerate(self._ratios):
            y, (start, end) = _ROW * (place + 2), sorted((x(1), x(ratio)))
            colour = "#2a7ab0" if ratio >= 1 else "#c4452d"
            parts += [
                f'<text x="{_LEFT - 10}" y="{y + 4}" text-anchor="end">{escape(label)}</text>',
                f'<path d="M{start} {y}H{end}" stroke="{colour}" stroke-width="14"/>',
                f'<text x="{end + 6}" y="{y + 4}">{ratio:.1f}</text>',
            ]
        size = f'width="800" height="{bottom + 26}"'
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
        return "\n".join([opening, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
