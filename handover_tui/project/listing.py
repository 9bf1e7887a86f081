"""What the home screen lists. No draft is opened for it, so a thousand list at once."""

import re
import time
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from handover_tui.project import records
from handover_tui.project.agent_logs import latest_logs
from handover_tui.project.inbox import File, files_in, is_done, project_inbox, waiting_in
from handover_tui.project.records import Filed
from handover_tui.project.trust import is_trusted
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import project_root

Standing = Literal["current", "trusted", "untrusted", "closed"]
_NOTE_NAME = re.compile(r"(?i)(?:.*[._-])?hand-?(?:off|over)(?:[._-].*)?\.(?:md|markdown|txt)")
_NOTE_FOLDERS = (".", "docs", ".claude", ".codex")
_MOST_NOTES = 5


@dataclass(frozen=True)
class Listed:
    """A row of the home screen."""

    file: File
    name: str
    record: Filed | None = None
    """For a task's row: its latest record."""
    hops: int = 0
    standing: Standing | None = None

    @property
    def seconds_old(self) -> float:
        made = self.file.modified_ns / 1e9
        if self.record:  # A checkout gives every file its own time.
            try:
                then = datetime.fromisoformat(self.record.created_at)
                made = then.replace(tzinfo=then.tzinfo or UTC).timestamp()
            except (ValueError, OverflowError):
                pass
        return max(0.0, time.time() - made)

    @property
    def age(self) -> str:
        seconds = self.seconds_old
        for unit, length in (("y", 365 * 86_400), ("d", 86_400), ("h", 3_600), ("m", 60)):
            if seconds >= length:
                return f"{int(seconds // length)}{unit}"
        return "now"


@dataclass(frozen=True)
class Place:
    """An inbox, and the project that it belongs to."""

    root: Path
    """Where signed records go. For a queue it follows from the folder, so that all reviewers agree on it."""
    folder: Path

    @classmethod
    def of(cls, folder: Path | None = None) -> "Place":
        if folder is None:
            return cls(root := project_root(), project_inbox(root))
        if not folder.is_dir():
            raise HandoverError(f"{folder} is not a folder: name the one that the handoffs arrive in")
        return cls(project_root(folder), folder.resolve())

    @property
    def is_queue(self) -> bool:
        return self.folder != project_inbox(self.root)

    def waiting(self) -> list[Listed]:
        """With the project's records that can't be read, since those need a person too."""
        damaged = [] if self.is_queue else records.unreadable_in(self.root)
        return [
            *(
                Listed(file, records.place_in(self.root, file.path))
                for file in damaged
                if not is_done(file.path)
            ),
            *(Listed(file, file.path.name) for file in waiting_in(self.folder)),
        ]

    def notes_and_logs(self) -> list[Listed]:
        if self.is_queue:
            return []
        notes = []
        for folder in _NOTE_FOLDERS:
            try:
                notes += [
                    file for file in files_in(self.root / folder) if _NOTE_NAME.fullmatch(file.path.name)
                ]
            except HandoverError:
                continue
        notes.sort(key=lambda file: (file.path.parent != self.root, -file.modified_ns))
        return [
            *(Listed(file, file.path.relative_to(self.root).as_posix()) for file in notes[:_MOST_NOTES]),
            *(Listed(file, f"{host} log") for host, file in latest_logs(self.root)),
        ]

    def tasks(self) -> list[Listed]:
        filed = records.records_of(self.root)
        current = records.current(self.root, filed)
        hops = Counter(task for task, _ in {(each.task_id, each.payload_hash) for each in filed})
        latest: dict[str, Filed] = {}
        for record in filed:
            latest.setdefault(record.task_id, record)
        return [
            Listed(record.file, task_id, record, hops[task_id], self._standing(record, current))
            for task_id, record in latest.items()
        ]

    def _standing(self, record: Filed, current: Filed | None) -> Standing:
        if record is current:
            return "current"
        if records.is_closed(self.root, record):
            return "closed"
        return "trusted" if is_trusted(record.payload_hash) else "untrusted"
