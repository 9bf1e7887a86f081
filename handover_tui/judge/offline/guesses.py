"""What each sentence of a note is taken for, how surely, and why."""

import re
from collections.abc import Iterator
from typing import NamedTuple, cast

from handover_tui.judge.offline.confidence import Chances, Total, Weights, fitted_weights
from handover_tui.judge.offline.cues import classify, is_question, rule_among
from handover_tui.judge.offline.evidence import signs_around, signs_in_note, signs_of, signs_under
from handover_tui.judge.offline.layout import Block, Sentence
from handover_tui.judge.offline.lexicon import shown
from handover_tui.judge.offline.topics import KINDS, LISTED, is_topic_name
from handover_tui.judge.protocol import LIKELY, Label

UNSURE = 0.46
"""The confidence from which what may be a rule is worth a look. Anything else is suggested or left alone."""
_NEARLY = 0.47
"""Such a confidence is even odds, within the calibration's error. What can't bind gets the benefit of it."""
CLEARLY = 0.75
"""The confidence from which the weights may overrule what a sentence stands under."""
_UNEXPLAINED = 0.6
"""The confidence that a rule needs if it has no sign that the reviewer could be shown."""
_BYSTANDER = 0.6
"""The chance of being background from which a sentence is left to a likelier one in its block."""
_PROMISED = 0.9
"""Too few labelled notes have a promise for its confidence to be fitted."""
_BLOCKING = 0.65
"""The chance of being a rule, and nothing else, from which a must or a never blocks."""
_PLAIN_BLOCKING = 0.15
"""The same, where it opens its sentence, is listed as a rule, or is all that its paragraph says."""
_UNCUED_BLOCKING = 0.8
"""The same for a rule without such a word, if it is as likely a must as a convention."""
_SHORT_BLOCK = 80
_RULE_CUES = ("prohibition", "constraint", "discouraged", "advice", "permission")
_COMMENT = re.compile(
    r"(?m)^(?:[ \t]{0,40}|(?P<command>.{1,160}?)[ \t])(?:#|//|--|←|<-) "
    r"(?P<words>.{12,240})$(?=(?P<following>\n.{1,240}$|))"
)
_LONGEST_COMMAND = 400


class Guess(NamedTuple):
    label: Label
    why: str
    confidence: float = 1.0
    blocking: bool = False
    span: tuple[int, int] | None = None


def guesses(blocks: list[Block]) -> dict[Sentence, Guess]:
    """For the sentences that may be an entry or a next action."""
    weights = fitted_weights()
    weighed = dict(_weighed(blocks, weights))
    found = {}
    for sentence, chances in weighed.items():
        if not _is_bystander(sentence, weighed) and (guess := _guess(sentence, chances, weights)):
            found[sentence] = guess
    return found


def _is_bystander(sentence: Sentence, weighed: dict[Sentence, Chances]) -> bool:
    """Labels are on lines, so the weights give a plain sentence some of the chance of a rule beside it."""
    block, background = sentence.block, weighed[sentence].background
    opens_item = sentence.is_first and (block.part == "item" or block.kind == "item" or block.labelled[0])
    if sentence.cue or sentence.command or opens_item or background < _BYSTANDER:
        return False
    return any(weighed[other].background < background for other in block.sentences[:20])


def _weighed(blocks: list[Block], weights: Weights) -> Iterator[tuple[Sentence, Chances]]:
    under: dict[Block | None, Total] = {}
    for block, in_note in zip(blocks, signs_in_note(blocks), strict=True):
        first = block.sentences[0]
        if block.kind == "field" or (block.kind == "heading" and not first.own and _only_names(first)):
            continue
        if block.parent not in under:
            under[block.parent] = weights.total(signs_under(block.parent), Total())
        shared = weights.total(signs_around(block) | in_note, under[block.parent])
        for at, sentence in enumerate(block.sentences):
            yield sentence, weights.chances(weights.total(signs_of(block, at), shared))


def _guess(sentence: Sentence, chances: Chances, weights: Weights) -> Guess | None:
    block = sentence.block
    if not sentence.passage.is_live:
        return None
    if own := sentence.own:
        return Guess(cast(Label, own.kind), own.why, blocking=own.hard)
    label, confidence = _likeliest(block, chances, weights)
    if block.kind == "code":
        if label != "next_action" or len(sentence.text) > _LONGEST_COMMAND:
            return _comment(sentence.text)
    elif _is_promise(sentence):
        label, confidence = "promise", _PROMISED
    else:
        label, confidence = _with_authors_word(sentence, label, confidence)
    if confidence < (UNSURE if label == "constraint" else _NEARLY) or _only_names(sentence):
        return None
    if label != "constraint":
        confidence = max(confidence, LIKELY)
    if label == "promise":
        return Guess(label, "a commitment made to someone", confidence, blocking=True)
    if label == "constraint":
        label = _kind_of_rule(sentence)
    blocking = label in ("constraint", "prohibition") and confidence >= LIKELY and _blocks(sentence, chances)
    return Guess(label, _why(sentence, label), confidence, blocking)


