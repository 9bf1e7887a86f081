"""`setup --check`: what is installed, what an agent would be given here and now, and what is wrong."""

import contextlib
import json
import shlex
import shutil
import tomllib
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from handover_tui.agents import settings_files as settings
from handover_tui.agents.hook import log_path
from handover_tui.agents.injection import Injection
from handover_tui.agents.settings_files import NAME
from handover_tui.agents.setup import LAYOUTS
from handover_tui.outputs.hosts import HOSTS
from handover_tui.project import records
from handover_tui.project.agent_logs import Session, host_folder
from handover_tui.project.branches import Branch, homes
from handover_tui.project.ledger import Ledger, always_path
from handover_tui.system.config import load_config
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import read_bytes
from handover_tui.text.display import counted, one_line

State = Literal["good", "note", "wrong"]


class Fact(NamedTuple):
    state: State
    text: str


@dataclass
class Diagnosis:
    facts: list[Fact] = field(default_factory=list)
    context: str = ""
    """What a session that started now would be given."""

    @property
    def ok(self) -> bool:
        return all(fact.state != "wrong" for fact in self.facts)

    def add(self, state: State, text: str) -> None:
        self.facts.append(Fact(state, text))


def diagnose(root: Path, host: str | None) -> Diagnosis:
    """Without `host`, of every host that is set up here."""
    found, installed = Diagnosis(), []
    for name in [host] if host else LAYOUTS:
        try:
            if _check_host(root, name, found):
                installed.append(name)
        except HandoverError as error:
            found.add("wrong", f"{name}: {error}")
    if not installed and found.ok:
        cure = f"setup {host}" if host else "setup claude-code` or `setup codex"
        found.add("wrong", f"no hooks are installed in this project: run `handover-tui {cure}`")
    _check_project(root, host or next(iter(installed), "codex"), found)
    with contextlib.suppress(HandoverError, IndexError):
        found.add("note", f"the hook last logged: {read_bytes(log_path()).splitlines()[-1].decode()}")
    return found


def _text(path: Path) -> str:
    return read_bytes(path).decode("utf-8-sig", "replace") if path.is_file() else ""


def _check_host(root: Path, host: str, found: Diagnosis) -> bool:
    """Whether the host runs our hooks here."""
    layout, again = LAYOUTS[host], f"run `handover-tui setup {host}`"
    try:
        hooks = settings.hook_commands(_text(root / layout.hooks).strip() or "{}")
    except HandoverError as error:
        raise HandoverError(f"{layout.hooks}: {error}") from None
    has_plugin = host == "claude-code" and _has_plugin(root)
    if has_plugin:
        found.add("good", f"{host}: the plugin is enabled, with its hooks, skill and MCP server")
    elif not hooks:
        found.add("note", f"{host}: not installed")
        return False
    elif missing := [event for event in layout.events if event not in hooks]:
        found.add("wrong", f"{host}: there is no hook for {', '.join(missing)}: {again}")
    else:
        found.add("good", f"{host}: hooks for {', '.join(layout.events)} in {layout.hooks}")
    for program in {shlex.split(command)[0] for command in hooks.values()} or {NAME}:
        if not shutil.which(program):
            found.add("wrong", f"{host}: the hooks run {program}, which can't be found: put it on the PATH")
    if not has_plugin:
        _check_skill_and_server(root, host, found)
    if host == "codex" and not _codex_has_trusted(root / layout.hooks):
        found.add("note", "codex: it skips these hooks until you trust them, with /hooks")
    if host == "claude-code" and not has_plugin and Path.cwd().resolve() != root:
        found.add(
            "note", f"{host}: it loads these hooks only if it starts in {root}; the plugin runs anywhere"
        )
    return True


def _check_skill_and_server(root: Path, host: str, found: Diagnosis) -> None:
    layout, again = LAYOUTS[host], f"run `handover-tui setup {host}`"
    if (root / layout.skill).is_file():
        found.add("good", f"{host}: the skill in {layout.skill}")
    else:
        found.add("wrong", f"{host}: the skill is missing: {again}")
    try:
        server = settings.our_server(_text(root / layout.servers), is_json=layout.servers.endswith(".json"))
    except HandoverError as error:
        raise HandoverError(f"{layout.servers}: {error}") from None
    if not find_spec("mcp"):
        found.add("wrong" if server else "note", f"{host}: the MCP server needs handover-tui[mcp] installed")
    elif server is None:
        found.add("wrong", f"{host}: the MCP server is not registered: {again}")
    elif host == "codex" and "env_vars" not in server:
        found.add("wrong", f"{host}: the MCP server gets none of your environment variables: {again}")
    else:
        found.add("good", f"{host}: the MCP server in {layout.servers}")


def _has_plugin(root: Path) -> bool:
    user = host_folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"
    enabled = {}
    for path in (user, root / ".claude/settings.json", root / ".claude/settings.local.json"):
        with contextlib.suppress(HandoverError, ValueError, LookupError, TypeError):
            enabled.update(json.loads(_text(path))["enabledPlugins"])
    return any(name.partition("@")[0] == NAME and is_on for name, is_on in enabled.items())


def _codex_has_trusted(hooks: Path) -> bool:
    with contextlib.suppress(HandoverError, ValueError, LookupError, TypeError):
        config = tomllib.loads(_text(host_folder("CODEX_HOME", ".codex") / "config.toml"))
        trusted = sum(key.startswith(f"{hooks}:") for key in config["hooks"]["state"])
        return trusted >= len(LAYOUTS["codex"].events)
    return False


def _check_project(root: Path, host: str, found: Diagnosis) -> None:
    config, branch, filed = load_config(root), Branch(root), records.records_of(root)
    for problem in config.problems:
        found.add("wrong", problem)
    injection = Injection(Session(root, "", None), HOSTS[host], lambda line: found.add("note", line))
    *_, found.context = injection.texts()
    for warning in injection.warnings:
        found.add("wrong", warning)
    if current := records.current(root, filed, branch):
        found.add("good", f"the current record is {records.place_in(root, current.file.path)}")
    elif elsewhere := {
        each.origin.branch for each in filed if each.origin and branch.distance(each.origin) is None
    }:
        names = one_line(", ".join(sorted(elsewhere)), 200)
        found.add(
            "note",
            f"this branch has no record; {counted(len(elsewhere), 'other has', 'others have')}: {names}",
        )
    if not config.inject_added:
        found.add(
            "note", "what is recorded with `add` is not injected: `inject_added` is false in your config"
        )
    ledger = Ledger(homes(root)[-1])
    if ledger.is_foreign:
        found.add(
            "note", "the inbox's drafts were not added in this folder on this machine, so none is injected"
        )
    if (rules := always_path(ledger.root)).is_file() and rules not in ledger.pages:
        found.add("note", f"{rules} is not injected until you read it and run `handover-tui trust` on it")
