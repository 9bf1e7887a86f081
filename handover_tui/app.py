"""The Textual app: wiring only."""

import asyncio
import contextlib
import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from rich.text import Text
from textual import events
from textual.app import App, SystemCommand
from textual.filter import LineFilter, Monochrome, NoColor
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.theme import Theme

from handover_tui.screens.base import ActionScreen
from handover_tui.system.config import Config, remember
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import visible
from handover_tui.text.secrets import mask
from handover_tui.themes import STYLESHEET, THEMES

Result = TypeVar("Result")
CRASHED = 70


class HandoverApp(App[Any]):
    CSS_PATH = STYLESHEET
    TITLE = "handover-tui"

    def __init__(self, first_screen: Callable[[], ActionScreen[Any]], config: Config) -> None:
        super().__init__()
        self._first_screen, self.config = first_screen, config
        self._ready_screen: Screen[Any] | None = None
        for theme in THEMES:
            self.register_theme(theme)
        chosen = os.environ.get("TEXTUAL_THEME") or config.theme
        self._remembered = chosen if chosen in self.available_themes else THEMES[0].name
        # The default is put in place quietly: announcing a theme has every style worked out twice.
        self.set_reactive(App.theme, THEMES[0].name)
        self.stylesheet.set_variables(self.get_css_variables())
        self.theme = self._remembered
        self.no_color = bool(os.environ.get("NO_COLOR"))

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own answer to NO_COLOR is shades of grey, in which red is the faintest.
        if self.no_color:
            return [NoColor()]
        return [each for each in super().get_line_filters() if not isinstance(each, Monochrome)]

    def get_default_screen(self) -> Screen[Any]:
        return self._first_screen()

    def on_mount(self) -> None:
        if self.config.keys:
            self.set_keymap(dict(self.config.keys))
        for problem in self._misspelled_settings():
            self.notify(visible(problem), severity="warning", markup=False)
        self.theme_changed_signal.subscribe(self, self._remember_theme)
        if not self.is_headless and sys.platform != "win32":
            loop = asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGTERM, self.exit)
            loop.add_signal_handler(signal.SIGHUP, self._hang_up)

    def _misspelled_settings(self) -> Iterator[str]:
        if self.config.theme not in self.available_themes:
            yield f"config: there is no theme `{self.config.theme}`; Ctrl+P lists them"
        # Other screens have ids of their own, so only a near miss is surely a mistake.
        known = getattr(self.screen, "actions_by_id", {})
        for name in self.config.keys.keys() - known.keys():
            from difflib import get_close_matches

            for close in get_close_matches(name, known, n=1, cutoff=0.85):
                yield f"config: [keys] has `{name}`; did you mean `{close}`?"

    async def on_event(self, event: events.Event) -> None:
        """Keys act in the order typed, however fast: each waits for the screen that it is meant for."""
        if isinstance(event, events.Key) and not event.is_forwarded and self._screen_stack:
            screen = self.screen
            if screen is not self._ready_screen or not isinstance(screen, ActionScreen):
                for node in [*(screen.focused.ancestors_with_self[:-2] if screen.focused else ()), screen]:
                    await _caught_up(node)
                if self.screen is not screen:
                    await _caught_up(self.screen)
                self._ready_screen = self.screen
        await super().on_event(event)

    def _hang_up(self) -> None:
        """The terminal is gone, so there is nothing to restore, and writing to it could block."""
        for screen in self.screen_stack:
            if isinstance(screen, ActionScreen):
                screen.keep_work()
        os._exit(1)

    def _remember_theme(self, theme: Theme) -> None:
        if theme.name != self._remembered:
            self._remembered = theme.name
            try:
                remember("theme", theme.name)
            except HandoverError as error:
                self.notify(visible(str(error)), severity="warning", markup=False)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Choose the colours; the choice is remembered", self.action_change_theme)
        if isinstance(screen, ActionScreen):
            for action in screen.actions_by_id.values():
                keys = " or ".join(action.key_names(self.config.keys))
                yield SystemCommand(action.help, f"Key: {keys}", partial(screen.action_act, action.id))

    def copy_to_clipboard(self, text: str) -> None:
        from handover_tui.system.terminal import copy_natively

        super().copy_to_clipboard(text)
        if not self.is_headless:
            copy_natively(text)

    def _handle_exception(self, error: Exception) -> None:
        # Textual's own report prints local variables, and with them the user's text.
        cause = getattr(error, "error", error)
        report = "".join(traceback.format_tb(cause.__traceback__)) + f"{type(cause).__name__}: {cause!s:.200}"
        self._return_code = CRASHED
        if self._exception is None:
            self._exception = error
            self._exception_event.set()
        self.panic(
            Text(visible(mask(f"{report}\nhandover-tui crashed. Open the file again to restore your edits.")))
        )


async def _caught_up(node: MessagePump) -> None:
    """Wait until `node` has handled what it was sent. One that closes meanwhile never answers."""
    done = asyncio.Event()
    if node.call_later(done.set):
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), 0.5)


def _tune_for_keys() -> None:
    """Called after the first frame, which a collection would only delay."""
    gc.freeze()  # What was loaded stays for good, and scanning it would stall the keys.
    gc.set_threshold(10_000, 1, 1000)  # Many short collections in place of a few long ones.
    sys.setswitchinterval(0.001)  # A busy background thread yields to a key within a millisecond.


def run(first_screen: Callable[[], ActionScreen[Result]], config: Config) -> Result | None:
    """Show a screen until it is left, and return what it left with."""
    app = HandoverApp(first_screen, config)
    app.call_later(app.call_after_refresh, _tune_for_keys)
    with contextlib.suppress(KeyboardInterrupt):
        app.run()
    if app.return_code:
        sys.exit(app.return_code)
    result: Result | None = app.return_value
    return result
