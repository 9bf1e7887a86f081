"""Collects changes into one edit, keeping history whole: an inherited entry is revised, never changed."""

from functools import cached_property

from handover_tui.record.draft import DraftEntry, DraftObservation, DraftSource, IdMaker, Item
from handover_tui.record.pieces import entry_json
from handover_tui.record.vocabulary import PROMISE_PREFIX
from handover_tui.review.session import Edit, Review
from handover_tui.system.errors import HandoverError

REVIEWER_SOURCE = "reviewer"


class ReasonNeededError(HandoverError):
    """The change revises an inherited entry. Ask why, and try again with the answer."""


class Changeset:
    def __init__(self, review: Review, reason: str = "") -> None:
        self.review, self.reason = review, reason.strip()
        self.header = review.header
        self._items: dict[int, Item | None] = {}
        self._lossy: dict[str, list[str]] = {}

    def edit(self, label: str) -> Edit:
        header = self.header
        for change, ids in self._lossy.items():
            header = header.noting(change, ids)
        return Edit(label, self._items, None if header is self.review.header else header)

    @cached_property
    def _ids(self) -> IdMaker:
        logged = (item_id for ids in self.header.review.changes.values() for item_id in ids)
        return IdMaker([*(name for name, uses in self.review.index.ids.items() if uses), *logged])

    def new_id(self, item: Item) -> str:
        return self._ids.make_for(item)

    def log(self, change: str, item: Item) -> None:
        self._lossy.setdefault(change, []).append(item.id or "")

    def put(self, key: int, item: Item | None) -> None:
        """As given, with no regard for history."""
        self._items[key] = item

    def add(self, item: Item, *, keep_id: bool = False) -> None:
        kept = keep_id and item.id is not None and self._ids.reserve(item.id)
        self._items[self.review.new_key()] = item if kept else item.but(id=self.new_id(item))

    def replace(self, key: int, new: Item | None) -> None:
        old = self.review.items[key]
        if isinstance(old, DraftEntry) and old.state == "inherited":
            self._revise(key, old, new)
            return
        if isinstance(old, DraftEntry) and (old.supersedes or not old.active):
            new = self._relinked(old, new)
        self._items[key] = new

    def _revise(self, key: int, old: DraftEntry, new: Item | None) -> None:
        if isinstance(new, DraftEntry) and entry_json(new) == entry_json(old):
            self._items[key] = old.but(note=new.note)
            return
        if not old.active:
            raise HandoverError(
                f"{old.id} is superseded, and history is never changed; F starts afresh without it"
            )
        self._require_reason(old)
        if isinstance(new, DraftObservation):
            self.add(new)
        if not isinstance(new, DraftEntry):
            new = DraftEntry(kind="decision", statement=f"No longer holds: {old.statement}")
        source = new.source if new.source != old.source and new.id else DraftSource(ref=REVIEWER_SOURCE)
        self._items[key] = old.but(status="superseded")
        self.add(
            new.but(
                supersedes=[old.id],
                source=source,
                rationale=self.reason,
                state="confirmed",
                why="",
                status=None,
            )
        )

    def _require_reason(self, old: DraftEntry) -> None:
        if not self.reason:
            raise ReasonNeededError(f"{old.id} is inherited, so this makes a revision: give a reason")

    def _relinked(self, old: DraftEntry, new: Item | None) -> Item | None:
        """Keep `supersedes` and the statuses in step when a revision, or what it replaced, changes."""
        items = {**self.review.items, **self._items}
        entries = {
            key: item for key, item in items.items() if isinstance(item, DraftEntry) and item is not old
        }
        successors = {
            key: entry for key, entry in entries.items() if entry.kind and old.id in entry.supersedes
        }
        stays = isinstance(new, DraftEntry) and new.kind is not None
        for key, entry in entries.items():
            if entry.id in old.supersedes:
                others = any(entry.id in other.supersedes for other in entries.values() if other.kind)
                if stays and entry.active:
                    if entry.state == "inherited" and not old.rationale:
                        self._require_reason(entry)
                    self._items[key] = entry.but(status="superseded")
                elif not stays and not others and not entry.active:
                    self._items[key] = entry.but(status=None)
        if not isinstance(new, DraftEntry):
            for key, entry in successors.items():
                self._items[key] = entry.but(supersedes=[link for link in entry.supersedes if link != old.id])
            return new
        known = {entry.id for entry in entries.values()}
        return new.but(
            supersedes=[link for link in new.supersedes if link in known],
            status="superseded" if successors else new.status if new.active else None,
            rationale=new.rationale or self.reason or None,
        )

    def as_promise(self, entry: DraftEntry, is_promise: bool) -> DraftEntry:
        """A promise is marked by its id."""
        if entry.is_promise == is_promise:
            return entry
        renamed = entry.but(id=PROMISE_PREFIX if is_promise else None)
        return renamed.but(id=self.new_id(renamed))
