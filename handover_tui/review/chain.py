"""A review's place in its task's chain of records."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from handover_tui.project import records
from handover_tui.record import hops
from handover_tui.record.draft import Draft
from handover_tui.record.model import Record
from handover_tui.record.reading import CheckedRecord, read_record
from handover_tui.review.session import Edit
from handover_tui.review.source_text import SourceText, passage_keys
from handover_tui.sources import Source
from handover_tui.system.errors import HandoverError

if TYPE_CHECKING:
    from handover_tui.review.handoff import Handoff, ReviewOptions


def with_prior(draft: Draft, source: Source, root: Path) -> tuple[Draft, CheckedRecord | None]:
    """The record that the draft says it continues, if it can be found, and the draft inheriting from it."""
    prior = records.linked_record(root, draft, source.path) if draft.prior_record_hash else None
    if prior is None:
        return draft, None
    if source.record is None:
        return hops.continuing(draft, prior), prior
    ids = {entry.id for entry in prior.record.entries}
    exact = [entry.but(state="inherited") if entry.id in ids else entry for entry in draft.exact]
    return draft.but(exact=exact), prior


def after_earlier_review(
    draft: Draft, source: Source, text: SourceText | None, known: Collection[str], options: "ReviewOptions"
) -> tuple[Draft, CheckedRecord | None]:
    """The draft as the next hop, if the task's latest record was signed from an earlier version of it.

    `known` has the keys of the passages that were reviewed then, if that was on this machine.
    """
    is_from_hook = source.kind == "draft" and not records.refers_by_id(draft)
    if options.out or options.fresh_start or not (is_from_hook or (text and source.kind != "support")):
        return draft, None
    if (path := records.later_record(options.root, draft)) is None:
        return draft, None
    from handover_tui.compare.continuation import continued

    try:
        prior = read_record(path, options.store).require_valid(HandoverError)
    except HandoverError:
        return draft, None  # The checks say that it is there, and continuing it by hand says what is wrong.
    if prior.record.sign_off is None or (text and not _is_same_work(draft, text, known, prior)):
        return draft, None
    return continued(draft, prior, verbatim=False), prior


def _is_same_work(draft: Draft, text: SourceText, known: Collection[str], prior: CheckedRecord) -> bool:
    """One file's name may serve one task after another, so the goal or a part of the text must be shared."""
    if not draft.review.goal_why and draft.task.goal == prior.record.task.goal:
        return True
    if {entry.statement for entry in prior.record.entries} & {entry.statement for entry in draft.exact}:
        return True
    return text.share_in(known or carried_keys(prior)) >= text.SAME_WORK


def carried_keys(record: CheckedRecord) -> set[str]:
    """The keys of the passages of the note that a record carries."""
    from handover_tui.outputs.outline import CarriedNote
    from handover_tui.sources.markdown import note_passages

    return set(passage_keys(note_passages(CarriedNote(record).text, "")))


class Chain:
    def __init__(self, handoff: "Handoff", prior: CheckedRecord | None) -> None:
        self._handoff, self._review = handoff, handoff.review
        # By hash, since undo can take the draft back to an earlier choice.
        self._priors = {prior.report.payload_hash: prior} if prior else {}
        self._later: tuple[tuple[str, int], Path | None] | None = None

    @property
    def prior(self) -> CheckedRecord | None:
        """The record that the draft continues now."""
        return self._priors.get(self._review.header.prior_record_hash)

    @property
    def previous(self) -> Record | None:
        return self.prior.record if self.prior else None

    def prior_of(self, draft: Draft) -> CheckedRecord | None:
        """The record that `draft` continues. Ask before it takes the place of the one under review."""
        link = draft.prior_record_hash
        if link and link not in self._priors:
            found = records.linked_record(self._handoff.options.root, draft, self._handoff.source.path)
            self._priors |= {link: found} if found else {}
        return self._priors.get(link) if link else None

    def later_record(self, *, again: bool = False) -> Path | None:
        """The record that this draft should continue, if the task has one in the default place."""
        options, header = self._handoff.options, self._review.header
        if options.out or self._handoff.source.record:
            return None
        place = (header.task.task_id, header.task.hop_index)
        if again or self._later is None or self._later[0] != place:
            self._later = (place, records.later_record(options.root, header))
        return self._later[1]

    def continue_from(self, path: Path) -> Edit:
        """The edit that makes the draft the hop after the record at `path`."""
        from handover_tui.compare.continuation import continued

        prior = read_record(path, self._handoff.options.store)
        self._priors[prior.report.payload_hash] = prior
        draft = self._review.draft
        own = [
            entry.but(supersedes=[]) for entry in draft.exact if entry.state != "inherited" and entry.active
        ]
        merged = continued(
            draft.but(exact=own, blocks=[] if self.prior else draft.blocks), prior, verbatim=False
        )
        label = f"continue from hop {prior.record.task.hop_index}"
        return self._handoff.work_tree.replacing_all(label, merged)

    def fresh_start(self) -> Edit:
        """The edit that drops the superseded entries and the link to the previous hop."""
        review = self._review
        if not review.header.prior_record_hash and not review.index.flagged["superseded"]:
            raise HandoverError("this draft has no history to drop")
        return self._handoff.work_tree.replacing_all("start afresh", hops.fresh_start(review.draft))
