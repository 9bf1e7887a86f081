"""Where the agent hosts keep a project's logs."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from handover_tui.project.inbox import File, files_in
from handover_tui.system.errors import HandoverError

# Codex files its logs by day, not by project, so each has to be opened.
_CODEX_LOGS_SEARCHED = 300
_FOLDER_OF_WORK = re.compile(rb'"cwd":\s*("(?:[^"\\]|\\.)*")')


class Session(NamedTuple):
    """One conversation of an agent, as its host names it."""

    root: Path
    """The project's top folder."""
    id: str
    log: Path | None


def latest_logs(root: Path, most: int = 5) -> list[tuple[str, File]]:
    """The newest first, each with its host's name."""
    logs: list[tuple[str, File]] = []
    for host, find in (("claude-code", _claude_code), ("codex", _codex), ("aider", _aider)):
        with contextlib.suppress(HandoverError, OSError, RuntimeError):
            logs += [(host, file) for file in find(root) if file and file.size]
    return sorted(logs, key=lambda log: log[1].modified_ns, reverse=True)[:most]


def _home_of(variable: str, name: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / name)


def _claude_code(root: Path) -> Iterator[File | None]:
    folder = _home_of("CLAUDE_CONFIG_DIR", ".claude") / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root))
    for file in files_in(folder):
        if file.path.suffix == ".jsonl" and not file.path.name.startswith("agent-"):
            yield file


def _codex_logs() -> Iterator[Path]:
    for day in sorted((_home_of("CODEX_HOME", ".codex") / "sessions").glob("*/*/*/"), reverse=True):
        yield from sorted(day.glob("rollout-*.jsonl"), reverse=True)


def _codex(root: Path) -> Iterator[File | None]:
    for path in islice(_codex_logs(), _CODEX_LOGS_SEARCHED):
        file = File.at(path)
        if file and (folder := _folder_of_work(file)) and folder.is_relative_to(root):
            yield file


def codex_log(session_id: str) -> Path | None:
    """For an event that names no transcript."""
    logs = islice(_codex_logs(), _CODEX_LOGS_SEARCHED)
    return next((path for path in logs if path.name.endswith(f"-{session_id}.jsonl")), None)


@lru_cache(maxsize=2 * _CODEX_LOGS_SEARCHED)
def _folder_of_work(log: File) -> Path | None:
    try:
        with log.path.open("rb") as stream:
            found = _FOLDER_OF_WORK.search(stream.readline(1 << 16))
        return Path(json.loads(found[1])) if found else None
    except (OSError, ValueError):
        return None


def _aider(root: Path) -> Iterator[File | None]:
    yield File.at(root / ".aider.chat.history.md")
