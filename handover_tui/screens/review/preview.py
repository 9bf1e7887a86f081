"""What sign-off would write: the note, with the reviewer's choices for it, the prompt, and the JSON."""

import json
from typing import Any, Literal

from textual.app import ComposeResult
from textual.containers import Container

from handover_tui.judge.offline.shortening import count_words
from handover_tui.outputs.note import Note
from handover_tui.outputs.note_items import Heading, NoteItem
from handover_tui.record.draft import NoteChoice
from handover_tui.review.edits import choose_for_note, key_of_note_item
from handover_tui.review.handoff import Handoff
from handover_tui.review.session import Edit, Review
from handover_tui.screens.base import Actions, ActionScreen
from handover_tui.screens.dialogs import Field, edit_live
from handover_tui.screens.navigation import NAVIGATION
from handover_tui.system.errors import HandoverError
from handover_tui.widgets.bars import TitleBar
from handover_tui.widgets.lines import Row, RowList, TextPane, paragraphs
from handover_tui.widgets.note import note_paragraphs
from handover_tui.widgets.spans import Span

PREVIEW = Actions["PreviewScreen"]("Preview")
_TABS = ("Note", "Prompt", "JSON")


def _show_tab(tab: str, key: str, what: str) -> None:
    PREVIEW(f"show_{tab.lower()}", key, tab.lower(), f"Show {what}")(lambda screen: screen.show_tab(tab))


_show_tab("Note", "1", "the note")
_show_tab("Prompt", "2", "the prompt")
_show_tab("JSON", "3", "the record")


def toggle_choice(review: Review, note: Note | None, item: NoteItem, show: Literal["pin", "drop"]) -> Edit:
    if (note and item in note.required) or item.heading is Heading.GOAL:
        raise HandoverError("this always appears in the note; e gives it a short form")
    choice = item.choice or NoteChoice()
    return _choosing(review, item, choice.but(show=None if choice.show == show else show))


def edit_short_form(screen: ActionScreen[Any], review: Review, item: NoteItem) -> None:
    choice = item.choice or NoteChoice()

    def make(values: dict[str, str]) -> Edit:
        return _choosing(review, item, choice.but(short=" ".join(values["short"].split())))

    field = Field("short", "Short form", choice.short, "empty for the full text")
    edit_live(screen, review, "For the note only", [field], make, review.masked(item.statement[:600]))


def _choosing(review: Review, item: NoteItem, choice: NoteChoice) -> Edit:
    key = key_of_note_item(review, item)
    if key is None and item.heading is not Heading.GOAL:
        raise HandoverError("this item comes from the statistics, and can't be changed here")
    return choose_for_note(review, key, choice)


def _toggle(screen: "PreviewScreen", show: Literal["pin", "drop"]) -> None:
    screen.review.apply(toggle_choice(screen.review, screen.inspection.note, screen.item, show))


PREVIEW("pin", "p", "pin", "Pin this item: it comes before all that is optional")(
    lambda screen: _toggle(screen, "pin")
)
PREVIEW("drop", "x,d,delete", "drop", "Drop this item from the note; the record keeps it")(
    lambda screen: _toggle(screen, "drop")
)
PREVIEW("short_form", "e,enter", "short form", "Type a short form, for the note only")(
    lambda screen: edit_short_form(screen, screen.review, screen.item)
)


@PREVIEW("copy", "y", "copy", "Copy the note or the prompt")
def copy(screen: "PreviewScreen") -> None:
    if screen.tab == "Note":
        screen.copy("note", screen.handoff.checks.inspect(signed=False).note.fitting().text)
    else:
        screen.copy("prompt", screen.handoff.checks.shareable_prompt())


PREVIEW("undo", "u", "undo", "Undo")(lambda screen: screen.say(f"undone: {screen.review.undo().label}"))
PREVIEW("back", "escape,P", "back", "Back to the review")(lambda screen: screen.leave())


def hands_on_a_prompt(handoff: Handoff) -> bool:
    """An agent's work goes on from the prompt. A support case goes to a person, who reads the note."""
    return handoff.document is not None and handoff.document.genre != "support"


