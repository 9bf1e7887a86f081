"""The escalation note, styled."""

from collections.abc import Callable

from handover_tui.outputs.note import EMPTY, UNREVIEWED, Note
from handover_tui.widgets.lines import Paragraph


def note_paragraphs(note: Note, masked: Callable[[str], str]) -> list[Paragraph]:
    lines = [
        Paragraph(
            [(masked(text), "muted" if text == EMPTY else "")],
            [(f"{heading + ':' if first else '':<12}", "key")],
        )
        for heading, texts in note.rows()
        for first, text in zip([True] + [False] * len(texts), texts, strict=False)
    ]
    return lines + [Paragraph([(UNREVIEWED, "amber")])] * (not note.reviewed)
