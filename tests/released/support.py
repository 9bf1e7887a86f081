"""The files that the first release wrote, and a way to review them with no terminal."""

import gc
import os
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

from click import testing
from textual.app import App

from tests.support import run

HERE = Path(__file__).parent
FIRST, SECOND = ".handover/kiln/0.json", ".handover/kiln/1.json"
SIGN = ("s", "enter")


def home():
    return Path(os.environ["HANDOVER_HOME"])


def unpack():
    """Make the test's folder the released project, and its home the released home."""
    shutil.copytree(HERE / "files/project", ".", dirs_exist_ok=True)
    shutil.copytree(HERE / "files/home", home(), dirs_exist_ok=True)


def review(*words, keys=SIGN):
    """Run `review`, press the keys, and leave.

    Returns the exit code, which is 0 only after a sign-off, and the text of the screen as it opened.
    """
    shown = []

    async def press(pilot):
        for key in [None, *keys]:
            if key:
                await pilot.press(key)
            await pilot.pause()
            while pilot.app.workers:
                await pilot.app.workers.wait_for_complete()
                await pilot.pause()
            if not shown:
                shown.extend(strip.text for strip in pilot.app.screen._compositor.render_strips())
        if pilot.app.return_code is None:
            pilot.app.exit()

    def headless(app, run=App.run):
        return run(app, headless=True, size=(140, 36), auto_pilot=press)

    with (
        patch.object(App, "run", headless),
        patch.object(testing._NamedTextIOWrapper, "isatty", lambda _: True),
        # The app tunes the interpreter for itself, and here the process goes on.
        patch.multiple(gc, freeze=lambda: None, set_threshold=lambda *_: None),
        patch.object(sys, "setswitchinterval", lambda _: None),
    ):
        return run("review", *words).code, "\n".join(shown)
