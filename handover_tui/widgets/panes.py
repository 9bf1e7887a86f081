"""The record's three panes: entries, statistics and observations."""

from bisect import bisect_left
from collections.abc import Sequence

from handover_tui.record.blocks import block_facts
from handover_tui.record.draft import DraftEntry, DraftObservation, Item
from handover_tui.record.redaction import waiver_key
from handover_tui.review.edits import category_of
from handover_tui.review.session import Review
from handover_tui.stats.model import Block
from handover_tui.stats.wording import block_summary
from handover_tui.text.display import LONG_LEAD_IN, one_line, told_apart
from handover_tui.widgets.lines import Row, RowList
from handover_tui.widgets.spans import Span

# A category's name on screen, and its tone.
LABELS = {
    "prohibition": ("prohibition", "secondary"),
    "constraint": ("constraint", "secondary"),
    "permission": ("permission", "secondary"),
    "promise": ("promise", "secondary"),
    "decision": ("decision", "primary"),
    "goal": ("goal", "primary"),
    "tool_schema": ("tool schema", "primary"),
    "rejected_option": ("rejected", "muted"),
    "open_issue": ("open issue", "accent"),
    "unsorted": ("unsorted", "red"),
    "next_action": ("next", "ok"),
    "status": ("status", "primary"),
    "test_state": ("tests", "primary"),
    "artefact": ("artefact", "accent"),
    "revision": ("revision", "accent"),
    "transcript": ("transcript", "accent"),
    "unresolved_error": ("error", "amber"),
    "counterexample": ("counter", "amber"),
    "open_issue_reference": ("evidence", "amber"),
    "tool_result": ("result", "muted"),
}
_STATE_MARKS = {"suggested": ("~", "amber"), "inherited": ("=", "muted")}
_ROW_CHARACTERS = 300


def label_of(item: Item) -> Span:
    category = category_of(item)
    return LABELS.get(category, (one_line(category, 10), "muted"))


def size_text(size: int) -> str:
    return f"{size} B" if size < 1000 else f"{size / 1000:,.1f} kB"


class ItemPane(RowList):
    def __init__(self, review: Review, all_keys: list[int], *, empty: str, id: str) -> None:
        super().__init__(self._item_row, empty=empty, id=id, classes="pane part")
        self.review = review
        self._all_keys = all_keys
        self._when_empty = empty
        self.keys = all_keys
        """Those that pass the filter."""
        self.faulty: set[int] = set()
        self._fitted: list[DraftObservation] = []
        """Observations that the statistics add. They are listed last, and can't be edited."""

    def update_rows(self, filter_text: str, fitted: Sequence[DraftObservation] = ()) -> None:
        words = filter_text.lower().split()
        items = self.review.items
        self.keys = (
            [key for key in self._all_keys if _matches(items[key], words)] if words else self._all_keys
        )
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

    def _fitted_row(self, item: DraftObservation) -> Row:
        right = ("left out", "amber") if item.id in self.review.plan.left_out else ("from data", "muted")
        return Row([(f"  {label_of(item)[0]:<10} ", "muted"), (self._line(item.text), "muted")], [right])

    def _item_row(self, index: int) -> Row:
        if index >= len(self.keys):
            return self._fitted_row(self._fitted[index - len(self.keys)])
        key = self.keys[index]
        item = self.review.items[key]
        label, tone = label_of(item)
        text = self._line(item.text.removeprefix("#").lstrip("# ") if label == "background" else item.text)
        above = self.review.items[self.keys[index - 1]].text if index else ""
        if isinstance(item, DraftEntry) and above.startswith(item.text[:LONG_LEAD_IN]):
            text = told_apart(text, self._line(above))
        reason = self._line(item.rationale) if isinstance(item, DraftEntry) and item.rationale else ""
        mark, right = (
            self._entry_marks(item) if isinstance(item, DraftEntry) else self._observation_marks(key, item)
        )
        waived = self.review.header.review.waivers
        if any(waiver_key(secret) not in waived for secret in self.review.index.secrets.get(key, ())):
            mark, right = ("✗", "alarm"), [("secret", "red")]
        elif key in self.faulty:
            mark = ("✗", "alarm")
        history = isinstance(item, DraftEntry) and not item.active
        width = 11 if isinstance(item, DraftEntry) else 10
        quiet = history or label == "background"
        left = [mark, (f" {label:<{width}} ", "muted" if history else tone), (text, "muted" * quiet)]
        return Row(left + [(f" · {reason}", "muted")] * bool(reason), right)

    def _line(self, text: str) -> str:
        return one_line(self.review.masked(text[: _ROW_CHARACTERS * 10]), _ROW_CHARACTERS)

    @staticmethod
    def _entry_marks(entry: DraftEntry) -> tuple[Span, list[Span]]:
        if entry.kind is None:
            return ("?", "alarm"), [("revision?", "red")] * bool(entry.supersedes)
        if not entry.active:
            return ("-", "muted"), [("superseded", "muted")]
        return _STATE_MARKS.get(entry.state, ("✓", "ok")), [("◆", "secondary")] * entry.blocking

    def _observation_marks(self, key: int, item: DraftObservation) -> tuple[Span, list[Span]]:
        piece = self.review.plan.piece(key)
        if piece is None:
            return ("!", "amber"), [("left out", "amber")]
        if piece.place == "external":
            return ("↗", "accent"), [(size_text(piece.stored_bytes), "muted")]
        return (" ", ""), [(size_text(piece.bytes), "muted")] * (piece.bytes >= 1000)


def _matches(item: Item, words: list[str]) -> bool:
    state = item.state if isinstance(item, DraftEntry) else ""
    text = f"{label_of(item)[0]} {state} {item.id} {item.text}".lower()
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
            classes="pane part",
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
        size = self.review.plan.part_bytes["stat"]
        self.set_titles([(f"2 Statistics · {size:,} B" if size else "2 Statistics", "")])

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
