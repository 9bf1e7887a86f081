"""Print the manual's page of keys, from the registry of actions."""

import pkgutil
from importlib import import_module
from typing import Any

from handover_tui import screens
from handover_tui.screens.base import Actions, ActionScreen
from handover_tui.screens.navigation import NAVIGATION
from handover_tui.screens.review import ReviewScreen

INTRODUCTION = """\
# Keys

`?` shows the keys of the screen you are on, and Ctrl+P searches them. The mouse works too: click to
select, double-click to open, and click a hint in the bottom line to run it. The action's name is what
[`[keys]` in the config](configuration.md) calls it. `make generated` writes this page.

In a dialog, Enter saves, Esc cancels, Tab goes to the next field, and Ctrl+J starts a new line.
"""


def all_screens() -> list[type[ActionScreen[Any]]]:
    for module in pkgutil.walk_packages(screens.__path__, f"{screens.__name__}."):
        import_module(module.name)
    found = [each for screen in ActionScreen.__subclasses__() for each in (screen, *screen.__subclasses__())]
    others = (screen for screen in found if screen is not ReviewScreen)
    return [ReviewScreen, *sorted(others, key=lambda screen: screen.__name__)]


def table(title: str, group: Actions[Any]) -> str:
    rows = [
        f"| {' '.join(f'`{key}`' for key in action.key_names({}))} | {action.help} | `{action.id}` |"
        for action in group.actions
    ]
    return "\n".join([f"## {title}", "", "| key | does | action |", "|---|---|---|", *rows, ""])


def page() -> str:
    titles = {NAVIGATION: NAVIGATION.title}
    for screen in all_screens():
        for group in screen.ACTIONS:
            titles.setdefault(
                group, f"Review: {group.title.lower()}" if screen is ReviewScreen else group.title
            )
    return "\n".join([INTRODUCTION, *(table(title, group) for group, title in titles.items())])


if __name__ == "__main__":
    print(page(), end="")
