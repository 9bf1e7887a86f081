"""A project's records: where each goes, which there are, which are closed, and which one an agent gets."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from handover_tui.project.inbox import File, files_in
from handover_tui.project.trust import is_trusted, remember_place, remembered_places, trust
from handover_tui.record.canonical import canonical, payload_hash
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes, remove_file, write_atomic
from handover_tui.system.folders import PROJECT_FOLDER, project_root, task_folder

if TYPE_CHECKING:
    # Imported late, since the hook runs at every start and most projects have no record.
    from handover_tui.record.draft import Draft
    from handover_tui.record.reading import CheckedRecord

_NOT_TASKS = ("inbox", "handover-store")


@dataclass(frozen=True)
class Filed:
    """A record's file and headline facts. The ten checks are not run, since that is slow."""

    file: File
    task_id: str
    goal: str
    hop: int
    created_at: str
    payload_hash: str
    """Measured, since a record can state any hash."""

    @property
    def order(self) -> tuple[str, int, int]:
        return self.created_at, self.hop, self.file.modified_ns


@lru_cache(maxsize=20_000)
def _read_filed(file: File) -> Filed | None:
    try:
        rest = json.loads(read_bytes(file.path))
        measured = payload_hash(canonical(rest.pop("S_exact")), rest)
        task, created_at = rest["task"], str(rest["integrity"]["created_at"])
        task_id, goal = str(task["task_id"]), str(task["goal"])[:3000]
        return Filed(file, task_id, goal, int(task["hop_index"]), created_at, measured)
    except (HandoverError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def records_of(root: Path) -> list[Filed]:
    """The project's records, the latest first."""
    files = {
        file.path: file for file in [*_filed_by_task(root), *map(File.at, remembered_places(root))] if file
    }
    found = filter(None, map(_read_filed, files.values()))
    return sorted(found, key=lambda record: record.order, reverse=True)


def _filed_by_task(root: Path) -> Iterator[File]:
    for folder in (root / PROJECT_FOLDER).glob("*/"):
        if folder.name not in _NOT_TASKS:
            try:
                yield from (file for file in files_in(folder) if file.path.suffix == ".json")
            except HandoverError:  # Someone else's private folder.
                continue


def _closed_list(root: Path, task_id: str) -> Path:
    return task_folder(root, task_id) / "closed"


def is_closed(root: Path, record: Filed) -> bool:
    path = _closed_list(root, record.task_id)
    try:
        return path.is_file() and record.payload_hash.encode() in read_bytes(path).split()
    except (HandoverError, OSError):
        return False


def close(root: Path, record: Filed) -> None:
    """Closes every hop of its task so far, so that no earlier one takes its place. A new hop is open."""
    hops = [record, *(each for each in records_of(root) if each.task_id == record.task_id)]
    path = _closed_list(root, record.task_id)
    if path.is_symlink():
        raise HandoverError(f"{path} is a link: remove it")
    hashes = "".join(sorted({f"{hop.payload_hash}\n" for hop in hops}))
    write_atomic(path, f"version 1\n{hashes}".encode())


def reopen(root: Path, record: Filed) -> None:
    path = _closed_list(root, record.task_id)
    remove_file(path)


def current(root: Path, records: list[Filed]) -> Filed | None:
    """The latest that is trusted on this machine and not closed."""
    return next(
        (each for each in records if is_trusted(each.payload_hash) and not is_closed(root, each)), None
    )


def checked(record: Filed) -> "CheckedRecord":
    """The record in full, provided that it is valid and has not changed since it was listed."""
    from handover_tui.record.reading import read_record

    whole = read_record(record.file.path).require_valid()
    if whole.report.payload_hash != record.payload_hash:
        raise HandoverError(f"{whole.name} changed while it was read: try again")
    return whole


def trust_record(root: Path, record: Filed) -> "CheckedRecord":
    whole = checked(record)
    trust(record.payload_hash)
    remember_place(root, record.file.path)
    return whole


def project_of(record: Path) -> Path:
    """The project that a record lies in; else the one that the person works in."""
    root = project_root(record.resolve().parent)
    return root if (root / ".git").exists() or (root / PROJECT_FOLDER).is_dir() else project_root()


def filed_at(path: Path) -> Filed:
    file = File.at(path.resolve())
    if record := file and _read_filed(file):
        return record
    from handover_tui.record.reading import read_record

    if str(path) != "-":
        read_record(path).require_valid(HandoverError)  # For its account of what is wrong.
    raise HandoverError(f"{path} must be a record in a file, in UTF-8")


class Destination(NamedTuple):
    """The three files of a sign-off."""

    record: Path
    note: Path
    prompt: Path

    @classmethod
    def of(cls, record: Path) -> "Destination":
        if record.name in ("", "..", "-") or record.is_dir():
            raise HandoverError(f"{record} is not a file's name: give one such as record.json")
        stem = record.name.removesuffix(".json")
        return cls(record, record.with_name(f"{stem}.note.txt"), record.with_name(f"{stem}.prompt.md"))


def shown_path(path: Path) -> str:
    """Relative to the working folder, if it is inside that."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def default_path(root: Path, draft: "Draft") -> Path:
    return task_folder(root, draft.task.task_id) / f"{draft.task.hop_index}.json"


def signed_hops(root: Path, task_id: str) -> dict[int, Path]:
    try:
        paths = list(task_folder(root, task_id).glob("*.json"))
    except OSError:
        return {}
    return {int(path.stem): path for path in paths if path.stem.isascii() and path.stem.isdigit()}


def later_record(root: Path, draft: "Draft") -> Path | None:
    """The task's latest record, if the draft does not come after it."""
    hops = signed_hops(root, draft.task.task_id)
    return hops[max(hops)] if hops and max(hops) >= draft.task.hop_index else None


def linked_record(root: Path, draft: "Draft", beside: Path | None) -> "CheckedRecord | None":
    """The record that the draft says it continues, if that is in one of the usual places."""
    from handover_tui.record.reading import read_record

    name = f"{draft.task.hop_index - 1}.json"
    for folder in (task_folder(root, draft.task.task_id), *([beside.parent] if beside else [])):
        try:
            checked = read_record(folder / name)
        except HandoverError:
            continue
        if checked.report.ok and checked.report.payload_hash == draft.prior_record_hash:
            return checked
    return None
