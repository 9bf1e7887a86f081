"""A note as a tree of blocks, each with its topic and the part that it plays under that topic."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal

from handover_tui.judge.offline.cues import (
    Cue,
    classify,
    command_verb,
    cue_among,
    fold_said,
    is_question,
    own_cue,
)
from handover_tui.judge.offline.lexicon import BREAK, Hit, find, fold
from handover_tui.judge.offline.topics import (
    KINDS,
    LISTED,
    Topic,
    is_subject,
    is_topic_name,
    labelled_topic,
    named_topic,
    numbering_end,
    rank_of,
    says_nothing,
    topic_of_heading,
    topic_of_label,
    topics_of,
)
from handover_tui.text.markup import leads_in, split_label
from handover_tui.text.passages import Passage

Cues = Mapping[str, list[str]]

Part = Literal["prose", "item", "detail", "group", "aside", "unread"]
"""Under a topic that lists things, a block is an `item`, a `detail` of one, the name of a `group` of them, or
an `aside`. `unread` is what is nobody's word to the reader: a comment, a host's wrapping, quoted output."""

LONGEST_ITEM = 420
"""Characters. An item stops at the last whole sentence that fits, but always has its first."""
TALLEST_ITEM = 12
_SENTENCE_SIZE = 55
_MOST_CRITERIA = 800
_DATE = re.compile(r"\b20\d\d-\d\d-\d\d")
_NUMBERED = re.compile(r"\d|(?:\w{1,9} )?#?[A-Z]?-?\d{1,5}\W{1,4}\S+ \S+ \S")
"""As in "2. Swap the probe" and "Task 2: swap the probe". "Phase 2" alone only groups a list."""
_ENUMERATED = re.compile(r"\*\*(?:~~)?(?:\d{1,3}|[A-Z])[.)] ")
_REMARK = re.compile(r"(?:[(\[（]|[—–] |[.。] ?| - )[^(\[（—–.。]{4,50}[)\]）.。*]{0,4}$")
_COUNT = re.compile(r"\s*\d{1,4}(?:$| \(|/\d)")
_TICKS = tuple("✅✓✔☑")
_TOPIC_OF_KIND: dict[str | None, str] = {kind: name for name, kind in KINDS.items()}


@dataclass(eq=False)
class Sentence:
    """A passage, with the phrases that it has."""

    position: int
    passage: Passage
    block: "Block"
    own: Cue | None
    """The user's own cue in it."""

    @property
    def text(self) -> str:
        return self.passage.text

    @cached_property
    def folded(self) -> str:
        return fold_said("" if self.passage.form == "code" else self.text)

    @cached_property
    def hits(self) -> list[Hit]:
        return find("sentences", self.folded)

    @cached_property
    def signs(self) -> list[Hit]:
        return find("signs", self.folded)

    @cached_property
    def cue(self) -> Cue | None:
        return self.own or cue_among(self.hits, self.text)

    @cached_property
    def command(self) -> str | None:
        return None if self.passage.form == "code" else command_verb(self.text)

    @cached_property
    def marks(self) -> frozenset[str]:
        """The kinds of cue and sign that it has, and its mood."""
        found = {
            *(f"cue {hit.tag}" for hit in self.hits),
            *(f"opens {hit.tag}" for hit in self.hits if hit.start < 4),
            *(f"sign {hit.tag}" for hit in self.signs),
        }
        moods = {
            f"reads as {self.cue.kind} {self.cue.hard}" if self.cue else "no cue": True,
            "command": self.command,
            "opening command": self.folded.startswith(f" {BREAK} {self.command} "),
            "limited command": self.command and self.has("limit"),
            "question": is_question(self.text),
            "unticked": self.passage.unticked,
        }
        return frozenset(found).union([mood for mood, holds in moods.items() if holds])

    @property
    def is_first(self) -> bool:
        return self is self.block.sentences[0]

    @property
    def is_last(self) -> bool:
        return self is self.block.sentences[-1]

    def has(self, *tags: str) -> bool:
        return bool(self.hits) and any(hit.tag in tags for hit in self.hits)

    def opens_with(self, tag: str) -> bool:
        return any(hit.tag == tag and hit.start < 4 for hit in self.hits)


