"""The git work tree around a handoff, and its state at a sign-off. No path leads outside it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Annotated, Final, Literal, NamedTuple

from pydantic import Field

from handover_tui.record.base import Model
from handover_tui.record.draft import Draft, DraftEntry, DraftObservation, Item
from handover_tui.record.store import STORE_NAME
from handover_tui.system.folders import PROJECT_FOLDER
from handover_tui.system.git import git
from handover_tui.text.display import counted
from handover_tui.text.sentences import UNSPACED, sentences

GONE = "gone"
_HASH_DIGITS = 10
_LARGEST_HASHED = 32 * 1024**2
_EXPORT_ENDINGS = (".json", ".note.txt", ".prompt.md")


@dataclass(frozen=True)
class WorkTree:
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
        ending = next((ending for ending in _EXPORT_ENDINGS if name.endswith(ending)), None)
        path = self.locate(name.removesuffix(ending) + ".json") if ending else None
        try:
            if path is None or not path.is_file():
                return False
            with path.open("rb") as stream:
                return b'"S_exact"' in stream.read(64)
        except OSError:
            return False


def short_hash(data: bytes) -> str:
    return sha256(data).hexdigest()[:_HASH_DIGITS]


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
# Where a file is planned, removed, made by a run, or only an example, its absence is no news.
_NEED_NOT_EXIST = re.compile(
    r"(?i)\b(?:creat|add|new\b|generat|writ|produc|emit|output|delet|remov|renam|mov|drop|replac|rm\b"
    r"|mv\b|missing"
    r"|no\b|not\b|never|\w+n't|will\b|would\b|was\b|old\b|former|todo|plan|e\.g|example\b"
    r"|such as|ignored|upstream)|削除|作成|新規|追加|删除|创建"
)
_MOST_NAMES = 2_000


class NamedFiles(NamedTuple):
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
    observed = [item for item in draft.observations if item.role not in ("tool_result", "transcript")]
    items: list[Item] = [
        *(item for item in observed if item.role == "artefact"),
        *(entry for entry in draft.exact if entry.active),
        *(item for item in observed if item.role != "artefact" and "world" not in item.extra),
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
                claimed = settled and not _NEED_NOT_EXIST.search(prose)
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


KEY: Final = "world"
_NAMED_BYTES = 1_200
_UNCOMMITTED_BYTES = 400
_MOST_HASHED = 500


class Facts(Model):
    """What `resume` compares. Each file is spelled `HASH PATH`; a digest stands for those that don't fit."""

    version: Literal[1]
    revision: Annotated[str, Field(pattern=r"^(?:[0-9a-f]{12,64})?$")]
    branch: str
    files: list[str] = Field(default_factory=list, max_length=_MOST_HASHED)
    uncommitted: list[str] = Field(default_factory=list, max_length=_MOST_HASHED)
    uncommitted_count: int = 0
    uncommitted_digest: str = ""


@dataclass(frozen=True)
class World:
    observation: DraftObservation
    dirty: bool
    missing: list[str]
    """Files that the handoff names as existing, and that don't."""


def snapshot(draft: Draft, root: Path) -> World | None:
    """None outside a git work tree."""
    tree = WorkTree.around(root)
    if tree is None:
        return None
    named, uncommitted = named_files(draft, tree, root), tree.uncommitted or []
    facts = Facts(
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
        content=_in_words(facts, tree, len(named.present)),
        source_ref="git",
        validity="check with `handover-tui resume`",
        extra={KEY: facts.to_json()},
    )
    return World(observation, tree.uncommitted != [], named.missing)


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


def _in_words(facts: Facts, tree: WorkTree, named: int) -> str:
    commit = f"Commit {facts.revision}" if facts.revision else "No commit yet"
    state = (
        "nothing uncommitted" if tree.uncommitted is not None else "git could not list uncommitted changes"
    )
    if facts.uncommitted_count:
        shown = [line.partition(" ")[2] for line in facts.uncommitted[:3]]
        shown += ["…"] * (facts.uncommitted_count > len(shown))
        state = f"{counted(facts.uncommitted_count, 'uncommitted change')} ({', '.join(shown)})"
    left_out = f"; {len(facts.files)} of {named} named files hashed" if named > len(facts.files) else ""
    return f"{commit} on {facts.branch or 'a detached head'}; {state}{left_out}."