class PreviewScreen(ActionScreen[None]):
    ACTIONS = (PREVIEW, NAVIGATION)
    LEGEND = (
        ("✓", "ok", "In the note"),
        ("◆", "secondary", "Pinned, or always in the note"),
        ("-", "muted", "Dropped"),
    )
    review: Review

    AUTO_FOCUS = "#items"
    DEFAULT_CSS = """
    PreviewScreen Container { layout: horizontal; }
    PreviewScreen #text { width: 5fr; height: 100%; }
    PreviewScreen #items { width: 4fr; height: 100%; }
    PreviewScreen.-narrow Container { layout: vertical; }
    PreviewScreen.-narrow #text { width: 100%; height: 2fr; }
    PreviewScreen.-narrow #items { width: 100%; height: 1fr; }
    """

    def __init__(self, handoff: Handoff) -> None:
        super().__init__()
        self.handoff, self.review = handoff, handoff.review
        self.tab = "Prompt" if hands_on_a_prompt(handoff) else "Note"
        self.inspection = handoff.checks.inspect()
        self._revision = self.review.revision
        self._items: list[NoteItem] = []
        self._title_bar = TitleBar()
        self._text = TextPane(id="text", can_focus=True)
        self._list = RowList(self._row, empty="Nothing could go into the note yet.", id="items")

    def compose(self) -> ComposeResult:
        yield from (self._title_bar, Container(self._text, self._list), self.hint_bar)

    def on_mount(self) -> None:
        self.review.listeners.append(self._changed)
        self.show_tab(self.tab)

    def on_unmount(self) -> None:
        self.review.listeners.remove(self._changed)

    def _changed(self) -> None:
        if self._revision != self.review.revision:
            self._revision, self.inspection = self.review.revision, self.handoff.checks.inspect()
            self.show_tab(self.tab)

    def show_tab(self, tab: str) -> None:
        self.tab = tab
        tabs = [(f"  {key} {name}", "key" if name == tab else "muted") for key, name in enumerate(_TABS, 1)]
        self._title_bar.show([("Preview", "strong"), *tabs])
        self._list.display = tab == "Note"
        self.set_focus(self._list if tab == "Note" else self._text)
        if tab == "Note":
            self._show_note()
            return
        record = self.inspection.checked.record
        text = (
            self.inspection.prompt
            if tab == "Prompt"
            else json.dumps(record.to_json(), indent=2, ensure_ascii=False)
        )
        size = len(text.encode()) if tab == "Prompt" else self.review.plan.in_bytes.b_act
        self._text.set_titles(
            [(f"{tab} · {size:,} B" + ", written without the indentation" * (tab == "JSON"), "")]
        )
        self._text.show(paragraphs(self.review.masked(text)))
        self.show_hints("show_note", "show_prompt", "show_json", "copy", "back", "help")

    def _show_note(self) -> None:
        note = self.inspection.note
        self._items = [item for items in note.items.values() for item in items]
        self._list.set_count(len(self._items))
        self._list.set_titles([(f"{len(note.shown)} of {len(self._items):,} items are in the note", "")])
        self._text.set_titles(
            [(f"Note · {note.words} of {note.limit} words", "alarm" if note.problem else "")]
        )
        self._text.show(note_paragraphs(note, self.review.masked))
        self.show_hints(
            "pin", "drop", "short_form", "copy", "undo", "show_prompt", "show_json", "back", "help"
        )

    def _row(self, index: int) -> Row:
        item, note = self._items[index], self.inspection.note
        text = note.shown.get(item, item.short)
        mark: Span = ("✓", "ok") if item in note.shown else ("-", "muted") if item.dropped else (" ", "")
        if item.pinned or item in note.required:
            mark = ("◆", "secondary") if item in note.shown else ("!", "amber")
        size = "no room" if mark[0] == "!" else f"{count_words(text)}w"
        body = (self.review.masked(text), "" if item in note.shown else "muted")
        return Row([mark, (f" {item.heading:<10} ", "primary"), body], [(size, "muted")])

    @property
    def item(self) -> NoteItem:
        if self.tab != "Note" or not self._items:
            raise HandoverError("this key acts on the note's items: press 1")
        return self._items[self._list.cursor]
