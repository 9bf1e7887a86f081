"""The signs that are weighed: a sentence's cues and words, its form, and what stands around it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from handover_tui.judge.offline.layout import Block, Sentence
from handover_tui.judge.offline.lexicon import BREAK, fold
from handover_tui.judge.offline.topics import LISTED, numbering_end, tags_of
from handover_tui.text.sentences import is_unspaced

_CAPITALS = re.compile(r"\b(?:NOT|NO|NEVER|ALWAYS|ONLY|MUST|BEFORE|ALL)\b")
_FIGURE = re.compile(r"[0-9](?P<date>0[0-9]{2}-[0-9])?")
_PATH = re.compile(r"/[a-zA-Z]|\.[a-z]{2}")
_USUAL_BLOCKS = range(32, 512)
"""Few labelled notes are shorter or longer, so such a note counts as one at the nearer end."""


def signs_of(block: Block, at: int) -> set[str]:
    """The signs of one sentence of a block. Each is a name, which the weights may know."""
    sentence = block.sentences[at]
    place, marks = "later" if at else "first", sentence.marks
    topic = block.topic.name
    return {
        *_marks_in_place(marks, topic, block.part, place),
        *(f"phrase {hit.tag} {hit.phrase}" for hit in (*sentence.hits, *sentence.signs)),
        *(f"after {mark}" for other in block.sentences[at - 1 : at] for mark in other.marks),
        *(f"with {mark}" for other in block.sentences[:5] if other is not sentence for mark in other.marks),
        *_wording(sentence),
        *_elsewhere(block, at),
        *(f"verb {verb}" for verb in (sentence.command,) if verb),
        *_shapes(sentence.text),
        f"size {(len(sentence.text) // 12).bit_length()}",
        f"{place} of {min(len(block.sentences), 4)}",
        f"{place} in {block.kind}",
        f"{place} in {block.part} under {topic}",
        f"{place} in {block.part} {block.kind} under {topic}",
        f"leads in {block.leads_in and sentence.is_last} {block.part}",
    }


@lru_cache(maxsize=1024)
def _marks_in_place(marks: frozenset[str], topic: str, part: str, place: str) -> tuple[str, ...]:
    return (
        *marks,
        *(f"{mark} {where}" for mark in marks for where in (f"under {topic}", f"in {part} {place}")),
    )


def _shapes(text: str) -> list[str]:
    figure = _FIGURE.search(text)
    shapes = {
        "code first": "`" in text[:3],
        "bold first": text.startswith("**"),
        "bold inside": " **" in text,
        "capitals": _CAPITALS.search(text),
        "figure": figure,
        "date": figure and figure["date"],
        "path": _PATH.search(text),
        "link": "](" in text or "://" in text,
        "dash": "—" in text or " - " in text or " -- " in text,
        "arrow": "→" in text or "->" in text,
        "semicolon": "; " in text,
        "quotation": '"' in text or "“" in text,
        "stop": text.rstrip("*) ").endswith((".", "。")),
        "lower case": text[:1].islower(),
    }
    return [f"shape {name}" for name, is_there in shapes.items() if is_there]


def _elsewhere(block: Block, at: int) -> Iterator[str]:
    """What follows a list item's opening tells its kind. In a paragraph, each sentence speaks for itself."""
    if not at and (block.kind == "item" or block.text.startswith("**")):
        yield from (f"goes on {mark}" for sentence in block.sentences[1:4] for mark in sentence.marks)


def _wording(sentence: Sentence) -> list[str]:
    tokens = sentence.folded.split()
    found = _words(tokens)
    signs = [f"word {word}" for word in found]
    signs += [f"clause {word}" for before, word in pairwise(tokens) if before == BREAK]
    if found:
        signs += [f"opening {found[0]}", f"opening ends {found[0][-2:]}", f"closing ends {found[-1][-2:]}"]
    return signs


def _words(tokens: Iterable[str]) -> list[str]:
    """Words are cut to their stems' length. Scripts without spaces give pairs of characters."""
    found: list[str] = []
    for token in tokens:
        if token == BREAK:
            continue
        if not token.isascii() and any(map(is_unspaced, token)):
            found += [token[at : at + 2] for at in range(max(1, len(token) - 1))]
        elif not token[0].isdigit():
            found.append(token[:7])
    return found


def signs_around(block: Block) -> set[str]:
    """The signs that all the sentences of a block share."""
    first, topic, parent = block.first, block.topic, block.parent
    signs = {
        "always",
        f"topic {topic.name}",
        f"part {block.part}",
        f"form {block.kind} {first.listed}",
        f"form {block.kind} {first.listed} under {topic.name}",
        f"depth {min(first.level, 3)} {block.kind == 'heading'}",
        f"children {min(len(block.children), 2)} {block.part}",
        f"block size {(len(block.text) // 40).bit_length()}",
        *(
            f"topic is {flag}"
            for flag in ("past", "subject", "hard", "with_rules", "later")
            if getattr(topic, flag)
        ),
        *_title_signs("label", block.labelled[0]),
        *(sign for name, _ in first.cells[:6] for sign in _title_signs("column", name)),
        *(name for name in ("quoted", "fenced") if getattr(first, name)),
    }
    if block.is_finished:
        signs.add("finished")
    if block.kind == "heading":
        signs.update(_title_signs("own", block.text))
    if parent and block.kind != "heading":
        signs.update(_beside(block, parent))
    signs.update(f"child {mark}" for child in block.children[:2] for mark in child.sentences[0].marks)
    if parent and parent.sentences:
        signs.add(f"parent topic {parent.topic.name} {topic.name}")
    for above in _ancestors(block):
        signs.add(f"within {above.topic.name} {above.kind == 'heading'} {topic.name}")
    return signs


