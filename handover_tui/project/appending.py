"""Adding to a draft as the work goes, and retiring what no longer holds.

Writers take turns, and a reader never meets half a file.
"""

import contextlib
import glob
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import NamedTuple

from handover_tui.project import records
from handover_tui.project.branches import Branch, homes
from handover_tui.project.inbox import (
    is_done,
    is_project_inbox,
    keep_out_of_git,
    prepared_inbox,
    project_inbox,
)
from handover_tui.project.ledger import Ledger, additions_for, always_path, goal_item, items_of
from handover_tui.record.canonical import Json
from handover_tui.record.draft import (
    Draft,
    DraftEntry,
    DraftObservation,
    DraftSource,
    IdMaker,
    Item,
    draft_to_json,
    item_to_json,
    parse_draft,
    prefix_for,
)
from handover_tui.record.reading import CheckedRecord, reopen
from handover_tui.record.vocabulary import (
    BACKGROUND,
    HANDOFF_ROLES,
    KINDS,
    OPTIONAL,
    PROMISE_PREFIX,
    RULE_KINDS,
    UNKNOWN_SOURCE,
    Reason,
)
from handover_tui.system.config import Config
from handover_tui.system.errors import HandoverError, Tell, tell_nobody
from handover_tui.system.files import STDIN, display_name, is_private, keep_copy, read_bytes, write_atomic
from handover_tui.system.folders import PROJECT_FOLDER, is_project, project_root, safe_file_name
from handover_tui.system.limits import MAX_DOCUMENT_BYTES, MAX_ITEMS
from handover_tui.text.decoding import decode
from handover_tui.text.display import one_line
from handover_tui.text.json_input import loads_leniently, lone_fence, read_json, starts_like_json

CATEGORIES = (*KINDS, "promise", *HANDOFF_ROLES, "unresolved_error", "tool_result", BACKGROUND)
_ADDED_ID = re.compile(r"[a-z]+-[0-9a-f]{4}\d*")
_LASTING_KINDS = (*RULE_KINDS, "decision", "rejected_option")
_LOCK_NAME = ".handover-tui.lock"
_WAIT_SECONDS = 60


_ADDED: Json = {"by": "agent", "why": "recorded with `add`"}


@dataclass(frozen=True)
class Addition:
    """What an agent asks to record."""

    category: str
    text: str
    source: str | None = None
    why: str | None = None
    blocking: bool = False
    supersedes: tuple[str, ...] = ()
    """The ids of the items that this one replaces."""
    always: bool = False
    """It holds for the whole project, whatever the task."""

    def item(self) -> Item:
        category = re.sub(r"[\s-]+", "_", self.category.strip().lower())
        if category not in CATEGORIES:
            raise HandoverError(
                f"`{one_line(self.category, 40)}` is not a kind or a role: use one of {', '.join(CATEGORIES)}"
            )
        if not self.text.strip():
            raise HandoverError("the text is empty: give the words to record")
        ref = self.source or UNKNOWN_SOURCE
        if self.always and category not in _LASTING_KINDS:
            raise HandoverError(f"only a rule holds always: use one of {', '.join(_LASTING_KINDS)}")
        if category in (*KINDS, "promise"):
            return DraftEntry(
                id=PROMISE_PREFIX if category == "promise" else None,
                kind=next((kind for kind in KINDS if kind == category), "constraint"),
                statement=self.text,
                source=DraftSource(ref=ref),
                rationale=self.why or None,
                blocking=self.blocking or category in ("prohibition", "promise"),
                state="suggested",
                **_ADDED,
            )
        if self.blocking:
            raise HandoverError(f"only an entry can be blocking, and {category} is an observation")
        # An observation has no field for a reason, and the reason must not be lost.
        content = f"{self.text} ({self.why})" if self.why else self.text
        if category == "unresolved_error":
            return DraftObservation(content=content, reason="unresolved_error", source_ref=ref, **_ADDED)
        reason: Reason = "mandatory" if category in HANDOFF_ROLES else OPTIONAL
        return DraftObservation(content=content, role=category, reason=reason, source_ref=ref, **_ADDED)


@dataclass(frozen=True)
class Done:
    """An item that is finished, or no longer holds."""

    id: str
    source: str | None = None
    why: str | None = None

    def addition(self, old: Item) -> Addition:
        """What says so. An entry with a history can only be revised, so it gets an entry too."""
        is_rule = isinstance(old, DraftEntry) and old.kind in _LASTING_KINDS and not old.is_promise
        has_history = isinstance(old, DraftEntry) and (old.state == "inherited" or bool(old.supersedes))
        text = f"{'No longer holds' if is_rule else 'Done'}: {old.text}"
        return Addition("decision" if has_history else "status", text, self.source, self.why)


class Appended(NamedTuple):
    item: Item
    path: Path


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
    """The first release marked such an item by the shape of its id alone."""
    return item.by == "agent" or bool(_ADDED_ID.fullmatch(item.id or ""))


