"""A reviewer's feedback for the agent that wrote a handoff, kept in the state folder until it is signed off.

It is not in the project, where a clone could bring feedback that no reviewer gave.
"""

import contextlib
import json
from hashlib import sha256
from pathlib import Path

from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes, remove_file, write_atomic
from handover_tui.system.folders import state_folder

VERSION = 1


def _digest(text: str) -> str:
    return sha256(text.encode("utf-8", "replace")).hexdigest()[:32]


def _folder(root: Path) -> Path:
    return state_folder() / "feedback" / _digest(str(root.resolve()))


def save_feedback(root: Path, name: str, text: str) -> None:
    """It takes the place of earlier feedback on the file of that name."""
    stored = {"version": VERSION, "name": name, "text": text}
    write_atomic(_folder(root) / f"{_digest(name)}.json", json.dumps(stored).encode(), private=True)


def withdraw_feedback(root: Path, name: str) -> None:
    remove_file(_folder(root) / f"{_digest(name)}.json")


def pending_feedback(root: Path) -> list[tuple[str, str]]:
    """Each file's name with its feedback, the newest first."""
    found = []
    for path in _folder(root).glob("*.json"):
        with contextlib.suppress(HandoverError, OSError, ValueError, LookupError, TypeError):
            stored = json.loads(read_bytes(path))
            if stored["version"] == VERSION:
                found.append((path.stat().st_mtime_ns, str(stored["name"]), str(stored["text"])))
    return [(name, text) for _, name, text in sorted(found, reverse=True)]
