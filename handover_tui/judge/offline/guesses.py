"""What each sentence of a note is taken for, how surely, and why."""

import re
from collections.abc import Iterator
from typing import NamedTuple, cast

from handover_tui.judge.offline.confidence import Chances, Total, Weights, fitted_weights
from handover_tui.judge.offline.cues import classify, is_question, rule_among
from handover_tui.judge.offline.evidence import signs_around, signs_of, signs_under
from handover_tui.judge.offline.layout import Block, Sentence
from handover_tui.judge.offline.lexicon import shown
from handover_tui.judge.offline.topics import KINDS, LISTED, is_topic_name
from handover_tui.judge.protocol import LIKELY, Label

UNSURE = 0.44
"""The confidence from which what may be a rule is worth a look. Anything else is suggested or left alone."""
CLEARLY = 0.75
"""The confidence from which the weights may overrule what a sentence stands under."""
_BLOCKING = 0.7
"""The chance of being a rule, and nothing else, from which a must or a never blocks."""
_PLAIN_BLOCKING = 0.3
"""The same, where it opens its sentence, is listed as a rule, or is all that its paragraph says."""
_SHORT_BLOCK = 80
_LABELS: dict[str, Label] = {
    "rule": "constraint",
    "decision": "decision",
    "rejected": "rejected_option",
    "open": "open_issue",
}
_COMMENT = re.compile(
    r"(?m)^(?:[ \t]{0,40}|(?P<command>.{1,160}?)[ \t])(?:#|//|--|←|<-) "
    r"(?P<words>.{12,240})$(?=(?P<following>\n.{1,240}$|))"
)
_LONGEST_COMMAND = 400
_IDENTIFIERS = ("revision", "transcript")
_UNEXPLAINED = 0.6
_PLAINLY_BACKGROUND = 0.9
_PROMISED = 0.9


class Guess(NamedTuple):
    label: Label
    why: str
    confidence: float = 1.0
    blocking: bool = False
    span: tuple[int, int] | None = None


def guesses(blocks: list[Block]) -> dict[Sentence, Guess]:
    """For the sentences that may be an entry or a next action."""
    weights = fitted_weights()
    found = (
        (sentence, _guess(sentence, chances, weights)) for sentence, chances in _weighed(blocks, weights)
    )
    return {sentence: guess for sentence, guess in found if guess}


def _weighed(blocks: list[Block], weights: Weights) -> Iterator[tuple[Sentence, Chances]]:
    under: dict[Block | None, Total] = {}
    for block in blocks:
        if block.parent not in under:
            under[block.parent] = weights.total(signs_under(block.parent), Total())
        shared = weights.total(signs_around(block), under[block.parent])
        for at, sentence in enumerate(block.sentences):
            yield sentence, weights.chances(weights.total(signs_of(block, at), shared))


def _guess(sentence: Sentence, chances: Chances, weights: Weights) -> Guess | None:
    block = sentence.block
    if chances.background > _PLAINLY_BACKGROUND and not (
        sentence.hits or sentence.own or block.part == "item" or block.kind == "code"
    ):
        return None
    if not sentence.passage.is_live or block.kind == "field" or _only_names(block):
        return None
    if own := sentence.own:
        return Guess(cast(Label, own.kind), own.why, blocking=own.hard)
    if _is_promise(sentence):
        return Guess("promise", "a commitment made to someone", _PROMISED, blocking=True)
    if block.topic.name in _IDENTIFIERS and block.labelled[0] and sentence.is_first and not sentence.cue:
        return None  # In "Last commit: Add a probe", the command is a commit's subject.
    if block.is_finished or block.topic.past:
        chances = chances._replace(
            background=chances.background + chances.open + chances.next, open=0, next=0
        )
    label, confidence = _likeliest(chances, weights)
    if block.kind == "code" and (label != "next_action" or len(sentence.text) > _LONGEST_COMMAND):
        return _comment(sentence.text)
    has_sign = sentence.hits or sentence.signs or sentence.command or block.part == "item"
    if label == "constraint" and not has_sign and confidence < _UNEXPLAINED:
        return None  # The reviewer could be given no reason.
    if stated := _stated(sentence):
        # The author's own word is never lost, though the weights may know a better kind for it.
        label, confidence = label if confidence >= CLEARLY else stated, max(confidence, LIKELY)
    elif _may_bind(sentence) and confidence < (
        LIKELY if label == "constraint" or sentence.has("prohibition", "constraint") else CLEARLY
    ):
        label, confidence = "constraint", confidence if UNSURE < confidence < LIKELY else UNSURE
    if confidence < (UNSURE if label == "constraint" else LIKELY):
        return None
    if label == "constraint":
        label = _kind_of_rule(sentence)
    blocking = label in ("constraint", "prohibition") and confidence >= LIKELY and _blocks(sentence, chances)
    return Guess(label, _why(sentence, label), confidence, blocking)


