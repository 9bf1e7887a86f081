"""A handoff that is open for review: its source, its draft, and the way from opening it to signing it."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from handover_tui.judge.offline import OfflineJudge
from handover_tui.judge.protocol import Judge
from handover_tui.outputs.hosts import Host
from handover_tui.project import records
from handover_tui.project.feedback import withdraw_feedback
from handover_tui.project.inbox import TRANSCRIPT_KEY, File, is_project_inbox
from handover_tui.project.verdicts import Verdicts
from handover_tui.record.draft import Draft, Splice
from handover_tui.record.reading import CheckedRecord
from handover_tui.review.autosave import Autosave, Saved
from handover_tui.review.chain import Chain, after_earlier_review, with_prior
from handover_tui.review.checks import Checks
from handover_tui.review.memory import Memory
from handover_tui.review.session import Edit, Review
from handover_tui.review.source_text import SourceText
from handover_tui.review.watching import InputWatcher, WorkTreeWatcher
from handover_tui.sources import Source, load
from handover_tui.system.clock import timestamp
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes

if TYPE_CHECKING:
    from handover_tui.review.checks import JudgedAudit
    from handover_tui.review.sign_off import Exported
    from handover_tui.review.write_back import NoteFile

_QUICK_BYTES = 1 << 20
_FROM_OPTIONS = ("prior_record_hash", "gaussian", "cell")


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
    fresh_start: bool = False
    """Don't continue the chain of a note that was signed before."""
    config: Config = field(default_factory=Config)


class InputChangedError(HandoverError):
    """The input is no longer what the reviewer saw. `Handoff.reload` takes in the new version."""


class Judged(NamedTuple):
    """What a judge made of a handoff, for `Handoff.take_verdicts`."""

    name: str
    source: Source | None
    audit: "JudgedAudit | None"


