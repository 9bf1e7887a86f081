"""What a record says about its own making: its log of transforms, and the reviewer's choices for its note."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from pydantic import ValidationError

from handover_tui.record.draft import DraftEntry, Item, NoteChoice, ReviewLog, SupportCase
from handover_tui.record.model import Record, Transform
from handover_tui.record.redaction import renewed_waivers
from handover_tui.record.vocabulary import (
    JUDGED_OP,
    SIGN_OFF_OP,
    SUPPORT_CASE_OP,
    UNREAD_OP,
    WAIVED_OP,
    WARNING_OP,
)

_IDS_SHOWN = 4
FROM_FIELDS = (SIGN_OFF_OP, WAIVED_OP, JUDGED_OP, SUPPORT_CASE_OP, UNREAD_OP, WARNING_OP)
"""The operations that are logged from a draft's own fields, and read back into them."""
SUPPORT_PARAM = "support"
PROMPT_PARAM = "prompt"
PROMPT_LAYOUT = 2


class SignOff(NamedTuple):
    """Who signed a record, and when."""

    reviewer: str
    time: str


def losing(op: str, ids: Sequence[str]) -> Transform:
    """The log's line for a loss: how many items it touched, and the first few ids."""
    shown = [item_id[:24] for item_id in ids[:_IDS_SHOWN]]
    if len(ids) > _IDS_SHOWN:
        shown.append("…")
    return Transform(op=op, lossy=True, note=f"{len(ids)}: {', '.join(shown)}")


def from_review(log: ReviewLog) -> list[Transform]:
    """The log's lines for a draft's edits and waivers."""
    changes = [losing(op, ids) for op, ids in sorted(log.changes.items()) if ids]
    waivers = [
        Transform(op=WAIVED_OP, lossy=False, note=f"{finding}: {reason}")
        for finding, reason in sorted(log.waivers.items())
    ]
    facts = [Transform(op=UNREAD_OP, lossy=True, note=part) for part in log.unread]
    facts += [Transform(op=WARNING_OP, lossy=False, note=warning) for warning in log.warnings]
    if log.judge:
        facts.append(Transform(op=JUDGED_OP, lossy=False, note=log.judge))
    if log.support is not None:
        facts.append(Transform(op=SUPPORT_CASE_OP, lossy=False))
    # Only signing off makes a record reviewed, whatever a draft says of itself.
    return [step for step in (*log.transforms, *facts, *changes, *waivers) if step.op != SIGN_OFF_OP]


def notes_of(record: Record, op: str) -> list[str]:
    """What a record's log says under one operation."""
    return [step.note for step in record.writer.transforms if step.op == op]


def warnings_of(record: Record) -> list[str]:
    """Why a record's escalation note may be weak."""
    return notes_of(record, WARNING_OP)


def support_case(record: Record) -> SupportCase | None:
    """Whose case a record is; None if it is no support case."""
    if not notes_of(record, SUPPORT_CASE_OP):
        return None
    try:
        return SupportCase.model_validate(record.writer.selection_rule.params.get(SUPPORT_PARAM))
    except ValidationError:
        return SupportCase()


def outside_note(record: Record) -> frozenset[str] | None:
    """The ids of the items that the carried note does not say. None for a record of the first layout."""
    stored = record.writer.selection_rule.params.get(PROMPT_PARAM)
    if not isinstance(stored, dict) or stored.get("version") != PROMPT_LAYOUT:
        return None
    ids = stored.get("outside_note")
    return frozenset(map(str, ids)) if isinstance(ids, list) else frozenset()


def waivers_of(record: Record) -> dict[str, str]:
    """The reason for each finding that was waived in a record."""
    notes = (step.note.partition(": ") for step in record.writer.transforms if step.op == WAIVED_OP)
    return renewed_waivers({finding: reason for finding, _, reason in notes}, [record], sealed=True)


def signing(sign_off: SignOff, states: Mapping[str, int]) -> Transform:
    """The log's line for a sign-off. `states` counts the entries by how they were confirmed."""
    one_by_one, in_bulk, accepted = (
        states.get(state, 0) for state in ("confirmed", "confirmed_in_bulk", "suggested")
    )
    counts = f"{one_by_one} confirmed one by one, {in_bulk} in bulk, {accepted} accepted as suggested"
    if unsure := states.get("unsure"):
        counts += f", {unsure} left unsure"
    return Transform(op=SIGN_OFF_OP, lossy=False, note=f"{sign_off.reviewer} at {sign_off.time}; {counts}")


def sign_off_of(record: Record) -> SignOff | None:
    """Who signed a record, and when; None if nobody did."""
    if (note := record.sign_off) is None:
        return None
    ours = re.fullmatch(r"(.*) at (\S{20}); \d+ confirmed one by one[^;]*", note, re.DOTALL)
    return SignOff(ours[1], ours[2]) if ours else SignOff(note or "someone", record.integrity.created_at)


PARAM = "note"
GOAL_KEY = "goal"


def choice_key(part: Literal["entry", "observation"], item_id: str) -> str:
    """An entry and an observation may share an id."""
    return f"{part[0]}:{item_id}"


def choice_key_of(item: Item) -> str:
    in_exact_part = isinstance(item, DraftEntry) and item.kind is not None
    return choice_key("entry" if in_exact_part else "observation", item.id or "")


def note_choices(record: Record) -> dict[str, NoteChoice]:
    """What the reviewer chose for the escalation note, by `choice_key`."""
    stored = record.writer.selection_rule.params.get(PARAM)
    if not isinstance(stored, dict):
        return {}
    try:
        return {key: NoteChoice.model_validate(choice) for key, choice in stored.items()}
    except ValidationError:  # `params` is free: another writer may mean something else by this key.
        return {}


def section_order(section_id: str) -> int:
    """A section's place in the carried note, which its id ends in. Some are inline and some stored."""
    digits = re.search(r"\d{1,9}$", section_id)
    return int(digits[0]) if digits else 0
