"""Builds a note's draft from its passages and a judge's verdicts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from pathlib import Path
from typing import cast

from handover_tui.judge import judge_for
from handover_tui.judge.offline.topics import is_topic_name, rank_of, telling_words
from handover_tui.judge.protocol import LIKELY, Judge, Verdict
from handover_tui.record.draft import (
    Draft,
    DraftBudget,
    DraftEntry,
    DraftObservation,
    DraftSource,
    DraftTask,
    Item,
    ReviewLog,
)
from handover_tui.record.vocabulary import BACKGROUND, HANDOFF_ROLES, KINDS, PROMISE_PREFIX, UNSPECIFIED, Kind
from handover_tui.sources.markdown import gap_between, note_passages, ref_to
from handover_tui.sources.source import Drafted
from handover_tui.system.config import Config
from handover_tui.text.markup import bold_marks, split_label, without_bold, without_marks
from handover_tui.text.passages import Passage

_LONGEST_CONTEXT = 160
_OPENING_LINES = 20
_TICKET = re.compile(
    r"(?<![\w-])(?!(?:UTF|SHA|ISO|RFC|GPT|AES|CVE|ADR|TLS|MD)-)[A-Z][A-Z\d]{0,9}-\d{2,7}(?![\w-])"
)
_NAMED_TICKET = re.compile(rf"(?i:ticket|issue|jira|linear|case)[\W_]{{1,6}}({_TICKET.pattern})")
_NAME = re.compile(r"[\w.@/:~-]{2,200}")


def read_note(text: str, name: str, path: Path | None, config: Config) -> Draft:
    """The draft alone, by the judge of the config."""
    return draft_note(text, name, path, config, judge_for(config)).draft


def notices_about(text: str) -> tuple[str, ...]:
    return ()


def draft_note(text: str, name: str, path: Path | None, config: Config, judge: Judge) -> Drafted:
    """The draft of a Markdown or plain-text note, all of which is read."""
    passages = note_passages(text, name)
    verdicts = judge.label(passages, "note")
    note = _Note(passages, verdicts)
    picks = _picks(verdicts)
    items = [item for pick in _in_order(picks, passages) if (item := note.item(pick))]
    goal, goal_why = _goal(note, picks)
    criteria = [note.statement(pick) for pick in picks if pick.verdict.label == "done_when"]
    task = DraftTask(
        task_id=_task_id(passages, path), goal=goal, scoring_rule="\n".join(criteria) or UNSPECIFIED
    )
    draft = Draft(
        task=task,
        budget=DraftBudget(limit_act=config.limit_act, limit_tot=config.limit_tot),
        review=ReviewLog(goal_why=goal_why),
    )
    background = _background(text, passages, verdicts, name)
    return Drafted(draft.with_items([*_with_promise_ids(items), *background]), passages, verdicts)


@dataclass
class _Pick:
    """The passages of one item, by position."""

    verdict: Verdict
    own: list[int]
    reason: list[int] = field(default_factory=list)


def _picks(verdicts: Sequence[Verdict]) -> list[_Pick]:
    picks: list[_Pick] = []
    pick_at: dict[int | None, _Pick] = {}
    for position, verdict in enumerate(verdicts):
        if pick := pick_at.get(verdict.continues):
            (pick.reason if verdict.is_reason else pick.own).append(position)
            pick_at[position] = pick
        elif verdict.label != "background":
            pick_at[position] = _Pick(verdict, [position])
            picks.append(pick_at[position])
    return picks


def _in_order(picks: list[_Pick], passages: Sequence[Passage]) -> list[_Pick]:
    """By role, and otherwise as in the note. The steps that come next go before those of some day."""

    def rank(pick: _Pick) -> tuple[int, int]:
        label, first = pick.verdict.label, passages[pick.own[0]]
        if label != "next_action":
            return HANDOFF_ROLES.index(label) if label in HANDOFF_ROLES else len(HANDOFF_ROLES), 0
        names = (split_label(first.text).label, first.lead_in, *reversed(first.headings))
        ranks = [rank for name in names if (rank := rank_of(name)) is not None]
        return 0, 2 if not ranks or ranks[0] == 2 else min(ranks)

    return sorted(picks, key=rank)


class _Note:
    """Words the items of a note."""

    def __init__(self, passages: Sequence[Passage], verdicts: Sequence[Verdict]) -> None:
        self.passages, self._verdicts = passages, verdicts
        self._bold = _bold_by_position(passages)

    def item(self, pick: _Pick) -> Item | None:
        verdict, label = pick.verdict, pick.verdict.label
        places = [self.passages[position] for position in (*pick.own, *pick.reason)]
        name = places[0].ref.rpartition(":")[0]
        first_line, last_line = places[0].lines[0], max(place.lines[1] for place in places)
        if places[0].form == "code" and verdict.span:
            first_line, last_line = (first_line + places[0].text.count("\n", 0, at) for at in verdict.span)
        ref = ref_to(name, first_line, last_line)
        if label == "error":
            return DraftObservation(
                content=self.statement(pick), reason="unresolved_error", source_ref=ref, why=verdict.why
            )
        if label in HANDOFF_ROLES:
            return DraftObservation(
                content=self.statement(pick), role=label, reason="mandatory", source_ref=ref, why=verdict.why
            )
        if label == "goal" or label not in (*KINDS, "promise"):
            return None
        kind = "constraint" if label == "promise" else cast(Kind, label)
        first = self.passages[pick.own[0]]
        reason = (
            without_bold(first.text[slice(*verdict.reason)]) if verdict.reason else self._joined(pick.reason)
        )
        return DraftEntry(
            id=PROMISE_PREFIX if label == "promise" else None,
            kind=kind if verdict.confidence >= LIKELY else None,
            statement=self.statement(pick),
            rationale=reason or None,
            source=DraftSource(ref=ref),
            blocking=verdict.blocking,
            state="suggested",
            why=verdict.why,
        )

    def statement(self, pick: _Pick) -> str:
        """An item's own words, after those of its context."""
        context = [position for position in sorted(pick.verdict.context) if position not in pick.own]
        return self._joined([*context, *pick.own], context)

    def _joined(self, positions: list[int], context: Sequence[int] = ()) -> str:
        """On one line, word for word. Code keeps its lines."""
        text, before = "", None
        for position in positions:
            passage = self.passages[position]
            words = self._context_words(position) if position in context else self._words(position)
            text += _separator(text, before, passage, words) + words
            before = passage
        return text.strip()

    def _words(self, position: int) -> str:
        passage, verdict = self.passages[position], self._verdicts[position]
        if passage.cells:
            return _row_words(passage, verdict)
        start, end = verdict.span or (0, len(passage.text))
        if verdict.reason:
            end = len(passage.text[: verdict.reason[0]].rstrip(" ,;—–-"))
        marks = [mark - start for mark in self._bold.get(position, ()) if start <= mark < end]
        return without_marks(passage.text[start:end], marks)

    def _context_words(self, position: int) -> str:
        """Of a long sentence, only the label or the bold words that it opens with."""
        text, marks = self.passages[position].text, self._bold.get(position, [])
        if len(text) > _LONGEST_CONTEXT and marks[:1] == [0] and len(marks) > 1:
            return text[2 : marks[1]]
        label = split_label(text).label if len(text) > _LONGEST_CONTEXT else ""
        return label or without_marks(text, marks)


