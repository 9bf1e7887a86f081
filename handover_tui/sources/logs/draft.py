"""A draft from an agent's log.

One pass over the turns keeps the little that a draft can come from. The judge labels that, once, and the
draft is built from its verdicts. Code alone decides who spoke, so that only the human's words can bind.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from handover_tui.judge.protocol import LIKELY, Verdict
from handover_tui.record.draft import DraftTask
from handover_tui.record.vocabulary import KINDS
from handover_tui.sources.items import Items, clipped, ends_of
from handover_tui.sources.logs.work import Failure, Work
from handover_tui.sources.readers.base import Reading, gist, string
from handover_tui.sources.source import Drafted, Request
from handover_tui.sources.turns import ASIDE, Turn, passages_of
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted
from handover_tui.text.passages import Passage
from handover_tui.text.sentences import sentences

_MOST_FAILURES, _MOST_ERRORS, _MOST_DECLINED, _MOST_STEPS = 10, 3, 6, 8
_LONGEST_GOAL = _LONGEST_STATEMENT = 600
_TERSE = 8
"""A reply of so few words makes no sense without what it replies to."""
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
    """What is kept of a log as it streams by."""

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
        self.unanswered = 0
        """How many of the human's last turns the agent has not replied to."""
        self.summaries: list[Turn] = []
        self.working = self.lacks_start = False
        self.taken_back = self.unheard = self._heard = 0

    def read(self, turns: Iterable[Turn]) -> None:
        for turn in turns:
            self.first = self.first or turn
            if turn.kind == "result":
                self.work.see(turn)
            elif turn.kind == "call":
                self.working, self.last_message = True, None
            elif turn.speaker == "agent":
                self.reply, self.last_message, self.unanswered = turn, turn, 0
            elif turn.speaker == "human":
                self._hear(turn)
                self.last_message = turn
                self.unanswered += turn.kind != "answer"
            elif turn.kind == "summary":
                self.summary = turn
                self.summaries.append(turn)
                self.lacks_start |= not (self.working or self.reply)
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
        self.unanswered = 0
        if not only:
            self.taken_back += len(later)
            self.reply = None if self.reply and self.reply.place >= place else self.reply


@dataclass
class _Pick:
    """A labelled passage, with those that the judge joined to it."""

    turn: Turn
    verdict: Verdict
    parts: list[Passage]
    words: list[str]
    reasons: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return clipped(" ".join(self.words), _LONGEST_STATEMENT)


def draft_log(turns: Iterable[Turn], reading: Reading, request: Request) -> Drafted:
    log, items = _Log(), Items(request)
    log.read(turns)
    if log.first is None and not reading.title:
        raise HandoverError(
            f"{request.name} holds no messages: give the log of a session in which work was done"
        )
    reading.summaries, reading.lacks_start = log.summaries, reading.lacks_start or log.lacks_start
    failures = log.work.standing_failures()
    shown = _to_judge(log, failures[:_MOST_FAILURES])
    passages = list(passages_of(shown))
    verdicts = request.judge.label(passages, "log")
    picks = _picks(shown, passages, verdicts)
    human = [pick for pick in picks if pick.turn.speaker == "human"]

    goal = _goal_turn(human, log.said)
    left_out = _add_binding(items, human, goal, int(request.config.limit_act * _HUMAN_SHARE))
    _add_failures(items, picks, failures)
    _add_declined(items, log.said)
    _add_next_actions(items, log, picks)
    _add_reply(items, log.reply, picks)
    if log.brief and not goal and not log.plan and not log.brief.text.startswith(("<", "Caveat:")):
        brief = f"The agent's brief, not from a human: {_opening(log.brief, 200)}"
        items.fact("status", brief, log.brief.ref)
    log.work.add_state(items, reading)
    start = log.first.ref if log.first else reading.line(1)
    if reading.branch:
        items.fact("revision", f"branch {clipped(reading.branch, 200)}", start)
    items.transcript(reading, start)
    _add_background(items, log, has_goal=goal is not None)

    for count, one, several, fate in (
        (log.taken_back, "message was", "messages were", "taken back by a rewind, and left out"),
        (left_out, "likely rule or decision is", "likely rules or decisions are", "only in the background"),
        (log.unheard, "message was", "messages were", "not searched for rules: there were too many"),
        (len(failures[_MOST_FAILURES:]), "earlier failure is", "earlier failures are", "only in the log"),
    ):
        if count:
            reading.notices.append(f"{counted(count, one, several)} {fate}")
    text, why = _goal(goal, any(pick.turn is goal for pick in human), log.plan, reading)
    project = re.split(r"[/\\]", reading.folder.rstrip("/\\"))[-1]
    task = DraftTask(task_id=clipped(project, 80) or request.stem, goal=text)
    return Drafted(items.draft(task, why), passages, verdicts)


