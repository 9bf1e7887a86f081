"""The git work tree around a handoff: its state when a record is written, and what has drifted since.

No path leads outside the tree, and nothing in a record is run.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, ValidationError

from handover_tui.project.records import TREE_STATE_KEY
from handover_tui.record.draft import Draft, DraftEntry, DraftObservation, Item
from handover_tui.record.model import Record
from handover_tui.record.store import STORE_NAME
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import PROJECT_FOLDER
from handover_tui.system.git import git
from handover_tui.text.display import counted, one_line
from handover_tui.text.models import Model
from handover_tui.text.secrets import mask
from handover_tui.text.sentences import UNSPACED, sentences

GONE = "gone"
_HASH_DIGITS = 10
_LARGEST_HASHED = 32 * 1024**2
# Of a record's note, its prompt and the body for a help desk.
_EXPORT_ENDING = re.compile(r"\.\w+\.(?:json|txt|md|html)$")


@dataclass(frozen=True)
class WorkTree:
    """A git work tree. What git says about it is asked once."""

    top: Path

    @classmethod
    def around(cls, folder: Path) -> "WorkTree | None":
        top = git(folder, "rev-parse", "--show-toplevel")
        return cls(Path(top.rstrip("\n")).resolve()) if top and top.strip() else None

    def ask(self, *arguments: str) -> str:
        return (git(self.top, *arguments) or "").rstrip("\n")

    @cached_property
    def revision(self) -> str:
        """Empty before the first commit."""
        return self.ask("rev-parse", "--verify", "--quiet", "HEAD")

    @cached_property
    def branch(self) -> str:
        """Empty on a detached head."""
        return self.ask("symbolic-ref", "--short", "--quiet", "HEAD")

    @cached_property
    def uncommitted(self) -> list[str] | None:
        """None if git could not tell."""
        status = git(self.top, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        if status is None:
            return None
        return sorted({line[3:] for line in status.split("\0") if line and not self.is_ours(line[3:])})

    @cached_property
    def files(self) -> list[str]:
        return self.ask("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")

    def has_commit(self, revision: str) -> bool:
        return git(self.top, "cat-file", "-e", f"{revision}^{{commit}}") is not None

    def locate(self, name: str) -> Path | None:
        """Where `name` leads, links followed; None if that is outside the tree or inside `.git`."""
        try:
            path = (self.top / name).resolve()
            return None if ".git" in path.relative_to(self.top).parts else path
        except (OSError, ValueError, RuntimeError):
            return None

    def fingerprint(self, name: str) -> str:
        """A short hash that ignores line endings, which differ between checkouts."""
        path = self.locate(name)
        try:
            if path is None or not path.exists():
                return GONE
            if not path.is_file():
                return "other"
            if (size := path.stat().st_size) > _LARGEST_HASHED:
                return f"size{size}"
            return short_hash(path.read_bytes().replace(b"\r\n", b"\n"))
        except OSError:
            return "unreadable"

    def is_ours(self, name: str) -> bool:
        """Other tools write `.prompt.md` files too, so an export is known by the record beside it."""
        if {PROJECT_FOLDER, STORE_NAME} & set(PurePosixPath(name).parts[:-1]):
            return True
        if name.endswith(".json") and self._is_record(name):
            return True
        ending = _EXPORT_ENDING.search(name)
        return ending is not None and self._is_record(f"{name[: ending.start()]}.json")

    def _is_record(self, name: str) -> bool:
        path = self.locate(name)
        try:
            if path is None or not path.is_file():
                return False
            with path.open("rb") as stream:
                return b'"S_exact"' in stream.read(64)
        except OSError:
            return False


def short_hash(data: bytes) -> str:
    return sha256(data).hexdigest()[:_HASH_DIGITS]


# The files that a handoff names

_TOKEN = re.compile(r"[^\s`'\"()\[\],;|“”‘’、。（）「」]+")
_PLACE = re.compile(r"(?::\d[\d:-]*|::.*|#.*)$")
_LONGEST_TEXT = 20_000
_PATH = re.compile(f"[\\w@+./{UNSPACED}-]{{3,200}}").fullmatch
_FILE_ENDINGS = frozenset(
    """
    c cc cfg conf cpp cs css csv dart ex exs go h hpp hs html ini ipynb java js json jsx kt lean lua md mjs
    php proto ps1 py rb rs rst scala scss sh sql svelte swift tf toml ts tsx txt vue xml yaml yml zig
