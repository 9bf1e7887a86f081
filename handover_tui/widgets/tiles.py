"""Panes placed by a function of the room, for a screen whose layout follows its contents."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

Places = dict[Widget, Region]
"""A pane without a place is not shown, but Tab still reaches it."""


class _Placing(Layout):
    def __init__(self, place: Callable[[Size], Places]) -> None:
        self.place = place
        self.size = Size()
        self.places: Places = {}

    def arrange(
        self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True
    ) -> ArrangeResult:
        self.size, self.places = size, self.place(size)
        return [
            WidgetPlacement(region, NULL_OFFSET, NULL_SPACING, pane) for pane, region in self.places.items()
        ]


class Tiles(Widget):
    DEFAULT_CSS = """
    Tiles { height: 1fr; }
    """

    def __init__(self, panes: Sequence[Widget], place: Callable[[Size], Places]) -> None:
        super().__init__(*panes)
        self._placing = _Placing(place)

    @property
    def layout(self) -> Layout:
        return self._placing

    @property
    def places(self) -> Places:
        return self._placing.places

    def rearrange(self) -> bool:
        """Call when `place` may give another answer. If so, the sizes follow after a refresh."""
        placing = self._placing
        if not placing.size or (places := placing.place(placing.size)) == placing.places:
            return False
        placing.places = places
        self.children[0].refresh(layout=True)
        return True


class Need(NamedTuple):
    """A pane's heights, with its border."""

    least: int
    unwrapped: int
    wrapped: int


def stacked(needs: dict[Widget, Need], column: Region) -> Places:
    """Each pane gets its least. Then they grow by turns, until their rows fit, and then until those wrap."""
    heights = {pane: need.least for pane, need in needs.items()}
    spare = column.height - sum(heights.values())
    for aim in ("unwrapped", "wrapped"):
        while spare > 0 and (short := [pane for pane in needs if heights[pane] < getattr(needs[pane], aim)]):
            for pane in short[:spare]:
                heights[pane] += 1
                spare -= 1
    tallest = max(heights, key=heights.__getitem__)
    heights[tallest] = max(1, heights[tallest] + spare)
    places, y = {}, column.y
    for pane, height in heights.items():
        places[pane] = Region(column.x, y, column.width, height)
        y += height
    return places
