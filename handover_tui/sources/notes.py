"""Builds a note's draft from its passages and a judge's verdicts."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from handover_tui.judge.offline.context import context_of
from handover_tui.judge.offline.topics import rank_of, subject_in, telling_words
from handover_tui.judge.protocol import LIKELY, Judge, Label, Verdict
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
from handover_tui.record.vocabulary import (
    HANDOFF_ROLES,
    KINDS,
    OPTIONAL,
    PROMISE_PREFIX,
    UNSPECIFIED,
    Kind,
    Reason,
)
from handover_tui.sources.carried_note import note_sections
from handover_tui.sources.markdown import gap_between, note_passages, ref_to
from handover_tui.sources.source import Drafted
from handover_tui.system.config import Config
from handover_tui.text.markup import bold_marks, split_label, without_bold, without_marks
from handover_tui.text.passages import Passage

MOST_PASSAGES = 100_000
"""Some 7 MB of ordinary notes. The judge is not asked about more, and the draft says so."""
_ITEM_LABELS = {*KINDS, *HANDOFF_ROLES, "promise", "error"} - {"goal"}
_HISTORY = ("rejected_option", *HANDOFF_ROLES[1:])
"""What stays true of something that is over."""
_LONGEST_CONTEXT = 160
_WIDEST_BOLD = 6
"""Sentences."""
_OPENING_LINES = 20
_TICKET = re.compile(
    r"(?<![\w-])(?!(?:UTF|SHA|ISO|RFC|GPT|AES|CVE|ADR|TLS|MD)-)[A-Z][A-Z\d]{0,9}-\d{2,7}(?![\w-])"
)
_NAMED_TICKET = re.compile(rf"(?i:ticket|issue|jira|linear|case)[\W_]{{1,6}}({_TICKET.pattern})")
_NAME = re.compile(r"[\w.@/:~-]{2,200}")


def draft_note(text: str, name: str, path: Path | None, config: Config, judge: Judge) -> Drafted:
    """The draft of a Markdown or plain-text note. It carries the note whole."""
    passages = note_passages(text, name)
    verdicts, unread = judge.label(passages[:MOST_PASSAGES], "note"), []
    if rest := passages[MOST_PASSAGES:]:
        verdicts = [*verdicts, *[Verdict()] * len(rest)]
        unread = [
            f"{ref_to(name, rest[0].lines[0], rest[-1].lines[1])}, past the first {MOST_PASSAGES:,} passages"
        ]
    picks = _in_order([pick for pick in _picks(verdicts) if _holds(pick, passages)], passages)
    items = [_item(pick, passages) for pick in picks if pick.verdict.label in _ITEM_LABELS]
    goal, goal_why = _goal(picks, passages, name)
    criteria = [_statement(pick, passages) for pick in picks if pick.verdict.label == "done_when"]
    draft = Draft(
        task=DraftTask(
            task_id=_task_id(passages, path), goal=goal, scoring_rule="\n".join(criteria) or UNSPECIFIED
        ),
        budget=DraftBudget(limit_act=config.limit_act, limit_tot=config.limit_tot),
        review=ReviewLog(goal_why=goal_why, unread=unread, judge=judge.name if judge.is_model else ""),
    )
    items = [*_with_promise_ids(items), *note_sections(text, passages, name)]
    return Drafted(draft.with_items(items), passages, verdicts)


def item_of(
    positions: Sequence[int], label: Label, passages: Sequence[Passage], verdicts: Sequence[Verdict]
) -> Item:
    """The item, standing alone, that a person makes by giving these passages a label."""
    return _item(_sorted_by_hand(positions, label, passages, verdicts), passages)


def statement_of(positions: Sequence[int], passages: Sequence[Passage], verdicts: Sequence[Verdict]) -> str:
    """The words of these passages, after those of the headings, lead-ins and referents that they need."""
    label = verdicts[min(positions)].label if verdicts else "background"
    pick = _sorted_by_hand(positions, "constraint" if label == "background" else label, passages, verdicts)
    return _statement(pick, passages)


@dataclass
class _Pick:
    """The passages of one item, by position, each with the verdict that narrows its words."""

    verdict: Verdict
    own: dict[int, Verdict]
    reason: dict[int, Verdict] = field(default_factory=dict)

    @property
    def start(self) -> int:
        return next(iter(self.own))


def _picks(verdicts: Sequence[Verdict]) -> list[_Pick]:
    picks: list[_Pick] = []
    pick_at: dict[int | None, _Pick] = {}
    for position, verdict in enumerate(verdicts):
        if pick := pick_at.get(verdict.continues):
            (pick.reason if verdict.is_reason else pick.own)[position] = verdict
            pick_at[position] = pick
        elif verdict.label != "background":
            pick_at[position] = _Pick(verdict, {position: verdict})
            picks.append(pick_at[position])
    return picks


def _sorted_by_hand(
    positions: Sequence[int], label: Label, passages: Sequence[Passage], verdicts: Sequence[Verdict]
) -> _Pick:
    first = min(positions)
    judged = verdicts[first] if verdicts else Verdict()
    context = judged.context if judged.label == label else ()
    if not context and passages[first].lines != (0, 0):
        context = context_of(first, label, passages)
    blocking = label == "promise" or (judged.blocking and label in ("constraint", "prohibition"))
    verdict = Verdict(label, by="person", blocking=blocking, context=context or judged.context)
    own = {at: Verdict(label, span=verdicts[at].span if verdicts else None) for at in sorted(positions)}
    return _Pick(verdict, own)


def _holds(pick: _Pick, passages: Sequence[Passage]) -> bool:
    """Whatever a judge says, what its author struck, ticked or hid asks nothing of the reader."""
    first = passages[pick.start]
    if first.speaker == "machine" or first.commented:
        return False
    return pick.verdict.label in _HISTORY or (pick.verdict.holds and first.is_live)


def _in_order(picks: list[_Pick], passages: Sequence[Passage]) -> list[_Pick]:
    """By role, and otherwise as in the note. The steps that come next go before those of some day."""

    def rank(pick: _Pick) -> tuple[int, int]:
        label, first = pick.verdict.label, passages[pick.start]
        if label != "next_action" or pick.verdict.confidence < LIKELY:
            return HANDOFF_ROLES.index(label) if label in HANDOFF_ROLES[1:] else len(HANDOFF_ROLES), 0
        names = (split_label(first.text).label, first.lead_in, *reversed(first.headings))
        ranks = [rank for name in names if (rank := rank_of(name)) is not None]
        return 0, 2 if not ranks or ranks[0] == 2 else min(ranks)

    return sorted(picks, key=rank)


def _item(pick: _Pick, passages: Sequence[Passage]) -> Item:
    verdict, label = pick.verdict, pick.verdict.label
    is_entry = label in (*KINDS, "promise")
    is_weighed = is_entry or label == "next_action"
    shared: dict[str, Any] = {
        "passages": sorted([*pick.own, *pick.reason]),
        "in_note": True,
        "by": verdict.by,
        "confidence": math.floor(verdict.confidence * 100) / 100 if is_weighed else None,
        "why": verdict.why,
    }
    statement, ref = _statement(pick, passages), _ref(pick, passages)
    if is_weighed and verdict.confidence < LIKELY:
        return DraftEntry(
            statement=statement, source=DraftSource(ref=ref), state="unsure", guess=label, **shared
        )
    if label == "error":
        return DraftObservation(content=statement, reason="unresolved_error", source_ref=ref, **shared)
    if not is_entry:
        reason: Reason = "mandatory" if label in HANDOFF_ROLES else OPTIONAL
        return DraftObservation(content=statement, role=label, reason=reason, source_ref=ref, **shared)
    rationale = _joined(pick.reason, passages)
    if verdict.reason:
        rationale = _unbolded(pick.start, passages, verdict.reason)
    return DraftEntry(
        id=PROMISE_PREFIX if label == "promise" and verdict.by != "person" else None,
        kind="constraint" if label == "promise" else cast(Kind, label),
        statement=statement,
        rationale=rationale or None,
        source=DraftSource(ref=ref),
        blocking=verdict.blocking or label == "promise",
        state="suggested",
        **shared,
    )


def _ref(pick: _Pick, passages: Sequence[Passage]) -> str:
    first, last = passages[pick.start], passages[max([*pick.own, *pick.reason])]
    if first.lines == (0, 0):
        return first.ref
    lines = [first.lines[0], last.lines[1]]
    if first.form == "code" and pick.verdict.span:
        lines = [first.lines[0] + first.text.count("\n", 0, at) for at in pick.verdict.span]
    return ref_to(first.ref.rpartition(":")[0], *lines)


def _statement(pick: _Pick, passages: Sequence[Passage]) -> str:
    context = {
        at: None for at in sorted(pick.verdict.context) if at not in pick.own and at not in pick.reason
    }
    return _joined({**context, **pick.own}, passages)


def _joined(parts: Mapping[int, Verdict | None], passages: Sequence[Passage]) -> str:
    """On one line, word for word. Code keeps its lines. A part with no verdict is there as context."""
    text, before = "", None
    for position, verdict in parts.items():
        passage = passages[position]
        if passage.cells:
            words = _row_words(passage, verdict or Verdict())
        else:
            words = _unbolded(
                position, passages, _own_span(passage, verdict) if verdict else _context_span(passage)
            )
        text += _separator(text, before, passage, words) + words
        before = passage
    return text.strip()


def _own_span(passage: Passage, verdict: Verdict) -> tuple[int, int]:
    """Less its reason, and less a label that only repeats the verdict, as in "Goal: …"."""
    name, body = split_label(passage.text) if passage.form == "sentence" else ("", "")
    repeats = body.strip() and name.lower() in verdict.label.split("_")
    start, end = verdict.span or (len(passage.text) - len(body) if repeats else 0, len(passage.text))
    return start, len(passage.text[: verdict.reason[0]].rstrip(" ,;—–-")) if verdict.reason else end


def _context_span(passage: Passage) -> tuple[int, int]:
    """Of a long sentence, only the bold words or the label that it opens with."""
    text = passage.text
    if len(text) <= _LONGEST_CONTEXT:
        return 0, len(text)
    bold_end = text.find("**", 2) if text.startswith("**") else -1
    return 0, bold_end if bold_end > 0 else len(text) - len(split_label(text).body) or len(text)


def _unbolded(position: int, passages: Sequence[Passage], span: tuple[int, int]) -> str:
    """A part of a passage. Bold type may open in one sentence and close in another."""
    passage, (start, end) = passages[position], span
    if "**" not in passage.text or passage.form == "code":
        return passage.text[start:end].strip()
    near = range(max(0, position - _WIDEST_BOLD), min(len(passages), position + _WIDEST_BOLD))
    texts = {at: passages[at].text for at in near if passages[at].block == passage.block}
    offset = start + sum(len(text) + 1 for at, text in texts.items() if at < position)
    marks = [
        mark - offset for mark in bold_marks(" ".join(texts.values())) if 0 <= mark - offset < end - start
    ]
    return without_marks(passage.text[start:end], marks).strip()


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


def _goal(picks: list[_Pick], passages: Sequence[Passage], name: str) -> tuple[str, str]:
    """The goal, and where it was found if it is a guess. It is never a copy of a next action."""
    steps = {_statement(pick, passages).rstrip(".") for pick in picks if pick.verdict.label == "next_action"}
    goals = [pick for pick in picks if pick.verdict.label == "goal"]
    if stated := next((pick for pick in goals if pick.verdict.confidence >= LIKELY), None):
        return _statement(stated, passages), ""
    guesses = [(_statement(pick, passages), pick.verdict.why or "a guess") for pick in goals]
    if passages and passages[0].form == "heading" and (span := subject_in(passages[0].text)):
        guesses.append((_unbolded(0, passages, span), "from the title"))
    # Text with neither a title nor a step may be no handoff at all, so the reviewer is asked for a goal.
    is_handoff = steps or any(passage.form == "heading" and passage.level == 1 for passage in passages[:20])
    unstated = (f"Continue the work in {name}", "the note states no goal") if is_handoff else ("", "")
    return next((guess for guess in guesses if guess[0].rstrip(".") not in steps), unstated)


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
