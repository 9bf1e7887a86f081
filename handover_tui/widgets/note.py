"""The escalation note, styled: as text, and as a pane whose lines can be selected."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from handover_tui.review import edits
from handover_tui.review.document import Document
from handover_tui.review.session import Review
from handover_tui.system.errors import HandoverError
from handover_tui.widgets.lines import Paragraph, Row, RowList
from handover_tui.widgets.spans import Span

if TYPE_CHECKING:
    from handover_tui.outputs.note import Note, NoteLine
    from handover_tui.outputs.note_items import NoteItem

_HEADING_WIDTH = 12


def _headed(note: "Note") -> Iterator[tuple[str, "NoteLine"]]:
    """Each line, with its heading if it is the first under it."""
    above = None
    for line in note.lines():
        yield "" if line.heading == above else str(line.heading), line
        above = line.heading


def _tone(line: "NoteLine") -> str:
    """A line without an item is a warning, or else says that its heading is empty."""
    from handover_tui.outputs.note_items import Heading

    if line.item:
        return ""
    return "muted" if isinstance(line.heading, Heading) else "amber"


def note_paragraphs(note: "Note", masked: Callable[[str], str]) -> list[Paragraph]:
    from handover_tui.outputs.note import UNREVIEWED

    lines = [Paragraph([(note.problem, "red")], [("✗ ", "red")])] if note.problem else []
    for heading, line in _headed(note):
        gutter = f"{heading}:" if heading else ""
        lines.append(
            Paragraph([(masked(line.text), _tone(line))], [(f"{gutter:<{_HEADING_WIDTH - 1}} ", "key")])
        )
    return lines if note.reviewed else [*lines, Paragraph([(UNREVIEWED, "amber")])]


class NotePane(RowList):
    """Beside each heading stands the key that puts a sentence of the chat under it."""

    def __init__(self, review: Review, key_for: Callable[[str], str]) -> None:
        super().__init__(self._line_row, empty="Writing the note…", id="note")
        self.review, self._key_for, self.wraps = review, key_for, "always"
        self.note: Note | None = None
        self._rows: list[tuple[str, NoteLine]] = []
        self._keys: list[int | None] = []

    def show(self, note: "Note | None") -> None:
        """The cursor stays on its item."""
        if note is None or note is self.note:
            return
        key = self.key
        self.note, self._rows = note, list(_headed(note))
        self._keys = [
            edits.key_of_note_item(self.review, line.item) if line.item else None for _, line in self._rows
        ]
        if (row := self.row_of(key)) is not None:
            self.cursor = row
        self.set_count(len(self._rows))

    @property
    def size_text(self) -> str:
        return f"{self.note.words} of {self.note.limit} words" if self.note else ""

    @property
    def item(self) -> "NoteItem":
        if not self._rows or (item := self._rows[self.cursor][1].item) is None:
            raise HandoverError("this line holds no item")
        return item

    @property
    def key(self) -> int | None:
        return self._keys[self.cursor] if self._keys else None

    def row_of(self, key: int | None) -> int | None:
        return self._keys.index(key) if key is not None and key in self._keys else None

    def position_in(self, document: Document) -> int | None:
        """For the goal, which is no item: the first passage that it quotes."""
        item = self._rows[self.cursor][1].item if self._rows else None
        passages = enumerate(document.passages if item else ())
        return next(
            (at for at, each in passages if item and len(each.text) > 8 and each.text in item.statement), None
        )

    def _line_row(self, index: int) -> Row:
        heading, line = self._rows[index]
        key: Span = (f"{self._key_for(heading):<2}", "muted")
        text: Span = (self.review.masked(line.text), _tone(line))
        return Row([key, (f"{heading:<{_HEADING_WIDTH - 2}} ", "key"), text], (), _HEADING_WIDTH + 1)
