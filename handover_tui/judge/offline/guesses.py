"""What each sentence of a note is taken for, by its cues and its place."""

import re
from typing import NamedTuple, cast

from handover_tui.judge.offline.cues import Cue, classify, is_question, rule_among
from handover_tui.judge.offline.layout import LONGEST_ITEM, Block, Sentence
from handover_tui.judge.offline.lexicon import shown, words
from handover_tui.judge.offline.topics import KINDS, LISTED, Topic, says_nothing, topic_of_label, topics_of
from handover_tui.judge.protocol import Label
from handover_tui.text.markup import split_label

MOST_UNSURE = 8
_UNSURE = 0.4
_RECIPES = ("next", "open", "manual", "tests", "files", "goal", "decisions", "rejected")
"""Here a command is a step, and a rule only if it says when or how: "before", "only", "instead"."""
_WITHOUT_ORDERS = ("done", "done_when", "history", "meta")
_SHOUT = re.compile(
    r"\b(?:NEVER|ALWAYS|ONLY|REQUIRED|NICHT|NIE|NUR|NUNCA|SEMPRE|SIEMPRE|JAMAIS)\b(?![_`-])|(?<=, )NOT\b"
)
_COMMENT = re.compile(
    r"(?m)^(?:[ \t]{0,40}|(?P<command>.{1,160}?)[ \t])(?:#|//|--|←|<-) "
    r"(?P<words>.{12,240})$(?=(?P<following>\n.{1,240}$|))"
)
_WEIGHTS = {
    "duty": 3, "authority": 3, "need": 2, "order": 2, "habit": 2, "exclusive": 2, "harm": 2,
    "contrast": 1, "timing": 1, "denial": 1, "reader": 1, "story": -2,
}  # fmt: skip
_TOPIC_WEIGHTS = {"notes": 1, "done": -2, "history": -2, "goal": -1, "about": -1, "reason": -1}
_LIKELY_WEIGHT, _DOUBTFUL_WEIGHT = 7, 3


class Guess(NamedTuple):
    label: Label
    why: str
    confidence: float = 1.0
    blocking: bool = False
    span: tuple[int, int] | None = None


def guesses(blocks: list[Block]) -> dict[Sentence, Guess]:
    """For the sentences that seem to be an entry or a next action."""
    sentences = [sentence for block in blocks if block.part != "unread" for sentence in block.sentences]
    found = {sentence: guess for sentence in sentences if (guess := _guess(sentence))}
    weighed = [(_weigh(sentence, found), sentence) for sentence in sentences if sentence not in found]
    doubted = [sentence for sentence, guess in found.items() if guess.confidence == _UNSURE]
    for sentence in doubted[MOST_UNSURE:]:
        del found[sentence]
    unsure = len(doubted)
    for (weight, why), sentence in sorted(weighed, key=lambda pair: -pair[0][0]):
        if weight >= _LIKELY_WEIGHT:
            found[sentence] = Guess("constraint", why)
        elif (
            weight >= _DOUBTFUL_WEIGHT
            and unsure < MOST_UNSURE
            and not (sentence.block.part == "item" and len(sentence.block.text) < LONGEST_ITEM)
        ):
            found[sentence], unsure = Guess("constraint", why, _UNSURE), unsure + 1
    return found


def _guess(sentence: Sentence) -> Guess | None:
    block = sentence.block
    if block.part == "item" and sentence.is_first:
        return _item(sentence, block.topic)
    if block.kind == "code":
        return _comment(sentence.text)
    if block.kind == "field" or (block.part == "group" and sentence.is_last and block.kind != "heading"):
        return None
    if block.kind == "heading":
        is_statement = len(block.text.split()) > 3 and block.first.level > 1 and not block.topic.subject
        fits = block.topic.name not in ("done", "done_when", *KINDS)
        cue = sentence.cue if is_statement and fits and sentence.cue and sentence.cue.hard else None
    else:
        cue = _in_prose(sentence, block.topic)
    if not cue:
        return None
    return Guess(cast(Label, cue.kind or "constraint"), cue.why, 1.0 if cue.kind else _UNSURE, cue.hard)


def _comment(code: str) -> Guess | None:
    """A must or a never in a comment. One on a line of its own brings the line that it is about."""
    for comment in _COMMENT.finditer(code):
        cue = classify(comment["words"])
        if cue and cue.hard:
            end = comment.end("words") if comment["command"] else comment.end("following")
            return Guess("constraint", f"{cue.why} in a comment", _UNSURE, span=(comment.start(), end))
    return None


def _item(sentence: Sentence, topic: Topic) -> Guess:
    block, first = sentence.block, sentence.cue
    hard = next((other.cue for other in block.sentences[:3] if other.cue and other.cue.hard), None)
    label, why = KINDS.get(topic.name, "next_action"), topic.why
    if label == "promise":
        return Guess(label, why, blocking=True)
    if first and (sentence.own or _overrules(first, sentence, topic)):
        label, why = cast(Label, first.kind or label), first.why
    elif hard and (topic.name == "rules" or topic.with_rules):
        label, why = cast(Label, hard.kind), hard.why
    elif topic.name == "open" and topic.with_rules and any(other.command for other in block.sentences[:3]):
        label = "constraint"
    elif topic.name == "open" and _is_task(sentence):
        label = "next_action"
    elif topic.name == "next" and is_question(sentence.text) and not sentence.command:
        label, why = "open_issue", "a question"
    lead_in = block.parent.sentences[-1] if block.parent and block.parent.leads_in else None
    is_ordered = topic.hard or bool(hard) or bool(lead_in and lead_in.has("prohibition", "constraint"))
    return Guess(label, why, blocking=label in ("constraint", "prohibition") and is_ordered)


