"""What a heading or a label says its text is about. The topics are the keys of the `[headings]` tables."""

import re
from functools import lru_cache
from typing import NamedTuple

from handover_tui.judge.offline.cues import classify
from handover_tui.judge.offline.lexicon import BREAK, Hit, find, fold, words
from handover_tui.judge.protocol import Label
from handover_tui.text.sentences import is_unspaced

KINDS: dict[str, Label] = {
    "promised": "promise",
    "rejected": "rejected_option",
    "decisions": "decision",
    "prohibitions": "prohibition",
    "open": "open_issue",
    "rules": "constraint",
    "permissions": "permission",
}
LISTED = (*KINDS, "next")
"""Topics whose every item is singled out."""
# Where a heading names several topics, the first of these wins.
_ORDER = (
    *("done_when", *LISTED, "history", "transcript", "revision", "tests", "goal"),
    *("manual", "done", "files", "status", "reason", "notes", "about", "meta"),
)
_LONGEST_TITLE = 200
_ALIASES = {"soon": "next", "later": "next", "errors": "open", "lessons": "notes"}
_RECORDS = ("done", "files", "manual", "history")
_VERDICT = re.compile(r"(?: [—–-]{1,2} |: |[(\[（【])([^—–(\[（【:]{1,40})$")
_TITLE_PARTS = re.compile(r" [—–|·/-]{1,2} |: |：|——|(?:(?! [—–|·/-]{1,2} |: |：|——).)+")
_DATE = (
    r"(?:(?:19|20)\d\d[-/.年]\d\d?[-/.月]\d\d?日?(?:[T _]\d\d[:-]\d\d[\w:+-]{0,12})?"
    r"|\d\d?[./]\d\d?[./]20\d\d)"
)
_DATE_AT_END = re.compile(rf"^[(（]?{_DATE}[)）]?[ ,]*|[ ,]*[(（]?{_DATE}[)）]?$")
_WORD = re.compile(r"\w[\w.'/-]*")
_NUMBERING = re.compile(r"\W{0,4}(?:\d{1,3}[a-z]?(?:\.\d{1,3}){0,3}[.):、]?|[A-Z][.)]) ")


class Topic(NamedTuple):
    name: str = ""
    why: str = ""
    past: bool = False
    """In an earlier session of a file that stacks several, whose state and plans are stale."""
    subject: bool = False
    """The heading is one item of its parent's list, and the section describes it."""
    is_named: bool = False
    """The heading or label is the plain name of one topic, such as "Decisions"."""
    hard: bool = False
    with_rules: bool = False
    """The heading also names rules, as "Known issues and gotchas" and "Lessons" do."""
    later: bool = False
    """The steps are for some day."""
    failing: bool = False
    """The heading names errors that still stand, so a fence under it is their output."""


@lru_cache(maxsize=4096)
def _hits(title: str) -> tuple[str, list[Hit]]:
    name = title[numbering_end(title) :][:_LONGEST_TITLE].replace("_", " ")
    folded = " ".join(map(_uncompounded, fold(name).split(" ")))
    return folded, find("headings", folded)


def numbering_end(title: str) -> int:
    numbering = _NUMBERING.match(title)
    return numbering.end() if numbering else 0


def _uncompounded(word: str) -> str:
    """German "Projektregeln" are "Regeln"."""
    return (
        next((head for head in words("compound_heads") if word.endswith(head)), word)
        if len(word) > 8
        else word
    )


def tags_of(title: str) -> set[str]:
    return {hit.tag for hit in _hits(title)[1]}


def topics_of(title: str) -> set[str]:
    return {_ALIASES.get(hit.tag, hit.tag) for hit in _hits(title)[1]}


def _share(title: str) -> float:
    """How much of the title, less any aside, is topic words."""
    folded, hits = _hits(title)
    head = folded.find(BREAK, 2)
    covered = {at for hit in hits for at in range(max(hit.start, 3), min(hit.end, head - 1))}
    return len(covered) / max(1, head - 4)


def is_topic_name(text: str) -> bool:
    return _share(text) > 0.7 and len(text) < 40 and _hits(text)[0].count(BREAK) < 4


def is_plain_label(label: str) -> bool:
    """One that names a kind or a role and no more, as "Goal" does and "Phase" does not."""
    return "-".join(label.strip("*:：-> ").lower().split()) in words("plain_labels")


def says_nothing(text: str) -> bool:
    """As in "None." or "No known blockers"."""
    empty = any(hit.tag == "empty" and hit.start < 4 for hit in _hits(text[:40])[1])
    return empty or not any(map(str.isalnum, text))


@lru_cache(maxsize=1024)
def topic_of_label(label: str) -> str:
    return _first(topics_of(label)) if label and _share(label) > 0.55 else ""


def labelled_topic(label: str, outer: Topic) -> Topic | None:
    """The topic that a label gives its text, if it differs from the section's and can stand there."""
    name = topic_of_label(label)
    if label and not name and outer.name not in _RECORDS:
        name = _last_word_topic(label)
    if name in ("", "reason", outer.name) or (outer.past and name in ("next", "open")):
        return None
    states = ("status", "revision") if outer.name == "next" and outer.later else ()
    if outer.name in LISTED and name not in (*LISTED, *states, "done", "meta"):
        return None
    if name == "goal" and outer.name == "notes":
        return None
    if outer.name in _RECORDS and name not in (*LISTED, "meta"):
        return (
            named_topic(name, "labelled", label, outer.past)
            if (outer.name, name) == ("done", "tests")
            else None
        )
    return named_topic(name, "labelled", label, outer.past)


