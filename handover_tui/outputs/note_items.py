"""What the escalation note could say: a record's items under each heading, best first."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from handover_tui.judge.offline.shortening import (
    GAP,
    NEGATION,
    by_clauses,
    by_sentences,
    count_words,
    must_stay,
    untagged,
)
from handover_tui.outputs.outline import is_open
from handover_tui.record.draft import NoteChoice
from handover_tui.record.model import Entry, Observation, Pointer
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.redaction import waiver_key
from handover_tui.record.transforms import GOAL_KEY, choice_key, note_choices, waivers_of
from handover_tui.record.vocabulary import RULE_KINDS, UNSORTED
from handover_tui.text.display import one_line
from handover_tui.text.secrets import find_secrets, redact

HEADINGS = ("Goal", "Status", "Next", "Decisions", "Tried", "State", "Open", "Promised", "Transcript")
CUT = "(cut, see record)"
LESSER_PROMISE = "promised"
"""The reason of a constraint that stands under Promised, but only while there is room."""
_LONG_ITEM = 15
# No note is this long, so more text would only cost time.
_MOST_CHARACTERS = 20_000
# The heading, the rank under it, and the words that keep an item from being misread there.
_ROLES = {
    "status": ("Status", 0, ""),
    "test_state": ("Status", 1, ""),
    "next_action": ("Next", 0, ""),
    "artefact": ("State", 0, ""),
    "revision": ("State", 1, ""),
    "transcript": ("Transcript", 0, ""),
    UNSORTED: ("Open", 3, "Unsorted: "),
}
_REASONS = {
    "unresolved_error": ("Open", 2, "Unresolved: "),
    "counterexample": ("Open", 2, "Counterexample: "),
}
_FAILING = re.compile(r"(?<!\b0 )(?<!\bno )\bfail(?:s|ed|ing)\b(?!:? 0\b)", re.IGNORECASE)
_FORBIDS = re.compile(r"\b(?:stop|banned|hands off|off.limits|stay out|alone|untouched)\b", re.IGNORECASE)
_PERMITS = re.compile(r"\b(?:may|can|allowed|permitted|free to|ok|okay|fine)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class NoteItem:
    key: str
    heading: str
    rank: int
    statement: str
    reason: str = ""
    choice: NoteChoice | None = None
    blocking: bool = False
    """Under Promised: it always appears."""
    needs_reason: bool = False
    waived: frozenset[str] = frozenset()

    @property
    def pinned(self) -> bool:
        return self.choice is not None and self.choice.show == "pin"

    @property
    def dropped(self) -> bool:
        return self.choice is not None and self.choice.show == "drop"

    @property
    def reworded(self) -> bool:
        return self.choice is not None and bool(self.choice.short.strip())

    @cached_property
    def full(self) -> str:
        if self.choice and self.reworded:
            return self._clean(self.choice.short)
        return _with_reason(*self._parts)

    @cached_property
    def short(self) -> str:
        """Without the sentences that can be spared."""
        return self._shortened(by_sentences)

    @cached_property
    def least(self) -> str:
        """Without the clauses that can be spared, too."""
        return self._shortened(by_clauses)

    @cached_property
    def _parts(self) -> tuple[str, str]:
        return self._clean(untagged(self.statement)), self._clean(self.reason)

    def _shortened(self, shorten: Callable[[str], str]) -> str:
        whole = self.reworded or self.heading in ("Promised", "Transcript")
        if whole or len(self.full) >= _MOST_CHARACTERS or count_words(self.full) <= _LONG_ITEM:
            return self.full
        statement, reason = self._parts
        if reason and not (self.needs_reason or must_stay(reason)):
            return shorten(statement).rstrip(f".{GAP}") + GAP
        return _with_reason(shorten(statement), reason and shorten(reason))

    def _clean(self, text: str) -> str:
        if len(text) > _MOST_CHARACTERS and self.heading != "Promised":
            text = " ".join(text.split())
            if len(text) > _MOST_CHARACTERS:
                text = f"{text[:_MOST_CHARACTERS]}{GAP} {CUT}"
        secrets = [secret for secret in find_secrets(text) if waiver_key(secret) not in self.waived]
        return one_line(redact(text, secrets))


def _with_reason(statement: str, reason: str) -> str:
    return f"{statement.removesuffix('.')} ({reason.removesuffix('.')})" if reason else statement


def note_items(checked: CheckedRecord) -> dict[str, list[NoteItem]]:
    by_heading: dict[str, list[NoteItem]] = {heading: [] for heading in HEADINGS}
    for item in sorted(_items(checked), key=lambda item: item.rank):
        by_heading[item.heading].append(item)
    return by_heading


def _items(checked: CheckedRecord) -> Iterator[NoteItem]:
    record = checked.record
    choices, waived = note_choices(record), frozenset(waivers_of(record))
    goals = [
        record.task.goal,
        *(entry.statement for entry in record.entries if entry.kind == "goal" and entry.active),
    ]
    if goal := next(filter(str.strip, goals), ""):
        yield NoteItem(GOAL_KEY, "Goal", 0, goal, choice=choices.get(GOAL_KEY), waived=waived)
    for entry in record.entries:
        if entry.active and entry.kind not in ("goal", "tool_schema"):
            key, (heading, rank, prefix) = choice_key("entry", entry.id), _place_of(entry)
            reason = "" if heading == "Promised" else entry.rationale or ""
            blocking = entry.is_promise if heading == "Promised" else entry.blocking
            needs_reason = heading == "Tried" or entry.kind == "decision"
            text = prefix + entry.statement
            yield NoteItem(key, heading, rank, text, reason, choices.get(key), blocking, needs_reason, waived)
    parts: list[Observation | Pointer] = [*record.S_residual.inline, *record.S_residual.external]
    for part in parts:
        place = _ROLES.get(part.role or "") or _REASONS.get(part.reason or "")
        content = place and (
            part.content if isinstance(part, Observation) else checked.contents.get(part.uri)
        )
        if place and isinstance(content, str) and content.strip():
            key, (heading, rank, prefix) = choice_key("observation", part.id), place
            if part.role == "test_state" and _FAILING.search(content[:500]):
                rank = -1  # What is broken matters more than what is done.
            yield NoteItem(key, heading, rank, prefix + content, choice=choices.get(key), waived=waived)


def _place_of(entry: Entry) -> tuple[str, int, str]:
    if entry.is_promise:
        return "Promised", 0, ""
    if entry.kind == "constraint" and entry.rationale == LESSER_PROMISE:
        return "Promised", 1, ""
    if is_open(entry):
        return "Open", int(not entry.blocking), ""
    if entry.kind == "rejected_option" or entry.status == "rejected":
        return "Tried", 0, ""
    prefix = ""
    if entry.kind == "prohibition" and not (
        NEGATION.search(entry.statement) or _FORBIDS.search(entry.statement)
    ):
        prefix = "Forbidden: "
    elif entry.kind == "permission" and not _PERMITS.search(entry.statement):
        prefix = "Allowed: "
    if entry.blocking:
        return "Decisions", 0 if entry.kind in RULE_KINDS else 1, prefix
    return "Decisions", 2 if entry.kind == "decision" else 3, prefix
