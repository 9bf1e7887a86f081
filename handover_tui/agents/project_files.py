"""The files that an agent may name: those inside the project."""

from pathlib import Path

from handover_tui.record.canonical import Json
from handover_tui.record.checks import run_checks
from handover_tui.record.draft import parse_draft
from handover_tui.record.reading import CheckedRecord, read_record
from handover_tui.record.store import STORE_NAME, Store
from handover_tui.sources import Source, load
from handover_tui.system.config import load_config
from handover_tui.system.errors import HandoverError
from handover_tui.text.display import one_line

Given = Json | str
"""The thing itself, or the path of its file."""


class ProjectFiles:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def inside(self, name: str | Path) -> Path:
        """Links are followed first, so that none leads out."""
        try:
            path = (self.root / name).resolve()
            if ".git" not in (part.lower() for part in path.relative_to(self.root).parts):
                return path
        except (OSError, ValueError, RuntimeError):
            pass
        raise HandoverError(
            f"`{one_line(str(name), 120)}` is outside the project's files: give a path below {self.root}"
        )

    def to_read(self, name: str) -> Path:
        path = self.inside(name)
        try:
            if path.is_file():
                return path
        except OSError:  # Such as a whole note, given where its path belongs.
            pass
        raise HandoverError(f"`{one_line(name, 120)}` is not a file: give a path from {self.root}")

    def to_write(self, name: str) -> Path:
        path = self.inside(name)
        if path.suffix != ".json":
            raise HandoverError(f"`{one_line(name, 120)}` must end in .json")
        return path

    def shown(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def store_for(self, record: Path | None) -> Path:
        return self.inside((record.parent if record else self.root) / STORE_NAME)

    def record(self, given: Given) -> CheckedRecord:
        if isinstance(given, str):
            path = self.to_read(given)
            return read_record(path, self.store_for(path))
        contents = Store(self.store_for(None))
        return CheckedRecord("the record", run_checks(given, contents), contents)

    def handoff(self, given: Given) -> Source:
        """A draft or a record; from a file, also a note, a log or a chat."""
        if isinstance(given, str):
            path = self.to_read(given)
            return load(path, store=self.store_for(path), config=load_config(self.root))
        if "S_exact" in given:
            from handover_tui.record.reading import reopen

            record = self.record(given).require_valid(HandoverError)
            return Source(record.name, "record", reopen(record), record=record, kind="record")
        return Source("draft", "draft", parse_draft(given), kind="draft")
