"""What is asked of `load`, and what it gives."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from handover_tui.judge.protocol import Judge, Verdict
from handover_tui.record.draft import Draft, DraftBudget
from handover_tui.record.reading import CheckedRecord
from handover_tui.sources.turns import Turn
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line
from handover_tui.text.passages import Passage
from handover_tui.text.secrets import Secret

SourceKind = Literal["draft", "record", "note", "log", "support"]
Progress = Callable[[float], None]

_MOST_LISTED = 20
_LINES = re.compile(r":(\d{1,9})(?:-(\d{1,9}))?")


@dataclass(frozen=True)
class Request:
    """The arguments of `load`, as every reader gets them."""

    name: str
    path: Path | None
    format_name: str | None
    pick: str | None
    store: Path | None
    config: Config
    judge: Judge
    progress: Progress | None = None
    as_support: bool = False

    @property
    def budget(self) -> DraftBudget:
        return DraftBudget(limit_act=self.config.limit_act, limit_tot=self.config.limit_tot)

    @property
    def stem(self) -> str:
        return self.name.lstrip(".").partition(".")[0] or "handoff"

    def mismatch(self, what: str) -> HandoverError:
        return HandoverError(f"{self.name} is not {what}: leave --from out, and the format is detected")

    def choose(self, titles: Sequence[str]) -> int:
        """The index of the conversation that `pick` names: by number, `last`, or words of its title."""
        if self.pick is None:
            if len(titles) == 1:
                return 0
            raise SeveralConversationsError(f"{self.name} holds {len(titles):,} conversations", titles)
        pick = self.pick.strip().lower()
        if pick == "last":
            return len(titles) - 1
        if pick.isdecimal() and len(pick) < 10 and 1 <= int(pick) <= len(titles):
            return int(pick) - 1
        # A small number is a place in the list, even if it is out of range.
        by_title = not (pick.isdecimal() and len(pick) < 4)
        matches = [index for index, title in enumerate(titles) if by_title and pick in title.lower()]
        if len(matches) == 1:
            return matches[0]
        problem = f"`{one_line(self.pick, 40)}` matches {len(matches) or 'none'} of the conversations"
        raise SeveralConversationsError(f"{problem} in {self.name}", titles, matches)


class SeveralConversationsError(HandoverError):
    """`choices[n - 1]` is the title of the conversation that `pick=str(n)` reads."""

    def __init__(self, problem: str, choices: Sequence[str], matches: Sequence[int] = ()) -> None:
        self.choices = tuple(choices)
        listed = matches or range(len(choices))
        lines = [f"{problem}; choose one with --pick NUMBER, --pick last, or words of its title:"]
        if len(listed) > _MOST_LISTED:
            lines.append(f"  ({len(listed) - _MOST_LISTED:,} before these)")
        lines += [f"{index + 1:>4}  {one_line(choices[index], 70)}" for index in listed[-_MOST_LISTED:]]
        super().__init__("\n".join(lines))


class Drafted(NamedTuple):
    """A draft, with the passages that it was built from and the judge's verdict on each."""

    draft: Draft
    passages: Sequence[Passage] = ()
    verdicts: Sequence[Verdict] = ()


class ExcerptLine(NamedTuple):
    label: str
    """A line number, or a speaker."""
    text: str
    quoted: bool
    """Whether the item came from this line, or it is only context."""


class Conversation(Protocol):
    """What a log or chat keeps, so that it can be read again."""

    def turns(self) -> Iterator[Turn]: ...

    def excerpt(self, ref: str, context: int) -> list[ExcerptLine]: ...


@dataclass(frozen=True)
class _Before:
    whole: Conversation
    end: Turn

    def turns(self) -> Iterator[Turn]:
        return takewhile(lambda turn: turn != self.end, self.whole.turns())

    def excerpt(self, ref: str, context: int) -> list[ExcerptLine]:
        return self.whole.excerpt(ref, context)


@dataclass(frozen=True)
class Source:
    name: str
    format_name: str
    draft: Draft
    """Items may lack ids, which are given out once an earlier hop's are known."""
    path: Path | None = None
    text: str = ""
    """A note's decoded text, which line references point into."""
    record: CheckedRecord | None = None
    """Set when the file is a record; `draft` then reopens it as the same hop."""
    notices: tuple[str, ...] = ()
    """What the person should hear about the reading, such as a count of skipped lines."""
    kind: SourceKind = "note"
    conversation: Conversation | None = None
    picked: str = ""
    """The conversation's number, if the file holds several."""
    summaries: Sequence[Turn] = ()
    """A log's compaction summaries, in order."""
    starts_mid_session: bool = False
    """The log lacks the start of its session, so what it does not show may still have happened."""
    unread: tuple[str, ...] = ()
    """A sentence on each part that may hold a rule and was not read. They are among the notices too."""
    passages: Sequence[Passage] = ()
    """What the judge was shown; of a draft or record, one for each item.

    A log's leave out the bulk of the work: `passages_of(source.turns())` streams everything.
    """
    verdicts: Sequence[Verdict] = ()
    """One for each passage, or none where no judge was asked."""
    secrets: Sequence[Secret] = field(default=(), repr=False)
    """Those found in the source before it was cut, so that their pieces can be hidden too."""
    redraft: "Callable[[Conversation, Judge | None], Source] | None" = field(
        default=None, compare=False, repr=False
    )
    """Drafts a part of a log as the whole was drafted."""

    @property
    def summary(self) -> str:
        """The text of a log's latest compaction summary, if it has one."""
        return self.summaries[-1].text if self.summaries else ""

    def before(self, summary: Turn, judge: Judge | None = None) -> "Source":
        """The log as it stood when one of its summaries was written. The judge is asked again."""
        assert self.conversation and self.redraft
        return self.redraft(_Before(self.conversation, summary), judge)

    def turns(self) -> Iterator[Turn]:
        """A log's or chat's turns, streamed again from a large file; none for other inputs."""
        return self.conversation.turns() if self.conversation else iter(())

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def excerpt(self, ref: str, context: int = 2) -> list[ExcerptLine]:
        """The passage that `ref` points at, with its surroundings; empty if it is not in this file."""
        if self.conversation:
            return self.conversation.excerpt(ref, context)
        match = _LINES.fullmatch(ref.removeprefix(self.name)) if ref.startswith(self.name) else None
        if not match or not self.text:
            return []
        first, last = int(match[1]), int(match[2] or match[1])
        shown = range(max(1, first - context), min(len(self._lines), last + context) + 1)
        return [ExcerptLine(str(line), self._lines[line - 1], first <= line <= last) for line in shown]
