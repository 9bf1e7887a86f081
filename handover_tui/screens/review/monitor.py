"""Behind the review screen: token counts, the slower checks, autosave, and watching the input."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from handover_tui.compare.findings import Finding
from handover_tui.record.tokenizers import DEFAULT_ENCODING, ESTIMATE, best_tokenizer
from handover_tui.review.handoff import Handoff
from handover_tui.screens.base import ActionScreen, in_background
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import counted

if TYPE_CHECKING:
    from handover_tui.outputs.note import Note

SAVE_AFTER_SECONDS = 0.25
POLL_SECONDS = 0.5
# Past this many items or characters, whole-record work waits for a pause in the typing.
_LARGE_DRAFT = 2000
_LARGE_NOTE = 50_000
_PAUSE_SECONDS = 0.3
# Below it, the work waits only until the key's own frame is painted.
_FRAME_SECONDS = 0.015


class Monitor:
    def __init__(self, screen: ActionScreen[Any], handoff: Handoff, checked: Callable[[], None]) -> None:
        """`checked` is called whenever there are new findings."""
        self.screen, self.handoff, self.review = screen, handoff, handoff.review
        self._checked = checked
        self.tokenizer = ESTIMATE
        self.slow_findings: list[Finding] = []
        self.has_checked = False
        self.note: Note | None = None
        self.cancelled = threading.Event()
        """Setting it ends a model's work."""
        self._inspected = self._saved = -1
        self._running: set[str] = set()
        self._save_problem_told = False
        self._has_saved = False

    @property
    def sizes(self) -> tuple[int, int] | None:
        measures = self.review.measures
        return (measures.in_unit.b_act, measures.in_unit.b_tot) if measures else None

    def start(self) -> None:
        self.review.listeners.append(self._changed)
        self._changed()
        self.look_around()
        self._run(self._load_tokenizer)
        self.screen.set_interval(POLL_SECONDS, self.poll)

    def _changed(self) -> None:
        if self._inspected != self.review.revision:
            self._run(self._inspect)
        if self._unsaved:
            self._run(self._save)

    def _run(self, job: Callable[[], Coroutine[Any, Any, None]]) -> None:
        async def run() -> None:
            try:
                await job()
            finally:
                self._running.discard(job.__name__)

        if job.__name__ not in self._running:
            self._running.add(job.__name__)
            self.screen.run_worker(cast("Any", run))

    async def _inspect(self) -> None:
        review = self.review
        while self._inspected != review.revision:
            revision = review.revision
            text = self.handoff.document.text if self.handoff.document else ""
            large = len(review.items) > _LARGE_DRAFT or len(text) > _LARGE_NOTE
            await asyncio.sleep(_PAUSE_SECONDS if large else _FRAME_SECONDS)
            if large and revision != review.revision:
                continue
            revision = review.revision
            self._inspected = revision
            inspection = self.handoff.checks.inspect()
            tokenizer = inspection.plan.counter.tokenizer or self.tokenizer
            review.set_measures(revision, await in_background(partial(inspection.measure, tokenizer)))
            if revision == review.revision:
                self.slow_findings = await in_background(
                    partial(self.handoff.checks.slow_findings, inspection)
                )
                self.note, self.has_checked = inspection.note, True
                self._checked()

    async def _load_tokenizer(self) -> None:
        choice = self.handoff.options.tokenizer
        self.tokenizer, problem = await in_background(partial(best_tokenizer, choice))
        if problem and choice != DEFAULT_ENCODING:
            self.screen.say(problem, "amber")
        if self.tokenizer is not ESTIMATE:
            self._inspected = -1
            self._changed()

    def inspect_now(self) -> None:
        self.slow_findings = self.handoff.checks.slow_findings(inspection := self.handoff.checks.inspect())
        self.review.set_measures(
            self.review.revision, inspection.measure(inspection.plan.counter.tokenizer or self.tokenizer)
        )

    def look_around(self) -> None:
        self._run(self._look_around)

    async def _look_around(self) -> None:
        draft = self.review.snapshot()
        self.handoff.work_tree.update(await in_background(lambda: self.handoff.work_tree.look(draft())))

    def poll(self) -> None:
        intake = self.handoff.input
        if self.review.read_only:
            return
        changed = intake.changed_otherwise
        if taken := intake.poll():
            self.screen.say(f"{counted(taken, 'item')} arrived in {self.handoff.source.name}")
        elif changed != intake.changed_otherwise:
            self._checked()

    @property
    def _unsaved(self) -> bool:
        # Before the first edit, the file may hold an earlier review that is still on offer.
        return self._saved != self.review.revision and (self.review.edited or self._has_saved)

    def _saving(self) -> Callable[[], None]:
        """A snapshot, to be written from any thread."""
        self._has_saved = True
        return self.handoff.saver()

    async def _save(self) -> None:
        while self._unsaved:
            await asyncio.sleep(SAVE_AFTER_SECONDS)
            revision = self.review.revision
            try:
                await in_background(self._saving())
            except HandoverError as error:
                self.screen.say(f"your edits are not being saved: {error}", "red")
                return
            self._saved = revision

    def save_now(self) -> str:
        """What went wrong, the first time that something does."""
        try:
            if self._unsaved or self.review.edited:  # Another window may have discarded the file.
                self._saving()()
        except HandoverError as error:
            told, self._save_problem_told = self._save_problem_told, True
            return "" if told else str(error)
        self._saved = self.review.revision
        return ""
