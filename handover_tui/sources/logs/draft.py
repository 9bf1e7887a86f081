"""A draft from an agent's log.

The judge labels the passages that a `Session` has kept, once, and the draft is built from its verdicts. Code
alone decides who spoke, so that only the human's words can bind.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from handover_tui.judge.protocol import LIKELY, Verdict
from handover_tui.record.draft import DraftEntry, DraftObservation, DraftSource, DraftTask
from handover_tui.record.redaction import without_cut_secrets
from handover_tui.record.vocabulary import KINDS, RULE_KINDS
from handover_tui.sources.carried_note import note_sections
from handover_tui.sources.items import Items, clipped, ends_of
from handover_tui.sources.logs.session import MOST_FAILURES, Session
from handover_tui.sources.readers.base import Reading, gist, string
from handover_tui.sources.source import Drafted, Request
from handover_tui.sources.turns import Turn, passages_of
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted
from handover_tui.text.markup import without_bold
from handover_tui.text.passages import Passage

_MOST_OUTPUTS, _MOST_DECLINED, _MOST_STEPS, _MOST_UNSURE = 3, 6, 8, 12
_LONGEST_GOAL = 600
_TERSE = 8
"""A reply of so few words makes no sense without what it replies to."""
_HUMAN_SHARE = 0.45
"""Of the active limit. The rest is for failures, files, to-dos and the record's frame."""
_PLAN_TITLE = re.compile(r"^# +(?:Plan: )?([^\n]+)", re.MULTILINE)
_SHARED_BRANCHES = ("", "HEAD", "main", "master", "trunk", "develop", "dev")
_WORKTREE = re.compile(r"[/\\](?:\.\w+[/\\])?\.?worktrees[/\\].*")


@dataclass
class _Pick:
    """A labelled passage, with those that the judge joined to it."""

    turn: Turn
    verdict: Verdict
    opens_turn: bool
    positions: list[int]
    words: list[str]
    reasons: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.words).split())

    @property
    def is_likely(self) -> bool:
        return self.verdict.holds and self.verdict.confidence >= LIKELY

    def provenance(self) -> dict[str, Any]:
        return {
            "passages": self.positions,
            "by": self.verdict.by,
            "confidence": round(self.verdict.confidence, 2),
            "in_note": self.turn.kind == "summary",
        }


def draft_log(turns: Iterable[Turn], reading: Reading, request: Request) -> Drafted:
    session = Session(turns)
    if session.first is None and not reading.title:
        raise HandoverError(
            f"{request.name} holds no messages: give the log of a session in which work was done"
        )
    reading.summaries = session.summaries
    reading.lacks_start |= session.lacks_start
    return _Builder(session, reading, request).build()


