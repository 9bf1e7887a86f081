"""What the escalation note could say: a record's items under each heading, best first."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from handover_tui.judge.offline.shortening import (
    GAP,
    by_clauses,
    by_sentences,
    count_words,
    must_stay,
    reads_as_ban,
    reads_as_permission,
    reports_failure,
    to_its_denial,
    untagged,
)
from handover_tui.judge.offline.terms import plain
from handover_tui.outputs.outline import is_open
from handover_tui.record.draft import DraftEntry, DraftObservation, DraftSource, IdMaker, Item, NoteChoice
from handover_tui.record.model import Entry, Observation, Pointer
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.redaction import cleared
from handover_tui.record.transforms import GOAL_KEY, choice_key, note_choices, waivers_of
from handover_tui.record.vocabulary import PROMISE_PREFIX, RULE_KINDS, UNSORTED, Kind
from handover_tui.text.display import one_line


class Heading(StrEnum):
    GOAL = "Goal"
    SUMMARY = "Bot's summary"
    STATUS = "Status"
    NEXT = "Next"
    DECISIONS = "Decisions"
    TRIED = "Tried"
    STATE = "State"
    OPEN = "Open"
    PROMISED = "Promised"
    SAID = "Said"
    ESCALATED = "Escalated"
    TRANSCRIPT = "Transcript"


NOW = " Now: "
"""In a support case's goal, what stands between the opening problem and the current request."""
NO_GOAL = "not stated"
CUT = "(cut, see record)"
ASSURANCE_PREFIX = "assurance-"
"""An entry whose id starts so stands under Promised, but only while there is room."""
_LONG_ITEM = 15
_QUOTED = re.compile(r"([^“]{0,20})“(.*?)”( \(.*\)|)")
_SPEAKERS = ("customer", "agent", "bot", "system", "private note")
"""An entry whose reason names one of these holds somebody's words."""
# No note is this long, so more text would only cost time.
_MOST_CHARACTERS = 20_000
# The heading, the rank under it, and the words that keep an item from being misread there.
_ROLES = {
    "status": (Heading.STATUS, 0, ""),
    "test_state": (Heading.STATUS, 1, ""),
    "next_action": (Heading.NEXT, 0, ""),
    "artefact": (Heading.STATE, 0, ""),
    "revision": (Heading.STATE, 1, ""),
    "bot_summary": (Heading.SUMMARY, 0, ""),
    "remark": (Heading.SAID, 0, ""),
    "escalation": (Heading.ESCALATED, 0, ""),
    "transcript": (Heading.TRANSCRIPT, 0, ""),
    UNSORTED: (Heading.OPEN, 3, "Unsorted: "),
}
_KINDS: dict[Heading, Kind] = {
    Heading.GOAL: "goal",
    Heading.DECISIONS: "decision",
    Heading.TRIED: "rejected_option",
    Heading.OPEN: "open_issue",
    Heading.PROMISED: "constraint",
}
_REASONS = {
    "unresolved_error": (Heading.OPEN, 2, "Unresolved: "),
    "counterexample": (Heading.OPEN, 2, "Counterexample: "),
}


@dataclass(frozen=True, eq=False)
class NoteItem:
    key: str
    heading: Heading
    rank: int
    statement: str
    reason: str = ""
    choice: NoteChoice | None = None
    blocking: bool = False
    """Under Promised: it always appears."""
    needs_reason: bool = False
    waived: frozenset[str] = frozenset()
    ref: str = ""
    """Where it is from, such as a chat's turn."""
    link: bool = False
    """It is the team's own link to the transcript, and may be live."""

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
        statement, reason = self._parts
        # Brackets within brackets are hard to read.
        return f"{statement}: {reason}" if self.is_call and "(" in reason else _with_reason(statement, reason)

    @cached_property
    def short(self) -> str:
        """Without the sentences that can be spared."""
        return self._shortened(by_sentences)

    @cached_property
    def least(self) -> str:
        """Without the clauses that can be spared, too."""
        return self._shortened(by_clauses)

    @property
    def is_call(self) -> bool:
        """Whether it tells of a tool call."""
        return untagged(self.statement) != self.statement

    @cached_property
    def words(self) -> str:
        """Its statement without case and punctuation."""
        quote = _QUOTED.fullmatch(self._parts[0])
        is_exchange = "“" in self.reason or (quote and "“" in quote[3])
        return plain(quote[2] if quote and not is_exchange else self.full)

    @cached_property
    def _parts(self) -> tuple[str, str]:
        return self._clean(untagged(self.statement)), self._clean(self.reason)

    def _shortened(self, shorten: Callable[[str], str]) -> str:
        whole = self.reworded or self.heading in (Heading.PROMISED, Heading.TRANSCRIPT, Heading.SUMMARY)
        if whole or len(self.full) >= _MOST_CHARACTERS or count_words(self.full) <= _LONG_ITEM:
            return self.full
        statement, reason = self._parts
        if quote := _QUOTED.fullmatch(statement):  # Who said it always stays.
            words = shorten(quote[2])
            if self.heading == Heading.TRIED and not quote[1]:
                words = to_its_denial(words)
            return _with_reason(quote[1] + quoted(words) + quote[3], reason)
        if reason and not (self.needs_reason or must_stay(reason)):
            return shorten(statement).rstrip(f".{GAP}") + GAP
        return _with_reason(shorten(statement), reason and shorten(reason))

    def _clean(self, text: str) -> str:
        if len(text) > _MOST_CHARACTERS and self.heading != Heading.PROMISED:
            text = " ".join(text.split())
            if len(text) > _MOST_CHARACTERS:
                text = f"{text[:_MOST_CHARACTERS]}{GAP} {CUT}"
        return one_line(cleared(text, self.waived))


