"""Draws what waits for review, the project's notes and logs, and its records."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from textual.app import ComposeResult
from textual.containers import Vertical

from handover_tui.project.inbox import use_as_inbox
from handover_tui.project.listing import Listed, Place
from handover_tui.project.records import shown_path
from handover_tui.review.handoff import Handoff, is_quick_to_open, open_handoff
from handover_tui.screens.base import ActionScreen, in_background
from handover_tui.screens.home.monitor import HomeMonitor
from handover_tui.sources import SeveralConversationsError
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.text.secrets import mask
from handover_tui.widgets.bars import TitleBar
from handover_tui.widgets.home import STANDINGS, HomeList, Welcome, about_item, name_of
from handover_tui.widgets.lines import TextPane
from handover_tui.widgets.spans import Span

if TYPE_CHECKING:
    from handover_tui.review.sign_off import Exported

Loaded = TypeVar("Loaded")
_BORDER = 2
_UNFOCUSED_ROWS = 4


class HomeView(ActionScreen[None]):
    LEGEND = (
        ("✓ ready", "ok", "Nothing blocks its sign-off, and nothing in it is new to a person"),
        ("  unseen", "", "Passages or suggestions that nobody has looked at"),
        ("? unsure", "amber", "Passages that may bind, for you to settle"),
        ("!", "amber", "It has a warning, which stands below the lists"),
        ("✗ blocking", "red", "The review will show what to mend first"),
        *STANDINGS.values(),
    )
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    HomeView #lists, HomeView #about { height: 1fr; }
    """

    def __init__(self, place: Place, reviewer: str, signed: list[Path] | None = None) -> None:
        """The path of each record that is signed off is appended to `signed`."""
        super().__init__()
        self.place, self.reviewer = place, reviewer
        self.signed = [] if signed is None else signed
        self.dismissed: list[Path] = []
        self.filter_text, self.newest_first = "", False
        self.monitor: HomeMonitor = HomeMonitor(
            self, place, reviewer, self._in_view, on_listed=self.redraw, on_read=self.show_summaries
        )
        listing = partial(HomeList, self.monitor.summary_of)
        self.waiting: HomeList = listing(empty="", id="waiting")
        self.nearby: HomeList = listing(empty="A HANDOFF.md and your agents' logs go here.", id="nearby")
        self.tasks: HomeList = listing(empty="What you sign off goes here.", id="tasks")
        self.panes = [self.waiting, *[self.nearby] * (not place.is_queue), self.tasks]
        self.pane: HomeList = self.waiting
        self.about = TextPane(id="about", can_focus=True)
        self.welcome = Welcome(mask(shown_path(place.folder)), self.key_for)
        self._lists = Vertical(*self.panes, self.about, id="lists")
        self._title_bar = TitleBar()
        self._placed = False

    def compose(self) -> ComposeResult:
        self.welcome.display = False
        yield from (self._title_bar, self._lists, self.welcome, self.hint_bar)

    def on_mount(self) -> None:
        self.set_focus(self.waiting)
        self.monitor.start()
        self.say(" ".join(self.config.problems), "amber")

    def on_screen_resume(self) -> None:
        self.monitor.poll()
        self.monitor.read_on()

    def on_resize(self) -> None:
        self._share_height()

    @property
    def item(self) -> Listed:
        if self.pane.item is None:
            raise HandoverError(f"nothing is selected; {self.key_for('open_file')} opens any file")
        return self.pane.item

    def redraw(self) -> None:
        monitor = self.monitor
        self.waiting.show(self._filtered())
        self.nearby.show(monitor.nearby)
        self.tasks.show(monitor.tasks)
        self.waiting.empty = monitor.problem or (
            f"Nothing matches. {self.key_for('back')} shows all."
            if monitor.waiting
            else f"Nothing is waiting. Drafts in {mask(shown_path(self.place.folder))} appear here."
        )
        everything = [*monitor.waiting, *monitor.nearby, *monitor.tasks]
        self._size_names(everything)
        if monitor.listed:
            self._place_focus(bare=not everything and not monitor.problem)
        self._draw_titles()
        self._share_height()
        self._draw_about()

    def _size_names(self, items: Iterable[Listed]) -> None:
        names = (name_of(item, self.monitor.summaries.get(item.file.path)) for item in items)
        widest = max([self.waiting.name_width, *map(len, names)])
        for pane in self.panes:
            pane.name_width = widest

    def _filtered(self) -> list[Listed]:
        words, summaries = self.filter_text.lower().split(), self.monitor.summaries
        items = self.monitor.waiting[:: -1 if self.newest_first else 1]
        if not words:
            return items
        found = ((each, summaries.get(each.file.path)) for each in items)
        texts = (
            f"{each.name} {name_of(each, summary)} {summary.goal if summary else ''}".lower()
            for each, summary in found
        )
        return [item for item, text in zip(items, texts, strict=True) if all(word in text for word in words)]

    def _place_focus(self, *, bare: bool) -> None:
        """At the start, and whenever the first thing arrives or the last one goes."""
        if bare != self.welcome.display or not self._placed:
            self._placed, self.welcome.display, self._lists.display = True, bare, not bare
            if bare:
                self.set_focus(self.welcome.offers)
            else:
                self._go_to(self.pane if self.pane.items else next(filter(_has_items, self.panes), self.pane))

    def _draw_titles(self) -> None:
        place, count = self.place, len(self.monitor.waiting)
        name = (place.folder if place.is_queue else place.root).name
        state: Span = (f"{count:,} waiting", "amber") if count else ("the inbox is empty", "muted")
        self._title_bar.show(
            [("handover-tui", "strong"), (f" · {one_line(mask(name), 60)}", "muted")],
            [("✗ can't read the inbox", "alarm") if self.monitor.problem else state],
        )
        order = [(f"{'newest' if self.newest_first else 'oldest'} first", "")] * (count > 1)
        narrowed = [(f"filter: {one_line(self.filter_text, 30)}", "amber")] * bool(self.filter_text)
        names = {self.waiting: "Waiting", self.nearby: "Notes and logs", self.tasks: "Records"}
        for number, pane in enumerate(self.panes, 1):
            title = f"{number} {names[pane]}" + f" · {pane.count:,}" * bool(pane.count)
            pane.set_titles([(title, "")], (narrowed or order) if pane is self.waiting else ())

    def _share_height(self) -> None:
        """The detail keeps a third. The list in use takes what it needs, and the others fold if they must."""
        height = self.app.size.height - 2
        room = height - max(6, height // 3)
        others = [pane for pane in self.panes if pane is not self.pane]
        wanted = {pane: max(1, pane.count) + _BORDER for pane in self.panes}
        heights = {pane: min(wanted[pane], _UNFOCUSED_ROWS + _BORDER) for pane in others}
        if room - sum(heights.values()) < min(wanted[self.pane], 8):
            heights = dict.fromkeys(others, 1)
        heights[self.pane] = max(3, min(wanted[self.pane], room - sum(heights.values())))
        for pane in self.panes:
            if heights[pane] > 1:
                heights[pane] += max(0, min(wanted[pane] - heights[pane], room - sum(heights.values())))
            pane.styles.height = heights[pane]
            # A folded pane is only its title.
            pane.styles.border_bottom = ("none", "transparent") if heights[pane] == 1 else None

    def _in_view(self) -> Iterator[Listed]:
        """The items whose summaries are needed, the most urgent first."""
        yield from filter(None, [self.pane.item])
        yield from (*self.waiting.in_view, *self.nearby.in_view)
        yield from filter(None, [self.tasks.item])
        if self.filter_text:
            yield from self.monitor.waiting

    def show_summaries(self) -> None:
        if self.filter_text:
            self.redraw()
            return
        self._size_names(self.waiting.in_view)
        for pane in self.panes:
            pane.refresh()
        self._draw_about()

    def _draw_about(self) -> None:
        item = self.pane.item
        summary = self.monitor.summary_of(item) if item else None
        self.about.show(about_item(item, summary) if item else [])
        title = mask(shown_path(item.file.path)) if item else ""
        self.about.set_titles(
            [(one_line(title), "")] * bool(item),
            [(one_line(summary.about), "")] if summary and summary.about else (),
        )
        hints = ["open_file", "demo"]
        if item and item.record:
            hints = ["open", "chain", "close", "trust", "open_file"]
        elif item and self.pane is self.waiting:
            hints = ["open", "open_file", "dismiss", "filter", "reverse"]
        elif item:
            hints = ["open", *["chain"] * (item.file.path.suffix != ".jsonl"), *hints]
        self.show_hints(*hints, *["next_pane"] * self._lists.display, "quit", "help")

    def on_row_list_moved(self) -> None:
        self._draw_about()

    def on_row_list_chosen(self) -> None:
        self.action_act("open")

    def on_descendant_focus(self) -> None:
        if isinstance(self.focused, HomeList):
            self._go_to(self.focused)

    def on_home_list_ran_off(self, message: HomeList.RanOff) -> None:
        onward = self.panes[:: message.step]
        if pane := next(filter(_has_items, onward[onward.index(self.pane) + 1 :]), None):
            pane.move_to(0 if message.step > 0 else pane.count - 1)
            self._go_to(pane)

    def _go_to(self, pane: HomeList) -> None:
        self.pane = pane
        self.set_focus(pane, scroll_visible=False)
        self._share_height()
        self._draw_about()

    def go_to_pane(self, index: int) -> None:
        if self.welcome.display or index >= len(self.panes):
            raise HandoverError("there is no such pane here")
        self._go_to(self.panes[index])

    def set_filter(self, text: str) -> None:
        self.filter_text = text.strip()
        self.redraw()
        self.monitor.read_on()

    def open_slowly(self, name: str, load: Callable[[], Loaded], then: Callable[[Loaded], object]) -> None:
        """A large file is read in the background, so that the keys still work."""

        async def work() -> None:
            with self.refusals_shown():
                loaded = await in_background(load)
                self.say("")
                if self.is_active:
                    then(loaded)

        self.say(f"opening {name}…")
        self.run_worker(cast("Any", work), group="opening", exclusive=True)

    def open_file(self, path: Path, pick: str | None = None) -> None:
        config = self.config

        def load() -> Handoff | SeveralConversationsError:
            try:
                return open_handoff(path, self.place.root, config, self.reviewer, pick)
            except SeveralConversationsError as question:
                return question

        def loaded(handoff: Handoff | SeveralConversationsError) -> None:
            from handover_tui.screens.dialogs import Menu, Option
            from handover_tui.screens.review import ReviewScreen

            if isinstance(handoff, Handoff):
                self.ask(ReviewScreen(handoff), self._signed_off)
                return
            titles = (one_line(mask(title), 70) for title in handoff.choices)
            options = [Option("", str(number), title) for number, title in enumerate(titles, 1)]
            self.ask(Menu("Which conversation?", options), partial(self.open_file, path))

        if path.parent == self.place.folder:
            use_as_inbox(path.parent)
        if is_quick_to_open(path):
            loaded(load())  # At once, so that keys typed ahead reach the review.
        else:
            self.open_slowly(path.name, load, loaded)

    def _signed_off(self, exported: "Exported") -> None:
        self.signed.append(exported.paths.record)
        self.monitor.read_again()  # Another draft of this task now comes after a signed hop.
        self.monitor.list_again()
        following = self.waiting.item
        if following:
            self._go_to(self.waiting)
        elif self.tasks.items:
            self.tasks.move_to(0)
            self._go_to(self.tasks)
        onward = f"{self.key_for('open')} opens {following.name}" if following else "nothing else is waiting"
        self.say(
            f"signed off as {shown_path(exported.paths.record)}; {onward}. {' '.join(exported.notices)}", "ok"
        )


def _has_items(pane: HomeList) -> bool:
    return bool(pane.items)
