"""A review's place in its task's chain of records."""

from pathlib import Path
from typing import TYPE_CHECKING

from handover_tui.project import records
from handover_tui.record import hops
from handover_tui.record.draft import Draft
from handover_tui.record.model import Record
from handover_tui.record.reading import CheckedRecord, read_record
from handover_tui.review.session import Edit
from handover_tui.sources import Source
from handover_tui.system.errors import HandoverError

if TYPE_CHECKING:
    from handover_tui.review.handoff import Handoff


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

    def find_prior_of(self, draft: Draft) -> None:
        """Look up the record that `draft` continues, before it takes the place of the one under review."""
        if draft.prior_record_hash:
            prior = records.linked_record(self._handoff.options.root, draft, self._handoff.source.path)
            if prior:
                self._priors.setdefault(draft.prior_record_hash, prior)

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
