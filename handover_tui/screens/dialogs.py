"""Dialogs: their frame, a form of labelled fields, a menu, and the help."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen, Screen
from textual.widget import Widget
from textual.widgets import Static

from handover_tui.review.session import Edit, Review
from handover_tui.screens.base import ActionScreen
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.text.secrets import Secret, mask
from handover_tui.widgets.fields import ChoiceField, TextField
from handover_tui.widgets.lines import Paragraph, Row, RowList, TextPane
from handover_tui.widgets.spans import Span, content

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back", priority=True)]
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 35%; }
    Dialog > .frame {
        width: 84; max-width: 100%; height: auto; max-height: 100%; padding: 0 1; margin-top: 5;
        background: $surface; border: round $primary; overflow-y: auto; scrollbar-size-vertical: 1;
        border-title-style: bold; border-title-color: $text-primary; border-subtitle-color: $foreground;
    }
    Dialog .problem { color: $text-error; display: none; }
    """

    @staticmethod
    def frame(title: str, hints: Sequence[tuple[str, str]], *children: Widget) -> Vertical:
        frame = Vertical(*children, classes="frame")
        frame.border_title = content([(one_line(title), "")])
        spans: list[Span] = [span for key, label in hints for span in ((key, "key"), (f" {label}  ", ""))]
        frame.border_subtitle = content(spans).rstrip()
        return frame

    def answer(self, answer: Answer | None) -> None:
        if self.is_active:  # A second key may arrive before the dialog is gone.
            self.dismiss(answer)

    def action_back(self) -> None:
        self.answer(None)


Values = dict[str, str]


class Field(NamedTuple):
    name: str
    label: str
    value: str = ""
    hint: str = ""
    choices: Sequence[str] = ()
    hidden: Sequence[Secret] = ()


class FieldDialog(Dialog[Answer]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", priority=True),
        Binding("tab", "app.focus_next", priority=True),
        Binding("shift+tab", "app.focus_previous", priority=True),
    ]
    DEFAULT_CSS = """
    FieldDialog .field { height: auto; }
    FieldDialog .label { width: 11; color: $foreground-muted; }
    FieldDialog .text { margin-bottom: 1; }
    """

    def __init__(self, fields: Sequence[Field]) -> None:
        super().__init__()
        self.fields = fields
        self.inputs: dict[str, ChoiceField | TextField] = {}
        self._problem = Static(classes="problem")

    def rows(self) -> Iterator[Widget]:
        for field in self.fields:
            self.inputs[field.name] = (
                ChoiceField(field.value, field.choices)
                if field.choices
                else TextField(field.value, field.hint, field.hidden)
            )
            label = Static(content([(field.label, "")]), classes="label")
            yield Horizontal(label, self.inputs[field.name], classes="field")
        yield self._problem

    @property
    def values(self) -> Values:
        return {
            field.name: self.inputs[field.name].value if self.inputs else field.value for field in self.fields
        }

    def changed(self) -> None:
        """A field changed."""

    def submit(self) -> None:
        """Enter was pressed."""

    def on_text_area_changed(self) -> None:
        if self.is_active:
            self.changed()

    on_choice_field_changed = on_text_area_changed

    def action_submit(self) -> None:
        if self.is_active:
            self.submit()

    def show_problem(self, message: str) -> None:
        self._problem.display = bool(message)
        self._problem.update(content([(f"✗ {mask(message)}", "")]))


class Form(FieldDialog[Values]):
    DEFAULT_CSS = """
    Form.-search { align: center bottom; background: $background 0%; }
    """

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        apply: Callable[[Values], object] | None = None,
        text: str = "",
        *,
        is_search: bool = False,
    ) -> None:
        """`apply` runs on each change and on Enter. While it raises HandoverError, Enter only shows that."""
        super().__init__(fields)
        self._heading, self._apply, self._text = title, apply, text
        self._verb = "find" if is_search else "save"
        self.set_class(is_search, "-search")

    def compose(self) -> ComposeResult:
        hints = [("⏎", self._verb), *[("Tab", "next field")] * (len(self.fields) > 1), ("Esc", "cancel")]
        text = [Static(content([(self._text, "")]), classes="text")] if self._text else []
        yield self.frame(self._heading, hints, *text, *self.rows())

    def _applied(self) -> str:
        try:
            if self._apply:
                self._apply(self.values)
        except HandoverError as error:
            return str(error)
        return ""

    def changed(self) -> None:
        self._applied()
        self.show_problem("")

    def submit(self) -> None:
        if problem := self._applied():
            self.show_problem(problem)
        else:
            self.answer(self.values)


def edit_live(
    screen: Screen[Any],
    review: Review,
    title: str,
    fields: Sequence[Field],
    make: Callable[[Values], Edit | None],
    text: str = "",
    then: Callable[[], object] | None = None,
) -> None:
    """A form whose edit is applied as it is typed, so that the meters follow. Esc takes it back."""

    def closed(values: Values | None) -> None:
        review.settle(keep=values is not None)
        if values is not None and then:
            then()

    review.require_draft()
    fields = [field._replace(hidden=review.hidden_in(field.value)) for field in fields]
    screen.app.push_screen(
        Form(title, fields, lambda values: review.try_out(lambda: make(values)), text), closed
    )