""".split()
)
_MOST_NAMES = 2_000


class NamedFiles(NamedTuple):
    """The files that a handoff names."""

    present: list[str]
    """Relative to the top of the tree, in the order named."""
    missing: list[str]


def named_files(draft: Draft, tree: WorkTree, start: Path) -> NamedFiles:
    """A name may be relative to `start`, to the top of the tree, or be the end of one file's path."""
    expected: dict[str, bool] = {}
    for name, must_exist in _names(draft):
        if name in expected or len(expected) < _MOST_NAMES:
            expected[name] = expected.get(name, False) or must_exist
    by_base_name = defaultdict(list)
    for path in tree.files if expected else ():
        by_base_name[path.rpartition("/")[2]].append(path)
    present, missing = [], []
    for name, must_exist in expected.items():
        places = [path for path in (tree.locate(str(start.resolve() / name)), tree.locate(name)) if path]
        found = [path.relative_to(tree.top).as_posix() for path in places if os.path.lexists(path)][:1]
        found = found or [path for path in by_base_name[name.rpartition("/")[2]] if path.endswith(f"/{name}")]
        if len(found) == 1 and os.path.isfile(tree.top / found[0]) and not tree.is_ours(found[0]):  # noqa: PTH113
            present.append(found[0])
        elif places and not found and must_exist and not tree.is_ours(name):
            missing.append(name)
    return NamedFiles(list(dict.fromkeys(present)), missing)


def _names(draft: Draft) -> Iterator[tuple[str, bool]]:
    """Each path in the draft, and whether the draft takes it to exist."""
    from handover_tui.judge.offline.file_mentions import implies_it_exists

    observed = [item for item in draft.observations if item.role not in ("tool_result", "transcript")]
    items: list[Item] = [
        *(item for item in observed if item.role == "artefact"),
        *(entry for entry in draft.exact if entry.active),
        *(item for item in observed if item.role != "artefact" and TREE_STATE_KEY not in item.extra),
    ]
    # A goal may name a file that is still to be made.
    for text in (draft.task.goal, draft.task.scoring_rule):
        yield from ((name, False) for name in _paths(text[:_LONGEST_TEXT]))
    for item in items:
        role = item.kind if isinstance(item, DraftEntry) else item.role
        settled = role not in ("rejected_option", "prohibition", "error") and "```" not in item.text
        for sentence in sentences(item.text[:_LONGEST_TEXT]):
            if names := list(_paths(sentence)):
                prose = _TOKEN.sub(lambda token: "" if "/" in token[0] else token[0], sentence)
                claimed = settled and implies_it_exists(prose)
                yield from ((name, claimed and _is_surely_a_file(name, sentence, role)) for name in names)


def _paths(sentence: str) -> Iterator[str]:
    for token in _TOKEN.findall(sentence):
        if len(token) < 300:
            name = (
                _PLACE.sub("", token.rstrip(".:!?*").removeprefix("**")).replace("\\", "/").removeprefix("./")
            )
            if _PATH(name) and ("." in name or "/" in name or name.endswith("file")):
                yield name


def _is_surely_a_file(name: str, sentence: str, role: str | None) -> bool:
    """Not `Node.js`, `example.com/a.html`, `a.py/b.py` or `src/.../a.py`."""
    folder, _, base = name.rpartition("/")
    stem, _, ending = base.rpartition(".")
    if not stem or ending not in _FILE_ENDINGS or "." in folder.removeprefix("."):
        return False
    if ending == "js" and stem.rpartition("/")[2].istitle():
        return False
    return bool(folder) or role == "artefact" or f"`{name}`" in sentence


# The state of the work tree in a record

_NAMED_BYTES = 1_200
_UNCOMMITTED_BYTES = 400
_MOST_HASHED = 500


class TreeState(Model):
    """What `resume` compares. Each file is spelled `HASH PATH`; a digest stands for those that don't fit."""

    version: Literal[1]
    revision: Annotated[str, Field(pattern=r"^(?:[0-9a-f]{12,64})?$")]
    branch: str
    files: list[str] = Field(default_factory=list, max_length=_MOST_HASHED)
    uncommitted: list[str] = Field(default_factory=list, max_length=_MOST_HASHED)
    uncommitted_count: int = 0
    uncommitted_digest: str = ""


@dataclass(frozen=True)
class Snapshot:
    """The work tree as it is now, as an observation for the record."""

    observation: DraftObservation
    dirty: bool
    missing: list[str]
    """Files that the handoff names as existing, and that don't."""


def snapshot(draft: Draft, root: Path) -> Snapshot | None:
    """None outside a git work tree."""
    tree = WorkTree.around(root)
    if tree is None:
        return None
    named, uncommitted = named_files(draft, tree, root), tree.uncommitted or []
    state = TreeState(
        version=1,
        revision=tree.revision[:12],
        branch=tree.branch[:100],
        files=_listing(tree, named.present, _NAMED_BYTES),
        uncommitted=_listing(tree, uncommitted, _UNCOMMITTED_BYTES),
        uncommitted_count=len(uncommitted),
        uncommitted_digest=uncommitted_digest(tree),
    )
    observation = DraftObservation(
        id="revision",
        role="revision",
        reason="mandatory",
        content=_in_words(state, tree, len(named.present)),
        source_ref="git",
        validity="check with `handover-tui resume`",
        extra={TREE_STATE_KEY: state.to_json()},
    )
    return Snapshot(observation, tree.uncommitted != [], named.missing)


