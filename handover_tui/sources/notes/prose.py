"""Finds what binds in running text, a sentence at a time."""

import re
from collections.abc import Iterator, Mapping

from handover_tui.judge.offline.cues import Cue, cue_among, is_question, own_cue
from handover_tui.judge.offline.lexicon import shown
from handover_tui.sources.notes.blocks import Block, Passage, size_of, split_label
from handover_tui.sources.notes.picks import (
    LONGEST_ITEM,
    LONGEST_SENTENCE,
    Pick,
    descendants,
    leans_on_previous,
    subject_of,
)
from handover_tui.sources.notes.topics import KINDS, LISTED, Topic, says_nothing, topic_of_label, topics_of

Cues = Mapping[str, list[str]]

# Here a command is a step or a recipe, and a rule only if it says when or how: "before", "only", "instead".
_RECIPES = ("next", "open", "manual", "tests", "files", "goal", "decisions", "rejected")
_WITHOUT_ORDERS = ("done", "done_when", "history", "meta")
_SHORT_ITEM = 240
_TITLE_SIZE = 60
_STAMP = re.compile(r"(?i)[\w *]{0,12}(?:as of|updated|written|refreshed)[ :*]{1,4}20\d\d-\d\d-\d\d[.*]{1,3}")
_SHOUT = re.compile(
    r"\b(?:NEVER|ALWAYS|ONLY|REQUIRED|NICHT|NIE|NUR|NUNCA|SEMPRE|SIEMPRE|JAMAIS)\b(?![_`-])|(?<=, )NOT\b"
)


def cue_of(sentence: Passage, extra: Cues) -> Cue | None:
    return own_cue(sentence.text, extra) or cue_among(sentence.hits, sentence.text)


def picks_in(
    sentences: list[Passage], topic: Topic, lead_in: list[Passage], extra: Cues, *, whole: bool
) -> Iterator[Pick]:
    """`whole` says that these are all the sentences of their block."""
    cues = [_cue_in_context(sentence, topic, extra) for sentence in sentences]
    found = [cue for cue in cues if cue]
    if not found:
        return
    block = sentences[0].block
    if whole and block.kind != "paragraph" and size_of(sentences) <= _SHORT_ITEM and _agree(found):
        yield _pick(sentences, found, lead_in, topic)
        return
    free = index = 0
    while index < len(sentences):
        if not (cue := cues[index]):
            index += 1
            continue
        start = index - 1 if index > free and needs(sentences[index], sentences[index - 1]) else index
        group, index = [cue], index + 1
        while index < len(sentences) and size_of(sentences[start : index + 1]) <= LONGEST_ITEM:
            if (following := cues[index]) and _agree([cue, following]):
                group.append(following)
            elif following or not (
                sentences[index].has("reason") or size_of(sentences[start:index]) < _TITLE_SIZE
            ):
                break
            index += 1
        yield _pick(sentences[start:index], group, context_of(sentences[start]) or lead_in, topic)
        free = index


def context_of(sentence: Passage) -> list[Passage]:
    """What a sentence from the middle of a block is about."""
    block = sentence.block
    if not sentence.start or _is_stamp(block.sentences[0]):
        return []
    if subject := subject_of(block):
        return subject if subject[0].end <= sentence.start else []
    first = block.sentences[0]
    return [first] if first.end <= min(sentence.start, _SHORT_ITEM) and leans_on_previous(sentence) else []


def _is_stamp(sentence: Passage) -> bool:
    """ "Current as of 2026-03-02." says nothing about what follows it."""
    return bool(_STAMP.fullmatch(sentence.text))


def needs(sentence: Passage, previous: Passage) -> bool:
    fits = sentence.size + previous.size <= LONGEST_ITEM * 1.3 and not _is_stamp(previous)
    return fits and (leans_on_previous(sentence) or (previous.start == 0 and previous.size < _TITLE_SIZE))


def _agree(cues: list[Cue]) -> bool:
    kinds = {"constraint" if cue.kind == "prohibition" else cue.kind for cue in cues}
    return len(kinds - {None}) <= 1


