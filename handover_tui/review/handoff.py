"""A handoff that is open for review: its source, its draft, and the way from opening it to signing it."""

import contextlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from handover_tui.outputs.hosts import Host
from handover_tui.project import records
from handover_tui.project.inbox import TRANSCRIPT_KEY, File, is_project_inbox
from handover_tui.record.draft import Draft
from handover_tui.record.reading import CheckedRecord
from handover_tui.review.autosave import Autosave, Saved
from handover_tui.review.chain import Chain, with_prior
from handover_tui.review.checks import Checks
from handover_tui.review.document import Document
from handover_tui.review.session import Review
from handover_tui.review.source_text import SourceText
from handover_tui.review.watching import InputWatcher, WorkTreeWatcher
from handover_tui.sources import Source, load
from handover_tui.system.clock import timestamp
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes

if TYPE_CHECKING:
    from handover_tui.review.sign_off import Exported

_QUICK_BYTES = 1 << 20


@dataclass(frozen=True)
class ReviewOptions:
    root: Path
    """The project's folder."""
    reviewer: str
    tokenizer: str
    out: Path | None = None
    store: Path | None = None
    prior: CheckedRecord | None = None
    log: Source | None = None
    """The log to audit the handoff against."""
    host: Host | None = None
    autosaves: bool = True
    config: Config = field(default_factory=Config)


class Handoff:
    """`review` holds the draft and its edits. The other parts each follow one thing around it."""

    def __init__(self, source: Source, options: ReviewOptions, draft: Draft | None = None) -> None:
        """`draft` is the source's draft after any `--prior`, `--budget` or `--data`."""
        self.source, self.options = source, options
        self.opened_draft = draft = draft or source.draft
        prior = options.prior
        if prior is None:
            draft, prior = with_prior(draft, source, options.root)
        text = SourceText.of(source)
        self.review = Review(
            draft, options.reviewer, text, read_only=bool(source.record) and not options.prior
        )
        self.document = Document(self.review, text, source.name) if text else None
        """None for a draft or a record, which has no source to show."""
        self.input = InputWatcher(source, self.review)
        self.work_tree = WorkTreeWatcher(options.root, self.review)
        self.chain = Chain(self, prior)
        self.checks = Checks(self)

    @cached_property
    def autosave(self) -> Autosave | None:
        path = self.source.path
        if not self.options.autosaves:
            return None
        return Autosave(str(path.resolve()) if path and path.is_file() else repr(self.source.draft))

    def reopen(self) -> None:
        """Make a sealed record editable. Its log will say so if it was invalid."""
        self.review.read_only = False
        if self.source.record and not self.source.record.report.ok:
            failed = ", ".join(result.check for result in self.source.record.report.results if not result.ok)
            header = self.review.header.logging("reopened_invalid", f"failed {failed}", lossy=True)
            self.review.take_in({}, header)
        else:
            self.review.take_in({})

    def restore(self, saved: Saved) -> int:
        """Bring back autosaved edits. Returns how many items were added to the input since."""
        self.review.read_only = False
        self.chain.find_prior_of(saved.draft)
        self.review.apply(self.work_tree.replacing_all("restore the saved edits", saved.draft))
        return self.input.catch_up(saved.input_stamp, saved.seen)

    def out_path(self) -> Path:
        """Where sign-off writes the record, unless the reviewer chooses otherwise."""
        if self.options.out:
            return self.options.out
        path = records.default_path(self.options.root, self.review.header)
        return path.with_suffix(".signed.json") if self._is_input(path) else path

    def sign_off(self, path: Path, *, replace: bool = False) -> "Exported":
        from handover_tui.review.sign_off import export, make_findable, mark_signed

        self.review.require_draft()
        if not self.review.reviewer.strip():
            raise HandoverError("a sign-off needs the reviewer's name")
        for output in records.Destination.of(path):
            if self._is_input(output):
                raise HandoverError(
                    f"{output.name} is the input, which is never changed: choose another path"
                )
        if blockers := self.checks.blockers():
            raise HandoverError(f"can't sign off: {blockers[0].message}")
        plan = self.review.plan_at(timestamp())
        exported = export(plan, self.chain.previous, path, self.options.store, replace=replace)
        if self.autosave:
            self.autosave.discard()
        make_findable(self.options.root, path)
        if self.source.path and not self.input.changed_otherwise:
            mark_signed(self.source.path, self.input.stamp)
        return exported

    def _is_input(self, path: Path) -> bool:
        inputs = [self.source.path, self.options.log and self.options.log.path]
        return any(each and each.exists() and path.exists() and path.samefile(each) for each in inputs)


def open_handoff(path: Path, root: Path, config: Config, reviewer: str, pick: str | None = None) -> Handoff:
    """Open a file from the inbox. Safe to call from another thread."""
    before = File.at(path)
    source = _with_transcript(load(path, config=config, pick=pick), config)
    handoff = Handoff(source, ReviewOptions(root, reviewer, config.tokenizer, config=config))
    if File.at(path) != before:  # It changed while it was read: have the first poll look again.
        handoff.input.stamp = ""
    return handoff


def is_quick_to_open(path: Path) -> bool:
    file = File.at(path)
    if file is None or file.size > _QUICK_BYTES:
        return False
    log = _transcript_of(path)
    return log is None or log.size <= _QUICK_BYTES


def _transcript_of(path: Path) -> File | None:
    if is_project_inbox(path.parent):
        with contextlib.suppress(HandoverError, ValueError, LookupError, TypeError, RecursionError):
            return File.at(Path(json.loads(read_bytes(path))[TRANSCRIPT_KEY]))
    return None


def _with_transcript(source: Source, config: Config) -> Source:
    """A hook's draft names its log, in which the reviewer can then see each entry's source."""
    if source.kind == "draft" and source.path and (log := _transcript_of(source.path)):
        with contextlib.suppress(HandoverError):
            return replace(source, conversation=load(log.path, config=config).conversation)
    return source
