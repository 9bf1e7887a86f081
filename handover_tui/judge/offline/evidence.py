"""The signs that are weighed: a sentence's cues and words, its form, and what stands around it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from handover_tui.judge.offline.layout import Block, Sentence
from handover_tui.judge.offline.lexicon import BREAK, fold
from handover_tui.judge.offline.topics import numbering_end, tags_of
from handover_tui.text.sentences import is_unspaced

_CAPITALS = re.compile(r"\b(?:NOT|NO|NEVER|ALWAYS|ONLY|MUST|BEFORE|ALL)\b")
_FIGURE = re.compile(r"[0-9](?P<date>0[0-9]{2}-[0-9])?")
_PATH = re.compile(r"/[a-zA-Z]|\.[a-z]{2}")


def signs_of(block: Block, at: int) -> set[str]:
    """The signs of one sentence of a block. Each is a name, which the weights may know."""
    sentence = block.sentences[at]
    place, marks = "later" if at else "first", sentence.marks
    topic = block.topic.name
    return {
        *marks,
        *(f"{mark} under {topic}" for mark in marks),
        *(f"{mark} in {block.part} {place}" for mark in marks),
        *(f"phrase {hit.tag} {hit.phrase}" for hit in (*sentence.hits, *sentence.signs)),
        *(f"after {mark}" for other in block.sentences[at - 1 : at] for mark in other.marks),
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


def _wording(sentence: Sentence) -> Iterator[str]:
    tokens = sentence.folded.split()
    found = _words(tokens)
    yield from (f"word {word}" for word in found)
    openings = [word for before, word in pairwise(tokens) if before == BREAK]
    yield from (f"clause {word}" for word in openings)
    if found:
        yield from (f"opening {found[0]}", f"opening ends {found[0][-2:]}", f"closing ends {found[-1][-2:]}")


def _words(tokens: Iterable[str]) -> list[str]:
    """Words are cut to their stems' length. Scripts without spaces give pairs of characters."""
    found: list[str] = []
    for token in tokens:
        if token.isascii() or not any(map(is_unspaced, token)):
            found += [token[:7]] if token != BREAK and not token[:1].isdigit() else []
        else:
            found += [token[at : at + 2] for at in range(max(1, len(token) - 1))]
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
    for above in _ancestors(block):
        signs.add(f"within {above.topic.name} {above.kind == 'heading'} {topic.name}")
    if block.is_finished:
        signs.add("finished")
    if block.kind == "heading":
        signs.update(_title_signs("own", block.text))
    if parent and block.kind != "heading":
        near = parent.children[max(0, block.place - 2) : block.place + 3]
        beside = Counter(mark for other in near if other is not block for mark in other.sentences[0].marks)
        signs.update(f"beside {min(count, 2)} {mark}" for mark, count in beside.items())
    signs.update(f"child {mark}" for child in block.children[:2] for mark in child.sentences[0].marks)
    if parent and parent.sentences:
        signs.add(f"parent topic {parent.topic.name} {topic.name}")
    return signs


def signs_under(parent: Block | None) -> set[str]:
    """The signs that all the blocks under one heading, lead-in or item share."""
    if not parent or not parent.sentences:
        return set()
    lead = parent.sentences[-1 if parent.leads_in else 0]
    headings = (
        (*parent.first.headings, parent.text[:200]) if parent.kind == "heading" else parent.first.headings
    )
    return {
        f"parent {parent.kind} {parent.part} {parent.leads_in} {parent.is_title}",
        f"siblings {len(parent.children).bit_length()}",
        *(f"parent {mark}" for mark in lead.marks),
        *(sign for title in headings[-1:] for sign in _title_signs("heading", title)),
        *(sign for title in headings[-3:-1] for sign in _title_signs("outer", title)),
        *(_title_signs("heading", lead.text) if parent.leads_in else ()),
    }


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
