"""A forest of text boxes: from left to right, or as an indented outline where that would be too wide."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from hexgraph.errors import InvalidInput
from robustlp.plot.canvas import GREY, Diagram, extent

MAX_BOXES, MAX_WIDTH = 300, 760
GAP, INDENT = 42, 26


def require_few(most: object) -> None:
    if not isinstance(most, int) or not 1 <= most <= MAX_BOXES:
        raise InvalidInput(f"most must be a whole number from 1 to {MAX_BOXES}, not {most!r}.")


class Tree:
    """Places box `v`, with `texts[v]`, under `parents[v]`, or as a root if that is None. Parents come first.

    `margin` is room at the right, for arcs.
    """

    def __init__(
        self, ax: Axes | None, texts: Mapping[Any, str], parents: Mapping[Any, Any], margin: float = 0
    ) -> None:
        self.sizes = {v: extent(text) for v, text in texts.items()}
        self.children: dict[Any, list[Any]] = defaultdict(list)
        depths, columns = {None: -1}, defaultdict[int, float](float)
        for v, parent in parents.items():
            self.children[parent].append(v)
            depths[v] = depths[parent] + 1
            columns[depths[v]] = max(columns[depths[v]], self.sizes[v][0] + GAP)
        self.outline = sum(columns.values()) > MAX_WIDTH
        self.left = {
            v: 12 + (INDENT * depths[v] if self.outline else sum(map(columns.__getitem__, range(depths[v]))))
            for v in texts
        }
        self.y: dict[Any, float] = {}
        height = 0.0
        for root in self.children[None]:
            height = self._place(root, height)
        self.diagram = Diagram(ax, max(self.right(v)[0] for v in texts) + margin, height)

    def _place(self, v: Any, top: float) -> float:
        """Places `v` and all under it, from `top` down, and returns the bottom."""
        own = self.sizes[v][1] + (4 if self.outline else 9)
        bottom, children = top + own * self.outline, self.children[v]
        for child in children:
            bottom = self._place(child, bottom)
        middle = (self.y[children[0]] + self.y[children[-1]]) / 2 if children and not self.outline else top
        self.y[v] = max(middle, top + own / 2)
        return max(bottom, self.y[v] + own / 2)

    def right(self, v: Any) -> tuple[float, float]:
        return self.left[v] + self.sizes[v][0], self.y[v]

    def link(self, parent: Any, child: Any, head: bool = True) -> None:
        """A line from a box to one that lies further right."""
        start, stop = self.right(parent), (self.left[child], self.y[child])
        if not self.outline:
            self.line(start, stop, "arc3", head, color=GREY)
        elif child in self.children[parent]:
            self.line((self.left[parent] + 6, start[1]), stop, "angle,angleA=90,angleB=0", head, color=GREY)
        else:
            self.arc(parent, child, head, color=GREY)

    def arc(self, a: Any, b: Any, head: bool = False, **style: Any) -> None:
        """A curve between the right sides of two boxes, which bulges to the right."""
        start, stop = self.right(a), self.right(b)
        if head:  # at the corner, where the box does not hide it
            stop = stop[0] - 2, stop[1] + self.sizes[b][1] / (-2 if start[1] < stop[1] else 2)
        bend = min(0.6, 70 / (abs(start[1] - stop[1]) + abs(start[0] - stop[0]) + 1))
        self.line(start, stop, f"arc3,rad={-bend if start[1] < stop[1] else bend}", head, **style)

    def line(self, start: Any, stop: Any, path: str, head: bool = False, **style: Any) -> None:
        shape: dict[str, Any] = {
            "arrowstyle": "-|>" if head else "-",
            "mutation_scale": 8 * self.diagram.scale,
        }
        patch = FancyArrowPatch(
            start, stop, connectionstyle=path, shrinkA=0, shrinkB=0, linewidth=0.9, **shape
        )
        patch.set(**style)
        self.diagram.ax.add_patch(patch)
