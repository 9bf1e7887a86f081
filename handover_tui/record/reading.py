"""A record from a file, with its checks run, and that record as a draft again."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from handover_tui.record.checks import Report, run_checks
from handover_tui.record.draft import (
    Draft,
    DraftBudget,
    DraftEntry,
    DraftObservation,
    DraftScope,
    DraftSource,
    DraftTask,
    NoteChoice,
    ReviewLog,
)
from handover_tui.record.model import Observation, Pointer, Record
from handover_tui.record.store import Contents, Store
from handover_tui.record.transforms import (
    FROM_FIELDS,
    GOAL_KEY,
    choice_key,
    note_choices,
    notes_of,
    outside_note,
    section_order,
    support_case,
    waivers_of,
    warnings_of,
)
from handover_tui.record.vocabulary import (
    JUDGED_OP,
    NOTE,
    OPTIONAL,
    REASONS,
    UNKNOWN_SOURCE,
    UNREAD_OP,
    UNSORTED,
    UNSURE,
)
from handover_tui.system.errors import HandoverError, InvalidRecordError
from handover_tui.system.files import display_name, read_bytes
from handover_tui.text.decoding import decode
from handover_tui.text.json_input import parse_json
from handover_tui.text.models import LARGEST_COUNT, describe


@dataclass(frozen=True)
class CheckedRecord:
    """A record with the report of its checks and its stored contents. It may be invalid."""

    name: str
    report: Report
    contents: Contents

    @property
    def record(self) -> Record:
        """The record, valid or not, provided that it has the shape of one."""
        if self.report.record is None:
            raise self._invalid(InvalidRecordError)
        return self.report.record

    def require_valid(self, error: type[HandoverError] = InvalidRecordError) -> "CheckedRecord":
        """Itself, or `error` with the first failure."""
        if not self.report.ok:
            raise self._invalid(error)
        return self

    def _invalid(self, error: type[HandoverError]) -> HandoverError:
        first, *others = self.report.failures
        more = f" (and {len(others)} more: see `handover-tui validate`)" if others else ""
        return error(f"{self.name} is not a valid record: {first}{more}")


def read_json(path: Path) -> object:
    """The JSON value in a file."""
    name = display_name(path)
    return parse_json(decode(read_bytes(path), name), name)


def read_record(path: Path, store: Path | None = None, previous: Record | None = None) -> CheckedRecord:
    """Read a record and run the ten checks. A record that fails them is returned, not refused."""
    contents = Store.beside(path, store)
    return CheckedRecord(display_name(path), run_checks(read_json(path), contents, previous), contents)


def reopen(checked: CheckedRecord) -> Draft:
    """The same hop, without its sign-off. What was kept unsorted is unsorted again."""
    try:
        return _reopened(checked)
    except ValidationError as error:  # A number too large to compute with.
        raise HandoverError(f"{checked.name} can't be reopened: {describe(error, Draft)[0]}") from None


def _reopened(checked: CheckedRecord) -> Draft:
    record = checked.record
    choices = note_choices(record)
    entries = [
        DraftEntry(**entry.to_json(), note=choices.get(choice_key("entry", entry.id)))
        for entry in record.entries
    ]
    observations, missing = [], []
    parts: list[Observation | Pointer] = [*record.S_residual.inline, *record.S_residual.external]
    for part in parts:
        content = part.content if isinstance(part, Observation) else checked.contents.get(part.uri)
        if content is None:
            missing.append(part.id)
            continue
        draft = _observation(part, content, choices.get(choice_key("observation", part.id)))
        if draft.role in (UNSORTED, UNSURE) and not draft.external:
            entry = DraftEntry(id=part.id, statement=content, source=DraftSource(ref=draft.ref))
            entries.append(entry.but(state="unsure") if draft.role == UNSURE else entry)
        else:
            observations.append(draft)
    reopened = _frame(record).but(exact=entries, observations=observations)
    outside = outside_note(record)
    if outside is not None and any(each.role == NOTE for each in observations):
        reopened = _with_note(reopened, outside)
    return reopened.noting("content_missing", missing) if missing else reopened


def _with_note(draft: Draft, outside: frozenset[str]) -> Draft:
    """Marks what the note says, and puts its sections back in order, wherever each was kept."""
    items = [
        item.but(in_note=item.id not in outside) for item in draft.items if getattr(item, "role", "") != NOTE
    ]
    sections = [each.but(external=False) for each in draft.observations if each.role == NOTE]
    return draft.with_items([*items, *sorted(sections, key=lambda each: section_order(each.id or ""))])


def _frame(record: Record) -> Draft:
    budget = record.budget
    return Draft(
        task=DraftTask.model_validate(record.task.to_json()),
        budget=DraftBudget(
            unit=budget.unit,
            limit_act=min(budget.limit_act, LARGEST_COUNT),
            limit_tot=min(budget.limit_tot, LARGEST_COUNT),
            tokenizer=budget.tokenizer or None,
        ),
        environment_scope=DraftScope.model_validate(record.environment_scope.to_json()),
        blocks=record.S_stat,
        prior_record_hash=record.integrity.prior_record_hash,
        review=ReviewLog(
            mode=record.writer.mode,
            goal_why="inferred" if record.writer.selection_rule.params.get("goal_inferred") else "",
            goal_note=note_choices(record).get(GOAL_KEY),
            transforms=[step for step in record.writer.transforms if step.op not in FROM_FIELDS],
            judge="".join(notes_of(record, JUDGED_OP)[-1:]),
            unread=notes_of(record, UNREAD_OP),
            warnings=warnings_of(record),
            support=support_case(record),
            waivers=waivers_of(record),
        ),
    )


def _observation(part: Observation | Pointer, content: str, note: NoteChoice | None) -> DraftObservation:
    return DraftObservation(
        id=part.id,
        content=content,
        role="tool_result" if part.role is None else part.role,
        reason=next((reason for reason in REASONS if reason == part.reason), OPTIONAL),
        source_ref=part.source.ref if part.source else UNKNOWN_SOURCE,
        observed_at=part.source.observed_at if part.source else None,
        validity=part.validity,
        value=part.score if isinstance(part, Observation) else None,
        external=isinstance(part, Pointer),
        note=note,
        extra=part.model_extra or {},
    )
