"""Choosing a file: type part of its name or a path, or walk through the folders."""

import os
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from handover_tui.project.records import shown_path
from handover_tui.screens.dialogs import Field, FieldDialog
from handover_tui.text.display import one_line
from handover_tui.text.secrets import mask
from handover_tui.widgets.fields import TextField
from handover_tui.widgets.lines import Row, RowList

_LIKELY = (".md", ".markdown", ".txt", ".json", ".jsonl", ".yaml", ".yml")
_UP = "../"


def _names_in(folder: Path) -> list[str]:
    """Likely files, then folders, which end in a slash, then the rest."""
    with os.scandir(folder) as entries:
        names = [entry.name + "/" * os.path.isdir(entry) for entry in entries]  # noqa: PTH112
    return sorted(names, key=lambda name: (not name.lower().endswith(_LIKELY), name[-1] != "/", name.lower()))


class FilePicker(FieldDialog[Path]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move(1)", priority=True),
        Binding("up", "move(-1)", priority=True),
        Binding("pagedown", "move(12)", priority=True),
        Binding("pageup", "move(-12)", priority=True),
    ]
    AUTO_FOCUS = "TextField"
    DEFAULT_CSS = """
    FilePicker > .frame { margin: 0; }
    FilePicker RowList {
        height: 15; max-height: 70vh; background: $surface; scrollbar-size-vertical: 1;
        border: round $border-blurred; border-title-color: $foreground-muted;
    }
    """

    def __init__(self, start: Path) -> None:
        super().__init__([Field("path", "Find", hint="part of a name, or a path")])
        self._base = self._folder = start
        self._names: list[str] = []
        self._typed: str | None = None
        self._list = _Choices(self._row, empty="Nothing here has that in its name.", classes="")

    def compose(self) -> ComposeResult:
        hints = [("⏎", "open"), ("↑↓", "choose"), ("Esc", "back")]
        yield self.frame("Open a note, log, chat, draft or record", hints, *self.rows(), self._list)

    def on_mount(self) -> None:
        self.changed()

    def changed(self) -> None:
        if (typed := self.values["path"].strip().strip("'\"")) == self._typed:
            return
        self._typed = typed
        head, wanted = os.path.split(typed)
        self.show_problem("")
        try:
            self._folder = (self._base / Path(head).expanduser()).resolve()
            names = _names_in(self._folder)
        except (OSError, ValueError, RuntimeError) as error:
            names = []
            self.show_problem(f"can't list {head or self._folder}: {getattr(error, 'strerror', error)}")
        shown = [name for name in names if wanted.lower() in name.lower() and (wanted or name[0] != ".")]
        shown.sort(key=lambda name: (name.rstrip("/") != wanted, not name.lower().startswith(wanted.lower())))
        self._names = shown + [_UP] * (wanted in ("", ".", "..") and self._folder.parent != self._folder)
        place = shown_path(self._folder)
        self._list.set_titles([(one_line(mask(f"{self._folder.name}/" if place == "." else place)), "")])
        self._list.set_count(len(self._names))
        self._list.move_to(0)

    def _row(self, index: int) -> Row:
        name = self._names[index]
        tone = "primary" if name.endswith("/") else "" if name.lower().endswith(_LIKELY) else "muted"
        return Row([(f" {one_line(mask(name))}", tone)])

    def action_move(self, rows: int) -> None:
        self._list.move_to(self._list.cursor + rows)

    def on_row_list_chosen(self) -> None:
        self.submit()

    def submit(self) -> None:
        self.changed()
        if not self._names:
            return
        name = self._names[self._list.cursor]
        if not name.endswith("/"):
            self.answer(self._folder / name)
            return
        self._base, self._typed = (self._folder / name).resolve(), None
        if isinstance(field := self.inputs["path"], TextField):
            field.clear()
        self.changed()


class _Choices(RowList, can_focus=False):
    """The keys stay with the text field, and the cursor shows all the same."""

    def on_mount(self) -> None:
        self.set_reactive(RowList.has_focus, True)
