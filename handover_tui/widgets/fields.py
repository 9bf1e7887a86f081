"""The inputs of a form."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import TextArea

from handover_tui.text.display import visible
from handover_tui.text.secrets import Secret, find_secrets
from handover_tui.widgets.spans import content


class MaskedText:
    """Text to edit, with stand-ins for secrets and control characters, which `restore` puts back."""

    def __init__(self, text: str, known: Iterable[Secret] = ()) -> None:
        self._original = text
        secrets = sorted(
            {secret.value for secret in [*find_secrets(text), *known]}, key=lambda value: (-len(value), value)
        )
        self._hidden = {f"••{number}••": value for number, value in enumerate(secrets, 1)}
        self._hidden |= {visible(char): char for char in set(text) if visible(char) != char}
        for stand_in, hidden in self._hidden.items():
            text = text.replace(hidden, stand_in)
        self.shown = text

    def restore(self, edited: str) -> str:
        if edited == self.shown:
            return self._original
        for stand_in, hidden in self._hidden.items():
            edited = edited.replace(stand_in, hidden)
        return edited


class TextField(TextArea):
    """A TextArea even for one line: Input keeps only the first line of a paste."""

    # Without priority, Backspace would be overtaken by the letters typed after it.
    BINDINGS: ClassVar[list[BindingType]] = [
        replace(binding, priority=True)
        for binding in (*TextArea.BINDINGS, Binding("ctrl+j,shift+enter", "new_line"))
        if isinstance(binding, Binding)
    ]
    DEFAULT_CSS = """
    TextField, TextField.-textual-compact {
        width: 1fr; height: auto; max-height: 8; padding: 0 1; background: $background;
        scrollbar-size-vertical: 1;
    }
    TextField:focus { background: $primary 15%; }
    """

    def __init__(self, value: str, placeholder: str = "", known: Iterable[Secret] = ()) -> None:
        self._masked = MaskedText(value, known)
        super().__init__(
            self._masked.shown, compact=True, highlight_cursor_line=False, placeholder=Content(placeholder)
        )
        self.cursor_blink = False

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    @property
    def value(self) -> str:
        return self._masked.restore(self.text)

    def action_new_line(self) -> None:
        self.insert("\n")

    async def _on_paste(self, event: events.Paste) -> None:
        # Textual calls TextArea's own handler next, with this same event.
        event.text = visible(event.text.replace("\r\n", "\n").replace("\r", "\n"))


class ChoiceField(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space", "turn(1)", priority=True),
        Binding("left", "turn(-1)", priority=True),
    ]
    DEFAULT_CSS = """
    ChoiceField { width: 1fr; height: 1; padding: 0 1; background: $background; }
    ChoiceField:focus { background: $primary 15%; }
    """

    class Changed(Message):
        """Another choice was made."""

    def __init__(self, value: str, choices: Sequence[str]) -> None:
        super().__init__()
        self.value, self._choices = value, choices

    def render(self) -> Content:
        return content([("← ", "muted"), (self.value.replace("_", " "), "strong"), (" →", "muted")])

    def action_turn(self, steps: int) -> None:
        self.value = self._choices[(self._choices.index(self.value) + steps) % len(self._choices)]
        self.refresh()
        self.post_message(self.Changed())

    def on_click(self) -> None:
        self.action_turn(1)