def _bold_by_position(passages: Sequence[Passage]) -> dict[int, list[int]]:
    """Where each passage has a mark of bold type, which may open in one sentence and close in another."""
    found: dict[int, list[int]] = {}
    for _, group in groupby(enumerate(passages), key=lambda pair: pair[1].block):
        block = [pair for pair in group if "**" in pair[1].text and pair[1].form != "code"]
        marks = bold_marks(" ".join(passage.text for _, passage in block))[::-1]
        start = 0
        for position, passage in block:
            while marks and marks[-1] < start + len(passage.text):
                found.setdefault(position, []).append(marks.pop() - start)
            start += len(passage.text) + 1
    return found


def _separator(text: str, before: Passage | None, after: Passage, words: str) -> str:
    if before is None:
        return ""
    if any(passage.form == "code" and "\n" in passage.text for passage in (before, after)):
        return "\n"
    if text.rstrip("*_ \"')”").endswith(tuple(":.;,!?：。！？")) or after.form == "code":
        return gap_between(text, words)
    if before.block == after.block:
        return " " if text.endswith(before.text[-5:]) else ": "
    return ": " if before.form == "heading" or after.parent == before.block else "; "


def _row_words(row: Passage, verdict: Verdict) -> str:
    """Each cell after its column's name, unless that only repeats the item's kind."""
    reason = row.text[slice(*verdict.reason)] if verdict.reason else None
    cells = [(name, cell) for name, cell in row.cells if cell and cell != reason]
    named = (
        f"{name}: {cell}" if name and name.lower() not in verdict.label else cell for name, cell in cells
    )
    return without_bold("; ".join(named))


