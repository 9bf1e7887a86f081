"""A note as observations, so that it travels whole: verbatim, in order, a section at a time."""

from collections.abc import Sequence
from itertools import pairwise

from handover_tui.record.draft import DraftObservation
from handover_tui.record.vocabulary import NOTE
from handover_tui.sources.markdown import ref_to
from handover_tui.text.passages import Passage

# Each section costs the record some 200 bytes and each key a little time, so a long note has longer ones.
_USUAL_SECTIONS = 32
_MOST_SECTIONS = 80
_USUAL_SIZE = 4000


def note_sections(
    text: str, passages: Sequence[Passage], name: str, ref: str | None = None
) -> list[DraftObservation]:
    """The observations whose contents, joined, are `text`. `ref` is the place of a note inside a log."""
    sections, line = [], 1
    for number, (start, end) in enumerate(section_spans(text, passages), 1):
        content = text[start:end]
        place = ref or ref_to(name, line, line + content.rstrip().count("\n"))
        sections.append(DraftObservation(id=section_id(number), content=content, role=NOTE, source_ref=place))
        line += content.count("\n")
    return sections


def section_id(number: int) -> str:
    return f"{NOTE}{number}"


def section_spans(text: str, passages: Sequence[Passage]) -> list[tuple[int, int]]:
    """Where each section starts and ends. A heading with nothing under it goes with the next one."""
    starts = [0]
    for before, passage in pairwise(passages):
        is_plain = not (passage.commented or passage.fenced or passage.quoted)
        if passage.form == "heading" and before.form != "heading" and is_plain:
            start = text.rfind("\n", 0, passage.start) + 1
            if start >= before.end:
                starts.append(start)
    most = min(_MOST_SECTIONS, max(_USUAL_SECTIONS, len(text) // _USUAL_SIZE))
    if len(starts) > most:
        longer = [0]
        for start in starts:
            if start - longer[-1] >= len(text) / most:
                longer.append(start)
        starts = longer
    return list(pairwise([*starts, len(text)])) if text.strip() else []
