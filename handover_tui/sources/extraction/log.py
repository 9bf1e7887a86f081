"""A draft from an agent's log, in one pass over its turns."""

import re
from collections.abc import Iterable
from itertools import islice

from handover_tui.record.draft import Draft, DraftTask
from handover_tui.sources.extraction import log_cues as cues
from handover_tui.sources.extraction.human import NOT_CHOSEN, add_human, goal_of, is_substantial, opening
from handover_tui.sources.extraction.work import Work
from handover_tui.sources.items import Items, clipped, ends_of, items_under, sentences
from handover_tui.sources.readers.base import Reading, gist
from handover_tui.sources.source import Request
from handover_tui.sources.turns import ASIDE, Turn
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted

_MOST_FROM_HUMAN = 48
_HUMAN_SHARE = 0.45
"""Of the active limit. The rest is for failures, files, to-dos and the record's frame."""
_LONGEST_KEPT = 40_000
_MOST_HEARD = 2_000_000
"""Characters of the human's words that are searched for rules: some 10,000 typed messages."""
_PLAN = "Implement the following plan:"
_OPTION = re.compile(r"\s{0,8}(?:[-*•]|\(?\w[.)]) ")
_PLAN_TITLE = re.compile(r"^# +(?:Plan: )?([^\n]+)", re.MULTILINE)


class _Log:
    def __init__(self) -> None:
        self.work = Work()
        self.said: list[Turn] = []
        self.first: Turn | None = None
        self.reply: Turn | None = None
        self.last_message: Turn | None = None
        """The human's or the agent's, unless a call has been made since."""
        self.summary: Turn | None = None
        self.brief: Turn | None = None
        """A plan or another agent's prompt, which stands in where no human set the task."""
        self.unanswered: Turn | None = None
        self.working = False
        self.taken_back = self.unheard = self._heard = 0

    def read(self, turns: Iterable[Turn]) -> None:
        for turn in turns:
            self.first = self.first or turn
            if turn.kind == "result":
                self.work.see(turn)
            elif turn.kind == "call":
                self.working, self.last_message = True, None
            elif turn.speaker == "agent":
                self.reply, self.last_message, self.unanswered = turn, turn, None
            elif turn.speaker == "human":
                self._hear(turn)
                self.last_message = turn
                if turn.kind != "answer" and is_substantial(turn.text):
                    self.unanswered = turn
            elif turn.kind == "summary":
                self.summary = turn
            elif turn.kind == "rewind":
                self._rewind(turn.arguments["to"], turn.arguments["only"])
            elif turn.tool == ASIDE:
                continue
            elif turn.text.startswith(_PLAN) or not (self.said or self.reply or self.working or self.plan):
                self.brief = turn

    @property
    def plan(self) -> Turn | None:
        return self.brief if self.brief and self.brief.text.startswith(_PLAN) else None

    def _hear(self, turn: Turn) -> None:
        """Past the limit, the middle of the session gives way to its start and its end."""
        # A refused call's arguments can hold a whole file.
        arguments = {"input": gist(turn.arguments)[:200]} if turn.kind == "refusal" else turn.arguments
        if turn.kind == "message" and len(turn.text) < 100 and self.reply and self.reply is self.last_message:
            arguments = {"question": _closing_question(self.reply.text)}
        self.said.append(turn._replace(text=ends_of(turn.text, _LONGEST_KEPT), arguments=arguments))
        self._heard += len(self.said[-1].text) + 50
        if self._heard > _MOST_HEARD:
            quarter = len(self.said) // 4
            del self.said[quarter : 2 * quarter]
            self.unheard += quarter
            self._heard = sum(len(each.text) + 50 for each in self.said)

    def _rewind(self, place: int, only: bool) -> None:
        """Words are taken back. What tools did to the files stays done."""
        later = []
        while self.said and self.said[-1].place >= place:
            later.append(self.said.pop())
        kept = [turn for turn in reversed(later) if only and turn.place != place]
        self.said += kept
        self.unanswered = None
        if not only:
            self.taken_back += len(later)
            self.reply = None if self.reply and self.reply.place >= place else self.reply


