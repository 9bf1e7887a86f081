"""A chat pasted as text, or a call's transcript: speakers by role or by name, with or without times."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from handover_tui.sources.readers.base import Reader, Reading
from handover_tui.sources.readers.chat_roles import CUSTOMER_WORDS, Message, as_typed, role_named, with_roles
from handover_tui.sources.turns import Turn

_ZONE = r"Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|[A-Z]{1,2}[SD]?T)"
_TIME = rf"\d\d?[:.]\d\d(?::\d\d)?(?:[.,]\d{{1,6}})?(?:\s?[AaPp]\.? ?[Mm]\b\.?)?(?:{_ZONE})?"
_WORD = r"[A-Z][a-z]{2,8}"
_DATE = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|Today|Yesterday"
    rf"|(?:{_WORD},? )?(?:{_WORD}\.? \d\d?|\d\d? {_WORD})(?:,? \d{{4}})?"
)
_STAMP = rf"[\[(]?(?:(?:{_DATE})(?:,? | at |T))?{_TIME}(?:, (?:{_DATE}))?[\])]?"
_NAME = (
    r"(?P<name>(?:~ ?)?(?:[^\W\d_][\w.'’@&-]{0,39}(?: [\w.'’#&-]{1,30}){0,4}?|\+\d[\d ()-]{6,20}\d)"
    r"(?: ?[(\[][^()\[\]\d\n][^()\[\]\n]{0,39}[)\]])?)"
)
_MARKS = r"[*_]{0,2}"
_COLON = rf"(?: said)?{_MARKS} ?[:：](?!//){_MARKS}"
_GAP = r"(?:,? {1,3}|\t| [-–·•|] )"
_START = r"[ >*_-]{0,6}"
# These are compiled on first use: they take milliseconds, and most notes are told by their headings.
_STAMPED = (
    rf"{_START}{_STAMP}[ \t]*(?:[-–|] )?{_MARKS}{_NAME}(?:{_COLON}|{_MARKS}\s*$)",
    rf"{_START}{_NAME}{_MARKS}{_GAP}{_STAMP}(?:{_COLON}|{_MARKS}\s*$|(?<=[\])]) )",
)
_PLAIN = rf"{_START}(?:\[[^\[\]\n]{{1,40}}\] )?{_MARKS}{_NAME}{_COLON}"
_ALONE = rf"{_START}{_NAME}{_MARKS}\s*$"
_EVENT = re.compile(r"\s*(?:\*\*\* .* \*\*\*|--- .* ---)\s*$")
_TIMED_EVENT = rf"{_START}{_STAMP} "
_NO_SPEECH = rf"\s*(?:{_STAMP}|WEBVTT.*|[\d:.,]+ --> [\d:.,]+.*)\s*"
_VOICE = re.compile(r"^<v(?:\.\w+)* ([^<>\n]{1,60})>|</v>", re.MULTILINE)
_CUE_NUMBER = re.compile(r"^[\w/-]{1,60}(?=\n[\d:.,]+ --> )", re.MULTILINE)
# What stands before a colon in a form, a note or a program's log, and is nobody's name.
_FIELDS = frozenset(
    """
    id number no name date time email phone address status total amount price refund order ticket
    subject reason note notes option step item reference ref url department started ended duration
    rating tags goal next decision rule todo done tried problem fix issue summary result cause question
    answer q a info warn warning error debug trace example input output before after file update edit ps
    payment
    """.split()
)
_HEADER_LINES, _HEADER_LINES_WITH_TIMES = 8, 24
_SAMPLED = 20_000
_MOST_NAMES = 6


class _Label(NamedTuple):
    name: str
    end: int
    stamped: bool


def _lines(text: str) -> list[str]:
    """Without subtitles' markup and lines that hold only a time. Lines keep their numbers."""
    text = as_typed(text)
    if " --> " in text:
        text = _VOICE.sub(lambda match: f"{match[1]}: " if match[1] else "", _CUE_NUMBER.sub("", text))
    return ["" if len(line) < 120 and re.fullmatch(_NO_SPEECH, line) else line for line in text.split("\n")]


def _is_field(name: str) -> bool:
    words = re.findall(r"[^\W\d_]+", name.partition("(")[0].lower())
    # `Answer Bot` speaks, and `Customer ID` does not.
    return not _FIELDS.isdisjoint(words[-1:] if role_named(name) else words)


def _is_role(name: str) -> bool:
    """`Agent`, `Visitor 12` and `Answer Bot` are labels; `Tell the agent` is not."""
    words = name.partition("(")[0].split()
    return bool(role_named(name)) and (
        len(words) < 3 or not any(word.islower() and word != "from" for word in words)
    )


def _label(line: str) -> _Label | None:
    head = line[:200]
    for pattern in (*_STAMPED, _PLAIN):
        if (match := re.match(pattern, head)) and not _is_field(match["name"]):
            return _Label(match["name"].lstrip("~ "), match.end(), pattern is not _PLAIN)
    return None


