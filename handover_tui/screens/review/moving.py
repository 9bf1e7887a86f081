"""The review screen's keys for getting around."""

from handover_tui.screens.base import Actions
from handover_tui.screens.review.view import ReviewView
from handover_tui.system.errors import HandoverError
from handover_tui.widgets.panes import ItemPane

MOVING = Actions[ReviewView]("Getting around")


def _step(screen: ReviewView, *, forward: bool) -> None:
    if not (screen.go_to_problem("red", forward=forward) or screen.go_to_problem("amber", forward=forward)):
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
def zoom(screen: ReviewView) -> None:
    screen.toggle_class("-zoomed")


MOVING("detail_down", "J", "scroll detail", "Scroll the detail down")(
    lambda screen: screen.detail.scroll_relative(y=2, animate=False)
)
MOVING("detail_up", "K", "scroll detail", "Scroll the detail up")(
    lambda screen: screen.detail.scroll_relative(y=-2, animate=False)
)


@MOVING("filter", "slash", "filter", "Show only the items with these words, or of this kind")
def filter_items(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Field, Form, Values

    before = screen.filter_text

    def closed(values: Values | None) -> None:
        screen.set_filter(before if values is None else values["text"])

    field = Field("text", "Words", before, "any words; or a kind, an id, suggested, inherited")
    screen.app.push_screen(Form("Filter", [field], lambda values: screen.set_filter(values["text"])), closed)


@MOVING("select", "v", "select", "Start or end a range, for the next key to act on")
def select(screen: ReviewView) -> None:
    if not isinstance(pane := screen.focused, ItemPane):
        raise HandoverError("a range is selected in pane 1 or 3")
    pane.anchor_row = pane.cursor if pane.anchor_row is None else None
    pane.refresh()
    if pane.anchor_row is not None:
        screen.say("move to extend the range, then press a key to act on it; Esc ends it")


@MOVING("back", "escape", "back", "End the range, the filter or the zoom")
def back(screen: ReviewView) -> None:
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