@dataclass(eq=False)
class Block:
    """A heading, paragraph, list item, table row, code block or field."""

    first: Passage
    parent: "Block | None"
    sentences: list[Sentence] = field(default_factory=list)
    children: list["Block"] = field(default_factory=list)
    """What stands under it, other than headings."""
    place: int = 0
    """Its position among its parent's children."""
    has_subsections: bool = False
    is_title: bool = False
    topic: Topic = field(default_factory=Topic)
    part: Part = "prose"
    is_finished: bool = False
    """It, or what it stands under, is marked as done. It is neither open nor next, but its rules stand."""
    is_retired: bool = False
    """It, or what it stands under, is struck, lifted, parked or superseded. Nothing in it holds."""

    @cached_property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    @cached_property
    def kind(self) -> Literal["heading", "paragraph", "item", "row", "code", "field"]:
        form = self.first.form
        if form in ("heading", "row", "code", "field"):
            return form
        return "item" if self.first.listed else "paragraph"

    @cached_property
    def labelled(self) -> tuple[str, str]:
        cells = self.first.cells
        if len(cells) == 2:
            return cells[0][1], cells[1][1]
        return ("", self.text) if self.kind in ("row", "code") else split_label(self.text)

    @cached_property
    def leads_in(self) -> bool:
        return self.kind in ("paragraph", "item") and leads_in(self.text)

    @cached_property
    def has_list(self) -> bool:
        return _has_list(self.children)

    @cached_property
    def has_steps(self) -> bool:
        return self.has_subsections or any(map(_reads_as_step, self.children))

    @property
    def is_over(self) -> bool:
        """Finished, or in an earlier session."""
        return self.is_finished or self.topic.past

    @property
    def is_read(self) -> bool:
        return self.part != "unread" and not self.is_retired

    @property
    def only_names(self) -> bool:
        """A line such as "Next steps:", which is a heading in all but form."""
        label, body = self.labelled
        return not body and bool(topic_of_label(label))

    def nested(self, room: int) -> list[Sentence] | None:
        """All that is nested in the block, if it is short enough to go on the block's line."""
        sentences: list[Sentence] = []
        for child in self.descendants():
            sentences += child.sentences
            room -= len(child.text)
            is_far = child.sentences[-1].passage.lines[1] - self.first.lines[0] >= TALLEST_ITEM
            if room < 0 or child.kind == "row" or is_far:
                return None
        return sentences

    def descendants(self) -> Iterator["Block"]:
        waiting = [iter(self.children)]
        while waiting:
            if child := next(waiting[-1], None):
                yield child
                waiting.append(iter(child.children))
            else:
                waiting.pop()


def lay_out(passages: Sequence[Passage], cues: Cues) -> list[Block]:
    """The note's blocks, in order."""
    root = Block(Passage("", form="heading"), None)
    by_number: dict[int | None, Block] = {None: root}
    blocks: list[Block] = []
    for position, passage in enumerate(passages):
        if not blocks or blocks[-1].first.block != passage.block:
            parent = by_number.get(passage.parent, root)
            blocks.append(Block(passage, parent))
            by_number[passage.block] = blocks[-1]
            if passage.form == "heading":
                parent.has_subsections = True
            elif not passage.commented and (passage.form != "row" or passage.cells):
                blocks[-1].place = len(parent.children)
                parent.children.append(blocks[-1])
        own = own_cue(passage.text, cues) if cues and passage.form != "code" else None
        blocks[-1].sentences.append(Sentence(position, passage, blocks[-1], own))
    headings = [block for block in blocks if block.kind == "heading"]
    if headings and sum(child.kind != "field" for child in root.children) < 3:
        headings[0].is_title = _is_title(headings)
    stale = _earlier_sessions(headings)
    unread = _unread(blocks)
    _mark_closed(blocks)
    for block in blocks:
        if block.kind == "heading":
            _place_heading(block, block.parent or root, block in stale)
        else:
            _place(block, block.parent or root)
        if block in unread:
            block.part = "unread"
    return blocks


def _unread(blocks: list[Block]) -> set[Block]:
    """Also a summary's own reasoning, and fenced prose that is neither the note nor a prompt."""
    fenced = [block for block in blocks if block.first.fenced]
    is_pasted = sum(block.kind == "heading" for block in fenced) > 1 or 2 * len(fenced) > len(blocks)
    is_summary = bool(blocks) and blocks[0].first.speaker == "machine"
    unread, announced = set(), False
    for before, block in pairwise([*blocks[:1], *blocks]):
        first = block.first
        if first.fenced and not before.first.fenced:
            announced = any(
                "prompt" in topics_of(text) for text in (*before.first.headings[-1:], before.text[:80])
            )
        if (
            first.commented
            or first.speaker == "machine"
            or (first.form == "row" and not first.cells)
            or (first.fenced and not announced and not is_pasted)
            or (is_summary and [name.lower() for name in first.headings[:1]] == ["analysis"])
        ):
            unread.add(block)
    return unread


def _mark_closed(blocks: list[Block]) -> None:
    leaders: dict[Block | None, Block] = {}
    for block in blocks:
        # What follows a paragraph in bold is about it, up to the next one.
        if block.kind == "paragraph" and block.text.startswith("**"):
            leaders[block.parent] = block
        leader = leaders.get(block.parent, block)
        is_led = block.kind != "heading" and bool(_ENUMERATED.match(leader.text))
        above = [other for other in (block.parent, leader if is_led else None) if other]
        if block.kind != "code":
            is_inherited = not block.first.unticked and any(other.is_finished for other in above)
            block.is_finished = is_inherited or _is_finished(block)
            block.is_retired = any(other.is_retired for other in above) or _is_retired(block)


