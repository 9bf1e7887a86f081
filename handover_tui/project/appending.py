"""Adding to a draft as the work goes. Writers take turns, and a reader never meets half a file."""

import contextlib
import glob
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from handover_tui.project.inbox import is_project_inbox, keep_out_of_git
from handover_tui.record.canonical import Json
from handover_tui.record.draft import (
    Draft,
    DraftEntry,
    DraftObservation,
    DraftSource,
    IdMaker,
    Item,
    item_to_json,
    parse_draft,
    prefix_for,
)
from handover_tui.record.vocabulary import (
    BACKGROUND,
    HANDOFF_ROLES,
    KINDS,
    OPTIONAL,
    PROMISE_PREFIX,
    UNKNOWN_SOURCE,
    Reason,
)
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError, Tell, tell_nobody
from handover_tui.system.files import STDIN, display_name, is_private, keep_copy, read_bytes, write_atomic
from handover_tui.system.limits import MAX_DOCUMENT_BYTES, MAX_ITEMS
from handover_tui.text.decoding import decode
from handover_tui.text.display import one_line
from handover_tui.text.json_input import loads_leniently, lone_fence, read_json, starts_like_json

CATEGORIES = (*KINDS, "promise", *HANDOFF_ROLES, "unresolved_error", "tool_result", BACKGROUND)
_ADDED_ID = re.compile(r"[a-z]+-[0-9a-f]{4}\d*")
_LOCK_NAME = ".handover-tui.lock"
_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Addition:
    """What an agent asks to record."""

    category: str
    text: str
    source: str | None = None
    why: str | None = None
    blocking: bool = False

    def item(self) -> Item:
        category = re.sub(r"[\s-]+", "_", self.category.strip().lower())
        if category not in CATEGORIES:
            raise HandoverError(
                f"`{one_line(self.category, 40)}` is not a kind or a role: use one of {', '.join(CATEGORIES)}"
            )
        if not self.text.strip():
            raise HandoverError("the text is empty: give the words to record")
        ref = self.source or UNKNOWN_SOURCE
        if category in (*KINDS, "promise"):
            return DraftEntry(
                id=PROMISE_PREFIX if category == "promise" else None,
                kind=next((kind for kind in KINDS if kind == category), "constraint"),
                statement=self.text,
                source=DraftSource(ref=ref),
                rationale=self.why or None,
                blocking=self.blocking or category in ("prohibition", "promise"),
            )
        if self.blocking:
            raise HandoverError(f"only an entry can be blocking, and {category} is an observation")
        # An observation has no field for a reason, and the reason must not be lost.
        content = f"{self.text} ({self.why})" if self.why else self.text
        if category == "unresolved_error":
            return DraftObservation(content=content, reason="unresolved_error", source_ref=ref)
        reason: Reason = "mandatory" if category in HANDOFF_ROLES else OPTIONAL
        return DraftObservation(content=content, role=category, reason=reason, source_ref=ref)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """The system frees the lock of a writer that is killed. What it left half written is cleared here."""
    from filelock import FileLock, Timeout

    target = path.resolve()
    # One for the folder, since it stays behind. In a shared folder, everyone must be able to take it.
    mode = 0o600 if is_project_inbox(target.parent) else 0o666
    lock = FileLock(target.with_name(_LOCK_NAME), timeout=_WAIT_SECONDS, mode=mode)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(poll_interval=0.02)
    except Timeout:
        raise HandoverError(f"{path} has been locked for {_WAIT_SECONDS} s: try again") from None
    except OSError as error:
        raise HandoverError(f"can't write {path}: {error.strerror}") from None
    try:
        for part in target.parent.glob(f".{glob.escape(target.name[:40])}.{'?' * 12}.tmp"):
            with contextlib.suppress(OSError):
                part.unlink()
        yield
    finally:
        lock.release()


def was_added(item: Item) -> bool:
    return bool(_ADDED_ID.fullmatch(item.id or ""))


