"""Tells from a section's layout which of its blocks are items, and which only group or describe them."""

import re
from itertools import takewhile

from handover_tui.judge.offline.cues import command_verb
from handover_tui.sources.notes.blocks import Block, Passage
from handover_tui.sources.notes.items import breaks_away
from handover_tui.sources.notes.picks import TALLEST_ITEM, fitting, subject_of
from handover_tui.sources.notes.topics import Topic, is_topic_name, topic_of_label

LONGEST_STEP = 300
_NUMBERED = re.compile(r"\d|(?:\w{1,9} )?#?[A-Z]?-?\d{1,5}\W{1,4}\S+ \S+ \S")
"""As in "2. Swap the probe" and "Task 2: swap the probe". "Phase 2" alone only groups a list."""


def has_list_in(blocks: list[Block]) -> bool:
    return any(child.kind in ("item", "row") for block in blocks for child in (block, *block.children[:1]))


def only_names(block: Block) -> bool:
    """A line such as "Next steps:", which is a heading in all but form."""
    return not block.labelled.body and bool(topic_of_label(block.labelled.label))


def is_lesson(block: Block, topic: Topic, lead_in: list[Passage]) -> bool:
    """An item under "Lessons", or a claim in bold with its story: `**Tests hang on CI.** The runner…`"""
    if topic.with_rules and block.kind == "item" and not block.leads_in and not lead_in:
        return True
    if not block.text.startswith("**") or block.leads_in:
        return False
    for claim in subject_of(block):
        if claim.text.rstrip("* ").endswith((":", "：")) or claim.has("open_issue", "decision", "finished"):
            return False
        if topic.name == "notes":
            return claim.text.count(" ") > 1 or claim.text.endswith(".**") or not claim.text.isascii()
        return claim.text.count(" ") > 2 and claim.has("limit", "norm")
    return False


def is_item(heading: Block, blocks: list[Block], topic: Topic) -> bool:
    """Whether a heading is itself the item, which its section describes, or only groups a list."""
    title = heading.text
    if not topic.subject:
        says_what = topic.name == "prohibitions" and len(title.split()) > 3 and not is_topic_name(title)
        return says_what and heading.whole.opens_with("prohibition") and not has_list_in(blocks)
    titles_one = bool(_NUMBERED.match(title)) or command_verb(title) is not None
    if not blocks:
        return titles_one
    groups_steps = topic.name == "next" and len(blocks) > 1 and blocks[0].numbered
    if groups_steps or (topic.name in ("rules", "prohibitions") and has_list_in(blocks)):
        return False
    described = blocks[0].kind == "paragraph" and not has_list_in(blocks[:2])
    statement = topic.name != "next" and len(title.partition("(")[0].split()) > 4
    return titles_one or described or statement or bool(topic_of_label(blocks[0].labelled.label))


def description(heading: Block, blocks: list[Block], topic: Topic) -> list[Passage]:
    def describes(block: Block) -> bool:
        near = block.last - heading.first < TALLEST_ITEM
        label = topic_of_label(block.labelled.label)
        told = block.kind in ("paragraph", "item") and (not block.leads_in or len(block.sentences) > 1)
        return near and told and label in ("", topic.name, "status", "goal")

    opening = list(takewhile(describes, blocks[:TALLEST_ITEM]))
    if (
        heading.kind == "heading"
        and opening
        and opening[0].kind == "paragraph"
        and not opening[0].labelled.label
    ):
        opening = opening[:1]
    sentences = [
        sentence for block in opening for sentence in block.sentences[: -1 if block.leads_in else None]
    ]
    plain = takewhile(lambda sentence: not breaks_away(sentence, topic.name, {}), sentences)
    return fitting(list(plain), LONGEST_STEP)