class Option(NamedTuple):
    key: str
    value: str
    label: str
    detail: str = ""


class Menu(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", priority=True),
        Binding("down,j", "move(1)", priority=True),
        Binding("up,k", "move(-1)", priority=True),
    ]
    DEFAULT_CSS = """
    Menu > .frame { margin: 0; }
    Menu RowList { height: auto; max-height: 18; background: $surface; scrollbar-size-vertical: 1; }
    Menu Static { margin-bottom: 1; }
    """

    def __init__(self, title: str, options: Sequence[Option], text: str = "") -> None:
        super().__init__()
        self._heading, self._options, self._text = title, options, text
        self._list = RowList(self._row, classes="")
        self._list.count = len(options)

    def compose(self) -> ComposeResult:
        text = [Static(content([(self._text, "")]))] if self._text else []
        yield self.frame(self._heading, [("⏎", "choose"), ("Esc", "back")], *text, self._list)

    def on_mount(self) -> None:
        self._list.set_count(len(self._options))

    def _row(self, index: int) -> Row:
        option, width = self._options[index], max(len(option.label) for option in self._options)
        return Row(
            [(f" {option.key}  ", "key"), (f"{option.label:<{width}}  ", ""), (option.detail, "muted")]
        )

    def action_move(self, rows: int) -> None:
        self._list.move_to(self._list.cursor + rows)

    def action_choose(self) -> None:
        self.answer(self._options[self._list.cursor].value)

    def on_row_list_chosen(self) -> None:
        self.action_choose()

    def on_key(self, event: events.Key) -> None:
        for option in self._options:
            if event.character == option.key:
                event.stop()
                self.answer(option.value)


_CATEGORIES = (
    ("d", "decision", "settled, with its reason"),
    ("c", "constraint", "a rule that must hold"),
    ("p", "prohibition", "something never to do"),
    ("a", "permission", "something that is allowed"),
    ("o", "open_issue", "unknown or unverified"),
    ("r", "rejected_option", "tried or considered, with its outcome"),
    ("P", "promise", "what the customer or user was told"),
    ("G", "goal", "a further goal"),
    ("S", "tool_schema", "how a tool is called"),
    ("n", "next_action", "a step still to take"),
    ("s", "status", "what is done"),
    ("t", "test_state", "how the tests last ran"),
    ("f", "artefact", "an id, a file or a link"),
    ("v", "revision", "the source revision"),
    ("l", "transcript", "where the full log is"),
    ("e", "unresolved_error", "an error that still stands"),
    ("g", "background", "context, which may move to the store"),
    ("#", "statistic", "a figure with a guarantee"),
)


def choose_category(screen: ActionScreen[Any], title: str, then: Callable[[str], None]) -> None:
    def chosen(category: str) -> None:
        if category != "statistic":
            then(category)
            return
        text = (
            "A number enters the statistics only with a guarantee: computed from rows of data, and either "
            "sufficient or with an error bound. An average or a count of calls has neither. "
            "To fit rows of data, press a in pane 2."
        )
        options = [Option("s", "status", "Keep it in the residual pane", "verbatim, as a status")]
        screen.ask(Menu("Not a statistic", options, text), then)

    options = [Option(key, value, value.replace("_", " "), detail) for key, value, detail in _CATEGORIES]
    screen.ask(Menu(title, options), chosen)


class TextDialog(Dialog[bool]):
    """A text to read. With `accept`, which says what Enter does, it asks a question."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,question_mark", "back", priority=True),
        Binding("enter", "accept", priority=True),
        Binding("j", "scroll(1)"),
        Binding("k", "scroll(-1)"),
        Binding("space", "page"),
    ]
    DEFAULT_CSS = """
    TextDialog > .frame { width: 110; margin: 0; }
    TextDialog TextPane { height: auto; max-height: 85vh; background: $surface; scrollbar-size-vertical: 1; }
    """

    def __init__(self, title: str, lines: Sequence[Paragraph], accept: str = "") -> None:
        super().__init__()
        self._heading, self._accept = title, accept
        self._text = TextPane(classes="", can_focus=True)
        self._text.show(lines)

    def compose(self) -> ComposeResult:
        hints = [("⏎", self._accept)] if self._accept else []
        yield self.frame(self._heading, [*hints, ("↑↓", "scroll"), ("Esc", "back")], self._text)

    def action_accept(self) -> None:
        self.answer(True if self._accept else None)

    def action_scroll(self, lines: int) -> None:
        self._text.move(lines)

    def action_page(self) -> None:
        self._text.turn_page(1)


def help_for(screen: ActionScreen[Any]) -> TextDialog:
    """What a screen's marks mean, and every key in its registry."""
    lines = [Paragraph([("Marks", "strong")])] if screen.LEGEND else []
    lines += [Paragraph([(meaning, "")], [(f"{mark:<14}", tone)]) for mark, tone, meaning in screen.LEGEND]
    for group in screen.ACTIONS:
        lines.append(Paragraph([(f"\n{group.title}" if lines else group.title, "strong")]))
        lines += [
            Paragraph([(action.help, "")], [(f"{' '.join(action.key_names(screen.keymap)):<14}", "key")])
            for action in group.actions
        ]
    return TextDialog("Marks and keys", lines)