def append(
    path: Path | None,
    change: Addition | Done,
    config: Config,
    *,
    root: Path | None = None,
    goal: str | None = None,
    task_id: str | None = None,
    tell: Tell = tell_nobody,
) -> Appended:
    """Whatever else the file holds stays as it is.

    Without `path`, the draft is the one that holds what is retired, or else the branch's own in the inbox.
    `task_id` names a new draft's task.
    """
    try:
        json.dumps([*vars(change).values(), goal, task_id], ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise HandoverError("the text is not valid UTF-8: check the terminal's encoding") from None
    if isinstance(change, Addition):
        change.item()  # Refuse before any file is made.
    if path is not None:
        _refuse_other_files(path, change)
    project = _Project(root or (records.project_of(path) if path else project_root()))
    target = path or project.draft_for(change)
    in_inbox = is_project_inbox(target.parent)
    with project.locking(target) as ledger:
        if in_inbox:
            keep_out_of_git(target.parent)
        document, draft = _read(target) or (
            _new(target, config, task_id) if path else project.new_draft(target, config, task_id)
        )
        if len(draft.items) >= MAX_ITEMS:
            raise HandoverError(f"{target} has {MAX_ITEMS:,} items already: start another draft")
        item = _apply(change, document, draft, project, tell)
        vouched = [item_to_json(item)]
        unknown_goal = draft.review.goal_why or not draft.task.goal.strip()
        if goal or (unknown_goal and isinstance(item, DraftEntry) and item.kind == "goal"):
            document["task"]["goal"] = goal or item.text
            document["review"].pop("goal_why", None)
            vouched.insert(0, goal_item(goal or item.text))
        if copy := _keep_comments(target):
            tell(f"{target.name} is now plain JSON; its comments and other text are kept in {copy.name}")
        try:
            if ledger:
                ledger.vouch(target.resolve(), vouched, project.branch.origin)
        except HandoverError as error:
            tell(f"this is recorded, but won't be given back to an agent: {error}")
        save_document(target, document, private=is_private(target) if target.exists() else in_inbox)
    return Appended(item, target)


def _refuse_other_files(path: Path, change: Addition | Done) -> None:
    if isinstance(change, Addition) and change.always:
        raise HandoverError("a rule that holds always has a draft of its own: leave the path out")
    if path == STDIN or (path.exists() and not path.is_file()):
        raise HandoverError(f"{path} is not a file: name a draft, or leave the path out")
    if not path.exists() and path.suffix.lower() in (".md", ".markdown"):
        raise HandoverError(f"a draft is JSON: name it {path.with_suffix('.json')}")
    _read(path)


def _retired_ids(change: Addition | Done) -> tuple[str, ...]:
    return (change.id,) if isinstance(change, Done) else change.supersedes


def _apply(change: Addition | Done, document: Json, draft: Draft, project: "_Project", tell: Tell) -> Item:
    """Put the new item into the document, and retire those that it replaces."""
    old = [project.item_named(name, draft, tell) for name in dict.fromkeys(_retired_ids(change))]
    item = (change.addition(old[0]) if isinstance(change, Done) else change).item()
    revised = [each.id for each in old if isinstance(each, DraftEntry)]
    if isinstance(item, DraftEntry):
        item = item.but(supersedes=revised)
    elif revised and isinstance(change, Addition):
        raise HandoverError(f"{revised[0]} is an entry, so only an entry supersedes it: see --done")
    elif item.role == "test_state":
        old += [each for each in draft.observations if each.role == item.role]
    item = item.but(id=_id_for(item, draft))

    exact, observations = [], []
    for spelled, entry in zip(document.get("exact") or [], draft.exact, strict=True):
        if entry not in old:
            exact.append(spelled)
        elif isinstance(item, DraftEntry):
            exact.append({**spelled, "status": "superseded"})
    for spelled, observation in zip(document.get("observations") or [], draft.observations, strict=True):
        if observation not in old:
            observations.append(spelled)
    (exact if isinstance(item, DraftEntry) else observations).append(item_to_json(item))
    log = {**(document.get("review") or {}), "mode": "incremental"}
    left = [each for each in old if isinstance(each, DraftObservation) or not isinstance(item, DraftEntry)]
    if gone := [each.id or each.ref for each in left if each in draft.items]:
        log["changes"] = draft.noting("retired", gone).review.changes
    document.update(exact=exact, observations=observations, review=log)
    return item


class _Project:
    """The project that something is added in: its branch, its current record and its ledger."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.branch = Branch(self.root)

    @cached_property
    def _filed(self) -> records.Filed | None:
        return records.current(self.root, records.records_of(self.root), self.branch)

    @cached_property
    def _record(self) -> CheckedRecord | None:
        try:
            return records.checked(self._filed) if self._filed else None
        except HandoverError:
            return None

    def draft_for(self, change: Addition | Done) -> Path:
        if isinstance(change, Addition) and change.always:
            return _inside(homes(self.root)[-1], always_path(homes(self.root)[-1]))
        if names := _retired_ids(change):
            found = additions_for(self.branch, [])
            if holder := next((item.draft for item in found.fresh if item.id in names), None):
                return holder
        return self.branch_draft()

    def branch_draft(self) -> Path:
        # Each record gets a new draft after it, and so does a draft that a person has dealt with.
        stem = safe_file_name(self.branch.name or self.branch.task_id)
        stem += f"-after-{self._filed.payload_hash[-6:]}" if self._filed else ""
        ledger, folder = Ledger(self.root), project_inbox(self.root)
        paths = (folder / (f"{stem}.json" if n == 1 else f"{stem}-{n}.json") for n in count(1))
        return _inside(self.root, next(path for path in paths if not ledger.is_over(path.resolve())))

    def new_draft(self, path: Path, config: Config, task_id: str | None) -> tuple[Json, Draft]:
        """The next hop of the current record, so that signing it loses none of that record's entries."""
        if not is_project_inbox(path.parent):
            return _new(path, config, task_id, "Keep the rules that hold for the whole project")
        if self._record and task_id in (None, self._record.record.task.task_id):
            from handover_tui.record.hops import next_hop

            draft = next_hop(self._record)
            return draft_to_json(draft), draft
        return _new(path, config, task_id or self.branch.task_id)

    def item_named(self, name: str, draft: Draft, tell: Tell) -> Item:
        """An item of the draft, or else of the current record."""
        found = next((item for item in draft.items if item.id == name), None)
        if found is None and self._record:
            found = next((item for item in reopen(self._record).items if item.id == name), None)
            if isinstance(found, DraftEntry) and self._filed:
                tell(f"{name} is in {self._filed.file.path}: give that as --prior when this draft is sealed")
                found = found.but(state="inherited")
        if found is None:
            known = [item.id for item in draft.items if item.id][-12:]
            cure = f"the latest are {', '.join(known)}" if known else "`add` prints the id of what it adds"
            raise HandoverError(f"nothing here has the id `{one_line(name, 40)}`; {cure}")
        if isinstance(found, DraftEntry) and not found.active:
            raise HandoverError(f"{name} is superseded already: name the entry that replaced it")
        return found

    @contextlib.contextmanager
    def locking(self, path: Path) -> Iterator[Ledger | None]:
        """Lock a draft and the ledger that knows it. Outside any project there is no ledger."""
        path = path.resolve()
        home = path.parents[1] if path.parent.name == PROJECT_FOLDER else self.root
        home = path.parents[2] if is_project_inbox(path.parent) else home
        with contextlib.ExitStack() as locks:
            if path != always_path(home):
                locks.enter_context(locked(path))
            ledger = None
            if is_project(home) or path == always_path(home):
                folder = prepared_inbox(home)
                if folder != path.parent:
                    locks.enter_context(locked(folder / path.name))
                ledger = Ledger(home)
            yield ledger


def _inside(root: Path, path: Path) -> Path:
    """We chose this path, so a link that came with a clone must not lead it elsewhere."""
    if path.resolve() != path:
        raise HandoverError(f"{path} leads through a link, perhaps outside the project: remove the link")
    return path


def branch_draft(root: Path) -> Path:
    """Where `append` puts what is added on this branch, which may not exist yet."""
    return _Project(root).branch_draft()


def vouch_for(path: Path) -> list[Item]:
    """Take every item of a draft as added on this machine."""
    project = _Project(records.project_of(path))
    with project.locking(path) as ledger:
        found = _read(path)
        if found is None or ledger is None:
            raise HandoverError(f"{path} is not a draft in a project")
        document, draft = found
        ledger.vouch(path.resolve(), items_of(document)[1:], project.branch.origin)
    return draft.items


def close_additions(root: Path, task_id: str | None, *, closed: bool) -> int:
    """Stop giving back what was added for a task, or for this branch; or start again. Counts the drafts."""
    branch, changed = Branch(root), 0
    for home in homes(root):
        if not Ledger(home).pages:
            continue
        with locked(project_inbox(home) / "ledger"):
            ledger = Ledger(home)
            for path, page in ledger.pages.items():
                if page.closed == closed or path == always_path(ledger.root) or not path.is_file():
                    continue
                if task_id is None:
                    is_meant = any(branch.distance(origin) is not None for _, origin in page.items.values())
                else:
                    is_meant = _task_of(path) == task_id
                if is_meant and not is_done(path):
                    page.closed = closed
                    changed += 1
            ledger.save()
    return changed


def _task_of(path: Path) -> str | None:
    try:
        found = _read(path)
    except HandoverError:
        return None
    return found[1].task.task_id if found else None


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


def _new(path: Path, config: Config, task_id: str | None, goal: str = "") -> tuple[Json, Draft]:
    name = display_name(path)
    document = {
        "task": {
            "task_id": task_id or name.removesuffix(".json"),
            "goal": goal or f"Continue the work in {name}",
        },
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
