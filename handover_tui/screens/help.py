"""Every key of a screen, from its registry."""

from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from handover_tui.screens.base import ActionScreen
from handover_tui.screens.dialogs import Dialog
from handover_tui.widgets.lines import Paragraph, TextPane


class HelpDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,question_mark", "back", priority=True),
        Binding("j", "scroll(1)"),
        Binding("k", "scroll(-1)"),
    ]
    DEFAULT_CSS = """
    HelpDialog > .frame { height: 94%; width: 96; margin: 0; }
    HelpDialog TextPane { height: 1fr; background: $surface; scrollbar-size-vertical: 1; }
    """

    def __init__(self, screen: ActionScreen[Any]) -> None:
        super().__init__()
        self._text = TextPane(classes="", can_focus=True)
        lines = [Paragraph([(meaning, "")], [(f"{mark:<14}", tone)]) for mark, tone, meaning in screen.LEGEND]
        if lines:
            lines = [Paragraph([("Marks", "strong")]), *lines]
        keys = []
        for group in screen.ACTIONS:
            keys.append(Paragraph([(group.title, "strong")]))
            keys += [
                Paragraph([(action.help, "")], [(f"{' '.join(action.key_names(screen.keymap)):<14}", "key")])
                for action in group.actions
            ]
            keys.append(Paragraph([("", "")]))
        self._lines = keys + lines

    def compose(self) -> ComposeResult:
        yield self.frame("Keys", [("↑↓", "scroll"), ("Esc", "back")], self._text)

    def on_mount(self) -> None:
        self._text.show(self._lines)

    def action_scroll(self, lines: int) -> None:
        self._text.scroll_relative(y=lines, animate=False)
