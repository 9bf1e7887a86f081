"""The inbox: a folder of handoffs that wait for review.

An item is never moved or changed. A mark in `.done/` holds the hash of what was signed or dismissed, so
everyone who shares the folder sees it, and an item that changes afterwards waits again.
"""

import contextlib
import json
import os
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

from handover_tui.system.errors import HandoverError
from handover_tui.system.files import COPY_SUFFIX, read_bytes, remove_file, write_atomic
from handover_tui.system.folders import PROJECT_FOLDER

TRANSCRIPT_KEY = "_transcript"
"""The key under which a hook's draft names its log."""
SUMMARY_AUDIT = "summary_audit"
"""The role of the observation that says what the host's own summary lost."""
_DONE = ".done"
_NOT_ITEMS = (".note.txt", ".prompt.md", ".tmp", ".part", ".crdownload", ".lock", "~", COPY_SUFFIX)


class File(NamedTuple):
    """One version of a file."""

    path: Path
    modified_ns: int
    size: int

    @classmethod
    def at(cls, path: Path) -> "File | None":
        with contextlib.suppress(OSError, ValueError):
            if path.is_file():
                stat = path.stat()
                return cls(path, stat.st_mtime_ns, stat.st_size)
        return None


def files_in(folder: Path) -> list[File]:
    """Without hidden files. One that vanishes meanwhile is left out."""
    files = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    if not entry.name.startswith(".") and entry.is_file():
                        stat = entry.stat()
                        files.append(File(folder / entry.name, stat.st_mtime_ns, stat.st_size))
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise HandoverError(f"{folder}: can't read it: {error.strerror}") from None
    return files


def project_inbox(root: Path) -> Path:
    return root / PROJECT_FOLDER / "inbox"


def is_project_inbox(folder: Path) -> bool:
    return folder.absolute().parts[-2:] == (PROJECT_FOLDER, "inbox")


def keep_out_of_git(folder: Path) -> None:
    """Drafts quote whole conversations, and nobody has read them yet."""
    ignore = folder / ".gitignore"
    if ignore.is_symlink():  # git would not follow it, and we must not write through it.
        raise HandoverError(f"{ignore} is a link: remove it")
    rules = read_bytes(ignore) if ignore.is_file() else b""
    if rules.split()[-1:] != [b"*"]:
        write_atomic(ignore, rules + b"\n" * bool(rules) + b"*\n")


def prepared_inbox(root: Path) -> Path:
    """The project's inbox, ready for a draft that an agent or a hook writes."""
    folder = project_inbox(root)
    if not folder.resolve().is_relative_to(root.resolve()):
        raise HandoverError(f"{folder} leads outside the project: make it a plain folder")
    keep_out_of_git(folder)
    return folder


def waiting_in(folder: Path) -> list[File]:
    """The oldest first."""
    marks = {mark.path.name: mark for mark in files_in(folder / _DONE)}
    waiting = [
        file
        for file in files_in(folder)
        if not (name := file.path.name).endswith(_NOT_ITEMS)
        and not (name in marks and _is_done(file, marks[name]))
    ]
    return sorted(waiting, key=lambda file: (file.modified_ns, file.path.name))


def is_done(path: Path) -> bool:
    """Whether the file, as it now stands, was signed or dismissed."""
    file, mark = File.at(path), File.at(_mark_of(path))
    return bool(file and mark and _is_done(file, mark))


@lru_cache(maxsize=50_000)
def _is_done(file: File, mark: File) -> bool:
    try:
        return bool(json.loads(read_bytes(mark.path, 1 << 20))["sha256"] == _hash_of(file.path))
    except (HandoverError, OSError, ValueError, LookupError, TypeError, RecursionError):
        return False


def _hash_of(path: Path) -> str:
    with path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()


def _mark_of(path: Path) -> Path:
    return path.parent / _DONE / path.name


def mark_done(file: File, outcome: str) -> bool:
    """False if the file is no longer the version that the person saw."""
    mark = _mark_of(file.path)
    if mark.is_symlink() or mark.parent.is_symlink():
        raise HandoverError(f"{mark} is a link: remove it")
    try:
        content_hash = _hash_of(file.path)
    except OSError:
        return False
    if File.at(file.path) != file:
        return False
    write_atomic(mark, json.dumps({"version": 1, "sha256": content_hash, "outcome": outcome}).encode())
    return True


def mark_waiting(path: Path) -> None:
    remove_file(_mark_of(path))


def use_as_inbox(folder: Path) -> None:
    """From now on, a sign-off of a file in this folder marks it, however the file was opened."""
    with contextlib.suppress(OSError):
        (folder / _DONE).mkdir(exist_ok=True)


def is_inbox(folder: Path) -> bool:
    return is_project_inbox(folder) or (folder / _DONE).is_dir()
