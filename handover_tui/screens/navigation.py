"""The keys that work the same on every screen."""

from typing import Any

from handover_tui.screens.base import Actions, ActionScreen
from handover_tui.widgets.lines import Lines

NAVIGATION = Actions[ActionScreen[Any]]("Everywhere")
_FAR = 1 << 30


def _move(screen: ActionScreen[Any], lines: int) -> None:
    if isinstance(screen.focused, Lines):
        screen.focused.move(lines)


def _turn(screen: ActionScreen[Any], pages: int) -> None:
    if isinstance(screen.focused, Lines):
        screen.focused.turn_page(pages)


NAVIGATION("down", "j,down", "down", "Move down")(lambda screen: _move(screen, 1))
NAVIGATION("up", "k,up", "up", "Move up")(lambda screen: _move(screen, -1))
NAVIGATION("page_down", "space,pagedown", "page down", "Move a page down")(lambda screen: _turn(screen, 1))
NAVIGATION("page_up", "pageup", "page up", "Move a page up")(lambda screen: _turn(screen, -1))
NAVIGATION("first", "home", "first", "Go to the first row")(lambda screen: _move(screen, -_FAR))
NAVIGATION("last", "end,G", "last", "Go to the last row")(lambda screen: _move(screen, _FAR))


@NAVIGATION("next_pane", "tab", "pane", "Go to the next pane")
def next_pane(screen: ActionScreen[Any]) -> None:
    screen.turn_pane(1)


@NAVIGATION("previous_pane", "shift+tab", "pane", "Go to the previous pane")
def previous_pane(screen: ActionScreen[Any]) -> None:
    screen.turn_pane(-1)


@NAVIGATION("help", "question_mark", "help", "Show the keys (Ctrl+P searches them, and has the themes)")
def show_help(screen: ActionScreen[Any]) -> None:
    from handover_tui.screens.dialogs import help_for

    screen.app.push_screen(help_for(screen))


@NAVIGATION("quit", "q,ctrl+c", "quit", "Leave this screen")
def leave(screen: ActionScreen[Any]) -> None:
    screen.leave()
