"""The review screen's keys for getting around."""

from typing import TYPE_CHECKING

from handover_tui.review.finding import Finding
from handover_tui.screens.base import Actions
from handover_tui.system.errors import HandoverError
from handover_tui.widgets.item_pane import ItemPane

if TYPE_CHECKING:
    from handover_tui.screens.review import ReviewScreen

MOVING = Actions["ReviewScreen"]("Getting around")

Stop = tuple[int, int]
"""(0, an item's key) or (1, a finding's place in the list), which sort in the order visited."""


def _on_its_items(finding: Finding) -> bool:
    """Whether the finding is best seen at its items, or as its own row with the advice."""
    return bool(finding.keys) and finding.mend in ("next_problem", "redact", "confirm_all", "edit")


def _nearest(screen: "ReviewScreen", severity: str, here: Stop, forward: bool) -> Stop | None:
    stops: list[Stop] = []
    for place, finding in enumerate(screen.findings):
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
        stops += [(0, key) for key in near if key is not None and key in screen.review.items]
    if forward:
        return min((stop for stop in stops if stop > here), default=min(stops, default=None))
    return max((stop for stop in stops if stop < here), default=max(stops, default=None))


def _here(screen: "ReviewScreen") -> Stop:
    if screen.finding:
        return 1, screen.checks.cursor
    key = screen.focused.key if isinstance(screen.focused, ItemPane) else None
    return 0, -1 if key is None else key


def go_to_problem(
    screen: "ReviewScreen", severity: str, *, forward: bool = True, after: Stop | None = None
) -> bool:
    stop = _nearest(screen, severity, after or _here(screen), forward)
    if stop is not None and stop[0] == 0:
        screen.go_to_item(stop[1])
    elif stop is not None:
        screen.go_to_finding(screen.findings[stop[1]])
    return stop is not None


def go_to_first_problem(screen: "ReviewScreen") -> None:
    if go_to_problem(screen, "red", after=(0, -1)):
        return
    if suggested := screen.review.index.flagged["suggested"]:
        screen.go_to_item(min(suggested))
    else:
        screen.go_to(screen.exact if screen.exact.count or not screen.residual.count else screen.residual)


def _step(screen: "ReviewScreen", *, forward: bool) -> None:
    if not (go_to_problem(screen, "red", forward=forward) or go_to_problem(screen, "amber", forward=forward)):
        screen.say(f"no problems are left: {screen.key_for('sign_off')} signs off", "ok")


MOVING("next_problem", "n", "next problem", "Go to the next problem: red ones, then amber")(
    lambda screen: _step(screen, forward=True)
)
MOVING("previous_problem", "N", "previous problem", "Go to the previous problem")(
    lambda screen: _step(screen, forward=False)
)
MOVING("exact", "1", "exact", "Go to the exact entries")(lambda screen: screen.go_to(screen.exact))
MOVING("statistics", "2", "statistics", "Go to the statistics")(
    lambda screen: screen.go_to(screen.statistics)
)
MOVING("residual", "3", "residual", "Go to the residual observations")(
    lambda screen: screen.go_to(screen.residual)
)
MOVING("checks", "4", "checks", "Go to the checks")(lambda screen: screen.go_to(screen.checks))


@MOVING("zoom", "z", "zoom", "Show only this pane and the detail")
def zoom(screen: "ReviewScreen") -> None:
    screen.toggle_class("-zoomed")


MOVING("detail_down", "J", "scroll detail", "Scroll the detail down")(
    lambda screen: screen.detail.scroll_relative(y=2, animate=False)
)
MOVING("detail_up", "K", "scroll detail", "Scroll the detail up")(
    lambda screen: screen.detail.scroll_relative(y=-2, animate=False)
)


@MOVING("filter", "slash", "filter", "Show only the items with these words, or of this kind")
def filter_items(screen: "ReviewScreen") -> None:
    from handover_tui.screens.dialogs import Field, Form, Values

    before = screen.filter_text

    def closed(values: Values | None) -> None:
        screen.set_filter(before if values is None else values["text"])

    field = Field("text", "Words", before, "any words; or a kind, an id, suggested, inherited")
    screen.app.push_screen(Form("Filter", [field], lambda values: screen.set_filter(values["text"])), closed)


@MOVING("select", "v", "select", "Start or end a range, for the next key to act on")
def select(screen: "ReviewScreen") -> None:
    if not isinstance(pane := screen.focused, ItemPane):
        raise HandoverError("a range is selected in pane 1 or 3")
    pane.anchor_row = pane.cursor if pane.anchor_row is None else None
    pane.refresh()
    if pane.anchor_row is not None:
        screen.say("move to extend the range, then press a key to act on it; Esc ends it")


@MOVING("back", "escape", "back", "End the range, the filter or the zoom")
def back(screen: "ReviewScreen") -> None:
    if isinstance(pane := screen.focused, ItemPane) and pane.anchor_row is not None:
        select(screen)
    elif screen.filter_text:
        screen.set_filter("")
    elif screen.has_class("-zoomed"):
        zoom(screen)
    elif screen.app.screen_stack[0] is not screen:
        screen.leave()
    else:
        screen.say(f"{screen.key_for('quit')} quits; your edits are saved")
