"""Finds the passages without which one would be misread: what scopes or negates it, and what it points at."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache

from handover_tui.judge.offline.cues import command_verb, cues_in
from handover_tui.judge.offline.lexicon import BREAK, find, fold, words
from handover_tui.judge.offline.topics import (
    LISTED,
    is_plain_label,
    is_subject,
    is_topic_name,
    topic_of_heading,
    topic_of_label,
)
from handover_tui.judge.protocol import Label
from handover_tui.text.markup import leads_in, split_label
from handover_tui.text.passages import Passage

RULES = ("constraint", "prohibition", "permission", "promise")
TITLE_SIZE = 60
"""A first sentence that is shorter only names the subject of the next."""
_LONGEST_LEAD_IN = 240
_LONGEST_REFERENT = 400
_LONGEST_SCOPE = 100
_TOO_SHORT = 14
_DEEPEST = 6
_STAMP = re.compile(r"[\w *]{0,20}[ :*]20\d\d-\d\d-\d\d[.*]{1,3}")
_BINDING_CUES = {"prohibition", "constraint", "discouraged", "advice", "permission", "qualifier", "limit"}


def context_of(position: int, label: Label, passages: Sequence[Passage]) -> tuple[int, ...]:
    """The positions, in order, of what a passage of a note needs in order to stand alone as `label`."""
    return tuple(sorted({*_referents(position, passages), *_scopes(position, label, passages)}))


def _start_of(block: int, passages: Sequence[Passage]) -> int:
    return bisect_left(passages, block, key=lambda passage: passage.block)


def _referents(position: int, passages: Sequence[Passage]) -> Iterator[int]:
    passage = passages[position]
    if passage.form != "sentence" or not position:
        return
    start, previous = _start_of(passage.block, passages), passages[position - 1]
    if start >= position:
        is_beside = previous.parent == passage.parent and previous.form == "sentence" and previous.is_live
        opening = _start_of(previous.block, passages)
        if is_beside and _has_bare_pronoun(passage.text):
            # A paragraph that opens in bold is about those words.
            yield opening if passages[opening].text.startswith("**") else position - 1
        return
    first = passages[start]
    if first.is_live and not _STAMP.fullmatch(first.text):
        is_named = first.text.startswith("**") or bool(split_label(first.text).label)
        if is_named or (first.listed and len(first.text) < 2 * TITLE_SIZE):
            yield start
    is_usable = previous.is_live and len(previous.text) <= _LONGEST_REFERENT
    if is_usable and _points_back(passage.text) and not _STAMP.fullmatch(previous.text):
        yield position - 1


def _points_back(text: str) -> bool:
    """As "Do not delete it" does. So does a sentence that is too short to name its subject."""
    opening = fold(text[:80]).replace(BREAK, "").split()[:6]
    if not opening or is_plain_label(split_label(text).label) or len(text) < _TOO_SHORT:
        return True
    return opening[0] in words("connectives") or not words("pronouns").isdisjoint(opening)


def _has_bare_pronoun(text: str) -> bool:
    """As in "Do not do that on the live server", and not in "Do not use that server"."""
    return any(hit.tag == "points_back" and hit.start < 20 for hit in find("context", fold(text[:80])))


def _scopes(position: int, label: Label, passages: Sequence[Passage]) -> Iterator[int]:
    """The lead-ins and headings above a passage that change what it says."""
    passage = below = passages[position]
    for _ in range(_DEEPEST):
        if below.parent is None or below.parent >= below.block:
            return
        start, end = _start_of(below.parent, passages), _start_of(below.parent + 1, passages)
        at = end - 1 if leads_in(passages[end - 1].text) else start
        above = passages[at]
        if above.form == "heading":
            is_needed = _heading_scopes(above, below, passage, label)
        else:
            is_needed = _lead_in_scopes(above, below, passage, label)
        if is_needed:
            yield at
        below = above


def _heading_scopes(heading: Passage, below: Passage, passage: Passage, label: Label) -> bool:
    """ "Staging only" and "Out of scope" change what their items say. "Rules" does not."""
    title = heading.text[:200]
    topic, tags = topic_of_heading(title), _tags(title)
    if topic == "prohibitions":
        return not _forbids(passage)
    if "negates" in tags:
        return label not in ("rejected_option", "open_issue")
    if len(title) > _LONGEST_SCOPE or (heading.level == 1 and heading.parent is None and not topic):
        return False
    is_part = any(topic_of_heading(outer) in LISTED for outer in heading.headings[-1:]) and is_subject(
        title, topic
    )
    if label in RULES:
        return is_part or ("scopes" in tags and not is_topic_name(title))
    if is_part and below.form != "heading":
        is_described = not below.listed and below.form == "sentence"
        return is_described or "scopes" in tags or _is_fragment(below.text) or command_verb(title) is not None
    return False


def _lead_in_scopes(lead: Passage, below: Passage, passage: Passage, label: Label) -> bool:
    """ "Before deploying:" changes what its items say. "Remaining ideas:" does not."""
    name, body = split_label(lead.text)
    if lead.form != "sentence" or (len(lead.text) > _LONGEST_LEAD_IN and not name):
        return False
    if topic_of_label(name) == "prohibitions":
        return not _forbids(passage)
    if "negates" in _tags(lead.text):
        return label not in ("rejected_option", "open_issue") or bool(body)
    if not body and topic_of_label(name):
        return False
    hits = cues_in(lead.text)
    tags = {hit.tag for hit in hits}
    return bool(
        (lead.listed and below is passage)
        or _is_fragment(below.text)
        or tags & _BINDING_CUES
        or (label in RULES and below is passage)
        or any(hit.tag == "condition" and hit.start < 4 for hit in hits)
        or (label == "decision" and "negation" in tags)
        or (label == "next_action" and "open_issue" in tags)
        or command_verb(lead.text)
    )


@lru_cache(maxsize=256)
def _tags(text: str) -> frozenset[str]:
    return frozenset(hit.tag for hit in find("context", fold(text)))


def _forbids(passage: Passage) -> bool:
    return any(hit.tag in ("prohibition", "discouraged") and hit.start < 4 for hit in cues_in(passage.text))


def _is_fragment(text: str) -> bool:
    return text[:1].islower() or (len(text) < 20 and text.isascii() and not command_verb(text))