def _is_task(sentence: Sentence) -> bool:
    """Among open items, "Tell the registrar" is a step; "Decide whether to" stays an issue."""
    verb = sentence.command
    opens = verb is not None and sentence.text.lstrip("* ").lower().startswith(verb)
    return opens and verb not in words("asking_verbs") and not is_question(sentence.text)


def _overrules(cue: Cue, sentence: Sentence, topic: Topic) -> bool:
    """Whether an item's opening words say more about it than its heading does."""
    if topic.name == "rules":
        return cue.kind in ("prohibition", "permission")
    if (cue.kind, topic.name) == ("rejected_option", "decisions"):
        return any(hit.tag == "rejected_option" and hit.start < 30 for hit in sentence.hits)
    # "Always log the probe" is a rule even among steps. "We must log the probe" is a step.
    holds_for_good = sentence.block.kind != "heading" and any(hit.tag == "habit" for hit in sentence.signs)
    if topic.name == "next" and cue.kind in ("constraint", "prohibition") and holds_for_good:
        return True
    if cue.kind == "prohibition":
        return sentence.opens_with("prohibition") and topic.name in ("next", "decisions", "open")
    settled = cue.kind == "decision" and sentence.has("deliberate") and not sentence.command
    return settled and topic.name in ("next", "open")


def _in_prose(sentence: Sentence, topic: Topic) -> Cue | None:
    if sentence.own:
        return sentence.own
    if sentence.has("promise") and sentence.has("commitment"):
        return Cue("promise", True, "a commitment made to someone", hard=True)
    cue = sentence.cue
    if cue and (cue.hard or _counts_under(cue, topic)):
        return cue
    if topic.past or (topic.name in _WITHOUT_ORDERS and (topic.name != "meta" or sentence.is_first)):
        return None
    label, body = split_label(sentence.text)
    if (
        not sentence.is_first
        and body
        and (kind := KINDS.get(topic_of_label(label)))
        and not says_nothing(body)
    ):
        return Cue(kind, True, f'labelled "{label}"')
    return _order(sentence, topic) or _step(sentence, topic)


def _counts_under(cue: Cue, topic: Topic) -> bool:
    if cue.kind in ("decision", "rejected_option"):
        return topic.name not in ("files", "manual")
    if topic.name == "goal" and cue.kind == "open_issue":
        return False
    if topic.past or topic.name in ("done", "files"):
        return cue.kind in ("prohibition", "constraint")
    return cue.confident or topic.name not in ("next", "manual", "tests", "goal", "done_when")


def _order(sentence: Sentence, topic: Topic) -> Cue | None:
    """A rule that is worded as a plain command, or as a fact about what is required."""
    block = sentence.block
    if sentence.has("pointer") or block.first.unticked or is_question(sentence.text):
        return None
    if rule := rule_among(None, sentence.hits, sentence.text):
        return rule
    warns = topic.name in ("notes", "rules", "prohibitions")
    if verb := sentence.command:
        listed = (
            block.first.listed == "number" or block.kind == "row" or "done" in topics_of(block.labelled[0])
        )
        recipe = topic.name in _RECIPES or listed or (block.leads_in and sentence.is_last)
        if warns or not recipe or (topic.name not in _RECIPES and sentence.has("qualifier")):
            return Cue("constraint", True, f'an instruction: "{verb}"')
    if topic.name not in (*LISTED, "status", "goal") and (shout := _SHOUT.search(sentence.text)):
        return Cue("constraint", True, f'cue "{shout[0]}"')
    norm = next((hit for hit in sentence.hits if hit.tag == "norm"), None)
    if norm and topic.name not in LISTED and (sentence.has("limit") or warns or "**" in sentence.text):
        return Cue("constraint", True, f'cue "{shown(norm.phrase)}"')
    return None


def _step(sentence: Sentence, topic: Topic) -> Cue | None:
    block = sentence.block
    if is_question(sentence.text):
        asked = topic.name in ("notes", "status") and sentence.is_last
        return Cue("open_issue", True, "a question") if asked else None
    unticked = sentence.is_first and block.first.unticked and topic.name not in _RECIPES
    # In an issue's story, a command is the way out of it.
    way_out = topic.name in ("next", "open") and block.kind != "row" and sentence.command
    if (
        unticked
        or (way_out and not sentence.has("pointer"))
        or (sentence.has("next") and topic.name != "manual")
    ):
        return Cue("next_action", True, "reads as a step still to take")
    return None


def _weigh(sentence: Sentence, found: dict[Sentence, Guess]) -> tuple[int, str]:
    """Several weak signs together suggest a rule, and fewer leave it unsure."""
    block, topic = sentence.block, sentence.block.topic
    if (
        topic.name in ("meta", "done_when", "transcript", "revision")
        or block.kind in ("code", "field", "heading")
        or len(sentence.text) > LONGEST_ITEM
        or (block.leads_in and sentence.is_last)
        or is_question(sentence.text)
        or (sentence.has("pointer") and not sentence.has("limit"))
    ):
        return 0, ""
    phrases = {hit.tag: hit.phrase for hit in reversed(sentence.signs)}
    if sentence.command:
        phrases["order"] = sentence.command
    setting = _TOPIC_WEIGHTS.get(topic.name, -1 if topic.past else 0)
    weight = (setting if block.kind == "item" else min(setting, 0)) + sum(_WEIGHTS[tag] for tag in phrases)
    weight += bool(phrases) and "**" in sentence.text[2:] and not sentence.text.startswith("**")
    signs = [f'"{shown(phrases[tag])}"' for tag in _WEIGHTS if tag in phrases and _WEIGHTS[tag] > 0]
    return weight, f"may bind: {', '.join(signs[:3])}"
