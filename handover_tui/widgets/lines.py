"""Lists and text panes on the Line API, whose cost does not grow with their length."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style as RichStyle
from rich.text import Text
from textual import events
from textual.cache import LRUCache
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from handover_tui.text.display import visible
from handover_tui.widgets.spans import TONES, Span, content, fitted, width_of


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
            for definition in filter(None, (ground, TONES[tone])):
                style += Style.parse(definition, self.app.theme_variables)
            self._styles[tone, ground] = style.rich_style
        return self._styles[tone, ground]


class Row(NamedTuple):
    left: Sequence[Span]
    right: Sequence[Span] = ()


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

    def set_count(self, count: int) -> None:
        """Call whenever the rows change."""
        self.count = count
        self.cursor = max(0, min(self.cursor, count - 1))
        self.set_length(max(count, 1))
        # The focused list is about to change anyway; the others rarely do.
        if self.has_focus:
            self.refresh()
        else:
            self.refresh_changed()

    @property
    def selection(self) -> range:
        anchor = self.cursor if self.anchor_row is None else self.anchor_row
        return range(min(anchor, self.cursor), min(max(anchor, self.cursor) + 1, self.count))

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, self.count - 1))
        self._reveal()
        self.refresh()
        self.post_message(self.Moved())

    def _reveal(self) -> None:
        if height := self.scrollable_content_region.height:
            margin = min(2, (height - 1) // 2)
            region = Region(0, max(0, self.cursor - margin), 1, min(self.cursor, margin) + 1 + margin)
            self.scroll_to_region(region, animate=False, force=True, immediate=True)

    def on_resize(self) -> None:
        self.call_after_refresh(self._reveal)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := offset.y + self.scroll_offset.y) < self.count:
            self.anchor_row = (
                (self.cursor if self.anchor_row is None else self.anchor_row) if event.shift else None
            )
            self.move_to(index)
            if event.chain == 2:
                self.post_message(self.Chosen())

    def line(self, index: int, width: int) -> Strip:
        if index >= self.count:
            return self.strip(fitted([(f" {self.empty}", "muted")], (), width) if index == 0 else [])
        selected = index in self.selection and (
            self.has_focus or (not self.screen.is_active and self.screen.focused is self)
        )
        pointer = ("▶" if index == self.cursor else "┃") if selected else " "
        left, right = self._row(index)
        line = fitted([(pointer, "key"), *left], [*right, (" ", "")] if right else (), width)
        if not selected:
            return self.strip(line)
        return self.strip(line, "reverse" if self.app.no_color else "on $primary 22%")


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
        body = [(visible(text).replace("\t", "    "), tone) for text, tone in paragraph.body]
        room = max(8, width - width_of(gutter))
        if len(body) == 1 and "\n" not in body[0][0] and cell_len(body[0][0]) <= room:
            yield gutter + body
            return
        # Tones ride along as style names, and are never resolved by Rich.
        whole = Text.assemble(*((text, f"tone:{tone}") for text, tone in body))
        for line in whole.wrap(self.app.console, room, overflow="fold"):
            yield gutter + [(line.plain[span.start : span.end], str(span.style)[5:]) for span in line.spans]
            gutter = [(" " * width_of(gutter), "")]

    def line(self, index: int, width: int) -> Strip:
        return self.strip(self._lines[index] if index < len(self._lines) else [])
