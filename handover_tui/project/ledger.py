"""The ledger: which items of which drafts were added on this machine, and so may go back to an agent.

A draft can come with a clone, so its own word counts for nothing. The ledger holds a fingerprint of each
added item, and is sealed with a key from the user's state folder. It lies in the project's inbox, because
an agent's sandbox lets it read that key but write only inside the project.

Drafts are read here as plain JSON, which keeps the hook quick.
"""

import contextlib
import hmac
import json
import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from handover_tui.project import inbox
from handover_tui.project.branches import Branch, Origin, homes
from handover_tui.project.records import Filed, place_in
from handover_tui.project.trust import is_trusted, machine_key
from handover_tui.record.canonical import Json
from handover_tui.record.vocabulary import PROMISE_PREFIX
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes, write_atomic
from handover_tui.system.folders import PROJECT_FOLDER

_VERSION = 1
_NAME = ".added"
_FINGERPRINTED = ("id", "kind", "role", "statement", "content", "rationale", "blocking", "supersedes")


def always_path(home: Path) -> Path:
    """The draft that holds the rules of the whole project."""
    return home / PROJECT_FOLDER / "always.json"


def fingerprint(item: Json) -> str:
    return sha256(json.dumps([item.get(key) or None for key in _FINGERPRINTED]).encode()).hexdigest()[:32]


def goal_item(goal: str) -> Json:
    """A draft's goal in the form of an entry, so that it has a fingerprint too."""
    return {"kind": "goal", "statement": goal}


def items_of(document: Json) -> list[Json]:
    parts = [*(document.get("exact") or []), *(document.get("observations") or [])]
    return [goal_item(document["task"]["goal"]), *parts]


@dataclass
class Page:
    """What the ledger knows of one draft."""

    items: dict[str, tuple[int, Origin | None]] = field(default_factory=dict)
    """When and where each was added, by fingerprint."""
    closed: bool = False


class Ledger:
    """One project's ledger. To change it, hold the lock of the project's inbox."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.path = inbox.project_inbox(self.root) / _NAME
        self.pages: dict[Path, Page] = {}
        self.is_foreign = False
        """There is a file, but it is damaged, or was written on another machine or in another folder."""
        if self.path.is_file():
            try:
                self._read()
            except (HandoverError, ValueError, LookupError, TypeError, RecursionError):
                self.is_foreign = True

    def _seal(self, body: object) -> str:
        return hmac.digest(machine_key(), os.fsencode(self.root) + json.dumps(body).encode(), "sha256").hex()

    def _read(self) -> None:
        document = json.loads(read_bytes(self.path))
        if document["version"] != _VERSION or document["seal"] != self._seal(document["drafts"]):
            raise ValueError
        for name, page in document["drafts"].items():
            items = {key: (at, origin and Origin(*origin)) for key, (at, origin) in page["items"].items()}
            self.pages[self.root / name] = Page(items, page["closed"])

    def save(self) -> None:
        if self.path.is_symlink():
            raise HandoverError(f"{self.path} is a link: remove it")
        drafts = {
            place_in(self.root, path): {"closed": page.closed, "items": page.items}
            for path, page in self.pages.items()
        }
        document = {"version": _VERSION, "drafts": drafts, "seal": self._seal(drafts)}
        write_atomic(self.path, json.dumps(document).encode(), private=True)

    def is_over(self, draft: Path) -> bool:
        """Whether a person has signed, dismissed or closed the draft as it now stands."""
        return self.pages.get(draft, Page()).closed or inbox.is_done(draft)

    def vouch(self, draft: Path, items: Iterable[Json], origin: Origin | None) -> None:
        """Note items that are about to be saved. What a person has dealt with is forgotten."""
        self.pages = {path: page for path, page in self.pages.items() if path.is_file()}
        if draft not in self.pages or self.is_over(draft):
            self.pages[draft] = Page()
        self.pages[draft].items |= {fingerprint(item): (time.time_ns(), origin) for item in items}
        self.save()


class Added(NamedTuple):
    """An item that was added on this machine, and still stands."""

    id: str
    label: str
    """Its kind, or its role."""
    text: str
    why: str
    is_entry: bool
    blocking: bool
    supersedes: list[str]
    draft: Path
    task_id: str
    always: bool
    at: int
    origin: Origin | None


@dataclass
class Additions:
    """What was added for one branch."""

    fresh: list[Added] = field(default_factory=list)
    """The project's rules, and what came after the last signed record. The oldest first."""
    earlier: list[Added] = field(default_factory=list)
    """What came before that record, in drafts that still wait for a review."""
    unreadable: list[Path] = field(default_factory=list)


def additions_for(branch: Branch, records: list[Filed]) -> Additions:
    found, standing = Additions(), []
    for home in homes(branch.root):
        ledger = Ledger(home)
        for path, page in ledger.pages.items():
            if not path.is_file() or ledger.is_over(path):
                continue
            always = path == always_path(ledger.root)
            if not always and all(branch.distance(origin) is None for _, origin in page.items.values()):
                continue
            try:
                standing += list(_standing(path, page, always))
            except (HandoverError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
                found.unreadable.append(path)
    standing = [item for item in standing if item.always or branch.distance(item.origin) is not None]
    trusted = [record for record in records if standing and is_trusted(record.payload_hash)]
    for item in _latest(sorted(standing, key=lambda item: item.at)):
        is_earlier = not item.always and any(_follows(record, item, branch) for record in trusted)
        (found.earlier if is_earlier else found.fresh).append(item)
    return found


def _standing(path: Path, page: Page, always: bool) -> Iterator[Added]:
    document = json.loads(read_bytes(path))
    for item in items_of(document):
        noted, is_entry = page.items.get(fingerprint(item)), "statement" in item
        if noted is None or item.get("status") == "superseded" or (always and not is_entry):
            continue
        name = item.get("id") or ""
        label = item.get("kind") or item.get("role") or item.get("reason") or "tool_result"
        yield Added(
            name,
            "promise" if name.startswith(PROMISE_PREFIX) else str(label),
            item["statement" if is_entry else "content"],
            item.get("rationale") or "",
            is_entry,
            bool(item.get("blocking")),
            item.get("supersedes") or [],
            path,
            str(document["task"]["task_id"]),
            always,
            *noted,
        )


def _latest(items: list[Added]) -> list[Added]:
    """Without what a later item replaced or repeats. There is one state of the tests."""
    replaced = {old for item in items for old in item.supersedes}
    kept: dict[tuple[bool, str, str], Added] = {}
    for item in items:
        if item.id not in replaced:
            kept[item.always, item.label, "" if item.label == "test_state" else item.text] = item
    return sorted(kept.values(), key=lambda item: item.at)


def _follows(record: Filed, item: Added, branch: Branch) -> bool:
    """Whether the record is a later word on the work that the item belongs to."""
    if record.is_support_case or not (record.is_signed or record.task_id == item.task_id):
        return False
    written = record.file.modified_ns
    with contextlib.suppress(ValueError, OverflowError):
        # A record states whole seconds, and a checkout gives its file a later time.
        stated = datetime.fromisoformat(record.created_at)
        written = min(written, int(stated.replace(tzinfo=stated.tzinfo or UTC).timestamp() + 1) * 10**9)
    if written < item.at:
        return False
    steps = branch.distance(record.origin)
    return steps is not None and steps <= (branch.distance(item.origin) or 0)
