"""All the text of a handoff, in paragraphs, whatever a reader made of it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from handover_tui.record.draft import Draft, DraftEntry, Item

_HEADING = re.compile(r" {0,3}#{1,6}[ \t]")
_STARTS_PARAGRAPH = re.compile(r"[ \t>]*+(?:[-*+•][ \t]|\d{1,3}[.)][ \t]|\|)")
_BOLD = re.compile(r"(?<!/)\*\*(?!/)")
_FENCES = ("```", "~~~")


class Passage(NamedTuple):
    text: str
    ref: str
    item: Item | None = None


Paragraph = Sequence[Passage]
"""Passages that may be read together."""


def paragraphs_of_draft(draft: Draft) -> list[Paragraph]:
    """Items that came from one place stay together."""
    by_place: defaultdict[object, list[Passage]] = defaultdict(list)
    for number, item in enumerate(draft.items):
        if isinstance(item, DraftEntry) and not item.active:
            continue
        paragraph = by_place[item.ref if ":" in item.ref else number]
        paragraph.append(Passage(item.text, item.ref, item))
        if isinstance(item, DraftEntry) and item.rationale:
            paragraph.append(Passage(item.rationale, item.ref, item))
    task = [[Passage(text, "task")] for text in (draft.task.goal, draft.task.scoring_rule)]
    return [*by_place.values(), *task]


class NoteBlock(NamedTuple):
    line: int
    section: str
    text: str


class NoteLayout:
    """A note's paragraphs and list items, each with the heading above it."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.blocks = list(_blocks(text))
        self._starts = [block.line for block in self.blocks]

    def at(self, line: int) -> NoteBlock | None:
        place = bisect_right(self._starts, line)
        return self.blocks[place - 1] if place else None

    def paragraphs(self, entries: Mapping[int, DraftEntry]) -> list[Paragraph]:
        """`entries` holds what was read from a block, by the block's line."""
        return [[Passage(text, f"{self.name}:{line}", entries.get(line))] for line, _, text in self.blocks]


def _blocks(text: str) -> Iterator[NoteBlock]:
    section, first, fenced = "", 0, False
    lines: list[str] = []
    ended = False
    for number, line in enumerate(text.split("\n"), 1):
        fence = line.lstrip().startswith(_FENCES)
        fenced ^= fence
        if fence or not line.strip(" \t>"):
            # The command that a colon announces belongs to its sentence.
            ended = not (fence and fenced and lines and lines[-1].endswith(":"))
            continue
        heading = None if fenced else _HEADING.match(line)
        marker = _STARTS_PARAGRAPH.match(line)
        if lines and (ended or heading or marker):
            yield NoteBlock(first, section, " ".join(lines))
            lines = []
        ended, first = bool(heading), first if lines else number
        start = heading or marker
        lines.append(_BOLD.sub("", line[start.end() if start else 0 :].strip(" \t>")))
        section = lines[-1].strip("# ") if heading else section
    if lines:
        yield NoteBlock(first, section, " ".join(lines))