def _only_names(block: Block) -> bool:
    """A heading is an item only if it is one of a list, or itself says must or never."""
    if block.kind != "heading":
        return block.only_names or (
            len(block.text) < 16 and is_topic_name(block.text) and not block.labelled[0]
        )
    cue = block.sentences[0].cue
    return block.part != "item" and not (cue and cue.hard and block.text.count(" ") > 2)


def _is_promise(sentence: Sentence) -> bool:
    """Too few labelled notes have one for the weights to learn it."""
    is_listed = (
        sentence.block.topic.name == "promised" and sentence.block.part == "item" and sentence.is_first
    )
    return is_listed or (sentence.has("promise") and sentence.has("commitment"))


def _likeliest(chances: Chances, weights: Weights) -> tuple[Label, float]:
    kinds = chances._replace(rule=chances.hard + chances.rule)._asdict()
    if chances.next > chances.entry:
        return "next_action", weights.confidence("next", chances.next)
    return _LABELS[max(_LABELS, key=kinds.__getitem__)], weights.confidence("entry", chances.entry)


def _stated(sentence: Sentence) -> Label | None:
    """The kind that the author gave in so many words: an item under "Decisions", or "Never …"."""
    block = sentence.block
    if block.part == "item" and sentence.is_first and block.topic.is_named:
        return KINDS.get(block.topic.name, "next_action")
    if block.kind == "heading" or block.part == "group":
        return None
    if (
        sentence.has("holds_up")
        and sentence.has("open_issue")
        and not (block.is_finished or block.topic.past)
    ):
        return "open_issue"
    if sentence.opens_with("next") and not (block.is_finished or block.topic.past or block.leads_in):
        return "next_action"
    rule = rule_among(sentence.cue, sentence.hits, sentence.text) if sentence.cue else None
    opens = any(
        map(sentence.opens_with, ("prohibition", "constraint", "discouraged", "advice", "permission"))
    )
    return "constraint" if rule and opens else None


def _may_bind(sentence: Sentence) -> bool:
    """A must, a never or a "we should" is at least shown to the reviewer."""
    block, cue = sentence.block, sentence.cue
    if not cue or block.kind == "heading":
        return False
    return cue.hard or (
        sentence.opens_with("unclear") and block.topic.name not in LISTED and not block.topic.past
    )


def _kind_of_rule(sentence: Sentence) -> Label:
    cue, topic = sentence.cue, sentence.block.topic.name
    if cue and cue.kind in ("prohibition", "permission"):
        return cast(Label, cue.kind)
    is_listed = sentence.block.part == "item" and topic in ("prohibitions", "permissions")
    return KINDS[topic] if is_listed else "constraint"


def _blocks(sentence: Sentence, chances: Chances) -> bool:
    """Only a must or a never blocks. A stern heading does not make one of a statement of fact."""
    block = sentence.block
    lead_in = block.parent.sentences[-1] if block.parent and block.parent.leads_in else None
    is_listed = (
        block.topic.is_named and block.part == "item" and block.topic.name in ("rules", "prohibitions")
    )
    is_ordered = block.topic.hard or bool(lead_in and lead_in.has("prohibition", "constraint"))
    is_action = sentence.command is not None or (is_listed and block.topic.name == "prohibitions")
    is_hard = bool(sentence.cue and sentence.cue.hard) or (is_ordered and is_action)
    is_plain = is_listed or sentence.opens_with("prohibition") or len(block.text) < _SHORT_BLOCK
    needed = _PLAIN_BLOCKING if is_plain else _BLOCKING
    return (is_hard and chances.hard + chances.rule >= needed) or (
        chances.hard >= _BLOCKING and bool(sentence.cue or sentence.command)
    )


def _why(sentence: Sentence, label: Label) -> str:
    """The plainest sign, for the reviewer. The confidence rests on all of them."""
    block, cue = sentence.block, sentence.cue
    is_rule = label in ("constraint", "prohibition", "permission")
    if cue and (cue.kind == label or (is_rule and not cue.kind)):
        return cue.why
    if block.topic.name in LISTED and KINDS.get(block.topic.name, "next_action") == label:
        return block.topic.why
    if is_question(sentence.text):
        return "a question"
    if sentence.command:
        return f'an instruction: "{sentence.command}"'
    signs = dict.fromkeys(f'"{shown(hit.phrase)}"' for hit in sentence.signs if hit.tag != "story")
    if is_rule and signs:
        return f"may bind: {', '.join(list(signs)[:3])}"
    return block.topic.why or "by its wording and place"


def _comment(code: str) -> Guess | None:
    """A must or a never in a comment. One on a line of its own brings the line that it is about."""
    for comment in _COMMENT.finditer(code):
        cue = classify(comment["words"])
        if cue and cue.hard:
            end = comment.end("words") if comment["command"] else comment.end("following")
            return Guess("constraint", f"{cue.why} in a comment", UNSURE, span=(comment.start(), end))
    return None
