"""Walks a note and decides what is singled out: every item under a telling heading, and cues elsewhere."""

from collections import Counter
from itertools import takewhile, zip_longest

from handover_tui.judge.offline.cues import command_verb
from handover_tui.sources.notes.blocks import Block, Passage, Section, size_of
from handover_tui.sources.notes.doubts import LIKELY, doubts_in, pick_of
from handover_tui.sources.notes.items import (
    breaks_away,
    is_finished,
    is_headline,
    item_pick,
    lists_items,
    needed,
    reads_as_step,
    step_and_rule,
)
from handover_tui.sources.notes.picks import (
    LONGEST_ITEM,
    TALLEST_ITEM,
    Pick,
    Place,
    descendants,
    fitting,
    lead_in_of,
    subject_of,
)
from handover_tui.sources.notes.prose import Cues, cue_of, picks_in, untaken
from handover_tui.sources.notes.shapes import (
    LONGEST_STEP,
    description,
    has_list_in,
    is_item,
    is_lesson,
    only_names,
)
from handover_tui.sources.notes.topics import (
    KINDS,
    LISTED,
    Topic,
    labelled_topic,
    rank_of,
    says_nothing,
    topic_of_label,
    with_topics,
)

MOST_UNSORTED = 8
_SHORT_STEP = 120
_LONGEST_ERROR = 4000
"""An error is mandatory, so a whole log would leave no room in the record. It stays in the background."""
_TOPIC_OF_KIND = {kind: name for name, kind in KINDS.items() if name != "promised"}


