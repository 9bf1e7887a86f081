"""The offline judge of notes: gathers sentences into items, and finds the goal and where the work stands."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from handover_tui.judge.offline.context import RULES, TITLE_SIZE, context_of
from handover_tui.judge.offline.cues import command_verb
from handover_tui.judge.offline.guesses import CLEARLY, Guess, guesses
from handover_tui.judge.offline.layout import LONGEST_ITEM, TALLEST_ITEM, Block, Cues, Sentence, lay_out
from handover_tui.judge.offline.lexicon import words
from handover_tui.judge.offline.topics import (
    LISTED,
    is_plain_label,
    numbering_end,
    subject_in,
    topic_of_label,
    topics_of,
)
from handover_tui.judge.protocol import LIKELY, Label, Verdict
from handover_tui.text.markup import split_label
from handover_tui.text.passages import Passage
from handover_tui.text.sentences import split_clauses

_LONGEST_STEP = 300
_SHORT_ITEM = 240
_GUESSED = 0.4
"""The confidence of a goal that the note does not state."""
_WORD_OUTSIDE_BRACKETS = re.compile(r"`[^`\n]{1,400}`|\([^()\n]{1,200}\)|[,;]? ([^\W\d]{3,8})(?= )")

MOST: dict[Label, int] = {"status": 6, "artefact": 10, "test_state": 4, "revision": 3, "transcript": 2}
"""A few short lines say where the work stands. The rest of such sections stays in the note."""
_ROLES: dict[str, Label] = {
    "status": "status",
    "files": "artefact",
    "tests": "test_state",
    "revision": "revision",
    "transcript": "transcript",
}
_FEW_STATUS_LINES = 3
_STATE_SIZE = 200
_LONGEST_STATE = 360
_LONGEST_ERROR = 4000
"""An error is mandatory, so a whole log would leave no room in the record."""
_HANDLE = re.compile(r"\w[/\\][\w`]|\w\.[a-z]{1,5}\b|`\.\w|#\d|\d{4}|[A-Z]-\d")
_COUNT = re.compile(r"(?i)\d|\ball\b|green|全|すべて|모두")
_REVISION = re.compile(r"(?i)\W{0,4}(?:on |current |git )?(?:branch|head)\W{1,5}`")


def label(passages: Sequence[Passage], cues: Cues) -> list[Verdict]:
    """One verdict for each passage of a note."""
    blocks = lay_out(passages, cues)
    read = [block for block in blocks if block.is_read]
    items = _Items(passages, guesses(read))
    for block in read:
        _mark_task(block, items)
        items.gather(block)
    _mark_state(read, items)
    if not items.counts["goal"]:
        _guess_goal(read, items)
    background, closed = Verdict(), Verdict(holds=False)
    return [
        items.verdicts.get(sentence.position, closed if block.is_retired or block.is_finished else background)
        for block in blocks
        for sentence in block.sentences
    ]


class _Items:
    """The verdicts so far. An item is a sentence, and those that continue it."""

    def __init__(self, passages: Sequence[Passage], guessed: dict[Sentence, Guess]) -> None:
        self._passages, self.guessed = passages, guessed
        self.verdicts: dict[int, Verdict] = {}
        self.counts: Counter[Label] = Counter()

    def is_free(self, sentence: Sentence) -> bool:
        return sentence.position not in self.verdicts

    def free_in(self, block: Block) -> list[Sentence]:
        return [sentence for sentence in block.sentences if self.is_free(sentence)]

    def add(self, verdict: Verdict, sentences: list[Sentence], reason: Sequence[Sentence] = ()) -> None:
        first = sentences[0]
        self.counts[verdict.label] += 1
        self.verdicts[first.position] = replace(verdict, span=verdict.span or _after_label(first))
        part = replace(verdict, continues=first.position, context=(), span=None, reason=None)
        for sentence in sentences[1:]:
            self.verdicts[sentence.position] = part
        for sentence in reason:
            self.verdicts[sentence.position] = replace(part, is_reason=True, span=_after_label(sentence))

    def gather(self, block: Block) -> None:
        for at, sentence in enumerate(block.sentences):
            if (guess := self.guessed.get(sentence)) and self.is_free(sentence):
                self._item(block, at, guess)

    def _item(self, block: Block, at: int, guess: Guess) -> None:
        first = block.sentences[at]
        room = _LONGEST_STEP if guess.label == "next_action" else LONGEST_ITEM
        is_listed = block.part == "item" and at == 0
        is_short = block.kind == "item" and len(block.text) <= _SHORT_ITEM
        own = [first]
        for sentence in fitting(block.sentences[at : at + 20], room)[1:]:
            other = self.guessed.get(sentence)
            is_title = first.text.startswith("**") and _size(own) < TITLE_SIZE
            goes_on = is_listed or is_short or is_title or sentence.has("reason")
            if not (self._agrees(sentence, guess) and (other or goes_on)):
                break
            own.append(sentence)
        if own[-1].is_last and (is_listed or block.leads_in):
            own += self._under(block, guess, room - _size(own))
        reason = self._reason(own, guess.label)
        own = [sentence for sentence in own if sentence not in reason]
        parts = [part for sentence in own if (part := self.guessed.get(sentence))]
        guess = max(
            (part for part in parts if _family(part) == _family(guess)),
            key=lambda part: (part.blocking, part.confidence >= LIKELY),
        )
        verdict = Verdict(
            guess.label,
            max(part.confidence for part in parts if _family(part) == _family(guess)),
            "cues" if any(sentence.own for sentence in own) else "offline",
            guess.why,
            guess.blocking or (guess.label == "open_issue" and any(part.has("holds_up") for part in own)),
            context=context_of(first.position, guess.label, self._passages),
            span=guess.span,
            reason=_reason_in(first, guess) if len(own) == 1 and not reason else None,
        )
        self.add(verdict, own, reason)

    def _agrees(self, sentence: Sentence, guess: Guess) -> bool:
        """A sentence of another kind is an item of its own, as a rule inside a step is."""
        other = self.guessed.get(sentence)
        if not sentence.block.is_read or not sentence.passage.is_live:
            return False
        if not self.is_free(sentence) or (sentence.block.part == "item" and sentence.is_first):
            return False
        if other is None or _family(other) == _family(guess):
            return True
        is_rule = other.label in RULES and bool(sentence.cue or sentence.command or other.blocking)
        is_detail = sentence.block.part == "detail" and not is_rule
        if is_detail and not sentence.cue and sentence.block.kind == "paragraph":
            return True
        return other.confidence < (CLEARLY if is_detail else LIKELY)

    def _under(self, block: Block, guess: Guess, room: int) -> list[Sentence]:
        """What an item takes along of all that stands under it."""
        nested = block.nested(room) if block.kind != "heading" or block.part != "item" else None
        if nested is not None and block.kind != "heading":
            explains = any(topic_of_label(child.labelled[0]) == "reason" for child in block.children)
            if not explains and all(self._agrees(sentence, guess) for sentence in nested):
                return nested
        if block.part != "item" or not (block.kind == "heading" or block.leads_in):
            return []
        opening = list(takewhile(lambda child: _describes(child, block), block.children[:TALLEST_ITEM]))
        if opening and opening[0].kind == "paragraph" and not opening[0].labelled[0]:
            opening = opening[:1]
        told = [
            sentence for child in opening for sentence in child.sentences[: -1 if child.leads_in else None]
        ]
        return fitting(list(takewhile(lambda sentence: self._agrees(sentence, guess), told)), _LONGEST_STEP)

    def _reason(self, own: list[Sentence], label: Label) -> list[Sentence]:
        """The sentences that give an item's reason: its own last ones, or those under it after "Why:"."""
        if label in ("decision", "rejected_option"):
            for at, sentence in enumerate(own[1:], 1):
                if sentence.opens_with("reason"):
                    return own[at:]
        block = own[0].block
        for child in block.children[:TALLEST_ITEM] if block.part == "item" and label != "next_action" else ():
            name, body = child.labelled
            reason = fitting(child.sentences, LONGEST_ITEM)
            is_near = reason[-1].passage.lines[1] - block.first.lines[0] < TALLEST_ITEM
            if body and is_near and topic_of_label(name) == "reason" and own[0].is_first:
                return reason
        return []


