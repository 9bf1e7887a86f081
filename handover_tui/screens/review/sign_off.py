"""The last look before a record is sealed: what the next reader gets, who signs, and where it goes."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from handover_tui.project.records import shown_path
from handover_tui.review.handoff import Handoff, InputChangedError
from handover_tui.review.sign_off import Exported, RecordExistsError
from handover_tui.screens.dialogs import Field, FieldDialog, Menu, Option
from handover_tui.screens.review.preview import hands_on_a_prompt
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted
from handover_tui.widgets.lines import TextPane, paragraphs
from handover_tui.widgets.note import note_paragraphs
from handover_tui.widgets.spans import Span, content

_LONGEST_PREVIEW = 40_000
_OTHER_ROWS = 8
"""The frame, the summary, the fields, and a problem of two lines."""
_COPIES = ("nothing", "note", "prompt")


class SignOffDialog(FieldDialog[Exported | HandoverError]):
    """Answers with what was exported, or with the reason why the review must go on."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+y", "turn_copy", priority=True),
        Binding("ctrl+n", "turn_preview", priority=True),
        Binding("pagedown", "page(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
    ]
    AUTO_FOCUS = "TextField"
    DEFAULT_CSS = """
    SignOffDialog > .frame { width: 110; margin: 0; }
    SignOffDialog #preview {
        height: auto; background: $surface; scrollbar-size-vertical: 1;
        border: round $border-blurred; border-title-color: $foreground-muted;
    }
    """

    def __init__(self, handoff: Handoff, caveats: Sequence[str] = ()) -> None:
        """`caveats` are what the reviewer should know that they are signing."""
        super().__init__(
            [
                Field("reviewer", "Reviewer", handoff.review.reviewer),
                Field("path", "Record", shown_path(handoff.out_path())),
                Field("copy", "Then copy", _COPIES[0], choices=_COPIES),
            ]
        )
        self.handoff = handoff
        self._arrivals, self._caveats = handoff.input.arrivals, caveats
        self._inspection = handoff.checks.inspect()
        self._shows_prompt = hands_on_a_prompt(handoff)
        self._preview = TextPane(id="preview", classes="")

    def compose(self) -> ComposeResult:
        self._draw_preview()
        caveat_rows = sum(1 + len(caveat) // max(1, self.app.size.width - 8) for caveat in self._caveats)
        self._preview.styles.max_height = max(5, self.app.size.height - _OTHER_ROWS - caveat_rows)
        hints = [
            ("⏎", "sign and export"),
            ("PgDn", "read on"),
            ("Tab", "field"),
            ("Ctrl+Y", "copy"),
            ("Esc", "back"),
        ]
        yield self.frame("Sign off", hints, Static(content(self._summary())), self._preview, *self.rows())

    def _draw_preview(self) -> None:
        masked, note = self.handoff.review.masked, self._inspection.note
        if self._shows_prompt:
            prompt = self._inspection.prompt
            title = f"The prompt that the next agent gets · {len(prompt):,} characters"
            lines = paragraphs(masked(prompt[:_LONGEST_PREVIEW]).rstrip())
            if len(prompt) > _LONGEST_PREVIEW:
                lines += paragraphs("… It goes on. P, in the review, shows all of it.", "muted")
        else:
            title, lines = f"The note · {note.words} of {note.limit} words", note_paragraphs(note, masked)
        other = f" shows the {'note' if self._shows_prompt else 'prompt'}"
        self._preview.set_titles([(title, "")], [("Ctrl+N", "key"), (other, "")])
        self._preview.show(lines)

    def _summary(self) -> list[Span]:
        record = self._inspection.checked.record
        sizes = self.handoff.review.plan.in_bytes
        entries = counted(sum(entry.active for entry in record.entries), "entry", "entries")
        return [
            (f"Hop {record.task.hop_index} · {entries}", "strong"),
            (f" · b_act {sizes.b_act:,} B · b_tot {sizes.b_tot:,} B", "muted"),
            *((f"\n! {caveat}", "amber") for caveat in self._caveats),
        ]

    def action_turn_preview(self) -> None:
        self._shows_prompt = not self._shows_prompt
        self._draw_preview()

    def action_page(self, pages: int) -> None:
        self._preview.turn_page(pages)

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
            self.answer(
                HandoverError(
                    f"not signed: {counted(arrived, 'item')} arrived meanwhile. Look, and sign again"
                )
            )
            return
        try:
            exported = handoff.sign_off(Path(values["path"].strip()).expanduser(), replace=replace)
        except InputChangedError as error:
            self.answer(error)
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
