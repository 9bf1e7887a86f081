"""What a review remembers of the last one, and keeps for the next. `replay` does the work on the draft."""

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from handover_tui.project.verdicts import Verdicts, load_verdicts, save_verdicts
from handover_tui.record.draft import Draft
from handover_tui.review.chain import carried_keys
from handover_tui.review.document import Document
from handover_tui.review.session import Review
from handover_tui.review.source_text import SourceText
from handover_tui.sources import Source
from handover_tui.system.errors import HandoverError

if TYPE_CHECKING:
    from handover_tui.review.handoff import Handoff


class Memory:
    """A chat's verdicts last only for its review, since two customers may say the very same words."""

    def __init__(self, handoff: "Handoff", text: SourceText | None) -> None:
        self._handoff, self._root = handoff, handoff.options.root
        self._is_kept = text is not None and text.genre != "support"
        self.earlier = self._load(text) if text and self._is_kept else None
        """The verdicts of the last review of this source that was signed on this machine."""

    def _task(self, task_id: str) -> str:
        return f"{task_id}\0{self._handoff.source.picked}"

    def _load(self, text: SourceText) -> Verdicts | None:
        read = self._handoff.source.draft
        try:
            verdicts = load_verdicts(self._root, self._task(read.task.task_id))
        except HandoverError as error:
            self._handoff.notices.append(f"{str(error)[0].upper()}{str(error)[1:]}.")
            return None
        # With no goal stated, only the text can tell this task from the one that had the file before.
        is_stated = bool(read.task.goal) and not read.review.goal_why
        share = text.share_in(verdicts.known) if verdicts else 0
        return verdicts if share >= SourceText.SAME_WORK or (is_stated and share) else None

    def with_task(self, draft: Draft) -> Draft:
        """The draft with the task, the limits and the waivers that the reviewer gave it last time."""
        if self.earlier is None:
            return draft
        from handover_tui.review.replay import with_fields

        return with_fields(draft, self._handoff.source.draft, self.earlier)

    def replay(self) -> None:
        """Make the earlier verdicts again. They are where this review starts, so undo leaves them."""
        if self.earlier is None:
            return
        from handover_tui.review.replay import replay, without_settled

        review = self._handoff.review
        edit = replay(review, self.earlier)
        review.take_in(edit.items, edit.header)
        review.take_in(without_settled(review, self.earlier).items)
        if review.header.review.splices or review.header.review.deleted:
            self._handoff.notices.append("Your earlier edits and deletions are made again.")

    def document(self) -> Document | None:
        """The source, with what is new since the last review marked, whoever signed that one."""
        handoff = self._handoff
        if (text := handoff.review.source_text) is None:
            return None
        document, earlier = Document(handoff.review, text, handoff.source.name), self.earlier
        if earlier is None and handoff.chain.prior:
            known = list(carried_keys(handoff.chain.prior))
            earlier = Verdicts(known=known, unseen=known)
        if earlier and text.share_in(earlier.known):
            document.compare_with(earlier.known, earlier.unseen)
        return document

    def snapshot(self, *, signed: bool = False) -> Callable[[], Verdicts]:
        """The reviewer's verdicts as they are now, to be worked out later and in any thread."""
        from handover_tui.review.replay import remember

        handoff, review = self._handoff, self._handoff.review
        text, draft = review.source_text, review.snapshot()
        assert text and handoff.document
        read, seen = text.draft(review.header.review.judge), handoff.document.seen_so_far()
        file = handoff.input.note_file
        as_edited = signed or (file is not None and file.expected != text.text)
        return lambda: remember(text, read, draft(), seen(), as_edited=as_edited, signed=signed)

    def keep(self, record_hash: str) -> None:
        """Store the verdicts that a record was signed with."""
        if not self._is_kept:
            return
        from handover_tui.review.replay import lasting, rebased

        # The next review opens on the offline judge's reading, whoever judged this one.
        read = self._handoff.source.draft
        verdicts = rebased(lasting(self.snapshot(signed=True)()), read).but(record=record_hash)
        # It knows only the task that the source names, and this one may have renamed it.
        for task_id in {read.task.task_id, self._handoff.review.header.task.task_id}:
            save_verdicts(self._root, self._task(task_id), verdicts)

    def redrafted(self, source: Source, text: SourceText, verdicts: Verdicts, like: Draft) -> Draft:
        """Another reading of the source, with these verdicts made on it, and the chain and data of `like`."""
        from handover_tui.compare.continuation import continued
        from handover_tui.review.edits import redact
        from handover_tui.review.replay import replay, with_fields, without_settled

        draft = with_fields(source.draft, source.draft, verdicts)
        log = draft.review.but(transforms=like.review.transforms, changes=like.review.changes)
        draft = draft.but(gaussian=like.gaussian, cell=like.cell, blocks=like.blocks, review=log)
        if prior := self._handoff.chain.prior_of(like):
            draft = continued(draft, prior, verbatim=False)
        else:
            draft = draft.but(task=draft.task.but(hop_index=like.task.hop_index))
        review = Review(draft, "", text)
        review.apply(replay(review, verdicts))
        if self.earlier and not log.judge:  # A model is asked so that it looks at all of it.
            review.apply(without_settled(review, self.earlier))
        # What the reviewer redacted by hand has no shape to be found by, and may stand in a new item.
        words = "\n".join([like.task.goal, *(item.text for item in like.items)])
        gone = [secret for secret in self._handoff.review.ever_hidden if secret.value not in words]
        with contextlib.suppress(HandoverError):
            review.apply(redact(review, gone))
        return review.draft
