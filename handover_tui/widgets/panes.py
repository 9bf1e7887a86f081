"""The record's three panes: entries, statistics and observations."""

from bisect import bisect_left
from collections.abc import Sequence

from handover_tui.record.blocks import block_facts
from handover_tui.record.draft import DraftEntry, DraftObservation, Item
from handover_tui.record.redaction import waiver_key
from handover_tui.record.vocabulary import BACKGROUND, NOTE
from handover_tui.review.edits import category_of
from handover_tui.review.session import Review
from handover_tui.stats.model import Block
from handover_tui.stats.wording import block_summary
from handover_tui.text.display import LONG_LEAD_IN, one_line, told_apart
from handover_tui.text.markup import without_bold
from handover_tui.widgets.lines import Row, RowList
from handover_tui.widgets.spans import Span

LABEL_WIDTH = 10
# A category's name on screen, and its tone.
LABELS = {
    "prohibition": ("prohibit", "secondary"),
    "constraint": ("constraint", "secondary"),
    "permission": ("permission", "secondary"),
    "promise": ("promise", "secondary"),
    "decision": ("decision", "primary"),
    "goal": ("goal", "primary"),
    "done_when": ("done when", "primary"),
    "tool_schema": ("tool", "primary"),
    "rejected_option": ("rejected", "primary"),
    "tried": ("tried", "primary"),
    "open_issue": ("open issue", "accent"),
    "unsorted": ("unsorted", "red"),
    "next_action": ("next", "ok"),
    "status": ("status", "muted"),
    "test_state": ("tests", "muted"),
    "unresolved_error": ("error", "accent"),
    "counterexample": ("counter", "accent"),
    "open_issue_reference": ("evidence", "accent"),
    "tool_result": ("result", "muted"),
    "bot_summary": ("summary", "muted"),
    "summary_audit": ("audit", "muted"),
}
_STATE_MARKS: dict[str, Span] = {
    "suggested": ("~", "muted"),
    "unsure": ("?", "strong amber"),
    "unsorted": ("?", "alarm"),
    "inherited": ("=", "muted"),
    "deleted": ("-", "muted"),
}
_ROW_CHARACTERS = 300
_INDENT = 3 + LABEL_WIDTH


def label_for(category: str) -> Span:
    return LABELS.get(category, (one_line(category, LABEL_WIDTH), "muted"))


def label_of(item: Item) -> Span:
    return label_for(item.guess if isinstance(item, DraftEntry) and item.is_unsure else category_of(item))


def marked_label(category: str | None, state: str, by: str | None) -> list[Span]:
    """A mark and a label. Only what a person or the draft's author settled is ticked and in bold."""
    mark = _STATE_MARKS.get(state, ("✓", "ok"))
    label, tone = label_for("deleted" if state == "deleted" else category or state)
    if state == "unsure":
        tone = "amber"
    elif state == "suggested" and by == "model":
        mark = ("*", "accent")
    elif state not in _STATE_MARKS:
        tone = f"strong {tone}"
    return [mark, (f" {label:<{LABEL_WIDTH}}", tone)]


def size_text(size: int) -> str:
    return f"{size} B" if size < 1000 else f"{size / 1000:,.1f} kB"


