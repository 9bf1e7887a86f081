"""Our entries in a host's JSON and TOML settings: text in, text out.

The text is edited in place, so that the rest of somebody's settings stays byte for byte.
"""

import contextlib
import json
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from handover_tui.system.errors import HandoverError

NAME = "handover-tui"
EMPTY_JSON = "{}\n"
# Codex gives an MCP server no other variables than those that its table lists.
_VARIABLES = [
    "HANDOVER_HOME", "HANDOVER_OFFLINE", "HANDOVER_JUDGE", "HANDOVER_JUDGE_MODEL", "HANDOVER_JUDGE_KEY",
    "HANDOVER_VOCAB_URL", "TIKTOKEN_CACHE_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME",
    "CODEX_HOME", "CLAUDE_CONFIG_DIR",
]  # fmt: skip
_OUR_HOOK = re.compile(r"""(?:^|[\\/"'])handover-tui(?:\.exe)?["']? hook(?: [a-z-]+)?$""")


Steps = Sequence[str | int]
"""The keys and positions that lead to a value."""
_decode = json.JSONDecoder().raw_decode
_NOT_FILLER = re.compile(r"[^\s,:\ufeff]")


# Edits to JSON as text


class _Child(NamedTuple):
    """Where a member of an object or a list stands in the text."""

    step: str | int
    start: int
    """Of its key, if it has one."""
    value: int
    end: int


def _skip(text: str, at: int) -> int:
    found = _NOT_FILLER.search(text, at)
    assert found, "the text is valid JSON"
    return found.start()


def _children(text: str, opening: int) -> tuple[list[_Child], int]:
    """The members of the object or list that starts at `opening`, and where it closes."""
    children: list[_Child] = []
    at = opening + 1
    while text[start := _skip(text, at)] not in "}]":
        step, value = len(children), start
        if text[opening] == "{":
            step, at = _decode(text, start)
            value = _skip(text, at)
        at = _decode(text, value)[1]
        children.append(_Child(step, start, value, at))
    return children, start


