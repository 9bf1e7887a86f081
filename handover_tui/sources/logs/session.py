"""The little of a log that a draft can come from, gathered in one pass and in bounded memory."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from handover_tui.sources.items import clipped, ends_of
from handover_tui.sources.logs.work import Failure, Work
from handover_tui.sources.readers.base import gist
from handover_tui.sources.turns import ASIDE, Turn
from handover_tui.text.secrets import Secret, find_secrets
from handover_tui.text.sentences import sentences

MOST_FAILURES = 10
_MOST_HEARD = 4_000_000
"""Characters of the human's words that are searched for rules: some 20,000 typed messages."""
_MOST_REMARKS = 100
_LONGEST_REMARK = 240
_LONGEST_REPLY = 12_000
_MID_RUN = "mid-run"
"""As the `tool` of an agent's message: it did not end the agent's turn."""
_PLAN = "Implement the following plan:"
_OPTION = re.compile(r"\s{0,8}(?:[-*•]|\(?\w[.)]) ")
_CHOICE = re.compile(
    r"(?i:\boption |\bapproach )#?([A-Fa-f1-9])\b|^([A-Fa-f1-9])[.)]?$"
    r"|(?<![\w'])#?([B-F1-9]|A(?! \w))[.),]?(?= |$)"
)


class _Said(NamedTuple):
    at: int
    """Its position among the log's turns."""
    turn: Turn
    remark: Turn | None
    """What the agent had said last."""
    remark_at: int


