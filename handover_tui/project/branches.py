"""Which branch is checked out, and whether something that was written on a branch belongs to this one.

A branch has what was written on it. One that was made from another also inherits from that one, up to the
commit where they part. The trunk inherits nothing, so a merged branch's finished task does not follow it.
"""

import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from handover_tui.system.git import git

_TRUNKS = ("main", "master")
_MOST_PARENTS = 8
_COMMIT = re.compile(r"[0-9a-f]{12,64}")


class Origin(NamedTuple):
    """Where something was written. The branch is empty on a detached head, the commit before the first."""

    branch: str
    commit: str


class Lineage(NamedTuple):
    """A branch and those that it was made from, the nearest first."""

    names: list[str]
    is_complete: bool
    """False if git no longer knows, or never knew, what the last of them was made from."""


def homes(root: Path) -> list[Path]:
    """The folders whose `.handover` serves a project: its own, and for a linked worktree the main one."""
    if not (root / ".git").is_file():
        return [root]
    common = (root / (git(root, "rev-parse", "--git-common-dir") or "").rstrip("\n")).resolve()
    return [root, common.parent] if common.name == ".git" and common.parent != root else [root]


class Branch:
    """The branch that is checked out in a folder. git is asked only when needed, and once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._reached: dict[str, bool] = {}

    def _ask(self, *arguments: str) -> str:
        return (git(self.root, *arguments) or "").rstrip("\n")

    @cached_property
    def name(self) -> str:
        """Empty on a detached head, and outside git."""
        return self._ask("symbolic-ref", "--short", "--quiet", "HEAD")[:100]

    @cached_property
    def origin(self) -> Origin | None:
        """Where anything that is written now comes from. None outside git."""
        commit = self._ask("rev-parse", "--verify", "--quiet", "HEAD")[:12]
        return Origin(self.name, commit) if self.name or commit else None

    @property
    def task_id(self) -> str:
        """A name for the work on this branch. On the trunk it is the project's."""
        return self.name if self.name not in ("", *_TRUNKS) else homes(self.root)[-1].name or "task"

    def distance(self, origin: Origin | None) -> int | None:
        """0 for what was written on this branch or on none, more for what is inherited, else None."""
        if origin is None or (origin.branch and origin.branch == self.name) or self.origin is None:
            return 0
        names, is_complete = self._lineage
        if origin.branch in names:
            steps = names.index(origin.branch)
        elif not is_complete or not origin.branch:
            steps = len(names) + 1
        else:
            return None
        return steps if self._reaches(origin.commit) else None

    def is_made_from(self, origin: Origin | None) -> bool:
        """Whether that branch is a parent of this one, however far it has moved on."""
        return origin is not None and origin.branch in self._lineage.names

    def has_committed(self, path: Path) -> bool:
        return git(self.root, "ls-files", "--error-unmatch", "--", f":(literal){path}") is not None

    def _reaches(self, commit: str) -> bool:
        if commit not in self._reached:
            self._reached[commit] = not commit or bool(
                _COMMIT.fullmatch(commit)
                and git(self.root, "merge-base", "--is-ancestor", commit, "HEAD") is not None
            )
        return self._reached[commit]

    @cached_property
    def _lineage(self) -> Lineage:
        """From the reflog, since branches that start at one commit can't be told apart by ancestry."""
        names: list[str] = []
        name = self.name
        while name and name not in names and len(names) < _MOST_PARENTS:
            steps = self._reflog(f"refs/heads/{name}")
            former = re.findall(r"(?m)^Branch: renamed refs/heads/(\S+) to ", steps)
            names += [name, *former]
            if name in _TRUNKS or re.search(r"(?m)^(?:commit \(initial\)|clone):", steps):
                return Lineage(names, is_complete=True)
            made_from = re.search(r"(?m)^branch: Created from (\S+)", steps)
            name = self._parent([name, *former][-1], made_from[1]) if made_from else ""
        return Lineage(names, is_complete=False)

    def _parent(self, name: str, start: str) -> str:
        if start != "HEAD":
            return re.sub(r"^(?:refs/heads/|refs/remotes/[^/]+/|origin/)", "", start)
        moves = re.findall(rf"(?m)^checkout: moving from (\S+) to {re.escape(name)}$", self._reflog("HEAD"))
        # A worktree's own branch is made without a checkout, from what the main worktree is on.
        return moves[-1] if moves else Branch(homes(self.root)[-1]).name

    def _reflog(self, ref: str) -> str:
        """One step a line, the latest first."""
        return self._ask("log", "--walk-reflogs", "--no-show-signature", "--format=%gs", ref, "--")