def _likeliest(block: Block, chances: Chances, weights: Weights) -> tuple[Label, float]:
    if block.is_over:
        chances = chances._replace(
            background=chances.background + chances.open + chances.next, open=0, next=0
        )
    if chances.next > chances.entry:
        return "next_action", weights.confidence("next", chances.next)
    kinds: dict[Label, float] = {
        "constraint": chances.hard + chances.rule,
        "decision": chances.decision,
        "rejected_option": chances.rejected,
        "open_issue": chances.open,
    }
    return max(kinds, key=kinds.__getitem__), weights.confidence("entry", chances.entry)


def _with_authors_word(sentence: Sentence, label: Label, confidence: float) -> tuple[Label, float]:
    """What the author says outright is never lost, though the weights may know a better kind for it."""
    block, cue = sentence.block, sentence.cue
    is_firm = bool(cue and cue.hard) and block.kind != "heading"
    is_in_step = label == "next_action" and not sentence.is_first and not sentence.command
    if is_firm and (is_in_step or label == "decision"):
        return "constraint", confidence
    is_remark = label == "next_action" and block.part == "aside" and not sentence.command
    if is_remark and cue and cue.kind in ("rejected_option", "open_issue"):
        return cast(Label, cue.kind), confidence
    if stated := _stated(sentence):
        return label if confidence >= CLEARLY else stated, max(confidence, LIKELY)
    if is_firm and confidence < LIKELY:
        return "constraint", max(confidence, UNSURE)
    is_hedged = sentence.opens_with("unclear") and block.topic.name not in LISTED and not block.is_over
    if is_hedged and confidence < (LIKELY if label == "constraint" else CLEARLY):
        return "constraint", UNSURE
    has_sign = sentence.hits or sentence.signs or sentence.command or block.part == "item"
    if label == "constraint" and not has_sign and confidence < _UNEXPLAINED:
        return label, 0
    return label, confidence


def _stated(sentence: Sentence) -> Label | None:
    """The kind that the author gave: an item under "Decisions", or "Never …"."""
    block, cue = sentence.block, sentence.cue
    if block.part == "item" and sentence.is_first and block.topic.is_named:
        return KINDS.get(block.topic.name, "next_action")
    if not sentence.hits or block.kind == "heading" or block.part == "group":
        return None
    if not block.is_over and sentence.has("holds_up") and sentence.has("open_issue"):
        return "open_issue"
    if not block.is_over and sentence.opens_with("next") and not block.leads_in:
        return "next_action"
    rule = rule_among(cue, sentence.hits, sentence.text) if cue else None
    if not rule:
        return None
    # In many languages the verb, and so the cue, comes last.
    says_no_more = rule.hard and _is_short(block) and block.topic.name not in (*LISTED, "done_when")
    return "constraint" if says_no_more or any(map(sentence.opens_with, _RULE_CUES)) else None


def _is_short(block: Block) -> bool:
    return len(block.text) < _SHORT_BLOCK and block.kind != "row"


def _is_promise(sentence: Sentence) -> bool:
    block = sentence.block
    is_listed = block.topic.name == "promised" and block.part == "item" and sentence.is_first
    return is_listed or (sentence.has("promise") and sentence.has("commitment"))


def _only_names(sentence: Sentence) -> bool:
    """Whether it names a topic or a commit. A heading is an item only in a list, or with a hard cue."""
    block, cue = sentence.block, sentence.cue
    if block.kind == "heading":
        return block.part != "item" and not (cue and cue.hard and block.text.count(" ") > 2)
    if block.labelled[0]:
        is_commit = block.topic.name in ("revision", "transcript") and sentence.is_first and not cue
        return block.only_names or is_commit
    return len(block.text) < 16 and is_topic_name(block.text)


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
    is_plain = is_listed or sentence.opens_with("prohibition") or _is_short(block)
    chance = chances.hard + chances.rule
    if is_hard:
        return chance >= (_PLAIN_BLOCKING if is_plain else _BLOCKING)
    asks = bool(sentence.cue or sentence.command) or sentence.has("limit", "norm")
    return asks and chance >= _UNCUED_BLOCKING and chances.hard >= chances.rule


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
