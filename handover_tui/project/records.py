"""A project's records: where each goes, which there are, which are closed, and which one an agent gets."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from handover_tui.project.branches import Branch, Origin, homes
from handover_tui.project.inbox import File, files_in
from handover_tui.project.trust import is_trusted, remember_place, remembered_places, trust
from handover_tui.record.canonical import Json, canonical, payload_hash
from handover_tui.record.vocabulary import SIGN_OFF_OP, SUPPORT_CASE_OP
from handover_tui.system.errors import HandoverError, Tell, tell_nobody
from handover_tui.system.files import copy_mark, is_stream, keep_copy, read_bytes, remove_file, write_atomic
from handover_tui.system.folders import PROJECT_FOLDER, is_project, project_root, task_folder
from handover_tui.system.limits import MAX_DOCUMENT_BYTES
from handover_tui.text.display import one_line

if TYPE_CHECKING:
    # Imported late, since the hook runs at every start and most projects have no record.
    from handover_tui.record.draft import Draft
    from handover_tui.record.reading import CheckedRecord

_NOT_TASKS = ("inbox", "handover-store")
_HOP_FILE = re.compile(r"[0-9]{1,9}\.json")
_MOST_CAUTIONS = 4
# As the first release worded it. We now add "log" after the format of an agent's log.
_IMPORTED = re.compile(r"drafted from .*? \(([a-z-]+)\)(?:;|$)")
_SUPPORT_FORMATS = frozenset(("abcd", "chatwoot", "intercom", "support-chat", "zendesk"))
_EITHER_FORMATS = frozenset(("anthropic", "chat", "openai"))
_SIGNS_OF_A_LOG = ("Agent's last word:", "Everything the human said:", "Not yet answered:")
LATER_IS_UNTRUSTED = (
    "This task has a later record, which is not given here because this machine does not trust it."
)
LATER_IS_ELSEWHERE = "This task has a later record on another branch, which is not given here."
TREE_STATE_KEY = "world"
"""The key of the `revision` observation under which a record holds the state of the work tree."""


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
    origin: Origin | None = None
    is_signed: bool = False
    is_support_case: bool = False

    @property
    def order(self) -> tuple[str, int, int]:
        return self.created_at, self.hop, self.file.modified_ns


@lru_cache(maxsize=20_000)
def _read_filed(file: File) -> Filed | None:
    try:
        rest = json.loads(read_bytes(file.path))
        measured = payload_hash(canonical(rest.pop("S_exact")), rest)
        task, steps = rest["task"], {step["op"] for step in rest["writer"].get("transforms", ())}
        return Filed(
            file,
            str(task["task_id"]),
            str(task["goal"])[:3000],
            int(task["hop_index"]),
            str(rest["integrity"]["created_at"]),
            measured,
            _origin([part for parts in rest["S_residual"].values() for part in parts]),
            SIGN_OFF_OP in steps,
            SUPPORT_CASE_OP in steps or _is_first_release_case(rest),
        )
    except (HandoverError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _is_first_release_case(record: Json) -> bool:
    """The first release marked no support case. Its log of transforms names the chat's format."""
    writer = record["writer"]
    notes = [step.get("note", "") for step in writer.get("transforms", ()) if step["op"] == "import"]
    formats = {found[1] for note in notes if (found := _IMPORTED.match(note))}
    if not formats & _EITHER_FORMATS:
        return bool(formats & _SUPPORT_FORMATS)
    observations = record["S_residual"]["inline"]
    return not any(each["content"].startswith(_SIGNS_OF_A_LOG) for each in observations)


def _origin(observations: list[Json]) -> Origin | None:
    for observation in reversed(observations):
        if isinstance(state := observation.get(TREE_STATE_KEY), dict):
            return Origin(str(state.get("branch", "")), str(state.get("revision", "")))
    return None


def records_of(root: Path) -> list[Filed]:
    """The project's records, the latest first."""
    found = filter(None, map(_read_filed, _files_of(root)))
    return sorted(found, key=lambda record: record.order, reverse=True)


def unreadable_in(root: Path) -> list[File]:
    """The files that stand where a task's hop belongs and can't be read, as after a merge conflict."""
    return [
        file for file in _files_of(root) if _HOP_FILE.fullmatch(file.path.name) and _read_filed(file) is None
    ]


def _files_of(root: Path) -> list[File]:
    found = [
        file
        for home in homes(root)
        for file in [*_filed_by_task(home), *map(File.at, remembered_places(home))]
    ]
    return list({file.path: file for file in found if file}.values())


def _filed_by_task(root: Path) -> Iterator[File]:
    for folder in (root / PROJECT_FOLDER).glob("*/"):
        if folder.name not in _NOT_TASKS:
            try:
                yield from (file for file in files_in(folder) if file.path.suffix == ".json")
            except HandoverError:  # Someone else's private folder.
                continue


# Closed tasks


def _closed_list(root: Path, task_id: str) -> Path:
    return task_folder(root, task_id) / "closed"


def _closed_lists(root: Path, record: Filed) -> list[Path]:
    """This checkout's list, and the one beside the record, which may be in the main worktree."""
    ours, beside = _closed_list(root, record.task_id), record.file.path.with_name("closed")
    return [ours, beside] if beside != ours and beside.parents[1].name == PROJECT_FOLDER else [ours]


def is_closed(root: Path, record: Filed) -> bool:
    for path in _closed_lists(root, record):
        with contextlib.suppress(HandoverError, OSError):
            if path.is_file() and record.payload_hash.encode() in read_bytes(path).split():
                return True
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
    for path in _closed_lists(root, record):
        remove_file(path)


# The record that an agent gets


