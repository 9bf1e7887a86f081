"""Where the agent hosts keep a project's logs."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from handover_tui.project.inbox import File, files_in
from handover_tui.system.errors import HandoverError
from handover_tui.system.folders import is_project, project_root

# Codex and Copilot don't file their logs by project, so each has to be opened.
_MOST_OPENED = 300
_HEAD_BYTES = 1 << 16
_FOLDER_OF_WORK = re.compile(rb'"cwd":\s*("(?:[^"\\]|\\.)*")')
_OF_A_SUBAGENT = re.compile(rb'"source":\s*\{\s*"subagent"')


class Session(NamedTuple):
    """One conversation of an agent, as its host names it."""

    root: Path
    """The project's top folder."""
    id: str
    log: Path | None


def latest_logs(root: Path, most: int = 5, host: str | None = None) -> list[tuple[str, File]]:
    """The newest first, each with its host's name. A subagent's log is not a session."""
    logs: list[tuple[str, File]] = []
    for name, find in _FINDERS.items():
        if host in (None, name):
            with contextlib.suppress(HandoverError, OSError, RuntimeError):
                logs += [(name, file) for file in find(root) if file and file.size]
    return sorted(logs, key=lambda log: log[1].modified_ns, reverse=True)[:most]


def host_folder(variable: str, name: str) -> Path:
    """A host's own folder: where its environment variable says, or else in the home folder."""
    return Path(os.environ.get(variable) or Path.home() / name)


def _slug(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


def _is_in(folder: Path | None, root: Path) -> bool:
    """A worktree or another repository below the root is a project of its own."""
    if folder is None or not folder.is_relative_to(root):
        return False
    own = project_root(folder)
    return own == root or not is_project(own)


@lru_cache(maxsize=4 * _MOST_OPENED)
def _folder_of_work(log: File) -> Path | None:
    try:
        with log.path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
        found = _FOLDER_OF_WORK.search(head)
        is_subagent = _OF_A_SUBAGENT.search(head.partition(b"\n")[0])
        return Path(json.loads(found[1])) if found and not is_subagent else None
    except (OSError, ValueError):
        return None


def _worked_in(root: Path, paths: Iterator[Path]) -> Iterator[File | None]:
    for file in map(File.at, islice(paths, _MOST_OPENED)):
        if file and _is_in(_folder_of_work(file), root):
            yield file


def _claude_code(root: Path) -> Iterator[File | None]:
    projects = host_folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"
    for file in files_in(projects / _slug(root)):
        if file.path.suffix == ".jsonl" and not file.path.name.startswith("agent-"):
            yield file
    # A subfolder's name here can't be told from a sibling's, such as `app-2` beside `app`.
    below = projects.glob(f"{_slug(root)}-*/*.jsonl")
    yield from _worked_in(root, (path for path in below if not path.name.startswith("agent-")))


def _codex_logs() -> Iterator[Path]:
    for day in sorted((host_folder("CODEX_HOME", ".codex") / "sessions").glob("*/*/*/"), reverse=True):
        yield from sorted(day.glob("rollout-*.jsonl"), reverse=True)


def codex_log(session_id: str) -> Path | None:
    """For an event that names no transcript. A rewind starts a new file, so this is the latest."""
    return next((path for path in islice(_codex_logs(), _MOST_OPENED) if f"-{session_id}" in path.name), None)


def _gemini(root: Path) -> Iterator[File | None]:
    """A project's folder there is marked with its path, or in older versions named by its hash."""
    for folder in (host_folder("GEMINI_CLI_HOME", "") / ".gemini/tmp").glob("*/"):
        mark = folder / ".project_root"
        marked = Path(os.fsdecode(mark.read_bytes().strip())) if mark.is_file() else None
        if _is_in(marked, root) or folder.name == sha256(os.fsencode(root)).hexdigest():
            yield from map(File.at, folder.glob("chats/session-*.json*"))


def _cursor(root: Path) -> Iterator[File | None]:
    name = re.sub(r"-+", "-", _slug(root)).strip("-")
    folder = Path.home() / ".cursor/projects" / name / "agent-transcripts"
    yield from map(File.at, [*folder.glob("*.jsonl"), *folder.glob("*/*.jsonl")])


def _copilot(root: Path) -> Iterator[File | None]:
    paths = (host_folder("COPILOT_HOME", ".copilot") / "session-state").glob("*/events.jsonl")
    files = sorted(filter(None, map(File.at, paths)), key=lambda file: -file.modified_ns)
    return _worked_in(root, (file.path for file in files))


_FINDERS: dict[str, Callable[[Path], Iterator[File | None]]] = {
    "claude-code": _claude_code,
    "codex": lambda root: _worked_in(root, _codex_logs()),
    "gemini": _gemini,
    "cursor": _cursor,
    "copilot": _copilot,
    "aider": lambda root: map(File.at, [root / ".aider.chat.history.md"]),
    "specstory": lambda root: map(File.at, root.glob(".specstory/history/*.md")),
}
HOST_NAMES = list(_FINDERS)
