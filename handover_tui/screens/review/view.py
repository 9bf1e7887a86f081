"""Draws a review: the header, the panes and their one shared cursor."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, get_args

from textual.app import ComposeResult
from textual.geometry import Region, Size
from textual.widget import Widget

from handover_tui.compare.findings import Finding, StatementProblem
from handover_tui.outputs.hosts import DEFAULT_HOST
from handover_tui.record.draft import DraftEntry
from handover_tui.review.handoff import Handoff
from handover_tui.review.session import Review
from handover_tui.screens.base import ActionScreen, HintName
from handover_tui.screens.review.monitor import Monitor
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted, one_line
from handover_tui.widgets.bars import TitleBar
from handover_tui.widgets.detail import Detail, finding_mark
from handover_tui.widgets.lines import Row, RowList
from handover_tui.widgets.meters import Meters
from handover_tui.widgets.note import NotePane
from handover_tui.widgets.panes import ItemPane, StatisticsPane
from handover_tui.widgets.rehearsal import RehearsalPane
from handover_tui.widgets.source import SourcePane
from handover_tui.widgets.spans import Span, width_of
from handover_tui.widgets.tiles import Need, Places, Tiles, stacked

if TYPE_CHECKING:
    from handover_tui.review.sign_off import Exported

Pane = SourcePane | RowList

TALLIES = ("unsorted", "unconfirmed", "unsure_passages", "unseen", "changed")
"""The findings that only count what the panes already mark."""
NOTE_KEYS = {
    "Goal": "goal",
    "Status": "status",
    "Next": "next_action",
    "Decisions": "decision",
    "Tried": "rejected_option",
    "State": "artefact",
    "Open": "open_issue",
    "Promised": "promise",
}
"""For each heading of a chat's note, the action that puts a sentence there."""
_WIDE = 100
_BORDER = 2
_TITLE_FRAME = 6
_DETAIL_ROWS = 11
_RESIDUAL_ROWS = 5
_MOST_REMARKS = 4
"""A finding with more passages than this is not repeated under each."""