class Selection:
    def __init__(self, sections: list[Section], extra: Cues) -> None:
        self.picks: list[Pick] = []
        self.passed: list[Place] = []
        """The blocks that were not taken as items, for the goal and the working state to choose from."""
        self.headlines: list[Place] = []
        """The headings that themselves say where the work stands."""
        self._listed: list[Place] = []
        """The items that were too long to be taken whole."""
        self._extra = extra
        self._counts: Counter[str | None] = Counter()
        for (section, topic), following in zip_longest(with_topics(sections), sections[1:]):
            self._section(
                section, topic, has_parts=following is not None and 0 < section.level < following.level
            )
        for doubt in doubts_in([*self.passed, *self._listed], self.picks):
            if (doubt.weight >= LIKELY or self._counts[None] < MOST_UNSORTED) and (pick := pick_of(doubt)):
                self._add(pick)

    def _add(self, pick: Pick) -> Pick:
        self._counts[pick.what] += 1
        if pick.what is not None or self._counts[None] <= MOST_UNSORTED:
            pick.take()
            self.picks.append(pick)
        return pick

    def _section(self, section: Section, topic: Topic, *, has_parts: bool) -> None:
        heading, blocks = section.heading, section.blocks
        if not heading or topic.name not in LISTED:
            if heading and topic.name not in ("done", "done_when"):
                self._rule_in_heading(heading, blocks)
            if heading and not topic.past and is_headline(heading, topic):
                self.headlines.append(Place(heading, topic, []))
            self._siblings(blocks, topic, [])
        elif is_item(heading, blocks, topic):
            passages = [heading.whole, *description(heading, blocks, topic)]
            pick = self._add(item_pick(passages, topic, [], self._extra))
            self._details(pick, blocks, topic, lead_in_of(heading))
        else:
            lead_in = lead_in_of(heading) if topic.subject or topic.name == "prohibitions" else []
            if topic.name == "next" and not lead_in:
                self._rule_in_heading(heading, [])
            elif topic.name == "rules" and not lead_in and blocks and blocks[0].kind == "code":
                self._rule_in_heading(heading, blocks)
            self._siblings(blocks, topic, lead_in, has_parts=has_parts)

    def _rule_in_heading(self, heading: Block, blocks: list[Block]) -> None:
        cue = cue_of(heading.whole, self._extra) if len(heading.text.split()) > 3 else None
        if cue and cue.hard and heading.level > 1:
            command = [block.whole for block in blocks[:1] if block.kind == "code" and len(block.lines) < 4]
            self._add(Pick(cue.kind, [heading.whole, *command], cue.why, hard=True))

    def _siblings(
        self, blocks: list[Block], topic: Topic, lead_in: list[Passage], *, has_parts: bool = False
    ) -> None:
        has_list = has_list_in(blocks)
        has_steps = topic.name == "next" and (has_parts or any(map(reads_as_step, blocks)))
        for index, block in enumerate(blocks):
            # Around a list, a paragraph only comments on it, and code illustrates what came before.
            comments = block.kind == "paragraph" and has_list and not block.text.startswith("**")
            comments |= has_steps and block.kind == "paragraph" and not reads_as_step(block)
            aside = (comments and not block.children) or (block.kind == "code" and (has_list or index > 0))
            self._block(block, topic, needed(lead_in, block, topic), aside=aside)

    def _block(self, block: Block, topic: Topic, lead_in: list[Passage], *, aside: bool = False) -> None:
        if block.kind == "code" and topic.failing and not block.taken and len(block.text) <= _LONGEST_ERROR:
            self._add(Pick("error", [block.whole], topic.why, lead_in))
            return
        label, body = block.labelled
        if block.kind == "row" and topic.name in ("", "notes") and topic_of_label(block.cells[0][0]) in KINDS:
            label = block.cells[0][0]
        steps = topic.name == "next" and block.children and command_verb(block.children[0].text)
        links = (
            body.startswith("[") and "](" in body[:_SHORT_STEP] and rank_of(label) == 2
        )  # "Roadmap: [a](a)"
        if not steps and not links and (own := labelled_topic(label, topic)):
            topic, aside = own, False
            lead_in = lead_in if body and own.name not in LISTED else []
        if not block.children and block.kind != "row" and says_nothing(body or block.text):
            self._cues(block.sentences[1:], Topic("done"), lead_in)
        elif topic.name in ("next", "open") and is_finished(block):
            self._prose(block, topic._replace(name="done"), lead_in)
        elif topic.name in ("", "notes") and not topic.past and is_lesson(block, topic, lead_in):
            self._item(block, Topic("rules", topic.why or "a warning in bold"), lead_in)
        elif (
            topic.name in LISTED
            and not aside
            and (block.children or not block.leads_in or block.kind == "item")
        ):
            self._item(block, topic, lead_in)
        else:
            self._prose(block, topic, lead_in)

    def _item(self, block: Block, topic: Topic, lead_in: list[Passage]) -> None:
        if block.kind == "code" and (topic.name != "next" or len(block.lines) > 6):
            return
        sentences = block.sentences
        room = LONGEST_STEP if topic.name == "next" else LONGEST_ITEM
        output = topic.failing and block.children and block.children[0].kind == "code"
        if block.children and block.leads_in and (output or only_names(block) or lists_items(block, room)):
            self._cues(sentences[:-1], topic, lead_in)
            topic = topic._replace(rank=0) if rank_of(block.text) == 0 else topic
            keeps_own = topic.name == "prohibitions" or not only_names(block)
            self._siblings(block.children, topic, lead_in_of(block) if keeps_own else lead_in)
            return
        if topic.name == "next" and (halves := step_and_rule(sentences[0], self._extra)):
            sentences = [*halves, *sentences[1:]]
        opening = self._opening(sentences, topic.name, room)
        if not opening:
            return
        pick = self._add(item_pick(opening, topic, lead_in, self._extra))
        # A rule from inside an item needs to say which item.
        about = subject_of(block) or (opening[:1] if opening[0].size <= _SHORT_STEP else [])
        self._cues(sentences[len(opening) :], topic, about)
        if len(opening) < len(sentences):
            self._listed.append(Place(block, topic, about))
        nested = descendants(block, room - len(block.text)) if len(opening) == len(sentences) else None
        if nested and not pick.reason and not any(self._stands_alone(child.block, topic) for child in nested):
            pick.passages = [*pick.passages, *nested]
            pick.take()
            return
        if block.leads_in and len(opening) == len(sentences):
            pick.passages = [*pick.passages, *description(block, block.children, topic)]
            pick.take()
        self._details(pick, block.children, topic, lead_in_of(block))

    def _opening(self, sentences: list[Passage], topic: str, room: int) -> list[Passage]:
        rest = takewhile(lambda sentence: not breaks_away(sentence, topic, self._extra), sentences[1:20])
        return fitting([*sentences[:1], *rest], room)

    def _stands_alone(self, block: Block, topic: Topic) -> bool:
        if block.kind == "code":
            return False
        labelled = topic_of_label(block.labelled.label) in (*LISTED, "reason")
        return labelled or any(breaks_away(sentence, topic.name, self._extra) for sentence in block.sentences)

    def _details(self, pick: Pick, blocks: list[Block], topic: Topic, lead_in: list[Passage]) -> None:
        """What is said under an item: its reason, its alternatives, and more about it."""
        for block in blocks:
            label, body = block.labelled
            own = labelled_topic(label, topic)
            explains = topic_of_label(label) == "reason" and pick.what != "next_action" and not pick.reason
            if explains and body and not block.taken and block.last - pick.lines[0] < TALLEST_ITEM:
                pick.reason = fitting(block.sentences)
                pick.take()
            elif own and own.name in LISTED and not block.taken and not (body and says_nothing(body)):
                self._item(block, own, lead_in)
                continue
            self._prose(block, topic, lead_in)

    def _prose(self, block: Block, topic: Topic, lead_in: list[Passage]) -> None:
        self.passed.append(Place(block, topic, lead_in))
        if block.kind == "code":
            return
        if topic.name == "done_when" or (topic.name == "goal" and not self._counts["goal"]):
            self._task(block, topic)
        sentences = untaken(block)
        cue = cue_of(sentences[-1], self._extra) if sentences and block.children and block.leads_in else None
        if cue and cue.kind in _TOPIC_OF_KIND and not topic.past and lists_items(block):
            self._cues(sentences[:-1], topic, lead_in)
            self._siblings(block.children, Topic(_TOPIC_OF_KIND[cue.kind], cue.why), lead_in_of(block))
            return
        self._cues(sentences, topic, lead_in, whole=len(sentences) == len(block.sentences))
        shared = lead_in_of(block) if block.leads_in or len(block.text) < 80 else subject_of(block)
        for child in block.children:
            if child.taken:
                continue
            if topic.name in LISTED and not labelled_topic(child.labelled.label, topic):
                self._prose(child, topic, shared)
            else:
                self._block(child, topic, lead_in if only_names(block) else shared)

    def _cues(
        self, sentences: list[Passage], topic: Topic, lead_in: list[Passage], *, whole: bool = False
    ) -> None:
        for pick in picks_in(sentences, topic, lead_in, self._extra, whole=whole):
            # More about an issue or a decision that is listed already is no second one.
            if whole or topic.name in ("rules", "prohibitions") or pick.what != KINDS.get(topic.name, ""):
                self._add(pick)

    def _task(self, block: Block, topic: Topic) -> None:
        if topic.past or block.taken or block.kind == "row" or only_names(block):
            return
        passages = self._opening(block.sentences, "goal", LONGEST_STEP)
        if not passages or (topic.name == "goal" and passages[0].opens_with("prohibition")):
            return
        if block.leads_in and len(passages) == len(block.sentences):
            items = [child.whole for child in block.children if child.kind == "item"]
            passages += descendants(block, LONGEST_ITEM - size_of(passages)) or fitting(items, LONGEST_STEP)
        self._add(Pick(topic.name, passages, topic.why))