def _opening(text: str, steps: Steps) -> int:
    at = _skip(text, 0)
    for step in steps:
        at = next(child.value for child in reversed(_children(text, at)[0]) if child.step == step)
    return at


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def appended(text: str, steps: Steps, key: str | None, value: object) -> str:
    """Adds a last member to the object at `steps`, or with no `key` a last element to the list."""
    opening = _opening(text, steps)
    children, closing = _children(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[1] if (found := re.search(r"\n([ \t]+)\S", text)) else "  "
    label = "" if key is None else f"{json.dumps(key)}: "
    outer = _indent_at(text, opening)
    if children and "\n" not in text[opening : children[-1].start]:
        end = children[-1].end
        return f"{text[:end]}, {label}{json.dumps(value, ensure_ascii=False)}{text[end:]}"
    margin = newline + (_indent_at(text, children[-1].start) if children else outer + unit)
    new = margin + label + json.dumps(value, ensure_ascii=False, indent=unit).replace("\n", margin)
    if children:
        return f"{text[: children[-1].end]},{new}{text[children[-1].end :]}"
    return f"{text[: opening + 1]}{new}{newline}{outer}{text[closing:]}"


def removed(text: str, steps: Steps) -> str:
    """The inverse of `appended`."""
    opening = _opening(text, steps[:-1])
    children, closing = _children(text, opening)
    index = max(index for index, child in enumerate(children) if child.step == steps[-1])
    if len(children) == 1:
        return text[: opening + 1] + text[closing:]
    if index:
        return text[: children[index - 1].end] + text[children[index].end :]
    return text[: children[0].start] + text[children[1].start :]


# Our entries


def _parsed(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise HandoverError(f"line {error.lineno} is not valid JSON") from None
    except (ValueError, RecursionError):
        raise HandoverError("it is not valid JSON") from None
    if not isinstance(document, dict):
        raise HandoverError("it is not a JSON object")
    return document


def _at(text: str, steps: Steps) -> Any:
    value: Any = _parsed(text)
    for step in steps:
        value = value[step]
    return value


def _ensured(text: str, steps: list[str], empty: object) -> str:
    parent = _at(text, steps[:-1])
    if steps[-1] not in parent:
        return appended(text, steps[:-1], steps[-1], empty)
    if type(parent[steps[-1]]) is not type(empty):
        raise HandoverError(f"`{'.'.join(steps)}` is not {'a list' if empty == [] else 'an object'}")
    return text


def empty_parts(text: str) -> list[str]:
    """What is empty before we come must not be tidied away when we go."""
    document = _parsed(text)
    hooks = document.get("hooks")
    parts = {"": document, **document}
    parts |= {f"hooks.{key}": value for key, value in hooks.items()} if isinstance(hooks, dict) else {}
    return [name for name, value in parts.items() if value in ({}, [])]


def _pruned(text: str, steps: Steps, kept: Collection[str]) -> str:
    while steps and not _at(text, steps) and ".".join(map(str, steps)) not in kept:
        text, steps = removed(text, steps), steps[:-1]
    return text


def _our_hooks(text: str) -> Iterator[tuple[str, int, int]]:
    hooks = _parsed(text).get("hooks")
    for event, groups in hooks.items() if isinstance(hooks, dict) else ():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for index, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if isinstance(handler, dict) and _OUR_HOOK.search(str(handler.get("command"))):
                    yield event, number, index


def hook_commands(text: str) -> dict[str, str]:
    """The command of our hook, for each event that has one."""
    return {
        event: _at(text, ["hooks", event, number, "hooks", index, "command"])
        for event, number, index in _our_hooks(text)
    }


def with_hooks(text: str, command: str, timeouts: Mapping[str, int]) -> str:
    """A hook of ours that is there already stays as its owner left it."""
    present = hook_commands(text)
    for event, timeout in timeouts.items():
        if event not in present:
            text = _ensured(_ensured(text, ["hooks"], {}), ["hooks", event], [])
            group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
            text = appended(text, ["hooks", event], None, group)
    return text


def without_hooks(text: str, kept: Collection[str]) -> str:
    for event, number, index in reversed(list(_our_hooks(text))):
        group: list[str | int] = ["hooks", event, number]
        if len(_at(text, [*group, "hooks"])) > 1:
            text = removed(text, [*group, "hooks", index])
        else:
            text = _pruned(removed(text, group), group[:-1], kept)
    return text


def with_json_server(text: str, program: str) -> str:
    text = _ensured(text, ["mcpServers"], {})
    if NAME in _at(text, ["mcpServers"]):
        return text
    return appended(text, ["mcpServers"], NAME, {"command": program, "args": ["mcp"]})


def without_json_server(text: str, kept: Collection[str]) -> str:
    servers = _parsed(text).get("mcpServers")
    if not isinstance(servers, dict) or NAME not in servers:
        return text
    return _pruned(removed(text, ["mcpServers", NAME]), ["mcpServers"], kept)


def _toml_servers(text: str) -> dict[str, Any]:
    try:
        servers = tomllib.loads(text.removeprefix("\ufeff")).get("mcp_servers", {})
    except (ValueError, RecursionError) as error:
        raise HandoverError(f"it is not valid TOML: {error}") from None
    if not isinstance(servers, dict):
        raise HandoverError("`mcp_servers` is not a table")
    return servers


def our_server(text: str, *, is_json: bool) -> dict[str, Any] | None:
    """Our MCP server's settings, if it is registered."""
    servers = _parsed(text.strip() or "{}").get("mcpServers") if is_json else _toml_servers(text)
    server = servers.get(NAME) if isinstance(servers, dict) else None
    return server if isinstance(server, dict) else None


def _toml_table(text: str, server: Mapping[str, object]) -> str:
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in server.items()]
    return ("\r\n" if "\r\n" in text else "\n").join(["", f"[mcp_servers.{NAME}]", *lines, ""])


def with_toml_server(text: str, program: str) -> str:
    """A table of ours that is there already only gains the list of variables, if it lacks one."""
    present = our_server(text, is_json=False)
    if present and "env_vars" in present:
        return text
    server = {"command": program, "args": ["mcp"], "env_vars": _VARIABLES}
    if present is None:
        new = text + _toml_table(text, server) if text else _toml_table(text, server).lstrip()
        with contextlib.suppress(HandoverError):  # No later header may extend an inline `mcp_servers`.
            _toml_servers(new)
            return new
    import tomlkit

    document: Any = tomlkit.parse(text)
    if present is None:
        document["mcp_servers"][NAME] = server
    else:
        document["mcp_servers"][NAME]["env_vars"] = _VARIABLES
    new = tomlkit.dumps(document)
    _toml_servers(new)
    return new


def without_toml_server(text: str) -> str:
    if (server := our_server(text, is_json=False)) is None:
        return text
    if set(server) <= {"command", "args", "env_vars"}:
        table = _toml_table(text, server)
        if text.endswith(table):
            return text.removesuffix(table)
        if (bare := table.lstrip()) in text:
            return text.replace(bare, "", 1)
    import tomlkit

    document: Any = tomlkit.parse(text)
    del document["mcp_servers"][NAME]
    return tomlkit.dumps(document)