def _to_judge(log: _Log, failures: list[Failure]) -> list[Turn]:
    """In the log's order, and each wording once: a loop can send one prompt thousands of times."""
    distinct: dict[tuple[str, str], Turn] = {}
    for turn in log.said:
        distinct.setdefault((turn.text, turn.question), turn)
    turns = [*distinct.values(), *(turn for failure in failures for turn in failure.turns())]
    if log.reply and not log.reply.text.startswith("{"):
        turns.append(log.reply._replace(text=ends_of(log.reply.text, 12_000)))
    return turns


def _picks(turns: list[Turn], passages: Sequence[Passage], verdicts: Sequence[Verdict]) -> list[_Pick]:
    """What the judge singled out and found to hold. Nothing is joined across turns."""
    picks: list[_Pick] = []
    pick_at: dict[int | None, _Pick] = {}
    for position, (passage, verdict) in enumerate(zip(passages, verdicts, strict=True)):
        turn, words = turns[passage.block], passage.text[slice(*verdict.span or (None,))]
        pick = pick_at.get(verdict.continues)
        if pick and pick.turn is turn:
            pick.parts.append(passage)
            (pick.reasons if verdict.is_reason else pick.words).append(words)
        elif verdict.label != "background" and verdict.holds:
            context = [passages[at] for at in sorted(verdict.context) if at < position]
            scope = [each.text for each in context if each.block == passage.block]
            pick = _Pick(turn, verdict, [passage], [*scope, words])
            picks.append(pick)
        else:
            continue
        pick_at[position] = pick
    return picks


def _goal_turn(human: list[_Pick], said: list[Turn]) -> Turn | None:
    """The request that the judge is surest of, the latest among equals; else the first thing typed."""
    if requests := [pick for pick in reversed(human) if pick.verdict.label == "goal"]:
        best = max(requests, key=lambda pick: pick.verdict.confidence)
        if best.verdict.confidence > 0.9:
            return best.turn
    return next((turn for turn in said if turn.kind == "message" and turn.text[:1] not in "/!"), None)


def _goal(asked: Turn | None, is_request: bool, plan: Turn | None, reading: Reading) -> tuple[str, str]:
    """The goal, and where it was taken from."""
    title = _PLAN_TITLE.search(plan.text, 0, 500) if plan else None
    if plan and title and (asked is None or plan.place < asked.place) and not is_request:
        return clipped(title[1], 200), f"the title of the agent's plan, at {plan.ref}"
    if asked:
        return _opening(asked), f"the human's first request, at {asked.ref}"
    if reading.title.strip():
        return clipped(reading.title, 200), "the session's title: no human speaks in this log"
    return f"Continue the work in {reading.name}", "no human speaks in this log"


def _opening(turn: Turn, most: int = _LONGEST_GOAL) -> str:
    """The whole of a short message; of a long one, the first sentences that are not pasted output."""
    if len(turn.text) <= most:
        return turn.text
    passages = list(passages_of([turn._replace(text=turn.text[: most * 20])]))
    kept = ""
    for passage in [each for each in passages if each.form != "code" and not each.quoted] or passages:
        if len(kept) + len(passage.text) > most:
            return kept or clipped(passage.text, most)
        kept = f"{kept}\n{passage.text}".lstrip()
    return kept


def _add_binding(items: Items, human: list[_Pick], goal: Turn | None, room: int) -> int:
    """The human's rules, decisions and requests, in `room` bytes. Returns how many did not fit."""
    found: dict[tuple[str, str], _Pick] = {}
    for pick in human:
        if pick.verdict.label in KINDS and not (pick.verdict.label == "goal" and pick.turn is goal):
            found.setdefault((pick.text.lower(), _reason(pick)), pick)
    kept: set[tuple[str, str]] = set()
    ranks = {
        key: (pick.verdict.blocking, pick.verdict.confidence, at)
        for at, (key, pick) in enumerate(found.items())
    }
    for key in sorted(found, key=ranks.__getitem__, reverse=True):
        cost = len("".join([*key, found[key].turn.ref]).encode()) + 130  # Roughly its bytes in a record.
        if len(kept) < _MOST_FROM_HUMAN and cost <= room:
            kept.add(key)
            room -= cost
    for key, pick in found.items():
        if key in kept:
            verdict, refusing = pick.verdict, pick.turn.kind == "refusal"
            items.entry(
                verdict.label if verdict.confidence >= LIKELY else None,
                pick.text,
                pick.turn.ref,
                f"{verdict.why}, while refusing a call" if refusing else verdict.why,
                rationale=key[1],
                blocking=verdict.blocking,
                one_step=refusing,
            )
    return sum(key not in kept and pick.verdict.confidence > 0.6 for key, pick in found.items())


def _reason(pick: _Pick) -> str:
    """The reason that was given; for a reply that can't stand alone, what it replies to."""
    turn, opens = pick.turn, pick.parts[0].start == 0
    is_terse = opens and len(pick.text.split()) <= _TERSE
    if pick.reasons:
        return clipped(" ".join(pick.reasons), 300)
    if turn.kind == "refusal" and is_terse:
        return f"refusing {clipped(f'{turn.tool} {gist(turn.arguments)}', 60) or 'a call'}"
    if turn.question and (is_terse or (turn.kind == "answer" and pick.verdict.label == "decision")):
        return f"asked: {clipped(turn.question, 200 if opens else 70)}"
    return ""


