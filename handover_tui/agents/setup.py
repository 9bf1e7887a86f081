"""Installing the hooks, the skill and the MCP server in a project, and taking them out again."""

import contextlib
import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from handover_tui.agents import settings_files as settings
from handover_tui.agents.hook import SECONDS
from handover_tui.agents.settings_files import EMPTY_JSON, NAME
from handover_tui.project.trust import project_state
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import is_private, read_bytes, write_atomic

PLUGIN = Path(__file__).with_name("plugin")
SKILL = PLUGIN / "skills" / NAME / "SKILL.md"
_SKILL_MARK = "<!-- Written by `handover-tui setup`"
_SKILL_END = (
    f"\n{_SKILL_MARK}, which replaces or removes this file. Delete this line to keep your edits. -->\n"
)
# The hook keeps its own time. The host's timeout is for when it can't even start.
_START_SECONDS = 5
# The most that Codex allows. The hook only starts a process, and returns.
_END_SECONDS = 3

Part = Literal["hooks", "skill", "MCP server"]


class Layout(NamedTuple):
    """Where a host keeps a project's settings, and which of its events we hook."""

    hooks: str
    servers: str
    skills: str
    events: tuple[str, ...]
    next_step: str

    @property
    def skill(self) -> str:
        return f"{self.skills}/{NAME}/SKILL.md"

    @property
    def timeouts(self) -> dict[str, int]:
        return {
            event: _END_SECONDS if event == "SessionEnd" else int(SECONDS[event]) + _START_SECONDS
            for event in self.events
        }


LAYOUTS = {
    "claude-code": Layout(
        ".claude/settings.json",
        ".mcp.json",
        ".claude/skills",
        ("SessionStart", "SubagentStart", "PreCompact", "PostCompact", "SessionEnd"),
        "Start Claude Code anew in this folder, and approve the MCP server when it asks. So that it need "
        "not ask at each call, allow mcp__handover-tui with /permissions.",
    ),
    # Codex's PostCompact carries no summary, so there would be nothing to audit.
    "codex": Layout(
        ".codex/hooks.json",
        ".codex/config.toml",
        ".agents/skills",
        ("SessionStart", "SubagentStart", "PreCompact", "SessionEnd"),
        "Start Codex anew, and trust the hooks with /hooks: until then it skips them.",
    ),
}


@dataclass(frozen=True)
class Change:
    """One file, before and after."""

    name: str
    what: Part
    before: str | None
    after: str | None
    """None where there is no file."""


class Installer:
    """Works out the changes for one host in one project, and applies them."""

    def __init__(self, root: Path, host: str) -> None:
        self.root, self.host, self.layout = root, host, LAYOUTS[host]
        self.notices: list[str] = []
        self._memory = project_state(root) / f"setup-{host}.json"
        self._were_empty: dict[str, list[str]] = {}
        with contextlib.suppress(HandoverError, ValueError, TypeError):
            self._were_empty = dict(json.loads(read_bytes(self._memory)))

    def installing(self) -> list[Change]:
        """Nothing is written yet, so that one unreadable file leaves all as they were."""
        layout, program = self.layout, self._program()
        quoted = f'"{program}"' if os.name == "nt" and " " in program else shlex.quote(program)
        with_server = settings.with_json_server if _is_json(layout.servers) else settings.with_toml_server
        changes = [
            self._adding(
                layout.hooks,
                "hooks",
                lambda text: settings.with_hooks(text, f"{quoted} hook {self.host}", layout.timeouts),
            ),
            self._skill_change(SKILL.read_text(encoding="utf-8") + _SKILL_END),
        ]
        if find_spec("mcp"):
            return [
                *changes,
                self._adding(layout.servers, "MCP server", lambda text: with_server(text, program)),
            ]
        self.notices.append("The MCP server is left out: install handover-tui[mcp], and run this again.")
        return changes

    def removing(self) -> list[Change]:
        servers = self.layout.servers
        return [
            self._taking_out(self.layout.hooks, "hooks", settings.without_hooks),
            self._skill_change(None),
            self._taking_out(
                servers,
                "MCP server",
                settings.without_json_server
                if _is_json(servers)
                else lambda text, _: settings.without_toml_server(text),
            ),
        ]

    def apply(self, changes: list[Change]) -> None:
        for change in changes:
            path = self.root / change.name
            if change.after is None and change.before is not None:
                self._delete(path)
            elif change.after is not None and change.after != change.before:
                write_atomic(path, change.after.encode(), private=is_private(path))
        with contextlib.suppress(HandoverError):
            write_atomic(self._memory, json.dumps(self._were_empty).encode(), private=True)

    def _delete(self, path: Path) -> None:
        try:
            path.unlink()
        except OSError as error:
            raise HandoverError(f"can't remove {path}: {error.strerror}") from None
        with contextlib.suppress(OSError):  # Up to the first folder that holds something else.
            for folder in path.relative_to(self.root).parents[:-1]:
                (self.root / folder).rmdir()

    def _program(self) -> str:
        """The bare name where that works, since these files are often committed."""
        if found := shutil.which(NAME):
            if Path(found).parent.with_name("pyvenv.cfg").is_file():
                self.notices.append(
                    f"{NAME} is in a virtual environment: start the agent with that active, or install "
                    "it with pipx or uv tool."
                )
            return NAME
        program = shutil.which(NAME, path=Path(sys.executable).parent) or sys.argv[0]
        self.notices.append(
            f"{NAME} is not on the PATH, so its full path is used, which suits only this machine."
        )
        return Path(program).absolute().as_posix()

    def _read(self, name: str) -> str | None:
        path = self.root / name
        if not path.resolve().is_relative_to(self.root.resolve()):
            raise HandoverError(
                f"{name} leads outside the project, so nothing is changed: make it a plain file"
            )
        try:
            return read_bytes(path).decode() if path.exists() else None
        except UnicodeDecodeError:
            raise HandoverError(f"{name} is not UTF-8, so nothing is changed: save it as UTF-8") from None

    def _edited(self, name: str, before: str | None, edit: Callable[[str], str]) -> str:
        try:
            return edit(before if before and before.strip() else EMPTY_JSON * _is_json(name))
        except HandoverError as error:
            raise HandoverError(
                f"{name}: {error}; nothing is changed, so mend it and run this again"
            ) from None

    def _adding(self, name: str, what: Part, edit: Callable[[str], str]) -> Change:
        before = self._read(name)
        after = self._edited(name, before, edit)
        if after != before and before is not None:
            is_blank = not before.strip()
            self._were_empty[name] = (
                [""] if is_blank else settings.empty_parts(before) if _is_json(name) else []
            )
        return Change(name, what, before, after)

    def _taking_out(self, name: str, what: Part, edit: Callable[[str, Collection[str]], str]) -> Change:
        before, kept = self._read(name), self._were_empty.pop(name, [])
        if before is None or not before.strip():
            return Change(name, what, before, before)
        after = self._edited(name, before, lambda text: edit(text, kept))
        emptied = after != before and after.strip() in ("", "{}") and "" not in kept
        return Change(name, what, before, None if emptied else after)

    def _skill_change(self, wanted: str | None) -> Change:
        before = self._read(self.layout.skill)
        if before is not None and _SKILL_MARK not in before:
            self.notices.append(f"{self.layout.skill} is your own, and is left as it is.")
            wanted = before
        return Change(self.layout.skill, "skill", before, wanted)


def _is_json(name: str) -> bool:
    return name.endswith(".json")