def current(root: Path, records: list[Filed], branch: Branch | None = None) -> Filed | None:
    """The latest open record that this machine trusts: this branch's own, or else one that it inherits."""
    branch = branch or Branch(root)
    usable = [
        each
        for each in records
        if is_trusted(each.payload_hash) and not each.is_support_case and not is_closed(root, each)
    ]
    nearest = _nearest(usable, branch)
    if nearest is None:
        return None
    # An earlier hop may permit what a later one forbids, so a later one is taken wherever it can be.
    for each in _later_hops(nearest, usable):
        if branch.is_made_from(each.origin) or branch.has_committed(each.file.path):
            return each
    return nearest


def _nearest(records: list[Filed], branch: Branch) -> Filed | None:
    inherited = []
    for record in records:
        if (steps := branch.distance(record.origin)) == 0:
            return record
        if steps is not None:
            inherited.append((steps, record))
    return min(inherited, key=lambda pair: pair[0])[1] if inherited else None


def _later_hops(record: Filed, records: list[Filed]) -> list[Filed]:
    return [
        each
        for each in records
        if each.task_id == record.task_id
        and each.order > record.order
        and each.payload_hash != record.payload_hash
    ]


def cautions(root: Path, record: Filed | None, records: list[Filed]) -> list[str]:
    """Why `record` may not be the last word, or why there is none. No other record's text is quoted."""
    found = []
    for file in unreadable_in(root):
        hop, folder = int(file.path.stem), file.path.parent
        beside = [each for each in records if each.file.path.parent == folder]
        if any(each.hop > hop for each in beside):
            continue
        place = one_line(place_in(root, file.path), 120)
        if record and record.file.path.parent.name == folder.name:
            found.append(f"A later record of this task, {place}, can't be read. It may replace what follows.")
        elif not beside or not is_closed(root, beside[0]):
            found.append(f"The record {place} can't be read, so its rules are not known here.")
    later = _later_hops(record, records) if record else []
    if any(not is_trusted(each.payload_hash) for each in later):
        found.append(LATER_IS_UNTRUSTED)
    elif later:
        found.append(LATER_IS_ELSEWHERE)
    return found[:_MOST_CAUTIONS]


def named(which: str | None, tell: Tell = tell_nobody) -> Path:
    """A record's file, from its path, its task's name, or nothing: then the one that an agent gets here."""
    if which is not None and (which == "-" or (os.path.lexists(which) and not Path(which).is_dir())):
        return Path(which)
    root = project_root()
    records = records_of(root)
    record = current(root, records) if which is None else of_task(which, records)
    warnings = cautions(root, record, records)
    if record is None and which is not None and (Path(which).suffix == ".json" or Path(which).is_dir()):
        return Path(which)  # Reading it gives the usual error.
    if record is None:
        problem = (
            "no open record of this branch is trusted on this machine: name a task or a file"
            if which is None
            else f"`{one_line(which, 80)}` is neither a task nor a record"
        )
        raise HandoverError("\n".join([f"{problem}; {known_tasks(records)}", *warnings]))
    for warning in warnings:
        tell(warning)
    return record.file.path


def of_task(which: str, records: list[Filed]) -> Filed | None:
    """The latest record of the task that has this name or this folder."""
    folder = os.path.realpath(which) if "\0" not in which else ""
    for record in records:
        if which == record.task_id or folder == os.path.realpath(record.file.path.parent):
            return record
    return None


def known_tasks(records: list[Filed]) -> str:
    tasks = list(dict.fromkeys(one_line(record.task_id, 40) for record in records))[:10]
    return f"the latest tasks are {', '.join(tasks)}" if tasks else "this project has no records"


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
    return root if is_project(root) else project_root()


def filed_at(path: Path) -> Filed:
    file = File.at(path.resolve())
    if record := file and _read_filed(file):
        return record
    from handover_tui.record.reading import read_record

    if str(path) != "-":
        read_record(path).require_valid(HandoverError)  # For its account of what is wrong.
    raise HandoverError(f"{path} must be a record in a file, in UTF-8")


# Where a record goes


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


def place_in(root: Path, path: Path) -> str:
    """A path as an agent in the project is told it."""
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def set_aside_signed(path: Path, tell: Tell = tell_nobody) -> None:
    """Call before writing to `path`. If it is a signed record, its note or its prompt, all are kept."""
    if is_stream(path) or not File.at(path):
        return
    path = Path(os.path.realpath(path)) if path.is_symlink() else path
    stem = re.sub(r"\.(?:note\.txt|prompt\.md)$", "", path.name)
    for record in dict.fromkeys([path, path.with_name(f"{stem}.json"), path.with_name(stem)]):
        if (data := _signed_bytes(record)) and path in (files := Destination.of(record)):
            present = [file for file in files if file.is_file()]
            copies = [keep_copy(file, read_bytes(file), copy_mark(data)) for file in present]
            if path == record:  # They would describe a record that is no longer there.
                for file in present[1:]:
                    remove_file(file)
            tell(f"{record.name} was signed off, so it is kept: {', '.join(map(shown_path, copies))}")
            return


def _signed_bytes(path: Path) -> bytes:
    """Empty for any other file. The words are enough, so that a damaged record is kept too."""
    file = File.at(path)
    data = read_bytes(path) if file and file.size <= MAX_DOCUMENT_BYTES else b""
    words = data.replace(b"\0", b"")  # As ASCII, also from UTF-16.
    return data if b'"S_exact"' in words and f'"{SIGN_OFF_OP}"'.encode() in words else b""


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


def refers_by_id(draft: "Draft") -> bool:
    """Whether a draft file's ids mean those of an earlier hop. One that was read from a log has its own."""
    if draft.prior_record_hash or any(entry.supersedes for entry in draft.exact):
        return True
    return not any(entry.state in ("suggested", "unsure") and entry.by != "agent" for entry in draft.exact)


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
