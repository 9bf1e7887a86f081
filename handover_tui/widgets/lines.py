"""Lists and text panes on the Line API, whose cost does not grow with their length."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from rich.segment import Segment
from rich.style import Style as RichStyle
from textual import events
from textual.cache import LRUCache
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from handover_tui.text.display import visible
from handover_tui.widgets.spans import Span, content, fitted, style_of, width_of, wrapped

_MOST_LINES = 4
"""Of one row, in a list that wraps only where there is room."""


class Lines(ScrollView):
    DEFAULT_CSS = """
    Lines { overflow-x: hidden; overflow-y: auto; }
    """

    def __init__(self, *, id: str | None = None, classes: str = "pane") -> None:
        super().__init__(id=id, classes=classes)
        self._styles: dict[tuple[str, str], RichStyle] = {}
        self._strips: LRUCache[tuple[object, ...], Strip] = LRUCache(512)
        self._painted: dict[int, Strip] = {}
        self._line_width = 0
        self._titles: tuple[Sequence[Span], Sequence[Span]] = ((), ())

    def set_titles(self, title: Sequence[Span], subtitle: Sequence[Span] = ()) -> None:
        if (title, subtitle) != self._titles:
            self._titles = (title, subtitle)
            self.border_title = content(title) if title else None
            self.border_subtitle = content(subtitle) if subtitle else None

    def set_length(self, lines: int) -> None:
        if lines != self.virtual_size.height:
            self.virtual_size = Size(0, lines)

    def watch_show_vertical_scrollbar(self, shown: bool) -> None:
        if shown:  # A hidden bar does not follow the scrolling.
            self.vertical_scrollbar.position = self.scroll_y

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._styles.clear()
        self._strips.clear()

    def move(self, lines: int) -> None:
        """What the keys for up and down do."""
        self.scroll_to(y=self.scroll_offset.y + lines, animate=False, immediate=True)

    def turn_page(self, pages: int) -> None:
        self.move(pages * max(1, self.size.height - 1))

    @property
    def in_use(self) -> bool:
        """Whether it has the focus, or will have it again when a dialog closes."""
        return self.has_focus or (not self.screen.is_active and self.screen.focused is self)

    @property
    def highlight(self) -> str:
        """The ground of what is selected."""
        return "reverse" if self.app.no_color else "on $primary 22%"

    def line(self, index: int, width: int) -> Strip:
        """What subclasses draw. `index` counts from the top of the content, not of the view."""
        raise NotImplementedError

    def render_lines(self, crop: Region) -> list[Strip]:
        self._line_width = self.scrollable_content_region.width
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        self._painted[y] = self.line(y + self.scroll_offset.y, self._line_width)
        return self._painted[y]

    def refresh_changed(self) -> None:
        """Repaint only the lines that differ from what is on screen."""
        if not self._painted:
            self.refresh()
            return
        top, width = self.scroll_offset.y, self._line_width
        changed = [
            Region(0, y, width, 1)
            for y in range(self.size.height)
            if self.line(y + top, width) is not self._painted.get(y)
        ]
        if changed:
            self.refresh(*changed)

    def strip(self, spans: Sequence[Span], ground: str = "") -> Strip:
        """`ground` is a style, such as a background, that lies under the whole line."""
        key = (ground, self._line_width, *spans)
        if (strip := self._strips.get(key)) is None:
            segments = [Segment(text, self._style(tone, ground)) for text, tone in spans]
            strip = Strip(segments).adjust_cell_length(self._line_width, self._style("", ground))
            self._strips[key] = strip
        return strip

    def _style(self, tone: str, ground: str) -> RichStyle:
        if (tone, ground) not in self._styles:
            style = self.visual_style
            for definition in filter(None, (ground, style_of(tone))):
                style += Style.parse(definition, self.app.theme_variables)
            self._styles[tone, ground] = style.rich_style
        return self._styles[tone, ground]


class Row(NamedTuple):
    left: Sequence[Span]
    right: Sequence[Span] = ()
    indent: int = 2
    """Of its further lines, in a list that wraps."""


class RowList(Lines, can_focus=True):
    """Rows are asked for only as they are drawn. Keys belong to the screen: see `screens.navigation`."""

    class Moved(Message):
        """The cursor moved."""

    class Chosen(Message):
        """A row was double-clicked."""

    def __init__(
        self, row: Callable[[int], Row], *, empty: str = "", id: str | None = None, classes: str = "pane"
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._row = row
        self.empty = empty
        """What would go here, and the key that puts it there."""
        self.count = 0
        self.cursor = 0
        self.anchor_row: int | None = None
        self.wraps: Literal["never", "with_room", "always"] = "never"
        self.follows = False
        """Whether its cursor marks what is selected in another pane."""
        self._lines: list[tuple[int, Row]] = []
        """Each line with the index of its row. Empty while each row is one line."""

    def set_count(self, count: int) -> None:
        """Call whenever the rows change."""
        self.count = count
        self.cursor = max(0, min(self.cursor, count - 1))
        self._wrap()
        # The focused list is about to change anyway; the others rarely do.
        if self.has_focus:
            self.refresh()
        else:
            self.refresh_changed()

    def lines_wanted(self, width: int, room: int) -> int:
        """How many lines the rows would take at this width, if there are at most `room` of them."""
        if self.wraps == "never" or (self.count >= room and self.wraps == "with_room"):
            return self.count
        most = _MOST_LINES if self.wraps == "with_room" else room
        return sum(min(most, len(self._wrapped(index, width))) for index in range(self.count))

    def _wrapped(self, index: int, width: int) -> list[Row]:
        left, right, indent = self._row(index)
        # The pointer and the scrollbar each keep a column.
        room = width - 2 - indent - (width_of(right) + 1 if right else 0)
        lead, body = _split(left, indent)
        first, *further = wrapped(tuple(body), room)
        return [Row([*lead, *first], right), *(Row([(" " * indent, ""), *line]) for line in further)]

    def _wrap(self) -> None:
        self._lines = []
        width, height = self.size if self.wraps != "never" and self.is_attached else (0, 0)
        if width and (self.wraps == "always" or self.count < height):
            rows = [self._wrapped(index, width) for index in range(self.count)]
            shares = list(map(len, rows)) if self.wraps == "always" else _shared(rows, height)
            self._lines = [
                (index, line) for index, row in enumerate(rows) for line in _cut(row, shares[index])
            ]
        self.set_length(len(self._lines) or max(self.count, 1))

    @property
    def rows_in_view(self) -> range:
        top = self.scroll_offset.y
        bottom = min(top + self.size.height, len(self._lines) or self.count)
        return range(self._row_at(top), self._row_at(bottom - 1) + 1) if bottom > top else range(0)

    def _row_at(self, line: int) -> int:
        if not self._lines:
            return line
        return self._lines[line][0] if line < len(self._lines) else self.count

    @property
    def selection(self) -> range:
        anchor = self.cursor if self.anchor_row is None else self.anchor_row
        return range(min(anchor, self.cursor), min(max(anchor, self.cursor) + 1, self.count))

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, self.count - 1))
        self._reveal()
        self.refresh()
        self.post_message(self.Moved())

    def move(self, lines: int) -> None:
        self.move_to(self.cursor + lines)

    def follow(self, index: int | None) -> None:
        """Mark the row that matches the cursor of another pane, if one does."""
        if index is not None and (index != self.cursor or not self.follows):
            self.cursor, self.follows = index, True
            self._reveal()
            self.refresh()
        elif index is None and self.follows:
            self.follows = False
            self.refresh_changed()

    def _reveal(self) -> None:
        if height := self.scrollable_content_region.height:
            margin = min(2, (height - 1) // 2)
            lines = [at for at, (row, _) in enumerate(self._lines) if row == self.cursor] or [self.cursor]
            region = Region(0, max(0, lines[0] - margin), 1, min(lines[0], margin) + len(lines) + margin)
            self.scroll_to_region(region, animate=False, force=True, immediate=True)

    def on_resize(self) -> None:
        self._wrap()
        self.call_after_refresh(self._reveal)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self._row_at(offset.y + self.scroll_offset.y)) < self.count:
            self.anchor_row = (
                (self.cursor if self.anchor_row is None else self.anchor_row) if event.shift else None
            )
            self.move_to(index)
            if event.chain == 2:
                self.post_message(self.Chosen())

    def line(self, index: int, width: int) -> Strip:
        row = self._row_at(index)
        if row >= self.count:
            return self.strip(fitted([(f" {self.empty}", "muted")], (), width) if index == 0 else [])
        selected = row in self.selection and self.in_use
        pointer = "┃" if selected else " "
        if (
            row == self.cursor
            and (selected or self.follows)
            and (not index or self._row_at(index - 1) != row)
        ):
            pointer = "▶"
        left, right, _ = self._lines[index][1] if self._lines else self._row(row)
        line = fitted([(pointer, "key"), *left], [*right, (" ", "")] if right else (), width)
        return self.strip(line, self.highlight if selected else "")


def _split(spans: Sequence[Span], cells: int) -> tuple[list[Span], list[Span]]:
    """The spans of the first `cells` characters, and the rest."""
    head, rest = [], []
    for text, tone in spans:
        head.append((text[:cells], tone))
        rest.append((text[cells:], tone))
        cells = max(0, cells - len(text))
    return [span for span in head if span[0]], [span for span in rest if span[0]]


def _shared(rows: list[list[Row]], height: int) -> list[int]:
    """How many lines each row gets: one, and then another by turns while there is room."""
    shares, spare = [1] * len(rows), height - len(rows)
    for _ in range(_MOST_LINES - 1):
        for index, row in enumerate(rows):
            if spare and len(row) > shares[index]:
                shares[index] += 1
                spare -= 1
    return shares


def _cut(lines: list[Row], most: int) -> list[Row]:
    if len(lines) <= most:
        return lines
    # The last line runs on, to be cut at the edge as it is drawn.
    last = lines[most - 1]
    return [*lines[: most - 1], last._replace(left=[*last.left, *lines[most].left[1:], (" …", "muted")])]


class Paragraph(NamedTuple):
    body: Sequence[Span]
    gutter: Sequence[Span] = ()
    """Stands before the first line; further lines are indented to match."""


def paragraphs(text: str, tone: str = "") -> list[Paragraph]:
    return [Paragraph([(line, tone)]) for line in text.split("\n")]


class TextPane(Lines, can_focus=False):
    DEFAULT_CSS = """
    TextPane { padding: 0 0 0 1; }
    """

    def __init__(self, *, id: str | None = None, classes: str = "pane", can_focus: bool = False) -> None:
        super().__init__(id=id, classes=classes)
        self.can_focus = can_focus
        self._paragraphs: Sequence[Paragraph] = ()
        self._lines: list[Sequence[Span]] = []
        self._width = 0

    def show(self, paragraphs: Sequence[Paragraph]) -> None:
        if paragraphs != self._paragraphs:
            self._paragraphs = paragraphs
            if self.is_attached:
                self._wrap()
                self.scroll_to(y=0, animate=False, immediate=True)

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self._wrap()

    def _wrap(self) -> None:
        self._width = self.size.width
        width = self._width - 1  # The scrollbar's column stays free, so that its coming changes no wrap.
        self._lines = (
            [line for each in self._paragraphs for line in self._wrapped(each, width)] if width > 0 else []
        )
        self.set_length(len(self._lines))
        self.refresh()

    def _wrapped(self, paragraph: Paragraph, width: int) -> Iterator[Sequence[Span]]:
        gutter = [(visible(text), tone) for text, tone in paragraph.gutter]
        for line in wrapped(tuple(paragraph.body), width - width_of(gutter)):
            yield gutter + line
            gutter = [(" " * width_of(gutter), "")]

    def line(self, index: int, width: int) -> Strip:
        return self.strip(self._lines[index] if index < len(self._lines) else [])
