"""One handoff of a chain: a record, a note, or a file that could not be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from handover_tui.record.model import Entry, Record
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.transforms import sign_off_of

if TYPE_CHECKING:
    from handover_tui.compare.passages import NoteLayout
    from handover_tui.record.draft import Draft, DraftEntry

Validity = Literal["valid", "invalid", "note", "unreadable"]


class Sizes(NamedTuple):
    b_act: int
    b_ext: int
    b_tot: int
    unit: str = "bytes"


@dataclass(frozen=True)
class Hop:
    name: str
    path: Path | None = None
    """None for a version out of git's history."""
    checked: CheckedRecord | None = None
    imported: "Draft | None" = None
    """What a note, log or draft was read as."""
    text: str = ""
    size: int = 0
    error: str = ""
    author: str = ""
    committed: str = ""
    store_absent: bool = False

    @property
    def record(self) -> Record | None:
        return self.checked.record if self.checked else None

    @cached_property
    def draft(self) -> "Draft":
        from handover_tui.record.reading import reopen

        if self.checked:
            return reopen(self.checked)
        assert self.imported is not None, "an unreadable hop has no draft"
        return self.imported

    @cached_property
    def layout(self) -> "NoteLayout":
        from handover_tui.compare.passages import NoteLayout

        return NoteLayout(self.name, self.text)

    @cached_property
    def entries(self) -> "Sequence[Entry | DraftEntry]":
        """The active ones."""
        if self.record:
            return [entry for entry in self.record.entries if entry.status != "superseded"]
        return [entry for entry in self.imported.exact if entry.active] if self.imported else []

    @property
    def failures(self) -> list[str]:
        """The failed checks. A store that was not brought along says nothing against the record."""
        results = self.checked.report.results if self.checked else ()
        excused = "reference_resolution" if self.store_absent else ""
        return [
            f"{result.check}: {message}"
            for result in results
            if result.check != excused
            for message in result.messages
        ]

    @property
    def validity(self) -> Validity:
        if self.checked:
            return "invalid" if self.failures else "valid"
        return "unreadable" if self.error else "note"

    @property
    def reviewer(self) -> str:
        """Who signed a record, or committed a note."""
        if self.record:
            return signed.reviewer if (signed := sign_off_of(self.record)) else ""
        return self.author

    @property
    def time(self) -> str:
        return self.record.integrity.created_at if self.record else self.committed

    @property
    def sizes(self) -> Sizes | None:
        if self.record:
            budget = self.record.budget
            return Sizes(budget.b_act, budget.b_ext, budget.b_tot, budget.unit)
        return None if self.error else Sizes(self.size, 0, self.size)

    @property
    def goal(self) -> str:
        return self.record.task.goal if self.record else self.draft.task.goal

    @property
    def goal_inferred(self) -> bool:
        if self.record:
            return bool(self.record.writer.selection_rule.params.get("goal_inferred"))
        return bool(self.draft.review.goal_why)