class _Builder:
    def __init__(self, session: Session, reading: Reading, request: Request) -> None:
        self.session, self.reading, self.request = session, reading, request
        self.items = Items(request)
        self.said = session.said
        self.failures = session.work.standing_failures()
        self.turns = session.to_judge(self.failures[:MOST_FAILURES])
        self.passages = list(passages_of(self.turns))
        self.verdicts = request.judge.label(self.passages, "log")
        self.picks = _picks(self.turns, self.passages, self.verdicts)
        self.human = [pick for pick in self.picks if pick.turn.speaker == "human"]
        self.requests = [
            pick
            for pick in self.picks
            if pick.verdict.label == "goal" and pick.verdict.confidence >= LIKELY
            if pick.turn.speaker == "human" or pick.turn.kind == "summary"
        ]

    def build(self) -> Drafted:
        session, reading, items = self.session, self.reading, self.items
        current = self._current_request()
        goal, why = self._goal(current)
        self._add_binding()
        self._add_failures()
        self._add_vain_attempts()
        self._add_declined()
        self._add_next_actions(current)
        self._add_status()
        session.work.add_state(items, reading)
        start = session.first.ref if session.first else reading.line(1)
        if reading.branch:
            items.fact("revision", f"branch {clipped(reading.branch, 200)}", start)
        items.transcript(reading, start)
        self._add_summary()
        self._add_background()
        if session.taken_back:
            count = counted(session.taken_back, "message was", "messages were")
            reading.notices.append(f"{count} taken back by a rewind, and left out")
        if session.unheard:
            count = counted(session.unheard, "message was", "messages were")
            reading.unread.append(
                f"{count} not searched for rules: the human's words are too many; split the log"
            )
        draft = items.draft(DraftTask(task_id=_task_id(reading) or self.request.stem, goal=goal), why)
        if self.request.judge.is_model:
            draft = draft.but(review=draft.review.but(judge=self.request.judge.name))
        reading.secrets = session.secrets()
        return Drafted(without_cut_secrets(draft, reading.secrets), self.passages, self.verdicts)

    def _unanswered(self) -> list[Turn]:
        return self.said[-self.session.unanswered :] if self.session.unanswered else []

    def _current_request(self) -> _Pick | None:
        """The latest that is open. One that is not yet begun is Next, if another can be the goal."""
        waiting = {turn.ref for turn in self._unanswered()}
        typed = [pick for pick in self.requests if pick.turn.speaker == "human"]
        still_open = [pick for pick in typed if pick.verdict.holds]
        begun = [pick for pick in still_open if pick.turn.ref not in waiting]
        summarised = [pick for pick in self.requests if pick.turn.kind == "summary" and pick.verdict.holds]
        return next(reversed(begun or still_open or summarised[:1] or typed or self.requests), None)

    def _goal(self, current: _Pick | None) -> tuple[str, str]:
        """The goal, and where it was taken from."""
        reading, plan = self.reading, self.session.plan
        title = _PLAN_TITLE.search(plan.text, 0, 500) if plan else None
        planned = clipped(title[1], 200) if title else ""
        if current is None:
            typed = (turn for turn in self.said if turn.kind == "message" and turn.text[:1] not in "/!")
            if plan and planned:
                return planned, f"the title of the agent's plan, at {plan.ref}"
            if first := next(typed, None):
                return self._words_of(first), f"the human's first message, at {first.ref}"
            if reading.title.strip():
                return clipped(reading.title, 200), "the session's title: no human speaks in this log"
            return f"Continue the work in {reading.name}", "no human speaks in this log"

        goal, ref = self._request_words(current), current.turn.ref
        why = (
            f"the host's summary, at {ref}"
            if current.turn.kind == "summary"
            else f"the open request, at {ref}"
        )
        if not current.verdict.holds:
            goal, why = f"Follow up on: {goal}", f"no request is open; the last one is at {ref}"
        # A later request seldom makes sense without the one that set the task.
        origin = self.requests[0]
        if origin.turn is not current.turn:
            goal += f"\n(The session began with: {self._request_words(origin)})"
        elif planned:
            goal += f"\n(The agent's plan: {planned})"
        return goal, why

    def _request_words(self, pick: _Pick) -> str:
        if pick.turn.kind == "summary":
            return clipped(without_bold(pick.text), _LONGEST_GOAL)
        return self._words_of(pick.turn)

    def _words_of(self, turn: Turn) -> str:
        """The start of a message, without pasted output and without the rules that no longer hold."""
        judged = [pair for pair in zip(self.passages, self.verdicts, strict=True) if pair[0].ref == turn.ref]
        own = [(each, verdict) for each, verdict in judged if self.turns[each.block].text == turn.text]
        kept = [
            each.text
            for each, verdict in own
            if each.form != "code" and not each.quoted and (verdict.holds or verdict.label not in RULE_KINDS)
        ]
        # "Got this: … any idea?" means nothing without what was pasted.
        only_points = len(" ".join(kept).split()) <= _TERSE and all(
            verdict.holds or verdict.label == "goal" for _, verdict in own
        )
        if len(turn.text) <= _LONGEST_GOAL and (len(kept) == len(own) or only_points):
            return turn.text
        words = ""
        for text in kept or [turn.text]:
            if len(words) + len(text) > _LONGEST_GOAL:
                return words or clipped(text, _LONGEST_GOAL)
            words = f"{words}\n{text}".lstrip()
        return words

    def _add_binding(self) -> None:
        """Every blocking rule. Of the rest, the surest and then the latest, while there is room."""
        found: dict[tuple[str, str], _Pick] = {}
        for pick in self.human:
            if pick.verdict.holds and pick.verdict.label in KINDS and pick.verdict.label != "goal":
                found.setdefault((pick.text.lower(), _reason(pick)), pick)
        ranks = {
            key: (pick.is_likely and pick.verdict.blocking, pick.verdict.confidence, pick.positions[0])
            for key, pick in found.items()
        }
        room = self.request.config.limit_act * _HUMAN_SHARE
        unsure = left_out = 0
        for key in sorted(found, key=ranks.__getitem__, reverse=True):
            pick = found[key]
            room -= len("".join([*key, pick.turn.ref]).encode()) + 130  # Roughly its bytes in a record.
            unsure += not pick.is_likely
            if (room < 0 and not ranks[key][0]) or unsure > _MOST_UNSURE:
                left_out += pick.is_likely
                del found[key]
        for (_, reason), pick in found.items():
            self.items.add(_entry(pick, pick.text, reason))
        if left_out:
            count = counted(left_out, "likely rule or decision is", "likely rules or decisions are")
            self.reading.unread.append(f"{count} only in the background: raise limit_act in the config")
        if doubts := len(ranks) - len(found) - left_out:
            self.reading.notices.append(
                f"{counted(doubts, 'more sentence')} that may bind can be found in the background"
            )

    def _add_failures(self) -> None:
        labelled = {pick.turn.ref: pick for pick in self.picks if pick.turn.kind in ("call", "result")}
        kept = []
        for failure in self.failures[:MOST_FAILURES]:
            pick, what = labelled.get(failure.result.ref), clipped(failure.what, 200)
            if not (
                pick and pick.is_likely and pick.verdict.label in ("rejected_option", "error", "open_issue")
            ):
                continue
            kept.append((what, failure))
            # Running the tests is no attempt at anything.
            if pick.verdict.label == "rejected_option" and not failure.is_test:
                self.items.add(_entry(pick, what, failure.error))
            else:
                self.items.output(f"{what}\n{failure.error}", pick.turn.ref, "unresolved_error")
        for what, failure in kept[:_MOST_OUTPUTS]:
            output = failure.result.text.strip()
            if len(output) > len(failure.error) + 80:
                self.items.background(f"{what}\n{output}", failure.result.ref, "the output of a failed call")
        if more := len(self.failures[MOST_FAILURES:]):
            count = counted(more, "earlier failure is", "earlier failures are")
            self.reading.notices.append(f"{count} only in the log")

    def _add_vain_attempts(self) -> None:
        """What the agent said it would try, and that did not help, though no call failed."""
        known = range(len(self.passages))
        for pick in self.picks:
            is_remark = pick.turn.speaker == "agent" and pick.turn.kind == "message"
            if is_remark and pick.is_likely and pick.verdict.label == "rejected_option":
                context = [self.passages[at] for at in sorted(pick.verdict.context) if at in known]
                outcome = [each.text for each in context if self.turns[each.block] is not pick.turn]
                reason = clipped(" ".join([*pick.reasons, *outcome]), 300)
                self.items.add(_entry(pick, clipped(without_bold(pick.text), 300), reason))

    def _add_declined(self) -> None:
        declined = list(dict(_declined(self.said)).items())
        for statement, (ref, why, reason) in declined[-_MOST_DECLINED:]:
            self.items.entry("rejected_option", statement, ref, why, rationale=reason)
        if more := len(declined[:-_MOST_DECLINED]):
            count = counted(
                more, "earlier option that was turned down is", "earlier options that were turned down are"
            )
            self.reading.notices.append(f"{count} only in the log")

    def _add_next_actions(self, current: _Pick | None) -> None:
        session, items = self.session, self.items
        waiting = self._unanswered()
        asks = {pick.turn.ref for pick in self.human if pick.verdict.label in ("goal", "next_action")}
        if turn := next((each for each in reversed(waiting) if each.ref in asks or "?" in each.text), None):
            if current and current.turn == turn:
                items.fact("next_action", "Start on the goal: the agent has not replied yet", turn.ref)
            else:
                items.fact("next_action", f"Not yet answered: {self._words_of(turn)}", turn.ref)
        for pick in self.requests[1:][-_MOST_STEPS:]:
            if (
                pick.verdict.holds
                and pick.turn.speaker == "human"
                and pick.turn not in (turn, current and current.turn)
            ):
                items.add(_fact(pick, "next_action", f"Also asked: {pick.text}"))
        has_todos = session.work.add_next_actions(items)
        steps = [
            pick
            for pick in self.picks
            if pick.verdict.label == "next_action" and pick.is_likely and pick.turn != turn
            if pick.turn.speaker == "human" or (not has_todos and self._is_latest_word(pick.turn))
        ]
        for pick in sorted(steps, key=lambda pick: -pick.verdict.confidence)[:_MOST_STEPS]:
            step = clipped(without_bold(pick.text), 300)
            asked = pick.turn.speaker == "agent" and step.endswith("?")
            items.add(_fact(pick, "next_action", f"Answer the agent: {step}" if asked else step))

    def _is_reply(self, turn: Turn) -> bool:
        reply = self.session.reply
        return reply is not None and (turn.ref, turn.speaker, turn.kind) == (reply.ref, "agent", "message")

    def _is_latest_word(self, turn: Turn) -> bool:
        return turn.kind == "summary" or (self._is_reply(turn) and self.session.ends_with_reply)

    def _add_status(self) -> None:
        session, items = self.session, self.items
        said = [pick for pick in self.picks if self._is_reply(pick.turn) and pick.is_likely]
        status = [pick for pick in said if pick.verdict.label == "status"]
        words = without_bold(" ".join(pick.text for pick in status))
        if status:
            items.add(_fact(status[0], "status", f"Agent's last word: {clipped(words, 300)}"))
        if session.reply and session.reply.text.strip() != words:
            items.background(ends_of(session.reply.text), session.reply.ref, "the agent's last message")
        for pick in [pick for pick in said if pick.verdict.label == "promise"][:2]:
            items.promise(clipped(pick.text, 300), pick.turn.ref, pick.verdict.why)
        brief = session.brief
        if brief and not self.said and not session.plan and not brief.text.startswith(("<", "Caveat:")):
            items.fact(
                "status", f"The agent's brief, not from a human: {clipped(brief.text, 200)}", brief.ref
            )

    def _add_summary(self) -> None:
        """The host's latest summary travels whole, as a note does."""
        if not self.session.summaries:
            return
        summary = self.session.summaries[-1]
        if any(turn.speaker != "machine" for turn in self.turns[self.turns.index(summary) :]):
            warning = "The work went on after the host's summary, so its pending tasks may be done."
            self.items.background(warning, summary.ref)
        own = [passage for passage in self.passages if passage.said_as == "summary"]
        for section in note_sections(summary.text, own, self.request.name, summary.ref):
            self.items.add(section)

    def _add_background(self) -> None:
        said, session = self.said, self.session
        if len(said) > 1 or (said and len(said[0].text) > _LONGEST_GOAL):
            words = "\n\n".join(f"[{turn.ref}] {ends_of(turn.text, 6000)}" for turn in said if turn.text)
            self.items.background(f"Everything the human said:\n\n{ends_of(words, 200_000)}", said[0].ref)
        session.work.add_failure_history(self.items)
        if brief := session.plan if said else session.brief:
            self.items.background(ends_of(brief.text), brief.ref, "the agent's brief, written by a model")