def quoted(text: str, who: str = "") -> str:
    """Somebody's words, as the note shows them."""
    return f"“{text.removesuffix('.')}”" + (f" ({who})" if who else "")


def _with_reason(statement: str, reason: str) -> str:
    return f"{statement.removesuffix('.')} ({reason.removesuffix('.')})" if reason else statement


def item_for(
    heading: Heading, text: str, ref: str, *, reason: str = "", taken: Iterable[str | None] = ()
) -> Item:
    """A draft's item that stands under a heading. A promise gets an id that is not `taken`."""
    if kind := _KINDS.get(heading):
        entry = DraftEntry(kind=kind, statement=text, source=DraftSource(ref=ref), rationale=reason or None)
        if heading == Heading.PROMISED:
            return entry.but(id=IdMaker(taken).make(PROMISE_PREFIX), blocking=True)
        return entry
    role = next(role for role, place in _ROLES.items() if place[0] == heading)
    return DraftObservation(content=_with_reason(text, reason), role=role, reason="mandatory", source_ref=ref)


def under_heading(item: Item, heading: Heading, taken: Iterable[str | None] = ()) -> Item:
    """The same words under another heading. It needs a new id, unless it is now a promise."""
    reason = (item.rationale or "") if isinstance(item, DraftEntry) else ""
    moved = item_for(heading, item.text, item.ref, reason=reason, taken=taken)
    return moved.but(passages=item.passages, note=item.note, by="person")


def _ref_of(part: Observation | Pointer) -> str:
    return part.source.ref if part.source else ""


def note_items(checked: CheckedRecord) -> dict[Heading, list[NoteItem]]:
    by_heading: dict[Heading, list[NoteItem]] = {heading: [] for heading in Heading}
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
    finished = {plain(each.content) for each in record.S_residual.inline if each.role == "status"}
    if stated := list(filter(str.strip, goals)):
        goal = next((goal for goal in stated if plain(goal) not in finished), NO_GOAL)
        yield NoteItem(GOAL_KEY, Heading.GOAL, 0, goal, choice=choices.get(GOAL_KEY), waived=waived)
    for entry in record.entries:
        if entry.active and entry.kind not in ("goal", "tool_schema"):
            key, (heading, rank, prefix) = choice_key("entry", entry.id), _place_of(entry)
            reason = "" if heading == Heading.PROMISED else entry.rationale or ""
            blocking = entry.is_promise if heading == Heading.PROMISED else entry.blocking
            needs_reason = heading == Heading.TRIED or entry.kind == "decision"
            text = prefix + entry.statement
            if reason.partition(":")[0] in _SPEAKERS and not _QUOTED.fullmatch(text):
                text = quoted(text)
            yield NoteItem(
                key,
                heading,
                rank,
                text,
                reason,
                choices.get(key),
                blocking,
                needs_reason,
                waived,
                entry.source.ref,
            )
    parts: list[Observation | Pointer] = [*record.S_residual.inline, *record.S_residual.external]
    for part in parts:
        place = _ROLES.get(part.role or "") or _REASONS.get(part.reason or "")
        content = place and (
            part.content if isinstance(part, Observation) else checked.contents.get(part.uri)
        )
        if place and isinstance(content, str) and content.strip():
            key, (heading, rank, prefix) = choice_key("observation", part.id), place
            if part.role == "test_state" and reports_failure(content):
                rank = -1  # What is broken matters more than what is done.
            yield NoteItem(
                key,
                heading,
                rank,
                prefix + content,
                choice=choices.get(key),
                waived=waived,
                ref=_ref_of(part),
            )


def _place_of(entry: Entry) -> tuple[Heading, int, str]:
    if entry.is_promise:
        return Heading.PROMISED, 0, ""
    if entry.kind == "constraint" and entry.id.startswith(ASSURANCE_PREFIX):
        return Heading.PROMISED, 1, ""
    if is_open(entry):
        return Heading.OPEN, int(not entry.blocking), ""
    if entry.kind == "rejected_option" or entry.status == "rejected":
        return Heading.TRIED, 0, ""
    prefix = ""
    if entry.kind == "prohibition" and not reads_as_ban(entry.statement):
        prefix = "Forbidden: "
    elif entry.kind == "permission" and not reads_as_permission(entry.statement):
        prefix = "Allowed: "
    if entry.blocking:
        return Heading.DECISIONS, 0 if entry.kind in RULE_KINDS else 1, prefix
    return Heading.DECISIONS, 2 if entry.kind == "decision" else 3, prefix
