"""Settings: the user's `config.toml`, overridden by the project's `.handover/config.toml`."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard

from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes, write_atomic
from handover_tui.system.folders import PROJECT_FOLDER, config_folder, project_root

VERSION = 1
CUE_KINDS = ("constraint", "prohibition", "permission", "decision", "rejected_option", "open_issue")
NOTE_FORMATS = ("text", "markdown", "json", "zendesk", "intercom", "chatwoot")
# A cloned repository must not choose who signs, what runs, or where text is sent.
USER_ONLY = ("reviewer", "editor", "judge", "judge_model", "inject_added")
OFFLINE_JUDGE = "offline"


@dataclass(frozen=True)
class Config:
    reviewer: str = ""
    editor: str = ""
    limit_act: int = 32_000
    limit_tot: int = 1_000_000
    tokenizer: str = "o200k_base"
    theme: str = "handover-dark"
    keys: Mapping[str, str] = field(default_factory=dict)
    cues: Mapping[str, list[str]] = field(default_factory=dict)
    judge: str = OFFLINE_JUDGE
    judge_model: str = ""
    judge_timeout: int = 300
    """Seconds, for each question."""
    inject_added: bool = True
    """Whether the hook gives an agent what was recorded with `add` and is not reviewed yet."""
    note_words: int = 120
    note_format: str = "text"
    transcript_url: str = ""
    """A link to a support conversation, with `{id}` for its ticket and `{file}` for its file's name."""
    intercom_admin_id: str = ""
    customer: str = ""
    """Who the customer is in a chat that does not say. Only `--customer` sets it."""
    problems: tuple[str, ...] = ()
    """What was wrong in the files. The defaults stand in, so that a typo never stops the work."""


def _is_text(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and bool(value.strip())


def _is_size(value: object) -> bool:
    return type(value) is int and value > 0


def _is_keymap(value: object) -> bool:
    return isinstance(value, dict) and all(map(_is_text, value.values()))


def _is_cue_table(value: object) -> bool:
    return isinstance(value, dict) and all(
        kind in CUE_KINDS and isinstance(cues, list) and all(map(_is_text, cues))
        for kind, cues in value.items()
    )


_SETTINGS: dict[str, tuple[Callable[[object], bool], str]] = {
    "version": (lambda value: value == VERSION, str(VERSION)),
    "reviewer": (_is_text, "text"),
    "editor": (_is_text, "text"),
    "limit_act": (_is_size, "a whole number above 0"),
    "limit_tot": (_is_size, "a whole number above 0"),
    "tokenizer": (_is_text, "text"),
    "theme": (_is_text, "text"),
    "judge": (_is_text, "text"),
    "judge_model": (_is_text, "text"),
    "judge_timeout": (_is_size, "a whole number of seconds above 0"),
    "inject_added": (lambda value: type(value) is bool, "true or false"),
    "note_words": (_is_size, "a whole number above 0"),
    "note_format": (lambda value: value in NOTE_FORMATS, f"one of {', '.join(NOTE_FORMATS)}"),
    "transcript_url": (_is_text, "text"),
    "intercom_admin_id": (_is_text, "text"),
    "keys": (_is_keymap, 'a table of action = "key"'),
    "cues": (_is_cue_table, f'a table of kind = ["phrase"], for {", ".join(CUE_KINDS)}'),
}


def is_offline() -> bool:
    """Whether the user has turned the network off."""
    return os.environ.get("HANDOVER_OFFLINE", "") not in ("", "0")


def user_config_path() -> Path:
    return config_folder() / "config.toml"


def load_config(start: Path | None = None) -> Config:
    problems: list[str] = []
    user = _read(user_config_path(), (), problems)
    project = _read(project_root(start) / PROJECT_FOLDER / "config.toml", USER_ONLY, problems)
    settings = user | project
    settings.pop("version", None)
    settings["keys"] = user.get("keys", {}) | project.get("keys", {})
    settings["cues"] = {
        kind: cues
        for kind in CUE_KINDS
        if (cues := user.get("cues", {}).get(kind, []) + project.get("cues", {}).get(kind, []))
    }
    if judge := os.environ.get("HANDOVER_JUDGE", "").strip():
        settings |= {
            "judge": judge,
            "judge_model": settings.get("judge_model", "") if judge == user.get("judge") else "",
        }
    if model := os.environ.get("HANDOVER_JUDGE_MODEL", "").strip():
        settings["judge_model"] = model
    return Config(**settings, problems=tuple(problems))


def _read(path: Path, barred: tuple[str, ...], problems: list[str]) -> dict[str, Any]:
    if not path.is_file():
        return {}
    import tomllib

    try:
        table = tomllib.loads(read_bytes(path, 1 << 20).decode("utf-8-sig"))
    except (HandoverError, ValueError, RecursionError) as error:
        problems.append(f"{path} is ignored: {error}")
        return {}
    settings = {}
    for key, value in table.items():
        if key not in _SETTINGS:
            problems.append(f"{path}: `{key}` is ignored; the settings are {', '.join(_SETTINGS)}")
        elif key in barred:
            problems.append(f"{path}: `{key}` is ignored; only your own config can set it")
        elif not _SETTINGS[key][0](value):
            problems.append(f"{path}: `{key}` is ignored; it must be {_SETTINGS[key][1]}")
        else:
            settings[key] = value
    return settings


def remember(key: str, value: str) -> None:
    """Set one value in the user's config, keeping its comments and layout."""
    import tomlkit

    path = user_config_path()
    try:
        text = read_bytes(path).decode("utf-8-sig") if path.is_file() else f"version = {VERSION}\n"
        document = tomlkit.parse(text)
    except ValueError as error:
        raise HandoverError(f"{path} is left as it is: {error}") from None
    document[key] = value
    write_atomic(path, tomlkit.dumps(document).encode(), private=True)
