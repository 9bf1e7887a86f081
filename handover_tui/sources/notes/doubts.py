"""Weighs what no cue singled out. Several weak signs together suggest a rule, and fewer leave it unsorted."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from handover_tui.judge.offline.cues import cue_among, is_question
from handover_tui.judge.offline.lexicon import find, shown
from handover_tui.record.vocabulary import RULE_KINDS
from handover_tui.sources.notes.blocks import Block, Passage
from handover_tui.sources.notes.picks import LONGEST_ITEM, Pick, Place
from handover_tui.sources.notes.prose import context_of, needs, untaken

LIKELY = 7
DOUBTFUL = 3
# By the tags of the [signs] tables. A tag counts once.
_WEIGHTS = {
    "duty": 3, "authority": 3, "need": 2, "order": 2, "habit": 2, "exclusive": 2, "harm": 2,
    "contrast": 1, "timing": 1, "denial": 1, "reader": 1, "story": -2,
}  # fmt: skip
_TOPIC_WEIGHTS = {"notes": 1, "done": -2, "history": -2, "goal": -1, "about": -1, "reason": -1}
_UNWEIGHED = ("meta", "done_when", "transcript", "revision")
_CAPITALS = re.compile(
    r"\b(?:NOT|NO|ONLY|BEFORE|AFTER|FIRST|ALL|BOTH|SAME|EVERY|EXACT|REAL|ONE|THE|NEVER|ALWAYS)\b"
)
# The last choice is a remark beside a path in a listing of files.
_COMMENT = re.compile(
    r"(?:^|\s)(?:#|//|--|←|<-) |^[ │├└─]{0,40}[\w.-]{1,80}[/.][\w./-]{0,80} {1,40}(?=[A-Z])"
)
_LONGEST_CODE_LINE = 240
_SHORTEST_COMMENT = 12


class Doubt(NamedTuple):
    weight: int
    signs: list[str]
    sentence: Passage
    place: Place


def doubts_in(places: list[Place], picks: list[Pick]) -> list[Doubt]:
    """The weightiest first."""
    rules = (pick.lines for pick in picks if pick.what in RULE_KINDS)
    near_rules = {line for first, last in rules for line in (first - 1, first, last, last + 1)}
    found = (doubt for place in places for doubt in _doubts_at(place, near_rules))
    return sorted((doubt for doubt in found if doubt.weight >= DOUBTFUL), key=lambda doubt: -doubt.weight)


def seems_to_bind(sentence: Passage) -> bool:
    """Clearly enough to be parted from the step that it follows."""
    return not sentence.command and sum(weight for weight, _ in _signs(sentence)) > DOUBTFUL


def pick_of(doubt: Doubt) -> Pick | None:
    """None if a weightier neighbour has taken the sentence along."""
    sentence, block = doubt.sentence, doubt.sentence.block
    why = f"may bind: {', '.join(doubt.signs[:3])}"
    if block.kind == "code":
        overlaps = any(start < sentence.end and sentence.start < end for end, start in block.taken.items())
        return None if overlaps else Pick(None, [sentence], why)
    if block.has_lost(sentence):
        return None
    before = block.sentences[bisect_left(block.sentences, sentence.start, key=lambda other: other.start) - 1]
    joins = before.end <= sentence.start and not block.has_lost(before) and needs(sentence, before)
    passages = [before, sentence] if joins else [sentence]
    lead_in = context_of(passages[0]) or doubt.place.lead_in
    return Pick("constraint" if doubt.weight >= LIKELY else None, passages, why, lead_in)


def _doubts_at(place: Place, near_rules: set[int]) -> Iterator[Doubt]:
    block, topic, _ = place
    if topic.name in _UNWEIGHED:
        return
    if block.kind == "code":
        yield from _comments(place)
        return
    setting = _TOPIC_WEIGHTS.get(topic.name, -1 if topic.past else 0)
    if block.kind != "item":
        setting = min(setting, 0)
    # Rules come in lists.
    setting += (
        block.kind == "item" and not block.taken and not near_rules.isdisjoint((block.first, block.last))
    )
    for sentence in untaken(block):
        if sentence.size <= LONGEST_ITEM and not _is_unfinished(sentence) and not is_question(sentence.text):
            if sentence.has("pointer") and not sentence.has("limit"):
                continue
            signs = sorted(_signs(sentence), reverse=True)
            weight = setting + sum(weight for weight, _ in signs)
            yield Doubt(weight, [sign for weight, sign in signs if weight > 0], sentence, place)


def _is_unfinished(sentence: Passage) -> bool:
    """A lead-in says little without its list, whose items are weighed on their own."""
    return sentence.block.leads_in and sentence.end == len(sentence.block.text)


def _signs(sentence: Passage) -> Iterator[tuple[int, str]]:
    phrases = {hit.tag: hit.phrase for hit in reversed(find("signs", sentence.folded))}
    if sentence.command:
        phrases["order"] = sentence.command
    if not phrases:
        return
    yield from ((_WEIGHTS[tag], f'"{shown(phrase)}"') for tag, phrase in phrases.items())
    if _is_bold(sentence):
        yield 1, "bold"
    if _CAPITALS.search(sentence.text):
        yield 1, "capitals"


def _is_bold(sentence: Passage) -> bool:
    """Other than in the label that it opens with."""
    return "**" in sentence.block.text[max(sentence.start, sentence.block.body_start) : sentence.end]


def _comments(place: Place) -> Iterator[Doubt]:
    """A must or a never in a fence's comment. One on a line of its own brings the line that it is about."""
    block: Block = place.block
    start = 0
    for line, following in zip(block.lines, [*block.lines[1:], ""], strict=True):
        mark = _COMMENT.search(line) if len(line) <= _LONGEST_CODE_LINE else None
        if mark:
            comment = Passage(block, start + mark.end(), start + len(line))
            cue = cue_among(comment.hits, comment.text) if comment.size >= _SHORTEST_COMMENT else None
            if cue and cue.hard:
                alone = not line[: mark.start()].strip() and 0 < len(following) <= _LONGEST_CODE_LINE
                end = comment.end + (len(following) + 1 if alone else 0)
                yield Doubt(DOUBTFUL, [f"{cue.why} in a comment"], Passage(block, start, end), place)
        start += len(line) + 1
