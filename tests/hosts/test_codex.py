import json
import os
import re
from hashlib import sha256
from pathlib import Path

import pytest

from tests.agents.support import RULE, git, logged
from tests.hosts.mock_model import FULL_CONTEXT, Reply
from tests.hosts.support import ADDED, ASK, SAID, drafts, host, project
from tests.support import load, run, save

PARENT = "You are `/root`, the primary"


def script(text, **more):
    return Reply(tool="exec", arguments=text, **more)


def configure(model, *folders):
    """The mock as provider, and what Codex saves when a person trusts the folders and their hooks."""
    lines = ['model_provider = "mock"', "[model_providers.mock]", 'name = "mock"', 'env_key = "MOCK_KEY"']
    lines += [f'base_url = "{model.url}/v1"', 'wire_api = "responses"']
    for folder in folders:
        lines += [f'[projects."{folder}"]', 'trust_level = "trusted"']
        for event, (group,) in load(".codex/hooks.json")["hooks"].items():
            name = re.sub(r"(?<=.)([A-Z])", r"_\1", event).lower()
            identity = {"event_name": name, "hooks": [{**group["hooks"][0], "async": False}]}
            digest = sha256(json.dumps(identity, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
            lines += [f'[hooks.state."{folder}/.codex/hooks.json:{name}:0:0"]']
            lines += [f'trusted_hash = "sha256:{digest}"']
    save(Path(os.environ["CODEX_HOME"], "config.toml"), "\n".join(lines))


@pytest.fixture
def set_up(model):
    project()
    assert run("setup", "codex").code == 0
    configure(model, Path.cwd())
    return model


def codex(*words, cwd=None):
    return host("codex", "exec", *words, cwd=cwd)


def test_a_start_gives_the_record_and_a_resume_no_second_copy(set_up):
    assert "until you trust them" not in run("setup", "--check").out
    Path("src").mkdir()
    codex("Hello.", cwd="src")
    assert set_up.requests[-1].count(RULE) == 1
    run("add", "--kind", "decision", ADDED)
    codex("resume", "--last", "Go on.", cwd="src")
    assert (set_up.requests[-1].count(RULE), set_up.requests[-1].count(ADDED)) == (1, 1)


def test_the_end_of_a_session_leaves_a_draft_that_last_finds_too(set_up):
    codex(ASK)
    assert SAID in drafts()
    assert run("last").json["host"] == "codex"


def test_a_compaction_gives_back_what_was_added_from_inside_the_sandbox(set_up):
    command = json.dumps({"cmd": f"handover-tui add --kind decision '{ADDED}'", "login": False})
    set_up.replies = [script(f"text(await tools.exec_command({command}))", tokens=FULL_CONTEXT)]
    # As for a real user, the sandbox must not let the agent write to the state folder.
    sandbox = ("-s", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true")
    codex(*sandbox, ASK)
    for words in (RULE, f"decision: {ADDED}", f'"{SAID}"'):
        assert set_up.requests[-1].count(words) == 1


def test_the_draft_of_a_fork_keeps_the_rule_from_before_it(set_up):
    """A rewind writes the same kind of log, but can be made only on Codex's own screen."""
    codex(ASK)
    drafts()
    (first,) = Path(".handover/inbox").glob("*.json")
    first.unlink()
    codex("fork", first.stem, "You must always use httpx.")
    assert (SAID in drafts(2), "always use httpx" in drafts(2)) == (True, True)


def test_a_subagent_gets_the_blocking_rules_and_its_compaction_leaves_the_draft_alone(set_up):
    task = {"task_name": "look", "message": "Look at kiln.py. Never edit any file.", "fork_turns": "none"}
    set_up.replies = [
        Reply(tool="spawn_agent", namespace="collaboration", arguments=task, when=PARENT),
        Reply(tool="wait_agent", namespace="collaboration", arguments={"timeout_ms": 60_000}, when=PARENT),
        script("text(1)", tokens=FULL_CONTEXT, unless=PARENT),
    ]
    codex(ASK)
    given = next(request for request in set_up.requests if PARENT not in request)
    assert (RULE in given, SAID in given, "Use rsync." in given) == (True, True, False)
    assert "PreCompact: this is a subagent's" in logged()
    assert (SAID in drafts(), "Never edit any file" in drafts()) == (True, False)


def test_a_worktree_gets_the_record_of_the_branch_that_it_was_made_from(set_up, tmp_path_factory):
    git("add", ".codex")
    git("commit", "-qm", "Set up")
    side = tmp_path_factory.mktemp("side")
    git("worktree", "add", "-q", "-b", "side", side)
    configure(set_up, Path.cwd(), side)
    codex("Hello.", cwd=side)
    assert (RULE in set_up.requests[-1], "is now side" in set_up.requests[-1]) == (True, True)


def test_the_mcp_server_gets_our_variables(set_up):
    """The record is trusted only in the state folder that HANDOVER_HOME names."""
    add = json.dumps({"kind": "decision", "text": ADDED})
    set_up.replies = [
        script("await new Promise(done => setTimeout(done, 8000))"),
        script(f"text(await tools.mcp__handover_tui__handover_add({add}))"),
        script("text(await tools.mcp__handover_tui__handover_resume({}))"),
    ]
    codex(ASK)
    assert re.search(r'trusted\\*": ?true', set_up.requests[-1])
    codex("Hello.")
    assert f"decision: {ADDED}" in set_up.requests[-1]