def _picks(turns: list[Turn], passages: Sequence[Passage], verdicts: Sequence[Verdict]) -> list[_Pick]:
    """What the judge singled out. Nothing is joined across turns, so no other speaker's words get in."""
    picks: list[_Pick] = []
    pick_at: dict[int | None, _Pick] = {}
    for position, (passage, verdict) in enumerate(zip(passages, verdicts, strict=True)):
        turn, words = turns[passage.block], passage.text[slice(*verdict.span or (None,))]
        pick = pick_at.get(verdict.continues)
        if pick and pick.turn is turn:
            pick.positions.append(position)
            (pick.reasons if verdict.is_reason else pick.words).append(words)
        elif verdict.label != "background":
            context = [passages[at] for at in sorted(verdict.context) if 0 <= at < position]
            scope = [each.text for each in context if each.block == passage.block]
            opens_turn = position == 0 or passages[position - 1].block != passage.block
            pick = _Pick(turn, verdict, opens_turn, [position], [*scope, words])
            if verdict.reason:
                pick.reasons.append(passage.text[slice(*verdict.reason)])
            picks.append(pick)
        else:
            continue
        pick_at[position] = pick
    return picks


def _entry(pick: _Pick, statement: str, reason: str) -> DraftEntry:
    verdict, refusing = pick.verdict, pick.turn.kind == "refusal"
    kind: Any = verdict.label
    return DraftEntry(
        kind=kind if pick.is_likely else None,
        guess="" if pick.is_likely else verdict.label,
        state="suggested" if pick.is_likely else "unsure",
        statement=statement,
        source=DraftSource(ref=pick.turn.ref),
        rationale=reason or None,
        blocking=verdict.blocking and pick.is_likely and pick.turn.speaker == "human",
        one_step=refusing,
        why=f"{verdict.why}, while refusing a call" if refusing else verdict.why,
        **pick.provenance(),
    )


