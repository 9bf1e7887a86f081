"""What can change under a review: the input file, and the work tree."""

from collections.abc import Callable
from functools import cache, partial
from hashlib import blake2s
from pathlib import Path
from typing import TYPE_CHECKING

from handover_tui.record.draft import Draft, DraftEntry, DraftObservation, Item
from handover_tui.record.writer import prepared
from handover_tui.review.changeset import Changeset
from handover_tui.review.session import Edit, Review
from handover_tui.review.write_back import NoteFile
from handover_tui.sources import Source, load
from handover_tui.system.errors import HandoverError

if TYPE_CHECKING:
    from handover_tui.project.work_tree import Snapshot


_GONE = "gone"


def _fingerprint(item: Item) -> str:
    return blake2s(f"{item.id}\0{item.text}".encode(), digest_size=8).hexdigest()


def _fingerprints(draft: Draft) -> list[str]:
    return [_fingerprint(item) for item in draft.items]


class InputWatcher:
    """Takes in what an agent adds to a draft while it is under review, and notices any other change."""

    def __init__(self, source: Source, review: Review) -> None:
        self._source, self._review = source, review
        self._latest = source.draft
        self._seen: Callable[[], list[str]] = (
            cache(partial(_fingerprints, source.draft)) if source.kind == "draft" else list
        )
        self.stamp = self._stamp()
        self.arrivals = 0
        self.note_file: NoteFile | None = None
        if source.kind == "note" and source.path and source.path.is_file() and source.text:
            self.note_file = NoteFile(source.path, source.text)
        self.changed_otherwise = False
        """The input changed in a way that can't be taken in."""

    def snapshot(self) -> Callable[[], list[str]]:
        """The fingerprints of the items seen so far, to be worked out later and in any thread."""
        return self._seen

    def _stamp(self) -> str:
        path = self._source.path
        if path is None:
            return ""
        try:
            stat = path.stat()
        except OSError:
            return _GONE
        return f"{stat.st_mtime_ns}:{stat.st_size}" if path.is_file() else ""

    def catch_up(self, stamp: str, seen: list[str]) -> int:
        """Take in what was added since restored edits were made. Returns the number of items."""
        if stamp == self.stamp:
            return 0
        if self._source.kind != "draft":
            return 0
        self._seen = seen.copy
        return self._take(self._latest)

    def poll(self) -> int:
        """Look at the file again. Returns the number of items taken in."""
        if (stamp := self._stamp()) == self.stamp:
            return 0
        self.stamp = stamp
        if self._source.kind == "draft" and self._source.path:
            try:
                return self._take(load(self._source.path, format_name=self._source.format_name).draft)
            except HandoverError:
                pass
        self.changed_otherwise = not (self.note_file and stamp != _GONE and self.note_file.is_unchanged())
        return 0

    @property
    def is_gone(self) -> bool:
        return self.stamp == _GONE

    def _take(self, draft: Draft) -> int:
        known, now = set(self._seen()), _fingerprints(draft)
        self.changed_otherwise |= not known <= set(now) or draft.task != self._latest.task
        self._latest, self._seen = draft, now.copy
        changes, taken = Changeset(self._review), 0
        for item, fingerprint in zip(draft.items, now, strict=True):
            if fingerprint not in known:
                item = item.but(why="added during the review")
                if isinstance(item, DraftEntry):
                    item = (
                        item
                        if item.is_unsure
                        else item.but(state="suggested", kind=None if item.supersedes else item.kind)
                    )
                changes.add(item, keep_id=True)
                taken += 1
        self.arrivals += taken
        if taken:
            self._review.take_in(changes.edit("").items)
        return taken


class WorkTreeWatcher:
    """Keeps the draft's `revision` observation, which says what the work tree was at sign-off."""

    def __init__(self, root: Path, review: Review) -> None:
        self._root, self._review = root, review
        self.state: Snapshot | None = None
        self._key: int | None = None

    def look(self, draft: Draft) -> "Snapshot | None":
        """The work tree now, for `update`. Safe to call from another thread."""
        from handover_tui.project.work_tree import snapshot

        # The folder that a support case is opened in has nothing to do with its customer.
        return None if draft.review.support else snapshot(draft, self._root)

    def update(self, state: "Snapshot | None") -> None:
        """Bring the observation up to date, unless the reviewer removed it or made it something else."""
        review, self.state = self._review, state
        deleted = review.header.review.changes.get("deleted", [])
        if state is None or review.read_only or state.observation.id in deleted:
            return
        keys = [key for key in review.observation_keys if describes_work_tree(review.items[key])]
        if self._key is None:
            self._key = keys[0] if keys else review.new_key()
        elif self._key in review.items and self._key not in keys:
            return
        review.take_in({**dict.fromkeys(keys), self._key: state.observation})

    def replacing_all(self, label: str, draft: Draft) -> Edit:
        """The edit that puts `draft` in the place of everything but the work tree's observation."""
        draft, review = prepared(draft), self._review
        items: dict[int, Item | None] = {key: None for key in review.items if key != self._key}
        for item in draft.items:
            if not (self.state and describes_work_tree(item)):
                items[review.new_key()] = item
        return Edit(label, items, draft.with_items([]))


def describes_work_tree(item: Item) -> bool:
    return isinstance(item, DraftObservation) and item.id == item.role == "revision" and bool(item.extra)
