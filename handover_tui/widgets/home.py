"""The home screen's lists, the text about the item under the cursor, and the welcome."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message

from handover_tui.project.listing import Listed, Standing
from handover_tui.review.summary import Summary
from handover_tui.text.display import one_line
from handover_tui.text.secrets import mask
from handover_tui.widgets.lines import Paragraph, Row, RowList, TextPane
from handover_tui.widgets.panes import label_of
from handover_tui.widgets.spans import Span

# A task's mark and word, its tone, and what it means.
STANDINGS: dict[Standing, tuple[str, str, str]] = {
    "current": ("● current", "ok", "The hook gives this record to the next agent"),
    "trusted": ("✓ trusted", "primary", "Trusted on this machine, but a later record is given to agents"),
    "untrusted": ("? untrusted", "amber", "Not signed off on this machine, so never given to an agent"),
    "closed": ("– closed", "muted", "Finished: no longer given to agents"),
}
_STATE_WIDTH = 13
_MOST_BLOCKERS = 5


def _column(text: str, width: int) -> str:
    return (
        set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"
    ) + "  "


def _state(item: Listed, summary: Summary | None) -> Span:
    if item.record and summary and summary.blockers:
        return "✗ invalid", "red"
    if item.standing:
        return STANDINGS[item.standing][:2]
    if summary is None or summary.unread:
        return "…" if summary is None else "  not read", "muted"
    if summary.problem:
        return "✗ unreadable", "red"
    if summary.blockers:
        return f"✗ {len(summary.blockers)} blocking", "red"
    if summary.unsure:
        return f"? {summary.unsure:,} unsure", "amber"
    return (f"  {summary.unseen:,} unseen", "") if summary.unseen else ("✓ ready", "ok")


def name_of(item: Listed, summary: Summary | None) -> str:
    """A support case goes by its customer and its ticket."""
    case = (summary.customer, summary.ticket) if summary and not item.record else ()
    return " · ".join(filter(None, case)) or mask(item.name)


class HomeList(RowList):
    """A row asks for its summary as it is drawn, so only those in view are ever read."""

    class RanOff(Message):
        """The cursor was moved past the first or the last row."""

        def __init__(self, step: int) -> None:
            super().__init__()
            self.step = step

    def __init__(self, summary_of: Callable[[Listed], Summary | None], *, empty: str, id: str) -> None:
        super().__init__(self._listed_row, empty=empty, id=id)
        self._summary_of = summary_of
        self.items: Sequence[Listed] = ()
        self.name_width = 0

    @property
    def item(self) -> Listed | None:
        return self.items[self.cursor] if self.items else None

    @property
    def in_view(self) -> Sequence[Listed]:
        return self.items[self.scroll_offset.y : self.scroll_offset.y + self.size.height]

    def show(self, items: Sequence[Listed]) -> None:
        """The cursor stays on its item. If that is gone, it goes to the one that came next."""
        if items != self.items:
            places = {(item.name if item.record else item.file.path): row for row, item in enumerate(items)}
            onward = (item.name if item.record else item.file.path for item in self.items[self.cursor :])
            gone = len(items) - 1 if self.items else 0
            self.cursor = next((places[key] for key in onward if key in places), gone)
            self.items = items
            self.set_count(len(items))
            self.call_after_refresh(self._reveal)
        self.refresh()

    def move_to(self, index: int) -> None:
        step = index - self.cursor
        if abs(step) == 1 and not 0 <= index < self.count:
            self.post_message(self.RanOff(step))
        super().move_to(index)

    def _listed_row(self, index: int) -> Row:
        item = self.items[index]
        summary = None if item.record and index != self.cursor else self._summary_of(item)
        state, tone = _state(item, summary)
        goal: Span = ("", "")
        if item.record:
            goal = (summary.goal if summary else mask(item.record.goal), "")
        elif summary:
            wanted = summary.request or summary.goal
            goal = (wanted, "") if wanted else (summary.problem or summary.unread, "muted")
        name = _column(one_line(name_of(item, summary), 200), min(self.name_width, self.size.width // 4))
        weak = [("! ", "amber")] if summary and summary.warnings else []
        hop = [(f"hop {item.record.hop} ", "muted")] if item.record else []
        return Row(
            [(f"{state:<{_STATE_WIDTH}} ", tone), (name, "accent"), *weak, (one_line(goal[0], 300), goal[1])],
            [*hop, (f"{item.age:>4}", "muted")],
        )


def _field(name: Span, text: str, tone: str = "", aside: str = "") -> Paragraph:
    body = [(" ".join(text.split()), tone), *[(f" · {' '.join(aside.split())}", "muted")] * bool(aside)]
    return Paragraph(body, [(f"{name[0]:<{_STATE_WIDTH}} ", name[1])])


def about_item(item: Listed, summary: Summary | None) -> list[Paragraph]:
    if summary is None or summary.unread:
        return [Paragraph([(summary.unread if summary else "Reading…", "muted")])]
    if summary.problem:
        return [_field(("✗ unreadable", "red"), line) for line in summary.problem.splitlines()[:10]]
    lines = [_field(("goal", "strong"), summary.goal or "none yet", "strong")]
    case = (("customer", summary.customer), ("ticket", summary.ticket))
    lines += [_field((name, "strong"), text) for name, text in case if text]
    counts = ((summary.unsure, "unsure"), (summary.changed, "changed"), (summary.unseen, "unseen"))
    if waiting := " · ".join(f"{count:,} {word}" for count, word in counts if count and not item.record):
        lines.append(_field(("to review", "strong"), waiting))
    if item.standing and not summary.blockers:
        word, tone, meaning = STANDINGS[item.standing]
        lines.append(_field((word, tone), meaning, "muted"))
    lines += [_field(("✗ blocking", "red"), text, "red") for text in summary.blockers[:_MOST_BLOCKERS]]
    if (more := len(summary.blockers) - _MOST_BLOCKERS) > 0:
        lines.append(_field(("", ""), f"and {more:,} more", "red"))
    lines += [_field(("! warning", "amber"), text) for text in summary.warnings]
    lines += [_field(label_of(each), text, aside=reason) for each, text, reason in summary.items]
    if summary.more_items:
        lines.append(_field(("", ""), f"and {summary.more_items:,} more", "muted"))
    return lines


class Offer(NamedTuple):
    action: str
    label: str
    detail: str


OFFERS = (
    Offer("demo", "Try the demo", "review a coding agent's note on its second day"),
    Offer("audit_demo", "Audit demo", "catch a lost rule, and a claim with no evidence"),
    Offer("support_demo", "Support demo", "a bot hands its customer to a person"),
    Offer("chain_demo", "Chain demo", "see at which hop a rule was lost"),
    Offer("open_file", "Open a file", "a note, an agent's log, a chat or a record"),
)
_COMMANDS = (
    ("setup claude-code", "a draft before each compaction (or: codex)"),
    ("add DRAFT …", "an agent records things as it works"),
    ("inbox DIR", "a team's queue, in a shared folder"),
)


class Welcome(Vertical):
    """Shown where there is nothing yet: things to try, and how drafts arrive."""

    DEFAULT_CSS = """
    Welcome { align: center middle; height: 1fr; }
    Welcome > * { width: 80; max-width: 100%; }
    Welcome #pitch { height: 4; padding: 0 0 0 2; background: $background; }
    Welcome #offers { height: 7; }
    Welcome #arrivals { height: 7; margin-top: 1; }
    """

    def __init__(self, folder: str, key_for: Callable[[str], str]) -> None:
        super().__init__()
        self._folder, self._key_for = folder, key_for
        self.offers = RowList(self._offer_row, id="offers")
        self._pitch, self._arrivals = TextPane(id="pitch", classes=""), TextPane(id="arrivals")

    def compose(self) -> ComposeResult:
        yield from (self._pitch, self.offers, self._arrivals)

    def on_mount(self) -> None:
        pitch = "See what an agent hands over, mend what it lost or leaked, and sign it off. The next agent"
        self._pitch.show([
            Paragraph([("Nothing is waiting for review.", "strong")]),
            Paragraph([(f"{pitch} gets your rules word for word.", "muted")]),
        ])  # fmt: skip
        self.offers.set_titles([("Start here", "")])
        self.offers.set_count(len(OFFERS))
        self._arrivals.set_titles([("Have drafts arrive by themselves", "")])
        self._arrivals.show([
            *(
                Paragraph([(what, "muted")], [("handover-tui ", ""), (f"{command:<19}", "accent")])
                for command, what in _COMMANDS
            ),
            Paragraph([("", "")]),
            Paragraph([("Any file put in ", "muted"), (self._folder, ""), (" appears here.", "muted")]),
        ])  # fmt: skip

    def _offer_row(self, index: int) -> Row:
        offer = OFFERS[index]
        return Row(
            [(f"{self._key_for(offer.action)}  ", "key"), (f"{offer.label:<15}", ""), (offer.detail, "muted")]
        )