def _with_promise_ids(items: list[Item]) -> Iterator[Item]:
    promises = 0
    for item in items:
        promises += item.id == PROMISE_PREFIX
        yield item.but(id=f"{PROMISE_PREFIX}{promises}") if item.id == PROMISE_PREFIX else item


def _goal(note: _Note, picks: list[_Pick]) -> tuple[str, str]:
    """The goal, and where it was found if it is a guess."""
    goals = [pick for pick in picks if pick.verdict.label == "goal"]
    if stated := next((pick for pick in goals if pick.verdict.confidence >= LIKELY), None):
        return note.statement(stated), ""
    if goals:
        return note.statement(goals[0]), goals[0].verdict.why or "a guess"
    step = next(
        (pick for pick in _in_order(picks, note.passages) if pick.verdict.label == "next_action"), None
    )
    return (note.statement(step).rstrip(":："), "from the first next action") if step else ("", "")


def _background(
    text: str, passages: Sequence[Passage], verdicts: Sequence[Verdict], name: str
) -> Iterator[Item]:
    """What is left of each section once its items are taken."""
    starts = [at for at, passage in enumerate(passages) if not at or passage.form == "heading"]
    for first, end in pairwise([*starts, len(passages)]):
        left = [
            passage
            for passage, verdict in zip(passages[first:end], verdicts[first:end], strict=True)
            if passage.speaker != "machine"
            and (verdict.label == "background" or (verdict.label == "goal" and verdict.confidence < LIKELY))
        ]
        if any(
            passage.form != "heading"
            or not is_topic_name(passage.text)
            or "(" in passage.text
            or ":" in passage.text
            for passage in left
        ):
            content = "\n".join(
                _block_text(text, list(group))
                for _, group in groupby(left, key=lambda passage: passage.block)
            )
            yield DraftObservation(
                content=content, role=BACKGROUND, source_ref=ref_to(name, left[0].lines[0], left[-1].lines[1])
            )


def _block_text(text: str, passages: list[Passage]) -> str:
    first = passages[0]
    marker = text[text.rfind("\n", 0, first.start) + 1 : first.start]
    words = " ".join(passage.text for passage in passages)
    return f"```\n{words}\n```" if first.form == "code" else (marker if len(marker) < 12 else "… ") + words


def _task_id(passages: Sequence[Passage], path: Path | None) -> str:
    """A ticket that the note opens with, else its repository, else its file or folder."""
    opening = [
        passage for passage in passages[:100] if passage.lines[0] <= _OPENING_LINES or passage.form == "field"
    ]
    title = next(
        (passage.text for passage in opening[:12] if passage.form == "heading" and passage.level < 3), ""
    )
    folder = path.resolve().parent if path else Path.cwd()
    if ticket := _TICKET.search(title[:300]) or _TICKET.fullmatch(folder.name):
        return ticket[0]
    if ticket := _NAMED_TICKET.search("\n".join(passage.text[:500] for passage in opening)):
        return ticket[1]
    pairs = (
        split_label(passage.text.replace(" | ", ": ", 1) if passage.cells else passage.text)
        for passage in reversed(opening)
    )
    labels = {label.lower(): body for label, body in pairs}
    for key in ("ticket", "repository", "repo", "project"):
        value = labels.get(key, "").strip("`*#\"' ")
        if _NAME.fullmatch(value) and (name := value.rstrip("/").rpartition("/")[2].removesuffix(".git")):
            return name
    if root := next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None):
        return root.name or "handoff"
    if path and telling_words(path.stem.replace("_", " ").replace("-", " ")):
        return path.stem
    return next((part for part in reversed(folder.parts[1:]) if not part.startswith(".")), "handoff")
