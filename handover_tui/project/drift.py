"""What changed in the work tree since a record was signed. Nothing in the record is run."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from handover_tui.project.work_tree import GONE, KEY, Facts, WorkTree, uncommitted_digest
from handover_tui.record.model import Record
from handover_tui.system.errors import HandoverError
from handover_tui.system.git import git
from handover_tui.text.display import counted, one_line
from handover_tui.text.secrets import mask

_SHOWN = 8


@dataclass(frozen=True)
class Drift:
    changes: list[str]
    """One sentence for each thing that drifted."""
    age: str
    compared: bool = True
    """False for a record that holds no state of a work tree."""

    @property
    def drifted(self) -> bool:
        return bool(self.changes)

    @property
    def lines(self) -> list[str]:
        """What the successor is told. Age alone is no drift, so without changes this is empty."""
        return [*self.changes, f"The record was written {self.age}."] if self.changes else []

    @property
    def summary(self) -> str:
        if self.changes:
            return f"drifted since it was written {self.age}"
        found = "no drift" if self.compared else "the record holds no state of a work tree to compare"
        return f"{found}; written {self.age}"

    def with_first(self, change: str) -> "Drift":
        return replace(self, changes=[change, *self.changes])


def drift(record: Record, root: Path) -> Drift:
    old = age(record.integrity.created_at)
    try:
        facts = recorded_facts(record)
    except HandoverError as error:
        return Drift([str(error)], old)
    if facts is None:
        return Drift([], old, compared=False)
    if (tree := WorkTree.around(root)) is None:
        return Drift(
            ["The record describes a git work tree, and this is none: nothing could be checked."], old
        )
    return Drift([*_branch(facts, tree), *_commits(facts, tree), *_files(facts, tree)], old)


def recorded_facts(record: Record) -> Facts | None:
    parts = [*record.S_residual.inline, *record.S_residual.external]
    stored = [part.model_extra[KEY] for part in parts if part.model_extra and KEY in part.model_extra]
    try:
        return Facts.model_validate(stored[-1]) if stored else None
    except ValidationError:
        raise HandoverError(
            "The record's state of the work tree is damaged or from a newer version: nothing was checked."
        ) from None


def root_for(record: Record, *folders: Path) -> Path:
    """The first of these folders whose repository has the record's commit; else the first that is in one."""
    try:
        facts = recorded_facts(record)
    except HandoverError:
        facts = None
    trees = [(folder, tree) for folder in folders if facts and (tree := WorkTree.around(folder))]
    knowing = [
        folder for folder, tree in trees if facts and facts.revision and tree.has_commit(facts.revision)
    ]
    return next(iter(knowing or [folder for folder, _ in trees]), folders[0])


def age(created_at: str) -> str:
    try:
        then = datetime.fromisoformat(created_at)
    except ValueError:
        return "at an unknown time"
    seconds = (datetime.now(UTC) - then.replace(tzinfo=then.tzinfo or UTC)).total_seconds()
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "moments ago" if seconds > -60 else "at a time that is still to come"


def _branch(facts: Facts, tree: WorkTree) -> Iterator[str]:
    if tree.branch[:100] != facts.branch:
        was, now = (one_line(name, 100) or "a detached head" for name in (facts.branch, tree.branch))
        yield f"The branch was {was}, and is now {now}."


def _commits(facts: Facts, tree: WorkTree) -> Iterator[str]:
    if facts.revision and not tree.has_commit(facts.revision):
        yield f"Commit {facts.revision} is not in this repository: fetch it, or check the folder."
    elif not tree.revision:
        yield from ["This branch has no commit."] if facts.revision else []
    elif not facts.revision:
        yield from _range(tree, tree.revision, "made since")
    elif not tree.revision.startswith(facts.revision):
        yield from _range(tree, f"{facts.revision}..{tree.revision}", f"made since {facts.revision}")
        yield from _range(tree, f"{tree.revision}..{facts.revision}", "of the record's no longer checked out")


def _range(tree: WorkTree, span: str, what: str) -> Iterator[str]:
    options = ("--no-show-signature", "--no-renames", "--name-only", "-z", "--format=%x00%x01%h %s")
    log = git(tree.top, "log", *options, "--diff-merges=first-parent", span, "--")
    if log is None:
        yield f"git could not list the commits {what}."
        return
    subjects = []
    for commit in log.split("\0\1")[1:]:
        subject, *listed = commit.split("\0")
        names = [name.removeprefix("\n") for name in listed if name.strip()]
        if not names or not all(map(tree.is_ours, names)):
            subjects.append(subject)
    if subjects:
        yield f"{counted(len(subjects), 'commit')} {what}: {_some(subjects, '; ')}."


def _files(facts: Facts, tree: WorkTree) -> Iterator[str]:
    recorded = {
        name: digest for digest, _, name in (line.partition(" ") for line in facts.files + facts.uncommitted)
    }
    now = {name: tree.fingerprint(name) for name in recorded if not tree.is_ours(name)}
    differing = [name for name in now if now[name] != recorded[name]]
    listed = facts.uncommitted_count <= len(facts.uncommitted)
    new = [name for name in tree.uncommitted or () if listed and name not in recorded]
    deleted = {name for name in new if not os.path.lexists(tree.top / name)}
    gone = [name for name in differing if now[name] == GONE] + sorted(deleted)
    changed = [name for name in differing if now[name] != GONE]
    if gone:
        yield f"{counted(len(gone), 'file is', 'files are')} gone: {_some(gone)}."
    if changed:
        yield f"{counted(len(changed), 'file')} changed: {_some(changed)}."
    if tree.uncommitted is None:
        yield "git could not list the uncommitted changes."
    elif not listed:
        if uncommitted_digest(tree) != facts.uncommitted_digest:
            was = counted(facts.uncommitted_count, "file")
            yield f"The uncommitted changes differ: {was} then, {len(tree.uncommitted):,} now."
    elif new := [name for name in new if name not in deleted]:
        yield f"{counted(len(new), 'new uncommitted change')}: {_some(new)}."


def _some(names: list[str], joint: str = ", ") -> str:
    more = [f"and {len(names) - _SHOWN:,} more"] if len(names) > _SHOWN else []
    return joint.join([*(one_line(mask(name), 100) for name in names[:_SHOWN]), *more])