class Handoff:
    """`review` holds the draft and its edits. The other parts each follow one thing around it."""

    def __init__(self, source: Source, options: ReviewOptions, draft: Draft | None = None) -> None:
        """`draft` is the source's draft after any `--prior`, `--budget` or `--data`."""
        self.source, self.options = source, options
        self.opened_draft = draft = draft or source.draft
        self.notices: list[str] = []
        """What was done on opening, which the reviewer should hear."""
        text, prior = SourceText.of(source), options.prior
        self._memory = Memory(self, text)
        draft, earlier = self._memory.with_task(draft), self._memory.earlier
        if prior is None:
            draft, prior = with_prior(draft, source, options.root)
        if prior is None:
            draft, prior = after_earlier_review(
                draft, source, text, earlier.known if earlier else (), options
            )
            if prior:
                self.notices.append(f"This continues hop {prior.record.task.hop_index}.")
        self.review = Review(
            draft, options.reviewer, text, read_only=bool(source.record) and not options.prior
        )
        self.review.hide(source.secrets)
        self.input = InputWatcher(source, self.review)
        self.work_tree = WorkTreeWatcher(options.root, self.review)
        self.chain = Chain(self, prior)
        self.checks = Checks(self)
        self._written_back: tuple[list[Splice], list[int]] = ([], [])
        self.document = self._memory.document()
        """None for a draft or a record, which has no source to show."""
        self._memory.replay()

    # The autosave

    @cached_property
    def autosave(self) -> Autosave | None:
        source = self.source
        if not self.options.autosaves:
            return None
        if not (source.path and source.path.is_file()):
            return Autosave(repr(source.draft))
        if not source.picked:
            return Autosave(str(source.path.resolve()))
        # A new export may have another customer's conversation under the same number.
        opening = [passage.text for passage in source.passages if passage.speaker == "human"][:2]
        return Autosave(
            "\0".join([str(source.path.resolve()), source.picked, source.draft.task.task_id, *opening])
        )

    def saver(self) -> Callable[[], None]:
        """A snapshot of the edits, and the call that autosaves it, from any thread."""
        review, autosave, text = self.review, self.autosave, self.review.source_text
        if autosave is None:
            return lambda: None
        revision, stamp, seen = review.revision, self.input.stamp, self.input.snapshot()
        if not review.edited:
            return lambda: autosave.save(revision, None, stamp, [])
        draft = review.snapshot()
        if text is None:
            return lambda: autosave.save(revision, draft(), stamp, seen())
        verdicts = self._memory.snapshot()
        return lambda: autosave.save(
            revision, draft(), stamp, [], digest=text.digest, verdicts=verdicts().to_json()
        )

    def restore_warning(self, saved: Saved) -> str:
        """What the reviewer should know before they restore these edits, if anything."""
        text, sentences = self.review.source_text, []
        if saved.digest != text.digest if text and saved.digest else saved.input_stamp != self.input.stamp:
            sentences.append(f"{self.source.name} has changed since.")
        given, then = self.opened_draft, saved.draft
        if any(getattr(given, name) not in (None, getattr(then, name)) for name in _FROM_OPTIONS):
            sentences.append("They have another previous hop or other data, which restoring brings back.")
        return " ".join(sentences)

    def restore(self, saved: Saved) -> int:
        """Bring back autosaved edits. Returns how many items were added to the input since."""
        self.review.read_only = False
        text, draft = self.review.source_text, saved.draft
        if self.autosave:
            self.autosave.adopt()
        if text and self.document and saved.digest and saved.digest != text.digest:
            try:
                verdicts = Verdicts.model_validate(saved.verdicts)
            except ValueError:
                raise HandoverError(f"the saved edits don't fit {self.source.name} as it is now") from None
            draft = self._memory.redrafted(self.source, text, verdicts, draft)
            self.document.compare_with(verdicts.known, verdicts.unseen)
        else:
            self.chain.prior_of(draft)
        self.review.apply(self.work_tree.replacing_all("restore the saved edits", draft))
        if text and not saved.digest and saved.input_stamp != self.input.stamp:
            self.input.changed_otherwise = True  # The first version of the autosave can't follow a change.
        return self.input.catch_up(saved.input_stamp, saved.seen)

    def reopen(self) -> None:
        """Make a sealed record editable. Its log will say so if it was invalid."""
        self.review.read_only = False
        if self.source.record and not self.source.record.report.ok:
            failed = ", ".join(result.check for result in self.source.record.report.results if not result.ok)
            header = self.review.header.logging("reopened_invalid", f"failed {failed}", lossy=True)
            self.review.take_in({}, header)
        else:
            self.review.take_in({})

    # Reading the source again

    def _load(self, judge: Judge, progress: Callable[[float], None] | None = None) -> Source:
        source = self.source
        if source.path is None or not source.path.is_file():
            raise HandoverError(f"{source.name} can't be read again: save it to a file, and open that")
        return load(
            source.path,
            format_name="support" if source.kind == "support" else source.format_name,
            pick=source.picked or None,
            config=self.options.config,
            judge=judge,
            progress=progress,
        )

    def reload(self) -> None:
        """Take in the input as it is now, with the reviewer's verdicts on all that is still there."""
        if self.document is None:
            raise HandoverError(f"quit and open {self.source.name} again to see its new version")
        source = self._load(OfflineJudge(self.options.config.cues))
        if (text := SourceText.of(source)) is None:
            raise HandoverError(f"{source.name} is a {source.kind} now: quit and open it again")
        verdicts = self._memory.snapshot()()
        draft = self._memory.redrafted(source, text, verdicts, self.review.draft)
        self.source, self._written_back = source, ([], [])
        self.input = InputWatcher(source, self.review)
        self.review.hide(source.secrets)
        edit = self.work_tree.replacing_all("", draft)
        self.review.source_text = text
        self.document = self._memory.document()
        assert self.document
        self.document.compare_with(verdicts.known, verdicts.unseen)
        self.review.start_over(edit)

    def ask_judge(self, judge: Judge, progress: Callable[[float], None] | None = None) -> Judged:
        """Have a judge label the source, and audit it against the log. Safe to call from another thread."""
        source, text, log, judged = self.source, self.review.source_text, self.options.log, None
        draft = self.review.snapshot()
        if text and source.kind == "note":
            from handover_tui.sources.notes import draft_note

            read, _, verdicts = draft_note(source.text, source.name, source.path, self.options.config, judge)
            judged = replace(source, draft=read, verdicts=verdicts)
        elif text:
            judged = self._load(judge, progress)
            if [each.text for each in judged.passages] != [each.text for each in text.passages]:
                raise InputChangedError(f"{source.name} has changed: read it again, and then ask the judge")
        audit = self.checks.judge_audit(judge, draft()) if log else None
        return Judged(judge.name, judged, audit)

    def take_verdicts(self, judged: Judged) -> Edit:
        """The one edit that takes a judge's verdicts in. Wherever a person has given one, that stays."""
        from handover_tui.review.replay import rebased

        review, text, label = self.review, self.review.source_text, f"verdicts of {judged.name}"
        if judged.audit:
            self.checks.judged_audits[judged.name] = judged.audit
        if judged.source is None or text is None:
            return Edit(label, {}, review.header.but(review=review.header.review.but(judge=judged.name)))
        if SourceText(judged.source).digest != text.digest:
            raise InputChangedError(f"{self.source.name} has changed meanwhile: ask the judge again")
        verdicts = self._memory.snapshot()()
        read = judged.source.draft
        source = replace(judged.source, draft=read.but(review=read.review.but(judge=judged.name)))
        text.add_verdicts(source)
        draft = self._memory.redrafted(source, text, rebased(verdicts, read), review.draft)
        return self.work_tree.replacing_all(label, draft)

    # Back to the author

    @property
    def has_edits_to_write_back(self) -> bool:
        log = self.review.header.review
        return self.input.note_file is not None and (log.splices, log.deleted) != self._written_back

    def _note_file(self) -> "tuple[NoteFile, list[Splice]]":
        text, file = self.review.source_text, self.input.note_file
        if text is None or file is None:
            raise HandoverError("only a note in a file can take the edits back")
        return file, text.all_splices(0, len(text.text), self.review.header.review)

    def write_back_diff(self) -> str:
        """What `write_back` would change in the note's file, as a unified diff. It may hold a secret."""
        file, splices = self._note_file()
        if not (diff := file.diff(splices)):
            raise HandoverError(f"you have made no edit, deletion or redaction that {self.source.name} lacks")
        return diff

    def write_back(self) -> None:
        """Make the reviewer's edits, deletions and redactions in the note's own file."""
        file, splices = self._note_file()
        file.write(splices)
        self._written_back = (self.review.header.review.splices, self.review.header.review.deleted)
        self.input.poll()
        self.review.take_in({})  # The autosave must now fit the file as it is written.

    def feedback(self) -> str:
        """The findings and comments as a numbered list for the author, which is also filed for MCP."""
        from handover_tui.project.feedback import save_feedback
        from handover_tui.review.feedback import feedback_text

        text = feedback_text(self)
        save_feedback(self.options.root, self.source.name, text)
        return text

    # Sign-off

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
        self._require_input_as_seen()
        if blockers := self.checks.blockers():
            raise HandoverError(f"can't sign off: {blockers[0].message}")
        plan = self.review.plan_at(timestamp())
        exported = export(
            plan, self.chain.previous, path, self.options.store, self.options.config, replace=replace
        )
        if self.autosave:
            self.autosave.discard()
        make_findable(self.options.root, path)
        if self.source.path and not self.input.changed_otherwise:
            mark_signed(self.source.path, self.input.stamp)
        with contextlib.suppress(HandoverError):  # The record is safe, and the next review only asks more.
            withdraw_feedback(self.options.root, self.source.name)
            self._memory.keep(exported.record.integrity.payload_hash or "")
            if settled := self.checks.settled_doubts():
                from handover_tui.compare.acknowledgements import Acknowledgements

                Acknowledgements(self.options.root).answer(settled, "accepted")
        return exported

    def _require_input_as_seen(self) -> None:
        source, watcher = self.source, self.input
        if source.record or source.path is None:
            return
        arrivals = watcher.arrivals
        watcher.poll()
        if watcher.is_gone:
            return
        if self.document is None:
            is_as_seen = watcher.arrivals == arrivals and (
                source.kind == "draft" or not watcher.changed_otherwise
            )
        elif watcher.note_file:
            is_as_seen = watcher.note_file.is_unchanged() and not watcher.changed_otherwise
        elif is_as_seen := not watcher.changed_otherwise:
            return
        else:  # A running session's log grows all the time, mostly by work that the draft does not show.
            is_as_seen = _said(self._load(OfflineJudge(self.options.config.cues))) == _said(source)
        if not is_as_seen:
            watcher.changed_otherwise = watcher.changed_otherwise or self.document is not None
            raise InputChangedError(f"not signed: {source.name} has changed, so look at it again first")

    def _is_input(self, path: Path) -> bool:
        inputs = [self.source.path, self.options.log and self.options.log.path]
        return any(each and each.exists() and path.exists() and path.samefile(each) for each in inputs)


def _said(source: Source) -> list[str]:
    """All of a chat; of a log, the human's words and the summary."""
    return [
        passage.text
        for passage in source.passages
        if source.kind != "log" or passage.speaker == "human" or passage.said_as == "summary"
    ]


def open_handoff(path: Path, root: Path, config: Config, reviewer: str, pick: str | None = None) -> Handoff:
    """Open a file from the inbox. Safe to call from another thread."""
    before = File.at(path)
    source = _with_transcript(load(path, config=config, pick=pick, judge=OfflineJudge(config.cues)), config)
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
            return replace(
                source, conversation=load(log.path, config=config, judge=OfflineJudge()).conversation
            )
    return source
