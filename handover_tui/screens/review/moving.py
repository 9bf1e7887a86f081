"""The review screen's keys for getting around."""

from functools import partial
from typing import Literal

from handover_tui.screens.base import Actions
from handover_tui.screens.review.cursor import go_on, is_entry
from handover_tui.screens.review.view import ReviewView
from handover_tui.system.errors import HandoverError
from handover_tui.widgets.panes import ItemPane
from handover_tui.widgets.source import SourcePane

MOVING = Actions[ReviewView]("Getting around")


def _step(screen: ReviewView, step: int) -> None:
    if screen.filter_text and screen.source and screen.pane is screen.source:
        _go_to_match(screen, screen.source, screen.source.cursor + step, step)
    else:
        go_on(screen, forward=step > 0)


MOVING(
    "next_problem", "n", "next", "Go to the next thing that needs you: blocking, unsure, changed or unseen"
)(partial(_step, step=1))
MOVING("previous_problem", "N", "previous", "Go to the previous such thing")(partial(_step, step=-1))


def _source(screen: ReviewView) -> SourcePane:
    if screen.source is None or screen.pane is not screen.source:
        raise HandoverError("this key works in the source pane, which a note, a log or a chat has")
    return screen.source


@MOVING("narrow", "l,right", "sentence", "Narrow a paragraph to its first sentence, then to each next one")
def narrow(screen: ReviewView) -> None:
    source = _source(screen)
    source.unfold()
    source.move_to(source.cursor + 1 if source.narrowed else source.selection.start, narrowed=True)


@MOVING("widen", "h,left", "paragraph", "Go back a sentence, and at last to the whole paragraph")
def widen(screen: ReviewView) -> None:
    source = _source(screen)
    is_inside = source.narrowed and source.cursor > source.unit_at(source.cursor).start
    source.move_to(source.cursor - 1 if is_inside else source.cursor, narrowed=is_inside)


def _go_to_next(screen: ReviewView, what: Literal["heading", "entry"], step: int) -> None:
    source = _source(screen)
    document, here = source.document, source.selection

    def is_one(at: int) -> bool:
        if what == "heading":
            return document.passages[at].form == "heading"
        return document.mark(at).key != screen.key and is_entry(screen, document, at)

    onward = range(here.stop, len(document.passages)) if step > 0 else range(here.start - 1, -1, -1)
    if (found := next(filter(is_one, onward), None)) is None:
        raise HandoverError(f"there is no further {what}")
    screen.go_to_passage(found, at_top=what == "heading" and not source.is_in_view(found))


MOVING("next_entry", "full_stop", "next entry", "Go to the next passage that is marked as an entry")(
    partial(_go_to_next, what="entry", step=1)
)
MOVING("previous_entry", "comma", "previous entry", "Go to the previous one")(
    partial(_go_to_next, what="entry", step=-1)
)
MOVING("next_heading", "right_curly_bracket", "heading", "Go to the next heading")(
    partial(_go_to_next, what="heading", step=1)
)
MOVING("previous_heading", "left_curly_bracket", "heading", "Go to the previous heading")(
    partial(_go_to_next, what="heading", step=-1)
)


def _go_to_pane(screen: ReviewView, action: str) -> None:
    if (pane := next((pane for pane, name in screen.panes.items() if name == action), None)) is None:
        raise HandoverError(f"this review has no {action} pane")
    screen.go_to(pane)


for _key, (_id, _what) in enumerate(
    (
        ("source", "source: the note, log or chat itself"),
        ("exact", "exact entries"),
        ("statistics", "statistics"),
        ("residual", "residual observations"),
        ("checks", "checks"),
        ("note", "note of a support chat"),
        ("rehearsal", "last rehearsal"),
    )
):
    MOVING(_id, str(_key), _id, f"Go to the {_what}")(partial(_go_to_pane, action=_id))


@MOVING("zoom", "z", "zoom", "Show only this pane, or all again")
def zoom(screen: ReviewView) -> None:
    screen.zoomed = not screen.zoomed
    screen.redraw()


MOVING("detail_down", "right_square_bracket", "scroll detail", "Scroll the detail down")(
    lambda screen: screen.detail.move(2)
)
MOVING("detail_up", "left_square_bracket", "scroll detail", "Scroll the detail up")(
    lambda screen: screen.detail.move(-2)
)


@MOVING(
    "filter", "slash", "search", "Search the source, and show only the items with these words or this kind"
)
def filter_items(screen: ReviewView) -> None:
    from handover_tui.screens.dialogs import Field, Form, Values

    before, source = screen.filter_text, screen.source if screen.pane is screen.source else None
    start = source.cursor if source else 0

    def typed(values: Values) -> None:
        screen.set_filter(values["text"])
        if source and screen.filter_text:
            _go_to_match(screen, source, start, 1)

    def closed(values: Values | None) -> None:
        if values is None:
            screen.set_filter(before)
            if source:
                source.move_to(start)

    hint = "any words" if source else "any words; or a kind, an id, suggested, inherited"
    screen.app.push_screen(
        Form("Search", [Field("text", "Words", before, hint)], typed, is_search=True), closed
    )


def _go_to_match(screen: ReviewView, source: SourcePane, start: int, step: int) -> None:
    if (found := source.find(start, step)) is None:
        raise HandoverError("no passage has these words")
    source.move_to(found)
    source.unfold()
    source.move_to(found, narrowed=len(source.selection) > 1 and screen.key is None)


@MOVING("select", "v", "select", "Start or end a range, for the next key to act on")
def select(screen: ReviewView) -> None:
    if not isinstance(pane := screen.pane, (ItemPane, SourcePane)):
        raise HandoverError("a range is selected in the source, or in pane 1 or 3")
    pane.anchor_row = pane.cursor if pane.anchor_row is None else None
    pane.move_to(pane.cursor)
    if pane.anchor_row is not None:
        screen.say("move to extend the range, then press a key to act on it; Esc ends it")


@MOVING("back", "escape", "back", "Cancel a model's work; end the range, the search or the zoom")
def back(screen: ReviewView) -> None:
    source = screen.source
    if screen.activity:
        screen.monitor.cancelled.set()
    elif screen.pane.anchor_row is not None:
        select(screen)
    elif screen.filter_text or (source and source.narrowed):
        screen.set_filter("")
        if source:
            source.move_to(source.cursor)
    elif screen.zoomed:
        zoom(screen)
    elif source and screen.pane is not source:
        screen.go_to(source)
    elif screen.app.screen_stack[0] is not screen:
        screen.leave()
    else:
        screen.say(f"{screen.key_for('quit')} quits; your edits are saved")