def _is_finished(block: Block) -> bool:
    if block.kind == "heading":
        # A heading that only sums up, as in "Phase 2 complete", may have the next steps under it.
        return False
    if block.first.ticked or block.text.lstrip("*").startswith(_TICKS):
        return True
    first, *rest = block.sentences
    is_said_next = bool(rest) and len(first.text) < 80 and rest[0].opens_with("finished")
    return not block.first.unticked and (first.has("finished") or is_said_next)


def _is_retired(block: Block) -> bool:
    """By a label or a short remark that says so: "Superseded: …", "Use npm (no longer applies)"."""
    if block.first.struck:
        return all(sentence.passage.struck for sentence in block.sentences)
    if block.kind == "heading" or (block.leads_in and len(block.text) < 80):
        is_title = block.is_title and block.first.level == 1
        return not is_title and _retires(block.text)
    remark = (
        _REMARK.search(block.text[-60:]) if block.kind != "paragraph" or len(block.sentences) < 3 else None
    )
    return any(_retires(text) for text in (block.labelled[0], remark[0] if remark else "") if text)


def _retires(text: str) -> bool:
    return any(hit.tag == "retired" for hit in find("context", fold(text)))


def _is_title(headings: list[Block]) -> bool:
    """ "# Next steps" is a topic, unless the note has a lower section for them."""
    first, *others = headings
    name = topic_of_heading(first.text)
    if (
        name
        and first.first.level > 1
        and first.first.level >= min((other.first.level for other in others), default=0)
    ):
        return False
    if "handoff" in topics_of(first.text) or not is_topic_name(first.text):
        return True
    return any(other.first.level > 1 and topic_of_heading(other.text) == name for other in others)


def _earlier_sessions(headings: list[Block]) -> set[Block]:
    dated = {
        heading: date[0]
        for heading in headings
        if (date := _DATE.search(heading.text)) and topics_of(heading.text) & {"handoff", "status"}
    }
    latest = max(dated.values(), default="")
    return {heading for heading, date in dated.items() if date < latest}


def _place_heading(heading: Block, parent: Block, is_stale: bool) -> None:
    """A section has its heading's topic, or else its parent's."""
    if heading.is_title:
        return
    title, outer = heading.text, parent.topic
    name = topic_of_heading(title)
    if name == "done_when" and _specifies(heading):
        name = "rules"
    past = outer.past or name == "history" or is_stale
    if outer.name in LISTED and not past and is_subject(title, name):
        topic = outer._replace(subject=True, is_named=False)
    elif name and not (outer.name in ("done", "files") and name in ("goal", "status", "tests")):
        topic = named_topic(name, "under", title, past)
    elif not outer.name and not past and _lists_steps(heading):
        topic = named_topic("next", "numbered steps under", title, past)._replace(later=True)
    else:
        topic = Topic(past=past) if outer.name in ("goal", "status", *LISTED) else outer._replace(past=past)
    heading.topic = topic
    if topic.name in LISTED:
        heading.part = "item" if _heading_is_item(heading) else "group"
    if heading.part == "item" and outer.is_named and (topic.name != "next" or _NUMBERED.match(title)):
        heading.topic = topic._replace(is_named=True)


def _lists_steps(heading: Block) -> bool:
    """Numbered commands are a plan, unless their heading makes them a recipe: "Adding a shelf"."""
    steps = [block for block in heading.children if block.first.listed == "number"][:20]
    commands = sum(step.sentences[0].command is not None for step in steps)
    recipe = heading.text[numbering_end(heading.text) :].partition(" ")[0].endswith("ing")
    return commands > 1 and 2 * commands >= len(steps) and not recipe


def _specifies(heading: Block) -> bool:
    """Criteria that are many, or declared binding, are reviewed one by one as rules."""
    cue = classify(heading.text)
    return bool(cue and cue.hard) or sum(len(block.text) for block in heading.descendants()) > _MOST_CRITERIA


def _heading_is_item(heading: Block) -> bool:
    """Whether a heading is itself the item, which its section describes, or only groups a list."""
    title, topic, blocks = heading.text, heading.topic, heading.children
    if not topic.subject:
        says_what = topic.name == "prohibitions" and len(title.split()) > 3 and not is_topic_name(title)
        return says_what and heading.sentences[0].opens_with("prohibition") and not heading.has_list
    titles_one = bool(_NUMBERED.match(title)) or heading.sentences[0].command is not None
    if not blocks:
        return titles_one
    groups_steps = topic.name == "next" and len(blocks) > 1 and blocks[0].first.listed == "number"
    if groups_steps or (topic.name in ("rules", "prohibitions") and heading.has_list):
        return False
    described = blocks[0].kind == "paragraph" and not _has_list(blocks[:2])
    statement = topic.name != "next" and len(title.partition("(")[0].split()) > 4
    return titles_one or described or statement or bool(topic_of_label(blocks[0].labelled[0]))


