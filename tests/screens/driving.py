"""Driving the app without a terminal. Tests wait for workers, never for time."""

from contextlib import asynccontextmanager
from pathlib import Path
from unittest.mock import patch

from textual._context import visible_screen_stack
from textual.events import Key
from textual.keys import _character_to_key, key_to_character
from textual.screen import Screen

from handover_tui.app import HandoverApp
from handover_tui.screens.demos import demo_screen
from handover_tui.screens.review import ReviewScreen
from handover_tui.system.config import Config

SIZES = {"120x36": (120, 36), "80x24": (80, 24)}


def review_app(handoff, **settings):
    return HandoverApp(lambda: ReviewScreen(handoff), Config(**settings))


def demo_app(name):
    return HandoverApp(lambda: demo_screen(name, Path.cwd(), Config(), "Ines"), Config())


async def drain(pilot):
    """Until every message is handled and painted. The pilot's own pause waits for an idle processor."""
    app, quiet = pilot.app, 0
    while quiet < 2 and app.return_code is None:
        await pilot.pause(0)
        nodes = [app, *(node for screen in app.screen_stack for node in screen.walk_children(with_self=True))]
        busy = any(node.message_queue_size for node in nodes) or app.screen._callbacks
        quiet = 0 if busy else quiet + 1


async def settle(pilot):
    await drain(pilot)
    while pilot.app.workers:
        await pilot.app.workers.wait_for_complete()
        await drain(pilot)


async def type_keys(pilot, keys):
    for key in keys:
        name = _character_to_key(key) if len(key) == 1 and not key.isalnum() else key
        pilot.app.post_message(Key(name, key if len(key) == 1 else key_to_character(key)))
        await drain(pilot)


def pressing(*keys):
    async def press(pilot):
        await settle(pilot)
        for key in keys:
            await type_keys(pilot, [key])
            await settle(pilot)

    return press


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        await type_keys(self.pilot, keys)
        await self.settle()

    async def settle(self):
        await settle(self.pilot)
        if self.app.return_code is None:
            assert self.text  # Drawing can fail, and it starts the reading of what comes into view.
            await settle(self.pilot)

    @property
    def text(self):
        visible_screen_stack.set(self.app._background_screens)
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())


@asynccontextmanager
async def driving(app, size=(120, 36)):
    """Nothing is painted but what `press` and `text` ask for: the frames between cost half of a test."""
    paint = Screen._compositor_refresh

    def skip_painting(screen):
        if screen.is_active:
            screen._dirty_widgets.clear()
        else:
            paint(screen)  # This only marks what changed behind a dialog.

    with patch.object(Screen, "_compositor_refresh", skip_painting):
        async with app.run_test(size=size) as pilot:
            await (driver := Driver(pilot)).settle()
            yield driver