def append(
    path: Path,
    addition: Addition,
    config: Config,
    *,
    goal: str | None = None,
    task_id: str | None = None,
    tell: Tell = tell_nobody,
) -> Item:
    """`task_id` names a new draft's task. Whatever else the file holds stays as it is."""
    try:
        json.dumps([*vars(addition).values(), goal, task_id], ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise HandoverError("the text is not valid UTF-8: check the terminal's encoding") from None
    item = addition.item()
    if path == STDIN or (path.exists() and not path.is_file()):
        raise HandoverError(f"{path} is not a file: name a draft, such as .handover/inbox/work.json")
    if not path.exists() and path.suffix.lower() in (".md", ".markdown"):
        raise HandoverError(f"a draft is JSON: name it {path.with_suffix('.json')}")
    _read(path)  # Refuse before the lock's file is made.
    in_inbox = is_project_inbox(path.parent)
    with locked(path):
        if in_inbox:
            keep_out_of_git(path.parent)
        document, draft = _read(path) or _new(path, config, task_id)
        if len(draft.items) >= MAX_ITEMS:
            raise HandoverError(f"{path} has {MAX_ITEMS:,} items already: start another draft")
        item = item.but(id=_id_for(item, draft))
        part = "exact" if isinstance(item, DraftEntry) else "observations"
        document[part] = [*(document.get(part) or []), item_to_json(item)]
        document["review"] = {**(document.get("review") or {}), "mode": "incremental"}
        unknown_goal = draft.review.goal_why or not draft.task.goal.strip()
        if goal or (unknown_goal and isinstance(item, DraftEntry) and item.kind == "goal"):
            document["task"]["goal"] = goal or item.text
            document["review"].pop("goal_why", None)
        if copy := _keep_comments(path):
            tell(f"{path.name} is now plain JSON; its comments and other text are kept in {copy.name}")
        save_document(path, document, private=is_private(path) if path.exists() else in_inbox)
    return item


def save_document(path: Path, document: Json, *, private: bool) -> None:
    data = (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode("utf-8", "replace")
    if len(data) > MAX_DOCUMENT_BYTES:
        raise HandoverError(f"{path} would pass the limit of {MAX_DOCUMENT_BYTES >> 20} MB: start another")
    write_atomic(path, data, private=private)


def _read(path: Path) -> tuple[Json, Draft] | None:
    name = display_name(path)
    data = read_bytes(path) if path.exists() else b""
    if not data.strip():
        return None
    text = decode(data, name)
    if not starts_like_json(text) and not lone_fence(text):
        raise HandoverError(f"{name} is not a draft in JSON: make one from it with `handover-tui import`")
    document = read_json(text, name)
    if isinstance(document, dict) and "S_exact" in document:
        raise HandoverError(f"{name} is a sealed record: add to the draft that `handover-tui hop` makes")
    return document, parse_draft(document, name)


def _keep_comments(path: Path) -> Path | None:
    """Copy a draft that holds more than JSON, since saving it as JSON would drop the rest."""
    data = read_bytes(path) if path.exists() else b""
    if not data.strip() or loads_leniently(decode(data, path.name)) is not None:
        return None
    return keep_copy(path, data)


def _new(path: Path, config: Config, task_id: str | None) -> tuple[Json, Draft]:
    name = display_name(path)
    document = {
        "task": {"task_id": task_id or name.removesuffix(".json"), "goal": f"Continue the work in {name}"},
        "budget": {"unit": "bytes", "limit_tot": config.limit_tot, "limit_act": config.limit_act},
        "exact": [],
        "observations": [],
        "review": {"version": 1, "goal_why": "no goal was added to this draft"},
    }
    return document, parse_draft(document, name)


def _id_for(item: Item, draft: Draft) -> str:
    """From the content: a plain count would meet the ids that the draft inherits at a later hop."""
    name = f"{prefix_for(item).rstrip('-')}-{sha256(item.model_dump_json().encode()).hexdigest()[:4]}"
    ids = IdMaker(each.id for each in draft.items)
    return name if ids.reserve(name) else ids.make(name)