def _fact(pick: _Pick, role: str, content: str) -> DraftObservation:
    return DraftObservation(
        content=content, role=role, reason="mandatory", source_ref=pick.turn.ref, **pick.provenance()
    )


def _reason(pick: _Pick) -> str:
    """The reason that was given; for a reply that can't stand alone, what it replies to."""
    turn = pick.turn
    is_terse = pick.opens_turn and len(pick.text.split()) <= _TERSE
    if pick.reasons:
        return " ".join(pick.reasons)
    if turn.kind == "refusal" and is_terse:
        return f"refusing {clipped(f'{turn.tool} {gist(turn.arguments)}', 60) or 'a call'}"
    if pick.opens_turn and (chosen := string(turn.arguments.get("chosen"))):
        return f"asked: {turn.question} Chosen: {chosen}" if turn.question else f"chosen: {chosen}"
    if turn.question and (is_terse or (turn.kind == "answer" and pick.verdict.label == "decision")):
        return f"asked: {clipped(turn.question, 200 if pick.opens_turn else 70)}"
    return ""


def _declined(said: list[Turn]) -> Iterator[tuple[str, tuple[str, str, str]]]:
    """The options that the human was offered and did not choose."""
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


def _task_id(reading: Reading) -> str:
    """The branch, unless every task shares it; then the project's folder."""
    if reading.branch not in _SHARED_BRANCHES:
        return clipped(reading.branch, 80)
    return clipped(re.split(r"[/\\]", _WORKTREE.sub("", reading.folder).rstrip("/\\"))[-1], 80)
