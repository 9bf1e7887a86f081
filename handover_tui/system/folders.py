"""Where things are kept: the user's folders and the project's."""

import os
import re
from hashlib import sha256
from pathlib import Path

APP = "handover-tui"
PROJECT_FOLDER = ".handover"


def _user_folder(kind: str) -> Path:
    if home := os.environ.get("HANDOVER_HOME"):
        return Path(home) / kind
    import platformdirs

    folder: Path = getattr(platformdirs, f"user_{kind}_path")(APP, appauthor=False)
    return folder


def config_folder() -> Path:
    return _user_folder("config")


def cache_folder() -> Path:
    return _user_folder("cache")


def state_folder() -> Path:
    return _user_folder("state")


def is_project(folder: Path) -> bool:
    return (folder / ".git").exists() or (folder / PROJECT_FOLDER).is_dir()


def project_root(start: Path | None = None) -> Path:
    """The nearest folder at or above `start` with `.git` or `.handover`; else `start` itself."""
    start = (start or Path.cwd()).resolve()
    for folder in (start, *start.parents):
        if is_project(folder):
            return folder
    return start


def safe_file_name(text: str) -> str:
    """One path component for any text. A name that had to change gains a hash, so two never collide."""
    name = re.sub(r"[^\w.-]+", "-", text[:200]).strip(".-")[:48]
    reserved = re.fullmatch(r"(?i)inbox|config\.toml|always\.json|con|prn|aux|nul|com\d|lpt\d", name)
    if name and name == text and not reserved:
        return name
    return f"{name or 'task'}-{sha256(text.encode('utf-8', 'replace')).hexdigest()[:6]}"


def task_folder(root: Path, task_id: str) -> Path:
    """Where a task's signed records go, as `<hop>.json`."""
    return root / PROJECT_FOLDER / safe_file_name(task_id)
