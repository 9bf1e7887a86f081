"""What every full screen has: the registry of its keys, messages, dialogs, and a way out."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from textual.binding import Binding
from textual.screen import Screen

from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.text.secrets import mask
from handover_tui.widgets.bars import Hint, HintBar

ScreenType = TypeVar("ScreenType")
HintName = str | tuple[str, str]
"""An action's id, perhaps with a label for what it does just here."""

_KEY_NAMES = {
    "enter": "⏎",
    "escape": "Esc",
    "question_mark": "?",
    "slash": "/",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "delete": "Del",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "plus": "+",
    "minus": "-",
    "full_stop": ".",
    "comma": ",",
    "semicolon": ";",
    "greater_than_sign": ">",
    "exclamation_mark": "!",
    "circumflex_accent": "^",
    "left_curly_bracket": "{",
    "right_curly_bracket": "}",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
}


class Action(NamedTuple):
    id: str
    """What `[keys]` in the config calls it."""
    keys: str
    """Textual's key names, separated by commas."""
    label: str
    """For the hint bar."""
    help: str
    run: Callable[[Any], None]

    def key_names(self, keymap: Mapping[str, str]) -> list[str]:
        keys = [key.strip() for key in keymap.get(self.id, self.keys).split(",")]
        return [_KEY_NAMES.get(key, key if len(key) == 1 else key.title()) for key in keys]


class Actions(Generic[ScreenType]):
    """A titled group. An instance is a decorator that adds a function of the screen to it."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.actions: list[Action] = []

    def __call__(
        self, id: str, keys: str, label: str, help: str
    ) -> Callable[[Callable[[ScreenType], None]], Callable[[ScreenType], None]]:
        def register(run: Callable[[ScreenType], None]) -> Callable[[ScreenType], None]:
            self.actions.append(Action(id, keys, label, help, run))
            return run

        return register


Result = TypeVar("Result")
Answer = TypeVar("Answer")


class ActionScreen(Screen[Result | None]):
    """Subclasses list their `ACTIONS`, and yield `self.hint_bar` from `compose`."""

    ACTIONS: ClassVar[tuple[Actions[Any], ...]] = ()
    actions_by_id: ClassVar[dict[str, Action]] = {}
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]  # noqa: RUF012
    LEGEND: ClassVar[tuple[tuple[str, str, str], ...]] = ()
    """For the help: each mark, its tone and its meaning."""
    ALLOW_SELECT = False

    def __init_subclass__(cls, **options: Any) -> None:
        cls.actions_by_id = {action.id: action for group in cls.ACTIONS for action in group.actions}
        # With priority, keys act in the order typed, even when one of them opens another screen.
        cls.BINDINGS = [
            Binding(action.keys, f"act('{action.id}')", action.help, id=action.id, priority=True)
            for action in cls.actions_by_id.values()
        ]
        super().__init_subclass__(**options)

    def __init__(self) -> None:
        super().__init__()
        self.hint_bar = HintBar()

    @property
    def config(self) -> Config:
        config: Config = getattr(self.app, "config")  # noqa: B009
        return config

    @property
    def keymap(self) -> Mapping[str, str]:
        return self.config.keys

    def key_for(self, action_id: str) -> str:
        return self.actions_by_id[action_id].key_names(self.keymap)[0]

    def show_hints(self, *names: HintName) -> None:
        """An empty name is passed over."""
        labels = (
            name if isinstance(name, tuple) else (name, self.actions_by_id[name].label)
            for name in names
            if name
        )
        self.hint_bar.show([Hint(self.key_for(action), label, action) for action, label in labels])

    def turn_pane(self, step: int) -> None:
        if step > 0:
            self.focus_next()
        else:
            self.focus_previous()

    def action_act(self, action_id: str) -> None:
        self.say("")
        with self.refusals_shown():
            self.actions_by_id[action_id].run(self)

    def say(self, message: str, tone: str = "") -> None:
        self.hint_bar.say(mask(message), tone)

    @contextmanager
    def refusals_shown(self) -> Iterator[None]:
        """A key that can't act says why."""
        try:
            yield
        except HandoverError as error:
            self.say(" ".join(str(error).split()), "amber")

    def ask(self, dialog: Screen[Answer | None], then: Callable[[Answer], object]) -> None:
        """Open a dialog or screen. `then` gets its answer, unless the person backed out."""

        def answered(answer: Answer | None) -> None:
            if answer is not None:
                with self.refusals_shown():
                    then(answer)

        self.app.push_screen(dialog, answered)

    def copy(self, what: str, text: str) -> None:
        self.app.copy_to_clipboard(text)
        self.say(f"the {what} is copied", "ok")

    def keep_work(self) -> None:
        """The process is about to end: save whatever is unsaved."""

    def leave(self, result: Result | None = None) -> None:
        if self.app.screen_stack[0] is self:
            self.app.exit(result)
        elif self.is_active:
            self.dismiss(result)


async def in_background(work: Callable[[], Result]) -> Result:
    """Run `work` on a daemon thread, from a worker. Unlike a thread worker, it never delays quitting."""
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
