"""What a heading or a label says its text is about. The topics are the keys of the `[headings]` tables."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from handover_tui.judge.offline.cues import classify
from handover_tui.judge.offline.lexicon import BREAK, Hit, find, fold, words
from handover_tui.sources.notes.blocks import Section

KINDS = {
    "promised": "constraint",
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
_MOST_CRITERIA = 800
_LONGEST_TITLE = 200
_ALIASES = {"soon": "next", "later": "next", "errors": "open", "lessons": "notes"}
_RECORDS = ("done", "files", "manual", "history")
_VERDICT = re.compile(r"(?: [—–-]{1,2} |: |[(\[（【])([^—–(\[（【:]{1,40})$")
_DATE = re.compile(r"\b20\d\d-\d\d-\d\d")
_NUMBERING = re.compile(r"\W{0,4}(?:\d{1,3}[a-z]?(?:\.\d{1,3}){0,3}[.):、]?|[A-Z][.)]) ")


class Topic(NamedTuple):
    name: str = ""
    why: str = ""
    past: bool = False
    """In an earlier session of a file that stacks several, whose state and plans are stale."""
    subject: bool = False
    """The heading is one item of its parent's list, and the section describes it."""
    hard: bool = False
    with_rules: bool = False
    """The heading also names rules, as "Known issues and gotchas" and "Lessons" do."""
    rank: int = 0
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


def adds_nothing(title: str, goal: str) -> bool:
    """Whether a heading has only the name of its topic, words such as "Handoff", and words of the goal."""
    folded, hits = _hits(title)
    for hit in hits:
        if "…" not in hit.phrase:
            folded = folded[: hit.start] + " " * (hit.end - hit.start) + folded[hit.end :]
    rest = (
        set(folded.split())
        - {BREAK}
        - words("title_fillers")
        - words("heading_fillers")
        - set(fold(goal).split())
    )
    return not rest and len(title) < _LONGEST_TITLE and "`" not in title and "://" not in title


def is_plain_label(label: str) -> bool:
    """One that names a kind or a role and no more, as "Goal" does and "Phase" does not."""
    return "-".join(label.strip("*:：-> ").lower().split()) in words("plain_labels")


def says_nothing(text: str) -> bool:
    """As in "None." or "No known blockers"."""
    empty = any(hit.tag == "empty" and hit.start < 4 for hit in _hits(text[:80])[1])
    return empty or not any(map(str.isalnum, text))


def topic_of_label(label: str) -> str:
    return _first(topics_of(label)) if label and _share(label) > 0.55 else ""


def labelled_topic(label: str, outer: Topic) -> Topic | None:
    """The topic that a label gives its text, if it differs from the section's and can stand there."""
    name = topic_of_label(label)
    if label and not name and outer.name not in _RECORDS:
        name = _last_word_topic(label)
    if name in ("", "reason", outer.name) or (outer.past and name in ("next", "open")):
        return None
    states = ("status", "revision") if outer.name == "next" and outer.rank == 2 else ()
    if outer.name in LISTED and name not in (*LISTED, *states, "done", "meta"):
        return None
    if name == "goal" and outer.name == "notes":
        return None
    if outer.name in _RECORDS and name not in (*LISTED, "meta"):
        return (
            _named(name, "labelled", label, outer.past) if (outer.name, name) == ("done", "tests") else None
        )
    return _named(name, "labelled", label, outer.past)


def _last_word_topic(label: str) -> str:
    """ "Deployment rules" are rules."""
    folded, hits = _hits(label)
    head = folded.find(BREAK, 2)
    names = {_ALIASES.get(hit.tag, hit.tag) for hit in hits if hit.start < head <= hit.end}
    return _first(names & {*LISTED, "goal", "status", "revision"}) if folded.count(" ", 0, head) < 6 else ""


def _named(name: str, how: str, title: str, past: bool) -> Topic:
    if past and name in ("next", "open"):
        name = "history"
    cue = classify(title) if name == "rules" else None
    tags = {hit.tag for hit in _hits(title)[1]}
    hard = name == "prohibitions" or bool(cue and cue.hard)
    why, failing = f'{how} "{_shortened(title)}"', name == "open" and "errors" in tags
    return Topic(
        name,
        why,
        past,
        hard=hard,
        with_rules=bool(tags & {"rules", "lessons"}),
        rank=rank_of(title),
        failing=failing,
    )


