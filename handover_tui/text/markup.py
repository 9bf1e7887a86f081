"""Markdown within one line: bold type, and the label that a line opens with."""

import re
from typing import NamedTuple

_LABEL = re.compile(
    r"\W{0,3}?(?:\*\*(?P<bold>[^*]{1,120}?)(?:[:：]\*\*|\*\* ?(?:[:：]|[—–-] |$))"
    r"|(?P<plain>\w[^:：`*.,;!?。、，]{0,40}?) ?(?::(?= |$)|：)|【(?P<bracket>[^】]{1,20})】) ?"
)
_STARS = re.compile(r"`[^`\n]{1,400}`|\*\*")


class Labelled(NamedTuple):
    label: str
    body: str


def split_label(text: str) -> Labelled:
    """`**Status:** done` and `Status: done` both have the label `Status`."""
    match = _LABEL.match(text)
    if not match:
        return Labelled("", text)
    return Labelled(match["bold"] or match["plain"] or match["bracket"], text[match.end() :])


def leads_in(text: str) -> bool:
    """Whether a text announces what follows it: it ends in a colon, or is only a label."""
    return text.rstrip("*_ ").endswith((":", "：")) or not split_label(text).body


def bold_marks(text: str) -> list[int]:
    """Where each `**` stands that opens or closes bold type. Those of `**kwargs` and `src/**` do neither."""
    marks: list[int] = []
    opening = None
    for stars in _STARS.finditer(text) if "**" in text else ():
        before, after = text[max(0, stars.start() - 1) : stars.start()], text[stars.end() : stars.end() + 1]
        if stars[0] != "**":
            continue
        if opening is not None and before.strip() and not (before == "/" and after in ("/", "")):
            marks += [opening, stars.start()]
            opening = None
        elif after.strip() and "/" not in (before, after) and not (before.isascii() and before.isalnum()):
            opening = stars.start()
    return marks


def without_marks(text: str, marks: list[int]) -> str:
    """The text less the `**` at each of these places."""
    starts, ends = [0, *(mark + 2 for mark in marks)], [*marks, len(text)]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def without_bold(text: str) -> str:
    return without_marks(text, bold_marks(text))
