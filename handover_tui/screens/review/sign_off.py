"""The last look before a record is sealed: what is being signed, the note, by whom, and where it goes."""

from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from handover_tui.outputs.note import WORDS
from handover_tui.project.records import shown_path
from handover_tui.review.handoff import Handoff
from handover_tui.review.sign_off import Exported, RecordExistsError
from handover_tui.screens.dialogs import Field, FieldDialog, Menu, Option
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted
from handover_tui.widgets.lines import TextPane
from handover_tui.widgets.note_text import note_paragraphs
from handover_tui.widgets.spans import Span, content

_COPIES = ("nothing", "note", "prompt")


class SignOffDialog(FieldDialog[Exported | str]):
    """Answers with what was exported, or with the reason why the review must go on."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+y", "turn_copy", priority=True)]
    AUTO_FOCUS = "TextField"
    DEFAULT_CSS = """
    SignOffDialog > .frame { width: 100; margin: 0; }
    SignOffDialog #note {
        height: auto; max-height: 68vh; background: $surface; scrollbar-size-vertical: 1;
        border: round $border-blurred; border-title-color: $foreground-muted;
    }
    """

    def __init__(self, handoff: Handoff) -> None:
        super().__init__(
            [
                Field("reviewer", "Reviewer", handoff.review.reviewer),
                Field("path", "Record", shown_path(handoff.out_path())),
                Field("copy", "Then copy", _COPIES[0], choices=_COPIES),
            ]
        )
        self.handoff = handoff
        self._arrivals = handoff.input.arrivals

    def compose(self) -> ComposeResult:
        note = self.handoff.checks.inspect().note
        preview = TextPane(id="note", classes="", can_focus=True)
        preview.set_titles(
            [(f"Note · {note.words} of {WORDS} words · saved beside the record, with the prompt", "")]
        )
        preview.show(note_paragraphs(note, self.handoff.review.masked))
        hints = [("⏎", "sign and export"), ("Tab", "next field"), ("Ctrl+Y", "copy"), ("Esc", "back")]
        yield self.frame("Sign off", hints, Static(content(self._summary())), preview, *self.rows())

    def _summary(self) -> list[Span]:
        review = self.handoff.review
        states, sizes = review.states, review.plan.in_bytes
        entries = counted(len(review.entry_keys) - states["superseded"], "entry", "entries")
        spans: list[Span] = [
            ("✓ ", "ok"),
            (f"{entries}, {counted(len(review.observation_keys), 'observation')}", "strong"),
            (f" · b_act {sizes.b_act:,} B · b_tot {sizes.b_tot:,} B", "muted"),
        ]
        if states["suggested"]:
            spans.append(
                (
                    f"\n! Signing accepts {counted(states['suggested'], 'unconfirmed suggestion')}.",
                    "amber",
                )
            )
        return spans

    def action_turn_copy(self) -> None:
        getattr(self.inputs["copy"], "action_turn")(1)  # noqa: B009

    def changed(self) -> None:
        if (name := " ".join(self.values["reviewer"].split())) != self.handoff.review.reviewer:
            self.handoff.review.reviewer = name

    def submit(self, *, replace: bool = False) -> None:
        handoff, values = self.handoff, self.values
        self.changed()
        handoff.input.poll()
        if arrived := handoff.input.arrivals - self._arrivals:
            self.answer(f"not signed: {counted(arrived, 'item')} arrived meanwhile. Look, and sign again")
            return
        try:
            exported = handoff.sign_off(Path(values["path"].strip()).expanduser(), replace=replace)
        except RecordExistsError as error:
            options = [
                Option("b", "back", "Go back, and choose another path"),
                Option("r", "replace", "Replace it"),
            ]
            self.app.push_screen(Menu("The path is taken", options, f"{error}."), self._replace_if_chosen)
        except (HandoverError, OSError, ValueError, RuntimeError) as error:
            self.show_problem(str(error))
        else:
            if values["copy"] != "nothing":
                self.app.copy_to_clipboard(exported.note if values["copy"] == "note" else exported.prompt)
            self.answer(exported)

    def _replace_if_chosen(self, choice: str | None) -> None:
        if choice == "replace":
            self.call_later(self.submit, replace=True)