def rank_of(title: str) -> int:
    """0 for the steps that come next, 1 for those that are pending, 2 for those of some day."""
    tags = {hit.tag for hit in _hits(title)[1]}
    return 0 if "soon" in tags else 2 if "later" in tags else 1


def _first(topics: set[str]) -> str:
    return next((topic for topic in _ORDER if topic in topics), "")


def _topic_of_heading(title: str) -> str:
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
    if opening in LISTED or (opening == "done" and anywhere == "prohibitions"):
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


def with_topics(sections: list[Section]) -> Iterator[tuple[Section, Topic]]:
    """A section has its heading's topic, or else its parent's."""
    title = title_of(sections)
    stale = _earlier_sessions(sections)
    parents: list[tuple[int, Topic]] = []
    for section in sections:
        if not section.heading or (section is title and _is_only_title(section, sections)):
            yield section, Topic()
            continue
        while parents and parents[-1][0] >= section.heading.level:
            parents.pop()
        parent = parents[-1][1] if parents else Topic()
        name = _topic_of_heading(section.title)
        if name == "done_when" and _specifies(section):
            name = "rules"
        past = parent.past or name == "history" or section in stale
        if parent.name in LISTED and not past and _is_subject(section.title, name):
            topic = parent._replace(past=past, subject=True)
        elif name and not (parent.name in ("done", "files") and name in ("goal", "status", "tests")):
            topic = _named(name, "under", section.title, past)
            if parent.name == topic.name == "next" and topic.rank < 2:
                topic = topic._replace(rank=parent.rank)
        elif not parent.name and not past and _lists_steps(section):
            topic = Topic("next", f'numbered steps under "{_shortened(section.title)}"', rank=2)
        else:
            inherits = parent.name not in ("goal", "status", *LISTED)
            topic = parent._replace(past=past) if inherits else Topic(past=past)
        parents.append((section.heading.level, topic))
        yield section, topic


def _is_only_title(title: Section, sections: list[Section]) -> bool:
    """ "# Next steps" is a topic, unless the note has a lower section for them."""
    if "handoff" in topics_of(title.title) or not is_topic_name(title.title):
        return True
    name = _topic_of_heading(title.title)
    below = (other for other in sections if other.heading and other.heading.level > 1 and other is not title)
    return any(_topic_of_heading(other.title) == name for other in below)


def _lists_steps(section: Section) -> bool:
    """Numbered commands are a plan, unless their heading makes them a recipe: "Adding a shelf"."""
    steps = [block for block in section.blocks if block.numbered]
    commands = sum(step.sentences[0].command is not None for step in steps[:20] if step.sentences)
    recipe = section.title[numbering_end(section.title) :].partition(" ")[0].endswith("ing")
    return commands > 1 and 2 * commands >= len(steps[:20]) and not recipe


def _specifies(section: Section) -> bool:
    """Criteria that are many, or declared binding, are reviewed one by one as rules."""
    cue = classify(section.title)
    return bool(cue and cue.hard) or sum(len(block.text) for block in section.all_blocks()) > _MOST_CRITERIA


def _is_subject(title: str, topic: str) -> bool:
    """ "Fix the test status page" under "Next steps" is a step, whatever words it has."""
    names_more = len(title.partition(": ")[2].split()) > 2 and topic not in ("next", "decisions", "rejected")
    return not topic or (topic != "done" and (_share(title) < 0.5 or names_more))


def title_of(sections: list[Section]) -> Section | None:
    if len(sections) > 1 and len(sections[0].blocks) < 3 and (heading := sections[1].heading):
        levels = [section.heading.level for section in sections[2:] if section.heading]
        if (
            heading.level == 1
            or not _topic_of_heading(heading.text)
            or heading.level < min(levels, default=0)
        ):
            return sections[1]
    return None


def _earlier_sessions(sections: list[Section]) -> set[Section]:
    dated = {
        section: date[0]
        for section in sections
        if (date := _DATE.search(section.title)) and topics_of(section.title) & {"handoff", "status"}
    }
    latest = max(dated.values(), default="")
    return {section for section, date in dated.items() if date < latest}


def _shortened(title: str) -> str:
    title = title.strip("*=:： ")
    return title if len(title) <= 40 else f"{title[:39].rstrip()}…"