def _labels(lines: Sequence[str]) -> dict[int, _Label]:
    """The lines that start a turn, in whichever style most of them have."""
    found = {index: label for index, line in enumerate(lines) if line and (label := _label(line))}
    counts = Counter(label.name for label in found.values())
    # With no colon, "10:02 Ann" starts a turn and "10:02 Ann left" does not.
    stamped = {
        index: label
        for index, label in found.items()
        if label.stamped
        and (lines[index][label.end :].strip() or counts[label.name] > 1 or _looks_like_name(label.name))
    }
    if len(stamped) > 1:
        first = min(stamped)
        return {
            index: label
            for index, label in found.items()
            if index in stamped or (index > first and _is_role(label.name))
        }
    one_a_line = len(found) >= 0.9 * sum(bool(line.strip()) for line in lines)
    plain = {
        index: label
        for index, label in found.items()
        if _is_role(label.name) or (_looks_like_name(label.name) and (one_a_line or counts[label.name] > 1))
    }
    return plain if len({label.name for label in plain.values()}) > 1 else _names_alone(lines)


def _looks_like_name(name: str) -> bool:
    words = name.partition("(")[0].split()
    return len(words) < 4 and not any(word.islower() for word in words[len(words) == 1 :])


def _names_alone(lines: Sequence[str]) -> dict[int, _Label]:
    """A widget puts the name on a line above the message."""
    names = {
        index: match["name"]
        for index, line in enumerate(lines)
        if len(line) < 60 and (match := re.match(_ALONE, line))
    }
    counts = Counter(names.values())
    return {
        index: _Label(name, len(lines[index]), False)
        for index, name in names.items()
        if _looks_like_name(name)
        and name[-1] != "."
        and not _is_field(name)
        and (counts[name] > 1 or _is_role(name))
    }


def is_chat(text: str) -> bool:
    """Two sides take turns, from near the top, and no heading follows: a note may quote a chat."""
    head = text[:_SAMPLED]
    if head.count("\n#") > 4:
        return False
    lines = [line for line in _lines(head) if line.strip()]
    labels = _labels(lines)
    names = [label.name for label in labels.values()]
    if len(set(names)) < 2:
        return False
    first, last, stamped = min(labels), max(labels), next(iter(labels.values())).stamped
    headings = sum(line.startswith("#") for line in lines[:first] + lines[last:])
    if first >= (_HEADER_LINES_WITH_TIMES if stamped else _HEADER_LINES) or headings > 1:
        return False
    if any(line[0] == "#" for line in lines[last:]):
        return False
    roles = {role_named(name) for name in names}
    if {"human", "agent"} <= roles:
        # `Customer: Ann` above `Agent: Bo` is the head of a form.
        return len(labels) > 3 or len(lines) - first * stamped <= 2 * len(labels)
    if len(set(names)) > _MOST_NAMES or any(line[0] == "#" for line in lines[first:]):
        return False
    switches = sum(one != other for one, other in pairwise(names))
    has_role = not roles.isdisjoint(("human", "agent"))
    comes_back = switches >= len(set(names)) and len(lines) - first <= 6 * len(labels)
    if stamped:
        return comes_back or (has_role and len(lines) - first <= 2 * len(labels))
    return (comes_back and (has_role or switches > 2)) or (has_role and len(labels) == len(lines))


def messages_in(text: str, reading: Reading) -> Iterator[Message]:
    lines = _lines(text)
    labels = _labels(lines)
    timed = any(label.stamped for label in labels.values())
    starts = {0: _Label("system", 0, False)}
    for index, line in enumerate(lines):
        if index in labels:
            starts[index] = labels[index]
        elif len(line) < 200 and (_EVENT.match(line) or (timed and re.match(_TIMED_EVENT, line))):
            # Such as somebody's joining. The line under a name alone is that speaker's.
            above = labels.get(index - 1)
            if above is None or lines[index - 1][above.end :].strip():
                starts[index] = _Label("system", 0, False)
    for first, end in pairwise([*starts, len(lines)]):
        label = starts[first]
        words = "\n".join([lines[first][label.end :], *lines[first + 1 : end]]).rstrip()
        yield Message(label.name, words, reading.line(first + 1, first + 1 + words.count("\n")))


def unfolded(messages: Sequence[Message], reading: Reading) -> list[Message]:
    """Desks store a whole chat inside one comment. This gives its turns, each with the comment's place."""
    found: list[Message] = []
    for message in messages:
        if not message.private and message.text.count("\n") and is_chat(message.text):
            found += [each._replace(ref=message.ref) for each in messages_in(message.text, reading)]
        else:
            found.append(message)
    return found


def _turns(text: str, reading: Reading) -> Iterator[Turn]:
    return with_roles(list(messages_in(text, reading)), reading)


def _has_customer(text: str) -> bool:
    names = {label.name.lower() for label in _labels(_lines(text[:_SAMPLED])).values()}
    return any(not CUSTOMER_WORDS.isdisjoint(re.findall(r"\w+", name)) for name in names)


READERS = (
    Reader("support-chat", "text", lambda text: is_chat(text) and _has_customer(text), _turns, "support"),
    Reader("chat", "text", is_chat, _turns, None),
)
