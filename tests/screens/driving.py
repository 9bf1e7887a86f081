"""Driving the app without a terminal. Tests wait for workers, never for time."""

from contextlib import asynccontextmanager
from pathlib import Path
from unittest.mock import patch

from textual.events import Key
from textual.keys import _character_to_key, key_to_character
from textual.screen import Screen

from handover_tui.app import HandoverApp
from handover_tui.screens.demos import demo_screen
from handover_tui.screens.review import ReviewScreen
from handover_tui.system.config import Config

SIZES = {"120x36": (120, 36), "80x24": (80, 24)}


def review_app(desk, **settings):
    return HandoverApp(lambda: ReviewScreen(desk), Config(**settings))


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
        await settle(self.pilot)
        assert self.app.return_code is not None or self.text  # Whatever is shown can be drawn.

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())


@asynccontextmanager
async def driving(app, size=(120, 36)):
    """Nothing is painted but what `press` and `text` ask for: the frames between cost half of a test."""
    with patch.object(Screen, "_compositor_refresh", lambda screen: screen._dirty_widgets.clear()):
        async with app.run_test(size=size) as pilot:
            await settle(pilot)
            yield Driver(pilot)
