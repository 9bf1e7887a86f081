"""Draws a review, and knows where the cursor is. The keys are in the files beside this one."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container

from handover_tui.compare.findings import Finding
from handover_tui.record.draft import DraftEntry
from handover_tui.review.edits import ReasonNeededError
from handover_tui.review.handoff import Handoff
from handover_tui.review.session import Edit, Review
from handover_tui.screens.base import ActionScreen
from handover_tui.screens.review.monitor import Monitor
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted, one_line
from handover_tui.widgets.bars import TitleBar
from handover_tui.widgets.detail import Detail
from handover_tui.widgets.lines import Row, RowList
from handover_tui.widgets.meters import Meters
from handover_tui.widgets.panes import ItemPane, StatisticsPane
from handover_tui.widgets.spans import Span

if TYPE_CHECKING:
    from handover_tui.review.sign_off import Exported

_STATISTICS_ROWS = 3
_FRAME_ROWS = 8
_SEEN_AT_ITEMS = ("unsorted", "secret", "unconfirmed", "no_source", "no_reason", "record_check")
_KINDS = ("decision", "constraint", "open_issue")

Stop = tuple[int, int]
"""(0, an item's key) or (1, a finding's place in the list), which sort in the order visited."""


def _on_its_items(finding: Finding) -> bool:
    """Whether the finding is best seen at its items, or as its own row with the advice."""
    return bool(finding.keys) and finding.problem in _SEEN_AT_ITEMS


class ReviewView(ActionScreen["Exported"]):
    LEGEND = (
        ("?", "alarm", "Unsorted: it seems to bind, but its kind is unclear"),
        ("~", "amber", "Suggested: the detail pane says why"),
        ("✓", "ok", "Confirmed, or given by the draft"),
        ("=", "muted", "Inherited from an earlier hop"),
        ("✗", "alarm", "Blocks sign-off"),
        ("◆", "secondary", "A blocking entry: the next reader must not go against it"),
        ("↗", "accent", "In the external store"),
    )
    review: Review
    exact: ItemPane
    statistics: StatisticsPane
    residual: ItemPane
    checks: RowList
    detail: Detail

    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    ReviewView {
        #goal { background: $background; }
        #panes { layout: grid; grid-size: 2 3; grid-columns: 3fr 2fr; grid-rows: auto 2fr 1fr; }
        #exact { row-span: 2; }
        #statistics { height: auto; max-height: 6; }
        #detail, #checks { height: 100%; }
    }
    ReviewView.-mostly-residual #panes { grid-columns: 1fr 1fr; }
    ReviewView.-short #panes { grid-rows: auto 1fr 1fr; }
    ReviewView.-narrow, ReviewView.-zoomed {
        #panes { layout: vertical; }
        #panes > .part { height: 2fr; max-height: 100%; }
        #panes > .part.-folded { height: 1; }
        #detail { height: 1fr; min-height: 5; }
        #checks { height: auto; max-height: 5; }
        #checks.-folded { height: 1; }
        #checks:focus { height: 1fr; max-height: 100%; }
    }
    ReviewView.-zoomed {
        #panes > .part, #checks { display: none; }
        #panes > .part:focus, #checks:focus { display: block; height: 2fr; max-height: 100%; }
    }
    """

    def __init__(self, handoff: Handoff, greeting: str = "") -> None:
        super().__init__()
        self.handoff, self.review = handoff, handoff.review
        self.monitor = Monitor(self, handoff, self._checked)
        self.findings: list[Finding] = []
        self.filter_text = ""
        self.touched = False
        """Whether the person has pressed a key yet. Until then the cursor goes to the first problem."""
        self._greeting = greeting
        review = self.review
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
        self.checks = RowList(self._finding_row, id="checks")
        self.detail = Detail(review, [handoff.source, *filter(None, [handoff.options.log])])
        self._title_bar, self._goal_bar = TitleBar(), TitleBar(id="goal")
        self._longest_list = 0
        self.set_class(len(review.observation_keys) > 2 * len(review.entry_keys), "-mostly-residual")

    def compose(self) -> ComposeResult:
        yield from (self._title_bar, self._goal_bar, Meters(self.review, self.handoff.options.host))
        yield Container(self.exact, self.statistics, self.residual, self.detail, self.checks, id="panes")
        yield self.hint_bar

    def on_mount(self) -> None:
        self.review.listeners.append(self.redraw)
        self.redraw()
        self.go_to_first_problem()
        self.say(" ".join([self._greeting, *self.handoff.source.notices, *self.config.problems]).strip())
        self.call_after_refresh(self.monitor.start)

    def on_unmount(self) -> None:
        self.review.listeners.remove(self.redraw)
        self.keep_work()

    def keep_work(self) -> None:
        self.monitor.save_now()

    def action_act(self, action_id: str) -> None:
        self.touched = True
        super().action_act(action_id)

    def leave(self, result: "Exported | None" = None) -> None:
        if result is None and (problem := self.monitor.save_now()):
            raise HandoverError(
                f"{problem}. Your edits are only here: sign off elsewhere, or q again to lose them"
            )
        super().leave(result)

    def redraw(self) -> None:
        review = self.review
        self.findings = self.handoff.checks.findings(self.monitor.slow_findings, self.monitor.sizes)
        red = [finding for finding in self.findings if finding.severity == "red"]
        amber = sum(finding.severity == "amber" for finding in self.findings)
        causes = (key for finding in red if len(finding.keys) == 1 for key in finding.keys)
        faulty = {key for key in causes if key not in review.index.flagged["unsorted"]}
        self.exact.faulty = self.residual.faulty = faulty
        self.exact.update_rows(self.filter_text)
        self.residual.update_rows(self.filter_text, review.plan.fit.observations)
        self.statistics.update_rows()
        self.checks.set_count(len(self.findings))
        self._draw_titles(len(red), amber)
        self._arrange()
        self._draw_detail()

    def _checked(self) -> None:
        self.redraw()
        if not self.touched:
            self.go_to_first_problem()

    def _draw_titles(self, red: int, amber: int) -> None:
        review, task = self.review, self.review.header.task
        place = f" · hop {task.hop_index} · {self.handoff.source.name}"
        counts: list[Span] = [(f"✗ {red} blocking", "alarm") if red else ("✓ ready to sign", "ok")]
        if review.read_only and (sealed := self.handoff.source.record):
            standing = "signed" if sealed.record.sign_off else "unreviewed"
            counts = [(f"{standing} record, read-only  ", "muted"), counts[0] if red else ("✓ valid", "ok")]
        counts += [(f"  ! {counted(amber, 'warning')}", "amber")] * bool(amber)
        self._title_bar.show(
            [(one_line(review.masked(task.task_id), 60), "strong"), (place, "muted")], counts
        )
        goal: Span = (one_line(review.masked(task.goal[:3000]), 300), "")
        guessed = [(f"~ a guess: {self.key_for('task')} edits", "amber")] * bool(
            review.header.review.goal_why
        )
        self._goal_bar.show(
            [("goal  ", "strong"), goal if goal[0] else ("✗ none yet", "red")], guessed if goal[0] else ()
        )
        waiting = review.states["suggested"] + review.states["unsorted"]
        active = len(review.entry_keys) - review.states["superseded"]
        narrowed = [(f"filter: {one_line(self.filter_text, 30)}", "amber")] * bool(self.filter_text)
        progress = f"{active - waiting:,} of {active:,} confirmed"
        self.exact.set_titles(
            [(f"1 Exact · {progress if active and not review.read_only else active}", "")], narrowed
        )
        self.residual.set_titles([(f"3 Residual · {self.residual.count:,}", "")], narrowed)
        self.checks.set_titles(
            [("4 Checks", "")] + [(f" · {counted(amber, 'warning')}", "")] * (amber > 0 and not red)
        )

    def _finding_row(self, index: int) -> Row:
        finding = self.findings[index]
        key = [(self.key_for(finding.mend), "key")] if finding.mend else []
        message = one_line(self.review.masked(finding.message[:2000]), 200)
        tone = {"red": "red", "amber": "", "ok": "muted"}[finding.severity]
        return Row([(f"{finding.mark} ", finding.severity), (message, tone)], key)

    def _draw_detail(self) -> None:
        if finding := self.finding:
            self.detail.show_finding(finding)
        elif self.focused is self.statistics:
            self.detail.show_facts(*self.statistics.facts())
        elif isinstance(self.focused, ItemPane) and (key := self.focused.key) is not None:
            self.detail.show_item(key)
        elif self.focused is self.residual and (fitted := self.residual.fitted):
            self.detail.show_facts(
                f"{fitted.id} · from the data in pane 2", [("", self.review.masked(fitted.text[:4000]))]
            )
        else:
            self.detail.show_facts("", [])
        self.show_hints(*self._hints())

    def _hints(self) -> list[str]:
        if self.review.read_only:
            return ["edit", "preview", "copy_note", "copy_prompt", "quit", "help"]
        return [
            *dict.fromkeys([*self._hints_for_selection(), "next_problem", "undo", "preview"]),
            "sign_off",
            "help",
        ]

    def _hints_for_selection(self) -> list[str]:
        if finding := self.finding:
            return [*filter(None, [finding.mend, "waive" * bool(finding.waiver)])]
        if self.focused is self.statistics:
            return ["add", "remove"]
        if not isinstance(self.focused, ItemPane) or (key := self.focused.key) is None:
            return ["add", "task"]
        item = self.review.items[key]
        urgent = ["redact", "waive"] * (key in self.review.index.secrets)
        if not isinstance(item, DraftEntry):
            return [*urgent, "edit", "external", "menu", "add", "remove"]
        if item.kind is None:
            return [*urgent, *["confirm", "remove"] * bool(item.supersedes), *_KINDS, "background", "menu"]
        return [*urgent, *_KINDS, "background", "next_problem", "confirm", "undo", "edit"]

    def on_row_list_moved(self) -> None:
        self._draw_detail()

    def on_row_list_chosen(self) -> None:
        self.action_act("confirm" if self.finding or self.focused is self.statistics else "edit")

    def on_descendant_focus(self) -> None:
        if isinstance(self.focused, RowList):
            self.go_to(self.focused)

    def go_to(self, pane: RowList) -> None:
        self.set_focus(pane, scroll_visible=False)
        self._arrange()
        self._draw_detail()

    def on_resize(self) -> None:
        self._arrange()
        self.call_after_refresh(self._draw_detail)

    def _arrange(self) -> None:
        # On a narrow screen only the pane in use is open, and the checks while one is red.
        in_use = self.focused or self.exact
        blocked = bool(self.findings) and self.findings[0].severity == "red"
        for pane in (self.exact, self.statistics, self.residual, self.checks):
            pane.set_class(pane is not in_use and not (pane is self.checks and blocked), "-folded")
        # On a wide one, short lists leave their room to the detail. They never shrink, so nothing jumps.
        review = self.review
        longest = max(
            self._longest_list, len(review.entry_keys), len(review.observation_keys) + _STATISTICS_ROWS
        )
        self._longest_list = longest
        self.set_class(2 * longest + _FRAME_ROWS <= self.size.height, "-short")

    def go_to_item(self, key: int) -> None:
        pane = self.exact if isinstance(self.review.items[key], DraftEntry) else self.residual
        if self.filter_text and key not in pane.keys:
            self.set_filter("")
        pane.anchor_row = None
        pane.move_to_key(key)
        self.go_to(pane)

    def go_to_finding(self, finding: Finding) -> None:
        self.checks.move_to(self.findings.index(finding))
        self.go_to(self.checks)

    def _nearest(self, severity: str, here: Stop, forward: bool) -> Stop | None:
        stops: list[Stop] = []
        for place, finding in enumerate(self.findings):
            if finding.severity != severity:
                continue
            if not _on_its_items(finding):
                stops.append((1, place))
                continue
            keys, now = finding.keys, here[1]
            # Only these can be next, however many items the finding has.
            if here[0] == 0 and now + 1 in keys and forward:
                near: list[int | None] = [now + 1]
            else:
                after, before = (key for key in keys if key > now), (key for key in keys if key < now)
                near = [min(keys), max(keys), min(after, default=None), max(before, default=None)]
            stops += [(0, key) for key in near if key is not None and key in self.review.items]
        if forward:
            return min((stop for stop in stops if stop > here), default=min(stops, default=None))
        return max((stop for stop in stops if stop < here), default=max(stops, default=None))

    def _here(self) -> Stop:
        if self.finding:
            return 1, self.checks.cursor
        key = self.focused.key if isinstance(self.focused, ItemPane) else None
        return 0, -1 if key is None else key

    def go_to_problem(self, severity: str, *, forward: bool = True, after: Stop | None = None) -> bool:
        stop = self._nearest(severity, after or self._here(), forward)
        if stop is not None and stop[0] == 0:
            self.go_to_item(stop[1])
        elif stop is not None:
            self.go_to_finding(self.findings[stop[1]])
        return stop is not None

    def go_to_first_problem(self) -> None:
        if self.go_to_problem("red", after=(0, -1)):
            return
        if suggested := self.review.index.flagged["suggested"]:
            self.go_to_item(min(suggested))
        else:
            self.go_to(self.exact if self.exact.count or not self.residual.count else self.residual)

    def set_filter(self, text: str) -> None:
        self.filter_text = text.strip()
        self.redraw()

    @property
    def finding(self) -> Finding | None:
        """The one under the cursor, while the checks pane has the focus."""
        return self.findings[self.checks.cursor] if self.focused is self.checks and self.findings else None

    def finding_for(self, action_id: str) -> Finding | None:
        """What an action is meant for: the finding under the cursor, else a red one that names its key."""
        if self.finding and self.finding.mend == action_id:
            return self.finding
        return next(
            (each for each in self.findings if each.mend == action_id and each.severity == "red"), None
        )

    def targets(self) -> Sequence[int]:
        """The items that a key acts on."""
        keys: Sequence[int] = ()
        if isinstance(self.focused, ItemPane):
            keys = self.focused.selected_keys
        elif self.finding:
            keys = sorted(key for key in self.finding.keys if key in self.review.items)[:1]
        if not keys and self.focused is self.residual and self.residual.fitted:
            raise HandoverError("this row comes from the data, and changes only with it: see pane 2")
        if not keys:
            raise HandoverError("this key acts on an item: pick one in pane 1 or 3")
        return keys

    def apply_to_targets(self, make: Callable[[Sequence[int], str], Edit], *, move_on: bool = True) -> None:
        """Apply `make(keys, reason)`, asking for a reason if it revises an inherited entry."""
        self.review.require_draft()
        keys, review = self.targets(), self.review
        blocked = any(
            key in finding.keys for finding in self.findings if finding.severity == "red" for key in keys[:1]
        )
        pane = self.focused

        def done() -> None:
            if isinstance(pane, ItemPane):
                pane.anchor_row = None
            if (
                move_on
                and not (blocked and self.go_to_problem("red", after=(0, keys[-1])))
                and isinstance(pane, ItemPane)
            ):
                pane.move_to_key(keys[-1] + 1)

        try:
            edit = make(keys, "")
        except ReasonNeededError as error:
            from handover_tui.screens.dialogs import Field, edit_live

            field = Field("reason", "Reason", hint="why it no longer holds as it was")
            edit_live(
                self,
                self.review,
                "Revision",
                [field],
                lambda values: make(keys, values["reason"]),
                f"{error}.",
                done,
            )
            return
        was_entry = isinstance(review.items[keys[0]], DraftEntry)
        review.apply(edit)
        done()
        if (
            len(keys) > 1
            or keys[0] not in review.items
            or was_entry != isinstance(review.items[keys[0]], DraftEntry)
        ):
            self.say(f"{edit.label}: done; {self.key_for('undo')} undoes it")

    def mended(self, edit: Edit, *, was_red: bool) -> None:
        """Say what was done, and after a blocker go on to the next."""
        if was_red:
            self.go_to_first_problem()
        self.say(f"{edit.label}: done; {self.key_for('undo')} undoes it")