class ReviewView(ActionScreen["Exported"]):
    LEGEND = (
        ("~", "muted", "A guess by the offline judge. Signing accepts it; the pane's bottom edge says why"),
        ("*", "accent", "A verdict of the model that you asked"),
        ("?", "amber", "Unsure: it binds nobody until you say so, but the next reader gets its words"),
        ("?", "alarm", "Unsorted, or a proposed revision: sign-off waits for your answer"),
        ("✓", "ok", "Confirmed by you, now or in an earlier review, or given by the draft"),
        ("=", "muted", "Inherited from an earlier hop"),
        ("+", "accent", "New or changed since the last hop"),
        ("◆", "secondary", "A blocking entry: the next reader must not go against it"),
        ("✗", "alarm", "Blocks sign-off"),
        ("!", "amber", "A warning: worth a look, but you can sign"),
        ("·", "muted", "Gaps that most handoffs have"),
        ("↗", "accent", "In the external store"),
    )
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    ReviewView #goal { background: $background; }
    """
    review: Review

    def __init__(self, handoff: Handoff, greeting: str = "") -> None:
        super().__init__()
        self.handoff, self.review = handoff, handoff.review
        self.monitor = Monitor(self, handoff, self.checked)
        self.findings: list[Finding] = []
        self.filter_text = ""
        self.zoomed = False
        self.activity = ""
        """What a model is doing, while it does."""
        self.chosen_judge = ""
        self.visited: set[str] = set()
        """The messages of the warnings that the reviewer has been led to."""
        self._greeting = greeting
        self._drawn: object = None
        self._keys_shown: set[int] = set()
        review, document = self.review, handoff.document
        self.source = SourcePane(review, document) if document and document.passages else None
        self.is_chat = document is not None and document.genre == "support"
        self.exact = ItemPane(
            review,
            review.entry_keys,
            empty="Rules, decisions and open issues go here. a adds one.",
            id="exact",
        )
        self.statistics = StatisticsPane(review)
        self.residual = ItemPane(
            review,
            review.observation_keys,
            empty="Status, next actions, evidence. a adds one.",
            id="residual",
        )
        self.residual.hides_note = self.source is not None
        self.checks = RowList(self._finding_row, id="checks")
        self.checks.wraps = "with_room"
        self.note = NotePane(
            review, lambda heading: self.key_for(NOTE_KEYS[heading]) if heading in NOTE_KEYS else ""
        )
        self.rehearsal = RehearsalPane(review)
        self.detail = Detail(review)
        self.pane: Pane = self.source or self.exact
        """The one in use. It stays so while a dialog has the keys."""
        self._title_bar, self._goal_bar = TitleBar(), TitleBar(id="goal")
        self.tiles = Tiles([*self.panes, self.detail], self._places)

    @property
    def panes(self) -> dict[Pane, str]:
        """Those that this review has, each with the action that goes to it."""
        panes: dict[Pane, str] = {self.source: "source"} if self.source else {}
        panes |= {self.exact: "exact", self.statistics: "statistics", self.residual: "residual"}
        panes[self.checks] = "checks"
        if self.is_chat:
            panes[self.note] = "note"
        if self.rehearsal.count:
            panes[self.rehearsal] = "rehearsal"
        return panes

    def compose(self) -> ComposeResult:
        target = self.handoff.options.host
        host = target or (None if self.is_chat else DEFAULT_HOST)
        yield from (
            self._title_bar,
            self._goal_bar,
            Meters(self.review, host, host_blocks=target is not None),
        )
        yield from (self.tiles, self.hint_bar)

    def on_mount(self) -> None:
        self.review.listeners.append(self.redraw)
        self.set_focus(self.pane, scroll_visible=False)
        self.redraw()
        self.start()
        notices = [*self.handoff.source.notices, *self.config.problems]
        self.say(" ".join([*([self._greeting] if self._greeting else self.handoff.notices), *notices]))
        self.call_after_refresh(self.monitor.start)

    def on_unmount(self) -> None:
        self.review.listeners.remove(self.redraw)
        self.keep_work()

    def keep_work(self) -> None:
        self.monitor.cancelled.set()
        self.monitor.save_now()

    def leave(self, result: "Exported | None" = None) -> None:
        if result is None and (problem := self.monitor.save_now()):
            raise HandoverError(
                f"{problem}. Your edits are only here: sign off elsewhere, or q again to lose them"
            )
        super().leave(result)

    def start(self) -> None:
        """The panes are drawn for the first time."""

    def checked(self) -> None:
        """The slower checks have something new."""
        self.redraw()

    # Drawing

    def redraw(self) -> None:
        review = self.review
        self._find()
        red = [finding for finding in self.findings if finding.blocking]
        causes = (key for finding in red if len(finding.keys) == 1 for key in finding.keys)
        faulty = {key for key in causes if key not in review.index.flagged["unsorted"]}
        # The slower checks call this twice more after each edit, and mostly have no news for the panes.
        remarks = self._remarks()
        if (
            state := (review.revision, self.handoff.document, self.filter_text, faulty, remarks)
        ) != self._drawn:
            self._drawn = state
            self.exact.faulty = self.residual.faulty = faulty
            self.exact.update_rows(self.filter_text)
            self.residual.update_rows(self.filter_text, review.plan.fit.observations)
            self.statistics.update_rows()
            if self.source and (document := self.handoff.document):
                self.source.update(document, remarks, self.filter_text.lower().split())
        if self.is_chat:
            self.note.show(self.monitor.note)
        self._draw_cursor()

    def _find(self) -> None:
        here = self.finding
        self.findings = self.handoff.checks.findings(self.monitor.slow_findings, self.monitor.sizes)
        if here in self.findings:
            self.checks.cursor = self.findings.index(here)
        self.checks.set_count(len(self.findings))

    def _remarks(self) -> dict[int, list[Span]]:
        remarks: dict[int, list[Span]] = defaultdict(list)
        for finding in self.findings:
            if places := self.places_of(finding):
                key = (
                    f" · {self.key_for(finding.mend)} {self.actions_by_id[finding.mend].label}"
                    if finding.mend
                    else ""
                )
                # Under its own passage, a finding need not quote it.
                is_quoting = finding.why and finding.problem in get_args(StatementProblem)
                message = f"{finding.word}: {finding.why}" if is_quoting else finding.message
                message = one_line(self.review.masked(message[:2000]), 200)
                remarks[places[0]].append((f"{finding.mark} {message}{key}", finding.severity))
        return remarks

    def places_of(self, finding: Finding) -> list[int]:
        """The few passages that a finding is about, the one to mend first."""
        if finding.severity == "ok" or finding.problem in TALLIES or len(finding.passages) > _MOST_REMARKS:
            return []
        return list(finding.passages) if self.source else []

    def _finding_row(self, index: int) -> Row:
        finding = self.findings[index]
        key = [(self.key_for(finding.mend), "key")] if finding.mend else []
        message = one_line(self.review.masked(finding.message[:2000]), 200)
        mark, mark_tone = finding_mark(finding)
        tone = {"red": "red", "amber": ""}.get(mark_tone, "muted")
        return Row([(f"{mark} ", mark_tone), (message, tone)], key)

    def _draw_cursor(self) -> None:
        """All that depends on where the cursor is."""
        self._share_cursor()
        if self.tiles.rearrange():
            self.call_after_refresh(self._draw_cursor)
        else:
            self._note_what_is_shown()
        self._draw_header()
        self._draw_titles()
        self._draw_detail()
        self.show_hints(*self.hints())

    def _share_cursor(self) -> None:
        key = self.key
        for pane in self.panes:
            if isinstance(pane, (ItemPane, NotePane)):
                pane.follow(None if pane is self.pane else pane.row_of(key))
        if not self.source or self.pane is self.source:
            return
        position = self.position
        if (position is not None) != self.source.follows:
            self.source.follows = position is not None
            self.source.refresh()
        if position is not None and position not in self.source.selection:
            with self.prevent(SourcePane.Moved):
                self.source.move_to(position)

    def _note_what_is_shown(self) -> None:
        if not self.is_active:
            return
        if self.source and self.source in self.tiles.places:
            unseen = self.unseen
            self.source.document.see(list(self.source.passages_shown()))
            if self.unseen != unseen:
                self._find()
        for pane in (self.exact, self.residual):
            if pane in self.tiles.places:
                self._keys_shown.update(pane.keys[pane.rows_in_view.start : pane.rows_in_view.stop])

    @property
    def unseen(self) -> int:
        """How many passages have never been on the screen; without a source, how many items."""
        if self.source:
            return self.source.document.counts.unseen
        return len(self.review.items) - sum(key in self.review.items for key in self._keys_shown)

    def unseen_keys(self) -> Iterator[int]:
        keys = [] if self.source else [*self.review.entry_keys, *self.review.observation_keys]
        return (key for key in keys if key not in self._keys_shown)

    @property
    def unsure(self) -> int:
        entries = self.source.document.counts.unsure if self.source else self.review.states["unsure"]
        return entries + sum(each.problem == "unsure" and each.severity == "amber" for each in self.findings)

    def _draw_header(self) -> None:
        review, task = self.review, self.review.header.task
        place = f" · hop {task.hop_index} · {self.handoff.source.name}"
        names = [task.task_id]
        if case := review.header.review.support:
            names = [name for name in (case.customer, case.ticket) if name] or names
        title = one_line(review.masked(" · ".join(names)), 60)
        counts = [span for count in self._counts() for span in (("  ", ""), count)]
        self._title_bar.show([(title, "strong"), (place, "muted")], counts)
        goal = one_line(review.masked(task.goal[:3000]), 300)
        aside: list[Span] = []
        if self.activity:
            aside = [(f"{self.activity} · {self.key_for('back')} cancels", "accent")]
        elif goal and review.header.review.goal_why:
            aside = [(f"~ a guess: {self.key_for('task')} edits", "muted")]
        self._goal_bar.show([("goal   ", "strong"), (goal, "") if goal else ("✗ none yet", "red")], aside)

    def show_activity(self, activity: str) -> None:
        self.activity = activity
        self._draw_header()

    def _counts(self) -> Iterator[Span]:
        red = sum(finding.blocking for finding in self.findings)
        if self.review.read_only and (sealed := self.handoff.source.record):
            yield f"{'signed' if sealed.record.sign_off else 'unreviewed'} record, read-only", "muted"
            yield (f"✗ {red} blocking", "alarm") if red else ("✓ valid", "ok")
            return
        unsure, unseen = self.unsure, self.unseen
        if red:
            yield f"✗ {red} blocking", "alarm"
        elif not self.monitor.has_checked:
            yield "checking…", "muted"
        elif not unsure and not unseen:
            yield "✓ ready to sign", "ok"
        if unsure:
            yield f"? {unsure:,} unsure", "amber"
        if warnings := sum(map(is_warning, self.findings)):
            yield f"! {counted(warnings, 'warning')}", "amber"
        if self.source and (changed := self.source.document.counts.changed):
            hop = self.review.header.task.hop_index
            since = f" since hop {hop - 1}" if hop and self.size.width >= _WIDE else ""
            yield f"+ {changed:,} changed{since}", "accent"
        if unseen:
            yield f"{unseen:,} unseen", ""

    def _draw_titles(self) -> None:
        """Where only one pane is open, its top edge also names the others."""
        titles = {pane: (self.key_for(action), *self._title_of(pane)) for pane, action in self.panes.items()}
        narrowed = [(f"filter: {one_line(self.filter_text, 30)}", "amber")] if self.filter_text else []
        for pane, (key, name, count) in titles.items():
            spans: list[Span] = [(" · ".join(filter(None, (f"{key} {name}", count))), "")]
            if self._is_single and pane is self.pane:
                spans = self._tabs(spans[0], titles)
            subtitle = narrowed if isinstance(pane, ItemPane) else []
            pane.set_titles(spans, self._explanation() if pane is self.source else subtitle)

    def _tabs(self, own: Span, titles: dict[Pane, tuple[str, str, str]]) -> list[Span]:
        for letters in (99, 6):
            others = {
                pane: f"{key} {name if len(name) <= letters else name[:4]}".rstrip()
                for pane, (key, name, _) in titles.items()
            }
            tabs = [own if pane is self.pane else (name, "quiet") for pane, name in others.items()]
            spans = [span for tab in tabs for span in (("  ", ""), tab)][1:]
            if width_of(spans) <= self.app.size.width - _TITLE_FRAME:
                break
        return spans

    def _title_of(self, pane: Pane) -> tuple[str, str]:
        review = self.review
        if pane is self.source:
            return "Chat" if self.is_chat else "Source", ""
        if pane is self.exact:
            states = review.states
            active = len(review.entry_keys) - states["superseded"]
            waiting = states["suggested"] + states["unsorted"] + states["unsure"]
            if not active or review.read_only:
                return "Exact", f"{active or 'none'}"
            return "Exact", f"{active - waiting:,} of {active:,} confirmed"
        if pane is self.statistics:
            size = review.plan.part_bytes["stat"]
            return "Statistics", f"{size:,} B" if size else "none"
        if pane is self.residual:
            return "Residual", f"{self.residual.count:,}" if self.residual.count else "none"
        if pane is self.note:
            return "Note", self.note.size_text
        return ("Checks", "") if pane is self.checks else ("Rehearsal", self.rehearsal.summary)

    def _explanation(self) -> list[Span]:
        """Why the passage under the cursor has its mark, and who says so."""
        if not self.source or self.pane is not self.source:
            return []
        if self.filter_text:
            return [
                (
                    f"/{one_line(self.filter_text, 30)} · {self.key_for('next_problem')} next · Esc ends",
                    "amber",
                )
            ]
        document, cursor = self.source.document, self.source.cursor
        mark, passage = document.mark(cursor), document.passages[cursor]
        if self.source.on_fold:
            return []
        facts = [f"line {passage.lines[0]}" if document.genre == "note" else self.review.masked(passage.ref)]
        if passage.form == "heading" and len(self.source.scope) > 1:
            facts.append("a key acts on the whole section")
        if mark.state in ("suggested", "unsure", "unsorted"):
            judge = self.review.header.review.judge if mark.by == "model" else "a guess"
            if mark.state == "unsure":
                judge = f"{judge} is unsure" if mark.by == "model" else "unsure"
            facts.append(f"{judge}: {self.review.masked(mark.why)}" if mark.why else judge)
        if mark.state == "unsure" and mark.by != "model" and not self.chosen_judge:
            facts.append(f"{self.key_for('judge')} asks a model")
        return [(one_line(" · ".join(facts), 200), "")]

    def _draw_detail(self) -> None:
        if self.detail not in self.tiles.places:
            return
        key = self.key
        self.detail.sources = [self.handoff.source, *filter(None, [self.handoff.options.log])]
        if finding := self.finding:
            hidden = self.places_of(finding) if self._is_single else []
            self.detail.show_finding(
                finding, [self.source.document.passages[at] for at in hidden if self.source]
            )
        elif self.pane is self.statistics:
            self.detail.show_facts(*self.statistics.facts())
        elif self.pane is self.rehearsal:
            self.detail.show_facts(*self.rehearsal.facts())
        elif key is not None:
            self.detail.show_item(key, with_source=self.position is None)
        elif self.pane is self.residual and (fitted := self.residual.fitted):
            text = self.review.masked(fitted.text[:4000])
            self.detail.show_facts(f"{fitted.id} · from the data in pane 2", [("", text)])
        else:
            self.detail.show_facts("", [])

    def hints(self) -> list[HintName]:
        """The keys that the bottom line offers."""
        return []

    # Layout

    @property
    def _is_single(self) -> bool:
        return self.zoomed or self.app.size.width < _WIDE

    @property
    def _needs_detail(self) -> bool:
        """The source pane and the note say all that there is to say, except about a proposed revision."""
        if self.pane is self.source:
            item = None if self.key is None else self.review.items[self.key]
            return isinstance(item, DraftEntry) and bool(item.supersedes) and item.is_unsorted
        return self.pane is not self.note

    def _places(self, size: Size) -> Places:
        if self._is_single:
            return self._with_detail(self.pane, size.region)
        width = min(size.width * (11 if self.is_chat else 12) // 20, 120)
        left, right = size.region.split_vertical(width)
        main = self.source or self.exact
        others = [pane for pane in self.panes if isinstance(pane, RowList) and pane is not main]
        others.sort(key=lambda pane: pane is not self.note)
        places = self._with_detail(main, left)
        if main is self.exact and main.count + _BORDER > places[main].height:  # A long list keeps its column.
            right, below = right.split_horizontal(right.height - min(_DETAIL_ROWS, right.height // 3))
            places = {main: left, self.detail: below}
        return places | stacked({pane: self._need(pane, right) for pane in others}, right)

    def _with_detail(self, pane: Pane, region: Region) -> Places:
        if not self._needs_detail:
            return {pane: region}
        rows = min(_DETAIL_ROWS, region.height // 2)
        if isinstance(pane, RowList):  # A short list leaves its room to the detail.
            rows = max(rows, region.height - max(region.height // 3, self._need(pane, region).wrapped))
        above, below = region.split_horizontal(region.height - rows)
        return {pane: above, self.detail: below}

    def _need(self, pane: RowList, column: Region) -> Need:
        """An empty pane takes one line, and so does a part of the record that a chat's note speaks for."""
        is_spoken_for = self.is_chat and pane in (self.exact, self.residual)
        if pane is not self.pane and (not pane.count or is_spoken_for):
            return Need(1, 1, 1)
        rows = max(1, pane.count)
        wrapped = max(rows, pane.lines_wanted(column.width - _BORDER, column.height))
        unwrapped = wrapped if pane.wraps == "always" else rows
        if pane is self.residual and pane is not self.pane and self.source:
            unwrapped = min(
                unwrapped, _RESIDUAL_ROWS
            )  # The source shows the same, and the entries matter more.
        return Need(1 + _BORDER, unwrapped + _BORDER, wrapped + _BORDER)

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw_cursor)

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self._draw_cursor)

    # The cursor

    @property
    def finding(self) -> Finding | None:
        """The one under the cursor, while the checks pane is in use."""
        return self.findings[self.checks.cursor] if self.pane is self.checks and self.findings else None

    def findings_here(self) -> list[Finding]:
        """Those about what is under the cursor, the worst first."""
        if self.finding:
            return [self.finding]
        if self.source and self.pane is self.source:
            selection = self.source.selection
            return [each for each in self.findings if any(at in selection for at in self.places_of(each))]
        return [each for each in self.findings if self.key in each.keys]

    @property
    def key(self) -> int | None:
        """The item under the cursor."""
        if isinstance(self.pane, SourcePane):
            return self.pane.document.mark(self.pane.cursor).key
        if isinstance(self.pane, (ItemPane, NotePane, RehearsalPane)):
            return self.pane.key if self.pane.key in self.review.items else None
        keys = self.finding.keys if self.finding else ()
        return next((key for key in keys if key in self.review.items), None) if len(keys) == 1 else None

    @property
    def position(self) -> int | None:
        """The passage under the cursor, or the one that the selected row comes from."""
        if self.source is None:
            return None
        if self.pane is self.source:
            return self.source.cursor
        if self.finding and (places := self.places_of(self.finding)):
            return places[0]
        if self.pane is self.rehearsal and (position := self.rehearsal.position) is not None:
            return position
        if self.pane is self.note and self.key is None:
            return self.note.position_in(self.source.document)
        return None if self.key is None else next(iter(self.source.document.passages_of(self.key)), None)

    def on_row_list_moved(self) -> None:
        self._draw_cursor()

    on_source_pane_moved = on_row_list_moved

    def on_row_list_chosen(self) -> None:
        self.action_act("edit" if isinstance(self.pane, ItemPane) else "confirm")

    def on_source_pane_chosen(self) -> None:
        self.action_act("confirm" if self.source and self.source.on_fold else "edit")

    def on_descendant_focus(self) -> None:
        focused: Widget | None = self.focused
        if isinstance(focused, (SourcePane, RowList)) and focused is not self.pane:
            self.go_to(focused)

    def turn_pane(self, step: int) -> None:
        panes = list(self.panes)
        self.go_to(panes[(panes.index(self.pane) + step) % len(panes)])

    def go_to(self, pane: Pane) -> None:
        self.pane = pane
        self.set_focus(pane, scroll_visible=False)
        self._draw_cursor()

    def go_to_passage(self, position: int, *, at_top: bool = False) -> None:
        if self.source:
            self.source.anchor_row = None
            with self.prevent(SourcePane.Moved):
                self.source.move_to(position, at_top=at_top)
            self.go_to(self.source)

    def go_to_item(self, key: int) -> None:
        """In the source pane if it stands there, unless the reviewer is working in the record's panes."""
        pane = self.exact if isinstance(self.review.items[key], DraftEntry) else self.residual
        if self.filter_text and pane.row_of(key) is None:
            self.set_filter("")
        places = self.source.document.passages_of(key) if self.source else ()
        if places and (not isinstance(self.pane, ItemPane) or pane.row_of(key) is None):
            self.go_to_passage(places[0])
            return
        pane.anchor_row = None
        pane.move_to_key(key)
        self.go_to(pane)

    def go_to_finding(self, finding: Finding) -> None:
        self.checks.move_to(self.findings.index(finding))
        self.go_to(self.checks)

    def set_filter(self, text: str) -> None:
        self.filter_text = text.strip()
        self.redraw()


def is_warning(finding: Finding) -> bool:
    """Whether the header counts it: it is no tally, no doubt, and not true of nearly every note."""
    return finding_mark(finding)[0] == "!"