def _family(guess: Guess) -> str:
    return "constraint" if guess.label == "prohibition" else guess.label


def _size(sentences: list[Sentence]) -> int:
    return sum(len(sentence.text) for sentence in sentences)


def fitting(sentences: list[Sentence], room: int) -> list[Sentence]:
    """The first sentence, and as many more as fit."""
    kept = sentences[:1]
    for sentence in sentences[1:]:
        # A short first sentence is only a title for the second.
        allowed = room * 1.5 if len(kept) == 1 and _size(kept) < TITLE_SIZE else room
        if _size(kept) + len(sentence.text) > allowed:
            break
        kept.append(sentence)
    return kept


def _describes(block: Block, item: Block) -> bool:
    is_near = block.sentences[-1].passage.lines[1] - item.first.lines[0] < TALLEST_ITEM
    is_told = block.kind in ("paragraph", "item") and (not block.leads_in or len(block.sentences) > 1)
    return (
        is_near and is_told and topic_of_label(block.labelled[0]) in ("", item.topic.name, "status", "goal")
    )


def _after_label(sentence: Sentence) -> tuple[int, int] | None:
    """Leaves off a label that only repeats the item's kind."""
    name, body = split_label(sentence.text)
    if sentence.passage.form == "sentence" and body.strip() and is_plain_label(name):
        return len(sentence.text) - len(body.lstrip()), len(sentence.text)
    return None