def _add_failures(items: Items, picks: list[_Pick], failures: list[Failure]) -> None:
    labelled = {pick.turn.ref: pick.verdict for pick in picks if pick.turn.kind in ("call", "result")}
    errors = 0
    for failure in failures[:_MOST_FAILURES]:
        what, ref, output = clipped(failure.what, 200), failure.result.ref, failure.result.text.strip()
        verdict = labelled.get(ref, Verdict())
        if verdict.label == "rejected_option":
            items.entry("rejected_option", what, ref, verdict.why, rationale=failure.error)
        says_more = verdict.label == "rejected_option" and len(output) > len(failure.error) + 40
        if (says_more or verdict.label in ("error", "open_issue")) and errors < _MOST_ERRORS:
            errors += 1
            items.output(f"{what}\n{output}", ref, "unresolved_error")


def _add_declined(items: Items, said: list[Turn]) -> None:
    for statement, (ref, why, reason) in list(dict(_declined(said)).items())[-_MOST_DECLINED:]:
        items.entry("rejected_option", statement, ref, why, rationale=reason)


def _declined(said: list[Turn]) -> Iterator[tuple[str, tuple[str, str, str]]]:
    """The options that the human did not choose, and the calls that they refused without a word."""
    for turn in said:
        if labels := "; ".join(filter(None, map(string, turn.arguments.get("declined", ())))):
            chosen = f"the human chose: {clipped(turn.text, 120)}"
            yield clipped(labels, 300), (turn.ref, "offered and not chosen", chosen)
        elif (
            turn.kind == "refusal"
            and not turn.text
            and turn.tool not in ("", "AskUserQuestion", "ExitPlanMode")
        ):
            call = f"{turn.tool} {clipped(gist(turn.arguments), 120)}"
            yield call, (turn.ref, "a refused call", "the human refused it")


def _add_next_actions(items: Items, log: _Log, picks: list[_Pick]) -> None:
    singled_out = {pick.turn.ref for pick in picks}
    for turn in reversed(log.said[-log.unanswered :] if log.unanswered else []):
        if turn.ref in singled_out or "?" in turn.text:
            items.fact("next_action", f"Not yet answered: {_opening(turn, 400)}", turn.ref)
            break
    has_todos = log.work.add_next_actions(items)
    if has_todos or log.reply is not log.last_message:
        return
    steps = [pick for pick in picks if pick.turn.speaker == "agent" and pick.verdict.label == "next_action"]
    for pick in sorted(steps, key=lambda pick: -pick.verdict.confidence)[:_MOST_STEPS]:
        step = clipped(pick.text.replace("**", ""), 300)
        items.fact("next_action", f"Answer the agent: {step}" if step.endswith("?") else step, pick.turn.ref)


def _add_reply(items: Items, reply: Turn | None, picks: list[_Pick]) -> None:
    if reply is None:
        return
    said = [pick for pick in picks if pick.turn.ref == reply.ref and pick.turn.speaker == "agent"]
    status = " ".join(pick.text for pick in said if pick.verdict.label == "status").replace("**", "")
    if status:
        items.fact("status", f"Agent's last word: {clipped(status, 300)}", reply.ref)
    if reply.text.strip() != status:
        items.background(ends_of(reply.text), reply.ref, "the agent's last message")
    for pick in [pick for pick in said if pick.verdict.label == "promise"][:2]:
        items.promise(clipped(pick.text, 300), reply.ref, pick.verdict.why)


def _add_background(items: Items, log: _Log, *, has_goal: bool) -> None:
    said = log.said
    if len(said) > 1 or (said and len(said[0].text) > _LONGEST_GOAL):
        words = "\n\n".join(f"[{turn.ref}] {ends_of(turn.text, 6000)}" for turn in said[-2000:] if turn.text)
        items.background(f"Everything the human said:\n\n{ends_of(words, 200_000)}", said[0].ref)
    log.work.add_mended_failures(items)
    if brief := log.plan if has_goal else log.brief:
        items.background(ends_of(brief.text), brief.ref, "the agent's brief, written by a model")
    if log.summary:
        why = "the latest compaction summary, written by a model"
        items.background(ends_of(log.summary.text), log.summary.ref, why)


def _closing_question(reply: str) -> str:
    """A question in the last lines, where only its options may follow it."""
    end = reply[-1200:]
    if "?" not in end:
        return ""
    lines = [line for line in end.replace("**", "").split("\n") if line.strip()]
    prose = next((line for line in reversed(lines) if not _OPTION.match(line)), "")
    return clipped(next((each for each in sentences(prose) if each.endswith("?")), ""), 200)
