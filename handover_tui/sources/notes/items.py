"""What one item under a telling heading is: its kind, whether it blocks, and the words it needs."""

import re
from itertools import islice

from handover_tui.judge.offline.cues import Cue, command_verb, is_question, own_cue
from handover_tui.judge.offline.lexicon import find, words
from handover_tui.sources.notes.blocks import Block, Passage
from handover_tui.sources.notes.doubts import seems_to_bind
from handover_tui.sources.notes.picks import LONGEST_ITEM, Pick, descendants
from handover_tui.sources.notes.prose import Cues, cue_of
from handover_tui.sources.notes.topics import KINDS, LISTED, Topic, topics_of

_CHECKED = re.compile(r"\[[xX]\]|~~|[✅✓✔☑]")
_JOINT = re.compile(r"`[^`]{1,400}`|\([^()]{1,200}\)|(?P<between>; | [—–] | --? )")
_SENTENCE_SIZE = 55
_OPENING_SIZE = 30
_RULE_TAGS = ("prohibition", "constraint", "discouraged", "advice", "permission")


def item_pick(passages: list[Passage], topic: Topic, lead_in: list[Passage], extra: Cues) -> Pick:
    cues = [cue_of(passage, extra) for passage in passages]
    first, hard = cues[0], next((cue for cue in cues if cue and cue.hard), None)
    what, why = KINDS.get(topic.name, "next_action"), topic.why
    if topic.name == "promised":
        what = "promise"
    elif first and (own_cue(passages[0].text, extra) or _overrules(first, passages[0], topic)):
        what, why = first.kind or what, first.why
    elif (topic.name == "rules" or topic.with_rules) and hard:
        what, why = hard.kind or what, hard.why
    elif topic.name == "open" and topic.with_rules and any(passage.command for passage in passages):
        what = "constraint"
    elif topic.name == "open" and _is_task(passages[0]):
        what = "next_action"
    elif topic.name == "next" and is_question(passages[0].text) and not passages[0].command:
        what, why = "open_issue", "a question"
    if topic.name == "prohibitions" and first and first.kind == "prohibition":
        lead_in = [passage for passage in lead_in if passage.block.kind != "heading"]
    ordered = topic.hard or hard is not None or any(lead.has("prohibition", "constraint") for lead in lead_in)
    pick = Pick(what, passages, why, lead_in, rank=topic.rank if topic.name == "next" else 2)
    pick.hard = what == "promise" or (what in ("constraint", "prohibition") and ordered)
    if what in ("decision", "rejected_option"):
        reasons = (at for at, passage in enumerate(passages) if at and passage.opens_with("reason"))
        start = next(reasons, len(passages))
        pick.passages, pick.reason = passages[:start], passages[start:]
    return pick


def _is_task(sentence: Passage) -> bool:
    """Among open items, "Tell the registrar" is a step; "Decide whether to" stays an issue."""
    verb = sentence.command
    opens = verb is not None and sentence.text.lstrip("*[] ").lower().startswith(verb)
    return opens and verb not in words("asking_verbs") and not is_question(sentence.text)


def _overrules(cue: Cue, sentence: Passage, topic: Topic) -> bool:
    """Whether an item's opening words say more about it than its heading does."""
    if topic.name == "rules":
        return cue.kind in ("prohibition", "permission")
    if (cue.kind, topic.name) == ("rejected_option", "decisions"):
        return any(hit.tag == "rejected_option" and hit.start < _OPENING_SIZE for hit in sentence.hits)
    if topic.name == "next" and cue.kind in ("constraint", "prohibition") and _holds_for_good(sentence):
        return True
    if cue.kind == "prohibition":
        return sentence.opens_with("prohibition") and topic.name in ("next", "decisions", "open")
    settled = cue.kind == "decision" and sentence.has("deliberate") and not sentence.command
    return settled and topic.name in ("next", "open")


def _holds_for_good(sentence: Passage) -> bool:
    """ "Always log the probe" is a rule even among steps. "We must log the probe" is a step."""
    signs = find("signs", sentence.folded) if sentence.block.kind != "heading" else []
    return any(hit.tag == "habit" for hit in signs)


def reads_as_step(block: Block) -> bool:
    if block.kind != "paragraph" or block.text.startswith("**"):
        return block.kind != "code"
    return any(sentence.command or sentence.has("next") for sentence in block.sentences[:8])


def breaks_away(sentence: Passage, topic: str, extra: Cues) -> bool:
    """A rule inside a step, an issue or a decision is an entry of its own."""
    if topic in ("rules", "prohibitions", "promised", "rejected"):
        return False
    cue = cue_of(sentence, extra)
    if cue is None:
        limited = topic != "goal" and sentence.has("limit") and sentence.command is not None
        return limited or (topic == "next" and seems_to_bind(sentence))
    return cue.kind in ("constraint", "prohibition", "promise") and (cue.hard or topic != "goal")


def step_and_rule(sentence: Passage, extra: Cues) -> list[Passage]:
    """The halves of "Copy the logs; never move them". Nothing, if it is not a step and then a rule."""
    if sentence.block.kind not in ("item", "paragraph") or not sentence.has(
        "prohibition", "constraint", "limit"
    ):
        return []
    for joint in islice(_JOINT.finditer(sentence.block.text, sentence.start, sentence.end), 12):
        step = Passage(sentence.block, sentence.start, joint.start())
        rule = Passage(sentence.block, joint.end(), sentence.end)
        if joint["between"] and step.text.count(" ") > 1 and not cue_of(step, extra):
            cue = cue_of(rule, extra)
            if cue.hard if cue else rule.has("limit") and rule.command:
                return [step, rule]
    return []


def is_headline(heading: Block, topic: Topic) -> bool:
    """ "Status: all shelves fired", or a sub-heading that names a piece of completed work."""
    label, body = heading.labelled
    if topic.name == "status":
        return "status" in topics_of(label) and body.count(" ") > 1 and not heading.taken
    return topic.name == "done" and heading.text.count(" ") > 1 and not topics_of(heading.text)


def is_finished(block: Block) -> bool:
    if _CHECKED.match(block.text.lstrip("*")):
        return True
    return block.kind != "code" and any(sentence.has("finished") for sentence in block.sentences[:1])


def lists_items(lead_in: Block, room: int = LONGEST_ITEM) -> bool:
    """Whether a lead-in's children are items in their own right, rather than the rest of its sentence."""
    children = lead_in.children
    if children[0].kind in ("code", "paragraph"):
        return False
    if descendants(lead_in, room - len(lead_in.text)) is None:
        return True
    wordy = sum(len(child.text) for child in children) > _SENTENCE_SIZE * len(children)
    return lead_in.kind == "paragraph" and (wordy or command_verb(children[0].text) is not None)


def needed(lead_in: list[Passage], item: Block, topic: Topic) -> list[Passage]:
    """ "Before deploying:" changes what its items say. "Remaining ideas:" does not."""
    if not lead_in or topic.name == "prohibitions":
        return lead_in
    lead = lead_in[-1]
    fragment = item.text[:1].islower() or (
        len(item.text) < 20 and item.text.isascii() and lead.block.kind != "heading"
    )
    negated = topic.name in ("rules", "decisions") and lead.has("negation")
    if (
        fragment
        or (lead.block.kind == "item" and not topics_of(lead.text) & set(LISTED))
        or lead.has(*_RULE_TAGS, "qualifier", "limit")
        or lead.opens_with("condition")
    ):
        return lead_in
    waits = topic.name == "next" and lead.has("open_issue")
    return lead_in if waits or negated or lead.command else []