def _reason_in(sentence: Sentence, guess: Guess) -> tuple[int, int] | None:
    """The place of the reason that a sentence gives: after "because" or a dash, or in a column for it."""
    text, label = sentence.text, guess.label
    if label in ("open_issue", "promise", "next_action") or guess.confidence < LIKELY:
        return None
    if cells := sentence.passage.cells:
        cell = next((cell for name, cell in cells[1:] if cell and topic_of_label(name) == "reason"), "")
        return (text.rindex(cell), text.rindex(cell) + len(cell)) if cell and cells[0][1] else None
    is_rule = label not in ("decision", "rejected_option")
    for word in _WORD_OUTSIDE_BRACKETS.finditer(text):
        before = text[: word.start()].rpartition(" ")[2]
        if word[1] in words("because") and before not in words("not_because"):
            # What follows a rule's reason may be more of the rule.
            return None if is_rule and "; " in text[word.end() :] else (word.start(1), len(text))
    clauses = split_clauses(text)
    dashes = [
        (end, start)
        for (_, end), (start, _) in pairwise(clauses)
        if text[end:start].strip() in ("—", "–", "-", "--")
    ]
    if is_rule or len(dashes) != 1 or text.startswith("not ", dashes[0][1]):
        return None
    # Before a decision's dash there may be only its subject: "Storage — SQLite".
    statement = text[: dashes[0][0]]
    explains = label == "rejected_option" or len(statement.split()) > 3 or command_verb(statement)
    return (dashes[0][1], len(text)) if explains else None


def _mark_task(block: Block, items: _Items) -> None:
    """The goal, the completion criteria and the errors that still stand."""
    topic, first = block.topic, block.sentences[0]
    if block.kind == "heading" or not items.is_free(first):
        return
    if block.kind == "code":
        if topic.failing and len(block.text) <= _LONGEST_ERROR:
            items.add(Verdict("error", why=topic.why), [first])
        return
    is_goal = (
        topic.name == "goal"
        and not items.counts["goal"]
        and not first.opens_with("prohibition")
        and not block.is_finished
    )
    if not (is_goal or topic.name == "done_when") or topic.past or block.kind == "row" or block.only_names:
        return

    def is_no_rule(sentence: Sentence) -> bool:
        return sentence is first or not (sentence.cue and sentence.cue.hard)

    own = fitting(list(takewhile(is_no_rule, block.sentences[:20])), _LONGEST_STEP)
    if block.leads_in and own[-1].is_last:
        listed = [child.sentences[0] for child in block.children[:TALLEST_ITEM] if child.kind == "item"]
        own += block.nested(LONGEST_ITEM - _size(own)) or fitting(listed, _LONGEST_STEP)
    items.add(Verdict("goal" if is_goal else "done_when", why=topic.why), own)


def _guess_goal(blocks: list[Block], items: _Items) -> None:
    for sentence, span, why in _goal_candidates(blocks):
        taken = items.verdicts.get(sentence.position)
        if sentence.block.is_finished:
            continue
        if not taken or (taken.label == "status" and taken.continues is None and sentence.is_last):
            items.add(Verdict("goal", _GUESSED, why=why, span=span), [sentence])
            return


def _goal_candidates(blocks: list[Block]) -> Iterator[tuple[Sentence, tuple[int, int] | None, str]]:
    prose = [
        block
        for block in blocks
        if block.kind in ("paragraph", "item") and not block.leads_in and not block.topic.past
    ]
    for block in prose:
        for sentence in block.sentences[:3] if block.topic.name in ("", "status", "about", "notes") else ():
            if sentence.has("goal") and len(sentence.text) <= LONGEST_ITEM:
                yield sentence, None, f"from line {sentence.passage.lines[0]}"
    for block in blocks:
        name, body = block.labelled
        if block.kind == "field" and name.lower() in ("topic", "title", "description"):
            value = body.strip("\"'|> ")
            if span := subject_in(value):
                start = block.text.rindex(value)
                yield block.sentences[0], (start + span[0], start + span[1]), "from the front matter"
    for block in blocks:
        is_plain_title = block is blocks[0] and "handoff" in topics_of(block.text) and len(block.text) < 100
        if (block.is_title or is_plain_title) and (span := subject_in(block.first.text)):
            yield block.sentences[0], span, "from the title"
    for block in prose:
        if block.topic.name == "about" and len(block.first.text) <= LONGEST_ITEM:
            yield block.sentences[0], None, "from the opening"