def uncommitted_digest(tree: WorkTree) -> str:
    names = tree.uncommitted or []
    hashes = [tree.fingerprint(name) for name in names[:_MOST_HASHED]]
    return short_hash("\0".join([*names, *hashes]).encode()) if names else ""


def _listing(tree: WorkTree, names: Iterable[str], room: int) -> list[str]:
    lines = []
    for name in names:
        line = f"{tree.fingerprint(name)} {name}"
        room -= len(line.encode()) + len('"",')
        if room < 0:
            break
        lines.append(line)
    return lines


def _in_words(state: TreeState, tree: WorkTree, named: int) -> str:
    commit = f"Commit {state.revision}" if state.revision else "No commit yet"
    changes = (
        "nothing uncommitted" if tree.uncommitted is not None else "git could not list uncommitted changes"
    )
    if state.uncommitted_count:
        shown = [line.partition(" ")[2] for line in state.uncommitted[:3]]
        shown += ["…"] * (state.uncommitted_count > len(shown))
        changes = f"{counted(state.uncommitted_count, 'uncommitted change')} ({', '.join(shown)})"
    left_out = f"; {len(state.files)} of {named} named files hashed" if named > len(state.files) else ""
    return f"{commit} on {state.branch or 'a detached head'}; {changes}{left_out}."


# Drift

_SHOWN = 8


@dataclass(frozen=True)
class Drift:
    """What changed in the work tree since a record was written."""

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
        state = recorded_state(record)
    except HandoverError as error:
        return Drift([str(error)], old)
    if state is None:
        return Drift([], old, compared=False)
    if (tree := WorkTree.around(root)) is None:
        return Drift(
            ["The record describes a git work tree, and this is none: nothing could be checked."], old
        )
    return Drift([*_branch(state, tree), *_commits(state, tree), *_files(state, tree)], old)


def recorded_state(record: Record) -> TreeState | None:
    parts = [*record.S_residual.inline, *record.S_residual.external]
    stored = [
        part.model_extra[TREE_STATE_KEY]
        for part in parts
        if part.model_extra and TREE_STATE_KEY in part.model_extra
    ]
    try:
        return TreeState.model_validate(stored[-1]) if stored else None
    except ValidationError:
        raise HandoverError(
            "The record's state of the work tree is damaged or from a newer version: nothing was checked."
        ) from None


def root_for(record: Record, *folders: Path) -> Path:
    """The first of these folders whose repository has the record's commit; else the first that is in one."""
    try:
        state = recorded_state(record)
    except HandoverError:
        state = None
    trees = [(folder, tree) for folder in folders if state and (tree := WorkTree.around(folder))]
    knowing = [
        folder for folder, tree in trees if state and state.revision and tree.has_commit(state.revision)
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


def _branch(state: TreeState, tree: WorkTree) -> Iterator[str]:
    if tree.branch[:100] != state.branch:
        was, now = (one_line(name, 100) or "a detached head" for name in (state.branch, tree.branch))
        yield f"The branch was {was}, and is now {now}."


def _commits(state: TreeState, tree: WorkTree) -> Iterator[str]:
    if state.revision and tree.revision.startswith(state.revision):
        return
    if state.revision and not tree.has_commit(state.revision):
        yield f"Commit {state.revision} is not in this repository: fetch it, or check the folder."
    elif not tree.revision:
        yield from ["This branch has no commit."] if state.revision else []
    elif not state.revision:
        yield from _range(tree, tree.revision, "made since")
    else:
        yield from _range(tree, f"{state.revision}..{tree.revision}", f"made since {state.revision}")
        yield from _range(tree, f"{tree.revision}..{state.revision}", "of the record's no longer checked out")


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


def _files(state: TreeState, tree: WorkTree) -> Iterator[str]:
    recorded = {
        name: digest for digest, _, name in (line.partition(" ") for line in state.files + state.uncommitted)
    }
    now = {name: tree.fingerprint(name) for name in recorded if not tree.is_ours(name)}
    differing = [name for name in now if now[name] != recorded[name]]
    listed = state.uncommitted_count <= len(state.uncommitted)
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
        if uncommitted_digest(tree) != state.uncommitted_digest:
            was = counted(state.uncommitted_count, "file")
            yield f"The uncommitted changes differ: {was} then, {len(tree.uncommitted):,} now."
    elif new := [name for name in new if name not in deleted]:
        yield f"{counted(len(new), 'new uncommitted change')}: {_some(new)}."


def _some(names: list[str], joint: str = ", ") -> str:
    more = [f"and {len(names) - _SHOWN:,} more"] if len(names) > _SHOWN else []
    return joint.join([*(one_line(mask(name), 100) for name in names[:_SHOWN]), *more])