class ItemPane(RowList):
    def __init__(self, review: Review, all_keys: list[int], *, empty: str, id: str) -> None:
        super().__init__(self._cached_row, empty=empty, id=id)
        self.review = review
        self.wraps = "with_room"
        self._all_keys = all_keys
        self._when_empty = empty
        self._rows: dict[int, Row] = {}
        self.keys = all_keys
        """Those that pass the filter."""
        self.faulty: set[int] = set()
        self.hides_note = False
        """Whether the note's own sections are left to the source pane, except those put in the store."""
        self._fitted: list[DraftObservation] = []
        """Observations that the statistics add. They are listed last, and can't be edited."""

    def update_rows(self, filter_text: str, fitted: Sequence[DraftObservation] = ()) -> None:
        words = filter_text.lower().split()
        items, self._rows = self.review.items, {}
        self.keys = (
            [key for key in self._all_keys if _matches(items[key], words)] if words else self._all_keys
        )
        if self.hides_note:
            hidden = {key for key in self.review.index.sections.values() if not _is_stored(items[key])}
            self.keys = [key for key in self.keys if key not in hidden]
        self.empty = (
            "Nothing matches the filter. Esc clears it." if words and self._all_keys else self._when_empty
        )
        self._fitted = [item for item in fitted if _matches(item, words)]
        self.set_count(len(self.keys) + len(self._fitted))

    @property
    def fitted(self) -> DraftObservation | None:
        """The row under the cursor, if it comes from the statistics."""
        index = self.cursor - len(self.keys)
        return self._fitted[index] if 0 <= index < len(self._fitted) else None

    @property
    def key(self) -> int | None:
        return self.keys[self.cursor] if self.cursor < len(self.keys) else None

    @property
    def selected_keys(self) -> list[int]:
        return self.keys[self.selection.start : self.selection.stop]

    def move_to_key(self, key: int) -> None:
        """Or to the row after it, if it is gone."""
        self.move_to(bisect_left(self.keys, key))

    def row_of(self, key: int | None) -> int | None:
        row = bisect_left(self.keys, -1 if key is None else key)
        return row if self.keys[row : row + 1] == [key] else None

    def _fitted_row(self, item: DraftObservation) -> Row:
        right = ("left out", "amber") if item.id in self.review.plan.left_out else ("from data", "muted")
        return Row(
            [(f"  {label_of(item)[0]:<10} ", "muted"), (self._line(item.text), "muted")], [right], _INDENT
        )

    def _cached_row(self, index: int) -> Row:
        if index not in self._rows:
            self._rows[index] = self._item_row(index)
        return self._rows[index]

    def _item_row(self, index: int) -> Row:
        if index >= len(self.keys):
            return self._fitted_row(self._fitted[index - len(self.keys)])
        key = self.keys[index]
        item = self.review.items[key]
        text = self._line(item.text if isinstance(item, DraftEntry) else item.text.lstrip("# "))
        if isinstance(item, DraftEntry):
            above = self.review.items[self.keys[index - 1]].text if index else ""
            if above.startswith(item.text[:LONG_LEAD_IN]):
                text = told_apart(text, self._line(above))
            (mark, label), right = self._entry_marks(item)
            body = [(text, "" if item.active else "muted")]
            if item.rationale:
                body.append((f" · {self._line(item.rationale)}", "muted"))
        else:
            (mark, label), right = self._observation_marks(key, item)
            body = [(text, "muted" if item.role in (BACKGROUND, NOTE) else "")]
        waived = self.review.header.review.waivers
        if any(waiver_key(secret) not in waived for secret in self.review.index.secrets.get(key, ())):
            mark, right = ("✗", "alarm"), [("secret", "red")]
        elif key in self.faulty:
            mark = ("✗", "alarm")
        return Row([mark, label, (" ", ""), *body], right, _INDENT)

    def _line(self, text: str) -> str:
        return one_line(without_bold(self.review.masked(text[: _ROW_CHARACTERS * 10])), _ROW_CHARACTERS)

    @staticmethod
    def _entry_marks(entry: DraftEntry) -> tuple[list[Span], list[Span]]:
        if entry.is_unsure:
            return marked_label(entry.guess, "unsure", entry.by), []
        if entry.is_unsorted:
            return marked_label(None, "unsorted", entry.by), [
                ("revision?", "red")
            ] if entry.supersedes else []
        if not entry.active:
            label = (f" {label_of(entry)[0]:<{LABEL_WIDTH}}", "muted")
            return [("-", "muted"), label], [("superseded", "muted")]
        right: list[Span] = [("◆", "secondary")] if entry.blocking else []
        if entry.by == "agent" and entry.state == "suggested":
            right = [("agent's ", "amber"), *right]
        return marked_label(category_of(entry), entry.state, entry.by), right

    def _observation_marks(self, key: int, item: DraftObservation) -> tuple[list[Span], list[Span]]:
        name, tone = label_of(item)
        label, piece = (f" {name:<{LABEL_WIDTH}}", tone), self.review.plan.piece(key)
        if piece is None:
            return [("!", "amber"), label], [("left out", "amber")]
        if piece.place == "external":
            return [("↗", "accent"), label], [(size_text(piece.stored_bytes), "muted")]
        if item.by == "agent":
            return [("~", "muted"), label], [("agent's", "amber")]
        return [(" ", ""), label], [(size_text(piece.bytes), "muted")] if piece.bytes >= 1000 else []


def _is_stored(item: Item) -> bool:
    return isinstance(item, DraftObservation) and item.external


def _matches(item: Item, words: list[str]) -> bool:
    state = item.state if isinstance(item, DraftEntry) else ""
    text = f"{label_of(item)[0]} {category_of(item)} {state} {item.id} {item.text}".lower()
    return all(word in text for word in words)


_WHAT_GOES_HERE = (
    "Rows of data, summed up with a guarantee: either sufficient, or with an error bound. "
    "A number without one, such as an average or a count of calls, belongs in the residual pane. "
    "Press a to fit a CSV or .npy file."
)


class StatisticsPane(RowList):
    def __init__(self, review: Review) -> None:
        super().__init__(
            self._block_row,
            empty="Data with a guarantee. a fits a CSV.",
            id="statistics",
        )
        self.review = review
        self.blocks: list[Block] = []
        self._shown: object = None

    def update_rows(self) -> None:
        fitted = self.review.plan.fit.blocks
        if fitted != self._shown:
            self._shown = fitted
            self.blocks = (
                self.review.header.blocks
                if self.review.read_only
                else [Block.model_validate(block) for block in fitted]
            )
            self.set_count(len(self.blocks))

    @property
    def block(self) -> Block | None:
        return self.blocks[self.cursor] if self.blocks else None

    def _block_row(self, index: int) -> Row:
        return Row([(" " + block_summary(self.blocks[index]), "")])

    def facts(self) -> tuple[str, list[tuple[str, str]]]:
        plan = self.review.plan
        refused = [("No block", step.note) for step in plan.fit.transforms if step.op == "block_refused"]
        refused += [("Refused", problem) for problem in plan.fit.refusals]
        if (block := self.block) is None:
            return "Statistics", refused or [("", _WHAT_GOES_HERE)]
        facts = block_facts(block, self.review.header)
        if block.gaussian_linear and (
            ids := [item.id for item in plan.fit.observations if item.role == "outlier"]
        ):
            kept = sum(name not in plan.left_out for name in ids)
            facts.append(("Outliers", f"{kept} of {len(ids)} also kept as residuals, by influence"))
        title = f"{block.block_id} · ⏎ opens its plot"
        return self.review.masked(title), [(name, self.review.masked(text)) for name, text in facts + refused]
