"""The pane that shows what a fresh model understood, each point linked to the line that it cites."""

import re
from typing import TYPE_CHECKING, NamedTuple

from handover_tui.review.document import Document
from handover_tui.review.session import Review
from handover_tui.text.display import one_line
from handover_tui.text.markup import without_bold
from handover_tui.widgets.lines import Row, RowList
from handover_tui.widgets.spans import Span

if TYPE_CHECKING:
    from handover_tui.judge.model.rehearsal import Rehearsal

_LABEL_WIDTH = 11
_SHORTEST_MATCH = 12
_MARKERS = re.compile(r"^(?:[-*+#>]+ |\d+[.)] )+")


class _Point(NamedTuple):
    label: Span
    text: str
    facts: list[tuple[str, str]]
    key: int | None
    position: int | None


class RehearsalPane(RowList):
    def __init__(self, review: Review) -> None:
        super().__init__(self._point_row, id="rehearsal")
        self.review, self.wraps = review, "with_room"
        self._points: list[_Point] = []
        self._judge = self._verdict = ""
        self._revision = 0

    def show(self, rehearsal: "Rehearsal", document: Document | None, revision: int) -> None:
        """The rules that did not come across stand first. `revision` is the review's when it was asked."""
        self._judge, self._revision, self._points = rehearsal.judge, revision, []
        self._verdict = (
            f"{rehearsal.rules - len(rehearsal.missed)} of {rehearsal.rules} rules" if rehearsal.rules else ""
        )
        for missed in rehearsal.missed:
            label = ("? unsure", "amber") if missed.fate == "unsure" else (f"✗ {missed.problem}", "red")
            facts = [("the rule", missed.rule), ("it said", missed.understood or "nothing of this")]
            self._points.append(_Point(label, missed.rule, facts, *self._origin(missed.rule, document)))
        for point in rehearsal.points:
            label = ("? asks", "amber") if point.topic == "ask" else (f"* {point.topic}", "accent")
            place = f"prompt line {point.line}" if point.line else "cites"
            cited = (place, point.cited.strip() or "no words of the prompt")
            facts = [("it said", point.text), cited]
            self._points.append(_Point(label, point.text, facts, *self._origin(point.cited, document)))
        self.cursor = 0
        self.set_count(len(self._points))

    def _origin(self, line: str, document: Document | None) -> tuple[int | None, int | None]:
        """The item and the passage whose words stand in a line of the prompt."""
        line = _plain(line)

        def stands_there(text: str) -> bool:
            text = _plain(text[:2000])
            is_telling = min(len(text), len(line)) >= _SHORTEST_MATCH
            return (text in line or line in text) if is_telling else text == line != ""

        passages = enumerate(document.passages if document else ())
        position = next((at for at, passage in passages if stands_there(passage.text)), None)
        if document and position is not None:
            return document.mark(position).key, position
        return next((key for key, item in self.review.items.items() if stands_there(item.text)), None), None

    @property
    def summary(self) -> str:
        age = "before your last edits" if self._revision != self.review.revision else ""
        return " · ".join(filter(None, (self._judge, self._verdict, age)))

    @property
    def key(self) -> int | None:
        return self._points[self.cursor].key

    @property
    def position(self) -> int | None:
        return self._points[self.cursor].position

    def facts(self) -> tuple[str, list[tuple[str, str]]]:
        facts = [(name, self.review.masked(text)) for name, text in self._points[self.cursor].facts]
        return "The model's words are for you alone, and enter no record", facts

    def _point_row(self, index: int) -> Row:
        (label, tone), text = self._points[index][:2]
        return Row(
            [(f"{label:<{_LABEL_WIDTH}}", tone), (one_line(self.review.masked(text), 600), "")],
            (),
            _LABEL_WIDTH,
        )


def _plain(text: str) -> str:
    return _MARKERS.sub("", " ".join(without_bold(text).split()))
