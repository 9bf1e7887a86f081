import json
import os
from pathlib import Path

import pytest

from tests.agents.support import RULE, git, logged
from tests.hosts.mock_model import FULL_CONTEXT, Reply
from tests.hosts.support import ADDED, ASK, SAID, drafts, host, project
from tests.support import ROOT, run

PAUSE = Reply(tool="Bash", arguments={"command": "sleep 8"})  # The server connects in the background.


@pytest.fixture
def set_up(model):
    project()
    assert run("setup", "claude-code").code == 0
    return model


def claude(*words, cwd=None):
    return host("claude", "-p", *words, cwd=cwd)


def test_a_start_gives_the_record_and_a_resume_no_second_copy(set_up):
    claude("Hello.")
    assert set_up.requests[-1].count(RULE) == 1
    run("add", "--kind", "decision", ADDED)
    claude("-c", "Go on.")
    assert (set_up.requests[-1].count(RULE), set_up.requests[-1].count(ADDED)) == (1, 1)


def test_the_end_of_a_session_leaves_a_draft_that_last_finds_too(set_up):
    claude(ASK)
    assert SAID in drafts()
    assert run("last").json["host"] == "claude-code"


def test_a_compaction_gives_back_the_record_what_was_added_and_the_users_rule(set_up):
    set_up.summary = f"<analysis>{SAID}</analysis><summary>The user wants a retry in the uploader.</summary>"
    set_up.replies = [
        Reply(tool="Bash", arguments={"command": f"handover-tui add --kind decision '{ADDED}'"})
    ]
    claude(ASK, "--allowedTools", "Bash")
    claude("-c", "Go on.")
    claude("-c", "/compact")
    claude("-c", "Next.")
    for words in (RULE, f"decision: {ADDED}", f'"{SAID}"'):
        assert set_up.requests[-1].count(words) == 1
    assert f"missing: {SAID}" in drafts(4)
    assert [each["statement"] for each in run("last").json["audit"]["missing"]] == [SAID]


def test_a_clear_gives_back_the_record_and_what_was_added(set_up):
    set_up.replies = [
        Reply(tool="Bash", arguments={"command": f"handover-tui add --kind decision '{ADDED}'"})
    ]
    lines = [
        {"type": "user", "message": {"role": "user", "content": text}} for text in (ASK, "/clear", "Hi.")
    ]
    streams = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    stdin = "".join(json.dumps(line) + "\n" for line in lines)
    host("claude", "-p", *streams, "--allowedTools", "Bash", stdin=stdin)
    after = set_up.requests[-1]
    assert (ASK in after, after.count(RULE), after.count(ADDED)) == (False, 1, 1)
    assert SAID in drafts(2)


def test_a_rewind_takes_a_rule_back_and_keeps_the_earlier_one(set_up):
    claude(ASK)
    (log,) = Path(os.environ["CLAUDE_CONFIG_DIR"]).glob("projects/*/*.jsonl")
    lines = map(json.loads, log.read_text(encoding="utf-8").splitlines())
    place = [line["uuid"] for line in lines if line["type"] == "assistant"][-1]
    claude("-r", log.stem, "Never use the requests library.")
    assert "Never use the requests" in drafts(2)
    claude("-r", log.stem, "--resume-session-at", place, "Never skip the tests.")
    kept = drafts(3)
    assert (SAID in kept, "Never skip" in kept, "Never use the" in kept) == (True, True, False)


def test_a_subagent_gets_the_blocking_rules_and_its_compaction_leaves_the_draft_alone(set_up):
    task = {"description": "Look", "prompt": "Look at kiln.py.", "subagent_type": "general-purpose"}
    set_up.replies = [
        Reply(tool="Agent", arguments={**task, "run_in_background": False}),
        *(Reply(tool="Bash", arguments={"command": command}) for command in ("ls", "ls -a")),
        Reply(tool="Bash", arguments={"command": "pwd"}, tokens=FULL_CONTEXT),
    ]
    claude(ASK, "--allowedTools", "Bash")
    given = next(request for request in set_up.requests if "Add a retry" not in request)
    assert (RULE in given, SAID in given, "Use rsync." in given) == (True, True, False)
    assert "PreCompact: this is a subagent's" in logged()
    assert (SAID in drafts(), "host's summary" in drafts()) == (True, False)


def test_a_worktree_gets_the_record_of_the_branch_that_it_was_made_from(set_up):
    git("add", ".claude", ".mcp.json")
    git("commit", "-qm", "Set up")
    run("add", "--kind", "decision", ADDED)
    claude("-w", "side", "Hello.")
    assert (RULE in set_up.requests[-1], ADDED in set_up.requests[-1]) == (True, True)
    assert "is now worktree-side" in set_up.requests[-1]


def test_what_is_added_over_mcp_reaches_the_next_session(set_up):
    add = Reply(tool="mcp__handover-tui__handover_add", arguments={"kind": "decision", "text": ADDED})
    set_up.replies = [PAUSE, add]
    claude(ASK, "--allowedTools", "Bash,mcp__handover-tui")
    claude("Hello.")
    assert f"decision: {ADDED}" in set_up.requests[-1]


def test_the_plugin_installs_from_the_repository_and_works_from_a_subfolder(model, tmp_path_factory):
    project()
    host("claude", "plugin", "validate", ROOT)
    host("claude", "plugin", "marketplace", "add", ROOT)
    host("claude", "plugin", "install", "handover-tui@handover-tui")
    assert "the plugin is enabled" in run("setup", "--check").out
    server = "mcp__plugin_handover-tui_handover-tui"
    model.replies = [
        PAUSE,
        Reply(tool=f"{server}__handover_add", arguments={"kind": "decision", "text": ADDED}),
    ]
    Path("src").mkdir()
    claude(ASK, "--allowedTools", f"Bash,{server}", cwd="src")
    assert (model.requests[0].count(RULE), "handover-tui:handover-tui" in model.requests[0]) == (1, True)
    assert (SAID in drafts(), ADDED in drafts()) == (True, True)

    run("setup", "claude-code")
    claude("Hello.")
    assert model.requests[-1].count(RULE) == 1
    elsewhere = tmp_path_factory.mktemp("no-project")
    claude(ASK, cwd=elsewhere)
    assert list(elsewhere.iterdir()) == []