class Session:
    def __init__(self, turns: Iterable[Turn]) -> None:
        self.work = Work()
        self.first: Turn | None = None
        self.reply: Turn | None = None
        """The agent's last message."""
        self.ends_with_reply = False
        self.summaries: list[Turn] = []
        self.brief: Turn | None = None
        """A plan or another agent's prompt, which stands in where no human set the task."""
        self.unanswered = 0
        """How many of the human's last turns the agent has not acted on."""
        self.lacks_start = False
        self.taken_back = self.unheard = 0
        self._secrets: list[Secret] = []
        self._said: list[_Said] = []
        self._went_on = False
        """Whether calls have followed the agent's last message."""
        self._heard = self._reply_at = self._summary_at = 0
        self._read(turns)

    @property
    def said(self) -> list[Turn]:
        """The human's turns, less those that were taken back."""
        return [each.turn for each in self._said]

    @property
    def plan(self) -> Turn | None:
        return self.brief if self.brief and self.brief.text.startswith(_PLAN) else None

    def secrets(self) -> list[Secret]:
        """Those in whatever a draft may quote, found before it is cut."""
        turns = [each for each in (self.reply, self.brief, *self.summaries[-1:]) if each]
        texts = [*(turn.text for turn in turns), *self.work.quotable()]
        return [
            *self._secrets,
            *self.work.secrets,
            *(secret for text in texts for secret in find_secrets(text)),
        ]

    def to_judge(self, failures: list[Failure]) -> list[Turn]:
        """The turns to label, in the log's order."""
        # A loop can send one prompt thousands of times. Its last place counts, unless it opened the session.
        distinct = {(each.turn.text, each.turn.question): each for each in self._said}
        said = sorted([*self._said[:1], *distinct.values()], key=lambda each: each.at)
        placed: dict[float, Turn] = {each.at: each.turn for each in said}
        remarks: dict[float, Turn] = {}
        for failure in failures:
            placed[failure.at], placed[failure.at + 0.1] = failure.turns()
            if failure.remark:
                remarks[failure.remark_at] = failure.remark._replace(tool=_MID_RUN)
        remarks |= {each.remark_at: each.remark for each in reversed(said[-_MOST_REMARKS:]) if each.remark}
        placed |= {at: remark._replace(text=_opening_line(remark.text)) for at, remark in remarks.items()}
        if self.reply:
            text = ends_of(self.reply.text, _LONGEST_REPLY)
            placed[self._reply_at] = self.reply._replace(text=text, tool=_MID_RUN if self._went_on else "")
        if self.summaries:
            placed[self._summary_at] = self.summaries[-1]
        return [placed[at] for at in sorted(placed)]

    def _read(self, turns: Iterable[Turn]) -> None:
        has_begun = False
        for at, turn in enumerate(turns):
            self.first = self.first or turn
            if turn.kind == "result":
                self.work.see(turn, at)
            elif turn.kind == "call":
                has_begun, self.ends_with_reply, self.unanswered = True, False, 0
                self._went_on = True
            elif turn.speaker == "agent":
                self.work.hear(turn, at)
                self.reply, self._reply_at, self._went_on = turn, at, False
                has_begun, self.ends_with_reply, self.unanswered = True, True, 0
            elif turn.speaker == "human":
                self._hear(turn, at)
                self.ends_with_reply = False
                self.unanswered += turn.kind != "answer"
            elif turn.kind == "summary":
                self.summaries.append(turn)
                self._summary_at = at
                self.lacks_start |= not has_begun and not any(each.turn.text for each in self._said[1:])
            elif turn.kind == "rewind":
                self._rewind(turn)
            elif turn.tool == ASIDE:
                continue
            elif turn.text.startswith(_PLAN) or not (self._said or has_begun or self.plan):
                self.brief = turn

    def _hear(self, turn: Turn, at: int) -> None:
        """Past the limit, the middle of the session gives way to its start and its end."""
        remark = self.reply if self.reply and self.ends_with_reply else None
        self._secrets += find_secrets(turn.text)
        if turn.kind == "refusal":  # A refused call's arguments can hold a whole file.
            self._secrets += find_secrets(gist(turn.arguments)[:800])
            turn = turn._replace(arguments={"input": clipped(gist(turn.arguments), 200)})
        elif turn.kind == "message" and remark:
            asked = {
                "question": _closing_question(remark.text),
                "chosen": _chosen_option(remark.text, turn.text),
            }
            turn = turn._replace(arguments=asked)
            if asked["chosen"] or asked["question"].endswith("…"):
                self._secrets += find_secrets(remark.text[-_LONGEST_REPLY:])
        if len(turn.text) > _MOST_HEARD // 2:
            turn = turn._replace(text=ends_of(turn.text, _MOST_HEARD // 4))
            self.unheard += 1
        if last := self.reply:
            last = last._replace(
                text=last.text[: 2 * _LONGEST_REMARK], tool=_MID_RUN if self._went_on else ""
            )
        self._said.append(_Said(at, turn, last, self._reply_at))
        self._heard += len(turn.text) + 50
        while self._heard > _MOST_HEARD:
            quarter = max(1, len(self._said) // 4)
            del self._said[quarter : 2 * quarter]
            self.unheard += quarter
            self._heard = sum(len(each.turn.text) + 50 for each in self._said)

    def _rewind(self, rewind: Turn) -> None:
        """Words are taken back. What tools did to the files stays done."""
        place, only, file = rewind.arguments["to"], rewind.arguments["only"], rewind.ref.rpartition(":")[0]

        def is_later(turn: Turn) -> bool:
            return turn.place >= place and turn.ref.rpartition(":")[0] == file

        later = []
        while self._said and is_later(self._said[-1].turn):
            later.append(self._said.pop())
        self.unanswered = 0
        if only:
            self._said += [each for each in reversed(later) if each.turn.place != place]
            return
        self.taken_back += max(1, len(later))  # One that was queued first has gone already.
        if self.reply and is_later(self.reply):
            self.reply, self.ends_with_reply = None, False
        while self.summaries and is_later(self.summaries[-1]):
            self.summaries.pop()
            self._summary_at = -1


def _opening_line(text: str) -> str:
    """A remark's first line, and its second if the first is only a word or two. No word is cut."""
    end = text.find("\n", 30, _LONGEST_REMARK)
    if end < 0 and len(text) > _LONGEST_REMARK:
        end = max(0, text.rfind(" ", 0, _LONGEST_REMARK))
    return text if end < 0 else text[:end]


def _closing_question(reply: str) -> str:
    """A question in the last lines, where only its options may follow it."""
    end = reply[-1200:]
    if "?" not in end:
        return ""
    lines = [line for line in end.replace("**", "").split("\n") if line.strip()]
    prose = next((line for line in reversed(lines) if not _OPTION.match(line)), "")
    return clipped(next((each for each in sentences(prose) if each.endswith("?")), ""), 200)


def _chosen_option(reply: str, answer: str) -> str:
    """The line of the agent's reply that an answer such as "B" or "let's do 2" names, if only one fits."""
    choice = _CHOICE.search(answer[:60].partition("\n")[0]) if "\n" in reply else None
    if not choice:
        return ""
    mark = choice[choice.lastindex or 0]
    option = rf"(?im)^[ #>-]{{0,8}}(?:option |approach )?\(?{mark}[.):] .+"
    found = re.findall(option, reply[-6000:].replace("**", ""))
    return clipped(found[0].lstrip(" #>-"), 160) if len(found) == 1 else ""