def _has_list(blocks: list[Block]) -> bool:
    return any(child.kind in ("item", "row") for block in blocks for child in (block, *block.children[:1]))


def _reads_as_step(block: Block) -> bool:
    if block.kind != "paragraph" or block.text.startswith("**"):
        return block.kind != "code"
    return any(sentence.command or sentence.has("next") for sentence in block.sentences[:8])


def _place(block: Block, parent: Block) -> None:
    outer = Topic() if block.kind == "field" else parent.topic
    own = _own_topic(block, outer)
    topic = block.topic = own or outer
    may_be_empty = not block.children and block.kind not in ("row", "code") and len(block.first.text) < 80
    if may_be_empty and says_nothing(block.labelled[1] or block.text):
        block.topic, block.part = Topic("done", past=topic.past), "aside"
    elif topic.name in ("next", "open") and block.is_finished:
        block.topic = topic._replace(name="done")
    elif parent.part in ("item", "detail") and not (own and own.name in LISTED):
        block.part = "detail"
    elif topic.name in LISTED:
        block.part = "aside" if not own and _is_aside(block, parent) else _listed_part(block)
    elif topic.name in ("", "notes") and not topic.past and _is_lesson(block, parent):
        block.topic = Topic("rules", topic.why or "a warning in bold")
        block.part = _listed_part(block)
    elif block.children and block.leads_in and not topic.past:
        cue = block.sentences[-1].cue
        if cue and cue.kind in _TOPIC_OF_KIND and _lists_items(block):
            block.topic, block.part = Topic(_TOPIC_OF_KIND[cue.kind], cue.why), "group"


def _own_topic(block: Block, outer: Topic) -> Topic | None:
    """The topic that a block's label gives it."""
    label, body = block.labelled
    cells = block.first.cells
    if cells and outer.name in ("", "notes") and topic_of_label(cells[0][0]) in KINDS:
        label = cells[0][0]
    has_steps = outer.name == "next" and block.children and command_verb(block.children[0].text)
    is_link = body.startswith("[") and "](" in body[:120] and rank_of(label) == 2  # "Roadmap: [a](a)"
    is_count = bool(_COUNT.match(body))  # "Open issues: 3"
    return None if has_steps or is_link or is_count or not label else labelled_topic(label, outer)


def _is_aside(block: Block, parent: Block) -> bool:
    """Around a list, a paragraph only comments on it, and code illustrates what came before."""
    if parent.part == "aside":
        return True
    if block.kind == "code":
        is_command = block.topic.name == "next" and block.text.count("\n") < 6
        return not is_command or parent.has_list or block.place > 0
    if block.kind != "paragraph" or block.children:
        return False
    comments = parent.has_list and not block.text.startswith("**")
    is_no_step = block.topic.name == "next" and parent.has_steps and not _reads_as_step(block)
    return comments or is_no_step or block.leads_in


def _listed_part(block: Block) -> Part:
    if not block.children or not block.leads_in:
        return "item"
    has_output = block.topic.failing and block.children[0].kind == "code"
    return "group" if has_output or block.only_names or _lists_items(block) else "item"


def _lists_items(lead_in: Block) -> bool:
    """Whether a lead-in's children are items in their own right, rather than the rest of its sentence."""
    children = lead_in.children
    if children[0].kind in ("code", "paragraph"):
        return False
    if lead_in.nested((300 if lead_in.topic.name == "next" else LONGEST_ITEM) - len(lead_in.text)) is None:
        return True
    wordy = sum(len(child.text) for child in children) > _SENTENCE_SIZE * len(children)
    return lead_in.kind == "paragraph" and (wordy or children[0].sentences[0].command is not None)


def _is_lesson(block: Block, parent: Block) -> bool:
    """An item under "Lessons", or a claim in bold with its story: `**Tests hang on CI.** The runner…`"""
    if block.leads_in:
        return False
    if block.topic.with_rules and block.kind == "item" and parent.kind == "heading":
        return True
    claim, closed, _ = block.text[2:160].partition("**") if block.text.startswith("**") else ("", "", "")
    tags = {hit.tag for hit in find("sentences", fold_said(claim))} if closed else {"finished"}
    if claim.endswith((":", "：")) or tags & {"open_issue", "decision", "finished"}:
        return False
    if block.topic.name == "notes":
        return claim.count(" ") > 1 or claim.endswith(".") or not claim.isascii()
    return claim.count(" ") > 2 and bool(tags & {"limit", "norm"})
