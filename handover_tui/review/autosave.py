"""A review's edits, kept in the user's state folder until it is signed off."""

import contextlib
import json
import threading
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from pydantic_core import to_json

from handover_tui.record.draft import Draft, Item, parse_draft
from handover_tui.system.clock import timestamp
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes, write_atomic
from handover_tui.system.folders import state_folder
from handover_tui.system.limits import MAX_LOG_BYTES

VERSION = 1


@dataclass(frozen=True)
class Saved:
    draft: Draft
    time: str
    input_stamp: str
    seen: list[str]
    """Fingerprints of the input's items, to tell which were added to it since."""


class Autosave:
    def __init__(self, identity: str) -> None:
        """`identity` names the input: its full path, or for piped input its content."""
        name = sha256(identity.encode("utf-8", "replace")).hexdigest()[:32]
        self.path = state_folder() / "autosaves" / f"{name}.json"
        self._lock = threading.Lock()
        self._latest = -1
        self._closed = False
        self._dumped: dict[int, tuple[Item, bytes]] = {}
        """Items never change, so each is serialized once. Holding one keeps its `id` from being reused."""

    def load(self) -> Saved | None:
        if not self.path.is_file():
            return None
        try:
            stored = json.loads(read_bytes(self.path, MAX_LOG_BYTES))
            if stored["version"] != VERSION:
                raise ValueError(stored["version"])
            draft = parse_draft(stored["draft"])
            return Saved(draft, str(stored["time"]), str(stored["input"]), list(map(str, stored["seen"])))
        except (HandoverError, ValueError, LookupError, TypeError, RecursionError):
            aside = self.path.with_suffix(".unreadable")
            with contextlib.suppress(OSError):
                self.path.replace(aside)
            raise HandoverError(f"the saved edits can't be read, and are kept in {aside}") from None

    def save(self, revision: int, draft: Draft | None, input_stamp: str, seen: list[str]) -> None:
        """Safe from any thread: an older `revision` never replaces a newer one. None removes the file."""
        with self._lock:
            if self._closed or revision <= self._latest:
                return
            self._remove_parts()
            if draft is None:
                self._remove(self.path)
            else:
                write_atomic(self.path, self._serialized(draft, input_stamp, seen), private=True)
            self._latest = revision

    def _serialized(self, draft: Draft, input_stamp: str, seen: list[str]) -> bytes:
        known = self._dumped
        self._dumped = dumped = {
            id(item): known.get(id(item)) or (item, item.model_dump_json(exclude_defaults=True).encode())
            for item in draft.items
        }
        exact, observations = (
            b",".join([dumped[id(item)][1] for item in part]) for part in (draft.exact, draft.observations)
        )
        header = to_json(draft.with_items([]).to_json())[:-1]
        facts = to_json({"version": VERSION, "time": timestamp(), "input": input_stamp, "seen": seen})[:-1]
        return b'%s,"draft":%s,"exact":[%s],"observations":[%s]}}' % (facts, header, exact, observations)

    def discard(self) -> None:
        """For good: the review is signed."""
        self._closed = True
        self.clear()

    def clear(self) -> None:
        with self._lock:
            self._remove_parts()
            self._remove(self.path)
            self._remove(self.path.with_suffix(".unreadable"))

    def _remove_parts(self) -> None:
        """A write that was killed leaves its temporary file, which may hold a secret since redacted."""
        with contextlib.suppress(OSError):
            for part in self.path.parent.glob(f".{self.path.name}.*.tmp"):
                self._remove(part)

    @staticmethod
    def _remove(path: Path) -> None:
        with contextlib.suppress(OSError):
            path.unlink()
