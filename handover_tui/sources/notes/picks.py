"""A pick is a passage that is singled out, as an entry or as an observation with a role."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from handover_tui.judge.offline.cues import command_verb
from handover_tui.judge.offline.lexicon import words
from handover_tui.sources.notes.blocks import (
    Block,
    Passage,
    row_words,
    size_of,
    split_label,
    without_bold,
    words_of,
)
from handover_tui.sources.notes.topics import Topic, is_plain_label, topic_of_label

LONGEST_ITEM = 420
"""Characters. An item stops at the last whole sentence that fits, but always has its first."""
LONGEST_SENTENCE = 1500
TALLEST_ITEM = 12
_LONGEST_LEAD_IN = 160

_UNTICKED = "[ ] "
_MORE = re.compile(r"[.!?;] ")
_JOINTS = re.compile(
    r"`[^`\n]{1,400}`|\([^()\n]{1,200}\)| (?P<dash>[—–→]|--?|->) |[,;]? (?P<word>[^\W\d]{3,8})(?= )"
)


class Place(NamedTuple):
    block: Block
    topic: Topic
    lead_in: list[Passage]


@dataclass
class Pick:
    what: str | None
    """A kind, a role, `promise`, `error`, `goal` or `done_when`; None while unsorted."""
    passages: list[Passage]
    why: str
    lead_in: list[Passage] = field(default_factory=list)
    """Words that the item needs and may share with its neighbours."""
    reason: list[Passage] = field(default_factory=list)
    hard: bool = False
    rank: int = 0
    """Next actions are sorted by it; see `rank_of`."""

    @property
    def lines(self) -> tuple[int, int]:
        passages = [*self.passages, *self.reason]
        first = min(passage.block.line_at(passage.start) for passage in passages)
        return first, max(passage.block.line_at(passage.end - 1) for passage in passages)

    @property
    def text(self) -> str:
        own = words_of(self.passages)
        if not self.lead_in:
            return own
        lead_in = words_of(self.lead_in)
        return f"{lead_in} {own}" if lead_in.endswith(tuple(":：.。!?")) else f"{lead_in}: {own}"

    def take(self) -> None:
        """Mark its words as gone from the background. A label that only repeats its kind stays there."""
        self.passages[:1] = map(_unlabelled, self.passages[:1])
        self.reason[:1] = map(_unlabelled, self.reason[:1])
        for passage in (*self.lead_in, *self.passages, *self.reason):
            if passage.block.kind != "heading" or passage in self.passages:
                taken = passage.block.taken
                taken[passage.end] = min(passage.start, taken.get(passage.end, passage.start))
            passage.block.quoted = True

    def statement_and_reason(self) -> tuple[str, str | None]:
        text = self.text
        if self.reason:
            return text, words_of(self.reason)
        if self.what in (None, "open_issue", "promise"):
            return text, None
        if cells := self.passages[0].block.cells:
            reasons = [cell for cell in cells[1:] if cell[1] and topic_of_label(cell[0]) == "reason"]
            if not reasons or len(self.passages) > 1 or not cells[0][1]:
                return text, None
            statement = row_words([cell for cell in cells if cell is not reasons[0]])
            return text.removesuffix(row_words(cells)) + statement, without_bold(reasons[0][1])
        is_rule = self.what not in ("decision", "rejected_option")
        own = len(text) - len(words_of(self.passages))
        joints = [joint for joint in _JOINTS.finditer(text, own) if joint.lastgroup]
        for joint in joints:
            statement, reason = text[: joint.start()].rstrip(" —–-"), text[joint.start() :].lstrip(",; ")
            if joint["word"] in words("because") and statement.rpartition(" ")[2] not in words("not_because"):
                # What follows a rule's reason may be more of the rule.
                return (text, None) if is_rule and _MORE.search(reason) else (statement, reason)
        dashes = [joint for joint in joints if joint["dash"]]
        if len(dashes) == 1 and not is_rule and self._explains(text, dashes[0]):
            return text[: dashes[0].start()], text[dashes[0].end() :]
        return text, None

    def _explains(self, text: str, dash: re.Match[str]) -> bool:
        statement = text[: dash.start()]
        if ". " in (statement if self.what == "rejected_option" else text) or text.startswith(
            "not ", dash.end()
        ):
            return False
        if dash["dash"] in ("→", "->"):
            return self.what == "rejected_option" and statement[-1:].isalpha()
        # Before a decision's dash there may be only its subject: "Storage — SQLite".
        return self.what == "rejected_option" or len(statement.split()) > 3 or bool(command_verb(statement))


def _unlabelled(passage: Passage) -> Passage:
    block = passage.block
    label, start = block.labelled.label, block.body_start
    if not passage.start and passage.text.startswith(_UNTICKED) and passage.size > len(_UNTICKED):
        return Passage(block, len(_UNTICKED), passage.end)
    if passage.start or start >= passage.end or block.kind not in ("paragraph", "item"):
        return passage
    return Passage(block, start, passage.end) if is_plain_label(label) else passage


def fitting(passages: list[Passage], room: int = LONGEST_ITEM) -> list[Passage]:
    """The first passage, and as many more as fit."""
    kept = passages[:1]
    for passage in passages[1:]:
        # A short first sentence is only a title for the second.
        allowed = room * 1.5 if len(kept) == 1 and kept[0].size < 60 else room
        if size_of(kept) + passage.size > allowed:
            break
        kept.append(passage)
    return kept if size_of(kept) <= LONGEST_SENTENCE else []


def descendants(block: Block, room: int) -> list[Passage] | None:
    """All that is nested in the block, if it is short enough to go on the block's line."""
    passages = []
    for child in block.family():
        if child is not block:
            passages.append(child.whole)
            room -= len(child.text)
            if room < 0 or child.kind == "row" or child.taken or child.last - block.first >= TALLEST_ITEM:
                return None
    return passages


def lead_in_of(block: Block) -> list[Passage]:
    """The words of a block that its children continue or are about."""
    if block.kind in ("code", "row") or not block.sentences:
        return []
    sentence = block.sentences[-1 if block.leads_in else 0]
    return [sentence] if sentence.size <= _LONGEST_LEAD_IN else subject_of(block)


def subject_of(block: Block) -> list[Passage]:
    """The bold words or the label that a block opens with."""
    end = block.text.find("**", 2, _LONGEST_LEAD_IN) + 2 if block.text.startswith("**") else 0
    if end < 4:
        end = block.body_start if block.labelled.label else 0
    return [Passage(block, 0, end)] if end and block.kind != "row" else []


def leans_on_previous(sentence: Passage) -> bool:
    """Whether it points back, as "Do not delete it" does, or is too short to name its subject."""
    opening = re.findall(r"\w+", without_bold(sentence.text[:80]).lower())[:6]
    if not opening or split_label(sentence.text).label:
        return True
    return (
        opening[0] in words("connectives") or sentence.size < 36 or not words("pronouns").isdisjoint(opening)
    )
