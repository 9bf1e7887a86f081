"""The records that were signed off on this machine, or trusted here by hand: one empty file a hash.

It is all in the user's state folder, where nothing that comes with a repository can put it.
"""

import contextlib
import os
import re
from hashlib import sha256
from pathlib import Path

from handover_tui.system.files import read_bytes, remove_file, write_atomic
from handover_tui.system.folders import state_folder


def _mark(payload_hash: str) -> Path:
    return state_folder() / "trusted-v1" / re.sub(r"\W", "-", payload_hash)


def trust(payload_hash: str) -> None:
    write_atomic(_mark(payload_hash), b"", private=True)


def distrust(payload_hash: str) -> None:
    remove_file(_mark(payload_hash))


def is_trusted(payload_hash: str) -> bool:
    return _mark(payload_hash).is_file()


def machine_key() -> bytes:
    """A secret of this user on this machine, made on first use."""
    path = state_folder() / "key-v1"
    if not path.is_file():
        with contextlib.suppress(FileExistsError):
            write_atomic(path, os.urandom(32), private=True, replace=False)
    return read_bytes(path)


def _name_for(path: Path) -> str:
    return sha256(os.fsencode(path.resolve())).hexdigest()[:32]


def project_state(root: Path) -> Path:
    """What this machine knows about one project."""
    return state_folder() / "projects-v1" / _name_for(root)


def remember_place(root: Path, record: Path) -> None:
    """So that a project's record is found wherever it was put."""
    write_atomic(
        project_state(root) / "records" / _name_for(record), os.fsencode(record.resolve()), private=True
    )


def remembered_places(root: Path) -> list[Path]:
    places = []
    for mark in (project_state(root) / "records").glob("[!.]*"):
        with contextlib.suppress(OSError):
            places.append(Path(os.fsdecode(mark.read_bytes())))
    return places
