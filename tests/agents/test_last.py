import os
import re
from pathlib import Path
from unittest.mock import patch

import pytest

from handover_tui.project.listing import Place
from tests.agents.support import RULE, repository
from tests.sources.logs import assistant, lines, user
from tests.support import run, save

WANTS_JSON = "handover_tui.cli.commands.last.wants_json"


def home(variable):
    return Path(os.environ[variable])


def slug(path):
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


def claude_log(folder, name, *records):
    path = home("CLAUDE_CONFIG_DIR") / "projects" / slug(folder) / name
    return save(path, lines(user(f"Move the kiln logs. {RULE}", cwd=str(folder)), *records))


def test_only_this_projects_sessions_are_found():
    repository()
    root = Path.cwd()
    save(root / "nested/.git", "")
    claude_log(root, "agent-sub.jsonl")
    folders = {"ours": root / "src", "sibling": f"{root}-2", "nested": root / "nested"}
    for name, folder in folders.items():
        claude_log(folder, f"claude-{name}.jsonl")
        save(home("GEMINI_CLI_HOME") / f".gemini/tmp/{name}/.project_root", str(folder))
        save(home("GEMINI_CLI_HOME") / f".gemini/tmp/{name}/chats/session-{name}.jsonl", "x")
        meta = {"type": "session_meta", "payload": {"cwd": str(folder)}}
        save(home("CODEX_HOME") / f"sessions/2026/03/01/rollout-{name}.jsonl", lines(meta))
        start = {"type": "session.start", "data": {"context": {"cwd": str(folder)}}}
        save(home("COPILOT_HOME") / f"session-state/{name}/events.jsonl", lines(start))
    subagent = {"type": "session_meta", "payload": {"cwd": str(root), "source": {"subagent": {}}}}
    save(home("CODEX_HOME") / "sessions/2026/03/01/rollout-sub.jsonl", lines(subagent))
    save(home("HOME") / ".cursor/projects" / slug(root).strip("-") / "agent-transcripts/ours/ours.jsonl", "x")
    save("HANDOFF.md", "x")
    note, *logs = Place.of().notes_and_logs()
    assert note.name == "HANDOFF.md"
    assert sorted(log.name.split()[0] for log in logs) == [
        "claude-code",
        "codex",
        "copilot",
        "cursor",
        "gemini",
    ]
    assert all("ours" in "".join(log.file.path.parts[-2:]) for log in logs)


@pytest.mark.parametrize(
    ("latest", "missing"), [(f"We move the kiln logs. {RULE}", []), ("We move logs.", [RULE])]
)
def test_the_newest_session_has_its_latest_summary_audited(latest, missing):
    assert "no session" in run("last").err
    os.utime(claude_log(Path.cwd(), "old.jsonl"), (0, 0))
    assert run("last").json["audit"] is None
    summaries = [user(text, isCompactSummary=True) for text in ("We began.", latest)]
    path = claude_log(Path.cwd(), "new.jsonl", assistant("On it."), *summaries)
    found = run("last").json
    with patch("handover_tui.cli.reviewing.review_on_screen") as opened, patch(WANTS_JSON, lambda _: False):
        run("last")
    assert ("✗ 1 missing" if missing else "✓ no fault found") in opened.call_args[0][0].notices[0]
    assert (found["path"], [each["statement"] for each in found["audit"]["missing"]]) == (str(path), missing)
