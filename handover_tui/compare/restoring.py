"""Lost rules, put back into a draft of the next hop. No hop is changed."""

import itertools
import os
import shlex
from pathlib import Path

from handover_tui.compare.chain import Chain
from handover_tui.compare.hops import Hop
from handover_tui.compare.threads import Thread
from handover_tui.judge.offline.terms import plain
from handover_tui.record.draft import Draft, DraftEntry, DraftSource, IdMaker, draft_to_text, with_ids
from handover_tui.record.hops import next_hop
from handover_tui.record.vocabulary import PROMISE_PREFIX
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import write_atomic
from handover_tui.system.folders import PROJECT_FOLDER, safe_file_name

_LOSSES = ("dropped", "weakened", "reversed", "unsure", "closed")


class Restorer:
    """Rules restored one after another go into one draft."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._place = max(place for place, hop in enumerate(chain.hops) if not hop.error)
        self._written = b""
        self.restored: list[Thread] = []
        self.path: Path | None = None

    @property
    def last(self) -> Hop:
        return self._chain.hops[self._place]

    def is_lost(self, thread: Thread) -> bool:
        original, now = self._original(thread), thread.text_at(self._place)
        return original is not None and (now is None or plain(now) != plain(original.statement))

    def restore(self, threads: list[Thread]) -> Path:
        restored = [
            *self.restored,
            *(one for one in threads if one not in self.restored and self.is_lost(one)),
        ]
        draft = next_hop(self.last.checked) if self.last.checked else with_ids(self.last.draft)
        for thread in restored:
            draft = self._with(draft, thread)
        self.path = self._save(draft_to_text(draft).encode("utf-8", "replace"), draft.task.task_id)
        self.restored = restored
        return self.path

    @property
    def review_command(self) -> str:
        paths = [self.path, self.last.path if self.last.checked else None]
        shown = [
            shlex.quote(os.path.relpath(path) if path.is_absolute() else str(path)) for path in paths if path
        ]
        return f"handover-tui review {' --prior '.join(shown)}"

    def _original(self, thread: Thread) -> DraftEntry | None:
        """The entry as it was before its first loss since it was last added or revised."""
        original, before = None, None
        for place, cell in thread.cells.items():
            if cell.step in ("added", "revised"):
                original = None
            elif cell.step in _LOSSES and original is None and before:
                original = DraftEntry(
                    kind=thread.entry.kind,
                    statement=before.text,
                    source=DraftSource(ref=before.ref),
                    rationale=thread.entry.rationale,
                    blocking=thread.entry.blocking,
                    why=f"restored: {cell.step} at hop {place}",
                )
            before = cell
        return original

    def _with(self, draft: Draft, thread: Thread) -> Draft:
        entry, now = self._original(thread), thread.text_at(self._place)
        assert entry is not None
        ids = IdMaker(item.id for item in draft.items)
        entry = entry.but(id=ids.make(PROMISE_PREFIX) if thread.entry.is_promise else ids.make_for(entry))
        softer = [old.id or "" for old in draft.exact if old.active and now and plain(old.text) == plain(now)]
        if self.last.checked:
            entry = entry.but(supersedes=softer, rationale=entry.why if softer else entry.rationale)
            return draft.but(exact=[*draft.exact, entry])
        draft = draft.noting("reworded", softer) if softer else draft
        return draft.but(exact=[entry, *(old for old in draft.exact if old.id not in softer)])

    def _save(self, data: bytes, task_id: str) -> Path:
        untouched = self.path and self.path.is_file() and self.path.read_bytes() == self._written
        folder = self._chain.root / PROJECT_FOLDER / "inbox"
        names = (f"{safe_file_name(task_id)}-restored-{number}.json" for number in range(1, 1000))
        for path in itertools.chain(
            [self.path] if untouched and self.path else [], (folder / n for n in names)
        ):
            try:
                write_atomic(path, data, private=True, replace=bool(untouched))
            except FileExistsError:
                continue
            self._written = data
            return path
        raise HandoverError(f"{folder} is full of restored drafts: review or delete them")
