"""The source pane: a note, log or chat in its own order, with each passage's mark in the gutter.

Only what is in view is laid out, so nothing here costs more in a longer document. The view is therefore held
as a passage and a line within it, and not as a line of the whole.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from handover_tui.review.document import Document, Mark
from handover_tui.review.session import Review
from handover_tui.text.display import one_line
from handover_tui.text.markup import bold_marks
from handover_tui.text.passages import Passage
from handover_tui.widgets.lines import Lines
from handover_tui.widgets.panes import LABEL_WIDTH, marked_label
from handover_tui.widgets.spans import Span, width_of, wrapped

# The pointer, the mark, the label, the signs for blocking and changed, and a space.
_GUTTER = 1 + 2 + LABEL_WIDTH + 2 + 1
_MARGIN = 2
_MOST_SENTENCES = 16
"""Of one unit, so that a text without paragraphs is not laid out all at once."""
_LONGEST_TOOL_TEXT = 240
_ROWS_ALIGNED = 20
_WIDEST_CELL = 22
_MARKER = re.compile(r"(\d+[.)]|[-*+])\s+(?:\[.\]\s+)?$")
_INLINE = re.compile(
    r"(?P<accent>`[^`\n]+`)|(?P<struck>~~[^~\n]+~~)|(?<=\])(?P<muted>\([^()\s]+\))|(?P<faint>│)"
)
_AS_IN_THE_NOTE = {"rejected_option": "tried", "artefact": "state", "remark": "said"}
_SPEAKERS = {"human": ("User", "ok"), "agent": ("Agent", "primary"), "machine": ("System", "muted")}


class _Line(NamedTuple):
    unit: range
    spans: Sequence[Span] = ()
    gutter: Sequence[Span] = ()
    is_text: bool = False
    """False for the gap above a unit, and the remarks below it."""
    is_first: bool = False
    is_last: bool = False


class SourcePane(Lines, can_focus=True):
    """The cursor moves by unit: the sentences of one paragraph that share a mark, or a folded stretch."""

    DEFAULT_CSS = """
    SourcePane { overflow-y: hidden; }
    """

    class Moved(Message):
        """The cursor or the view moved."""

    class Chosen(Message):
        """A passage was double-clicked."""

    def __init__(self, review: Review, document: Document) -> None:
        super().__init__(id="source")
        self.review, self.document = review, document
        self.cursor = 0
        """The position of a passage."""
        self.narrowed = False
        """Whether the cursor is on that passage alone, and not on its whole unit."""
        self.anchor_row: int | None = None
        self.follows = False
        """Whether the cursor marks what is selected in another pane."""
        self.words: list[str] = []
        self._remarks: Mapping[int, Sequence[Span]] = {}
        self._top = (0, 0)
        self._size_drawn = (0, 0)
        self._laid_out: dict[int, list[_Line]] = {}
        self._view: list[_Line] | None = None
        self._selected: tuple[range, range] = (range(0), range(0))
        self._folds: list[range] = []
        self._unfolded: list[range] = []
        self._begun: set[int] = set()
        """The units whose first line has been in view."""

    def update(self, document: Document, remarks: Mapping[int, Sequence[Span]], words: list[str]) -> None:
        """Call whenever a mark may have changed. Each of `remarks` is a line, shown under that passage."""
        if document is not self.document:
            self.document, self._folds, self._unfolded, self._begun = document, [], [], set()
            self.cursor, self.anchor_row = self._clamped(self.cursor), None
        self._remarks, self.words = remarks, words
        self._laid_out.clear()
        self._top = (self.unit_at(self._top[0]).start, self._top[1])
        self._changed()

    # Units and the selection

    def _clamped(self, position: int) -> int:
        return max(0, min(position, len(self.document.passages) - 1))

    def unit_at(self, position: int) -> range:
        position = self._clamped(position)
        if fold := self._fold_at(position):
            return fold
        start, stop = position, position + 1
        while self._continues(start):
            start -= 1
        while self._continues(stop):
            stop += 1
        return range(start, stop)

    def _continues(self, position: int) -> bool:
        """Whether a passage is in the unit of the one before it."""
        document, passages = self.document, self.document.passages
        if not 0 < position < len(passages) or _opens(passages[position], passages[position - 1]):
            return False
        far = position - _MOST_SENTENCES
        if far >= 0 and position % _MOST_SENTENCES == 0 and passages[far].block == passages[position].block:
            return False
        mark, before = document.mark(position), document.mark(position - 1)
        if document.genre != "note" and passages[position].said_as != "summary" and mark.key is None:
            return False
        return (mark.key, mark.state, mark.changed) == (before.key, before.state, before.changed)

    def _fold_at(self, position: int) -> range | None:
        if not self._is_hidden(position) or any(position in fold for fold in self._unfolded):
            return None
        if known := next((fold for fold in self._folds if position in fold), None):
            return known
        start, stop = position, position + 1
        while start > 0 and self._is_hidden(start - 1):
            start -= 1
        while stop < len(self.document.passages) and self._is_hidden(stop):
            stop += 1
        self._folds = [*self._folds[-99:], range(start, stop)]
        return self._folds[-1]

    def _is_hidden(self, position: int) -> bool:
        return self.document.is_folded(position) and self.document.mark(position).state == "plain"

    @property
    def on_fold(self) -> bool:
        return self._fold_at(self.cursor) is not None

    def unfold(self) -> None:
        if fold := self._fold_at(self.cursor):
            self._unfolded.append(fold)
            self._laid_out.clear()
            self._changed()

    @property
    def selection(self) -> range:
        """What is highlighted."""
        here = range(self.cursor, self.cursor + 1) if self.narrowed else self.unit_at(self.cursor)
        if self.anchor_row is None:
            return here
        there = self.unit_at(self.anchor_row)
        return range(min(here.start, there.start), max(here.stop, there.stop))

    @property
    def scope(self) -> range:
        """What a key acts on: the selection, with a heading's section or the rest of an item."""
        selection, document = self.selection, self.document
        if self.narrowed or self.anchor_row is not None:
            return selection
        key = document.mark(self.cursor).key
        if key is None and document.passages[self.cursor].form == "heading":
            return range(selection.start, max(selection.stop, document.section(self.cursor).stop))
        start, stop = selection.start, selection.stop
        own = () if key is None else document.passages_of(key)
        while start - 1 in own:
            start -= 1
        while stop in own:
            stop += 1
        return range(start, stop)

    # Moving

    def move_to(self, position: int, *, narrowed: bool = False, at_top: bool = False) -> None:
        self._forget_cursor()
        self.cursor, self.narrowed = self._clamped(position), narrowed
        self._forget_cursor()
        if at_top:
            self._top = (self.unit_at(self.cursor).start, 0)
            self._scroll(-1)
        else:
            self._reveal()
        self._changed()
        self.post_message(self.Moved())

    def _forget_cursor(self) -> None:
        if self.narrowed:
            self._laid_out.pop(self.unit_at(self.cursor).start, None)

    def move(self, lines: int) -> None:
        unit = self.unit_at(self.cursor)
        if abs(lines) > 1:
            self.move_to(self.cursor + lines)
        elif self.is_cut_off(unit, lines):
            self.scroll_by(lines * max(1, self.size.height // 2))
        elif 0 <= (beside := unit.stop if lines > 0 else unit.start - 1) < len(self.document.passages):
            self.move_to(self.unit_at(beside).start)

    def is_cut_off(self, unit: range, direction: int) -> bool:
        """A unit that is taller than the pane is scrolled through before it is left."""
        lines = [line for line in self.view if line.unit == unit and line.is_text]
        return bool(lines) and not (lines[-1].is_last if direction > 0 else lines[0].is_first)

    def turn_page(self, pages: int) -> None:
        top = self._top
        self._scroll(pages * max(1, self.size.height - _MARGIN))
        self._view = None
        if self._top == top:
            self.move_to(0 if pages < 0 else len(self.document.passages))
            return
        self._forget_cursor()
        self.cursor = next((line.unit.start for line in self.view if line.is_first), self._top[0])
        self.narrowed = False
        self.scroll_by(0)

    def scroll_by(self, lines: int) -> None:
        self._scroll(lines)
        self._changed()
        self.post_message(self.Moved())

    def _scroll(self, lines: int) -> None:
        self._shift(lines)
        if (empty := self.size.height - len(self._lines_from_top(self.size.height))) > 0:
            self._shift(-empty)

    def _shift(self, lines: int) -> None:
        unit, offset = self.unit_at(self._top[0]), self._top[1] + lines
        while offset < 0 and unit.start > 0:
            unit = self.unit_at(unit.start - 1)
            offset += len(self._lines_of(unit))
        while offset >= len(self._lines_of(unit)) and unit.stop < len(self.document.passages):
            offset -= len(self._lines_of(unit))
            unit = self.unit_at(unit.stop)
        self._top = (unit.start, max(0, min(offset, len(self._lines_of(unit)) - 1)))

    def _reveal(self) -> None:
        height, unit = self.size.height, self.unit_at(self.cursor)
        if not height:
            return
        margin = min(_MARGIN, (height - 1) // 2)
        near = self._lines_from_top(height + height // 2) if unit.start >= self._top[0] else []
        first = next((y for y, line in enumerate(near) if line.unit == unit and line.is_first), None)
        if first is None or first < margin:
            is_above = unit.stop >= self._top[0] >= unit.start or first is not None
            self._top = (unit.start, 0)
            self._scroll(-margin if is_above else -(height // 4))
        elif (below := first + len(self._lines_of(unit)) + margin - height) > 0:
            self._scroll(min(below, first - margin))

    def on_resize(self) -> None:
        if self.size != self._size_drawn:
            self._size_drawn = self.size
            self._laid_out.clear()
            self._scroll(0)
            self.move_to(self.cursor, narrowed=self.narrowed)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_by(3)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_by(-3)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.y < len(self.view):
            anchor = self.cursor if self.anchor_row is None else self.anchor_row
            self.anchor_row = anchor if event.shift else None
            self.move_to(self.view[offset.y].unit.start)
            if event.chain == 2:
                self.post_message(self.Chosen())

    def find(self, start: int, step: int = 1) -> int | None:
        """The nearest passage from `start` on that has all the words searched for, going round the end."""
        passages = self.document.passages
        for distance in range(len(passages)):
            position = (start + step * distance) % len(passages)
            text = passages[position].text.lower()
            if all(word in text for word in self.words):
                return position
        return None

    # What is in view

    def _changed(self) -> None:
        self._view = None
        self._selected = (self.selection, self.scope)
        self.refresh()

    @property
    def view(self) -> list[_Line]:
        if self._view is None:
            self._view = self._lines_from_top(self.size.height)
        return self._view

    def _lines_from_top(self, count: int) -> list[_Line]:
        unit = self.unit_at(self._top[0])
        lines = self._lines_of(unit)[self._top[1] : self._top[1] + count] if count else []
        while len(lines) < count and unit.stop < len(self.document.passages):
            unit = self.unit_at(unit.stop)
            lines += self._lines_of(unit)[:count]
        return lines[:count]

    def is_in_view(self, position: int) -> bool:
        return any(line.is_last and position in line.unit for line in self.view)

    def passages_shown(self) -> Iterator[int]:
        """Those that have now been in view from their first line to their last."""
        for line in self.view:
            if line.is_first:
                self._begun.add(line.unit.start)
            if line.is_last and line.unit.start in self._begun and not self._fold_at(line.unit.start):
                yield from line.unit

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.size.width != self._size_drawn[0]:  # The first frame comes before word of the size.
            self._laid_out.clear()
            self._reveal()
            self._view = None
        return super().render_lines(crop)

    def line(self, index: int, width: int) -> Strip:
        if index >= len(self.view):
            return self.strip([])
        line, (selection, scope) = self.view[index], self._selected
        shows_cursor = self.in_use or self.follows
        is_selected = shows_cursor and line.unit.start < selection.stop and selection.start < line.unit.stop
        pointer = "┃" if shows_cursor and line.is_text and line.unit.start in scope else " "
        if is_selected and line.is_first and self.cursor in line.unit:
            pointer = "▶"
        spans = [
            (pointer, "key"),
            *line.gutter,
            (" " * (_GUTTER - 1 - width_of(line.gutter)), ""),
            *line.spans,
        ]
        spans += [(" " * (width - 1 - width_of(spans)), ""), self._scrollbar(index)]
        return self.strip(spans, self.highlight if is_selected and line.is_text and self.in_use else "")

    def _scrollbar(self, y: int) -> Span:
        total, height = len(self.document.passages), self.size.height
        first, last = self.view[0].unit.start, self.view[-1].unit.stop
        if last - first < total and first * height // total <= y <= (last * height - 1) // total:
            return "▐", "faint"
        return " ", ""

    # Laying out a unit

    def _lines_of(self, unit: range) -> list[_Line]:
        if unit.start not in self._laid_out:
            self._laid_out[unit.start] = self._lay_out(unit, max(20, self.size.width - _GUTTER - 1))
        return self._laid_out[unit.start]

    def _lay_out(self, unit: range, width: int) -> list[_Line]:
        passages = self.document.passages
        if self._fold_at(unit.start):
            folded = f"{' ' * self._speaker_width}⋯ the agent's work"
            return [_Line(unit, [(folded, "muted")], (), True, True, True)]
        passage, mark = passages[unit.start], self.document.mark(unit.start)
        above = passages[unit.start - 1] if unit.start else None
        lines = [_Line(unit)] if self._has_gap(passage, above) else []
        if passage.said_as == "summary" and not (above and above.said_as == "summary"):
            lines += [_Line(unit), _Line(unit, [("The agent's latest summary", "key")])]
        lead, hanging = self._lead(unit.start, above)
        texts = wrapped(tuple(self._text(unit, mark)), width - width_of(lead))
        for number, spans in enumerate(texts):
            gutter = self._gutter(unit, mark) if number == 0 else ()
            lines.append(_Line(unit, [*lead, *spans], gutter, True, number == 0, number == len(texts) - 1))
            lead = hanging
        remarks = [remark for position in unit for remark in self._remarks.get(position, ())]
        if mark.comment:
            remarks.append((f"comment: {self.review.masked(mark.comment)}", "secondary"))
        for text, tone in remarks:
            for number, spans in enumerate(wrapped(((text, tone),), width - width_of(hanging) - 2)):
                lines.append(_Line(unit, [*hanging, ("  " if number else "╰ ", tone), *spans]))
        return lines

    def _has_gap(self, passage: Passage, above: Passage | None) -> bool:
        if above is None or above.form == "heading" or (above.form == "row" and passage.cells):
            return False
        if self.document.genre == "note" or passage.said_as == "summary":
            return passage.form == "heading" or passage.lines[0] > above.lines[1] + 1
        return above.said_as == "summary"

    @property
    def _speaker_width(self) -> int:
        return 9 if self.document.genre == "support" else 7

    def _who(self, passage: Passage) -> Span:
        if passage.speaker == "human" and self.document.genre == "support":
            return "Customer", "ok"
        if passage.form in ("call", "result", "field") or passage.speaker == "tool":
            name = "Result" if passage.form == "result" else "Call"
            return ("Failed", "red") if passage.outcome == "failed" else (name, "muted")
        return _SPEAKERS.get(passage.speaker, ("", ""))

    def _lead(self, position: int, above: Passage | None) -> tuple[list[Span], list[Span]]:
        """What stands before a unit's first line, and before its further lines."""
        passage = self.document.passages[position]
        opens = above is None or above.block != passage.block
        if self.document.genre != "note" and passage.said_as != "summary":
            name, tone = (
                self._who(passage) if opens or (position and self._fold_at(position - 1)) else ("", "")
            )
            return [(name.ljust(self._speaker_width), tone)], [(" " * self._speaker_width, "")]
        if passage.form == "heading":
            return [], []
        indent: list[Span] = [("  " * min(passage.level, 6), "")]
        if passage.quoted or passage.fenced or passage.form == "code":
            indent.append(("│ ", "faint"))
        marker = {"bullet": "• ", "number": "•  ", None: ""}[passage.listed]
        typed = _MARKER.search(self.document.text[max(0, passage.start - 20) : passage.start])
        if not (opens or (typed and above and _opens(passage, above))):
            return [*indent, (" " * len(marker), "")], [*indent, (" " * len(marker), "")]
        if passage.listed == "number" and typed:
            marker = f"{typed[1]} "
        if passage.ticked or passage.unticked:
            marker = f"{marker.lstrip('• ')}[{'x' if passage.ticked else ' '}] "
        return [*indent, (marker, "muted")], [*indent, (" " * len(marker), "")]

    def _gutter(self, unit: range, mark: Mark) -> list[Span]:
        change: Span = ("+" if mark.changed else " ", "strong accent")
        if mark.state == "plain":
            return [(" " * (3 + LABEL_WIDTH), ""), change]
        if unit.start and mark.key is not None and self.document.mark(unit.start - 1).key == mark.key:
            return [("┆".ljust(3 + LABEL_WIDTH), "muted"), change]
        category = mark.category or ""
        if self.document.genre == "support":
            category = _AS_IN_THE_NOTE.get(category, category)
        label = marked_label(category, mark.state, mark.by)
        return [*label, ("◆" if mark.blocking else " ", "secondary"), change]

    def _text(self, unit: range, mark: Mark) -> Iterator[Span]:
        pieces = [(position, self._words_at(position)) for position in unit]
        pieces = [(position, text) for position, text in pieces if text]
        # Bold type may run over the end of a sentence, so the unit is searched for it as a whole.
        marks = bold_marks(" ".join(text for _, text in pieces))
        offset, is_bold = 0, False
        for position, text in pieces:
            passage, tone = self.document.passages[position], self._tone(position, mark)
            if offset:
                yield " ", tone.replace("underlined", "")
            cuts = (
                []
                if passage.form == "code"
                else [at - offset for at in marks if 0 <= at - offset < len(text)]
            )
            for number, (start, end) in enumerate(zip([-2, *cuts], [*cuts, len(text)], strict=True)):
                is_bold ^= number > 0
                part = text[start + 2 : end]
                yield from self._found(_styled(part, f"{tone} strong" if is_bold else tone, passage))
            offset += len(text) + 1
        if any(self.document.mark(position).text is not None for position in unit):
            yield " (edited)", "muted"

    def _words_at(self, position: int) -> str:
        passage, edited = self.document.passages[position], self.document.mark(position).text
        text = passage.text if edited is None else edited
        if passage.form in ("call", "result"):
            text = f"{passage.tool} {text}" if passage.form == "call" else text
            return one_line(self.review.masked(text[: 10 * _LONGEST_TOOL_TEXT]), _LONGEST_TOOL_TEXT)
        if passage.form == "row" and edited is None:
            return self._aligned(position)
        return self.review.masked(f"<!-- {text} -->" if passage.commented and text else text)

    def _aligned(self, position: int) -> str:
        """A table's row, with each short cell as wide as the others near it in its column."""
        passages = self.document.passages
        first, stop = position, position + 1
        while first > max(0, position - _ROWS_ALIGNED) and passages[first].cells:
            first -= 1
        while stop < min(len(passages), position + _ROWS_ALIGNED) and passages[stop].cells:
            stop += 1
        rows = [_cells(passages[at].text) for at in range(first, stop)]
        *cells, last = _cells(self.review.masked(passages[position].text))
        for column, cell in enumerate(cells):
            widths = (_width(row[column]) for row in rows if column < len(row))
            widest = max((width for width in widths if width <= _WIDEST_CELL), default=0)
            cells[column] += " " * (widest - _width(cell))
        return " │ ".join([*cells, last])

    def _tone(self, position: int, mark: Mark) -> str:
        passage, tone = self.document.passages[position], ""
        if mark.state == "deleted" or passage.struck:
            tone = "struck"
        elif mark.state == "unsure":
            tone = "amber"
        elif passage.form == "heading":
            tone = "key" if passage.level <= 2 else "strong"
        elif not passage.is_live or passage.form in ("code", "field", "call", "result"):
            tone = "muted"
        elif passage.form == "row" and not passage.cells:
            tone = "strong"
        if self.narrowed and self.cursor in self.unit_at(position):
            return f"{tone} underlined" if position == self.cursor else "muted"
        return tone

    def _found(self, spans: Iterator[Span]) -> Iterator[Span]:
        if not self.words:
            yield from spans
            return
        pattern = re.compile(f"({'|'.join(map(re.escape, self.words))})", re.IGNORECASE)
        for text, tone in spans:
            for number, part in enumerate(pattern.split(text)):
                yield part, f"{tone} found" if number % 2 else tone


def _opens(passage: Passage, above: Passage) -> bool:
    """Whether it starts a paragraph. A log's summary is all one block, so there a new line tells."""
    return passage.block != above.block or (
        passage.said_as == "summary" and passage.lines[0] > above.lines[1]
    )


def _cells(row: str) -> list[str]:
    return row.split(" | ")


def _width(cell: str) -> int:
    return cell_len(cell.replace("**", ""))


def _styled(text: str, tone: str, passage: Passage) -> Iterator[Span]:
    """Code, struck words and a link's address get their own tone. No character is hidden."""
    start = 0
    is_plain = passage.form == "code" or {"struck", "muted", "amber"} & set(tone.split())
    for match in () if is_plain else _INLINE.finditer(text):
        yield text[start : match.start()], tone
        yield match[0], f"{tone} {match.lastgroup}"
        start = match.end()
    yield text[start:], tone
