"""A review's edits, kept in the user's state folder until it is signed off.

Each window writes a file of its own, so that two on one input never overwrite each other's work.
"""

import contextlib
import json
import os
import threading
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from handover_tui.record.draft import Draft, Item, parse_draft
from handover_tui.system.clock import timestamp
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes, write_atomic
from handover_tui.system.folders import state_folder
from handover_tui.system.limits import MAX_LOG_BYTES

VERSION = 2


class Saved(NamedTuple):
    draft: Draft
    time: str
    input_stamp: str
    seen: list[str]
    """Fingerprints of the input's items, to tell which were added to it since."""
    digest: str = ""
    """Of the note, log or chat whose passages the draft points into."""
    verdicts: Mapping[str, Any] | None = None
    """The same edits by text and context, for an input that has changed since."""


class Autosave:
    def __init__(self, identity: str) -> None:
        """`identity` names the input: its full path, or for piped input its content."""
        self._name = sha256(identity.encode("utf-8", "replace")).hexdigest()[:32]
        self.path = state_folder() / "autosaves" / f"{self._name}-{os.urandom(4).hex()}.json"
        self._offered: tuple[Path, bytes] | None = None
        """The file that `load` read, and a hash of what it held then."""
        self._is_adopted = False
        self._lock = threading.Lock()
        self._latest = -1
        self._closed = False
        self._dumped: dict[int, tuple[Item, bytes]] = {}
        """Items never change, so each is serialized once. Holding one keeps its `id` from being reused."""

    def load(self) -> Saved | None:
        """The latest edits of any window. Older ones are offered once these are signed or discarded."""
        times = {}
        for path in self.path.parent.glob(f"{self._name}*.json"):
            with contextlib.suppress(OSError):
                times[path] = path.stat().st_mtime_ns
        if not times:
            return None
        path = max(times, key=times.__getitem__)
        try:
            stored = json.loads(data := read_bytes(path, MAX_LOG_BYTES))
            if stored["version"] not in (1, VERSION):
                raise ValueError(stored["version"])
            saved = Saved(
                parse_draft(stored["draft"]),
                str(stored["time"]),
                str(stored["input"]),
                list(map(str, stored["seen"])),
                str(stored.get("digest", "")),
                stored.get("verdicts"),
            )
        except (HandoverError, ValueError, LookupError, TypeError, RecursionError):
            aside = path.with_suffix(".unreadable")
            with contextlib.suppress(OSError):
                path.replace(aside)
            raise HandoverError(f"the saved edits can't be read, and are kept in {aside}") from None
        self._offered = path, sha256(data).digest()
        return saved

    def adopt(self) -> None:
        """The edits that `load` gave are this window's now, so its next save takes their file's place."""
        self._is_adopted = True

    def save(
        self, revision: int, draft: Draft | None, input_stamp: str, seen: list[str], **more: Any
    ) -> None:
        """Safe from any thread: an older `revision` never replaces a newer one. None removes the file."""
        with self._lock:
            is_saved = revision == self._latest and (draft is None or self.path.exists())
            if self._closed or revision < self._latest or is_saved:
                return
            self._remove_parts(self.path)
            if draft is None:
                self._remove(self.path)
            else:
                facts = {"version": VERSION, "time": timestamp(), "input": input_stamp, "seen": seen, **more}
                write_atomic(self.path, self._serialized(draft, facts), private=True)
                if self._is_adopted:
                    self._remove_offered()
            self._latest = revision

    def _serialized(self, draft: Draft, facts: Mapping[str, Any]) -> bytes:
        known = self._dumped
        self._dumped = dumped = {
            id(item): known.get(id(item)) or (item, item.model_dump_json(exclude_defaults=True).encode())
            for item in draft.items
        }
        exact, observations = (
            b",".join([dumped[id(item)][1] for item in part]) for part in (draft.exact, draft.observations)
        )
        header = to_json(draft.with_items([]).to_json())[:-1]
        parts = (to_json(facts)[:-1], header, exact, observations)
        return b'%s,"draft":%s,"exact":[%s],"observations":[%s]}}' % parts

    def discard(self) -> None:
        """For good: the review is signed."""
        with self._lock:
            self._closed = True
            self._remove_parts(self.path)
            self._remove(self.path)
            if self._is_adopted:
                self._remove_offered()
            for unreadable in self.path.parent.glob(f"{self._name}*.unreadable"):
                self._remove(unreadable)

    def clear(self) -> None:
        """Throw away the edits that `load` gave."""
        with self._lock:
            self._remove_offered()

    def _remove_offered(self) -> None:
        """Unless its window has written more since."""
        if self._offered and self._offered[0] != self.path:
            path, digest = self._offered
            with contextlib.suppress(HandoverError):
                if sha256(read_bytes(path, MAX_LOG_BYTES)).digest() == digest:
                    self._remove_parts(path)
                    self._remove(path)
        self._offered = None

    def _remove_parts(self, path: Path) -> None:
        """A write that was killed leaves its temporary file, which may hold a secret since redacted."""
        with contextlib.suppress(OSError):
            for part in path.parent.glob(f".{path.name[:40]}*.tmp"):
                self._remove(part)

    @staticmethod
    def _remove(path: Path) -> None:
        with contextlib.suppress(OSError):
            path.unlink()