def _mark_state(blocks: list[Block], items: _Items) -> None:
    """Status, artefacts, tests, revision and transcript."""

    def add(role: Label, sentences: list[Sentence], why: str, most: int = 0, start: int = 0) -> None:
        if sentences and items.counts[role] < (most or MOST[role]) and _size(sentences) <= _LONGEST_STATE:
            span = (start, len(sentences[0].text)) if start else None
            items.add(Verdict(role, why=why, span=span), sentences)

    def add_headlines(name: str) -> None:
        for block in current:
            if block.kind == "heading" and block.topic.name == name and _is_headline(block):
                label, body = block.labelled
                start = len(block.text) - len(body) if is_plain_label(label) else numbering_end(block.text)
                add("status", items.free_in(block), block.topic.why, _FEW_STATUS_LINES, start)

    current = [block for block in blocks if not block.topic.past and block.kind != "code"]
    prose = [block for block in current if block.kind != "heading" and block.topic.name not in LISTED]
    add_headlines("status")
    has_status = any(block.topic.why.lower().endswith('"status"') for block in prose)
    for block in prose:
        topic = block.topic
        for sentence in items.free_in(block) if topic.name in ("", "status", "tests", "done") else ():
            is_result = sentence.has("tests") and not sentence.has("expectation") and not block.leads_in
            if is_result and (topic.name in _ROLES or _COUNT.search(sentence.text)):
                add("test_state", [sentence], "reports a test run")
            elif _REVISION.match(sentence.text) and not topic.name:
                add("revision", [sentence], "names the branch")
        if role := _role(block, items.free_in(block)):
            # Beside a "Status", "State" is the ids, files and links, as in an escalation note.
            is_handles = role == "status" and has_status and topic.why.lower().endswith('"state"')
            add("artefact" if is_handles else role, _state_in(block, role, items), topic.why)
    add_headlines("done")
    for block in prose:
        is_outcome = block.topic.name == "done" and "diagnosis" not in topics_of(block.labelled[0])
        if is_outcome and block.part != "aside" and all(map(items.is_free, block.sentences)):
            add("status", _state_in(block, "status", items), block.topic.why, _FEW_STATUS_LINES)


def _is_headline(heading: Block) -> bool:
    """ "Status: all shelves fired", or a sub-heading that names a piece of completed work."""
    name, body = heading.labelled
    if heading.topic.name == "status":
        return "status" in topics_of(name) and body.count(" ") > 1
    return heading.text.count(" ") > 1 and not topics_of(heading.text)


def _role(block: Block, free: list[Sentence]) -> Label | None:
    role = _ROLES.get(block.topic.name)
    if not role or not free or (role != "status" and not free[0].is_first):
        return None
    if block.kind == "field":
        # Tools write `status: complete` about the note itself, whatever became of the task.
        return role if role != "status" and block.labelled[1].strip("\"'[] ") else None
    if role == "test_state":
        is_reported = block.topic.why.startswith("labelled") or free[0].has("finished")
        return role if is_reported and not free[0].has("expectation") else None
    return role if role != "artefact" or _HANDLE.search(block.text) else None


def _state_in(block: Block, role: Label, items: _Items) -> list[Sentence]:
    """A block's opening. Nothing, if it only details another or only leads in to others."""
    parent = block.parent
    is_detail = parent and (parent.kind == "item" or (role == "artefact" and parent.kind != "heading"))
    if (
        parent
        and is_detail
        and not parent.only_names
        and (_HANDLE.search(parent.text) or not parent.leads_in)
    ):
        return []
    own = fitting(items.free_in(block), _STATE_SIZE)
    if block.leads_in and own[-1].is_last and not (role == "artefact" and block.kind == "item"):
        nested = block.nested(_STATE_SIZE - _size(own)) if block.labelled[1] else None
        return [*own, *nested] if nested and all(map(items.is_free, nested)) else own[:-1]
    return own
