"""The work that needs the whole record: true sizes, the ten checks, the outputs, duplicates and the audit.

It runs on a snapshot, so it may run in another thread while the review goes on.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from handover_tui.compare.findings import Finding
from handover_tui.outputs.hosts import DEFAULT_HOST, Host
from handover_tui.outputs.note import Note, note_for
from handover_tui.outputs.prompt import render_prompt
from handover_tui.record.canonical import canonical
from handover_tui.record.checks import CheckResult
from handover_tui.record.draft import Draft, DraftEntry, Item
from handover_tui.record.model import Record
from handover_tui.record.planner import Plan, Sizes
from handover_tui.record.reading import CheckedRecord
from handover_tui.record.tokenizers import Tokenizer
from handover_tui.record.vocabulary import CHECK_NAMES
from handover_tui.record.writer import assemble
from handover_tui.review.changeset import is_section
from handover_tui.review.session import Measures
from handover_tui.system.config import Config
from handover_tui.text.display import one_line

if TYPE_CHECKING:
    pass

_MOST_ROWS = 10
_MOST_COMPARED = 200
_MENDS = {
    "exact_recoverability": ("edit", "Give it words with e, or remove it with Delete."),
    "status_integrity": (
        "edit",
        "Saving it with e gives it a new id and drops broken links; Delete removes it.",
    ),
    "scope": ("task", "T sets one validity for all observations; e sets this one's."),
}
_AUDIT_MENDS = {
    "missing": ("add", "a adds it, verbatim."),
    "weakened": ("add", "a puts the log's wording back."),
    "unsupported": ("edit", "Correct it with e, or remove it with Delete."),
    "unsure": ("", "Compare it with the nearest passages, and say whether it holds."),
}


@dataclass(frozen=True)
class Inspection:
    plan: Plan
    items: Mapping[int, Item]
    previous: Record | None = None
    host: Host | None = None
    sealed: CheckedRecord | None = None
    """Set for a record that is only being looked at: it is inspected instead of the plan."""
    config: Config = field(default_factory=Config)

    @cached_property
    def _whole(self) -> tuple[CheckedRecord, bytes]:
        if self.sealed:
            return self.sealed, canonical(self.sealed.record.to_json())
        assembled = assemble(self.plan)
        return CheckedRecord("the draft", assembled.check(self.previous), assembled.contents), assembled.data

    @property
    def checked(self) -> CheckedRecord:
        return self._whole[0]

    @property
    def draft(self) -> Draft:
        return self.plan.header.with_items([self.items[key] for key in sorted(self.items)])

    @cached_property
    def prompt(self) -> str:
        return render_prompt(self.checked)

    @cached_property
    def note(self) -> Note:
        return note_for(self.checked, self.config)

    def measure(self, tokenizer: Tokenizer) -> Measures:
        checked, data = self._whole
        budget, pointers = checked.record.budget, checked.record.S_residual.external
        stored = [
            content for pointer in pointers if (content := checked.contents.get(pointer.uri)) is not None
        ]
        return Measures(
            tokenizer.name,
            Sizes(len(data), sum(pointer.bytes for pointer in pointers)),
            Sizes(tokenizer.count(data.decode()), sum(map(tokenizer.count, stored))),
            Sizes(budget.b_act, budget.b_ext),
            len(self.prompt.encode()),
            tokenizer.count(self.prompt),
            (self.host or DEFAULT_HOST).size(self.prompt),
        )

    @cached_property
    def keys_by_id(self) -> dict[str | None, int]:
        return {item.id: key for key, item in self.items.items()}

    def findings(self) -> list[Finding]:
        found = list(self._ten_checks())
        if not self.sealed:
            found += [*self._outputs(), *self._near_duplicates(), *self._unsure_restatements()]
        return found

    def with_mend(self, found: Finding) -> Finding:
        """A finding of the audit, with the item that it is about and the key that mends it."""
        mend, cure = _AUDIT_MENDS.get(found.problem, ("", ""))
        key = self.keys_by_id.get(found.item_id) if found.item_id else None
        why = f"{found.why[:1].upper()}{found.why[1:]}." if found.why else ""
        waive = "w waives this, with a reason." if found.waiver and found.problem != "unsure" else ""
        return replace(
            found,
            text=one_line(found.text, 2000),
            mend=mend,
            keys=() if key is None else (key,),
            passages=() if key is None else tuple(self.items[key].passages[:1]),
            advice=" ".join(filter(None, [why, cure, waive])),
        )

    def _ten_checks(self) -> Iterator[Finding]:
        results = self.checked.report.results
        for result in results:
            # A draft fails `budget` only by passing a limit, which has its own row.
            if not result.ok and (self.sealed or result.check != "budget"):
                yield from self._failures(result)
        passed = sum(result.ok for result in results)
        advice = "  ".join(f"{'✓' if result.ok else '✗'} {result.check}" for result in results)
        which = f"all {passed}" if passed == len(CHECK_NAMES) else f"the other {passed}"
        yield Finding("record_check", "ok", f"{which} record checks pass", advice=advice)

    def _failures(self, result: CheckResult) -> Iterator[Finding]:
        mend, advice = _MENDS.get(result.check, ("remove", "Select the block in pane 2, and remove it."))
        if self.sealed:
            mend, advice = (
                "edit",
                "This record is invalid. e reopens it as a draft, to mend it and sign it anew.",
            )
        for fault in result.faults[:_MOST_ROWS]:
            keys = (self.keys_by_id[fault.item_id],) if fault.item_id in self.keys_by_id else ()
            yield Finding("record_check", "red", f"{result.check}: {fault.message}", mend, keys, advice)

    def _outputs(self) -> Iterator[Finding]:
        if self.note.problem:
            advice = f"{self.note.problem[0].upper()}{self.note.problem[1:]}."
            yield Finding(
                "note_too_long", "red", "the note can't hold what it must", "preview", advice=advice
            )
        if self.host and (excess := self.host.size(self.prompt) - self.host.limit) > 0:
            message = f"the prompt is {excess:,} {self.host.unit} past {self.host.name}'s limit"
            pieces = ((key, self.plan.piece(key)) for key, item in self.items.items() if not item.in_note)
            sizes = {
                key: piece.bytes
                for key, piece in pieces
                if piece and piece.place == "inline" and not is_section(self.items[key])
            }
            keys = sorted(sizes, key=sizes.__getitem__)[-1:]
            advice = "The host would cut it without a word. Store large observations with x, or remove items."
            yield Finding("prompt_too_long", "red", message, "external" if keys else "remove", keys, advice)

    def _unsure_restatements(self) -> list[Finding]:
        if self.previous is None:
            return []
        from handover_tui.compare.continuation import unsure_restatements

        return [self.with_mend(found) for found in unsure_restatements(self.draft)[:_MOST_ROWS]]

    def _near_duplicates(self) -> Iterator[Finding]:
        from handover_tui.compare.tracing import duplicates

        active = sorted(
            key
            for key, item in self.items.items()
            if isinstance(item, DraftEntry) and item.active and item.kind
        )
        # What only the note says twice is the author's affair, and comparing a long note's entries is slow.
        outside = [key for key in active if not self.items[key].in_note]
        if not outside or len(active) > _MOST_COMPARED:
            active = outside
        for first, second in duplicates([self.items[key].text for key in active])[:_MOST_ROWS]:
            earlier, later = self.items[active[first]], self.items[active[second]]
            message = f"{later.id} nearly repeats {earlier.id}"
            yield Finding(
                "duplicate",
                "amber",
                message,
                "remove",
                (active[second],),
                f"{earlier.id}: {earlier.text}",
                message,
            )