def _pick(passages: list[Passage], cues: list[Cue], lead_in: list[Passage], topic: Topic) -> Pick:
    cue = max(cues, key=lambda cue: (cue.confident, cue.hard))
    block = passages[-1].block
    if block.children and block.leads_in and passages[-1].end == len(block.text):
        passages = [*passages, *(descendants(block, LONGEST_ITEM - size_of(passages)) or [])]
    return Pick(
        cue.kind,
        list(passages),
        cue.why,
        lead_in,
        hard=cue.hard,
        rank=topic.rank if topic.name == "next" else 2,
    )


def _cue_in_context(sentence: Passage, topic: Topic, extra: Cues) -> Cue | None:
    if sentence.size > LONGEST_SENTENCE:
        return None
    if own := own_cue(sentence.text, extra):
        return own
    if sentence.has("promise") and sentence.has("commitment"):
        return Cue("promise", True, "a commitment made to someone", hard=True)
    cue = cue_among(sentence.hits, sentence.text)
    if cue and (cue.hard or _counts_under(cue, topic)):
        return cue
    if topic.past or (topic.name in _WITHOUT_ORDERS and not (topic.name == "meta" and sentence.start)):
        return None
    label, body = split_label(sentence.text)
    if sentence.start and body and (kind := KINDS.get(topic_of_label(label))) and not says_nothing(body):
        return Cue(kind, True, f'labelled "{label}"')
    return _order(sentence, topic) or _step(sentence, topic)


def _order(sentence: Passage, topic: Topic) -> Cue | None:
    """A rule that is worded as a plain command, or as a fact about what is required."""
    block = sentence.block
    if sentence.has("pointer") or block.text.startswith("[ ]") or is_question(sentence.text):
        return None
    limited, warns = sentence.has("limit"), topic.name in ("notes", "rules", "prohibitions")
    if verb := sentence.command:
        listed = block.numbered or block.kind == "row" or "done" in topics_of(block.labelled.label)
        recipe = topic.name in _RECIPES or listed or (block.leads_in and _is_last(sentence))
        stressed = sentence.text.startswith("**") and topic.name in ("manual", "tests") and not listed
        if (
            limited
            or warns
            or stressed
            or not recipe
            or (topic.name not in _RECIPES and sentence.has("qualifier"))
        ):
            return Cue("constraint", True, f'an instruction: "{verb}"')
    if topic.name not in (*LISTED, "status", "goal") and (shout := _SHOUT.search(sentence.text)):
        return Cue("constraint", True, f'cue "{shout[0]}"')
    norm = next((hit for hit in sentence.hits if hit.tag == "norm"), None)
    if norm and topic.name not in LISTED and (limited or warns or "**" in sentence.text):
        return Cue("constraint", True, f'cue "{shown(norm.phrase)}"')
    return None


def _step(sentence: Passage, topic: Topic) -> Cue | None:
    if is_question(sentence.text):
        asked = topic.name in ("notes", "status") and _is_last(sentence)
        return Cue("open_issue", True, "a question") if asked else None
    unchecked = sentence.start == 0 and sentence.text.startswith("[ ]") and topic.name not in _RECIPES
    # In an issue's story, a command is the way out of it.
    way_out = topic.name in ("next", "open") and sentence.block.kind != "row" and sentence.command
    if (
        unchecked
        or (way_out and not sentence.has("pointer"))
        or (sentence.has("next") and topic.name != "manual")
    ):
        return Cue("next_action", True, "reads as a step still to take")
    return None


def _is_last(sentence: Passage) -> bool:
    return sentence.end == len(sentence.block.text)


def _counts_under(cue: Cue, topic: Topic) -> bool:
    if cue.kind in ("decision", "rejected_option"):
        return topic.name not in ("files", "manual")
    if topic.name == "goal" and cue.kind == "open_issue":
        return False
    if topic.past or topic.name in ("done", "files"):
        return cue.kind in ("prohibition", "constraint")
    return cue.confident or topic.name not in ("next", "manual", "tests", "goal", "done_when")


def untaken(block: Block) -> list[Passage]:
    return [sentence for sentence in block.sentences if not block.has_lost(sentence)]
