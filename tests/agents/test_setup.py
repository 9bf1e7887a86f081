import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handover_tui.agents.settings_files import appended, removed
from handover_tui.agents.setup import LAYOUTS, PLUGIN
from tests.agents.support import RULE, event, signed
from tests.support import BIN, ROOT, entry, load, run, save

OWN_HOOKS = (
    '{\r\n\t"permissions": { "allow": ["Bash(ls)", "Read"] },\r\n\t"note": "caf\\u00e9",\r\n\t"hooks": {\r\n'
    '\t\t"SessionStart": [\r\n\t\t\t{"matcher": "", "hooks": [{"type": "command", "command": "date"}]}\r\n'
    '\t\t],\r\n\t\t"PreCompact": []\r\n\t}\r\n}'
)
THEIRS = {
    "nothing": {},
    "settings": {
        ".claude/settings.json": OWN_HOOKS,
        ".codex/hooks.json": OWN_HOOKS,
        ".mcp.json": '{"mcpServers":{"db":{"command":"db","env":{"KEY":"hunter-two"}}}}',
        ".codex/config.toml": '# mine\nmodel = "m"\n\n[mcp_servers.db]\ncommand = "hunter-two"  # kept',
        ".claude/skills/other/SKILL.md": "other",
    },
    "empty ones": {
        ".claude/settings.json": "{}\n",
        ".codex/hooks.json": '{"hooks": {}}',
        ".mcp.json": '{\n  "mcpServers": {}\n}\n',
        ".codex/config.toml": "",
    },
}


@pytest.fixture(autouse=True)
def on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")


def tree():
    return {path.as_posix(): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("theirs", THEIRS)
@pytest.mark.parametrize("host", LAYOUTS)
def test_setup_twice_then_removing_leaves_every_byte_as_it_was(host, theirs):
    for name, text in THEIRS[theirs].items():
        save(name, "").write_bytes(text.encode())
    before, layout = tree(), LAYOUTS[host]
    preview = run("setup", host, "--dry-run").out
    assert (f"hook {host}" in preview, "hunter-two" in preview, tree()) == (True, False, before)
    assert run("setup", host).code == 0
    installed = tree()
    for name in layout.events:
        assert load(layout.hooks)["hooks"][name][-1]["hooks"][0]["command"] == f"handover-tui hook {host}"
    text = Path(layout.servers).read_text(encoding="utf-8")
    servers = tomllib.loads(text)["mcp_servers"] if host == "codex" else json.loads(text)["mcpServers"]
    variables = servers["handover-tui"].pop("env_vars", [])
    assert ("XDG_STATE_HOME" in variables) == (host == "codex")
    assert servers["handover-tui"] == {"command": "handover-tui", "args": ["mcp"]}
    assert installed[f"{layout.skills}/handover-tui/SKILL.md"].startswith(b"---\nname: handover-tui\n")
    assert (run("setup", host).code, tree()) == (0, installed)
    assert (run("setup", host, "--remove", "--dry-run").code, tree()) == (0, installed)
    for _ in range(2):
        assert (run("setup", host, "--remove").code, tree()) == (0, before)


def test_what_the_user_changed_since_survives_both():
    run("setup", "claude-code")
    settings = load(".claude/settings.json")
    theirs = {"type": "command", "command": "echo handover-tui hook"}
    settings["hooks"]["PreCompact"][0]["hooks"].append(theirs)
    save(".claude/settings.json", settings)
    skill = save(".claude/skills/handover-tui/SKILL.md", "my own words")
    run("setup", "claude-code")
    assert load(".claude/settings.json") == settings
    run("setup", "claude-code", "--remove")
    assert load(".claude/settings.json") == {"hooks": {"PreCompact": [{"hooks": [theirs]}]}}
    assert skill.read_text(encoding="utf-8") == "my own words"


@pytest.mark.parametrize("later", ["", '\n# about db\n[mcp_servers.db]\ncommand = "db"\n'])
@pytest.mark.parametrize("start", ['model = "m"\n', 'mcp_servers = { a = { command = "a" } }\n'])
def test_the_server_leaves_any_toml(start, later):
    path = save(".codex/config.toml", start)
    later = later.replace("mcp_servers.", "other.") if "{" in start else later
    assert run("setup", "codex").code == 0
    save(path, path.read_text(encoding="utf-8") + later)
    assert run("setup", "codex", "--remove").code == 0
    text = path.read_text(encoding="utf-8")
    assert (tomllib.loads(text), later in text) == (tomllib.loads(start + later), True)


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"mcpServers": []}'])
def test_one_broken_file_changes_nothing(text):
    save(".mcp.json", text)
    outcome = run("setup", "claude-code")
    assert (outcome.code, ".mcp.json" in outcome.err, tree()) == (2, True, {".mcp.json": text.encode()})


def test_the_installed_command_runs_without_the_path(monkeypatch):
    signed(entry("c1", RULE))
    monkeypatch.setenv("PATH", "/nowhere")
    assert "full path" in run("setup", "claude-code").out
    command = load(".claude/settings.json")["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, input=event("SessionStart"), capture_output=True, text=True)
    assert RULE in done.stdout
    run("setup", "claude-code", "--remove")
    assert not Path(".claude").exists()


_VALUES = st.recursive(
    st.none() | st.integers() | st.text('a",:]}\\ é'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('b"{'), inner, max_size=3),
)


@given(st.dictionaries(st.text('b"{'), _VALUES, max_size=3), _VALUES, st.sampled_from([None, 0, 4, "\t"]))
def test_removing_undoes_appending_in_any_layout(document, value, indent):
    text = json.dumps({"x": document}, indent=indent)
    longer = appended(text, ["x"], "new", value)
    assert json.loads(longer) == {"x": {**document, "new": value}}
    assert removed(longer, ["x", "new"]) == text


def test_the_plugin_has_what_setup_installs():
    run("setup", "claude-code")
    assert load(PLUGIN / "hooks/hooks.json") == load(".claude/settings.json")
    assert load(PLUGIN / ".mcp.json") == load(".mcp.json")
    (listed,) = load(ROOT / ".claude-plugin/marketplace.json")["plugins"]
    assert (ROOT / listed["source"]).samefile(PLUGIN)


def test_the_check_names_each_fault_and_setup_cures_it():
    assert (run("setup", "--check").code, "no hooks" in run("setup", "--check").out) == (3, True)
    hook = {"hooks": [{"type": "command", "command": "handover-tui hook codex"}]}
    save(".codex/hooks.json", {"hooks": {"SessionStart": [hook], "PreCompact": [hook]}})
    save(".codex/config.toml", '[mcp_servers.handover-tui]\ncommand = "handover-tui"\nargs = ["mcp"]\n')
    faults = [line for line in run("setup", "--check").out.splitlines() if line.startswith("✗")]
    assert [("SessionEnd" in faults[0]), "skill" in faults[1], "variables" in faults[2]] == [True] * 3
    run("setup", "codex")
    path = signed(entry("c1", RULE))
    outcome = run("setup", "--check")
    assert (outcome.code, RULE in outcome.out, "until you trust them" in outcome.out) == (0, True, True)
    save(path, "{")
    assert run("setup", "codex", "--check").code == 3