def draft_log(turns: Iterable[Turn], reading: Reading, request: Request) -> tuple[Draft, str]:
    """The draft, and the log's latest compaction summary."""
    log, items = _Log(), Items(request)
    log.read(turns)
    if log.first is None and not reading.title:
        raise HandoverError(
            f"{request.name} holds no messages: give the log of a session in which work was done"
        )
    start = log.first.ref if log.first else reading.line(1)
    goal = goal_of(log.said)
    room = int(request.config.limit_act * _HUMAN_SHARE)
    left_out = add_human(items, log.said, goal, request.config.cues, _MOST_FROM_HUMAN, room)
    failures_left_out = log.work.add_failures(items)
    items.move_to_end(NOT_CHOSEN)  # What was tried and failed matters more.
    if log.unanswered:
        items.fact(
            "next_action", f"Not yet answered: {opening(log.unanswered.text, 400)}", log.unanswered.ref
        )
    has_todos = log.work.add_next_actions(items)
    if log.reply:
        _add_reply(items, log.reply)
    if log.reply and log.reply is log.last_message and not has_todos:
        _add_what_the_reply_leaves(items, log.reply)
    if log.brief and not goal and not log.plan and not log.brief.text.startswith(("<", "Caveat:")):
        items.fact(
            "status", f"The agent's brief, not from a human: {opening(log.brief.text, 200)}", log.brief.ref
        )
    log.work.add_state(items, reading)
    if reading.branch:
        items.fact("revision", f"branch {clipped(reading.branch, 200)}", start)
    items.transcript(reading, start)
    for turn, what in (
        (log.plan if goal else log.brief, "the agent's brief"),
        (log.summary, "the latest compaction summary"),
    ):
        if turn:
            items.background(ends_of(turn.text), turn.ref, f"{what}, written by a model")
    for count, one, several, fate in (
        (log.taken_back, "message was", "messages were", "taken back by a rewind, and left out"),
        (left_out, "likely rule or decision is", "likely rules or decisions are", "only in the background"),
        (log.unheard, "message was", "messages were", "not searched for rules: there were too many"),
        (failures_left_out, "earlier failure is", "earlier failures are", "only in the log"),
    ):
        if count:
            reading.notices.append(f"{counted(count, one, several)} {fate}")
    text, why = _goal(goal, log.plan, reading)
    project = re.split(r"[/\\]", reading.folder.rstrip("/\\"))[-1]
    task = DraftTask(task_id=clipped(project, 80) or request.stem, goal=text)
    return items.draft(task, why), log.summary.text if log.summary else ""


def _goal(asked: Turn | None, plan: Turn | None, reading: Reading) -> tuple[str, str]:
    title = _PLAN_TITLE.search(plan.text, 0, 500) if plan else None
    if plan and title and (asked is None or plan.place < asked.place) and not _is_request(asked):
        return clipped(title[1], 200), f"the title of the agent's plan, at {plan.ref}"
    if asked:
        return opening(asked.text), f"the human's first request, at {asked.ref}"
    if reading.title.strip():
        return clipped(reading.title, 200), "the session's title: no human speaks in this log"
    return f"Continue the work in {reading.name}", "no human speaks in this log"


def _is_request(turn: Turn | None) -> bool:
    return turn is not None and is_substantial(turn.text)


def _closing_question(reply: str) -> str:
    """A question in the last lines, where only its options may follow it."""
    end = reply[-1200:]
    if "?" not in end:
        return ""
    lines = [line for line in end.replace("**", "").split("\n") if line.strip()]
    prose = next((line for line in reversed(lines) if not _OPTION.match(line)), "")
    return clipped(next((each for each in sentences(prose) if each.endswith("?")), ""), 200)


def _add_what_the_reply_leaves(items: Items, reply: Turn) -> None:
    question = _closing_question(reply.text)
    if question and not cues.PLEASANTRY(question):
        items.fact("next_action", f"Answer the agent: {question}", reply.ref)
    for step in islice(items_under(cues.NEXT_FOLLOWS, reply.text[-6000:]), 8):
        items.fact("next_action", clipped(step.replace("**", ""), 300), reply.ref)


def _add_reply(items: Items, reply: Turn) -> None:
    said = [
        sentence.replace("**", "")
        for sentence in sentences(reply.text[:6000])
        if not sentence.startswith(("#", "`" * 3, "|")) and not reply.text.startswith("{")
    ]
    # "Done." alone tells nothing.
    start = " ".join(said[: 1 if said and len(said[0].split()) > 5 and said[0][-1] != ":" else 2])
    if start:
        items.fact("status", f"Agent's last word: {clipped(start, 300)}", reply.ref)
    if reply.text.strip() != start:
        items.background(ends_of(reply.text), reply.ref, "the agent's last message")
    for sentence in [sentence for sentence in said if cues.PROMISE(sentence)][:2]:
        items.promise(clipped(sentence, 300), reply.ref, "the agent named an amount or a date")