def _last_word_topic(label: str) -> str:
    """ "Deployment rules" are rules."""
    folded, hits = _hits(label)
    head = folded.find(BREAK, 2)
    names = {_ALIASES.get(hit.tag, hit.tag) for hit in hits if hit.start < head <= hit.end}
    return _first(names & {*LISTED, "goal", "status", "revision"}) if folded.count(" ", 0, head) < 6 else ""


def named_topic(name: str, how: str, title: str, past: bool) -> Topic:
    if past and name in ("next", "open"):
        name = "history"
    cue = classify(title) if name == "rules" else None
    tags = tags_of(title)
    hard = name == "prohibitions" or bool(cue and cue.hard)
    why, failing = f'{how} "{_shortened(title)}"', name == "open" and "errors" in tags
    return Topic(
        name,
        why,
        past,
        is_named=is_topic_name(title) and len(topics_of(title)) == 1 and rank_of(title) != 2,
        hard=hard,
        with_rules=bool(tags & {"rules", "lessons"}),
        later=rank_of(title) == 2,
        failing=failing,
    )


@lru_cache(maxsize=1024)
def rank_of(title: str) -> int | None:
    """0 for the steps that come next, 1 for those that are pending, 2 for those of some day."""
    tags = tags_of(title)
    return next((rank for rank, tag in ((0, "soon"), (2, "later"), (1, "next")) if tag in tags), None)


def _first(topics: set[str]) -> str:
    return next((topic for topic in _ORDER if topic in topics), "")


@lru_cache(maxsize=1024)
def topic_of_heading(title: str) -> str:
    if verdict := _VERDICT.search(title[-60:]):
        topics = topics_of(verdict[1]) & {"done", "open", "rejected", "next", "history"}
        if says_nothing(verdict[1]) and topics_of(verdict[1]):
            return "done"
        if topics and (is_topic_name(verdict[1]) or verdict[1].isupper()):
            return _first(topics)
    folded, hits = _hits(title)
    head = folded.find(BREAK, 2)
    opening = _first({_ALIASES.get(hit.tag, hit.tag) for hit in hits if hit.start < head - 1})
    telling = (hit for hit in hits if hit.start < head - 1 or not _is_passing(hit, folded))
    anywhere = _first({_ALIASES.get(hit.tag, hit.tag) for hit in telling})
    if opening in (*LISTED, "files") or (opening in ("done", "status") and anywhere == "prohibitions"):
        return opening
    if anywhere == "prohibitions":
        # "Layout (do not change)" lists what to keep.
        return "rules"
    # A long heading is a statement, and a word such as "state" in it is chance.
    return anywhere if anywhere in LISTED or _share(title) > 0.14 or len(title) < 45 else ""


def _is_passing(hit: Hit, folded: str) -> bool:
    """ "Probe logs (built, not yet tried in a firing)" lists no open issues."""
    clause = folded.find(BREAK, hit.start + 3) - folded.rfind(BREAK, 0, hit.start + 3)
    return hit.tag in ("open", "rejected") and 2 * (hit.end - hit.start) < clause


def is_subject(title: str, topic: str) -> bool:
    """ "Fix the test status page" under "Next steps" is a step, whatever words it has."""
    names_more = len(title.partition(": ")[2].split()) > 2 and topic not in ("next", "decisions", "rejected")
    return not topic or (topic != "done" and (_share(title) < 0.5 or names_more))


def _shortened(title: str) -> str:
    title = title.strip("*=:： ")
    return title if len(title) <= 40 else f"{title[:39].rstrip()}…"


def subject_in(title: str) -> tuple[int, int] | None:
    """The place of what a title says besides "Handoff" and a date, if that is more than a name."""
    telling: list[tuple[int, int]] = []
    for part in _TITLE_PARTS.finditer(title[:300]):
        text = _DATE_AT_END.sub("", part[0].strip(" ,=*")).strip(" ,=*")
        topics, count = topics_of(text), telling_words(text)
        names_the_note = "meta" in topics or is_topic_name(text) or ("handoff" in topics and count < 4)
        # "Probe swap complete" is a report, and no goal.
        is_finished = "done" in topics_of(text.rpartition(" ")[2])
        if count and not names_the_note and not is_finished:
            start = title.index(text, part.start())
            telling.append((start, start + len(text)))
        elif telling and any(map(str.isalnum, part[0])):
            break
    if not telling:
        return None
    start, end = telling[0][0], telling[-1][1]
    if title[start] == "(" and title.find(")", start) == end - 1:
        start, end = start + 1, end - 1
    return (start, end) if telling_words(title[start:end]) >= 2 else None


def telling_words(text: str) -> int:
    """How many words of a title or a file's name say something about the work."""
    spaced = _WORD.findall("".join(" " if is_unspaced(letter) else letter for letter in text.lower()))
    telling = [word for word in spaced if word not in words("title_fillers") and not word[0].isdigit()]
    return len(telling) + sum(is_unspaced(letter) and letter.isalpha() for letter in text) // 3
