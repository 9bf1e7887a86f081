"""What a person decided in earlier reviews of a task, kept in their own state folder.

It is not in the project, where a clone could bring verdicts that delete a rule before anyone has seen it.
"""

import contextlib
import json
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from handover_tui.record.draft import DraftEntry, DraftObservation
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes, write_atomic
from handover_tui.system.folders import state_folder
from handover_tui.text.models import DraftPart


class RememberedItem(DraftPart):
    """An item as the reviewer left it."""

    entry: DraftEntry | None = None
    observation: DraftObservation | None = None
    keys: list[str] = Field(default_factory=list)
    """Of the passages that have its words."""
    context: str = ""
    """A hash of what it points back to. If that has changed, the verdict no longer counts."""


class Verdicts(DraftPart):
    """A passage goes by its key, which is a hash of its words and of the headings and lead-in over it."""

    version: Literal[1] = 1
    record: str = ""
    """The payload hash of the record that was signed with them."""
    known: list[str] = Field(default_factory=list)
    """Every passage of the version that was reviewed."""
    unseen: list[str] = Field(default_factory=list)
    dismissed: list[str] = Field(default_factory=list)
    deleted: list[str] = Field(default_factory=list)
    words: dict[str, str] = Field(default_factory=dict)
    """The reviewer's wording of a passage, redactions included."""
    lines_added: dict[str, str] = Field(default_factory=dict)
    """What they put in after a passage."""
    comments: dict[str, str] = Field(default_factory=dict)
    items: list[RememberedItem] = Field(default_factory=list)
    removed: list[str] = Field(default_factory=list)
    """Hashes of the items that came from no passage, and were removed."""
    fields: dict[str, tuple[str, Any]] = Field(default_factory=dict)
    """For a field of the task or the limits: a hash of what was read, and what the reviewer made of it."""
    waivers: dict[str, str] = Field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return {"version": self.version} | self.model_dump(exclude_defaults=True, mode="json")


def _path(root: Path, task: str) -> Path:
    name = sha256(f"{root.resolve()}\0{task}".encode("utf-8", "replace")).hexdigest()[:32]
    return state_folder() / "verdicts" / f"{name}.json"


def load_verdicts(root: Path, task: str) -> Verdicts | None:
    """None if the task was never reviewed here. An unreadable file is set aside, with an error."""
    path = _path(root, task)
    if not path.is_file():
        return None
    try:
        return Verdicts.model_validate(json.loads(read_bytes(path)))
    except (HandoverError, ValueError, RecursionError):
        aside = path.with_suffix(".unreadable")
        with contextlib.suppress(OSError):
            path.replace(aside)
        raise HandoverError(f"your earlier verdicts can't be read, and are kept in {aside}") from None


def save_verdicts(root: Path, task: str, verdicts: Verdicts) -> None:
    write_atomic(_path(root, task), json.dumps(verdicts.to_json()).encode(), private=True)