def _beside(block: Block, parent: Block) -> list[str]:
    """The marks that one of the nearest siblings has, and those that several have."""
    seen: set[str] = set()
    again: set[str] = set()
    for other in parent.children[max(0, block.place - 2) : block.place + 3]:
        if other is not block:
            again |= seen & other.sentences[0].marks
            seen |= other.sentences[0].marks
    return [f"beside {1 + (mark in again)} {mark}" for mark in seen]


def signs_in_note(blocks: list[Block]) -> Iterator[set[str]]:
    """For each block, its place in the whole note.

    A command is more likely a next step where the note lists none, and less likely after a long list of them.
    """
    size = min(max(len(blocks), _USUAL_BLOCKS.start), _USUAL_BLOCKS.stop).bit_length()
    listed = Counter(block.topic.name for block in blocks if block.part == "item")
    sections = Counter(block.first.headings for block in blocks)
    lists = {f"note lists {name} {name in listed}" for name in LISTED}
    steps = min(listed["next"].bit_length(), 5)
    so_far: Counter[str] = Counter()
    in_section: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for at, block in enumerate(blocks):
        topic, section, first = block.topic.name, block.first.headings, block.sentences[0]
        earlier = (so_far[topic] - in_section[topic, section]).bit_length()
        is_listed, before = topic in LISTED, blocks[max(0, at - 1)]
        yield lists | {
            f"note size {size}",
            f"note size {size} under {topic}",
            f"note fifth {5 * at // len(blocks)}",
            f"note third {3 * at // len(blocks)} under {topic}",
            f"note steps {steps} under {topic}",
            f"note steps {steps > 0} {bool(first.command)} {topic == 'next'}",
            f"note rules {'rules' in listed} {bool(first.command)} {is_listed}",
            f"note issues {'open' in listed} {first.has('open_issue')} {is_listed}",
            f"note decisions {'decisions' in listed} {first.has('decision')} {is_listed}",
            f"note items {listed[topic].bit_length()} under {topic}",
            f"earlier items {earlier} under {topic}",
            f"earlier items {earlier} in {block.part}",
            f"section size {sections[section].bit_length()} under {topic}",
            f"place {block.place.bit_length()} under {topic}",
            f"follows {before.kind} {before.topic.name} {block.kind} {topic}",
        }
        if block.part == "item":
            so_far[topic] += 1
            in_section[topic, section] += 1


def signs_under(parent: Block | None) -> set[str]:
    """The signs that all the blocks under one heading, lead-in or item share."""
    if not parent or not parent.sentences:
        return set()
    lead = parent.sentences[-1 if parent.leads_in else 0]
    headings = (
        (*parent.first.headings, parent.text[:200]) if parent.kind == "heading" else parent.first.headings
    )
    opening = _words(parent.sentences[0].folded.split())[:8] if parent.kind != "heading" else []
    above = parent.parent.sentences[:1] if parent.parent else []
    return {
        f"parent {parent.kind} {parent.part} {parent.leads_in} {parent.is_title}",
        f"siblings {len(parent.children).bit_length()}",
        *(f"parent {mark}" for mark in lead.marks),
        *(sign for title in headings[-1:] for sign in _title_signs("heading", title)),
        *(sign for title in headings[-3:-1] for sign in _title_signs("outer", title)),
        *(_title_signs("heading", lead.text) if parent.leads_in else ()),
        *(f"parent word {word}" for word in opening),
        *(f"grandparent {mark}" for sentence in above for mark in sentence.marks),
        *_list_signs(parent),
    }


def _list_signs(parent: Block) -> Iterator[str]:
    """The items of a list tend to be of one kind, so what many of them have counts for all."""
    openings = [child.sentences[0] for child in parent.children[:30]]
    yield from (f"first sibling {mark}" for sentence in openings[:1] for mark in sentence.marks)
    if len(openings) > 2:
        for mark, count in Counter(mark for sentence in openings for mark in sentence.marks).items():
            if thirds := 3 * count // len(openings):
                yield f"siblings {thirds} {mark}"


def _ancestors(block: Block) -> Iterator[Block]:
    for _ in range(4):
        if not block.parent:
            return
        block = block.parent
        yield block


@lru_cache(maxsize=256)
def _title_signs(what: str, title: str) -> tuple[str, ...]:
    if not title:
        return (f"no {what}",)
    found = _words(fold(title[numbering_end(title) :][:100]).split())
    return (
        *(f"{what} tag {tag}" for tag in tags_of(title)),
        *(f"{what} word {word}" for word in found[:10]),
        f"{what} size {len(found).bit_length()}",
    )
